// SPDX-License-Identifier: MIT
/* From an event, through its plan and made-up deltas, to readings. */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "fake_tree.h"
#include "lib/session/counts.h"

#define COUNTED(value, enabled, running) \
	((struct delta){ .count = { value, enabled, running }, .counted = true })

struct fixture {
	struct fake_tree *tree;
	struct pmu_instance instances[2];
	struct group_event member;
	struct group group;
	struct plan_request request;
	struct plan plan;
	struct delta deltas[48];
	struct reading readings[48];
	struct section section;
};

static int set_up(void **state)
{
	static struct fixture storage;
	struct fixture *f = &storage;

	*f = (struct fixture){ .tree = fake_tree_new() };
	fake_a64fx(f->tree, FAKE_FX700);
	assert_int_equal(topology_get(&f->tree->ctx->host, &f->request.topology), 0);
	f->request.target = PMCTL_TARGET_PROGRAMS;
	f->request.cpus = f->request.topology->online;
	f->instances[0] =
		(struct pmu_instance){ .cpus = f->request.cpus, .counters = 8, .slots = 1 };
	f->instances[1] = f->instances[0];
	f->member.event = (struct event){ .instance_count = 1, .instances = f->instances };
	f->group = (struct group){ .event_count = 1, .events = &f->member };
	f->section = (struct section){ .time_ns = 1000, .readings = f->readings };
	*state = f;
	return 0;
}

static int tear_down(void **state)
{
	struct fixture *f = *state;

	plan_release(&f->plan);
	fake_tree_free(f->tree);
	return 0;
}

static void run(struct fixture *f, uint32_t counters, uint32_t readings)
{
	assert_int_equal(plan_make(&f->request, &f->group, &f->plan), 0);
	assert_int_equal(f->plan.count, counters);
	section_from_deltas(&f->section, f->request.topology, &f->group, &f->plan, f->deltas,
			    &(note_set){ 0 });
	assert_int_equal(f->section.reading_count, readings);
}

static uint64_t estimate(const struct reading *reading)
{
	return reading->count.value * reading->count.enabled / reading->count.running;
}

static void make_hybrid(struct fixture *f)
{
	f->member.event.instance_count = 2;
	cpumask_parse(&f->instances[0].cpus, "0-11");
	cpumask_parse(&f->instances[1].cpus, "12-47");
}

static void time_on_the_other_kind_of_core_is_not_lost(void **state)
{
	struct fixture *f = *state;

	make_hybrid(f);
	f->deltas[0] = COUNTED(3000000, 1000, 600);
	f->deltas[1] = COUNTED(2000000, 1000, 400);
	run(f, 2, 2);
	for (int32_t i = 0; i < 2; i++) {
		assert_int_equal(f->readings[i].status, PMCTL_STATUS_OK);
		assert_int_equal(f->readings[i].part, i);
	}
	assert_int_equal(estimate(&f->readings[0]) + estimate(&f->readings[1]), 5000000);
}

static void time_that_both_kinds_missed_is_scaled(void **state)
{
	struct fixture *f = *state;

	make_hybrid(f);
	f->deltas[0] = COUNTED(30, 1000, 300);
	f->deltas[1] = COUNTED(20, 1000, 200);
	run(f, 2, 2);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_SCALED);
	assert_int_equal(estimate(&f->readings[0]) + estimate(&f->readings[1]), 100);
}

static void an_event_of_one_kind_of_core_is_never_extrapolated(void **state)
{
	struct fixture *f = *state;

	cpumask_parse(&f->instances[0].cpus, "0-11");
	f->deltas[0] = COUNTED(30, 1000, 300);
	run(f, 1, 1);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_PARTIAL);
}

static void a_cpu_that_the_program_never_ran_on_has_no_row(void **state)
{
	struct fixture *f = *state;

	f->member.event.counts_when_idle = true;
	cpumask_parse(&f->request.cpus, "4-5");
	f->deltas[0] = COUNTED(0, 1000, 0);
	f->deltas[1] = COUNTED(7, 1000, 1000);
	run(f, 2, 2);
	assert_int_equal(f->readings[0].id, -1);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_OK);
	assert_int_equal(f->readings[1].id, 5);
}

