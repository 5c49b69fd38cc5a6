/* SPDX-License-Identifier: MIT */
/*
 * The inside of a result: one or more runs, each as it was measured. Nothing is added up until
 * rows are asked for, so saving, loading and merging lose nothing.
 */
#ifndef PMCTL_LIB_RESULT_MODEL_H
#define PMCTL_LIB_RESULT_MODEL_H

#include <sys/types.h>

#include "lib/base/notes.h"
#include "lib/result/result.h"
#include "lib/result/model/arena.h"

/*
 * What an event was on the run's host. A title is what rows call a thing: its name, made unique
 * among its kind.
 */
struct stored_event {
	const char *label;
	const char *name;
	const char *unit;
	const char *detail;
	double scale;
	enum pmctl_scope scope;
	enum event_mode mode;
	bool supported;
	note_set notes;
	uint32_t part_count;
	const char **parts; /* the PMUs of a hybrid CPU */
	const char *title;
	const char *mode_title;
	const char **part_titles;
};

/* A group as one run measured it. Its metrics are those of the group's one definition. */
struct stored_group {
	const char *name;
	const char *summary;
	uint32_t event_count;
	struct stored_event *events;
	const struct group *definition;
	bool *part_metrics; /* by metric: see struct pmctl_row's part */
	const char *title;
};

struct group_set {
	uint32_t count;
	struct stored_group *groups;
};

struct machine {
	const char *cpu_model;
	const char *reserved; /* a list of the CPUs that no job runs on: offline, or the OS's */
	bool a64fx;
	/* NaN where unknown. */
	double clock_hz;
	double sockets;
	double nodes;
	double sve_bits;
	double usual_hz; /* of this model, for where the OS states no clock */
	double flops_per_cycle;
	double cmg_bandwidth;
	uint32_t cpu_limit;
	struct topology_cpu *cpus; /* one that is not present has -1 throughout */
};

struct stored_section {
	struct section head; /* its readings are NULL if they lie in the spill file */
	off_t offset;
	uint64_t event_limit; /* the highest event that a reading names, plus one */
};

/* A GPU or the like. Ranks number a host's devices each in their own way. */
struct run_device {
	const char *uuid;
	int32_t id; /* the run's own until runs_arrange(), and then the host's */
};

/* What one pmctl process measured in one go. */
struct run {
	const char *id;
	const char *source; /* the file that it was loaded from */
	const char *file; /* the one that it had before it was merged */
	const char *host;
	const char *job;
	const char *launch;
	const char *batch;
	const char *user;
	const char *backend;
	const char *disabled;
	const char *cpus;
	int32_t rank;
	int32_t ranks;
	uint32_t repeat; /* from 1; 0 if the measurement was not repeated */
	uint32_t word_count;
	const char **command;
	uint32_t setting_count;
	const char **settings; /* OMP_NAME=value */
	double start_s; /* since 1970; NaN in the files of release 1.0.0 */
	uint64_t start_ns; /* the same instant by monotonic_ns(); not stored */
	uint64_t elapsed_ns; /* from then until it was read */
	int32_t exit_status; /* -1 if unknown */
	uint32_t signal;
	bool unfinished;
	uint32_t skipped_files; /* damaged ones that lay beside it, and may have been ranks */
	const struct machine *machine;
	struct group_set *groups;
	uint32_t section_count;
	struct stored_section *sections; /* intervals among them */
	uint32_t message_count;
	const char **messages;
	bool cut_off;
	struct cpumask pinned; /* where threads stayed inside regions */
	bool roamed; /* some thread did not stay */
	uint32_t device_count;
	struct run_device *devices;
	/* The first run of its file, which names the launch; later repeats have other keys. */
	const struct run *opening;

	/* Set by runs_arrange(). */
	uint32_t position; /* in the order of arrival */
	int32_t number; /* the rank, or in a merge one that stands in for it */
	uint32_t host_order;
	bool left_out; /* a second copy of a rank */
};

struct pmctl_result {
	struct diag *diag; /* the context's */
	struct arena arena;
	uint32_t run_count;
	struct run **runs; /* by repeat, then by rank */
	struct pmctl_result *baseline;
	struct pmctl_result_info info;
	double end_s; /* of its last run, like info.start_s; 0 if unknown */
	char abnormal_end[256];
	bool brief;
	/* If not NULL, its rows: they were worked out from more runs than it keeps. */
	struct row_table *rows;
	/* Codes from a later release take the bits above those of this one. */
	uint32_t foreign_count;
	const char *foreign_notes[NOTE_SET_BITS];
	/* Loaded readings beyond a budget wait in a nameless file. */
	bool loaded;
	size_t resident_bytes;
	int spill;
	off_t spill_size;
};

/* ---- result.c ---- */

