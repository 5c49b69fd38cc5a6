// SPDX-License-Identifier: MIT
#include "marker/region_table.h"

#include <stdlib.h>

#define FIRST_SHIFT (64 - 4)
/* So that a look-up rarely meets another name first. */
#define BUCKETS_PER_REGION 4

static size_t bucket_count(const struct region_table *table)
{
	return (size_t)1 << (64 - table->shift);
}

static uint64_t load_word(const char *bytes)
{
	uint64_t word;

	memcpy(&word, bytes, sizeof(word));
	return word;
}

static __always_inline struct name_key key_of(const struct region_table *table, const char *name,
					      size_t length)
{
	struct name_key key = { 0 };

	if (length < sizeof(key)) {
		memcpy(&key, name, length);
		return key;
	}
	/* The last word overlaps the one before, so as not to pass the end. */
	for (size_t i = 0; i + sizeof(uint64_t) < length; i += sizeof(uint64_t))
		key.head = (key.head ^ key.head >> 29) * table->multiplier + load_word(name + i);
	key.tail = load_word(name + length - sizeof(uint64_t)) | LONG_NAME;
	return key;
}

struct thread_region *region_table_find(const struct region_table *table, const char *name)
{
	const size_t length = strlen(name);
	const struct name_key key = key_of(table, name, length);
	struct thread_region *region;

	for (region = *region_table_bucket(table, &key); region; region = region->next)
		if (region->key.head == key.head && region->entry->length == length &&
		    !memcmp(region->name, name, length))
			break;
	return region;
}

int region_table_init(struct region_table *table)
{
	*table = (struct region_table){
		.multiplier = UINT64_C(0x9e3779b97f4a7c15), /* 2^64 over the golden ratio */
		.shift = FIRST_SHIFT,
	};
	table->buckets = calloc(bucket_count(table), sizeof(struct thread_region *));
	return table->buckets ? 0 : -ENOMEM;
}

struct thread_region *region_table_next(const struct region_table *table,
					const struct thread_region *region)
{
	struct thread_region **bucket = region ? region_table_bucket(table, &region->key) + 1 :
						 table->buckets;

	if (region && region->next)
		return region->next;
	for (; bucket < table->buckets + bucket_count(table); bucket++)
		if (*bucket)
			return *bucket;
	return NULL;
}

static void insert(struct region_table *table, struct thread_region *region)
{
	struct thread_region **bucket = region_table_bucket(table, &region->key);

	region->next = *bucket;
	*bucket = region;
}

/* Without memory the old table serves on, a little slower. */
static void grow(struct region_table *table)
{
	struct region_table grown = *table;

	grown.shift--;
	grown.buckets = calloc(bucket_count(&grown), sizeof(struct thread_region *));
	if (!grown.buckets)
		return;
	for (struct thread_region *region = region_table_next(table, NULL), *next; region;
	     region = next) {
		next = region_table_next(table, region);
		insert(&grown, region);
	}
	free(table->buckets);
	*table = grown;
}

struct thread_region *region_table_add(struct region_table *table, const struct marker_shm *shm,
				       struct shm_region *entry)
{
	struct thread_region *region =
		calloc(1, sizeof(*region) + shm->max_task_count * sizeof(*region->start));

	if (!region)
		return NULL;
	region->name = shm_at(shm, entry->name);
	region->key = key_of(table, region->name, entry->length);
	region->entry = entry;
	region->epoch = EPOCH_STALE;
	if (++table->count > bucket_count(table) / BUCKETS_PER_REGION)
		grow(table);
	insert(table, region);
	return region;
}

void region_table_release(struct region_table *table)
{
	for (struct thread_region *region = region_table_next(table, NULL), *next; region;
	     region = next) {
		next = region_table_next(table, region);
		free(region);
	}
	free(table->buckets);
}
