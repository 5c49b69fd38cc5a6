// SPDX-License-Identifier: MIT
/* Each region's flop rate over its operational intensity, under the machine's ceilings. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/plot.h"
#include "cli/output/roofline.h"

#define DOTS_MAX 24
#define DOT_RADIUS 5

/* What a logarithmic axis can show. */
#define PLOTTED_MIN 1e-30
#define PLOTTED_MAX 1e30

/* The room that a character of a label takes, and how much further each try moves a label. */
#define CHARACTER_WIDTH 7
#define CHARACTER_HEIGHT 12
#define LABEL_DISTANCE 14
#define LABEL_DIRECTIONS 8
#define LABEL_TRIES (8 * LABEL_DIRECTIONS)

/* A sloping label is kept clear as a row of this many squares. */
#define SLOPE_SQUARES 7

struct dot {
	const struct block *block;
	struct roofline_point point;
};

/* By its centre. */
struct rectangle {
	double x, y, width, height;
};

struct roofline_plot {
	FILE *stream;
	struct frame frame;
	size_t count;
	struct dot dots[DOTS_MAX];
	/* What labels must not cover: dots, baselines' dots, labels, and the ceilings' labels. */
	size_t taken_count;
	struct rectangle taken[3 * DOTS_MAX + SLOPE_SQUARES + 1];
};

static bool can_plot(double value)
{
	return value >= PLOTTED_MIN && value <= PLOTTED_MAX;
}

/* The intensity and the GFLOP/s, now or in the baseline. Returns false if they cannot be drawn. */
static bool dot_values(const struct dot *dot, enum pmctl_statistic statistic, double *x, double *y)
{
	*x = dot->point.intensity->totals[statistic].value;
	*y = dot->point.flops->totals[statistic].value / 1e3;
	return can_plot(*x) && can_plot(*y);
}

static bool dot_is_exact(const struct dot *dot)
{
	return dot->point.intensity->totals[PMCTL_STAT_VALUE].status == PMCTL_STATUS_OK &&
	       dot->point.flops->totals[PMCTL_STAT_VALUE].status == PMCTL_STATUS_OK;
}

static void axis_include(struct axis *axis, double value)
{
	axis->low = fmin(axis->low, value / 1.5);
	axis->high = fmax(axis->high, value * 1.5);
}

/* ---- Labels ---- */

static void take_room(struct roofline_plot *plot, struct rectangle room)
{
	plot->taken[plot->taken_count++] = room;
}

static bool has_room(const struct roofline_plot *plot, struct rectangle room)
{
	const struct frame *frame = &plot->frame;

	if (room.x - room.width / 2 < frame->x.from || room.x + room.width / 2 > frame->x.to ||
	    room.y - room.height / 2 < frame->y.to || room.y + room.height / 2 > frame->y.from)
		return false;
	for (const struct rectangle *other = plot->taken; other < plot->taken + plot->taken_count;
	     other++)
		if (2 * fabs(room.x - other->x) < room.width + other->width &&
		    2 * fabs(room.y - other->y) < room.height + other->height)
			return false;
	return true;
}

/* Puts a dot's number in the nearest free place, with a line to it if that is far. */
static void draw_number(struct roofline_plot *plot, size_t index, double x, double y)
{
	char number[24];
	const int length = snprintf(number, sizeof(number), "%zu", index + 1);

	for (int try = 0; try < LABEL_TRIES; try++) {
		const int ring = 1 + try / LABEL_DIRECTIONS;
		/* Below and to the right first: the ceilings are above and to the left. */
		const double angle = 2 * M_PI * (try + 1) / LABEL_DIRECTIONS;
		const double distance = LABEL_DISTANCE * ring;
		const struct rectangle room = { x + distance * cos(angle),
						y + distance * sin(angle),
						CHARACTER_WIDTH * length + 2, CHARACTER_HEIGHT };

		if (!has_room(plot, room))
			continue;
		take_room(plot, room);
		if (ring > 1)
			fprintf(plot->stream,
				"<path class=\"thin c%zu\" d=\"M%.1f %.1fl%.1f %.1f\"/>",
				index % PLOT_COLOURS, x, y, (distance - 8) * cos(angle),
				(distance - 8) * sin(angle));
		plot_text(plot->stream, room.x, room.y + 4, "middle", number, SIZE_MAX);
		return;
	}
}

