// SPDX-License-Identifier: MIT
/* From a name to an event: the tables first, then each component that knows more names. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/cpu.h"
#include "lib/event/model.h"
#include "lib/event/pmu.h"
#include "lib/base/data.h"

static void offer_names(struct suggestion *suggestion, const struct table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		size_t length;

		suggestion_offer(suggestion, table->rows[i].name);
		for_each_word(word, length, table->rows[i].aliases) {
			char alias[SUGGESTION_MAX];

			snprintf(alias, sizeof(alias), "%.*s", (int)length, word);
			suggestion_offer(suggestion, alias);
		}
	}
}

struct other_tables {
	struct catalog *catalog;
	const char *name;
	char found[64];
};

static int search_table(const char *file, void *data)
{
	struct other_tables *search = data;
	const size_t length = strcspn(file, ".");
	struct table *table = calloc(1, sizeof(*table));

	if (table && !table_add_file(search->catalog, table, file, length) &&
	    table_find(table, search->name, NULL, 0))
		snprintf(search->found, sizeof(search->found), "%.*s", (int)length, file);
	table_free(table);
	return search->found[0];
}

/* A known event with a modifier that is none, as in "cycles:p". */
static int bad_modifier(struct catalog *catalog, const char *name)
{
	const char *colon = strchr(name, ':');
	char plain[EVENT_NAME_MAX];
	struct request unused;
	uint64_t code;

	if (!colon || colon[1] == ':')
		return 0;
	snprintf(plain, sizeof(plain), "%.*s", (int)(colon - name), name);
	if (!table_find(catalog->table, plain, NULL, 0) && !parse_raw_code(plain, &code))
		return 0;
	return request_parse(catalog, plain, colon, &unused);
}

static int unknown_event(struct catalog *catalog, const char *name)
{
	struct other_tables search = { .catalog = catalog, .name = name };
	const char *model = catalog->model->public.name;
	struct suggestion suggestion;
	char hint[DETAIL_MAX] = "";
	const int err = bad_modifier(catalog, name);

	if (err)
		return err;
	if (catalog->disabled)
		snprintf(hint, sizeof(hint), " (switched off: %s; see PMCTL_DISABLE_COMPONENTS)",
			 catalog->disabled_names);
	if (data_list("events", search_table, &search) > 0)
		return diag_fail(catalog->diag, -ENOENT,
				 "unknown event '%s' on this CPU (%s): it is in the table for %s%s",
				 name, model, search.found, hint);
	suggestion_start(&suggestion, name, strlen(name));
	offer_names(&suggestion, catalog->table);
	if (suggestion.best[0])
		return diag_fail(catalog->diag, -ENOENT, "unknown event '%s'%s; did you mean '%s'?",
				 name, hint, suggestion.best);
	return diag_fail(catalog->diag, -ENOENT,
			 "unknown event '%s'%s; 'pmctl list events' shows the known ones", name,
			 hint);
}

/* pfm only translates names, so selecting it alone must not cut off those that count for it. */
static bool component_may_count(const struct catalog *catalog, enum component_id id)
{
	const bool serves_pfm = id != COMPONENT_NVML && catalog->selected >> COMPONENT_PFM & 1;

	return component_is_on(catalog, id) || (serves_pfm && !(catalog->disabled >> id & 1));
}

static int switched_off(struct catalog *catalog, struct event *event, enum component_id id)
{
	return event_unsupported(catalog, event, NOTE_DISABLED, "the component %s is switched off",
				 component_get(id)->name);
}

int event_add_row(struct catalog *catalog, const struct table_row *row, int32_t box,
		  struct event *event)
{
	const enum component_id id = component_of_pmu(row->pmu);
	const int err = event_describe(catalog, event, row);

	if (err)
		return err;
	if (!component_may_count(catalog, id))
		return switched_off(catalog, event, id);
	return component_get(id)->from_row(catalog, row, box, event);
}

int event_add_terms(struct catalog *catalog, const struct request *request, struct event *event)
{
	const enum component_id id = component_of_pmu(request->pmu);

	if (!component_may_count(catalog, id))
		return switched_off(catalog, event, id);
	if (!component_get(id)->from_terms)
		return diag_fail(catalog->diag, -EINVAL, "%s is not a PMU; its events go by name",
				 request->pmu);
	return component_get(id)->from_terms(catalog, request, event);
}

int event_add_code(struct catalog *catalog, uint32_t type, const uint64_t config[3],
		   struct event *event)
{
	if (!component_may_count(catalog, COMPONENT_CPU))
		return switched_off(catalog, event, COMPONENT_CPU);
	return cpu_add_raw(catalog, type, config, event);
}

static int from_name(struct catalog *catalog, const struct request *request, struct event *event)
{
	for (enum component_id id = 0; id < COMPONENT_COUNT; id++) {
		if (component_get(id)->from_name && component_is_on(catalog, id)) {
			const int err = component_get(id)->from_name(catalog, request, event);

			/* libpfm4 knows "cycles" too, but its complaint about ":p" helps less. */
			if (err == -EINVAL)
				bad_modifier(catalog, request->name);
			if (err != -ENOENT)
				return err;
		}
	}
	return unknown_event(catalog, request->name);
}

