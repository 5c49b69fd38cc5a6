/* SPDX-License-Identifier: MIT */
/*
 * Writes JSON as it comes, for a merge has millions of rows and a timeline must be on disk as it
 * happens. The caller checks the stream for errors.
 */
#ifndef PMCTL_COMMON_JSON_H
#define PMCTL_COMMON_JSON_H

#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>

#define NUMBER_TEXT_MAX 48

/* What a double holds of any decimal number: more digits would show rounding as noise. */
#define REAL_DIGITS 15
/* What it takes to read the same double back. */
#define EXACT_DIGITS 17

/* Starts zeroed, but for the first two members. */
struct json_writer {
	FILE *stream;
	bool indented; /* a line for each member and element, with two blanks a level */
	bool no_memory; /* some string was left out */
	bool needs_comma; /* set it to go on with an object or array that is already begun */
	bool breaks_line;
	uint32_t depth;
};

/* Starts a new line for the next key or element. */
void json_line(struct json_writer *json);

/* These write one value. key is its name in an object, and else NULL. */
void json_begin(struct json_writer *json, const char *key, char bracket);
void json_put_string(struct json_writer *json, const char *key, const char *text);
void json_put_integer(struct json_writer *json, const char *key, int64_t number);
void json_put_bool(struct json_writer *json, const char *key, bool flag);
void json_put_null(struct json_writer *json, const char *key);

/* null if it is negative, which stands for unknown. */
void json_put_id(struct json_writer *json, const char *key, int64_t id);

/* null unless it is finite. */
void json_put_real(struct json_writer *json, const char *key, double number, int digits);

/* text is JSON already. */
void json_put_verbatim(struct json_writer *json, const char *key, const char *text);

void json_end(struct json_writer *json, char bracket);

/* Like "%.*g", but the same in every locale. Returns text. */
const char *real_text(double number, int digits, char text[NUMBER_TEXT_MAX]);

#endif
