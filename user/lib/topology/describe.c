// SPDX-License-Identifier: MIT
/* The whole machine for display, with all that measuring has no need to read. */
#include <stdlib.h>
#include <string.h>

#include "lib/topology/caches.h"
#include "lib/topology/files.h"
#include "lib/topology/snapshot.h"

struct description {
	struct pmctl_topology public; /* first, since callers hand it back */
	struct cpu_identity identity;
	char *sysfs;
	struct pmctl_cpu *cpus;
	const struct pmctl_cpu **cpu_pointers;
	struct pmctl_node *nodes;
	const struct pmctl_node **node_pointers;
	uint8_t *distances;
	struct caches caches;
	const struct pmctl_cache *cache_pointers[CACHE_KINDS_MAX];
};

void pmctl_topology_free(struct pmctl_topology *topology)
{
	struct description *description = (struct description *)topology;

	if (!description)
		return;
	free(description->sysfs);
	free(description->cpus);
	free(description->cpu_pointers);
	free(description->nodes);
	free(description->node_pointers);
	free(description->distances);
	free(description);
}

static struct description *allocate(const struct snapshot *snapshot)
{
	struct description *made = calloc(1, sizeof(*made));

	if (!made)
		return NULL;
	if (asprintf(&made->sysfs, "%s/sys", snapshot->files.root) < 0)
		made->sysfs = NULL;
	made->cpus = calloc(snapshot->cpu_count, sizeof(*made->cpus));
	made->cpu_pointers = calloc(snapshot->cpu_count, sizeof(struct pmctl_cpu *));
	made->nodes = calloc(snapshot->node_count, sizeof(*made->nodes));
	made->node_pointers = calloc(snapshot->node_count, sizeof(struct pmctl_node *));
	made->distances = calloc(snapshot->node_count, snapshot->node_count);
	if (made->sysfs && made->cpus && made->cpu_pointers && made->nodes && made->node_pointers &&
	    made->distances)
		return made;
	pmctl_topology_free(&made->public);
	return NULL;
}

static void describe_cpus(struct description *description, const struct snapshot *snapshot,
			  const struct topology *topology)
{
	for (uint32_t i = 0; i < snapshot->cpu_count; i++) {
		const struct pmctl_ioc_cpu *raw = &snapshot->cpus[i];
		const int32_t cpu = (int32_t)raw->cpu;
		const int32_t *domain = topology->cpus[cpu].domain;

		description->cpus[i] = (struct pmctl_cpu){
			.id = cpu,
			.online = cpumask_has(&topology->online, cpu),
			.allowed = cpumask_has(&topology->allowed, cpu),
			.assistant = cpumask_has(&topology->assistant, cpu),
			.core = domain[PMCTL_SCOPE_CORE],
			.cmg = domain[PMCTL_SCOPE_CMG],
			.l3 = domain[PMCTL_SCOPE_L3],
			.die = domain[PMCTL_SCOPE_DIE],
			.package = domain[PMCTL_SCOPE_PACKAGE],
			.node = raw->node,
			.firmware_core = raw->core,
			.firmware_cluster = -1,
			.firmware_package = raw->package,
		};
		/* Kernels differ in whether a module can see this, so it is always sysfs's. */
		if (description->cpus[i].online)
			description->cpus[i].firmware_cluster =
				read_cpu_number(&snapshot->files, cpu, "topology/cluster_id");
		description->cpu_pointers[i] = &description->cpus[i];
	}
}

static void describe_nodes(struct description *description, const struct snapshot *snapshot)
{
	const size_t count = snapshot->node_count;

	memcpy(description->distances, snapshot->distances, count * count);
	for (size_t i = 0; i < count; i++) {
		const struct pmctl_ioc_node *raw = &snapshot->nodes[i];
		const uint8_t *row = &description->distances[i * count];

		description->nodes[i] = (struct pmctl_node){
			.id = (int32_t)raw->node,
			.memory = raw->memory == SNAPSHOT_NO_MEMORY ? -1 : (int64_t)raw->memory,
			.distances = row[0] ? row : NULL,
		};
		description->node_pointers[i] = &description->nodes[i];
	}
}

static void describe(struct description *description, const struct snapshot *snapshot,
		     const struct topology *topology)
{
	description->identity = topology->identity;
	describe_cpus(description, snapshot, topology);
	describe_nodes(description, snapshot);
	caches_read(&snapshot->files, topology, &description->caches);
	for (uint32_t i = 0; i < description->caches.count; i++)
		description->cache_pointers[i] = &description->caches.kinds[i];
	description->public = (struct pmctl_topology){
		.processor = description->identity.name,
		.sysfs = snapshot->generation ? NULL : description->sysfs,
		.generation = snapshot->generation,
		.cpu_count = snapshot->cpu_count,
		.node_count = snapshot->node_count,
		.cache_count = description->caches.count,
		.cpus = description->cpu_pointers,
		.nodes = description->node_pointers,
		.caches = description->cache_pointers,
	};
}

int description_of_snapshot(struct host *host, const struct snapshot *snapshot,
			    struct pmctl_topology **public)
{
	struct description *description;
	struct topology *topology;
	const int err = topology_of_snapshot(host, snapshot, &topology);

	if (err)
		return err;
	description = allocate(snapshot);
	if (description) {
		describe(description, snapshot, topology);
		*public = &description->public;
	}
	topology_free(topology);
	return description ? 0 : diag_no_memory(&host->diag);
}

/*
 * hwloc's variable for a copy of another machine's /sys and /proc. Only a description, which
 * names its source, may follow it: events and counters are always this machine's.
 */
static const char *root_to_describe(const struct host *host)
{
	const char *copy = secure_getenv("HWLOC_FSROOT");

	return copy && !host->sysfs.root[0] && strcmp(copy, "/") != 0 ? copy : host->sysfs.root;
}

int topology_describe(struct host *host, struct pmctl_topology **topology)
{
	struct snapshot snapshot;
	int err = snapshot_take(host, root_to_describe(host), SNAPSHOT_EVERYTHING, &snapshot);

	*topology = NULL;
	if (!err)
		err = description_of_snapshot(host, &snapshot, topology);
	snapshot_release(&snapshot);
	return err;
}
