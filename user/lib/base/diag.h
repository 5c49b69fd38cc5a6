/* SPDX-License-Identifier: MIT */
/* How the library reports a failure: a negative errno, and a message for pmctl_error(). */
#ifndef PMCTL_LIB_BASE_DIAG_H
#define PMCTL_LIB_BASE_DIAG_H

struct diag {
	char message[1024];
};

/* Sets the message and returns error. The arguments may include the previous message. */
int diag_fail(struct diag *diag, int error, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

int diag_no_memory(struct diag *diag);

#endif