static void a_cmg_takes_its_best_view_and_no_sum(void **state)
{
	struct fixture *f = *state;

	f->member.event.scope = PMCTL_SCOPE_CMG;
	for (size_t cpu = 0; cpu < 48; cpu++)
		f->deltas[cpu] = COUNTED(0, 5000, 0);
	f->deltas[1] = COUNTED(900, 5000, 900);
	f->deltas[2] = COUNTED(995, 5000, 995);
	f->deltas[12] = COUNTED(100, 5000, 250);
	run(f, 48, 4);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_OK);
	assert_int_equal(estimate(&f->readings[0]), 995);
	assert_int_equal(f->readings[1].status, PMCTL_STATUS_SCALED);
	assert_int_equal(estimate(&f->readings[1]), 400);
	assert_int_equal(f->readings[2].status, PMCTL_STATUS_NOT_COUNTED);
}

static void a_bound_cmg_counter_has_gaps_not_estimates(void **state)
{
	struct fixture *f = *state;

	f->member.event.scope = PMCTL_SCOPE_CMG;
	f->request.access.module = true;
	cpumask_parse(&f->request.cpus, "5,13,24-35");
	f->deltas[0] = COUNTED(70, 1000, 700);
	f->deltas[1] = COUNTED(0, 1000, 0);
	f->deltas[2] = COUNTED(100, 1000, 1000);
	run(f, 3, 3);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_PARTIAL);
	assert_int_equal(f->readings[0].notes, NOTE(GAP) | NOTE(NEIGHBOURS));
	assert_int_equal(f->readings[1].status, PMCTL_STATUS_BUSY);
	assert_int_equal(f->readings[2].status, PMCTL_STATUS_OK);
	assert_int_equal(f->readings[2].notes, 0);
}

static void make_two_boxes(struct fixture *f)
{
	f->member.event.scope = PMCTL_SCOPE_PACKAGE;
	f->member.event.instance_count = 2;
	for (size_t i = 0; i < 2; i++) {
		f->instances[i].kind = INSTANCE_UNCORE;
		f->instances[i].counters = 1;
	}
}

static void boxes_are_scaled_one_by_one(void **state)
{
	struct fixture *f = *state;

	make_two_boxes(f);
	f->deltas[0] = COUNTED(100, 1000000, 250000);
	f->deltas[1] = COUNTED(300, 1000000, 750000 / 2);
	run(f, 2, 1);
	assert_true(f->plan.counters[0].attr.flags & COUNTER_ROTATE);
	assert_int_equal(f->readings[0].count.value, 400);
	assert_in_range(estimate(&f->readings[0]), 1199, 1200);
}

static void a_denied_box_makes_its_domain_partial(void **state)
{
	struct fixture *f = *state;

	make_two_boxes(f);
	f->deltas[0] = (struct delta){ .status = PMCTL_STATUS_DENIED, .notes = NOTE(POLICY) };
	f->deltas[1] = COUNTED(300, 1000, 1000);
	run(f, 2, 1);
	assert_int_equal(f->readings[0].status, PMCTL_STATUS_PARTIAL);
	assert_int_equal(f->readings[0].count.value, 300);
	assert_true(f->readings[0].notes & NOTE(POLICY));
}

#define WITH_FIXTURE(test) cmocka_unit_test_setup_teardown(test, set_up, tear_down)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_FIXTURE(time_on_the_other_kind_of_core_is_not_lost),
		WITH_FIXTURE(time_that_both_kinds_missed_is_scaled),
		WITH_FIXTURE(an_event_of_one_kind_of_core_is_never_extrapolated),
		WITH_FIXTURE(a_cpu_that_the_program_never_ran_on_has_no_row),
		WITH_FIXTURE(a_cmg_takes_its_best_view_and_no_sum),
		WITH_FIXTURE(a_bound_cmg_counter_has_gaps_not_estimates),
		WITH_FIXTURE(boxes_are_scaled_one_by_one),
		WITH_FIXTURE(a_denied_box_makes_its_domain_partial),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
