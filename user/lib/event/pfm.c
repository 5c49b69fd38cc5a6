// SPDX-License-Identifier: MIT
/*
 * The pfm component: names that libpfm4 knows. It only translates them to config
 * words, so their scopes and units are those of the other components.
 */
#include <errno.h>
#include <inttypes.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/library.h"
#include "lib/event/components.h"
#include "lib/event/pfm_abi.h"
#include "lib/event/pmu.h"

struct pfm {
	int (*initialize)(void);
	const char *(*error_text)(int error);
	int (*encode)(const char *name, int modes, int interface, struct pfm_encoding *encoding);
	int (*pmu_info)(int pmu, struct pfm_pmu *info);
	int (*next_event)(int event);
	int (*event_info)(int event, int interface, struct pfm_event *info);
	int (*attribute_info)(int event, int attribute, int interface, struct pfm_attribute *info);
	bool works;
	char problem[DETAIL_MAX];
};

static void pfm_start(void *state)
{
	/* libpfm4's state is the process's, and setting it up is not safe from two threads. */
	static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
	struct pfm *pfm = state;
	const struct library_symbol symbols[] = {
		{ "pfm_initialize", &pfm->initialize },
		{ "pfm_strerror", &pfm->error_text },
		{ "pfm_get_os_event_encoding", &pfm->encode },
		{ "pfm_get_pmu_info", &pfm->pmu_info },
		{ "pfm_get_event_next", &pfm->next_event },
		{ "pfm_get_event_info", &pfm->event_info },
		{ "pfm_get_event_attr_info", &pfm->attribute_info },
	};
	int result;

	if (!library_load("libpfm.so.4", symbols, ARRAY_SIZE(symbols), pfm->problem))
		return;
	pthread_mutex_lock(&lock);
	result = pfm->initialize();
	pthread_mutex_unlock(&lock);
	pfm->works = result == PFM_OK;
	if (!pfm->works)
		snprintf(pfm->problem, DETAIL_MAX, "libpfm4 does not start: %s",
			 pfm->error_text(result));
}

/* It has no stop: the program may be using libpfm4 too, through PAPI. */
static const struct driver pfm_driver = { .size = sizeof(struct pfm), .start = pfm_start };

/* What libpfm4 makes of a name. */
struct pfm_translation {
	struct perf_event_attr attr;
	struct pfm_pmu pmu;
};

static int translate(const struct pfm *pfm, const char *name, struct pfm_translation *translation)
{
	struct pfm_encoding encoding = { .attr = &translation->attr, .size = sizeof(encoding) };
	struct pfm_event event = { .size = sizeof(event) };
	int result;

	*translation = (struct pfm_translation){
		.attr.size = sizeof(translation->attr),
		.pmu.size = sizeof(translation->pmu),
	};
	result = pfm->encode(name, PFM_USER_MODE, PFM_FOR_PERF, &encoding);
	if (result == PFM_OK)
		result = pfm->event_info(encoding.index, PFM_FOR_PERF, &event);
	return result == PFM_OK ? pfm->pmu_info(event.pmu, &translation->pmu) : result;
}

/* LIKWID joins event and unit mask with '_', and leaves out the prefix of an uncore event. */
static bool translate_likwid(const struct pfm *pfm, const char *name, bool uncore,
			     struct pfm_translation *translation)
{
	const char *prefixes = uncore ? "UNC_M_ UNC_C_ UNC_CHA_ UNC_H_ UNC_Q_ UNC_UPI_ UNC_P_" : "";
	size_t length;

	do {
		char full[EVENT_NAME_MAX + 16];

		prefixes = next_word(prefixes, &length);
		snprintf(full, sizeof(full), "%.*s%s", (int)length, prefixes, name);
		if (length && translate(pfm, full, translation) == PFM_OK)
			return true;
		for (char *joint = full + strlen(full); joint > full + length; joint--) {
			/* A single letter would pass for one of libpfm4's modifiers. */
			if (*joint != '_' || strlen(joint) < 3)
				continue;
			*joint = ':';
			if (translate(pfm, full, translation) == PFM_OK)
				return true;
			*joint = '_';
		}
		prefixes += length;
	} while (length);
	return false;
}

