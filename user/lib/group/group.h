/* SPDX-License-Identifier: MIT */
/*
 * Events that are measured together, and the metrics derived from them. Once it is compiled, a
 * group's definition no longer changes, and sessions and results share it.
 */
#ifndef PMCTL_LIB_GROUP_GROUP_H
#define PMCTL_LIB_GROUP_GROUP_H

#include <stdatomic.h>

#include "lib/event/event.h"
#include "lib/group/formula.h"

#define GROUP_EVENTS_MAX 512
#define GROUP_METRICS_MAX 512
#define GROUP_NAME_BYTES_MAX 512 /* of a label, an event, a metric or a unit */

struct catalog;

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

struct formula_input {
	uint32_t event;
	bool optional; /* see FORMULA_OPTIONAL */
};

struct group_metric {
	char *name; /* without the unit; a repeated one is "Name (2)" */
	char *unit; /* without brackets; empty if none */
	char *formula;
	/* NULL, or why the formula does not compile, as "FILE:LINE:COLUMN: ...". */
	char *error;

	/* From group_compile(), unless there is an error. */
	struct formula *compiled;
	uint32_t input_count;
	struct formula_input *inputs;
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
	atomic_uint other_owners;
};

/*
 * Finds a group by name, in any letter case, or by path; NULL is the default group, and A+B has
 * the events and metrics of both. An event that does not resolve stays in the group, unsupported,
 * with a detail.
 */
int group_load(struct catalog *catalog, const char *name, struct group **group);

/* The group for an -e list. Here an unknown event is an error. */
int group_from_events(struct catalog *catalog, const char *list, struct group **group);

/* Each owner calls group_free(), and the last one frees it. */
struct group *group_get(struct group *group);
void group_free(struct group *group);

/* ---- Making a group. Calls return NULL or -ENOMEM for lack of memory. ---- */

struct group *group_new(const char *name, const char *origin);
int group_rename(struct group *group, const char *name);

/* The event has only a name so far. error may be NULL or empty. */
struct group_event *group_add_event(struct group *group, const char *label, const char *name);
int group_add_metric(struct group *group, const char *name, const char *unit, const char *formula,
		     const char *error);

/* Those behind it move up. */
void group_remove_event(struct group *group, uint32_t index);
void group_remove_metric(struct group *group, uint32_t index);

/* The index of the event with this label, or -1. */
int32_t group_find_label(const struct group *group, const char *label);

/* The last step. A formula that does not compile becomes its metric's error. */
int group_compile(struct group *group);

#endif
