// SPDX-License-Identifier: MIT
/* The pictures that are lines: over time, over the ranks of a job, and over the size of jobs. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/plot.h"

#define STEPS_MAX 1024
#define CHARTS_MAX 6

/* A stretch of the x axis over which a line is level. Its height is area / covered. */
struct series_step {
	double start, end;
	double area;
	double covered; /* the part of the stretch that has values */
};

/* One line. When it runs out of steps, neighbours merge. */
struct series {
	char *label;
	size_t count;
	size_t values_per_step;
	size_t values_in_last;
	struct series_step steps[STEPS_MAX];
};

struct chart {
	char *title;
	char *unit;
	bool inexact; /* some value is not ok */
	bool overlapping; /* ranks' values were added although they saw the same counts */
	bool crowded; /* there were more series than colours */
	bool points; /* the steps are points, joined by straight lines */
	size_t count;
	struct series *series[PLOT_COLOURS];
};

struct history {
	double start, end; /* of the latest interval, on its rank's clock */
	int32_t rank;
	size_t count;
	struct chart charts[CHARTS_MAX];
};

/* ---- Series and charts ---- */

static struct series_step step_join(struct series_step a, struct series_step b)
{
	return (struct series_step){ a.start, b.end, a.area + b.area, a.covered + b.covered };
}

static void series_make_room(struct series *series)
{
	if (series->count < STEPS_MAX)
		return;
	series->count /= 2;
	series->values_per_step *= 2;
	for (size_t i = 0; i < series->count; i++)
		series->steps[i] = step_join(series->steps[2 * i], series->steps[2 * i + 1]);
}

/* Continues the line. A value of NaN leaves a hole. */
static void series_append(struct series *series, double start, double end, double value)
{
	struct series_step step = { start, end, value * (end - start), end - start };

	if (isnan(value))
		step.area = step.covered = 0;
	if (series->count && series->values_in_last < series->values_per_step) {
		series->steps[series->count - 1] = step_join(series->steps[series->count - 1],
							     step);
		series->values_in_last++;
		return;
	}
	series_make_room(series);
	series->steps[series->count++] = step;
	series->values_in_last = 1;
}

/*
 * Raises the line by the value from start to end. Ranks' intervals do not coincide, so the line
 * has even steps from zero on, as long as the first interval was, which keep each one's area.
 */
static void series_add(struct series *series, double start, double end, double value)
{
	struct series_step *steps = series->steps;

	if (!(end > start) || isnan(value))
		return;
	if (!series->count)
		steps[series->count++] = (struct series_step){ .end = end - start };
	while (steps[series->count - 1].end < end) {
		const double reached = steps[series->count - 1].end;

		series_make_room(series);
		steps[series->count] = (struct series_step){ reached, reached + steps[0].end, 0,
							     0 };
		series->count++;
	}
	for (size_t i = (size_t)(start / steps[0].end); i < series->count && steps[i].start < end;
	     i++) {
		const double until = fmin(end, steps[i].end);

		steps[i].area += value * fmax(until - fmax(start, steps[i].start), 0);
		steps[i].covered = fmax(steps[i].covered, until - steps[i].start);
	}
}

/* A series begins with its first value. Returns NULL for one that is not drawn. */
static struct series *chart_find_series(struct chart *chart, const char *label,
					const struct cell *cell)
{
	struct series *series = NULL;

	for (size_t i = 0; i < chart->count && !series; i++)
		if (!strcmp(chart->series[i]->label, label))
			series = chart->series[i];
	if (isnan(cell->value))
		return series;
	if (!series && chart->count == PLOT_COLOURS) {
		chart->crowded = true;
		return NULL;
	}
	if (!series) {
		series = must(calloc(1, sizeof(*series)));
		series->label = must(strdup(label));
		series->values_per_step = 1;
		chart->series[chart->count++] = series;
	}
	chart->inexact |= cell->status != PMCTL_STATUS_OK;
	return series;
}

static void chart_release(struct chart *chart)
{
	for (size_t i = 0; i < chart->count; i++) {
		free(chart->series[i]->label);
		free(chart->series[i]);
	}
	free(chart->title);
	free(chart->unit);
}

static void draw_series(const struct chart *chart, size_t index, const struct frame *frame,
			FILE *stream)
{
	const struct series *series = chart->series[index];
	double reached = NAN;

	fprintf(stream, "<path class=\"line c%zu\" d=\"", index);
	for (size_t i = 0; i < series->count; i++) {
		const struct series_step *step = &series->steps[i];
		const bool joined = chart->points ? i > 0 : step->start == reached;

		if (step->covered <= 0)
			continue;
		fprintf(stream, "%c%.1f %.1f", joined ? 'L' : 'M',
			axis_pixel(&frame->x, step->start),
			axis_pixel(&frame->y, step->area / step->covered));
		/* A point is a small circle, drawn from its centre and back. */
		if (chart->points)
			fputs("m-2 0a2 2 0 1 0 4 0a2 2 0 1 0-4 0m2 0", stream);
		else
			fprintf(stream, "H%.1f", axis_pixel(&frame->x, step->end));
		reached = step->end;
	}
	fputs("\"/>\n", stream);
	plot_key_entry(stream, index, series->label);
}

