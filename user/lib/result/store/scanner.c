// SPDX-License-Identifier: MIT
#include "lib/result/store/scanner.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define NESTING_MAX 32

static bool fault(struct scanner *scanner, enum scan_state state)
{
	if (scanner->state == SCAN_GOOD)
		scanner->state = state;
	scanner->next = EOF;
	return false;
}

static int refill(struct scanner *scanner, unsigned int size)
{
	const int got = gzread(scanner->file, scanner->buffer, size);

	if (got <= 0)
		return EOF;
	scanner->unread = scanner->buffer + 1;
	scanner->end = scanner->buffer + got;
	return scanner->buffer[0];
}

static inline int next_byte(struct scanner *scanner)
{
	if (scanner->unread < scanner->end)
		return *scanner->unread++;
	return refill(scanner, sizeof(scanner->buffer));
}

/* After a crash, some file systems pad a file with NULs. */
static bool unexpected(struct scanner *scanner)
{
	while (scanner->next == '\0' || scanner->next == '\r' || scanner->next == '\n')
		scanner->next = next_byte(scanner);
	return fault(scanner, scanner->next == EOF ? SCAN_CUT_OFF : SCAN_MALFORMED);
}

void scan_start(struct scanner *scanner, gzFile file, unsigned int first_read)
{
	static const unsigned char byte_order_mark[] = { 0xef, 0xbb, 0xbf };

	memset(scanner, 0, offsetof(struct scanner, buffer));
	scanner->file = file;
	scanner->line = 1;
	scanner->next = refill(scanner, first_read);
	for (size_t i = 0; i < sizeof(byte_order_mark) && scanner->next == byte_order_mark[i]; i++)
		scanner->next = next_byte(scanner);
	/*
	 * It is not made strict: json-c 0.18 then refuses every byte above ASCII, and the grammar
	 * has been checked here by the time that it gets a value.
	 */
	scanner->tokener = json_tokener_new();
	if (!scanner->tokener)
		fault(scanner, SCAN_NO_MEMORY);
}

void scan_release(struct scanner *scanner)
{
	if (scanner->tokener)
		json_tokener_free(scanner->tokener);
	free(scanner->text);
}

static bool make_room(struct scanner *scanner)
{
	const size_t capacity = scanner->capacity ? 2 * scanner->capacity : 4096;
	char *text = capacity <= INT_MAX ? realloc(scanner->text, capacity) : NULL;

	if (!text)
		return fault(scanner, SCAN_NO_MEMORY);
	scanner->text = text;
	scanner->capacity = capacity;
	return true;
}

/* Always leaves room for the NUL. */
static inline void advance(struct scanner *scanner, bool keep)
{
	if (keep) {
		if (scanner->length + 2 > scanner->capacity && !make_room(scanner))
			return;
		scanner->text[scanner->length++] = (char)scanner->next;
	}
	scanner->next = next_byte(scanner);
}

static inline int peek(struct scanner *scanner)
{
	while (scanner->next == ' ' || scanner->next == '\n' || scanner->next == '\r' ||
	       scanner->next == '\t') {
		scanner->line += scanner->next == '\n';
		advance(scanner, false);
	}
	return scanner->next;
}

int scan_peek(struct scanner *scanner)
{
	return peek(scanner);
}

static inline bool expect(struct scanner *scanner, char c, bool keep)
{
	if (peek(scanner) != c)
		return unexpected(scanner);
	advance(scanner, keep);
	return true;
}

static inline bool more(struct scanner *scanner, const char brackets[2], uint64_t *count, bool keep)
{
	if (!*count && !expect(scanner, brackets[0], keep))
		return false;
	if (peek(scanner) == brackets[1]) {
		advance(scanner, keep);
		return false;
	}
	return !(*count)++ || expect(scanner, ',', keep);
}

bool scan_more(struct scanner *scanner, const char brackets[2], uint64_t *count)
{
	return more(scanner, brackets, count, false);
}

/*
 * Passes the next character, and after it those from low to high but for a backslash, as far as the
 * buffer has them. Nearly all of a file is such runs of letters or digits.
 */
