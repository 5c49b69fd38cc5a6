/* SPDX-License-Identifier: MIT */
/* What was counted, before any sum or formula. Rows and stored files derive from this. */
#ifndef PMCTL_LIB_RESULT_RESULT_H
#define PMCTL_LIB_RESULT_RESULT_H

#include "lib/base/notes.h"
#include "lib/group/group.h"
#include "lib/topology/topology.h"

/* What has been checked about a value: a bit per kind of reading.h. Zeroed, it proves nothing. */
struct evidence {
	uint8_t examined;
	uint8_t refuted;
};

/*
 * One event in one domain. The event's value is count.value times its scale and, for
 * a scaled reading, times enabled / running; coverage is running / enabled. A reading
 * with no time at all is fully covered.
 */
struct reading {
	uint32_t event; /* index in the group */
	enum pmctl_scope scope;
	/* The domain's, or a thread's id; -1 for a part of the total that has no row. */
	int32_t id;
	/* A CPU of the domain, or the one a thread stayed on; -1 if there is none. */
	int32_t cpu;
	/* On a hybrid CPU, the kind of core: a source index, for a row of its own. Else -1. */
	int32_t part;
	/* The best that it can be; result_add_section() lowers it to fit the evidence. */
	enum pmctl_status status;
	struct evidence evidence;
	note_set notes;
	struct count count;
	/*
	 * A share: count is this rank's part of the domain and adds up over ranks, and view
	 * is all that the domain counted meanwhile. Otherwise count is the whole domain,
	 * which other ranks may have seen too, and view is unused.
	 */
	bool share;
	struct count view;
	/* Time inside, where it is not the section's: a thread's, or a domain's. Else 0. */
	uint64_t time_ns;
	/* Of a device, whose id differs from rank to rank; NULL or empty if it has none. */
	const char *uuid;
};

/* One group in one region, or in the whole run, or in one interval of it. */
struct section {
	char *region; /* empty for the whole run */
	uint32_t group;
	uint64_t end_ns; /* of a timeline interval, from the start; else 0 */
	uint64_t time_ns; /* wall time, while the group was active */
	/*
	 * Wall time in all, if groups took turns in time slices; else 0. Readings then cover
	 * time_ns only, or their own: values are scaled up to this, and rates are not affected.
	 */
	uint64_t span_ns;
	/*
	 * This rank's part of time_ns: while n of a host's ranks are inside, each earns 1/n. So the
	 * parts add up to the time that any was inside. 0 if the ranks share no table.
	 */
	uint64_t earned_ns;
	uint64_t table_id; /* of the table in which it was earned */
	/*
	 * The first entry and the last exit; last_ns is 0 if they are unknown. Give them as
	 * monotonic_ns() does. A result keeps them from the start of its run.
	 */
	uint64_t first_ns, last_ns;
	uint64_t calls; /* regions only, summed over threads */
	uint32_t threads; /* regions only */
	note_set notes; /* notes on the section as a whole */
	enum pmctl_status status; /* of time and calls; as for a reading */
	struct evidence evidence;
	uint32_t reading_count;
	struct reading *readings;
};

/* Who measured what. */
struct origin {
	const char *host;
	const char *job; /* the launcher's or the user's key, else unique to the run */
	const char *share_key; /* those who have the same one split shared counts */
	const char *launch; /* tells two launches with one job key apart, or NULL */
	const char *batch; /* the batch job of which this launch is a step, or NULL */
	uint64_t start_ns; /* monotonic_ns() when counting began; 0 for now */
	int32_t rank; /* -1 without a launcher */
	int32_t ranks; /* in the job; -1 if unknown */
	char *const *command; /* NULL-terminated, or NULL */
	const char *backend; /* "module", "perf", "module+powercap", ..., "none" */
	const char *disabled; /* the components that are switched off, or NULL */
	const struct cpumask *cpus; /* the target's */
};

/* An empty result with copies of origin, the groups, the topology and the machine's constants. */
int result_new(struct host *host, const struct origin *origin, struct group *const *groups,
	       uint32_t group_count, struct pmctl_result **result);

/* See pmctl_result_load() and pmctl_result_load_with(). */
int result_load(struct diag *diag, const char *const paths[], size_t count, unsigned int flags,
		const struct pmctl_peers *peers, struct pmctl_result **result);

/* Appends a copy, with the statuses that its evidence bears out. Rows keep this order. */
int result_add_section(struct pmctl_result *result, const struct section *section);

/* Appends a sentence for the reader that belongs to no row, such as a limit that was hit. */
int result_add_message(struct pmctl_result *result, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

#endif
