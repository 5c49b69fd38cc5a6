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
 * From the module if the context uses it, else from the sysfs under root. Release it after a
 * failure too.
 */
int snapshot_take(struct host *host, const char *root, enum snapshot_detail detail,
		  struct snapshot *snapshot);
void snapshot_release(struct snapshot *snapshot);

/* For the sources: makes room for so many CPUs and nodes, and forgets those that it had. */
int snapshot_resize(struct snapshot *snapshot, uint32_t cpu_count, uint32_t node_count);

/* A present CPU of which nothing else is known. */
struct pmctl_ioc_cpu snapshot_unknown_cpu(uint32_t cpu);

int snapshot_from_sysfs(struct host *host, enum snapshot_detail detail, struct snapshot *snapshot);

void identity_from_cpuinfo(const struct sysfs *files, struct pmctl_ioc_identity *identity);
void identity_of_snapshot(const struct snapshot *snapshot, struct cpu_identity *identity);

int topology_of_snapshot(struct host *host, const struct snapshot *snapshot,
			 struct topology **topology);
int description_of_snapshot(struct host *host, const struct snapshot *snapshot,
			    struct pmctl_topology **public);

#endif
