/* SPDX-License-Identifier: MIT */
/* The pictures of the HTML page, as inline SVG. Each draws nothing if it has nothing to show. */
#ifndef PMCTL_CLI_OUTPUT_PLOT_H
#define PMCTL_CLI_OUTPUT_PLOT_H

#include "cli/output.h"
#include "cli/output/block.h"

/* plot.c */

#define PLOT_WIDTH 540
#define PLOT_HEIGHT 300
#define PLOT_COLOURS 8

/* Maps low to the pixel from, and high to the pixel to. */
struct axis {
	double low, high;
	bool logarithmic;
	bool whole; /* it counts things, so ticks are whole numbers */
	double from, to;
};

struct frame {
	struct axis x, y;
};

void plot_begin(FILE *stream, const char *title, int height);
void plot_end(FILE *stream, const char *caption);

/* anchor is start, middle or end. Beyond limit characters the text is cut, but has a tooltip. */
void plot_text(FILE *stream, double x, double y, const char *anchor, const char *text,
	       size_t limit);

/* Widens the axes to round numbers, gives them their pixels, and draws them. */
void plot_frame(FILE *stream, struct frame *frame, const char *x_title, const char *y_title);
double axis_pixel(const struct axis *axis, double value);

/* A key goes below the frame, in two columns. */
int plot_key_height(size_t entries);
void plot_key_entry(FILE *stream, size_t index, const char *text);

/*
 * How a key or a bar names a block's value: by the region, the group if there are several, and the
 * quantity if that stands in for a whole that has no value. The caller frees it.
 */
char *plot_label(const struct block *block, const struct quantity *quantity);

/* plot_lines.c */

/* The intervals of a timeline, in a size that does not grow with their number. */
struct history;

/* *where starts as NULL. */
void history_add(struct history **where, const struct block *interval, const struct legend *legend);
void history_draw(const struct history *history, FILE *stream);
void history_free(struct history *history);

/* Time and energy by rank, for the blocks that still have their subtotals. */
void plot_ranks(const struct block_list *blocks, FILE *stream);

/* Time and energy over the size of the job. Returns false if all results have one size. */
bool plot_scaling(const struct block_list *blocks, FILE *stream);

/* plot_bars.c */

/* Energy by region, or else time. */
void plot_regions(const struct block_list *blocks, FILE *stream);

/* Energy by CMG or package, for the blocks that still have their subtotals. */
void plot_domains(const struct block_list *blocks, FILE *stream);

/* Each headline's change from the baseline. */
void plot_changes(const struct block_list *blocks, FILE *stream);

/* Time and energy by result. */
void plot_results(const struct block_list *blocks, FILE *stream);

/* plot_roofline.c */

void plot_roofline(const struct block_list *blocks, struct peaks peaks, FILE *stream);

#endif
