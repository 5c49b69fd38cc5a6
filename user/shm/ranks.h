/* SPDX-License-Identifier: MIT */
/*
 * The table through which the ranks of one job on one host split time. For each region, group and
 * domain it has a clock that runs at 1/n of real time while n ranks are inside. What a rank's
 * clock gained is the time that it earned, and the ranks' earned times add up to the time that
 * any of them was inside.
 *
 * The table is a file in /dev/shm that only its user can open. Nobody owns it and nothing in it is
 * locked, so any rank may come first or be killed at any moment.
 */
#ifndef PMCTL_SHM_RANKS_H
#define PMCTL_SHM_RANKS_H

#include <pmctl/pmctl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "shm/atomic.h"
#include "shm/ticks.h"

#define RANKS_MAX 500
#define RANK_TABLE_SIZE (UINT32_C(32) << 20)

/* How often to call rank_table_repair(). */
#define RANK_REPAIR_PERIOD_NS (250 * NSEC_PER_MSEC)

/* A clock's state has n in its low bits, and above them a base: it reads base + ticks / n. */
#define RANK_COUNT_BITS 10
#define RANK_COUNT_MASK ((UINT64_C(1) << RANK_COUNT_BITS) - 1)

/* Added to a rank's presence while it changes the state, so that nobody recounts meanwhile. */
#define RANK_CHANGING 0x100

#define RANK_SEVERAL UINT16_MAX

struct rank_clock {
	uint64_t state;
	uint32_t key[3]; /* a hash */
	uint16_t next; /* in the bucket */
	uint16_t visitor; /* 1 + the one rank that has ever entered; or 0, or RANK_SEVERAL */
	uint16_t presence[RANKS_MAX]; /* by rank: how often it is in n */
};

/* One rank's handle on the table. A NULL base means that it has none. */
struct rank_table {
	struct rank_table_header *base;
	uint32_t member; /* the rank's index here */
	int fd; /* markers have none: stays do not need it */
};

/* What names a clock. The region is empty for a whole run. */
struct rank_key {
	const char *group;
	const char *region;
	enum pmctl_scope scope; /* PMCTL_SCOPE_TOTAL for the whole host */
	int32_t id; /* of the domain; ignored for the host, and where there is a device */
	const char *device; /* a UUID, since ranks may number devices differently; or NULL */
};

/* One rank's time on one clock. It may lie in the markers' shared memory. */
struct rank_stay {
	uint32_t clock; /* index in the table; 0 if there is none */
	uint32_t inside;
	/* Entering subtracts the present reading, and leaving adds it. */
	uint64_t ticks;
	uint64_t earned; /* shifted like a clock's state */
	uint64_t first_ticks; /* of the first entry, or 0 */
	uint64_t last_ticks; /* of the last exit */
};

/* The two are equal if the rank was always alone. Both only grow; callers subtract. */
struct rank_time {
	uint64_t inside_ns;
	uint64_t earned_ns;
};

/* Joins the table of this user and share key. Returns a negative errno, and no base, on failure. */
int rank_table_open(struct rank_table *table, const char *share_key);

/* Leaves all clocks. Also removes the user's tables that no process has open. */
void rank_table_close(struct rank_table *table);

/* The same for all ranks of one table, and different for another on the host. 0 without one. */
uint64_t rank_table_id(const struct rank_table *table);

/* Takes ranks that were killed out of all clocks. */
void rank_table_repair(const struct rank_table *table);

/* Sets up a stay. Returns false if there is no table, or no room in it; it then has no clock. */
bool rank_stay_init(const struct rank_table *table, const struct rank_key *key,
		    struct rank_stay *stay);

/* These do nothing without a clock. Markers call the hidden ones directly, and not through the GOT. */
void rank_stay_enter(const struct rank_table *table, struct rank_stay *stay)
	__attribute__((visibility("hidden")));
void rank_stay_leave(const struct rank_table *table, struct rank_stay *stay)
	__attribute__((visibility("hidden")));
void rank_stay_reset(const struct rank_table *table, struct rank_stay *stay);

/* The times so far, also while inside. Zeros without a clock. */
struct rank_time rank_stay_read(const struct rank_table *table, const struct rank_stay *stay);

/* The part of a count that a rank earns for a time, if it earned so much of that time. */
static inline uint64_t rank_earned_part(uint64_t count, uint64_t earned, uint64_t inside)
{
	if (earned >= inside)
		return count;
	return (uint64_t)((double)count * (double)earned / (double)inside + 0.5);
}

/* NULL for index 0, or one that is out of range. */
static __always_inline struct rank_clock *rank_clock_at(const struct rank_table *table,
							uint32_t index)
{
	if (!table->base || index - 1 >= RANK_TABLE_SIZE / sizeof(struct rank_clock) - 1)
		return NULL;
	return (struct rank_clock *)(void *)table->base + index;
}

/* What a clock in that state reads at a time, in ticks, shifted left by RANK_COUNT_BITS. */
static __always_inline uint64_t rank_clock_reading(uint64_t state, uint64_t ticks)
{
	const uint64_t count = state & RANK_COUNT_MASK;

	return state - count + (count ? ticks / count << RANK_COUNT_BITS : 0);
}

#endif
