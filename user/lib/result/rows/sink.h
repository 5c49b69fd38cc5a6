/* SPDX-License-Identifier: MIT */
/* Rows on their way out: their numbers are still exact, and not yet text. */
#ifndef PMCTL_LIB_RESULT_SINK_H
#define PMCTL_LIB_RESULT_SINK_H

#include "lib/result/rows/value.h"

/* The row lacks what the value holds. It has a text only if it has no number. */
struct exact_row {
	struct pmctl_row row;
	struct value value;
	/* Of a mean over repeated runs: how many, and their standard deviation. */
	uint32_t runs;
	double deviation;
};

/* A nonzero return stops the rows. */
struct sink {
	int (*take)(const struct exact_row *exact, void *data);
	void *data;
};

/* The CSV's word for it; NULL past the last one. */
const char *statistic_name(enum pmctl_statistic statistic);

/* An info total with no host, rank, region or group. */
struct pmctl_row row_blank(void);

/* The row of a section's totals in one run. */
struct pmctl_row row_of_section(const struct run_section *source);

int emit_stat(const struct sink *sink, const struct pmctl_row *row, enum pmctl_statistic statistic,
	      const struct value *value);

/* The value, and beside it the variants that it shows. */
int emit_value(const struct sink *sink, const struct pmctl_row *row, const struct value *value);

int emit_count(const struct sink *sink, struct pmctl_row row, const char *name, uint64_t count);
int emit_text(const struct sink *sink, struct pmctl_row row, const char *name, const char *text);

/* A row of a table, with the values that it was seen with. */
struct row_stats {
	struct exact_row exact;
	struct stats stats;
	uint32_t sightings;
	struct row_stats *next;
};

/* Rows by all that tells them apart, in a list that keeps neighbours together. Starts zeroed. */
struct row_table {
	void *tree;
	struct row_stats *first;
	struct row_stats *latest;
};

struct row_stats *row_table_find(const struct row_table *table, const struct exact_row *exact);

/*
 * Finds the row, or adds a copy with texts of its own after the latest one; counts a sighting.
 * NULL without memory.
 */
struct row_stats *row_table_add(struct row_table *table, const struct exact_row *exact);
void row_table_release(struct row_table *table);

/* Gives the result an empty table in place of the rows of its runs, and a sink that fills it. */
int result_keep_rows(struct pmctl_result *result, struct sink *sink);

#endif
