// SPDX-License-Identifier: MIT
/* The machines that fake_tree.h offers. */
#include <stdlib.h>
#include <string.h>

#include "fake_tree.h"
#include "lib/base/sysfs.h"

#define CPUS_MAX 512
#define LIST_MAX 4096

enum level {
	CORE,
	CLUSTER,
	L3,
	DIE,
	PACKAGE,
	NODE,
	LEVELS,
};

/* CPUs with the same group at a level share that domain. */
struct machine {
	struct cpumask online;
	int32_t group[CPUS_MAX][LEVELS];
};

static const char *members(const struct machine *machine, enum level level, int32_t group,
			   char list[LIST_MAX])
{
	struct cpumask cpus = { 0 };

	cpumask_for_each(cpu, &machine->online)
		if (machine->group[cpu][level] == group)
			cpumask_add(&cpus, cpu);
	return cpumask_format(&cpus, list, LIST_MAX);
}

static void write_domain(struct fake_tree *tree, const struct machine *machine, int32_t cpu,
			 enum level level, int64_t id)
{
	static const char *const files[LEVELS][2] = {
		[CORE] = { "topology/thread_siblings_list", "topology/core_id" },
		[CLUSTER] = { "topology/cluster_cpus_list", "topology/cluster_id" },
		[L3] = { "cache/index3/shared_cpu_list", "cache/index3/id" },
		[DIE] = { "topology/die_cpus_list", "topology/die_id" },
		[PACKAGE] = { "topology/core_siblings_list", "topology/physical_package_id" },
	};
	char list[LIST_MAX];

	members(machine, level, machine->group[cpu][level], list);
	fake_write(tree, list, SYS_CPU "/cpu%d/%s", cpu, files[level][0]);
	fake_write_number(tree, id, SYS_CPU "/cpu%d/%s", cpu, files[level][1]);
}

/* Pairs of nodes are close, and the two halves of an eight-node A64FX far apart. */
static int distance(int32_t a, int32_t b)
{
	const int across = a / 4 == b / 4 ? 0 : 30;

	if (a % 4 == b % 4)
		return across + 10;
	return across + (a % 4 / 2 == b % 4 / 2 ? 20 : 30);
}

static void write_nodes(struct fake_tree *tree, const struct machine *machine, int32_t count)
{
	char text[LIST_MAX];

	snprintf(text, sizeof(text), "0-%d", count - 1);
	fake_write(tree, text, SYS_NODE "/online");
	for (int32_t node = 0; node < count; node++) {
		size_t used = 0;

		fake_write(tree, members(machine, NODE, node, text), SYS_NODE "/node%d/cpulist",
			   node);
		snprintf(text, sizeof(text), "Node %d MemTotal:        8388608 kB", node);
		fake_write(tree, text, SYS_NODE "/node%d/meminfo", node);
		for (int32_t other = 0; other < count; other++)
			used += (size_t)snprintf(text + used, sizeof(text) - used, "%d ",
						 distance(node, other));
		fake_write(tree, text, SYS_NODE "/node%d/distance", node);
	}
}

static int32_t a64fx_node(enum fake_a64fx shape, int32_t cpu)
{
	if (shape == FAKE_FUGAKU || shape == FAKE_FX1000)
		return cpu < 12 ? cpu : 3 + cpu / 12;
	return cpu / (shape == FAKE_A64FX_24 ? 6 : 12);
}

static int32_t a64fx_core_id(enum fake_a64fx shape, int32_t cpu)
{
	static const int32_t sparse[2][6] = { { 0, 1, 6, 7, 8, 10 }, { 0, 5, 6, 8, 10, 11 } };

	if (shape == FAKE_A64FX_24)
		return sparse[cpu / 12][cpu % 6];
	return shape == FAKE_FX700_FLAT ? cpu : cpu % 12;
}

