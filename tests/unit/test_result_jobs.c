// SPDX-License-Identifier: MIT
/* What a status needs, and the time, devices, ends and steps of whole jobs. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>

#include "group_helpers.h"
#include "lib/result/model/model.h"
#include "result_helpers.h"

#define CMG PMCTL_SCOPE_CMG
#define GROUP "EVENTSET\nE energy\nMETRICS\npower E/time\n"
#define PEERS_MAX 5

static struct pmctl_result *new_rank(struct scene *scene, const char *host, int32_t rank,
				     int32_t ranks)
{
	if (!scene->group) {
		scene_use_group(scene, GROUP);
		free(scene->group->events[0].event.unit);
		scene->group->events[0].event.unit = strdup("J");
	}
	return scene_result(scene, host, rank, ranks);
}

/* Inside without a pause from that second on, of which it earned so many; -1 for no table. */
static void store_span(struct scene *scene, const char *host, int32_t rank, double from,
		       double seconds, double earned, struct reading reading)
{
	struct pmctl_result *result = new_rank(scene, host, rank, -1);
	const struct section section = {
		.time_ns = (uint64_t)(seconds * SECOND),
		.earned_ns = earned < 0 ? 0 : (uint64_t)(earned * SECOND),
		.first_ns = (uint64_t)(from * SECOND),
	};

	ADD_SECTION(result, section, reading);
	scene_store(scene, result);
}

static struct pmctl_result *loaded(struct scene *scene)
{
	struct pmctl_result *result;

	if (scene_load(scene, &result))
		fail_msg("%s", pmctl_error(scene->tree->ctx));
	return result;
}

static void assert_job(struct scene *scene, const char *pattern, const char *expected)
{
	struct pmctl_result *job = loaded(scene);

	assert_rows(job, pattern, expected);
	pmctl_result_free(job);
}

static void each_kind_of_evidence_is_needed(void **state)
{
	static const char *const expected[] = {
		[EVIDENCE_THROUGHOUT] = "5 partial (unproven)",
		[EVIDENCE_ALL_WORK] = "5 partial (unproven)",
		[EVIDENCE_OURS] = "5 partial (unproven)",
		[EVIDENCE_EXACT] = "5 estimated (unproven)",
		[EVIDENCE_FULL_TIME] = "5 scaled (unproven)",
	};

	for (uint32_t kind = 0; kind < ARRAY_SIZE(expected); kind++) {
		struct pmctl_result *result = new_rank(*state, "n1", -1, -1);
		struct reading reading = counted(0, CMG, 0, 5);

		reading.evidence.examined &= ~(1U << kind);
		ADD_RUN(result, SECOND, reading);
		assert_rows(result, "energy/total", expected[kind]);
		pmctl_result_free(result);
	}
}

static void a_zeroed_section_proves_nothing(void **state)
{
	struct pmctl_result *result = new_rank(*state, "n1", -1, -1);
	struct reading reading = { .count.value = 5 };
	char whole_run[] = "";
	const struct section section = { whole_run, .time_ns = SECOND, .reading_count = 1,
					 .readings = &reading };

	assert_int_equal(result_add_section(result, &section), 0);
	assert_rows(result, "energy/total", "5 partial (unproven)");
	assert_rows(result, "time/total", "1 partial (unproven)");
	pmctl_result_free(result);
}

static void one_objection_stands_against_any_approval(void **state)
{
	struct pmctl_result *result = new_rank(*state, "n1", -1, -1);
	struct reading reading = counted(0, CMG, 0, 5);

	reading_attest(&reading, EVIDENCE_OURS, NOTE(MISSED_SPAN));
	reading_attest(&reading, EVIDENCE_OURS, 0);
	ADD_RUN(result, SECOND, reading);
	assert_rows(result, "power/total", "5 partial (missed-span)");
	pmctl_result_free(result);
}

