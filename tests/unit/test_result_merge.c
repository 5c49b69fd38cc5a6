// SPDX-License-Identifier: MIT
/* The ranks of one job, from their files. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <stdlib.h>

#include "group_helpers.h"
#include "result_helpers.h"

#define THREAD PMCTL_SCOPE_THREAD
#define CMG PMCTL_SCOPE_CMG

#define GROUP "EVENTSET\nF flops\nB bytes\nMETRICS\nintensity F/B\nbandwidth B/time\n"
#define GIGA UINT64_C(1000000000)

/* Each rank does 1 GFLOP on the first CPU of the CMG. */
static void store_rank(struct scene *scene, const char *host, int32_t rank, int32_t ranks,
		       uint64_t seconds, struct reading shared)
{
	struct pmctl_result *result;

	if (!scene->group)
		scene_use_group(scene, GROUP);
	result = scene_result(scene, host, rank, ranks);
	ADD_RUN(result, seconds * SECOND, counted(0, THREAD, shared.cpu, GIGA), shared);
	scene_store(scene, result);
}

static struct reading half_of(int32_t cmg, uint64_t count)
{
	return share_of(counted(1, CMG, cmg, count / 2), count);
}

static struct pmctl_result *merged(struct scene *scene)
{
	struct pmctl_result *result;

	if (scene_load(scene, &result))
		fail_msg("%s", pmctl_error(scene->tree->ctx));
	return result;
}

static void ranks_that_share_their_traffic_get_the_jobs_intensity(void **state)
{
	struct pmctl_result *job;

	for (int32_t rank = 0; rank < 4; rank++)
		store_rank(*state, "n1", rank, 4, rank + 1,
			   share_of(counted(1, CMG, 0, 2 * GIGA), 8 * GIGA));
	job = merged(*state);
	assert_rows(job, "intensity/total", "0.5");
	assert_rows(job, "bytes/total", "8000000000");
	assert_rows(job, "bytes/total/view", "");
	assert_rows(job, "time/total", "4");
	assert_rows(job, "time/total/min", "1");
	assert_rows(job, "time/total/mean", "2.5");
	assert_rows(job, "bandwidth/total", "2000000000");
	assert_rows(job, "bandwidth/total/min", "500000000");
	assert_rows(job, "time/rank", "1; 2; 3; 4");
	assert_rows(job, "time/total/min_rank", "0");
	assert_rows(job, "time/total/max_rank", "3");
	assert_rows(job, "time/total/imbalance", "1.6");
	pmctl_result_free(job);
}

/* Of a CMG that moves 1 GB/s, in counters that each saw all of a rank's 2 s inside. */
static struct reading share_for(int32_t cmg, double seconds, uint64_t boxes)
{
	struct reading reading = counted(1, CMG, cmg, 0);
	const uint64_t own_ns = (uint64_t)(seconds * SECOND), all_ns = 2 * SECOND;

	reading.share = true;
	reading.count = (struct count){ own_ns, boxes * own_ns, boxes * own_ns };
	reading.view = (struct count){ all_ns, boxes * all_ns, boxes * all_ns };
	return reading;
}

static void a_domains_rate_is_over_the_time_that_any_rank_was_inside(void **state)
{
	/* Together, half overlapping, and one after the other. */
	static const double seconds[] = { 1, 1.5, 2 };

	for (uint64_t boxes = 1; boxes <= 4; boxes += 3) {
		struct pmctl_result *job;

		for (int32_t rank = 0; rank < 6; rank++)
			store_rank(*state, "n1", rank, 6, 2,
				   share_for(rank / 2, seconds[rank / 2], boxes));
		job = merged(*state);
		assert_rows(job, "time/cmg", "2; 3; 4");
		assert_rows(job, "bandwidth/cmg", "1000000000; 1000000000; 1000000000");
		assert_rows(job, "time/total", "4 estimated (ranks-take-turns)");
		assert_rows(job, "bandwidth/total", "2250000000 estimated (ranks-take-turns)");
		assert_rows(job, "bytes/total", "9000000000");
		assert_rows(job, "time/total/max", "2");
		pmctl_result_free(job);
	}
}

static void without_shares_a_domains_time_is_known_only_if_it_is_the_hosts(void **state)
{
	struct pmctl_result *job;

	for (int32_t rank = 0; rank < 4; rank++) {
		struct reading busy = counted(1, CMG, rank / 2, 0);

		busy.status = PMCTL_STATUS_BUSY;
		busy.time_ns = (rank + 1) * SECOND;
		store_rank(*state, "n1", rank, 4, rank + 1, busy);
	}
	job = merged(*state);
	assert_rows(job, "time/cmg", "2 partial (missing-part); 4");
	pmctl_result_free(job);
}

