// SPDX-License-Identifier: MIT
/* pmctl stat: runs a program under a session, once or repeatedly, and writes the results. */
#include <stdlib.h>
#include <unistd.h>

#include "cli/stat/openmp.h"
#include "cli/stat/options.h"
#include "cli/stat/program.h"
#include "cli/stat/recorder.h"
#include "common/cpumask.h"
#include "common/launcher.h"

struct measurement;

/* Runs of the program that make one result: the repeats of -r, or the passes of one run. */
struct run_series {
	const char *noun;
	uint32_t count;
	/* May give a result and a status that is not 0: then the program has failed. */
	int (*run)(struct measurement *measurement, struct pmctl_result **result);
	int (*add)(struct pmctl_result **all, struct pmctl_result *one);
	uint32_t done;
	struct pmctl_result *result; /* of those that are done */
};

/* Unless they say otherwise, functions here return 0, or an exit status after a message. */
struct measurement {
	struct pmctl *ctx;
	struct pmctl *own_ctx; /* the same, once it is no longer the one that main() made */
	struct stat_options options;
	struct program program;
	struct recorder recorder;
	struct cpumask cpus; /* the cpuset when the session began */
	bool outgrown; /* the session ended because a CPU has come that it does not count */
	struct run_series repeats, passes;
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

/* Returns the library's error. */
static int set_target(const struct stat_options *options, struct pmctl_session *session)
{
	enum pmctl_target target = PMCTL_TARGET_PROGRAMS;
	int err;

	if (options->marker)
		target = options->marker_target;
	else if (options->program && options->confine)
		target = PMCTL_TARGET_CONFINED;
	else if (options->cpus || !options->program)
		target = PMCTL_TARGET_CPUS;
	err = pmctl_session_set_target(session, target, options->cpus);
	if (err)
		return err;
	if (options->pid_count)
		return pmctl_session_attach(session, options->pids, options->pid_count);
	if (options->cgroup)
		return pmctl_session_attach_cgroup(session, options->cgroup);
	return options->program ? pmctl_session_set_command(session, options->program) : 0;
}

/* Returns the library's error. */
static int configure(const struct stat_options *options, struct pmctl_session *session)
{
	int err = set_target(options, session);

	for (uint32_t i = 0; !err && i < options->group_count; i++)
		err = pmctl_session_add_group(session, options->groups[i]);
	if (!err && options->events)
		err = pmctl_session_add_events(session, options->events);
	if (!err && !options->marker)
		err = pmctl_session_set_slice(session, options->slice_ns);
	if (!err && options->delay_ns)
		err = pmctl_session_set_delayed(session);
	if (!err && options->job)
		err = pmctl_session_set_job(session, options->job);
	return err;
}

/* Whatever can be wrong with the request shows here, before the program starts. */
static int start_session(struct measurement *measurement, struct pmctl_session *session)
{
	if (configure(&measurement->options, session))
		return cli_fail_library(measurement->ctx);
	if (measurement->options.passes) {
		const int count = pmctl_session_set_pass(session, measurement->passes.done);

		if (count < 0)
			return cli_fail_library(measurement->ctx);
		measurement->passes.count = (uint32_t)count;
	}
	if (!measurement->recorder.writer &&
	    recorder_open(&measurement->recorder, measurement->ctx, session, &measurement->options))
		return EXIT_PMCTL;
	if (pmctl_session_start(session) ||
	    (measurement->options.strict && pmctl_session_check(session)))
		return cli_fail_library(measurement->ctx);
	return 0;
}

/* Returns the library's error. */
static int record_interval(struct measurement *measurement, struct pmctl_session *session,
			   struct pmctl_result **total)
{
	struct pmctl_result *interval;
	const int err = pmctl_session_read_interval(session, &interval, total);

