// SPDX-License-Identifier: MIT
/* The snapshot without the module. Every command pays for it, so each list is read once. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "shared/a64fx.h"
#include "lib/topology/files.h"
#include "lib/topology/snapshot.h"

#define ATTEMPTS 8

static bool is_online(const struct pmctl_ioc_cpu *cpu)
{
	return cpu->flags & PMCTL_IOC_CPU_ONLINE;
}

/* Sets one id, given by its offset, in all online CPUs of a mask. */
static void assign(struct snapshot *snapshot, const struct cpumask *cpus, size_t member, int32_t id)
{
	for (uint32_t i = 0; i < snapshot->cpu_count; i++) {
		struct pmctl_ioc_cpu *cpu = &snapshot->cpus[i];

		if (is_online(cpu) && cpumask_has(cpus, (int32_t)cpu->cpu))
			memcpy((char *)cpu + member, &id, sizeof(id));
	}
}

/* One kind of domain: which CPUs share it, and its id. With no id file, the lowest CPU is it. */
static void read_domains(struct snapshot *snapshot, const struct cpumask *online,
			 const char *list_file, const char *id_file, size_t member)
{
	struct cpumask left = *online;
	struct cpumask siblings;

	cpumask_for_each(cpu, &left) {
		const int32_t id = id_file ? read_cpu_number(&snapshot->files, cpu, id_file) : cpu;

		/* A kernel that lacks this kind says so for every CPU. */
		if (id < 0 && cpu == cpumask_first(online))
			return;
		read_cpu_siblings(&snapshot->files, cpu, list_file, &siblings);
		cpumask_and(&siblings, &siblings, &left);
		assign(snapshot, &siblings, member, id);
		cpumask_and_not(&left, &left, &siblings);
	}
}

static void read_cpus(struct snapshot *snapshot, const struct cpumask *online)
{
	read_domains(snapshot, online, "topology/thread_siblings_list", NULL,
		     offsetof(struct pmctl_ioc_cpu, first_sibling));
	read_domains(snapshot, online, "topology/die_cpus_list", "topology/die_id",
		     offsetof(struct pmctl_ioc_cpu, die));
	read_domains(snapshot, online, "topology/core_siblings_list",
		     "topology/physical_package_id", offsetof(struct pmctl_ioc_cpu, package));
}

static void read_core_ids(struct snapshot *snapshot, const struct cpumask *online)
{
	read_domains(snapshot, online, "topology/thread_siblings_list", "topology/core_id",
		     offsetof(struct pmctl_ioc_cpu, core));
}

static void place_in_nodes(struct snapshot *snapshot, const struct cpumask *online, bool numa)
{
	for (uint32_t i = 0; i < snapshot->node_count; i++) {
		const uint32_t node = snapshot->nodes[i].node;
		struct cpumask cpus = *online;
		char path[64];

		snprintf(path, sizeof(path), SYS_NODE "/node%u/cpulist", node);
		if (numa)
			read_list(&snapshot->files, path, &cpus);
		assign(snapshot, &cpus, offsetof(struct pmctl_ioc_cpu, node), (int32_t)node);
	}
}

static void place_in_cmgs(struct snapshot *snapshot)
{
	const uint32_t node_ids = snapshot->nodes[snapshot->node_count - 1].node + 1;

	for (uint32_t i = 0; i < snapshot->cpu_count; i++) {
		struct pmctl_ioc_cpu *cpu = &snapshot->cpus[i];

		if (is_online(cpu))
			cpu->cmg = a64fx_cmg(cpu->cpu, cpu->node, node_ids, snapshot->cpu_count);
	}
}

static uint64_t read_memory(const struct sysfs *files, uint32_t node, bool numa)
{
	char text[256];
	const char *total;

	if (numa)
		sysfs_read(files, text, sizeof(text), SYS_NODE "/node%u/meminfo", node);
	else
		sysfs_read(files, text, sizeof(text), "/proc/meminfo");
	total = strstr(text, "MemTotal:");
	return total ? strtoull(total + strlen("MemTotal:"), NULL, 10) * 1024 : SNAPSHOT_NO_MEMORY;
}

