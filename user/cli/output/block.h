/* SPDX-License-Identifier: MIT */
/*
 * The library hands out one value at a time, but a table or a picture needs many at once. A block
 * holds all the values of one region and group, or of one interval of them.
 */
#ifndef PMCTL_CLI_OUTPUT_BLOCK_H
#define PMCTL_CLI_OUTPUT_BLOCK_H

#include "cli/output/legend.h"

#define CELL_TEXT_MAX 32
#define SCOPE_COUNT (PMCTL_SCOPE_TOTAL + 1)

/* Nobody reads more rows of one scope; CSV and JSON have them all. */
#define SUBTOTALS_MAX 1024

#ifndef PMCTL_HAS_STATISTIC
enum pmctl_statistic {
	PMCTL_STAT_VALUE,
	PMCTL_STAT_VIEW,
	PMCTL_STAT_RAW,
	PMCTL_STAT_MIN,
	PMCTL_STAT_MEAN,
	PMCTL_STAT_MAX,
	PMCTL_STAT_STDDEV,
	PMCTL_STAT_BASELINE,
	PMCTL_STAT_CHANGE,
};
#endif

#define STATISTIC_COUNT (PMCTL_STAT_CHANGE + 1)

/* One value. */
struct cell {
	bool present;
	enum pmctl_status status;
	double value; /* NaN if there is none */
	double coverage;
	uint64_t notes; /* a bit per code of the legend */
	char text[CELL_TEXT_MAX]; /* rounded for reading, or else the status */
};

/* An event, a metric, or an info row that holds a number. */
struct quantity {
	enum pmctl_row_kind kind;
	bool amount, rate, runtime;
	char *name;
	char *unit;
	char *title; /* "Name [unit]" */
	struct cell totals[STATISTIC_COUNT];
};

/* The values of one domain or, with the scope total, of one rank of a merge. */
struct subtotal {
	char *host;
	int32_t rank;
	enum pmctl_scope scope;
	int32_t id;
	size_t count;
	struct cell (*cells)[2]; /* by quantity: the value, and its view or upper bound */
};

struct block {
	char *region;
	char *group;
	double time_s; /* the end of an interval, else NaN */
	int32_t rank; /* of an interval */
	size_t quantity_count;
	struct quantity *quantities;
	size_t subtotal_count;
	struct subtotal *subtotals;
	size_t subtotals_in[SCOPE_COUNT]; /* with those that are too many to keep */
};

/* Sorts rows into blocks, and into the legend. Starts zeroed, but for the first two members. */
struct row_grouper {
	void (*take)(struct block *block, void *data); /* gets each complete block, to own */
	void *data;
	struct legend legend;
	const struct pmctl_result_info *info;
	bool intervals_only;
	struct block *block; /* the one that is being filled */
	struct subtotal latest; /* of the latest row, whether it is kept or not; it has no cells */
};

/* Hands over all blocks of the result, or only those of its intervals. */
int row_grouper_walk(struct row_grouper *grouper, const struct pmctl_result *result,
		     bool intervals_only);

void block_free(struct block *block);

/* Keeps only the totals. */
void block_drop_subtotals(struct block *block);

bool block_has_metrics(const struct block *block);

/* The total of an info row, such as "time"; NULL if it has no value. */
const struct cell *block_info(const struct block *block, const char *name);

/* The blocks of a result, in its order. Starts zeroed. */
struct block_list {
	size_t count;
	struct block **items;
};

/* Takes over the block. */
void block_list_add(struct block_list *list, struct block *block);
void block_list_release(struct block_list *list);

/* The value of the quantity with that index, or what stands beside it; NULL if there is none. */
const struct cell *subtotal_cell(const struct subtotal *subtotal, size_t quantity, bool beside);

/* Such as "cmg 2". The caller frees it. */
char *subtotal_label(const struct subtotal *subtotal, bool with_host);

/* What follows an inexact value where there is no room for its status. The legend explains it. */
const char *cell_mark(const struct cell *cell, struct legend *legend);

/* Six significant digits, with no exponent unless the number is extreme. Returns text. */
const char *cell_round(double value, char text[CELL_TEXT_MAX]);

#endif
