/* SPDX-License-Identifier: MIT */
/* The groups of a whole run that are counted together: when they were active, and what they counted. */
#ifndef PMCTL_LIB_SESSION_EVENT_SET_H
#define PMCTL_LIB_SESSION_EVENT_SET_H

#include "lib/session/setup.h"
#include "shm/ranks.h"

/* This rank's time on one clock of the ranks' table. */
struct set_clock {
	struct rank_key key;
	struct rank_stay stay;
	struct rank_time last; /* at the last read */
	struct rank_time latest; /* between the last two reads */
};

struct event_set {
	const struct session_setup *setup;
	const char *name; /* its first group's, which names its shares */
	/* Those of the groups' plans, with one for each that several groups have. */
	uint32_t count;
	struct counter *counters;
	/* For each counter of a group's plan, the index here. NULL for the groups of other sets. */
	uint32_t *indices[SESSION_GROUPS_MAX];

	/* These cannot be opened again once the program runs, so they stay open throughout. */
	struct counter_set *inherited;
	struct counter_set *others; /* NULL while the set waits for its turn */
	uint32_t backends; /* as from counter_set_backends(), so far */
	uint64_t read_ns; /* when it was last read */

	/* The first clock is the host's, and the others are domains'. None for a rank on its own. */
	const struct rank_table *ranks;
	uint32_t clock_count;
	struct set_clock *clocks;
	struct rank_time host_time[PERIOD_COUNT];

	/* These have one entry per counter. */
	uint32_t *clock_of; /* its domain's clock; 0 if it is not split by time */
	struct delta *states; /* from opening them */
	struct delta *latest; /* from the last read */
	struct delta *sums[PERIOD_COUNT];
	uint64_t time_ns[PERIOD_COUNT];
};

/* Opens the inherited counters. Bit n of groups is set for the n-th group. Release it in any case. */
int event_set_init(struct event_set *set, const struct session_setup *setup,
		   const struct rank_table *ranks, uint64_t groups);
void event_set_release(struct event_set *set);

/* Finds out which of the others would be refused. Returns whether any would not, or -ENOMEM. */
int event_set_try(struct event_set *set);

/* Opens the others. Counting begins with event_set_resume(), and pausing closes them. */
int event_set_open(struct event_set *set);
void event_set_resume(struct event_set *set);
void event_set_pause(struct event_set *set);

/* Brings the sums of an active set up to date. */
void event_set_update(struct event_set *set);

/* The period starts anew at the last update. */
void event_set_begin(struct event_set *set, enum period period);

/* Copies a group's part of states, or of one of the sums, into the order of its plan. */
void event_set_extract(const struct event_set *set, uint32_t group, const struct delta *all,
		       struct delta *part);

#endif
