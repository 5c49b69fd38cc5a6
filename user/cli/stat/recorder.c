// SPDX-License-Identifier: MIT
#include "cli/stat/recorder.h"

#include <errno.h>
#include <math.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/memory.h"
#include "common/launcher.h"

#define SAVE_GAP_MIN_NS NSEC_PER_SEC
#define SAVE_GAP_MAX_NS (60 * NSEC_PER_SEC)

/* Multiples of this lie evenly between two whole numbers, however many of them are taken. */
#define GOLDEN_RATIO 1.618033988749895

/* While it waits for a write, pmctl looks for signals this often. */
#define SIGNAL_CHECK_NS (20 * NSEC_PER_MSEC)

/* How long a reader gets once pmctl has been asked to end. */
#define READER_GRACE_NS (2 * NSEC_PER_SEC)

static int claim_path(struct recorder *recorder)
{
	const int err = destination_open(&recorder->destination, recorder->path, STDERR_FILENO);

	return err ? err : destination_claim(&recorder->destination);
}

/* As mkdir -p does, while other ranks do the same. A failure shows when the file is opened. */
static void make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0777);
		*slash = '/';
	}
}

/* The pid keeps two runs within one rank apart, and runs that have a job key but no rank. */
static int name_file(struct recorder *recorder, struct pmctl_session *session)
{
	const char *output = recorder->options->output;
	char *pattern;
	int err;

	if (!recorder->options->to_directory)
		return pmctl_session_file_name(session, output, &recorder->path);
	pattern = must_print("%s%s%%j/%%h/%%r.%%p.json.gz", output,
			     output[strlen(output) - 1] == '/' ? "" : "/");
	err = pmctl_session_file_name(session, pattern, &recorder->path);
	free(pattern);
	if (!err)
		make_parents(recorder->path);
	return err;
}

/* A rank may have finished already, or run on a host whose locks do not reach here. */
static bool holds_other_rank(const struct recorder *recorder, struct pmctl *ctx,
			     const struct launch *launch)
{
	const char *path = recorder->destination.path;
	const struct pmctl_result_info *info;
	struct pmctl_result *result;
	char key[256];
	bool other;

	if (!path || recorder->destination.placeholder ||
	    recorder->options->style.format != FORMAT_JSON ||
	    strstr(recorder->options->output, "%r") || pmctl_result_load(ctx, &path, 1, &result))
		return false;
	info = pmctl_result_info(result);
	launch_key(launch, key, sizeof(key));
	other = info->rank >= 0 && info->rank != launch->rank &&
		!strcmp(info->job, recorder->options->job ? recorder->options->job : key);
	pmctl_result_free(result);
	return other;
}

/* If this rank failed instead, the others would wait for it in MPI_Init for ever. */
static int claim_own_name(struct recorder *recorder, int32_t rank)
{
	char *taken = recorder->path;
	const char *suffix = cli_suffix_of_file(taken);

	destination_close(&recorder->destination);
	recorder->path = must_print("%.*s.%d%s", (int)(suffix - taken), taken, rank, suffix);
	cli_warn("another rank has %s, so rank %d writes %s; put %%r in the name, or use -o DIR/",
		 taken, rank, recorder->path);
	free(taken);
	return claim_path(recorder);
}

/* A timeline needs unfinished results only until its first interval, and a monitor never. */
static bool timeline_saves_enough(const struct stat_options *options)
{
	return options->interval_ns && (options->interval_ns <= SAVE_GAP_MIN_NS ||
					options->style.format == FORMAT_PROMETHEUS);
}

int recorder_open(struct recorder *recorder, struct pmctl *ctx, struct pmctl_session *session,
		  const struct stat_options *options)
{
	struct launch launch;
	int err;

	*recorder = (struct recorder){ .options = options };
	launch_detect(&launch, options->job);
	if (options->output && name_file(recorder, session))
		return cli_fail_library(ctx);
	err = claim_path(recorder);
	if (launch_has_other_ranks(&launch) &&
	    (err == -EWOULDBLOCK || (!err && holds_other_rank(recorder, ctx, &launch))))
		err = claim_own_name(recorder, launch.rank);
	if (err) {
		destination_fail(&recorder->destination, err);
		destination_close(&recorder->destination);
		free(recorder->path);
		return EXIT_PMCTL;
	}
	recorder->writer = writer_new(&recorder->destination, &options->style);
	recorder->stagger = 1 - fmod(fmax(launch.rank, 0) * GOLDEN_RATIO, 1);
	if (!recorder->destination.path || !options->save_ns || timeline_saves_enough(options))
		recorder->save_due_ns = NEVER;
	return 0;
}

