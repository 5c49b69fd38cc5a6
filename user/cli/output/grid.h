/* SPDX-License-Identifier: MIT */
/* A table of strings. Row 0 holds the headings, and column 0 says what each row is. */
#ifndef PMCTL_CLI_OUTPUT_GRID_H
#define PMCTL_CLI_OUTPUT_GRID_H

#include "cli/cli.h"
#include "cli/text.h"

struct column {
	bool numeric; /* aligned on the decimal point */
	bool new_part; /* a good place to split a grid that is too wide */
	char **cells; /* by row; NULL is empty */
};

struct grid {
	size_t row_count;
	size_t column_count;
	struct column *columns;
};

/* These take over the text, and escape it. The column is valid until the next one is added. */
struct column *grid_add_column(struct grid *grid, char *heading, bool numeric);
void column_set(struct column *column, size_t row, char *text);

void grid_drop_columns(struct grid *grid, size_t kept);

static inline void grid_release(struct grid *grid)
{
	grid_drop_columns(grid, 0);
}

bool grid_fits(const struct grid *grid, size_t width);

/* Wraps headings, names and notes, and then splits the grid, until it fits. */
void grid_print(const struct grid *grid, FILE *stream, size_t width);
void grid_print_html(const struct grid *grid, FILE *stream);

#endif
