/* SPDX-License-Identifier: MIT */
/*
 * Where the measured work ran. Counters are bound to the CPUs and domains that the work was meant
 * to use, but a program can change its own affinity. This is the evidence that it did not.
 */
#ifndef PMCTL_LIB_SESSION_PLACEMENT_H
#define PMCTL_LIB_SESSION_PLACEMENT_H

#include "lib/session/setup.h"

struct placement;

/* Call it before the program starts. Fails only for lack of memory. */
int placement_start(const struct session_setup *setup, struct placement **placement);
void placement_free(struct placement *placement);

void placement_update(struct placement *placement);

/* The period starts anew at the last update. */
void placement_begin(struct placement *placement, enum period period);

/* What an event's counters have missed of the work. */
struct missed_work {
	note_set cause; /* 0 if they are known to have seen all of it */
	uint64_t elsewhere_ns; /* CPU time on other CPUs, with NOTE(ELSEWHERE) */
	uint64_t total_ns;
};

struct missed_work placement_check(const struct placement *placement, enum period period,
				   const struct plan *plan, uint32_t event);

#endif