static void each_cmg_of_each_host_counts_once(void **state)
{
	struct pmctl_result *job;

	/* Dealt out in turn, and given in reverse. */
	for (int32_t rank = 7; rank >= 0; rank--)
		store_rank(*state, rank % 2 ? "a" : "b", rank, 8, 1,
			   half_of(rank / 4, 10 + 100 * (rank % 2) + 10 * (rank / 4)));
	job = merged(*state);
	assert_rows(job, "bytes/cmg", "10; 20; 110; 120");
	assert_rows(job, "bytes/total", "260");
	assert_rows(job, "bytes/rank", "5; 55; 5; 55; 10; 60; 10; 60");
	assert_rows(job, "intensity/cmg",
		    "200000000; 100000000; 18181818.1818182; 16666666.6666667");
	assert_rows(job, "flops/thread", "");
	assert_rows(job, "missing_ranks/total", "");
	assert_int_equal(pmctl_result_info(job)->hosts, 2);
	pmctl_result_free(job);
}

static void missing_ranks_are_named_and_make_totals_partial(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", 1, 8, 1, half_of(0, 10));
	store_rank(*state, "n1", 5, 8, 1, half_of(1, 10));
	job = merged(*state);
	assert_rows(job, "missing_ranks/total", "0,2-4,6-7");
	assert_rows(job, "bytes/total", "10 partial (missing-rank)");
	assert_rows(job, "intensity/total", "200000000 partial (missing-rank)");
	assert_rows(job, "bytes/rank", "5; 5");
	assert_holds(pmctl_result_info(job)->warnings[0], "Ranks 0,2-4,6-7 are missing");
	pmctl_result_free(job);
}

static void a_hole_is_missing_even_if_the_launcher_gave_no_size(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", 0, -1, 1, half_of(0, 10));
	store_rank(*state, "n1", 2, -1, 1, half_of(0, 10));
	job = merged(*state);
	assert_rows(job, "missing_ranks/total", "1");
	pmctl_result_free(job);
}

static void a_repeated_rank_is_named_and_counted_once(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", 1, 2, 1, half_of(0, 10));
	store_rank(*state, "n1", 0, 2, 1, half_of(0, 10));
	store_rank(*state, "n1", 1, 2, 1, half_of(0, 1000));
	job = merged(*state);
	assert_rows(job, "repeated_ranks/total", "1");
	assert_rows(job, "bytes/total", "10");
	assert_holds(pmctl_result_info(job)->warnings[1], "2.json is left out");
	pmctl_result_free(job);
}

static void runs_without_a_rank_all_count(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", -1, -1, 1, half_of(0, 10));
	store_rank(*state, "n1", -1, -1, 1, half_of(0, 10));
	job = merged(*state);
	assert_rows(job, "bytes/total", "10");
	assert_rows(job, "bytes/rank", "5; 5");
	pmctl_result_free(job);
}

static void without_shares_a_domain_lies_between_the_largest_view_and_their_sum(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", 0, 3, 1, counted(1, CMG, 0, 6));
	store_rank(*state, "n1", 1, 3, 1, counted(1, CMG, 0, 9));
	store_rank(*state, "n1", 2, 3, 1, counted(1, CMG, 1, 1));
	job = merged(*state);
	assert_rows(job, "bytes/cmg", "9 estimated (overlapping-views); 1");
	assert_rows(job, "bytes/cmg/max", "15 estimated (overlapping-views)");
	assert_rows(job, "bytes/total", "10 estimated (overlapping-views)");
	assert_rows(job, "bytes/total/max", "16 estimated (overlapping-views)");
	assert_rows(job, "bandwidth/total/max", "16 estimated (overlapping-views)");
	assert_rows(job, "intensity/total/min", "187500000 estimated (overlapping-views)");
	assert_rows(job, "flops/total", "3000000000");
	pmctl_result_free(job);
}

static void a_rank_that_never_ran_in_a_domain_does_not_spoil_it(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "n1", 0, 2, 1, counted(1, CMG, 0, 6));
	store_rank(*state, "n1", 1, 2, 1,
		   refused(1, CMG, 0, PMCTL_STATUS_NOT_COUNTED, NOTE(NOT_VISITED)));
	job = merged(*state);
	assert_rows(job, "bytes/total", "6");
	pmctl_result_free(job);
}

