// SPDX-License-Identifier: MIT
/* The listing for scripts. */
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

static void json_list_begin(struct listing *listing)
{
	struct json_writer *json = &listing->json;

	json->stream = stdout;
	json_begin(json, NULL, '{');
	json_put_string(json, "version", pmctl_version());
	if (listing->disabled[0])
		json_put_string(json, DISABLE_VARIABLE, listing->disabled);
}

static void json_section_begin(struct listing *listing)
{
	json_line(&listing->json);
	json_begin(&listing->json, list_section_name(listing->section), '[');
}

static void json_section_end(struct listing *listing)
{
	if (listing->section_entries)
		putchar('\n');
	json_end(&listing->json, ']');
}

static void json_list_end(struct listing *listing)
{
	json_end(&listing->json, '}');
	putchar('\n');
}

static struct json_writer *json_entry_begin(struct listing *listing, const char *name)
{
	json_line(&listing->json);
	json_begin(&listing->json, NULL, '{');
	json_put_string(&listing->json, "name", name);
	return &listing->json;
}

static void json_component(struct listing *listing, const struct pmctl_component_info *component)
{
	struct json_writer *json = json_entry_begin(listing, component->name);

	json_put_string(json, "status", component->state);
	json_put_string(json, "description", component->description);
	json_put_string(json, "detail", component->detail);
	json_end(json, '}');
}

static void json_group(struct listing *listing, const struct pmctl_group_info *group,
		       const char *state)
{
	struct json_writer *json = json_entry_begin(listing, group->name);

	json_put_string(json, "status", state);
	json_put_string(json, "note", group->fits ? "" : "time-sliced");
	json_put_string(json, "summary", group->summary);
	json_put_string(json, "description", group->description);
	json_put_string(json, "origin", group->origin);
	json_put_string(json, "error", group->error);
	json_begin(json, "events", '[');
	for (size_t i = 0; group->events[i]; i++) {
		json_begin(json, NULL, '{');
		json_put_string(json, "label", group->events[i]->label);
		json_put_string(json, "name", group->events[i]->name);
		json_put_string(json, "status", member_state(group->events[i]));
		json_put_string(json, "error", group->events[i]->error);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_begin(json, "metrics", '[');
	for (size_t i = 0; group->metrics[i]; i++) {
		json_begin(json, NULL, '{');
		json_put_string(json, "name", group->metrics[i]->name);
		json_put_string(json, "unit", group->metrics[i]->unit);
		json_put_string(json, "formula", group->metrics[i]->formula);
		json_put_string(json, "error", group->metrics[i]->error);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_end(json, '}');
}

static void json_event(struct listing *listing, const struct pmctl_event_info *event)
{
	struct json_writer *json = json_entry_begin(listing, event->name);

	json_put_string(json, "component", event->component);
	json_put_string(json, "scope", pmctl_scope_name(event->scope));
	json_put_string(json, "unit", event->unit);
	json_put_string(json, "status", pmctl_status_name(event->status));
	json_put_string(json, "note", event->note);
	json_put_string(json, "aliases", event->aliases);
	json_put_string(json, "description", event->description);
	json_end(json, '}');
}

const struct list_format list_json = {
	.begin = json_list_begin,
	.begin_section = json_section_begin,
	.end_section = json_section_end,
	.end = json_list_end,
	.component = json_component,
	.group = json_group,
	.event = json_event,
};
