/* SPDX-License-Identifier: MIT */
/*
 * The library hands out one value at a time, but a table or a picture needs many at once. A block
 * holds all the values of one region and group, or of one interval of them.
 */
#ifndef PMCTL_CLI_OUTPUT_BLOCK_H
#define PMCTL_CLI_OUTPUT_BLOCK_H

#include "cli/output/legend.h"

#define CELL_TEXT_MAX 40
#define CELL_DIGITS 6
#define SCOPE_COUNT (PMCTL_SCOPE_TOTAL + 1)

/* Nobody reads more rows of one scope; CSV and JSON have them all. */
#define SUBTOTALS_MAX 1024

/* Those of a later library are passed over. */
#define STATISTIC_COUNT (PMCTL_STAT_CHANGE_HIGH + 1)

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
	enum pmctl_quantity type;
	bool part; /* of another metric, as "Energy L2" is of "Energy total" */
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
	int32_t cpu; /* that a thread was pinned to, else -1 */
	size_t count;
	struct cell (*cells)[2]; /* by quantity: the value, and its view or upper bound */
};

struct block {
	const struct pmctl_result_info *info; /* of its result */
	char *region;
	char *group;
	double time_s; /* the end of an interval, else NaN */
	double wall_time_s; /* the same in seconds since 1970; NaN if unknown */
	int32_t rank; /* of an interval */
	size_t quantity_count;
	struct quantity *quantities;
	size_t subtotal_count;
	struct subtotal *subtotals;
	size_t subtotals_in[SCOPE_COUNT]; /* with those that are too many to keep */
};

/* Sorts rows into blocks, and into the legend. Starts zeroed, but for the first three members. */
struct row_grouper {
	void (*take)(struct block *block, void *data); /* gets each complete block, to own */
	void *data;
	bool group_digits; /* as in 1,000,000 */
	struct legend legend;
	const struct pmctl_result_info *info;
	bool intervals_only, totals_only;
	struct block *block; /* the one that is being filled */
	size_t quantity; /* the index of the latest total's */
	struct subtotal latest; /* of the latest row, whether it is kept or not; it has no cells */
};

/*
 * Hands over all blocks of the result, or only those of its intervals. Of results side by side,
 * those of each come first, without their intervals, and then those of their sum.
 */
int row_grouper_walk(struct row_grouper *grouper, const struct pmctl_result *result,
		     bool intervals_only);

void block_free(struct block *block);

/* Keeps only the totals. */
void block_drop_subtotals(struct block *block);

/* Whether they are of one region and group. */
bool block_same_subject(const struct block *a, const struct block *b);

/* "Region R, group G", or for a whole run "Group G". Not escaped. */
void block_print_subject(const struct block *block, FILE *stream);

bool block_has_metrics(const struct block *block);

/* The total of an info row, such as "time"; NULL if it has no value. */
const struct cell *block_info(const struct block *block, const char *name);

/* The seconds that its amounts go with: "run_time" where groups took turns, else "time"; or NULL. */
const struct quantity *block_time(const struct block *block);

/* The quantity of that kind and title; NULL if the block lacks it. */
const struct quantity *block_find(const struct block *block, const struct quantity *like);

/*
 * Whether it is one of those that sum up the block: a metric that is no part of another, a part
 * whose whole has no value, or an event of a group without metrics.
 */
bool block_is_headline(const struct block *block, const struct quantity *quantity);

/* The first headline in J that has a value; NULL if there is none. */
const struct quantity *block_energy(const struct block *block);

/* What stands for one of several results side by side, or for their sum. */
const char *result_label(const struct pmctl_result_info *info);

/* The size of a result's job, in ranks or else in CPUs. */
uint32_t result_size(const struct pmctl_result_info *info, bool in_ranks);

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

/* At least that many significant digits; no exponent unless the number is extreme. Returns text. */
const char *cell_round(double value, int digits, bool group_digits, char text[CELL_TEXT_MAX]);

/* The change from the baseline, or a limit of its interval, in percent; NaN if there is none. */
double quantity_change(const struct quantity *quantity, enum pmctl_statistic statistic);

/* Whether the 95% interval of its change is known, and includes zero. */
bool quantity_within_noise(const struct quantity *quantity);

#endif
