// SPDX-License-Identifier: MIT
/*
 * Regions that count the whole process. The collector holds a whole run's counters. A marker tells
 * it when a section is entered or left, and waits while it reads them. Such a section is a phase.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/result/reading.h"
#include "lib/session/counts.h"
#include "lib/session/placement.h"
#include "lib/session/regions/collector.h"

/* One counter in one phase. */
struct phase_counter {
	struct delta sum;
	/* Among ranks. The first counter of each domain has the stay, for all of them. */
	uint32_t leader;
	struct rank_stay stay;
	struct rank_time time; /* of the stay, at the last read */
	struct rank_time latest; /* between the last two reads */
};

struct phase {
	uint32_t section; /* its offset */
	uint32_t group;
	bool open;
	bool occupied; /* just before the latest read */
	uint64_t time_ns;
	struct phase_counter *counters; /* by index in the plan */
};

struct phase_group {
	struct counter_set *set;
	struct delta *latest;
	uint64_t read_ns;
};

struct phases {
	struct placement *placement;
	struct phase *list;
	uint32_t count;
	struct phase_group groups[SESSION_GROUPS_MAX];
};

int phases_open(struct regions *regions)
{
	const struct session_setup *setup = regions->setup;
	/* The module's shares would be those of the whole run, so phases are split by time. */
	const struct counter_set_options options = { .share_key = NULL };
	struct phases *phases = calloc(1, sizeof(*phases));

	regions->phases = phases;
	if (!phases)
		return -ENOMEM;
	for (uint32_t i = 0; i < setup->group_count; i++) {
		const struct plan *plan = &setup->plans[i];
		struct phase_group *group = &phases->groups[i];

		group->latest = calloc(plan->count, sizeof(*group->latest));
		if (!group->latest || counter_set_open(regions->host, plan->counters, plan->count,
						       NULL, &options, &group->set))
			return -ENOMEM;
	}
	return placement_start(setup, &phases->placement);
}

void phases_close(struct phases *phases)
{
	if (!phases)
		return;
	for (uint32_t i = 0; i < SESSION_GROUPS_MAX; i++) {
		counter_set_close(phases->groups[i].set);
		free(phases->groups[i].latest);
	}
	for (uint32_t i = 0; i < phases->count; i++)
		free(phases->list[i].counters);
	placement_free(phases->placement);
	free(phases->list);
	free(phases);
}

const struct counter_set *phases_counters(const struct phases *phases, uint32_t group)
{
	return phases->groups[group].set;
}

static struct phase *phase_find(const struct phases *phases, uint32_t section)
{
	for (uint32_t i = 0; i < phases->count; i++)
		if (phases->list[i].section == section)
			return &phases->list[i];
	return NULL;
}

static void phase_add_stays(const struct regions *regions, struct phase *phase, const char *region)
{
	const struct plan *plan = &regions->setup->plans[phase->group];

	for (uint32_t i = 0; i < plan->count; i++) {
		const struct counter *counter = &plan->counters[i], *other = plan->counters;
		const char *uuid = counter->attr.encoding.uuid;
		const struct rank_key key = {
			.group = regions->setup->groups[phase->group]->name,
			.region = region,
			.scope = counter->scope,
			.id = counter->id,
			.device = *uuid ? uuid : NULL,
		};

		phase->counters[i].leader = i;
		/* The region in which markers calibrate has no name, and is never shown. */
		if (!counter_is_split(counter) || !*region)
			continue;
		while (!counter_is_split(other) || other->scope != counter->scope ||
		       other->id != counter->id || strcmp(other->attr.encoding.uuid, uuid))
			other++;
		phase->counters[i].leader = (uint32_t)(other - plan->counters);
		if (other == counter)
			rank_stay_init(&regions->ranks, &key, &phase->counters[i].stay);
	}
}

static int phase_add(struct regions *regions, uint32_t region_offset, uint32_t section_offset)
{
	const struct shm_bounds bounds = live_bounds(regions);
	const struct shm_section *section = check_section(&bounds, section_offset);
	const struct shm_region *region = check_part(&bounds, region_offset, sizeof(*region));
	struct phases *phases = regions->phases;
	struct phase phase = { .section = section_offset }, *list;
	char name[SHM_MAX_NAME + 1] = "";
	const char *shared_name;
	uint32_t length;

	if (!section || !region)
		return -EINVAL;
	phase.group = load_relaxed(section->group);
	length = load_relaxed(region->length);
	shared_name = check_part(&bounds, region->name, length);
	if (!shared_name || length > SHM_MAX_NAME || phase.group >= regions->setup->group_count)
		return -EINVAL;
	memcpy(name, shared_name, length);

	list = array_grow(phases->list, phases->count, sizeof(*list));
	if (!list)
		return -ENOMEM;
	phases->list = list;
	phase.counters = calloc(regions->setup->plans[phase.group].count, sizeof(*phase.counters));
	if (!phase.counters)
		return -ENOMEM;
	phase_add_stays(regions, &phase, name);
	list[phases->count++] = phase;
	return 0;
}

