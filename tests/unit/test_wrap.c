// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <unistd.h>

#include <cmocka.h>

#include "counter/perf.h"
#include "shared/wrap.h"

#define JOULES(n) ((uint64_t)(n) << 32)

/* What is left of @gain once a wrap has taken @range off the count and the rule has mended it. */
static uint64_t gain_across_wrap(uint64_t before, uint64_t gain, uint64_t range)
{
	uint64_t now = before + gain - range;

	assert_true(count_stepped_back(before, now));
	return now - before + rapl_wrap_range(before, now);
}

static void a_wrap_is_added_back(void **state)
{
	(void)state;
	assert_int_equal(gain_across_wrap(0, JOULES(1000), JOULES(262144)), JOULES(1000));
	assert_int_equal(gain_across_wrap(JOULES(300000), 0, JOULES(262144)), 0);
	assert_int_equal(gain_across_wrap(5, JOULES(65535), JOULES(262144)), JOULES(65535));
	assert_int_equal(gain_across_wrap(5, JOULES(20), JOULES(65536)), JOULES(20));
}

/* intel_rapl_tpmi scales a register of 2^-14 J by 262,143, and one of 2^-16 J by 65,532. */
static void the_drivers_rounded_unit_costs_no_joule(void **state)
{
	(void)state;
	assert_int_equal(gain_across_wrap(0, 7 * 262143, JOULES(262143)), 7 * 262143);
	assert_int_equal(gain_across_wrap(0, 7 * 65532, JOULES(65532)), 7 * 65532);
}

static void other_steps_are_no_wrap(void **state)
{
	static const uint64_t steps[] = {
		1, 65536, JOULES(500), JOULES(49152), JOULES(183105), JOULES(262144) + 1,
	};

	(void)state;
	for (size_t i = 0; i < sizeof(steps) / sizeof(steps[0]); i++) {
		assert_true(count_stepped_back(9, 9 - steps[i]));
		assert_int_equal(rapl_wrap_range(9, 9 - steps[i]), 0);
	}
}

static void a_count_that_comes_up_through_zero_has_grown(void **state)
{
	(void)state;
	assert_false(count_stepped_back(UINT64_MAX - 3, 4));
	assert_false(count_stepped_back(4, 4));
}

static note_set read_at(struct perf_progress *progress, bool rapl, uint64_t second)
{
	const struct count raw = { JOULES(second), second * NSEC_PER_SEC, second * NSEC_PER_SEC };
	uint64_t gain;

	return perf_count_advance(progress, rapl, &raw, &gain);
}

static void a_long_pause_may_hide_a_wrap_of_rapl(void **state)
{
	struct perf_progress rapl = { 0 }, other = { 0 };

	(void)state;
	assert_true(!read_at(&rapl, true, 30));
	assert_true(read_at(&rapl, true, 600) == NOTE(WRAP));
	assert_true(!read_at(&rapl, true, 630));
	assert_true(!read_at(&other, false, 600));
}

static void a_file_is_no_count_and_keeps_its_position(void **state)
{
	FILE *file = tmpfile();
	struct count count;

	(void)state;
	assert_non_null(file);
	assert_int_equal(ftruncate(fileno(file), 100), 0);
	assert_int_equal(perf_counter_read(fileno(file), &count), -EBADF);
	assert_int_equal(lseek(fileno(file), 0, SEEK_CUR), 0);
	fclose(file);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_wrap_is_added_back),
		cmocka_unit_test(the_drivers_rounded_unit_costs_no_joule),
		cmocka_unit_test(other_steps_are_no_wrap),
		cmocka_unit_test(a_count_that_comes_up_through_zero_has_grown),
		cmocka_unit_test(a_long_pause_may_hide_a_wrap_of_rapl),
		cmocka_unit_test(a_file_is_no_count_and_keeps_its_position),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
