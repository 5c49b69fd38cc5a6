/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_TOPOLOGY_CACHES_H
#define PMCTL_LIB_TOPOLOGY_CACHES_H

#include "lib/topology/topology.h"

/* Room for three kinds of core with ten caches each. */
#define CACHE_KINDS_MAX 32

struct caches {
	uint32_t count;
	struct pmctl_cache kinds[CACHE_KINDS_MAX];
};

/* The kinds of cache that the online CPUs have, innermost first. */
void caches_read(const struct sysfs *files, const struct topology *topology, struct caches *caches);

#endif
