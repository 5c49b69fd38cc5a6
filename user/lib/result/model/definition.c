// SPDX-License-Identifier: MIT
/* Makes stored groups ready for use, whether they were just measured or come from a file. */
#include <string.h>

#include "lib/result/model/model.h"

const char *event_mode_name(enum event_mode mode)
{
	static const char *const names[] = { "all", "user", "kernel", "user+kernel" };

	return mode < ARRAY_SIZE(names) ? names[mode] : NULL;
}

static const char *numbered(struct arena *arena, const char *name, uint32_t earlier)
{
	return earlier ? arena_print(arena, "%s#%u", name, earlier + 1) : name;
}

/* An event that stands under several labels is NAME:LABEL, as LIKWID writes it. */
static const char *event_title(struct arena *arena, const struct stored_group *group,
			       uint32_t index)
{
	const struct stored_event *event = &group->events[index];
	bool other_label = false;
	uint32_t earlier = 0;

	for (uint32_t i = 0; i < group->event_count; i++) {
		if (strcmp(group->events[i].name, event->name) != 0)
			continue;
		if (strcmp(group->events[i].label, event->label) != 0)
			other_label = true;
		else if (i < index)
			earlier++;
	}
	if (other_label)
		return numbered(arena, arena_print(arena, "%s:%s", event->name, event->label),
				earlier);
	return numbered(arena, event->name, earlier);
}

static void prepare_event(struct arena *arena, struct stored_group *group, uint32_t index)
{
	struct stored_event *event = &group->events[index];

	event->title = event_title(arena, group, index);
	event->mode_title = arena_print(arena, "mode:%s", event->title);
	if (event->part_count)
		event->part_titles = arena_array(arena, event->part_count, sizeof(char *));
	for (uint32_t i = 0; event->part_titles && i < event->part_count; i++)
		event->part_titles[i] = arena_print(arena, "%s/%s/", event->parts[i], event->title);
}

static void group_release(void *group)
{
	group_free(group);
}

const struct group *arena_own_group(struct arena *arena, struct group *group)
{
	return arena_own(arena, group, group_release);
}

enum pmctl_quantity metric_quantity(const char *name, const char *unit)
{
	const char *slash = strrchr(unit, '/');

	if (!strcmp(name, "Runtime (RDTSC)"))
		return PMCTL_QUANTITY_RUNTIME;
	if (!strcmp(unit, "W") || (slash && !strcmp(slash, "/s")))
		return PMCTL_QUANTITY_RATE;
	if (!unit[0] || slash || strstr(unit, "Hz") || !strcmp(unit, "%"))
		return PMCTL_QUANTITY_RATIO;
	return PMCTL_QUANTITY_AMOUNT;
}

/* Inputs are in the order of the events. */
static bool metric_is_part(const struct group_metric *part, const struct group_metric *whole)
{
	uint32_t found = 0;

	if (!part->input_count || part->input_count >= whole->input_count || !part->unit[0] ||
	    strcmp(part->unit, whole->unit) != 0)
		return false;
	for (uint32_t i = 0; i < whole->input_count && found < part->input_count; i++)
		found += whole->inputs[i].event == part->inputs[found].event;
	return found == part->input_count;
}

static void prepare_group(struct arena *arena, struct stored_group *group)
{
	const struct group_metric *metrics = group->definition->metrics;
	const uint32_t count = group->definition->metric_count;

	for (uint32_t i = 0; i < group->event_count; i++)
		prepare_event(arena, group, i);
	group->part_metrics = arena_array(arena, count, sizeof(*group->part_metrics));
	for (uint32_t i = 0; group->part_metrics && i < count; i++)
		for (uint32_t j = 0; j < count; j++)
			group->part_metrics[i] |= metric_is_part(&metrics[i], &metrics[j]);
}

static void group_set_give_titles(struct arena *arena, struct group_set *set)
{
	for (uint32_t i = 0; i < set->count; i++) {
		uint32_t earlier = 0;

		for (uint32_t j = 0; j < i; j++)
			earlier += !strcmp(set->groups[j].name, set->groups[i].name);
		set->groups[i].title = numbered(arena, set->groups[i].name, earlier);
	}
}

void group_set_prepare(struct arena *arena, struct group_set *set)
{
	for (uint32_t i = 0; !arena->failed && i < set->count; i++)
		prepare_group(arena, &set->groups[i]);
	if (!arena->failed)
		group_set_give_titles(arena, set);
}

struct group_set *group_sets_join(struct arena *arena, const struct group_set *a,
				  const struct group_set *b)
{
	struct group_set *set = arena_array(arena, 1, sizeof(*set));
	struct stored_group *groups = arena_array(arena, a->count + b->count, sizeof(*groups));

	if (!set || !groups)
		return NULL;
	memcpy(groups, a->groups, a->count * sizeof(*groups));
	memcpy(groups + a->count, b->groups, b->count * sizeof(*groups));
	*set = (struct group_set){ a->count + b->count, groups };
	group_set_give_titles(arena, set);
	return set;
}

/* Scales may differ, as between the two A64FX parts; a host that lacks an event has no unit. */
static bool events_match(const struct stored_event *a, const struct stored_event *b)
{
	return !strcmp(a->label, b->label) && !strcmp(a->name, b->name) &&
	       (!a->supported || !b->supported || !strcmp(a->unit, b->unit));
}

static bool groups_match(const struct stored_group *a, const struct stored_group *b)
{
	if (strcmp(a->name, b->name) != 0 || a->event_count != b->event_count ||
	    a->definition->metric_count != b->definition->metric_count)
		return false;
	for (uint32_t i = 0; i < a->event_count; i++)
		if (!events_match(&a->events[i], &b->events[i]))
			return false;
	for (uint32_t i = 0; i < a->definition->metric_count; i++)
		if (strcmp(a->definition->metrics[i].name, b->definition->metrics[i].name) != 0 ||
		    strcmp(a->definition->metrics[i].formula, b->definition->metrics[i].formula) !=
			    0)
			return false;
	return true;
}

bool group_sets_match(const struct group_set *a, const struct group_set *b)
{
	if (a == b)
		return true;
	if (a->count != b->count)
		return false;
	for (uint32_t i = 0; i < a->count; i++)
		if (!groups_match(&a->groups[i], &b->groups[i]))
			return false;
	return true;
}

/* FNV-1a, with the end of the text. */
static uint64_t hash_text(uint64_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * UINT64_C(0x100000001b3);
	while (*text++);
	return hash;
}

uint64_t group_set_hash(const struct group_set *set)
{
	uint64_t hash = UINT64_C(0xcbf29ce484222325);

	for (const struct stored_group *group = set->groups; group < set->groups + set->count;
	     group++) {
		hash = hash_text(hash + group->event_count, group->name);
		for (uint32_t i = 0; i < group->event_count; i++) {
			const struct stored_event *event = &group->events[i];

			hash = hash_text(hash_text(hash + event->part_count, event->label),
					 event->name);
		}
		for (uint32_t i = 0; i < group->definition->metric_count; i++)
			hash = hash_text(hash_text(hash, group->definition->metrics[i].name),
					 group->definition->metrics[i].formula);
	}
	return hash;
}
