// SPDX-License-Identifier: MIT
/* Power and other rates over time. Memory stays flat: as a run grows, neighbouring steps merge. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/plot.h"

#define STEPS_MAX 1024
#define CHARTS_MAX 4

struct series_step {
	double start, end;
	double area; /* under the curve, for the part that has values */
	double covered;
};

struct series {
	char *label;
	size_t count;
	size_t intervals_per_step;
	size_t intervals_in_last;
	struct series_step steps[STEPS_MAX];
};

struct chart {
	char *unit;
	bool inexact, crowded;
	size_t count;
	struct series *series[PLOT_COLOURS];
};

struct history {
	double start, end; /* of the latest interval */
	int32_t rank;
	size_t count;
	struct chart charts[CHARTS_MAX];
};

static bool is_rate(const struct quantity *quantity)
{
	return quantity->kind == PMCTL_ROW_METRIC && quantity->rate;
}

static struct chart *find_chart(struct history *history, const char *unit)
{
	for (size_t i = 0; i < history->count; i++)
		if (!strcmp(history->charts[i].unit, unit))
			return &history->charts[i];
	if (history->count == CHARTS_MAX)
		return NULL;
	history->charts[history->count].unit = must(strdup(unit));
	return &history->charts[history->count++];
}

/* A series begins with its first value. */
static struct series *find_series(struct chart *chart, const char *label, bool has_value)
{
	struct series *series;

	for (size_t i = 0; i < chart->count; i++)
		if (!strcmp(chart->series[i]->label, label))
			return chart->series[i];
	chart->crowded |= has_value && chart->count == PLOT_COLOURS;
	if (!has_value || chart->count == PLOT_COLOURS)
		return NULL;
	series = chart->series[chart->count++] = must(calloc(1, sizeof(*series)));
	series->label = must(strdup(label));
	series->intervals_per_step = series->intervals_in_last = 1;
	return series;
}

static struct series_step joined(struct series_step a, struct series_step b)
{
	return (struct series_step){ a.start, b.end, a.area + b.area, a.covered + b.covered };
}

static void add_step(struct series *series, struct series_step step)
{
	if (series->intervals_in_last < series->intervals_per_step) {
		series->steps[series->count - 1] = joined(series->steps[series->count - 1], step);
		series->intervals_in_last++;
		return;
	}
	if (series->count == STEPS_MAX) {
		series->count /= 2;
		series->intervals_per_step *= 2;
		for (size_t i = 0; i < series->count; i++)
			series->steps[i] = joined(series->steps[2 * i], series->steps[2 * i + 1]);
	}
	series->steps[series->count++] = step;
	series->intervals_in_last = 1;
}

static void add_rate(const struct history *history, struct chart *chart,
		     const struct block *interval, const struct quantity *quantity, bool merge)
{
	const struct cell *cell = &quantity->totals[PMCTL_STAT_VALUE];
	const bool has_value = !isnan(cell->value);
	const double length = has_value ? history->end - history->start : 0;
	char rank[32] = "", *label;
	struct series *series;

	if (merge)
		snprintf(rank, sizeof(rank), "rank %d: ", interval->rank);
	label = must_print("%s%s%s%s", rank, interval->region, interval->region[0] ? ": " : "",
			   quantity->name);
	series = find_series(chart, label, has_value);
	free(label);
	if (!series)
		return;
	chart->inexact |= has_value && cell->status != PMCTL_STATUS_OK;
	add_step(series, (struct series_step){ history->start, history->end,
					       has_value ? cell->value * length : 0, length });
}

void history_add(struct history **where, const struct block *interval, bool merge)
{
	struct history *history = *where ? *where : must(calloc(1, sizeof(*history)));
	bool used[CHARTS_MAX] = { false };

	*where = history;
	if (interval->rank != history->rank || interval->time_s != history->end) {
		history->start = interval->rank == history->rank ? history->end : 0;
		history->end = interval->time_s;
		history->rank = interval->rank;
	}
	for (size_t i = 0; i < interval->quantity_count; i++) {
		const struct quantity *quantity = &interval->quantities[i];
		struct chart *chart = is_rate(quantity) ? find_chart(history, quantity->unit) :
							  NULL;

		/* Ranks and regions get one line each: the first rate, which is the total. */
		if (!chart || (used[chart - history->charts] && (merge || interval->region[0])))
			continue;
		used[chart - history->charts] = true;
		add_rate(history, chart, interval, quantity, merge);
	}
}

static void draw_series(FILE *stream, const struct frame *frame, const struct series *series,
			size_t colour)
{
	double reached = NAN;

	fprintf(stream, "<path class=\"line c%zu\" d=\"", colour);
	for (const struct series_step *step = series->steps; step < series->steps + series->count;
	     step++) {
		if (step->covered <= 0)
			continue;
		fprintf(stream, "%c%.1f %.1fH%.1f", step->start == reached ? 'L' : 'M',
			axis_pixel(&frame->x, step->start),
			axis_pixel(&frame->y, step->area / step->covered),
			axis_pixel(&frame->x, step->end));
		reached = step->end;
	}
	fputs("\"/>\n", stream);
}

static void draw_chart(const struct chart *chart, FILE *stream)
{
	char *title = must_print("%s over time", strcmp(chart->unit, "W") ? chart->unit : "Power");
	char *caption = must_print("%s%s",
				   chart->inexact ? "Some values are scaled or partial. " : "",
				   chart->crowded ? "CSV and JSON have more series." : "");
	struct frame frame = { 0 };

	for (size_t i = 0; i < chart->count; i++) {
		for (size_t j = 0; j < chart->series[i]->count; j++) {
			const struct series_step *step = &chart->series[i]->steps[j];

			frame.x.high = fmax(frame.x.high, step->end);
			frame.y.low = fmin(frame.y.low, step->area / step->covered);
			frame.y.high = fmax(frame.y.high, step->area / step->covered);
		}
	}
	plot_begin(stream, title, PLOT_HEIGHT + plot_key_height(chart->count));
	plot_frame(stream, &frame, "Time [s]", chart->unit);
	for (size_t i = 0; i < chart->count; i++) {
		draw_series(stream, &frame, chart->series[i], i);
		plot_key_entry(stream, i, chart->series[i]->label);
	}
	plot_end(stream, caption);
	free(caption);
	free(title);
}

void history_draw(const struct history *history, FILE *stream)
{
	for (size_t i = 0; history && i < history->count; i++)
		if (history->charts[i].count)
			draw_chart(&history->charts[i], stream);
}

void history_free(struct history *history)
{
	for (size_t i = 0; history && i < history->count; i++) {
		for (size_t j = 0; j < history->charts[i].count; j++) {
			free(history->charts[i].series[j]->label);
			free(history->charts[i].series[j]);
		}
		free(history->charts[i].unit);
	}
	free(history);
}
