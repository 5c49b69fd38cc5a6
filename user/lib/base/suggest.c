// SPDX-License-Identifier: MIT
#include "lib/base/suggest.h"

#include <stdbool.h>
#include <string.h>

#include "lib/base/words.h"

#define JOINTS "_-.: "

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same_letter(const char *a, const char *b)
{
	return lower_case(*a) == lower_case(*b);
}

/* Insertions, deletions, replacements and swaps of neighbours count one each. */
static size_t edit_distance(const char *a, size_t a_length, const char *b, size_t b_length)
{
	size_t rows[3][SUGGESTION_MAX] = { { 0 } };

	for (size_t j = 0; j <= b_length; j++)
		rows[0][j] = j;
	for (size_t i = 1; i <= a_length; i++) {
		const size_t *above = rows[(i + 2) % 3];
		const size_t *two_above = rows[(i + 1) % 3];
		size_t *row = rows[i % 3];

		row[0] = i;
		for (size_t j = 1; j <= b_length; j++) {
			row[j] = smaller(smaller(above[j], row[j - 1]) + 1,
					 above[j - 1] + !same_letter(a + i - 1, b + j - 1));
			if (i > 1 && j > 1 && same_letter(a + i - 1, b + j - 2) &&
			    same_letter(a + i - 2, b + j - 1))
				row[j] = smaller(row[j], two_above[j - 2] + 1);
		}
	}
	return rows[a_length % 3][b_length];
}

void suggestion_start(struct suggestion *suggestion, const char *typed, size_t length)
{
	length = smaller(length, SUGGESTION_MAX - 1);
	memcpy(suggestion->typed, typed, length);
	suggestion->typed[length] = '\0';
	suggestion->best[0] = '\0';
	/* One slip is always forgiven, and another for every four letters. */
	suggestion->distance = 2 + length / 4;
}

void suggestion_offer(struct suggestion *suggestion, const char *name)
{
	const size_t typed_length = strlen(suggestion->typed);
	const size_t length = strlen(name);
	size_t distance;

	if (length >= SUGGESTION_MAX || length >= typed_length + suggestion->distance ||
	    typed_length >= length + suggestion->distance)
		return;
	distance = edit_distance(suggestion->typed, typed_length, name, length);
	if (distance < suggestion->distance && distance < typed_length) {
		suggestion->distance = distance;
		memcpy(suggestion->best, name, length + 1);
	}
}

static bool same_digits(const char *a, size_t a_length, const char *b, size_t b_length)
{
	for (size_t i = 0, j = 0;; i++, j++) {
		i += strcspn(a + i, DIGITS);
		j += strcspn(b + j, DIGITS);
		if (i >= a_length || j >= b_length)
			return i >= a_length && j >= b_length;
		if (a[i] != b[j])
			return false;
	}
}

/* Whether one part of a name, such as "loads" in LLC-loads, is the known one mistyped. */
static bool is_slip(const char *typed, size_t typed_length, const char *known, size_t length)
{
	const size_t distance = edit_distance(typed, typed_length, known, length);
	const char first = lower_case(typed[0]), known_first = lower_case(known[0]);

	if (!distance)
		return true;
	if (!same_digits(typed, typed_length, known, length))
		return false;
	/* Instruction and data. */
	if (first != known_first && strchr("id", first) && strchr("id", known_first))
		return false;
	if (length > 3)
		return distance <= (length > 6 ? 2U : 1U);
	/* Of an abbreviation every letter tells, so it must have the same ones. */
	for (size_t i = 0; i < typed_length; i++) {
		if (!memchr(known, lower_case(typed[i]), length) &&
		    !memchr(known, upper_case(typed[i]), length))
			return false;
	}
	return distance == 1 && length == 3 && typed_length >= length;
}

static bool differ_only_in_joints(const char *a, const char *b)
{
	for (;; a++, b++) {
		a += strspn(a, JOINTS);
		b += strspn(b, JOINTS);
		if (!*a || !same_letter(a, b))
			return !*a && !*b;
	}
}

static bool every_part_is_slip(const char *typed, const char *name)
{
	for (;;) {
		const size_t typed_length = strcspn(typed, JOINTS), length = strcspn(name, JOINTS);

		if (!is_slip(typed, typed_length, name, length))
			return false;
		if (!typed[typed_length] || !name[length])
			return !typed[typed_length] && !name[length];
		typed += typed_length + 1;
		name += length + 1;
	}
}

void suggestion_offer_quantity(struct suggestion *suggestion, const char *name)
{
	if (strlen(name) < SUGGESTION_MAX && (differ_only_in_joints(suggestion->typed, name) ||
					      every_part_is_slip(suggestion->typed, name)))
		suggestion_offer(suggestion, name);
}
