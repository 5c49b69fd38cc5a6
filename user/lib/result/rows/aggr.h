/* SPDX-License-Identifier: MIT */
/* The readings of one region and group on one host, added up by domain and in total. */
#ifndef PMCTL_LIB_RESULT_AGGR_H
#define PMCTL_LIB_RESULT_AGGR_H

#include "lib/result/rows/value.h"

/* One reading. Several for one domain add up. */
struct aggr_entry {
	struct value value;
	struct reading reading;
	const struct run_section *source;
	uint64_t time_ns; /* its own, or else its section's */
	bool time_is_short; /* it is that of several ranks, and not all have a share that tells */
};

/* What a section says besides its readings. Over ranks, times take the largest and counts add. */
struct section_totals {
	uint64_t time_ns;
	uint64_t span_ns; /* what time-sliced values were scaled up to; else 0 */
	uint64_t calls;
	uint64_t threads;
	enum pmctl_status status;
	note_set notes;
	/* Objections to the time, which touch only it and the metrics that use it. */
	note_set time_notes;
};

struct aggr_domain {
	int32_t id;
	struct value *values; /* by event; present where it has an entry here */
	/* By event: its entry of this scope with the most time. */
	const struct aggr_entry **longest;
};

/* All domains of one scope, with finer entries added into the domains that hold them. */
struct aggr_scope {
	bool built;
	uint32_t count;
	struct aggr_domain *domains;
	bool *unplaced; /* by event: it has a finer entry that lies in no one domain */
};

struct aggr {
	const struct stored_group *group;
	const struct machine *machine;
	struct section_totals overall;
	size_t entry_count;
	size_t entry_room; /* the most that it has held */
	struct aggr_entry *entries;
	struct reading *buffer;

	/* Valid after aggr_total(). */
	struct arena scratch;
	struct value *totals; /* by event */
	enum pmctl_scope *scopes; /* by event: the coarsest with an id, or PMCTL_SCOPE_TOTAL */
	struct aggr_scope by_scope[PMCTL_SCOPE_TOTAL];
};

/* Fills a zeroed or used aggr with sections of one host. */
int aggr_fill(struct aggr *aggr, const struct pmctl_result *result,
	      const struct run_section *sources, size_t count);

/*
 * For several ranks: leaves one entry per shared counter. Call it before aggr_total(). Ranks that
 * were unaware of each other took whole domains for their shares. No domain was busy for longer
 * than host_ns.
 */
void aggr_count_shared_once(struct aggr *aggr, bool unaware, uint64_t host_ns);

int aggr_total(struct aggr *aggr);

/* NULL without memory. */
const struct aggr_scope *aggr_by_scope(struct aggr *aggr, enum pmctl_scope scope);

/* The total of an event on one kind of core. */
struct value aggr_part(const struct aggr *aggr, uint32_t event, uint32_t part);

void aggr_release(struct aggr *aggr);

void section_totals_add(struct section_totals *sum, const struct section_totals *part);

#endif
