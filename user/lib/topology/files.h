/* SPDX-License-Identifier: MIT */
/* Numbers and CPU sets from the sysfs files that describe the machine. */
#ifndef PMCTL_LIB_TOPOLOGY_FILES_H
#define PMCTL_LIB_TOPOLOGY_FILES_H

#include <stdio.h>

#include "common/cpumask.h"
#include "lib/base/sysfs.h"

#define SYS_CPU "/sys/devices/system/cpu"
#define SYS_NODE "/sys/devices/system/node"

/* A file in the format "0-3,8". The mask is empty after a failure. */
int read_list(const struct sysfs *files, const char *path, struct cpumask *mask);

/* These take a name within the CPU's directory. A number is -1 if it is missing or negative. */
int32_t read_cpu_number(const struct sysfs *files, int32_t cpu, const char *name);

/* The CPU and those that the list file names beside it. Returns whether it could be read. */
bool read_cpu_siblings(const struct sysfs *files, int32_t cpu, const char *name,
		       struct cpumask *siblings);

/* The same for one of the CPU's caches, by the number of its "index" directory. */
int32_t read_cache_number(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name);
bool read_cache_siblings(const struct sysfs *files, int32_t cpu, uint32_t index,
			 struct cpumask *siblings);

#endif
