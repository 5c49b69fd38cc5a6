// SPDX-License-Identifier: GPL-2.0-only
/* One hardware counter per event and domain, for all users: finding it, reading it, moving it. */

#include <linux/cpu.h>
#include <linux/hashtable.h>
#include <linux/jhash.h>
#include <linux/mutex.h>
#include <linux/pm_qos.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>

#include "hw_counter.h"
#include "quota.h"
#include "topology.h"

#define HANDOVER_TRIES 3

/* Well within what rapl_wrap_range() needs. */
#define RAPL_POLL_PERIOD (10 * HZ)

/* A count that has not made up for a backward step by then has started afresh. */
#define MAX_BEHIND_NS NSEC_PER_SEC

/* Also serialises everything that sleeps on a published counter. No hotplug callback takes it. */
static DEFINE_MUTEX(registry_lock);
static DEFINE_HASHTABLE(registry, 10);
static struct cpumask untried_cpus;

/* Under the registry's lock: the CMG counters that live on a CPU, and their request. */
struct idle_limit {
	unsigned int nr_counters;
	struct dev_pm_qos_request request;
};

static DEFINE_PER_CPU(struct idle_limit, idle_limits);

/* Returns the status, and the total as of the last reading. */
u32 pmctl_hw_counter_total(struct pmctl_hw_counter *hw, struct pmctl_ioc_tally *total)
{
	u32 status;

	raw_spin_lock_irq(&hw->lock);
	*total = hw->total;
	status = hw->status;
	raw_spin_unlock_irq(&hw->lock);
	return status;
}

/*
 * Under the counter's lock: adds the event's growth to the total. Returns false if it is not known.
 *
 * After a backward step that is no wrap, the highest value stays the mark. A driver that has
 * misread its registers catches up with that, and nothing is counted twice.
 */
static bool add_value(struct pmctl_hw_counter *hw, u64 value, u64 clock)
{
	u64 gain = value - hw->seen.value;
	bool behind, known;

	if (hw->is_rapl && count_stepped_back(hw->seen.value, value))
		gain += rapl_wrap_range(hw->seen.value, value);
	behind = (s64)gain < 0;
	known = !behind && !hw->behind_since;

	if (!behind)
		hw->total.value += gain - min(gain, hw->ahead);
	else if (!hw->behind_since)
		hw->behind_since = clock;
	if (!behind || (s64)(clock - hw->behind_since) > MAX_BEHIND_NS) {
		hw->seen.value = value;
		hw->ahead = 0;
		hw->behind_since = 0;
	}
	if (!known) {
		hw->epoch++;
		WRITE_ONCE(hw->nr_steps_back, hw->nr_steps_back + 1);
	}
	return known;
}

/*
 * Under the counter's lock: adds a reading of the event to the total. perf's times say nothing of
 * an event that was evicted or detached, so enabled time comes from the clock, and an interval
 * that was not @whole always leaves a gap.
 */
static void add_reading(struct pmctl_hw_counter *hw, const struct pmctl_ioc_tally *reading,
			u64 clock, bool whole)
{
	s64 elapsed = max_t(s64, clock - hw->total.enabled, 0);
	s64 ran = reading->running - hw->seen.running;

	if (hw->id.flags & PMCTL_COUNTER_ROTATE && reading->enabled - hw->seen.enabled != ran)
		whole = false;
	if (!add_value(hw, reading->value, clock)) {
		whole = false;
		ran = 0;
	}
	if (whole) {
		ran = elapsed;
	} else {
		elapsed = max_t(s64, elapsed, 1);
		ran = clamp_t(s64, ran, 0, elapsed - 1);
	}
	hw->total.enabled += elapsed;
	hw->total.running += ran;
	hw->seen.enabled = reading->enabled;
	hw->seen.running = reading->running;
}

/* What pmctl_hw_counter_add_peek() does when the event has not simply grown since its last read. */
void pmctl_hw_counter_add_odd_peek(struct pmctl_hw_counter *hw, u64 value, u64 clock)
{
	struct pmctl_ioc_tally reading = {
		.value = value,
		.running = hw->seen.running + max_t(s64, clock - hw->total.enabled, 0),
	};

	add_reading(hw, &reading, clock, true);
}

