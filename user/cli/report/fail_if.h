/* SPDX-License-Identifier: MIT */
/* The conditions of --fail-if: [REGION:]METRIC OP [+|-]NUMBER[%]. */
#ifndef PMCTL_CLI_REPORT_FAIL_IF_H
#define PMCTL_CLI_REPORT_FAIL_IF_H

#include "cli/cli.h"

#define EXIT_CONDITION_HOLDS 1
#define EXIT_CANNOT_TELL 2

struct fail_if {
	const char *text;
	size_t subject_start, subject_length;
	bool less, equal, greater; /* the outcomes for which it holds */
	bool of_change; /* since the baseline, and not the value itself */
	bool percent;
	double number;
	__int128 whole; /* the number exactly, if it is an integer */
	bool is_whole;
};

/* Returns 0, or EXIT_PMCTL after a message. The text must outlive the condition. */
int fail_if_parse(struct fail_if *condition, const char *text);

/* Says on standard error what holds and what cannot be told. Returns the exit status. */
int fail_if_check(const struct fail_if *conditions, size_t count,
		  const struct pmctl_result *result);

#endif
