/* SPDX-License-Identifier: MIT */
/* The /sys and /proc of a machine: this one's, or a copy of another's. */
#ifndef PMCTL_LIB_BASE_SYSFS_H
#define PMCTL_LIB_BASE_SYSFS_H

#include <stddef.h>

struct sysfs {
	const char *root; /* put before every path; empty for the running machine */
};

/* Reads a small file, without its trailing white space. Returns the length or a negative errno. */
int sysfs_read(const struct sysfs *sysfs, char *buffer, size_t size, const char *format, ...)
	__attribute__((format(printf, 4, 5)));

#endif
