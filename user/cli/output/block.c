// SPDX-License-Identifier: MIT
#include "cli/output/block.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

/* A larger count is exact only in the row's text, which is shown if it fits with its commas. */
#define EXACT_MAX 0x1p53
#define COUNT_DIGITS_MAX (CELL_TEXT_MAX * 3 / 4 - 1)

/* ---- Cells ---- */

/* Puts commas into the whole part. The text must have room for them. */
static void insert_commas(char *text)
{
	char *digits = text + (text[0] == '-');
	size_t length = strspn(digits, "0123456789");

	while (length > 3) {
		length -= 3;
		memmove(digits + length + 1, digits + length, strlen(digits + length) + 1);
		digits[length] = ',';
	}
}

const char *cell_round(double value, int digits, bool group_digits, char text[CELL_TEXT_MAX])
{
	const double size = fabs(value);

	if (size >= pow(10, digits - 1) && size < 1e18)
		snprintf(text, CELL_TEXT_MAX, "%.0f", value);
	else
		snprintf(text, CELL_TEXT_MAX, "%.*g", digits, value);
	if (group_digits)
		insert_commas(text);
	return text;
}

static void cell_fill(struct cell *cell, const struct pmctl_row *row, uint64_t notes,
		      bool group_digits)
{
	*cell = (struct cell){ true, row->status, row->value, row->coverage, notes, "" };
	if (isnan(row->value)) {
		snprintf(cell->text, sizeof(cell->text), "%s", pmctl_status_name(row->status));
		return;
	}
	if (row->kind != PMCTL_ROW_EVENT || fabs(row->value) < EXACT_MAX ||
	    strlen(row->text) > COUNT_DIGITS_MAX) {
		cell_round(row->value, CELL_DIGITS, group_digits, cell->text);
		return;
	}
	snprintf(cell->text, sizeof(cell->text), "%s", row->text);
	if (group_digits)
		insert_commas(cell->text);
}

const char *cell_mark(const struct cell *cell, struct legend *legend)
{
	switch (cell->status) {
	case PMCTL_STATUS_SCALED:
	case PMCTL_STATUS_ESTIMATED:
		legend->inexact_mark = true;
		return "~";
	case PMCTL_STATUS_PARTIAL:
		legend->partial_mark = true;
		return "*";
	default:
		return "";
	}
}

/* ---- Quantities ---- */

double quantity_change(const struct quantity *quantity, enum pmctl_statistic statistic)
{
	const struct cell *totals = quantity->totals;
	const double percent = 100 * totals[statistic].value /
			       fabs(totals[PMCTL_STAT_BASELINE].value);

	if (!totals[statistic].present || !isfinite(percent))
		return NAN;
	return percent;
}

bool quantity_within_noise(const struct quantity *quantity)
{
	const struct cell *low = &quantity->totals[PMCTL_STAT_CHANGE_LOW];
	const struct cell *high = &quantity->totals[PMCTL_STAT_CHANGE_HIGH];

	return low->present && high->present && low->value <= 0 && high->value >= 0;
}

/* ---- Subtotals ---- */

const struct cell *subtotal_cell(const struct subtotal *subtotal, size_t quantity, bool beside)
{
	if (quantity >= subtotal->count || !subtotal->cells[quantity][beside].present)
		return NULL;
	return &subtotal->cells[quantity][beside];
}

char *subtotal_label(const struct subtotal *subtotal, bool with_host)
{
	const char *scope = pmctl_scope_name(subtotal->scope);

	if (subtotal->scope == PMCTL_SCOPE_TOTAL)
		return must_print("rank %d %s", subtotal->rank, subtotal->host);
	if (subtotal->cpu >= 0)
		return must_print("cpu %d", subtotal->cpu);
	if (with_host)
		return must_print("%s %s %d", subtotal->host, scope, subtotal->id);
	return must_print("%s %d", scope, subtotal->id);
}

/* ---- Blocks ---- */

bool block_same_subject(const struct block *a, const struct block *b)
{
	return !strcmp(a->region, b->region) && !strcmp(a->group, b->group);
}

void block_print_subject(const struct block *block, FILE *stream)
{
	if (block->region[0])
		fprintf(stream, "Region %s, group %s", block->region, block->group);
	else
		fprintf(stream, "Group %s", block->group);
}

bool block_has_metrics(const struct block *block)
{
	for (size_t i = 0; i < block->quantity_count; i++)
		if (block->quantities[i].kind == PMCTL_ROW_METRIC)
			return true;
	return false;
}

static const struct quantity *block_find_info(const struct block *block, const char *name)
{
	for (size_t i = 0; i < block->quantity_count; i++)
		if (block->quantities[i].kind == PMCTL_ROW_INFO &&
		    !strcmp(block->quantities[i].name, name))
			return &block->quantities[i];
	return NULL;
}

const struct cell *block_info(const struct block *block, const char *name)
{
	const struct quantity *info = block_find_info(block, name);

	if (!info || !info->totals[PMCTL_STAT_VALUE].present ||
	    isnan(info->totals[PMCTL_STAT_VALUE].value))
		return NULL;
	return &info->totals[PMCTL_STAT_VALUE];
}

