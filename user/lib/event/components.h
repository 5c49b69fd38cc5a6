/* SPDX-License-Identifier: MIT */
/* The components, and what they offer beyond struct component. */
#ifndef PMCTL_LIB_EVENT_COMPONENTS_H
#define PMCTL_LIB_EVENT_COMPONENTS_H

#include "lib/event/catalog.h"

/*
 * Cycles that retire 255 branches or more. A counter that stays at zero tells that the time on
 * its kind of core was not lost.
 */
#define INTEL_NEVER UINT64_C(0xff0000c4)

extern const struct component cpu_component, uncore_component, energy_component, software_component,
	pfm_component;

/* The component for a backend that has events of its own. */
struct component device_component(const struct backend_ops *backend);

/* Counts a raw code on every kind of core, or on the PMU of its type if there is one. */
int cpu_add_code(struct catalog *catalog, const struct raw_code *code, struct event *event);

/*
 * Gives an event with core instances the scope and unit that the tables have for its
 * code, however that was written. Fails with -EINVAL for a code that cannot be.
 */
int cpu_classify(struct catalog *catalog, struct event *event);

struct box_query {
	const char *pmu; /* one box, "uncore_imc_3", or a family, "uncore_imc" */
	const char *terms; /* several encodings that add up are joined by '+' */
	int32_t box; /* only this one among each domain's; -1 for all */
	enum pmctl_scope likely_scope; /* decides where the PMU's CPUs fit more than one */
	bool scope_is_sure; /* whatever those CPUs are */
};

/*
 * Adds an instance for each box and hardware instance, and sets the scope and an alias's
 * unit. Adds none if there is no such PMU. Fails with -EINVAL for terms that it lacks.
 */
int uncore_add_boxes(struct catalog *catalog, const struct box_query *query, struct event *event);

/*
 * Rewrites a spec that has one of libpfm4's names into a table's name, PMU/TERMS/ or a raw code,
 * and returns 1. Returns 0 if it has made the event unsupported, and -ENOENT for any other name.
 */
int pfm_translate(struct catalog *catalog, struct event_spec *spec, struct event *event);

#endif
