// SPDX-License-Identifier: MIT
/* From one run's readings to its rows. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <locale.h>
#include <stdlib.h>
#include <string.h>

#include "decimal_comma.h"
#include "result_helpers.h"

#define THREAD PMCTL_SCOPE_THREAD
#define CPU PMCTL_SCOPE_CPU
#define CMG PMCTL_SCOPE_CMG
#define PACKAGE PMCTL_SCOPE_PACKAGE

#define TWO_EVENTS "EVENTSET\nA a\nB b\nMETRICS\n"
#define SUMS TWO_EVENTS "sum A+B\nrate (A+B)/time\nfirst A\nRuntime time\n"

static struct pmctl_result *start(void **state, const char *group)
{
	scene_use_group(*state, group);
	return scene_result(*state, "n1", -1, -1);
}

static void ratios_come_from_the_sums_and_an_idle_cpu_changes_nothing(void **state)
{
	struct pmctl_result *result = start(state, TWO_EVENTS "CPI A/B\nRuntime time\n");

	ADD_RUN(result, 2 * SECOND, counted(0, CPU, 0, 100), counted(0, CPU, 1, 900),
		counted(0, CPU, 2, 0), counted(1, CPU, 0, 100), counted(1, CPU, 1, 300),
		counted(1, CPU, 2, 0));
	assert_rows(result, "CPI/total", "2.5");
	assert_rows(result, "CPI/cpu", "1; 3; undefined (undefined-formula)");
	assert_rows(result, "Runtime/total", "2");
	pmctl_result_free(result);
}

static void integers_are_exact_beyond_doubles_and_beyond_64_bits(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *result;

	scene_use_group(scene, SUMS);
	scene->group->events[1].event.scale = 256;
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, CPU, 0, UINT64_C(1) << 53), counted(0, CPU, 1, 1),
		counted(1, CMG, 0, UINT64_MAX), counted(1, CMG, 1, UINT64_MAX));
	scene_store(scene, result);
	assert_int_equal(scene_load(scene, &result), 0);
	assert_rows(result, "a/total", "9007199254740993");
	assert_rows(result, "b/total", "9444732965739290426880");
	pmctl_result_free(result);
}

static void a_fractional_scale_shows_no_rounding_noise(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *result;

	scene_use_group(scene, SUMS);
	scene->group->events[0].event.scale = 1e-6;
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, PACKAGE, 0, 100000), counted(0, PACKAGE, 1, 200000));
	assert_rows(result, "a/total", "0.3");
	pmctl_result_free(result);
}

static void numbers_are_stored_and_shown_the_same_with_a_decimal_comma(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *result;

	scene_use_group(scene, SUMS);
	scene->group->events[0].event.scale = 0.25;
	use_decimal_comma(scene->tree);
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, PACKAGE, 0, 5));
	scene_store(scene, result);
	assert_int_equal(scene_load(scene, &result), 0);
	assert_rows(result, "a/total", "1.25");
	setlocale(LC_NUMERIC, "C");
	pmctl_result_free(result);
}

static void a_multiplexed_count_is_scaled_with_its_raw_count_beside_it(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	struct reading quarter = counted(0, THREAD, 5, 100);

	quarter.count.running = SECOND / 4;
	quarter.status = PMCTL_STATUS_SCALED;
	quarter.notes = NOTE(MULTIPLEXED);
	ADD_RUN(result, SECOND, quarter, counted(1, THREAD, 5, 7));
	assert_rows(result, "a/total", "400 scaled 0.25 (time-sliced)");
	assert_rows(result, "a/total/raw", "100 scaled 0.25 (time-sliced)");
	assert_rows(result, "b/total/raw", "");
	assert_rows(result, "sum/total", "407 scaled 0.25 (time-sliced)");
	pmctl_result_free(result);
}

static void a_gap_is_not_made_up_for(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	struct reading half = counted(0, CMG, 0, 100);

	half.count.running = SECOND / 2;
	half.status = PMCTL_STATUS_PARTIAL;
	half.notes = NOTE(GAP);
	ADD_RUN(result, SECOND, half);
	assert_rows(result, "a/total", "100 partial 0.5 (gap)");
	pmctl_result_free(result);
}

static void time_slices_scale_amounts_but_not_rates(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	const struct section turn = { .time_ns = 2 * SECOND, .span_ns = 4 * SECOND };
	struct reading shorter = counted(1, CPU, 0, 10);

	shorter.time_ns = SECOND;
	ADD_SECTION(result, turn, counted(0, CPU, 0, 100), shorter);
	assert_rows(result, "a/total", "200 scaled 0.5 (time-sliced)");
	assert_rows(result, "a/total/raw", "100 scaled 0.5 (time-sliced)");
	assert_rows(result, "b/total", "40 scaled 0.25 (time-sliced)");
	assert_rows(result, "rate/total", "60 scaled 0.25 (time-sliced)");
	assert_rows(result, "rate/cpu", "60 scaled 0.25 (time-sliced)");
	assert_rows(result, "time/total", "2");
	assert_rows(result, "Runtime/total", "2");
	pmctl_result_free(result);
}

static void a_group_that_never_had_its_turn_has_no_values(void **state)
{
	struct pmctl_result *result = start(state, SUMS);

	ADD_SECTION(result, (struct section){ .span_ns = SECOND }, counted(0, CPU, 0, 0),
		    counted(1, CPU, 0, 0));
	assert_rows(result, "a/total", "not-counted (never-active)");
	assert_rows(result, "sum/total", "not-counted (never-active)");
	assert_rows(result, "Runtime/total", "not-counted (never-active)");
	pmctl_result_free(result);
}

static void a_denied_channel_is_no_zero(void **state)
{
	struct pmctl_result *result = start(state, "EVENTSET\nBOX0 cas\nBOX1 cas\nMETRICS\n"
						   "both BOX0+BOX1\none BOX0\n");

	ADD_RUN(result, SECOND, counted(0, CMG, 0, 5),
		refused(0, CMG, 1, PMCTL_STATUS_BUSY, NOTE(NO_SLOT)),
		refused(1, CMG, 0, PMCTL_STATUS_DENIED, NOTE(PARANOID)));
	assert_rows(result, "cas:BOX0/total", "5 partial (no-free-counter missing-part)");
	assert_rows(result, "cas:BOX0/cmg", "5; busy (no-free-counter)");
	assert_rows(result, "cas:BOX1/total", "denied (paranoid)");
	assert_rows(result, "one/total", "5 partial (no-free-counter missing-part)");
	assert_rows(result, "both/total", "denied (paranoid no-free-counter)");
	pmctl_result_free(result);
}

static void a_metric_has_rows_at_the_coarsest_scope_of_its_inputs(void **state)
{
	struct pmctl_result *result = start(state, SUMS);

	ADD_RUN(result, SECOND, counted(0, CPU, 0, 1), counted(0, CPU, 11, 2),
		counted(0, CPU, 12, 4), counted(1, CMG, 0, 100), counted(1, CMG, 1, 200),
		counted(1, CMG, 3, 400));
	assert_rows(result, "sum/cmg", "103; 204; 400");
	assert_rows(result, "sum/cpu", "");
	assert_rows(result, "first/cpu", "1; 2; 4");
	assert_rows(result, "first/cmg", "");
	assert_rows(result, "sum/total", "707");
	pmctl_result_free(result);
}

static void a_thread_that_wandered_leaves_only_the_total(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	struct reading wanderer = counted(0, THREAD, 77, 2);

	wanderer.cpu = -1;
	ADD_RUN(result, SECOND, counted(0, THREAD, 3, 1), wanderer, counted(1, CMG, 0, 100));
	assert_rows(result, "sum/cmg", "");
	assert_rows(result, "sum/total", "103");
	assert_rows(result, "first/thread", "1; 2");
	pmctl_result_free(result);
}

static void a_rate_uses_its_own_threads_time(void **state)
{
	struct pmctl_result *result = start(state, "EVENTSET\nA a\nMETRICS\nrate A/time\n");
	struct reading quick = counted(0, THREAD, 1, 10);

	quick.time_ns = SECOND;
	ADD_RUN(result, 4 * SECOND, quick, counted(0, THREAD, 2, 10));
	assert_rows(result, "rate/thread", "10; 2.5");
	assert_rows(result, "time/thread", "1");
	assert_rows(result, "rate/total", "5");
	pmctl_result_free(result);
}

static void a_view_stands_beside_a_share_only_where_it_differs(void **state)
{
	struct pmctl_result *result = start(state, SUMS);

	ADD_RUN(result, SECOND, share_of(counted(0, CMG, 0, 5), 10),
		share_of(counted(0, CMG, 1, 7), 7), share_of(counted(1, CMG, 0, 1), 1));
	assert_rows(result, "a/cmg", "5; 7");
	assert_rows(result, "a/cmg/view", "10");
	assert_rows(result, "a/total/view", "17");
	assert_rows(result, "b/total/view", "");
	assert_rows(result, "sum/total/view", "18");
	pmctl_result_free(result);
}

static void hybrid_cores_add_up_and_get_a_row_each(void **state)
{
	struct scene *scene = *state;
	struct reading big = counted(0, THREAD, -1, 3000000),
		       small = counted(0, THREAD, -1, 2000000);
	struct pmctl_result *result;
	struct event *event;

	scene_use_group(scene, SUMS);
	event = &scene->group->events[0].event;
	event->instance_count = 2;
	strcpy(event->instances[0].encoding.pmu, "cpu_core");
	strcpy(event->instances[1].encoding.pmu, "cpu_atom");
	big.part = 0;
	small.part = 1;
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, big, small);
	scene_store(scene, result);
	assert_int_equal(scene_load(scene, &result), 0);
	assert_rows(result, "a/total", "5000000");
	assert_rows(result, "cpu_core/a//total", "3000000");
	assert_rows(result, "cpu_atom/a//total", "2000000");
	pmctl_result_free(result);
}

static void an_optional_event_may_be_absent_but_not_denied(void **state)
{
	struct pmctl_result *result = start(state,
					    TWO_EVENTS "sum A+optional(B)\nalone optional(B)\n");

	ADD_RUN(result, SECOND, counted(0, PACKAGE, 0, 50),
		refused(1, PACKAGE, -1, PMCTL_STATUS_UNSUPPORTED, NOTE(NO_ENERGY)));
	ADD_RUN(result, SECOND, counted(0, PACKAGE, 0, 50),
		refused(1, PACKAGE, 0, PMCTL_STATUS_DENIED, NOTE(PARANOID)));
	assert_rows(result, "sum/total", "50; denied (paranoid)");
	assert_rows(result, "sum/package", "50; denied (paranoid)");
	assert_rows(result, "alone/total", "unsupported (no-energy-counter); denied (paranoid)");
	pmctl_result_free(result);
}

static int find_message(const struct pmctl_row *row, void *part)
{
	return !strcmp(row->name, "message") && strstr(row->text, part);
}

static void a_bad_formula_fails_alone_and_says_why(void **state)
{
	struct pmctl_result *result = start(state, TWO_EVENTS "good A\nbad A+NOPE\n");
	char reason[] = "bad: g.txt:6:";

	ADD_RUN(result, SECOND, counted(0, CPU, 0, 3));
	assert_rows(result, "good/total", "3");
	assert_rows(result, "bad/total", "undefined (bad-formula)");
	assert_int_equal(pmctl_result_rows(result, find_message, reason), 1);
	pmctl_result_free(result);
}

static void constants_come_from_the_machine_or_leave_no_value(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *result = start(state,
					    TWO_EVENTS "bits sve_bits\nMHz 1E-6/inverseClock\n"
						       "shape 10*num_sockets+num_numadomains\n");

	ADD_RUN(result, SECOND, counted(0, CPU, 0, 3));
	assert_rows(result, "shape/total", "14");
	assert_rows(result, "MHz/total", "undefined (unknown-constant)");
	pmctl_result_free(result);

	fake_write(scene->tree, "32", "/proc/sys/abi/sve_default_vector_length");
	fake_write(scene->tree, "2200", "/sys/devices/system/cpu/cpu0/acpi_cppc/nominal_freq");
	fake_tree_reopen(scene->tree);
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, CPU, 0, 3));
	assert_rows(result, "bits/total", "256");
	assert_rows(result, "MHz/total", "2200");
	pmctl_result_free(result);

	/* A rating in the name goes first, with however many decimals. */
	strcpy(scene->tree->ctx->host.topology->identity.name, "Made-up CPU @ 2.5GHz");
	scene->tree->ctx->host.facts.pid = 0;
	result = scene_result(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, CPU, 0, 3));
	assert_rows(result, "MHz/total", "2500");
	pmctl_result_free(result);
}

