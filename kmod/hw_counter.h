/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_HW_COUNTER_H
#define PMCTL_HW_COUNTER_H

#include <linux/rbtree.h>
#include <linux/spinlock.h>
#include <linux/workqueue.h>

#include "shared/wrap.h"
#include "domain.h"

/* The one hardware counter of an event in a domain. It outlives the perf events that serve it. */
struct pmctl_hw_counter {
	/* Taken with interrupts off. Also guards the sums of its share groups and their members. */
	raw_spinlock_t lock;
	/* Where @event has counted undisturbed since @seen, so that a peek is enough; or none. */
	int quick_cpu;
	/* NULL while no CPU can host it. Replaced under both @lock and the registry's lock. */
	struct perf_event *event;
	/* The last reading of @event. Peeks keep @enabled only for one that rotates. */
	struct pmctl_ioc_tally seen;
	/* Over all its events. The times have no particular origin. */
	struct pmctl_ioc_tally total;
	/* What copies (copy.c) have added to @total since @seen. */
	u64 ahead;
	/* While the event is below @seen.value, having stepped back: since when. Else 0. */
	u64 behind_since;
	/* Changes whenever @total may have missed counts. */
	u32 epoch;
	u32 nr_steps_back;
	u32 status;
	int host;

	/* Fixed. */
	struct pmctl_event_id id;
	struct pmctl_domain domain;
	bool redirects;
	bool is_rapl;
	/* Any CPU of the domain can read it with no interrupt. */
	bool reads_anywhere;

	/* Under the registry's lock. */
	struct hlist_node node;
	struct list_head refs;

	/* RAPL only: reads it often enough to see every wrap. */
	struct delayed_work poll;

	/* Belongs to share.c. */
	struct rb_root share_groups;
};

/* One reference to a hardware counter. */
struct pmctl_hw_counter_ref {
	struct pmctl_hw_counter *hw;
	struct list_head node;
	/* The CPU that the holder named, and all on which the counter may live for its sake. */
	unsigned int cpu;
	cpumask_var_t hosts;
	/* The first reference of the same owner on this counter; mostly this one. */
	const struct pmctl_hw_counter_ref *first;
	const void *owner;
};

int pmctl_hw_counter_get(struct pmctl_hw_counter_ref *ref, const void *owner, struct pmctl_pmu *pmu,
			 const struct pmctl_event_id *id, unsigned int cpu);
void pmctl_hw_counter_put(struct pmctl_hw_counter_ref *ref);
void pmctl_hw_counter_migrate_all(bool during_hotplug);
void pmctl_hw_counter_read(struct pmctl_hw_counter *hw);
bool pmctl_hw_counter_peek_rotating(struct pmctl_hw_counter *hw, u64 clock);
bool pmctl_hw_counter_peek_nearby(struct pmctl_hw_counter *hw, u64 clock);
void pmctl_hw_counter_add_odd_peek(struct pmctl_hw_counter *hw, u64 value, u64 clock);
u32 pmctl_hw_counter_total(struct pmctl_hw_counter *hw, struct pmctl_ioc_tally *total);

/* Under the counter's lock: a pinned event that has counted all along has the clock's times. */
static __always_inline void pmctl_hw_counter_pass_time(struct pmctl_hw_counter *hw, u64 clock)
{
	s64 elapsed = max_t(s64, clock - hw->total.enabled, 0);

	hw->total.enabled += elapsed;
	hw->total.running += elapsed;
	hw->seen.running += elapsed;
}

/* Under the counter's lock: adds a peek at such an event to the total. */
static __always_inline void pmctl_hw_counter_add_peek(struct pmctl_hw_counter *hw, u64 value,
						      u64 clock)
{
	if (unlikely(hw->ahead | hw->behind_since || count_stepped_back(hw->seen.value, value))) {
		pmctl_hw_counter_add_odd_peek(hw, value, clock);
		return;
	}
	hw->total.value += value - hw->seen.value;
	hw->seen.value = value;
	pmctl_hw_counter_pass_time(hw, clock);
}

/* Under the counter's lock: updates the total if this CPU can do so without sleeping. */
static __always_inline bool pmctl_hw_counter_peek(struct pmctl_hw_counter *hw, u64 clock)
{
	struct perf_event *event = hw->event;
	int cpu = smp_processor_id();

	if (hw->quick_cpu != cpu)
		return hw->reads_anywhere && pmctl_hw_counter_peek_nearby(hw, clock);
	if (unlikely(hw->id.flags & PMCTL_COUNTER_ROTATE))
		return pmctl_hw_counter_peek_rotating(hw, clock);
	if (unlikely(!pmctl_event_is_active_on(event, cpu)))
		return false;
	pmctl_hw_counter_add_peek(hw, pmctl_event_peek_value(event), clock);
	return true;
}

struct pmctl_batch_entry {
	struct pmctl_hw_counter *hw;
	void *data; /* the caller's */
	int cpu;
	bool done;
};

/* Counters to be read together. Allocated ahead, so that reading cannot fail. */
struct pmctl_batch {
	struct pmctl_batch_entry *entries;
	unsigned int nr_entries;
	unsigned int capacity;
	cpumask_var_t cpus;
};

int pmctl_batch_init(struct pmctl_batch *batch, kuid_t uid, unsigned int capacity);
void pmctl_batch_destroy(struct pmctl_batch *batch, kuid_t uid);
void pmctl_batch_read(struct pmctl_batch *batch);

static inline void pmctl_batch_clear(struct pmctl_batch *batch)
{
	batch->nr_entries = 0;
}

static inline void pmctl_batch_add(struct pmctl_batch *batch, struct pmctl_hw_counter *hw,
				   void *data)
{
	batch->entries[batch->nr_entries++] = (struct pmctl_batch_entry){
		.hw = hw,
		.data = data,
		.cpu = READ_ONCE(hw->quick_cpu),
	};
}

#endif /* PMCTL_HW_COUNTER_H */
