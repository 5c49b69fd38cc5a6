// SPDX-License-Identifier: MIT
/* Listings of components, events and groups, handed over as they are found. */
#include <errno.h>
#include <fnmatch.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/base/notes.h"
#include "lib/event/resolve.h"
#include "lib/group/load.h"
#include "lib/plan/slots.h"
#include "lib/session/probe.h"

struct probe_result {
	bool known;
	enum pmctl_status status;
	note_set notes;
};

struct event_listing {
	struct catalog *catalog;
	const char *pattern;
	pmctl_event_fn visit;
	void *data;
	const struct component *component;
	bool found;
	/* For the tables' core events, by scope and by whether idle cores count them. */
	struct probe_result probes[PMCTL_SCOPE_TOTAL][2];
};

static void copy_lower_case(char copy[EVENT_NAME_MAX], const char *text)
{
	snprintf(copy, EVENT_NAME_MAX, "%s", text);
	for (char *c = copy; *c; c++)
		*c = lower_case(*c);
}

/* A pattern is NULL for all, a wildcard, or a part of the text. */
static bool text_matches(const char *pattern, const char *text)
{
	char wildcard[EVENT_NAME_MAX], lower[EVENT_NAME_MAX];

	if (!pattern)
		return true;
	if (!strpbrk(pattern, "*?["))
		return nocase_holds(text, pattern);
	copy_lower_case(wildcard, pattern);
	copy_lower_case(lower, text);
	return !fnmatch(wildcard, lower, 0);
}

static bool row_matches(const char *pattern, const struct table_row *row)
{
	const struct event_table only = { .count = 1, .rows = (struct table_row *)row };
	size_t length;

	if (text_matches(pattern, row->name) || text_matches(pattern, row->description) ||
	    table_find(&only, pattern, NULL, 0))
		return true;
	for_each_word(word, length, row->aliases) {
		char alias[EVENT_NAME_MAX];

		snprintf(alias, sizeof(alias), "%.*s", (int)length, word);
		if (text_matches(pattern, alias))
			return true;
	}
	return false;
}

static void try_event(struct catalog *catalog, const struct event *event,
		      struct probe_result *probe)
{
	*probe = (struct probe_result){ .known = true, .status = PMCTL_STATUS_UNSUPPORTED };
	if (event->instance_count && !catalog->offline_model)
		probe->status = event_probe(catalog->host, event, &probe->notes);
	probe->notes &= ~event->notes;
}

static int deliver(struct event_listing *listing, const struct event *event,
		   const struct probe_result *probe, const char *aliases, const char *description)
{
	const note_set notes = event->notes | probe->notes;
	char note[DETAIL_MAX];
	const struct pmctl_event_info info = {
		.name = event->name,
		.aliases = aliases,
		.component = listing->component->name,
		.description = description,
		.unit = event->unit,
		.scope = event->scope,
		.status = probe->status,
		.note = note,
	};

	note[0] = '\0';
	for (enum note_id id = 0; id < NOTE_COUNT && notes >> id; id++) {
		if (notes >> id & 1)
			append_word(note, sizeof(note), " ", note_code(id));
	}
	listing->found = true;
	return listing->visit(&info, listing->data);
}

static bool listing_wants(const struct event_listing *listing, const char *name,
			  const char *description)
{
	return text_matches(listing->pattern, name) || text_matches(listing->pattern, description);
}

static int offer_event(const struct event *event, enum pmctl_status status, const char *description,
		       void *data)
{
	const struct probe_result probe = { .known = true, .status = status };

	if (!listing_wants(data, event->name, description))
		return 0;
	return deliver(data, event, &probe, "", description);
}

static int offer_name(const char *name, const char *description, void *data)
{
	struct event_listing *listing = data;
	struct probe_result probe;
	struct event event;
	int err;

	if (!listing_wants(listing, name, description))
		return 0;
	err = event_resolve(listing->catalog, name, NULL, DEVICES_FOUND, &event);
	/* It needs a parameter, or is not an event by itself. */
	if (err == -EINVAL || err == -ENOENT)
		return 0;
	if (err)
		return err;
	try_event(listing->catalog, &event, &probe);
	err = deliver(listing, &event, &probe, "", description);
	event_release(&event);
	return err;
}

/* An event that is worked out from others is as good as the worst of them. */
static int try_derived(struct catalog *catalog, const char *name, struct probe_result *probe)
{
	struct group *group;
	const int err = group_from_events(catalog, name, &group);

	if (err)
		return err;
	*probe = (struct probe_result){ .known = true };
	for (uint32_t i = 0; i < group->event_count; i++) {
		struct probe_result part;

		try_event(catalog, &group->events[i].event, &part);
		if (part.status > probe->status) {
			probe->status = part.status;
			probe->notes = part.notes | group->events[i].event.notes;
		}
	}
	group_free(group);
	return 0;
}

