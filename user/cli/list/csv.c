// SPDX-License-Identifier: MIT
/* The listing as CSV: one header for every kind of entry. */
#include "cli/list/list.h"
#include "cli/text.h"

enum column {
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

struct record {
	const char *fields[COLUMNS]; /* NULL is empty */
};

static int print_record(const struct list *list, const struct record *record)
{
	int err = 0;

	for (enum column column = 0; column < COLUMNS && !err; column++) {
		if (record->fields[column] && record->fields[column][0])
			text_print_csv(stdout, record->fields[column], list->terminal);
		putchar(column + 1 < COLUMNS ? ',' : '\n');
	}
	return err;
}

static int csv_begin(struct list *list)
{
	const struct record disabled = { {
		[KIND] = "info",
		[NAME] = DISABLE_VARIABLE,
		[NOTE] = "component-disabled",
		[DETAIL] = list->disabled,
	} };

	puts("kind,name,component,group,scope,unit,status,note,formula,aliases,description,detail");
	return list->disabled[0] ? print_record(list, &disabled) : 0;
}

static int csv_component(struct list *list, const struct pmctl_component_info *component)
{
	const struct record record = { {
		[KIND] = "component",
		[NAME] = component->name,
		[COMPONENT] = component->name,
		[STATUS] = component->state,
		[DESCRIPTION] = component->description,
		[DETAIL] = component->detail,
	} };

	return print_record(list, &record);
}

static int csv_group(struct list *list, const struct pmctl_group_info *group)
{
	const struct record heading = { {
		[KIND] = "group",
		[NAME] = group->name,
		[GROUP] = group->name,
		[STATUS] = group_state(list, group),
		[NOTE] = group->fits ? "" : "time-sliced",
		[DESCRIPTION] = group->summary,
		[DETAIL] = group->error,
	} };
	int err = print_record(list, &heading);

	for (size_t i = 0; group->events[i] && !err; i++) {
		const struct record record = { {
			[KIND] = "group-event",
			[NAME] = group->events[i]->name,
			[GROUP] = group->name,
			[STATUS] = member_state(group->events[i]),
			[FORMULA] = group->events[i]->label,
			[DETAIL] = group->events[i]->error,
		} };

		err = print_record(list, &record);
	}
	for (size_t i = 0; group->metrics[i] && !err; i++) {
		const struct record record = { {
			[KIND] = "metric",
			[NAME] = group->metrics[i]->name,
			[GROUP] = group->name,
			[UNIT] = group->metrics[i]->unit,
			[FORMULA] = group->metrics[i]->formula,
			[DETAIL] = group->metrics[i]->error,
		} };

		err = print_record(list, &record);
	}
	return err;
}

static int csv_event(struct list *list, const struct pmctl_event_info *event)
{
	const struct record record = { {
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

	return print_record(list, &record);
}

const struct list_format list_csv = {
	.begin = csv_begin,
	.component = csv_component,
	.group = csv_group,
	.event = csv_event,
};
