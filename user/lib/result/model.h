/* SPDX-License-Identifier: MIT */
/*
 * The inside of a result: one or more runs, each as it was measured. Nothing is added up until
 * rows are asked for, so saving, loading and merging lose nothing.
 */
#ifndef PMCTL_LIB_RESULT_MODEL_H
#define PMCTL_LIB_RESULT_MODEL_H

#include <sys/types.h>

#include "lib/base/notes.h"
#include "lib/group/formula.h"
#include "lib/result/result.h"
#include "lib/result/arena.h"

/* A title is what rows call a thing: its name, made unique among its kind. */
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

struct metric_input {
	uint32_t event;
	bool optional;
};

struct stored_metric {
	const char *name;
	const char *unit;
	const char *formula;
	const char *error; /* empty if the formula compiles */
	const char *title;
	enum pmctl_quantity quantity;
	bool part; /* see struct pmctl_row */
	struct formula *compiled;
	uint32_t input_count;
	struct metric_input *inputs;
};

struct stored_group {
	const char *name;
	const char *summary;
	uint32_t event_count;
	struct stored_event *events;
	uint32_t metric_count;
	struct stored_metric *metrics;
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
	uint32_t cpu_limit;
	struct topology_cpu *cpus; /* one that is not present has -1 throughout */
};

struct stored_section {
	struct section head; /* its readings are NULL if they lie in the spill file */
	off_t offset;
	uint64_t event_limit; /* the highest event that a reading names, plus one */
};

/* What one pmctl process measured in one go. */
struct run {
	const char *id;
	const char *source; /* the file that it was loaded from */
	const char *file; /* the one that it had before it was merged */
	const char *host;
	const char *job;
	const char *backend;
	const char *disabled;
	const char *cpus;
	int32_t rank;
	int32_t ranks;
	uint32_t repeat; /* from 1; 0 if the measurement was not repeated */
	uint32_t word_count;
	const char **command;
	const struct machine *machine;
	struct group_set *groups;
	uint32_t section_count;
	struct stored_section *sections; /* intervals among them */
	uint32_t message_count;
	const char **messages;
	bool cut_off;
	struct cpumask pinned; /* where threads stayed inside regions */
	bool roamed; /* some thread did not stay */

	/* Set by result_arrange(). */
	uint32_t position; /* in the order of arrival */
	int32_t number; /* the rank, or in a merge one that stands in for it */
	uint32_t host_order;
	bool left_out; /* a second copy of a rank */
};

struct pmctl_result {
	struct arena arena;
	uint32_t run_count;
	struct run **runs; /* by repeat, then by rank */
	struct pmctl_result *baseline;
	struct pmctl_result_info info;
	/* Codes from a later release take the bits above those of this one. */
	uint32_t foreign_count;
	const char *foreign_notes[NOTE_SET_BITS];
	/* Loaded readings beyond a budget wait in a nameless file. */
	bool loaded;
	size_t resident_bytes;
	int spill;
	off_t spill_size;
};

/* result.c */
struct pmctl_result *result_empty(void);
struct run *result_begin_run(struct pmctl_result *result);
int run_add_message(struct run *run, const char *message);

/* The section's region must outlive the result; its readings are copied. */
int run_add_section(struct pmctl_result *result, struct run *run, const struct section *section);

/* Returns the readings, which may lie in *buffer: a heap block that it reuses. NULL on failure. */
const struct reading *section_readings(const struct pmctl_result *result,
				       const struct stored_section *section,
				       struct reading **buffer);

/* definition.c: gives titles, and compiles the formulas. */
void group_set_prepare(struct arena *arena, struct group_set *set);
bool group_sets_match(const struct group_set *a, const struct group_set *b);
const char *event_mode_name(enum event_mode mode);

/* arrange.c: sorts and numbers the runs, and fills in the info. */
int result_arrange(struct pmctl_result *result);

/* Brings the info of a result with one run up to date with its sections. */
void result_recount_cpus(struct pmctl_result *result);

/* How many runs, from the given one on, belong to the same repeat. */
uint32_t result_batch_size(const struct pmctl_result *result, uint32_t first);

/* A section of one run. */
struct member {
	const struct run *run;
	const struct stored_section *section;
	size_t position;
	size_t first; /* the least position among the members of this region and group */
};

/*
 * Lists the runs' sections, or their intervals: those of one region and group together, in
 * first-entry order, and within them by host. Returns how many; the caller frees *members.
 */
ssize_t members_list(struct run *const *runs, uint32_t run_count, bool intervals,
		     struct member **members);

/* How many members, from the given one on, have its region and group. */
size_t members_alike(const struct member *members, size_t count);

/* recover.c: gives a timeline that was cut off a total, from the intervals that it has. */
int run_recover(struct pmctl_result *result, struct run *run);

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
