// SPDX-License-Identifier: MIT
/*
 * A PMU's cpumask has one CPU for each hardware instance. The scope is the one whose
 * domains those CPUs stand for, so it follows the machine and not the model's name.
 */
#include "lib/event/boxes.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/catalog.h"
#include "lib/event/model.h"
#include "lib/event/pmu.h"
#include "lib/topology/topology.h"

struct box {
	struct encoding encoding;
	struct cpumask owners;
	bool per_thread; /* it has no cpumask, as the msr PMU */
};

/* All the boxes of one kind, also where only one is asked for: together they cover the machine. */
struct family {
	const struct topology *topology;
	char name[PMU_NAME_MAX];
	uint32_t count;
	struct box *boxes;
	enum pmctl_scope scope;
	bool by_node; /* only NUMA nodes tell the instances apart */
};

bool box_has_name(const char *pmu, const char *name)
{
	static const char prefix[] = "uncore_";

	if (!strcasecmp(pmu, name) || word_is(pmu, pmu_family_length(pmu), name))
		return true;
	return !strncmp(pmu, prefix, strlen(prefix)) && box_has_name(pmu + strlen(prefix), name);
}

static int load_family(struct catalog *catalog, const char *wanted, struct family *family)
{
	const struct directory *names = pmu_names(catalog);

	if (!names)
		return -ENOMEM;
	for (uint32_t i = 0; i < names->count && !family->name[0]; i++) {
		const char *name = names->entries[i]->d_name;

		if (box_has_name(name, wanted))
			snprintf(family->name, sizeof(family->name), "%.*s",
				 (int)pmu_family_length(name), name);
	}
	for (uint32_t i = 0; i < names->count && family->name[0]; i++) {
		const char *name = names->entries[i]->d_name;
		struct box box = {}, *boxes;

		if (!word_is(name, pmu_family_length(name), family->name) ||
		    !pmu_start_encoding(catalog, name, &box.encoding))
			continue;
		box.per_thread = !pmu_read_cpus(catalog, name, "cpumask", &box.owners);
		boxes = reallocarray(family->boxes, family->count + 1, sizeof(*boxes));
		if (!boxes)
			return diag_no_memory(catalog->diag);
		family->boxes = boxes;
		boxes[family->count++] = box;
	}
	return topology_get(catalog->host, &family->topology);
}

static int32_t domain_of(const struct family *family, int32_t cpu)
{
	if (!cpumask_has(&family->topology->present, cpu))
		return -1;
	if (family->by_node)
		return family->topology->cpus[cpu].node;
	return topology_domain(family->topology, family->scope, cpu);
}

static void domain_cpus(const struct family *family, int32_t id, struct cpumask *cpus)
{
	*cpus = (struct cpumask){};
	cpumask_for_each(cpu, &family->topology->online) {
		if (domain_of(family, cpu) == id)
			cpumask_add(cpus, cpu);
	}
}

/*
 * No box has two instances in one domain, and no domain is without one. This goes by the
 * domains' CPUs, since firmware's ids can be too large for a mask.
 */
static bool scope_fits(const struct family *family)
{
	struct cpumask left = family->topology->online;

	for (uint32_t i = 0; i < family->count; i++) {
		struct cpumask seen = {}, cpus;

		cpumask_for_each(cpu, &family->boxes[i].owners) {
			const int32_t id = domain_of(family, cpu);

			if (id < 0 || cpumask_has(&seen, cpu))
				return false;
			domain_cpus(family, id, &cpus);
			cpumask_or(&seen, &seen, &cpus);
		}
		cpumask_and_not(&left, &left, &seen);
	}
	return cpumask_first(&left) < 0;
}

static void choose_scope(struct family *family, enum pmctl_scope likely)
{
	const struct {
		enum pmctl_scope scope;
		bool by_node;
	} candidates[] = {
		{ likely, false },
		{ PMCTL_SCOPE_PACKAGE, false },
		{ PMCTL_SCOPE_DIE, false },
		{ PMCTL_SCOPE_L3, false },
		{ PMCTL_SCOPE_CORE, false },
		{ PMCTL_SCOPE_DIE, true },
		{ PMCTL_SCOPE_SYSTEM, false },
	};

	for (size_t i = 0; i < ARRAY_SIZE(candidates); i++) {
		family->scope = candidates[i].scope;
		family->by_node = candidates[i].by_node;
		/* The platform has one value, however many packages offer it. */
		if (likely == PMCTL_SCOPE_SYSTEM || scope_fits(family))
			return;
	}
	family->scope = PMCTL_SCOPE_CPU;
	family->by_node = false;
}

