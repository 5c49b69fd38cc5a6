/* SPDX-License-Identifier: MIT */
/* The event tables and groups that ship with pmctl, by their paths under user/data. */
#ifndef PMCTL_LIB_BASE_DATA_H
#define PMCTL_LIB_BASE_DATA_H

#include <limits.h>
#include <stddef.h>

/* Returns the length, or a negative errno. The caller frees *text, which ends in a NUL. */
long data_read(const char *path, char **text);

/*
 * Calls visit with each name in a directory, sorted. A nonzero return stops the
 * walk and becomes its result. A missing directory is empty.
 */
int data_list(const char *directory, int (*visit)(const char *name, void *data), void *data);

/* The path of a file that is named from the library's directory; -ENOENT in a static build. */
int data_library_path(const char *name, char path[PATH_MAX]);

#endif
