// SPDX-License-Identifier: MIT
/* Makes stored groups ready for use, whether they were just measured or come from a file. */
#include <errno.h>
#include <string.h>

#include "lib/result/model.h"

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

static void release_formula(void *formula)
{
	formula_free(formula);
}

static void compile_metric(struct arena *arena, struct stored_metric *metric,
			   const char *const *labels, uint32_t label_count)
{
	struct formula_error error;
	struct formula *formula;
	const int err = formula_compile(metric->formula, labels, label_count, &formula, &error);

	if (err == -EINVAL)
		metric->error = arena_print(arena, "column %u of its formula: %s", error.column,
					    error.message);
	else if (err)
		arena->failed = true;
	if (err)
		return;
	metric->compiled = arena_own(arena, formula, release_formula);
	metric->inputs = arena_array(arena, label_count, sizeof(*metric->inputs));
	for (uint32_t i = 0; !arena->failed && i < label_count; i++) {
		const enum formula_use use = formula_event_use(formula, i);

		if (use != FORMULA_UNUSED)
			metric->inputs[metric->input_count++] =
				(struct metric_input){ i, use == FORMULA_OPTIONAL };
	}
}

static enum pmctl_quantity metric_quantity(const struct stored_metric *metric)
{
	const char *unit = metric->unit;
	const char *slash = strrchr(unit, '/');

	if (!strcmp(metric->name, "Runtime (RDTSC)"))
		return PMCTL_QUANTITY_RUNTIME;
	if (!strcmp(unit, "W") || (slash && !strcmp(slash, "/s")))
		return PMCTL_QUANTITY_RATE;
	if (!unit[0] || slash || strstr(unit, "Hz") || !strcmp(unit, "%"))
		return PMCTL_QUANTITY_RATIO;
	return PMCTL_QUANTITY_AMOUNT;
}

/* Inputs are in the order of the events. */
static bool metric_is_part(const struct stored_metric *part, const struct stored_metric *whole)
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
	const char **labels = arena_array(arena, group->event_count, sizeof(*labels));

	if (!labels)
		return;
	for (uint32_t i = 0; i < group->event_count; i++) {
		labels[i] = group->events[i].label;
		prepare_event(arena, group, i);
	}
	for (uint32_t i = 0; i < group->metric_count; i++) {
		struct stored_metric *metric = &group->metrics[i];
		uint32_t earlier = 0;

		for (uint32_t j = 0; j < i; j++)
			earlier += !strcmp(group->metrics[j].name, metric->name) &&
				   !strcmp(group->metrics[j].unit, metric->unit);
		metric->title = numbered(arena, metric->name, earlier);
		if (!metric->error[0])
			compile_metric(arena, metric, labels, group->event_count);
		metric->quantity = metric_quantity(metric);
	}
	for (uint32_t i = 0; i < group->metric_count; i++)
		for (uint32_t j = 0; j < group->metric_count; j++)
			group->metrics[i].part |= metric_is_part(&group->metrics[i],
								 &group->metrics[j]);
}

void group_set_prepare(struct arena *arena, struct group_set *set)
{
	for (uint32_t i = 0; !arena->failed && i < set->count; i++) {
		uint32_t earlier = 0;

		for (uint32_t j = 0; j < i; j++)
			earlier += !strcmp(set->groups[j].name, set->groups[i].name);
		set->groups[i].title = numbered(arena, set->groups[i].name, earlier);
		prepare_group(arena, &set->groups[i]);
	}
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
	    a->metric_count != b->metric_count)
		return false;
	for (uint32_t i = 0; i < a->event_count; i++)
		if (!events_match(&a->events[i], &b->events[i]))
			return false;
	for (uint32_t i = 0; i < a->metric_count; i++)
		if (strcmp(a->metrics[i].name, b->metrics[i].name) != 0 ||
		    strcmp(a->metrics[i].formula, b->metrics[i].formula) != 0)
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
