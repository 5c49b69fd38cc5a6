// SPDX-License-Identifier: MIT
/* A line per region, to compare many of them at a glance. */
#include <stdlib.h>
#include <string.h>

#include "cli/output/layout.h"
#include "cli/memory.h"

/* Fewer regions can be compared in their own tables. */
#define REGIONS_MIN 3
#define VALUES_MAX 3
#define CELLS_MAX (3 + VALUES_MAX)

struct overview {
	char *group;
	size_t column_count;
	size_t row_count;
	char *(*rows)[CELLS_MAX]; /* the headings first */
};

static char **add_row(struct overview *overview)
{
	overview->rows = must_extend(overview->rows, overview->row_count, sizeof(*overview->rows));
	return overview->rows[overview->row_count++];
}

static struct overview *find_overview(struct overviews *all, const char *group)
{
	for (size_t i = 0; i < all->count; i++)
		if (!strcmp(all->items[i].group, group))
			return &all->items[i];
	all->items = must_extend(all->items, all->count, sizeof(*all->items));
	all->items[all->count].group = must(strdup(group));
	return &all->items[all->count++];
}

/* The time and the calls, then the group's first metrics, or else its first events. */
static size_t choose(const struct block *block, const struct quantity *chosen[CELLS_MAX])
{
	const enum pmctl_row_kind kind = block_has_metrics(block) ? PMCTL_ROW_METRIC :
								    PMCTL_ROW_EVENT;
	size_t count = 1;

	for (size_t i = 0; i < block->quantity_count && count < CELLS_MAX; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind == PMCTL_ROW_INFO ?
			    !strcmp(quantity->name, "time") || !strcmp(quantity->name, "calls") :
			    quantity->kind == kind && !quantity_is_runtime(quantity))
			chosen[count++] = quantity;
	}
	return count;
}

void overviews_add(struct overviews *all, const struct block *block, struct legend *legend)
{
	const struct quantity *chosen[CELLS_MAX];
	const size_t count = choose(block, chosen);
	struct overview *overview;
	char **row;

	if (!block->region[0])
		return;
	overview = find_overview(all, block->group);
	if (!overview->row_count) {
		overview->column_count = count;
		row = add_row(overview);
		row[0] = must_print("Region");
		for (size_t i = 1; i < count; i++)
			row[i] = quantity_title(chosen[i]);
	}
	row = add_row(overview);
	row[0] = must(strdup(block->region));
	for (size_t i = 1; i < count && i < overview->column_count; i++)
		row[i] = figure_marked(&chosen[i]->totals[STAT_VALUE], legend);
}

static void show(const struct layout *layout, const struct overview *overview)
{
	struct grid grid = { .row_count = overview->row_count };

	for (size_t i = 0; i < overview->column_count; i++) {
		struct column *column = grid_add_column(&grid, must(strdup(overview->rows[0][i])),
							i);

		for (size_t row = 1; row < overview->row_count; row++)
			if (overview->rows[row][i])
				column_set(column, row, must(strdup(overview->rows[row][i])));
	}
	while (grid.column_count > CELLS_MAX - VALUES_MAX + 1 && !grid_fits(&grid, layout->width))
		grid_drop_columns(&grid, grid.column_count - 1);
	layout->show_heading(must_print("All regions of group %s", overview->group), layout->data);
	layout->show_grid(&grid, layout->data);
	grid_release(&grid);
}

void layout_overviews(const struct layout *layout, const struct overviews *all)
{
	for (size_t i = 0; !layout->info->compared && i < all->count; i++)
		if (all->items[i].row_count > REGIONS_MIN)
			show(layout, &all->items[i]);
}

void overviews_release(struct overviews *all)
{
	for (struct overview *overview = all->items; all->count; all->count--, overview++) {
		for (size_t row = 0; row < overview->row_count; row++)
			for (size_t i = 0; i < CELLS_MAX; i++)
				free(overview->rows[row][i]);
		free(overview->rows);
		free(overview->group);
	}
	free(all->items);
}