static inline void advance_run(struct scanner *scanner, unsigned char low, unsigned char high,
			       bool keep)
{
	const unsigned char *start = scanner->unread - 1, *end = scanner->unread;
	size_t length;

	while (end < scanner->end && *end >= low && *end <= high && *end != '\\')
		end++;
	length = (size_t)(end - start);
	while (keep && scanner->length + length >= scanner->capacity)
		if (!make_room(scanner))
			return;
	if (keep) {
		memcpy(scanner->text + scanner->length, start, length);
		scanner->length += length;
	}
	scanner->unread = end;
	scanner->next = next_byte(scanner);
}

static bool pass_string(struct scanner *scanner, bool keep)
{
	if (!expect(scanner, '"', keep))
		return false;
	while (scanner->next != '"') {
		if (scanner->next == '\\')
			advance(scanner, keep);
		if (scanner->next < ' ')
			return unexpected(scanner);
		advance_run(scanner, '"' + 1, UCHAR_MAX, keep);
	}
	advance(scanner, keep);
	return true;
}

static bool pass_word(struct scanner *scanner, const char *word, bool keep)
{
	for (; *word; word++) {
		if (scanner->next != *word)
			return unexpected(scanner);
		advance(scanner, keep);
	}
	return true;
}

static bool is_digit(int c)
{
	return c >= '0' && c <= '9';
}

static bool pass_digits(struct scanner *scanner, bool keep)
{
	if (!is_digit(scanner->next))
		return unexpected(scanner);
	while (is_digit(scanner->next))
		advance_run(scanner, '0', '9', keep);
	return true;
}

static bool pass_number(struct scanner *scanner, bool keep)
{
	if (scanner->next == '-')
		advance(scanner, keep);
	if (scanner->next == '0')
		advance(scanner, keep);
	else
		pass_digits(scanner, keep);
	if (scanner->next == '.') {
		advance(scanner, keep);
		pass_digits(scanner, keep);
	}
	if (scanner->next == 'e' || scanner->next == 'E') {
		advance(scanner, keep);
		if (scanner->next == '+' || scanner->next == '-')
			advance(scanner, keep);
		pass_digits(scanner, keep);
	}
	/* A document never ends in a number, so one that ends the stream may have lost digits. */
	return (scanner->next > 0 && !is_digit(scanner->next)) || unexpected(scanner);
}

static bool pass_value(struct scanner *scanner, uint32_t depth, bool keep)
{
	uint64_t count = 0;

	if (depth > NESTING_MAX)
		return fault(scanner, SCAN_MALFORMED);
	switch (peek(scanner)) {
	case '{':
		while (more(scanner, "{}", &count, keep) && pass_string(scanner, keep) &&
		       expect(scanner, ':', keep))
			pass_value(scanner, depth + 1, keep);
		return scanner->state == SCAN_GOOD;
	case '[':
		while (more(scanner, "[]", &count, keep))
			pass_value(scanner, depth + 1, keep);
		return scanner->state == SCAN_GOOD;
	case '"':
		return pass_string(scanner, keep);
	case 't':
		return pass_word(scanner, "true", keep);
	case 'f':
		return pass_word(scanner, "false", keep);
	case 'n':
		return pass_word(scanner, "null", keep);
	default:
		return pass_number(scanner, keep);
	}
}

bool scan_skip(struct scanner *scanner)
{
	return pass_value(scanner, 0, false);
}

bool scan_keep(struct scanner *scanner)
{
	scanner->length = 0;
	if (!pass_value(scanner, 0, true) || scanner->state != SCAN_GOOD)
		return false;
	scanner->text[scanner->length] = '\0';
	return true;
}

bool scan_key(struct scanner *scanner, uint64_t *count, char key[SCAN_KEY_MAX])
{
	size_t length;

	scanner->length = 0;
	if (!more(scanner, "{}", count, false) || !pass_string(scanner, true) ||
	    scanner->state != SCAN_GOOD)
		return false;
	length = scanner->length - strlen("\"\"");
	if (length >= SCAN_KEY_MAX)
		length = SCAN_KEY_MAX - 1;
	memcpy(key, scanner->text + 1, length);
	key[length] = '\0';
	return expect(scanner, ':', false);
}

json_object *scan_parse(struct scanner *scanner)
{
	json_object *object;

	if (scanner->state != SCAN_GOOD)
		return NULL;
	json_tokener_reset(scanner->tokener);
	object = json_tokener_parse_ex(scanner->tokener, scanner->text, (int)scanner->length + 1);
	if (json_tokener_get_error(scanner->tokener) != json_tokener_success)
		fault(scanner, SCAN_MALFORMED);
	return object;
}
