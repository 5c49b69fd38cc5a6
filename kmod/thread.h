/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_THREAD_H
#define PMCTL_THREAD_H

#include <linux/sched/clock.h>
#include <linux/uaccess.h>

#include "counter_list.h"

/* The CPUs that a thread has been on. Only that thread writes here, as it is scheduled in. */
struct pmctl_route {
	struct perf_event *event;
	u64 nr_moves;
	/* For each CPU, the number of the last move that led there. */
	u64 arrivals[];
};

struct pmctl_route *pmctl_route_create(kuid_t uid);
void pmctl_route_destroy(struct pmctl_route *route, kuid_t uid);
bool pmctl_route_left(const struct pmctl_route *route, u64 since, const struct cpumask *cpus);

int pmctl_thread_start(struct pmctl_counter *counter, int only_cpu);
void pmctl_thread_stop(struct pmctl_counter *counter);
u32 pmctl_thread_status(const struct pmctl_counter *counter);
struct pmctl_ioc_tally pmctl_thread_read(const struct pmctl_counter *counter);
int pmctl_thread_copy_slowly(const struct pmctl_counter_list *threads,
			     struct pmctl_ioc_tally __user *tallies);

/*
 * Fills threads->peeks if every counter is active on this CPU. That also proves the caller to be
 * the thread that they count, so nobody else writes there, or to the events' times.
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
		struct perf_event *event = counter->event;
		u64 now;

		if (unlikely(!pmctl_event_is_active_on(event, cpu)))
			break;
		tally->value = pmctl_event_peek_value(event);
		now = compat_context_time_unlocked(event->ctx, clock);
		tally->running = event->total_time_running + now - event->tstamp;
		tally->enabled = now - counter->birth;
		tally++;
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