/* Both axes start at zero. */
static void chart_draw(const struct chart *chart, const char *x_title, bool x_counts, FILE *stream)
{
	struct frame frame = { .x.whole = x_counts };
	struct strbuf caption;

	if (!chart->count)
		return;
	for (size_t i = 0; i < chart->count; i++) {
		for (size_t j = 0; j < chart->series[i]->count; j++) {
			const struct series_step *step = &chart->series[i]->steps[j];

			frame.x.high = fmax(frame.x.high, step->end);
			frame.y.low = fmin(frame.y.low, step->area / step->covered);
			frame.y.high = fmax(frame.y.high, step->area / step->covered);
		}
	}
	plot_begin(stream, chart->title, PLOT_HEIGHT + plot_key_height(chart->count));
	plot_frame(stream, &frame, x_title, chart->unit);
	for (size_t i = 0; i < chart->count; i++)
		draw_series(chart, i, &frame, stream);
	strbuf_open(&caption);
	if (chart->inexact)
		fputs("Some values are scaled, estimated or partial. ", caption.stream);
	if (chart->overlapping)
		fputs("An upper bound: ranks that counted the same domain are added. ",
		      caption.stream);
	if (chart->crowded)
		fputs("CSV and JSON have more series.", caption.stream);
	plot_end(stream, strbuf_close(&caption));
	free(caption.text);
}

/* ---- Over time ---- */

/* What a timeline draws, from the best choice to the last. */
enum drawn {
	DRAWN_RATES,
	DRAWN_RATIOS,
	DRAWN_EVENTS, /* as rates */
	DRAWN_NOT,
};

static enum drawn drawn_as(const struct quantity *quantity, bool merge)
{
	if (quantity->kind == PMCTL_ROW_EVENT)
		return DRAWN_EVENTS;
	if (quantity->kind != PMCTL_ROW_METRIC || quantity->type == PMCTL_QUANTITY_RUNTIME ||
	    quantity->type == PMCTL_QUANTITY_AMOUNT)
		return DRAWN_NOT;
	if (quantity->type == PMCTL_QUANTITY_RATE)
		return DRAWN_RATES;
	/* The ranks' ratios do not add up to the job's. */
	return merge ? DRAWN_NOT : DRAWN_RATIOS;
}

/* Metrics of one unit share a chart. Returns NULL if there is no room for another. */
static struct chart *history_find_chart(struct history *history, const struct quantity *quantity,
					bool merge)
{
	const char *subject = quantity->unit;
	struct chart *chart;
	char *title;

	if (quantity->kind == PMCTL_ROW_EVENT || !quantity->unit[0])
		subject = quantity->name;
	else if (!strcmp(quantity->unit, "W"))
		subject = "Power";
	title = must_print("%s%s over time", subject, merge ? " of the job" : "");
	for (chart = history->charts; chart < history->charts + history->count; chart++)
		if (!strcmp(chart->title, title))
			goto out;
	if (history->count == CHARTS_MAX) {
		chart = NULL;
		goto out;
	}
	history->count++;
	chart->title = must(strdup(title));
	if (quantity->kind == PMCTL_ROW_EVENT)
		chart->unit = must_print("%s/s", quantity->unit[0] ? quantity->unit : "events");
	else
		chart->unit = must(strdup(quantity->unit));
out:
	free(title);
	return chart;
}

static void history_add_value(struct history *history, const struct block *interval,
			      const struct quantity *quantity, const struct legend *legend)
{
	const struct cell *cell = &quantity->totals[PMCTL_STAT_VALUE];
	const struct cell *time = block_info(interval, "time");
	const bool merge = interval->info->merged_ranks;
	struct chart *chart = history_find_chart(history, quantity, merge);
	const double length = history->end - history->start;
	double value = cell->value, delay;
	struct series *series;
	char *label;

	if (!chart)
		return;
	label = must_print("%s%s%s", interval->region, interval->region[0] ? ": " : "",
			   quantity->name);
	series = chart_find_series(chart, label, cell);
	free(label);
	if (!series)
		return;
	if (quantity->kind == PMCTL_ROW_EVENT)
		value /= length;
	/* A rank adds to a region's rate only for the part of the interval that it spent inside. */
	else if (merge && time && interval->region[0])
		value *= time->value / length;
	if (!merge) {
		series_append(series, history->start, history->end, value);
		return;
	}
	/* Ranks do not start together. */
	delay = fmax(interval->wall_time_s - interval->time_s - interval->info->start_s, 0);
	series_add(series, delay + history->start, delay + history->end, value);
	chart->overlapping |= legend_has_note(legend, cell->notes, "whole-domain");
}

