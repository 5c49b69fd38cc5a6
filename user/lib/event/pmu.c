// SPDX-License-Identifier: MIT
#include "lib/event/pmu.h"

#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/suggest.h"

const struct directory *pmu_names(struct catalog *catalog)
{
	if (!catalog->pmus) {
		catalog->pmus = malloc(sizeof(*catalog->pmus));
		if (!catalog->pmus) {
			diag_no_memory(catalog->diag);
			return NULL;
		}
		directory_read(catalog->sysfs, catalog->pmus, PMU_DIRECTORY);
	}
	return catalog->pmus;
}

bool pmu_is_core(const char *name)
{
	return nocase_equal(name, "cpu") || nocase_starts(name, "cpu_") ||
	       nocase_starts(name, "armv") || nocase_starts(name, "apple_");
}

bool pmu_is_generic(const char *name)
{
	return !strcmp(name, "hardware") || !strcmp(name, "hw_cache");
}

enum component_id pmu_component(const char *name)
{
	if (pmu_is_core(name) || pmu_is_generic(name))
		return COMPONENT_CPU;
	if (nocase_equal(name, "power") || nocase_equal(name, "power_core"))
		return COMPONENT_ENERGY;
	return nocase_equal(name, "software") || !strcmp(name, "none") ? COMPONENT_SOFTWARE :
									 COMPONENT_UNCORE;
}

size_t pmu_family_length(const char *name)
{
	const char *number = strrchr(name, '_');

	if (number && number[1] && !number[1 + strspn(number + 1, DIGITS)])
		return (size_t)(number - name);
	return strlen(name);
}

bool pmu_start_encoding(const struct sysfs *sysfs, const char *pmu, struct encoding *encoding)
{
	uint64_t type;
	char text[32];

	*encoding = (struct encoding){};
	if (snprintf(encoding->pmu, sizeof(encoding->pmu), "%s", pmu) >= PMU_NAME_MAX)
		return false;
	sysfs_read(sysfs, text, sizeof(text), PMU_DIRECTORY "/%s/type", pmu);
	if (!parse_unsigned(text, &type))
		return false;
	encoding->type = (uint32_t)type;
	return true;
}

bool pmu_read_cpus(const struct sysfs *sysfs, const char *pmu, const char *file,
		   struct cpumask *cpus)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s", pmu, file);
	return !sysfs_read_list(sysfs, path, cpus);
}

void pmu_aliases(const struct sysfs *sysfs, const char *pmu, struct directory *aliases)
{
	uint32_t kept = 0;

	directory_read(sysfs, aliases, PMU_DIRECTORY "/%s/events", pmu);
	for (uint32_t i = 0; i < aliases->count; i++) {
		if (strchr(aliases->entries[i]->d_name, '.'))
			free(aliases->entries[i]);
		else
			aliases->entries[kept++] = aliases->entries[i];
	}
	aliases->count = kept;
}

bool pmu_find_alias(const struct sysfs *sysfs, const char *pmu, const char *name,
		    char spelling[NAME_MAX + 1])
{
	struct directory aliases;
	bool found = false;

	pmu_aliases(sysfs, pmu, &aliases);
	for (uint32_t i = 0; i < aliases.count && !found; i++) {
		found = nocase_equal(aliases.entries[i]->d_name, name);
		if (found)
			snprintf(spelling, NAME_MAX + 1, "%s", aliases.entries[i]->d_name);
	}
	directory_release(&aliases);
	return found;
}

/* ---- From "event=0x4,umask=3" to config words, by the format and events directories ---- */

/* The index of "config", "config1" or "config2"; else -1. */
static int config_word(const char *name, size_t length)
{
	static const char *const words[] = { "config", "config1", "config2" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (word_is(name, length, words[i]))
			return (int)i;
	}
	return -1;
}

int format_apply(const char *format, uint64_t value, uint64_t config[3])
{
	const char *ranges = strchrnul(format, ':');
	const int word = config_word(format, (size_t)(ranges - format));
	uint64_t result;

	if (word < 0 || !*ranges)
		return -ENOENT;
	result = config[word];
	do {
		char *end;
		const unsigned long low = strtoul(ranges + 1, &end, 10);
		const unsigned long high = *end == '-' ? strtoul(end + 1, &end, 10) : low;
		uint64_t mask;

		if (high < low || high > 63)
			return -ENOENT;
		mask = UINT64_MAX >> (63 - (high - low));
		result = (result & ~(mask << low)) | (value & mask) << low;
		value = value >> (high - low) >> 1;
		ranges = end;
	} while (*ranges == ',');
	if (value)
		return -ERANGE;
	config[word] = result;
	return 0;
}

int pmu_set_field(const struct sysfs *sysfs, const char *field, uint64_t value,
		  struct encoding *encoding)
{
	const int word = config_word(field, strlen(field));
	char format[128];

	if (word >= 0) {
		encoding->config[word] = value;
		return 0;
	}
	if (sysfs_read(sysfs, format, sizeof(format), PMU_DIRECTORY "/%s/format/%s", encoding->pmu,
		       field) < 0)
		return -ENOENT;
	return format_apply(format, value, encoding->config);
}