	if (err)
		return err;
	recorder_add_interval(&measurement->recorder, interval);
	pmctl_result_free(interval);
	return 0;
}

/*
 * A session follows the CPUs that it began with as they go and come, but gains no others. Only
 * Prometheus text, which adds up intervals, can go on from one session to the next.
 */
static bool gains_cpus(const struct stat_options *options)
{
	return options->style.format == FORMAT_PROMETHEUS && options->interval_ns &&
	       options->all_cpus && !stat_options_attach(options) && !options->program &&
	       !options->duration_ns;
}

static bool is_outgrown(const struct measurement *measurement)
{
	struct cpumask now;

	return gains_cpus(&measurement->options) && !cpumask_get_cpuset(&now) &&
	       cpumask_and_not(&now, &now, &measurement->cpus);
}

/* Half a run does not go with whole ones, so it is saved only while there is none of those. */
static void record_unfinished(struct measurement *measurement, struct pmctl_session *session)
{
	struct pmctl_result *so_far;

	if (measurement->repeats.result) {
		recorder_save(&measurement->recorder, measurement->repeats.result);
	} else if (measurement->passes.result) {
		recorder_save(&measurement->recorder, measurement->passes.result);
	} else {
		/* If this read fails, the program and the final one are no worse off. */
		pmctl_session_read(session, &so_far);
		recorder_save(&measurement->recorder, so_far);
		pmctl_result_free(so_far);
	}
}

/* Tends the session until the work or the duration ends. Returns the library's error. */
static int watch(struct measurement *measurement, struct pmctl_session *session, uint64_t start_ns)
{
	const struct stat_options *options = &measurement->options;
	struct recorder *recorder = &measurement->recorder;
	struct program *program = &measurement->program;
	const uint64_t end_ns = options->duration_ns ? start_ns + options->duration_ns : NEVER;
	struct ticker interval = ticker_start(start_ns, options->interval_ns);

	for (;;) {
		const int poll_ms = pmctl_session_poll(session);
		const uint32_t quit_count = program->quit_count;
		uint64_t now = monotonic_ns();
		uint64_t next_ns = earlier(end_ns, now + (uint64_t)poll_ms * NSEC_PER_MSEC);
		bool urgent;
		int err = 0;

		if (poll_ms <= 0)
			return poll_ms;
		next_ns = earlier(next_ns, interval.due_ns);
		if (program_wait(program, earlier(next_ns, recorder->save_due_ns)))
			return 0;
		now = monotonic_ns();
		if (now >= end_ns || (!program->argv && recorder_has_failed(recorder)))
			return 0;
		measurement->outgrown = is_outgrown(measurement);
		if (measurement->outgrown)
			return 0;

		/* The program has been asked to end, and SIGKILL may follow at any moment. */
		urgent = program->quit_count != quit_count && recorder->destination.path;
		if (options->interval_ns && (ticker_fires(&interval, now) || urgent)) {
			/* An interval that is left out joins the next. */
			if (!writer_is_behind(recorder->writer))
				err = record_interval(measurement, session, NULL);
		} else if (urgent || now >= recorder->save_due_ns) {
			record_unfinished(measurement, session);
		}
		if (err)
			return err;
	}
}

/* Returns 1 if the work goes on after the delay, 0 if it has ended, or the library's error. */
static int wait_out_delay(struct measurement *measurement, struct pmctl_session *session)
{
	const uint64_t end_ns = monotonic_ns() + measurement->options.delay_ns;
	bool ended = false;
	int err;

	for (uint64_t now = monotonic_ns(); !ended && now < end_ns; now = monotonic_ns()) {
		const int poll_ms = pmctl_session_poll(session);

		if (poll_ms < 0)
			return poll_ms;
		ended = !poll_ms ||
			program_wait(&measurement->program,
				     earlier(end_ns, now + (uint64_t)poll_ms * NSEC_PER_MSEC));
	}
	if (ended)
		cli_warn(
			"the measurement ended before the delay of -D did, so nothing was counted");
	err = pmctl_session_reset(session);
	return err ? err : !ended;
}

static int run_session(struct measurement *measurement, struct pmctl_session *session,
		       struct pmctl_result **result)
{
	uint64_t start_ns = monotonic_ns();
	const int status = program_start(&measurement->program, pmctl_session_variable(session));
	int going = 1, err;

