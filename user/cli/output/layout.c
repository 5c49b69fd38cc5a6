// SPDX-License-Identifier: MIT
/* The tables of one region and group. */
#include "cli/output/layout.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/memory.h"
#include "cli/output/roofline.h"
#include "cli/text.h"

/* A list up to this long may be split into several tables. A longer one loses columns instead. */
#define SHORT_LIST_MAX 16

/* The longest list of domains or ranks that a summary shows. */
#define SUMMARY_LIST_MAX 8

/* ---- Headings ---- */

static void print_origin(FILE *stream, const struct pmctl_result_info *info)
{
	if (info->merged_ranks)
		fprintf(stream, "Job %s: %u rank%s on %u host%s", info->job, info->merged_ranks,
			text_plural(info->merged_ranks), info->hosts, text_plural(info->hosts));
	else if (info->rank >= 0)
		fprintf(stream, "Rank %d on %s", info->rank, info->host);
	else
		fprintf(stream, "Host %s", info->host);
	if (info->cpus[0])
		fprintf(stream, ", CPU%s %s", strpbrk(info->cpus, ",-") ? "s" : "", info->cpus);
	if (info->cpu_model[0])
		fprintf(stream, ", %s", info->cpu_model);
}

/* Makes a paragraph of the text, and frees it. */
static void show_paragraph(const struct layout *layout, const char *label, struct strbuf *text)
{
	layout->paragraph(layout, label, strbuf_close(text));
	free(text->text);
}

void layout_origin(const struct layout *layout)
{
	const struct pmctl_result_info *baseline = layout->info->baseline;
	struct strbuf text;

	print_origin(strbuf_open(&text), layout->info);
	show_paragraph(layout, "", &text);
	if (!baseline)
		return;
	strbuf_open(&text);
	if (baseline->source[0])
		fprintf(text.stream, "%s. ", baseline->source);
	if (strcmp(baseline->command, layout->info->command) != 0)
		fprintf(text.stream, "Command: %.*s. ", TEXT_COLUMNS, baseline->command);
	print_origin(text.stream, baseline);
	if (baseline->runs)
		fprintf(text.stream, ", %u run%s", baseline->runs, text_plural(baseline->runs));
	show_paragraph(layout, "Baseline:", &text);
	if (baseline->runs < 2 || layout->info->runs < 2)
		layout->paragraph(layout, "",
				  "Noise is unknown: that takes repeats on both sides (stat -r).");
}

static void show_warning(const struct layout *layout, const char *whose,
			 const struct pmctl_result_info *info)
{
	struct strbuf text;

	if (!info->abnormal_end[0])
		return;
	fprintf(strbuf_open(&text), "%s%s%s", whose, whose[0] ? ": " : "", info->abnormal_end);
	show_paragraph(layout, "Warning:", &text);
}

void layout_abnormal_end(const struct layout *layout)
{
	const struct pmctl_result_info *info = layout->info;

	for (const struct pmctl_result *const *each = info->each; each && *each; each++)
		show_warning(layout, result_label(pmctl_result_info(*each)),
			     pmctl_result_info(*each));
	if (!info->each)
		show_warning(layout, "", info);
	if (info->baseline)
		show_warning(layout, "In the baseline", info->baseline);
}

/* The notes that all counted events have. They stand once, in the heading. */
static uint64_t common_notes(const struct block *block)
{
	const struct cell *time = block_info(block, "time");
	uint64_t notes = UINT64_MAX;

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct cell *total = &block->quantities[i].totals[PMCTL_STAT_VALUE];

		if (block->quantities[i].kind == PMCTL_ROW_EVENT && !isnan(total->value))
			notes &= total->notes;
	}
	if (notes == UINT64_MAX)
		notes = 0;
	return time ? notes | time->notes : notes;
}

