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

/* strncasecmp() follows the locale, and in a Turkish one "TIME" is not "time". */
bool word_is(const char *text, size_t length, const char *word)
{
	size_t i = 0;

	while (i < length && word[i] && lower_case(text[i]) == lower_case(word[i]))
		i++;
	return i == length && !word[i];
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
	const bool hex = !strncasecmp(text, "0x", 2);
	const char *digits = hex ? text + 2 : text;

	if (!digits[0] || digits[strspn(digits, hex ? DIGITS "abcdefABCDEF" : DIGITS)])
		return false;
	errno = 0;
	*value = strtoull(digits, NULL, hex ? 16 : 10);
	return !errno;
}
