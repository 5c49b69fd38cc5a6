/* SPDX-License-Identifier: MIT */
/* What pmctl knows of a CPU: its row in cpus.tsv. docs/cpus.md explains the columns. */
#ifndef PMCTL_LIB_TOPOLOGY_MODEL_H
#define PMCTL_LIB_TOPOLOGY_MODEL_H

#include <stdint.h>

#include "lib/base/diag.h"
#include "lib/base/sysfs.h"

enum cpu_vendor {
	VENDOR_OTHER,
	VENDOR_INTEL,
	VENDOR_AMD,
	VENDOR_ARM,
};

struct cpu_identity {
	enum cpu_vendor vendor;
	uint32_t family; /* x86: with the extension; Arm: MIDR's implementer */
	uint32_t model; /* x86: with the extension; Arm: MIDR's part number */
	uint32_t stepping; /* Arm: MIDR's revision */
	char name[96]; /* for people */
};

/* No text is NULL. Lists are words between spaces. */
struct cpu_model {
	const char *name; /* "a64fx", "icelake-sp", ..., "generic" */
	enum cpu_vendor vendor;
	const char *title; /* for people, where the CPU does not name itself */
	const char *tables; /* files under events/, best first */
	const char *groups; /* directories under groups/, best first */
	const char *likwid_name; /* its directory under ~/.likwid/groups */
	const char *counters; /* see cpu_model_counters() */
	const char *facts; /* KEY=VALUE */

	/* The facts that are numbers; NaN where unknown. */
	double usual_hz; /* for a machine that does not state its clock */
	double flops_per_cycle; /* a core's peak, in double precision */
	double domain_bandwidth; /* a CMG's peak, in bytes a second */

	char *file; /* holds the texts */
};

struct model_query {
	const char *name; /* as --cpu takes it; if NULL, the rest decides */
	struct cpu_identity identity;
	uint32_t cpu_count; /* present CPUs */
	const struct sysfs *sysfs; /* where its PMUs are */
};

/* Every identity has a model. An unknown name fails with -EINVAL. */
int cpu_model_find(struct diag *diag, const struct model_query *query, struct cpu_model **model);
void cpu_model_free(struct cpu_model *model);

/* How many events a PMU counts at once; 0 if unknown. */
uint32_t cpu_model_counters(const struct cpu_model *model, const char *pmu);

#endif
