// SPDX-License-Identifier: MIT
#include "lib/session/whole_run.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "lib/plan/slots.h"
#include "lib/session/counts.h"
#include "lib/session/event_set.h"
#include "lib/session/placement.h"

/* Shares by time are right only while power is steady, so they are settled this often. */
#define SETTLE_PERIOD_NS NSEC_PER_SEC

struct whole_run {
	const struct session_setup *setup;
	struct placement *placement;
	struct rank_table ranks; /* none for a rank on its own */
	bool counting; /* not yet, in a delay */
	uint64_t start_ns[PERIOD_COUNT];
	uint64_t now_ns; /* of the last update */

	/* The first turn_count sets take turns, and the others are always active. */
	uint32_t turn_count;
	uint32_t turn;
	/* Added to the monotonic clock, it gives the one that turns follow. */
	uint64_t turn_clock_ns;
	uint32_t set_count;
	struct event_set sets[];
};

#define for_each_set(set, run) \
	for (struct event_set *set = (run)->sets; set < (run)->sets + (run)->set_count; set++)

/* A set that has nothing to hand over stays active: the kernel rotates inherited counters itself. */
static int add_set(struct whole_run *run, uint64_t groups, bool may_take_turns)
{
	struct event_set *set = &run->sets[run->set_count++];
	int result = event_set_init(set, run->setup, &run->ranks, groups);

	/* During a delay only a trial shows which counters will be refused. */
	if (!result && (may_take_turns || run->setup->delayed))
		result = event_set_try(set);
	if (result > 0 && may_take_turns) {
		const struct event_set first_active = run->sets[run->turn_count];

		run->sets[run->turn_count++] = *set;
		if (run->turn_count < run->set_count)
			*set = first_active;
	}
	return result < 0 ? result : 0;
}

static int add_sets(struct whole_run *run)
{
	const struct session_setup *setup = run->setup;
	uint32_t turns[SESSION_GROUPS_MAX];
	const uint32_t turn_count = slots_assign_turns(setup->groups, setup->group_count, turns);

	for (uint32_t turn = 0; turn <= turn_count; turn++) {
		const uint32_t wanted = turn < turn_count ? turn : EVERY_TURN;
		uint64_t groups = 0;
		int err;

		for (uint32_t i = 0; i < setup->group_count; i++)
			groups |= (uint64_t)(turns[i] == wanted) << i;
		if (!groups)
			continue;
		err = add_set(run, groups, wanted != EVERY_TURN && turn_count > 1);
		if (err)
			return err;
	}
	if (run->turn_count == 1)
		run->turn_count = 0;
	return 0;
}

/*
 * Ranks can split a shared counter only while they all count it, so their turns follow the wall
 * clock. A run on its own starts with its first group.
 */
static void start_turn_clock(struct whole_run *run)
{
	if (run->setup->request.among_ranks)
		run->turn_clock_ns = clock_lead_ns(wall_clock_ns);
	else
		run->turn_clock_ns = -monotonic_ns();
}

static uint32_t turn_by_clock(const struct whole_run *run)
{
	if (!run->turn_count || !run->setup->slice_ns)
		return run->turn;
	return (uint32_t)((monotonic_ns() + run->turn_clock_ns) / run->setup->slice_ns %
			  run->turn_count);
}

static bool is_waiting(const struct whole_run *run, const struct event_set *set)
{
	return set < run->sets + run->turn_count && set != &run->sets[run->turn];
}

static int begin_counting(struct whole_run *run)
{
	start_turn_clock(run);
	run->turn = turn_by_clock(run);
	for_each_set(set, run) {
		const int err = is_waiting(run, set) ? 0 : event_set_open(set);

		if (err)
			return err;
	}

	/* Opening is slow, so the clocks start only when all of it is done. */
	for_each_set(set, run)
		if (set->others)
			event_set_resume(set);
	start_turn_clock(run);
	run->counting = true;
	run->start_ns[PERIOD_RUN] = monotonic_ns();
	run->start_ns[PERIOD_INTERVAL] = run->start_ns[PERIOD_RUN];
	return 0;
}

int whole_run_start(const struct session_setup *setup, struct whole_run **run)
{
	struct whole_run *made = calloc(1,
					sizeof(*made) + setup->group_count * sizeof(*made->sets));
	int err;

	if (!made)
		return diag_no_memory(&setup->host->diag);
	made->setup = setup;
	/* Without the table, shared values stay whole, and say so. */
	if (setup->request.among_ranks)
		rank_table_open(&made->ranks, setup->origin.share_key);
	err = add_sets(made);
	if (!err)
		err = placement_start(setup, &made->placement);
	made->start_ns[PERIOD_RUN] = monotonic_ns();
	made->start_ns[PERIOD_INTERVAL] = made->start_ns[PERIOD_RUN];
	if (!err && !setup->delayed)
		err = begin_counting(made);
	if (err) {
		whole_run_free(made);
		return err;
	}
	*run = made;
	return 0;
}

int whole_run_reset(struct whole_run *run)
{
	whole_run_update(run);
	for (enum period period = 0; period < PERIOD_COUNT; period++)
		whole_run_begin(run, period);
	return run->counting ? 0 : begin_counting(run);
}

void whole_run_free(struct whole_run *run)
{
	if (!run)
		return;
	/* Closing counters is slow, and until it has left, this rank takes a part of the others' time. */
	if (run->ranks.base)
		rank_table_close(&run->ranks);
	for_each_set(set, run)
		event_set_release(set);
	placement_free(run->placement);
	free(run);
}

static const struct event_set *set_of_group(const struct whole_run *run, uint32_t group)
{
	const struct event_set *set = run->sets;

	while (!set->indices[group])
		set++;
	return set;
}

