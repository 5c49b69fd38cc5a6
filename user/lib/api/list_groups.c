// SPDX-License-Identifier: MIT
/* pmctl_list_groups() */
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/group/parse.h"
#include "lib/group/search.h"
#include "lib/plan/slots.h"
#include "lib/session/probe.h"

/* The public form of a group's events and metrics. Each array has one element to spare. */
struct members {
	struct pmctl_group_event *events;
	const struct pmctl_group_event **event_list;
	struct pmctl_group_metric *metrics;
	const struct pmctl_group_metric **metric_list;
};

static enum pmctl_status try_event(struct catalog *catalog, const struct event *event)
{
	note_set notes;

	if (!event->instance_count)
		return PMCTL_STATUS_UNSUPPORTED;
	/* Another machine's event, or a GPU that was left asleep, works on no CPU. */
	if (cpumask_first(&event->instances[0].cpus) < 0)
		return PMCTL_STATUS_NOT_COUNTED;
	return event_probe(catalog->host, event, &notes);
}

static void fill_members(struct catalog *catalog, const struct members *members,
			 const struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct group_event *entry = &group->events[i];
		const bool explained = entry->unknown || entry->condition == EVENT_IMPOSSIBLE;

		members->events[i] = (struct pmctl_group_event){
			.label = entry->label,
			.name = entry->event.name,
			.error = explained ? entry->event.detail : "",
			.status = try_event(catalog, &entry->event),
		};
		members->event_list[i] = &members->events[i];
	}
	for (uint32_t i = 0; i < group->metric_count; i++) {
		const struct group_metric *metric = &group->metrics[i];

		members->metrics[i] = (struct pmctl_group_metric){
			.name = metric->name,
			.unit = metric->unit,
			.formula = metric->formula,
			.error = metric->error ? metric->error : "",
		};
		members->metric_list[i] = &members->metrics[i];
	}
}

static int visit_group(struct catalog *catalog, const struct group *group, const char *error,
		       pmctl_group_fn visit, void *data)
{
	const struct members members = {
		calloc(group->event_count + 1, sizeof(struct pmctl_group_event)),
		calloc(group->event_count + 1, sizeof(struct pmctl_group_event *)),
		calloc(group->metric_count + 1, sizeof(struct pmctl_group_metric)),
		calloc(group->metric_count + 1, sizeof(struct pmctl_group_metric *)),
	};
	const struct pmctl_group_info info = {
		.name = group->name,
		.origin = group->origin,
		.summary = group->summary,
		.description = group->description,
		.error = error,
		.fits = slots_suffice(group),
		.events = members.event_list,
		.metrics = members.metric_list,
	};
	int result;

	if (members.events && members.event_list && members.metrics && members.metric_list) {
		fill_members(catalog, &members, group);
		result = visit(&info, data);
	} else {
		result = diag_no_memory(catalog->diag);
	}
	free(members.events);
	free(members.event_list);
	free(members.metrics);
	free(members.metric_list);
	return result;
}

/* One broken file must not hide the others, so its error is part of the listing. */
static int visit_file(struct catalog *catalog, const struct group_file *file, pmctl_group_fn visit,
		      void *data)
{
	char error[sizeof(catalog->diag->message)] = "";
	struct group *group;
	int result;

	catalog->only_describing = true;
	result = group_file_load(catalog, file, &group);
	catalog->only_describing = false;
	if (result == -ENOMEM || (result == -ENOENT && !file->rank))
		return result;
	if (result) {
		memcpy(error, catalog->diag->message, sizeof(error));
		group = group_new(file->name, file->origin);
		if (!group)
			return diag_no_memory(catalog->diag);
	}
	result = visit_group(catalog, group, error, visit, data);
	group_free(group);
	return result;
}

static int visit_matches(struct catalog *catalog, const struct group_files *found,
			 const char *pattern, pmctl_group_fn visit, void *data)
{
	const struct group_file *exact = pattern ? group_files_find(found, pattern) : NULL;
	bool matched = !pattern;
	int result = 0;

	if (exact)
		return visit_file(catalog, exact, visit, data);
	for (uint32_t i = 0; !result && i < found->count; i++) {
		const char *name = found->files[i].name;

		if (!pattern || strcasestr(name, pattern) ||
		    fnmatch(pattern, name, FNM_CASEFOLD) == 0) {
			matched = true;
			result = visit_file(catalog, &found->files[i], visit, data);
		}
	}
	return matched ? result : group_files_fail_unknown(catalog, found, pattern);
}

int pmctl_list_groups(struct pmctl *ctx, const char *pattern, pmctl_group_fn visit, void *data)
{
	struct catalog *catalog = &ctx->catalog;
	const bool is_path = pattern && group_name_is_path(pattern);
	struct group_files found;
	int result = is_path ? group_files_at(catalog, pattern, &found) :
			       group_files_search(catalog, &found);

	if (!result)
		result = visit_matches(catalog, &found, is_path ? NULL : pattern, visit, data);
	group_files_release(&found);
	return result;
}
