/* SPDX-License-Identifier: MIT */
/* The rows of one region and group: totals first, then the domains. */
#ifndef PMCTL_LIB_RESULT_SECTION_H
#define PMCTL_LIB_RESULT_SECTION_H

#include "lib/result/rows/aggr.h"
#include "lib/result/rows/sink.h"

/* A section's totals are these, then each event with its parts, then the metrics. */
enum total_index {
	TOTAL_TIME,
	TOTAL_RUN_TIME,
	TOTAL_CALLS,
	TOTAL_THREADS,
	TOTAL_EVENTS,
};

uint32_t totals_count(const struct stored_group *group);

/* The rows of the totals, with no values yet. The caller frees them; NULL means no memory. */
struct exact_row *totals_new(const struct pmctl_row *row, const struct stored_group *group);
void totals_add_events(struct exact_row *totals, const struct stored_group *group,
		       const struct aggr *aggr);

/* Notes why a part of the job may be missing from the totals, unless that is 0. */
void section_totals_object(struct section_totals *overall, note_set missing);

/* Once all events are added: fills in the info rows and the metrics. */
int totals_finish(struct exact_row *totals, const struct stored_group *group,
		  const struct machine *machine, const struct section_totals *overall);

/* Gives the totals the values of one section, which is left in aggr. */
int totals_of_section(struct exact_row *totals, const struct stored_group *group, struct aggr *aggr,
		      const struct pmctl_result *result, const struct run_section *source);

int emit_totals(const struct sink *sink, const struct exact_row *totals,
		const struct stored_group *group);
int emit_domains(const struct sink *sink, const struct pmctl_row *row, struct aggr *aggr,
		 enum pmctl_scope finest);
int emit_section(const struct sink *sink, const struct pmctl_result *result,
		 const struct run_section *source);

#endif
