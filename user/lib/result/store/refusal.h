/* SPDX-License-Identifier: MIT */
/* What full and brief merges both say about files that they do not take. */
#ifndef PMCTL_LIB_RESULT_REFUSAL_H
#define PMCTL_LIB_RESULT_REFUSAL_H

#include "lib/result/rows/sink.h"

#define SKIPPED_NAMED_MAX 8
#define SKIPPED_REASON_MAX 400

/* The files in a directory that cannot be used. Starts zeroed, and holds no pointer. */
struct skipped_files {
	uint32_t count;
	uint32_t named;
	char reasons[SKIPPED_NAMED_MAX][SKIPPED_REASON_MAX]; /* the first by their files' names */
};

void skipped_files_add(struct skipped_files *skipped, const char *reason);
void skipped_files_combine(struct skipped_files *skipped, const struct skipped_files *more);

/* As messages. */
int emit_skipped_files(const struct sink *sink, const struct skipped_files *skipped);

/* Gives a sink that makes each message one of the result's warnings. */
int result_begin_warnings(struct pmctl_result *result, struct sink *warnings);

/* These set the message, which names the files a and b, and return an error. */
int refuse_other_job(struct diag *diag, const char *a, const char *a_job, const char *b,
		     const char *b_job);
int refuse_other_launch(struct diag *diag, const char *a, const char *b);
int refuse_other_user(struct diag *diag, const char *a, const char *b);
int refuse_other_groups(struct diag *diag, const char *a, const char *b);
int refuse_all_skipped(struct diag *diag, const struct skipped_files *skipped);

/*
 * Refuses arranged runs if a rank comes from two different runs. In a directory that means two
 * launches with one key, whose other ranks nothing tells apart. A mere copy is fine.
 */
int runs_check_one_launch(struct diag *diag, struct run *const *runs, uint32_t count);

#endif
