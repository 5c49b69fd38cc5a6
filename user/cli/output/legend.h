/* SPDX-License-Identifier: MIT */
/* What stands once, below all tables: how things were counted, messages, and each note's cause. */
#ifndef PMCTL_CLI_OUTPUT_LEGEND_H
#define PMCTL_CLI_OUTPUT_LEGEND_H

#include "cli/cli.h"

/* Distinct strings, in the order in which they were first seen. */
struct string_set {
	size_t count;
	char **items;
};

/* Starts zeroed. */
struct legend {
	struct string_set codes; /* of notes; a code's number is its index plus one */
	struct string_set backends;
	struct string_set user_mode, kernel_mode; /* events that count nothing else */
	struct string_set disabled;
	struct string_set messages;
	bool inexact_mark, partial_mark;
	uint64_t serious; /* the notes of values that are partial or missing */
	size_t note_width; /* unless 0, the other notes are cut to this many columns */
};

/* Returns the note's codes as a bit per index. */
uint64_t legend_add_note(struct legend *legend, const char *note);

/* Whether those bits include the code. */
bool legend_has_note(const struct legend *legend, uint64_t notes, const char *code);

/* Takes the row, and returns true, if it belongs in the legend rather than in a table. */
bool legend_add_fact(struct legend *legend, const struct pmctl_row *row);

/* Refers to those notes, as in "[1,3-5]". Prints nothing for none. */
void legend_print_reference(FILE *stream, uint64_t notes);

/* The label is empty, or such as "[1]". The text is not escaped. */
typedef void (*paragraph_fn)(const char *label, const char *text, void *data);

void legend_tell(const struct legend *legend, paragraph_fn tell, void *data);
void legend_release(struct legend *legend);

#endif
