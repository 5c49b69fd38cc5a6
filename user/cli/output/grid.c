// SPDX-License-Identifier: MIT
#include "cli/output/grid.h"

#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/sheet.h"
#include "cli/text.h"

#define GAP 2
/* How narrow wrapping makes a heading, the first column, and a last one of words. */
#define HEADING_WIDTH_MIN 8
#define NAME_WIDTH_MIN 22
#define NOTE_WIDTH_MIN 13

/* The room that one column takes. */
struct measure {
	size_t width;
	size_t fraction; /* from the decimal point on */
};

static size_t larger(size_t a, size_t b)
{
	return a > b ? a : b;
}

void column_set(struct column *column, size_t row, char *text)
{
	column->cells[row] = must(text_escape(text));
	free(text);
}

struct column *grid_add_column(struct grid *grid, char *heading, bool numeric)
{
	struct column *column;

	grid->columns = must_extend(grid->columns, grid->column_count, sizeof(*column));
	column = &grid->columns[grid->column_count++];
	column->numeric = numeric;
	column->cells = must(calloc(grid->row_count, sizeof(*column->cells)));
	column_set(column, 0, heading);
	return column;
}

void grid_drop_columns(struct grid *grid, size_t kept)
{
	while (grid->column_count > kept) {
		struct column *column = &grid->columns[--grid->column_count];

		for (size_t row = 0; row < grid->row_count; row++)
			free(column->cells[row]);
		free(column->cells);
	}
	if (!kept) {
		free(grid->columns);
		grid->columns = NULL;
	}
}

static const char *cell_at(const struct column *column, size_t row)
{
	return column->cells[row] ? column->cells[row] : "";
}

/* SIZE_MAX for a word, which is just set to the right. */
static size_t fraction_of(const char *cell)
{
	const size_t whole = strspn(cell, "+-0123456789");

	return whole ? strlen(cell) - whole : SIZE_MAX;
}

static size_t padding(const char *cell, const struct measure *measure)
{
	return fraction_of(cell) < measure->fraction ? measure->fraction - fraction_of(cell) : 0;
}

static size_t wrapped_width(const char *text, size_t width)
{
	size_t widest = 0;

	while (*text) {
		const char *line = text;

		widest = larger(widest, text_width(line, text_take_line(&text, width, WRAP_NAMES)));
	}
	return widest;
}

static struct measure measure_column(const struct grid *grid, size_t index, size_t heading_width,
				     size_t cell_width)
{
	const struct column *column = &grid->columns[index];
	struct measure measure = { 0 };

	for (size_t row = 1; column->numeric && row < grid->row_count; row++)
		if (fraction_of(cell_at(column, row)) != SIZE_MAX)
			measure.fraction = larger(measure.fraction,
						  fraction_of(cell_at(column, row)));
	for (size_t row = 1; row < grid->row_count; row++) {
		const char *cell = cell_at(column, row);

		measure.width = larger(measure.width,
				       column->numeric ? strlen(cell) + padding(cell, &measure) :
							 wrapped_width(cell, cell_width));
	}
	measure.width = larger(measure.width, wrapped_width(column->cells[0],
							    larger(measure.width, heading_width)));
	return measure;
}

/* Returns the width of the whole grid. */
static size_t measure_grid(const struct grid *grid, size_t heading_width, struct measure *measures)
{
	size_t total = 0;

	for (size_t i = 0; i < grid->column_count; i++) {
		const struct measure measure = measure_column(grid, i, heading_width, SIZE_MAX);

		if (measures)
			measures[i] = measure;
		total += measure.width + (i ? GAP : 0);
	}
	return total;
}

bool grid_fits(const struct grid *grid, size_t width)
{
	return measure_grid(grid, HEADING_WIDTH_MIN, NULL) <= width;
}

static size_t line_count(const char *text, size_t width)
{
	size_t lines = 0;

	for (; *text; lines++)
		text_take_line(&text, width, WRAP_NAMES);
	return lines;
}

static char *line_of(const char *text, size_t width, size_t wanted)
{
	const char *line = text;
	size_t length = 0;

	for (size_t i = 0; i <= wanted; i++) {
		line = text;
		length = text_take_line(&text, width, WRAP_NAMES);
	}
	return must(strndup(line, length));
}

/* Columns first to end - 1, after column 0. */
struct part {
	const struct grid *grid;
	const struct measure *measures;
	size_t first, end;
};

static size_t next_column(const struct part *part, size_t index)
{
	return index ? index + 1 : part->first;
}

