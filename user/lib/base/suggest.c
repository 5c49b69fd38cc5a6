// SPDX-License-Identifier: MIT
#include "lib/base/suggest.h"

#include <stdbool.h>
#include <string.h>
#include <strings.h>

static size_t smaller(size_t a, size_t b)
{
	return a < b ? a : b;
}

static bool same_letter(const char *a, const char *b)
{
	return strncasecmp(a, b, 1) == 0;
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
