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
	const struct attachment *attachment; /* NULL unless request.attached */
	/* The caller's. For PMCTL_TARGET_PROCESS_REGIONS, the plans are those of a whole run. */
	enum pmctl_target target;
	bool delayed; /* a whole run begins to count at its first reset */
	uint64_t slice_ns; /* the length of a turn; 0 if the caller changes turns */
};

/* What a result covers. */
enum period {
	PERIOD_RUN,
	PERIOD_INTERVAL, /* since the last interval */
	PERIOD_COUNT
};

/* Whether the work is that of programs which the caller is going to start. */
static inline bool setup_starts_programs(const struct session_setup *setup)
{
	return !setup->attachment && (setup->request.target == PMCTL_TARGET_PROGRAMS ||
				      setup->request.target == PMCTL_TARGET_CONFINED);
}

#endif
