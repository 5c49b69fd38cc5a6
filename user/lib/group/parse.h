/* SPDX-License-Identifier: MIT */
/* The group file format. Parsing knows nothing about the machine. */
#ifndef PMCTL_LIB_GROUP_PARSE_H
#define PMCTL_LIB_GROUP_PARSE_H

#include "lib/group/group.h"

#define GROUP_EVENTS_MAX 512
#define GROUP_METRICS_MAX 512
#define GROUP_NAME_BYTES_MAX 512 /* of a label, an event, or a metric with its unit */
#define GROUP_LINE_BYTES_MAX 16384

/* A group with no events or metrics, or NULL for lack of memory. */
struct group *group_new(const char *name, const char *origin);

/* Appends an event that has only a name so far; NULL for lack of memory. */
struct group_event *group_add_event(struct group *group, const char *label, const char *name);

void group_event_release(struct group_event *event);
void group_metric_release(struct group_metric *metric);

/*
 * Fills a new group from the bytes of its file. Events are left unresolved; one that the
 * file itself calls unsupported has the reason as its detail.
 */
int group_parse(struct catalog *catalog, struct group *group, const char *bytes, size_t size);

#endif
