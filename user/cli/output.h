/* SPDX-License-Identifier: MIT */
/* Writes results in one format. All calls return 0 or a negative errno. */
#ifndef PMCTL_CLI_OUTPUT_H
#define PMCTL_CLI_OUTPUT_H

#include "cli/cli.h"

struct output;

/* The stream stays the caller's. Nothing is written yet. */
int output_new(FILE *stream, enum format format, struct output **output);
void output_free(struct output *output);

/* The ceilings of a roofline, per second; 0 takes the machine's, if it is known. */
struct peaks {
	double flops;
	double bandwidth;
};

void output_set_peaks(struct output *output, struct peaks peaks);

struct output_options {
	enum format format;
	int terminal_fd; /* where the text ends up, if that may be a terminal; else -1 */
	bool full; /* every table, even on a terminal */
	unsigned int save_flags; /* for pmctl_result_save() */
	struct peaks peaks;
};

/* Writes nothing yet, and later only through the stream, which stays the caller's. */
struct output *output_open(FILE *stream, const struct output_options *options);

/* Writes and flushes one interval of a timeline, and keeps nothing of it. */
int output_interval(struct output *output, const struct pmctl_result *interval);

/* Writes and flushes the result, which ends the output. */
int output_finish(struct output *output, const struct pmctl_result *result);

#endif
