// SPDX-License-Identifier: GPL-2.0-only
/*
 * Reading a CMG's counter without interrupting the CPU that it lives on.
 *
 * Every core of a CMG sees the same CMG-wide events. So a thread that marks often gets a copy: an
 * event of its own, which is compared with the counter while that is read in the ordinary way. For
 * as long as the copy then stays on the hardware, the counter has grown by what the copy has.
 *
 * The comparison takes the counter's value for the copy's later one, so a copy starts out behind,
 * and leads only by what the counter's CPU misses while perf reschedules it. The total goes to the
 * highest that any has seen, and shares come from the total as always.
 *
 * A copy is not pinned, so it evicts nobody. It is given up when it finds no free counter.
 */

#include <linux/sched/clock.h>

#include "copy.h"
#include "quota.h"
#include "topology.h"

/* In batches: a few marks are not worth a copy, and a full PMU is not worth asking often. */
#define FIRST_DELAY 4
#define RETRY_DELAY 1024

/* If the event occurs during a comparison, the copy lags by at most this time's worth of counts. */
#define MAX_COMPARISON_NS (10 * NSEC_PER_USEC)

/* Two counters drift apart, because a CPU stops all of its own whenever perf reschedules one. */
#define MAX_AGE_NS (100 * NSEC_PER_MSEC)

void pmctl_copies_init(struct pmctl_copies *copies, kuid_t uid)
{
	*copies = (struct pmctl_copies){ .delay = FIRST_DELAY, .uid = uid };
}

static void give_up(struct pmctl_copies *copies, struct pmctl_copy *copy)
{
	perf_event_release_kernel(copy->event);
	pmctl_quota_refund(copies->uid, PMCTL_QUOTA_COUNTERS, 1);
	*copy = copies->all[--copies->nr];
	copies->delay = RETRY_DELAY;
}

/* No copy is made afterwards. */
void pmctl_copies_close(struct pmctl_copies *copies)
{
	while (copies->nr)
		give_up(copies, copies->all);
	copies->delay = U64_MAX;
}

/*
 * Whether the copy has been on this CPU's hardware, and the counter undisturbed, ever since the
 * comparison began. perf sets an event's tstamp whenever it starts or stops it.
 */
static __always_inline bool is_in_step(const struct pmctl_copy *copy,
				       const struct pmctl_hw_counter *hw)
{
	return pmctl_event_is_active_on(copy->event, smp_processor_id()) &&
	       copy->event->tstamp == copy->stamp && hw->epoch == copy->epoch;
}

/* Under the counter's lock: updates its total from a copy, if there is a valid one. */
bool pmctl_copies_peek(struct pmctl_copies *copies, struct pmctl_hw_counter *hw, u64 clock)
{
	struct pmctl_copy *copy = copies->all, *end = copy + copies->nr;
	u64 value;
	s64 lead;

	while (copy != end && copy->hw != hw)
		copy++;
	if (copy == end || !is_in_step(copy, hw) || clock - copy->clock > MAX_AGE_NS)
		return false;

	value = pmctl_event_peek_value(copy->event);
	if (unlikely(count_stepped_back(copy->value, value))) {
		/* The counter may have made up for it by now, but must still show the gap. */
		hw->behind_since = clock;
		copy->hw = NULL;
		return false;
	}
	lead = max_t(s64, copy->total + (value - copy->value) - hw->total.value, 0);
	hw->total.value += lead;
	hw->ahead += lead;
	pmctl_hw_counter_pass_time(hw, clock);
	copy->value = value;
	copy->total = hw->total.value;
	return true;
}

static bool can_stand_in(const struct pmctl_hw_counter *hw, unsigned int cpu)
{
	return hw->domain.scope == PMCTL_DOMAIN_CMG && !(hw->id.flags & PMCTL_COUNTER_ROTATE) &&
	       hw->domain.id != PMCTL_IOC_UNKNOWN && hw->domain.id == pmctl_topology_cmg(cpu) &&
	       READ_ONCE(hw->quick_cpu) != PMCTL_NO_CPU;
}

