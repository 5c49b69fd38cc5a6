/* SPDX-License-Identifier: MIT */
/* Counting without markers: each group from the start to the end, in turns where it must. */
#ifndef PMCTL_LIB_SESSION_WHOLE_RUN_H
#define PMCTL_LIB_SESSION_WHOLE_RUN_H

#include "lib/session/setup.h"

struct whole_run;

/* What a result covers. */
enum period {
	PERIOD_RUN,
	PERIOD_INTERVAL, /* since the last interval */
	PERIOD_COUNT
};

int whole_run_start(const struct session_setup *setup, struct whole_run **run);
void whole_run_free(struct whole_run *run);

/* What opening each of a group's counters has shown. */
const struct delta *whole_run_states(const struct whole_run *run, uint32_t group);

/* As counter_set_backends(), for all groups so far. */
uint32_t whole_run_backends(const struct whole_run *run);

/* Reads counters that may wrap. Returns the nanoseconds until it is due again. */
uint64_t whole_run_poll(struct whole_run *run);

int whole_run_next_group(struct whole_run *run);

/* Reads every active counter. Sections then cover the time up to this call. */
void whole_run_update(struct whole_run *run);

/* Adds a section for each group. Fails with -ENOMEM. */
int whole_run_collect(const struct whole_run *run, enum period period, struct pmctl_result *result);
void whole_run_begin_interval(struct whole_run *run);

#endif
