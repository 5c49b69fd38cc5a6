/* SPDX-License-Identifier: MIT */
/* The formats behind output.h. */
#ifndef PMCTL_CLI_OUTPUT_FORMATTER_H
#define PMCTL_CLI_OUTPUT_FORMATTER_H

#include "cli/output.h"

struct output {
	const struct formatter *formatter;
	struct output_options options;
	FILE *stream;
	bool terminal;
	size_t width;
	bool begun; /* an interval was written */
	bool finishing; /* what is being written is the whole result, and no interval */
	void *state; /* the formatter's, zeroed at first */
};

struct formatter {
	size_t state_size;
	/* Of an interval it writes only the rows that have a time_s. */
	int (*write)(struct output *output, const struct pmctl_result *result);
	void (*release)(void *state); /* may be NULL */
};

extern const struct formatter terminal_formatter, csv_formatter, html_formatter,
	prometheus_formatter;

#endif
