/* SPDX-License-Identifier: MIT */
/* Puts the baseline's value and the change beside each total of a result. */
#ifndef PMCTL_LIB_RESULT_COMPARE_H
#define PMCTL_LIB_RESULT_COMPARE_H

#include "lib/result/rows/sink.h"

/* Begins each message that is the baseline's. */
#define BASELINE_MESSAGE "In the baseline: "

/* emit gives the rows of the result, and those of its baseline. */
int emit_comparison(const struct sink *sink, const struct pmctl_result *result,
		    int (*emit)(const struct sink *sink, const struct pmctl_result *result));

#endif
