// SPDX-License-Identifier: MIT
#include "cli/output/plot.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/text.h"

#define MARGIN_LEFT 78
#define MARGIN_RIGHT 18
#define MARGIN_TOP 12
#define MARGIN_BOTTOM 44
#define TICKS_MAX 8
#define KEY_LINE 18
#define KEY_CHARACTERS 32

void plot_begin(FILE *stream, const char *title, int height)
{
	fputs("<figure><h3>", stream);
	text_print_html(stream, title);
	fprintf(stream, "</h3>\n<svg viewBox=\"0 0 %d %d\" role=\"img\" aria-label=\"", PLOT_WIDTH,
		height);
	text_print_html(stream, title);
	fputs("\">\n", stream);
}

void plot_end(FILE *stream, const char *caption)
{
	fputs("</svg>\n", stream);
	if (caption[0]) {
		fputs("<figcaption>", stream);
		text_print_html(stream, caption);
		fputs("</figcaption>", stream);
	}
	fputs("</figure>\n", stream);
}

void plot_text(FILE *stream, double x, double y, const char *anchor, const char *text, size_t limit)
{
	char *escaped = must(text_escape(text));

	fprintf(stream, "<text x=\"%.1f\" y=\"%.1f\" text-anchor=\"%s\">", x, y, anchor);
	if (escaped[text_fitting(escaped, limit)]) {
		fputs("<title>", stream);
		text_print_markup(stream, escaped);
		fputs("</title>", stream);
		text_shorten(escaped, limit);
	}
	text_print_markup(stream, escaped);
	fputs("</text>\n", stream);
	free(escaped);
}

double axis_pixel(const struct axis *axis, double value)
{
	const double share = axis->logarithmic ?
				     log(value / axis->low) / log(axis->high / axis->low) :
				     (value - axis->low) / (axis->high - axis->low);

	return axis->from + fmin(fmax(share, 0), 1) * (axis->to - axis->from);
}

/* Returns the distance between ticks: a factor if the axis is logarithmic. */
static double widen(struct axis *axis)
{
	static const double multiples[] = { 1, 2, 5, 10 };
	double span, step = 1;

	if (axis->logarithmic) {
		const double first = floor(log10(axis->low));
		const double decades = floor(log10(axis->high)) + 1 - first;

		axis->low = pow(10, first);
		axis->high = pow(10, first + decades);
		return pow(10, ceil(decades / TICKS_MAX));
	}
	span = axis->high > axis->low ? axis->high - axis->low : 1;
	for (size_t i = 0; i < ARRAY_SIZE(multiples); i++) {
		step = multiples[i] * pow(10, floor(log10(span / (TICKS_MAX - 2))));
		if (span / step <= TICKS_MAX - 2)
			break;
	}
	if (axis->whole)
		step = fmax(step, 1);
	axis->high = ceil((axis->low + span) / step) * step;
	axis->low = floor(axis->low / step) * step;
	return step;
}

/* As in "25,000" and "2.5 G". */
static void format_tick(double value, char text[CELL_TEXT_MAX])
{
	static const char prefixes[] = "MGTPE";
	const double thousands = floor(log10(fabs(value)) / 3);

	if (thousands >= 2 && thousands < 2 + (double)strlen(prefixes))
		snprintf(text, CELL_TEXT_MAX, "%g %c", value / pow(1e3, thousands),
			 prefixes[(int)thousands - 2]);
	else
		cell_round(value, CELL_DIGITS, true, text);
}

static void draw_ticks(FILE *stream, const struct frame *frame, const struct axis *axis,
		       double step)
{
	for (int i = 0; i <= TICKS_MAX; i++) {
		const double value = axis->logarithmic ? axis->low * pow(step, i) :
							 axis->low + i * step;
		const double pixel = axis_pixel(axis, value);
		char text[CELL_TEXT_MAX];

		if (!(value <= axis->high + 1e-9 * fabs(axis->high)))
			break;
		format_tick(value, text);
		if (axis == &frame->x) {
			fprintf(stream, "<path class=\"grid\" d=\"M%.1f %.1fV%.1f\"/>", pixel,
				frame->y.from, frame->y.to);
			plot_text(stream, pixel, frame->y.from + 16, "middle", text, SIZE_MAX);
		} else {
			fprintf(stream, "<path class=\"grid\" d=\"M%.1f %.1fH%.1f\"/>",
				frame->x.from, pixel, frame->x.to);
			plot_text(stream, frame->x.from - 6, pixel + 4, "end", text, SIZE_MAX);
		}
	}
}

void plot_frame(FILE *stream, struct frame *frame, const char *x_title, const char *y_title)
{
	const double x_step = widen(&frame->x), y_step = widen(&frame->y);

	frame->x.from = MARGIN_LEFT;
	frame->x.to = PLOT_WIDTH - MARGIN_RIGHT;
	frame->y.from = PLOT_HEIGHT - MARGIN_BOTTOM;
	frame->y.to = MARGIN_TOP;
	draw_ticks(stream, frame, &frame->x, x_step);
	draw_ticks(stream, frame, &frame->y, y_step);
	plot_text(stream, (frame->x.from + frame->x.to) / 2, PLOT_HEIGHT - 10, "middle", x_title,
		  SIZE_MAX);
	fputs("<g transform=\"rotate(-90)\">", stream);
	plot_text(stream, -(frame->y.from + frame->y.to) / 2, 12, "middle", y_title,
		  KEY_CHARACTERS);
	fputs("</g>\n", stream);
}

int plot_key_height(size_t entries)
{
	return KEY_LINE * (int)((entries + 1) / 2) + 4;
}

void plot_key_entry(FILE *stream, size_t index, const char *text)
{
	const int x = MARGIN_LEFT + (int)(index % 2) * (PLOT_WIDTH - MARGIN_LEFT) / 2;
	const int y = PLOT_HEIGHT + KEY_LINE * (int)(index / 2) + 12;

	fprintf(stream, "<rect class=\"c%zu\" x=\"%d\" y=\"%d\" width=\"10\" height=\"10\"/>",
		index % PLOT_COLOURS, x, y - 9);
	plot_text(stream, x + 15, y, "start", text, KEY_CHARACTERS);
}

char *plot_label(const struct block *block, const struct quantity *quantity)
{
	const bool grouped = block->info->groups > 1;
	struct strbuf text;

	fputs(block->region, strbuf_open(&text));
	if (grouped)
		fprintf(text.stream, "%s%s", block->region[0] ? ", " : "", block->group);
	else if (!block->region[0])
		fputs("whole run", text.stream);
	if (quantity->part)
		fprintf(text.stream, ": %s", quantity->name);
	return strbuf_close(&text);
}
