// SPDX-License-Identifier: MIT
/* Tables with a line for each of several blocks: the regions of a result, or several results. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/layout.h"
#include "cli/output/roofline.h"
#include "cli/text.h"

/* Enough to compare by; a block's own tables have more. */
#define OVERVIEW_DIGITS 4
#define COMMAND_WIDTH 16

struct overview_line {
	const char *label;
	const struct block *block;
	double cost; /* NaN if it is unknown */
	size_t position; /* before sorting */
	bool sum;
};

struct overview {
	const struct layout *layout;
	size_t count;
	struct overview_line *lines;
	const struct quantity *cost; /* for regions: what they are sorted by */
	struct grid grid;
};

/* What is given up, in this order, so that the table stays in one piece. */
enum overview_detail {
	DETAIL_ALL,
	DETAIL_NO_AMOUNTS, /* but for energy; the rates say the same */
	DETAIL_NO_CALLS,
};

static const struct quantity time_info = { .kind = PMCTL_ROW_INFO,
					   .name = "time",
					   .title = "time [s]" };
static const struct quantity calls_info = { .kind = PMCTL_ROW_INFO, .title = "calls" };

static void overview_add_line(struct overview *overview, const char *label,
			      const struct block *block)
{
	overview->lines = must_extend(overview->lines, overview->count, sizeof(*overview->lines));
	overview->lines[overview->count] =
		(struct overview_line){ label, block, NAN, overview->count, block->info->each };
	overview->count++;
}

/* These two return NULL if the line lacks it. */
static const struct quantity *line_quantity(const struct overview_line *line,
					    const struct quantity *like)
{
	return like == &time_info ? block_time(line->block) : block_find(line->block, like);
}

static const struct cell *line_cell(const struct overview_line *line, const struct quantity *like,
				    enum pmctl_statistic statistic)
{
	const struct quantity *quantity = line_quantity(line, like);

	if (!quantity || !quantity->totals[statistic].present)
		return NULL;
	return &quantity->totals[statistic];
}

static const char *cost_name(const struct overview *overview)
{
	return overview->cost == &time_info ? "time" : "energy";
}

/*
 * A group has metrics for whatever any machine can count. Those that this one cannot would only
 * fill the line, but the first stays, since it may be all that there is to say.
 */
static bool is_shown(const struct block *block, const struct quantity *quantity)
{
	if (!block_is_headline(block, quantity))
		return false;
	if (quantity->kind == PMCTL_ROW_EVENT ||
	    quantity->totals[PMCTL_STAT_VALUE].status != PMCTL_STATUS_UNSUPPORTED)
		return true;
	for (const struct quantity *other = block->quantities; other < quantity; other++)
		if (block_is_headline(block, other))
			return false;
	return true;
}

/* ---- Columns ---- */

/* Adds nothing if no line has such a value. */
static void add_values(struct overview *overview, const struct quantity *like,
		       enum pmctl_statistic statistic, const char *heading)
{
	const struct layout *layout = overview->layout;
	struct grid_column *column = NULL;

	for (size_t i = 0; i < overview->count; i++) {
		const struct cell *cell = line_cell(&overview->lines[i], like, statistic);
		char text[CELL_TEXT_MAX];

		if (!cell)
			continue;
		if (!column)
			column = grid_add_column(&overview->grid, ALIGN_DECIMAL, "%s", heading);
		if (isnan(cell->value))
			grid_set(column, i + 1, "%s", cell->text);
		else
			grid_set(column, i + 1, "%s%s",
				 cell_round(cell->value, OVERVIEW_DIGITS,
					    layout->group_digits && statistic == PMCTL_STAT_VALUE,
					    text),
				 cell_mark(cell, layout->legend));
	}
}