static void show_heading(const struct layout *layout, const struct block *block)
{
	static const char *const counts[] = { "calls", "threads", "ranks" };
	const struct pmctl_result_info *info = layout->info;
	const struct cell *time = block_info(block, "time");
	const struct cell *run_time = block_info(block, "run_time");
	const uint64_t notes = common_notes(block);
	struct strbuf text;
	FILE *stream = strbuf_open(&text);

	block_print_subject(block, stream);
	if (info->rank >= 0)
		fprintf(stream, ", rank %d", info->rank);
	/* The amounts are scaled up to the whole run, so that is the time that they go with. */
	if (time && run_time)
		fprintf(stream, ": %s s, counted for %s s", run_time->text, time->text);
	else if (time)
		fprintf(stream, ": %s s", time->text);
	else
		fputs(": only in the baseline", stream);
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		const struct cell *count = block_info(block, counts[i]);

		if (count)
			fprintf(stream, ", %s %.*s%s", count->text, (int)strlen(counts[i]) - 1,
				counts[i], text_plural(count->value));
	}
	if (info->runs)
		fprintf(stream, ", mean of %u run%s", info->runs, text_plural(info->runs));
	if (time && time->status != PMCTL_STATUS_OK)
		fprintf(stream, ", %s", pmctl_status_name(time->status));
	if (notes)
		putc(' ', stream);
	legend_print_reference(stream, notes);
	layout->heading(layout, strbuf_close(&text));
	free(text.text);
}

/* ---- Totals: a row per quantity, and a column per statistic ---- */

struct totals_table {
	const struct layout *layout;
	const struct block *block;
	size_t count;
	const struct quantity **quantities;
	struct grid grid;
};

static bool totals_have(const struct totals_table *table, enum pmctl_statistic statistic)
{
	for (size_t i = 0; i < table->count; i++)
		if (table->quantities[i]->totals[statistic].present)
			return true;
	return false;
}

static void totals_add_statistic(struct totals_table *table, enum pmctl_statistic statistic,
				 const char *heading)
{
	struct grid_column *column;

	if (!totals_have(table, statistic))
		return;
	column = grid_add_column(&table->grid, ALIGN_DECIMAL, "%s", heading);
	for (size_t i = 0; i < table->count; i++) {
		const struct cell *cell = &table->quantities[i]->totals[statistic];

		if (!cell->present)
			continue;
		if (isnan(cell->value))
			grid_set(column, i + 1, "n/a");
		else if (statistic == PMCTL_STAT_CHANGE && cell->value > 0)
			grid_set(column, i + 1, "+%s", cell->text);
		else
			grid_set(column, i + 1, "%s", cell->text);
	}
}

static void totals_add_percentage(struct totals_table *table, enum pmctl_statistic part,
				  enum pmctl_statistic whole)
{
	struct grid_column *column = grid_add_column(&table->grid, ALIGN_DECIMAL, "%%");

	for (size_t i = 0; i < table->count; i++) {
		const struct cell *totals = table->quantities[i]->totals;
		const double percent = 100 * totals[part].value / fabs(totals[whole].value);

		if (totals[part].present && isfinite(percent))
			grid_set(column, i + 1, part == PMCTL_STAT_CHANGE ? "%+.1f%%" : "%.1f%%",
				 percent);
	}
}

/* Half the width of the change's 95% interval: in percent, unless the baseline is zero. */
static void totals_add_interval(struct totals_table *table)
{
	struct grid_column *column;

	if (!totals_have(table, PMCTL_STAT_CHANGE_HIGH))
		return;
	column = grid_add_column(&table->grid, ALIGN_RIGHT, "95%% interval");
	for (size_t i = 0; i < table->count; i++) {
		const struct cell *totals = table->quantities[i]->totals;
		const double margin = totals[PMCTL_STAT_CHANGE_HIGH].value -
				      totals[PMCTL_STAT_CHANGE].value;
		const double percent = 100 * margin / fabs(totals[PMCTL_STAT_BASELINE].value);

		if (!totals[PMCTL_STAT_CHANGE_HIGH].present || isnan(margin))
			continue;
		if (isfinite(percent))
			grid_set(column, i + 1, "+/-%.1f%%", percent);
		else
			grid_set(column, i + 1, "+/-%.3g", margin);
	}
}

/* Such as "scaled 51% [2]". The caller frees it. */
static char *describe_status(const struct cell *cell, uint64_t notes)
{
	struct strbuf text;
	FILE *stream = strbuf_open(&text);

	if (cell->status != PMCTL_STATUS_OK) {
		fputs(pmctl_status_name(cell->status), stream);
		/* Rounded down, so that it never claims all of the time. */
		if (cell->coverage < 0.01)
			fputs(" <1%", stream);
		else if (cell->coverage < 1)
			fprintf(stream, " %.0f%%", floor(100 * cell->coverage + 1e-9));
		if (notes)
			putc(' ', stream);
	}
	legend_print_reference(stream, notes);
	return strbuf_close(&text);
}

