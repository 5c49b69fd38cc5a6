/* SPDX-License-Identifier: MIT */
/* RAPL's zones in /sys/class/powercap. */
#ifndef PMCTL_LIB_EVENT_ZONES_H
#define PMCTL_LIB_EVENT_ZONES_H

#include "lib/event/event.h"

/*
 * Adds one instance for each domain that has a zone of this kind ("package", "core",
 * "uncore", "dram" or "psys"), and sets the scope and unit if there is any.
 */
int zones_add_instances(struct catalog *catalog, const char *kind, struct event *event);

#endif