static void an_energy_counter_that_stands_still_for_a_second_is_dead(void **state)
{
	struct pmctl_result *result = new_rank(*state, "n1", -1, -1);

	ADD_RUN(result, SECOND, counted(0, CMG, 0, 0), counted(0, CMG, 1, 7));
	ADD_RUN(result, SECOND - 1, counted(0, CMG, 0, 0));
	ADD_RUN(result, SECOND, counted(0, PMCTL_SCOPE_THREAD, 3, 0));
	ADD_RUN(result, SECOND, share_of(counted(0, CMG, 0, 0), 1));
	assert_rows(result, "energy/total", "7 partial (missing-part dead-counter); 0; 0; 0");
	assert_rows(result, "energy/cmg", "not-counted (dead-counter); 7; 0; 0");
	pmctl_result_free(result);
}

static void a_sum_without_a_dead_optional_counter_is_partial(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *result;

	scene_use_group(
		scene,
		"EVENTSET\nP package\nD dram\nMETRICS\nboth P+optional(D)\nalone optional(D)\n");
	free(scene->group->events[1].event.unit);
	scene->group->events[1].event.unit = strdup("J");
	result = new_rank(scene, "n1", -1, -1);
	ADD_RUN(result, SECOND, counted(0, CMG, 0, 7), counted(1, CMG, 0, 0));
	assert_rows(result, "both/total", "7 partial (dead-counter)");
	assert_rows(result, "both/cmg", "7 partial (dead-counter)");
	assert_rows(result, "alone/total", "not-counted (dead-counter)");
	pmctl_result_free(result);
}

static void a_denied_value_keeps_only_its_cause(void **state)
{
	struct pmctl_result *result = new_rank(*state, "n1", -1, -1);
	const struct section section = { .time_ns = SECOND, .notes = NOTE(SHORT_REGION) };

	ADD_SECTION(result, section,
		    refused(0, CMG, 0, PMCTL_STATUS_DENIED,
			    NOTE(PARANOID) | NOTE(NEIGHBOURS) | NOTE(NO_TOFU)));
	assert_rows(result, "power/total", "denied (paranoid)");
	assert_rows(result, "time/total", "1 (short-region)");
	pmctl_result_free(result);
}

static void an_unfinished_result_is_partial_until_it_is_finished(void **state)
{
	struct pmctl_result *result = new_rank(*state, "n1", -1, -1), *stored;
	char *text;

	ADD_RUN(result, SECOND, counted(0, CMG, 0, 5));
	pmctl_result_set_unfinished(result, true);
	text = saved(result, PMCTL_SAVE_NO_ROWS);
	/* A reader that knows nothing of "unfinished" must find no ok either. */
	assert_null(strstr(text, "\"ok\""));
	assert_null(strstr(text, "\"rows\""));
	scene_store_bytes(*state, text, strlen(text));
	stored = loaded(*state);
	assert_true(pmctl_result_info(stored)->unfinished);
	assert_rows(stored, "power/total", "5 partial (unfinished)");
	pmctl_result_set_unfinished(result, false);
	assert_rows(result, "power/total", "5");
	assert_string_equal(pmctl_result_info(result)->abnormal_end, "");
	pmctl_result_free(stored);
	pmctl_result_free(result);
	free(text);
}

static void a_merge_names_the_lowest_rank_that_failed(void **state)
{
	struct pmctl_result *job;

	for (int32_t rank = 3; rank >= 0; rank--) {
		struct pmctl_result *result = new_rank(*state, rank % 2 ? "a" : "b", rank, 4);

		pmctl_result_set_exit(result, rank == 2, rank == 1 ? SIGKILL : 0);
		scene_store(*state, result);
	}
	job = loaded(*state);
	assert_int_equal(pmctl_result_info(job)->signal, SIGKILL);
	assert_rows(job, "abnormal_end/total",
		    "Rank 1 was killed by signal 9 (Killed), and 1 more failed.");
	pmctl_result_free(job);
}