static void totals_add_notes(struct totals_table *table, uint64_t in_heading)
{
	struct grid_column *column = NULL;

	for (size_t i = 0; i < table->count; i++) {
		const struct cell *totals = table->quantities[i]->totals;
		const struct cell *cell = &totals[PMCTL_STAT_VALUE];
		const bool noise = quantity_within_noise(table->quantities[i]);
		char *text;

		/* A change has the worse status of its two sides. */
		if (totals[PMCTL_STAT_CHANGE].present)
			cell = &totals[PMCTL_STAT_CHANGE];
		text = describe_status(cell, cell->notes & ~in_heading);
		if ((text[0] || noise) && !column)
			column = grid_add_column(&table->grid, ALIGN_LEFT, "Notes");
		if (noise)
			grid_set(column, i + 1, "within noise%s%s", text[0] ? ", " : "", text);
		else if (text[0])
			grid_set(column, i + 1, "%s", text);
		free(text);
	}
}

static void totals_add_values(struct totals_table *table)
{
	const struct pmctl_result_info *info = table->layout->info;

	if (totals_have(table, PMCTL_STAT_CHANGE)) {
		totals_add_statistic(table, PMCTL_STAT_BASELINE, "Baseline");
		totals_add_statistic(table, PMCTL_STAT_VALUE, "Now");
		totals_add_statistic(table, PMCTL_STAT_CHANGE, "Change");
		totals_add_percentage(table, PMCTL_STAT_CHANGE, PMCTL_STAT_BASELINE);
		totals_add_interval(table);
		return;
	}
	if (info->runs) {
		totals_add_statistic(table, PMCTL_STAT_VALUE, "Mean");
		totals_add_statistic(table, PMCTL_STAT_STDDEV, "Std. dev.");
		totals_add_percentage(table, PMCTL_STAT_STDDEV, PMCTL_STAT_VALUE);
		totals_add_statistic(table, PMCTL_STAT_MIN, "Min");
		totals_add_statistic(table, PMCTL_STAT_MAX, "Max");
		return;
	}
	totals_add_statistic(table, PMCTL_STAT_VALUE,
			     totals_have(table, PMCTL_STAT_VIEW) ? "Share" : "Total");
	totals_add_statistic(table, PMCTL_STAT_VIEW, "View");
	if (!info->merged_ranks)
		totals_add_statistic(table, PMCTL_STAT_RAW, "Raw");
	totals_add_statistic(table, PMCTL_STAT_MIN, "Min");
	totals_add_statistic(table, PMCTL_STAT_MEAN, "Mean");
	totals_add_statistic(table, PMCTL_STAT_MAX, "Max");
	/* A brief merge has no table by rank to read these from. */
	if (table->block->subtotals_in[PMCTL_SCOPE_TOTAL])
		return;
	totals_add_statistic(table, PMCTL_STAT_IMBALANCE, "Imbalance");
	totals_add_statistic(table, PMCTL_STAT_MIN_RANK, "Rank of min");
	totals_add_statistic(table, PMCTL_STAT_MAX_RANK, "Rank of max");
}

/* Whether the quantity has a row among the totals of the events, or of the metrics. */
static bool totals_include(const struct totals_table *table, const struct quantity *quantity,
			   enum pmctl_row_kind kind)
{
	const struct cell *totals = quantity->totals;
	/* The heading has the time, but not its spread or change. */
	const bool time_varies = totals[PMCTL_STAT_MAX].present ||
				 totals[PMCTL_STAT_CHANGE].present;

	if (!totals[PMCTL_STAT_VALUE].present)
		return false;
	if (quantity->type == PMCTL_QUANTITY_RUNTIME && table->layout->summary && !time_varies)
		return false;
	if (quantity->kind != PMCTL_ROW_INFO)
		return quantity->kind == kind;
	return kind == PMCTL_ROW_EVENT && quantity == block_time(table->block) &&
	       !block_has_metrics(table->block) && time_varies;
}

/* Returns whether there were any. */
static bool show_totals(const struct layout *layout, const struct block *block,
			enum pmctl_row_kind kind)
{
	struct totals_table table = {
		.layout = layout,
		.block = block,
		.quantities = must(calloc(block->quantity_count + 1, sizeof(struct quantity *))),
	};
	struct grid_column *names = grid_add_column(&table.grid, ALIGN_LEFT, "%s",
						    kind == PMCTL_ROW_EVENT ? "Event" : "Metric");

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (!totals_include(&table, quantity, kind))
			continue;
		table.quantities[table.count++] = quantity;
		grid_set(names, table.count, "%s", quantity->title);
	}
	if (table.count) {
		totals_add_values(&table);
		totals_add_notes(&table, common_notes(block));
		layout->grid(layout, &table.grid);
	}
	grid_release(&table.grid);
	free(table.quantities);
	return table.count;
}

