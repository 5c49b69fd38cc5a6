/* SPDX-License-Identifier: MIT */
/* A table of strings. Row 0 holds the headings, and column 0 says what each row is. */
#ifndef PMCTL_CLI_GRID_H
#define PMCTL_CLI_GRID_H

#include <stdbool.h>
#include <stdio.h>

enum alignment {
	ALIGN_LEFT, /* words, which wrap if the grid is too wide */
	ALIGN_RIGHT,
	ALIGN_DECIMAL, /* numbers, on their decimal points */
	ALIGN_FLOW, /* for the last column: a list that takes whatever is left of the line */
};

struct grid_column {
	enum alignment alignment;
	size_t min_width;
	bool new_part; /* a good place to split a grid that is too wide */
	size_t count;
	char **cells; /* by row; NULL is empty */
	bool flush_right; /* these three are worked out for printing */
	size_t width;
	size_t fraction; /* the part of the width from the decimal point on */
};

/* Starts zeroed. */
struct grid {
	bool unbroken; /* too wide a grid is neither wrapped nor split */
	bool tight; /* one blank parts the columns, and not two */
	size_t count;
	struct grid_column **columns;
};

/* Both escape their text. A column lives until it is dropped. */
struct grid_column *grid_add_column(struct grid *grid, enum alignment alignment,
				    const char *heading, ...) __attribute__((format(printf, 3, 4)));
void grid_set(struct grid_column *column, size_t row, const char *format, ...)
	__attribute__((format(printf, 3, 4)));

void grid_drop_columns(struct grid *grid, size_t kept);
void grid_release(struct grid *grid);

/* Whether wrapping the headings is enough. */
bool grid_fits(struct grid *grid, size_t width);

/*
 * Wraps headings, names and notes, and then splits the grid into parts that each repeat column 0,
 * until it fits. An empty line stands between the parts.
 */
void grid_print(struct grid *grid, FILE *stream, size_t width);

void grid_print_html(struct grid *grid, FILE *stream);

#endif
