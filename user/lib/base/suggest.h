/* SPDX-License-Identifier: MIT */
/* "Did you mean": the known name that is closest to a mistyped one. */
#ifndef PMCTL_LIB_BASE_SUGGEST_H
#define PMCTL_LIB_BASE_SUGGEST_H

#include <stddef.h>

#define SUGGESTION_MAX 96

struct suggestion {
	char typed[SUGGESTION_MAX];
	char best[SUGGESTION_MAX]; /* empty while nothing is close enough */
	size_t distance;
};

void suggestion_start(struct suggestion *suggestion, const char *typed, size_t length);

/* Letter case makes no difference, and the first of equally close names wins. */
void suggestion_offer(struct suggestion *suggestion, const char *name);

/*
 * The same, for the name of an event or a group. There a small change can make another quantity
 * (L2 and L3, DP and SP, dTLB and iTLB), so only a slip of the fingers is forgiven.
 */
void suggestion_offer_quantity(struct suggestion *suggestion, const char *name);

#endif
