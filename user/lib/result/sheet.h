/* SPDX-License-Identifier: MIT */
/* The readings of one region and group on one host, added up by domain and in total. */
#ifndef PMCTL_LIB_RESULT_SHEET_H
#define PMCTL_LIB_RESULT_SHEET_H

#include "lib/result/value.h"

/* One reading. Several for one domain add up. */
struct cell {
	struct value value;
	struct reading reading;
	const struct member *member;
	uint64_t time_ns; /* its own, or else its section's */
};

/* What a section says besides its readings. Over ranks, times take the largest and counts add. */
struct extent {
	uint64_t time_ns;
	uint64_t span_ns; /* what time-sliced values were scaled up to; else 0 */
	uint64_t calls;
	uint64_t threads;
	enum pmctl_status status;
	note_set notes;
	note_set time_notes; /* only for the time, and for the metrics that use it */
};

struct domain {
	int32_t id;
	struct value *values; /* by event; present where it has a cell here */
	struct cell const **longest; /* by event: its cell of this scope with the most time */
};

/* All domains of one scope, with finer cells added into the domains that hold them. */
struct layer {
	bool built;
	uint32_t count;
	struct domain *domains;
	bool *unplaced; /* by event: it has a finer cell that lies in no one domain */
};

struct sheet {
	const struct stored_group *group;
	const struct machine *machine;
	struct extent extent;
	size_t cell_count;
	size_t cell_capacity;
	struct cell *cells;
	struct reading *buffer;

	/* Valid after sheet_total(). */
	struct arena scratch;
	struct value *totals; /* by event */
	enum pmctl_scope *scopes; /* by event: the coarsest with an id, or PMCTL_SCOPE_TOTAL */
	struct layer layers[PMCTL_SCOPE_TOTAL];
};

/* Fills a zeroed or used sheet with sections of one host. */
int sheet_fill(struct sheet *sheet, const struct pmctl_result *result, const struct member *members,
	       size_t count);

/* For several ranks: leaves one cell per shared counter. Call it before sheet_total(). */
void sheet_count_shared_once(struct sheet *sheet);

int sheet_total(struct sheet *sheet);

/* NULL without memory. */
const struct layer *sheet_layer(struct sheet *sheet, enum pmctl_scope scope);

/* The total of an event on one kind of core. */
struct value sheet_part(const struct sheet *sheet, uint32_t event, uint32_t part);

void sheet_release(struct sheet *sheet);

void extent_add(struct extent *sum, const struct extent *part);

/* metric.c */

/* values are by event. */
struct value metric_evaluate(const struct stored_metric *metric, const struct machine *machine,
			     const struct value *values, const struct extent *extent);

/* The scope at which a metric has rows besides its total; else PMCTL_SCOPE_TOTAL. */
enum pmctl_scope metric_scope(const struct stored_metric *metric, struct sheet *sheet);

/* Not present if none of its inputs was counted there. */
struct value metric_evaluate_in(const struct stored_metric *metric, const struct sheet *sheet,
				enum pmctl_scope scope, const struct domain *domain);

#endif