/* What the totals mean: which ceiling is the lower, and which rank the others wait for. */
static void show_findings(const struct layout *layout, const struct block *block)
{
	const struct quantity *time = block_time(block);
	struct roofline_bound bound;
	struct strbuf text;

	if (roofline_find_bound(block, layout->peaks, &bound)) {
		strbuf_open(&text);
		if (bound.ceiling)
			fprintf(text.stream, "Bound by %s, at ", bound.ceiling);
		fprintf(text.stream, "%.0f%%%s of %s.", bound.percent,
			cell_mark(bound.flops, layout->legend),
			bound.ceiling ? "that peak" : "the peak flop rate");
		show_paragraph(layout, "", &text);
	}
	if (!time || !time->totals[PMCTL_STAT_IMBALANCE].present ||
	    isnan(time->totals[PMCTL_STAT_IMBALANCE].value))
		return;
	fprintf(strbuf_open(&text),
		"Imbalance %.2f: the slowest is rank %.0f with %s s; the mean is %s s.",
		time->totals[PMCTL_STAT_IMBALANCE].value, time->totals[PMCTL_STAT_MAX_RANK].value,
		time->totals[PMCTL_STAT_MAX].text, time->totals[PMCTL_STAT_MEAN].text);
	show_paragraph(layout, "", &text);
}

/* ---- Subtotals: a row per domain or rank, and a column per quantity ---- */

/* From the most columns to the fewest. */
enum column_choice {
	COLUMNS_ALL,
	COLUMNS_METRICS,
	COLUMNS_RATES, /* and energies */
};

struct subtotals_table {
	const struct layout *layout;
	const struct block *block;
	enum pmctl_scope scope;
	struct grid grid;
};

/* Adds nothing if no row has such a cell. */
static void subtotals_add_column(struct subtotals_table *table, size_t quantity, bool beside)
{
	const bool bound = table->layout->info->merged_ranks && table->scope != PMCTL_SCOPE_TOTAL;
	const char *suffix = bound ? " max" : " view";
	const struct block *block = table->block;
	struct grid_column *column = NULL;
	size_t row = 0;

	for (size_t i = 0; i < block->subtotal_count; i++) {
		const struct cell *cell = subtotal_cell(&block->subtotals[i], quantity, beside);

		if (block->subtotals[i].scope != table->scope)
			continue;
		row++;
		if (!cell)
			continue;
		if (!column)
			column = grid_add_column(&table->grid, ALIGN_DECIMAL, "%s%s",
						 block->quantities[quantity].title,
						 beside ? suffix : "");
		grid_set(column, row, "%s%s", cell->text, cell_mark(cell, table->layout->legend));
	}
}

static bool subtotals_include(const struct quantity *quantity, enum column_choice choice)
{
	/* The totals have said why there is nothing, and the time has a column of its own. */
	if (quantity->totals[PMCTL_STAT_VALUE].status > PMCTL_STATUS_UNDEFINED ||
	    quantity->type == PMCTL_QUANTITY_RUNTIME)
		return false;
	if (quantity->kind == PMCTL_ROW_INFO)
		return quantity->unit[0];
	if (quantity->kind == PMCTL_ROW_EVENT || choice < COLUMNS_RATES)
		return true;
	return quantity->type != PMCTL_QUANTITY_AMOUNT || !strcmp(quantity->unit, "J");
}

/* Returns how many columns that adds. Of metrics, only the totals show views and bounds. */
static size_t subtotals_add_columns(struct subtotals_table *table, enum pmctl_row_kind kind,
				    enum column_choice choice)
{
	const size_t before = table->grid.count;

	for (size_t i = 0; i < table->block->quantity_count; i++) {
		const struct quantity *quantity = &table->block->quantities[i];

		if (quantity->kind != kind || !subtotals_include(quantity, choice))
			continue;
		subtotals_add_column(table, i, false);
		if (kind == PMCTL_ROW_EVENT)
			subtotals_add_column(table, i, true);
	}
	return table->grid.count - before;
}

