/* SPDX-License-Identifier: MIT */
/* One thread's private table of regions, looked up by the bytes of their names. */
#ifndef PMCTL_MARKER_SLOT_H
#define PMCTL_MARKER_SLOT_H

#include <string.h>

#include "shm/ledger.h"
#include "marker/machine.h"

/* A name of this length or less is wholly in its key. */
#define KEY_BYTES 16

struct name_key {
	uint64_t head;
	uint64_t tail;
	uint64_t length;
};

/* A slot's CPU while its next begin has to take the slow path. */
#define CPU_STALE (-3)

struct slot {
	struct name_key key;
	struct slot *next;
	const char *name; /* the ledger's copy */
	uint64_t depth;

	/* Where the open span, or the last one, is kept, and for how long that choice holds. */
	struct ledger_record *record;
	struct occupancy *occupancy;
	uint32_t handle;
	uint32_t switches;
	int32_t cpu;

	bool probing; /* the open span also measures CPU times */
	uint64_t probe_due; /* in the record's ticks */
	uint64_t probe_ticks;
	uint64_t probe_thread_ns;
	uint64_t probe_process_ns;

	struct ledger_region *region;
	uint32_t records; /* all of this thread's, linked by sibling */
	bool failed_to_enter; /* the module has no span to leave */
	uint32_t previous_group; /* in which the region was last finished before this record */
	uint64_t previous_calls; /* of this record when it was chosen */
	struct count start[];
};

struct slot_table {
	struct slot **buckets;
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
static __always_inline struct name_key key_of(const struct slot_table *table, const char *name)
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

static __always_inline struct slot **bucket_for(const struct slot_table *table,
						const struct name_key *key)
{
	const uint64_t mixed = key->head * table->multiplier + key->tail + key->length;

	return &table->buckets[(mixed ^ mixed >> 32) * table->multiplier >> table->shift];
}

static __always_inline struct slot *slot_find(const struct slot_table *table, const char *name)
{
	const struct name_key key = key_of(table, name);
	struct slot *slot;

	for (slot = *bucket_for(table, &key); slot; slot = slot->next)
		if (likely(slot->key.head == key.head && slot->key.tail == key.tail &&
			   slot->key.length == key.length) &&
		    (likely(key.length <= KEY_BYTES) || !memcmp(slot->name, name, key.length)))
			break;
	return slot;
}

/* These two fail only for lack of memory. */
int slot_table_init(struct slot_table *table);
struct slot *slot_add(struct slot_table *table, const struct ledger *ledger,
		      struct ledger_region *region);

void slot_table_release(struct slot_table *table);

/* Pass NULL for the first. Returns NULL after the last. */
struct slot *slot_next(const struct slot_table *table, const struct slot *slot);

#endif
