/* SPDX-License-Identifier: MIT */
/* Runs the measured program so that it cannot tell, and stands in for it towards signals. */
#ifndef PMCTL_CLI_STAT_PROGRAM_H
#define PMCTL_CLI_STAT_PROGRAM_H

#include <signal.h>
#include <stdint.h>
#include <sys/resource.h>

#include "cli/stat/signal_helper.h"
#include "common/cpumask.h"

#define NEVER UINT64_MAX
#define EXIT_SIGNAL_BASE 128

struct program {
	char **argv; /* NULL: only wait, and let a signal cut that short */
	bool confined;
	struct cpumask cpus; /* to those */
	char **variables; /* "NAME=value" for its environment, ending with NULL; or NULL */

	/* What pmctl was started with, and so the program is. */
	sigset_t original_mask;
	struct sigaction original_sigchld;
	struct rlimit original_files;

	sigset_t handled;
	struct signal_helper helper;
	pid_t pid; /* 0 while it does not run */
	bool stopped;
	int stop_signal; /* a terminal stop that pmctl has yet to obey */
	int quit_signal; /* the last one that asked pmctl to end, or 0 */
	uint32_t quit_count; /* how many have come */
	int exit_status; /* of the last run; -1 if a signal ended it */
	int end_signal; /* that signal, or 0 */
};

/* Call before opening anything. */
void program_init(struct program *program, char **argv);
void program_release(struct program *program);

/* The CPUs are in thread order. Sets OpenMP's variables at once, so that results record them. */
void program_confine(struct program *program, const int32_t *cpus, uint32_t count);

/* variable, unless NULL, joins its environment. Returns 0, or an exit status after a message. */
int program_start(struct program *program, const char *variable);

/*
 * Returns true once the program has ended. Returns false at the deadline, and earlier after
 * passing on a signal that asks it to end.
 */
bool program_wait(struct program *program, uint64_t deadline_ns);

/* Waits for the end. Returns the exit status as a shell would give it. */
int program_finish(struct program *program);

/* Between runs: the exit status if pmctl was asked to end, else 0. */
int program_interruption(struct program *program);

#endif