static void add_changes(struct overview *overview, const struct quantity *like)
{
	struct grid_column *column = grid_add_column(&overview->grid, ALIGN_RIGHT, "%s",
						     like->name);

	for (size_t i = 0; i < overview->count; i++) {
		const struct quantity *quantity = line_quantity(&overview->lines[i], like);
		const struct cell *cell = line_cell(&overview->lines[i], like, PMCTL_STAT_CHANGE);
		const char *mark;
		double percent, high;

		if (!cell)
			continue;
		mark = cell_mark(cell, overview->layout->legend);
		percent = quantity_change(quantity, PMCTL_STAT_CHANGE);
		high = quantity_change(quantity, PMCTL_STAT_CHANGE_HIGH);
		if (quantity_within_noise(quantity))
			grid_set(column, i + 1, "within noise%s", mark);
		else if (!isnan(high))
			grid_set(column, i + 1, "%+.1f%% +/-%.1f%s", percent, high - percent, mark);
		else if (!isnan(percent))
			grid_set(column, i + 1, "%+.1f%%%s", percent, mark);
		else if (cell->value > 0)
			grid_set(column, i + 1, "+%s%s", cell->text, mark);
		else
			grid_set(column, i + 1, "%s%s", cell->text, mark);
	}
}

static void add_quantity(struct overview *overview, const struct quantity *like)
{
	if (overview->layout->info->compared)
		add_changes(overview, like);
	else
		add_values(overview, like, PMCTL_STAT_VALUE, like->title);
}

/* Each line's part of what all of them cost. */
static void add_percentages(struct overview *overview)
{
	struct grid_column *column = grid_add_column(&overview->grid, ALIGN_DECIMAL, "%% of %s",
						     cost_name(overview));
	struct cell sum = { .status = PMCTL_STATUS_OK };

	for (size_t i = 0; i < overview->count; i++) {
		const struct overview_line *line = &overview->lines[i];
		const struct cell *cell = line_cell(line, overview->cost, PMCTL_STAT_VALUE);

		if (isnan(line->cost))
			continue;
		sum.value += line->cost;
		if (cell->status > sum.status)
			sum.status = cell->status;
	}
	for (size_t i = 0; i < overview->count && sum.value > 0; i++)
		if (!isnan(overview->lines[i].cost))
			grid_set(column, i + 1, "%.1f%%%s",
				 100 * overview->lines[i].cost / sum.value,
				 cell_mark(&sum, overview->layout->legend));
}

/* Adds a column of the results' sizes, unless that would only repeat one number. */
static bool add_sizes(struct overview *overview, bool ranks)
{
	struct grid_column *column = grid_add_column(&overview->grid, ALIGN_DECIMAL, "%s",
						     ranks ? "Ranks" : "CPUs");
	bool differ = false;

	for (size_t i = 0; i < overview->count && !overview->lines[i].sum; i++) {
		const struct pmctl_result_info *info = overview->lines[i].block->info;

		grid_set(column, i + 1, "%u", result_size(info, ranks));
		differ |= strcmp(column->cells[i + 1], column->cells[1]) != 0;
	}
	if (!differ)
		grid_drop_columns(&overview->grid, overview->grid.count - 1);
	return differ;
}

/* Adds a column of the results' commands, unless they are all the same. */
static bool add_commands(struct overview *overview)
{
	struct grid_column *column = grid_add_column(&overview->grid, ALIGN_LEFT, "Command");
	const char *first = overview->lines[0].block->info->command;
	bool differ = false;

	for (size_t i = 0; i < overview->count && !overview->lines[i].sum; i++) {
		const char *command = overview->lines[i].block->info->command;

		grid_set(column, i + 1, "%s", command);
		text_shorten(column->cells[i + 1], COMMAND_WIDTH);
		differ |= strcmp(command, first) != 0;
	}
	if (!differ)
		grid_drop_columns(&overview->grid, overview->grid.count - 1);
	return differ;
}

/* Against the first line. */
static void add_speedups(struct overview *overview)
{
	const struct overview_line *lines = overview->lines;
	const struct cell *first = line_cell(&lines[0], &time_info, PMCTL_STAT_VALUE);
	struct grid_column *column;

	column = grid_add_column(&overview->grid, ALIGN_DECIMAL, "Speed-up");
	for (size_t i = 0; first && i < overview->count && !lines[i].sum; i++) {
		const struct cell *time = line_cell(&lines[i], &time_info, PMCTL_STAT_VALUE);

		if (time && time->value > 0 && first->value > 0)
			grid_set(column, i + 1, "%.2f%s", first->value / time->value,
				 cell_mark(time->status > first->status ? time : first,
					   overview->layout->legend));
	}
}

