// SPDX-License-Identifier: GPL-2.0-only
/* The machine as the kernel sees it. Nothing here depends on who asks. */

#include <linux/cpu.h>
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/uaccess.h>
#ifdef CONFIG_ARM64
#include <asm/cputype.h>
#endif

#include "shared/a64fx.h"
#include "compat.h"
#include "topology.h"

/* What x86 has for a cluster id where there are no clusters. */
#define NO_APIC_ID 0xffff

static struct pmctl_ioc_identity identity __ro_after_init;

/* Written only under the hotplug lock. */
static struct cpumask hosts; /* online, with perf and its drivers ready */
static u32 generation = 1;

static void __init identify(void *unused)
{
#ifdef CONFIG_ARM64
	identity.midr = read_cpuid_id();
#else
	strscpy(identity.vendor, boot_cpu_data.x86_vendor_id, sizeof(identity.vendor));
	identity.family = boot_cpu_data.x86;
	identity.model = boot_cpu_data.x86_model;
	identity.stepping = boot_cpu_data.x86_stepping;
#endif
}

void __init pmctl_topology_init(void)
{
	cpus_read_lock();
	smp_call_function_single(cpumask_first(cpu_online_mask), identify, NULL, true);
	cpus_read_unlock();
}

/* Under cpus_read_lock(), just before the hotplug callbacks take over. */
void __init pmctl_topology_init_hosts(void)
{
	cpumask_copy(&hosts, cpu_online_mask);
}

/* For the hotplug callbacks. Returns the new generation. */
u32 pmctl_topology_set_host(unsigned int cpu, bool can_host)
{
	if (can_host)
		cpumask_set_cpu(cpu, &hosts);
	else
		cpumask_clear_cpu(cpu, &hosts);
	WRITE_ONCE(generation, generation == U32_MAX ? 1 : generation + 1);
	return generation;
}

bool pmctl_topology_can_host(unsigned int cpu)
{
	return cpumask_test_cpu(cpu, &hosts);
}

u32 pmctl_topology_generation(void)
{
	return READ_ONCE(generation);
}

struct pmctl_ioc_identity pmctl_topology_identity(void)
{
	return identity;
}

bool pmctl_topology_is_a64fx(void)
{
	return a64fx_matches_midr(identity.midr);
}

/* Of an online CPU. */
int pmctl_topology_cmg(unsigned int cpu)
{
	unsigned int node_ids = 0;
	int node;

	if (!pmctl_topology_is_a64fx())
		return PMCTL_IOC_UNKNOWN;
	for_each_online_node(node)
		node_ids = node + 1;
	return a64fx_cmg(cpu, cpu_to_node(cpu), node_ids, num_present_cpus());
}

static s32 known(int id)
{
	return id < 0 ? PMCTL_IOC_UNKNOWN : id;
}

struct pmctl_ioc_cpu pmctl_topology_cpu(unsigned int cpu)
{
	int cluster;

	if (!cpu_online(cpu))
		return (struct pmctl_ioc_cpu){
			.cpu = cpu,
			.core = PMCTL_IOC_UNKNOWN,
			.first_sibling = PMCTL_IOC_UNKNOWN,
			.cluster = PMCTL_IOC_UNKNOWN,
			.cmg = PMCTL_IOC_UNKNOWN,
			.die = PMCTL_IOC_UNKNOWN,
			.package = PMCTL_IOC_UNKNOWN,
			.node = PMCTL_IOC_UNKNOWN,
		};

	cluster = compat_cluster_id(cpu);
	if (IS_ENABLED(CONFIG_X86) && cluster == NO_APIC_ID)
		cluster = PMCTL_IOC_UNKNOWN;
	return (struct pmctl_ioc_cpu){
		.cpu = cpu,
		.flags = PMCTL_IOC_CPU_ONLINE,
		.core = known(topology_core_id(cpu)),
		.first_sibling = min(cpumask_first(topology_sibling_cpumask(cpu)), cpu),
		.cluster = known(cluster),
		.cmg = pmctl_topology_cmg(cpu),
		.die = known(topology_die_id(cpu)),
		.package = known(topology_physical_package_id(cpu)),
		.node = known(cpu_to_node(cpu)),
	};
}

