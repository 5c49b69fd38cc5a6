// SPDX-License-Identifier: MIT
/*
 * The uncore component: every PMU outside the cores, in one or many boxes. A PMU's cpumask has
 * one CPU for each hardware instance. The scope is the one whose domains those CPUs stand for, so
 * it follows the machine and not the model's name.
 */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/event/components.h"
#include "lib/event/pmu.h"

struct box {
	struct encoding encoding;
	struct cpumask owners;
	bool per_thread; /* it has no cpumask, as the msr PMU */
};

/* All the boxes of one kind, also where only one is asked for: together they cover the machine. */
struct box_family {
	const struct topology *topology;
	char name[PMU_NAME_MAX];
	uint32_t count;
	struct box *boxes;
	enum pmctl_scope scope;
	bool by_node; /* only NUMA nodes tell the instances apart */
};

/* Some boxes are named by address, as arm_dmc620_10008c000. */
static bool is_address(const char *text)
{
	return strlen(text) >= 4 && !text[strspn(text, DIGITS "abcdef")] && strpbrk(text, DIGITS);
}

/*
 * What the boxes of one kind have in common: the name without its number or address. Where
 * several parts are numbered, as in mac_iod0_mac1_ch0, it is without them all.
 */
static void family_of(const char *pmu, char family[PMU_NAME_MAX])
{
	const char *last = strrchr(pmu, '_');
	size_t length = last && is_address(last + 1) ? (size_t)(last - pmu) :
						       pmu_family_length(pmu);
	uint32_t numbered = 0;
	char bare[PMU_NAME_MAX], *out = bare;

	snprintf(family, PMU_NAME_MAX, "%.*s", (int)length, pmu);
	for (const char *c = family; *c;) {
		const size_t digits = strspn(c, DIGITS);

		if (digits && (!c[digits] || c[digits] == '_')) {
			numbered++;
			c += digits;
		} else {
			*out++ = *c++;
		}
	}
	*out = '\0';
	if (numbered > 1 && !pmu[length])
		memcpy(family, bare, (size_t)(out - bare) + 1);
}

static bool is_of_family(const char *pmu, const char *family)
{
	char own[PMU_NAME_MAX];

	family_of(pmu, own);
	return nocase_equal(own, family);
}

/* Whether a name means this PMU: as it is or as its family, with or without "uncore_". */
static bool box_has_name(const char *pmu, const char *name)
{
	const char *plain = nocase_starts(pmu, "uncore_") ? pmu + strlen("uncore_") : pmu;

	return nocase_equal(pmu, name) || is_of_family(pmu, name) || nocase_equal(plain, name) ||
	       is_of_family(plain, name);
}

static int load_family(struct catalog *catalog, const char *wanted, struct box_family *family)
{
	const struct directory *names = pmu_names(catalog);

	if (!names)
		return -ENOMEM;
	for (uint32_t i = 0; i < names->count && !family->name[0]; i++) {
		const char *name = names->entries[i]->d_name;

		if (box_has_name(name, wanted))
			family_of(name, family->name);
	}
	for (uint32_t i = 0; i < names->count && family->name[0]; i++) {
		const char *name = names->entries[i]->d_name;
		struct box box = {}, *boxes;

		if (!is_of_family(name, family->name) ||
		    !pmu_start_encoding(catalog->sysfs, name, &box.encoding))
			continue;
		box.per_thread = !pmu_read_cpus(catalog->sysfs, name, "cpumask", &box.owners);
		boxes = array_grow(family->boxes, family->count, sizeof(*boxes));
		if (!boxes)
			return diag_no_memory(catalog->diag);
		family->boxes = boxes;
		boxes[family->count++] = box;
	}
	return topology_get(catalog->host, &family->topology);
}

static int32_t domain_of(const struct box_family *family, int32_t cpu)
{
	if (!cpumask_has(&family->topology->present, cpu))
		return -1;
	if (family->by_node)
		return family->topology->cpus[cpu].node;
	return topology_domain(family->topology, family->scope, cpu);
}

static void domain_cpus(const struct box_family *family, int32_t id, struct cpumask *cpus)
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
static bool scope_fits(const struct box_family *family)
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

static void choose_scope(struct box_family *family, enum pmctl_scope likely)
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
static int32_t place_in_domain(const struct box_family *family, uint32_t index,
			       const struct cpumask *cpus)
{
	struct cpumask common;
	int32_t place = 0;

	for (uint32_t i = 0; i < index; i++)
		place += cpumask_and(&common, &family->boxes[i].owners, cpus);
	return place;
}