/* Under the counter's lock, on another CPU than its quick one. */
bool pmctl_hw_counter_peek_nearby(struct pmctl_hw_counter *hw, u64 clock)
{
	int host = hw->quick_cpu;
	u64 value;

	if (host == PMCTL_NO_CPU ||
	    !cpumask_test_cpu(smp_processor_id(), pmctl_domain_cpus(hw->domain, host)) ||
	    !pmctl_event_peek_nearby(hw->event, host, &value))
		return false;
	pmctl_hw_counter_add_peek(hw, value, clock);
	return true;
}

/* Under the counter's lock, on its quick CPU. */
bool pmctl_hw_counter_peek_rotating(struct pmctl_hw_counter *hw, u64 clock)
{
	struct pmctl_ioc_tally reading;

	if (hw->event->cpu != hw->quick_cpu || !pmctl_event_peek(hw->event, clock, &reading))
		return false;
	add_reading(hw, &reading, clock, true);
	return true;
}

/* Keeps peeks from overtaking a slow reading. Returns where the event was last known to count. */
static int stop_peeks(struct pmctl_hw_counter *hw)
{
	int cpu = hw->quick_cpu;

	raw_spin_lock_irq(&hw->lock);
	hw->quick_cpu = PMCTL_NO_CPU;
	hw->epoch++;
	raw_spin_unlock_irq(&hw->lock);
	return cpu;
}

static int host_of(const struct perf_event *event)
{
	return event ? READ_ONCE(event->cpu) : PMCTL_NO_CPU;
}

static u32 status_of(const struct perf_event *event)
{
	return event ? pmctl_event_status(event) : ENODEV;
}

/*
 * Arm's driver stops a CPU's counters in deep idle, and perf shows no gap for that. A CMG's counter
 * counts the work of other CPUs too, so its @host must stay out of those states.
 */
static void forbid_deep_idle(const struct pmctl_hw_counter *hw, int host)
{
	struct idle_limit *limit;

	if (hw->domain.scope != PMCTL_DOMAIN_CMG || host == PMCTL_NO_CPU)
		return;
	limit = per_cpu_ptr(&idle_limits, host);
	if (!limit->nr_counters++ && dev_pm_qos_add_request(get_cpu_device(host), &limit->request,
							    DEV_PM_QOS_RESUME_LATENCY, 0) < 0)
		pr_warn_once("pmctl: cannot keep CPU %d out of deep idle\n", host);
}

static void allow_deep_idle(const struct pmctl_hw_counter *hw, int host)
{
	struct idle_limit *limit;

	if (hw->domain.scope != PMCTL_DOMAIN_CMG || host == PMCTL_NO_CPU)
		return;
	limit = per_cpu_ptr(&idle_limits, host);
	if (!--limit->nr_counters && dev_pm_qos_request_active(&limit->request))
		dev_pm_qos_remove_request(&limit->request);
}

/* perf would read the counter of one die on any CPU of the package, and so get another die's. */
static struct pmctl_ioc_tally read_event(const struct pmctl_hw_counter *hw,
					 struct perf_event *event)
{
	if (hw->domain.scope == PMCTL_DOMAIN_DIE)
		event->group_caps &= ~PERF_EV_CAP_READ_ACTIVE_PKG;
	return pmctl_event_read(event);
}

/* Under hw->lock: from now on @event, which is on @host, serves the counter. */
static void install(struct pmctl_hw_counter *hw, struct perf_event *event, int host)
{
	hw->event = event;
	WRITE_ONCE(hw->host, host);
	WRITE_ONCE(hw->status, status_of(event));
	WRITE_ONCE(hw->quick_cpu, hw->status ? PMCTL_NO_CPU : host);
}

static void read_slowly(struct pmctl_hw_counter *hw)
{
	struct perf_event *event = hw->event;
	int was_on = stop_peeks(hw);
	struct pmctl_ioc_tally reading = event ? read_event(hw, event) : hw->seen;
	int host = host_of(event);
	/* An uncore driver stops the event while it moves it to another CPU. */
	bool whole = !status_of(event) && host == was_on;

	raw_spin_lock_irq(&hw->lock);
	add_reading(hw, &reading, local_clock(), whole);
	install(hw, event, host);
	raw_spin_unlock_irq(&hw->lock);
}

/*
 * Two CPUs cannot be read at the same instant. Reading the old event on either side of the new one
 * gives its value at that instant: exactly if it stood still, else to within half the difference.
 */