/* Wrapped headings end on the same line; wrapped cells start on the same line. */
static void add_row(struct sheet *sheet, const struct part *part, size_t row)
{
	const struct column *columns = part->grid->columns;
	size_t lines = 1;

	for (size_t i = 0; i < part->end; i = next_column(part, i))
		if (!row || !columns[i].numeric)
			lines = larger(lines, line_count(cell_at(&columns[i], row),
							 part->measures[i].width));
	for (size_t line = 0; line < lines; line++) {
		for (size_t i = 0; i < part->end; i = next_column(part, i)) {
			const struct measure *measure = &part->measures[i];
			const char *cell = cell_at(&columns[i], row);
			const size_t blank = row ? 0 : lines - line_count(cell, measure->width);
			char *text = NULL;

			if (row && columns[i].numeric && !line)
				text = must_print("%s%*s", cell, (int)padding(cell, measure), "");
			else if ((!row || !columns[i].numeric) && line >= blank)
				text = line_of(cell, measure->width, line - blank);
			sheet_add(sheet, text);
		}
	}
}

static void print_trimmed(FILE *stream, const char *text)
{
	while (*text) {
		const size_t length = strcspn(text, "\n");
		size_t kept = length;

		while (kept && text[kept - 1] == ' ')
			kept--;
		fwrite(text, 1, kept, stream);
		putc('\n', stream);
		text += length + (text[length] == '\n');
	}
}

static void print_part(const struct part *part, FILE *stream)
{
	struct sheet sheet = { .column_count = 1 + part->end - part->first };
	char *text;

	sheet.right = must(calloc(sheet.column_count, sizeof(*sheet.right)));
	for (size_t i = 0, at = 0; i < part->end; i = next_column(part, i), at++)
		sheet.right[at] = part->grid->columns[i].numeric;
	for (size_t row = 0; row < part->grid->row_count; row++)
		add_row(&sheet, part, row);
	text = sheet_render(&sheet);
	putc('\n', stream);
	print_trimmed(stream, text);
	free(text);
	sheet_release(&sheet);
}

/* Takes as many columns as fit, but ends where a new part begins if the rest do not all fit. */
static size_t end_of_part(const struct part *part, size_t width)
{
	size_t used = part->measures[0].width, end, preferred = 0;

	for (end = part->first; end < part->grid->column_count; end++) {
		used += GAP + part->measures[end].width;
		if (end > part->first && part->grid->columns[end].new_part)
			preferred = end;
		if (end > part->first && used > width)
			return preferred ? preferred : end;
	}
	return end;
}

void grid_print(const struct grid *grid, FILE *stream, size_t width)
{
	struct measure *measures = must(calloc(grid->column_count, sizeof(*measures)));
	const size_t last = grid->column_count - 1;
	struct part part = { grid, measures, 1, 0 };
	size_t total = measure_grid(grid, SIZE_MAX, measures);

	if (total > width)
		total = measure_grid(grid, HEADING_WIDTH_MIN, measures);
	if (total > width && measures[0].width > NAME_WIDTH_MIN) {
		const size_t others = total - measures[0].width;

		measures[0] = measure_column(grid, 0, HEADING_WIDTH_MIN,
					     others + NAME_WIDTH_MIN < width ? width - others :
									       NAME_WIDTH_MIN);
		total = others + measures[0].width;
	}
	/* A status belongs beside its number, not in a table of its own. */
	if (total > width && last && !grid->columns[last].numeric &&
	    total - width + NOTE_WIDTH_MIN <= measures[last].width)
		measures[last] = measure_column(grid, last, HEADING_WIDTH_MIN,
						measures[last].width - (total - width));
	for (; part.first < grid->column_count; part.first = part.end) {
		part.end = end_of_part(&part, width);
		print_part(&part, stream);
	}
	free(measures);
}

void grid_print_html(const struct grid *grid, FILE *stream)
{
	struct measure *measures = must(calloc(grid->column_count, sizeof(*measures)));

	measure_grid(grid, SIZE_MAX, measures);
	fputs("<div class=\"wide\"><table>\n", stream);
	for (size_t row = 0; row < grid->row_count; row++) {
		const char *tag = row ? "td" : "th";

		fputs("<tr>", stream);
		for (size_t i = 0; i < grid->column_count; i++) {
			const struct column *column = &grid->columns[i];
			const char *cell = cell_at(column, row);

			fprintf(stream, "<%s%s>", tag, column->numeric ? " class=\"number\"" : "");
			text_print_markup(stream, cell);
			fprintf(stream, "%*s</%s>", row ? (int)padding(cell, &measures[i]) : 0, "",
				tag);
		}
		fputs("</tr>\n", stream);
	}
	fputs("</table></div>\n", stream);
	free(measures);
}
