/* SPDX-License-Identifier: MIT */
/* Counters that are open together, on whichever backends they need. */
#ifndef PMCTL_LIB_BACKEND_COUNTER_SET_H
#define PMCTL_LIB_BACKEND_COUNTER_SET_H

#include "lib/backend/backend.h"

/* What one counter gave over some time, and what went wrong meanwhile. Start it zeroed. */
struct delta {
	struct count count;
	struct count view;
	bool share;
	note_set estimated; /* as in struct open_counter */
	uint64_t update_ns; /* likewise */
	/*
	 * Where the backend has no shares, a session may split the count by time: this rank has
	 * earned so much of the value, and earned_ns of inside_ns.
	 */
	uint64_t earned_value, earned_ns, inside_ns;
	bool counted; /* it worked for some of that time */
	enum pmctl_status status; /* ok, or the worst reason that it could not be read */
	note_set gaps; /* why counts may have been lost */
	note_set notes; /* all others */
};

static inline bool delta_is_whole(const struct delta *delta)
{
	return delta->status == PMCTL_STATUS_OK && !delta->gaps;
}

void delta_add(struct delta *sum, const struct delta *more);

/* A counter of a thread's CPU time, with these flags added. */
struct counter task_clock_counter(const struct backend_ops *backend, uint32_t flags);

struct counter_set;

/* Chooses the counters of a plan that a set opens. */
typedef bool (*counter_filter_fn)(const struct counter *counter);

/*
 * Opens those of the counters that filter takes, or all if it is NULL. They and the options' strings
 * outlive the set. Fails only for lack of memory: a refused counter says so in every delta.
 */
int counter_set_open(struct host *host, const struct counter *counters, uint32_t count,
		     counter_filter_fn filter, const struct counter_set_options *options,
		     struct counter_set **set);
void counter_set_close(struct counter_set *set);

/*
 * Gives each of its counters' deltas, by index in the plan, what it has counted since the last
 * read. The first read only sets the starting point.
 */
void counter_set_read(struct counter_set *set, struct delta *deltas);

/* The same without reading: only the statuses and notes that opening gave. */
void counter_set_states(const struct counter_set *set, struct delta *states);

/* The longest safe time between two reads. */
uint64_t counter_set_period_ns(const struct counter_set *set);

/* Bit n is set if it counts with backend_at(n). */
uint32_t counter_set_backends(const struct counter_set *set);

/* The plan's index-th counter, or NULL if the filter left it out. */
const struct open_counter *counter_set_at(const struct counter_set *set, uint32_t index);

/* What one backend holds, or NULL if it counts nothing here. */
const struct backend_set *counter_set_part(const struct counter_set *set,
					   const struct backend_ops *backend);

#endif
