/* SPDX-License-Identifier: MIT */
/* The /sys and /proc of a machine: this one's, or a copy of another's. */
#ifndef PMCTL_LIB_BASE_SYSFS_H
#define PMCTL_LIB_BASE_SYSFS_H

#include <dirent.h>
#include <stddef.h>

#include "common/cpumask.h"

#define SYS_CPU "/sys/devices/system/cpu"
#define SYS_NODE "/sys/devices/system/node"
#define PMU_DIRECTORY "/sys/bus/event_source/devices"

struct sysfs {
	const char *root; /* put before every path; empty for the running machine */
};

/* Reads a small file, without its trailing white space. Returns the length or a negative errno. */
int sysfs_read(const struct sysfs *sysfs, char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

/* A file in the format "0-3,8". The mask is empty after a failure. */
int sysfs_read_list(const struct sysfs *sysfs, const char *path, struct cpumask *mask);

/*
 * The online CPUs. A container may show a made-up list, which numbers its own CPUs from 0; the
 * directories of the CPUs and the caller's affinity then tell the truth.
 */
int sysfs_read_online(const struct sysfs *sysfs, struct cpumask *online);

/* The names in a directory; those with numbers are in numerical order. */
struct directory {
	uint32_t count;
	struct dirent **entries;
};

/* A directory that cannot be read is empty. */
void directory_read(const struct sysfs *sysfs, struct directory *directory, const char *format, ...)
	__attribute__((format(printf, 3, 4)));
void directory_release(struct directory *directory);

#endif
