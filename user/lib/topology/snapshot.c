// SPDX-License-Identifier: MIT
/* Taking a snapshot: from the module, or from sysfs. */
#include "lib/topology/snapshot.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "shared/a64fx.h"

#define ATTEMPTS 8 /* to get a snapshot while CPUs come and go */
#define CPUINFO_HEAD 2048 /* room for what matters of the first CPU's entry */
#define MAP_TEXT_MAX (CPUMASK_BITS / 32 * sizeof("ffffffff"))

/* A present CPU of which nothing else is known. */
static struct pmctl_ioc_cpu unknown_cpu(uint32_t cpu)
{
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
}

static void free_arrays(struct snapshot *snapshot)
{
	free(snapshot->cpus);
	free(snapshot->nodes);
	free(snapshot->distances);
}

int snapshot_resize(struct snapshot *snapshot, uint32_t cpu_count, uint32_t node_count)
{
	free_arrays(snapshot);
	snapshot->cpu_count = cpu_count;
	snapshot->node_count = node_count;
	/* One more of each, so that NULL always means a failure. */
	snapshot->cpus = calloc(cpu_count + 1, sizeof(*snapshot->cpus));
	snapshot->nodes = calloc(node_count + 1, sizeof(*snapshot->nodes));
	snapshot->distances = calloc(node_count + 1, node_count + 1);
	return snapshot->cpus && snapshot->nodes && snapshot->distances ? 0 : -ENOMEM;
}

void snapshot_release(struct snapshot *snapshot)
{
	free_arrays(snapshot);
	memset(snapshot, 0, sizeof(*snapshot));
}

/* ---- The files of one CPU ---- */

int32_t read_cpu_number(const struct sysfs *files, int32_t cpu, const char *name)
{
	char text[32];
	unsigned long number;

	if (sysfs_read(files, text, sizeof(text), SYS_CPU "/cpu%d/%s", cpu, name) < 0 ||
	    !isdigit((unsigned char)text[0]))
		return -1;
	number = strtoul(text, NULL, 10);
	return number <= INT32_MAX ? (int32_t)number : -1;
}

/* The CPU and those that the list file names beside it. Returns whether it could be read. */
static bool read_cpu_siblings(const struct sysfs *files, int32_t cpu, const char *name,
			      struct cpumask *siblings)
{
	char path[128];
	int err;

	snprintf(path, sizeof(path), SYS_CPU "/cpu%d/%s", cpu, name);
	err = sysfs_read_list(files, path, siblings);
	cpumask_add(siblings, cpu);
	return err == 0;
}

int32_t read_cache_number(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "cache/index%u/%s", index, name);
	return read_cpu_number(files, cpu, path);
}

/* The format "ff,00000003", highest CPUs first. */
static void add_hex_map(struct cpumask *mask, const char *map)
{
	static const char digits[] = "0123456789abcdef";
	int32_t cpu = 0;

	for (size_t i = strlen(map); i-- > 0;) {
		const char *digit = strchr(digits, map[i]);

		for (int bit = 0; digit && bit < 4; bit++, cpu++)
			if ((digit - digits) >> bit & 1)
				cpumask_add(mask, cpu);
	}
}

bool read_cache_siblings(const struct sysfs *files, int32_t cpu, uint32_t index,
			 struct cpumask *siblings)
{
	char text[MAP_TEXT_MAX];

	snprintf(text, sizeof(text), "cache/index%u/shared_cpu_list", index);
	if (read_cpu_siblings(files, cpu, text, siblings))
		return true;
	/* POWER has only the map. */
	if (sysfs_read(files, text, sizeof(text), SYS_CPU "/cpu%d/cache/index%u/shared_cpu_map",
		       cpu, index) < 0)
		return false;
	add_hex_map(siblings, text);
	return true;
}

/* ---- Which processor this is ---- */