/* ---- Drawing ---- */

/* In GFLOP/s and GB/s; 0 for a ceiling that is unknown. */
static void draw_ceilings(struct roofline_plot *plot, double flops, double bandwidth)
{
	const struct axis *x = &plot->frame.x, *y = &plot->frame.y;
	FILE *stream = plot->stream;
	double ridge = x->low;
	char text[64];

	if (bandwidth) {
		const double first = fmax(x->low, y->low / bandwidth);
		const double last = fmin(x->high, (flops ? flops : y->high) / bandwidth);
		const double x1 = axis_pixel(x, first), y1 = axis_pixel(y, first * bandwidth);
		const double x2 = axis_pixel(x, last), y2 = axis_pixel(y, last * bandwidth);
		const double angle = atan2(y2 - y1, x2 - x1);

		ridge = last;
		fprintf(stream, "<path class=\"roof\" d=\"M%.1f %.1fL%.1f %.1f\"/>", x1, y1, x2,
			y2);
		fprintf(stream, "<g transform=\"translate(%.1f %.1f) rotate(%.1f)\">",
			(x1 + x2) / 2, (y1 + y2) / 2, angle * 180 / M_PI);
		snprintf(text, sizeof(text), "%g GB/s", bandwidth);
		plot_text(stream, 0, -9, "middle", text, SIZE_MAX);
		fputs("</g>\n", stream);
		for (int i = -SLOPE_SQUARES / 2; i <= SLOPE_SQUARES / 2; i++)
			take_room(plot, (struct rectangle){
						(x1 + x2) / 2 + CHARACTER_HEIGHT * (i * cos(angle) +
										    sin(angle)),
						(y1 + y2) / 2 + CHARACTER_HEIGHT * (i * sin(angle) -
										    cos(angle)),
						CHARACTER_HEIGHT + 2, CHARACTER_HEIGHT + 2 });
	}
	if (flops) {
		const double level = axis_pixel(y, flops);
		const double width = CHARACTER_WIDTH *
				     snprintf(text, sizeof(text), "%g GFLOP/s", flops);

		fprintf(stream, "<path class=\"roof\" d=\"M%.1f %.1fH%.1f\"/>",
			axis_pixel(x, ridge), level, x->to);
		plot_text(stream, x->to - 4, level - 8, "end", text, SIZE_MAX);
		take_room(plot, (struct rectangle){ x->to - 4 - width / 2, level - 12, width,
						    CHARACTER_HEIGHT });
	}
}

/* Returns its place. A baseline's dot is hollow. */
static struct rectangle draw_dot(struct roofline_plot *plot, size_t index, const char *style,
				 double intensity, double gflops)
{
	const struct rectangle room = { axis_pixel(&plot->frame.x, intensity),
					axis_pixel(&plot->frame.y, gflops), 2 * DOT_RADIUS,
					2 * DOT_RADIUS };

	fprintf(plot->stream, "<circle class=\"c%zu%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"%d\">",
		index % PLOT_COLOURS, style, room.x, room.y, DOT_RADIUS);
	fprintf(plot->stream, "<title>%g FLOP/Byte, %g GFLOP/s</title></circle>", intensity,
		gflops);
	take_room(plot, room);
	return room;
}