struct pmctl_ioc_node pmctl_topology_node(int node)
{
	u64 pages = 0;
	int zone;

	for (zone = 0; zone < MAX_NR_ZONES; zone++)
		pages += zone_managed_pages(&NODE_DATA(node)->node_zones[zone]);
	return (struct pmctl_ioc_node){ .node = node, .memory = pages << PAGE_SHIFT };
}

/* Memory hotplug can add a node at any time, hence the bound. */
void pmctl_topology_distances(int from, u8 *distances, unsigned int nr_nodes)
{
	unsigned int i = 0;
	int to;

	for_each_online_node(to) {
		if (i < nr_nodes)
			distances[i++] = node_distance(from, to);
	}
}

struct snapshot {
	struct pmctl_ioc_cpu *cpus;
	struct pmctl_ioc_node *nodes;
	u8 *distances;
	u32 nr_cpus;
	u32 nr_nodes;
	u32 generation;
};

static void take_snapshot(struct snapshot *snapshot)
{
	unsigned int cpu;
	size_t i;
	int node;

	cpus_read_lock();
	snapshot->generation = pmctl_topology_generation();
	for_each_present_cpu(cpu)
		snapshot->cpus[snapshot->nr_cpus++] = pmctl_topology_cpu(cpu);
	for_each_online_node(node)
		snapshot->nodes[snapshot->nr_nodes++] = pmctl_topology_node(node);
	for (i = 0; i < snapshot->nr_nodes; i++)
		pmctl_topology_distances(snapshot->nodes[i].node,
					 &snapshot->distances[i * snapshot->nr_nodes],
					 snapshot->nr_nodes);
	cpus_read_unlock();
}

static int copy_snapshot(const struct snapshot *snapshot, struct pmctl_ioc_topology *request)
{
	bool fits = request->nr_cpus >= snapshot->nr_cpus &&
		    request->nr_nodes >= snapshot->nr_nodes;
	size_t nr_nodes = snapshot->nr_nodes;

	request->generation = snapshot->generation;
	request->nr_cpus = snapshot->nr_cpus;
	request->nr_nodes = snapshot->nr_nodes;
	request->identity = identity;
	if (!fits)
		return -ENOSPC;
	if (copy_to_user(u64_to_user_ptr(request->cpus), snapshot->cpus,
			 snapshot->nr_cpus * sizeof(*snapshot->cpus)) ||
	    copy_to_user(u64_to_user_ptr(request->nodes), snapshot->nodes,
			 nr_nodes * sizeof(*snapshot->nodes)))
		return -EFAULT;
	if (request->distances && copy_to_user(u64_to_user_ptr(request->distances),
					       snapshot->distances, nr_nodes * nr_nodes))
		return -EFAULT;
	return 0;
}

/* Through a copy, so that a slow page fault cannot hold up CPU hotplug. */
int pmctl_topology_copy_out(struct pmctl_ioc_topology *request)
{
	struct snapshot snapshot = {
		.cpus = kvcalloc(nr_cpu_ids, sizeof(*snapshot.cpus), GFP_KERNEL),
		.nodes = kvcalloc(nr_node_ids, sizeof(*snapshot.nodes), GFP_KERNEL),
		.distances = kvcalloc(nr_node_ids, nr_node_ids, GFP_KERNEL),
	};
	int err = -ENOMEM;

	if (snapshot.cpus && snapshot.nodes && snapshot.distances) {
		take_snapshot(&snapshot);
		err = copy_snapshot(&snapshot, request);
	}
	kvfree(snapshot.cpus);
	kvfree(snapshot.nodes);
	kvfree(snapshot.distances);
	return err;
}
