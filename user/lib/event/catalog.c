// SPDX-License-Identifier: MIT
/* The catalog's state: which components are switched on, and the tables of which CPU apply. */
#include "lib/event/catalog.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/components.h"
#include "lib/event/cuda.h"
#include "lib/event/pmu.h"

#define DISABLE_VARIABLE "PMCTL_DISABLE_COMPONENTS"

bool catalog_component_is_on(const struct catalog *catalog, uint32_t id)
{
	return !(catalog->disabled >> id & 1) &&
	       (!catalog->selected || catalog->selected >> id & 1);
}

static void name_components(const struct catalog *catalog, uint32_t set, const char *separator,
			    char *text, size_t size)
{
	text[0] = '\0';
	for (uint32_t id = 0; id < catalog->component_count; id++) {
		if (set >> id & 1)
			append_word(text, size, separator, catalog->components[id].name);
	}
}

static int parse_components(const struct catalog *catalog, const char *list, uint32_t *set,
			    char error[DETAIL_MAX])
{
	static const char separators[] = ", \t\r\n";
	char known[128];
	size_t length;

	*set = 0;
	for (; *(list += strspn(list, separators)); list += length) {
		uint32_t id = 0;

		length = strcspn(list, separators);
		while (id < catalog->component_count &&
		       !word_is(list, length, catalog->components[id].name))
			id++;
		if (id == catalog->component_count) {
			name_components(catalog, UINT32_MAX, ", ", known, sizeof(known));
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
	name_components(catalog, catalog->disabled, ",", catalog->disabled_names,
			sizeof(catalog->disabled_names));
}

/* Every call that uses components starts with this. */
static int read_variable(struct catalog *catalog)
{
	if (!catalog->variable_read) {
		const char *list = getenv(DISABLE_VARIABLE);
		uint32_t set;

		catalog->variable_read = true;
		if (list && !parse_components(catalog, list, &set, catalog->variable_error))
			disable(catalog, set);
	}
	if (catalog->variable_error[0])
		return diag_fail(catalog->diag, -EINVAL, DISABLE_VARIABLE ": %s",
				 catalog->variable_error);
	return 0;
}

void catalog_init(struct catalog *catalog, struct host *host)
{
	const struct backend_ops *backend;

	*catalog = (struct catalog){
		.host = host,
		.diag = &host->diag,
		.sysfs = &host->sysfs,
		.component_count = COMPONENT_FIRST_BACKEND,
		.components = {
			[COMPONENT_CPU] = cpu_component,
			[COMPONENT_UNCORE] = uncore_component,
			[COMPONENT_ENERGY] = energy_component,
			[COMPONENT_SOFTWARE] = software_component,
			[COMPONENT_PFM] = pfm_component,
		},
	};
	for (uint32_t i = 0; (backend = backend_at(i)); i++) {
		if (backend->events && catalog->component_count < COMPONENTS_MAX - 1)
			catalog->components[catalog->component_count++] = device_component(backend);
	}
	catalog->components[catalog->component_count++] = cuda_component;
}

void catalog_release(struct catalog *catalog)
{
	free(catalog->cores);
	if (catalog->pmus)
		directory_release(catalog->pmus);
	free(catalog->pmus);
	table_free(catalog->table);
	cpu_model_free(catalog->offline_model);
}

static int parse_argument(struct catalog *catalog, const char *list, uint32_t *set)
{
	char error[DETAIL_MAX];
	const int err = read_variable(catalog);

	if (err)
		return err;
	if (parse_components(catalog, list, set, error))
		return diag_fail(catalog->diag, -EINVAL, "%s", error);
	return 0;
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
	return read_variable(catalog) ? "" : catalog->disabled_names;
}

int catalog_set_cpu(struct catalog *catalog, const char *model)
{
	const struct model_query query = { .name = model };
	int err = read_variable(catalog);

	if (err)
		return err;
	if (catalog->model)
		return diag_fail(catalog->diag, -EBUSY, "the CPU model is already in use");
	err = cpu_model_find(catalog->diag, &query, &catalog->offline_model);
	catalog->model = catalog->offline_model;
	return err;
}

/* Only CUPTI knows the chips, and it is not loaded before a listing asks. */
int catalog_set_gpu(struct catalog *catalog, const char *chip)
{
	if (!chip[0] || strlen(chip) >= sizeof(catalog->gpu))
		return diag_fail(catalog->diag, -EINVAL, "'%s' is no GPU chip, such as GH100",
				 chip);
	snprintf(catalog->gpu, sizeof(catalog->gpu), "%s", chip);
	return catalog_select_components(catalog, cuda_component.name);
}

int catalog_load_model(struct catalog *catalog)
{
	const struct topology *topology;
	int err = read_variable(catalog);

	if (err || catalog->model)
		return err;
	err = topology_get(catalog->host, &topology);
	if (!err)
		catalog->model = topology->model;
	return err;
}

int catalog_load_table(struct catalog *catalog)
{
	const int err = catalog_load_model(catalog);

	if (err || catalog->table)
		return err;
	return table_load(catalog->diag, catalog->model->tables, &catalog->table);
}

uint32_t catalog_row_component(const struct catalog *catalog, const struct table_row *row)
{
	for (uint32_t id = COMPONENT_FIRST_BACKEND; row->backend && id < catalog->component_count;
	     id++) {
		if (catalog->components[id].backend == row->backend)
			return id;
	}
	if (!strcmp(row->pmu, "formula"))
		return word_value(row->traits, "software") ? COMPONENT_SOFTWARE : COMPONENT_CPU;
	return pmu_component(row->pmu);
}
