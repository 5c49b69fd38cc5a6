/* SPDX-License-Identifier: MIT */
/* Each row of a repeated measurement is its mean over the runs; totals also get their spread. */
#ifndef PMCTL_LIB_RESULT_REPEATS_H
#define PMCTL_LIB_RESULT_REPEATS_H

#include "lib/result/rows/sink.h"

/* A sink that gathers the rows of one more repeat into a table, which starts zeroed. */
struct sink repeats_begin(struct row_table *repeats);

int emit_repeats(const struct sink *sink, const struct row_table *repeats,
		 const struct pmctl_result_info *info);

#endif
