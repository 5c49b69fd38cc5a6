// SPDX-License-Identifier: MIT
#include "lib/session/event_set.h"

#include <stdlib.h>
#include <string.h>

#include "lib/session/counts.h"

static bool is_inherited(const struct counter *counter)
{
	return counter->attr.flags & COUNTER_DESCENDANTS;
}

static bool is_not_inherited(const struct counter *counter)
{
	return !is_inherited(counter);
}

static bool counters_equal(const struct counter *a, const struct counter *b)
{
	return a->backend && a->backend == b->backend && a->attr.cpu == b->attr.cpu &&
	       a->attr.flags == b->attr.flags && a->id == b->id &&
	       encodings_equal(&a->attr.encoding, &b->attr.encoding);
}

static bool add_group(struct event_set *set, uint32_t group)
{
	const struct plan *plan = &set->setup->plans[group];
	const uint32_t earlier_count = set->count;
	uint32_t *indices = calloc(plan->count, sizeof(*indices));

	set->indices[group] = indices;
	for (uint32_t i = 0; indices && i < plan->count; i++) {
		uint32_t twin = 0;

		while (twin < earlier_count &&
		       !counters_equal(&set->counters[twin], &plan->counters[i]))
			twin++;
		if (twin == earlier_count) {
			twin = set->count++;
			set->counters[twin] = plan->counters[i];
		}
		indices[i] = twin;
	}
	return indices;
}

static uint32_t find_clock(struct event_set *set, enum pmctl_scope scope, int32_t id,
			   const char *uuid)
{
	const struct rank_key key = { set->name, "", scope, id, uuid[0] ? uuid : NULL };
	struct set_clock *clock = set->clocks;

	for (; clock < set->clocks + set->clock_count; clock++)
		if (clock->key.scope == scope && clock->key.id == id &&
		    !strcmp(clock->key.device ? clock->key.device : "", uuid))
			return (uint32_t)(clock - set->clocks);
	clock->key = key;
	/* A clock for which the table has no room reads zero, and its counters stay whole. */
	rank_stay_init(set->ranks, &key, &clock->stay);
	return set->clock_count++;
}

static bool add_clocks(struct event_set *set)
{
	set->clocks = calloc(set->count + 1, sizeof(*set->clocks));
	set->clock_of = calloc(set->count + 1, sizeof(*set->clock_of));
	if (!set->clocks || !set->clock_of)
		return false;
	find_clock(set, PMCTL_SCOPE_TOTAL, -1, "");
	for (uint32_t i = 0; i < set->count; i++) {
		const struct counter *counter = &set->counters[i];

		if (counter_is_split(counter))
			set->clock_of[i] = find_clock(set, counter->scope, counter->id,
						      counter->attr.encoding.uuid);
	}
	return true;
}

static int open_part(struct event_set *set, counter_filter_fn filter, const char *share_key,
		     struct counter_set **part)
{
	const struct counter_set_options options = {
		.share_key = share_key,
		.group = set->name,
		.attachment = set->setup->attachment,
	};
	const int err = counter_set_open(set->setup->host, set->counters, set->count, filter,
					 &options, part);

	if (err)
		return err;
	counter_set_states(*part, set->states);
	set->backends |= counter_set_backends(*part);
	return 0;
}

int event_set_init(struct event_set *set, const struct session_setup *setup,
		   const struct rank_table *ranks, uint64_t groups)
{
	size_t most = 0;

	set->setup = setup;
	set->ranks = ranks;
	set->name = setup->groups[__builtin_ctzll(groups)]->name;
	for (uint32_t i = 0; i < setup->group_count; i++)
		if (groups >> i & 1)
			most += setup->plans[i].count;
	set->counters = calloc(most + 1, sizeof(*set->counters));
	set->states = calloc(most * (2 + PERIOD_COUNT) + 1, sizeof(*set->states));
	if (!set->counters || !set->states)
		return diag_no_memory(&setup->host->diag);
	set->latest = set->states + most;
	for (size_t period = 0; period < PERIOD_COUNT; period++)
		set->sums[period] = set->states + (2 + period) * most;

	for (uint32_t i = 0; i < setup->group_count; i++)
		if ((groups >> i & 1) && !add_group(set, i))
			return diag_no_memory(&setup->host->diag);
	if (ranks->base && !add_clocks(set))
		return diag_no_memory(&setup->host->diag);
	return open_part(set, is_inherited, NULL, &set->inherited);
}