const struct quantity *block_find(const struct block *block, const struct quantity *like)
{
	for (size_t i = 0; i < block->quantity_count; i++)
		if (block->quantities[i].kind == like->kind &&
		    !strcmp(block->quantities[i].title, like->title))
			return &block->quantities[i];
	return NULL;
}

const struct quantity *block_time(const struct block *block)
{
	return block_find_info(block, block_info(block, "run_time") ? "run_time" : "time");
}

static bool is_metric(const struct quantity *quantity)
{
	return quantity->kind == PMCTL_ROW_METRIC && quantity->type != PMCTL_QUANTITY_RUNTIME;
}

bool block_is_headline(const struct block *block, const struct quantity *quantity)
{
	if (quantity->kind != PMCTL_ROW_EVENT && !is_metric(quantity))
		return false;
	/* One ratio is no part of another, whatever events they read. */
	if (is_metric(quantity) && (!quantity->part || quantity->type == PMCTL_QUANTITY_RATIO))
		return true;
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *whole = &block->quantities[i];

		if (!is_metric(whole))
			continue;
		if (quantity->kind == PMCTL_ROW_EVENT)
			return false;
		if (!whole->part && !strcmp(whole->unit, quantity->unit) &&
		    !isnan(whole->totals[PMCTL_STAT_VALUE].value))
			return false;
	}
	return quantity->kind == PMCTL_ROW_EVENT ||
	       !isnan(quantity->totals[PMCTL_STAT_VALUE].value);
}

const struct quantity *block_energy(const struct block *block)
{
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (is_metric(quantity) && !strcmp(quantity->unit, "J") &&
		    !isnan(quantity->totals[PMCTL_STAT_VALUE].value) &&
		    block_is_headline(block, quantity))
			return quantity;
	}
	return NULL;
}

void block_drop_subtotals(struct block *block)
{
	for (size_t i = 0; i < block->subtotal_count; i++) {
		free(block->subtotals[i].host);
		free(block->subtotals[i].cells);
	}
	free(block->subtotals);
	block->subtotals = NULL;
	block->subtotal_count = 0;
	memset(block->subtotals_in, 0, sizeof(block->subtotals_in));
}

void block_free(struct block *block)
{
	for (size_t i = 0; i < block->quantity_count; i++) {
		free(block->quantities[i].name);
		free(block->quantities[i].unit);
		free(block->quantities[i].title);
	}
	block_drop_subtotals(block);
	free(block->quantities);
	free(block->region);
	free(block->group);
	free(block);
}

const char *result_label(const struct pmctl_result_info *info)
{
	if (info->each)
		return "sum";
	return info->source[0] ? info->source : info->job;
}

uint32_t result_size(const struct pmctl_result_info *info, bool in_ranks)
{
	if (!in_ranks)
		return info->cpu_count;
	return info->merged_ranks ? info->merged_ranks : 1;
}

void block_list_add(struct block_list *list, struct block *block)
{
	list->items = must_extend(list->items, list->count, sizeof(struct block *));
	list->items[list->count++] = block;
}

void block_list_release(struct block_list *list)
{
	for (size_t i = 0; i < list->count; i++)
		block_free(list->items[i]);
	free(list->items);
	*list = (struct block_list){ 0 };
}

/* Returns the index of the row's quantity, which is added if it is new. */
static size_t block_find_quantity(struct block *block, const struct pmctl_row *row)
{
	struct quantity *quantity;

	for (size_t i = 0; i < block->quantity_count; i++) {
		quantity = &block->quantities[i];
		if (quantity->kind == row->kind && !strcmp(quantity->name, row->name) &&
		    !strcmp(quantity->unit, row->unit))
			return i;
	}
	block->quantities = must_extend(block->quantities, block->quantity_count,
					sizeof(*quantity));
	quantity = &block->quantities[block->quantity_count];
	quantity->kind = row->kind;
	quantity->type = row->quantity;
	quantity->part = row->part;
	quantity->name = must(strdup(row->name));
	quantity->unit = must(strdup(row->unit));
	if (row->unit[0])
		quantity->title = must_print("%s [%s]", row->name, row->unit);
	else
		quantity->title = must(strdup(row->name));
	return block->quantity_count++;
}

static bool block_holds(const struct block *block, const struct pmctl_row *row)
{
	if (strcmp(block->region, row->region) != 0 || strcmp(block->group, row->group) != 0)
		return false;
	if (isnan(row->time_s))
		return isnan(block->time_s);
	return block->time_s == row->time_s && block->rank == row->rank;
}

/* ---- Sorting rows into blocks ---- */

static bool is_rank(enum pmctl_statistic statistic)
{
	return statistic == PMCTL_STAT_MIN_RANK || statistic == PMCTL_STAT_MAX_RANK;
}