static void a_hosts_time_is_what_its_ranks_earned(void **state)
{
	/* Together, half overlapping and in turn, on a CMG that draws 4 W. */
	for (uint64_t later = 0; later <= 2; later++) {
		const struct reading share = share_of(counted(0, CMG, 0, 4 + 2 * later), 8);

		store_span(*state, "n1", 0, 0, 2, 1 + 0.5 * (double)later, share);
		store_span(*state, "n1", 1, (double)later, 2, 1 + 0.5 * (double)later, share);
		assert_job(*state, "power/total", "4");
	}
}

static void without_a_table_only_ranks_in_step_have_the_right_time(void **state)
{
	const struct reading own = counted(0, PMCTL_SCOPE_THREAD, 1, 6);
	struct pmctl_result *result;

	store_span(*state, "n1", 0, 0, 2, -1, own);
	store_span(*state, "n1", 1, 0, 2, -1, own);
	assert_job(*state, "power/total", "6");

	/* Each is inside for half of the same four seconds. */
	for (int32_t rank = 0; rank < 2; rank++) {
		const struct section section = { .time_ns = 2 * SECOND, .last_ns = 4 * SECOND };

		result = new_rank(*state, "n1", rank, 2);
		ADD_SECTION(result, section, own);
		scene_store(*state, result);
	}
	assert_job(*state, "power/total", "6 estimated (time-unknown)");
}

/* Inside for two seconds from that one on, and alone in its table all the while. */
static void store_alone(struct scene *scene, int32_t rank, uint64_t table_id, double from)
{
	struct pmctl_result *result = new_rank(scene, "n1", rank, -1);
	const struct section section = {
		.time_ns = 2 * SECOND,
		.earned_ns = 2 * SECOND,
		.table_id = table_id,
		.first_ns = (uint64_t)(from * SECOND),
	};

	ADD_SECTION(result, section, share_of(counted(0, CMG, 0, 8), 8));
	scene_store(scene, result);
}

static void ranks_with_a_table_each_do_not_double_a_domain(void **state)
{
	store_alone(*state, 0, 20, 0);
	store_alone(*state, 1, 21, 0);
	assert_job(*state, "power/total", "4 estimated (overlapping-views)");

	/* A table goes with its last rank, so a later one makes another. */
	store_alone(*state, 0, 20, 0);
	store_alone(*state, 1, 21, 3);
	assert_job(*state, "energy/total", "16");
}

/* A marker that lost its CPU on the way in, or a wall clock that was set, makes them seem to. */
static void ranks_of_one_table_keep_their_shares_if_their_times_overlap(void **state)
{
	store_alone(*state, 0, 20, 0);
	store_alone(*state, 1, 20, 1.5);
	assert_job(*state, "energy/total", "16");
}

static void hosts_that_ran_in_turn_raise_the_jobs_time(void **state)
{
	static const char *const hosts[] = { "c", "a", "b" };
	struct pmctl_result *job;

	for (int32_t rank = 0; rank < 3; rank++)
		store_span(*state, hosts[rank], rank, 4 - 2 * rank + (rank == 2) * 0.5, 1, 1,
			   counted(0, CMG, 0, 4));
	job = loaded(*state);
	assert_rows(job, "power/total", "4 estimated (ranks-take-turns)");
	assert_rows(job, "energy/total", "12");
	pmctl_result_free(job);

	store_span(*state, "a", 0, 0, 1, 1, counted(0, CMG, 0, 4));
	store_span(*state, "b", 1, 0.04, 1, 1, counted(0, CMG, 0, 4));
	assert_job(*state, "power/total", "8");
}

static void shares_split_by_time_keep_the_views_as_bounds(void **state)
{
	struct reading share = share_of(counted(0, CMG, 0, 6), 8);
	struct pmctl_result *job;

	reading_attest(&share, EVIDENCE_EXACT, NOTE(SPLIT_BY_TIME));
	store_span(*state, "n1", 0, 0, 2, 1.5, share);
	store_span(*state, "n1", 1, 1, 2, 1.5, share);
	job = loaded(*state);
	assert_rows(job, "energy/total", "12 estimated (split-by-time)");
	assert_rows(job, "energy/total/min", "8 estimated (split-by-time)");
	assert_rows(job, "energy/total/max", "16 estimated (split-by-time)");
	pmctl_result_free(job);
}

