/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_COPY_H
#define PMCTL_COPY_H

#include "hw_counter.h"

/* An A64FX core has no more counters. */
#define PMCTL_MAX_COPIES 8

/* A thread's own event for what a CMG's counter counts. */
struct pmctl_copy {
	/* The counter that it stands in for, or NULL. */
	struct pmctl_hw_counter *hw;
	struct perf_event *event;
	/* When it was last read: the event's value and the counter's total. */
	u64 value;
	u64 total;
	/* When the two were compared: the clock, the event's tstamp and the counter's epoch. */
	u64 clock;
	u64 stamp;
	u32 epoch;
	/* The counter that it is being compared with, or NULL. */
	struct pmctl_hw_counter *candidate;
	/* Belongs to a counter of the set's account. */
	const struct pmctl_event_id *id;
};

/* Those of one set. Its lock guards them. */
struct pmctl_copies {
	struct pmctl_copy all[PMCTL_MAX_COPIES];
	u32 nr;
	/* Batches that must yet be read before another copy is made. */
	u64 delay;
	kuid_t uid;
};

void pmctl_copies_init(struct pmctl_copies *copies, kuid_t uid);
void pmctl_copies_close(struct pmctl_copies *copies);
bool pmctl_copies_peek(struct pmctl_copies *copies, struct pmctl_hw_counter *hw, u64 clock);
void pmctl_copies_read_batch(struct pmctl_copies *copies, struct pmctl_batch *batch);

#endif /* PMCTL_COPY_H */
