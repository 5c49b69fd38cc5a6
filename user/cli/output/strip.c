// SPDX-License-Identifier: MIT
#include "cli/output/strip.h"

#include <stdlib.h>
#include <string.h>

#include "cli/output/grid.h"
#include "cli/memory.h"
#include "cli/text.h"

#define TIME_WIDTH 8
/* With the gap before it; the longest status fits. */
#define METRIC_WIDTH 12
#define EVENT_WIDTH 18
#define RANK_WIDTH (sizeof("  rank 99999") - 1)

struct columns {
	size_t count;
	const struct quantity **quantities;
	size_t width;
	size_t per_line;
};

static size_t choose(struct columns *columns, const struct block *block, enum pmctl_row_kind kind,
		     bool amounts)
{
	columns->count = 0;
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind == kind && (amounts || !quantity_is_amount(quantity)) &&
		    !quantity_is_runtime(quantity))
			columns->quantities[columns->count++] = quantity;
	}
	return columns->count;
}

/* Amounts go first when room is short: they mostly tell how long the interval was. */
static struct columns choose_columns(const struct block *block, size_t width)
{
	struct columns columns = {
		.quantities = must(calloc(block->quantity_count + 1, sizeof(void *))),
		.width = METRIC_WIDTH,
	};

	if (choose(&columns, block, PMCTL_ROW_METRIC, true) * METRIC_WIDTH > width - TIME_WIDTH &&
	    !choose(&columns, block, PMCTL_ROW_METRIC, false))
		choose(&columns, block, PMCTL_ROW_METRIC, true);
	if (!columns.count) {
		choose(&columns, block, PMCTL_ROW_EVENT, true);
		columns.width = EVENT_WIDTH;
	}
	columns.per_line = (width - TIME_WIDTH) / columns.width;
	return columns;
}

static void print_right(FILE *stream, size_t width, const char *text, size_t length)
{
	const size_t used = text_width(text, length);

	fprintf(stream, "%*s%.*s", used < width ? (int)(width - used) : 1, "", (int)length, text);
}

/* The headings of the columns that share a line, each wrapped, and all ending on one line. */
static void print_headings(FILE *stream, const struct columns *columns, size_t first, size_t count)
{
	struct {
		char *title;
		const char *rest;
		size_t lines;
	} *headings = must(calloc(count, sizeof(*headings)));
	size_t lines = 1;

	for (size_t i = 0; i < count; i++) {
		char *title = quantity_title(columns->quantities[first + i]);

		headings[i].title = must(text_escape(title));
		free(title);
		for (const char *rest = headings[i].title; *rest; headings[i].lines++)
			text_take_line(&rest, columns->width - 1, WRAP_NAMES);
		headings[i].rest = headings[i].title;
		lines = headings[i].lines > lines ? headings[i].lines : lines;
	}
	for (; lines; lines--) {
		size_t blank = lines == 1 && !first ? 0 : TIME_WIDTH;

		fputs(blank ? "" : "Time [s]", stream);
		for (size_t i = 0; i < count; i++) {
			const char *line = headings[i].rest;

			blank += columns->width;
			if (headings[i].lines < lines)
				continue;
			print_right(stream, blank, line,
				    text_take_line(&headings[i].rest, columns->width - 1,
						   WRAP_NAMES));
			blank = 0;
		}
		putc('\n', stream);
	}
	for (size_t i = 0; i < count; i++)
		free(headings[i].title);
	free(headings);
}

void strip_print(struct strip *strip, FILE *stream, size_t width, const struct block *block,
		 struct legend *legend)
{
	struct columns columns = choose_columns(block, width - (block->rank < 0 ? 0 : RANK_WIDTH));

	if (!strip->headed || strcmp(strip->headed, block->group) != 0) {
		free(strip->headed);
		strip->headed = must(strdup(block->group));
		fputs("\nTimeline of ", stream);
		text_print(stream, block->group);
		putc('\n', stream);
		for (size_t i = 0; i < columns.count; i += columns.per_line)
			print_headings(stream, &columns, i,
				       columns.count - i < columns.per_line ? columns.count - i :
									      columns.per_line);
	}
	fprintf(stream, "%*.3f", TIME_WIDTH, block->time_s);
	for (size_t i = 0; i < columns.count; i++) {
		char *text = figure_marked(&columns.quantities[i]->totals[STAT_VALUE], legend);

		if (i && i % columns.per_line == 0)
			fprintf(stream, "\n%*s", TIME_WIDTH, "");
		print_right(stream, columns.width, text, strlen(text));
		free(text);
	}
	if (block->rank >= 0)
		fprintf(stream, "  rank %d", block->rank);
	fputs(block->region[0] ? "  " : "", stream);
	text_print(stream, block->region);
	putc('\n', stream);
	free(columns.quantities);
}