static void read_both(const struct pmctl_hw_counter *hw, struct pmctl_ioc_tally *last,
		      struct perf_event *fresh, struct pmctl_ioc_tally *first)
{
	unsigned int tries = 0;
	s64 advance;

	do {
		*last = read_event(hw, hw->event);
		*first = read_event(hw, fresh);
		advance = read_event(hw, hw->event).value - last->value;
	} while (advance && ++tries < HANDOVER_TRIES);
	last->value += max_t(s64, advance, 0) / 2;
}

/* @fresh is already counting, so nothing is missed. It may be NULL, and so may the old event. */
static void hand_over(struct pmctl_hw_counter *hw, struct perf_event *fresh)
{
	struct perf_event *old = hw->event;
	int was_on = stop_peeks(hw);
	struct pmctl_ioc_tally last = hw->seen, first = {};
	bool whole;

	forbid_deep_idle(hw, host_of(fresh));
	if (old && fresh)
		read_both(hw, &last, fresh, &first);
	else if (old)
		last = read_event(hw, old);
	else if (fresh)
		first = read_event(hw, fresh);
	whole = !status_of(old) && host_of(old) == was_on;
	allow_deep_idle(hw, host_of(old));

	raw_spin_lock_irq(&hw->lock);
	add_reading(hw, &last, local_clock(), whole);
	hw->seen = first;
	hw->ahead = 0;
	hw->behind_since = 0;
	install(hw, fresh, host_of(fresh));
	raw_spin_unlock_irq(&hw->lock);

	if (old)
		perf_event_release_kernel(old);
}

/* Returns a new event for the counter, enabled on @cpu or where its driver sends it; or NULL. */
static struct perf_event *start_event(const struct pmctl_hw_counter *hw, unsigned int cpu)
{
	struct perf_event *event;

	if (!pmctl_topology_can_host(cpu))
		return NULL;
	/* As in create_uncore(). But the hotplug may be waiting for us, and will try again. */
	if (hw->redirects && !cpus_read_trylock())
		return NULL;
	event = pmctl_event_on_cpu(&hw->id, cpu);
	if (hw->redirects)
		cpus_read_unlock();
	if (IS_ERR(event))
		return NULL;

	/* An uncore driver may have sent it to a CPU that is on its way out. */
	if (!pmctl_topology_can_host(host_of(event))) {
		perf_event_release_kernel(event);
		return NULL;
	}
	perf_event_enable(event);
	return event;
}

/* Starts the event on @cpu, and keeps the better of it and @best. Returns whether to stop. */
static bool try_host(const struct pmctl_hw_counter *hw, unsigned int cpu, struct perf_event **best)
{
	struct perf_event *event;

	if (!cpumask_test_and_clear_cpu(cpu, &untried_cpus))
		return false;
	event = start_event(hw, cpu);
	if (!event)
		return false;
	if (!*best || !status_of(event))
		swap(event, *best);
	if (event)
		perf_event_release_kernel(event);
	return !status_of(*best) || hw->redirects;
}

/* Returns an event on a holder's CPU other than @not_on: one that counts if possible, or NULL. */
static struct perf_event *find_host(const struct pmctl_hw_counter *hw, int not_on)
{
	const struct pmctl_hw_counter_ref *ref;
	struct perf_event *best = NULL;
	unsigned int cpu;

	cpumask_copy(&untried_cpus, cpu_possible_mask);
	if (not_on != PMCTL_NO_CPU)
		cpumask_clear_cpu(not_on, &untried_cpus);

	list_for_each_entry(ref, &hw->refs, node) {
		if (try_host(hw, ref->cpu, &best))
			return best;
	}
	list_for_each_entry(ref, &hw->refs, node) {
		for_each_cpu_and(cpu, ref->hosts, &untried_cpus) {
			if (try_host(hw, cpu, &best))
				return best;
		}
	}
	return best;
}

static bool may_stay(const struct pmctl_hw_counter *hw)
{
	int host = host_of(hw->event);
	const struct pmctl_hw_counter_ref *ref;

	if (status_of(hw->event) == ENODEV)
		return false;
	/* With its last CPU, an Intel box is unmapped before perf stops the events that use it. */
	if (hw->redirects)
		return pmctl_domain_has_host(hw->domain, host);
	list_for_each_entry(ref, &hw->refs, node) {
		if (cpumask_test_cpu(host, ref->hosts))
			return pmctl_topology_can_host(host);
	}
	return false;
}

