// SPDX-License-Identifier: MIT
/* The energy component: RAPL through the power and power_core PMUs, else through powercap. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/event/boxes.h"
#include "lib/event/catalog.h"
#include "lib/event/model.h"
#include "lib/event/pmu.h"
#include "lib/event/zones.h"
#include "lib/topology/topology.h"

/* The driver's unit for every event, whatever the hardware's. */
#define JOULES_PER_COUNT 0x1p-32

static int add_from_pmu(struct catalog *catalog, const struct box_query *query, struct event *event)
{
	int err = event_set_unit(catalog, event, JOULES_PER_COUNT, "J");

	if (!err)
		err = boxes_add_instances(catalog, query, event);
	/* The counters run freely. An alias's unit is "Joules". */
	for (uint32_t i = 0; i < event->instance_count; i++)
		event->instances[i].slots = 0;
	return err ? err : event_set_unit(catalog, event, event->scale, "J");
}

/* Only root may read the files of most kernels. */
static bool is_readable(const struct event *powercap)
{
	return !faccessat(AT_FDCWD, powercap->instances[0].encoding.path, R_OK, AT_EACCESS);
}

static int fall_back(struct catalog *catalog, const struct table_row *row, struct event *event)
{
	const char *trait = word_value(row->traits, "zone");
	const struct topology *topology;
	struct event powercap = {};
	char kind[32];
	int err;

	if (!trait)
		return 0;
	err = topology_get(catalog->host, &topology);
	if (err)
		return err;
	snprintf(kind, sizeof(kind), "%.*s", (int)strcspn(trait, " "), trait);
	/* AMD's zone of that name holds the energy of a single core. */
	if (topology->identity.vendor == VENDOR_AMD && !strcmp(kind, "core"))
		return 0;
	err = zones_add_instances(catalog, kind, &powercap);
	if (err || !powercap.instance_count || (event->instance_count && !is_readable(&powercap))) {
		event_release(&powercap);
		return err;
	}
	event->fallback = malloc(sizeof(powercap));
	if (!event->fallback) {
		event_release(&powercap);
		return diag_no_memory(catalog->diag);
	}
	*event->fallback = powercap;
	if (!event->instance_count)
		event_use_fallback(event);
	return 0;
}

static int energy_from_row(struct catalog *catalog, const struct table_row *row, int32_t box,
			   struct event *event)
{
	const struct box_query query = {
		.pmu = row->pmu,
		.terms = row->encoding,
		.box = -1,
		.likely_scope = row->scope,
	};
	char alias[NAME_MAX + 1];
	int err = 0;

	(void)box;
	if (catalog->model->public.foreign)
		return add_from_pmu(catalog, &query, event);
	if (pmu_find_alias(catalog, row->pmu, row->encoding, alias))
		err = add_from_pmu(catalog, &query, event);
	if (!err)
		err = fall_back(catalog, row, event);
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog, event, NOTE_NO_ENERGY, "there is no %s/%s/%s", row->pmu,
				 row->encoding,
				 word_value(row->traits, "zone") ? ", nor its powercap zone" : "");
}

/* The row for power/energy-pkg/, and for power/event=2/ as well. */
static const struct table_row *find_row(struct catalog *catalog, const struct request *request)
{
	const struct table *table = catalog->table;
	struct encoding wanted;
	struct alias_unit unit;
	const bool encoded = pmu_start_encoding(catalog, request->pmu, &wanted) &&
			     !pmu_encode(catalog, request->terms, &wanted, &unit);

	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		struct encoding own;

		if (strcasecmp(row->pmu, request->pmu))
			continue;
		if (!strcasecmp(row->encoding, request->terms))
			return row;
		if (encoded && pmu_start_encoding(catalog, row->pmu, &own) &&
		    !pmu_encode(catalog, row->encoding, &own, &unit) &&
		    !memcmp(own.config, wanted.config, sizeof(own.config)))
			return row;
	}
	return NULL;
}

static int energy_from_terms(struct catalog *catalog, const struct request *request,
			     struct event *event)
{
	const struct table_row *row = find_row(catalog, request);
	const struct box_query query = {
		.pmu = request->pmu,
		.terms = request->terms,
		.box = -1,
		.likely_scope = PMCTL_SCOPE_PACKAGE,
	};
	int err;

	if (row) {
		err = event_describe(catalog, event, row);
		return err ? err : energy_from_row(catalog, row, -1, event);
	}
	event->scope = query.likely_scope;
	err = add_from_pmu(catalog, &query, event);
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog, event, NOTE_NO_ENERGY, "the kernel has no PMU %s",
				 request->pmu);
}

static int energy_check(struct catalog *catalog, char detail[DETAIL_MAX])
{
	struct encoding encoding;
	struct event zones = {};
	const int err = zones_add_instances(catalog, "package", &zones);

	if (pmu_start_encoding(catalog, "power", &encoding))
		append_word(detail, DETAIL_MAX, ", ", "PMU power");
	if (pmu_start_encoding(catalog, "power_core", &encoding))
		append_word(detail, DETAIL_MAX, ", ", "PMU power_core");
	if (zones.instance_count)
		append_word(detail, DETAIL_MAX, ", ", "powercap");
	event_release(&zones);
	if (err || detail[0])
		return err ? err : 1;
	snprintf(detail, DETAIL_MAX, "the kernel has neither the PMU power nor powercap zones");
	return 0;
}

const struct component energy_component = {
	.name = "energy",
	.description = "RAPL on Intel and AMD; the A64FX's energy events are in cpu",
	.from_row = energy_from_row,
	.from_terms = energy_from_terms,
	.check = energy_check,
};
