// SPDX-License-Identifier: MIT
/*
 * The kernel's file locks tell who is alive. Each rank holds a shared flock() on the table, so an
 * exclusive one proves it unused, and a lock on the byte at its own index. Both last until the
 * rank's last descriptor and mapping are gone.
 */
#include "shm/ranks.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/sysmacros.h>
#include <unistd.h>

#define DIRECTORY "/dev/shm"
/* The 1 is the format. */
#define NAME_PREFIX "pmctl-ranks1-%u-"
#define OPEN_ATTEMPTS 100

#define BUCKETS 4096
#define CLOCK_SIZE 1024
#define CAPACITY ((uint32_t)(RANK_TABLE_SIZE / CLOCK_SIZE))

/* All zeros is an empty table. */
struct rank_table_header {
	uint32_t clock_count;
	uint64_t checked_ticks; /* when somebody last looked for dead ranks */
	uint8_t joined[RANKS_MAX]; /* the index may have a presence in some clock */
	uint32_t buckets[BUCKETS];
};

/* The header takes the room of the clocks before this one. */
#define FIRST_CLOCK ((uint32_t)(sizeof(struct rank_table_header) / CLOCK_SIZE + 1))

_Static_assert(sizeof(struct rank_clock) == CLOCK_SIZE, "a clock must not cross a page");
_Static_assert(CAPACITY <= UINT16_MAX, "next must hold any clock's index");

/* FNV-1a with 128 bits. */
#define HASH_START ((__uint128_t)0x6c62272e07bb0142 << 64 | 0x62b821756295c58d)
#define HASH_PRIME ((__uint128_t)1 << 88 | 0x13b)

/* The NUL is included, so that no two lists of texts give the same bytes. */
static __uint128_t hash_text(__uint128_t hash, const char *text)
{
	do
		hash = (hash ^ (unsigned char)*text) * HASH_PRIME;
	while (*text++);
	return hash;
}

/* ---- Clocks ---- */

/* The state with another n that reads the same at that time. */
static __always_inline uint64_t state_with_count(uint64_t reading, uint64_t count, uint64_t ticks)
{
	return reading - (count ? ticks / count << RANK_COUNT_BITS : 0) + count;
}

/* The time is taken after the state is read, so a clock's changes are in the order of time. */
static __always_inline uint64_t clock_change(struct rank_clock *clock, uint32_t member, int step,
					     uint64_t *ticks)
{
	uint64_t state, changed, reading;

	__atomic_fetch_add(&clock->presence[member], RANK_CHANGING, __ATOMIC_ACQUIRE);
	state = load_acquire(clock->state);
	do {
		*ticks = ticks_now();
		reading = rank_clock_reading(state, *ticks);
		changed = state_with_count(reading, (state + (uint64_t)step) & RANK_COUNT_MASK,
					   *ticks);
	} while (!__atomic_compare_exchange_n(&clock->state, &state, changed, false,
					      __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE));
	__atomic_fetch_add(&clock->presence[member], (uint16_t)(step - RANK_CHANGING),
			   __ATOMIC_RELEASE);
	return reading;
}

/*
 * A rank that died may or may not have changed n, so n is counted anew from the others. Fails
 * while one of them is in the middle of a change.
 */
static bool clock_recount(struct rank_clock *clock)
{
	uint64_t state = load_acquire(clock->state), count = 0, ticks;

	for (uint32_t i = 0; i < RANKS_MAX; i++) {
		const uint16_t presence = load_acquire(clock->presence[i]);

		if (presence >= RANK_CHANGING)
			return false;
		count += presence;
	}
	ticks = ticks_now();
	return __atomic_compare_exchange_n(&clock->state, &state,
					   state_with_count(rank_clock_reading(state, ticks),
							    count & RANK_COUNT_MASK, ticks),
					   false, __ATOMIC_ACQ_REL, __ATOMIC_ACQUIRE);
}

static uint32_t clock_search(const struct rank_table *table, uint32_t index, const uint32_t key[3])
{
	for (uint32_t steps = 0; steps < CAPACITY; steps++) {
		const struct rank_clock *clock = rank_clock_at(table, index);

		if (!clock)
			break;
		if (!memcmp(clock->key, key, sizeof(clock->key)))
			return index;
		index = clock->next;
	}
	return 0;
}

