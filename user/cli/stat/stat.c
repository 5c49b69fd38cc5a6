// SPDX-License-Identifier: MIT
/* pmctl stat: runs a program under a session, once or repeatedly, and writes the results. */
#include <errno.h>
#include <stdlib.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/stat/destination.h"
#include "cli/stat/options.h"
#include "cli/stat/program.h"

/* Functions here return 0, or an exit status after a message. */
struct measurement {
	struct pmctl *ctx;
	struct stat_options options;
	struct program program;
	struct destination destination;
	struct output *output;
	int write_error;
};

/* Something to do at whole periods from the start, however late the last one was done. */
struct ticker {
	uint64_t period_ns;
	uint64_t due_ns;
};

static struct ticker ticker_start(uint64_t start_ns, uint64_t period_ns)
{
	return (struct ticker){ period_ns, period_ns ? start_ns + period_ns : NEVER };
}

static bool ticker_fires(struct ticker *ticker, uint64_t now)
{
	if (now < ticker->due_ns)
		return false;
	ticker->due_ns += ((now - ticker->due_ns) / ticker->period_ns + 1) * ticker->period_ns;
	return true;
}

static uint64_t earlier(uint64_t a, uint64_t b)
{
	return a < b ? a : b;
}

static int explain(const struct measurement *measurement, int err)
{
	return err < 0 ? cli_fail("%s", pmctl_error(measurement->ctx)) : 0;
}

static enum pmctl_target choose_target(const struct stat_options *options)
{
	if (options->marker)
		return PMCTL_TARGET_REGIONS;
	if (options->program && options->confine)
		return PMCTL_TARGET_CONFINED;
	return options->cpus || !options->program ? PMCTL_TARGET_CPUS : PMCTL_TARGET_PROGRAMS;
}

static int configure(const struct stat_options *options, struct pmctl_session *session)
{
	int err = pmctl_session_set_target(session, choose_target(options), options->cpus);

	for (uint32_t i = 0; !err && i < options->group_count; i++)
		err = pmctl_session_add_group(session, options->groups[i]);
	if (!err && options->events)
		err = pmctl_session_add_events(session, options->events);
	if (!err && options->job)
		err = pmctl_session_set_job(session, options->job);
	if (!err && options->program)
		err = pmctl_session_set_command(session, options->program);
	return err;
}

static int open_output(struct measurement *measurement, struct pmctl_session *session)
{
	const struct stat_options *options = &measurement->options;
	char *path = NULL;
	int status = 0;

	if (options->output)
		status = explain(measurement,
				 pmctl_session_file_name(session, options->output, &path));
	if (!status)
		status = destination_open(&measurement->destination, path);
	if (!status &&
	    output_new(measurement->destination.stream, options->format, &measurement->output))
		status = cli_fail("out of memory");
	return status;
}

/* Whatever can be wrong with the request shows here, before the program starts. */
static int start_session(struct measurement *measurement, struct pmctl_session *session)
{
	int status = explain(measurement, configure(&measurement->options, session));

	if (!status && !measurement->output)
		status = open_output(measurement, session);
	if (!status)
		status = explain(measurement, pmctl_session_start(session));
	if (!status && measurement->options.strict)
		status = explain(measurement, pmctl_session_check(session));
	return status;
}

static int write_interval(struct measurement *measurement, struct pmctl_session *session,
			  struct pmctl_result **total)
{
	struct pmctl_result *interval;
	const int err = pmctl_session_read_interval(session, &interval, total);

	/* A full disk is reported at the end: it is no reason to disturb the program. */
	if (!err && !measurement->write_error)
		measurement->write_error = output_interval(measurement->output, interval);
	pmctl_result_free(interval);
	return err;
}

/* Tends the session until the program or the duration ends. Returns the library's error. */
static int watch(struct measurement *measurement, struct pmctl_session *session, uint64_t start_ns)
{
	const struct stat_options *options = &measurement->options;
	const uint64_t end_ns = options->duration_ns ? start_ns + options->duration_ns : NEVER;
	struct ticker interval = ticker_start(start_ns, options->interval_ns);
	struct ticker slice = ticker_start(start_ns, options->marker ? 0 : options->slice_ns);
	int err = 0;

	while (!err) {
		const int poll_ms = pmctl_session_poll(session);
		uint64_t now = monotonic_ns();
		const uint64_t next_ns = earlier(earlier(interval.due_ns, slice.due_ns),
						 earlier(end_ns, now + poll_ms * NSEC_PER_MSEC));

		if (poll_ms < 0)
			return poll_ms;
		if (program_wait(&measurement->program, next_ns))
			break;
		now = monotonic_ns();
		if (now >= end_ns)
			break;
		if (ticker_fires(&interval, now))
			err = write_interval(measurement, session, NULL);
		if (!err && ticker_fires(&slice, now))
			err = pmctl_session_next_group(session);
	}
	return err;
}

static int run_session(struct measurement *measurement, struct pmctl_session *session,
		       struct pmctl_result **result)
{
	const uint64_t start_ns = monotonic_ns();
	int status = program_start(&measurement->program, pmctl_session_variable(session));
	int err;

	if (!status)
		status = destination_begin(&measurement->destination);
	if (status)
		return status;
	err = watch(measurement, session, start_ns);
	if (!err && measurement->options.interval_ns)
		err = write_interval(measurement, session, result);
	else if (!err)
		err = pmctl_session_read(session, result);
	return explain(measurement, err);
}

