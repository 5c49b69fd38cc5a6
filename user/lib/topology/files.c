// SPDX-License-Identifier: MIT
#include "lib/topology/files.h"

#include <ctype.h>
#include <stdlib.h>
#include <string.h>

/* A list of every other CPU, which is how many two-socket machines number theirs. */
#define LIST_TEXT_MAX (CPUMASK_BITS / 2 * sizeof("1234"))

int read_list(const struct sysfs *files, const char *path, struct cpumask *mask)
{
	char text[LIST_TEXT_MAX];
	int err = sysfs_read(files, text, sizeof(text), "%s", path);

	if (err >= 0)
		err = cpumask_parse(mask, text);
	if (err)
		memset(mask, 0, sizeof(*mask));
	return err;
}

int32_t read_cpu_number(const struct sysfs *files, int32_t cpu, const char *name)
{
	char text[32];
	unsigned long number;

	if (sysfs_read(files, text, sizeof(text), SYS_CPU "/cpu%d/%s", cpu, name) < 0 ||
	    !isdigit((unsigned char)text[0]))
		return -1;
	number = strtoul(text, NULL, 10);
	return number <= INT32_MAX ? (int32_t)number : -1;
}

bool read_cpu_siblings(const struct sysfs *files, int32_t cpu, const char *name,
		       struct cpumask *siblings)
{
	char path[128];
	int err;

	snprintf(path, sizeof(path), SYS_CPU "/cpu%d/%s", cpu, name);
	err = read_list(files, path, siblings);
	cpumask_add(siblings, cpu);
	return err == 0;
}

int32_t read_cache_number(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name)
{
	char path[64];

	snprintf(path, sizeof(path), "cache/index%u/%s", index, name);
	return read_cpu_number(files, cpu, path);
}

/* The format "ff,00000003", highest CPUs first. */
static void add_hex_map(struct cpumask *mask, const char *map)
{
	static const char digits[] = "0123456789abcdef";
	int32_t cpu = 0;

	for (size_t i = strlen(map); i-- > 0;) {
		const char *digit = strchr(digits, map[i]);

		for (int bit = 0; digit && bit < 4; bit++, cpu++)
			if ((digit - digits) >> bit & 1)
				cpumask_add(mask, cpu);
	}
}

bool read_cache_siblings(const struct sysfs *files, int32_t cpu, uint32_t index,
			 struct cpumask *siblings)
{
	char text[LIST_TEXT_MAX];

	snprintf(text, sizeof(text), "cache/index%u/shared_cpu_list", index);
	if (read_cpu_siblings(files, cpu, text, siblings))
		return true;
	/* POWER has only the map. */
	if (sysfs_read(files, text, sizeof(text), SYS_CPU "/cpu%d/cache/index%u/shared_cpu_map",
		       cpu, index) < 0)
		return false;
	add_hex_map(siblings, text);
	return true;
}