/*
 * A core PMU's driver takes any raw code, so one trial answers for all that are opened in
 * the same way. Every other event, and one for a fixed counter, is tried for itself.
 */
static int offer_row(struct event_listing *listing, const struct table_row *row)
{
	struct probe_result own = {}, *probe = &own;
	struct event event;
	int err = row->backend ?
			  event_resolve(listing->catalog, row->name, NULL, DEVICES_FOUND, &event) :
			  event_of_row(listing->catalog, row, &event);

	if (err)
		return err;
	if (!strcmp(row->pmu, "cpu") && event.instance_count && event.instances[0].slots == 1)
		probe = &listing->probes[event.scope][event.counts_when_idle];
	if (event.formula)
		err = try_derived(listing->catalog, row->name, probe);
	else if (!probe->known)
		try_event(listing->catalog, &event, probe);
	if (!err)
		err = deliver(listing, &event, probe, row->aliases, row->description);
	event_release(&event);
	return err;
}

/* Whether a component is selected, or the pattern is its NAME or starts with "NAME::". */
static bool is_requested(const struct catalog *catalog, uint32_t id, const char *pattern)
{
	const size_t length = pattern ? strcspn(pattern, ":") : 0;

	return catalog->selected >> id & 1 ||
	       (pattern && word_is(pattern, length, catalog->components[id].name));
}

/* Several backends may offer one event. It is listed under the first that is switched on. */
static bool row_is_listed_elsewhere(const struct catalog *catalog, const struct table_row *row)
{
	for (const struct table_row *other = catalog->table->rows; row->backend && other < row;
	     other++) {
		if (other->backend && !strcmp(other->name, row->name) &&
		    catalog_component_is_on(catalog, catalog_row_component(catalog, other)))
			return true;
	}
	return table_row_is_hidden(catalog->table, row);
}

static int list_component(struct event_listing *listing, uint32_t id)
{
	const struct name_visitor visitor = { offer_name, offer_event, listing };
	struct catalog *catalog = listing->catalog;
	const struct component *component = &catalog->components[id];
	int err = 0;

	if (!catalog_component_is_on(catalog, id))
		return 0;
	listing->component = component;
	for (uint32_t i = 0; i < catalog->table->count && !err; i++) {
		const struct table_row *row = &catalog->table->rows[i];

		if (catalog_row_component(catalog, row) == id &&
		    row_matches(listing->pattern, row) && !row_is_listed_elsewhere(catalog, row))
			err = offer_row(listing, row);
	}
	if (err || !component->list)
		return err;
	if (component->on_request ? !is_requested(catalog, id, listing->pattern) :
				    catalog->offline_model != NULL)
		return 0;
	return component->list(catalog, component, &visitor);
}

int pmctl_list_events(struct pmctl *ctx, const char *pattern, pmctl_event_fn visit, void *data)
{
	struct catalog *catalog = &ctx->catalog;
	struct event_listing listing = { .catalog = catalog,
					 .pattern = pattern,
					 .visit = visit,
					 .data = data };
	int err = catalog_load_table(catalog);

	for (uint32_t id = 0; id < catalog->component_count && !err; id++) {
		if (id != COMPONENT_PFM)
			err = list_component(&listing, id);
	}
	/* libpfm4 has thousands, many of them the tables' under other names. */
	if (!err && (catalog->selected || (pattern && !listing.found)))
		err = list_component(&listing, COMPONENT_PFM);
	return err;
}

static int check_component(struct catalog *catalog, uint32_t id, const char *pattern,
			   const char **state, char detail[DETAIL_MAX])
{
	const struct component *component = &catalog->components[id];
	int result;

	if (!catalog_component_is_on(catalog, id)) {
		*state = "disabled";
		return 0;
	}
	if (component->on_request && !is_requested(catalog, id, pattern)) {
		*state = "unknown";
		snprintf(detail, DETAIL_MAX, "loaded only when asked for: pmctl list components %s",
			 component->name);
		return 0;
	}
	if (catalog->offline_model && !component->on_request) {
		*state = "unknown";
		snprintf(detail, DETAIL_MAX, "only the machine itself can tell");
		return 0;
	}
	result = component->check(catalog, component, detail);
	*state = result > 0 ? "available" : "unavailable";
	return result < 0 ? result : 0;
}

