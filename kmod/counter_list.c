// SPDX-License-Identifier: GPL-2.0-only
/* Turning the entries of an OPEN into counters, and keeping the list of who holds them. */

#include <linux/idr.h>
#include <linux/mm.h>
#include <linux/sched/signal.h>
#include <linux/slab.h>
#include <linux/uaccess.h>

#include "shared/a64fx.h"
#include "counter_list.h"
#include "policy.h"
#include "quota.h"
#include "thread.h"
#include "topology.h"

#define MODES (PMCTL_COUNTER_USER | PMCTL_COUNTER_KERNEL)

/* Bounds the time for which a marker keeps interrupts off. */
#define MAX_PEEKS 64

static DEFINE_IDR(lists);
static DEFINE_MUTEX(lists_lock);

/* Requests that mean the same must get the same id, or they would not share a counter. */
static void identify(struct pmctl_event_id *id, const struct pmctl_pmu *pmu,
		     const struct pmctl_ioc_counter *entry)
{
	memcpy(id->pmu, pmu->name, strlen(pmu->name));
	id->type = pmu->type;
	id->config = entry->config;
	id->config1 = entry->config1;
	id->config2 = entry->config2;
	id->flags = entry->flags & ~PMCTL_COUNTER_DETAILS;

	/* A pinned child that is evicted stops both its times, and then passes for complete. */
	if (id->flags & PMCTL_COUNTER_DESCENDANTS)
		id->flags |= PMCTL_COUNTER_ROTATE;
	if ((id->flags & MODES) == MODES ||
	    (!pmctl_entry_is_thread(entry) && pmctl_domain_is_cmg_wide(pmu, id)))
		id->flags &= ~MODES;
}

static int start_on_domain(struct pmctl_counter_list *list, struct pmctl_counter *counter,
			   struct pmctl_pmu *pmu, unsigned int cpu)
{
	int err = pmctl_policy_check_cpu(cpu);

	if (!err)
		err = pmctl_hw_counter_get(&counter->ref, list, pmu, &counter->id, cpu);
	if (err)
		return err;
	counter->domain = counter->ref.hw->domain;
	counter->member = container_of(counter->ref.first, struct pmctl_counter, ref) -
			  list->counters;
	return 0;
}

/* @pmu carries over from the last entry, which mostly names the same one. */
static int start(struct pmctl_counter_list *list, struct pmctl_counter *counter,
		 const struct pmctl_ioc_counter *entry, struct pmctl_pmu *pmu, bool privileged)
{
	bool thread = pmctl_entry_is_thread(entry);
	int err;

	counter->domain.scope = thread ? PMCTL_DOMAIN_THREAD : PMCTL_DOMAIN_CPU;
	counter->domain.id = PMCTL_IOC_UNKNOWN;
	if (strcmp(pmu->name, entry->pmu) != 0) {
		err = pmctl_pmu_find(entry->pmu, pmu);
		if (err)
			return err;
	}
	identify(&counter->id, pmu, entry);
	err = pmctl_policy_check_event(pmu, &counter->id, privileged);
	if (err)
		return err;

	if (pmu->kind == PMCTL_PMU_CORE && pmctl_topology_is_a64fx())
		counter->nanojoules = a64fx_nanojoules(entry->config, num_present_cpus());
	if (pmctl_domain_is_cmg_wide(pmu, &counter->id))
		counter->domain.scope = PMCTL_DOMAIN_CMG;
	if (!thread)
		return start_on_domain(list, counter, pmu, entry->cpu);
	if (pmu->kind == PMCTL_PMU_UNCORE)
		return -EINVAL;
	if (entry->cpu == PMCTL_COUNTER_THREAD)
		return pmctl_thread_start(counter, PMCTL_NO_CPU);
	/* It sees only the caller's own threads, so any CPU will do. */
	if (entry->cpu >= nr_cpu_ids || !cpu_present(entry->cpu))
		return -ENODEV;
	return pmctl_thread_start(counter, entry->cpu);
}

static int copy_enter_cpus(struct pmctl_counter *counter, const struct pmctl_ioc_counter *entry)
{
	if (!zalloc_cpumask_var(&counter->enter_cpus, GFP_KERNEL_ACCOUNT))
		return -ENOMEM;
	if (!entry->enter_cpus) {
		cpumask_setall(counter->enter_cpus);
		return 0;
	}
	if (copy_from_user(cpumask_bits(counter->enter_cpus), u64_to_user_ptr(entry->enter_cpus),
			   min_t(size_t, entry->enter_cpus_size, cpumask_size())))
		return -EFAULT;
	return 0;
}

