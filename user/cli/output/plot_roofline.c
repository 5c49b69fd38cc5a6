// SPDX-License-Identifier: MIT
/* Each region's flop rate over its operational intensity, under the machine's ceilings. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/memory.h"
#include "cli/output/plot.h"

#define KERNELS_MAX 24
#define GIGA 1e9

/* A core has two 512-bit FMA pipes, and a CMG one stack of HBM2. */
#define A64FX_DOUBLE_FLOPS_PER_CYCLE 32
#define A64FX_CMG_BYTES_PER_SECOND 256e9

/* What a logarithmic axis can show. */
#define PLOTTED_MIN 1e-30
#define PLOTTED_MAX 1e30

struct kernel {
	char *label;
	double intensity;
	double gflops;
	bool exact;
};

static bool is_flop_rate(const struct quantity *quantity)
{
	return !strcasecmp(quantity->unit, "MFLOP/s");
}

static bool is_intensity(const struct quantity *quantity)
{
	static const char name[] = "Operational intensity";

	return !strncasecmp(quantity->name, name, strlen(name));
}

static const struct quantity *find_metric(const struct block *block,
					  bool (*matches)(const struct quantity *))
{
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind == PMCTL_ROW_METRIC && matches(quantity) &&
		    !isnan(quantity->totals[PMCTL_STAT_VALUE].value))
			return quantity;
	}
	return NULL;
}

static bool can_plot(double value)
{
	return value >= PLOTTED_MIN && value <= PLOTTED_MAX;
}

static uint32_t lanes_of(const char *metric)
{
	if (!strncmp(metric, "HP", 2))
		return 4;
	return strncmp(metric, "SP", 2) ? 1 : 2;
}

void roofline_add(struct roofline *roofline, const struct block *block)
{
	const struct quantity *rate = find_metric(block, is_flop_rate);
	const struct quantity *intensity = find_metric(block, is_intensity);
	const struct cell *threads = block_info(block, "threads"), *x, *y;

	if (!rate || !intensity)
		return;
	x = &intensity->totals[PMCTL_STAT_VALUE];
	y = &rate->totals[PMCTL_STAT_VALUE];
	if (!can_plot(x->value) || !can_plot(y->value) || roofline->count == KERNELS_MAX) {
		roofline->omitted++;
		return;
	}
	roofline->kernels = must_extend(roofline->kernels, roofline->count, sizeof(struct kernel));
	roofline->kernels[roofline->count] = (struct kernel){
		must_print("%zu %s, %s", roofline->count + 1,
			   block->region[0] ? block->region : "whole run", block->group),
		x->value,
		y->value / 1e3,
		x->status == PMCTL_STATUS_OK && y->status == PMCTL_STATUS_OK,
	};
	roofline->count++;
	if (lanes_of(rate->name) > roofline->lanes)
		roofline->lanes = lanes_of(rate->name);
	if (threads)
		roofline->threads = fmax(roofline->threads, threads->value);
}

void roofline_release(struct roofline *roofline)
{
	for (size_t i = 0; i < roofline->count; i++)
		free(roofline->kernels[i].label);
	free(roofline->kernels);
}

/* Fills in the ceilings that were not given, and says in the caption where they come from. */
static void assume_a64fx(const struct roofline *roofline, const struct pmctl_result_info *info,
			 struct peaks *peaks, FILE *caption)
{
	const double hz = isnan(info->clock_hz) ? info->usual_clock_hz : info->clock_hz;
	const double cores = roofline->threads > 0 ? fmin(roofline->threads, info->cpu_count) :
						     info->cpu_count;
	const size_t cmgs = (size_t)fmin(cores, info->cmg_count);
	const uint32_t per_cycle = A64FX_DOUBLE_FLOPS_PER_CYCLE * roofline->lanes;

	if (!peaks->flops) {
		peaks->flops = cores * hz * per_cycle;
		fprintf(caption,
			"Published A64FX peak for %g core%s at %u FLOP per cycle, assuming a clock of %g GHz. ",
			cores, cores == 1 ? "" : "s", per_cycle, hz / GIGA);
	}
	if (!peaks->bandwidth) {
		peaks->bandwidth = (double)cmgs * A64FX_CMG_BYTES_PER_SECOND;
		fprintf(caption, "Published bandwidth of %zu CMG%s at %g GB/s. ", cmgs,
			cmgs == 1 ? "" : "s", A64FX_CMG_BYTES_PER_SECOND / GIGA);
	}
}

static void include(struct axis *axis, double value)
{
	axis->low = fmin(axis->low, value / 1.5);
	axis->high = fmax(axis->high, value * 1.5);
}