static void row_grouper_flush(struct row_grouper *grouper)
{
	if (grouper->block)
		grouper->take(grouper->block, grouper->data);
	grouper->block = NULL;
	grouper->quantity = 0;
	free(grouper->latest.host);
	grouper->latest.host = NULL;
}

/* The rows of one subtotal come together. Returns NULL for one that is not kept. */
static struct subtotal *find_subtotal(struct row_grouper *grouper, const struct pmctl_row *row)
{
	struct subtotal *latest = &grouper->latest;
	struct block *block = grouper->block;
	const bool first = !latest->host || latest->id != row->id || latest->rank != row->rank ||
			   latest->scope != row->scope || strcmp(latest->host, row->host) != 0;

	if (first) {
		free(latest->host);
		*latest = (struct subtotal){
			.host = must(strdup(row->host)),
			.rank = row->rank,
			.scope = row->scope,
			.id = row->id,
			.cpu = row->cpu,
		};
		block->subtotals_in[row->scope]++;
	}
	if (block->subtotals_in[row->scope] > SUBTOTALS_MAX)
		return NULL;
	if (first) {
		block->subtotals = must_extend(block->subtotals, block->subtotal_count,
					       sizeof(*latest));
		block->subtotals[block->subtotal_count] = *latest;
		block->subtotals[block->subtotal_count++].host = must(strdup(row->host));
	}
	return &block->subtotals[block->subtotal_count - 1];
}

/* Where the row's value goes; NULL if no table shows it. */
static struct cell *find_cell(struct row_grouper *grouper, const struct pmctl_row *row,
			      enum pmctl_statistic statistic)
{
	const bool of_rank = row->scope == PMCTL_SCOPE_TOTAL && isnan(row->time_s) &&
			     grouper->info->merged_ranks && row->rank >= 0;
	/* A rank that shares a domain has a view of it; their merge has an upper bound. */
	const bool of_host = grouper->info->merged_ranks && !of_rank;
	const bool beside = statistic == (of_host ? PMCTL_STAT_MAX : PMCTL_STAT_VIEW);
	struct subtotal *subtotal;
	size_t quantity;

	if (row->scope == PMCTL_SCOPE_TOTAL && !of_rank) {
		/* These follow their total, and have no unit by which to find it. */
		if (!grouper->block->quantity_count ||
		    (!is_rank(statistic) && statistic != PMCTL_STAT_IMBALANCE))
			grouper->quantity = block_find_quantity(grouper->block, row);
		return &grouper->block->quantities[grouper->quantity].totals[statistic];
	}
	subtotal = find_subtotal(grouper, row);
	if (!subtotal || (statistic != PMCTL_STAT_VALUE && !beside))
		return NULL;
	quantity = block_find_quantity(grouper->block, row);
	for (; subtotal->count <= quantity; subtotal->count++)
		subtotal->cells = must_extend(subtotal->cells, subtotal->count,
					      sizeof(*subtotal->cells));
	return &subtotal->cells[quantity][beside];
}

static int row_grouper_add(const struct pmctl_row *row, void *data)
{
	const enum pmctl_statistic statistic = row->statistic;
	const bool interval = !isnan(row->time_s);
	struct row_grouper *grouper = data;
	struct cell *cell;
	uint64_t notes;

	if (grouper->intervals_only && !interval)
		return 0;
	if (legend_add_fact(&grouper->legend, row) || statistic >= STATISTIC_COUNT)
		return 0;
	if (interval && (grouper->totals_only || row->scope != PMCTL_SCOPE_TOTAL))
		return 0;
	if (!grouper->block || !block_holds(grouper->block, row)) {
		row_grouper_flush(grouper);
		grouper->block = must(malloc(sizeof(*grouper->block)));
		*grouper->block = (struct block){
			.info = grouper->info,
			.region = must(strdup(row->region)),
			.group = must(strdup(row->group)),
			.time_s = row->time_s,
			.wall_time_s = row->wall_time_s,
			.rank = row->rank,
		};
	}
	notes = legend_add_note(&grouper->legend, row->note);
	if (row->status >= PMCTL_STATUS_PARTIAL)
		grouper->legend.serious |= notes;
	cell = find_cell(grouper, row, statistic);
	/* A rank is a name, and no number to be read. */
	if (cell)
		cell_fill(cell, row, notes, grouper->group_digits && !is_rank(statistic));
	return 0;
}

static int walk_one(struct row_grouper *grouper, const struct pmctl_result *result)
{
	int err;

	grouper->info = pmctl_result_info(result);
	err = pmctl_result_rows(result, row_grouper_add, grouper);
	row_grouper_flush(grouper);
	return err;
}

int row_grouper_walk(struct row_grouper *grouper, const struct pmctl_result *result,
		     bool intervals_only)
{
	const struct pmctl_result *const *each = pmctl_result_info(result)->each;

	grouper->intervals_only = intervals_only;
	grouper->totals_only = each;
	for (; each && *each; each++) {
		const int err = walk_one(grouper, *each);

		if (err)
			return err;
	}
	return walk_one(grouper, result);
}