static int add_instances(struct catalog *catalog, const struct box_family *family, uint32_t index,
			 int32_t wanted, struct pmu_instance *instance, struct event *event)
{
	struct cpumask seen = {};
	int err = 0;

	if (family->boxes[index].per_thread) {
		instance->kind = INSTANCE_SOFTWARE;
		instance->cpus = family->topology->present;
		instance->id = -1;
		event->scope = PMCTL_SCOPE_THREAD;
		return event_add_instance(catalog->diag, event, instance);
	}
	event->scope = family->scope;
	cpumask_for_each(cpu, &family->boxes[index].owners) {
		instance->id = domain_of(family, cpu);
		if (instance->id < 0 || cpumask_has(&seen, cpu))
			continue;
		domain_cpus(family, instance->id, &instance->cpus);
		cpumask_or(&seen, &seen, &instance->cpus);
		if (wanted < 0 || wanted == place_in_domain(family, index, &instance->cpus))
			err = event_add_instance(catalog->diag, event, instance);
		if (err)
			break;
	}
	return err;
}

static int add_box(struct catalog *catalog, const struct box_family *family, uint32_t index,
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
			.counters = cpu_model_counters(catalog->model, family->name),
			.slots = 1,
		};

		err = pmu_encode(catalog, strsep(&encodings, "+"), &instance.encoding, &unit);
		if (!err && unit.scale)
			err = event_set_unit(catalog->diag, event, unit.scale, unit.name);
		if (!err)
			err = add_instances(catalog, family, index, query->box, &instance, event);
	}
	return err;
}

/* Another machine's box works on no CPU, but tells whether a group fits. */
static int add_offline_box(struct catalog *catalog, const struct box_query *query,
			   struct event *event)
{
	struct pmu_instance instance = {
		.kind = INSTANCE_UNCORE,
		.counters = cpu_model_counters(catalog->model, query->pmu),
		.slots = 1,
	};

	for (const char *plus = query->terms; (plus = strchr(plus, '+')); plus++)
		instance.slots++;
	snprintf(instance.encoding.pmu, sizeof(instance.encoding.pmu), "%.50s_%d", query->pmu,
		 query->box < 0 ? 0 : query->box);
	event->scope = query->likely_scope;
	return event_add_instance(catalog->diag, event, &instance);
}

int uncore_add_boxes(struct catalog *catalog, const struct box_query *query, struct event *event)
{
	struct box_family family = {};
	int err;

	if (catalog->offline_model)
		return add_offline_box(catalog, query, event);
	err = load_family(catalog, query->pmu, &family);
	family.scope = query->likely_scope;
	if (!err && family.count && !query->scope_is_sure)
		choose_scope(&family, query->likely_scope);
	for (uint32_t i = 0; i < family.count && !err; i++) {
		if (box_has_name(family.boxes[i].encoding.pmu, query->pmu))
			err = add_box(catalog, &family, i, query, event);
	}
	free(family.boxes);
	return err;
}

/* Where one L3 spans a package, only the name says which of the two is meant. */
static enum pmctl_scope likely_scope(const char *pmu)
{
	return nocase_holds(pmu, "l3") ? PMCTL_SCOPE_L3 : PMCTL_SCOPE_PACKAGE;
}

static bool pmu_exists(struct catalog *catalog, const char *name)
{
	const struct directory *names = pmu_names(catalog);

	for (uint32_t i = 0; names && i < names->count; i++) {
		if (box_has_name(names->entries[i]->d_name, name))
			return true;
	}
	return false;
}

/* What to do about a PMU that is missing, unless another one shows that its driver is loaded. */
static const char *driver_advice(struct catalog *catalog, const char *pmu)
{
	static const struct {
		const char *prefix;
		const char *advice;
	} drivers[] = {
		{ "uncore_", "; as root, try 'modprobe intel_uncore'" },
		{ "amd_", "; as root, try 'modprobe amd_uncore'" },
		{ "arm_cmn", "; as root, try 'modprobe arm_cmn'" },
		{ "arm_dmc620", "; as root, try 'modprobe arm_dmc620_pmu'" },
		{ "nvidia_", "; as root, try 'modprobe -a arm_cspmu_module nvidia_cspmu'" },
	};
	const struct directory *names = pmu_names(catalog);
	size_t driver = 0;

	while (driver < ARRAY_SIZE(drivers) && !nocase_starts(pmu, drivers[driver].prefix))
		driver++;
	if (driver == ARRAY_SIZE(drivers))
		return "";
	for (uint32_t i = 0; names && i < names->count; i++) {
		const char *name = names->entries[i]->d_name;

		if (nocase_starts(name, drivers[driver].prefix) &&
		    !nocase_starts(name, "amd_iommu"))
			return "";
	}
	return drivers[driver].advice;
}

static int uncore_add(struct catalog *catalog, const char *pmu, const char *terms, int32_t box,
		      struct event *event)
{
	const struct box_query query = {
		.pmu = pmu,
		.terms = terms,
		.box = box,
		.likely_scope = likely_scope(pmu),
	};
	const int err = uncore_add_boxes(catalog, &query, event);

