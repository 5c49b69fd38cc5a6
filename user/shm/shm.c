// SPDX-License-Identifier: MIT
/* Making and finding the parts of the shared memory. */
#include "shm/shm.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

size_t shm_size_within_limits(size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_AS, &limit))
		return size;
	while (size > limit.rlim_cur / 16 && size / 2 >= SHM_MIN_SIZE)
		size /= 2;
	return size;
}

void shm_init(struct marker_shm *shm, uint32_t size)
{
	shm->ticks_per_second = ticks_per_second();
	shm->size = size;
	shm->used = sizeof(*shm);
	shm_mutex_init(&shm->lock);
}

void shm_mutex_init(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

void shm_mutex_lock(pthread_mutex_t *mutex)
{
	if (pthread_mutex_lock(mutex) == EOWNERDEAD)
		pthread_mutex_consistent(mutex);
}

bool shm_mutex_lock_warily(pthread_mutex_t *mutex, uint64_t timeout_ns)
{
	pthread_mutex_t sound;
	struct timespec end;
	int err;

	/* glibc aborts on some kinds of mutex if their other bytes do not fit. */
	shm_mutex_init(&sound);
	if (load_relaxed(mutex->__data.__kind) != sound.__data.__kind)
		return false;
	err = pthread_mutex_trylock(mutex);
	if (err == EBUSY && timeout_ns) {
		clock_gettime(CLOCK_REALTIME, &end);
		timeout_ns += (uint64_t)end.tv_nsec;
		end.tv_sec += (time_t)(timeout_ns / NSEC_PER_SEC);
		end.tv_nsec = (long)(timeout_ns % NSEC_PER_SEC);
		err = pthread_mutex_timedlock(mutex, &end);
	}
	if (err == EOWNERDEAD)
		err = pthread_mutex_consistent(mutex);
	return !err;
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void *allocate(struct marker_shm *shm, size_t size, size_t alignment)
{
	const size_t start = round_up(shm->used, alignment);
	const size_t end = start + round_up(size ? size : 1, alignment);

	if (end > shm->size)
		return NULL;
	shm->used = (uint32_t)end;
	/* It is zero already; writing takes the page faults now and not inside a region. */
	return memset((char *)shm + start, 0, end - start);
}

void *shm_alloc(struct marker_shm *shm, size_t size)
{
	return allocate(shm, size, sizeof(uint64_t));
}

void *shm_alloc_lines(struct marker_shm *shm, size_t size)
{
	return allocate(shm, size, SHM_LINE);
}

uint32_t shm_bucket(const char *name, size_t length)
{
	uint32_t hash = 2166136261U; /* FNV-1a */

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)name[i]) * 16777619U;
	return hash % SHM_BUCKETS;
}

int shm_add_region(struct marker_shm *shm, const char *name, size_t length,
		   struct shm_region **region)
{
	uint32_t *bucket = &shm->buckets[shm_bucket(name, length)];
	struct shm_region *entry;
	char *copy;

	shm_for_each(entry, shm, *bucket, next_in_bucket) {
		if (entry->length == length && !memcmp(shm_at(shm, entry->name), name, length)) {
			*region = entry;
			return 0;
		}
	}
	if (length && shm->region_count >= SHM_MAX_REGIONS)
		return -ENOSPC;
	entry = shm_alloc(shm, sizeof(*entry) + shm->group_count * sizeof(uint32_t));
	copy = shm_alloc(shm, length + 1);
	if (!entry || !copy)
		return -ENOMEM;
	entry->name = shm_offset(shm, memcpy(copy, name, length));
	entry->length = (uint32_t)length;
	if (length) {
		shm->region_count++;
		shm_push(shm, shm->regions, entry, next);
	}
	shm_push(shm, *bucket, entry, next_in_bucket);
	*region = entry;
	return 0;
}

struct shm_section *shm_add_section(struct marker_shm *shm, struct shm_region *region,
				    uint32_t group)
{
	const uint32_t domains = shm_group(shm, group)->domain_count;
	struct shm_section *section = shm_follow(shm, region->sections[group]);

	if (section)
		return section;
	section = shm_alloc_lines(shm, sizeof(*section) + domains * sizeof(uint32_t));
	if (!section)
		return NULL;
	section->group = group;
	store_release(region->sections[group], shm_offset(shm, section));
	return section;
}

struct domain_totals *shm_add_domain_totals(struct marker_shm *shm, struct shm_section *section,
					    uint32_t domain)
{
	const struct shm_group *group = shm_group(shm, section->group);
	const uint32_t counters = shm_domain(shm, group, domain)->shared_count;
	struct domain_totals *domain_totals = shm_domain_totals(shm, section, domain);

	if (domain_totals)
		return domain_totals;
	domain_totals = shm_alloc_lines(shm, sizeof(*domain_totals) +
						     counters * sizeof(domain_totals->accums[0]));
	if (!domain_totals)
		return NULL;
	shm_mutex_init(&domain_totals->lock);
	store_release(section->domains[domain], shm_offset(shm, domain_totals));
	return domain_totals;
}

bool cpu_domains_has(const struct cpu_domains *around, uint32_t domain)
{
	for (uint32_t i = 0; i < around->count; i++)
		if (around->domains[i] == domain)
			return true;
	return false;
}

bool thread_totals_used(const struct thread_totals *totals)
{
	return load_relaxed(totals->calls) || load_relaxed(totals->since) ||
	       load_relaxed(totals->abandoned);
}