/* For a counter that has no slot: takes @event, which may be NULL, if that has one. */
static void offer(struct pmctl_hw_counter *hw, struct perf_event *event)
{
	if (!status_of(event))
		hand_over(hw, event);
	else if (event)
		perf_event_release_kernel(event);
}

/* Moves the counter if it must go, or if it has no slot and another CPU has one. */
static void migrate(struct pmctl_hw_counter *hw)
{
	if (!may_stay(hw))
		hand_over(hw, find_host(hw, PMCTL_NO_CPU));
	else if (status_of(hw->event) == EBUSY && !hw->redirects)
		offer(hw, find_host(hw, host_of(hw->event)));
}

/*
 * Updates the total in any state of the counter, and tries to mend what is wrong with it.
 *
 * A counter without a slot tries a new event. Enabling the old one again would make perf schedule
 * all in order of age, and throw out every pinned event that is younger than one that does not fit.
 */
void pmctl_hw_counter_read(struct pmctl_hw_counter *hw)
{
	mutex_lock(&registry_lock);
	read_slowly(hw);
	if (hw->status == ENODEV)
		migrate(hw);
	else if (hw->status == EBUSY)
		offer(hw, start_event(hw, hw->host));
	mutex_unlock(&registry_lock);
}

static void poll(struct work_struct *work)
{
	struct pmctl_hw_counter *hw = container_of(work, struct pmctl_hw_counter, poll.work);

	pmctl_hw_counter_read(hw);
	schedule_delayed_work(&hw->poll, RAPL_POLL_PERIOD);
}

void pmctl_hw_counter_migrate_all(bool during_hotplug)
{
	struct pmctl_hw_counter *hw;
	unsigned int bucket;

	mutex_lock(&registry_lock);
	hash_for_each(registry, bucket, hw, node) {
		/* These would wait for the hotplug to end. They never move, so nothing is lost. */
		if (during_hotplug && hw->id.type == PERF_TYPE_SOFTWARE)
			continue;
		if (host_of(hw->event) != hw->host)
			read_slowly(hw);
		migrate(hw);
		cond_resched();
	}
	mutex_unlock(&registry_lock);
}

/* Uncore drivers change event->cpu, so only a plain CPU's number can be part of the key. */
static u32 hash_of(const struct pmctl_hw_counter *hw)
{
	bool per_cpu = hw->domain.scope == PMCTL_DOMAIN_CPU && !hw->redirects;

	return jhash_2words(hw->id.type, per_cpu ? hw->domain.id : PMCTL_NO_CPU, 0);
}

static bool same_domain(const struct pmctl_hw_counter *known, const struct pmctl_hw_counter *fresh,
			const struct cpumask *cpus)
{
	if (status_of(known->event) == ENODEV)
		return known->domain.scope == fresh->domain.scope &&
		       known->domain.id == fresh->domain.id &&
		       fresh->domain.id != PMCTL_IOC_UNKNOWN;
	if (fresh->redirects && !fresh->domain.whole_package)
		return host_of(known->event) == host_of(fresh->event);
	return cpumask_test_cpu(host_of(known->event), cpus);
}

/* Returns the counter that already does the job of @fresh, or else starts and registers @fresh. */
static struct pmctl_hw_counter *find_or_add(struct pmctl_hw_counter *fresh,
					    const struct cpumask *cpus)
{
	struct pmctl_hw_counter *known;
	u32 hash = hash_of(fresh), nr_rivals = 0;

	hash_for_each_possible(registry, known, node, hash) {
		if (known->id.type != fresh->id.type || !same_domain(known, fresh, cpus))
			continue;
		if (!memcmp(&known->id, &fresh->id, sizeof(fresh->id)))
			return known;
		nr_rivals++;
	}
	if (nr_rivals >= PMCTL_MAX_DOMAIN_EVENTS)
		return ERR_PTR(-EDQUOT);
	forbid_deep_idle(fresh, host_of(fresh->event));
	perf_event_enable(fresh->event);
	fresh->total.enabled = local_clock();
	install(fresh, fresh->event, host_of(fresh->event));
	hash_add(registry, &fresh->node, hash);
	if (fresh->is_rapl)
		schedule_delayed_work(&fresh->poll, RAPL_POLL_PERIOD);
	return fresh;
}

