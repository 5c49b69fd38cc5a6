/* SPDX-License-Identifier: MIT */
/* The rows that belong to no region: how things were counted, and messages for the reader. */
#ifndef PMCTL_LIB_RESULT_INFO_ROWS_H
#define PMCTL_LIB_RESULT_INFO_ROWS_H

#include "common/ranges.h"
#include "lib/result/rows/sink.h"

/* In these, runs are those of one repeat. */

/* Whether no rank is missing, as far as they tell. */
bool runs_are_whole_job(struct run *const *runs, uint32_t run_count);

int emit_info_rows(const struct sink *sink, const struct pmctl_result *result,
		   struct run *const *runs, uint32_t run_count);

/* The last of those rows in a merge: which ranks are missing or repeated. */
int emit_rank_info(const struct sink *sink, struct run *const *runs, uint32_t run_count);

/* The first: those of one run, like row. It may give a row twice. */
int emit_run_info(const struct sink *sink, const struct pmctl_row *row, const struct run *run);

enum rank_fault {
	RANKS_MISSING,
	RANKS_REPEATED,
};

/* Adds the ranks that have the fault, in ascending order. */
typedef void (*rank_list_fn)(struct ranges *list, enum rank_fault fault, const void *data);

/* The missing and the repeated ranks, if any, each as a list and as a message. */
int emit_rank_faults(const struct sink *sink, rank_list_fn list_ranks, const void *data);

int emit_message(const struct sink *sink, const struct pmctl_row *row, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

#endif