static void an_open_region_flags_its_time_and_what_uses_it(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	char name[] = "loop";
	const struct section open = {
		.region = name,
		.time_ns = SECOND,
		.calls = 12,
		.threads = 3,
		.status = PMCTL_STATUS_PARTIAL,
		.notes = NOTE(OPEN_REGION),
	};

	ADD_SECTION(result, open, counted(0, THREAD, 1, 2), counted(1, THREAD, 1, 2));
	assert_rows(result, "calls/total", "12 partial (open-region)");
	assert_rows(result, "threads/total", "3 partial (open-region)");
	assert_rows(result, "rate/total", "4 partial (open-region)");
	pmctl_result_free(result);
}

static void the_mode_that_was_really_counted_is_recorded(void **state)
{
	struct pmctl_result *result = start(state, SUMS);
	struct reading narrowed = counted(1, THREAD, -1, 2);

	narrowed.notes = NOTE(USER_ONLY);
	ADD_RUN(result, SECOND, counted(0, THREAD, -1, 2), narrowed);
	assert_rows(result, "mode:a/total", "all");
	assert_rows(result, "mode:b/total", "user");
	assert_rows(result, "backend/total", "module");
	pmctl_result_free(result);
}

static void repeats_give_the_mean_and_spread_of_each_runs_own_metric(void **state)
{
	static const uint64_t counts[] = { 2, 8, 18 };
	struct pmctl_result *runs = NULL;

	scene_use_group(*state, "EVENTSET\nA a\nMETRICS\nrate A/time\n");
	for (size_t i = 0; i < ARRAY_SIZE(counts); i++) {
		struct pmctl_result *run = scene_result(*state, "n1", -1, -1);

		ADD_RUN(run, (i + 1) * SECOND, counted(0, CPU, 0, counts[i]));
		assert_int_equal(pmctl_result_add_run(&runs, run), 0);
		if (!i)
			assert_rows(runs, "rate/total/stddev", "undefined (one-run)");
	}
	scene_store(*state, runs);
	assert_int_equal(scene_load(*state, &runs), 0);
	assert_rows(runs, "rate/total", "4");
	assert_rows(runs, "rate/total/mean", "4");
	assert_rows(runs, "rate/total/stddev", "2");
	assert_rows(runs, "rate/total/min", "2");
	assert_rows(runs, "rate/total/max", "6");
	assert_rows(runs, "a/cpu", "9.33333333333333");
	assert_rows(runs, "runs/total", "3");
	pmctl_result_free(runs);
}