/* What follows the colon of the first line with this key, up to the end of the text. */
static const char *find_value(const char *cpuinfo, const char *key)
{
	const size_t length = strlen(key);

	for (const char *line = cpuinfo; *line; line += strspn(line, "\n")) {
		if (strncmp(line, key, length) == 0) {
			const char *colon = line + length + strspn(line + length, " \t");

			if (*colon == ':')
				return colon + 1 + strspn(colon + 1, " \t");
		}
		line = strchrnul(line, '\n');
	}
	return "";
}

static uint32_t find_number(const char *cpuinfo, const char *key)
{
	return (uint32_t)strtoul(find_value(cpuinfo, key), NULL, 0);
}

static bool find_text(const char *cpuinfo, const char *key, char *text, size_t size)
{
	const char *value = find_value(cpuinfo, key);
	size_t length = strcspn(value, "\r\n");

	while (length && value[length - 1] == ' ')
		length--;
	snprintf(text, size, "%.*s", (int)length, value);
	return length > 0;
}

static void identity_from_cpuinfo(const struct sysfs *files, struct pmctl_ioc_identity *identity)
{
	char cpuinfo[CPUINFO_HEAD];
	uint32_t implementer;

	memset(identity, 0, sizeof(*identity));
	if (sysfs_read(files, cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo") < 0)
		return;
	implementer = find_number(cpuinfo, "CPU implementer");
	if (implementer) {
		identity->midr = implementer << 24 | find_number(cpuinfo, "CPU variant") << 20 |
				 0xfU << 16 | find_number(cpuinfo, "CPU part") << 4 |
				 find_number(cpuinfo, "CPU revision");
	} else if (find_text(cpuinfo, "vendor_id", identity->vendor, sizeof(identity->vendor))) {
		identity->family = find_number(cpuinfo, "cpu family");
		identity->model = find_number(cpuinfo, "model");
		identity->stepping = find_number(cpuinfo, "stepping");
	}
}

static void identify_arm(uint32_t midr, struct cpu_identity *identity)
{
	identity->vendor = VENDOR_ARM;
	identity->family = midr >> 24;
	identity->model = midr >> 4 & 0xfff;
	identity->stepping = midr & 0xf;
	snprintf(identity->name, sizeof(identity->name), "Arm implementer 0x%02x, part 0x%03x",
		 identity->family, identity->model);
}

void identity_of_snapshot(const struct snapshot *snapshot, struct cpu_identity *identity)
{
	const struct pmctl_ioc_identity *raw = &snapshot->identity;
	char cpuinfo[CPUINFO_HEAD];

	if (raw->midr) {
		identify_arm(raw->midr, identity);
		return;
	}
	identity->vendor = VENDOR_OTHER;
	if (strcmp(raw->vendor, "GenuineIntel") == 0)
		identity->vendor = VENDOR_INTEL;
	if (strcmp(raw->vendor, "AuthenticAMD") == 0)
		identity->vendor = VENDOR_AMD;
	identity->family = raw->family;
	identity->model = raw->model;
	identity->stepping = raw->stepping;

	sysfs_read(&snapshot->files, cpuinfo, sizeof(cpuinfo), "/proc/cpuinfo");
	if (!find_text(cpuinfo, "model name", identity->name, sizeof(identity->name)) &&
	    !find_text(cpuinfo, "cpu", identity->name, sizeof(identity->name)))
		snprintf(identity->name, sizeof(identity->name), "Unknown processor");
}

/* ---- From sysfs. Every command pays for this, so each list is read once. ---- */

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
		/* Without its list, a CPU cannot be told to be the lowest. */
		if (!read_cpu_siblings(&snapshot->files, cpu, list_file, &siblings) && !id_file)
			continue;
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
			sysfs_read_list(&snapshot->files, path, &cpus);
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

	sysfs_read_list(&snapshot->files, SYS_CPU "/present", &present);
	cpumask_or(&present, &present, online);
	if (snapshot_resize(snapshot, cpumask_count(&present), cpumask_count(nodes)))
		return -ENOMEM;
	cpumask_for_each(cpu, &present) {
		snapshot->cpus[count] = unknown_cpu((uint32_t)cpu);
		snapshot->cpus[count++].flags = cpumask_has(online, cpu) ? PMCTL_IOC_CPU_ONLINE : 0;
	}
	count = 0;
	cpumask_for_each(node, nodes)
		snapshot->nodes[count++].node = (uint32_t)node;
	return 0;
}

/* A container may hide the nodes' directory, and node 0 would then be a guess. */
static bool kernel_has_numa(const struct sysfs *files)
{
	char text[8];

	return sysfs_read(files, text, sizeof(text), "/proc/sys/vm/zone_reclaim_mode") > 0;
}

static int read_machine(struct snapshot *snapshot, const struct cpumask *online,
			enum snapshot_detail detail)
{
	const bool a64fx = a64fx_matches_midr(snapshot->identity.midr);
	struct cpumask nodes;
	bool numa;

	/* A kernel built without NUMA has node 0 and no directory for it. */
	sysfs_read_list(&snapshot->files, SYS_NODE "/online", &nodes);
	numa = cpumask_first(&nodes) >= 0;
	if (!numa)
		cpumask_add(&nodes, 0);
	if (list_members(snapshot, online, &nodes))
		return -ENOMEM;
	if (numa || !kernel_has_numa(&snapshot->files))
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

static int snapshot_from_sysfs(struct host *host, enum snapshot_detail detail,
			       struct snapshot *snapshot)
{
	struct cpumask online, after;
	const int err = sysfs_read_online(&snapshot->files, &after);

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
		if (sysfs_read_online(&snapshot->files, &after) ||
		    memcmp(&online, &after, sizeof(online)) == 0)
			break;
	}
	return 0;
}

/* ---- From the module ---- */

/* The first call only learns the sizes, and a CPU or node may be added before the next. */
static int ask_module(int fd, struct snapshot *snapshot)
{
	int err = 0;

	for (int attempt = 0; !err && attempt < ATTEMPTS; attempt++) {
		struct pmctl_ioc_topology request = {
			.size = sizeof(request),
			.nr_cpus = snapshot->cpu_count,
			.nr_nodes = snapshot->node_count,
			.cpus = (uintptr_t)snapshot->cpus,
			.nodes = (uintptr_t)snapshot->nodes,
			.distances = (uintptr_t)snapshot->distances,
		};

		if (ioctl(fd, PMCTL_IOC_TOPOLOGY, &request) == 0) {
			snapshot->generation = request.generation;
			snapshot->identity = request.identity;
			snapshot->cpu_count = request.nr_cpus;
			snapshot->node_count = request.nr_nodes;
			return 0;
		}
		if (errno != ENOSPC)
			return -errno;
		err = snapshot_resize(snapshot, request.nr_cpus, request.nr_nodes);
	}
	return err ? err : -EAGAIN;
}

static int snapshot_from_ioctl(struct host *host, struct snapshot *snapshot)
{
	const int fd = open(PMCTL_IOC_DEVICE, O_RDWR | O_CLOEXEC);
	const int err = fd < 0 ? -errno : ask_module(fd, snapshot);

	if (fd >= 0)
		close(fd);
	if (err)
		return diag_fail(&host->diag, err, "cannot get the topology from %s: %s",
				 PMCTL_IOC_DEVICE, strerror(-err));
	return 0;
}

int snapshot_take(struct host *host, const char *root, enum snapshot_detail detail,
		  struct snapshot *snapshot)
{
	const bool from_module = host_module(host) == 0;

	memset(snapshot, 0, sizeof(*snapshot));
	snapshot->files.root = from_module ? "" : root;
	if (from_module)
		return snapshot_from_ioctl(host, snapshot);
	return snapshot_from_sysfs(host, detail, snapshot);
}
