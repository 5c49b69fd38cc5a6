/* SPDX-License-Identifier: MIT */
/*
 * How long a job was inside a region: the time that any of its ranks was. Rates are divided by it.
 *
 * A host's time is the sum of what its ranks earned in their table, and the job's is the longest
 * host's. The instants of first entry and last exit can prove either too short.
 */
#ifndef PMCTL_LIB_RESULT_JOB_TIME_H
#define PMCTL_LIB_RESULT_JOB_TIME_H

#include "lib/result/rows/aggr.h"

/* From a first entry to a last exit by the wall clock, with no gap between ranks' or hosts'. */
struct busy_period {
	uint64_t first_ns, last_ns;
	uint64_t longest_ns; /* the most that one of them was inside */
	uint64_t inside_ns; /* added up over them */
	uint64_t outside_ns; /* likewise, between their own first entries and last exits */
};

/* Starts zeroed. What it holds does not depend on the order in which periods were added. */
struct busy_periods {
	uint32_t count;
	struct busy_period *periods; /* disjoint, ascending */
};

int busy_periods_add(struct busy_periods *busy, struct busy_period period);

struct host_time {
	uint64_t time_ns; /* at least the longest rank's */
	note_set objections;
	bool from_table; /* the ranks earned it between them, so it is exact */
	bool unaware; /* the ranks may have been inside together, and no table shows it */
	struct busy_period period; /* last_ns is 0 if it is unknown */
};

/* sources are one region and group on one host. */
int host_time_find(struct host_time *host, const struct run_section *sources, size_t count);

/* Puts it in the host's totals, once aggr_count_shared_once() has given each domain its time. */
void host_time_apply(const struct host_time *host, struct aggr *aggr, size_t ranks);

/* Raises the job's time, the longest host's, if the hosts' periods prove it too short. */
void job_time_check(struct section_totals *job, const struct busy_periods *hosts);

#endif
