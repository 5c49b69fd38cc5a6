/* SPDX-License-Identifier: MIT */
/* A row of cpus.tsv. */
#ifndef PMCTL_LIB_EVENT_MODEL_H
#define PMCTL_LIB_EVENT_MODEL_H

#include "lib/event/event.h"

#define GROUP_DIRECTORIES_MAX 8

struct model {
	struct cpu_model public;
	bool arm;
	const char *tables; /* words */
	const char *counters; /* words of the form PMU=NUMBER */
	const char *directories[GROUP_DIRECTORIES_MAX + 2];
	char *text;
};

/* Makes catalog->model. */
int model_load(struct catalog *catalog);
void model_free(struct model *model);

/* How many events a PMU counts at once; 0 if unknown. */
uint32_t model_counters(const struct model *model, const char *pmu);

#endif