static void draw_dots(struct roofline_plot *plot)
{
	struct rectangle places[DOTS_MAX];

	for (size_t i = 0; i < plot->count; i++) {
		const struct dot *dot = &plot->dots[i];
		struct rectangle before;
		double x, y;

		dot_values(dot, PMCTL_STAT_VALUE, &x, &y);
		places[i] = draw_dot(plot, i, dot_is_exact(dot) ? "" : " inexact", x, y);
		if (!dot_values(dot, PMCTL_STAT_BASELINE, &x, &y))
			continue;
		before = draw_dot(plot, i, " thin", x, y);
		fprintf(plot->stream, "<path class=\"thin c%zu\" d=\"M%.1f %.1fL%.1f %.1f\"/>",
			i % PLOT_COLOURS, before.x, before.y, places[i].x, places[i].y);
	}
	for (size_t i = 0; i < plot->count; i++) {
		char *name = plot_label(plot->dots[i].block, plot->dots[i].point.flops);
		char *entry = must_print("%zu %s", i + 1, name);

		draw_number(plot, i, places[i].x, places[i].y);
		plot_key_entry(plot->stream, i, entry);
		free(entry);
		free(name);
	}
}

void plot_roofline(const struct block_list *blocks, struct peaks peaks, FILE *stream)
{
	const struct axis empty = { .low = INFINITY, .high = 0, .logarithmic = true };
	struct roofline_plot plot = { .stream = stream, .frame = { empty, empty } };
	struct roofline_point widest = { 0 }; /* the ceilings are those of the most threads */
	struct frame *frame = &plot.frame;
	struct strbuf caption;
	size_t omitted = 0;
	bool exact = true;
	double x, y;

	for (size_t i = 0; i < blocks->count; i++) {
		struct dot dot = { .block = blocks->items[i] };

		if (!roofline_locate(dot.block, &dot.point) || !dot.point.intensity)
			continue;
		if (plot.count == DOTS_MAX || !dot_values(&dot, PMCTL_STAT_VALUE, &x, &y)) {
			omitted++;
			continue;
		}
		plot.dots[plot.count++] = dot;
		exact &= dot_is_exact(&dot);
		widest.threads = fmax(widest.threads, dot.point.threads);
		if (dot.point.lanes > widest.lanes)
			widest.lanes = dot.point.lanes;
		axis_include(&frame->x, x);
		axis_include(&frame->y, y);
		if (dot_values(&dot, PMCTL_STAT_BASELINE, &x, &y)) {
			axis_include(&frame->x, x);
			axis_include(&frame->y, y);
		}
	}
	if (!plot.count)
		return;

	roofline_assume_peaks(plot.dots->block->info, &widest, &peaks, strbuf_open(&caption));
	if (!can_plot(peaks.flops))
		peaks.flops = 0;
	if (!peaks.flops || !peaks.bandwidth)
		fputs("Give both ceilings with --peak-flops and --peak-bandwidth. ",
		      caption.stream);
	if (!exact)
		fputs("Pale points are scaled, estimated or partial. ", caption.stream);
	if (plot.dots->block->info->compared)
		fputs("Hollow points are the baseline. ", caption.stream);
	if (omitted)
		fprintf(caption.stream, "%zu more had no flops or found no room.", omitted);

	if (peaks.flops)
		axis_include(&frame->y, 1.5 * peaks.flops / GIGA);
	else if (peaks.bandwidth)
		axis_include(&frame->y, frame->x.high * peaks.bandwidth / GIGA);
	if (peaks.flops && peaks.bandwidth) {
		axis_include(&frame->x, peaks.flops / peaks.bandwidth / 3);
		axis_include(&frame->x, peaks.flops / peaks.bandwidth * 3);
	}
	plot_begin(stream, "Roofline", PLOT_HEIGHT + plot_key_height(plot.count));
	plot_frame(stream, frame, "Operational intensity [FLOP/Byte]", "GFLOP/s");
	draw_ceilings(&plot, peaks.flops / GIGA, peaks.bandwidth / GIGA);
	draw_dots(&plot);
	plot_end(stream, strbuf_close(&caption));
	free(caption.text);
}
