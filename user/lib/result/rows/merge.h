/* SPDX-License-Identifier: MIT */
/* The rows of a job: per region its totals, each host's domains, and each rank's totals. */
#ifndef PMCTL_LIB_RESULT_MERGE_H
#define PMCTL_LIB_RESULT_MERGE_H

#include "lib/result/rows/job_time.h"
#include "lib/result/rows/section.h"

/* One row of a job's totals. It holds no pointer. */
struct job_total {
	struct value sum; /* over the hosts; of events only */
	struct stats over_ranks;
	char unit[32]; /* of an event, from a host that has it */
};

/*
 * One region and group, added up host by host. Starts zeroed. It does not grow with the hosts,
 * and once settled is the same in whatever order they were added and such sums combined.
 */
struct job_totals {
	uint64_t ranks;
	struct section_totals overall;
	struct busy_periods busy;
	uint32_t count;
	struct job_total *totals; /* as totals_new() orders them */
};

/* sources are the region and group on one host. group names the rows, and aggr is for scratch. */
int job_totals_add_host(struct job_totals *job, const struct stored_group *group, struct aggr *aggr,
			const struct pmctl_result *result, const struct run_section *sources,
			size_t count);
int job_totals_combine(struct job_totals *job, const struct job_totals *more);
void job_totals_settle(struct job_totals *job);
void job_totals_release(struct job_totals *job);

/*
 * run is one of the job's, for its machine and groups. missing says why some rank's part may be
 * lacking, or is 0. An unfinished rank may lack any region: it was saved before it got there.
 */
int emit_job_totals(const struct sink *sink, const struct job_totals *job, const struct run *run,
		    const char *region, uint32_t group, note_set missing);

/* runs are those of one repeat. */
int emit_merge(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count);

#endif
