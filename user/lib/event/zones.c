// SPDX-License-Identifier: MIT
#include "lib/event/zones.h"

#include <string.h>

#include "lib/event/catalog.h"
#include "lib/event/pmu.h"
#include "lib/topology/topology.h"

#define POWERCAP_DIRECTORY "/sys/class/powercap"
#define ZONE_NAME_MAX 64

static void read_name(const struct catalog *catalog, const char *zone, size_t length,
		      char name[ZONE_NAME_MAX])
{
	sysfs_read(catalog->sysfs, name, ZONE_NAME_MAX, POWERCAP_DIRECTORY "/%.*s/name",
		   (int)length, zone);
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
static int32_t find_domain(const struct catalog *catalog, const struct topology *topology,
			   const char *zone, enum pmctl_scope *scope)
{
	const char *number = strchr(zone, ':');
	char name[ZONE_NAME_MAX];
	int32_t package, die;

	read_name(catalog, zone, (size_t)(strchrnul(number + 1, ':') - zone), name);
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

	instance.id = find_domain(catalog, topology, zone, &scope);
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
	return event_add_instance(catalog, event, &instance);
}

int zones_add_instances(struct catalog *catalog, const char *kind, struct event *event)
{
	/* Both show the same counters, so the second only fills in what the first lacks. */
	static const char *const drivers[] = { "intel-rapl:", "intel-rapl-mmio:" };
	const struct topology *topology;
	struct directory zones;
	int err = topology_get(catalog->host, &topology);

	if (err)
		return err;
	directory_read(catalog, &zones, POWERCAP_DIRECTORY);
	for (size_t driver = 0; driver < ARRAY_SIZE(drivers); driver++) {
		for (uint32_t i = 0; i < zones.count && !err; i++) {
			const char *zone = zones.entries[i]->d_name;
			char name[ZONE_NAME_MAX];

			if (strncmp(zone, drivers[driver], strlen(drivers[driver])))
				continue;
			read_name(catalog, zone, strlen(zone), name);
			if (word_is(name, strcspn(name, "-"), kind))
				err = add_zone(catalog, topology, zone, event);
		}
	}
	directory_release(&zones);
	return err || !event->instance_count ? err : event_set_unit(catalog, event, 1e-6, "J");
}