static void a_rank_that_never_ran_in_a_cmg_takes_no_part_of_it(void **state)
{
	struct reading share = share_of(counted(0, CMG, 0, 6), 8), unseen = counted(0, CMG, 0, 0);

	reading_attest(&share, EVIDENCE_EXACT, NOTE(SPLIT_BY_TIME));
	reading_degrade(&unseen, PMCTL_STATUS_NOT_COUNTED, NOTE(NOT_VISITED));
	store_span(*state, "n1", 0, 0, 2, 1.5, share);
	store_span(*state, "n1", 1, 1, 1, 0.5, unseen);
	assert_job(*state, "energy/cmg", "8 estimated (split-by-time)");
}

static void a_rank_that_strays_may_have_worked_on_the_others_cpus(void **state)
{
	struct reading stayed = counted(0, PMCTL_SCOPE_CPU, 0, 6);
	struct reading strayed = counted(0, PMCTL_SCOPE_CPU, 1, 7);

	stayed.notes |= NOTE(PROGRAM_ONLY);
	reading_attest(&strayed, EVIDENCE_ALL_WORK, NOTE(ELSEWHERE));
	store_span(*state, "n1", 0, 0, 1, 0.5, stayed);
	store_span(*state, "n1", 1, 0, 1, 0.5, strayed);
	assert_job(*state, "energy/cpu",
		   "6 partial (program-only work-elsewhere); 7 partial (work-elsewhere)");
}

static struct reading gpu(int32_t id, const char *uuid, uint64_t count)
{
	struct reading reading = counted(0, PMCTL_SCOPE_DEVICE, id, count);

	reading.uuid = uuid;
	return share_of(reading, 2 * count);
}

static void devices_are_known_by_uuid(void **state)
{
	store_span(*state, "n1", 0, 0, 1, 0.25, gpu(0, "GPU-a", 1));
	store_span(*state, "n1", 1, 0, 1, 0.25, gpu(0, "GPU-b", 20));
	store_span(*state, "n1", 2, 0, 1, 0.25, gpu(1, "GPU-a", 300));
	assert_job(*state, "energy/device", "301; 20");
}

static void passes_become_one_run_with_all_their_groups(void **state)
{
	struct pmctl_result *all = NULL, *pass = new_rank(*state, "n1", -1, -1);

	ADD_RUN(pass, SECOND, counted(0, CMG, 0, 5));
	pmctl_result_set_exit(pass, 3, 0);
	assert_int_equal(pmctl_result_add_pass(&all, pass), 0);
	scene_use_group(*state, "EVENTSET\nF flops\nMETRICS\nrate F/time\n");
	pass = new_rank(*state, "n1", -1, -1);
	ADD_RUN(pass, 2 * SECOND, counted(0, CMG, 0, 14));
	pmctl_result_set_exit(pass, 0, 0);
	assert_int_equal(pmctl_result_add_pass(&all, pass), 0);
	scene_store(*state, all);
	all = loaded(*state);
	assert_rows(all, "power/total", "5");
	assert_rows(all, "rate/total", "7");
	assert_int_equal(pmctl_result_info(all)->runs, 0);
	assert_int_equal(pmctl_result_info(all)->exit_status, 3);
	pmctl_result_free(all);
}

static void a_run_with_other_groups_is_refused_with_a_message(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *runs = NULL;

	assert_int_equal(pmctl_result_add_run(&runs, new_rank(scene, "n1", -1, -1)), 0);
	scene_use_group(scene, GROUP "more E\n");
	assert_int_equal(pmctl_result_add_run(&runs, new_rank(scene, "n1", -1, -1)), -EINVAL);
	assert_holds(pmctl_error(scene->tree->ctx), "run 2 measured other events or metrics");
	pmctl_result_free(runs);
}

