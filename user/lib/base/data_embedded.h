/* SPDX-License-Identifier: MIT */
/* user/data as a table, which packaging/embed-data writes for static builds. */
#ifndef PMCTL_LIB_BASE_DATA_EMBEDDED_H
#define PMCTL_LIB_BASE_DATA_EMBEDDED_H

#include <stddef.h>

struct embedded_file {
	const char *path;
	const char *text; /* NULL for a directory */
	size_t length;
};

/* Sorted by path, and ended by a NULL one. */
extern const struct embedded_file embedded_files[];

#endif