void whole_run_states(const struct whole_run *run, uint32_t group, struct delta *states)
{
	const struct event_set *set = set_of_group(run, group);

	event_set_extract(set, group, set->states, states);
}

uint64_t whole_run_start_ns(const struct whole_run *run)
{
	return run->start_ns[PERIOD_RUN];
}

uint32_t whole_run_backends(const struct whole_run *run)
{
	uint32_t backends = 0;

	for (uint32_t i = 0; i < run->set_count; i++)
		backends |= run->sets[i].backends;
	return backends;
}

static int give_turn(struct whole_run *run, uint32_t turn)
{
	int err;

	if (turn == run->turn || !run->counting)
		return 0;
	event_set_pause(&run->sets[run->turn]);
	run->turn = turn;
	err = event_set_open(&run->sets[turn]);
	if (!err)
		event_set_resume(&run->sets[turn]);
	return err;
}

int whole_run_next_turn(struct whole_run *run)
{
	return run->turn_count ? give_turn(run, (run->turn + 1) % run->turn_count) : 0;
}

int whole_run_poll(struct whole_run *run, uint64_t *due_ns)
{
	const uint64_t slice_ns = run->setup->slice_ns;
	const int err = give_turn(run, turn_by_clock(run));

	*due_ns = POLL_PERIOD_NS / 2;
	if (run->ranks.base) {
		rank_table_repair(&run->ranks);
		*due_ns = RANK_REPAIR_PERIOD_NS;
	}
	for_each_set(set, run) {
		uint64_t period_ns;

		if (!set->others)
			continue;
		period_ns = counter_set_period_ns(set->others);
		if (set->clock_count > 1 && period_ns > SETTLE_PERIOD_NS)
			period_ns = SETTLE_PERIOD_NS;
		/* So two calls that are half a period apart never let a whole one pass. */
		if (monotonic_ns() - set->read_ns >= period_ns / 4)
			event_set_update(set);
		if (period_ns / 2 < *due_ns)
			*due_ns = period_ns / 2;
	}
	if (run->turn_count && slice_ns) {
		const uint64_t left_ns = slice_ns -
					 (monotonic_ns() + run->turn_clock_ns) % slice_ns;

		if (left_ns < *due_ns)
			*due_ns = left_ns;
	}
	return err;
}

void whole_run_update(struct whole_run *run)
{
	for_each_set(set, run)
		event_set_update(set);
	run->now_ns = monotonic_ns();
	placement_update(run->placement);
}

/* Adds the group's section, and keeps in *worst the most work that one of its events has missed. */
static int collect_group(const struct whole_run *run, enum period period, uint32_t group,
			 struct pmctl_result *result, struct missed_work *worst)
{
	const struct session_setup *setup = run->setup;
	const struct event_set *set = set_of_group(run, group);
	const struct plan *plan = &setup->plans[group];
	const uint32_t event_count = setup->groups[group]->event_count;
	const uint64_t wall_ns = run->now_ns - run->start_ns[period];
	struct delta *deltas = calloc(plan->count, sizeof(*deltas));
	note_set *missed = calloc(event_count, sizeof(*missed));
	char no_region[] = "";
	struct section section = {
		.region = no_region,
		.group = group,
		.time_ns = set->time_ns[period],
		.first_ns = run->start_ns[period],
		.last_ns = run->now_ns,
		.notes = setup->notes,
		.readings = calloc(plan->count, sizeof(*section.readings)),
	};
	int err = -ENOMEM;

	if (!deltas || !missed || !section.readings)
		goto out;
	if (period == PERIOD_INTERVAL)
		section.end_ns = run->now_ns - run->start_ns[PERIOD_RUN];
	if (set->host_time[period].inside_ns) {
		section.earned_ns = rank_earned_part(section.time_ns,
						     set->host_time[period].earned_ns,
						     set->host_time[period].inside_ns);
		section.table_id = rank_table_id(&run->ranks);
	}
	/* The two times come from different clocks. */
	if (set < run->sets + run->turn_count)
		section.span_ns = wall_ns > section.time_ns ? wall_ns : section.time_ns;
	event_set_extract(set, group, section.time_ns ? set->sums[period] : set->states, deltas);

	for (uint32_t i = 0; i < event_count; i++) {
		const struct missed_work work = placement_check(run->placement, period, plan, i);

		missed[i] = work.cause;
		if (work.elsewhere_ns > worst->elsewhere_ns)
			*worst = work;
	}
	section_from_deltas(&section, setup->request.topology, setup->groups[group], plan, deltas,
			    missed);
	err = result_add_section(result, &section);
out:
	free(section.readings);
	free(missed);
	free(deltas);
	return err;
}

int whole_run_collect(const struct whole_run *run, enum period period, struct pmctl_result *result)
{
	struct missed_work worst = { 0 };

	for (uint32_t i = 0; i < run->setup->group_count; i++) {
		const int err = collect_group(run, period, i, result, &worst);

		if (err)
			return err;
	}
	if (!worst.elsewhere_ns || period != PERIOD_RUN)
		return 0;
	/* Whole numbers, which read the same in every locale. */
	return result_add_message(result,
				  "%" PRIu64 " of the program's %" PRIu64
				  " us of CPU time were on CPUs that were not measured",
				  (worst.elsewhere_ns + 999) / 1000, (worst.total_ns + 999) / 1000);
}

void whole_run_begin(struct whole_run *run, enum period period)
{
	for_each_set(set, run)
		event_set_begin(set, period);
	placement_begin(run->placement, period);
	run->start_ns[period] = run->now_ns;
}