static int start_all(struct pmctl_counter_list *list, const struct pmctl_request *request,
		     bool threads)
{
	struct pmctl_counter *counter = list->counters;
	struct pmctl_pmu pmu = {};
	u32 i;

	for (i = 0; i < request->nr_entries; i++) {
		const struct pmctl_ioc_counter *entry = &request->entries[i];
		int err;

		if (pmctl_entry_is_thread(entry) != threads)
			continue;
		if (fatal_signal_pending(current))
			return -EINTR;
		err = threads ? 0 : copy_enter_cpus(counter, entry);
		if (err)
			return err;
		err = start(list, counter, entry, &pmu, request->privileged);
		if (err == -ENOMEM)
			return err;
		counter->refusal = -err;
		counter->position = i;
		list->has_enter_cpus |= !!entry->enter_cpus;
		counter->wants_details = entry->flags & PMCTL_COUNTER_DETAILS;
		counter++;
		cond_resched();
	}
	return 0;
}

static bool can_peek_all(const struct pmctl_counter_list *threads)
{
	u32 i;

	for (i = 0; i < threads->nr_counters; i++) {
		if (!threads->counters[i].event || threads->counters[i].anchor)
			return false;
	}
	return threads->nr_counters <= MAX_PEEKS;
}

static int publish(struct pmctl_counter_list *list)
{
	int id;

	mutex_lock(&lists_lock);
	id = idr_alloc_cyclic(&lists, list, 1, INT_MAX, GFP_KERNEL);
	if (id > 0)
		list->id = id;
	mutex_unlock(&lists_lock);
	return min(id, 0);
}

/* Starts the entries of one kind. @list is zeroed, and needs closing even after a failure. */
int pmctl_counter_list_open(struct pmctl_counter_list *list, const struct pmctl_request *request,
			    enum pmctl_counter_kind kind)
{
	bool threads = kind == PMCTL_THREAD_COUNTERS;
	u32 nr = threads ? request->nr_threads : request->nr_entries - request->nr_threads;
	int err;

	list->uid = request->uid;
	if (!nr)
		return 0;
	err = pmctl_quota_charge(list->uid, PMCTL_QUOTA_COUNTERS, nr);
	if (err)
		return err;
	list->counters = kvcalloc(nr, sizeof(*list->counters), GFP_KERNEL_ACCOUNT);
	if (!list->counters) {
		pmctl_quota_refund(list->uid, PMCTL_QUOTA_COUNTERS, nr);
		return -ENOMEM;
	}
	list->nr_counters = nr;
	list->pid = get_pid(task_tgid(current));
	get_task_comm(list->comm, current);

	err = start_all(list, request, threads);
	if (err)
		return err;
	if (can_peek_all(list)) {
		list->peeks = kcalloc(nr, sizeof(*list->peeks), GFP_KERNEL_ACCOUNT);
		if (!list->peeks)
			return -ENOMEM;
	}
	return publish(list);
}

void pmctl_counter_list_close(struct pmctl_counter_list *list)
{
	u32 i;

	if (list->id) {
		mutex_lock(&lists_lock);
		idr_remove(&lists, list->id);
		mutex_unlock(&lists_lock);
	}
	for (i = 0; i < list->nr_counters; i++) {
		struct pmctl_counter *counter = &list->counters[i];

		pmctl_thread_stop(counter);
		if (counter->ref.hw)
			pmctl_hw_counter_put(&counter->ref);
		free_cpumask_var(counter->enter_cpus);
		cond_resched();
	}
	kfree(list->peeks);
	kvfree(list->counters);
	put_pid(list->pid);
	pmctl_quota_refund(list->uid, PMCTL_QUOTA_COUNTERS, list->nr_counters);
}

/* Visits the counters of all users from @cursor on, and leaves it at the first that fails. */
int pmctl_counter_list_walk(struct pmctl_counter_list_cursor *cursor,
			    int (*visit)(const struct pmctl_counter_list *list,
					 const struct pmctl_counter *counter, void *data),
			    void *data)
{
	const struct pmctl_counter_list *list;
	int id = cursor->id, err = 0;

	mutex_lock(&lists_lock);
	while (!err && (list = idr_get_next(&lists, &id))) {
		if (id != cursor->id)
			*cursor = (struct pmctl_counter_list_cursor){ .id = id };
		while (!err && cursor->index < list->nr_counters) {
			err = visit(list, &list->counters[cursor->index], data);
			cursor->index += !err;
		}
		id++;
		cond_resched();
	}
	mutex_unlock(&lists_lock);
	return err;
}
