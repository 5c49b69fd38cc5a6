// SPDX-License-Identifier: MIT
#include "lib/plan/slots.h"

#include <string.h>

/* What some events need of one PMU. */
struct demand {
	uint32_t slots;
	uint32_t low_slots; /* of those, the ones that must be among the first low_counters */
	uint32_t low_counters;
	uint64_t fixed; /* bit n: fixed counter n is taken */
	bool fixed_clash; /* two events can only be on the same fixed counter */
	uint32_t groups; /* how many have an event there */
};

#define for_each_instance(instance, event)                             \
	for (const struct pmu_instance *instance = (event)->instances; \
	     instance < (event)->instances + (event)->instance_count; instance++)

static bool same_pmu(const struct pmu_instance *a, const struct pmu_instance *b)
{
	if (a->kind != b->kind)
		return false;
	/* Generic events name no PMU, so a core PMU is known by its CPUs. */
	if (a->kind == INSTANCE_CORE)
		return !memcmp(&a->cpus, &b->cpus, sizeof(a->cpus));
	return a->id == b->id && !strcmp(a->encoding.pmu, b->encoding.pmu);
}

static bool has_event(const struct group *group, const struct event *wanted,
		      const struct pmu_instance *wanted_instance)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct event *event = &group->events[i].event;

		if (event->mode != wanted->mode || event->scope != wanted->scope ||
		    event->counts_when_idle != wanted->counts_when_idle)
			continue;
		for_each_instance(instance, event)
			if (encodings_equal(&instance->encoding, &wanted_instance->encoding) &&
			    same_pmu(instance, wanted_instance))
				return true;
	}
	return false;
}

static void demand_add(struct demand *demand, const struct pmu_instance *instance)
{
	const uint64_t fixed = instance->fixed ? UINT64_C(1) << (instance->fixed - 1) : 0;

	/* A second event for one fixed counter goes to a general one, if it can. */
	if (demand->fixed & fixed) {
		demand->slots++;
		demand->fixed_clash |= instance->fixed_only;
	}
	demand->fixed |= fixed;
	demand->slots += instance->slots;
	if (instance->low_counters) {
		demand->low_slots += instance->slots;
		demand->low_counters = instance->low_counters;
	}
}

/* CMG events count on the core PMU too: their counter may move to any core. */
static struct demand demand_on(const struct group *const *groups, uint32_t count,
			       const struct pmu_instance *pmu)
{
	struct demand demand = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		bool present = false;

		for (uint32_t j = 0; j < groups[i]->event_count; j++) {
			const struct event *event = &groups[i]->events[j].event;

			for_each_instance(instance, event) {
				uint32_t earlier = 0;

				if (!same_pmu(instance, pmu))
					continue;
				present |= instance->slots || instance->fixed;
				while (earlier < i && !has_event(groups[earlier], event, instance))
					earlier++;
				if (earlier == i)
					demand_add(&demand, instance);
			}
		}
		demand.groups += present;
	}
	return demand;
}

static bool demand_exceeds(const struct demand *demand, const struct pmu_instance *pmu)
{
	return demand->slots > pmu->counters || demand->low_slots > demand->low_counters ||
	       demand->fixed_clash;
}

bool slots_run_out(const struct group *group, const struct pmu_instance *instance)
{
	struct demand demand;

	if (!instance->counters)
		return false;
	demand = demand_on(&group, 1, instance);
	return demand_exceeds(&demand, instance);
}

bool slots_suffice(const struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++)
		for_each_instance(instance, &group->events[i].event)
			if (slots_run_out(group, instance))
				return false;
	return true;
}

/*
 * Whether one of the groups shares a PMU with another of them. With only_if_short, a PMU counts
 * only if it has too few slots for them all.
 */
static bool competes(const struct group *group, const struct group *const *groups, uint32_t count,
		     bool only_if_short)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		for_each_instance(instance, &group->events[i].event) {
			struct demand demand;

			if (!instance->counters || (!instance->slots && !instance->fixed))
				continue;
			demand = demand_on(groups, count, instance);
			if (demand.groups > 1 &&
			    (!only_if_short || demand_exceeds(&demand, instance)))
				return true;
		}
	}
	return false;
}

static bool fits_in_turn(struct group *const *groups, const uint32_t *turns, uint32_t index,
			 uint32_t turn)
{
	const struct group *members[64];
	uint32_t count = 0;

	for (uint32_t i = 0; i < index; i++)
		if (turns[i] == turn)
			members[count++] = groups[i];
	members[count++] = groups[index];
	return !competes(groups[index], members, count, true);
}

uint32_t slots_assign_turns(struct group *const *groups, uint32_t count, uint32_t *turns)
{
	uint32_t turn_count = 0;

	for (uint32_t i = 0; i < count; i++) {
		uint32_t turn = 0;

		if (count == 1 ||
		    !competes(groups[i], (const struct group *const *)groups, count, false)) {
			turns[i] = EVERY_TURN;
			continue;
		}
		while (turn < turn_count && !fits_in_turn(groups, turns, i, turn))
			turn++;
		turns[i] = turn;
		if (turn == turn_count)
			turn_count++;
	}
	return turn_count;
}
