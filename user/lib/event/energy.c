// SPDX-License-Identifier: MIT
/* The energy component: RAPL through the power and power_core PMUs, else through powercap. */
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/event/components.h"
#include "lib/event/pmu.h"

#define POWERCAP_DIRECTORY "/sys/class/powercap"
#define ZONE_NAME_MAX 64

/* The PMU's unit for every event, whatever the hardware's. */
#define JOULES_PER_COUNT 0x1p-32

static void read_name(const struct sysfs *sysfs, const char *zone, size_t length,
		      char name[ZONE_NAME_MAX])
{
	sysfs_read(sysfs, name, ZONE_NAME_MAX, POWERCAP_DIRECTORY "/%.*s/name", (int)length, zone);
}

/* Zones number the dies of each package from 0, while the topology's ids are the host's. */
static int32_t find_die(const struct topology *topology, int32_t package, int32_t place)
{
	struct cpumask cpus, dies = {};

	topology_domain_cpus(topology, PMCTL_SCOPE_PACKAGE, package, &cpus);
	cpumask_for_each(cpu, &cpus)
		cpumask_add(&dies, topology_domain(topology, PMCTL_SCOPE_DIE, cpu));
	cpumask_for_each(die, &dies) {
		if (!place--)
			return die;
	}
	return -1;
}

/* A subzone, intel-rapl:0:1, is where its parent is; the parent's number says nothing. */
static int32_t find_domain(const struct sysfs *sysfs, const struct topology *topology,
			   const char *zone, enum pmctl_scope *scope)
{
	const char *number = strchr(zone, ':');
	char name[ZONE_NAME_MAX];
	int32_t package, die;

	read_name(sysfs, zone, (size_t)(strchrnul(number + 1, ':') - zone), name);
	switch (sscanf(name, "package-%9d-die-%9d", &package, &die)) {
	case 1:
		*scope = PMCTL_SCOPE_PACKAGE;
		return package;
	case 2:
		*scope = PMCTL_SCOPE_DIE;
		return find_die(topology, package, die);
	default:
		*scope = PMCTL_SCOPE_SYSTEM;
		return topology_domain(topology, *scope, cpumask_first(&topology->online));
	}
}

static bool has_domain(const struct event *event, int32_t id)
{
	for (uint32_t i = 0; i < event->instance_count; i++) {
		if (event->instances[i].id == id)
			return true;
	}
	return false;
}

static int add_zone(struct catalog *catalog, const struct topology *topology, const char *zone,
		    struct event *event)
{
	struct pmu_instance instance = {
		.kind = INSTANCE_DEVICE,
		.backend = &powercap_backend,
		.encoding.pmu = "powercap",
	};
	enum pmctl_scope scope;
	char range[32];

	instance.id = find_domain(catalog->sysfs, topology, zone, &scope);
	if (instance.id < 0 || has_domain(event, instance.id) ||
	    (event->instance_count && scope != event->scope))
		return 0;
	topology_domain_cpus(topology, scope, instance.id, &instance.cpus);
	sysfs_read(catalog->sysfs, range, sizeof(range),
		   POWERCAP_DIRECTORY "/%s/max_energy_range_uj", zone);
	if (cpumask_first(&instance.cpus) < 0 || !parse_unsigned(range, &instance.encoding.range) ||
	    snprintf(instance.encoding.path, COUNTER_PATH_MAX,
		     "%s" POWERCAP_DIRECTORY "/%s/energy_uj", catalog->sysfs->root,
		     zone) >= COUNTER_PATH_MAX)
		return 0;
	event->scope = scope;
	return event_add_instance(catalog->diag, event, &instance);
}

/*
 * Adds one instance for each domain that has a zone of this kind ("package", "core",
 * "uncore", "dram" or "psys"), and sets the scope and unit if there is any.
 */
static int zones_add_instances(struct catalog *catalog, const char *kind, struct event *event)
{
	/* Both show the same counters, so the second only fills in what the first lacks. */
	static const char *const drivers[] = { "intel-rapl:", "intel-rapl-mmio:" };
	const struct topology *topology;
	struct directory zones;
	int err = topology_get(catalog->host, &topology);

	if (err)
		return err;
	directory_read(catalog->sysfs, &zones, POWERCAP_DIRECTORY);
	for (size_t driver = 0; driver < ARRAY_SIZE(drivers); driver++) {
		for (uint32_t i = 0; i < zones.count && !err; i++) {
			const char *zone = zones.entries[i]->d_name;
			char name[ZONE_NAME_MAX];

			if (strncmp(zone, drivers[driver], strlen(drivers[driver])))
				continue;
			read_name(catalog->sysfs, zone, strlen(zone), name);
			if (word_is(name, strcspn(name, "-"), kind))
				err = add_zone(catalog, topology, zone, event);
		}
	}
	directory_release(&zones);
	return err || !event->instance_count ? err :
					       event_set_unit(catalog->diag, event, 1e-6, "J");
}

