// SPDX-License-Identifier: MIT
/* The topology over netlink, which anyone may read, again after every change. */
#include <errno.h>
#include <string.h>

#include "lib/topology/netlink.h"
#include "lib/topology/snapshot.h"

#define DUMP_ATTEMPTS 16
#define NODES_MAX 1024 /* the kernel's limit */

struct watch {
	struct host *host;
	pmctl_topology_fn visit;
	void *data;
	struct snapshot snapshot;
	bool torn; /* the dump has messages of two generations */
};

static int32_t id(const struct message *message, enum pmctl_genl_attribute type)
{
	return (int32_t)message_number(message, type);
}

static void add_cpu(struct snapshot *snapshot, const struct message *message)
{
	snapshot->cpus[snapshot->cpu_count++] = (struct pmctl_ioc_cpu){
		.cpu = (uint32_t)id(message, PMCTL_A_CPU),
		.flags = message->attributes[PMCTL_A_ONLINE].present ? PMCTL_IOC_CPU_ONLINE : 0,
		.core = id(message, PMCTL_A_CORE),
		.first_sibling = id(message, PMCTL_A_FIRST_SIBLING),
		.cluster = id(message, PMCTL_A_CLUSTER),
		.cmg = id(message, PMCTL_A_CMG),
		.die = id(message, PMCTL_A_DIE),
		.package = id(message, PMCTL_A_PACKAGE),
		.node = id(message, PMCTL_A_NODE),
	};
}

static void add_node(struct snapshot *snapshot, const struct message *message)
{
	const struct attribute *row = &message->attributes[PMCTL_A_DISTANCES];

	if (row->present && row->size <= NODES_MAX)
		memcpy(&snapshot->distances[snapshot->node_count * row->size], row->data,
		       row->size);
	snapshot->nodes[snapshot->node_count++] = (struct pmctl_ioc_node){
		.node = (uint32_t)id(message, PMCTL_A_NODE),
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
	struct watch *watch = data;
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
static int take_snapshot(struct watch *watch, bool *whole)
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
	struct watch *watch = data;
	struct pmctl_topology *topology;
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
	result = watch->visit(topology, id(change, PMCTL_A_CPU),
			      change->attributes[PMCTL_A_ONLINE].present, watch->data);
	pmctl_topology_free(topology);
	return result;
}

int topology_watch(struct host *host, pmctl_topology_fn visit, void *data)
{
	struct watch watch = { .host = host, .visit = visit, .data = data };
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