/* With -S, or after a failure of pmctl's own, the program may still be running afterwards. */
static int run_once(struct measurement *measurement, struct pmctl_result **result)
{
	struct pmctl_session *session;
	int status = explain(measurement, pmctl_session_new(measurement->ctx, &session));

	*result = NULL;
	if (!status)
		status = start_session(measurement, session);
	if (!status)
		status = run_session(measurement, session, result);
	pmctl_session_free(session);
	return status;
}

static int await_program(struct program *program)
{
	if (program->pid)
		program_wait(program, NEVER);
	return program->argv ? program->status : program_interruption(program);
}

/* The line ends, because the program may write to the same terminal. */
static void show_progress(uint32_t run, uint32_t runs)
{
	if (isatty(STDERR_FILENO))
		fprintf(stderr, "pmctl: run %u of %u\n", run, runs);
}

/* Each run reads the group files anew. */
static int add_run(struct pmctl_result **runs, struct pmctl_result *run, uint32_t done)
{
	const int err = pmctl_result_add_run(runs, run);

	if (err == -EINVAL)
		return cli_fail("a group's file changed before run %u; the results cover %u",
				done + 1, done);
	return err ? cli_fail("out of memory") : 0;
}

/* A failed run would spoil the means, so it counts only if there is no other. */
static int run_repeatedly(struct measurement *measurement, struct pmctl_result **runs)
{
	const uint32_t wanted = measurement->options.runs;
	uint32_t done = 0;
	int status = 0;

	while (!status && done < wanted) {
		struct pmctl_result *result;

		show_progress(done + 1, wanted);
		status = run_once(measurement, &result);
		if (!result)
			break;
		status = await_program(&measurement->program);
		if (status && done)
			pmctl_result_free(result);
		else if (add_run(runs, result, done))
			return EXIT_PMCTL;
		if (status)
			cli_warn("run %u of %u ended with status %d; the results cover %u",
				 done + 1, wanted, status, done ? done : 1);
		else if (++done < wanted)
			status = program_interruption(&measurement->program);
	}
	return status;
}

static int measure(struct measurement *measurement)
{
	struct pmctl_result *result = NULL;
	int status, program_status;

	status = measurement->options.runs ? run_repeatedly(measurement, &result) :
					     run_once(measurement, &result);
	if (result && !measurement->write_error)
		measurement->write_error = output_finish(measurement->output, result);
	pmctl_result_free(result);
	output_free(measurement->output);
	if (destination_close(&measurement->destination, measurement->write_error))
		status = EXIT_PMCTL;
	program_status = await_program(&measurement->program);
	return status ? status : program_status;
}

static int prepare_program(struct measurement *measurement)
{
	const struct stat_options *options = &measurement->options;
	struct program *program = &measurement->program;
	int count = 0;

	program_init(program, options->program);
	if (options->confine)
		count = pmctl_parse_cpus(measurement->ctx, options->cpus, &program->cpus);
	program->cpu_count = count > 0 ? (uint32_t)count : 0;
	return explain(measurement, count);
}

static int run_stat(struct pmctl *ctx, int argc, char **argv)
{
	struct measurement *measurement = calloc(1, sizeof(*measurement));
	int status;

	if (!measurement)
		return cli_fail("out of memory");
	measurement->ctx = ctx;
	if (stat_options_parse(ctx, argc, argv, &measurement->options, &status)) {
		status = prepare_program(measurement);
		if (!status)
			status = measure(measurement);
		program_release(&measurement->program);
	}
	stat_options_release(&measurement->options);
	free(measurement);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Measure a program, its marker regions, or some CPUs",
	.help = "Usage: pmctl stat [OPTION]... [--] [PROGRAM [ARG]...]\n"
		"Run a program and print what it cost to standard error.\n"
		"\n"
		"Options:\n"
		"  -g, --group GROUP      a group's name or file; may be repeated\n"
		"  -e, --events LIST      events, separated by commas; may be repeated\n"
		"  -c, --cpus CPUS        count all that runs on these CPUs\n"
		"  -C, --pin CPUS         the same, and confine the program to them\n"
		"  -m, --marker           report the program's marker regions\n"
		"  -t, --timeline TIME    write a record at every such interval\n"
		"  -T, --slice TIME       let groups take turns of this length (default 2s)\n"
		"  -S, --duration TIME    stop measuring after this long; needs no program\n"
		"  -r, --repeat N         run N times, and give mean and spread\n"
		"  -o, --output FILE      write there, in the format of its suffix; %h is the\n"
		"                         host, %r the rank, %j the job and %p the pid\n"
		"  -O, --csv              the same as --format csv\n"
		"      --format FORMAT    table, csv or json\n"
		"      --strict           do not start if an event cannot be counted\n"
		"      --backend BACKEND  auto, module or perf\n"
		"      --job KEY          split shared counters with the runs that have this key\n"
		"  -f, --force            ignored, for scripts written for LIKWID\n"
		"  -h, --help             print this help\n"
		"\n"
		"TIME is a number with us, ms, s, min or h. CPUS is a list such as 0-3,8 or an\n"
		"expression such as S1:0-5. 'pmctl list' shows the groups and events.\n"
		"The exit status is the program's, or 125 if pmctl itself fails.\n",
	.run = run_stat,
};
