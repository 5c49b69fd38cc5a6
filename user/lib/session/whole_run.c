// SPDX-License-Identifier: MIT
#include "lib/session/whole_run.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/session/counts.h"

/* One group: when it was active, and what it counted then. */
struct group_run {
	const struct group *group;
	const struct plan *plan;
	/* These cannot be opened again once the program runs, so they stay open throughout. */
	struct counter_set *inherited;
	struct counter_set *others; /* NULL while the group waits for its turn */
	bool takes_turns;
	uint64_t read_ns; /* when it was last read */
	/* These have one entry per counter of the plan. */
	struct delta *states; /* from opening them */
	struct delta *latest; /* from the last read */
	struct delta *sums[PERIOD_COUNT];
	uint64_t time_ns[PERIOD_COUNT];
};

struct whole_run {
	const struct session_setup *setup;
	uint32_t backends;
	uint32_t turn; /* among the groups that take turns, the active one */
	uint64_t start_ns[PERIOD_COUNT];
	uint64_t now_ns; /* of the last update */
	struct group_run groups[];
};

#define for_each_group_run(member, run)                            \
	for (__typeof__(&(run)->groups[0]) member = (run)->groups; \
	     member < (run)->groups + (run)->setup->group_count; member++)

static bool is_inherited(const struct counter *counter)
{
	return counter->attr.flags & COUNTER_DESCENDANTS;
}

static bool is_not_inherited(const struct counter *counter)
{
	return !is_inherited(counter);
}

static int group_run_open(struct whole_run *run, struct group_run *group, counter_filter_fn filter,
			  struct counter_set **set)
{
	const struct counter_set_options options = {
		.share_key = run->setup->origin.share_key,
		.group = group->group->name,
	};
	const int err = counter_set_open(run->setup->host, group->plan->counters,
					 group->plan->count, filter, &options, set);

	if (err)
		return err;
	counter_set_states(*set, group->states);
	run->backends |= counter_set_backends(*set);
	return 0;
}

static int group_run_init(struct whole_run *run, uint32_t index)
{
	const struct plan *plan = &run->setup->plans[index];
	struct group_run *group = &run->groups[index];

	group->group = run->setup->groups[index];
	group->plan = plan;
	group->states = calloc((size_t)plan->count * (2 + PERIOD_COUNT), sizeof(struct delta));
	if (!group->states)
		return diag_no_memory(&run->setup->host->diag);
	group->latest = group->states + plan->count;
	for (size_t period = 0; period < PERIOD_COUNT; period++)
		group->sums[period] = group->states + (2 + period) * plan->count;
	return group_run_open(run, group, is_inherited, &group->inherited);
}

/* Finds out which counters would be refused, and whether any can be handed to another group. */
static int group_run_try(struct whole_run *run, struct group_run *group)
{
	const struct counter_set_options unshared = { 0 };
	const struct plan *plan = group->plan;
	struct counter_set *trial;
	const int err = counter_set_open(run->setup->host, plan->counters, plan->count,
					 is_not_inherited, &unshared, &trial);

	if (err)
		return err;
	counter_set_states(trial, group->states);
	counter_set_close(trial);
	for (uint32_t i = 0; i < plan->count; i++)
		if (is_not_inherited(&plan->counters[i]) && plan->counters[i].backend &&
		    group->states[i].status <= PMCTL_STATUS_BUSY)
			group->takes_turns = true;
	return 0;
}

static void group_run_read(struct group_run *group)
{
	counter_set_read(group->inherited, group->latest);
	counter_set_read(group->others, group->latest);
	group->read_ns = monotonic_ns();
}

/*
 * Reading many CPUs takes a while, which would blur the rates of a short span. A counter
 * that is bound to a CPU knows the wall time between its own two reads.
 */
static uint64_t group_run_latest_ns(const struct group_run *group, uint64_t by_clock_ns)
{
	uint64_t sum_ns = 0, count = 0;

	for (uint32_t i = 0; i < group->plan->count; i++) {
		const struct delta *delta = &group->latest[i];
		const uint64_t ns = delta->share ? delta->view.enabled : delta->count.enabled;

		if (ns && delta->status == PMCTL_STATUS_OK &&
		    !(group->plan->counters[i].attr.flags & COUNTER_TASK)) {
			sum_ns += ns;
			count++;
		}
	}
	return count ? sum_ns / count : by_clock_ns;
}

static void group_run_update(struct group_run *group)
{
	const uint64_t previous_ns = group->read_ns;
	uint64_t latest_ns;

	if (!group->others)
		return;
	group_run_read(group);
	latest_ns = group_run_latest_ns(group, group->read_ns - previous_ns);
	for (enum period period = 0; period < PERIOD_COUNT; period++) {
		group->time_ns[period] += latest_ns;
		for (uint32_t i = 0; i < group->plan->count; i++)
			delta_add(&group->sums[period][i], &group->latest[i]);
	}
}

