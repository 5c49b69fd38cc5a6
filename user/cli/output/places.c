// SPDX-License-Identifier: MIT
/* The tables with a row per domain, or per rank. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/layout.h"
#include "cli/memory.h"

/* A list up to this long may be split into several tables. A longer one loses columns instead. */
#define SHORT_LIST_MAX 16

/* From the most columns to the fewest. */
enum detail {
	DETAIL_ALL,
	DETAIL_METRICS,
	DETAIL_RATES
};

struct list {
	const struct layout *layout;
	const struct block *block;
	enum pmctl_scope scope;
	struct grid grid;
};

char *place_label(const struct place *place, bool with_host)
{
	if (place->scope == PMCTL_SCOPE_TOTAL)
		return must_print("rank %d %s", place->rank, place->host);
	return must_print("%s%s%s %d", with_host ? place->host : "", with_host ? " " : "",
			  pmctl_scope_name(place->scope), place->id);
}

static struct column *add_heading(struct list *list, size_t quantity, bool beside)
{
	const bool bound = list->layout->info->merged_ranks && list->scope != PMCTL_SCOPE_TOTAL;
	const char *suffix = bound ? " max" : " view";
	char *title = quantity_title(&list->block->quantities[quantity]);
	char *heading = must_print("%s%s", title, beside ? suffix : "");

	free(title);
	return grid_add_column(&list->grid, heading, true);
}

static void add_column(struct list *list, size_t quantity, bool beside)
{
	const struct block *block = list->block;
	struct column *column = NULL;

	for (size_t i = 0, row = 0; i < block->place_count; i++) {
		const struct figure *figure = place_figure(&block->places[i], quantity, beside);

		if (block->places[i].scope != list->scope)
			continue;
		row++;
		if (figure && !column)
			column = add_heading(list, quantity, beside);
		if (figure)
			column_set(column, row, figure_marked(figure, list->layout->legend));
	}
}

static bool is_listed(const struct quantity *quantity, enum detail detail)
{
	const struct figure *total = &quantity->totals[STAT_VALUE];

	/* The totals have said why there is nothing, and the time has a column of its own. */
	if (total->status > PMCTL_STATUS_UNDEFINED || quantity_is_runtime(quantity))
		return false;
	if (quantity->kind == PMCTL_ROW_INFO)
		return quantity->unit[0];
	return detail < DETAIL_RATES || !quantity_is_amount(quantity) ||
	       !strcmp(quantity->unit, "J");
}

/* Returns how many columns that adds. Of metrics, only the totals show views and bounds. */
static size_t add_columns(struct list *list, enum pmctl_row_kind kind, enum detail detail)
{
	const size_t before = list->grid.column_count;

	for (size_t i = 0; i < list->block->quantity_count; i++) {
		const struct quantity *quantity = &list->block->quantities[i];

		if (quantity->kind != kind || !is_listed(quantity, detail))
			continue;
		add_column(list, i, false);
		if (kind == PMCTL_ROW_EVENT)
			add_column(list, i, true);
	}
	return list->grid.column_count - before;
}

static void fill(struct list *list, enum detail detail)
{
	size_t metrics, first_event;

	grid_drop_columns(&list->grid, 1);
	add_columns(list, PMCTL_ROW_INFO, detail);
	metrics = add_columns(list, PMCTL_ROW_METRIC, detail);
	first_event = list->grid.column_count;
	if ((detail == DETAIL_ALL || !metrics) && add_columns(list, PMCTL_ROW_EVENT, DETAIL_ALL))
		list->grid.columns[first_event].new_part = metrics;
}

static void narrow(struct list *list)
{
	struct grid *grid = &list->grid;
	const size_t width = list->layout->width;

	for (enum detail detail = DETAIL_METRICS; detail <= DETAIL_RATES; detail++)
		if (!grid_fits(grid, width))
			fill(list, detail);
	while (grid->column_count > 2 && !grid_fits(grid, width))
		grid_drop_columns(grid, grid->column_count - 1);
}

void layout_places(const struct layout *layout, const struct block *block, enum pmctl_scope scope)
{
	const char *name = scope == PMCTL_SCOPE_TOTAL ? "rank" : pmctl_scope_name(scope);
	const size_t all = block->places_in[scope], kept = all < PLACES_MAX ? all : PLACES_MAX;
	struct list list = { layout, block, scope, { .row_count = kept + 1 } };
	struct column *labels = grid_add_column(&list.grid, must_print("Per %s", name), false);
	char remark[96];
	size_t columns;

	for (size_t i = 0, row = 1; i < block->place_count; i++)
		if (block->places[i].scope == scope)
			column_set(labels, row++,
				   place_label(&block->places[i], layout->info->merged_ranks));
	fill(&list, DETAIL_ALL);
	columns = list.grid.column_count;
	if (kept > SHORT_LIST_MAX)
		narrow(&list);
	if (list.grid.column_count > 1)
		layout->show_grid(&list.grid, layout->data);
	if (list.grid.column_count < columns)
		layout->show_remark("CSV, JSON and HTML have more columns.", layout->data);
	snprintf(remark, sizeof(remark), "CSV and JSON have %zu more rows.", all - kept);
	if (kept < all && columns > 1)
		layout->show_remark(remark, layout->data);
	grid_release(&list.grid);
}