static int rewrite_generic(struct catalog *catalog, const struct perf_event_attr *attr,
			   struct event_spec *spec, struct event *event)
{
	static const char *const pmus[] = {
		[PERF_TYPE_HARDWARE] = "hardware",
		[PERF_TYPE_SOFTWARE] = "software",
		[PERF_TYPE_HW_CACHE] = "hw_cache",
	};
	const struct table_row *row = table_find_code(catalog->table, pmus[attr->type],
						      attr->config);

	if (!row)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					 "this generic event is not supported");
	/* By name, since the model's table may replace a generic event. */
	snprintf(spec->name, sizeof(spec->name), "%s", row->name);
	return 1;
}

/* A name without libpfm4's "PMU::" means all the boxes, not the first one. */
static int rewrite_uncore(struct catalog *catalog, struct event_spec *spec,
			  const struct perf_event_attr *attr, struct event *event)
{
	const struct directory *names = pmu_names(catalog);
	struct encoding encoding;

	if (!names)
		return -ENOMEM;
	snprintf(spec->terms, sizeof(spec->terms),
		 "config=%" PRIu64 ",config1=%" PRIu64 ",config2=%" PRIu64, (uint64_t)attr->config,
		 (uint64_t)attr->config1, (uint64_t)attr->config2);
	for (uint32_t i = 0; i < names->count; i++) {
		if (!pmu_start_encoding(catalog->sysfs, names->entries[i]->d_name, &encoding) ||
		    encoding.type != attr->type)
			continue;
		memcpy(spec->pmu, encoding.pmu, sizeof(spec->pmu));
		if (!strstr(spec->name, "::"))
			spec->pmu[pmu_family_length(spec->pmu)] = '\0';
		return 1;
	}
	return event_unsupported(catalog->diag, event, NOTE_NO_PMU,
				 "the kernel has no PMU for this event");
}

static int rewrite(struct catalog *catalog, struct event_spec *spec,
		   const struct pfm_translation *translation, struct event *event)
{
	const struct perf_event_attr *attr = &translation->attr;

	if (attr->type == PERF_TYPE_TRACEPOINT || attr->type == PERF_TYPE_BREAKPOINT)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					 "tracepoints are not counted");
	if (translation->pmu.type == PFM_UNCORE_PMU && attr->type == PERF_TYPE_RAW)
		return event_unsupported(catalog->diag, event, NOTE_NO_PMU,
					 "the kernel has no PMU for libpfm4's %s",
					 translation->pmu.name);
	if (translation->pmu.type == PFM_UNCORE_PMU)
		return rewrite_uncore(catalog, spec, attr, event);
	/* Only if its own modifier asks: it excludes nothing on a PMU whose modes it does not know. */
	if (!attr->exclude_kernel &&
	    (nocase_holds(spec->name, ":k=") || nocase_holds(spec->name, ":k:")))
		event->mode = attr->exclude_user ? MODE_KERNEL : MODE_USER_KERNEL;
	if (attr->type < PERF_TYPE_RAW)
		return rewrite_generic(catalog, attr, spec, event);
	spec->raw = true;
	spec->code = (struct raw_code){ attr->type,
					{ attr->config, attr->config1, attr->config2 } };
	return 1;
}

