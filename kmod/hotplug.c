// SPDX-License-Identifier: GPL-2.0-only
/*
 * CPUs going and coming.
 *
 * A counter must move before its CPU goes, or counts are lost. But a hotplug callback that creates
 * events, or takes a lock under which others do, can deadlock. So the callback takes no lock: it
 * has a worker move the counters, and waits for a bounded time. Should the worker be stuck behind
 * this very hotplug, the CPU goes anyway and its counters show a gap.
 */

#include <linux/cpu.h>
#include <linux/cpuhotplug.h>
#include <linux/wait.h>
#include <linux/workqueue.h>

#include "hotplug.h"
#include "netlink.h"
#include "hw_counter.h"
#include "topology.h"

#define MIGRATE_TIMEOUT (2 * HZ)

static enum cpuhp_state hotplug_state;
static struct workqueue_struct *workqueue;

static struct cpumask unannounced;
static u32 migrated_generation;
static DECLARE_WAIT_QUEUE_HEAD(migrated);

static void during_hotplug(struct work_struct *work)
{
	u32 seen = pmctl_topology_generation();

	pmctl_hw_counter_migrate_all(true);
	WRITE_ONCE(migrated_generation, seen);
	wake_up(&migrated);
}

static void after_hotplug(struct work_struct *work)
{
	unsigned int cpu;

	cpus_read_lock();
	for_each_cpu(cpu, &unannounced)
		pmctl_netlink_announce(cpu);
	cpumask_clear(&unannounced);
	cpus_read_unlock();

	pmctl_hw_counter_migrate_all(false);
}

static DECLARE_WORK(during_work, during_hotplug);
static DECLARE_WORK(after_work, after_hotplug);

static void cpu_changed(unsigned int cpu, bool online)
{
	u32 generation = pmctl_topology_set_host(cpu, online);

	cpumask_set_cpu(cpu, &unannounced);
	queue_work(workqueue, &during_work);
	wait_event_timeout(migrated, READ_ONCE(migrated_generation) == generation, MIGRATE_TIMEOUT);
	queue_work(workqueue, &after_work);
}

static int cpu_came(unsigned int cpu)
{
	cpu_changed(cpu, true);
	return 0;
}

static int cpu_goes(unsigned int cpu)
{
	cpu_changed(cpu, false);
	return 0;
}

int __init pmctl_hotplug_init(void)
{
	int state;

	workqueue = alloc_workqueue("pmctl", WQ_UNBOUND, 0);
	if (!workqueue)
		return -ENOMEM;

	/* A dynamic state comes after perf's on the way up, and before it on the way down. */
	cpus_read_lock();
	pmctl_topology_init_hosts();
	state = cpuhp_setup_state_nocalls_cpuslocked(CPUHP_AP_ONLINE_DYN, "pmctl:online", cpu_came,
						     cpu_goes);
	cpus_read_unlock();
	if (state < 0) {
		destroy_workqueue(workqueue);
		return state;
	}
	hotplug_state = state;
	return 0;
}

void pmctl_hotplug_exit(void)
{
	cpuhp_remove_state_nocalls(hotplug_state);
	destroy_workqueue(workqueue);
}
