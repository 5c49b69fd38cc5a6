// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters that follow a thread, and the route that it takes.
 *
 * While a pinned event is evicted, perf stops both of its times. The clock of the thread's context
 * runs on, so that is what the module reports as enabled time, and the eviction shows as a gap.
 */

#include "quota.h"
#include "thread.h"

static size_t route_size(void)
{
	return sizeof(struct pmctl_route) + nr_cpu_ids * sizeof(u64);
}

static void record_arrival(struct perf_event *event, struct perf_sample_data *data,
			   struct pt_regs *regs)
{
	struct pmctl_route *route = event->overflow_handler_context;
	u64 move = route->nr_moves + 1;

	WRITE_ONCE(route->arrivals[smp_processor_id()], move);
	WRITE_ONCE(route->nr_moves, move);
}

/* Follows the calling thread from now on. */
struct pmctl_route *pmctl_route_create(kuid_t uid)
{
	struct pmctl_route *route = pmctl_quota_alloc(uid, route_size());
	struct perf_event *event;

	if (IS_ERR(route))
		return route;
	event = pmctl_event_on_arrival(record_arrival, route);
	if (IS_ERR(event)) {
		pmctl_quota_free(uid, route, route_size());
		return ERR_CAST(event);
	}
	route->event = event;
	return route;
}

void pmctl_route_destroy(struct pmctl_route *route, kuid_t uid)
{
	perf_event_release_kernel(route->event);
	pmctl_quota_free(uid, route, route_size());
}

/* Whether a move after the first @since has led outside @cpus. */
bool pmctl_route_left(const struct pmctl_route *route, u64 since, const struct cpumask *cpus)
{
	unsigned int cpu;

	for_each_possible_cpu(cpu) {
		if (READ_ONCE(route->arrivals[cpu]) > since && !cpumask_test_cpu(cpu, cpus))
			return true;
	}
	return false;
}

/* The part of its context's time for which the event was not enabled. */
static u64 time_off(const struct perf_event *event)
{
	struct perf_event_context *ctx = event->ctx;
	u64 time;

	raw_spin_lock_irq(&ctx->lock);
	/* An evicted event's tstamp stays at the eviction. */
	if (pmctl_event_status(event) != EBUSY)
		time = event->tstamp;
	else if (ctx->is_active)
		time = compat_context_time(ctx, local_clock());
	else
		time = compat_context_stopped(ctx);
	time -= event->total_time_enabled;
	raw_spin_unlock_irq(&ctx->lock);
	return time;
}

static bool has_descendants(const struct pmctl_counter *counter)
{
	return counter->id.flags & PMCTL_COUNTER_DESCENDANTS;
}

int pmctl_thread_start(struct pmctl_counter *counter, int only_cpu)
{
	struct perf_event *event = pmctl_event_on_thread(&counter->id, only_cpu);

	if (IS_ERR(event))
		return PTR_ERR(event);
	if (has_descendants(counter)) {
		struct perf_event *anchor = pmctl_event_anchor(&counter->id);

		if (IS_ERR(anchor)) {
			perf_event_release_kernel(event);
			return PTR_ERR(anchor);
		}
		counter->anchor = anchor;
	} else {
		counter->birth = time_off(event);
	}
	counter->event = event;
	return 0;
}

void pmctl_thread_stop(struct pmctl_counter *counter)
{
	if (counter->event)
		perf_event_release_kernel(counter->event);
	if (counter->anchor)
		perf_event_release_kernel(counter->anchor);
}

u32 pmctl_thread_status(const struct pmctl_counter *counter)
{
	if (!counter->event || has_descendants(counter))
		return counter->refusal;
	return pmctl_event_status(counter->event);
}

/*
 * A pinned event that once found no free counter stays out until it is enabled again. But perf then
 * schedules all events in order of age, and if this one still does not fit, it throws out every
 * younger pinned event, whoever owns it. So a new event, which comes last, tests for room first.
 */
static void retry(const struct pmctl_counter *counter)
{
	struct perf_event *probe = pmctl_event_on_thread(&counter->id, PMCTL_NO_CPU);
	bool fits;

	if (IS_ERR(probe))
		return;
	fits = READ_ONCE(probe->state) == PERF_EVENT_STATE_ACTIVE;
	perf_event_release_kernel(probe);
	if (fits)
		perf_event_enable(counter->event);
}

/* From any thread, in any state of the counter. Sleeps. */
struct pmctl_ioc_tally pmctl_thread_read(const struct pmctl_counter *counter)
{
	struct perf_event *event = counter->event;
	struct pmctl_ioc_tally tally = {};
	bool done = false;

	if (!event)
		return tally;
	if (has_descendants(counter))
		return pmctl_event_read(event);

	if (event->hw.target == current) {
		if (pmctl_event_status(event) == EBUSY)
			retry(counter);
		local_irq_disable();
		done = pmctl_event_peek(event, local_clock(), &tally);
		local_irq_enable();
	}
	if (!done)
		tally = pmctl_event_read(event);
	tally.enabled += time_off(event) - counter->birth;
	return tally;
}

int pmctl_thread_copy_slowly(const struct pmctl_counter_list *threads,
			     struct pmctl_ioc_tally __user *tallies)
{
	u32 i;

	for (i = 0; i < threads->nr_counters; i++) {
		struct pmctl_ioc_tally tally = pmctl_thread_read(&threads->counters[i]);

		if (copy_to_user(&tallies[i], &tally, sizeof(tally)))
			return -EFAULT;
	}
	return 0;
}
