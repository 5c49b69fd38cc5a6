// SPDX-License-Identifier: MIT
/* Making and finding the parts of a ledger. */
#include "shm/ledger.h"

#include <errno.h>
#include <string.h>
#include <sys/resource.h>

static uint64_t ticks_per_second(void)
{
#ifdef __aarch64__
	uint64_t rate;

	__asm__("mrs %0, cntfrq_el0" : "=r"(rate));
	return rate;
#else
	return NSEC_PER_SEC;
#endif
}

size_t ledger_size_within_limits(size_t size)
{
	struct rlimit limit;

	if (getrlimit(RLIMIT_AS, &limit))
		return size;
	while (size > limit.rlim_cur / 16 && size / 2 >= LEDGER_MIN_SIZE)
		size /= 2;
	return size;
}

void ledger_init(struct ledger *ledger, uint32_t size)
{
	ledger->ticks_per_second = ticks_per_second();
	ledger->size = size;
	ledger->used = sizeof(*ledger);
	ledger_mutex_init(&ledger->lock);
}

void ledger_mutex_init(pthread_mutex_t *mutex)
{
	pthread_mutexattr_t attributes;

	pthread_mutexattr_init(&attributes);
	pthread_mutexattr_setpshared(&attributes, PTHREAD_PROCESS_SHARED);
	pthread_mutexattr_setrobust(&attributes, PTHREAD_MUTEX_ROBUST);
	pthread_mutex_init(mutex, &attributes);
	pthread_mutexattr_destroy(&attributes);
}

void ledger_mutex_lock(pthread_mutex_t *mutex)
{
	if (pthread_mutex_lock(mutex) == EOWNERDEAD)
		pthread_mutex_consistent(mutex);
}

static size_t round_up(size_t size, size_t unit)
{
	return (size + unit - 1) / unit * unit;
}

static void *allocate(struct ledger *ledger, size_t size, size_t alignment)
{
	const size_t start = round_up(ledger->used, alignment);
	const size_t end = start + round_up(size ? size : 1, alignment);

	if (end > ledger->size)
		return NULL;
	ledger->used = (uint32_t)end;
	/* It is zero already; writing takes the page faults now and not inside a region. */
	return memset((char *)ledger + start, 0, end - start);
}

void *ledger_alloc(struct ledger *ledger, size_t size)
{
	return allocate(ledger, size, sizeof(uint64_t));
}

void *ledger_alloc_lines(struct ledger *ledger, size_t size)
{
	return allocate(ledger, size, LEDGER_LINE);
}

static uint32_t *bucket_of(struct ledger *ledger, const char *name, size_t length)
{
	uint32_t hash = 2166136261U; /* FNV-1a */

	for (size_t i = 0; i < length; i++)
		hash = (hash ^ (unsigned char)name[i]) * 16777619U;
	return &ledger->buckets[hash % LEDGER_BUCKETS];
}

int ledger_add_region(struct ledger *ledger, const char *name, size_t length,
		      struct ledger_region **region)
{
	uint32_t *bucket = bucket_of(ledger, name, length);
	struct ledger_region *entry;
	char *copy;

	ledger_for_each(entry, ledger, *bucket, next_in_bucket) {
		if (entry->length == length &&
		    !memcmp(ledger_at(ledger, entry->name), name, length)) {
			*region = entry;
			return 0;
		}
	}
	if (length && ledger->region_count >= LEDGER_MAX_REGIONS)
		return -ENOSPC;
	entry = ledger_alloc(ledger, sizeof(*entry) + ledger->group_count * sizeof(uint32_t));
	copy = ledger_alloc(ledger, length + 1);
	if (!entry || !copy)
		return -ENOMEM;
	entry->name = ledger_offset(ledger, memcpy(copy, name, length));
	entry->length = (uint32_t)length;
	if (length) {
		ledger->region_count++;
		ledger_push(ledger, ledger->regions, entry, next);
	}
	ledger_push(ledger, *bucket, entry, next_in_bucket);
	*region = entry;
	return 0;
}

struct ledger_section *ledger_add_section(struct ledger *ledger, struct ledger_region *region,
					  uint32_t group)
{
	const uint32_t domains = ledger_group(ledger, group)->domain_count;
	struct ledger_section *section = ledger_follow(ledger, region->sections[group]);

	if (section)
		return section;
	section = ledger_alloc_lines(ledger, sizeof(*section) + domains * sizeof(uint32_t));
	if (!section)
		return NULL;
	section->group = group;
	store_release(region->sections[group], ledger_offset(ledger, section));
	return section;
}

struct ledger_visit *ledger_add_visit(struct ledger *ledger, struct ledger_section *section,
				      uint32_t domain)
{
	const struct ledger_group *group = ledger_group(ledger, section->group);
	const uint32_t counters = ledger_domain(ledger, group, domain)->shared_count;
	struct ledger_visit *visit = ledger_visit(ledger, section, domain);

	if (visit)
		return visit;
	visit = ledger_alloc_lines(ledger, sizeof(*visit) + counters * sizeof(visit->tallies[0]));
	if (!visit)
		return NULL;
	ledger_mutex_init(&visit->lock);
	store_release(section->visits[domain], ledger_offset(ledger, visit));
	return visit;
}

bool place_has(const struct ledger_place *place, uint32_t domain)
{
	for (uint32_t i = 0; i < place->count; i++)
		if (place->domains[i] == domain)
			return true;
	return false;
}

bool record_used(const struct ledger_record *record)
{
	return load_relaxed(record->calls) || load_relaxed(record->since) ||
	       load_relaxed(record->abandoned);
}
