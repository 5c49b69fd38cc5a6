// SPDX-License-Identifier: MIT
/* Finds a CPU in cpus.tsv, by its identity or by name. */
#include "lib/event/model.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/catalog.h"
#include "lib/topology/topology.h"

/* For a machine whose present CPUs do not tell which part it is. */
#define CORES_VARIABLE "PMCTL_A64FX_CORES"

enum column {
	COLUMN_MODEL,
	COLUMN_VENDOR,
	COLUMN_FAMILY,
	COLUMN_MODELS,
	COLUMN_CPUS,
	COLUMN_TABLES,
	COLUMN_GROUPS,
	COLUMN_LIKWID,
	COLUMN_COUNTERS,
	COLUMN_ALIASES,
	COLUMN_COUNT
};

struct wanted {
	const char *name; /* if NULL, the rest decides */
	struct cpu_identity identity;
	uint32_t cpus;
};

/* An empty field matches everything; else it has words such as "6a" and "00-0f". */
static bool in_ranges(const char *field, uint32_t value, int base)
{
	size_t length;

	for_each_word(word, length, field) {
		char *end;
		const unsigned long low = strtoul(word, &end, base);
		const unsigned long high = *end == '-' ? strtoul(end + 1, NULL, base) : low;

		if (value >= low && value <= high)
			return true;
	}
	return !field[0];
}

/* Nobody remembers where the hyphens go. */
static bool same_model_name(const char *word, size_t length, const char *name)
{
	const char *const end = word + length;

	for (;; word++, name++) {
		while (word < end && *word == '-')
			word++;
		name += strspn(name, "-_ ");
		if (word == end || strncasecmp(word, name, 1))
			return word == end && !*name;
	}
}

static bool has_model_name(const char *field, const char *name)
{
	size_t length;

	for_each_word(word, length, field) {
		if (same_model_name(word, length, name))
			return true;
	}
	return false;
}

static bool row_matches(char **row, const struct wanted *wanted)
{
	static const char *const vendors[] = {
		[VENDOR_OTHER] = "",
		[VENDOR_INTEL] = "intel",
		[VENDOR_AMD] = "amd",
		[VENDOR_ARM] = "arm",
	};

	/* A row for one part of a model answers only to its own aliases. */
	if (wanted->name)
		return has_model_name(row[COLUMN_ALIASES], wanted->name) ||
		       (!row[COLUMN_CPUS][0] && (has_model_name(row[COLUMN_MODEL], wanted->name) ||
						 has_model_name(row[COLUMN_LIKWID], wanted->name)));
	return (!row[COLUMN_VENDOR][0] ||
		!strcmp(row[COLUMN_VENDOR], vendors[wanted->identity.vendor])) &&
	       in_ranges(row[COLUMN_FAMILY], wanted->identity.family, 16) &&
	       in_ranges(row[COLUMN_MODELS], wanted->identity.model, 16) &&
	       in_ranges(row[COLUMN_CPUS], wanted->cpus, 10);
}

static void take_row(struct model *model, char **row, const struct wanted *wanted)
{
	char *groups = row[COLUMN_GROUPS];
	uint32_t count = 0;

	while (groups && *groups && count < GROUP_DIRECTORIES_MAX)
		model->directories[count++] = strsep(&groups, " ");
	model->directories[count] = "generic";
	model->public = (struct cpu_model){
		.name = row[COLUMN_MODEL],
		.group_directories = model->directories,
		.likwid_name = row[COLUMN_LIKWID][0] ? row[COLUMN_LIKWID] : NULL,
		.foreign = wanted->name,
	};
	model->arm = !strcmp(row[COLUMN_VENDOR], "arm") || wanted->identity.vendor == VENDOR_ARM;
	model->tables = row[COLUMN_TABLES];
	model->counters = row[COLUMN_COUNTERS];
}

static int find_row(struct catalog *catalog, struct tsv *tsv, const struct wanted *wanted,
		    char **row)
{
	const char *previous = "";
	char known[512] = "";
	int more;

	while ((more = tsv_next(catalog->diag, tsv, row, COLUMN_COUNT)) > 0) {
		if (row_matches(row, wanted))
			return 0;
		if (strcmp(previous, row[COLUMN_MODEL]))
			append_word(known, sizeof(known), ", ", row[COLUMN_MODEL]);
		previous = row[COLUMN_MODEL];
	}
	if (more)
		return more;
	diag_fail(catalog->diag, -EINVAL, "unknown CPU model '%.64s'; there are %s",
		  wanted->name ? wanted->name : wanted->identity.name, known);
	return -EINVAL;
}

static int choose(struct catalog *catalog, const struct wanted *wanted)
{
	struct model *model;
	char *row[COLUMN_COUNT];
	struct tsv tsv;
	int err = tsv_open(catalog->diag, "cpus.tsv", &tsv);

	if (err)
		return err;
	err = find_row(catalog, &tsv, wanted, row);
	model = err ? NULL : calloc(1, sizeof(*model));
	if (!model) {
		free(tsv.text);
		return err ? err : diag_no_memory(catalog->diag);
	}
	model->text = tsv.text;
	take_row(model, row, wanted);
	catalog->model = model;
	return 0;
}

int model_load(struct catalog *catalog)
{
	const char *cores = getenv(CORES_VARIABLE);
	const struct topology *topology;
	struct wanted wanted = {};
	int err;

	if (catalog->model)
		return 0;
	err = topology_get(catalog->host, &topology);
	if (err)
		return err;
	wanted.identity = topology->identity;
	wanted.cpus = cpumask_count(&topology->present);
	if (topology->a64fx && cores && cores[0]) {
		if (strcmp(cores, "24") && strcmp(cores, "48"))
			return diag_fail(catalog->diag, -EINVAL,
					 CORES_VARIABLE " must be 24 or 48, not '%.64s'", cores);
		wanted.cpus = strtoul(cores, NULL, 10);
	}
	return choose(catalog, &wanted);
}

void model_free(struct model *model)
{
	if (model)
		free(model->text);
	free(model);
}

uint32_t model_counters(const struct model *model, const char *pmu)
{
	const char *value = word_value(model->counters, pmu);

	return value ? strtoul(value, NULL, 10) : 0;
}

int catalog_model(struct catalog *catalog, const struct cpu_model **model)
{
	int err = catalog_start(catalog);

	if (!err)
		err = model_load(catalog);
	if (!err)
		*model = &catalog->model->public;
	return err;
}

int catalog_set_cpu(struct catalog *catalog, const char *model)
{
	const int err = catalog_start(catalog);

	if (err)
		return err;
	if (catalog->model)
		return diag_fail(catalog->diag, -EBUSY, "the CPU model is already in use");
	return choose(catalog, &(struct wanted){ .name = model });
}
