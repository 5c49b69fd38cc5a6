// SPDX-License-Identifier: MIT
/* What must hold for every group file, tried on random ones. The seed is fixed. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "group_helpers.h"
#include "rounds.h"

#define EVENTS "EVENTSET\nPMC0 X\nPMC1:EDGEDETECT Y\n"
#define ROUNDS rounds(5000)

/* Damage can add events. */
static const double events[16] = { 7, 11 };
static const double constants[CONSTANT_COUNT] = { [CONSTANT_TIME] = 0.5 };

static unsigned short seed[3] = { 1, 2, 3 };

static size_t pick(size_t count)
{
	return (size_t)nrand48(seed) % count;
}

static void put(FILE *out, const char *token)
{
	static const char *const blanks[] = { "", "", " ", "  ", "\t", "\xc2\xa0" };

	fprintf(out, "%s%s", token, blanks[pick(ARRAY_SIZE(blanks))]);
}

static double put_leaf(FILE *out)
{
	static const char *const texts[] = { "PMC0", "PMC1:EDGEDETECT", "time", "64", "1.E-01" };
	static const double values[] = { 7, 11, 0.5, 64, 0.1 };
	const size_t i = pick(ARRAY_SIZE(texts));

	put(out, texts[i]);
	return values[i];
}

/* Writes a random formula, and works out its value by itself: NaN after a division by 0. */
/* NOLINTNEXTLINE(misc-no-recursion): as deep as it is told to be. */
static double put_formula(FILE *out, int depth, int least_rank)
{
	static const char *const symbols[] = { "+", "-", "*", "/", "," };
	const size_t kind = pick(ARRAY_SIZE(symbols));
	const bool is_call = kind == 4;
	const int rank = is_call ? -1 : (int)kind / 2;
	double left, right;

	if (!depth)
		return put_leaf(out);
	if (is_call)
		put(out, "max");
	if (rank < least_rank)
		put(out, "(");
	left = put_formula(out, (int)pick((size_t)depth), is_call ? 0 : rank);
	put(out, symbols[kind]);
	right = put_formula(out, depth - 1, rank + 1);
	if (rank < least_rank)
		put(out, ")");
	if (isnan(left) || isnan(right) || (kind == 3 && right == 0))
		return NAN;
	if (is_call)
		return fmax(left, right);
	if (rank == 0)
		return kind == 0 ? left + right : left - right;
	return kind == 2 ? left * right : left / right;
}

static void blanks_and_names_never_change_a_formula(void **state)
{
	static const char *const names[][2] = {
		{ "CPI", "CPI" },
		{ "Rate [1/s]", "Rate" },
		{ "L2 miss - ratio", "L2 miss - ratio" },
		{ "L1D<-L2 load", "L1D<-L2 load" },
		{ "DP (FP+SVE512)", "DP (FP+SVE512)" },
		{ "DP [MFLOP/s] (assumed)", "DP (assumed)" },
		{ "Port 1", "Port 1" },
		{ "Busy time", "Busy time" },
		{ "Busy in %", "Busy in %" },
	};

	for (int round = 0; round < ROUNDS; round++) {
		const char *const *name = names[pick(ARRAY_SIZE(names))];
		struct group *group;
		double expected, value;
		size_t size;
		char *text;
		FILE *out = open_memstream(&text, &size);

		fprintf(out, EVENTS "METRICS\n%s ", name[0]);
		expected = put_formula(out, (int)pick(5), 0);
		fputs(pick(4) ? "\n" : " # PMC0 + 1\n", out);
		fclose(out);
		group = parse_bytes(*state, text, size);
		assert_non_null(group);
		/* "CPI 64 -PMC0" has two readings. */
		if (group->metrics[0].error && name[0][strlen(name[0]) - 1] != ']') {
			assert_holds(group->metrics[0].error, "may end the name");
			group_free(group);
			free(text);
			continue;
		}
		value = evaluate_metric(group, &group->metrics[0], events, constants);
		if (strcmp(group->metrics[0].name, name[1]) != 0 ||
		    !(value == expected || (isnan(value) && isnan(expected))))
			fail_msg("%s is read as %s", text, group_outline(group));
		group_free(group);
		free(text);
	}
}

static void assert_located(const char *error)
{
	char *end;

	assert_memory_equal(error, "g.txt:", 6);
	assert_true(strtoul(error + 6, &end, 10) > 0);
	assert_true(strtoul(end + 1, &end, 10) > 0);
	assert_memory_equal(end, ": ", 2);
}

static void a_damaged_file_parses_or_says_where_it_is_damaged(void **state)
{
	static const char clean[] = "SHORT s\n" EVENTS "A B if-present\nMETRICS\n"
				    "Ré [1/s] max(PMC0, 1.E-06) / time # c\nQ PMC1^2\nLONG\nl\n";
	static const char likely[] = " \n\r()[]+-,:#0";
	int refused = 0;

	for (int round = 0; round < 4 * ROUNDS; round++) {
		char text[sizeof(clean)];
		struct group *group;

		memcpy(text, clean, sizeof(clean));
		for (size_t damage = 1 + pick(4); damage; damage--)
			text[pick(sizeof(text))] = (char)(pick(2) ? likely[pick(sizeof(likely))] :
								    (int)pick(256));
		group = parse_bytes(*state, text, sizeof(text) - 1 - pick(8));
		refused += !group;
		if (!group)
			assert_located(pmctl_error(*state));
		for (uint32_t i = 0; group && i < group->metric_count; i++) {
			if (group->metrics[i].error)
				assert_located(group->metrics[i].error);
			else
				assert_false(isinf(evaluate_metric(group, &group->metrics[i],
								   events, constants)));
		}
		group_free(group);
	}
	assert_in_range(refused, ROUNDS / 2, 3 * ROUNDS + ROUNDS / 2);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(blanks_and_names_never_change_a_formula),
		cmocka_unit_test(a_damaged_file_parses_or_says_where_it_is_damaged),
	};

	return cmocka_run_group_tests(tests, context_setup, context_teardown);
}
