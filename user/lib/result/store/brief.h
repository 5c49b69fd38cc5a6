/* SPDX-License-Identifier: MIT */
/* Brief merges, which read one host at a time, in one process or in many. */
#ifndef PMCTL_LIB_RESULT_BRIEF_H
#define PMCTL_LIB_RESULT_BRIEF_H

#include "lib/result/model/model.h"

/* Starts zeroed. */
struct result_list {
	size_t count;
	struct pmctl_result **results;
};

/* Consumes the result. */
int result_list_add(struct result_list *list, struct pmctl_result *result);

/*
 * Adds a brief result for each launch under the paths, in the order of their starts. Only a
 * directory may hold several. Every peer calls it, and only the first gets results or an error.
 */
int brief_load(struct diag *diag, const char *const paths[], size_t count,
	       const struct pmctl_peers *peers, struct result_list *launches);

#endif
