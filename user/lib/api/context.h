/* SPDX-License-Identifier: MIT */
/* The public context, which owns the parts of the library. They know nothing of it. */
#ifndef PMCTL_LIB_API_CONTEXT_H
#define PMCTL_LIB_API_CONTEXT_H

#include "lib/event/catalog.h"
#include "lib/topology/host.h"

struct pmctl {
	struct host host;
	struct catalog catalog;
	char root[]; /* of host.sysfs */
};

/* A context for the machine whose /sys and /proc lie under root. It never uses the module. */
int context_open_at(const char *root, struct pmctl **ctx);

#endif
