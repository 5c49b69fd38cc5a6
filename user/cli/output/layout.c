// SPDX-License-Identifier: MIT
#include "cli/output/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

static const char *plural(double count)
{
	return count == 1 ? "" : "s";
}

char *layout_subtitle(const struct pmctl_result_info *info)
{
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	if (info->merged_ranks)
		fprintf(stream, "Job %s: %u rank%s on %u host%s", info->job, info->merged_ranks,
			plural(info->merged_ranks), info->hosts, plural(info->hosts));
	else if (info->rank >= 0)
		fprintf(stream, "Rank %d on %s", info->rank, info->host);
	else
		fprintf(stream, "Host %s", info->host);
	if (info->cpus[0])
		fprintf(stream, ", CPU%s %s", strpbrk(info->cpus, ",-") ? "s" : "", info->cpus);
	if (info->cpu_model[0])
		fprintf(stream, ", %s", info->cpu_model);
	fclose(stream);
	return must(text);
}

static void print_count(FILE *stream, const struct block *block, const char *name)
{
	const struct figure *figure = block_info(block, name);

	if (figure)
		fprintf(stream, ", %s %.*s", figure->text, (int)strlen(name) - (figure->value == 1),
			name);
}

/* As in "[1,3-5]". */
static void print_notes(FILE *stream, uint64_t notes)
{
	const char *before = "[";

	for (int first = 0, last; first < 64; first = last + 1) {
		last = first;
		if (!(notes >> first & 1))
			continue;
		while (last < 63 && notes >> (last + 1) & 1)
			last++;
		fprintf(stream, "%s%d", before, first + 1);
		if (last > first)
			fprintf(stream, "%c%d", last > first + 1 ? '-' : ',', last + 1);
		before = ",";
	}
	fputs(notes ? "]" : "", stream);
}

/* Those that all counted events have stand once, in the heading. */
static uint64_t common_notes(const struct block *block)
{
	const struct figure *time = block_info(block, "time");
	uint64_t notes = UINT64_MAX;

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct figure *total = &block->quantities[i].totals[STAT_VALUE];

		if (block->quantities[i].kind == PMCTL_ROW_EVENT && !isnan(total->value))
			notes &= total->notes;
	}
	return (notes == UINT64_MAX ? 0 : notes) | (time ? time->notes : 0);
}

static char *heading_of(const struct block *block, const struct pmctl_result_info *info)
{
	const struct figure *time = block_info(block, "time");
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	if (block->region[0])
		fprintf(stream, "Region %s, group %s", block->region, block->group);
	else
		fprintf(stream, "Group %s", block->group);
	if (info->rank >= 0)
		fprintf(stream, ", rank %d", info->rank);
	fprintf(stream, time ? ": %s s" : ": only in the baseline%s", time ? time->text : "");
	print_count(stream, block, "calls");
	print_count(stream, block, "threads");
	print_count(stream, block, "ranks");
	if (info->runs)
		fprintf(stream, ", mean of %u run%s", info->runs, plural(info->runs));
	if (time && time->status != PMCTL_STATUS_OK)
		fprintf(stream, ", %s", pmctl_status_name(time->status));
	fputs(common_notes(block) ? " " : "", stream);
	print_notes(stream, common_notes(block));
	fclose(stream);
	return must(text);
}

/* The quantities that one grid of totals shows. */
struct selection {
	size_t count;
	const struct quantity **quantities;
	uint64_t common_notes;
};

static bool any_has(const struct selection *selection, enum statistic stat)
{
	for (size_t i = 0; i < selection->count; i++)
		if (selection->quantities[i]->totals[stat].present)
			return true;
	return false;
}

static void add_stat(struct grid *grid, const struct selection *selection, enum statistic stat,
		     const char *heading)
{
	struct column *column;

	if (!any_has(selection, stat))
		return;
	column = grid_add_column(grid, must_print("%s", heading), true);
	for (size_t i = 0; i < selection->count; i++) {
		const struct figure *figure = &selection->quantities[i]->totals[stat];

		if (figure->present && isnan(figure->value))
			column_set(column, i + 1, must_print("n/a"));
		else if (figure->present)
			column_set(column, i + 1,
				   must_print("%s%s",
					      stat == STAT_CHANGE && figure->value > 0 ? "+" : "",
					      figure->text));
	}
}

static void add_percentage(struct grid *grid, const struct selection *selection,
			   enum statistic part, enum statistic whole)
{
	struct column *column = grid_add_column(grid, must_print("%%"), true);

	for (size_t i = 0; i < selection->count; i++) {
		const struct figure *totals = selection->quantities[i]->totals;
		const double percent = 100 * totals[part].value / fabs(totals[whole].value);

		if (totals[part].present && isfinite(percent))
			column_set(column, i + 1,
				   must_print(part == STAT_CHANGE ? "%+.1f%%" : "%.1f%%", percent));
	}
}