static uint32_t clock_allocate(const struct rank_table *table, const uint32_t key[3])
{
	const uint32_t index = FIRST_CLOCK + add_atomic(table->base->clock_count, 1);
	struct rank_clock *clock = rank_clock_at(table, index);

	/* If /dev/shm is full, our first write would raise SIGBUS. The kernel's just fails. */
	if (!clock || syscall(SYS_getcpu, clock->key, NULL, NULL))
		return 0;
	memcpy(clock->key, key, sizeof(clock->key));
	return index;
}

/* Finds or adds a clock. Returns 0 if there is no room. */
static uint32_t clock_find(const struct rank_table *table, __uint128_t hash)
{
	const uint32_t key[3] = { (uint32_t)(hash >> 96), (uint32_t)(hash >> 64), (uint32_t)hash };
	uint32_t *bucket = &table->base->buckets[key[2] % BUCKETS];
	uint32_t head = load_acquire(*bucket), made = 0;

	do {
		const uint32_t found = clock_search(table, head, key);

		if (found)
			return found;
		if (!made)
			made = clock_allocate(table, key);
		if (!made)
			return 0;
		rank_clock_at(table, made)->next = (uint16_t)head;
	} while (!__atomic_compare_exchange_n(bucket, &head, made, false, __ATOMIC_ACQ_REL,
					      __ATOMIC_ACQUIRE));
	return made;
}

/* ---- Stays ---- */

bool rank_stay_init(const struct rank_table *table, const struct rank_key *key,
		    struct rank_stay *stay)
{
	const bool has_id = !key->device && key->scope != PMCTL_SCOPE_TOTAL;
	__uint128_t hash = hash_text(hash_text(HASH_START, key->group), key->region);
	char domain[32];

	*stay = (struct rank_stay){ 0 };
	if (!table->base)
		return false;
	snprintf(domain, sizeof(domain), "%d %d", (int)key->scope, has_id ? key->id : 0);
	hash = hash_text(hash, domain);
	if (key->device)
		hash = hash_text(hash, key->device);
	stay->clock = clock_find(table, hash);
	return stay->clock;
}

static __always_inline void clock_note_visitor(struct rank_clock *clock, uint32_t member)
{
	const uint16_t own = (uint16_t)(member + 1);
	uint16_t earlier = 0;

	if (!__atomic_compare_exchange_n(&clock->visitor, &earlier, own, false, __ATOMIC_RELAXED,
					 __ATOMIC_RELAXED) &&
	    earlier != own)
		store_relaxed(clock->visitor, RANK_SEVERAL);
}

static __always_inline void stay_enter(const struct rank_table *table, struct rank_stay *stay)
{
	struct rank_clock *clock = rank_clock_at(table, stay->clock);
	const bool first = !load_relaxed(stay->first_ticks);
	uint64_t ticks;

	if (!clock)
		return;
	if (first)
		clock_note_visitor(clock, table->member);
	add_atomic(stay->earned, -clock_change(clock, table->member, 1, &ticks));
	add_atomic(stay->ticks, -ticks);
	add_atomic(stay->inside, 1);
	if (first)
		store_relaxed(stay->first_ticks, ticks);
}

static __always_inline void stay_leave(const struct rank_table *table, struct rank_stay *stay)
{
	struct rank_clock *clock = rank_clock_at(table, stay->clock);
	uint64_t ticks;

	/* The thread that came first may have had markers of release 1.0.0, which do not enter. */
	if (!clock || !load_relaxed(stay->inside))
		return;
	add_atomic(stay->inside, -1);
	add_atomic(stay->earned, clock_change(clock, table->member, -1, &ticks));
	add_atomic(stay->ticks, ticks);
	store_relaxed(stay->last_ticks, ticks);
}

static WITH_LSE void stay_enter_lse(const struct rank_table *table, struct rank_stay *stay)
{
	stay_enter(table, stay);
}

static WITH_LSE void stay_leave_lse(const struct rank_table *table, struct rank_stay *stay)
{
	stay_leave(table, stay);
}

static __attribute__((noinline)) void stay_change(const struct rank_table *table,
						  struct rank_stay *stay, bool enter)
{
	if (enter)
		stay_enter(table, stay);
	else
		stay_leave(table, stay);
}

void rank_stay_enter(const struct rank_table *table, struct rank_stay *stay)
{
	if (atomic_has_lse)
		stay_enter_lse(table, stay);
	else
		stay_change(table, stay, true);
}