static void add_bounds(struct overview *overview)
{
	struct grid_column *column = NULL;

	for (size_t i = 0; i < overview->count && !overview->lines[i].sum; i++) {
		struct roofline_bound bound;
		const char *mark;

		if (!roofline_find_bound(overview->lines[i].block, overview->layout->peaks, &bound))
			continue;
		if (!column)
			column = grid_add_column(&overview->grid, ALIGN_RIGHT, "%s",
						 bound.ceiling ? "Bound, % of peak" :
								 "% of peak flops");
		mark = cell_mark(bound.flops, overview->layout->legend);
		if (bound.ceiling)
			grid_set(column, i + 1, "%s %2.0f%%%s", bound.ceiling, bound.percent, mark);
		else
			grid_set(column, i + 1, "%.0f%%%s", bound.percent, mark);
	}
}

/* The notes of the values that a line shows. */
static uint64_t line_notes(const struct overview_line *line)
{
	const struct block *block = line->block;
	uint64_t notes = 0;

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind == PMCTL_ROW_INFO || is_shown(block, quantity))
			notes |= quantity->totals[PMCTL_STAT_VALUE].notes |
				 quantity->totals[PMCTL_STAT_CHANGE].notes;
	}
	return notes;
}

static void add_notes(struct overview *overview, uint64_t in_heading)
{
	struct grid_column *column = NULL;

	for (size_t i = 0; i < overview->count; i++) {
		const uint64_t notes = line_notes(&overview->lines[i]) & ~in_heading;
		struct strbuf text;

		if (!notes)
			continue;
		if (!column)
			column = grid_add_column(&overview->grid, ALIGN_LEFT, "Notes");
		legend_print_reference(strbuf_open(&text), notes);
		grid_set(column, i + 1, "%s", strbuf_close(&text));
		free(text.text);
	}
}

/* ---- Tables ---- */

static bool is_headline(const struct overview *overview, const struct quantity *like)
{
	for (size_t i = 0; i < overview->count; i++) {
		const struct block *block = overview->lines[i].block;
		const struct quantity *quantity = block_find(block, like);

		if (quantity && is_shown(block, quantity))
			return true;
	}
	return false;
}

static void overview_fill(struct overview *overview, enum overview_detail detail,
			  uint64_t in_heading)
{
	const struct block *first = overview->lines[0].block;
	const bool compared = overview->layout->info->compared;
	bool scaling = false;

	grid_drop_columns(&overview->grid, 1);
	if (overview->cost) {
		add_percentages(overview);
	} else {
		scaling = !add_commands(overview);
		scaling &= add_sizes(overview, true) || add_sizes(overview, false);
	}
	add_quantity(overview, &time_info);
	if (scaling)
		add_speedups(overview);
	if (detail < DETAIL_NO_CALLS && !compared)
		add_quantity(overview, &calls_info);
	for (size_t i = 0; i < first->quantity_count; i++) {
		const struct quantity *quantity = &first->quantities[i];

		if (detail >= DETAIL_NO_AMOUNTS && quantity->kind == PMCTL_ROW_METRIC &&
		    quantity->type == PMCTL_QUANTITY_AMOUNT && strcmp(quantity->unit, "J") != 0)
			continue;
		if (is_headline(overview, quantity))
			add_quantity(overview, quantity);
	}
	if (!compared) {
		add_bounds(overview);
		add_values(overview, &time_info, PMCTL_STAT_IMBALANCE, "Imbalance");
		add_values(overview, &time_info, PMCTL_STAT_MAX_RANK, "Slowest rank");
	}
	add_notes(overview, in_heading);
}

