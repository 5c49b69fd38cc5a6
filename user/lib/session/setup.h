/* SPDX-License-Identifier: MIT */
/* What a session hands to the code that counts: a whole run, or the collector of regions. */
#ifndef PMCTL_LIB_SESSION_SETUP_H
#define PMCTL_LIB_SESSION_SETUP_H

#include "lib/backend/counter_set.h"
#include "lib/plan/plan.h"
#include "lib/result/result.h"

#define SESSION_GROUPS_MAX 64

/* All of it outlives the counting. */
struct session_setup {
	struct host *host;
	struct plan_request request;
	struct origin origin;
	uint32_t group_count;
	struct group *groups[SESSION_GROUPS_MAX];
	struct plan plans[SESSION_GROUPS_MAX];
	note_set notes; /* for every section */
};

#endif