void rank_stay_leave(const struct rank_table *table, struct rank_stay *stay)
{
	if (atomic_has_lse)
		stay_leave_lse(table, stay);
	else
		stay_change(table, stay, false);
}

void rank_stay_reset(const struct rank_table *table, struct rank_stay *stay)
{
	const struct rank_clock *clock = rank_clock_at(table, stay->clock);
	const uint64_t inside = load_relaxed(stay->inside);
	uint64_t state, ticks;

	if (!clock)
		return;
	state = load_acquire(clock->state);
	ticks = ticks_now();
	store_relaxed(stay->earned, -inside * rank_clock_reading(state, ticks));
	store_relaxed(stay->ticks, -inside * ticks);
	store_relaxed(stay->first_ticks, inside ? ticks : 0);
}

struct rank_time rank_stay_read(const struct rank_table *table, const struct rank_stay *stay)
{
	const struct rank_clock *clock = rank_clock_at(table, stay->clock);
	const uint64_t inside = load_relaxed(stay->inside);
	uint64_t state, now, ticks, earned;

	if (!clock)
		return (struct rank_time){ 0 };
	state = load_acquire(clock->state);
	now = ticks_now();
	ticks = load_relaxed(stay->ticks) + inside * now;
	earned = load_relaxed(stay->earned) + inside * rank_clock_reading(state, now);
	earned >>= RANK_COUNT_BITS;
	/* Between the steps of a change, a stay is off by a whole reading of the clock. */
	if (ticks > now - load_relaxed(stay->first_ticks) + ticks_per_second() || earned > ticks)
		return (struct rank_time){ 0 };
	/* A rank counts twice for a moment if one thread enters while the last other one leaves. */
	if (load_relaxed(clock->visitor) != RANK_SEVERAL)
		earned = ticks;
	return (struct rank_time){ ticks_to_ns(ticks), ticks_to_ns(earned) };
}

/* ---- Members ---- */

static bool member_lock(const struct rank_table *table, uint32_t member, short type)
{
	struct flock lock = { .l_type = type, .l_whence = SEEK_SET, .l_start = member, .l_len = 1 };

	return !fcntl(table->fd, F_OFD_SETLK, &lock);
}

/* Takes an index whose lock the caller holds out of every clock. Returns whether that is done. */
static bool member_clear(const struct rank_table *table, uint32_t member)
{
	bool done = true;

	if (!load_acquire(table->base->joined[member]))
		return true;
	for (uint32_t bucket = 0; bucket < BUCKETS; bucket++) {
		struct rank_clock *clock =
			rank_clock_at(table, load_acquire(table->base->buckets[bucket]));

		for (uint32_t steps = 0; clock && steps < CAPACITY; steps++) {
			bool settled = !load_acquire(clock->presence[member]);

			if (!settled)
				store_release(clock->presence[member], 0);
			for (uint32_t attempt = 0; !settled && attempt < RANKS_MAX; attempt++)
				settled = clock_recount(clock);
			/* The presence brings the next repair back here. */
			if (!settled)
				store_release(clock->presence[member], 1);
			done &= settled;
			clock = rank_clock_at(table, clock->next);
		}
	}
	if (done)
		store_release(table->base->joined[member], 0);
	return done;
}

static bool clear_dead_members(const struct rank_table *table)
{
	bool done = true;

	for (uint32_t i = 0; i < RANKS_MAX; i++) {
		if (i == table->member || !load_acquire(table->base->joined[i]) ||
		    !member_lock(table, i, F_WRLCK))
			continue;
		done &= member_clear(table, i);
		member_lock(table, i, F_UNLCK);
	}
	return done;
}

void rank_table_repair(const struct rank_table *table)
{
	const uint64_t now = ticks_now();

	/* One rank's look serves all. */
	if (!table->base || now - load_relaxed(table->base->checked_ticks) <
				    ticks_from_ns(RANK_REPAIR_PERIOD_NS / 2))
		return;
	store_relaxed(table->base->checked_ticks, now);
	/* One that died in the middle of a change holds up the recount for those before it. */
	if (!clear_dead_members(table))
		clear_dead_members(table);
}