struct pmctl_result *result_empty(struct diag *diag);
struct run *result_begin_run(struct pmctl_result *result);
int run_add_message(struct run *run, const char *message);

/* The section's texts must outlive the result; its readings are copied. */
int run_add_section(struct pmctl_result *result, struct run *run, const struct section *section);

/* A section of one run. */
struct run_section {
	const struct run *run;
	const struct stored_section *stored;
	size_t position;
	size_t first; /* the least position among the sections of this region and group */
};

static inline const struct stored_group *run_section_group(const struct run_section *source)
{
	return &source->run->groups->groups[source->stored->head.group];
}

/*
 * Gives the section as it is to be shown and saved. Its readings may lie in *buffer, a heap block
 * that later calls reuse.
 */
int run_section_read(const struct pmctl_result *result, const struct run_section *source,
		     struct reading **buffer, struct section *section);

#define NOTE_CODE_MAX 47
#define NOTE_MAX (NOTE_SET_BITS * (NOTE_CODE_MAX + 1))

/* Each result numbers the codes of later releases in its own way, so only these may leave it. */
#define KNOWN_NOTES (NOTE_BIT(NOTE_COUNT) - 1)

/* Writes the codes of a set of notes, separated by spaces. Returns note. */
const char *notes_format(const struct pmctl_result *result, note_set notes, char note[NOTE_MAX]);

/* ---- definition.c ---- */

/* Takes over a reference to a compiled group, which may be NULL for lack of memory. */
const struct group *arena_own_group(struct arena *arena, struct group *group);

/* Gives the groups and their events titles. */
void group_set_prepare(struct arena *arena, struct group_set *set);

/* A set of the groups of both, which must outlive it. NULL without memory. */
struct group_set *group_sets_join(struct arena *arena, const struct group_set *a,
				  const struct group_set *b);
bool group_sets_match(const struct group_set *a, const struct group_set *b);

/* Differs between sets whose rows of totals differ. */
uint64_t group_set_hash(const struct group_set *set);

enum pmctl_quantity metric_quantity(const char *name, const char *unit);
const char *event_mode_name(enum event_mode mode);

/* ---- arrange.c ---- */

/* Sorts the runs of one launch, and numbers their ranks, hosts and devices. */
int runs_arrange(struct run **runs, uint32_t count);

/* How many of these arranged runs belong to the first one's repeat. */
uint32_t runs_in_repeat(struct run *const *runs, uint32_t count);

/* The same runs, those of each host together; the caller frees the array. NULL without memory. */
struct run **runs_by_host(struct run *const *runs, uint32_t count);
uint32_t runs_on_host(struct run *const *runs, uint32_t count);

/*
 * Lists the runs' sections, or their intervals: those of one region and group together, in
 * first-entry order, and within them by host. Returns how many; the caller frees *sections.
 */
ssize_t run_sections_list(struct run *const *runs, uint32_t run_count, bool intervals,
			  struct run_section **sections);

/* How many of them have the first one's region and group. */
size_t run_sections_alike(const struct run_section *sources, size_t count);

/* How many have its host too. */
size_t run_sections_on_host(const struct run_section *sources, size_t count);

/* ---- census.c ---- */

/* Where some runs took place, when, and how they ended. It holds no pointer. */
struct census {
	uint32_t runs;
	uint32_t hosts, cpus, cores, cmgs;
	double start_s, end_s; /* 0 if unknown */
	uint32_t failed, unfinished; /* of the runs */
	uint32_t any_signal; /* the highest that ended a run, or 0 */
	/* The lowest rank that failed or, if none did, the lowest of all. */
	int32_t rank;
	int32_t exit_status;
	uint32_t signal;
};

int census_take(struct census *census, struct run *const *runs, uint32_t count);

/* Adds runs on other hosts. */
void census_add(struct census *sum, const struct census *more);

/* Copies it to the result's info, whose merged_ranks must be right already. */
int result_set_census(struct pmctl_result *result, const struct census *census);

/* An info that knows nothing. */
struct pmctl_result_info result_info_blank(void);

/* Arranges the runs, and fills in the info. */
int result_arrange(struct pmctl_result *result);

/* Brings the info up to date with the runs' sections and ends. */
int result_recount(struct pmctl_result *result);

static inline int32_t machine_domain(const struct machine *machine, enum pmctl_scope scope,
				     int32_t cpu)
{
	if (scope < PMCTL_SCOPE_CPU || scope > PMCTL_SCOPE_SYSTEM || cpu < 0 ||
	    (uint32_t)cpu >= machine->cpu_limit)
		return -1;
	return machine->cpus[cpu].domain[scope];
}

/* For qsort() and its kin. */
#define ORDER(a, b) (((a) > (b)) - ((a) < (b)))

#endif
