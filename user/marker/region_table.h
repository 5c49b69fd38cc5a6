/* SPDX-License-Identifier: MIT */
/* One thread's private table of regions, looked up by the bytes of their names. */
#ifndef PMCTL_MARKER_REGION_TABLE_H
#define PMCTL_MARKER_REGION_TABLE_H

#include <string.h>

#include "counter/device.h"
#include "shm/shm.h"
#include "marker/machine.h"

/*
 * A name of up to 15 bytes is its own key, padded with zeros. A longer one has a hash, and the
 * bit LONG_NAME.
 */
struct name_key {
	uint64_t head;
	uint64_t tail;
};

#define LONG_NAME (UINT64_C(1) << 63)

/* A region's epoch while its next begin has to take the slow path. A thread's has 32 bits. */
#define EPOCH_STALE UINT64_MAX

struct thread_region {
	struct name_key key;
	struct thread_region *next;
	const char *name; /* the shared memory's copy */
	uint64_t depth;

	/* Where the open span, or the last one, is kept, and for how long that choice holds. */
	struct thread_totals *totals;
	struct occupancy *occupancy;
	uint64_t epoch;
	uint32_t switches;
	int32_t cpu;
	uint64_t log_position; /* of the thread's switches, when cpu was found */
	uint64_t review_due; /* in the totals' ticks */

	/* The module's arguments. Their handle is 0 if there is none. */
	struct pmctl_ioc_mark enter, leave;

	struct occupancy *sole_domain; /* of the totals, if they have just one; else NULL */
	/* Among ranks, for views: their CMG's clock, and what it read when the span began. */
	const struct rank_clock *clock;
	uint64_t clock_start;

	bool sampling; /* the open span also measures CPU times */
	uint64_t sample_due; /* in the totals' ticks */
	uint64_t sample_ticks;
	uint64_t sample_thread_ns;
	uint64_t sample_process_ns;

	struct shm_region *entry;
	uint32_t all_totals; /* all of this thread's, linked by sibling */
	bool failed_to_enter; /* the module has no span to leave */
	uint32_t previous_group; /* in which it was last finished before these totals */
	uint64_t previous_calls; /* of the totals when they were chosen */
	struct count start[];
};

struct region_table {
	struct thread_region **buckets;
	uint64_t multiplier; /* loading it is cheaper than spelling it out */
	uint32_t shift;
	uint32_t count;
};

/* The bits of a word up to and including its first zero byte, or 0 if it has none. */
static __always_inline uint64_t through_first_zero(uint64_t word)
{
	const uint64_t zeros = (word - 0x0101010101010101) & ~word & 0x8080808080808080;

	return zeros ? zeros ^ (zeros - 1) : 0;
}

/* Reading past a name's end is safe within its page, but a sanitizer would report it. */
#if defined(__SANITIZE_ADDRESS__) || defined(__SANITIZE_THREAD__) || \
	__BYTE_ORDER__ != __ORDER_LITTLE_ENDIAN__
#define MAY_READ_AHEAD false
#else
#define MAY_READ_AHEAD true
#endif
#define SMALLEST_PAGE 4096

/* Makes the key of a short name as strlen() would find its end. Fails for some of them. */
static __always_inline bool name_key_quickly(const char *name, struct name_key *key)
{
	uint64_t mask;

	if (!MAY_READ_AHEAD ||
	    unlikely((uintptr_t)name % SMALLEST_PAGE > SMALLEST_PAGE - sizeof(*key)))
		return false;
	memcpy(&key->head, name, sizeof(key->head));
	mask = through_first_zero(key->head);
	if (mask) {
		*key = (struct name_key){ key->head & mask, 0 };
		return true;
	}
	memcpy(&key->tail, name + sizeof(key->head), sizeof(key->tail));
	mask = through_first_zero(key->tail);
	key->tail &= mask;
	return mask;
}

static __always_inline struct thread_region **region_table_bucket(const struct region_table *table,
								  const struct name_key *key)
{
	const uint64_t mixed = key->head * table->multiplier + key->tail;

	return &table->buckets[(mixed ^ mixed >> 32) * table->multiplier >> table->shift];
}

/* For the key of a short name. */
static __always_inline struct thread_region *region_table_find_key(const struct region_table *table,
								   const struct name_key *key)
{
	struct thread_region *region;

	for (region = *region_table_bucket(table, key); region; region = region->next)
		if (likely(region->key.head == key->head && region->key.tail == key->tail))
			break;
	return region;
}

struct thread_region *region_table_find(const struct region_table *table, const char *name);

/* These two fail only for lack of memory. */
int region_table_init(struct region_table *table);
struct thread_region *region_table_add(struct region_table *table, const struct marker_shm *shm,
				       struct shm_region *entry);

void region_table_release(struct region_table *table);

/* Pass NULL for the first. Returns NULL after the last. */
struct thread_region *region_table_next(const struct region_table *table,
					const struct thread_region *region);

#endif
