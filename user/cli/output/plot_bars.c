// SPDX-License-Identifier: MIT
/* The pictures that are bars: energy by region, by domain and by result, and changes. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/plot.h"

#define BARS_MAX 32
#define BAR_PITCH 24
#define BAR_LEFT 150
#define BAR_LENGTH 260
#define LABEL_CHARACTERS 22

/* Changes go both ways from a middle line, and have longer labels. */
#define CHANGE_LEFT 220
#define CHANGE_HALF 90
#define CHANGE_CHARACTERS 34

struct bar {
	char *label;
	double size; /* by which the largest are chosen; 0 if there is no value */
	const struct quantity *quantity;
	const struct cell *cell;
};

struct bars {
	size_t count;
	size_t omitted;
	struct bar items[BARS_MAX + 1];
};

/* Takes over the label. Of too many bars the largest stay, in their order. */
static void bars_add(struct bars *bars, struct bar bar)
{
	struct bar *least = bars->items, *last = &bars->items[bars->count];

	*last = bar;
	last->size = fmax(bar.size, 0);
	if (bars->count < BARS_MAX) {
		bars->count++;
		return;
	}
	for (struct bar *other = bars->items; other <= last; other++)
		if (other->size <= least->size)
			least = other;
	free(least->label);
	memmove(least, least + 1, (size_t)(last - least) * sizeof(*least));
	bars->omitted++;
}

static void bars_add_total(struct bars *bars, char *label, const struct quantity *quantity)
{
	const struct cell *total = &quantity->totals[PMCTL_STAT_VALUE];

	bars_add(bars, (struct bar){ label, total->value, quantity, total });
}

static void bars_release(struct bars *bars)
{
	for (size_t i = 0; i < bars->count; i++)
		free(bars->items[i].label);
}

/* NULL unless the bar is a total that has one. */
static const struct cell *bar_baseline(const struct bar *bar)
{
	const struct cell *totals = bar->quantity->totals;

	if (bar->cell != &totals[PMCTL_STAT_VALUE] || !totals[PMCTL_STAT_BASELINE].present ||
	    isnan(totals[PMCTL_STAT_BASELINE].value))
		return NULL;
	return &totals[PMCTL_STAT_BASELINE];
}

static double bars_largest(const struct bars *bars)
{
	double largest = 0;

	for (const struct bar *bar = bars->items; bar < bars->items + bars->count; bar++) {
		largest = fmax(largest, bar->size);
		if (bar_baseline(bar))
			largest = fmax(largest, bar_baseline(bar)->value);
	}
	return largest;
}

static void bars_end(const struct bars *bars, const char *remark, FILE *stream)
{
	char *caption = must_print("The %zu largest of %zu. %s", bars->count,
				   bars->count + bars->omitted, remark);

	plot_end(stream, bars->omitted ? caption : remark);
	free(caption);
}

static void draw_rectangle(FILE *stream, const char *colour, const struct cell *cell, double x,
			   double y, double length)
{
	fprintf(stream, "<rect class=\"%s%s\" x=\"%.1f\" y=\"%.0f\" width=\"%.1f\" height=\"18\"/>",
		colour, cell->status == PMCTL_STATUS_OK ? "" : " inexact", x, y + 3, length);
}

/* A bar from the left, followed by its value. */
static void draw_amount(FILE *stream, const char *colour, const struct cell *cell, const char *unit,
			double y, double largest)
{
	const double length = largest > 0 ? BAR_LENGTH * fmax(cell->value, 0) / largest : 0;
	struct strbuf text;

	fputs(cell->text, strbuf_open(&text));
	if (!isnan(cell->value))
		fprintf(text.stream, " %s", unit);
	if (!isnan(cell->value) && cell->status != PMCTL_STATUS_OK)
		fprintf(text.stream, ", %s", pmctl_status_name(cell->status));
	draw_rectangle(stream, colour, cell, BAR_LEFT, y, length);
	plot_text(stream, BAR_LEFT + length + 6, y + 16, "start", strbuf_close(&text), SIZE_MAX);
	free(text.text);
}