static void one_missing_value_does_not_spoil_the_statistics(void **state)
{
	struct pmctl_result *job;

	store_rank(*state, "a", 0, 3, 1, half_of(0, 20));
	store_rank(*state, "b", 1, 3, 1, refused(1, CMG, 0, PMCTL_STATUS_DENIED, NOTE(PARANOID)));
	store_rank(*state, "c", 2, 3, 1, half_of(0, 60));
	job = merged(*state);
	assert_rows(job, "bytes/total", "40 partial (paranoid missing-part)");
	assert_rows(job, "bytes/total/min", "10 partial (paranoid missing-part)");
	assert_rows(job, "bytes/total/mean", "20 partial (paranoid missing-part)");
	pmctl_result_free(job);
}

static void multiplexed_shares_are_added_first_and_scaled_once(void **state)
{
	struct reading lucky = half_of(0, 200);
	struct pmctl_result *job;

	lucky.count.enabled = lucky.count.running = SECOND / 4;
	store_rank(*state, "n1", 0, 2, 1, lucky);
	lucky.count = (struct count){ 0, 3 * SECOND / 4, 0 };
	lucky.status = PMCTL_STATUS_NOT_COUNTED;
	lucky.notes = NOTE(NEVER_RAN);
	store_rank(*state, "n1", 1, 2, 1, lucky);
	job = merged(*state);
	assert_rows(job, "bytes/total", "400 scaled 0.25 (time-sliced)");
	pmctl_result_free(job);
}

static void hosts_keep_their_own_units(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *job;

	scene_use_group(scene, GROUP);
	scene->group->events[1].event.scale = 32;
	store_rank(scene, "large", 0, 2, 1, counted(1, CMG, 0, 1));
	scene->group->events[1].event.scale = 36;
	store_rank(scene, "small", 1, 2, 1, counted(1, CMG, 0, 1));
	job = merged(scene);
	assert_rows(job, "bytes/total", "68");
	pmctl_result_free(job);
}

static void different_groups_are_refused(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *job;

	store_rank(scene, "n1", 0, 2, 1, half_of(0, 10));
	scene_use_group(scene, GROUP "more F\n");
	store_rank(scene, "n1", 1, 2, 1, half_of(0, 10));
	assert_int_equal(scene_load(scene, &job), -EINVAL);
	assert_holds(pmctl_error(scene->tree->ctx), "1.json measured different groups");
}

static void repeats_of_a_job_are_merged_run_by_run(void **state)
{
	struct pmctl_result *job;

	scene_use_group(*state, GROUP);
	for (int32_t rank = 0; rank < 2; rank++) {
		struct pmctl_result *runs = NULL;

		for (uint64_t count = 10; count <= 30; count += 10) {
			struct pmctl_result *run = scene_result(*state, "n1", rank, 2);

			ADD_RUN(run, SECOND, half_of(0, count));
			assert_int_equal(pmctl_result_add_run(&runs, run), 0);
		}
		scene_store(*state, runs);
	}
	job = merged(*state);
	assert_rows(job, "bytes/total", "20");
	assert_rows(job, "bytes/total/stddev", "10");
	assert_rows(job, "bytes/total/max", "30");
	assert_rows(job, "repeated_ranks/total", "");
	pmctl_result_free(job);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(ranks_that_share_their_traffic_get_the_jobs_intensity),
		SCENE_TEST(a_domains_rate_is_over_the_time_that_any_rank_was_inside),
		SCENE_TEST(without_shares_a_domains_time_is_known_only_if_it_is_the_hosts),
		SCENE_TEST(each_cmg_of_each_host_counts_once),
		SCENE_TEST(missing_ranks_are_named_and_make_totals_partial),
		SCENE_TEST(a_hole_is_missing_even_if_the_launcher_gave_no_size),
		SCENE_TEST(a_repeated_rank_is_named_and_counted_once),
		SCENE_TEST(runs_without_a_rank_all_count),
		SCENE_TEST(without_shares_a_domain_lies_between_the_largest_view_and_their_sum),
		SCENE_TEST(a_rank_that_never_ran_in_a_domain_does_not_spoil_it),
		SCENE_TEST(one_missing_value_does_not_spoil_the_statistics),
		SCENE_TEST(multiplexed_shares_are_added_first_and_scaled_once),
		SCENE_TEST(hosts_keep_their_own_units),
		SCENE_TEST(different_groups_are_refused),
		SCENE_TEST(repeats_of_a_job_are_merged_run_by_run),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