int pfm_translate(struct catalog *catalog, struct event_spec *spec, struct event *event)
{
	struct pfm_translation translation;
	const struct pfm *pfm;
	int result;

	/* libpfm4 knows this machine only, and takes no name with a comma or a blank whole. */
	if (catalog->offline_model || strpbrk(spec->name, ", "))
		return -ENOENT;
	pfm = host_driver(catalog->host, &pfm_driver);
	if (!pfm)
		return diag_no_memory(catalog->diag);
	if (!pfm->works && strstr(spec->name, "::"))
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT, "%s", pfm->problem);
	if (!pfm->works)
		return -ENOENT;
	result = translate(pfm, spec->name, &translation);
	if (result == PFM_OK || translate_likwid(pfm, spec->name, spec->box >= 0, &translation))
		return rewrite(catalog, spec, &translation, event);
	if (result == PFM_NOT_FOUND)
		return -ENOENT;
	return diag_fail(catalog->diag, -EINVAL,
			 "libpfm4 refuses '%s': %s; see 'pmctl list events --component pfm'",
			 spec->name, pfm->error_text(result));
}

static int list_event(const struct pfm *pfm, const char *pmu, int index,
		      const struct name_visitor *visitor)
{
	struct pfm_event event = { .size = sizeof(event) };
	char name[EVENT_NAME_MAX];
	bool has_masks = false;
	int err = 0;

	if (pfm->event_info(index, PFM_FOR_PERF, &event) != PFM_OK)
		return 0;
	for (int i = 0; i < event.attribute_count && !err; i++) {
		struct pfm_attribute mask = { .size = sizeof(mask) };

		if (pfm->attribute_info(index, i, PFM_FOR_PERF, &mask) != PFM_OK ||
		    mask.type != PFM_UNIT_MASK)
			continue;
		has_masks = true;
		snprintf(name, sizeof(name), "%s::%s:%s", pmu, event.name, mask.name);
		err = visitor->visit(name, mask.description ? mask.description : "", visitor->data);
	}
	if (has_masks)
		return err;
	snprintf(name, sizeof(name), "%s::%s", pmu, event.name);
	return visitor->visit(name, event.description ? event.description : "", visitor->data);
}

/* Steps *id to the next PMU that is here. The generic ones would only repeat the tables. */
static bool next_pmu(const struct pfm *pfm, int *id, struct pfm_pmu *pmu)
{
	while (pfm->works && ++*id < PFM_PMU_LIMIT) {
		*pmu = (struct pfm_pmu){ .size = sizeof(*pmu) };
		if (pfm->pmu_info(*id, pmu) == PFM_OK && pmu->flags & PFM_PRESENT &&
		    (pmu->type == PFM_CORE_PMU || pmu->type == PFM_UNCORE_PMU))
			return true;
	}
	return false;
}

static int pfm_list(struct catalog *catalog, const struct component *component,
		    const struct name_visitor *visitor)
{
	const struct pfm *pfm = host_driver(catalog->host, &pfm_driver);
	struct pfm_pmu pmu;
	int id = 0, err = 0;

	(void)component;
	if (!pfm)
		return diag_no_memory(catalog->diag);
	while (!err && next_pmu(pfm, &id, &pmu)) {
		for (int index = pmu.first_event; index >= 0 && !err;
		     index = pfm->next_event(index))
			err = list_event(pfm, pmu.name, index, visitor);
	}
	return err;
}

static int pfm_check(struct catalog *catalog, const struct component *component,
		     char detail[DETAIL_MAX])
{
	const struct pfm *pfm = host_driver(catalog->host, &pfm_driver);
	int id = 0, pmus = 0, events = 0;
	struct pfm_pmu pmu;

	(void)component;
	if (!pfm)
		return diag_no_memory(catalog->diag);
	for (; next_pmu(pfm, &id, &pmu); pmus++)
		events += pmu.event_count;
	if (pmus)
		snprintf(detail, DETAIL_MAX, "%d events of %d PMU%s", events, pmus,
			 pmus > 1 ? "s" : "");
	else
		snprintf(detail, DETAIL_MAX, "%s",
			 pfm->works ? "libpfm4 does not know this CPU" : pfm->problem);
	return pmus > 0;
}

const struct component pfm_component = {
	.name = "pfm",
	.description = "Every event name that libpfm4 knows",
	.list = pfm_list,
	.check = pfm_check,
};
