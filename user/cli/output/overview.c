// SPDX-License-Identifier: MIT
/* A line per region, to compare many of them at a glance. */
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/layout.h"

/* Fewer regions can be compared in their own tables. */
#define REGIONS_MIN 3
#define COLUMNS_MAX 6
#define COLUMNS_MIN 4

/* The time and the calls, then the group's first metrics, or else its first events. */
static bool is_chosen(const struct block *block, const struct quantity *quantity)
{
	if (quantity->kind == PMCTL_ROW_INFO)
		return !strcmp(quantity->name, "time") || !strcmp(quantity->name, "calls");
	if (block_has_metrics(block))
		return quantity->kind == PMCTL_ROW_METRIC && !quantity->runtime;
	return true;
}

static void add_region(const struct layout *layout, struct grid *grid, const struct block *block)
{
	const size_t row = grid->columns[0]->count;
	size_t column = 1;

	grid_set(grid->columns[0], row, "%s", block->region);
	for (size_t i = 0; i < block->quantity_count && column < COLUMNS_MAX; i++) {
		const struct quantity *quantity = &block->quantities[i];
		const struct cell *cell = &quantity->totals[PMCTL_STAT_VALUE];

		if (!is_chosen(block, quantity))
			continue;
		if (column == grid->count)
			grid_add_column(grid, ALIGN_DECIMAL, "%s", quantity->title);
		grid_set(grid->columns[column++], row, "%s%s", cell->text,
			 cell_mark(cell, layout->legend));
	}
}

static bool is_region_of(const struct block *block, const char *group)
{
	return block->region[0] && !strcmp(block->group, group);
}

void layout_overviews(const struct layout *layout, const struct block_list *blocks)
{
	for (size_t i = 0; i < blocks->count && !layout->info->compared; i++) {
		const char *group = blocks->items[i]->group;
		struct grid grid = { 0 };
		size_t first = 0;
		char *heading;

		while (first < i && !is_region_of(blocks->items[first], group))
			first++;
		if (first < i || !blocks->items[i]->region[0])
			continue;
		grid_add_column(&grid, ALIGN_LEFT, "Region");
		for (size_t j = i; j < blocks->count; j++)
			if (is_region_of(blocks->items[j], group))
				add_region(layout, &grid, blocks->items[j]);
		while (grid.count > COLUMNS_MIN && !grid_fits(&grid, layout->width))
			grid_drop_columns(&grid, grid.count - 1);
		heading = must_print("All regions of group %s", group);
		if (grid.columns[0]->count > REGIONS_MIN) {
			layout->heading(layout, heading);
			layout->grid(layout, &grid);
		}
		free(heading);
		grid_release(&grid);
	}
}