/* In GFLOP/s and GB/s; 0 for a ceiling that is unknown. */
static void draw_roof(FILE *stream, const struct frame *frame, double flops, double bandwidth)
{
	const struct axis *x = &frame->x, *y = &frame->y;
	const double ridge = bandwidth ? (flops ? flops : y->high) / bandwidth : x->low;
	char text[64];

	if (bandwidth) {
		const double first = fmax(x->low, y->low / bandwidth), last = fmin(x->high, ridge);
		const double x1 = axis_pixel(x, first), y1 = axis_pixel(y, first * bandwidth);
		const double x2 = axis_pixel(x, last), y2 = axis_pixel(y, last * bandwidth);

		fprintf(stream, "<path class=\"roof\" d=\"M%.1f %.1fL%.1f %.1f\"/>", x1, y1, x2,
			y2);
		fprintf(stream, "<g transform=\"translate(%.1f %.1f) rotate(%.1f)\">",
			(x1 + x2) / 2, (y1 + y2) / 2, atan2(y2 - y1, x2 - x1) * 180 / M_PI);
		snprintf(text, sizeof(text), "%g GB/s", bandwidth);
		plot_text(stream, 0, -7, "middle", text, SIZE_MAX);
		fputs("</g>\n", stream);
	}
	if (flops) {
		fprintf(stream, "<path class=\"roof\" d=\"M%.1f %.1fH%.1f\"/>",
			axis_pixel(x, ridge), axis_pixel(y, flops), x->to);
		snprintf(text, sizeof(text), "%g GFLOP/s", flops);
		plot_text(stream, x->to - 4, axis_pixel(y, flops) - 6, "end", text, SIZE_MAX);
	}
}

static void draw_kernel(FILE *stream, const struct frame *frame, const struct kernel *kernel,
			size_t index)
{
	const double x = axis_pixel(&frame->x, kernel->intensity);
	const double y = axis_pixel(&frame->y, kernel->gflops);
	char number[24];

	fprintf(stream,
		"<circle class=\"c%zu%s\" cx=\"%.1f\" cy=\"%.1f\" r=\"5\"><title>%g FLOP/Byte, %g GFLOP/s</title></circle>",
		index % PLOT_COLOURS, kernel->exact ? "" : " inexact", x, y, kernel->intensity,
		kernel->gflops);
	snprintf(number, sizeof(number), "%zu", index + 1);
	plot_text(stream, x + 8, y + 12, "start", number, SIZE_MAX);
	plot_key_entry(stream, index, kernel->label);
}

static char *choose_ceilings(const struct roofline *roofline, const struct pmctl_result_info *info,
			     struct peaks *peaks)
{
	bool exact = true;
	char *text = NULL;
	size_t size;
	FILE *caption = must(open_memstream(&text, &size));

	if (info->cmg_count)
		assume_a64fx(roofline, info, peaks, caption);
	if (!can_plot(peaks->flops))
		peaks->flops = 0;
	if (!peaks->flops || !peaks->bandwidth)
		fputs("Give both ceilings with --peak-flops and --peak-bandwidth. ", caption);
	for (size_t i = 0; i < roofline->count; i++)
		exact &= roofline->kernels[i].exact;
	if (!exact)
		fputs("Pale points are scaled, estimated or partial. ", caption);
	if (roofline->omitted)
		fprintf(caption, "%zu more had no flops or found no room.", roofline->omitted);
	fclose(caption);
	return must(text);
}

void roofline_draw(const struct roofline *roofline, const struct pmctl_result_info *info,
		   struct peaks peaks, FILE *stream)
{
	const struct axis empty = { .low = INFINITY, .high = 0, .logarithmic = true };
	struct frame frame = { empty, empty };
	char *caption;

	if (!roofline->count)
		return;
	caption = choose_ceilings(roofline, info, &peaks);
	for (size_t i = 0; i < roofline->count; i++) {
		include(&frame.x, roofline->kernels[i].intensity);
		include(&frame.y, roofline->kernels[i].gflops);
		if (peaks.bandwidth && !peaks.flops)
			include(&frame.y, roofline->kernels[i].intensity * peaks.bandwidth / GIGA);
	}
	if (peaks.flops)
		include(&frame.y, 1.5 * peaks.flops / GIGA);
	if (peaks.flops && peaks.bandwidth) {
		include(&frame.x, peaks.flops / peaks.bandwidth / 3);
		include(&frame.x, peaks.flops / peaks.bandwidth * 3);
	}
	plot_begin(stream, "Roofline", PLOT_HEIGHT + plot_key_height(roofline->count));
	plot_frame(stream, &frame, "Operational intensity [FLOP/Byte]", "GFLOP/s");
	draw_roof(stream, &frame, peaks.flops / GIGA, peaks.bandwidth / GIGA);
	for (size_t i = 0; i < roofline->count; i++)
		draw_kernel(stream, &frame, &roofline->kernels[i], i);
	plot_end(stream, caption);
	free(caption);
}
