/* SPDX-License-Identifier: MIT */
/* PMUs that sit outside the cores, in one or many boxes: which domains do they count? */
#ifndef PMCTL_LIB_EVENT_BOXES_H
#define PMCTL_LIB_EVENT_BOXES_H

#include "lib/event/event.h"

struct box_query {
	const char *pmu; /* one box, "uncore_imc_3", or a family, "uncore_imc" */
	const char *terms; /* several encodings that add up are joined by '+' */
	int32_t box; /* only this one among each domain's; -1 for all */
	enum pmctl_scope likely_scope; /* decides where the PMU's CPUs fit more than one */
};

/*
 * Adds an instance for each box and hardware instance, and sets the scope and an alias's
 * unit. Adds none if there is no such PMU. Fails with -EINVAL for terms that it lacks.
 */
int boxes_add_instances(struct catalog *catalog, const struct box_query *query,
			struct event *event);

/* Whether a name means this PMU: as it is, without its box number, or without "uncore_". */
bool box_has_name(const char *pmu, const char *name);

#endif
