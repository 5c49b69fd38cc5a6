// SPDX-License-Identifier: MIT
/* The tables are asked first, then each component that knows more names. */
#include "lib/event/resolve.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/data.h"
#include "lib/base/suggest.h"
#include "lib/base/tsv.h"
#include "lib/event/components.h"
#include "lib/event/pmu.h"

static void offer_names(struct suggestion *suggestion, const struct event_table *table)
{
	for (uint32_t i = 0; i < table->count; i++) {
		size_t length;

		suggestion_offer_quantity(suggestion, table->rows[i].name);
		for_each_word(word, length, table->rows[i].aliases) {
			char alias[SUGGESTION_MAX];

			snprintf(alias, sizeof(alias), "%.*s", (int)length, word);
			suggestion_offer_quantity(suggestion, alias);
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
	struct event_table *table = calloc(1, sizeof(*table));

	if (table && !table_add_file(search->catalog->diag, table, file, length) &&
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
	struct event_spec unused;
	uint64_t code;

	if (!colon || colon[1] == ':')
		return 0;
	snprintf(plain, sizeof(plain), "%.*s", (int)(colon - name), name);
	if (!table_find(catalog->table, plain, NULL, 0) && !parse_raw_code(plain, &code))
		return 0;
	return event_spec_parse(catalog->diag, plain, colon, MODIFIERS_PERF, &unused);
}

/* What a preset counts differs from CPU to CPU, so it is pointed to an event but never taken. */
static int fail_preset(struct diag *diag, const char *name)
{
	char *fields[2];
	struct tsv tsv;
	int more = tsv_open(diag, "papi-presets.tsv", &tsv);

	if (more)
		return more;
	do
		more = tsv_next(diag, &tsv, fields, ARRAY_SIZE(fields));
	while (more > 0 && !word_in_list(name, strlen(name), fields[0]));
	if (more >= 0)
		more = diag_fail(diag, -ENOENT, "unknown event '%s': for this preset of PAPI, %s",
				 name, more ? fields[1] : "look through 'pmctl list events'");
	free(tsv.text);
	return more;
}

static int unknown_event(struct catalog *catalog, const char *name)
{
	struct other_tables search = { .catalog = catalog, .name = name };
	const char *model = catalog->model->name;
	struct suggestion suggestion;
	char hint[2 * DETAIL_MAX] = "";
	const int err = bad_modifier(catalog, name);

	if (err)
		return err;
	if (catalog->disabled)
		snprintf(hint, sizeof(hint), " (switched off: %s; see PMCTL_DISABLE_COMPONENTS)",
			 catalog->disabled_names);
	if (nocase_starts(name, "PAPI_"))
		return fail_preset(catalog->diag, name);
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
static bool component_may_count(const struct catalog *catalog, uint32_t id)
{
	const bool serves_pfm = id < COMPONENT_PFM && catalog->selected >> COMPONENT_PFM & 1;

	return catalog_component_is_on(catalog, id) ||
	       (serves_pfm && !(catalog->disabled >> id & 1));
}

static int switched_off(struct catalog *catalog, struct event *event, uint32_t id)
{
	return event_unsupported(catalog->diag, event, NOTE_DISABLED,
				 "the component %s is switched off", catalog->components[id].name);
}

static int from_row(struct catalog *catalog, const struct event_spec *spec,
		    const struct table_row *row, struct event *event)
{
	const uint32_t id = catalog_row_component(catalog, row);
	const int err = event_describe(catalog->diag, event, row);

	if (err)
		return err;
	if (!strcmp(row->pmu, "none"))
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT, "%s",
					 row->description);
	if (!strcmp(row->pmu, "formula")) {
		if (spec->kernel || spec->option_count)
			return diag_fail(catalog->diag, -EINVAL,
					 "%s is worked out as %s; give modifiers to its parts",
					 row->name, row->encoding);
		event->formula = row->encoding;
		return 0;
	}
	if (!component_may_count(catalog, id))
		return switched_off(catalog, event, id);
	return catalog->components[id].from_row(catalog, spec, row, event);
}

/*
 * Several backends may offer one name, in one unit and scope. The event has the instances of
 * them all; if there are none, the first backend says why.
 */
static int from_backends(struct catalog *catalog, const struct event_spec *spec,
			 const struct table_row *first, struct event *event)
{
	const struct table_row *const end = catalog->table->rows + catalog->table->count;
	int err = event_describe(catalog->diag, event, first);

	for (const struct table_row *row = first; !err && row < end; row++) {
		const uint32_t id = catalog_row_component(catalog, row);

		if (!strcmp(row->name, first->name) && component_may_count(catalog, id))
			err = catalog->components[id].from_row(catalog, spec, row, event);
	}
	if (err)
		return err;
	if (!event->instance_count)
		return from_row(catalog, spec, first, event);
	free(event->detail);
	event->detail = NULL;
	event->notes = 0;
	return 0;
}

static int from_terms(struct catalog *catalog, const struct event_spec *spec, struct event *event)
{
	const enum component_id id = pmu_component(spec->pmu);

	for (uint32_t i = COMPONENT_FIRST_BACKEND; i < catalog->component_count; i++) {
		if (nocase_equal(spec->pmu, catalog->components[i].name))
			return diag_fail(catalog->diag, -EINVAL,
					 "%s is not a PMU; its events go by name", spec->pmu);
	}
	if (!component_may_count(catalog, id))
		return switched_off(catalog, event, id);
	return catalog->components[id].from_terms(catalog, spec, event);
}

/* The forms that need no search: a table's name, PMU/TERMS/ and a raw code. Else -ENOENT. */
static int from_plain_form(struct catalog *catalog, const struct event_spec *spec,
			   struct event *event)
{
	const struct table_row *row = table_find(catalog->table, spec->name, NULL, 0);

	if (row && row->backend)
		return from_backends(catalog, spec, row, event);
	if (row)
		return from_row(catalog, spec, row, event);
	if (spec->pmu[0])
		return from_terms(catalog, spec, event);
	if (!spec->raw)
		return -ENOENT;
	if (!component_may_count(catalog, COMPONENT_CPU))
		return switched_off(catalog, event, COMPONENT_CPU);
	return cpu_add_code(catalog, &spec->code, event);
}

static int from_pfm(struct catalog *catalog, const struct event_spec *spec, struct event *event)
{
	struct event_spec plain = *spec;
	const int result = pfm_translate(catalog, &plain, event);

	/* libpfm4 knows "cycles" too, but its complaint about a modifier helps less. */
	if (result == -EINVAL)
		bad_modifier(catalog, spec->name);
	return result > 0 ? from_plain_form(catalog, &plain, event) : result;
}

static int find_instances(struct catalog *catalog, const struct event_spec *spec,
			  struct event *event)
{
	int err = from_plain_form(catalog, spec, event);

	for (uint32_t id = 0; err == -ENOENT && id < catalog->component_count; id++) {
		const struct component *component = &catalog->components[id];

		if (component->from_name && catalog_component_is_on(catalog, id))
			err = component->from_name(catalog, spec, event);
		else if (component->on_request &&
			 word_is(spec->name, strcspn(spec->name, ":"), component->name))
			err = switched_off(catalog, event, id);
	}
	if (err == -ENOENT && catalog_component_is_on(catalog, COMPONENT_PFM))
		err = from_pfm(catalog, spec, event);
	return err == -ENOENT ? unknown_event(catalog, spec->name) : err;
}

static int apply_option(const struct catalog *catalog, const struct counter_option *option,
			struct encoding *encoding)
{
	int err = -ENOENT;
	size_t length;

	/* Another machine's fields cannot be looked up. */
	if (catalog->offline_model && option->terms[0])
		return 0;
	for_each_word(word, length, option->terms) {
		char field[32];

		snprintf(field, sizeof(field), "%.*s", (int)length, word);
		err = pmu_set_field(catalog->sysfs, field, option->value, encoding);
		if (err != -ENOENT)
			break;
	}
	return err;
}

static int apply_options(struct catalog *catalog, const struct event_spec *spec,
			 struct event *event)
{
	for (uint32_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].encoding.config[0] == INTEL_NEVER)
			continue;
		for (uint32_t j = 0; j < spec->option_count; j++) {
			const struct counter_option *option = &spec->options[j];
			struct encoding *encoding = &event->instances[i].encoding;
			const int err = apply_option(catalog, option, encoding);

			if (err == -ERANGE)
				return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
							 "%s=0x%" PRIx64 " is too large for %s",
							 option->name, option->value,
							 encoding->pmu);
			if (err)
				return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
							 "the option %s cannot be set on %s events",
							 option->name, encoding->pmu);
		}
	}
	return 0;
}

