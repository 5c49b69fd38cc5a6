/* SPDX-License-Identifier: MIT */
/* Where group files are. */
#ifndef PMCTL_LIB_GROUP_SEARCH_H
#define PMCTL_LIB_GROUP_SEARCH_H

#include "lib/event/catalog.h"

#define BUILT_IN "built-in:"

struct group_file {
	char *name;
	/* a path; or BUILT_IN and a path for data_read() */
	char *origin;
	bool built_in;
	/* its directory's place in the search order, from 1; 0 if given by its path */
	uint32_t rank;
};

/* Sorted by name. Of names that differ only in letter case, the first in the search order. */
struct group_files {
	uint32_t count;
	struct group_file *files;
};

/* Finds this CPU's groups of that name, or with NULL all. Release the result after a failure too. */
int group_files_search(struct catalog *catalog, const char *name, struct group_files *found);

/* The one file at a path. Release the result after a failure too. */
int group_files_at(struct diag *diag, const char *path, struct group_files *found);

void group_files_release(struct group_files *found);

/* Whether a group's name is meant as a path. */
bool group_name_is_path(const char *name);

/* In any letter case; NULL if there is none. */
const struct group_file *group_files_find(const struct group_files *found, const char *name);

/* Fails with -ENOENT, suggesting a name and listing the others. */
int group_files_fail_unknown(struct catalog *catalog, const struct group_files *found,
			     const char *name);

#endif
