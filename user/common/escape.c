// SPDX-License-Identifier: MIT
#include "common/escape.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

/* Returns the length of the character, or 0 where the bytes are not UTF-8. */
static size_t decode_utf8(const unsigned char *text, uint32_t *code)
{
	static const uint32_t least[] = { 0, 0, 0x80, 0x800, 0x10000 };
	size_t length;

	*code = text[0];
	if (text[0] < 0x80)
		return 1;
	if (text[0] < 0xc0 || text[0] >= 0xf8)
		return 0;
	length = 2 + (text[0] >= 0xe0) + (text[0] >= 0xf0);
	*code &= 0x7fU >> length;
	for (size_t i = 1; i < length; i++) {
		if ((text[i] & 0xc0) != 0x80)
			return 0;
		*code = *code << 6 | (text[i] & 0x3f);
	}
	if (*code < least[length] || *code > 0x10ffff || (*code >= 0xd800 && *code <= 0xdfff))
		return 0;
	return length;
}

/* C0, DEL and C1, then the characters that break a line or reverse its direction. */
static bool is_control(uint32_t code)
{
	return code < 0x20 || (code >= 0x7f && code < 0xa0) || (code >= 0x2028 && code <= 0x202e) ||
	       (code >= 0x2066 && code <= 0x2069);
}

static bool looks_escaped(const unsigned char *text)
{
	return text[0] == '\\' && text[1] == 'x' && isxdigit(text[2]) && isxdigit(text[3]);
}

char *escape_name(const char *text, unsigned int flags)
{
	static const char digits[] = "0123456789abcdef";
	const unsigned char *in = (const unsigned char *)text;
	bool formula = (flags & ESCAPE_FORMULA) && strspn(text, "=+-@\t\r");
	char *escaped = malloc(4 * strlen(text) + 1);
	char *out = escaped;

	if (!escaped)
		return NULL;
	for (; *in; formula = false) {
		uint32_t code;
		size_t length;
		bool escape;

		if (*in >= ' ' && *in <= '~' && *in != '\\' && !formula) {
			*out++ = (char)*in++;
			continue;
		}
		length = decode_utf8(in, &code);
		escape = !length || formula || looks_escaped(in) ||
			 ((flags & ESCAPE_CONTROL) && is_control(code));
		for (const unsigned char *end = in + (length ? length : 1); in < end; in++) {
			if (!escape) {
				*out++ = (char)*in;
				continue;
			}
			*out++ = '\\';
			*out++ = 'x';
			*out++ = digits[*in >> 4];
			*out++ = digits[*in & 0xf];
		}
	}
	*out = '\0';
	return escaped;
}

void unescape_name(char *text)
{
	char *out = text;

	for (; *text; text++) {
		unsigned int byte = 0;

		if (looks_escaped((const unsigned char *)text))
			sscanf(text + 2, "%2x", &byte);
		*out++ = byte ? (char)byte : *text;
		text += byte ? 3 : 0;
	}
	*out = '\0';
}
