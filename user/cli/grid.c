// SPDX-License-Identifier: MIT
#include "cli/grid.h"

#include <stdint.h>
#include <string.h>
#include <sys/param.h>

#include "cli/memory.h"
#include "cli/text.h"
#include "common/heap.h"

/* How narrow wrapping makes a heading, and a last column of words. */
#define HEADING_WIDTH_MIN 8
#define NOTE_WIDTH_MIN 13

/* With less room than this, a flowing cell gets a line of its own, and starts in that column. */
#define FLOW_WIDTH_MIN 12
#define FLOW_INDENT 19

#define NO_FRACTION SIZE_MAX

/* ---- Filling ---- */

__attribute__((format(printf, 3, 0))) static void set_cell(struct grid_column *column, size_t row,
							   const char *format, va_list arguments)
{
	char *text = must(heap_vprint(format, arguments));

	for (; column->count <= row; column->count++)
		column->cells = must_extend(column->cells, column->count, sizeof(*column->cells));
	free(column->cells[row]);
	column->cells[row] = must(text_escape(text));
	free(text);
}

void grid_set(struct grid_column *column, size_t row, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	set_cell(column, row, format, arguments);
	va_end(arguments);
}

struct grid_column *grid_add_column(struct grid *grid, enum alignment alignment,
				    const char *heading, ...)
{
	struct grid_column *column = must(calloc(1, sizeof(*column)));
	va_list arguments;

	column->alignment = alignment;
	va_start(arguments, heading);
	set_cell(column, 0, heading, arguments);
	va_end(arguments);
	grid->columns = must_extend(grid->columns, grid->count, sizeof(struct grid_column *));
	grid->columns[grid->count++] = column;
	return column;
}

void grid_drop_columns(struct grid *grid, size_t kept)
{
	while (grid->count > kept) {
		struct grid_column *column = grid->columns[--grid->count];

		for (size_t row = 0; row < column->count; row++)
			free(column->cells[row]);
		free(column->cells);
		free(column);
	}
}

void grid_release(struct grid *grid)
{
	grid_drop_columns(grid, 0);
	free(grid->columns);
	grid->columns = NULL;
}

static const char *cell_at(const struct grid_column *column, size_t row)
{
	if (row >= column->count || !column->cells[row])
		return "";
	return column->cells[row];
}

static size_t row_count(const struct grid *grid)
{
	size_t rows = 0;

	for (size_t i = 0; i < grid->count; i++)
		rows = MAX(rows, grid->columns[i]->count);
	return rows;
}

/* ---- Measuring ---- */

static size_t gap_of(const struct grid *grid)
{
	return grid->tight ? 1 : 2;
}

/* The length of what follows a number's whole part. A word has none, and is set to the right. */
static size_t fraction_of(const char *cell)
{
	const size_t whole = strspn(cell, "+-0123456789,");

	if (!whole)
		return NO_FRACTION;
	return text_width(cell + whole, strlen(cell + whole));
}

/* The blanks after a cell that bring its decimal point into line. */
static size_t padding_of(const struct grid_column *column, size_t row)
{
	if (!row || column->alignment != ALIGN_DECIMAL)
		return 0;
	return column->fraction - MIN(fraction_of(cell_at(column, row)), column->fraction);
}

static size_t wrapped_width(const char *text, size_t width)
{
	size_t widest = 0;

	while (*text) {
		const char *line = text;
		const size_t used = text_width(line, text_take_line(&text, width, WRAP_NAMES));

		widest = MAX(widest, used);
	}
	return widest;
}

/* Finds the width of a column whose heading, and whose words, wrap beyond those limits. */
static void measure_column(struct grid_column *column, size_t heading_limit, size_t word_limit)
{
	size_t used;

	column->fraction = 0;
	column->width = column->min_width;
	if (column->alignment == ALIGN_FLOW)
		return;
	if (column->alignment != ALIGN_LEFT)
		word_limit = SIZE_MAX;
	for (size_t row = 1; column->alignment == ALIGN_DECIMAL && row < column->count; row++) {
		used = fraction_of(cell_at(column, row));
		if (used != NO_FRACTION && !column->flush_right)
			column->fraction = MAX(column->fraction, used);
	}
	for (size_t row = 1; row < column->count; row++) {
		used = wrapped_width(cell_at(column, row), word_limit) + padding_of(column, row);
		column->width = MAX(column->width, used);
	}
	used = wrapped_width(column->cells[0], MAX(column->width, heading_limit));
	column->width = MAX(column->width, used);
}

/* Returns the width of the whole grid. */
static size_t measure_grid(struct grid *grid, size_t heading_limit)
{
	size_t total = 0;

	for (size_t i = 0; i < grid->count; i++) {
		measure_column(grid->columns[i], heading_limit, SIZE_MAX);
		total += grid->columns[i]->width + gap_of(grid);
	}
	return total - gap_of(grid);
}

bool grid_fits(struct grid *grid, size_t width)
{
	return measure_grid(grid, HEADING_WIDTH_MIN) <= width;
}

/*
 * Long counts beside short fractions make a column twice as wide as either. Gives up the decimal
 * points' alignment if the grid then fits, and returns whether it does.
 */
static bool fit_flush_right(struct grid *grid, size_t width)
{
	for (size_t i = 0; i < grid->count; i++)
		grid->columns[i]->flush_right = true;
	if (grid_fits(grid, width))
		return true;
	for (size_t i = 0; i < grid->count; i++)
		grid->columns[i]->flush_right = false;
	return false;
}