static int open_groups(struct whole_run *run)
{
	uint32_t waiting = 0;
	int err;

	for (uint32_t i = 0; i < run->setup->group_count; i++) {
		err = group_run_init(run, i);
		if (!err && run->setup->group_count > 1)
			err = group_run_try(run, &run->groups[i]);
		if (err)
			return err;
		if (run->groups[i].takes_turns && !waiting++)
			run->turn = i;
	}
	if (waiting == 1)
		run->groups[run->turn].takes_turns = false;

	for_each_group_run(group, run)
	{
		if (group->takes_turns && group != &run->groups[run->turn])
			continue;
		err = group_run_open(run, group, is_not_inherited, &group->others);
		if (err)
			return err;
	}
	return 0;
}

int whole_run_start(const struct session_setup *setup, struct whole_run **run)
{
	struct whole_run *made = calloc(1,
					sizeof(*made) + setup->group_count * sizeof(*made->groups));
	int err;

	if (!made)
		return diag_no_memory(&setup->host->diag);
	made->setup = setup;
	err = open_groups(made);
	if (err) {
		whole_run_free(made);
		return err;
	}
	/* Opening is slow, so the clocks start only when all of it is done. */
	for_each_group_run(group, made) if (group->others) group_run_read(group);
	made->start_ns[PERIOD_RUN] = monotonic_ns();
	made->start_ns[PERIOD_INTERVAL] = made->start_ns[PERIOD_RUN];
	*run = made;
	return 0;
}

void whole_run_free(struct whole_run *run)
{
	if (!run)
		return;
	for_each_group_run(group, run)
	{
		counter_set_close(group->inherited);
		counter_set_close(group->others);
		free(group->states);
	}
	free(run);
}

const struct delta *whole_run_states(const struct whole_run *run, uint32_t group)
{
	return run->groups[group].states;
}

uint32_t whole_run_backends(const struct whole_run *run)
{
	return run->backends;
}

uint64_t whole_run_poll(struct whole_run *run)
{
	uint64_t due_ns = POLL_PERIOD_NS / 2;

	for_each_group_run(group, run)
	{
		uint64_t period_ns;

		if (!group->others)
			continue;
		period_ns = counter_set_period_ns(group->others);
		/* So two calls that are half a period apart never let a whole one pass. */
		if (monotonic_ns() - group->read_ns >= period_ns / 4)
			group_run_update(group);
		if (period_ns / 2 < due_ns)
			due_ns = period_ns / 2;
	}
	return due_ns;
}

int whole_run_next_group(struct whole_run *run)
{
	struct group_run *group = &run->groups[run->turn];
	int err;

	if (!group->takes_turns)
		return 0;
	group_run_update(group);
	counter_set_close(group->others);
	group->others = NULL;
	do {
		run->turn = (run->turn + 1) % run->setup->group_count;
		group = &run->groups[run->turn];
	} while (!group->takes_turns);
	err = group_run_open(run, group, is_not_inherited, &group->others);
	if (!err)
		group_run_read(group);
	return err;
}

void whole_run_update(struct whole_run *run)
{
	for_each_group_run(group, run) group_run_update(group);
	run->now_ns = monotonic_ns();
}

int whole_run_collect(const struct whole_run *run, enum period period, struct pmctl_result *result)
{
	const uint64_t wall_ns = run->now_ns - run->start_ns[period];

	for_each_group_run(group, run)
	{
		char no_region[] = "";
		struct section section = {
			.region = no_region,
			.group = (uint32_t)(group - run->groups),
			.time_ns = group->time_ns[period],
			.notes = run->setup->notes,
			.readings = calloc(group->plan->count, sizeof(*section.readings)),
		};
		int err;

		if (!section.readings)
			return -ENOMEM;
		if (period == PERIOD_INTERVAL)
			section.end_ns = run->now_ns - run->start_ns[PERIOD_RUN];
		/* The two times come from different clocks. */
		if (group->takes_turns)
			section.span_ns = wall_ns > section.time_ns ? wall_ns : section.time_ns;
		section_from_deltas(&section, run->setup->request.topology, group->group,
				    group->plan,
				    section.time_ns ? group->sums[period] : group->states);
		err = result_add_section(result, &section);
		free(section.readings);
		if (err)
			return err;
	}
	return 0;
}

void whole_run_begin_interval(struct whole_run *run)
{
	for_each_group_run(group, run)
	{
		memset(group->sums[PERIOD_INTERVAL], 0, group->plan->count * sizeof(struct delta));
		group->time_ns[PERIOD_INTERVAL] = 0;
	}
	run->start_ns[PERIOD_INTERVAL] = run->now_ns;
}
