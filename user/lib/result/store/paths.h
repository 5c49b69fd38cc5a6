/* SPDX-License-Identifier: MIT */
/* Finds the result files under the paths that the user gave. */
#ifndef PMCTL_LIB_RESULT_PATHS_H
#define PMCTL_LIB_RESULT_PATHS_H

#include <stdbool.h>
#include <stddef.h>

#include "lib/base/diag.h"

struct result_path {
	char *path;
	char *host; /* only in a list by host; empty if it is unknown */
	bool found; /* in a directory, and not named by the user */
	bool directory; /* only in a list by host: it stands for all the files beneath it */
};

/* Starts zeroed, but for the first two members. */
struct result_paths {
	struct diag *diag;
	/* Each entry has its host, and a host's own directory is one entry and is not read. */
	bool by_host;
	size_t count;
	struct result_path *paths;
};

bool path_is_directory(const char *path);

/* Adds a file, or what lies beneath a directory: all *.json and *.json.gz that are not hidden. */
int result_paths_add(struct result_paths *list, const char *path);

/* Adds the files that an entry of a list by host stands for. */
int result_paths_expand(struct result_paths *list, const struct result_path *entry);

/* Puts the entries of each host together. */
void result_paths_sort(struct result_paths *list);
void result_paths_release(struct result_paths *list);

#endif
