/* SPDX-License-Identifier: MIT */
/*
 * Cuts a JSON stream into values for json-c, which can only parse a whole document: that would
 * hold hours of timeline in memory, and give nothing for a file whose end is missing.
 */
#ifndef PMCTL_LIB_RESULT_SCANNER_H
#define PMCTL_LIB_RESULT_SCANNER_H

#include <json.h>
#include <stdbool.h>
#include <stdint.h>
#include <zlib.h>

/* From twice its own buffer on, zlib inflates straight into ours. */
#define SCAN_BUFFER_SIZE 16384

enum scan_state {
	SCAN_GOOD,
	SCAN_CUT_OFF,
	SCAN_MALFORMED,
	SCAN_NO_MEMORY
};

/* The first fault sticks; from then on there is nothing to read. */
struct scanner {
	gzFile file;
	const unsigned char *unread, *end; /* in the buffer */
	int next;
	uint64_t line;
	enum scan_state state;
	struct json_tokener *tokener;
	char *text; /* the value that was kept last, without white space */
	size_t length;
	size_t capacity;
	unsigned char buffer[SCAN_BUFFER_SIZE];
};

/* The first read takes at most so many bytes: few, for a look at the head of a file. */
void scan_start(struct scanner *scanner, gzFile file, unsigned int first_read);
void scan_release(struct scanner *scanner);

/* The next character that is not white space, or EOF. */
int scan_peek(struct scanner *scanner);

/*
 * For loops over an array or object, whose bracket comes next: returns whether another element
 * follows, or else passes the closing bracket. *count starts as 0.
 */
bool scan_more(struct scanner *scanner, const char brackets[2], uint64_t *count);

bool scan_skip(struct scanner *scanner);
bool scan_keep(struct scanner *scanner);

/* Reads a member's name and its colon, for loops like scan_more()'s. A long name is cut. */
#define SCAN_KEY_MAX 32
bool scan_key(struct scanner *scanner, uint64_t *count, char key[SCAN_KEY_MAX]);

/* Parses the kept value. JSON's null is NULL; a fault is in the state. */
json_object *scan_parse(struct scanner *scanner);

#endif
