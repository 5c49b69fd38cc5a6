// SPDX-License-Identifier: MIT
/* The uncore component: whatever other PMU sysfs describes. */
#include "lib/event/catalog.h"

#include <errno.h>
#include <string.h>

#include "lib/event/boxes.h"
#include "lib/event/model.h"
#include "lib/event/pmu.h"

/* Where one L3 spans a package, only the name says which of the two is meant. */
static enum pmctl_scope likely_scope(const char *pmu)
{
	return strcasestr(pmu, "l3") ? PMCTL_SCOPE_L3 : PMCTL_SCOPE_PACKAGE;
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

static int uncore_add(struct catalog *catalog, const char *pmu, const char *terms, int32_t box,
		      struct event *event)
{
	const struct box_query query = {
		.pmu = pmu,
		.terms = terms,
		.box = box,
		.likely_scope = likely_scope(pmu),
	};
	const int err = boxes_add_instances(catalog, &query, event);

	if (err || event->instance_count)
		return err;
	if (box >= 0 && pmu_exists(catalog, pmu))
		return event_unsupported(catalog, event, NOTE_NO_EVENT, "%s has no box %d here",
					 pmu, box);
	return event_unsupported(catalog, event, NOTE_NO_PMU, "the kernel has no PMU %s", pmu);
}

static int uncore_from_row(struct catalog *catalog, const struct table_row *row, int32_t box,
			   struct event *event)
{
	const int err = uncore_add(catalog, row->pmu, row->encoding, box, event);

	/* The name is right, so a field that is missing is this kernel's lack. */
	if (err == -EINVAL)
		return event_unsupported(catalog, event, NOTE_NO_EVENT, "%s",
					 catalog->diag->message);
	return err;
}

static int uncore_from_terms(struct catalog *catalog, const struct request *request,
			     struct event *event)
{
	event->scope = likely_scope(request->pmu);
	return uncore_add(catalog, request->pmu, request->terms, request->box, event);
}

/* Steps *index to the first box of the next uncore family, and gives that family's name. */
static const char *next_family(const struct directory *names, uint32_t *index,
			       char family[PMU_NAME_MAX])
{
	while (*index < names->count) {
		const char *name = names->entries[(*index)++]->d_name;
		const size_t length = pmu_family_length(name);

		if (component_of_pmu(name) == COMPONENT_UNCORE && !word_is(name, length, family)) {
			snprintf(family, PMU_NAME_MAX, "%.*s", (int)length, name);
			return name;
		}
	}
	return NULL;
}

static int uncore_from_name(struct catalog *catalog, const struct request *request,
			    struct event *event)
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "", alias[NAME_MAX + 1];
	uint32_t index = 0;

	if (!names)
		return -ENOMEM;
	if (catalog->model->public.foreign)
		return -ENOENT;
	for (const char *box; (box = next_family(names, &index, family));) {
		if (pmu_find_alias(catalog, box, request->name, alias)) {
			const int err = uncore_add(catalog, family, alias, request->box, event);

			return err ? err : event_set_name(catalog, event, alias);
		}
	}
	return -ENOENT;
}

static int list_family(struct catalog *catalog, const char *box, const char *family,
		       struct listing *listing)
{
	struct directory aliases;
	int err = 0;

	pmu_aliases(catalog, box, &aliases);
	for (uint32_t i = 0; i < aliases.count && !err; i++) {
		const char *alias = aliases.entries[i]->d_name;
		char name[EVENT_NAME_MAX], terms[DETAIL_MAX];

		snprintf(name, sizeof(name), "%s/%s/", family, alias);
		sysfs_read(catalog->sysfs, terms, sizeof(terms), PMU_DIRECTORY "/%s/events/%s", box,
			   alias);
		err = listing_offer(listing, name, terms);
	}
	directory_release(&aliases);
	return err;
}

static int uncore_list(struct catalog *catalog, struct listing *listing)
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "";
	uint32_t index = 0;
	int err = names ? 0 : -ENOMEM;

	for (const char *box; !err && (box = next_family(names, &index, family));)
		err = list_family(catalog, box, family, listing);
	return err;
}

static int uncore_check(struct catalog *catalog, char detail[DETAIL_MAX])
{
	const struct directory *names = pmu_names(catalog);
	char family[PMU_NAME_MAX] = "";
	uint32_t index = 0;

	if (!names)
		return -ENOMEM;
	for (const char *box; (box = next_family(names, &index, family));) {
		struct directory aliases;
		struct cpumask cpus;

		/* Tracepoints and probes are PMUs too, but have neither. */
		pmu_aliases(catalog, box, &aliases);
		if (aliases.count || pmu_read_cpus(catalog, box, "cpumask", &cpus))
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
