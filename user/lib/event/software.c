// SPDX-License-Identifier: MIT
/* The software component: what the kernel counts without a PMU. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdio.h>

#include "lib/event/components.h"
#include "lib/event/pmu.h"

static int add_software(struct catalog *catalog, const char *terms, struct event *event)
{
	struct pmu_instance instance = {
		.kind = INSTANCE_SOFTWARE,
		.encoding = { .pmu = "software", .type = PERF_TYPE_SOFTWARE },
		.id = -1,
	};
	const struct topology *topology;
	struct alias_unit unit;
	int err = topology_get(catalog->host, &topology);

	if (err)
		return err;
	instance.cpus = topology->present;
	if (!parse_unsigned(terms, &instance.encoding.config[0]))
		err = pmu_encode(catalog, terms, &instance.encoding, &unit);
	return err ? err : event_add_instance(catalog->diag, event, &instance);
}

static void set_mode(const struct table_row *row, struct event *event)
{
	/* Narrowed to user mode, it would count nothing and look like a real zero. */
	if (word_value(row->traits, "kernel"))
		event->mode = MODE_USER_KERNEL;
}

static int software_from_row(struct catalog *catalog, const struct event_spec *spec,
			     const struct table_row *row, struct event *event)
{
	(void)spec;
	set_mode(row, event);
	return add_software(catalog, row->encoding, event);
}

static int software_from_terms(struct catalog *catalog, const struct event_spec *spec,
			       struct event *event)
{
	const struct table_row *row = table_find(catalog->table, spec->terms, NULL, 0);
	const bool named = row && !strcmp(row->pmu, "software");
	const int err = add_software(catalog, named ? row->encoding : spec->terms, event);

	if (err)
		return err;
	row = table_find_code(catalog->table, "software", event->instances[0].encoding.config[0]);
	if (!row)
		return 0;
	set_mode(row, event);
	return event_describe(catalog->diag, event, row);
}

static int software_check(struct catalog *catalog, const struct component *component,
			  char detail[DETAIL_MAX])
{
	struct encoding encoding;

	(void)component;
	if (pmu_start_encoding(catalog->sysfs, "software", &encoding))
		return 1;
	snprintf(detail, DETAIL_MAX, "the kernel has no perf events");
	return 0;
}

const struct component software_component = {
	.name = "software",
	.description = "The kernel's own counts: time, page faults, context switches",
	.from_row = software_from_row,
	.from_terms = software_from_terms,
	.check = software_check,
};
