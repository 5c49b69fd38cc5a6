/* SPDX-License-Identifier: MIT */
/* The job that a session belongs to, and the file names that follow from it. */
#ifndef PMCTL_LIB_SESSION_JOB_H
#define PMCTL_LIB_SESSION_JOB_H

#include <limits.h>
#include <stdbool.h>
#include <stdint.h>

#include "lib/base/diag.h"

#define JOB_NAME_MAX 255

struct job {
	char host[HOST_NAME_MAX + 1];
	char name[JOB_NAME_MAX + 1]; /* the same for all ranks */
	char share_key[JOB_NAME_MAX + 1]; /* the name, or unique if there can be no other rank */
	char launch[JOB_NAME_MAX + 1]; /* the launcher's key, if the user's hides it; else empty */
	char batch[JOB_NAME_MAX + 1]; /* the batch job's key; empty outside one */
	bool among_ranks;
	int32_t rank; /* -1 without a launcher */
	int32_t ranks; /* -1 if unknown */
};

/* name is the user's choice, of at most JOB_NAME_MAX bytes, or NULL for the launcher's. */
void job_detect(struct job *job, const char *name);

/* See pmctl_session_file_name(). */
int job_file_name(struct diag *diag, const struct job *job, const char *pattern, char **name);

#endif
