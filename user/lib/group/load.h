/* SPDX-License-Identifier: MIT */
/* The ways to a group, beside those in group.h. */
#ifndef PMCTL_LIB_GROUP_LOAD_H
#define PMCTL_LIB_GROUP_LOAD_H

#include "lib/group/group.h"
#include "lib/group/search.h"

/* Reads, parses, resolves and compiles. */
int group_file_load(struct catalog *catalog, const struct group_file *file,
		    enum device_search devices, struct group **group);

/* Whether a name stands for A+B. A file may have a '+' in its name too. */
bool group_name_is_sum(const struct group_files *found, const char *name);

#endif