	if (err || event->instance_count)
		return err;
	event->past_last_box = box >= 0 && pmu_exists(catalog, pmu);
	if (event->past_last_box)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					 "%s has no box %d here", pmu, box);
	return event_unsupported(catalog->diag, event, NOTE_NO_PMU, "the kernel has no PMU %s%s",
				 pmu, driver_advice(catalog, pmu));
}

static int uncore_from_row(struct catalog *catalog, const struct event_spec *spec,
			   const struct table_row *row, struct event *event)
{
	/* LIKWID has one name for the events of both kinds of memory, and the label tells which. */
	const bool hbm = spec->hbm_label && !strcmp(row->pmu, "uncore_imc");
	const int err = uncore_add(catalog, hbm ? "uncore_hbm" : row->pmu, row->encoding, spec->box,
				   event);

	if (hbm && event->instance_count)
		event->notes = 0;
	/* The name is right, so a field that is missing is this kernel's lack. */
	if (err == -EINVAL)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT, "%s",
					 catalog->diag->message);
	return err;
}

static int uncore_from_terms(struct catalog *catalog, const struct event_spec *spec,
			     struct event *event)
{
	event->scope = likely_scope(spec->pmu);
	return uncore_add(catalog, spec->pmu, spec->terms, spec->box, event);
}

/* Steps *index to the first box of the next uncore family, and gives that family's name. */
static const char *next_family(const struct directory *names, uint32_t *index,
			       char family[PMU_NAME_MAX])
{
	while (*index < names->count) {
		const char *name = names->entries[(*index)++]->d_name;
		uint32_t first = 0;

		family_of(name, family);
		while (!is_of_family(names->entries[first]->d_name, family))
			first++;
		if (pmu_component(name) == COMPONENT_UNCORE && first + 1 == *index)
			return name;
	}
	return NULL;
}

static int uncore_from_name(struct catalog *catalog, const struct event_spec *spec,
			    struct event *event)
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "", alias[NAME_MAX + 1];
	uint32_t index = 0;

	if (!names)
		return -ENOMEM;
	if (catalog->offline_model)
		return -ENOENT;
	for (const char *box; (box = next_family(names, &index, family));) {
		if (pmu_find_alias(catalog->sysfs, box, spec->name, alias)) {
			const int err = uncore_add(catalog, family, alias, spec->box, event);

			return err ? err : event_set_name(catalog->diag, event, alias);
		}
	}
	return -ENOENT;
}

static int list_family(struct catalog *catalog, const char *box, const char *family,
		       const struct name_visitor *visitor)
{
	struct directory aliases;
	int err = 0;

	pmu_aliases(catalog->sysfs, box, &aliases);
	for (uint32_t i = 0; i < aliases.count && !err; i++) {
		const char *alias = aliases.entries[i]->d_name;
		char name[EVENT_NAME_MAX], terms[DETAIL_MAX];

		snprintf(name, sizeof(name), "%s/%s/", family, alias);
		sysfs_read(catalog->sysfs, terms, sizeof(terms), PMU_DIRECTORY "/%s/events/%s", box,
			   alias);
		err = visitor->visit(name, terms, visitor->data);
	}
	directory_release(&aliases);
	return err;
}

static int uncore_list(struct catalog *catalog, const struct component *component,
		       const struct name_visitor *visitor)
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "";
	uint32_t index = 0;
	int err = names ? 0 : -ENOMEM;

	(void)component;
	for (const char *box; !err && (box = next_family(names, &index, family));)
		err = list_family(catalog, box, family, visitor);
	return err;
}

static int uncore_check(struct catalog *catalog, const struct component *component,
			char detail[DETAIL_MAX])
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "";
	uint32_t index = 0;

	(void)component;
	if (!names)
		return -ENOMEM;
	for (const char *box; (box = next_family(names, &index, family));) {
		struct directory aliases;
		struct cpumask cpus;

		/* Tracepoints and probes are PMUs too, but have neither. */
		pmu_aliases(catalog->sysfs, box, &aliases);
		if (aliases.count || pmu_read_cpus(catalog->sysfs, box, "cpumask", &cpus))
			append_word(detail, DETAIL_MAX, ", ", family);
		directory_release(&aliases);
	}
	if (detail[0])
		return 1;
	snprintf(detail, DETAIL_MAX, "the kernel has no uncore PMU");
	return 0;
}

const struct component uncore_component = {
	.name = "uncore",
	.description = "Memory controllers, shared caches and any other PMU in sysfs",
	.from_row = uncore_from_row,
	.from_terms = uncore_from_terms,
	.from_name = uncore_from_name,
	.list = uncore_list,
	.check = uncore_check,
};
