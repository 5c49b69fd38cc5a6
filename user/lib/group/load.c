// SPDX-License-Identifier: MIT
/* From a group's name, or a list of events, to its events on this machine. */
#include "lib/group/load.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/data.h"
#include "lib/event/resolve.h"
#include "lib/group/parse.h"
#include "lib/group/rewrite.h"
#include "lib/group/text.h"

#define DEFAULT_GROUP "DEFAULT"
#define LIST_GROUP "CUSTOM"
#define BLANKS " \t\r\n"

/* Compiles a group that has come so far without an error; else frees it. */
static int finish(struct diag *diag, struct group **group, int err)
{
	if (!err && group_compile(*group)) {
		diag_no_memory(diag);
		err = -ENOMEM;
	}
	if (err) {
		group_free(*group);
		*group = NULL;
	}
	return err;
}

/* ---- Groups that are spelled out on the command line ---- */

/* Cuts off the first item of *rest, which becomes NULL after the last. */
static char *take_item(char **rest)
{
	char *item = *rest + strspn(*rest, BLANKS);
	bool in_terms = false; /* of pmu/event=1,umask=2/ */
	bool in_braces = false;
	char *end;

	for (end = item; *end && (*end != ',' || in_terms || in_braces); end++) {
		in_terms ^= *end == '/';
		in_braces = *end == '{' || (in_braces && *end != '}');
	}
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

static const struct event *find_event(const struct group *group, const char *name)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (strcmp(group->events[i].event.name, name) == 0)
			return &group->events[i].event;
	}
	return NULL;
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
	err = event_resolve(catalog, name, counter, DEVICES_FOUND, &event);
	if (err)
		return err;
	namesake = find_event(group, event.name);
	/* Named twice, it is counted once. But name=TEXT can give different events one name. */
	if (namesake && (!counter || group_find_label(group, counter) >= 0)) {
		if (!events_count_alike(namesake, &event))
			err = diag_fail(catalog->diag, -EINVAL,
					"two different events are named '%s'", event.name);
		event_release(&event);
		return err;
	}
	entry = group_add_event(group,
				counter && group_find_label(group, counter) < 0 ? counter :
										  event.name,
				"");
	if (!entry) {
		event_release(&event);
		return diag_no_memory(catalog->diag);
	}
	event_release(&entry->event);
	entry->event = event;
	return 0;
}

/* perf's "NAME{a,b}:u". pmctl itself decides what is counted together, so the braces only list. */
static int add_braced(struct catalog *catalog, struct group *group, char *item)
{
	char *rest = strchr(item, '{') + 1;
	char *close = strchr(rest, '}');
	int err = 0;

	if (!close || (close[1] && close[1] != ':') || strchr(rest, '{'))
		return diag_fail(catalog->diag, -EINVAL,
				 "'%.256s' is not of the form {EVENT,EVENT}:MODIFIERS", item);
	*close = '\0';
	while (rest && !err) {
		char name[2 * EVENT_NAME_MAX];
		const char *member = take_item(&rest);

		snprintf(name, sizeof(name), "%s%s", member, member[0] ? close + 1 : "");
		err = add_item(catalog, group, name, NULL);
	}
	return err;
}

static int add_items(struct catalog *catalog, struct group *group, const char *list,
		     bool with_counters)
{
	char *copy = strdup(list), *rest = copy;
	int err = copy ? 0 : diag_no_memory(catalog->diag);

	while (rest && !err) {
		char *item = take_item(&rest);

		if (!item[0])
			err = diag_fail(catalog->diag, -EINVAL,
					"an event's name is missing in '%.256s'", list);
		else if (item[strcspn(item, "{/")] == '{')
			err = add_braced(catalog, group, item);
		else
			err = add_item(catalog, group, item,
				       with_counters ? take_counter(item) : NULL);
	}
	free(copy);
	return err;
}

/* with_counters is for LIKWID's "EVENT:COUNTER[:OPTION]...,...". */
static int load_list(struct catalog *catalog, const char *list, bool with_counters,
		     struct group **group)
{
	int err;

	*group = group_new(LIST_GROUP, "");
	if (!*group)
		return diag_no_memory(catalog->diag);
	err = add_items(catalog, *group, list, with_counters);
	if (!err)
		err = group_expand_derived(catalog, *group);
	return finish(catalog->diag, group, err);
}

int group_from_events(struct catalog *catalog, const char *list, struct group **group)
{
	return load_list(catalog, list, false, group);
}

/* ---- Group files ---- */

static int parse_file(struct diag *diag, const struct group_file *file, struct group *group)
{
	size_t size = 0;
	char *bytes;
	int err;

	if (file->built_in) {
		const long length = data_read(file->origin + strlen(BUILT_IN), &bytes);

		if (length < 0)
			return diag_fail(diag, (int)length, "cannot read %s: %s", file->origin,
					 strerror((int)-length));
		size = (size_t)length;
	} else {
		err = group_file_read(diag, file->origin, &bytes, &size);
		if (err)
			return err;
	}
	err = group_parse(diag, group, bytes, size);
	free(bytes);
	return err;
}

static int check_smt_off(struct catalog *catalog, const struct group *group)
{
	const struct topology *topology;
	const int err = topology_get(catalog->host, &topology);

	if (err)
		return err;
	if (topology_domain_count(topology, PMCTL_SCOPE_CORE) <
	    topology_domain_count(topology, PMCTL_SCOPE_CPU))
		return diag_fail(
			catalog->diag, -ENODEV,
			"%s: the group says REQUIRE_NOHT, but SMT is on; turn it off, or remove that line",
			group->origin);
	return 0;
}