/* A component may have set a mode; else hardware counts of a thread's own work are user mode. */
static int apply_mode(struct diag *diag, const struct event_spec *spec, struct event *event)
{
	const enum instance_kind kind = event->instance_count ? event->instances[0].kind :
								INSTANCE_CORE;
	const bool one_mode = spec->user != spec->kernel;

	if (kind != INSTANCE_CORE && kind != INSTANCE_SOFTWARE) {
		event->mode = MODE_ALL;
		if (one_mode)
			return diag_fail(
				diag, -EINVAL,
				"%s cannot tell user mode from the kernel: leave out ':%c'",
				event->name, spec->user ? 'u' : 'k');
	} else if (one_mode) {
		event->mode = spec->user ? MODE_USER : MODE_KERNEL;
	} else if (spec->user) {
		event->mode = MODE_USER_KERNEL;
	} else if (event->mode == MODE_ALL && kind == INSTANCE_CORE &&
		   event->scope == PMCTL_SCOPE_THREAD && !event->counts_when_idle) {
		event->mode = MODE_USER;
	}
	return 0;
}

static int finish(struct catalog *catalog, const struct event_spec *spec, struct event *event)
{
	char name[2 * EVENT_NAME_MAX];

	if (catalog->offline_model && event->instance_count) {
		event->notes |= NOTE(OTHER_CPU);
		for (uint32_t i = 0; i < event->instance_count; i++)
			event->instances[i].cpus = (struct cpumask){};
	}
	if (spec->given_name[0])
		return event_set_name(catalog->diag, event, spec->given_name);
	if (!spec->suffix[0])
		return 0;
	snprintf(name, sizeof(name), "%s%s", event->name, spec->suffix);
	return event_set_name(catalog->diag, event, name);
}

