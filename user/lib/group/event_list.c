// SPDX-License-Identifier: MIT
/* Groups that are spelled out on the command line. */
#include "lib/event/catalog.h"
#include "lib/group/group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/group/parse.h"
#include "lib/group/search.h"

#define LIST_GROUP "CUSTOM"
#define BLANKS " \t\r\n"

/* Cuts off the first item of *rest, which becomes NULL after the last. */
static char *take_item(char **rest)
{
	char *item = *rest + strspn(*rest, BLANKS);
	bool in_terms = false; /* of pmu/event=1,umask=2/ */
	char *end;

	for (end = item; *end && (*end != ',' || in_terms); end++)
		in_terms ^= *end == '/';
	*rest = *end ? end + 1 : NULL;
	while (end > item && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	return item;
}

/* Cuts "EVENT:PMC0:EDGEDETECT" after the event. In "cycles:uk" there is no counter. */
static const char *take_counter(char *item)
{
	char *colon = strchr(item, ':');

	if (!colon || !colon[1 + strspn(colon + 1, "uk")])
		return NULL;
	*colon = '\0';
	return colon + 1;
}

static bool has_label(const struct group *group, const char *label)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (strcmp(group->events[i].label, label) == 0)
			return true;
	}
	return false;
}

static const struct event *find_event(const struct group *group, const char *name)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (strcmp(group->events[i].event.name, name) == 0)
			return &group->events[i].event;
	}
	return NULL;
}

/* The term name=TEXT can give different events one name. */
static bool count_alike(const struct event *a, const struct event *b)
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

static int add_item(struct catalog *catalog, struct group *group, const char *name,
		    const char *counter)
{
	const struct event *namesake;
	struct group_event *entry;
	struct event event;
	int err;

	if (group->event_count == GROUP_EVENTS_MAX)
		return diag_fail(catalog->diag, -E2BIG, "more than %d events, which is the limit",
				 GROUP_EVENTS_MAX);
	err = event_resolve(catalog, name, counter, &event);
	if (err)
		return err;
	namesake = find_event(group, event.name);
	/* Named twice, it is counted once. */
	if (namesake && (!counter || has_label(group, counter))) {
		if (!count_alike(namesake, &event))
			err = diag_fail(catalog->diag, -EINVAL,
					"two different events are named '%s'", event.name);
		event_release(&event);
		return err;
	}
	entry = group_add_event(group, counter && !has_label(group, counter) ? counter : event.name,
				"");
	if (!entry) {
		event_release(&event);
		return diag_no_memory(catalog->diag);
	}
	event_release(&entry->event);
	entry->event = event;
	return 0;
}

static int parse_list(struct catalog *catalog, const char *list, bool with_counters,
		      struct group **group)
{
	char *copy = strdup(list);
	char *rest = copy;
	int err = 0;

	*group = group_new(LIST_GROUP, "");
	if (!copy || !*group) {
		err = diag_no_memory(catalog->diag);
		rest = NULL;
	}
	while (rest && !err) {
		char *item = take_item(&rest);

		if (item[0])
			err = add_item(catalog, *group, item,
				       with_counters ? take_counter(item) : NULL);
		else
			err = diag_fail(catalog->diag, -EINVAL,
					"an event's name is missing in '%.256s'", list);
	}
	free(copy);
	if (err) {
		group_free(*group);
		*group = NULL;
	}
	return err;
}

int group_from_events(struct catalog *catalog, const char *list, struct group **group)
{
	return parse_list(catalog, list, false, group);
}

int group_from_event_set(struct catalog *catalog, const char *list, struct group **group)
{
	return parse_list(catalog, list, true, group);
}