/* Ends the heading, which is begun, with the notes that all lines share; then frees everything. */
static void overview_show(struct overview *overview, struct strbuf *heading, const char *label)
{
	struct grid_column *labels = grid_add_column(&overview->grid, ALIGN_LEFT, "%s", label);
	const struct layout *layout = overview->layout;
	uint64_t shared = UINT64_MAX;

	for (size_t i = 0; i < overview->count; i++) {
		grid_set(labels, i + 1, "%s", overview->lines[i].label);
		shared &= line_notes(&overview->lines[i]);
	}
	for (enum overview_detail detail = DETAIL_ALL; detail <= DETAIL_NO_CALLS; detail++) {
		overview_fill(overview, detail, shared);
		if (grid_fits(&overview->grid, layout->width))
			break;
	}
	if (shared)
		putc(' ', heading->stream);
	legend_print_reference(heading->stream, shared);
	layout->heading(layout, strbuf_close(heading));
	layout->grid(layout, &overview->grid);
	free(heading->text);
	grid_release(&overview->grid);
	free(overview->lines);
}

/* The dearest first, and those of unknown cost last. */
static int line_compare(const void *left, const void *right)
{
	const struct overview_line *a = left, *b = right;
	const double x = fmax(a->cost, -1), y = fmax(b->cost, -1);

	if (x != y)
		return x < y ? 1 : -1;
	return a->position < b->position ? -1 : 1;
}

/* By energy, if the regions of this result all have the whole of it; else by time. */
static void overview_sort(struct overview *overview)
{
	const struct quantity *energy = block_energy(overview->lines[0].block);

	if (energy && energy->part)
		energy = NULL;
	for (size_t i = 0; energy && i < overview->count; i++) {
		const struct cell *cell = line_cell(&overview->lines[i], energy, PMCTL_STAT_VALUE);

		if (block_info(overview->lines[i].block, "time") && (!cell || isnan(cell->value)))
			energy = NULL;
	}
	overview->cost = energy ? energy : &time_info;
	for (size_t i = 0; i < overview->count; i++) {
		const struct cell *cell = line_cell(&overview->lines[i], overview->cost,
						    PMCTL_STAT_VALUE);

		if (cell)
			overview->lines[i].cost = cell->value;
	}
	qsort(overview->lines, overview->count, sizeof(*overview->lines), line_compare);
}

void layout_regions(const struct layout *layout, const struct block_list *blocks, size_t least)
{
	bool *shown = must(calloc(blocks->count + 1, sizeof(*shown)));

	for (size_t i = 0; i < blocks->count; i++) {
		const char *group = blocks->items[i]->group;
		struct overview overview = { .layout = layout };
		struct strbuf heading;

		if (shown[i])
			continue;
		for (size_t j = i; j < blocks->count; j++) {
			const struct block *block = blocks->items[j];

			if (strcmp(block->group, group) != 0)
				continue;
			shown[j] = true;
			if (block->region[0])
				overview_add_line(&overview, block->region, block);
		}
		if (!overview.count || overview.count < least) {
			free(overview.lines);
			continue;
		}
		overview_sort(&overview);
		fprintf(strbuf_open(&heading), "%s of group %s, by %s",
			layout->info->compared ? "Change in all regions" : "All regions", group,
			cost_name(&overview));
		overview_show(&overview, &heading, "Region");
	}
	free(shown);
}

void layout_each(const struct layout *layout, const struct block_list *blocks)
{
	bool *shown = must(calloc(blocks->count + 1, sizeof(*shown)));

	for (size_t i = 0; i < blocks->count; i++) {
		const struct block *first = blocks->items[i];
		struct overview overview = { .layout = layout };
		struct strbuf heading;

		if (shown[i])
			continue;
		for (size_t j = i; j < blocks->count; j++) {
			const struct block *block = blocks->items[j];

			if (!block_same_subject(block, first))
				continue;
			overview_add_line(&overview, result_label(block->info), block);
			shown[j] = true;
		}
		block_print_subject(first, strbuf_open(&heading));
		overview_show(&overview, &heading, "Result");
	}
	free(shown);
}