void event_set_release(struct event_set *set)
{
	counter_set_close(set->inherited);
	counter_set_close(set->others);
	for (uint32_t i = 0; i < SESSION_GROUPS_MAX; i++)
		free(set->indices[i]);
	free(set->clock_of);
	free(set->clocks);
	free(set->states);
	free(set->counters);
}

int event_set_try(struct event_set *set)
{
	struct counter_set *trial;
	const int err = open_part(set, is_not_inherited, NULL, &trial);

	if (err)
		return err;
	counter_set_close(trial);
	for (uint32_t i = 0; i < set->count; i++)
		if (is_not_inherited(&set->counters[i]) && set->counters[i].backend &&
		    set->states[i].status <= PMCTL_STATUS_BUSY)
			return 1;
	return 0;
}

int event_set_open(struct event_set *set)
{
	return open_part(set, is_not_inherited, set->setup->origin.share_key, &set->others);
}

static void read_counters(struct event_set *set)
{
	counter_set_read(set->inherited, set->latest);
	counter_set_read(set->others, set->latest);
	set->read_ns = monotonic_ns();
}

void event_set_resume(struct event_set *set)
{
	read_counters(set);
	for (uint32_t i = 0; i < set->clock_count; i++) {
		struct set_clock *clock = &set->clocks[i];

		rank_stay_enter(set->ranks, &clock->stay);
		clock->last = rank_stay_read(set->ranks, &clock->stay);
	}
}

void event_set_pause(struct event_set *set)
{
	event_set_update(set);
	for (uint32_t i = 0; i < set->clock_count; i++)
		rank_stay_leave(set->ranks, &set->clocks[i].stay);
	counter_set_close(set->others);
	set->others = NULL;
}

/*
 * Reading many CPUs takes a while, which would blur the rates of a short span. A counter
 * that is bound to a CPU knows the wall time between its own two reads.
 */
static uint64_t latest_time_ns(const struct event_set *set, uint64_t by_clock_ns)
{
	uint64_t sum_ns = 0, count = 0;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct delta *delta = &set->latest[i];
		const uint64_t ns = delta->share ? delta->view.enabled : delta->count.enabled;

		if (ns && delta_is_whole(delta) && !(set->counters[i].attr.flags & COUNTER_TASK)) {
			sum_ns += ns;
			count++;
		}
	}
	return count ? sum_ns / count : by_clock_ns;
}

/* Of what a domain has just counted, this rank gets the part that it has earned of the time. */
static void split_latest(struct event_set *set)
{
	for (uint32_t i = 0; i < set->clock_count; i++) {
		struct set_clock *clock = &set->clocks[i];
		const struct rank_time now = rank_stay_read(set->ranks, &clock->stay);

		clock->latest.inside_ns = now.inside_ns - clock->last.inside_ns;
		clock->latest.earned_ns = now.earned_ns - clock->last.earned_ns;
		clock->last = now;
	}
	for (uint32_t i = 0; i < set->count; i++)
		if (set->clock_of[i])
			delta_split(&set->latest[i], set->clocks[set->clock_of[i]].latest);
	for (enum period period = 0; period < PERIOD_COUNT; period++) {
		set->host_time[period].inside_ns += set->clocks->latest.inside_ns;
		set->host_time[period].earned_ns += set->clocks->latest.earned_ns;
	}
}

void event_set_update(struct event_set *set)
{
	const uint64_t previous_ns = set->read_ns;
	uint64_t latest_ns;

	if (!set->others)
		return;
	read_counters(set);
	if (set->clock_count)
		split_latest(set);
	latest_ns = latest_time_ns(set, set->read_ns - previous_ns);
	for (enum period period = 0; period < PERIOD_COUNT; period++) {
		set->time_ns[period] += latest_ns;
		for (uint32_t i = 0; i < set->count; i++)
			delta_add(&set->sums[period][i], &set->latest[i]);
	}
}

void event_set_begin(struct event_set *set, enum period period)
{
	memset(set->sums[period], 0, set->count * sizeof(struct delta));
	set->time_ns[period] = 0;
	set->host_time[period] = (struct rank_time){ 0 };
}

void event_set_extract(const struct event_set *set, uint32_t group, const struct delta *all,
		       struct delta *part)
{
	for (uint32_t i = 0; i < set->setup->plans[group].count; i++)
		part[i] = all[set->indices[group][i]];
}
