// SPDX-License-Identifier: MIT
/* The listing for scripts. */
#include <json-c/json.h>
#include <stdlib.h>

#include "cli/list/list.h"
#include "cli/text.h"

/* An event's status, or "" if it was not tried. */
static const char *member_state(const struct pmctl_group_event *event)
{
	return event->status == PMCTL_STATUS_NOT_COUNTED ? "" : pmctl_status_name(event->status);
}

/* ---- CSV: one header for every kind of entry ---- */

enum list_column {
	KIND,
	NAME,
	COMPONENT,
	GROUP,
	SCOPE,
	UNIT,
	STATUS,
	NOTE,
	FORMULA,
	ALIASES,
	DESCRIPTION,
	DETAIL,
	COLUMNS
};

struct list_record {
	const char *fields[COLUMNS]; /* NULL is empty */
};

static void print_record(const struct listing *listing, const struct list_record *record)
{
	for (enum list_column column = 0; column < COLUMNS; column++) {
		if (record->fields[column])
			text_print_csv(stdout, record->fields[column], listing->terminal);
		putchar(column + 1 < COLUMNS ? ',' : '\n');
	}
}

static void csv_begin(struct listing *listing)
{
	const struct list_record disabled = { {
		[KIND] = "info",
		[NAME] = DISABLE_VARIABLE,
		[NOTE] = "component-disabled",
		[DETAIL] = listing->disabled,
	} };

	puts("kind,name,component,group,scope,unit,status,note,formula,aliases,description,detail");
	if (listing->disabled[0])
		print_record(listing, &disabled);
}

static void csv_component(struct listing *listing, const struct pmctl_component_info *component)
{
	const struct list_record record = { {
		[KIND] = "component",
		[NAME] = component->name,
		[COMPONENT] = component->name,
		[STATUS] = component->state,
		[DESCRIPTION] = component->description,
		[DETAIL] = component->detail,
	} };

	print_record(listing, &record);
}

static void csv_group(struct listing *listing, const struct pmctl_group_info *group,
		      const char *state)
{
	const struct list_record heading = { {
		[KIND] = "group",
		[NAME] = group->name,
		[GROUP] = group->name,
		[STATUS] = state,
		[NOTE] = group->fits ? "" : "time-sliced",
		[DESCRIPTION] = group->summary,
		[DETAIL] = group->error,
	} };

	print_record(listing, &heading);
	for (size_t i = 0; group->events[i]; i++) {
		const struct list_record record = { {
			[KIND] = "group-event",
			[NAME] = group->events[i]->name,
			[GROUP] = group->name,
			[STATUS] = member_state(group->events[i]),
			[FORMULA] = group->events[i]->label,
			[DETAIL] = group->events[i]->error,
		} };

		print_record(listing, &record);
	}
	for (size_t i = 0; group->metrics[i]; i++) {
		const struct list_record record = { {
			[KIND] = "metric",
			[NAME] = group->metrics[i]->name,
			[GROUP] = group->name,
			[UNIT] = group->metrics[i]->unit,
			[FORMULA] = group->metrics[i]->formula,
			[DETAIL] = group->metrics[i]->error,
		} };

		print_record(listing, &record);
	}
}

static void csv_event(struct listing *listing, const struct pmctl_event_info *event)
{
	const struct list_record record = { {
		[KIND] = "event",
		[NAME] = event->name,
		[COMPONENT] = event->component,
		[SCOPE] = pmctl_scope_name(event->scope),
		[UNIT] = event->unit,
		[STATUS] = pmctl_status_name(event->status),
		[NOTE] = event->note,
		[ALIASES] = event->aliases,
		[DESCRIPTION] = event->description,
	} };

	print_record(listing, &record);
}

const struct list_format list_csv = {
	.begin = csv_begin,
	.component = csv_component,
	.group = csv_group,
	.event = csv_event,
};

/* ---- JSON: one object, with an entry a line so that it streams ---- */

