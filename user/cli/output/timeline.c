// SPDX-License-Identifier: MIT
/*
 * A timeline on the terminal. Each line is printed as its interval ends, so the columns have fixed
 * widths, and those that do not fit go on to a further line.
 */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>
#include <time.h>

#include "cli/memory.h"
#include "cli/output/layout.h"
#include "cli/text.h"

#define TIME_WIDTH 8
/* With the gap before it; the longest status fits. */
#define METRIC_WIDTH 12
#define EVENT_WIDTH 18
#define CLOCK_WIDTH (sizeof("  23:59:59") - 1)
#define RANK_WIDTH (sizeof("  rank 99999") - 1)

struct timeline_columns {
	size_t count;
	const struct quantity **quantities;
	size_t width;
	size_t per_line;
};

/* Returns how many that makes. */
static size_t columns_select(struct timeline_columns *columns, const struct block *interval,
			     enum pmctl_row_kind kind, bool with_amounts)
{
	columns->count = 0;
	for (size_t i = 0; i < interval->quantity_count; i++) {
		const struct quantity *quantity = &interval->quantities[i];

		if (quantity->kind == kind &&
		    (with_amounts || quantity->type != PMCTL_QUANTITY_AMOUNT) &&
		    quantity->type != PMCTL_QUANTITY_RUNTIME)
			columns->quantities[columns->count++] = quantity;
	}
	return columns->count;
}

/* Amounts go first when room is short: they mostly tell how long the interval was. */
static void columns_choose(struct timeline_columns *columns, const struct block *interval,
			   size_t room)
{
	const size_t metrics = columns_select(columns, interval, PMCTL_ROW_METRIC, true);

	columns->width = METRIC_WIDTH;
	if (!metrics) {
		columns_select(columns, interval, PMCTL_ROW_EVENT, true);
		columns->width = EVENT_WIDTH;
	} else if (metrics * METRIC_WIDTH > room &&
		   !columns_select(columns, interval, PMCTL_ROW_METRIC, false)) {
		columns_select(columns, interval, PMCTL_ROW_METRIC, true);
	}
	columns->per_line = MAX(room / columns->width, 1);
}

/* Text that is too wide still keeps one blank before it. */
static void print_right(FILE *stream, size_t width, const char *text, size_t length)
{
	const size_t used = text_width(text, length);

	fprintf(stream, "%*s%.*s", (int)(MAX(width, used + 1) - used), "", (int)length, text);
}

/* The headings of the columns that share a line, each wrapped, and all ending on one line. */
static void print_headings(FILE *stream, const struct timeline_columns *columns, size_t first)
{
	const size_t count = MIN(columns->count - first, columns->per_line);
	const size_t room = columns->width - 1;
	struct {
		char *title;
		const char *rest;
		size_t lines;
	} *headings = must(calloc(count, sizeof(*headings)));
	size_t lines = 1;

	for (size_t i = 0; i < count; i++) {
		headings[i].title = must(text_escape(columns->quantities[first + i]->title));
		headings[i].rest = headings[i].title;
		for (const char *rest = headings[i].title; *rest; headings[i].lines++)
			text_take_line(&rest, room, WRAP_NAMES);
		lines = MAX(lines, headings[i].lines);
	}
	for (; lines; lines--) {
		size_t blanks = TIME_WIDTH;

		if (lines == 1 && !first) {
			fputs("Time [s]", stream);
			blanks = 0;
		}
		for (size_t i = 0; i < count; i++) {
			const char *line = headings[i].rest;

			blanks += columns->width;
			if (headings[i].lines < lines)
				continue;
			print_right(stream, blanks, line,
				    text_take_line(&headings[i].rest, room, WRAP_NAMES));
			blanks = 0;
		}
		putc('\n', stream);
	}
	for (size_t i = 0; i < count; i++)
		free(headings[i].title);
	free(headings);
}

/* In local time. Prints nothing if the time is unknown. */
static void print_clock(FILE *stream, const char *format, double seconds)
{
	struct tm local;
	char text[64];

	if (!(seconds >= 0 && seconds < UINT32_MAX) ||
	    !localtime_r(&(time_t){ (time_t)seconds }, &local))
		return;
	if (strftime(text, sizeof(text), format, &local))
		fputs(text, stream);
}

void layout_interval(const struct layout *layout, const struct block *interval, char **headed)
{
	struct timeline_columns columns = {
		.quantities = must(calloc(interval->quantity_count + 1, sizeof(struct quantity *))),
	};
	size_t room = layout->width - TIME_WIDTH;
	FILE *stream = layout->stream;

	if (interval->rank >= 0)
		room -= RANK_WIDTH;
	if (!isnan(interval->wall_time_s))
		room -= CLOCK_WIDTH;
	columns_choose(&columns, interval, room);
	if (!*headed || strcmp(*headed, interval->group) != 0) {
		free(*headed);
		*headed = must(strdup(interval->group));
		fputs("\nTimeline of ", stream);
		text_print(stream, interval->group);
		print_clock(stream, ", from %F %T %Z", interval->wall_time_s - interval->time_s);
		putc('\n', stream);
		for (size_t first = 0; first < columns.count; first += columns.per_line)
			print_headings(stream, &columns, first);
	}

	fprintf(stream, "%*.3f", TIME_WIDTH, interval->time_s);
	for (size_t i = 0; i < columns.count; i++) {
		const struct cell *cell = &columns.quantities[i]->totals[PMCTL_STAT_VALUE];
		char text[CELL_TEXT_MAX + 1];

		if (i && i % columns.per_line == 0)
			fprintf(stream, "\n%*s", TIME_WIDTH, "");
		snprintf(text, sizeof(text), "%s%s", cell->text, cell_mark(cell, layout->legend));
		print_right(stream, columns.width, text, strlen(text));
	}
	print_clock(stream, "  %T", interval->wall_time_s);
	if (interval->rank >= 0)
		fprintf(stream, "  rank %d", interval->rank);
	if (interval->region[0])
		fputs("  ", stream);
	text_print(stream, interval->region);
	putc('\n', stream);
	free(columns.quantities);
}