void fake_a64fx(struct fake_tree *tree, enum fake_a64fx shape)
{
	static const char *const online[] = {
		[FAKE_FX700] = "0-47",	     [FAKE_FX700_CLUSTERS] = "0-47",
		[FAKE_FX700_FLAT] = "0-47",  [FAKE_A64FX_24] = "0-23",
		[FAKE_FUGAKU] = "0-1,12-59", [FAKE_FX1000] = "0-3,12-59",
	};
	const bool clusters = shape == FAKE_FX700_CLUSTERS;
	struct machine machine = { 0 };

	fake_write(tree,
		   "processor\t: 0\nBogoMIPS\t: 200.00\nFeatures\t: fp asimd cpuid sve\n"
		   "CPU implementer\t: 0x46\nCPU architecture: 8\nCPU variant\t: 0x1\n"
		   "CPU part\t: 0x001\nCPU revision\t: 0\n",
		   "/proc/cpuinfo");
	fake_write(tree, online[shape], SYS_CPU "/online");
	fake_write(tree, shape == FAKE_FUGAKU ? "0-59" : online[shape], SYS_CPU "/present");
	cpumask_parse(&machine.online, online[shape]);
	cpumask_for_each(cpu, &machine.online) {
		int32_t *group = machine.group[cpu];

		group[CORE] = cpu;
		group[DIE] = cpu;
		group[NODE] = a64fx_node(shape, cpu);
		group[CLUSTER] = clusters ? group[NODE] : cpu;
		group[PACKAGE] = clusters ? 0 : group[NODE];
	}
	cpumask_for_each(cpu, &machine.online) {
		const int32_t *group = machine.group[cpu];

		write_domain(tree, &machine, cpu, CORE, a64fx_core_id(shape, cpu));
		write_domain(tree, &machine, cpu, CLUSTER, clusters ? group[CLUSTER] : -1);
		write_domain(tree, &machine, cpu, DIE, -1);
		write_domain(tree, &machine, cpu, PACKAGE, group[PACKAGE]);
	}
	write_nodes(tree, &machine, shape == FAKE_FUGAKU || shape == FAKE_FX1000 ? 8 : 4);
}

static void write_x86_caches(struct fake_tree *tree, const struct machine *machine, int32_t cpu)
{
	static const struct {
		int level;
		const char *type, *size;
	} caches[] = {
		{ 1, "Data", "48K" },
		{ 1, "Instruction", "32K" },
		{ 2, "Unified", "1280K" },
		{ 3, "Unified", "32768K" },
	};
	char core[LIST_MAX];

	members(machine, CORE, machine->group[cpu][CORE], core);
	for (size_t i = 0; i < ARRAY_SIZE(caches); i++) {
		fake_write_number(tree, caches[i].level, SYS_CPU "/cpu%d/cache/index%zu/level", cpu,
				  i);
		fake_write(tree, caches[i].type, SYS_CPU "/cpu%d/cache/index%zu/type", cpu, i);
		fake_write(tree, caches[i].size, SYS_CPU "/cpu%d/cache/index%zu/size", cpu, i);
		fake_write(tree, core, SYS_CPU "/cpu%d/cache/index%zu/shared_cpu_list", cpu, i);
	}
	write_domain(tree, machine, cpu, L3, machine->group[cpu][L3]);
}

static int32_t or_one(uint32_t count)
{
	return count ? (int32_t)count : 1;
}

void fake_x86(struct fake_tree *tree, const struct fake_x86 *shape)
{
	const int32_t cores = or_one(shape->cores);
	const int32_t all_cores = cores * or_one(shape->packages);
	struct machine machine = { 0 };
	char text[LIST_MAX];

	if (all_cores * or_one(shape->threads) > CPUS_MAX)
		abort();
	snprintf(text, sizeof(text),
		 "processor\t: 0\nvendor_id\t: %s\ncpu family\t: %u\nmodel\t\t: %u\n"
		 "model name\t: Made-up x86\nstepping\t: 2\n",
		 shape->vendor ? shape->vendor : "GenuineIntel", shape->family, shape->model);
	fake_write(tree, text, "/proc/cpuinfo");
	snprintf(text, sizeof(text), "0-%d", all_cores * or_one(shape->threads) - 1);
	fake_write(tree, text, SYS_CPU "/online");
	fake_write(tree, text, SYS_CPU "/present");
	cpumask_parse(&machine.online, text);
	cpumask_for_each(cpu, &machine.online) {
		int32_t *group = machine.group[cpu];

		group[CORE] = cpu % all_cores;
		group[L3] = group[CORE] * or_one(shape->l3s) / cores;
		group[DIE] = group[CORE] * or_one(shape->dies) / cores;
		group[NODE] = group[CORE] * or_one(shape->nodes) / cores;
		group[PACKAGE] = group[CORE] / cores;
	}
	cpumask_for_each(cpu, &machine.online) {
		const int32_t *group = machine.group[cpu];

		write_domain(tree, &machine, cpu, CORE, group[CORE] % cores);
		write_domain(tree, &machine, cpu, DIE, group[DIE] % or_one(shape->dies));
		write_domain(tree, &machine, cpu, PACKAGE, group[PACKAGE]);
		write_x86_caches(tree, &machine, cpu);
	}
	write_nodes(tree, &machine, or_one(shape->packages) * or_one(shape->nodes));
}
