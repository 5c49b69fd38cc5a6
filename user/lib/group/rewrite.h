/* SPDX-License-Identifier: MIT */
/* Changes to a group with resolved events, before it is compiled. */
#ifndef PMCTL_LIB_GROUP_REWRITE_H
#define PMCTL_LIB_GROUP_REWRITE_H

#include "lib/event/catalog.h"
#include "lib/group/group.h"

/* Replaces each event that is a formula over others (RETIRING, duration_time) with those. */
int group_expand_derived(struct catalog *catalog, struct group *group);

/*
 * Leaves out what this machine lacks and the group can do without: if-present events with the
 * metrics that need them, and the boxes in a sum over more than there are. Returns 0 or -ENOMEM.
 */
int group_drop_absent(struct group *group);

/* Adds another group's events and metrics, but for those that are there already. It empties part. */
int group_absorb(struct diag *diag, struct group *group, struct group *part);

#endif
