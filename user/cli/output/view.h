/* SPDX-License-Identifier: MIT */
/* The formats behind output.h. */
#ifndef PMCTL_CLI_OUTPUT_VIEW_H
#define PMCTL_CLI_OUTPUT_VIEW_H

#include "cli/output.h"

struct canvas {
	FILE *stream;
	bool terminal;
	size_t width;
	struct peaks peaks;
	unsigned int save_flags;
	bool begun; /* an interval was written */
	void *state; /* the view's, zeroed at first */
};

struct view {
	size_t state_size;
	/* Writes an interval or, if last, the whole result. */
	int (*write)(struct canvas *canvas, const struct pmctl_result *result, bool last);
	void (*release)(void *state); /* may be NULL */
};

extern const struct view table_view, csv_view, html_view;

/* Like pmctl_result_rows(), but unless last it leaves out the rows that belong to no interval. */
int view_rows(const struct pmctl_result *result, bool last, pmctl_row_fn visit, void *data);

#endif