static void a_change_is_exact_and_as_good_as_the_worse_side(void **state)
{
	struct pmctl_result *old = start(state, SUMS), *now = scene_result(*state, "n2", -1, -1);

	ADD_RUN(old, SECOND, counted(0, CPU, 0, UINT64_MAX),
		refused(1, CPU, 0, PMCTL_STATUS_DENIED, NOTE(PARANOID)));
	ADD_RUN(now, SECOND, counted(0, CPU, 0, UINT64_MAX - 1), counted(1, CPU, 0, 1));
	pmctl_result_set_baseline(now, old);
	assert_rows(now, "a/total/baseline", "18446744073709551615");
	assert_rows(now, "a/total/change", "-1");
	assert_rows(now, "b/total/change", "denied (paranoid)");
	pmctl_result_free(now);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(ratios_come_from_the_sums_and_an_idle_cpu_changes_nothing),
		SCENE_TEST(integers_are_exact_beyond_doubles_and_beyond_64_bits),
		SCENE_TEST(a_fractional_scale_shows_no_rounding_noise),
		SCENE_TEST(numbers_are_stored_and_shown_the_same_with_a_decimal_comma),
		SCENE_TEST(a_multiplexed_count_is_scaled_with_its_raw_count_beside_it),
		SCENE_TEST(a_gap_is_not_made_up_for),
		SCENE_TEST(time_slices_scale_amounts_but_not_rates),
		SCENE_TEST(a_group_that_never_had_its_turn_has_no_values),
		SCENE_TEST(a_denied_channel_is_no_zero),
		SCENE_TEST(a_metric_has_rows_at_the_coarsest_scope_of_its_inputs),
		SCENE_TEST(a_thread_that_wandered_leaves_only_the_total),
		SCENE_TEST(a_rate_uses_its_own_threads_time),
		SCENE_TEST(a_view_stands_beside_a_share_only_where_it_differs),
		SCENE_TEST(hybrid_cores_add_up_and_get_a_row_each),
		SCENE_TEST(an_optional_event_may_be_absent_but_not_denied),
		SCENE_TEST(a_bad_formula_fails_alone_and_says_why),
		SCENE_TEST(constants_come_from_the_machine_or_leave_no_value),
		SCENE_TEST(an_open_region_flags_its_time_and_what_uses_it),
		SCENE_TEST(the_mode_that_was_really_counted_is_recorded),
		SCENE_TEST(repeats_give_the_mean_and_spread_of_each_runs_own_metric),
		SCENE_TEST(a_change_is_exact_and_as_good_as_the_worse_side),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
