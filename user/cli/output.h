/* SPDX-License-Identifier: MIT */
/* Writes results in one format. */
#ifndef PMCTL_CLI_OUTPUT_H
#define PMCTL_CLI_OUTPUT_H

#include "cli/cli.h"

/* The ceilings of a roofline, per second; 0 takes the machine's, if it is known. */
struct peaks {
	double flops;
	double bandwidth;
};

struct output_options {
	enum format format;
	int terminal_fd; /* where the text ends up, if that may be a terminal; else -1 */
	bool full; /* every table, even on a terminal */
	unsigned int save_flags; /* for pmctl_result_save() */
	struct peaks peaks;
};

/* Writes nothing yet, and later only through the stream, which stays the caller's. */
struct output *output_open(FILE *stream, const struct output_options *options);
void output_free(struct output *output);

/* These write and flush, and return 0 or a negative errno. */

/* One interval of a timeline. Memory does not grow with their number. */
int output_interval(struct output *output, const struct pmctl_result *interval);

/* The result, which ends the output. */
int output_finish(struct output *output, const struct pmctl_result *result);

#endif
