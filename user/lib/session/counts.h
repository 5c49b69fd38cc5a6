/* SPDX-License-Identifier: MIT */
/* From what a whole run's counters counted to one reading for each event and domain. */
#ifndef PMCTL_LIB_SESSION_COUNTS_H
#define PMCTL_LIB_SESSION_COUNTS_H

#include "lib/session/setup.h"
#include "shm/ranks.h"

/*
 * deltas has one entry per counter of the plan, and section->readings room for as many. missed has
 * one per event: why its counters may not have seen all of the work, or 0.
 */
void section_from_deltas(struct section *section, const struct topology *topology,
			 const struct group *group, const struct plan *plan,
			 const struct delta *deltas, const note_set *missed);

/* Whether other ranks may count the very same events. */
bool counter_is_split(const struct counter *counter);

/* Gives this rank the part that it has earned of that time, unless the module has split it. */
void delta_split(struct delta *delta, struct rank_time time);

/* Turns a judged reading of a whole domain into this rank's share, if it was split by time. */
void reading_take_share(struct reading *reading, uint64_t earned_value, struct rank_time time);

#endif