static void schedule_save(struct recorder *recorder)
{
	const uint64_t now = monotonic_ns();
	const bool first = !recorder->first_save_ns;
	uint64_t gap_ns = recorder->options->save_ns;

	if (first)
		recorder->first_save_ns = now;
	if (gap_ns == SAVE_EVER_RARER) {
		/* The time since the start doubles with each one. */
		gap_ns = now - recorder->first_save_ns;
		if (gap_ns < SAVE_GAP_MIN_NS)
			gap_ns = SAVE_GAP_MIN_NS;
		if (gap_ns > SAVE_GAP_MAX_NS)
			gap_ns = SAVE_GAP_MAX_NS;
	}
	/* Ranks start together. A first gap of their own keeps them apart from then on. */
	if (first)
		gap_ns = (uint64_t)((double)gap_ns * recorder->stagger);
	recorder->save_due_ns = now + gap_ns;
}

static struct pmctl_result *as_asked(const struct recorder *recorder, struct pmctl_result *result)
{
	if (result && recorder->options->brief)
		pmctl_result_set_brief(result);
	return result;
}

void recorder_save(struct recorder *recorder, struct pmctl_result *result)
{
	if (result) {
		pmctl_result_set_unfinished(result, true);
		writer_save(recorder->writer, as_asked(recorder, result));
		pmctl_result_set_unfinished(result, false);
	}
	/* One that a signal has brought forward does not move the others. */
	if (monotonic_ns() >= recorder->save_due_ns)
		schedule_save(recorder);
}

/* A full disk is reported at the end: it is no reason to disturb the program. */
void recorder_add_interval(struct recorder *recorder, struct pmctl_result *interval)
{
	recorder->save_due_ns = NEVER;
	writer_add_interval(recorder->writer, as_asked(recorder, interval));
}

bool recorder_has_failed(struct recorder *recorder)
{
	const struct stat_options *options = recorder->options;
	const int err = writer_error(recorder->writer);

	if (err == -EPIPE)
		return true;
	/* With an end to come, the total can still go to standard error. */
	if (options->duration_ns || recorder->save_due_ns != NEVER)
		return false;
	if (options->style.format != FORMAT_PROMETHEUS)
		return err;
	/* The next interval replaces the whole file, and may have better luck. */
	if (err && err != recorder->error_told)
		destination_fail(&recorder->destination, err);
	recorder->error_told = err;
	return false;
}

/*
 * Returns the write's error, or -ETIMEDOUT if pmctl is asked to end and its reader does not read.
 * The Ctrl-C that ended the program does not count as asking: a pager lives on after it.
 */
static int await_writer(struct writer *writer, const struct destination *destination,
			struct program *program)
{
	const uint32_t spent = program->quit_signal == SIGINT ? program->quit_count : 0;
	uint64_t deadline_ns = NEVER;

	while (!writer_wait(writer, SIGNAL_CHECK_NS)) {
		program_wait(program, 0);
		if (monotonic_ns() >= deadline_ns)
			return -ETIMEDOUT;
		if (deadline_ns == NEVER && destination->has_reader && !program->pid &&
		    program->quit_count > spent)
			deadline_ns = monotonic_ns() + READER_GRACE_NS;
	}
	return writer_error(writer);
}

/* A thread is stuck in a write, so nothing that it uses can be freed. */
static _Noreturn void exit_at_once(struct program *program)
{
	program_release(program);
	_exit(EXIT_PMCTL);
}

static void write_to_standard_error(const struct recorder *recorder,
				    const struct pmctl_result *result, struct program *program)
{
	struct destination destination;

	if (!destination_open(&destination, NULL, STDERR_FILENO)) {
		struct writer *writer = writer_new(&destination, &recorder->options->style);

		cli_warn("the result follows here instead");
		writer_finish(writer, result);
		if (await_writer(writer, &destination, program) == -ETIMEDOUT)
			exit_at_once(program);
		writer_free(writer);
	}
	destination_close(&destination);
}

static int finish(struct recorder *recorder, const struct pmctl_result *result,
		  struct program *program)
{
	struct pollfd standard_error = { .fd = STDERR_FILENO, .events = POLLOUT };
	int err;

	if (result)
		writer_finish(recorder->writer, result);
	err = await_writer(recorder->writer, &recorder->destination, program);
	if (!err)
		return 0;
	/* The reader has had enough, and there is no program whose end it should have seen. */
	if (err == -EPIPE && !program->argv)
		return EXIT_SIGNAL_BASE + SIGPIPE;
	/* The same reader may be behind standard error. */
	if (err == -ETIMEDOUT && poll(&standard_error, 1, 0) <= 0)
		exit_at_once(program);

	destination_fail(&recorder->destination, err);
	if (result && recorder->path)
		write_to_standard_error(recorder, result, program);
	if (err == -ETIMEDOUT && !writer_wait(recorder->writer, 0))
		exit_at_once(program);
	return EXIT_PMCTL;
}

int recorder_close(struct recorder *recorder, struct pmctl_result *result, struct program *program)
{
	int status;

	if (!recorder->writer)
		return 0;
	status = finish(recorder, as_asked(recorder, result), program);
	writer_free(recorder->writer);
	destination_close(&recorder->destination);
	free(recorder->path);
	return status;
}
