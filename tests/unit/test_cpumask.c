// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "common/cpumask.h"
#include "cpu_lists.h"

static void lists_come_back_in_canonical_form(void **state)
{
	static const char *const lists[][2] = {
		{ "", "" },	    { "\n", "" },	  { "0-3,8\n", "0-3,8" },
		{ "5,3,4", "3-5" }, { "63-64", "63-64" }, { "1-9,4-5", "1-9" },
		{ "8191", "8191" }, { "007", "7" },	  { "0-8191", "0-8191" },
	};

	(void)state;
	for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++) {
		const struct cpumask mask = mask_of(lists[i][0]);

		assert_mask(&mask, lists[i][1]);
	}
}

static void malformed_lists_are_refused(void **state)
{
	static const char *const lists[] = { "x", "-1", "1-", "3-1", "1,,2", ",1", "1-2-3", "0x1" };
	struct cpumask mask;

	(void)state;
	for (size_t i = 0; i < sizeof(lists) / sizeof(lists[0]); i++)
		assert_int_equal(cpumask_parse(&mask, lists[i]), -EINVAL);
	assert_int_equal(cpumask_parse(&mask, "8192"), -ERANGE);
	assert_int_equal(cpumask_parse(&mask, "0-99999999999999999999"), -ERANGE);
}

static void walk_crosses_words_and_ends(void **state)
{
	const struct cpumask mask = mask_of("0,63,64,4000,8191");

	(void)state;
	assert_int_equal(cpumask_count(&mask), 5);
	assert_int_equal(cpumask_first(&mask), 0);
	assert_int_equal(cpumask_next(&mask, 0), 63);
	assert_int_equal(cpumask_next(&mask, 63), 64);
	assert_int_equal(cpumask_next(&mask, 64), 4000);
	assert_int_equal(cpumask_next(&mask, 4000), 8191);
	assert_int_equal(cpumask_next(&mask, 8191), -1);
}

static void numbers_out_of_range_are_in_no_mask(void **state)
{
	const struct cpumask full = mask_of("0-8191");
	struct cpumask mask = { 0 };

	(void)state;
	cpumask_add(&mask, -1);
	cpumask_add(&mask, CPUMASK_BITS);
	assert_int_equal(cpumask_first(&mask), -1);
	assert_false(cpumask_has(&full, -1));
	assert_false(cpumask_has(&full, CPUMASK_BITS));
}

static void set_operations_work_in_place(void **state)
{
	const struct cpumask other = mask_of("60-200");
	struct cpumask mask = mask_of("0-70");

	(void)state;
	assert_true(cpumask_and(&mask, &mask, &other));
	assert_mask(&mask, "60-70");
	assert_false(cpumask_and_not(&mask, &mask, &other));
	cpumask_add(&mask, 3);
	cpumask_or(&mask, &mask, &other);
	assert_true(cpumask_and_not(&mask, &mask, &other));
	assert_mask(&mask, "3");
	assert_false(cpumask_and(&mask, &mask, &other));
}

static void long_list_is_cut_between_entries(void **state)
{
	const struct cpumask mask = mask_of("100,102,104,106");
	char text[12];

	(void)state;
	assert_string_equal(cpumask_format(&mask, text, sizeof(text)), "100,102...");
}

static void widening_finds_the_cpuset_from_one_cpu(void **state)
{
	struct cpumask original, previous, cpuset, outside;
	struct cpumask one = { 0 };

	(void)state;
	assert_int_equal(cpumask_get_affinity(&original), 0);
	cpumask_add(&one, cpumask_first(&original));
	assert_int_equal(cpumask_set_affinity(&one), 0);
	assert_int_equal(cpumask_widen_affinity(&previous, &cpuset), 0);
	assert_memory_equal(&previous, &one, sizeof(one));
	assert_false(cpumask_and_not(&outside, &original, &cpuset));
	assert_int_equal(cpumask_set_affinity(&original), 0);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(lists_come_back_in_canonical_form),
		cmocka_unit_test(malformed_lists_are_refused),
		cmocka_unit_test(walk_crosses_words_and_ends),
		cmocka_unit_test(numbers_out_of_range_are_in_no_mask),
		cmocka_unit_test(set_operations_work_in_place),
		cmocka_unit_test(long_list_is_cut_between_entries),
		cmocka_unit_test(widening_finds_the_cpuset_from_one_cpu),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
