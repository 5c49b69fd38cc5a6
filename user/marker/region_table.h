/* SPDX-License-Identifier: MIT */
/* One thread's private table of regions, looked up by the bytes of their names. */
#ifndef PMCTL_MARKER_REGION_TABLE_H
#define PMCTL_MARKER_REGION_TABLE_H

#include <string.h>

#include "shm/shm.h"
#include "marker/machine.h"

/* A name of this length or less is wholly in its key. */
#define KEY_BYTES 16

struct name_key {
	uint64_t head;
	uint64_t tail;
	uint64_t length;
};

/* A region's CPU while its next begin has to take the slow path. */
#define CPU_STALE (-3)

struct thread_region {
	struct name_key key;
	struct thread_region *next;
	const char *name; /* the shared memory's copy */
	uint64_t depth;

	/* Where the open span, or the last one, is kept, and for how long that choice holds. */
	struct thread_totals *totals;
	struct occupancy *occupancy;
	uint32_t handle;
	uint32_t switches;
	int32_t cpu;

	bool sampling; /* the open span also measures CPU times */
	uint64_t sample_due; /* in the totals' ticks */
	uint64_t sample_ticks;
	uint64_t sample_thread_ns;
	uint64_t sample_process_ns;

	struct shm_region *entry;
	uint32_t all_totals; /* all of this thread's, linked by sibling */
	bool failed_to_enter; /* the module has no span to leave */
	uint32_t previous_group; /* in which the region was last finished before this totals */
	uint64_t previous_calls; /* of this totals when it was chosen */
	struct count start[];
};

struct region_table {
	struct thread_region **buckets;
	uint64_t multiplier; /* loading it is cheaper than spelling it out */
	uint32_t shift;
	uint32_t count;
};

static __always_inline uint64_t load_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static __always_inline uint32_t load_half(const char *bytes)
{
	uint32_t half;

	memcpy(&half, bytes, sizeof(half));
	return half;
}

/* Reads the name in words, which overlap so as never to pass its end. */
static __always_inline struct name_key key_of(const struct region_table *table, const char *name)
{
	const size_t length = strlen(name);
	struct name_key key = { .length = length };

	if (length >= 8) {
		key.head = load_word(name);
		key.tail = load_word(name + length - 8);
		for (size_t i = 8; i + 8 < length; i += 8)
			key.head = (key.head ^ key.head >> 29) * table->multiplier +
				   load_word(name + i);
	} else if (length >= 4) {
		key.head = load_half(name);
		key.tail = load_half(name + length - 4);
	} else if (length) {
		key.head = (uint8_t)name[0] | (uint64_t)(uint8_t)name[1] << 8;
		key.tail = (uint8_t)name[length - 1];
	}
	return key;
}

static __always_inline struct thread_region **bucket_for(const struct region_table *table,
							 const struct name_key *key)
{
	const uint64_t mixed = key->head * table->multiplier + key->tail + key->length;

	return &table->buckets[(mixed ^ mixed >> 32) * table->multiplier >> table->shift];
}

static __always_inline struct thread_region *region_table_find(const struct region_table *table,
							       const char *name)
{
	const struct name_key key = key_of(table, name);
	struct thread_region *region;

	for (region = *bucket_for(table, &key); region; region = region->next)
		if (likely(region->key.head == key.head && region->key.tail == key.tail &&
			   region->key.length == key.length) &&
		    (likely(key.length <= KEY_BYTES) || !memcmp(region->name, name, key.length)))
			break;
	return region;
}

/* These two fail only for lack of memory. */
int region_table_init(struct region_table *table);
struct thread_region *region_table_add(struct region_table *table, const struct marker_shm *shm,
				       struct shm_region *entry);

void region_table_release(struct region_table *table);

/* Pass NULL for the first. Returns NULL after the last. */
struct thread_region *region_table_next(const struct region_table *table,
					const struct thread_region *region);

#endif