/* Credits an open phase with what its group has just counted, and then opens or closes it. */
static void phase_update(const struct regions *regions, struct phase *phase, uint64_t elapsed_ns)
{
	const struct delta *latest = regions->phases->groups[phase->group].latest;
	const bool was_open = phase->open;

	phase->open = phase->occupied;
	if (!was_open && !phase->open)
		return;
	if (was_open)
		phase->time_ns += elapsed_ns;
	for (uint32_t i = 0; i < regions->setup->plans[phase->group].count; i++) {
		struct phase_counter *counter = &phase->counters[i];
		const struct rank_time before = counter->time;
		struct delta delta = latest[i];

		if (!was_open)
			rank_stay_enter(&regions->ranks, &counter->stay);
		else if (!phase->open)
			rank_stay_leave(&regions->ranks, &counter->stay);
		counter->time = rank_stay_read(&regions->ranks, &counter->stay);
		if (!was_open)
			continue;
		counter->latest.inside_ns = counter->time.inside_ns - before.inside_ns;
		counter->latest.earned_ns = counter->time.earned_ns - before.earned_ns;
		delta_split(&delta, phase->counters[counter->leader].latest);
		delta_add(&counter->sum, &delta);
	}
}

uint64_t phases_update(struct regions *regions)
{
	struct phases *phases = regions->phases;
	uint64_t due_ns = UINT64_MAX;

	/* A phase that is left during a read must stay open for the next, or it would lose its end. */
	for (uint32_t i = 0; i < phases->count; i++) {
		const struct shm_section *section = shm_at(regions->shm, phases->list[i].section);

		phases->list[i].occupied = load_relaxed(section->occupancy.inside);
	}
	for (uint32_t i = 0; i < regions->setup->group_count; i++) {
		struct phase_group *group = &phases->groups[i];
		const uint64_t now_ns = monotonic_ns();
		const uint64_t period_ns = counter_set_period_ns(group->set) / 2;

		counter_set_read(group->set, group->latest);
		for (uint32_t j = 0; j < phases->count; j++)
			if (phases->list[j].group == i)
				phase_update(regions, &phases->list[j], now_ns - group->read_ns);
		group->read_ns = now_ns;
		if (period_ns < due_ns)
			due_ns = period_ns;
	}
	return due_ns;
}

int phases_sync(struct regions *regions, uint32_t region, uint32_t section)
{
	int err = 0;

	if (section && !phase_find(regions->phases, section))
		err = phase_add(regions, region, section);
	phases_update(regions);
	return err;
}

void phases_reset(struct regions *regions, uint32_t section)
{
	struct phase *phase = phase_find(regions->phases, section);

	if (!phase)
		return;
	phases_update(regions);
	phase->time_ns = 0;
	for (uint32_t i = 0; i < regions->setup->plans[phase->group].count; i++)
		phase->counters[i].sum = (struct delta){ 0 };
}

int phases_fill(struct regions *regions, uint32_t offset, struct section *section)
{
	const struct session_setup *setup = regions->setup;
	const struct plan *plan = &setup->plans[section->group];
	const struct group *group = setup->groups[section->group];
	const struct phase *phase = phase_find(regions->phases, offset);
	struct delta *deltas = calloc(plan->count, sizeof(*deltas));
	note_set *missed = calloc(group->event_count, sizeof(*missed));
	int err = -ENOMEM;

	section->readings = calloc(plan->count, sizeof(*section->readings));
	if (!deltas || !missed || !section->readings)
		goto out;
	counter_set_states(regions->phases->groups[section->group].set, deltas);
	if (phase && phase->group == section->group && phase->time_ns) {
		for (uint32_t i = 0; i < plan->count; i++)
			deltas[i] = phase->counters[i].sum;
		section->time_ns = phase->time_ns;
	}
	/* Work on other CPUs is known only for the run as a whole. */
	placement_update(regions->phases->placement);
	for (uint32_t i = 0; i < group->event_count; i++)
		missed[i] = placement_check(regions->phases->placement, PERIOD_RUN, plan, i).cause;
	section_from_deltas(section, regions->topology, group, plan, deltas, missed);
	err = 0;
out:
	free(missed);
	free(deltas);
	return err;
}

int phases_values(struct regions *regions, uint32_t offset, FILE *stream)
{
	const struct phase *phase = phase_find(regions->phases, offset);
	struct section section = { 0 };
	const struct group *group;
	int err;

	if (!phase)
		return -ENOENT;
	section.group = phase->group;
	group = regions->setup->groups[phase->group];
	err = phases_fill(regions, offset, &section);
	for (uint32_t event = 0; !err && event < group->event_count; event++) {
		/* Over no time, as after a reset, nothing was counted. */
		double value = phase->time_ns ? NAN : 0;

		for (uint32_t i = 0; i < section.reading_count; i++) {
			const struct reading *reading = &section.readings[i];
			double counts = (double)reading->count.value;

			if (reading->event != event || !status_has_value(reading->status))
				continue;
			if (reading_is_scaled(reading) && reading->count.running)
				counts *= (double)reading->count.enabled /
					  (double)reading->count.running;
			value = (isnan(value) ? 0 : value) +
				counts * group->events[event].event.scale;
		}
		fwrite(&value, sizeof(value), 1, stream);
	}
	free(section.readings);
	return err;
}
