// SPDX-License-Identifier: MIT
#include "lib/topology/model.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/tsv.h"
#include "lib/base/words.h"

enum model_column {
	COLUMN_MODEL,
	COLUMN_VENDOR,
	COLUMN_FAMILY,
	COLUMN_MODELS,
	COLUMN_WHEN,
	COLUMN_TABLES,
	COLUMN_GROUPS,
	COLUMN_LIKWID,
	COLUMN_COUNTERS,
	COLUMN_FACTS,
	COLUMN_ALIASES,
	COLUMN_TITLE,
	COLUMN_COUNT
};

struct model_row {
	char *fields[COLUMN_COUNT];
};

static enum cpu_vendor vendor_from_name(const char *name)
{
	if (!strcmp(name, "intel"))
		return VENDOR_INTEL;
	if (!strcmp(name, "amd"))
		return VENDOR_AMD;
	return strcmp(name, "arm") ? VENDOR_OTHER : VENDOR_ARM;
}

/* range starts with "6a" or "00-0f". */
static bool in_range(const char *range, uint32_t value, int base)
{
	char *end;
	const unsigned long low = strtoul(range, &end, base);
	const unsigned long high = *end == '-' ? strtoul(end + 1, NULL, base) : low;

	return value >= low && value <= high;
}

/* An empty list holds every value. */
static bool in_ranges(const char *ranges, uint32_t value)
{
	size_t length;

	for_each_word(range, length, ranges) {
		if (in_range(range, value, 16))
			return true;
	}
	return !ranges[0];
}

static bool conditions_hold(const char *conditions, const struct model_query *query)
{
	const char *cpus = word_value(conditions, "cpus");
	const char *revisions = word_value(conditions, "revisions");
	const char *pmu = word_value(conditions, "pmu");
	const char *soc = word_value(conditions, "soc");
	char text[32];

	if (cpus && !in_range(cpus, query->cpu_count, 10))
		return false;
	if (revisions && !in_range(revisions, query->identity.stepping, 10))
		return false;
	if (soc && (sysfs_read(query->sysfs, text, sizeof(text), "/sys/devices/soc0/soc_id") < 0 ||
		    strncmp(text, soc, strcspn(soc, " "))))
		return false;
	return !pmu || sysfs_read(query->sysfs, text, sizeof(text), PMU_DIRECTORY "/%.*s/type",
				  (int)strcspn(pmu, " "), pmu) > 0;
}

static bool row_has_identity(const struct model_row *row, const struct model_query *query)
{
	const enum cpu_vendor vendor = vendor_from_name(row->fields[COLUMN_VENDOR]);

	return (vendor == VENDOR_OTHER || vendor == query->identity.vendor) &&
	       in_ranges(row->fields[COLUMN_FAMILY], query->identity.family) &&
	       in_ranges(row->fields[COLUMN_MODELS], query->identity.model) &&
	       conditions_hold(row->fields[COLUMN_WHEN], query);
}

/* Letter case and hyphens make no difference: "IceLake" is "ice-lake". */
static bool same_model_name(const char *word, size_t length, const char *name)
{
	const char *const end = word + length;

	for (;; word++, name++) {
		while (word < end && *word == '-')
			word++;
		name += strspn(name, "-_ ");
		if (word == end || lower_case(*word) != lower_case(*name))
			return word == end && !*name;
	}
}

static bool has_model_name(const char *names, const char *name)
{
	size_t length;

	for_each_word(word, length, names) {
		if (same_model_name(word, length, name))
			return true;
	}
	return false;
}

/* Of a model's rows, the last one stands for it, so the others need an alias. */
static bool row_has_name(const struct model_row *row, const char *name, bool *exact)
{
	*exact = has_model_name(row->fields[COLUMN_ALIASES], name);
	return *exact || has_model_name(row->fields[COLUMN_MODEL], name) ||
	       has_model_name(row->fields[COLUMN_LIKWID], name);
}

static int find_by_name(struct diag *diag, struct tsv *tsv, const char *name,
			struct model_row *found)
{
	const char *previous = "";
	bool exact = false, matched = false;
	struct model_row row;
	char known[640] = "";
	int more = 0;

	while (!exact && (more = tsv_next(diag, tsv, row.fields, COLUMN_COUNT)) > 0) {
		if (row_has_name(&row, name, &exact)) {
			*found = row;
			matched = true;
		}
		if (strcmp(previous, row.fields[COLUMN_MODEL]))
			append_word(known, sizeof(known), ", ", row.fields[COLUMN_MODEL]);
		previous = row.fields[COLUMN_MODEL];
	}
	if (more < 0)
		return more;
	if (matched)
		return 0;
	diag_fail(diag, -EINVAL, "unknown CPU model '%.64s'; there are %s", name, known);
	return -EINVAL;
}

static int find_by_identity(struct diag *diag, struct tsv *tsv, const struct model_query *query,
			    struct model_row *found)
{
	int more;

	while ((more = tsv_next(diag, tsv, found->fields, COLUMN_COUNT)) > 0) {
		if (row_has_identity(found, query))
			return 0;
	}
	if (!more)
		diag_fail(diag, -EIO, "%s lacks its last row, which is for every CPU", tsv->path);
	return -EIO;
}

static double fact_number(const char *facts, const char *key)
{
	const char *value = word_value(facts, key);

	return value ? parse_decimal(value, NULL) : NAN;
}

static void model_fill(struct cpu_model *model, const struct model_row *row)
{
	const char *facts = row->fields[COLUMN_FACTS];

	*model = (struct cpu_model){
		.name = row->fields[COLUMN_MODEL],
		.vendor = vendor_from_name(row->fields[COLUMN_VENDOR]),
		.title = row->fields[COLUMN_TITLE],
		.tables = row->fields[COLUMN_TABLES],
		.groups = row->fields[COLUMN_GROUPS],
		.likwid_name = row->fields[COLUMN_LIKWID],
		.counters = row->fields[COLUMN_COUNTERS],
		.facts = facts,
		.usual_hz = fact_number(facts, "clock"),
		.flops_per_cycle = fact_number(facts, "flops"),
		.domain_bandwidth = fact_number(facts, "bandwidth"),
	};
}

int cpu_model_find(struct diag *diag, const struct model_query *query, struct cpu_model **model)
{
	struct model_row row;
	struct tsv tsv;
	int err = tsv_open(diag, "cpus.tsv", &tsv);

	if (err)
		return err;
	if (query->name)
		err = find_by_name(diag, &tsv, query->name, &row);
	else
		err = find_by_identity(diag, &tsv, query, &row);
	if (err)
		goto free_text;
	*model = malloc(sizeof(**model));
	if (!*model) {
		err = diag_no_memory(diag);
		goto free_text;
	}
	model_fill(*model, &row);
	(*model)->file = tsv.text;
	if (!query->name)
		(*model)->vendor = query->identity.vendor;
	return 0;

free_text:
	free(tsv.text);
	return err;
}

void cpu_model_free(struct cpu_model *model)
{
	if (model)
		free(model->file);
	free(model);
}

uint32_t cpu_model_counters(const struct cpu_model *model, const char *pmu)
{
	const char *value = word_value(model->counters, pmu);

	return value ? strtoul(value, NULL, 10) : 0;
}
