/* SPDX-License-Identifier: MIT */
/* Rows on their way out: their numbers are still exact, and not yet text. */
#ifndef PMCTL_LIB_RESULT_LINE_H
#define PMCTL_LIB_RESULT_LINE_H

#include "lib/result/sheet.h"

/* Of the row, only the fields up to stat, the unit, and the text of a row with no number. */
struct line {
	struct pmctl_row row;
	struct value value;
};

struct sink {
	int (*take)(const struct line *line, void *data);
	void *data;
};

/* line.c */

/* A total with no host, rank, region or group. */
struct pmctl_row row_blank(void);

/* The row of a section's totals in one run. */
struct pmctl_row row_of_member(const struct member *member);

int emit_stat(const struct sink *sink, const struct pmctl_row *row, enum pmctl_statistic statistic,
	      const struct value *value);

/* The value, and beside it the variants that it shows. */
int emit_value(const struct sink *sink, const struct pmctl_row *row, const struct value *value);

int emit_count(const struct sink *sink, struct pmctl_row row, const char *name, uint64_t count);

/* Lines by all that tells them apart, in a list that keeps neighbours together. */
struct tally {
	struct line line;
	struct spread spread;
	uint32_t sightings;
	struct tally *next;
};

struct line_table {
	void *tree;
	struct tally *first;
	struct tally *latest;
};

struct tally *line_table_find(const struct line_table *table, const struct line *line);

/* Finds the line, or adds a copy after the latest one; counts a sighting. NULL without memory. */
struct tally *line_table_add(struct line_table *table, const struct line *line);
void line_table_release(struct line_table *table);

/* section.c */

/* A section's totals in the order of their rows: info, events with their parts, then metrics. */
struct totals {
	uint32_t count;
	struct line *lines;
};

/* group is the one that names the lines; their values are left empty. */
int totals_new(struct totals *totals, const struct pmctl_row *row,
	       const struct stored_group *group);
void totals_add_events(struct totals *totals, const struct stored_group *group,
		       const struct sheet *sheet);

/* Once all events are added: fills in the info lines and the metrics. */
int totals_finish(struct totals *totals, const struct stored_group *group,
		  const struct machine *machine, const struct extent *extent);

/* All three steps for one section, which is left in the sheet. The caller frees the lines. */
int totals_of_member(struct totals *totals, struct sheet *sheet, const struct pmctl_result *result,
		     const struct member *member, const struct stored_group *group);

int emit_totals(const struct sink *sink, const struct totals *totals);
int emit_domains(const struct sink *sink, const struct pmctl_row *row, struct sheet *sheet,
		 enum pmctl_scope finest);
int emit_section(const struct sink *sink, const struct pmctl_result *result,
		 const struct member *member);

/* merge.c, facts.c: runs are those of one repeat. */
int emit_merge(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count);
int emit_facts(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count);

/* The last of those facts: which ranks are missing or repeated. */
int emit_rank_facts(const struct sink *sink, struct run *const *runs, uint32_t run_count);

/* Prints, unless stream is NULL, the ranks that are not there. Returns how many. */
uint64_t missing_ranks(struct run *const *runs, uint32_t run_count, FILE *stream);

/* rows.c: everything but intervals and the comparison. */
int emit_summary(const struct sink *sink, const struct pmctl_result *result);
int emit_batch(const struct sink *sink, const struct pmctl_result *result, uint32_t first);

/* The two halves of pmctl_result_rows(). */
int interval_rows(const struct pmctl_result *result, const struct run *run,
		  const struct stored_section *section, pmctl_row_fn visit, void *data);
int summary_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data);

#define NOTE_CODE_MAX 47
#define NOTE_MAX (NOTE_SET_BITS * (NOTE_CODE_MAX + 1))

/* Writes the codes of a set of notes, separated by spaces. Returns note. */
const char *notes_format(const struct pmctl_result *result, note_set notes, char note[NOTE_MAX]);

/* repeats.c, compare.c */
int emit_repeats(const struct sink *sink, const struct pmctl_result *result);
int emit_comparison(const struct sink *sink, const struct pmctl_result *result);

#endif
