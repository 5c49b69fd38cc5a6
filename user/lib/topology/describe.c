// SPDX-License-Identifier: MIT
/* The whole machine for display, with all that measuring has no need to read. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/words.h"
#include "lib/topology/netlink.h"
#include "lib/topology/snapshot.h"

#define DUMP_ATTEMPTS 16
#define NODES_MAX 1024 /* the kernel's limit */

/* Room for three kinds of core with ten caches each. */
#define CACHE_KINDS_MAX 32

struct caches {
	uint32_t count;
	struct pmctl_cache kinds[CACHE_KINDS_MAX];
};

#define KIB INT64_C(1024)

static const char *cache_type(const char *name)
{
	if (nocase_equal(name, "data"))
		return "data";
	return nocase_equal(name, "instruction") ? "instruction" : "unified";
}

/* Some firmware describes no caches. The model then has "cache=LEVEL,TYPE,KIB,WAYS,LINE,SCOPE". */
static void add_model_caches(const struct topology *topology, struct caches *caches)
{
	for (const char *fact = word_value(topology->model->facts, "cache");
	     fact && caches->count < CACHE_KINDS_MAX; fact = word_value(fact, "cache")) {
		struct pmctl_cache cache = { .built_in = true };
		char type[16], scope[16];

		if (sscanf(fact, "%9d,%15[a-z],%9" SCNd64 ",%9d,%9d,%15s", &cache.level, type,
			   &cache.size, &cache.ways, &cache.line_size, scope) != 6)
			continue;
		cache.type = cache_type(type);
		cache.size *= KIB;
		cache.instances = (int32_t)topology_domain_count(topology, scope_from_name(scope));
		if (!cache.instances)
			cache.instances = -1;
		caches->kinds[caches->count++] = cache;
	}
}

/* The kernel shows 0 for what firmware did not tell it. */
static int32_t read_amount(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name)
{
	const int32_t amount = read_cache_number(files, cpu, index, name);

	return amount > 0 ? amount : -1;
}

static struct pmctl_cache read_cache(const struct sysfs *files, int32_t cpu, uint32_t index)
{
	const int32_t kibibytes = read_amount(files, cpu, index, "size");
	struct pmctl_cache cache = {
		.level = read_amount(files, cpu, index, "level"),
		.size = kibibytes < 0 ? -1 : kibibytes * KIB,
		.line_size = read_amount(files, cpu, index, "coherency_line_size"),
		.ways = read_amount(files, cpu, index, "ways_of_associativity"),
		.instances = 1,
	};
	char type[16];

	sysfs_read(files, type, sizeof(type), SYS_CPU "/cpu%d/cache/index%u/type", cpu, index);
	cache.type = cache_type(type);
	return cache;
}

static void add_instance(struct caches *caches, const struct pmctl_cache *cache)
{
	for (uint32_t i = 0; i < caches->count; i++) {
		struct pmctl_cache *kind = &caches->kinds[i];

		if (kind->level == cache->level && strcmp(kind->type, cache->type) == 0 &&
		    kind->size == cache->size && kind->line_size == cache->line_size &&
		    kind->ways == cache->ways) {
			kind->instances++;
			return;
		}
	}
	if (caches->count < CACHE_KINDS_MAX)
		caches->kinds[caches->count++] = *cache;
}

/* Returns whether any CPU has a cache with this index. */
static bool add_index(const struct sysfs *files, const struct cpumask *online, uint32_t index,
		      struct caches *caches)
{
	struct cpumask left = *online;
	struct cpumask siblings;
	bool found = false;

	cpumask_for_each(cpu, &left) {
		struct pmctl_cache cache;

		if (!read_cache_siblings(files, cpu, index, &siblings))
			continue;
		cache = read_cache(files, cpu, index);
		add_instance(caches, &cache);
		cpumask_and_not(&left, &left, &siblings);
		found = true;
	}
	return found;
}

/* The kinds of cache that the online CPUs have, innermost first. */
static void caches_read(const struct sysfs *files, const struct topology *topology,
			struct caches *caches)
{
	uint32_t index = 0;

	caches->count = 0;
	add_model_caches(topology, caches);
	if (caches->count)
		return;
	while (add_index(files, &topology->online, index, caches))
		index++;
}

