/* SPDX-License-Identifier: MIT */
/*
 * A counter's description as it lies in the markers' shared memory. Statically linked programs
 * hold a copy of this layout, so it is frozen; the library's own types are free to change.
 */
#ifndef PMCTL_SHM_COUNTER_H
#define PMCTL_SHM_COUNTER_H

#include <string.h>

#include "counter/counter.h"

enum shm_backend {
	SHM_BACKEND_NONE, /* cannot be counted */
	SHM_BACKEND_MODULE,
	SHM_BACKEND_PERF,
	SHM_BACKEND_POWERCAP,
	SHM_BACKEND_POLLED, /* any other: the collector reads it, and markers take its total */
};

/* The bits of enum counter_flag that markers know. */
#define SHM_COUNTER_FLAGS 0x7f

/* Beyond those. Since 1.1: keep the counter's times, although it does not take turns. */
#define SHM_COUNTER_TIMED (UINT32_C(1) << 16)

struct shm_counter {
	enum shm_backend backend;
	uint32_t flags;
	char pmu[64];
	uint32_t type;
	uint64_t config[3];
	char unused_path[192];
	uint64_t unused_range;
	int32_t cpu;
	uint32_t event; /* index in the group */
	uint32_t instance; /* index in the event */
	enum pmctl_scope scope;
	int32_t id;
	uint64_t unused_cpus[128];
	enum pmctl_status status;
	uint64_t notes;
};

static inline struct counter_attr shm_counter_attr(const struct shm_counter *counter)
{
	struct counter_attr attr = {
		.encoding.type = counter->type,
		.flags = counter->flags & SHM_COUNTER_FLAGS,
		.cpu = counter->cpu,
	};

	memcpy(attr.encoding.pmu, counter->pmu, sizeof(counter->pmu));
	memcpy(attr.encoding.config, counter->config, sizeof(counter->config));
	return attr;
}

/* The status for an errno from this counter. Adds the cause to *notes. */
static inline enum pmctl_status shm_counter_refusal(const struct shm_counter *counter, int error,
						    uint64_t *notes)
{
	const struct counter_attr attr = shm_counter_attr(counter);
	const bool in_module = counter->backend == SHM_BACKEND_MODULE;
	note_set causes = 0;
	const enum pmctl_status status =
		counter_refusal(&attr, in_module ? NOTE(POLICY) : NOTE(PARANOID), error, &causes);

	*notes |= (uint64_t)causes;
	return status;
}

#endif
