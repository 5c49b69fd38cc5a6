// SPDX-License-Identifier: MIT
#include "lib/group/group.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"

static void group_destroy(struct group *group)
{
	while (group->event_count)
		group_remove_event(group, group->event_count - 1);
	while (group->metric_count)
		group_remove_metric(group, group->metric_count - 1);
	free(group->events);
	free(group->metrics);
	free(group->name);
	free(group->origin);
	free(group->summary);
	free(group->description);
	free(group);
}

struct group *group_new(const char *name, const char *origin)
{
	struct group *group = calloc(1, sizeof(*group));

	if (!group)
		return NULL;
	group->name = strdup(name);
	group->origin = strdup(origin);
	group->summary = strdup("");
	group->description = strdup("");
	if (group->name && group->origin && group->summary && group->description)
		return group;
	group_destroy(group);
	return NULL;
}

int group_rename(struct group *group, const char *name)
{
	char *copy = strdup(name);

	if (!copy)
		return -ENOMEM;
	free(group->name);
	group->name = copy;
	return 0;
}

struct group_event *group_add_event(struct group *group, const char *label, const char *name)
{
	struct group_event *event = array_grow(group->events, group->event_count, sizeof(*event));

	if (!event)
		return NULL;
	group->events = event;
	event += group->event_count++;
	*event = (struct group_event){
		.label = strdup(label),
		.event = { .name = strdup(name), .unit = strdup(""), .scale = 1 },
	};
	return event->label && event->event.name && event->event.unit ? event : NULL;
}

/* Rows are told apart by their names, so a repeated one becomes "Name (2)". */
static int number_repeated_name(const struct group *group, struct group_metric *metric)
{
	const size_t length = strlen(metric->name);
	unsigned long last = 0;
	char *numbered;

	for (const struct group_metric *other = group->metrics; other < metric; other++) {
		const char *tail;
		unsigned long number = 0;

		if (strncmp(other->name, metric->name, length) != 0 ||
		    strcmp(other->unit, metric->unit) != 0)
			continue;
		tail = other->name + length;
		if (!tail[0])
			number = 1;
		else if (last && strncmp(tail, " (", 2) == 0)
			number = strtoul(tail + 2, NULL, 10);
		if (number > last && number <= GROUP_METRICS_MAX)
			last = number;
	}
	if (!last)
		return 0;
	if (asprintf(&numbered, "%s (%lu)", metric->name, last + 1) < 0)
		return -ENOMEM;
	free(metric->name);
	metric->name = numbered;
	return 0;
}

int group_add_metric(struct group *group, const char *name, const char *unit, const char *formula,
		     const char *error)
{
	struct group_metric *metric = array_grow(group->metrics, group->metric_count,
						 sizeof(*metric));
	const bool has_error = error && error[0];

	if (!metric)
		return -ENOMEM;
	group->metrics = metric;
	metric += group->metric_count++;
	*metric = (struct group_metric){
		.name = strdup(name),
		.unit = strdup(unit),
		.formula = strdup(formula),
		.error = has_error ? strdup(error) : NULL,
	};
	if (!metric->name || !metric->unit || !metric->formula || (has_error && !metric->error))
		return -ENOMEM;
	return number_repeated_name(group, metric);
}

void group_remove_event(struct group *group, uint32_t index)
{
	struct group_event *event = &group->events[index];

	free(event->label);
	event_release(&event->event);
	memmove(event, event + 1, (--group->event_count - index) * sizeof(*event));
}

void group_remove_metric(struct group *group, uint32_t index)
{
	struct group_metric *metric = &group->metrics[index];

	free(metric->name);
	free(metric->unit);
	free(metric->formula);
	free(metric->error);
	formula_free(metric->compiled);
	free(metric->inputs);
	memmove(metric, metric + 1, (--group->metric_count - index) * sizeof(*metric));
}

int32_t group_find_label(const struct group *group, const char *label)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (!strcmp(group->events[i].label, label))
			return (int32_t)i;
	}
	return -1;
}

static int compile_metric(struct group_metric *metric, const char *const *labels, uint32_t count)
{
	struct formula_error error;
	const int err = formula_compile(metric->formula, labels, count, &metric->compiled, &error);

	if (err == -EINVAL) {
		if (asprintf(&metric->error, "column %u of its formula: %s", error.column,
			     error.message) >= 0)
			return 0;
		metric->error = NULL;
	}
	if (err)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++) {
		const enum formula_use use = formula_event_use(metric->compiled, i);
		struct formula_input *inputs;

		if (use == FORMULA_UNUSED)
			continue;
		inputs = array_grow(metric->inputs, metric->input_count, sizeof(*inputs));
		if (!inputs)
			return -ENOMEM;
		metric->inputs = inputs;
		inputs[metric->input_count++] = (struct formula_input){ i,
									use == FORMULA_OPTIONAL };
	}
	return 0;
}

int group_compile(struct group *group)
{
	const char **labels = calloc(group->event_count + 1, sizeof(*labels));
	int err = 0;

	if (!labels)
		return -ENOMEM;
	for (uint32_t i = 0; i < group->event_count; i++)
		labels[i] = group->events[i].label;
	for (uint32_t i = 0; !err && i < group->metric_count; i++) {
		if (!group->metrics[i].error && !group->metrics[i].compiled)
			err = compile_metric(&group->metrics[i], labels, group->event_count);
	}
	free(labels);
	return err;
}

struct group *group_get(struct group *group)
{
	group->other_owners++;
	return group;
}

void group_free(struct group *group)
{
	if (group && !group->other_owners--)
		group_destroy(group);
}