struct topology_description {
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
	struct topology_description *description = (struct topology_description *)topology;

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

static struct topology_description *allocate(const struct snapshot *snapshot)
{
	struct topology_description *made = calloc(1, sizeof(*made));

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

static void describe_cpus(struct topology_description *description, const struct snapshot *snapshot,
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

static void describe_nodes(struct topology_description *description,
			   const struct snapshot *snapshot)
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

static void describe(struct topology_description *description, const struct snapshot *snapshot,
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

static int description_of_snapshot(struct host *host, const struct snapshot *snapshot,
				   struct pmctl_topology **public)
{
	struct topology_description *description;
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

/* ---- The same over netlink, which anyone may read, again after every change ---- */

struct topology_watch {
	struct host *host;
	pmctl_topology_fn visit;
	void *data;
	struct snapshot snapshot;
	bool torn; /* the dump has messages of two generations */
};

static int32_t message_id(const struct message *message, enum pmctl_genl_attribute type)
{
	return (int32_t)message_number(message, type);
}

static void add_cpu(struct snapshot *snapshot, const struct message *message)
{
	snapshot->cpus[snapshot->cpu_count++] = (struct pmctl_ioc_cpu){
		.cpu = (uint32_t)message_id(message, PMCTL_A_CPU),
		.flags = message->attributes[PMCTL_A_ONLINE].present ? PMCTL_IOC_CPU_ONLINE : 0,
		.core = message_id(message, PMCTL_A_CORE),
		.first_sibling = message_id(message, PMCTL_A_FIRST_SIBLING),
		.cluster = message_id(message, PMCTL_A_CLUSTER),
		.cmg = message_id(message, PMCTL_A_CMG),
		.die = message_id(message, PMCTL_A_DIE),
		.package = message_id(message, PMCTL_A_PACKAGE),
		.node = message_id(message, PMCTL_A_NODE),
	};
}

static void add_node(struct snapshot *snapshot, const struct message *message)
{
	const struct attribute *row = &message->attributes[PMCTL_A_DISTANCES];

	if (row->present && row->size <= NODES_MAX)
		memcpy(&snapshot->distances[snapshot->node_count * row->size], row->data,
		       row->size);
	snapshot->nodes[snapshot->node_count++] = (struct pmctl_ioc_node){
		.node = (uint32_t)message_id(message, PMCTL_A_NODE),
		.memory = (uint64_t)message_number(message, PMCTL_A_MEMORY),
	};
}

static void set_identity(struct pmctl_ioc_identity *identity, const struct message *message)
{
	snprintf(identity->vendor, sizeof(identity->vendor), "%s",
		 message_text(message, PMCTL_A_VENDOR));
	identity->family = (uint32_t)message->attributes[PMCTL_A_FAMILY].number;
	identity->model = (uint32_t)message->attributes[PMCTL_A_MODEL].number;
	identity->stepping = (uint32_t)message->attributes[PMCTL_A_STEPPING].number;
	identity->midr = (uint32_t)message->attributes[PMCTL_A_MIDR].number;
}

static int add_message(const struct message *message, void *data)
{
	const uint32_t generation = (uint32_t)message->attributes[PMCTL_A_GENERATION].number;
	struct topology_watch *watch = data;
	struct snapshot *snapshot = &watch->snapshot;

	if (snapshot->generation && snapshot->generation != generation)
		watch->torn = true;
	snapshot->generation = generation;
	if (message->attributes[PMCTL_A_CPU].present) {
		if (snapshot->cpu_count < CPUMASK_BITS)
			add_cpu(snapshot, message);
	} else if (message->attributes[PMCTL_A_NODE].present) {
		if (snapshot->node_count < NODES_MAX)
			add_node(snapshot, message);
	} else if (!snapshot->cpu_count) {
		set_identity(&snapshot->identity, message);
	}
	return 0;
}

/* *whole tells whether the snapshot is of one generation. */
static int take_snapshot(struct topology_watch *watch, bool *whole)
{
	struct snapshot *snapshot = &watch->snapshot;

	*whole = false;
	for (int attempt = 0; !*whole && attempt < DUMP_ATTEMPTS; attempt++) {
		bool interrupted;
		int err;

		snapshot->generation = 0;
		snapshot->cpu_count = 0;
		snapshot->node_count = 0;
		watch->torn = false;
		err = netlink_dump(&watch->host->diag, PMCTL_CMD_GET_TOPOLOGY, add_message, watch,
				   &interrupted);
		if (err)
			return err;
		*whole = !interrupted && !watch->torn && snapshot->cpu_count &&
			 snapshot->node_count;
	}
	return 0;
}

static int on_change(const struct message *change, void *data)
{
	struct topology_watch *watch = data;
	struct pmctl_topology *topology = NULL;
	bool whole;
	int result = take_snapshot(watch, &whole);

	if (!result && !whole)
		return diag_fail(&watch->host->diag, -EAGAIN,
				 "the topology changed during each of %d tries to read it",
				 DUMP_ATTEMPTS);
	if (!result)
		result = description_of_snapshot(watch->host, &watch->snapshot, &topology);
	if (result)
		return result;
	result = watch->visit(topology, message_id(change, PMCTL_A_CPU),
			      change->attributes[PMCTL_A_ONLINE].present, watch->data);
	pmctl_topology_free(topology);
	return result;
}

int topology_watch(struct host *host, pmctl_topology_fn visit, void *data)
{
	struct topology_watch watch = { .host = host, .visit = visit, .data = data };
	int result;

	watch.snapshot.files = host->sysfs;
	if (host->backend == PMCTL_BACKEND_PERF)
		return diag_fail(&host->diag, -EINVAL,
				 "only the pmctl module reports changes, not the perf backend");
	if (snapshot_resize(&watch.snapshot, CPUMASK_BITS, NODES_MAX))
		result = diag_no_memory(&host->diag);
	else
		result = netlink_listen(&host->diag, on_change, &watch);
	snapshot_release(&watch.snapshot);
	return result;
}
