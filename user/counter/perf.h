/* SPDX-License-Identifier: MIT */
/* Counters through perf_event_open(2). */
#ifndef PMCTL_COUNTER_PERF_H
#define PMCTL_COUNTER_PERF_H

#include "counter/counter.h"

/* For the leader argument: stand alone, or lead a group that one read() returns whole. */
enum {
	PERF_ALONE = -1,
	PERF_LEAD_GROUP = -2
};

/*
 * Returns a close-on-exec descriptor or a negative errno. Reads give both times.
 * A counter that was to count all modes falls back to user mode where only that is
 * allowed, and then adds that cause to *notes.
 */
int perf_counter_open(const struct counter_attr *counter, int leader, note_set *notes);

/*
 * A thread whose events are all inherited trades them with its children at task switches,
 * and one child's exec then uses up the start of all later ones. This opens an idle event
 * like counter that is not inherited, which prevents the trade while it stays open.
 */
int perf_anchor_open(const struct counter_attr *counter);

/*
 * When its CPU goes offline, a counter's own times just stop. Otherwise the kernel's clock for
 * counters keeps up with ours, to within this slack.
 */
static inline bool perf_clock_stopped(uint64_t enabled_ns, uint64_t elapsed_ns)
{
	return enabled_ns + elapsed_ns / 100 + NSEC_PER_MSEC < elapsed_ns;
}

/* Reads a PERF_ALONE counter. -EBUSY means that it is pinned and has no slot. */
int perf_counter_read(int fd, struct count *count);

/* What makes a descriptor's count one that only grows. Zeros are a new descriptor's. */
struct perf_progress {
	uint64_t highest;
	uint32_t read_s; /* the enabled time at the last reading */
	uint8_t behind; /* the count has stepped back, and has not caught up with highest yet */
	/* The causes of its gaps so far. */
	uint8_t stepped_back;
	uint8_t unwatched;
};

/*
 * Takes a reading by the rule of shared/wrap.h, and gives what it adds to the count. Returns why
 * counts may have been lost since the last one, or 0.
 */
note_set perf_count_advance(struct perf_progress *progress, bool rapl, const struct count *raw,
			    uint64_t *gain);

/* When its CPU goes offline, a counter stops for good, and so do its times. read is the latest. */
static inline bool perf_counter_has_stopped(int fd, const struct count *read)
{
	struct count again;

	return !perf_counter_read(fd, &again) && again.enabled == read->enabled;
}

#endif
