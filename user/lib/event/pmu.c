// SPDX-License-Identifier: MIT
#include "lib/event/pmu.h"

#include <errno.h>
#include <limits.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/catalog.h"
#include "lib/topology/files.h"

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

void directory_read(const struct catalog *catalog, struct directory *directory, const char *format,
		    ...)
{
	char path[PATH_MAX], full[2 * PATH_MAX];
	va_list arguments;
	int count;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	snprintf(full, sizeof(full), "%s%s", catalog->sysfs->root, path);
	*directory = (struct directory){};
	count = scandir(full, &directory->entries, is_visible, versionsort);
	if (count > 0)
		directory->count = count;
}

void directory_release(struct directory *directory)
{
	for (uint32_t i = 0; i < directory->count; i++)
		free(directory->entries[i]);
	free(directory->entries);
}

const struct directory *pmu_names(struct catalog *catalog)
{
	if (!catalog->pmus) {
		catalog->pmus = malloc(sizeof(*catalog->pmus));
		if (!catalog->pmus) {
			diag_no_memory(catalog->diag);
			return NULL;
		}
		directory_read(catalog, catalog->pmus, PMU_DIRECTORY);
	}
	return catalog->pmus;
}

bool pmu_is_core(const char *name)
{
	return !strcasecmp(name, "cpu") || !strncasecmp(name, "cpu_", 4) ||
	       !strncasecmp(name, "armv", 4) || !strncasecmp(name, "apple_", 6);
}

bool pmu_is_generic(const char *name)
{
	return !strcmp(name, "hardware") || !strcmp(name, "hw_cache");
}

size_t pmu_family_length(const char *name)
{
	const char *number = strrchr(name, '_');

	if (number && number[1] && !number[1 + strspn(number + 1, DIGITS)])
		return (size_t)(number - name);
	return strlen(name);
}

bool pmu_start_encoding(const struct catalog *catalog, const char *pmu, struct encoding *encoding)
{
	uint64_t type;
	char text[32];

	*encoding = (struct encoding){};
	if (snprintf(encoding->pmu, sizeof(encoding->pmu), "%s", pmu) >= PMU_NAME_MAX)
		return false;
	sysfs_read(catalog->sysfs, text, sizeof(text), PMU_DIRECTORY "/%s/type", pmu);
	if (!parse_unsigned(text, &type))
		return false;
	encoding->type = (uint32_t)type;
	return true;
}

bool pmu_read_cpus(const struct catalog *catalog, const char *pmu, const char *file,
		   struct cpumask *cpus)
{
	char path[PATH_MAX];

	snprintf(path, sizeof(path), PMU_DIRECTORY "/%s/%s", pmu, file);
	return !read_list(catalog->sysfs, path, cpus);
}

void pmu_aliases(const struct catalog *catalog, const char *pmu, struct directory *aliases)
{
	uint32_t kept = 0;

	directory_read(catalog, aliases, PMU_DIRECTORY "/%s/events", pmu);
	for (uint32_t i = 0; i < aliases->count; i++) {
		if (strchr(aliases->entries[i]->d_name, '.'))
			free(aliases->entries[i]);
		else
			aliases->entries[kept++] = aliases->entries[i];
	}
	aliases->count = kept;
}

bool pmu_find_alias(const struct catalog *catalog, const char *pmu, const char *name,
		    char spelling[NAME_MAX + 1])
{
	struct directory aliases;
	bool found = false;

	pmu_aliases(catalog, pmu, &aliases);
	for (uint32_t i = 0; i < aliases.count && !found; i++) {
		found = !strcasecmp(aliases.entries[i]->d_name, name);
		if (found)
			snprintf(spelling, NAME_MAX + 1, "%s", aliases.entries[i]->d_name);
	}
	directory_release(&aliases);
	return found;
}