static int member_join(struct rank_table *table)
{
	for (uint32_t i = 0; i < RANKS_MAX; i++) {
		if (!member_lock(table, i, F_WRLCK))
			continue;
		if (member_clear(table, i)) {
			store_release(table->base->joined[i], 1);
			table->member = i;
			return 0;
		}
		member_lock(table, i, F_UNLCK);
	}
	return -EUSERS;
}

/* ---- The file ---- */

/* Returns a descriptor that holds the lock, or -EAGAIN if the file was removed meanwhile. */
static int file_open(int directory, const char *name, int flags, int lock)
{
	const int fd = openat(directory, name, flags | O_RDWR | O_NOFOLLOW | O_CLOEXEC, 0600);
	struct stat file;
	int err = 0;

	if (fd < 0)
		return -errno;
	/* Anybody can make a file of that name, and would then see or steer the shares. */
	if (fstat(fd, &file) || !S_ISREG(file.st_mode) || file.st_uid != geteuid() ||
	    (file.st_mode & 077))
		err = -EACCES;
	else if (TEMP_FAILURE_RETRY(flock(fd, lock)) || fstat(fd, &file))
		err = -errno;
	else if (!file.st_nlink)
		err = -EAGAIN;
	if (!err)
		return fd;
	close(fd);
	return err;
}

static void remove_unused_tables(void)
{
	DIR *directory = opendir(DIRECTORY);
	char prefix[32];
	const size_t length = (size_t)snprintf(prefix, sizeof(prefix), NAME_PREFIX, geteuid());

	if (!directory)
		return;
	for (const struct dirent *entry; (entry = readdir(directory));) {
		int fd;

		if (strncmp(entry->d_name, prefix, length))
			continue;
		fd = file_open(dirfd(directory), entry->d_name, 0, LOCK_EX | LOCK_NB);
		if (fd < 0)
			continue;
		unlinkat(dirfd(directory), entry->d_name, 0);
		close(fd);
	}
	closedir(directory);
}

int rank_table_open(struct rank_table *table, const char *share_key)
{
	const __uint128_t hash = hash_text(HASH_START, share_key);
	struct rlimit limit;
	char path[96];
	void *base;
	int err;

	*table = (struct rank_table){ .fd = -EAGAIN };
	/* The file is sparse, but passing this limit would raise SIGXFSZ. */
	if (!getrlimit(RLIMIT_FSIZE, &limit) && limit.rlim_cur < RANK_TABLE_SIZE)
		return -EFBIG;
	snprintf(path, sizeof(path), DIRECTORY "/" NAME_PREFIX "%016llx%016llx", geteuid(),
		 (unsigned long long)(hash >> 64), (unsigned long long)hash);
	for (uint32_t attempt = 0; table->fd == -EAGAIN && attempt < OPEN_ATTEMPTS; attempt++)
		table->fd = file_open(AT_FDCWD, path, O_CREAT, LOCK_SH);
	if (table->fd < 0)
		return table->fd;

	if (ftruncate(table->fd, RANK_TABLE_SIZE) ||
	    fallocate(table->fd, 0, 0, sizeof(struct rank_table_header))) {
		err = -errno;
		goto close_file;
	}
	base = mmap(NULL, RANK_TABLE_SIZE, PROT_READ | PROT_WRITE, MAP_SHARED, table->fd, 0);
	if (base == MAP_FAILED) {
		err = -errno;
		goto close_file;
	}
	madvise(base, RANK_TABLE_SIZE, MADV_DONTDUMP);
	table->base = base;
	err = member_join(table);
	if (!err)
		return 0;

	munmap(base, RANK_TABLE_SIZE);
	table->base = NULL;
close_file:
	close(table->fd);
	remove_unused_tables();
	return err;
}

uint64_t rank_table_id(const struct rank_table *table)
{
	struct stat file;

	if (!table->base || fstat(table->fd, &file))
		return 0;
	/* Each tmpfs has a minor number of 20 bits, so tools that hold doubles keep the id. */
	return (uint64_t)minor(file.st_dev) << 32 | (uint32_t)file.st_ino;
}

void rank_table_close(struct rank_table *table)
{
	if (!table->base)
		return;
	member_clear(table, table->member);
	/* A worker that outlives its rank may enter again, so a repair has to look once more. */
	store_release(table->base->joined[table->member], 1);
	munmap(table->base, RANK_TABLE_SIZE);
	close(table->fd);
	table->base = NULL;
	remove_unused_tables();
}