/* A full bar stands for largest. A lone bar would say no more than its number, and is left out. */
static void bars_draw(const struct bars *bars, const char *title, double largest, FILE *stream)
{
	size_t lines = bars->count;
	double y = 0;

	for (size_t i = 0; i < bars->count; i++)
		lines += bar_baseline(&bars->items[i]) != NULL;
	if (lines < 2)
		return;
	plot_begin(stream, title, BAR_PITCH * (int)lines + 2);
	for (const struct bar *bar = bars->items; bar < bars->items + bars->count; bar++) {
		plot_text(stream, BAR_LEFT - 8, y + 16, "end", bar->label, LABEL_CHARACTERS);
		draw_amount(stream, "c0", bar->cell, bar->quantity->unit, y, largest);
		y += BAR_PITCH;
		if (!bar_baseline(bar))
			continue;
		/* Closer to its own bar than to the next. */
		draw_amount(stream, "baseline", bar_baseline(bar), bar->quantity->unit, y - 5,
			    largest);
		y += BAR_PITCH;
	}
	bars_end(bars, lines > bars->count ? "Grey bars are the baseline." : "", stream);
}

/* ---- Energy and time ---- */

static int bar_compare(const void *left, const void *right)
{
	const struct bar *a = left, *b = right;

	if (a->size != b->size)
		return a->size < b->size ? 1 : -1;
	return strcmp(a->label, b->label);
}

void plot_regions(const struct block_list *blocks, FILE *stream)
{
	struct bars bars = { 0 };
	bool by_energy = false;

	for (size_t i = 0; i < blocks->count; i++)
		by_energy |= block_energy(blocks->items[i]) != NULL;
	for (size_t i = 0; i < blocks->count; i++) {
		const struct block *block = blocks->items[i];
		const struct quantity *cost = by_energy ? block_energy(block) : block_time(block);

		/* The groups of one run took turns, so their times are nothing to compare. */
		if (cost && (by_energy || block->region[0]))
			bars_add_total(&bars, plot_label(block, cost), cost);
	}
	qsort(bars.items, bars.count, sizeof(*bars.items), bar_compare);
	bars_draw(&bars, by_energy ? "Energy by region" : "Time by region", bars_largest(&bars),
		  stream);
	bars_release(&bars);
}

/* Adds a bar for each of the coarsest shared domains that have the block's energy. */
static enum pmctl_scope bars_add_domains(struct bars *bars, const struct block *block)
{
	const struct quantity *energy = block_energy(block);
	enum pmctl_scope scope = PMCTL_SCOPE_TOTAL;

	while (energy && !bars->count && --scope >= PMCTL_SCOPE_CMG) {
		for (size_t i = 0; i < block->subtotal_count; i++) {
			const struct subtotal *domain = &block->subtotals[i];
			const struct cell *cell =
				subtotal_cell(domain, (size_t)(energy - block->quantities), false);

			if (domain->scope == scope && cell)
				bars_add(bars,
					 (struct bar){
						 subtotal_label(domain, block->info->merged_ranks),
						 cell->value, energy, cell });
		}
	}
	return scope;
}

void plot_domains(const struct block_list *blocks, FILE *stream)
{
	double largest = 0;

	/* All these pictures share one scale, so that they can be compared. */
	for (size_t i = 0; i < blocks->count; i++) {
		struct bars bars = { 0 };

		bars_add_domains(&bars, blocks->items[i]);
		if (bars.count > 1)
			largest = fmax(largest, bars_largest(&bars));
		bars_release(&bars);
	}
	for (size_t i = 0; i < blocks->count; i++) {
		const struct block *block = blocks->items[i];
		struct bars bars = { 0 };
		const enum pmctl_scope scope = bars_add_domains(&bars, block);
		struct strbuf title;

		if (!bars.count)
			continue;
		fprintf(strbuf_open(&title), "%s by %s", bars.items->quantity->name,
			scope == PMCTL_SCOPE_CMG ? "CMG" : pmctl_scope_name(scope));
		if (block->region[0])
			fprintf(title.stream, " in %s", block->region);
		if (block->subtotals_in[scope] > SUBTOTALS_MAX)
			fputs(", on the first hosts", title.stream);
		bars_draw(&bars, strbuf_close(&title), largest, stream);
		bars_release(&bars);
		free(title.text);
	}
}

