/* SPDX-License-Identifier: MIT */
/*
 * The ledger: the memory that a collector (`pmctl stat -m`) shares with the programs it
 * measures. The collector writes the plan into it, and markers write what regions counted.
 *
 *   ledger -> region -> section (one per group) -> record (one per thread and place)
 *                                               -> visit (one per domain)
 *
 * Parts refer to each other by offset, where 0 is none. Nothing is ever freed, and a part is
 * complete before it is linked, so readers take no lock and a writer may die at any moment.
 */
#ifndef PMCTL_SHM_LEDGER_H
#define PMCTL_SHM_LEDGER_H

#include <pthread.h>

#include "counter/powercap.h"
#include "shm/counter.h"

/* Statically linked programs hold a copy of this layout, so a new one must not replace it. */
#define LEDGER_FORMAT ((uint32_t)(1 << 16 | sizeof(struct shm_counter)))

#define LEDGER_SIZE (UINT32_C(1) << 31)
#define LEDGER_MIN_SIZE (UINT32_C(1) << 20)
#define LEDGER_BUCKETS 16384
#define LEDGER_MAX_NAME 4096
#define LEDGER_MAX_REGIONS 32768
#define LEDGER_MAX_THREADS 65536

/* The A64FX's cache line. What one thread writes at every marker has a line of its own. */
#define LEDGER_LINE 256

#define load_relaxed(field) __atomic_load_n(&(field), __ATOMIC_RELAXED)
#define load_acquire(field) __atomic_load_n(&(field), __ATOMIC_ACQUIRE)
#define store_relaxed(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELAXED)
#define store_release(field, value) __atomic_store_n(&(field), value, __ATOMIC_RELEASE)
#define add_atomic(field, value) __atomic_fetch_add(&(field), value, __ATOMIC_RELAXED)
#define or_atomic(field, value) __atomic_fetch_or(&(field), value, __ATOMIC_RELAXED)

/* Why marker calls failed. The collector reports each kind once. */
enum ledger_refusal {
	REFUSED_NAME,
	REFUSED_REGIONS,
	REFUSED_THREADS,
	REFUSED_MEMORY,
	REFUSED_UNMATCHED,
	REFUSED_KINDS,
};

/* The time during which at least one thread was inside. */
struct occupancy {
	uint64_t ticks; /* the first in subtracts the time, and the last out adds it */
	uint32_t inside;
};

/* A domain counter's state. A lapse is a possible wrap, or a loss of the hardware counter. */
struct ledger_sample {
	struct count count;
	uint64_t lapses;
};

/* A counter of a domain. The collector holds it open. */
struct ledger_shared {
	enum shm_backend backend; /* SHM_BACKEND_NONE if it was refused */
	uint32_t event;
	uint32_t counter; /* index in the plan */
	uint32_t earning; /* SHM_BACKEND_MODULE: index in the account */
	bool rotates;
	uint64_t range; /* SHM_BACKEND_POWERCAP */
	pthread_mutex_t lock; /* of state */
	/* SHM_BACKEND_POWERCAP: all of it. SHM_BACKEND_POLLED: the total. SHM_BACKEND_PERF: the stalls. */
	struct wrapping_count state;
};

struct ledger_domain {
	enum pmctl_scope scope;
	int32_t id;
	uint32_t first_shared;
	uint32_t shared_count;
	bool viewed; /* seen through the counters of the threads that run in it */
	bool sampled; /* has counters that the first in and the last out must read */
};

/* The domains around a CPU. CPUs that have the same ones share a place. */
struct ledger_place {
	uint32_t count;
	uint32_t domains[];
};

struct ledger_group {
	uint32_t name;
	uint32_t event_count;
	uint32_t scales; /* double[event_count] */
	uint32_t task_count;
	uint32_t tasks; /* struct shm_counter[task_count], which every thread opens for itself */
	uint32_t shared_count;
	uint32_t shared; /* struct ledger_shared[shared_count], sorted by domain */
	uint32_t domain_count;
	uint32_t domains; /* struct ledger_domain[domain_count] */
	uint32_t places; /* the offset of a struct ledger_place for each CPU */
	uint32_t earning_count;
	uint64_t account; /* the module's, or 0 */
	bool viewed; /* some domain is */
	bool sampled; /* likewise */
	bool calibrating;
	uint64_t pair_ns; /* what one begin and end cost; 0 until a thread has measured it */
};

struct ledger_region {
	uint32_t next; /* in the ledger */
	uint32_t next_in_bucket;
	uint32_t name; /* empty for the region in which markers measure their own cost */
	uint32_t length;
	uint32_t order; /* of first entry, from 1; 0 if it was only registered */
	uint32_t sections[]; /* by group */
};

