/* SPDX-License-Identifier: MIT */
/*
 * Sees to it that stat's results are not lost: names and claims their file, says when unfinished
 * ones are to be saved, and has somewhere else to put the final one if it cannot be written.
 */
#ifndef PMCTL_CLI_STAT_RECORDER_H
#define PMCTL_CLI_STAT_RECORDER_H

#include "cli/stat/options.h"
#include "cli/stat/program.h"
#include "cli/stat/writer.h"

struct recorder {
	const struct stat_options *options;
	char *path; /* NULL without -o */
	struct destination destination;
	struct writer *writer; /* NULL until it is open */
	int error_told; /* the last one that a monitor has complained of */
	uint64_t first_save_ns; /* 0 until then */
	uint64_t save_due_ns; /* when the next unfinished result is wanted; may be NEVER */
	double stagger; /* above 0 and up to 1; differs from rank to rank */
};

/* The session gives the names in -o. Returns 0, or EXIT_PMCTL after a message. */
int recorder_open(struct recorder *recorder, struct pmctl *ctx, struct pmctl_session *session,
		  const struct stat_options *options);

/* Saves a result as unfinished, unless it is NULL, and sets the time for the next. */
void recorder_save(struct recorder *recorder, struct pmctl_result *result);

void recorder_add_interval(struct recorder *recorder, struct pmctl_result *interval);

/* Whether a measurement that has no program to wait for should end, as nobody gets its results. */
bool recorder_has_failed(struct recorder *recorder);

/*
 * Writes the final result, unless it is NULL, and takes the program's signals while that lasts.
 * Returns 0, or an exit status after a message.
 */
int recorder_close(struct recorder *recorder, struct pmctl_result *result, struct program *program);

#endif
