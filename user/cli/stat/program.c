// SPDX-License-Identifier: MIT
#include "cli/stat/program.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/memory.h"

#define EXIT_CANNOT_EXECUTE 126
#define EXIT_NOT_FOUND 127

static const int quit_signals[] = { SIGHUP, SIGINT, SIGQUIT, SIGTERM };

/* What the child reports if it does not get as far as running the program. */
struct start_failure {
	bool in_exec;
	int error;
};

/* One that pmctl was told to ignore, as under nohup, is none. */
static bool is_quit_signal(int signal)
{
	struct sigaction action;

	for (size_t i = 0; i < ARRAY_SIZE(quit_signals); i++)
		if (signal == quit_signals[i])
			return !sigaction(signal, NULL, &action) && action.sa_handler != SIG_IGN;
	return false;
}

void program_init(struct program *program, char **argv)
{
	const struct sigaction default_action = { .sa_handler = SIG_DFL };
	struct rlimit files;

	*program = (struct program){ .argv = argv };
	sigprocmask(SIG_BLOCK, NULL, &program->original_mask);
	/* With SIGCHLD ignored, the kernel would discard the exit status. */
	sigaction(SIGCHLD, &default_action, &program->original_sigchld);
	/* Without the module, each counter on each CPU is a descriptor. */
	getrlimit(RLIMIT_NOFILE, &program->original_files);
	files = program->original_files;
	files.rlim_cur = files.rlim_max;
	setrlimit(RLIMIT_NOFILE, &files);

	if (argv) {
		sigfillset(&program->handled);
		signal_helper_start(&program->helper, argv);
		return;
	}
	sigemptyset(&program->handled);
	for (size_t i = 0; i < ARRAY_SIZE(quit_signals); i++)
		if (is_quit_signal(quit_signals[i]))
			sigaddset(&program->handled, quit_signals[i]);
}

void program_release(struct program *program)
{
	signal_helper_stop(&program->helper);
}

void program_confine(struct program *program, const int32_t *cpus, uint32_t count)
{
	char *threads = must_print("%u", count);
	struct strbuf buffer;
	FILE *stream = strbuf_open(&buffer);
	char *places;

	program->confined = true;
	for (uint32_t i = 0; i < count; i++) {
		cpumask_add(&program->cpus, cpus[i]);
		fprintf(stream, "%s{%d}", i ? "," : "", cpus[i]);
	}
	places = strbuf_close(&buffer);
	if (setenv("OMP_NUM_THREADS", threads, 0) || setenv("OMP_PLACES", places, 0) ||
	    setenv("OMP_PROC_BIND", "close", 0))
		must(NULL);
	free(places);
	free(threads);
}

/* Adds "NAME=value" to a list that has room for it, in place of any other of that name. */
static void set_variable(char **environment, const char *variable)
{
	const size_t length = strcspn(variable, "=") + 1;

	while (*environment && strncmp(*environment, variable, length) != 0)
		environment++;
	*environment = (char *)variable;
}

/* The caller frees the list, but not its texts. */
static char **make_environment(const struct program *program, const char *variable)
{
	size_t inherited = 0, added = 0;
	char **environment;

	while (environ[inherited])
		inherited++;
	while (program->variables && program->variables[added])
		added++;
	environment = must(calloc(inherited + added + 2, sizeof(*environment)));
	memcpy(environment, environ, inherited * sizeof(*environment));
	for (size_t i = 0; i < added; i++)
		set_variable(environment, program->variables[i]);
	if (variable)
		set_variable(environment, variable);
	return environment;
}

/* It shares pmctl's memory until the exec, so it makes system calls and nothing else. */
static _Noreturn void become_program(const struct program *program, char **environment, int report)
{
	struct start_failure failure = { 0 };

	/* From here, so that no moment is left in which pmctl could die and leave it running. */
	signal_helper_guard(&program->helper, getpid());
	if (program->confined)
		failure.error = -cpumask_set_affinity(&program->cpus);
	if (!failure.error) {
		setrlimit(RLIMIT_NOFILE, &program->original_files);
		sigaction(SIGCHLD, &program->original_sigchld, NULL);
		sigprocmask(SIG_SETMASK, &program->original_mask, NULL);
		execvpe(program->argv[0], program->argv, environment);
		failure = (struct start_failure){ .in_exec = true, .error = errno };
	}
	_exit(write(report, &failure, sizeof(failure)) > 0 ? EXIT_PMCTL : EXIT_CANNOT_EXECUTE);
}

/* fork() would take a tenth of a short run, and posix_spawn() can set no affinity and no limit. */
static __attribute__((noinline)) pid_t spawn(const struct program *program, char **environment,
					     int report)
{
	/* NOLINTNEXTLINE(clang-analyzer-security.insecureAPI.vfork) */
	const pid_t pid = vfork();

	if (!pid) {
		/* NOLINTNEXTLINE(clang-analyzer-unix.Vfork) */
		become_program(program, environment, report);
	}
	return pid;
}

