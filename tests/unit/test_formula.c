// SPDX-License-Identifier: MIT
/* Compiling and evaluating formulas. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "counter/counter.h"
#include "lib/group/formula.h"

static const char *const labels[] = {
	"PMC1", "PMC10", "CBOX0C0:STATE=0x3F", "page-faults", "0INST", "ABSENT",
};

static const double events[] = { 6, 100, 7, 9, 5, NAN };
static const double constants[CONSTANT_COUNT] = { 2, 5e-10, 8, 4, 512 };

static struct formula *compile(const char *text)
{
	struct formula_error error;
	struct formula *formula;

	if (formula_compile(text, labels, ARRAY_SIZE(labels), &formula, &error))
		fail_msg("%s: column %u: %s", text, error.column, error.message);
	return formula;
}

static double evaluate(const char *text)
{
	struct formula *formula = compile(text);
	const double value = formula_evaluate(formula, events, constants);

	formula_free(formula);
	return value;
}

static void assert_refused(const char *text, uint32_t column, const char *message)
{
	struct formula_error error;
	struct formula *formula;

	assert_int_equal(formula_compile(text, labels, ARRAY_SIZE(labels), &formula, &error),
			 -EINVAL);
	assert_null(formula);
	if (error.column != column || !strstr(error.message, message))
		fail_msg("%.80s: column %u: %s", text, error.column, error.message);
}

static void formulas_have_their_usual_meaning(void **state)
{
	static const struct {
		const char *text;
		double value;
	} cases[] = {
		{ "1+2*3", 7 },
		{ " ( 1 + 2 ) * 3 ", 9 },
		{ "100-10-1", 89 },
		{ "100/10/2", 5 },
		{ "2^3^2", 512 },
		{ "-2^2", -4 },
		{ "2^-1", 0.5 },
		{ "3--2", 5 },
		{ "7%4*2", 6 },
		{ "1.E-06*1.0E+06*.5*1e1", 5 },
		{ "PMC10/PMC1*3", 50 },
		{ "CBOX0C0:STATE=0x3F+CBOX0C0", 14 },
		{ "page-faults-0INST", 4 },
		{ "pmc1/TIME", 3 },
		{ "1E-9/inverseClock*num_numadomains/num_sockets*sve_bits", 2048 },
		{ "true+true+false", 2 },
		{ "abs(-2)+floor(1.5)+ceil(1.5)+sqrt(16)+cbrt(27)+log(exp(5))", 17 },
		{ "sin(asin(.5))+cos(arccos(.25))+tan(atan(2))", 2.75 },
		{ "min(3,1,2)*10+max (3, 4, 2)", 14 },
		{ "sum(1,2,3)+avg(2,4)+mean(5)", 14 },
		{ "median(9,1,2)+median(1,2,4,9)", 5 },
		{ "var(2,4,4,4,5,5,7,9)", 4 },
		{ "optional(PMC1)+optional(ABSENT)", 6 },
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		const double value = evaluate(cases[i].text);

		if (!(fabs(value - cases[i].value) < 1e-9))
			fail_msg("%s gives %g", cases[i].text, value);
	}
	assert_false(signbit(evaluate("-0*PMC1")));
}

static void no_later_step_hides_a_missing_value(void **state)
{
	static const char *const texts[] = {
		"1/0",	    "0/0",	"1/(1/0)", "min(1/0,1)", "max(ABSENT,0)", "0*ABSENT",
		"ABSENT^0", "sqrt(-1)", "log(0)",  "5%0",	 "10^400",
	};

	(void)state;
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++) {
		if (!isnan(evaluate(texts[i])))
			fail_msg("%s has a value", texts[i]);
	}
}

static void a_formula_knows_what_it_needs(void **state)
{
	struct formula *formula = compile("PMC1*optional(PMC1)+optional(PMC10)/time");

	(void)state;
	assert_int_equal(formula_event_use(formula, 0), FORMULA_REQUIRED);
	assert_int_equal(formula_event_use(formula, 1), FORMULA_OPTIONAL);
	assert_int_equal(formula_event_use(formula, 2), FORMULA_UNUSED);
	assert_true(formula_uses_constant(formula, CONSTANT_TIME));
	assert_false(formula_uses_constant(formula, CONSTANT_SVE_BITS));
	formula_free(formula);
}

static void errors_have_a_column_and_a_remedy(void **state)
{
	(void)state;
	assert_refused("", 1, "expected a number");
	assert_refused("2*PM1", 3, "did you mean 'PMC1'?");
	assert_refused("PMC1/tmie", 6, "did you mean 'time'?");
	assert_refused("sqr(4)", 1, "did you mean 'sqrt'?");
	assert_refused("INST_RETIRED", 1, "first word of its line");
	assert_refused("CBOX0C0:STATE=0x1", 1, "unknown name");
	assert_refused("(1+2", 5, "')'");
	assert_refused("1+2)", 4, "has no '('");
	assert_refused("1+*2", 3, "not '*'");
	assert_refused("2 PMC1", 3, "expected an operator");
	assert_refused("1,5*PMC1", 2, "1234.5");
	assert_refused("2×3", 2, "'×'");
	assert_refused("1e999", 1, "too large");
	assert_refused("nan", 1, "unknown name");
	assert_refused("1+abs(1,2)", 3, "one argument");
	assert_refused("max()", 5, "expected a number");
	assert_refused("optional(time)", 10, "label");
}

/* start, prefix count times, "1", and suffix count times. */
static char *repeated(const char *start, const char *prefix, const char *suffix, size_t count)
{
	char *text = malloc(strlen(start) + count * (strlen(prefix) + strlen(suffix)) + 2);
	char *end;

	assert_non_null(text);
	end = stpcpy(text, start);
	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, prefix);
	end = stpcpy(end, "1");
	for (size_t i = 0; i < count; i++)
		end = stpcpy(end, suffix);
	return text;
}

static void limits_are_reached_and_then_refused(void **state)
{
	char *const texts[] = {
		repeated("", "(", ")", FORMULA_NESTING_MAX),
		repeated("", "1+", "", FORMULA_BYTES_MAX / 2 - 1),
		repeated("", "(", ")", FORMULA_NESTING_MAX + 1),
		repeated("", "-", "", 10000),
		repeated("", "1^", "", 5000),
		repeated("", "1+", "", FORMULA_BYTES_MAX / 2),
		repeated("sum(", "1,", "", 2000),
	};

	(void)state;
	assert_int_equal(evaluate(texts[0]), 1);
	assert_int_equal(evaluate(texts[1]), FORMULA_BYTES_MAX / 2);
	assert_refused(texts[2], FORMULA_NESTING_MAX + 2, "nested more than 128");
	assert_refused(texts[3], FORMULA_NESTING_MAX + 2, "nested");
	assert_refused(texts[4], 2 * FORMULA_NESTING_MAX + 3, "nested");
	assert_refused(texts[5], 1, "longer than 16384");
	assert_refused(texts[6], 2053, "more than 1024 arguments");
	for (size_t i = 0; i < ARRAY_SIZE(texts); i++)
		free(texts[i]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(formulas_have_their_usual_meaning),
		cmocka_unit_test(no_later_step_hides_a_missing_value),
		cmocka_unit_test(a_formula_knows_what_it_needs),
		cmocka_unit_test(errors_have_a_column_and_a_remedy),
		cmocka_unit_test(limits_are_reached_and_then_refused),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
