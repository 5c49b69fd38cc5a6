// SPDX-License-Identifier: MIT
#include "cli/output/block.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

#define READING_DIGITS 6

const char *round_for_reading(double value, char text[FIGURE_TEXT_MAX])
{
	const double size = fabs(value);

	if (size >= 1e5 && size < 1e18)
		snprintf(text, FIGURE_TEXT_MAX, "%.0f", value);
	else
		snprintf(text, FIGURE_TEXT_MAX, "%.*g", READING_DIGITS, value);
	return text;
}

static void set_figure(struct figure *figure, const struct pmctl_row *row, uint64_t notes)
{
	*figure = (struct figure){ true, row->status, row->value, row->coverage, notes, "" };
	if (isnan(row->value))
		snprintf(figure->text, sizeof(figure->text), "%s", pmctl_status_name(row->status));
	else if (strpbrk(row->text, ".e"))
		round_for_reading(row->value, figure->text);
	else
		snprintf(figure->text, sizeof(figure->text), "%s", row->text);
}

char *figure_marked(const struct figure *figure, struct legend *legend)
{
	const bool partial = figure->status == PMCTL_STATUS_PARTIAL;
	const bool inexact = figure->status == PMCTL_STATUS_SCALED ||
			     figure->status == PMCTL_STATUS_ESTIMATED;

	legend->partial_mark |= partial;
	legend->inexact_mark |= inexact;
	return must_print("%s%s%s", figure->text, partial ? "*" : "", inexact ? "~" : "");
}

bool quantity_is_amount(const struct quantity *quantity)
{
	const char *unit = quantity->unit;

	return unit[0] && !strchr(unit, '/') && !strstr(unit, "Hz") && strcmp(unit, "W") != 0 &&
	       strcmp(unit, "%") != 0;
}

bool quantity_is_runtime(const struct quantity *quantity)
{
	return quantity->kind == PMCTL_ROW_METRIC && !strcmp(quantity->name, "Runtime (RDTSC)");
}

char *quantity_title(const struct quantity *quantity)
{
	return must_print(quantity->unit[0] ? "%s [%s]" : "%s%s", quantity->name, quantity->unit);
}

bool block_has_metrics(const struct block *block)
{
	for (size_t i = 0; i < block->quantity_count; i++)
		if (block->quantities[i].kind == PMCTL_ROW_METRIC)
			return true;
	return false;
}

const struct figure *block_info(const struct block *block, const char *name)
{
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind == PMCTL_ROW_INFO && !strcmp(quantity->name, name) &&
		    quantity->totals[STAT_VALUE].present &&
		    !isnan(quantity->totals[STAT_VALUE].value))
			return &quantity->totals[STAT_VALUE];
	}
	return NULL;
}

const struct figure *place_figure(const struct place *place, size_t quantity, bool beside)
{
	if (quantity >= place->count || !place->figures[quantity][beside].present)
		return NULL;
	return &place->figures[quantity][beside];
}

static enum statistic stat_of(const struct pmctl_row *row)
{
	static const char *const names[STAT_COUNT] = {
		"", "view", "raw", "min", "mean", "max", "stddev", "baseline", "change",
	};
	enum statistic stat = STAT_VALUE;

	while (stat < STAT_COUNT && strcmp(names[stat], row->stat) != 0)
		stat++;
	return stat;
}

static size_t find_quantity(struct block *block, const struct pmctl_row *row)
{
	struct quantity *quantity;

	for (size_t i = 0; i < block->quantity_count; i++) {
		quantity = &block->quantities[i];
		if (quantity->kind == row->kind && !strcmp(quantity->name, row->name) &&
		    !strcmp(quantity->unit, row->unit))
			return i;
	}
	block->quantities = must_extend(block->quantities, block->quantity_count,
					sizeof(*quantity));
	quantity = &block->quantities[block->quantity_count];
	quantity->kind = row->kind;
	quantity->name = must(strdup(row->name));
	quantity->unit = must(strdup(row->unit));
	return block->quantity_count++;
}

/* The rows of one place come together. Returns NULL for a place that is not kept. */
static struct place *find_place(struct block *block, const struct pmctl_row *row)
{
	struct place *latest = &block->latest, *place;

	if (!latest->host || latest->id != row->id || latest->rank != row->rank ||
	    latest->scope != row->scope || strcmp(latest->host, row->host) != 0) {
		free(latest->host);
		*latest = (struct place){
			must(strdup(row->host)), row->rank, row->scope, row->id, 0, NULL
		};
		if (++block->places_in[row->scope] > PLACES_MAX)
			return NULL;
		block->places = must_extend(block->places, block->place_count, sizeof(*place));
		place = &block->places[block->place_count++];
		*place = *latest;
		place->host = must(strdup(row->host));
	}
	return block->places_in[row->scope] > PLACES_MAX ? NULL :
							   &block->places[block->place_count - 1];
}

static void add_to_place(struct block *block, const struct pmctl_row *row, enum statistic stat,
			 uint64_t notes)
{
	struct place *place = find_place(block, row);
	size_t quantity;

	if (!place || stat == STAT_RAW)
		return;
	quantity = find_quantity(block, row);
	while (place->count <= quantity)
		place->figures = must_extend(place->figures, place->count++,
					     sizeof(*place->figures));
	set_figure(&place->figures[quantity][stat != STAT_VALUE], row, notes);
}

void gatherer_flush(struct gatherer *gatherer)
{
	struct block *block = &gatherer->block;

	if (!block->region)
		return;
	gatherer->take(block, gatherer->data);
	for (size_t i = 0; i < block->quantity_count; i++) {
		free(block->quantities[i].name);
		free(block->quantities[i].unit);
	}
	for (size_t i = 0; i < block->place_count; i++) {
		free(block->places[i].host);
		free(block->places[i].figures);
	}
	free(block->quantities);
	free(block->places);
	free(block->latest.host);
	free(block->region);
	free(block->group);
	*block = (struct block){ 0 };
}

static bool belongs(const struct block *block, const struct pmctl_row *row)
{
	if (!block->region || strcmp(block->region, row->region) != 0 ||
	    strcmp(block->group, row->group) != 0)
		return false;
	if (isnan(row->time_s))
		return isnan(block->time_s);
	return block->time_s == row->time_s && block->rank == row->rank;
}

int gatherer_add(const struct pmctl_row *row, void *data)
{
	struct gatherer *gatherer = data;
	struct block *block = &gatherer->block;
	const bool interval = !isnan(row->time_s);
	const enum statistic stat = stat_of(row);
	uint64_t notes;

	if (legend_add_fact(&gatherer->legend, row) || stat == STAT_COUNT ||
	    (interval && row->scope != PMCTL_SCOPE_TOTAL))
		return 0;
	if (!belongs(block, row)) {
		gatherer_flush(gatherer);
		block->region = must(strdup(row->region));
		block->group = must(strdup(row->group));
		block->time_s = row->time_s;
		block->rank = row->rank;
	}
	notes = legend_add_note(&gatherer->legend, row->note);
	if (row->scope == PMCTL_SCOPE_TOTAL && (interval || !gatherer->merge || row->rank < 0)) {
		const size_t quantity = find_quantity(block, row);

		set_figure(&block->quantities[quantity].totals[stat], row, notes);
	} else {
		add_to_place(block, row, stat, notes);
	}
	return 0;
}