static char *status_text(const struct figure *figure, uint64_t notes)
{
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	if (figure->status != PMCTL_STATUS_OK)
		fputs(pmctl_status_name(figure->status), stream);
	/* Rounded down, so that it never claims all of the time. */
	if (figure->status != PMCTL_STATUS_OK && figure->coverage < 1)
		fprintf(stream, figure->coverage < 0.01 ? " <1%%" : " %.0f%%",
			floor(100 * figure->coverage + 1e-9));
	if (figure->status != PMCTL_STATUS_OK && notes)
		putc(' ', stream);
	print_notes(stream, notes);
	fclose(stream);
	return must(text);
}

static void add_status(struct grid *grid, const struct selection *selection)
{
	struct column *column = NULL;

	for (size_t i = 0; i < selection->count; i++) {
		const struct figure *totals = selection->quantities[i]->totals;
		const struct figure *figure =
			&totals[totals[STAT_CHANGE].present ? STAT_CHANGE : STAT_VALUE];
		const uint64_t notes = figure->notes & ~selection->common_notes;

		if (figure->status == PMCTL_STATUS_OK && !notes)
			continue;
		if (!column)
			column = grid_add_column(grid, must_print("Notes"), false);
		column_set(column, i + 1, status_text(figure, notes));
	}
}

static void add_totals(struct grid *grid, const struct selection *selection,
		       const struct pmctl_result_info *info)
{
	if (any_has(selection, STAT_CHANGE)) {
		add_stat(grid, selection, STAT_BASELINE, "Baseline");
		add_stat(grid, selection, STAT_VALUE, "Now");
		add_stat(grid, selection, STAT_CHANGE, "Change");
		add_percentage(grid, selection, STAT_CHANGE, STAT_BASELINE);
	} else if (info->runs) {
		add_stat(grid, selection, STAT_VALUE, "Mean");
		add_stat(grid, selection, STAT_STDDEV, "Std. dev.");
		add_percentage(grid, selection, STAT_STDDEV, STAT_VALUE);
		add_stat(grid, selection, STAT_MIN, "Min");
		add_stat(grid, selection, STAT_MAX, "Max");
	} else {
		add_stat(grid, selection, STAT_VALUE,
			 any_has(selection, STAT_VIEW) ? "Share" : "Total");
		add_stat(grid, selection, STAT_VIEW, "View");
		if (!info->merged_ranks)
			add_stat(grid, selection, STAT_RAW, "Raw");
		add_stat(grid, selection, STAT_MIN, "Min");
		add_stat(grid, selection, STAT_MEAN, "Mean");
		add_stat(grid, selection, STAT_MAX, "Max");
	}
	add_status(grid, selection);
}

/* The heading has the time, but not its spread or change, which a group's Runtime would show. */
static bool shows_time(const struct block *block, const struct quantity *quantity)
{
	return quantity->kind == PMCTL_ROW_INFO && !strcmp(quantity->name, "time") &&
	       !block_has_metrics(block) &&
	       (quantity->totals[STAT_MAX].present || quantity->totals[STAT_CHANGE].present);
}

static void show_totals(const struct layout *layout, const struct block *block,
			enum pmctl_row_kind kind)
{
	struct selection selection = {
		.quantities = must(calloc(block->quantity_count + 1, sizeof(void *))),
		.common_notes = common_notes(block),
	};
	struct column *names;
	struct grid grid = { 0 };

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->totals[STAT_VALUE].present &&
		    (quantity->kind == kind ||
		     (kind == PMCTL_ROW_EVENT && shows_time(block, quantity))))
			selection.quantities[selection.count++] = quantity;
	}
	grid.row_count = selection.count + 1;
	names = grid_add_column(&grid, must_print(kind == PMCTL_ROW_EVENT ? "Event" : "Metric"),
				false);
	for (size_t i = 0; i < selection.count; i++)
		column_set(names, i + 1, quantity_title(selection.quantities[i]));
	if (selection.count) {
		add_totals(&grid, &selection, layout->info);
		layout->show_grid(&grid, layout->data);
	}
	grid_release(&grid);
	free(selection.quantities);
}

/* A lone domain would only repeat the totals, unless it says which of several it is. */
static bool is_worth_showing(const struct block *block, enum pmctl_scope scope)
{
	const bool nameless = scope == PMCTL_SCOPE_THREAD || scope == PMCTL_SCOPE_SYSTEM;

	return block->places_in[scope] > nameless;
}

void layout_block(const struct layout *layout, const struct block *block)
{
	layout->show_heading(heading_of(block, layout->info), layout->data);
	show_totals(layout, block, PMCTL_ROW_METRIC);
	show_totals(layout, block, PMCTL_ROW_EVENT);
	if (layout->info->compared)
		return;
	for (enum pmctl_scope scope = PMCTL_SCOPE_TOTAL; scope-- > PMCTL_SCOPE_THREAD;)
		if (is_worth_showing(block, scope))
			layout_places(layout, block, scope);
	if (is_worth_showing(block, PMCTL_SCOPE_TOTAL))
		layout_places(layout, block, PMCTL_SCOPE_TOTAL);
}
