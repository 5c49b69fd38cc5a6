/* SPDX-License-Identifier: MIT */
/* The PMUs that sysfs describes: their names, fields and aliases. */
#ifndef PMCTL_LIB_EVENT_PMU_H
#define PMCTL_LIB_EVENT_PMU_H

#include <limits.h>

#include "lib/event/catalog.h"

#define UNIT_MAX 32

/* The names of all PMUs, read once. Returns NULL, with a message, for lack of memory. */
const struct directory *pmu_names(struct catalog *catalog);

/* These go by the name alone. Generic are perf's types "hardware" and "hw_cache". */
bool pmu_is_core(const char *name);
bool pmu_is_generic(const char *name);
enum component_id pmu_component(const char *name);

/* The length of a name without its box number: that of "uncore_imc" for "uncore_imc_3". */
size_t pmu_family_length(const char *name);

/* Starts an encoding with the PMU's name and type. Returns false if there is no such PMU. */
bool pmu_start_encoding(const struct sysfs *sysfs, const char *pmu, struct encoding *encoding);

/* Reads one of the PMU's files that hold a list of CPUs. */
bool pmu_read_cpus(const struct sysfs *sysfs, const char *pmu, const char *file,
		   struct cpumask *cpus);

/* The aliases of a PMU, without their .scale and .unit files. */
void pmu_aliases(const struct sysfs *sysfs, const char *pmu, struct directory *aliases);

/* Finds an alias in any letter case, and gives sysfs's spelling. */
bool pmu_find_alias(const struct sysfs *sysfs, const char *pmu, const char *name,
		    char spelling[NAME_MAX + 1]);

/* What an alias says that a count is worth; scale is 0 if it says nothing. */
struct alias_unit {
	double scale;
	char name[UNIT_MAX];
};

/*
 * Sets the fields that "event=0x4,umask=3", a bare flag or an alias name. Fails with
 * -EINVAL, and a message, for a term that the PMU lacks or a value that does not fit.
 */
int pmu_encode(struct catalog *catalog, const char *terms, struct encoding *encoding,
	       struct alias_unit *unit);

/* Sets one field: -ENOENT if the PMU lacks it, -ERANGE if the value does not fit. */
int pmu_set_field(const struct sysfs *sysfs, const char *field, uint64_t value,
		  struct encoding *encoding);

/* The same, given a field's format such as "config:0-7,32-35". */
int format_apply(const char *format, uint64_t value, uint64_t config[3]);

#endif