static int unknown_term(struct catalog *catalog, const char *pmu, const char *term)
{
	struct directory fields, aliases;
	struct suggestion suggestion;
	char known[512] = "";

	suggestion_start(&suggestion, term, strlen(term));
	directory_read(catalog->sysfs, &fields, PMU_DIRECTORY "/%s/format", pmu);
	for (uint32_t i = 0; i < fields.count; i++) {
		suggestion_offer(&suggestion, fields.entries[i]->d_name);
		append_word(known, sizeof(known), ", ", fields.entries[i]->d_name);
	}
	append_word(known, sizeof(known), ", ", "config");
	pmu_aliases(catalog->sysfs, pmu, &aliases);
	for (uint32_t i = 0; i < aliases.count; i++)
		suggestion_offer_quantity(&suggestion, aliases.entries[i]->d_name);
	directory_release(&aliases);
	directory_release(&fields);
	if (suggestion.best[0])
		return diag_fail(catalog->diag, -EINVAL,
				 "the PMU %s has no field or event '%s'; did you mean '%s'?", pmu,
				 term, suggestion.best);
	return diag_fail(catalog->diag, -EINVAL,
			 "the PMU %s has no field or event '%s'; its fields are %s", pmu, term,
			 known);
}

/* FIELD=VALUE, FIELD or rCODE. Leaves the field's name in term; -ENOENT has no message. */
static int set_term(struct catalog *catalog, char *term, struct encoding *encoding)
{
	char *text = strchr(term, '=');
	uint64_t value = 1;
	int err;

	if (text)
		*text++ = '\0';
	if (text && !parse_unsigned(text, &value))
		return diag_fail(
			catalog->diag, -EINVAL,
			"%s=%s: the value must be a decimal number, or 0x and a hexadecimal one",
			term, text);
	for (char *c = term; *c; c++)
		*c = lower_case(*c);
	err = pmu_set_field(catalog->sysfs, term, value, encoding);
	if (err == -ENOENT && !text && parse_raw_code(term, &encoding->config[0]))
		return 0;
	if (err == -ERANGE)
		return diag_fail(catalog->diag, -EINVAL,
				 "%s=%s does not fit that field of the PMU %s", term, text,
				 encoding->pmu);
	return err;
}

static void read_alias_unit(const struct sysfs *sysfs, const char *pmu, const char *alias,
			    struct alias_unit *unit)
{
	char text[128];
	double scale;

	sysfs_read(sysfs, unit->name, sizeof(unit->name), PMU_DIRECTORY "/%s/events/%s.unit", pmu,
		   alias);
	sysfs_read(sysfs, text, sizeof(text), PMU_DIRECTORY "/%s/events/%s.scale", pmu, alias);
	scale = parse_decimal(text, NULL);
	unit->scale = isfinite(scale) && scale > 0 ? scale : unit->name[0] != '\0';
}

/* An alias may leave a field to the user, as "FIELD=?". */
static int set_alias(struct catalog *catalog, const char *alias, const char *user_terms,
		     struct encoding *encoding)
{
	char text[EVENT_NAME_MAX], *terms = text;
	int err = 0;

	sysfs_read(catalog->sysfs, text, sizeof(text), PMU_DIRECTORY "/%s/events/%s", encoding->pmu,
		   alias);
	while (terms && !err) {
		char *term = strsep(&terms, ",");
		char *blank = strstr(term, "=?");

		if (blank) {
			blank[1] = '\0';
			if (!nocase_holds(user_terms, term))
				err = diag_fail(catalog->diag, -EINVAL, "write %s/%s,%sNUMBER/",
						encoding->pmu, alias, term);
		} else {
			err = set_term(catalog, term, encoding);
		}
		if (err == -ENOENT)
			err = unknown_term(catalog, encoding->pmu, term);
	}
	return err;
}

/* Aliases go first, so that the user's fields win wherever they stand. */
static int encode_pass(struct catalog *catalog, const char *terms, bool aliases,
		       struct encoding *encoding, struct alias_unit *unit)
{
	char copy[EVENT_NAME_MAX], alias[NAME_MAX + 1], *rest = copy;
	int err = 0;

	snprintf(copy, sizeof(copy), "%s", terms);
	while (rest && !err) {
		char *term = strsep(&rest, ",");
		const bool is_alias = !strchr(term, '=') &&
				      pmu_find_alias(catalog->sysfs, encoding->pmu, term, alias);

		if (is_alias != aliases)
			continue;
		if (is_alias) {
			read_alias_unit(catalog->sysfs, encoding->pmu, alias, unit);
			err = set_alias(catalog, alias, terms, encoding);
		} else {
			err = set_term(catalog, term, encoding);
		}
		if (err == -ENOENT)
			err = unknown_term(catalog, encoding->pmu, term);
	}
	return err;
}

int pmu_encode(struct catalog *catalog, const char *terms, struct encoding *encoding,
	       struct alias_unit *unit)
{
	const int err = encode_pass(catalog, terms, true, encoding, unit);

	return err ? err : encode_pass(catalog, terms, false, encoding, unit);
}