struct ledger_section {
	struct occupancy occupancy;
	uint32_t group;
	uint32_t handle; /* the module's; 0 if there is none */
	uint32_t records;
	uint64_t shared_notes; /* why the values of all its domains may be incomplete */
	bool reset_out_of_step; /* when they were cleared, a thread was already counting again */
	uint32_t visits[]; /* by domain */
};

struct visit_tally {
	union {
		/* Counters that markers read. */
		struct {
			struct ledger_sample total;
			struct ledger_sample start;
		};
		/* SHM_BACKEND_MODULE: the earning at the last reset. */
		struct {
			struct count share_base;
			struct count view_base;
		};
	};
	bool started; /* start is valid */
	bool counted; /* total holds at least one span */
	int32_t error; /* of the last read that failed */
};

struct ledger_visit {
	struct occupancy occupancy;
	pthread_mutex_t lock; /* of holders and tallies */
	uint32_t holders;
	bool moved; /* a thread left the domain while inside */
	struct visit_tally tallies[]; /* by counter of the domain */
};

struct record_tally {
	struct count count;
	uint64_t lost; /* spans that count leaves out */
	uint64_t notes;
	enum pmctl_status status; /* why they were lost */
};

/* For a record's CPU. */
enum {
	CPU_SEVERAL = -1,
	CPU_NOT_YET = -2
};

/* Only its thread writes a record, until the thread is gone. */
struct ledger_record {
	uint64_t calls;
	uint64_t ticks;
	uint64_t since; /* start of the open span, or 0 */
	uint64_t abandoned_ticks;
	/* Sums over a sample of the spans: wall time, and CPU time of the thread and process. */
	uint64_t probed_ticks;
	uint64_t probed_thread_ns;
	uint64_t probed_process_ns;
	uint32_t section;
	uint32_t place;
	uint32_t next; /* in the section */
	uint32_t next_of_thread;
	uint32_t sibling; /* the thread's next record of the same region */
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	bool holding; /* counts among the holders of its place's visits */
	bool abandoned; /* the thread ended inside */
	bool roamed; /* the thread may have run outside the place while inside */
	bool was_reset; /* since the section's shared values were last cleared */
	struct record_tally tallies[]; /* by task counter */
};

struct ledger_thread {
	/* The thread holds it for life, so the kernel marks it at exit, exec or SIGKILL. */
	pthread_mutex_t alive;
	uint32_t next; /* in the process */
	uint32_t records;
};

struct ledger_process {
	uint32_t next;
	uint32_t threads;
};

struct ledger {
	/* The most next-group calls that one thread has made. Every begin reads it. */
	uint32_t switches;
	uint32_t group_count;
	uint32_t groups; /* struct ledger_group[group_count] */
	uint32_t max_task_count;
	uint32_t cpu_limit;
	uint32_t share_key; /* a string */
	uint64_t ticks_per_second;

	/* Held to allocate and to link; never by a marker whose region the thread knows. */
	pthread_mutex_t lock __attribute__((aligned(LEDGER_LINE)));
	uint32_t size;
	uint32_t used;
	uint32_t attached; /* programs that have mapped it */
	uint32_t processes;
	uint32_t regions;
	uint32_t region_count;
	uint32_t thread_count;
	uint32_t entered_count;
	uint64_t refusals[REFUSED_KINDS];
	uint32_t buckets[LEDGER_BUCKETS];
};

static inline void *ledger_at(const struct ledger *ledger, uint32_t offset)
{
	return (char *)ledger + offset;
}

/* For an offset that may be 0. */
static inline void *ledger_follow(const struct ledger *ledger, uint32_t offset)
{
	return offset ? ledger_at(ledger, offset) : NULL;
}

static inline uint32_t ledger_offset(const struct ledger *ledger, const void *part)
{
	return (uint32_t)((const char *)part - (const char *)ledger);
}

/* Walks a list from the offset in head, along the member link. */
#define ledger_for_each(part, ledger, head, link)                        \
	for ((part) = ledger_follow(ledger, load_acquire(head)); (part); \
	     (part) = ledger_follow(ledger, (part)->link))

#define ledger_push(ledger, head, part, link)                     \
	do {                                                      \
		(part)->link = (head);                            \
		store_release(head, ledger_offset(ledger, part)); \
	} while (0)

static inline struct ledger_group *ledger_group(const struct ledger *ledger, uint32_t index)
{
	return (struct ledger_group *)ledger_at(ledger, ledger->groups) + index;
}