static void subtotals_fill(struct subtotals_table *table, enum column_choice choice)
{
	size_t metrics, first_event;

	grid_drop_columns(&table->grid, 1);
	subtotals_add_columns(table, PMCTL_ROW_INFO, choice);
	metrics = subtotals_add_columns(table, PMCTL_ROW_METRIC, choice);
	if (metrics && choice != COLUMNS_ALL)
		return;
	first_event = table->grid.count;
	if (subtotals_add_columns(table, PMCTL_ROW_EVENT, choice))
		table->grid.columns[first_event]->new_part = metrics;
}

/* Leaves out columns until the table fits in one piece. */
static void subtotals_narrow(struct subtotals_table *table)
{
	const size_t width = table->layout->width;
	struct grid *grid = &table->grid;

	for (enum column_choice choice = COLUMNS_METRICS; choice <= COLUMNS_RATES; choice++)
		if (!grid_fits(grid, width))
			subtotals_fill(table, choice);
	while (grid->count > 2 && !grid_fits(grid, width))
		grid_drop_columns(grid, grid->count - 1);
}

/* The scope total stands for the ranks of a merge. */
static void show_subtotals(const struct layout *layout, const struct block *block,
			   enum pmctl_scope scope)
{
	const bool nameless = scope == PMCTL_SCOPE_THREAD || scope == PMCTL_SCOPE_SYSTEM;
	const size_t all = block->subtotals_in[scope], kept = MIN(all, SUBTOTALS_MAX);
	struct subtotals_table table = { .layout = layout, .block = block, .scope = scope };
	struct grid_column *labels;
	char remark[64];
	size_t columns;

	/* A lone domain would only repeat the totals, unless it says which of several it is. */
	if (all <= nameless)
		return;
	labels = grid_add_column(&table.grid, ALIGN_LEFT, "Per %s",
				 scope == PMCTL_SCOPE_TOTAL ? "rank" : pmctl_scope_name(scope));
	for (size_t i = 0; i < block->subtotal_count; i++) {
		char *label;

		if (block->subtotals[i].scope != scope)
			continue;
		label = subtotal_label(&block->subtotals[i], layout->info->merged_ranks);
		grid_set(labels, labels->count, "%s", label);
		free(label);
	}
	subtotals_fill(&table, COLUMNS_ALL);
	columns = table.grid.count;
	if (layout->summary)
		subtotals_fill(&table, COLUMNS_METRICS);
	if (layout->summary || kept > SHORT_LIST_MAX)
		subtotals_narrow(&table);
	if (table.grid.count > 1)
		layout->grid(layout, &table.grid);
	if (table.grid.count < columns && !layout->summary)
		layout->paragraph(layout, "", "CSV, JSON and HTML have more columns.");
	snprintf(remark, sizeof(remark), "CSV and JSON have %zu more rows.", all - kept);
	if (kept < all && columns > 1)
		layout->paragraph(layout, "", remark);
	grid_release(&table.grid);
}

/* The short lists of ranks and of shared domains; failing those, one of cores, CPUs or threads. */
static void show_short_lists(struct layout *layout, const struct block *block)
{
	bool shown = false;

	for (enum pmctl_scope scope = SCOPE_COUNT; scope-- > PMCTL_SCOPE_THREAD;) {
		const size_t count = block->subtotals_in[scope];

		if (count < 2)
			continue;
		if (count > SUMMARY_LIST_MAX ||
		    (shown && (scope < PMCTL_SCOPE_CMG || block->info->merged_ranks))) {
			layout->omitted = true;
			continue;
		}
		show_subtotals(layout, block, scope);
		shown = true;
	}
}

void layout_block(struct layout *layout, const struct block *block)
{
	bool metrics;

	show_heading(layout, block);
	metrics = show_totals(layout, block, PMCTL_ROW_METRIC);
	if (!metrics || !layout->summary)
		show_totals(layout, block, PMCTL_ROW_EVENT);
	layout->omitted |= layout->summary && metrics;
	if (layout->info->compared)
		return;
	show_findings(layout, block);
	if (layout->summary) {
		show_short_lists(layout, block);
		return;
	}
	for (enum pmctl_scope scope = PMCTL_SCOPE_TOTAL; scope-- > PMCTL_SCOPE_THREAD;)
		show_subtotals(layout, block, scope);
	show_subtotals(layout, block, PMCTL_SCOPE_TOTAL);
}

static void tell_paragraph(const char *label, const char *text, void *data)
{
	const struct layout *layout = data;

	layout->paragraph(layout, label, text);
}

void layout_legend(const struct layout *layout)
{
	struct layout copy = *layout;

	legend_tell(layout->legend, tell_paragraph, &copy);
}
