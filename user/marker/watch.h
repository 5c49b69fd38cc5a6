/* SPDX-License-Identifier: MIT */
/*
 * Two things that happen to a thread between its markers, and that perf reports in memory. Each
 * takes an event whose mapping keeps it open, and no descriptor. Without perf there are none.
 */
#ifndef PMCTL_MARKER_WATCH_H
#define PMCTL_MARKER_WATCH_H

#include <linux/perf_event.h>

#include "shm/atomic.h"

/* Start it zeroed. */
struct thread_watch {
	/*
	 * An event that is off. prctl(PR_TASK_PERF_EVENTS_ENABLE) starts it with all the others,
	 * which the program had presumably stopped.
	 */
	struct perf_event_mmap_page *tripwire;
	uint32_t untouched; /* its page's sequence number */
	/* A ring with the CPU of each of the thread's switches. */
	struct perf_event_mmap_page *log;
};

void watch_set_tripwire(struct thread_watch *watch);
void watch_log_switches(struct thread_watch *watch);
void watch_close(struct thread_watch *watch);

static inline bool watch_tripped(const struct thread_watch *watch)
{
	return watch->tripwire && load_relaxed(watch->tripwire->lock) != watch->untouched;
}

static inline uint64_t watch_log_position(const struct thread_watch *watch)
{
	return watch->log ? load_acquire(watch->log->data_head) : 0;
}

/* The half of the position that changes at each switch. */
static inline const uint32_t *watch_log_word(const struct thread_watch *watch)
{
	return (const uint32_t *)&watch->log->data_head + (__BYTE_ORDER__ == __ORDER_BIG_ENDIAN__);
}

enum {
	WATCH_END = -1,
	WATCH_OVERWRITTEN = -2, /* some switches are no longer known */
};

/* The CPU of the switch at *position, which it moves on. */
int32_t watch_log_next(const struct thread_watch *watch, uint64_t *position);

#endif
