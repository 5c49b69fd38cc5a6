/* SPDX-License-Identifier: MIT */
/* Writes ascending numbers as a list of ranges, "0-3,8", as they come. */
#ifndef PMCTL_COMMON_RANGES_H
#define PMCTL_COMMON_RANGES_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

/* Starts zeroed, but for the first two members. */
struct ranges {
	FILE *stream; /* NULL only counts */
	bool split_pairs; /* "1,2" rather than "1-2" */
	uint64_t count; /* of the numbers added */
	int64_t first, last; /* the range that is not written yet */
};

/* Adds first to last, which may be empty. Numbers that were added before are passed over. */
void ranges_add(struct ranges *ranges, int64_t first, int64_t last);

/* Writes the last range, and returns how many numbers the list holds. */
uint64_t ranges_finish(const struct ranges *ranges);

#endif