static void add_ref(struct pmctl_hw_counter *hw, struct pmctl_hw_counter_ref *ref)
{
	const struct pmctl_hw_counter_ref *other;

	ref->hw = hw;
	ref->first = ref;
	list_for_each_entry_reverse(other, &hw->refs, node) {
		if (other->owner == ref->owner) {
			ref->first = other->first;
			break;
		}
	}
	list_add_tail(&ref->node, &hw->refs);
}

static void destroy(struct pmctl_hw_counter *hw)
{
	cancel_delayed_work_sync(&hw->poll);
	if (hw->event)
		perf_event_release_kernel(hw->event);
	kfree(hw);
}

static bool reads_anywhere(const struct pmctl_hw_counter *hw)
{
	if (hw->domain.scope != PMCTL_DOMAIN_DIE && hw->domain.scope != PMCTL_DOMAIN_PACKAGE)
		return false;
	return !(hw->id.flags & PMCTL_COUNTER_ROTATE) &&
	       hw->event->event_caps & (PERF_EV_CAP_READ_ACTIVE_PKG | PERF_EV_CAP_READ_SCOPE);
}

/* Only an event can tell whether the driver takes the request, and for which domain. */
static struct pmctl_hw_counter *create(struct pmctl_pmu *pmu, const struct pmctl_event_id *id,
				       unsigned int cpu, struct cpumask *cpus)
{
	struct perf_event *event = pmctl_event_on_cpu(id, cpu);
	struct pmctl_hw_counter *hw;

	if (IS_ERR(event))
		return ERR_CAST(event);
	hw = kzalloc(sizeof(*hw), GFP_KERNEL);
	if (!hw) {
		perf_event_release_kernel(event);
		return ERR_PTR(-ENOMEM);
	}
	raw_spin_lock_init(&hw->lock);
	INIT_LIST_HEAD(&hw->refs);
	hw->share_groups = RB_ROOT;
	hw->event = event;
	hw->id = *id;
	hw->domain = pmctl_domain_locate(pmu, id, cpu, host_of(event), cpus);
	hw->redirects = pmu->redirects;
	hw->is_rapl = pmu->is_rapl;
	hw->reads_anywhere = reads_anywhere(hw);
	INIT_DELAYED_WORK(&hw->poll, poll);
	return hw;
}

/* Halfway through a hotplug, RAPL's driver accepts an event and sends it to CPU -1. */
static struct pmctl_hw_counter *create_uncore(struct pmctl_pmu *pmu,
					      const struct pmctl_event_id *id, unsigned int cpu,
					      struct cpumask *cpus)
{
	struct pmctl_hw_counter *hw;

	cpus_read_lock();
	hw = cpu_online(cpu) ? create(pmu, id, cpu, cpus) : ERR_PTR(-ENODEV);
	cpus_read_unlock();
	return hw;
}

/* Holds @fresh, or the counter that already does its job. */
static int publish(struct pmctl_hw_counter_ref *ref, struct pmctl_hw_counter *fresh,
		   bool takes_core_counter)
{
	struct pmctl_hw_counter *hw;

	mutex_lock(&registry_lock);
	hw = find_or_add(fresh, ref->hosts);
	if (!IS_ERR(hw)) {
		/* That must not be a counter of another job's core. */
		if (takes_core_counter) {
			cpumask_and(ref->hosts, ref->hosts, compat_current_affinity());
			cpumask_set_cpu(ref->cpu, ref->hosts);
		}
		add_ref(hw, ref);
		migrate(hw);
	}
	mutex_unlock(&registry_lock);

	if (hw != fresh)
		destroy(fresh);
	return PTR_ERR_OR_ZERO(hw);
}

