/* SPDX-License-Identifier: MIT */
/* The part of libpfm4's binary interface that is used, so that building needs none of its files. */
#ifndef PMCTL_LIB_EVENT_PFM_ABI_H
#define PMCTL_LIB_EVENT_PFM_ABI_H

#include <linux/perf_event.h>
#include <stddef.h>
#include <stdint.h>

enum {
	PFM_OK = 0,
	PFM_NOT_FOUND = -4,
	PFM_FOR_PERF = 1,
	PFM_USER_MODE = 8,
	PFM_UNIT_MASK = 1,
	PFM_CORE_PMU = 1,
	PFM_UNCORE_PMU = 2,
	PFM_PRESENT = 1,
	/* Well above the number of PMU models, which grows with each release. */
	PFM_PMU_LIMIT = 4096,
};

struct pfm_pmu {
	const char *name;
	const char *description;
	size_t size;
	int id;
	int type;
	int event_count;
	int first_event;
	int unused[3];
	unsigned int flags;
};

struct pfm_event {
	const char *name;
	const char *description;
	const char *equivalent;
	size_t size;
	uint64_t code;
	int pmu;
	int data_type;
	int index;
	int attribute_count;
	int unused[2];
};

struct pfm_attribute {
	const char *name;
	const char *description;
	const char *equivalent;
	size_t size;
	uint64_t code;
	int type;
	int unused[3];
	uint64_t default_value;
};

struct pfm_encoding {
	struct perf_event_attr *attr;
	char **full_name;
	size_t size;
	int index;
	int unused[3];
};

#endif