int pmctl_list_components(struct pmctl *ctx, const char *pattern, pmctl_component_fn visit,
			  void *data)
{
	struct catalog *catalog = &ctx->catalog;
	int err = catalog_load_model(catalog);

	for (uint32_t id = 0; id < catalog->component_count && !err; id++) {
		const uint32_t selected = catalog->selected;
		char detail[DETAIL_MAX] = "";
		struct pmctl_component_info info = {
			.name = catalog->components[id].name,
			.description = catalog->components[id].description,
			.detail = detail,
		};

		if ((selected && !(selected >> id & 1)) || !text_matches(pattern, info.name))
			continue;
		err = check_component(catalog, id, pattern, &info.state, detail);
		if (!err)
			err = visit(&info, data);
	}
	return err;
}

/* ---- Groups ---- */

/* The public form of a group's events and metrics. Each array has one element to spare. */
struct public_members {
	struct pmctl_group_event *events;
	const struct pmctl_group_event **event_list;
	struct pmctl_group_metric *metrics;
	const struct pmctl_group_metric **metric_list;
};

static enum pmctl_status group_event_status(struct catalog *catalog, const struct event *event)
{
	note_set notes;

	if (!event->instance_count)
		return PMCTL_STATUS_UNSUPPORTED;
	/* Another machine's event, or a GPU that was left asleep, works on no CPU. */
	if (cpumask_first(&event->instances[0].cpus) < 0)
		return PMCTL_STATUS_NOT_COUNTED;
	return event_probe(catalog->host, event, &notes);
}

static void fill_members(struct catalog *catalog, const struct public_members *members,
			 const struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct group_event *entry = &group->events[i];
		const bool explained = entry->unknown || entry->condition == EVENT_IMPOSSIBLE;

		members->events[i] = (struct pmctl_group_event){
			.label = entry->label,
			.name = entry->event.name,
			.error = explained ? entry->event.detail : "",
			.status = group_event_status(catalog, &entry->event),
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
	const struct public_members members = {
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

struct group_listing {
	struct catalog *catalog;
	pmctl_group_fn visit;
	void *data;
	bool found;
};

/*
 * Visits the group if the pattern matches its name or summary. One broken file must not hide the
 * others, so its error is part of the listing.
 */
static int visit_file(struct group_listing *listing, const struct group_file *file,
		      const char *pattern)
{
	struct catalog *catalog = listing->catalog;
	char error[sizeof(catalog->diag->message)] = "";
	struct group *group;
	int result = group_file_load(catalog, file, DEVICES_ASSUMED, &group);

	if (result == -ENOMEM || (result == -ENOENT && !file->rank))
		return result;
	if (result) {
		memcpy(error, catalog->diag->message, sizeof(error));
		group = group_new(file->name, file->origin);
		if (!group)
			return diag_no_memory(catalog->diag);
	}
	result = 0;
	if (text_matches(pattern, group->name) || text_matches(pattern, group->summary)) {
		listing->found = true;
		result = visit_group(catalog, group, error, listing->visit, listing->data);
	}
	group_free(group);
	return result;
}

static int visit_sum(const struct group_listing *listing, const char *name)
{
	struct group *group;
	int result = group_load(listing->catalog, name, &group);

	if (!result)
		result = visit_group(listing->catalog, group, "", listing->visit, listing->data);
	group_free(group);
	return result;
}

static int visit_path(struct group_listing *listing, const char *path)
{
	struct group_files found;
	int result = group_files_at(listing->catalog->diag, path, &found);

	if (!result)
		result = visit_file(listing, &found.files[0], NULL);
	group_files_release(&found);
	return result;
}

static int visit_matches(struct group_listing *listing, const struct group_files *found,
			 const char *pattern)
{
	const struct group_file *exact = pattern ? group_files_find(found, pattern) : NULL;
	int result = 0;

	if (exact)
		return visit_file(listing, exact, NULL);
	if (pattern && group_name_is_sum(found, pattern))
		return visit_sum(listing, pattern);
	if (pattern && group_name_is_path(pattern))
		return visit_path(listing, pattern);
	for (uint32_t i = 0; !result && i < found->count; i++)
		result = visit_file(listing, &found->files[i], pattern);
	if (result || listing->found || !pattern)
		return result;
	return group_files_fail_unknown(listing->catalog, found, pattern);
}

int pmctl_list_groups(struct pmctl *ctx, const char *pattern, pmctl_group_fn visit, void *data)
{
	struct group_listing listing = { .catalog = &ctx->catalog, .visit = visit, .data = data };
	struct group_files found;
	int result = group_files_search(&ctx->catalog, NULL, &found);

	if (!result)
		result = visit_matches(&listing, &found, pattern);
	group_files_release(&found);
	return result;
}
