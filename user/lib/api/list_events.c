// SPDX-License-Identifier: MIT
/* Listings of components and events, handed over as they are found. */
#include <errno.h>
#include <fnmatch.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/event/catalog.h"
#include "lib/event/model.h"
#include "lib/base/names.h"
#include "lib/session/probe.h"

struct verdict {
	bool known;
	enum pmctl_status status;
	note_set notes;
};

struct listing {
	struct catalog *catalog;
	const char *pattern;
	pmctl_event_fn visit;
	void *data;
	const struct component *component;
	bool found;
	/* For the tables' core events, by scope and by whether idle cores count them. */
	struct verdict verdicts[PMCTL_SCOPE_TOTAL][2];
};

static bool name_matches(const char *pattern, const char *name)
{
	if (!pattern)
		return true;
	if (strpbrk(pattern, "*?["))
		return !fnmatch(pattern, name, FNM_CASEFOLD);
	return strcasestr(name, pattern);
}

static bool row_matches(const char *pattern, const struct table_row *row)
{
	const struct table only = { .count = 1, .rows = (struct table_row *)row };
	size_t length;

	if (name_matches(pattern, row->name) || table_find(&only, pattern, NULL, 0))
		return true;
	for_each_word(word, length, row->aliases) {
		char alias[EVENT_NAME_MAX];

		snprintf(alias, sizeof(alias), "%.*s", (int)length, word);
		if (name_matches(pattern, alias))
			return true;
	}
	return false;
}

static void judge(struct catalog *catalog, const struct event *event, struct verdict *verdict)
{
	*verdict = (struct verdict){ .known = true, .status = PMCTL_STATUS_UNSUPPORTED };
	if (event->instance_count && !catalog->model->public.foreign)
		verdict->status = event_probe(catalog->host, event, &verdict->notes);
	verdict->notes &= ~event->notes;
}

static int deliver(struct listing *listing, const struct event *event,
		   const struct verdict *verdict, const char *aliases, const char *description)
{
	const note_set notes = event->notes | verdict->notes;
	char note[DETAIL_MAX];
	const struct pmctl_event_info info = {
		.name = event->name,
		.aliases = aliases,
		.component = listing->component->name,
		.description = description,
		.unit = event->unit,
		.scope = event->scope,
		.status = verdict->status,
		.note = note,
	};

	note[0] = '\0';
	for (enum note_id cause = 0; cause < NOTE_COUNT && notes >> cause; cause++) {
		if (notes >> cause & 1)
			append_word(note, sizeof(note), " ", note_code(cause));
	}
	listing->found = true;
	return listing->visit(&info, listing->data);
}

int listing_offer(struct listing *listing, const char *name, const char *description)
{
	struct verdict verdict;
	struct event event;
	int err;

	if (!name_matches(listing->pattern, name))
		return 0;
	err = event_resolve(listing->catalog, name, NULL, &event);
	/* It needs a parameter, or is not an event by itself. */
	if (err == -EINVAL || err == -ENOENT)
		return 0;
	if (err)
		return err;
	judge(listing->catalog, &event, &verdict);
	err = deliver(listing, &event, &verdict, "", description);
	event_release(&event);
	return err;
}

/*
 * A core PMU's driver takes any raw code, so one trial answers for all that are opened in
 * the same way. Every other event, and one for a fixed counter, is tried for itself.
 */
static int offer_row(struct listing *listing, const struct table_row *row)
{
	struct verdict own = {}, *verdict = &own;
	struct event event;
	int err = event_of_row(listing->catalog, row, &event);

	if (err)
		return err;
	if (!strcmp(row->pmu, "cpu") && event.instance_count && event.instances[0].slots == 1)
		verdict = &listing->verdicts[event.scope][event.counts_when_idle];
	if (!verdict->known)
		judge(listing->catalog, &event, verdict);
	err = deliver(listing, &event, verdict, row->aliases, row->description);
	event_release(&event);
	return err;
}

static int list_component(struct listing *listing, enum component_id id)
{
	const struct catalog *catalog = listing->catalog;
	int err = 0;

	if (!component_is_on(listing->catalog, id))
		return 0;
	listing->component = component_get(id);
	for (uint32_t i = 0; i < catalog->table->count && !err; i++) {
		const struct table_row *row = &catalog->table->rows[i];

		if (component_of_pmu(row->pmu) == id && row_matches(listing->pattern, row) &&
		    !table_row_is_hidden(catalog->table, row))
			err = offer_row(listing, row);
	}
	if (err || !listing->component->list || catalog->model->public.foreign)
		return err;
	return listing->component->list(listing->catalog, listing);
}

int pmctl_list_events(struct pmctl *ctx, const char *pattern, pmctl_event_fn visit, void *data)
{
	struct catalog *catalog = &ctx->catalog;
	struct listing listing = { .catalog = catalog,
				   .pattern = pattern,
				   .visit = visit,
				   .data = data };
	int err = catalog_start(catalog);

	if (!err)
		err = table_load(catalog);
	for (enum component_id id = 0; id < COMPONENT_COUNT && !err; id++) {
		if (id != COMPONENT_PFM)
			err = list_component(&listing, id);
	}
	/* libpfm4 has thousands, many of them the tables' under other names. */
	if (!err && (catalog->selected || (pattern && !listing.found)))
		err = list_component(&listing, COMPONENT_PFM);
	return err;
}

static int check_component(struct catalog *catalog, enum component_id id, const char **state,
			   char detail[DETAIL_MAX])
{
	int result;

	if (!component_is_on(catalog, id)) {
		*state = "disabled";
		return 0;
	}
	if (catalog->model->public.foreign) {
		*state = "unknown";
		snprintf(detail, DETAIL_MAX, "only the machine itself can tell");
		return 0;
	}
	result = component_get(id)->check(catalog, detail);
	*state = result > 0 ? "available" : "unavailable";
	return result < 0 ? result : 0;
}

int pmctl_list_components(struct pmctl *ctx, const char *pattern, pmctl_component_fn visit,
			  void *data)
{
	struct catalog *catalog = &ctx->catalog;
	int err = catalog_start(catalog);

	if (!err)
		err = model_load(catalog);
	for (enum component_id id = 0; id < COMPONENT_COUNT && !err; id++) {
		const uint32_t selected = catalog->selected;
		char detail[DETAIL_MAX] = "";
		struct pmctl_component_info info = {
			.name = component_get(id)->name,
			.description = component_get(id)->description,
			.detail = detail,
		};

		if ((selected && !(selected >> id & 1)) || !name_matches(pattern, info.name))
			continue;
		err = check_component(catalog, id, &info.state, detail);
		if (!err)
			err = visit(&info, data);
	}
	return err;
}