static int add_from_pmu(struct catalog *catalog, const struct box_query *query, struct event *event)
{
	int err = event_set_unit(catalog->diag, event, JOULES_PER_COUNT, "J");

	if (!err)
		err = uncore_add_boxes(catalog, query, event);
	/* The counters run freely. An alias's unit is "Joules". */
	for (uint32_t i = 0; i < event->instance_count; i++)
		event->instances[i].slots = 0;
	return err ? err : event_set_unit(catalog->diag, event, event->scale, "J");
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

static const char *rapl_advice(const struct catalog *catalog)
{
	const enum cpu_vendor vendor = catalog->model->vendor;
	struct encoding unused;

	if ((vendor != VENDOR_INTEL && vendor != VENDOR_AMD) ||
	    pmu_start_encoding(catalog->sysfs, "power", &unused))
		return "";
	return "; outside a virtual machine, root can try 'modprobe rapl'";
}

static int energy_from_row(struct catalog *catalog, const struct event_spec *spec,
			   const struct table_row *row, struct event *event)
{
	const struct box_query query = {
		.pmu = row->pmu,
		.terms = row->encoding,
		.box = -1,
		.likely_scope = row->scope,
		/* Some kernels name a CPU of each die, though all read the package's counter. */
		.scope_is_sure = catalog->model->vendor == VENDOR_AMD &&
				 row->scope == PMCTL_SCOPE_PACKAGE,
	};
	char alias[NAME_MAX + 1];
	int err = 0;

	(void)spec;
	if (catalog->offline_model)
		return add_from_pmu(catalog, &query, event);
	if (pmu_find_alias(catalog->sysfs, row->pmu, row->encoding, alias))
		err = add_from_pmu(catalog, &query, event);
	if (!err)
		err = fall_back(catalog, row, event);
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog->diag, event, NOTE_NO_ENERGY, "there is no %s/%s/%s%s",
				 row->pmu, row->encoding,
				 word_value(row->traits, "zone") ? ", nor its powercap zone" : "",
				 rapl_advice(catalog));
}

/* The row for power/energy-pkg/, and for power/event=2/ as well. */
static const struct table_row *find_row(struct catalog *catalog, const struct event_spec *spec)
{
	const struct event_table *table = catalog->table;
	struct encoding wanted;
	struct alias_unit unit;
	const bool encoded = pmu_start_encoding(catalog->sysfs, spec->pmu, &wanted) &&
			     !pmu_encode(catalog, spec->terms, &wanted, &unit);

	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		struct encoding own;

		if (!nocase_equal(row->pmu, spec->pmu))
			continue;
		if (nocase_equal(row->encoding, spec->terms))
			return row;
		if (encoded && pmu_start_encoding(catalog->sysfs, row->pmu, &own) &&
		    !pmu_encode(catalog, row->encoding, &own, &unit) &&
		    !memcmp(own.config, wanted.config, sizeof(own.config)))
			return row;
	}
	return NULL;
}

static int energy_from_terms(struct catalog *catalog, const struct event_spec *spec,
			     struct event *event)
{
	const struct table_row *row = find_row(catalog, spec);
	const struct box_query query = {
		.pmu = spec->pmu,
		.terms = spec->terms,
		.box = -1,
		.likely_scope = PMCTL_SCOPE_PACKAGE,
	};
	int err;

	if (row) {
		err = event_describe(catalog->diag, event, row);
		return err ? err : energy_from_row(catalog, spec, row, event);
	}
	event->scope = query.likely_scope;
	err = add_from_pmu(catalog, &query, event);
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog->diag, event, NOTE_NO_ENERGY, "the kernel has no PMU %s",
				 spec->pmu);
}

static int energy_check(struct catalog *catalog, const struct component *component,
			char detail[DETAIL_MAX])
{
	struct encoding encoding;
	struct event zones = {};
	const int err = zones_add_instances(catalog, "package", &zones);

	(void)component;
	if (pmu_start_encoding(catalog->sysfs, "power", &encoding))
		append_word(detail, DETAIL_MAX, ", ", "PMU power");
	if (pmu_start_encoding(catalog->sysfs, "power_core", &encoding))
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
