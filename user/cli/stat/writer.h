/* SPDX-License-Identifier: MIT */
/*
 * Writes stat's results without holding up the measurement. A write can take for ever: a pager
 * stops reading, or a file server is slow. Meanwhile pmctl must pass on signals, read counters
 * that wrap, and see the program end. So results become text at once, and a thread writes it.
 */
#ifndef PMCTL_CLI_STAT_WRITER_H
#define PMCTL_CLI_STAT_WRITER_H

#include "cli/destination.h"
#include "cli/output.h"

struct writer;

/* The destination is the writer's to use until it is freed. */
struct writer *writer_new(struct destination *destination, const struct output_options *options);

/* Waits for the thread. Accepts NULL. */
void writer_free(struct writer *writer);

/* Replaces the file by a result that a later one will replace in turn. */
void writer_save(struct writer *writer, const struct pmctl_result *result);

void writer_add_interval(struct writer *writer, const struct pmctl_result *interval);
void writer_finish(struct writer *writer, const struct pmctl_result *result);

/* Whether so much is waiting that no more intervals should be added. */
bool writer_is_behind(struct writer *writer);

/* Returns whether all is written, after waiting for that no longer than the given time. */
bool writer_wait(struct writer *writer, uint64_t timeout_ns);

/* The negative errno of the latest write, or of any one that left a hole in a timeline; or 0. */
int writer_error(struct writer *writer);

#endif