	if (status)
		return status;
	if (measurement->options.delay_ns) {
		going = wait_out_delay(measurement, session);
		start_ns = monotonic_ns();
	}
	err = going > 0 ? watch(measurement, session, start_ns) : going;
	if (!err && measurement->options.interval_ns)
		err = record_interval(measurement, session, result);
	else if (!err)
		err = pmctl_session_read(session, result);
	return err ? cli_fail_library(measurement->ctx) : 0;
}

/* With -S, or after a failure of pmctl's own, the program may still be running afterwards. */
static int run_once(struct measurement *measurement, struct pmctl_result **result)
{
	struct pmctl_session *session;
	int status;

	*result = NULL;
	measurement->outgrown = false;
	if (gains_cpus(&measurement->options))
		cpumask_get_cpuset(&measurement->cpus);
	if (pmctl_session_new(measurement->ctx, &session))
		return cli_fail_library(measurement->ctx);
	status = start_session(measurement, session);
	if (!status)
		status = run_session(measurement, session, result);
	pmctl_session_free(session);
	return status;
}

/* A context reads the machine once, so more CPUs take a new one. */
static int run_as_cpus_come(struct measurement *measurement, struct pmctl_result **result)
{
	const char *backend = measurement->options.backend;
	int status = run_once(measurement, result);

	while (!status && measurement->outgrown) {
		pmctl_result_free(*result);
		*result = NULL;
		pmctl_close(measurement->own_ctx);
		if (pmctl_open(&measurement->own_ctx))
			return cli_fail_library(measurement->own_ctx);
		measurement->ctx = measurement->own_ctx;
		if (backend && cli_set_backend(measurement->ctx, backend))
			return EXIT_PMCTL;
		measurement->options.delay_ns = 0;
		status = run_once(measurement, result);
	}
	return status;
}

static void record_exit(const struct program *program, struct pmctl_result *result)
{
	if (program->argv && !program->pid)
		pmctl_result_set_exit(result, program->exit_status, program->end_signal);
}

static int run_to_end(struct measurement *measurement, struct pmctl_result **result)
{
	int status = run_once(measurement, result);

	if (status)
		return status;
	status = program_finish(&measurement->program);
	record_exit(&measurement->program, *result);
	return status;
}

static void explain_failed_run(const struct measurement *measurement,
			       const struct run_series *series, int status)
{
	cli_warn("%s %u of %u ended with status %d; the results cover %u", series->noun,
		 series->done + 1, series->count, status, series->done ? series->done : 1);
	if (series->done && !measurement->program.quit_signal && launcher_starts_once())
		cli_warn(
			"this launcher lets a rank start MPI only once, as MPICH's and 'srun --mpi=pmi2' do; %s",
			series == &measurement->repeats ?
				"repeat the whole launch instead of using -r" :
				"launch once for each group instead of using --passes");
}

/* A failed run ends the series. It would spoil the others, so it counts only if there are none. */
static int series_run(struct measurement *measurement, struct run_series *series)
{
	for (series->done = 0; series->done < series->count; series->done++) {
		int status = series->done ? program_interruption(&measurement->program) : 0;
		struct pmctl_result *result;

		if (status)
			return status;
		/*
		 * The line ends, because the program may write to the same terminal. How many passes
		 * there are is not known before the first.
		 */
		if (isatty(STDERR_FILENO) && (series->done || series == &measurement->repeats))
			cli_warn("%s %u of %u", series->noun, series->done + 1, series->count);
		status = series->run(measurement, &result);
		if (!result)
			return status;
		if (status && series->done) {
			pmctl_result_free(result);
		} else if (series->add(&series->result, result)) {
			return cli_fail("%s %u cannot be added, so the results cover %u: %s",
					series->noun, series->done + 1, series->done,
					pmctl_error(measurement->ctx));
		}
		if (status) {
			record_exit(&measurement->program, series->result);
			explain_failed_run(measurement, series, status);
			return status;
		}
	}
	return 0;
}

static int run_passes(struct measurement *measurement, struct pmctl_result **result)
{
	struct run_series *passes = &measurement->passes;
	int status;

	*passes = (struct run_series){
		.noun = "pass",
		.count = 1,
		.run = run_to_end,
		.add = pmctl_result_add_pass,
	};
	status = series_run(measurement, passes);
	*result = passes->result;
	passes->result = NULL;
	return status;
}

static int run_repeats(struct measurement *measurement, struct pmctl_result **result)
{
	struct run_series *repeats = &measurement->repeats;
	int status;

	*repeats = (struct run_series){
		.noun = "run",
		.count = measurement->options.runs,
		.run = measurement->options.passes ? run_passes : run_to_end,
		.add = pmctl_result_add_run,
	};
	status = series_run(measurement, repeats);
	*result = repeats->result;
	return status;
}

static int measure(struct measurement *measurement)
{
	struct program *program = &measurement->program;
	struct pmctl_result *result;
	int status, write_status, program_status;

	if (measurement->options.runs) {
		status = run_repeats(measurement, &result);
	} else if (measurement->options.passes) {
		status = run_passes(measurement, &result);
	} else {
		status = run_as_cpus_come(measurement, &result);
		if (result && !stat_options_attach(&measurement->options))
			record_exit(program, result);
	}
	write_status = recorder_close(&measurement->recorder, result, program);
	pmctl_result_free(result);
	program_status = program_finish(program);
	if (write_status)
		return write_status;
	return status ? status : program_status;
}

static int prepare(struct measurement *measurement)
{
	const struct stat_options *options = &measurement->options;
	int32_t *cpus;
	int count;

	program_init(&measurement->program, options->program);
	if (options->backend && cli_set_backend(measurement->ctx, options->backend))
		return EXIT_PMCTL;
	if (options->marker_target == PMCTL_TARGET_OPENMP_REGIONS &&
	    openmp_variables(options->program[0], &measurement->program.variables))
		return EXIT_PMCTL;
	if (!options->confine || !options->program)
		return 0;
	count = pmctl_parse_cpus(measurement->ctx, options->cpus, &cpus);
	if (count < 0)
		return cli_fail_library(measurement->ctx);
	program_confine(&measurement->program, cpus, (uint32_t)count);
	free(cpus);
	return 0;
}

static int stat_run(struct pmctl *ctx, int argc, char **argv)
{
	struct measurement measurement = { .ctx = ctx };
	int status;

	if (stat_options_parse(argc, argv, &measurement.options, &status)) {
		status = prepare(&measurement);
		if (!status)
			status = measure(&measurement);
		program_release(&measurement.program);
	}
	stat_options_release(&measurement.options);
	pmctl_close(measurement.own_ctx);
	return status;
}

const struct command stat_command = {
	.name = "stat",
	.summary = "Measure a program, its marker regions, or some CPUs",
	.help = "Usage: pmctl stat [OPTION]... [--] [PROGRAM [ARG]...]\n"
		"Run a program and print what it cost to standard error.\n"
		"\n"
		"Options:\n"
		"  -g, --group GROUP      a group's name or file, or A+B; may be repeated\n"
		"  -e, --events LIST      events, separated by commas; may be repeated\n"
		"  -c, --cpus CPUS        count all that runs on these CPUs\n"
		"  -C, --pin CPUS         the same, and confine the program to them\n"
		"  -p, --pid PIDS         count processes that run already, until they end\n"
		"      --cgroup PATH      count all that runs in this cgroup, until it is empty\n"
		"  -m, --marker           report the program's marker regions\n"
		"      --marker=process   the same, but each counts all threads and descendants\n"
		"      --marker=openmp    make a region of every OpenMP parallel region\n"
		"  -t, --timeline TIME    write a record at every such interval; with no program\n"
		"                         and no -S, until a signal\n"
		"  -T, --slice TIME       let groups take turns of this length (default 2s)\n"
		"  -D, --delay TIME       start counting after this long\n"
		"  -S, --duration TIME    stop measuring after this long; needs no program\n"
		"  -r, --repeat N         run N times, and give mean and spread\n"
		"      --passes           run once for each set of groups that fit together\n"
		"  -o, --output FILE      write there, in the format of its suffix; %h is the\n"
		"                         host, %r the rank, %j the job and %p the pid;\n"
		"                         DIR/ gets a compressed file for each rank\n"
		"  -O, --csv              the same as --format csv\n"
		"      --format FORMAT    table, csv, json, or prom for Prometheus\n"
		"      --brief            totals only\n"
		"      --full             show every table, also on a terminal\n"
		"      --save-every TIME  how often -o gets an unfinished result; 0 for never\n"
		"      --strict           do not start if an event cannot be counted\n"
		"      --backend BACKEND  auto, module or perf\n"
		"      --job KEY          split shared counters with the runs that have this key\n"
		"  -h, --help             print this help\n"
		"\n"
		"TIME is a number with us, ms, s, min or h. CPUS is a list such as 0-3,8 or an\n"
		"expression such as S1:0-5. 'pmctl list' shows the groups and events.\n"
		"Everyday options of perf stat and likwid-perfctr, such as -a and -I, work too.\n"
		"The exit status is the program's, or 125 if pmctl itself fails.\n",
	.run = stat_run,
};
