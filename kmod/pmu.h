/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_PMU_H
#define PMCTL_PMU_H

#include <linux/pmctl.h>
#include <linux/types.h>

enum pmctl_pmu_kind {
	PMCTL_PMU_SOFTWARE,
	PMCTL_PMU_GENERIC, /* "hardware" and "hw_cache" */
	PMCTL_PMU_CORE,
	PMCTL_PMU_UNCORE,
	PMCTL_PMU_TRACING, /* tracepoints, probes, breakpoints, trace and sampling units */
	PMCTL_PMU_OTHER,
};

/* A copy of what matters in a struct pmu, which may go away at any time. */
struct pmctl_pmu {
	char name[PMCTL_IOC_NAME_SIZE];
	u32 type;
	enum pmctl_pmu_kind kind;
	/* Of an uncore PMU: enum pmctl_ioc_scope, or PMCTL_IOC_UNKNOWN until it has been probed. */
	int scope;
	/* The driver chooses the CPU that hosts an event, and moves the event on hotplug. */
	bool redirects;
	/* One instance is known to serve all dies of a package. */
	bool whole_package;
	bool is_rapl;
};

int pmctl_pmu_init(void);
void pmctl_pmu_exit(void);
int pmctl_pmu_find(const char *name, struct pmctl_pmu *pmu);
int pmctl_pmu_for_each(int (*visit)(const struct pmctl_pmu *pmu, void *data), void *data);

#endif /* PMCTL_PMU_H */