static int resolve_event(struct catalog *catalog, const struct group *group,
			 enum device_search devices, struct group_event *entry)
{
	struct event event;
	char *detail;
	int err;

	entry->event.notes = NOTE(NO_EVENT);
	if (entry->condition == EVENT_IMPOSSIBLE)
		return 0;
	/* A line of one word has no label whose options could apply. */
	err = event_resolve(catalog, entry->event.name,
			    strcmp(entry->label, entry->event.name) == 0 ? NULL : entry->label,
			    devices, &event);
	if (!err) {
		event_release(&entry->event);
		entry->event = event;
		return 0;
	}
	if (err != -ENOENT && err != -EINVAL)
		return err;
	if (asprintf(&detail, "%s:%u:%u: %s", group->origin, entry->line, entry->column,
		     catalog->diag->message) < 0)
		return diag_no_memory(catalog->diag);
	entry->event.detail = detail;
	entry->unknown = true;
	return 0;
}

static int resolve_group(struct catalog *catalog, enum device_search devices, struct group *group)
{
	int err = catalog_load_model(catalog);

	if (!err && group->needs_smt_off && !catalog->offline_model)
		err = check_smt_off(catalog, group);
	for (uint32_t i = 0; !err && i < group->event_count; i++)
		err = resolve_event(catalog, group, devices, &group->events[i]);
	if (!err)
		err = group_expand_derived(catalog, group);
	if (!err && !catalog->offline_model && group_drop_absent(group))
		err = diag_no_memory(catalog->diag);
	return err;
}

static int load_file(struct catalog *catalog, const struct group_file *file,
		     enum device_search devices, struct group **group)
{
	int err;

	*group = group_new(file->name, file->origin);
	if (!*group) {
		diag_no_memory(catalog->diag);
		return -ENOMEM;
	}
	err = parse_file(catalog->diag, file, *group);
	if (!err)
		err = resolve_group(catalog, devices, *group);
	return finish(catalog->diag, group, err);
}

/* An event whose component is switched off may well be there. */
static bool lacks_every_event(const struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct event *event = &group->events[i].event;

		if (event->instance_count || event->notes & NOTE(DISABLED))
			return false;
	}
	return true;
}

static bool counts_anything(const struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (group->events[i].event.instance_count)
			return true;
	}
	return false;
}

int group_file_load(struct catalog *catalog, const struct group_file *file,
		    enum device_search devices, struct group **group)
{
	const struct group_file sensors = {
		.name = file->name,
		.origin = (char *)BUILT_IN "groups/generic/ENERGY_NODE.txt",
		.built_in = true,
	};
	const int err = load_file(catalog, file, devices, group);
	struct group *other;

	if (err || !file->built_in || strcmp(file->name, "ENERGY") || !lacks_every_event(*group))
		return err;
	/* Where the CPU has no energy counter, the node's sensors stand in. */
	if (load_file(catalog, &sensors, devices, &other))
		return 0;
	if (!counts_anything(other)) {
		group_free(other);
		return 0;
	}
	group_free(*group);
	*group = other;
	return 0;
}

static int load_path(struct catalog *catalog, const char *path, struct group **group)
{
	struct group_files found;
	int err = group_files_at(catalog->diag, path, &found);

	if (!err)
		err = group_file_load(catalog, &found.files[0], DEVICES_FOUND, group);
	group_files_release(&found);
	return err;
}

static int load_named(struct catalog *catalog, const struct group_files *found, const char *name,
		      struct group **group)
{
	const struct group_file *file = group_files_find(found, name);

	if (file)
		return group_file_load(catalog, file, DEVICES_FOUND, group);
	if (strchr(name, ':'))
		return load_list(catalog, name, true, group);
	if (access(name, F_OK) == 0)
		return load_path(catalog, name, group);
	return group_files_fail_unknown(catalog, found, name);
}

static int load_one(struct catalog *catalog, const struct group_files *found, const char *name,
		    struct group **group)
{
	/* The slashes of "cpu/event=1/:PMC0" make no path. */
	if (strstr(name, "/:") && access(name, F_OK) != 0)
		return load_list(catalog, name, true, group);
	if (group_name_is_path(name))
		return load_path(catalog, name, group);
	return load_named(catalog, found, name, group);
}

static int load_sum(struct catalog *catalog, const struct group_files *found, const char *names,
		    struct group **group)
{
	char *copy = strdup(names), *rest = copy;
	int err = 0;

	*group = group_new("", "");
	if (!copy || !*group) {
		diag_no_memory(catalog->diag);
		err = -ENOMEM;
	}
	while (rest && !err) {
		struct group *part = NULL;

		err = load_one(catalog, found, strsep(&rest, "+"), &part);
		if (!err)
			err = group_absorb(catalog->diag, *group, part);
		group_free(part);
	}
	free(copy);
	return finish(catalog->diag, group, err);
}

bool group_name_is_sum(const struct group_files *found, const char *name)
{
	return strchr(name, '+') && !group_files_find(found, name) && access(name, F_OK) != 0;
}

int group_load(struct catalog *catalog, const char *name, struct group **group)
{
	struct group_files found;
	int err;

	*group = NULL;
	if (!name)
		name = DEFAULT_GROUP;
	/* Only a sum and a suggestion need to know all groups. */
	err = group_files_search(catalog, name, &found);
	if (!err && !found.count)
		err = group_files_search(catalog, NULL, &found);
	if (!err && group_name_is_sum(&found, name))
		err = load_sum(catalog, &found, name, group);
	else if (!err)
		err = load_one(catalog, &found, name, group);
	group_files_release(&found);
	return err;
}