static struct pmctl_copy *find(struct pmctl_copies *copies, const struct pmctl_event_id *id)
{
	struct pmctl_copy *copy;

	for (copy = copies->all; copy < copies->all + copies->nr; copy++) {
		if (!memcmp(copy->id, id, sizeof(*id)))
			return copy;
	}
	return NULL;
}

static struct pmctl_copy *create(struct pmctl_copies *copies, const struct pmctl_event_id *id)
{
	struct pmctl_event_id unpinned = *id;
	struct perf_event *event;

	if (copies->delay || copies->nr == PMCTL_MAX_COPIES ||
	    pmctl_quota_charge(copies->uid, PMCTL_QUOTA_COUNTERS, 1))
		return NULL;
	unpinned.flags |= PMCTL_COUNTER_ROTATE;
	event = pmctl_event_on_thread(&unpinned, PMCTL_NO_CPU);
	if (IS_ERR(event)) {
		pmctl_quota_refund(copies->uid, PMCTL_QUOTA_COUNTERS, 1);
		copies->delay = RETRY_DELAY;
		return NULL;
	}
	copies->all[copies->nr] = (struct pmctl_copy){ .event = event, .id = id };
	return &copies->all[copies->nr++];
}

/* Sees to it that the caller has a copy of the counter, if it should and can. */
static void provide(struct pmctl_copies *copies, const struct pmctl_hw_counter *hw)
{
	struct pmctl_copy *copy;

	if (!can_stand_in(hw, raw_smp_processor_id()))
		return;
	copy = find(copies, &hw->id);
	if (!copy)
		copy = create(copies, &hw->id);
	if (copy && copy->event->hw.target == current &&
	    READ_ONCE(copy->event->state) != PERF_EVENT_STATE_ACTIVE)
		give_up(copies, copy);
}

static void begin_comparison(struct pmctl_copies *copies, struct pmctl_hw_counter *hw)
{
	struct pmctl_copy *copy = find(copies, &hw->id);

	if (!copy)
		return;
	raw_spin_lock_irq(&hw->lock);
	if (pmctl_event_is_active_on(copy->event, smp_processor_id()) &&
	    can_stand_in(hw, smp_processor_id())) {
		copy->hw = NULL;
		copy->candidate = hw;
		copy->stamp = copy->event->tstamp;
		copy->epoch = hw->epoch;
		copy->clock = local_clock();
		copy->value = pmctl_event_peek_value(copy->event);
	}
	raw_spin_unlock_irq(&hw->lock);
}

static void end_comparison(struct pmctl_copy *copy)
{
	struct pmctl_hw_counter *hw = copy->candidate;

	raw_spin_lock_irq(&hw->lock);
	if (is_in_step(copy, hw)) {
		u64 value = pmctl_event_peek_value(copy->event), clock = local_clock();

		if (value == copy->value || clock - copy->clock <= MAX_COMPARISON_NS)
			copy->hw = hw;
		copy->value = value;
		copy->total = hw->total.value;
		copy->clock = clock;
	}
	raw_spin_unlock_irq(&hw->lock);
	copy->candidate = NULL;
}

/* Does what pmctl_batch_read() does, and meanwhile compares the caller's copies. Sleeps. */
void pmctl_copies_read_batch(struct pmctl_copies *copies, struct pmctl_batch *batch)
{
	unsigned int i;

	if (copies->delay)
		copies->delay--;
	/* Making or giving up one event restarts the others, so all that comes first. */
	for (i = 0; i < batch->nr_entries; i++)
		provide(copies, batch->entries[i].hw);
	for (i = 0; i < batch->nr_entries; i++)
		begin_comparison(copies, batch->entries[i].hw);
	pmctl_batch_read(batch);
	for (i = 0; i < copies->nr; i++) {
		if (copies->all[i].candidate)
			end_comparison(&copies->all[i]);
	}
}