/*
 * A label counts the boxes of one domain. The kernel's numbers would not do: they have
 * holes on Intel, and run on from socket to socket on AMD.
 */
static int32_t place_in_domain(const struct family *family, uint32_t index,
			       const struct cpumask *cpus)
{
	struct cpumask common;
	int32_t place = 0;

	for (uint32_t i = 0; i < index; i++)
		place += cpumask_and(&common, &family->boxes[i].owners, cpus);
	return place;
}

static int add_instances(struct catalog *catalog, const struct family *family, uint32_t index,
			 int32_t wanted, struct pmu_instance *instance, struct event *event)
{
	struct cpumask seen = {};
	int err = 0;

	if (family->boxes[index].per_thread) {
		instance->kind = INSTANCE_SOFTWARE;
		instance->cpus = family->topology->present;
		instance->id = -1;
		event->scope = PMCTL_SCOPE_THREAD;
		return event_add_instance(catalog, event, instance);
	}
	event->scope = family->scope;
	cpumask_for_each(cpu, &family->boxes[index].owners) {
		instance->id = domain_of(family, cpu);
		if (instance->id < 0 || cpumask_has(&seen, cpu))
			continue;
		domain_cpus(family, instance->id, &instance->cpus);
		cpumask_or(&seen, &seen, &instance->cpus);
		if (wanted < 0 || wanted == place_in_domain(family, index, &instance->cpus))
			err = event_add_instance(catalog, event, instance);
		if (err)
			break;
	}
	return err;
}

static int add_box(struct catalog *catalog, const struct family *family, uint32_t index,
		   const struct box_query *query, struct event *event)
{
	char copy[EVENT_NAME_MAX], *encodings = copy;
	int err = 0;

	snprintf(copy, sizeof(copy), "%s", query->terms);
	while (encodings && !err) {
		struct alias_unit unit = {};
		struct pmu_instance instance = {
			.kind = INSTANCE_UNCORE,
			.encoding = family->boxes[index].encoding,
			.counters = model_counters(catalog->model, family->name),
			.slots = 1,
		};

		err = pmu_encode(catalog, strsep(&encodings, "+"), &instance.encoding, &unit);
		if (!err && unit.scale)
			err = event_set_unit(catalog, event, unit.scale, unit.name);
		if (!err)
			err = add_instances(catalog, family, index, query->box, &instance, event);
	}
	return err;
}

/* Another machine's box works on no CPU, but tells whether a group fits. */
static int add_foreign(struct catalog *catalog, const struct box_query *query, struct event *event)
{
	struct pmu_instance instance = {
		.kind = INSTANCE_UNCORE,
		.counters = model_counters(catalog->model, query->pmu),
		.slots = 1,
	};

	for (const char *plus = query->terms; (plus = strchr(plus, '+')); plus++)
		instance.slots++;
	snprintf(instance.encoding.pmu, sizeof(instance.encoding.pmu), "%.50s_%d", query->pmu,
		 query->box < 0 ? 0 : query->box);
	event->scope = query->likely_scope;
	return event_add_instance(catalog, event, &instance);
}

int boxes_add_instances(struct catalog *catalog, const struct box_query *query, struct event *event)
{
	struct family family = {};
	int err;

	if (catalog->model->public.foreign)
		return add_foreign(catalog, query, event);
	err = load_family(catalog, query->pmu, &family);
	if (!err && family.count)
		choose_scope(&family, query->likely_scope);
	for (uint32_t i = 0; i < family.count && !err; i++) {
		if (box_has_name(family.boxes[i].encoding.pmu, query->pmu))
			err = add_box(catalog, &family, i, query, event);
	}
	free(family.boxes);
	return err;
}
