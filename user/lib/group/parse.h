/* SPDX-License-Identifier: MIT */
/* The group file format. Parsing knows nothing about the machine. */
#ifndef PMCTL_LIB_GROUP_PARSE_H
#define PMCTL_LIB_GROUP_PARSE_H

#include "lib/group/group.h"

#define GROUP_LINE_BYTES_MAX 16384

/*
 * Fills a new group from the bytes of its file. Events are left unresolved; one that the
 * file itself calls unsupported has the reason as its detail.
 */
int group_parse(struct diag *diag, struct group *group, const char *bytes, size_t size);

#endif
