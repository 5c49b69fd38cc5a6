/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_THREAD_H
#define PMCTL_THREAD_H

#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "counter_list.h"

int pmctl_thread_start(struct pmctl_counter *counter);
void pmctl_thread_stop(struct pmctl_counter *counter);
u32 pmctl_thread_status(const struct pmctl_counter *counter);
struct pmctl_ioc_tally pmctl_thread_read(const struct pmctl_counter *counter);
int pmctl_thread_copy_slowly(const struct pmctl_counter_list *threads,
			     struct pmctl_ioc_tally __user *tallies);

/* The part of its context's time for which the event was not enabled. */
static __always_inline u64 pmctl_thread_time_off(const struct perf_event *event)
{
	return event->tstamp - event->total_time_enabled;
}

static __always_inline struct pmctl_ioc_tally pmctl_thread_since_birth(
	const struct pmctl_counter *counter, const struct perf_event *event,
	struct pmctl_ioc_tally peek)
{
	peek.enabled += pmctl_thread_time_off(event) - counter->birth;
	return peek;
}

/*
 * Fills threads->peeks if every counter is active on this CPU. That also proves the caller to be
 * the thread that they count, so nobody else writes there.
 */
static __always_inline bool pmctl_thread_peek_all(const struct pmctl_counter_list *threads)
{
	const struct pmctl_counter *counter = threads->counters;
	const struct pmctl_counter *end = counter + threads->nr_counters;
	struct pmctl_ioc_tally *tally = threads->peeks;
	u64 clock;
	int cpu;

	local_irq_disable();
	cpu = smp_processor_id();
	clock = local_clock();
	do {
		struct perf_event *event = counter->peekable;

		if (unlikely(!event || !pmctl_event_is_active_on(event, cpu)))
			break;
		*tally++ = pmctl_thread_since_birth(counter, event,
						    pmctl_event_peek_active(event, clock));
	} while (++counter != end);
	local_irq_enable();
	return counter == end;
}

/* The marker's path, where every instruction shows: no lock, and one copy. */
static __always_inline int pmctl_thread_copy_out(const struct pmctl_counter_list *threads,
						 struct pmctl_ioc_tally __user *tallies)
{
	size_t size = threads->nr_counters * sizeof(*tallies);

	if (unlikely(!threads->peeks || !pmctl_thread_peek_all(threads)))
		return pmctl_thread_copy_slowly(threads, tallies);
	/* This is the whole of one allocation; hardened usercopy would be slow to find that out. */
	if (!compat_access_ok(tallies, size) || raw_copy_to_user(tallies, threads->peeks, size))
		return -EFAULT;
	return 0;
}

#endif /* PMCTL_THREAD_H */
