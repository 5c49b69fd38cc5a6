// SPDX-License-Identifier: MIT
#include "lib/topology/caches.h"

#include <string.h>

#include "lib/topology/files.h"

#define KIB INT64_C(1024)

/* An A64FX's firmware describes no caches. These are from Fujitsu's Microarchitecture Manual. */
static void add_a64fx_caches(const struct topology *topology, struct caches *caches)
{
	static const struct {
		int32_t level;
		const char *type;
		int64_t size;
		int32_t ways;
		enum pmctl_scope scope;
	} table[] = {
		{ 1, "data", 64 * KIB, 4, PMCTL_SCOPE_CORE },
		{ 1, "instruction", 64 * KIB, 4, PMCTL_SCOPE_CORE },
		{ 2, "unified", 8192 * KIB, 16, PMCTL_SCOPE_CMG },
	};

	for (size_t i = 0; i < ARRAY_SIZE(table); i++) {
		const uint32_t instances = topology_domain_count(topology, table[i].scope);

		caches->kinds[caches->count++] = (struct pmctl_cache){
			.level = table[i].level,
			.type = table[i].type,
			.size = table[i].size,
			.line_size = 256,
			.ways = table[i].ways,
			.instances = instances ? (int32_t)instances : -1,
			.built_in = true,
		};
	}
}

/* The kernel shows 0 for what firmware did not tell it. */
static int32_t read_amount(const struct sysfs *files, int32_t cpu, uint32_t index, const char *name)
{
	const int32_t amount = read_cache_number(files, cpu, index, name);

	return amount > 0 ? amount : -1;
}

static struct pmctl_cache read_cache(const struct sysfs *files, int32_t cpu, uint32_t index)
{
	const int32_t kibibytes = read_amount(files, cpu, index, "size");
	struct pmctl_cache cache = {
		.level = read_amount(files, cpu, index, "level"),
		.type = "unified",
		.size = kibibytes < 0 ? -1 : kibibytes * KIB,
		.line_size = read_amount(files, cpu, index, "coherency_line_size"),
		.ways = read_amount(files, cpu, index, "ways_of_associativity"),
		.instances = 1,
	};
	char type[16];

	sysfs_read(files, type, sizeof(type), SYS_CPU "/cpu%d/cache/index%u/type", cpu, index);
	if (type[0] == 'D')
		cache.type = "data";
	if (type[0] == 'I')
		cache.type = "instruction";
	return cache;
}

static void add_instance(struct caches *caches, const struct pmctl_cache *cache)
{
	for (uint32_t i = 0; i < caches->count; i++) {
		struct pmctl_cache *kind = &caches->kinds[i];

		if (kind->level == cache->level && strcmp(kind->type, cache->type) == 0 &&
		    kind->size == cache->size && kind->line_size == cache->line_size &&
		    kind->ways == cache->ways) {
			kind->instances++;
			return;
		}
	}
	if (caches->count < CACHE_KINDS_MAX)
		caches->kinds[caches->count++] = *cache;
}

/* Returns whether any CPU has a cache with this index. */
static bool add_index(const struct sysfs *files, const struct cpumask *online, uint32_t index,
		      struct caches *caches)
{
	struct cpumask left = *online;
	struct cpumask siblings;
	bool found = false;

	cpumask_for_each(cpu, &left) {
		struct pmctl_cache cache;

		if (!read_cache_siblings(files, cpu, index, &siblings))
			continue;
		cache = read_cache(files, cpu, index);
		add_instance(caches, &cache);
		cpumask_and_not(&left, &left, &siblings);
		found = true;
	}
	return found;
}

void caches_read(const struct sysfs *files, const struct topology *topology, struct caches *caches)
{
	uint32_t index = 0;

	caches->count = 0;
	if (topology->a64fx) {
		add_a64fx_caches(topology, caches);
		return;
	}
	while (add_index(files, &topology->online, index, caches))
		index++;
}
