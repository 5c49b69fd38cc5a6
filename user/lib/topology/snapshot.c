// SPDX-License-Identifier: MIT
#include "lib/topology/snapshot.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define IOCTL_ATTEMPTS 8

struct pmctl_ioc_cpu snapshot_unknown_cpu(uint32_t cpu)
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

/* The first call only learns the sizes, and a CPU or node may be added before the next. */
static int ask_module(int fd, struct snapshot *snapshot)
{
	int err = 0;

	for (int attempt = 0; !err && attempt < IOCTL_ATTEMPTS; attempt++) {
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
