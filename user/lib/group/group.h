/* SPDX-License-Identifier: MIT */
/* Events that are measured together, and the metrics derived from them. */
#ifndef PMCTL_LIB_GROUP_GROUP_H
#define PMCTL_LIB_GROUP_GROUP_H

#include "lib/event/event.h"

enum event_condition {
	EVENT_ALWAYS,
	EVENT_IF_PRESENT, /* left out, with the metrics that need it, where the machine lacks it */
	EVENT_IMPOSSIBLE, /* the file says that this CPU has no such event, and why */
};

struct group_event {
	char *label; /* its name in formulas */
	struct event event;
	enum event_condition condition;
	bool unknown; /* its name did not resolve */
	uint32_t line; /* of its name in the file */
	uint32_t column;
};

struct group_metric {
	char *name; /* without the unit */
	char *unit; /* without brackets; empty if none */
	char *formula;
	/* NULL, or why the formula does not compile, as "FILE:LINE:COLUMN: ...". */
	char *error;
};

struct group {
	char *name;
	char *origin; /* the file; empty for an event list */
	char *summary;
	char *description;
	bool needs_smt_off;
	uint32_t event_count;
	struct group_event *events;
	uint32_t metric_count;
	struct group_metric *metrics;
};

/*
 * Finds a group by name, in any letter case, or by path; NULL is the default group.
 * An event that does not resolve stays in the group, unsupported, with a detail.
 */
int group_load(struct catalog *catalog, const char *name, struct group **group);

/* The group for an -e list. Here an unknown event is an error. */
int group_from_events(struct catalog *catalog, const char *list, struct group **group);

void group_free(struct group *group);

#endif