/* With a row, the event is that row's alone, whatever else has its name. */
static int resolve(struct catalog *catalog, const struct event_spec *spec,
		   const struct table_row *row, struct event *event)
{
	char spelling[EVENT_NAME_MAX];
	const bool in_table = row ||
			      table_find(catalog->table, spec->name, spelling, sizeof(spelling));
	int err = event_set_name(catalog->diag, event, in_table && !row ? spelling : spec->name);

	if (!err)
		err = event_set_unit(catalog->diag, event, 1, "");
	if (!err && row)
		err = from_row(catalog, spec, row, event);
	else if (!err)
		err = find_instances(catalog, spec, event);
	if (!err)
		err = apply_options(catalog, spec, event);
	if (!err && (!in_table || spec->option_count))
		err = cpu_classify(catalog, event);
	if (!err)
		err = apply_mode(catalog->diag, spec, event);
	if (!err && spec->refused_modifier)
		err = event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					"pmctl cannot count with perf's modifier '%c'",
					spec->refused_modifier);
	if (!err)
		err = finish(catalog, spec, event);
	if (err)
		event_release(event);
	return err;
}

int event_of_row(struct catalog *catalog, const struct table_row *row, struct event *event)
{
	struct event_spec spec = { .box = -1 };

	*event = (struct event){};
	snprintf(spec.name, sizeof(spec.name), "%s", row->name);
	return resolve(catalog, &spec, row, event);
}

int event_resolve(struct catalog *catalog, const char *name, const char *label,
		  enum device_search devices, struct event *event)
{
	struct event_spec spec, whole;
	bool known;
	int err = catalog_load_table(catalog);

	*event = (struct event){};
	if (err)
		return err;
	err = event_spec_parse(catalog->diag, name, label, MODIFIERS_PERF, &spec);
	if (err)
		return err;
	spec.devices = devices;
	known = spec.pmu[0] || spec.raw || table_find(catalog->table, spec.name, NULL, 0);
	if (spec.had_empty_terms && !known)
		return event_spec_fail_form(catalog->diag, name);

	/* In libpfm4's LLC_VICTIMS:S, the last letter is a part of the name. */
	if (spec.has_perf_modifiers && !known &&
	    !event_spec_parse(catalog->diag, name, label, MODIFIERS_MODES, &whole)) {
		whole.devices = devices;
		if (!resolve(catalog, &whole, NULL, event))
			return 0;
	}
	return resolve(catalog, &spec, NULL, event);
}
