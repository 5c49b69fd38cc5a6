// SPDX-License-Identifier: GPL-2.0-only
/*
 * Counters that follow a thread.
 *
 * While a pinned event is evicted, perf stops both of its times. The clock of the thread's context
 * runs on, so that is what the module reports as enabled time, and the eviction shows as a gap.
 */

#include "thread.h"

/* For callers that the thread's context switches can race with. */
static u64 time_off_locked(const struct perf_event *event)
{
	u64 time;

	raw_spin_lock_irq(&event->ctx->lock);
	time = pmctl_thread_time_off(event);
	raw_spin_unlock_irq(&event->ctx->lock);
	return time;
}

static bool has_descendants(const struct pmctl_counter *counter)
{
	return counter->id.flags & PMCTL_COUNTER_DESCENDANTS;
}

int pmctl_thread_start(struct pmctl_counter *counter)
{
	struct perf_event *event = pmctl_event_on_thread(&counter->id);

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
		counter->birth = time_off_locked(event);
		counter->peekable = event;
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

static bool peek(const struct pmctl_counter *counter, struct pmctl_ioc_tally *tally)
{
	struct perf_event *event = counter->peekable;
	bool done;

	if (!event || event->hw.target != current)
		return false;
	local_irq_disable();
	done = pmctl_event_peek(event, local_clock(), tally);
	*tally = pmctl_thread_since_birth(counter, event, *tally);
	local_irq_enable();
	return done;
}

/* From any thread, in any state of the counter. Sleeps. */
struct pmctl_ioc_tally pmctl_thread_read(const struct pmctl_counter *counter)
{
	struct pmctl_ioc_tally tally = {};

	if (!counter->event || peek(counter, &tally))
		return tally;
	if (has_descendants(counter))
		return pmctl_event_read(counter->event);

	pmctl_event_retry(counter->event);
	tally = pmctl_event_read(counter->event);
	tally.enabled += time_off_locked(counter->event) - counter->birth;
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