/* Wraps more and more: the headings, the names in column 0, and the words in the last column. */
static void narrow_grid(struct grid *grid, size_t width)
{
	struct grid_column *first = grid->columns[0], *last = grid->columns[grid->count - 1];
	size_t total = measure_grid(grid, SIZE_MAX);

	if (total <= width || grid->unbroken)
		return;
	if (grid_fits(grid, width) || fit_flush_right(grid, width))
		return;
	total = measure_grid(grid, HEADING_WIDTH_MIN);
	if (first->width > TEXT_NAME_WIDTH) {
		const size_t others = total - first->width;

		measure_column(first, HEADING_WIDTH_MIN,
			       MAX(width - MIN(others, width), TEXT_NAME_WIDTH));
		total = others + first->width;
	}
	/* A status belongs beside its number, not in a part of its own. */
	if (total > width && last != first && total - width + NOTE_WIDTH_MIN <= last->width)
		measure_column(last, HEADING_WIDTH_MIN, last->width - (total - width));
}

/* ---- Printing ---- */

/* Column 0, and then the columns from first to before end. */
struct grid_part {
	const struct grid *grid;
	size_t first, end;
	size_t width;
};

static size_t next_column(const struct grid_part *part, size_t index)
{
	return index ? index + 1 : part->first;
}

/* How many lines a cell wraps into. */
static size_t line_count(const struct grid_column *column, size_t row)
{
	const char *text = cell_at(column, row);
	size_t lines = 0;

	if (column->alignment == ALIGN_FLOW)
		return 1;
	for (; *text; lines++)
		text_take_line(&text, column->width, WRAP_NAMES);
	return lines;
}

/* Prints lines of the text as they are: it is escaped already. Leaves the last one open. */
static void print_flowing(FILE *stream, const char *text, size_t column, size_t width)
{
	while (*text) {
		const char *line = text;
		const size_t length = text_take_line(&text, width - column, WRAP_LISTS);

		fprintf(stream, "%.*s", (int)length, line);
		if (*text)
			fprintf(stream, "\n%*s", (int)column, "");
	}
}

/* One line of a row. Wrapped headings end on the same line; wrapped cells start on the same. */
static void print_line(const struct grid_part *part, size_t row, size_t line, size_t lines,
		       FILE *stream)
{
	size_t cursor = 0, left = 0;

	for (size_t i = 0; i < part->end; i = next_column(part, i)) {
		const struct grid_column *column = part->grid->columns[i];
		const size_t blank_lines = row ? 0 : lines - line_count(column, row);
		const char *rest = cell_at(column, row), *text = rest;
		size_t length = 0, start = left, used;

		left += column->width + gap_of(part->grid);
		if (column->alignment == ALIGN_FLOW && line == blank_lines && *text) {
			if (row && start + FLOW_WIDTH_MIN > part->width) {
				putc('\n', stream);
				cursor = 0;
				start = FLOW_INDENT;
			}
			fprintf(stream, "%*s", (int)(start - cursor), "");
			print_flowing(stream, text, start, MAX(part->width, start + 1));
		}
		if (column->alignment == ALIGN_FLOW)
			break;
		for (size_t at = blank_lines; at <= line; at++) {
			text = rest;
			length = text_take_line(&rest, column->width, WRAP_NAMES);
		}
		if (!length)
			continue;
		used = text_width(text, length);
		if (column->alignment != ALIGN_LEFT)
			start += column->width - MIN(used + padding_of(column, row), column->width);
		fprintf(stream, "%*s%.*s", (int)(start - MIN(cursor, start)), "", (int)length,
			text);
		cursor = start + used;
	}
	putc('\n', stream);
}

static void print_part(const struct grid_part *part, FILE *stream)
{
	const size_t rows = row_count(part->grid);

	for (size_t row = 0; row < rows; row++) {
		size_t lines = 1;

		for (size_t i = 0; i < part->end; i = next_column(part, i)) {
			const size_t own = line_count(part->grid->columns[i], row);

			lines = MAX(lines, own);
		}
		for (size_t line = 0; line < lines; line++)
			print_line(part, row, line, lines, stream);
	}
}

/* Takes as many columns as fit, but ends where a new part begins if the rest do not all fit. */
static size_t end_of_part(const struct grid_part *part)
{
	const struct grid *grid = part->grid;
	size_t used = grid->columns[0]->width + gap_of(grid) + grid->columns[part->first]->width;
	size_t preferred = 0;

	for (size_t end = part->first + 1; end < grid->count && !grid->unbroken; end++) {
		used += gap_of(grid) + grid->columns[end]->width;
		if (grid->columns[end]->new_part)
			preferred = end;
		if (used > part->width)
			return preferred ? preferred : end;
	}
	return grid->count;
}

void grid_print(struct grid *grid, FILE *stream, size_t width)
{
	struct grid_part part = { .grid = grid, .first = 1, .width = width };

	narrow_grid(grid, width);
	for (; part.first < grid->count; part.first = part.end) {
		if (part.first > 1)
			putc('\n', stream);
		part.end = end_of_part(&part);
		print_part(&part, stream);
	}
}

void grid_print_html(struct grid *grid, FILE *stream)
{
	const size_t rows = row_count(grid);

	measure_grid(grid, SIZE_MAX);
	fputs("<div class=\"wide\"><table>\n", stream);
	for (size_t row = 0; row < rows; row++) {
		const char *tag = row ? "td" : "th";

		fputs("<tr>", stream);
		for (size_t i = 0; i < grid->count; i++) {
			const struct grid_column *column = grid->columns[i];

			fprintf(stream, "<%s", tag);
			if (column->alignment == ALIGN_DECIMAL || column->alignment == ALIGN_RIGHT)
				fputs(" class=\"number\"", stream);
			putc('>', stream);
			text_print_markup(stream, cell_at(column, row));
			fprintf(stream, "%*s</%s>", (int)padding_of(column, row), "", tag);
		}
		fputs("</tr>\n", stream);
	}
	fputs("</table></div>\n", stream);
}
