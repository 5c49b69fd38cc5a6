// SPDX-License-Identifier: MIT
#include "common/json.h"

#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"

static void put_line(const struct json_writer *json)
{
	fprintf(json->stream, "\n%*s", json->indented ? 2 * (int)json->depth : 0, "");
}

static void put_string(struct json_writer *json, const char *text)
{
	char *escaped = escape_name(text, 0);

	if (!escaped) {
		json->no_memory = true;
		return;
	}
	putc_unlocked('"', json->stream);
	for (const unsigned char *c = (const unsigned char *)escaped; *c; c++) {
		/* DEL and C1 need no escape in JSON, but a terminal would obey them. */
		const bool c1 = c[0] == 0xc2 && c[1] < 0xa0;

		if (c1 || *c < ' ' || *c == 0x7f)
			fprintf(json->stream, "\\u%04x", c1 ? *++c : *c);
		else if (*c == '"' || *c == '\\')
			fprintf(json->stream, "\\%c", *c);
		else
			putc_unlocked(*c, json->stream);
	}
	putc_unlocked('"', json->stream);
	free(escaped);
}

/* Writes all that comes before a value. */
static void put_key(struct json_writer *json, const char *key)
{
	if (json->needs_comma)
		putc_unlocked(',', json->stream);
	if (json->breaks_line || (json->indented && json->depth))
		put_line(json);
	json->needs_comma = true;
	json->breaks_line = false;
	if (!key)
		return;
	put_string(json, key);
	fputs(json->indented ? ": " : ":", json->stream);
}

void json_line(struct json_writer *json)
{
	json->breaks_line = true;
}

void json_begin(struct json_writer *json, const char *key, char bracket)
{
	put_key(json, key);
	putc_unlocked(bracket, json->stream);
	json->needs_comma = false;
	json->depth++;
}

void json_end(struct json_writer *json, char bracket)
{
	json->depth--;
	if (json->breaks_line || json->indented)
		put_line(json);
	putc_unlocked(bracket, json->stream);
	json->needs_comma = true;
	json->breaks_line = false;
}

void json_put_verbatim(struct json_writer *json, const char *key, const char *text)
{
	put_key(json, key);
	fputs(text, json->stream);
}

void json_put_string(struct json_writer *json, const char *key, const char *text)
{
	put_key(json, key);
	put_string(json, text);
}

void json_put_integer(struct json_writer *json, const char *key, int64_t number)
{
	put_key(json, key);
	fprintf(json->stream, "%" PRId64, number);
}

void json_put_bool(struct json_writer *json, const char *key, bool flag)
{
	json_put_verbatim(json, key, flag ? "true" : "false");
}

void json_put_null(struct json_writer *json, const char *key)
{
	json_put_verbatim(json, key, "null");
}

void json_put_id(struct json_writer *json, const char *key, int64_t id)
{
	if (id < 0)
		json_put_null(json, key);
	else
		json_put_integer(json, key, id);
}

void json_put_real(struct json_writer *json, const char *key, double number, int digits)
{
	char text[NUMBER_TEXT_MAX];

	if (isfinite(number))
		json_put_verbatim(json, key, real_text(number, digits, text));
	else
		json_put_null(json, key);
}

const char *real_text(double number, int digits, char text[NUMBER_TEXT_MAX])
{
	static const char plain[] = "0123456789e+-";
	char *point;

	/* Nearly every coverage is 1, and printf() is slow. */
	if (number == 1)
		return memcpy(text, "1", sizeof("1"));
	snprintf(text, NUMBER_TEXT_MAX, "%.*g", digits, number == 0 ? 0 : number);
	/* The caller's locale may have written another decimal point, of several bytes. */
	point = text + strspn(text, plain);
	if (*point) {
		const char *fraction = point + strcspn(point, plain);

		*point = '.';
		memmove(point + 1, fraction, strlen(fraction) + 1);
	}
	return text;
}
