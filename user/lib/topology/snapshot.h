/* SPDX-License-Identifier: MIT */
/*
 * What the kernel says about the machine, in the module's terms. The ioctl, netlink
 * and sysfs each give one, and everything else is worked out from it in one way.
 */
#ifndef PMCTL_LIB_TOPOLOGY_SNAPSHOT_H
#define PMCTL_LIB_TOPOLOGY_SNAPSHOT_H

#include <linux/pmctl.h>

#include "lib/topology/topology.h"

/* A node's memory when sysfs does not say. */
#define SNAPSHOT_NO_MEMORY UINT64_MAX

struct snapshot {
	/* This machine's /sys and /proc. Caches always come from there. */
	struct sysfs files;
	uint32_t generation; /* 0 if it is not from the module */
	struct pmctl_ioc_identity identity;
	uint32_t cpu_count;
	struct pmctl_ioc_cpu *cpus; /* the present ones, ascending */
	uint32_t node_count;
	struct pmctl_ioc_node *nodes; /* the online ones, ascending */
	uint8_t *distances; /* node_count squared; 0 where unknown */
};

enum snapshot_detail {
	SNAPSHOT_DOMAINS, /* may leave out memory, distances and ids that are only for display */
	SNAPSHOT_EVERYTHING,
};

/*
 * From the module if the host uses it, else from the sysfs under root. Release it after a
 * failure too.
 */
int snapshot_take(struct host *host, const char *root, enum snapshot_detail detail,
		  struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* For the sources: makes room for so many CPUs and nodes, and forgets those that it had. */
int snapshot_resize(struct snapshot *snapshot, uint32_t cpu_count, uint32_t node_count);

/* All but the name of an Arm CPU, which comes from its model. */
void identity_of_snapshot(const struct snapshot *snapshot, struct cpu_identity *identity);

/* A number in a CPU's directory, or -1 if it is missing or negative. */
int32_t read_cpu_number(const struct sysfs *files, int32_t cpu, const char *name);

/* A number of one of its caches, by the cache's "index" directory; and who shares that cache. */
int32_t read_cache_number(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name);
bool read_cache_siblings(const struct sysfs *files, int32_t cpu, uint32_t index,
			 struct cpumask *siblings);

/* In topology.c. */
int topology_of_snapshot(struct host *host, const struct snapshot *snapshot,
			 struct topology **topology);

#endif
