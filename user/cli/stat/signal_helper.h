/* SPDX-License-Identifier: MIT */
/*
 * A signal to pmctl alone must be passed on to the program. One to the whole process
 * group or job (Ctrl-C, timeout, scancel) has reached the program already, and looks
 * just the same. The helper is an idle sibling of the program that tells them apart:
 * it gets only the second kind. It also kills the program if pmctl gets SIGKILL.
 */
#ifndef PMCTL_CLI_STAT_SIGNAL_HELPER_H
#define PMCTL_CLI_STAT_SIGNAL_HELPER_H

#include <stdbool.h>
#include <sys/types.h>

struct signal_helper {
	pid_t pid; /* 0 if there is none */
	int socket;
};

/* Call before any counter or file is open, which it would inherit. argv is a tail of main's. */
void signal_helper_start(struct signal_helper *helper, char **argv);
void signal_helper_stop(struct signal_helper *helper);

/* The process to kill if pmctl is killed; 0 for none. */
void signal_helper_guard(const struct signal_helper *helper, pid_t program);

/* Whether the helper has received this signal too. Takes 50 ms if it has not. */
bool signal_helper_saw(const struct signal_helper *helper, int signal);

#endif