void history_add(struct history **where, const struct block *interval, const struct legend *legend)
{
	const bool merge = interval->info->merged_ranks;
	enum drawn best = DRAWN_EVENTS;
	struct history *history;

	if (!*where)
		*where = must(calloc(1, sizeof(**where)));
	history = *where;
	if (interval->rank != history->rank || interval->time_s != history->end) {
		history->start = interval->rank == history->rank ? history->end : 0;
		history->end = interval->time_s;
		history->rank = interval->rank;
	}
	if (history->end <= history->start)
		return;
	for (size_t i = 0; i < interval->quantity_count; i++)
		if (drawn_as(&interval->quantities[i], merge) < best)
			best = drawn_as(&interval->quantities[i], merge);
	for (size_t i = 0; i < interval->quantity_count; i++) {
		const struct quantity *quantity = &interval->quantities[i];

		/* Each region has a line already, and its parts would crowd the chart. */
		if (drawn_as(quantity, merge) == best && !(quantity->part && interval->region[0]))
			history_add_value(history, interval, quantity, legend);
	}
}

void history_draw(const struct history *history, FILE *stream)
{
	for (size_t i = 0; history && i < history->count; i++)
		chart_draw(&history->charts[i], "Time [s]", false, stream);
}

void history_free(struct history *history)
{
	for (size_t i = 0; history && i < history->count; i++)
		chart_release(&history->charts[i]);
	free(history);
}

/* ---- Over ranks and sizes: a chart of the time and one of the energy, with a line per block ---- */

static const struct {
	const struct quantity *(*of)(const struct block *block);
	const char *name, *axis;
} costs[] = {
	{ block_time, "Time", "Time [s]" },
	{ block_energy, "Energy", "Energy [J]" },
};

/* Points must come from left to right. */
static void chart_add_point(struct chart *chart, const struct block *block,
			    const struct quantity *quantity, double x, const struct cell *cell)
{
	char *label = plot_label(block, quantity);
	struct series *series = chart_find_series(chart, label, cell);

	free(label);
	if (!series || isnan(cell->value) || series->count == STEPS_MAX)
		return;
	series->steps[series->count++] = (struct series_step){ x, x, cell->value, 1 };
}

void plot_ranks(const struct block_list *blocks, FILE *stream)
{
	for (size_t cost = 0; cost < ARRAY_SIZE(costs); cost++) {
		struct chart chart = { .points = true, .unit = must(strdup(costs[cost].axis)) };
		bool cut = false;

		for (size_t i = 0; i < blocks->count; i++) {
			const struct block *block = blocks->items[i];
			const struct quantity *quantity = costs[cost].of(block);

			chart.crowded |= i >= PLOT_COLOURS && chart.count;
			cut |= block->subtotals_in[PMCTL_SCOPE_TOTAL] > SUBTOTALS_MAX;
			for (size_t j = 0; quantity && j < block->subtotal_count; j++) {
				const struct subtotal *rank = &block->subtotals[j];
				const struct cell *cell =
					subtotal_cell(rank, (size_t)(quantity - block->quantities),
						      false);

				if (rank->scope == PMCTL_SCOPE_TOTAL && cell)
					chart_add_point(&chart, block, quantity, rank->rank, cell);
			}
		}
		chart.title = must_print("%s by rank%s", costs[cost].name,
					 cut ? ", for the first ranks" : "");
		chart_draw(&chart, "Rank", true, stream);
		chart_release(&chart);
	}
}

struct job_size {
	uint32_t size;
	const struct block *block;
};

static int job_size_compare(const void *left, const void *right)
{
	const struct job_size *a = left, *b = right;

	if (a->size != b->size)
		return a->size < b->size ? -1 : 1;
	return strcmp(a->block->region, b->block->region);
}

bool plot_scaling(const struct block_list *blocks, FILE *stream)
{
	bool ranks_differ = false, cpus_differ = false;
	struct job_size *sizes;

	for (size_t i = 1; i < blocks->count; i++) {
		const struct pmctl_result_info *a = blocks->items[0]->info,
					       *b = blocks->items[i]->info;

		ranks_differ |= result_size(a, true) != result_size(b, true);
		cpus_differ |= result_size(a, false) != result_size(b, false);
	}
	if (!ranks_differ && !cpus_differ)
		return false;
	sizes = must(calloc(blocks->count, sizeof(*sizes)));
	for (size_t i = 0; i < blocks->count; i++)
		sizes[i] = (struct job_size){ result_size(blocks->items[i]->info, ranks_differ),
					      blocks->items[i] };
	qsort(sizes, blocks->count, sizeof(*sizes), job_size_compare);
	for (size_t cost = 0; cost < ARRAY_SIZE(costs); cost++) {
		struct chart chart = {
			.title = must_print("Scaling: %s", costs[cost].name),
			.unit = must(strdup(costs[cost].axis)),
			.points = true,
		};

		for (size_t i = 0; i < blocks->count; i++) {
			const struct quantity *quantity = costs[cost].of(sizes[i].block);

			if (quantity)
				chart_add_point(&chart, sizes[i].block, quantity, sizes[i].size,
						&quantity->totals[PMCTL_STAT_VALUE]);
		}
		chart_draw(&chart, ranks_differ ? "Ranks" : "CPUs", true, stream);
		chart_release(&chart);
	}
	free(sizes);
	return true;
}
