/* SPDX-License-Identifier: MIT */
/*
 * Text for people. Whatever pmctl did not write itself, such as a name or a path, is printed
 * through these, so that it stays text. Write errors stay in the stream.
 */
#ifndef PMCTL_CLI_TEXT_H
#define PMCTL_CLI_TEXT_H

#include <stdbool.h>
#include <stdio.h>

#include "common/escape.h"

/* The width of text that goes to a file, a pipe or a terminal that does not say. */
#define TEXT_COLUMNS 80

/* Escapes control characters. The caller frees the string; NULL means no memory. */
static inline char *text_escape(const char *text)
{
	return escape_name(text, ESCAPE_CONTROL);
}

/* For a terminal. */
void text_print(FILE *stream, const char *text);

/*
 * One CSV field, quoted if need be, that no spreadsheet evaluates. Not for numbers, whose minus
 * sign would be escaped. Control characters are kept, unless the stream ends at a terminal.
 */
void text_print_csv(FILE *stream, const char *text, bool terminal);

/* For the content of an HTML element or a quoted attribute. */
void text_print_html(FILE *stream, const char *text);

/* The same for text that is already escaped. */
void text_print_markup(FILE *stream, const char *escaped);

/* The columns of the terminal behind the descriptor, or else TEXT_COLUMNS. */
size_t text_columns(int fd);

/* How many columns the first length bytes take. */
size_t text_width(const char *escaped, size_t length);

/* The length in bytes of the whole characters that fit in the width. */
size_t text_fitting(const char *escaped, size_t width);

/* Cuts the text to the width, in place, and ends it in "..." if it was too long. */
void text_shorten(char *escaped, size_t width);

/* Where a line may break. */
enum wrap {
	WRAP_WORDS, /* at blanks */
	WRAP_LISTS, /* also after commas */
	WRAP_NAMES, /* also at the punctuation in names, and anywhere in a very long word */
};

/* WRAP_NAMES leaves a word of up to this many columns whole, however narrow the line. */
#define TEXT_NAME_WIDTH 22

/* Returns the length in bytes of the first line of the text, and moves on to the next line. */
size_t text_take_line(const char **escaped, size_t width, enum wrap wrap);

/*
 * Prints text that starts in that column, where the cursor is, and goes on below it in lines of
 * that width. Ends the last line.
 */
void text_print_wrapped(FILE *stream, const char *text, size_t column, size_t width,
			enum wrap wrap);

/* "s", unless the count is 1. */
const char *text_plural(double count);

#endif
