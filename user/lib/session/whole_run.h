/* SPDX-License-Identifier: MIT */
/* Counting without markers: each group from the start to the end, in turns where it must. */
#ifndef PMCTL_LIB_SESSION_WHOLE_RUN_H
#define PMCTL_LIB_SESSION_WHOLE_RUN_H

#include "lib/session/setup.h"

struct whole_run;

int whole_run_start(const struct session_setup *setup, struct whole_run **run);

/* Forgets what was counted. A delayed run opens the rest of its counters here. */
int whole_run_reset(struct whole_run *run);
void whole_run_free(struct whole_run *run);

/* What opening each of a group's counters has shown. */
void whole_run_states(const struct whole_run *run, uint32_t group, struct delta *states);

/* When counting began, as monotonic_ns() gives it. */
uint64_t whole_run_start_ns(const struct whole_run *run);

/* As counter_set_backends(), for all groups so far. */
uint32_t whole_run_backends(const struct whole_run *run);

/* Reads counters that may wrap, and changes turns. Gives the nanoseconds until it is due again. */
int whole_run_poll(struct whole_run *run, uint64_t *due_ns);

int whole_run_next_turn(struct whole_run *run);

/* Reads every active counter. Sections then cover the time up to this call. */
void whole_run_update(struct whole_run *run);

/* Adds a section for each group. Fails with -ENOMEM. */
int whole_run_collect(const struct whole_run *run, enum period period, struct pmctl_result *result);

/* The period starts anew at the last update. */
void whole_run_begin(struct whole_run *run, enum period period);

#endif