static int apply_option(const struct catalog *catalog, const struct counter_option *option,
			struct encoding *encoding)
{
	int err = -ENOENT;
	size_t length;

	/* Another machine's fields cannot be looked up. */
	if (catalog->model->public.foreign && option->terms[0])
		return 0;
	for_each_word(word, length, option->terms) {
		char field[32];

		snprintf(field, sizeof(field), "%.*s", (int)length, word);
		err = pmu_set_field(catalog, field, option->value, encoding);
		if (err != -ENOENT)
			break;
	}
	return err;
}

static int apply_options(struct catalog *catalog, const struct request *request,
			 struct event *event)
{
	for (uint32_t i = 0; i < event->instance_count; i++) {
		for (uint32_t j = 0; j < request->option_count; j++) {
			const struct counter_option *option = &request->options[j];
			struct encoding *encoding = &event->instances[i].encoding;
			const int err = apply_option(catalog, option, encoding);

			if (err == -ERANGE)
				return event_unsupported(catalog, event, NOTE_NO_EVENT,
							 "%s=0x%" PRIx64 " is too large for %s",
							 option->name, option->value,
							 encoding->pmu);
			if (err)
				return event_unsupported(catalog, event, NOTE_NO_EVENT,
							 "the option %s cannot be set on %s events",
							 option->name, encoding->pmu);
		}
	}
	return 0;
}

/* A component may have set a mode; else hardware counts of a thread's own work are user mode. */
static int apply_mode(struct catalog *catalog, const struct request *request, struct event *event)
{
	const enum instance_kind kind = event->instance_count ? event->instances[0].kind :
								INSTANCE_CORE;
	const bool one_mode = request->user != request->kernel;

	if (kind != INSTANCE_CORE && kind != INSTANCE_SOFTWARE) {
		event->mode = MODE_ALL;
		if (one_mode)
			return diag_fail(
				catalog->diag, -EINVAL,
				"%s cannot tell user mode from the kernel: leave out ':%c'",
				event->name, request->user ? 'u' : 'k');
	} else if (one_mode) {
		event->mode = request->user ? MODE_USER : MODE_KERNEL;
	} else if (request->user) {
		event->mode = MODE_USER_KERNEL;
	} else if (event->mode == MODE_ALL && kind == INSTANCE_CORE &&
		   event->scope == PMCTL_SCOPE_THREAD && !event->counts_when_idle) {
		event->mode = MODE_USER;
	}
	return 0;
}

static int finish(struct catalog *catalog, const struct request *request, struct event *event)
{
	char name[2 * EVENT_NAME_MAX];

	if (catalog->model->public.foreign && event->instance_count) {
		event->notes |= NOTE(OTHER_CPU);
		for (uint32_t i = 0; i < event->instance_count; i++)
			event->instances[i].cpus = (struct cpumask){};
	}
	if (request->given_name[0])
		return event_set_name(catalog, event, request->given_name);
	if (!request->suffix[0])
		return 0;
	snprintf(name, sizeof(name), "%s%s", event->name, request->suffix);
	return event_set_name(catalog, event, name);
}

static int find_instances(struct catalog *catalog, const struct request *request,
			  const struct table_row *row, struct event *event)
{
	uint64_t config[3] = {};

	if (row)
		return event_add_row(catalog, row, request->box, event);
	if (request->pmu[0])
		return event_add_terms(catalog, request, event);
	if (parse_raw_code(request->name, &config[0]))
		return event_add_code(catalog, ANY_CORE_TYPE, config, event);
	return from_name(catalog, request, event);
}

static int resolve(struct catalog *catalog, const struct request *request,
		   const struct table_row *row, const char *spelling, struct event *event)
{
	int err = event_set_name(catalog, event, spelling);

	if (!err)
		err = event_set_unit(catalog, event, 1, "");
	if (!err)
		err = find_instances(catalog, request, row, event);
	if (!err)
		err = apply_options(catalog, request, event);
	if (!err && (!row || request->option_count))
		err = cpu_classify(catalog, event);
	if (!err)
		err = apply_mode(catalog, request, event);
	if (!err)
		err = finish(catalog, request, event);
	if (err)
		event_release(event);
	return err;
}

int event_of_row(struct catalog *catalog, const struct table_row *row, struct event *event)
{
	static const struct request plain = { .box = -1 };

	*event = (struct event){};
	return resolve(catalog, &plain, row, row->name, event);
}

int event_resolve(struct catalog *catalog, const char *name, const char *label, struct event *event)
{
	const struct table_row *row;
	char spelling[EVENT_NAME_MAX];
	struct request request;
	int err = catalog_start(catalog);

	*event = (struct event){};
	if (!err)
		err = table_load(catalog);
	if (!err)
		err = request_parse(catalog, name, label, &request);
	if (err)
		return err;
	row = table_find(catalog->table, request.name, spelling, sizeof(spelling));
	return resolve(catalog, &request, row, row ? spelling : request.name, event);
}
