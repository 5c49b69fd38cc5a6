/* SPDX-License-Identifier: MIT */
/*
 * What a brief merge keeps of the ranks that it has read: their totals, and a bit for each. It is
 * the same however the hosts were dealt out to processes, and in whatever order they came.
 */
#ifndef PMCTL_LIB_RESULT_SUMMARY_H
#define PMCTL_LIB_RESULT_SUMMARY_H

#include "lib/result/rows/merge.h"
#include "lib/result/store/refusal.h"

struct rank_set {
	size_t word_count;
	uint64_t *words;
};

/* Where something first came: the lowest rank that has it, and its place there. */
struct first_seen {
	uint32_t rank; /* runs without one come last */
	uint32_t position;
};

struct summary_region {
	char *name;
	uint32_t group;
	struct first_seen first;
	struct job_totals totals;
};

/* An info row that holds words. */
struct summary_fact {
	char *group, *name, *event, *text;
	struct first_seen first;
};

/* The part of a summary that holds no pointer. */
struct summary_head {
	int32_t size; /* of the launch; -1 if unknown */
	uint32_t repeat; /* from 1 */
	bool repeated; /* a rank that was killed in its first run does not say so */
	bool had_skipped; /* a rank comes from a stored merge that skipped damaged files */
	uint64_t groups_hash;
	uint32_t file_rank; /* that of the file below */
	uint32_t files;
	struct census census;
};

/* One repeat of one launch. */
struct summary {
	struct summary_head head;
	char *job, *launch, *user;
	char *file; /* of the lowest rank; it will give the groups and the machine */
	struct rank_set ranks, repeated;
	void *region_tree;
	size_t region_count;
	struct summary_region **regions;
	size_t fact_count;
	struct summary_fact *facts; /* in the order that they were first seen */
};

/* Starts zeroed, but for diag. After an error it is good only for summaries_release(). */
struct summaries {
	struct diag *diag;
	size_t count;
	struct summary **list;
	struct skipped_files skipped;
};

/* Adds the result's runs, which must be all that their hosts have. It reorders them. */
int summaries_add(struct summaries *all, struct pmctl_result *hosts, bool from_directory);

/* Turns them into bytes for another process of the same program, which adds them to its own. */
void summaries_pack(const struct summaries *all, FILE *stream);
int summaries_unpack(struct summaries *all, FILE *stream);

/* Puts the repeats of each launch together, in their order. */
void summaries_sort(struct summaries *all);
bool summaries_of_one_launch(const struct summary *a, const struct summary *b);
void summaries_release(struct summaries *all);

/* run is one of the launch's. A skipped file may have been a rank, unless its size is known. */
int emit_summary(const struct sink *sink, struct summary *summary, const struct run *run,
		 const struct skipped_files *skipped);

/* The last of those rows: which ranks are missing or repeated. */
int emit_summary_ranks(const struct sink *sink, const struct summary *summary);

#endif
