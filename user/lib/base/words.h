/* SPDX-License-Identifier: MIT */
/* Words and numbers in text, read the same in every locale. */
#ifndef PMCTL_LIB_BASE_WORDS_H
#define PMCTL_LIB_BASE_WORDS_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define DIGITS "0123456789"

static inline char lower_case(char c)
{
	if (c >= 'A' && c <= 'Z')
		return (char)(c - 'A' + 'a');
	return c;
}

static inline char upper_case(char c)
{
	if (c >= 'a' && c <= 'z')
		return (char)(c - 'a' + 'A');
	return c;
}

/* Walks the words between spaces: word points at each in turn, and length is its length. */
#define for_each_word(word, length, text)                           \
	for (const char *word = next_word(text, &(length)); length; \
	     word = next_word(word + (length), &(length)))

const char *next_word(const char *text, size_t *length);

/* Whether the first bytes of text are this word, in any letter case. */
bool word_is(const char *text, size_t length, const char *word);

/* Whether one of the words between spaces is this one, in any letter case. */
bool word_in_list(const char *word, size_t length, const char *words);

/* libc's calls for these follow the locale, and in a Turkish one "TIME" is not "time". */
int nocase_compare(const char *a, const char *b);
bool nocase_starts(const char *text, const char *prefix);
bool nocase_holds(const char *text, const char *part);

static inline bool nocase_equal(const char *a, const char *b)
{
	return nocase_compare(a, b) == 0;
}

/* What follows "KEY=" among the words; the word's end for a bare KEY; else NULL. */
const char *word_value(const char *text, const char *key);

/* Appends a word to a string, after the separator unless it is the first. */
void append_word(char *text, size_t size, const char *separator, const char *word);

/* A number with a decimal point; end may be NULL. */
double parse_decimal(const char *text, char **end);

/* All of text as a decimal number, or a hexadecimal one after "0x". */
bool parse_unsigned(const char *text, uint64_t *value);

#endif
