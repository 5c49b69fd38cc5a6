// SPDX-License-Identifier: MIT
/* Energy by region and by domain, as bars. */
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

struct bar {
	char *label;
	struct cell cell;
};

static double size_of(const struct cell *cell)
{
	return fmax(cell->value, 0);
}

/* Takes over the label. Of too many bars, the largest stay. */
static void add_bar(struct bars *bars, char *label, const struct cell *cell)
{
	bars->items = must_extend(bars->items, bars->count, sizeof(*bars->items));
	bars->items[bars->count++] = (struct bar){ label, *cell };
	if (bars->count > BARS_MAX) {
		struct bar *least = bars->items, *end = bars->items + --bars->count;

		for (struct bar *bar = bars->items; bar <= end; bar++)
			if (size_of(&bar->cell) <= size_of(&least->cell))
				least = bar;
		free(least->label);
		memmove(least, least + 1, (size_t)(end - least) * sizeof(*least));
		bars->omitted++;
	}
}

void bars_release(struct bars *bars)
{
	for (size_t i = 0; i < bars->count; i++)
		free(bars->items[i].label);
	free(bars->items);
}

static void draw_bar(FILE *stream, const struct bar *bar, double y, double largest)
{
	const struct cell *cell = &bar->cell;
	const double length = largest > 0 ? BAR_LENGTH * (size_of(cell) / largest) : 0;
	const bool exact = cell->status == PMCTL_STATUS_OK;
	char *text = isnan(cell->value) ? must_print("%s", cell->text) :
					  must_print("%s J%s%s", cell->text, exact ? "" : ", ",
						     exact ? "" : pmctl_status_name(cell->status));

	plot_text(stream, BAR_LEFT - 8, y + 16, "end", bar->label, LABEL_CHARACTERS);
	fprintf(stream, "<rect class=\"c0%s\" x=\"%d\" y=\"%.0f\" width=\"%.1f\" height=\"18\"/>",
		exact ? "" : " inexact", BAR_LEFT, y + 3, length);
	plot_text(stream, BAR_LEFT + length + 6, y + 16, "start", text, SIZE_MAX);
	free(text);
}

static void draw_bars(const struct bars *bars, const char *title, FILE *stream)
{
	char caption[64] = "";
	double largest = 0;

	for (size_t i = 0; i < bars->count; i++)
		largest = fmax(largest, size_of(&bars->items[i].cell));
	plot_begin(stream, title, BAR_PITCH * (int)bars->count + 2);
	for (size_t i = 0; i < bars->count; i++)
		draw_bar(stream, &bars->items[i], BAR_PITCH * (double)i, largest);
	if (bars->omitted)
		snprintf(caption, sizeof(caption), "The %zu largest of %zu.", bars->count,
			 bars->count + bars->omitted);
	plot_end(stream, caption);
}

static bool is_energy(const struct quantity *quantity)
{
	return quantity->kind == PMCTL_ROW_METRIC && !strcmp(quantity->unit, "J");
}

static bool has_rows(const struct block *block, size_t quantity, enum pmctl_scope scope)
{
	for (size_t i = 0; i < block->subtotal_count; i++)
		if (block->subtotals[i].scope == scope &&
		    subtotal_cell(&block->subtotals[i], quantity, false))
			return true;
	return false;
}

/* Energy total, or else the first energy, that has a value and rows of the scope; else SIZE_MAX. */
static size_t find_energy(const struct block *block, enum pmctl_scope scope)
{
	size_t found = SIZE_MAX;

	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (!is_energy(quantity) || isnan(quantity->totals[PMCTL_STAT_VALUE].value) ||
		    (scope != PMCTL_SCOPE_TOTAL && !has_rows(block, i, scope)))
			continue;
		if (found == SIZE_MAX || !strcmp(quantity->name, "Energy total"))
			found = i;
	}
	return found;
}

void energy_add_region(struct bars *regions, const struct block *block, bool several_groups)
{
	const size_t found = find_energy(block, PMCTL_SCOPE_TOTAL);
	const struct quantity *energy;
	bool total;

	if (found == SIZE_MAX)
		return;
	energy = &block->quantities[found];
	total = !strcmp(energy->name, "Energy total");
	add_bar(regions,
		must_print("%s%s%s%s%s", block->region[0] ? block->region : "whole run",
			   several_groups ? ", " : "", several_groups ? block->group : "",
			   total ? "" : ": ", total ? "" : energy->name),
		&energy->totals[PMCTL_STAT_VALUE]);
}

void energy_draw_regions(const struct bars *regions, FILE *stream)
{
	if (regions->count)
		draw_bars(regions, "Energy by region", stream);
}

bool energy_draw_domains(const struct block *block, bool merge, FILE *stream)
{
	enum pmctl_scope scope = PMCTL_SCOPE_TOTAL;
	size_t found = SIZE_MAX;
	struct bars bars = { 0 };
	char *title;

	while (found == SIZE_MAX && --scope >= PMCTL_SCOPE_CMG)
		found = find_energy(block, scope);
	if (found == SIZE_MAX)
		return false;
	for (size_t i = 0; i < block->subtotal_count; i++) {
		const struct subtotal *subtotal = &block->subtotals[i];

		if (subtotal->scope == scope && subtotal_cell(subtotal, found, false))
			add_bar(&bars, subtotal_label(subtotal, merge),
				subtotal_cell(subtotal, found, false));
	}
	title = must_print("%s by %s%s%s%s", block->quantities[found].name,
			   scope == PMCTL_SCOPE_CMG ? "CMG" : pmctl_scope_name(scope),
			   block->region[0] ? " in " : "", block->region,
			   block->subtotals_in[scope] > SUBTOTALS_MAX ? ", on the first hosts" :
									"");
	draw_bars(&bars, title, stream);
	free(title);
	bars_release(&bars);
	return true;
}
