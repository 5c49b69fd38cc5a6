// SPDX-License-Identifier: MIT
/* The components, and which of them are switched on. */
#include "lib/event/catalog.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/model.h"
#include "lib/event/pmu.h"

#define DISABLE_VARIABLE "PMCTL_DISABLE_COMPONENTS"

const struct component *component_get(enum component_id id)
{
	static const struct component *const components[COMPONENT_COUNT] = {
		[COMPONENT_CPU] = &cpu_component,	[COMPONENT_UNCORE] = &uncore_component,
		[COMPONENT_ENERGY] = &energy_component, [COMPONENT_SOFTWARE] = &software_component,
		[COMPONENT_PFM] = &pfm_component,	[COMPONENT_NVML] = &nvml_component,
	};

	return components[id];
}

enum component_id component_of_pmu(const char *pmu)
{
	if (pmu_is_core(pmu) || pmu_is_generic(pmu))
		return COMPONENT_CPU;
	if (!strcasecmp(pmu, "power") || !strcasecmp(pmu, "power_core"))
		return COMPONENT_ENERGY;
	if (!strcasecmp(pmu, "software"))
		return COMPONENT_SOFTWARE;
	return strcasecmp(pmu, "nvml") ? COMPONENT_UNCORE : COMPONENT_NVML;
}

bool component_is_on(const struct catalog *catalog, enum component_id id)
{
	return !(catalog->disabled >> id & 1) &&
	       (!catalog->selected || catalog->selected >> id & 1);
}

static void name_components(uint32_t set, const char *separator, char *text, size_t size)
{
	text[0] = '\0';
	for (enum component_id id = 0; id < COMPONENT_COUNT; id++) {
		if (set >> id & 1)
			append_word(text, size, separator, component_get(id)->name);
	}
}

static int parse_components(const char *list, uint32_t *set, char error[DETAIL_MAX])
{
	static const char separators[] = ", \t\r\n";
	char known[64];
	size_t length;

	*set = 0;
	for (; *(list += strspn(list, separators)); list += length) {
		enum component_id id = 0;

		length = strcspn(list, separators);
		while (id < COMPONENT_COUNT && !word_is(list, length, component_get(id)->name))
			id++;
		if (id == COMPONENT_COUNT) {
			name_components(UINT32_MAX, ", ", known, sizeof(known));
			snprintf(error, DETAIL_MAX, "unknown component '%.*s'; there are %s",
				 length > 64 ? 64 : (int)length, list, known);
			return -EINVAL;
		}
		*set |= 1U << id;
	}
	return 0;
}

static void disable(struct catalog *catalog, uint32_t set)
{
	catalog->disabled |= set;
	name_components(catalog->disabled, ",", catalog->disabled_names,
			sizeof(catalog->disabled_names));
}

int catalog_start(struct catalog *catalog)
{
	if (!catalog->started) {
		const char *list = getenv(DISABLE_VARIABLE);
		uint32_t set;

		catalog->started = true;
		if (list && !parse_components(list, &set, catalog->variable_error))
			disable(catalog, set);
	}
	if (catalog->variable_error[0])
		return diag_fail(catalog->diag, -EINVAL, DISABLE_VARIABLE ": %s",
				 catalog->variable_error);
	return 0;
}

void catalog_init(struct catalog *catalog, struct host *host)
{
	*catalog = (struct catalog){ .host = host, .diag = &host->diag, .sysfs = &host->sysfs };
}

void catalog_release(struct catalog *catalog)
{
	pfm_free(catalog->pfm);
	free(catalog->cores);
	if (catalog->pmus)
		directory_release(catalog->pmus);
	free(catalog->pmus);
	table_free(catalog->table);
	model_free(catalog->model);
}

static int parse_argument(struct catalog *catalog, const char *list, uint32_t *set)
{
	char error[DETAIL_MAX];
	const int err = catalog_start(catalog);

	if (err)
		return err;
	return parse_components(list, set, error) ? diag_fail(catalog->diag, -EINVAL, "%s", error) :
						    0;
}

int catalog_disable_components(struct catalog *catalog, const char *names)
{
	uint32_t set = 0;
	const int err = parse_argument(catalog, names, &set);

	if (!err)
		disable(catalog, set);
	return err;
}

int catalog_select_components(struct catalog *catalog, const char *names)
{
	uint32_t set = 0;
	const int err = parse_argument(catalog, names, &set);

	if (err)
		return err;
	if (!set)
		return diag_fail(catalog->diag, -EINVAL, "the list of components is empty");
	catalog->selected |= set;
	return 0;
}

const char *catalog_disabled_components(struct catalog *catalog)
{
	return catalog_start(catalog) ? "" : catalog->disabled_names;
}