void plot_results(const struct block_list *blocks, FILE *stream)
{
	struct bars times = { 0 }, energies = { 0 };

	for (size_t i = 0; i < blocks->count; i++) {
		const struct block *block = blocks->items[i];
		char *label = must_print("%s%s%s", result_label(block->info),
					 block->region[0] ? ": " : "", block->region);

		if (block_time(block))
			bars_add_total(&times, must(strdup(label)), block_time(block));
		if (block_energy(block) && !block_energy(block)->part)
			bars_add_total(&energies, must(strdup(label)), block_energy(block));
		free(label);
	}
	bars_draw(&times, "Time by result", bars_largest(&times), stream);
	bars_draw(&energies, "Energy by result", bars_largest(&energies), stream);
	bars_release(&times);
	bars_release(&energies);
}

/* ---- Changes ---- */

static void draw_change(FILE *stream, const struct bar *bar, double y, double largest)
{
	const double percent = quantity_change(bar->quantity, PMCTL_STAT_CHANGE);
	const double low = quantity_change(bar->quantity, PMCTL_STAT_CHANGE_LOW);
	const double high = quantity_change(bar->quantity, PMCTL_STAT_CHANGE_HIGH);
	const double middle = CHANGE_LEFT + CHANGE_HALF, scale = CHANGE_HALF / largest;
	const bool noise = quantity_within_noise(bar->quantity);
	char *text = must_print("%+.1f%%%s", percent, noise ? ", within noise" : "");

	plot_text(stream, CHANGE_LEFT - 8, y + 16, "end", bar->label, CHANGE_CHARACTERS);
	draw_rectangle(stream, noise ? "baseline" : "c0", bar->cell,
		       middle + scale * fmin(percent, 0), y, scale * fabs(percent));
	if (!isnan(low) && !isnan(high))
		fprintf(stream, "<path class=\"thin\" d=\"M%.1f %.0fv8m0-4H%.1fm0-4v8\"/>",
			middle + scale * low, y + 8, middle + scale * high);
	plot_text(stream, middle + CHANGE_HALF + 8, y + 16, "start", text, SIZE_MAX);
	free(text);
}

void plot_changes(const struct block_list *blocks, FILE *stream)
{
	struct bars bars = { 0 };
	bool intervals = false;
	double largest = 1;

	for (size_t i = 0; i < blocks->count; i++) {
		const struct block *block = blocks->items[i];

		for (size_t j = 0; j < block->quantity_count; j++) {
			const struct quantity *quantity = &block->quantities[j];
			const double percent = quantity_change(quantity, PMCTL_STAT_CHANGE);
			char *label;

			if (isnan(percent) ||
			    (quantity != block_time(block) && !block_is_headline(block, quantity)))
				continue;
			label = must_print("%s%s%s", block->region, block->region[0] ? ": " : "",
					   quantity->name);
			bars_add(&bars, (struct bar){ label, fabs(percent), quantity,
						      &quantity->totals[PMCTL_STAT_CHANGE] });
		}
	}
	if (bars.count < 2)
		goto out;
	for (const struct bar *bar = bars.items; bar < bars.items + bars.count; bar++) {
		const double low = quantity_change(bar->quantity, PMCTL_STAT_CHANGE_LOW);
		const double high = quantity_change(bar->quantity, PMCTL_STAT_CHANGE_HIGH);

		largest = fmax(fmax(largest, bar->size), fmax(fabs(low), fabs(high)));
		intervals |= !isnan(high);
	}
	plot_begin(stream, "Change from the baseline", BAR_PITCH * (int)bars.count + 2);
	fprintf(stream, "<path class=\"thin\" d=\"M%d 0v%zu\"/>", CHANGE_LEFT + CHANGE_HALF,
		BAR_PITCH * bars.count);
	for (size_t i = 0; i < bars.count; i++)
		draw_change(stream, &bars.items[i], BAR_PITCH * (double)i, largest);
	bars_end(&bars, intervals ? "The whiskers are 95% intervals." : "", stream);
out:
	bars_release(&bars);
}