/* A row that does not have one entry for each online node stays unknown. */
static void read_distances(const struct snapshot *snapshot, uint32_t node, uint8_t *row)
{
	char text[4096];
	char *next = text;
	uint32_t count = 0;

	sysfs_read(&snapshot->files, text, sizeof(text), SYS_NODE "/node%u/distance", node);
	for (unsigned long distance; (distance = strtoul(next, &next, 10)); count++)
		if (count < snapshot->node_count)
			row[count] = (uint8_t)distance;
	if (count != snapshot->node_count)
		memset(row, 0, snapshot->node_count);
}

static void read_node_details(struct snapshot *snapshot, bool numa)
{
	for (size_t i = 0; i < snapshot->node_count; i++) {
		struct pmctl_ioc_node *node = &snapshot->nodes[i];

		node->memory = read_memory(&snapshot->files, node->node, numa);
		read_distances(snapshot, node->node,
			       &snapshot->distances[i * snapshot->node_count]);
	}
}

static int list_members(struct snapshot *snapshot, const struct cpumask *online,
			const struct cpumask *nodes)
{
	struct cpumask present;
	uint32_t count = 0;

	read_list(&snapshot->files, SYS_CPU "/present", &present);
	cpumask_or(&present, &present, online);
	if (snapshot_resize(snapshot, cpumask_count(&present), cpumask_count(nodes)))
		return -ENOMEM;
	cpumask_for_each(cpu, &present) {
		snapshot->cpus[count] = snapshot_unknown_cpu((uint32_t)cpu);
		snapshot->cpus[count++].flags = cpumask_has(online, cpu) ? PMCTL_IOC_CPU_ONLINE : 0;
	}
	count = 0;
	cpumask_for_each(node, nodes)
		snapshot->nodes[count++].node = (uint32_t)node;
	return 0;
}

static int read_machine(struct snapshot *snapshot, const struct cpumask *online,
			enum snapshot_detail detail)
{
	const bool a64fx = a64fx_matches_midr(snapshot->identity.midr);
	struct cpumask nodes;
	bool numa;

	/* A kernel built without NUMA has node 0 and no directory for it. */
	read_list(&snapshot->files, SYS_NODE "/online", &nodes);
	numa = cpumask_first(&nodes) >= 0;
	if (!numa)
		cpumask_add(&nodes, 0);
	if (list_members(snapshot, online, &nodes))
		return -ENOMEM;
	place_in_nodes(snapshot, online, numa);
	if (a64fx)
		place_in_cmgs(snapshot);
	/* On an A64FX the firmware's ids decide nothing. */
	if (!a64fx || detail == SNAPSHOT_EVERYTHING)
		read_cpus(snapshot, online);
	if (detail == SNAPSHOT_EVERYTHING) {
		read_core_ids(snapshot, online);
		read_node_details(snapshot, numa);
	}
	return 0;
}

int snapshot_from_sysfs(struct host *host, enum snapshot_detail detail, struct snapshot *snapshot)
{
	struct cpumask online, after;
	const int err = read_list(&snapshot->files, SYS_CPU "/online", &after);

	if (err || cpumask_first(&after) < 0)
		return diag_fail(&host->diag, err ? err : -ENODEV, "cannot read %s%s: %s%s",
				 snapshot->files.root, SYS_CPU "/online",
				 err ? strerror(-err) : "it names no CPU",
				 snapshot->files.root[0] ? " (is HWLOC_FSROOT meant to be set?)" :
							   " (is sysfs mounted?)");
	identity_from_cpuinfo(&snapshot->files, &snapshot->identity);
	/*
	 * Start again if a CPU came or went meanwhile. If that never stops, the last try
	 * stands: what it could not read is unknown.
	 */
	for (int attempt = 0; attempt < ATTEMPTS; attempt++) {
		online = after;
		if (read_machine(snapshot, &online, detail))
			return diag_no_memory(&host->diag);
		if (read_list(&snapshot->files, SYS_CPU "/online", &after) ||
		    memcmp(&online, &after, sizeof(online)) == 0)
			break;
	}
	return 0;
}
