/* SPDX-License-Identifier: MIT */
/* Walks a result, and turns its exact rows into those that callers see. */
#ifndef PMCTL_LIB_RESULT_ROWS_H
#define PMCTL_LIB_RESULT_ROWS_H

#include "lib/result/rows/sink.h"

/* All its rows but those of intervals and of the comparison. */
int emit_overall(const struct sink *sink, const struct pmctl_result *result);

/* The two halves of pmctl_result_rows(). */
int interval_rows(const struct pmctl_result *result, const struct run_section *interval,
		  pmctl_row_fn visit, void *data);
int overall_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data);

#endif