/* Claims the counter of @id in the domain of @cpu, which is in the caller's affinity mask. */
int pmctl_hw_counter_get(struct pmctl_hw_counter_ref *ref, const void *owner, struct pmctl_pmu *pmu,
			 const struct pmctl_event_id *id, unsigned int cpu)
{
	struct pmctl_hw_counter *fresh;
	int err;

	if (!zalloc_cpumask_var(&ref->hosts, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	ref->owner = owner;
	ref->cpu = cpu;
	if (pmu->kind == PMCTL_PMU_UNCORE)
		fresh = create_uncore(pmu, id, cpu, ref->hosts);
	else
		fresh = create(pmu, id, cpu, ref->hosts);
	err = IS_ERR(fresh) ? PTR_ERR(fresh) : publish(ref, fresh, pmu->kind == PMCTL_PMU_CORE);
	if (err)
		free_cpumask_var(ref->hosts);
	return err;
}

void pmctl_hw_counter_put(struct pmctl_hw_counter_ref *ref)
{
	struct pmctl_hw_counter *hw = ref->hw;
	bool last;

	mutex_lock(&registry_lock);
	list_del(&ref->node);
	last = list_empty(&hw->refs);
	if (last) {
		hash_del(&hw->node);
		allow_deep_idle(hw, host_of(hw->event));
	} else {
		migrate(hw);
	}
	mutex_unlock(&registry_lock);

	if (last)
		destroy(hw);
	free_cpumask_var(ref->hosts);
}

/* Batches: reading many counters with one interrupt for each remote CPU */

int pmctl_batch_init(struct pmctl_batch *batch, kuid_t uid, unsigned int capacity)
{
	batch->entries = pmctl_quota_alloc(uid, capacity * sizeof(*batch->entries));
	if (IS_ERR(batch->entries))
		return PTR_ERR(batch->entries);
	batch->capacity = capacity;
	if (zalloc_cpumask_var(&batch->cpus, GFP_KERNEL_ACCOUNT))
		return 0;
	pmctl_quota_free(uid, batch->entries, capacity * sizeof(*batch->entries));
	return -ENOMEM;
}

void pmctl_batch_destroy(struct pmctl_batch *batch, kuid_t uid)
{
	free_cpumask_var(batch->cpus);
	pmctl_quota_free(uid, batch->entries, batch->capacity * sizeof(*batch->entries));
}

static void peek_on_this_cpu(void *data)
{
	const struct pmctl_batch *batch = data;
	struct pmctl_batch_entry *entry, *end = batch->entries + batch->nr_entries;
	int cpu = smp_processor_id();
	u64 clock = local_clock();

	for (entry = batch->entries; entry < end; entry++) {
		if (entry->cpu != cpu)
			continue;
		raw_spin_lock(&entry->hw->lock);
		entry->done = pmctl_hw_counter_peek(entry->hw, clock);
		raw_spin_unlock(&entry->hw->lock);
	}
}

static void peek_on_all_cpus(struct pmctl_batch *batch)
{
	unsigned int i;

	cpumask_clear(batch->cpus);
	for (i = 0; i < batch->nr_entries; i++) {
		if (batch->entries[i].cpu != PMCTL_NO_CPU)
			__cpumask_set_cpu(batch->entries[i].cpu, batch->cpus);
	}
	on_each_cpu_mask(batch->cpus, peek_on_this_cpu, batch, true);
}

static bool is_on_one_cpu(const struct pmctl_batch *batch)
{
	unsigned int i;

	for (i = 1; i < batch->nr_entries; i++) {
		if (batch->entries[i].cpu != batch->entries[0].cpu)
			return false;
	}
	return true;
}

/* Brings the total of every counter in the batch up to date. Sleeps. */
void pmctl_batch_read(struct pmctl_batch *batch)
{
	unsigned int i, here = raw_smp_processor_id();

	if (!batch->nr_entries)
		return;
	for (i = 0; i < batch->nr_entries; i++) {
		struct pmctl_batch_entry *entry = &batch->entries[i];

		if (entry->cpu != PMCTL_NO_CPU && entry->hw->reads_anywhere &&
		    cpumask_test_cpu(here, pmctl_domain_cpus(entry->hw->domain, entry->cpu)))
			entry->cpu = here;
	}
	if (!is_on_one_cpu(batch))
		peek_on_all_cpus(batch);
	else if (batch->entries[0].cpu != PMCTL_NO_CPU)
		smp_call_function_single(batch->entries[0].cpu, peek_on_this_cpu, batch, true);

	for (i = 0; i < batch->nr_entries; i++) {
		if (unlikely(!batch->entries[i].done))
			pmctl_hw_counter_read(batch->entries[i].hw);
	}
}