/* An object of strings, from keys and values in turn up to a NULL. NULL without memory. */
static struct json_object *make_object(const char *const *pairs)
{
	struct json_object *object = json_object_new_object();

	for (; object && pairs[0]; pairs += 2) {
		char *text = escape_name(pairs[1], 0);
		struct json_object *value = text ? json_object_new_string(text) : NULL;

		free(text);
		if (!value || json_object_object_add(object, pairs[0], value)) {
			json_object_put(value);
			json_object_put(object);
			return NULL;
		}
	}
	return object;
}

#define OBJECT(...) make_object((const char *const[]){ __VA_ARGS__, NULL })

/* Consumes the object. */
static void print_entry(const struct listing *listing, struct json_object *object)
{
	const int flags = JSON_C_TO_STRING_PLAIN | JSON_C_TO_STRING_NOSLASHESCAPE;
	const char *text = object ? json_object_to_json_string_ext(object, flags) : NULL;

	if (text)
		printf("%s\n%s", listing->section_entries ? "," : "", text);
	json_object_put(object);
}

static void json_begin(struct listing *listing)
{
	printf("{\"version\":\"%s\"", pmctl_version());
	if (listing->disabled[0])
		printf(",\"" DISABLE_VARIABLE "\":\"%s\"", listing->disabled);
}

static void json_begin_section(struct listing *listing)
{
	printf(",\n\"%s\":[", list_section_name(listing->section));
}

static void json_end_section(struct listing *listing)
{
	fputs(listing->section_entries ? "\n]" : "]", stdout);
}

static void json_end(struct listing *listing)
{
	(void)listing;
	puts("}");
}

static void json_component(struct listing *listing, const struct pmctl_component_info *component)
{
	print_entry(listing,
		    OBJECT("name", component->name, "status", component->state, "description",
			   component->description, "detail", component->detail));
}

static bool append(struct json_object *array, struct json_object *object)
{
	if (object && !json_object_array_add(array, object))
		return true;
	json_object_put(object);
	return false;
}

static struct json_object *add_array(struct json_object *object, const char *key)
{
	struct json_object *array = object ? json_object_new_array() : NULL;

	if (array && !json_object_object_add(object, key, array))
		return array;
	json_object_put(array);
	return NULL;
}

static void json_group(struct listing *listing, const struct pmctl_group_info *group,
		       const char *state)
{
	struct json_object *object = OBJECT("name", group->name, "status", state, "note",
					    group->fits ? "" : "time-sliced", "summary",
					    group->summary, "description", group->description,
					    "origin", group->origin, "error", group->error);
	struct json_object *events = add_array(object, "events");
	struct json_object *metrics = add_array(object, "metrics");
	bool whole = events && metrics;

	for (size_t i = 0; whole && group->events[i]; i++) {
		const struct pmctl_group_event *event = group->events[i];

		whole = append(events, OBJECT("label", event->label, "name", event->name, "status",
					      member_state(event), "error", event->error));
	}
	for (size_t i = 0; whole && group->metrics[i]; i++) {
		const struct pmctl_group_metric *metric = group->metrics[i];

		whole = append(metrics, OBJECT("name", metric->name, "unit", metric->unit,
					       "formula", metric->formula, "error", metric->error));
	}
	if (whole)
		print_entry(listing, object);
}

static void json_event(struct listing *listing, const struct pmctl_event_info *event)
{
	print_entry(listing, OBJECT("name", event->name, "component", event->component, "scope",
				    pmctl_scope_name(event->scope), "unit", event->unit, "status",
				    pmctl_status_name(event->status), "note", event->note,
				    "aliases", event->aliases, "description", event->description));
}

const struct list_format list_json = {
	.begin = json_begin,
	.begin_section = json_begin_section,
	.end_section = json_end_section,
	.end = json_end,
	.component = json_component,
	.group = json_group,
	.event = json_event,
};
