// SPDX-License-Identifier: MIT
/* The steps by which components fill in an event. */
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/event/catalog.h"
#include "lib/base/names.h"

static int replace_text(struct catalog *catalog, char **field, const char *text)
{
	char *copy = strdup(text);

	if (!copy)
		return diag_no_memory(catalog->diag);
	free(*field);
	*field = copy;
	return 0;
}

int event_set_name(struct catalog *catalog, struct event *event, const char *name)
{
	return replace_text(catalog, &event->name, name);
}

int event_set_unit(struct catalog *catalog, struct event *event, double scale, const char *unit)
{
	event->scale = scale;
	return replace_text(catalog, &event->unit, unit);
}

int event_add_instance(struct catalog *catalog, struct event *event,
		       const struct pmu_instance *instance)
{
	struct pmu_instance *instances = array_grow(event->instances, event->instance_count,
						    sizeof(*instances));

	if (!instances)
		return diag_no_memory(catalog->diag);
	event->instances = instances;
	event->instances[event->instance_count++] = *instance;
	return 0;
}

int event_describe(struct catalog *catalog, struct event *event, const struct table_row *row)
{
	const char *note = word_value(row->traits, "note");
	const char *blank = strchr(row->unit, ' ');

	event->scope = row->scope;
	event->counts_when_idle = word_value(row->traits, "idle");
	if (note) {
		char code[64];
		enum note_id cause;

		snprintf(code, sizeof(code), "%.*s", (int)strcspn(note, " "), note);
		cause = note_from_code(code);
		if (cause < NOTE_COUNT)
			event->notes |= NOTE_BIT(cause);
	}
	if (blank)
		return event_set_unit(catalog, event, parse_decimal(row->unit, NULL), blank + 1);
	return event_set_unit(catalog, event, 1, row->unit);
}

int event_unsupported(struct catalog *catalog, struct event *event, enum note_id cause,
		      const char *format, ...)
{
	char detail[sizeof(catalog->diag->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(detail, sizeof(detail), format, arguments);
	va_end(arguments);
	free(event->instances);
	event->instances = NULL;
	event->instance_count = 0;
	event->notes = NOTE_BIT(cause);
	return replace_text(catalog, &event->detail, detail);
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
