// SPDX-License-Identifier: MIT
#include "cli/output/block.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

#define READING_DIGITS 6

/* A double holds all whole numbers below this, so one that looks whole is a count. */
#define WHOLE_MAX 0x1p53

/* ---- Cells ---- */

const char *cell_round(double value, char text[CELL_TEXT_MAX])
{
	const double size = fabs(value);

	if (size >= 1e5 && size < 1e18)
		snprintf(text, CELL_TEXT_MAX, "%.0f", value);
	else
		snprintf(text, CELL_TEXT_MAX, "%.*g", READING_DIGITS, value);
	return text;
}

static void cell_fill(struct cell *cell, const struct pmctl_row *row, uint64_t notes)
{
	*cell = (struct cell){ true, row->status, row->value, row->coverage, notes, "" };
	if (isnan(row->value))
		snprintf(cell->text, sizeof(cell->text), "%s", pmctl_status_name(row->status));
	else if (row->kind == PMCTL_ROW_EVENT && fabs(row->value) >= WHOLE_MAX &&
		 strlen(row->text) < sizeof(cell->text))
		strcpy(cell->text, row->text);
	else
		cell_round(row->value, cell->text);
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
	if (with_host)
		return must_print("%s %s %d", subtotal->host, scope, subtotal->id);
	return must_print("%s %d", scope, subtotal->id);
}

/* ---- Blocks ---- */

bool block_has_metrics(const struct block *block)
{
	for (size_t i = 0; i < block->quantity_count; i++)
		if (block->quantities[i].kind == PMCTL_ROW_METRIC)
			return true;
	return false;
}

const struct cell *block_info(const struct block *block, const char *name)
{
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];
		const struct cell *total = &quantity->totals[PMCTL_STAT_VALUE];

		if (quantity->kind == PMCTL_ROW_INFO && !strcmp(quantity->name, name) &&
		    total->present && !isnan(total->value))
			return total;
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
	const char *unit = row->unit, *per = strrchr(unit, '/');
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
	quantity->amount = unit[0] && !per && !strstr(unit, "Hz") && strcmp(unit, "W") != 0 &&
			   strcmp(unit, "%") != 0;
	quantity->rate = !strcmp(unit, "W") || (per && !strcmp(per, "/s"));
	quantity->runtime = row->kind == PMCTL_ROW_METRIC && !strcmp(row->name, "Runtime (RDTSC)");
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

static enum pmctl_statistic statistic_of(const struct pmctl_row *row)
{
	static const char *const names[STATISTIC_COUNT] = {
		"", "view", "raw", "min", "mean", "max", "stddev", "baseline", "change",
	};
	enum pmctl_statistic statistic = PMCTL_STAT_VALUE;

	while (statistic < STATISTIC_COUNT && strcmp(names[statistic], row->stat) != 0)
		statistic++;
	return statistic;
}

static void row_grouper_flush(struct row_grouper *grouper)
{
	if (grouper->block)
		grouper->take(grouper->block, grouper->data);
	grouper->block = NULL;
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
		quantity = block_find_quantity(grouper->block, row);
		return &grouper->block->quantities[quantity].totals[statistic];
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
	const enum pmctl_statistic statistic = statistic_of(row);
	const bool interval = !isnan(row->time_s);
	struct row_grouper *grouper = data;
	struct cell *cell;
	uint64_t notes;

	if (grouper->intervals_only && !interval)
		return 0;
	if (legend_add_fact(&grouper->legend, row) || statistic >= STATISTIC_COUNT)
		return 0;
	if (interval && row->scope != PMCTL_SCOPE_TOTAL)
		return 0;
	if (!grouper->block || !block_holds(grouper->block, row)) {
		row_grouper_flush(grouper);
		grouper->block = must(malloc(sizeof(*grouper->block)));
		*grouper->block = (struct block){
			.region = must(strdup(row->region)),
			.group = must(strdup(row->group)),
			.time_s = row->time_s,
			.rank = row->rank,
		};
	}
	notes = legend_add_note(&grouper->legend, row->note);
	cell = find_cell(grouper, row, statistic);
	if (cell)
		cell_fill(cell, row, notes);
	return 0;
}

int row_grouper_walk(struct row_grouper *grouper, const struct pmctl_result *result,
		     bool intervals_only)
{
	int err;

	grouper->info = pmctl_result_info(result);
	grouper->intervals_only = intervals_only;
	err = pmctl_result_rows(result, row_grouper_add, grouper);
	row_grouper_flush(grouper);
	return err;
}
