/* SPDX-License-Identifier: MIT */
/* What the cpu component does beyond its interface. */
#ifndef PMCTL_LIB_EVENT_CPU_H
#define PMCTL_LIB_EVENT_CPU_H

#include "lib/event/catalog.h"

#define ANY_CORE_TYPE UINT32_MAX

/* Counts these config words on every kind of core, or on the PMU of this type if there is one. */
int cpu_add_raw(struct catalog *catalog, uint32_t type, const uint64_t config[3],
		struct event *event);

/*
 * Gives an event with core instances the scope and unit that the tables have for its
 * code, however that was written. Fails with -EINVAL for a code that cannot be.
 */
int cpu_classify(struct catalog *catalog, struct event *event);

#endif
