// SPDX-License-Identifier: MIT
#include "lib/event/event.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"

static int replace_text(struct diag *diag, char **field, const char *text)
{
	char *copy = strdup(text);

	if (!copy)
		return diag_no_memory(diag);
	free(*field);
	*field = copy;
	return 0;
}

int event_set_name(struct diag *diag, struct event *event, const char *name)
{
	return replace_text(diag, &event->name, name);
}

int event_set_unit(struct diag *diag, struct event *event, double scale, const char *unit)
{
	event->scale = scale;
	return replace_text(diag, &event->unit, unit);
}

int event_add_instance(struct diag *diag, struct event *event, const struct pmu_instance *instance)
{
	struct pmu_instance *instances = array_grow(event->instances, event->instance_count,
						    sizeof(*instances));

	if (!instances)
		return diag_no_memory(diag);
	event->instances = instances;
	event->instances[event->instance_count++] = *instance;
	return 0;
}

int event_unsupported(struct diag *diag, struct event *event, enum note_id cause,
		      const char *format, ...)
{
	char detail[sizeof(diag->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	free(event->instances);
	event->instances = NULL;
	event->instance_count = 0;
	event->notes = NOTE_BIT(cause);
	return replace_text(diag, &event->detail, detail);
}

static void drop_fallback(struct event *event)
{
	if (!event->fallback)
		return;
	free(event->fallback->unit);
	free(event->fallback->instances);
	free(event->fallback);
	event->fallback = NULL;
}

void event_use_fallback(struct event *event)
{
	struct event *fallback = event->fallback;

	free(event->instances);
	event->instances = fallback->instances;
	event->instance_count = fallback->instance_count;
	event->scope = fallback->scope;
	event->scale = fallback->scale;
	fallback->instances = NULL;
	drop_fallback(event);
}

void event_release(struct event *event)
{
	drop_fallback(event);
	free(event->name);
	free(event->unit);
	free(event->detail);
	free(event->instances);
	*event = (struct event){};
}

bool events_count_alike(const struct event *a, const struct event *b)
{
	if (a->mode != b->mode || a->instance_count != b->instance_count)
		return false;
	for (uint32_t i = 0; i < a->instance_count; i++) {
		const struct encoding *left = &a->instances[i].encoding;
		const struct encoding *right = &b->instances[i].encoding;

		if (strcmp(left->pmu, right->pmu) != 0 ||
		    memcmp(left->config, right->config, sizeof(left->config)) != 0)
			return false;
	}
	return true;
}