static inline const struct ledger_domain *ledger_domain(const struct ledger *ledger,
							const struct ledger_group *group,
							uint32_t index)
{
	return (const struct ledger_domain *)ledger_at(ledger, group->domains) + index;
}

static inline struct ledger_shared *ledger_shared(const struct ledger *ledger,
						  const struct ledger_group *group, uint32_t index)
{
	return (struct ledger_shared *)ledger_at(ledger, group->shared) + index;
}

static inline struct ledger_visit *ledger_visit(const struct ledger *ledger,
						const struct ledger_section *section,
						uint32_t domain)
{
	return ledger_follow(ledger, load_acquire(section->visits[domain]));
}

static inline bool read_by_markers(const struct ledger_shared *shared)
{
	return shared->backend != SHM_BACKEND_NONE && shared->backend != SHM_BACKEND_MODULE;
}

/* Whether a task counter sees the thread's whole CMG. */
static inline bool is_view(const struct shm_counter *task)
{
	return task->scope != PMCTL_SCOPE_THREAD;
}

/* The cheapest clock that all CPUs and processes agree on. */
static inline uint64_t ticks_now(void)
{
#ifdef __aarch64__
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
#else
	return monotonic_ns();
#endif
}

static inline uint64_t ledger_ns(const struct ledger *ledger, uint64_t ticks)
{
	const uint64_t rate = ledger->ticks_per_second;

	return ticks / rate * NSEC_PER_SEC + ticks % rate * NSEC_PER_SEC / rate;
}

static inline void occupancy_enter(struct occupancy *occupancy, uint64_t now)
{
	if (!add_atomic(occupancy->inside, 1))
		add_atomic(occupancy->ticks, -now);
}

static inline void occupancy_leave(struct occupancy *occupancy, uint64_t now)
{
	if (add_atomic(occupancy->inside, -1) == 1)
		add_atomic(occupancy->ticks, now);
}

/* ---- ledger.c ---- */

/* The given size, or less where it would take much of the address space that is allowed. */
size_t ledger_size_within_limits(size_t size);

/* Sets up a zero-filled mapping. */
void ledger_init(struct ledger *ledger, uint32_t size);

/* Locks that work across processes and survive their holder. */
void ledger_mutex_init(pthread_mutex_t *mutex);
void ledger_mutex_lock(pthread_mutex_t *mutex);

/* These want the ledger's lock. They give zeroed parts, or NULL if the ledger is full. */
void *ledger_alloc(struct ledger *ledger, size_t size);
void *ledger_alloc_lines(struct ledger *ledger, size_t size);
struct ledger_section *ledger_add_section(struct ledger *ledger, struct ledger_region *region,
					  uint32_t group);
struct ledger_visit *ledger_add_visit(struct ledger *ledger, struct ledger_section *section,
				      uint32_t domain);

/* Finds or adds a region, under the lock. Fails with -ENOSPC at the limit, or -ENOMEM. */
int ledger_add_region(struct ledger *ledger, const char *name, size_t length,
		      struct ledger_region **region);

bool place_has(const struct ledger_place *place, uint32_t domain);

/* Whether the thread has entered the region since it was registered or reset. */
bool record_used(const struct ledger_record *record);

/* ---- ledger_domains.c. fds has a descriptor for each of the group's shared counters. ---- */

int ledger_sample(struct ledger_shared *shared, int fd, struct ledger_sample *sample);

/* The first holder of each domain of the record's place reads its counters, as does the last. */
int ledger_hold(struct ledger *ledger, struct ledger_record *record, const int *fds);
int ledger_release(struct ledger *ledger, struct ledger_record *record, const int *fds);

/* Applies occupancy_enter() or occupancy_leave() to those domains. */
void ledger_occupy(struct ledger *ledger, const struct ledger_record *record, uint64_t now,
		   void (*change)(struct occupancy *occupancy, uint64_t now));

/* Ends the open span, if any, of a record whose thread is gone. */
void ledger_abandon(struct ledger *ledger, struct ledger_record *record, const int *fds);

/* A copy of a visit's tally, whose total includes the open span so far. */
struct visit_tally ledger_visit_tally(struct ledger_visit *visit, uint32_t index,
				      struct ledger_shared *shared, int fd);

#define EVERY_DOMAIN UINT32_MAX

/* The time that at least one thread was inside: in one domain, or in EVERY_DOMAIN. */
uint64_t ledger_inside_ns(const struct ledger *ledger, const struct ledger_section *section,
			  uint32_t domain);

/* The record whose task counter saw most of a domain, or NULL if none was there. */
const struct ledger_record *ledger_best_view(const struct ledger *ledger,
					     const struct ledger_section *section, uint32_t domain,
					     uint32_t task);

#endif
