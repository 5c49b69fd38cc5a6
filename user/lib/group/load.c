// SPDX-License-Identifier: MIT
/* From a group's name to its events on this machine. */
#include "lib/event/catalog.h"
#include "lib/group/group.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/base/data.h"
#include "lib/group/parse.h"
#include "lib/group/search.h"
#include "lib/group/text.h"
#include "lib/group/token.h"
#include "lib/topology/topology.h"

#define DEFAULT_GROUP "DEFAULT"

static int parse_file(struct catalog *catalog, const struct group_file *file, struct group *group)
{
	size_t size = 0;
	char *bytes;
	int err;

	if (file->built_in) {
		const long length = data_read(file->origin + strlen(BUILT_IN), &bytes);

		if (length < 0)
			return diag_fail(catalog->diag, (int)length, "cannot read %s: %s",
					 file->origin, strerror((int)-length));
		size = (size_t)length;
	} else {
		err = group_file_read(catalog, file->origin, &bytes, &size);
		if (err)
			return err;
	}
	err = group_parse(catalog, group, bytes, size);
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
			 struct group_event *entry)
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
			    &event);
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

/* A mistyped event, or one whose component is switched off, must be heard of. */
static bool is_dispensable(const struct group_event *entry)
{
	return entry->condition == EVENT_IF_PRESENT && !entry->unknown &&
	       !entry->event.instance_count && !(entry->event.notes & NOTE(DISABLED));
}

/* The length of "optional(LABEL)" at a token, if that event is dispensable; else 0. */
static size_t absent_call_length(const struct group *group, const struct labels *labels,
				 struct token name)
{
	struct token token = name;

	if (name.kind != TOKEN_FUNCTION || !word_is(name.start, name.length, "optional"))
		return 0;
	token = token_read(token.start + token.length, labels);
	token = token_read(token.start + token.length, labels);
	if (!is_dispensable(&group->events[token.index]))
		return 0;
	token = token_read(token.start + token.length, labels);
	return (size_t)(token.start + token.length - name.start);
}

/*
 * Writes 0 for each optional() of a dispensable event. Fails if one is named in another way,
 * or if those zeros would be all that the formula has to go on.
 */
static bool do_without_absent(const struct group *group, const struct labels *labels, char *formula)
{
	struct token token = token_read(formula, labels);
	bool lost_event = false, kept_event = false;

	for (; token.kind != TOKEN_END; token = token_read(token.start + token.length, labels)) {
		const size_t length = absent_call_length(group, labels, token);
		char *call = formula + (token.start - formula);

		if (token.kind == TOKEN_EVENT) {
			if (is_dispensable(&group->events[token.index]))
				return false;
			kept_event = true;
		}
		if (length) {
			memmove(call + 1, call + length, strlen(call + length) + 1);
			call[0] = '0';
			token.length = 1;
			lost_event = true;
		}
	}
	return kept_event || !lost_event;
}

/* Leaves out the if-present events that this machine lacks, and the metrics that need them. */
static void drop_absent(struct group *group)
{
	const char *names[GROUP_EVENTS_MAX];
	const struct labels labels = { names, group->event_count };
	uint32_t absent = 0, kept = 0;

	for (uint32_t i = 0; i < group->event_count; i++) {
		names[i] = group->events[i].label;
		absent += is_dispensable(&group->events[i]);
	}
	/* With nothing left, nothing would say why. */
	if (!absent || absent == group->event_count)
		return;
	for (uint32_t i = 0; i < group->metric_count; i++) {
		struct group_metric *metric = &group->metrics[i];

		if (metric->error || do_without_absent(group, &labels, metric->formula))
			group->metrics[kept++] = *metric;
		else
			group_metric_release(metric);
	}
	group->metric_count = kept;
	kept = 0;
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (is_dispensable(&group->events[i]))
			group_event_release(&group->events[i]);
		else
			group->events[kept++] = group->events[i];
	}
	group->event_count = kept;
}

static int resolve_group(struct catalog *catalog, struct group *group)
{
	const struct cpu_model *model;
	int err = catalog_model(catalog, &model);

	if (!err && group->needs_smt_off && !model->foreign)
		err = check_smt_off(catalog, group);
	for (uint32_t i = 0; !err && i < group->event_count; i++)
		err = resolve_event(catalog, group, &group->events[i]);
	if (!err && !model->foreign)
		drop_absent(group);
	return err;
}

int group_file_load(struct catalog *catalog, const struct group_file *file, struct group **group)
{
	int err;

	*group = group_new(file->name, file->origin);
	if (!*group)
		return diag_no_memory(catalog->diag);
	err = parse_file(catalog, file, *group);
	if (!err)
		err = resolve_group(catalog, *group);
	if (err) {
		group_free(*group);
		*group = NULL;
	}
	return err;
}

static int load_path(struct catalog *catalog, const char *path, struct group **group)
{
	struct group_files found;
	int err = group_files_at(catalog, path, &found);

	if (!err)
		err = group_file_load(catalog, &found.files[0], group);
	group_files_release(&found);
	return err;
}

static int load_named(struct catalog *catalog, const struct group_files *found, const char *name,
		      struct group **group)
{
	const struct group_file *file = group_files_find(found, name);

	if (file)
		return group_file_load(catalog, file, group);
	if (strchr(name, ':'))
		return group_from_event_set(catalog, name, group);
	if (access(name, F_OK) == 0)
		return load_path(catalog, name, group);
	return group_files_fail_unknown(catalog, found, name);
}

int group_load(struct catalog *catalog, const char *name, struct group **group)
{
	struct group_files found;
	int err;

	*group = NULL;
	/* The slashes of "cpu/event=1/:PMC0" make no path. */
	if (name && strstr(name, "/:") && access(name, F_OK) != 0)
		return group_from_event_set(catalog, name, group);
	if (name && group_name_is_path(name))
		return load_path(catalog, name, group);
	err = group_files_search(catalog, &found);
	if (!err)
		err = load_named(catalog, &found, name ? name : DEFAULT_GROUP, group);
	group_files_release(&found);
	return err;
}