static struct pmctl_result *repeats(struct scene *scene, uint64_t first, uint64_t step, int count)
{
	struct pmctl_result *runs = NULL;

	for (int i = 0; i < count; i++) {
		struct pmctl_result *run = new_rank(scene, "n1", -1, -1);

		ADD_RUN(run, SECOND, counted(0, CMG, 0, first + (uint64_t)i * step));
		assert_int_equal(pmctl_result_add_run(&runs, run), 0);
	}
	return runs;
}

static int take_margin(const struct pmctl_row *row, void *margin)
{
	if (row->kind == PMCTL_ROW_EVENT && row->statistic == PMCTL_STAT_CHANGE_HIGH)
		*(double *)margin += row->value / 2;
	if (row->kind == PMCTL_ROW_EVENT && row->statistic == PMCTL_STAT_CHANGE_LOW)
		*(double *)margin -= row->value / 2;
	return 0;
}

static void a_change_has_welchs_interval(void **state)
{
	/* Both sides vary alike, so Student's t has 2 * (runs - 1) degrees of freedom. */
	static const struct {
		int runs;
		uint64_t first;
		double margin;
		const char *change;
	} cases[] = {
		{ 1, 200, 0, "100" },
		{ 2, 130, 4.303 * 7.0711, "30 (within-noise)" },
		{ 3, 130, 2.776 * 8.1650, "30" },
		{ 6, 80, 2.228 * 10.801, "-20 (within-noise)" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct pmctl_result *result = repeats(*state, cases[i].first, 10, cases[i].runs);
		double margin = 0;

		pmctl_result_set_baseline(result, repeats(*state, 100, 10, cases[i].runs));
		assert_rows(result, "energy/total/change", cases[i].change);
		assert_int_equal(pmctl_result_rows(result, take_margin, &margin), 0);
		assert_float_equal(margin, cases[i].margin, 0.01);
		pmctl_result_free(result);
	}
}

/* Peers send only to lower ones, so they can take their turns in one thread, the last first. */
struct mailboxes {
	uint32_t index;
	void *bytes[PEERS_MAX];
	size_t sizes[PEERS_MAX];
};

static int post(uint32_t to, const void *bytes, size_t size, void *data)
{
	struct mailboxes *boxes = data;

	assert_true(to < boxes->index);
	boxes->bytes[boxes->index] = memcpy(malloc(size), bytes, size);
	boxes->sizes[boxes->index] = size;
	return 0;
}

static int collect(uint32_t from, void **bytes, size_t *size, void *data)
{
	const struct mailboxes *boxes = data;

	*bytes = boxes->bytes[from];
	*size = boxes->sizes[from];
	return 0;
}

static char *rows_by_peers(struct scene *scene, uint32_t count)
{
	struct mailboxes boxes = { 0 };
	struct pmctl_result *job = NULL;
	char *rows;

	for (boxes.index = count; boxes.index--;) {
		const struct pmctl_peers peers = { boxes.index, count, post, collect, &boxes };

		assert_int_equal(pmctl_result_load_with(scene->tree->ctx,
							(const char *const *)scene->files,
							scene->file_count, 0, &peers, &job),
				 0);
		assert_int_equal(!job, boxes.index > 0);
	}
	rows = all_rows(job);
	pmctl_result_free(job);
	return rows;
}

static void a_brief_merge_has_the_full_ones_totals_on_any_number_of_peers(void **state)
{
	struct scene *scene = *state;
	struct pmctl_result *job;
	char *rows[PEERS_MAX];

	/* Sums of tenths depend on their order, unless care is taken. Rank 0 is missing. */
	pmctl_result_free(new_rank(scene, "", 0, 0));
	scene->group->events[0].event.scale = 0.1;
	for (int32_t rank = 1; rank < SCENE_FILES_MAX; rank++) {
		const char host[] = { (char)('a' + rank * 3 % 7), '\0' };
		const uint64_t count = UINT64_C(1) << rank * 7 % 45 | 1;

		store_span(scene, host, rank, rank % 4, 0.7 + 0.01 * rank, 0.3,
			   share_of(counted(0, CMG, 0, count), 2 * count));
	}
	for (uint32_t i = 0; i < PEERS_MAX; i++)
		rows[i] = rows_by_peers(scene, i + 1);
	job = loaded(scene);
	pmctl_result_set_brief(job);
	for (uint32_t i = 0; i < PEERS_MAX; i++) {
		char *expected = all_rows(job);

		assert_holds(rows[i], "|imbalance|");
		assert_string_equal(rows[i], expected);
		free(expected);
		free(rows[i]);
	}
	pmctl_result_free(job);
}

static void assert_sum_of_steps(struct scene *scene, uint64_t second_step_s, const char *expected)
{
	struct pmctl_result *all;

	/* In the future, so that no run lasts longer than its section however busy the machine. */
	scene->start_ns = monotonic_ns() + 1000 * SECOND;
	store_span(scene, "n1", -1, 0, 1, 1, counted(0, CMG, 0, 10));
	scene->start_ns += second_step_s * SECOND;
	store_span(scene, "n1", -1, 0, 2, 2, counted(0, CMG, 0, 2));
	assert_int_equal(pmctl_result_load_with(scene->tree->ctx,
						(const char *const *)scene->files +
							scene->file_count - 2,
						2, PMCTL_LOAD_EACH, NULL, &all),
			 0);
	assert_rows(pmctl_result_info(all)->each[1], "power/total", "1");
	assert_rows(all, "power/total", expected);
	pmctl_result_free(all);
}

static void only_the_steps_of_one_batch_job_have_a_sum(void **state)
{
	struct scene *scene = *state;

	assert_sum_of_steps(scene, 1, "");
	scene->batch = "7";
	assert_sum_of_steps(scene, 5, "4");
	assert_sum_of_steps(scene, 0, "4 estimated (steps-overlap)");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(each_kind_of_evidence_is_needed),
		SCENE_TEST(a_zeroed_section_proves_nothing),
		SCENE_TEST(one_objection_stands_against_any_approval),
		SCENE_TEST(an_energy_counter_that_stands_still_for_a_second_is_dead),
		SCENE_TEST(a_sum_without_a_dead_optional_counter_is_partial),
		SCENE_TEST(a_denied_value_keeps_only_its_cause),
		SCENE_TEST(an_unfinished_result_is_partial_until_it_is_finished),
		SCENE_TEST(a_merge_names_the_lowest_rank_that_failed),
		SCENE_TEST(a_hosts_time_is_what_its_ranks_earned),
		SCENE_TEST(without_a_table_only_ranks_in_step_have_the_right_time),
		SCENE_TEST(ranks_with_a_table_each_do_not_double_a_domain),
		SCENE_TEST(ranks_of_one_table_keep_their_shares_if_their_times_overlap),
		SCENE_TEST(hosts_that_ran_in_turn_raise_the_jobs_time),
		SCENE_TEST(shares_split_by_time_keep_the_views_as_bounds),
		SCENE_TEST(a_rank_that_never_ran_in_a_cmg_takes_no_part_of_it),
		SCENE_TEST(a_rank_that_strays_may_have_worked_on_the_others_cpus),
		SCENE_TEST(devices_are_known_by_uuid),
		SCENE_TEST(passes_become_one_run_with_all_their_groups),
		SCENE_TEST(a_run_with_other_groups_is_refused_with_a_message),
		SCENE_TEST(a_change_has_welchs_interval),
		SCENE_TEST(a_brief_merge_has_the_full_ones_totals_on_any_number_of_peers),
		SCENE_TEST(only_the_steps_of_one_batch_job_have_a_sum),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