static int report_failure(const struct program *program, struct start_failure failure)
{
	const char *name = program->argv[0];

	if (!failure.in_exec)
		return cli_fail("cannot start %s: %s", name, strerror(failure.error));
	if (failure.error == ENOENT && !strchr(name, '/') && !access(name, X_OK))
		cli_fail("cannot run %s: it is not in PATH; did you mean ./%s?", name, name);
	else
		cli_fail("cannot run %s: %s", name, strerror(failure.error));
	return failure.error == ENOENT ? EXIT_NOT_FOUND : EXIT_CANNOT_EXECUTE;
}

int program_start(struct program *program, const char *variable)
{
	struct start_failure failure = { 0 };
	char **environment;
	int report[2];
	pid_t pid;

	/* They stay blocked to the end, so that none can cost the results. */
	sigprocmask(SIG_BLOCK, &program->handled, NULL);
	if (!program->argv)
		return 0;
	if (pipe2(report, O_CLOEXEC))
		return report_failure(program, (struct start_failure){ .error = errno });
	environment = make_environment(program, variable);
	pid = spawn(program, environment, report[1]);
	if (pid < 0)
		failure.error = errno;
	free(environment);
	close(report[1]);
	if (pid > 0 && read(report[0], &failure, sizeof(failure)) > 0) {
		signal_helper_guard(&program->helper, 0);
		waitpid(pid, NULL, 0);
	}
	close(report[0]);
	if (failure.error)
		return report_failure(program, failure);
	program->pid = pid;
	return 0;
}

static void discard_pending(int signal)
{
	const struct timespec at_once = { 0 };
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, signal);
	sigtimedwait(&one, NULL, &at_once);
}

static void pass_on(struct program *program, const siginfo_t *info)
{
	const int signal = info->si_signo;

	if (signal == SIGTSTP || signal == SIGTTIN || signal == SIGTTOU)
		program->stop_signal = signal;
	else if (signal == SIGCONT)
		program->stop_signal = 0;

	if (signal_helper_saw(&program->helper, signal) && getpgid(program->pid) == getpgrp()) {
		/* timeout(1) signals its child and then the group, and means it once. */
		if (signal < SIGRTMIN)
			discard_pending(signal);
	} else if (info->si_code == SI_QUEUE) {
		sigqueue(program->pid, signal, info->si_value);
	} else {
		kill(program->pid, signal);
	}
}

/* The shell watches pmctl, so a job stops only when pmctl does, and should only if it did. */
static void stop_like_program(struct program *program)
{
	sigset_t one;

	sigemptyset(&one);
	sigaddset(&one, program->stop_signal);
	raise(program->stop_signal);
	program->stop_signal = 0;
	sigprocmask(SIG_UNBLOCK, &one, NULL);
	sigprocmask(SIG_BLOCK, &one, NULL);
}

static void reap(struct program *program)
{
	int status;

	while (program->pid &&
	       waitpid(program->pid, &status, WNOHANG | WUNTRACED | WCONTINUED) > 0) {
		program->stopped = WIFSTOPPED(status);
		if (WIFSTOPPED(status) || WIFCONTINUED(status))
			continue;
		signal_helper_guard(&program->helper, 0);
		program->pid = 0;
		program->exit_status = WIFEXITED(status) ? WEXITSTATUS(status) : -1;
		program->end_signal = WIFEXITED(status) ? 0 : WTERMSIG(status);
	}
}

/* Returns whether there is nothing left to wait for. */
static bool handle(struct program *program, const siginfo_t *info)
{
	/* SIGPIPE and SIGXFSZ from pmctl's own writes come with its own pid. */
	const bool own = info->si_code == SI_USER && info->si_pid == getpid();
	const bool about_child = info->si_signo == SIGCHLD && info->si_code > 0;

	if (is_quit_signal(info->si_signo)) {
		program->quit_signal = info->si_signo;
		program->quit_count++;
	}
	if (!program->pid)
		return program->quit_signal;
	if (!own && !about_child)
		pass_on(program, info);
	reap(program);
	if (program->pid && program->stopped && program->stop_signal)
		stop_like_program(program);
	return !program->pid;
}

bool program_wait(struct program *program, uint64_t deadline_ns)
{
	const uint32_t quit_count = program->quit_count;

	while (program->quit_count == quit_count) {
		const uint64_t now = monotonic_ns();
		const uint64_t left_ns = deadline_ns > now ? deadline_ns - now : 0;
		const struct timespec timeout = { (time_t)(left_ns / NSEC_PER_SEC),
						  (long)(left_ns % NSEC_PER_SEC) };
		siginfo_t info;

		if (sigtimedwait(&program->handled, &info, deadline_ns == NEVER ? NULL : &timeout) <
		    0) {
			if (errno == EAGAIN)
				return false;
		} else if (handle(program, &info)) {
			return true;
		}
	}
	return false;
}

int program_finish(struct program *program)
{
	while (program->pid)
		program_wait(program, NEVER);
	if (!program->argv)
		return program_interruption(program);
	return program->end_signal ? EXIT_SIGNAL_BASE + program->end_signal : program->exit_status;
}

int program_interruption(struct program *program)
{
	/* With no program running, this only collects the signals that came meanwhile. */
	program_wait(program, 0);
	return program->quit_signal ? EXIT_SIGNAL_BASE + program->quit_signal : 0;
}
