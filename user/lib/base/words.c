// SPDX-License-Identifier: MIT
#include "lib/base/words.h"

#include <errno.h>
#include <locale.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const char *next_word(const char *text, size_t *length)
{
	while (*text == ' ')
		text++;
	*length = (size_t)(strchrnul(text, ' ') - text);
	return text;
}

static size_t common_length(const char *a, const char *b, size_t limit)
{
	size_t i = 0;

	while (i < limit && a[i] && lower_case(a[i]) == lower_case(b[i]))
		i++;
	return i;
}

bool word_is(const char *text, size_t length, const char *word)
{
	return common_length(word, text, length) == length && !word[length];
}

bool word_in_list(const char *word, size_t length, const char *words)
{
	size_t other_length;

	for_each_word(other, other_length, words) {
		if (other_length == length && common_length(other, word, length) == length)
			return true;
	}
	return false;
}

int nocase_compare(const char *a, const char *b)
{
	const size_t same = common_length(a, b, SIZE_MAX);

	return (unsigned char)lower_case(a[same]) - (unsigned char)lower_case(b[same]);
}

bool nocase_starts(const char *text, const char *prefix)
{
	return !prefix[common_length(prefix, text, SIZE_MAX)];
}

bool nocase_holds(const char *text, const char *part)
{
	while (*text && !nocase_starts(text, part))
		text++;
	return *text || !*part;
}

const char *word_value(const char *text, const char *key)
{
	const size_t key_length = strlen(key);
	size_t length;

	for_each_word(word, length, text) {
		if (strncmp(word, key, key_length))
			continue;
		if (length == key_length)
			return word + length;
		if (word[key_length] == '=')
			return word + key_length + 1;
	}
	return NULL;
}

void append_word(char *text, size_t size, const char *separator, const char *word)
{
	const size_t length = strlen(text);

	snprintf(text + length, size - length, "%s%s", length ? separator : "", word);
}

double parse_decimal(const char *text, char **end)
{
	const locale_t c_locale = newlocale(LC_ALL_MASK, "C", (locale_t)0);
	double value;

	if (!c_locale) {
		if (end)
			*end = (char *)text + strspn(text, DIGITS ".");
		return NAN;
	}
	value = strtod_l(text, end, c_locale);
	freelocale(c_locale);
	return value;
}

bool parse_unsigned(const char *text, uint64_t *value)
{
	const bool hex = nocase_starts(text, "0x");
	const char *digits = hex ? text + 2 : text;

	if (!digits[0] || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
		return false;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}
