/* SPDX-License-Identifier: MIT */
/*
 * The memory that a collector (`pmctl stat -m`) shares with the programs it measures. The
 * collector writes the plan into it, and markers write what regions counted.
 *
 *   marker_shm -> shm_region -> shm_section (one per group) -> thread_totals
 *                                                           -> domain_totals
 *
 * Parts refer to each other by offset, where 0 is none. Nothing is ever freed, and a part is
 * complete before it is linked, so readers take no lock and a writer may die at any moment.
 *
 * Members that are marked "since 1.1" lie in what was padding. Older markers leave them zero.
 */
#ifndef PMCTL_SHM_SHM_H
#define PMCTL_SHM_SHM_H

#include <pthread.h>

#include "counter/perf.h"
#include "counter/powercap.h"
#include "shm/atomic.h"
#include "shm/counter.h"
#include "shm/ranks.h"

/* Statically linked programs hold a copy of this layout, so a new one must not replace it. */
#define SHM_FORMAT ((uint32_t)(1 << 16 | sizeof(struct shm_counter)))

#define SHM_SIZE (UINT32_C(1) << 31)
#define SHM_MIN_SIZE (UINT32_C(1) << 20)
#define SHM_BUCKETS 16384
#define SHM_MAX_NAME 4096
#define SHM_MAX_REGIONS 32768
#define SHM_MAX_THREADS 65536

/* The A64FX's cache line. What one thread writes at every marker has a line of its own. */
#define SHM_LINE 256

/* Why marker calls failed. The collector reports each kind once. */
enum shm_refusal {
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
	uint32_t stay; /* since 1.1: a struct shm_stay, or 0 if nobody else needs to know */
};

/* An occupancy's time in the ranks' table. The first in enters, and the last out leaves. */
struct shm_stay {
	struct rank_stay rank;
	/* The rest is for the counters of a domain that markers read, and under its lock. */
	struct rank_time start; /* when the first holder came */
	uint64_t earned[]; /* by counter: the sum over spans of the count times the earned part */
};

/* A domain counter's state. A gap is a possible wrap, or a loss of the hardware counter. */
struct domain_sample {
	struct count count;
	uint64_t gaps;
};

/* A counter of a domain. The collector holds it open. */
struct shm_shared_counter {
	enum shm_backend backend; /* SHM_BACKEND_NONE if it was refused */
	uint32_t event;
	uint32_t counter; /* index in the plan */
	uint32_t earning; /* SHM_BACKEND_MODULE: index in the account */
	bool rotates;
	bool rapl; /* since 1.1: perf's PMU "power", whose wraps can be added back */
	uint64_t range; /* SHM_BACKEND_POWERCAP */
	pthread_mutex_t lock; /* of state */
	union {
		/* SHM_BACKEND_POWERCAP. */
		struct wrapping_count state;
		struct {
			/* SHM_BACKEND_POLLED, and since 1.1 SHM_BACKEND_PERF. */
			uint64_t total;
			struct perf_progress progress; /* since 1.1; a polled one has only causes */
			uint64_t gaps;
		};
	};
};

struct shm_domain {
	enum pmctl_scope scope;
	int32_t id;
	uint32_t first_shared;
	uint32_t shared_count;
	bool viewed; /* seen through the counters of the threads that run in it */
	bool sampled; /* has counters that the first in and the last out must read */
};

/* The domains around a CPU. CPUs that have the same ones share an entry. */
struct cpu_domains {
	uint32_t count;
	uint32_t domains[];
};

struct shm_group {
	uint32_t name;
	uint32_t event_count;
	uint32_t scales; /* double[event_count] */
	uint32_t task_count;
	uint32_t tasks; /* struct shm_counter[task_count], which every thread opens for itself */
	uint32_t shared_count;
	uint32_t shared; /* struct shm_shared_counter[shared_count], sorted by domain */
	uint32_t domain_count;
	uint32_t domains; /* struct shm_domain[domain_count] */
	uint32_t cpu_domains; /* the offset of a struct cpu_domains for each CPU */
	uint32_t earning_count;
	uint32_t devices; /* since 1.1: for each domain the offset of its UUID, or 0 */
	uint64_t account; /* the module's, or 0 */
	bool viewed; /* some domain is */
	bool sampled; /* likewise */
	bool calibrating;
	uint64_t pair_ns; /* what one begin and end cost; 0 until a thread has measured it */
};

struct shm_region {
	uint32_t next; /* of all regions */
	uint32_t next_in_bucket;
	uint32_t name; /* empty for the region in which markers measure their own cost */
	uint32_t length;
	uint32_t order; /* of first entry, from 1; 0 if it was only registered */
	uint32_t sections[]; /* by group */
};

struct shm_section {
	struct occupancy occupancy;
	uint32_t group;
	uint32_t handle; /* the module's; 0 if there is none */
	uint32_t totals;
	uint64_t shared_notes; /* why the values of all its domains may be incomplete */
	bool reset_out_of_step; /* when they were cleared, a thread was already counting again */
	uint32_t domains[]; /* by domain */
};

struct domain_accum {
	union {
		/* Counters that markers read. */
		struct {
			struct domain_sample total;
			struct domain_sample start;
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

struct domain_totals {
	struct occupancy occupancy;
	pthread_mutex_t lock; /* of holders and accums */
	uint32_t holders;
	bool moved; /* a thread left the domain while inside */
	struct domain_accum accums[]; /* by counter of the domain */
};

struct thread_accum {
	struct count count;
	uint64_t lost; /* spans that count leaves out */
	uint64_t notes;
	enum pmctl_status status; /* why they were lost */
};

/* For the totals' CPU. */
enum {
	CPU_SEVERAL = -1,
	CPU_NOT_YET = -2
};

/* One thread in one section and set of domains. Only that thread writes it, until it is gone. */
struct thread_totals {
	uint64_t calls;
	uint64_t ticks;
	uint64_t since; /* start of the open span, or 0 */
	uint64_t abandoned_ticks;
	/* Sums over a sample of the spans: wall time, and CPU time of the thread and process. */
	uint64_t sampled_ticks;
	uint64_t sampled_thread_ns;
	uint64_t sampled_process_ns;
	uint32_t section;
	uint32_t around;
	uint32_t next; /* in the section */
	uint32_t next_of_thread;
	uint32_t sibling; /* the thread's next totals of the same region */
	int32_t pid;
	int32_t tid;
	int32_t cpu;
	bool holding; /* counts among the holders of its domains' totals */
	bool abandoned; /* the thread ended inside */
	bool roamed; /* the thread may have run outside those domains while inside */
	bool was_reset; /* since the section's shared values were last cleared */
	uint32_t earned; /* since 1.1: uint64_t by task counter, as in shm_stay; or 0 */
	struct thread_accum accums[]; /* by task counter */
};

struct shm_thread {
	/* The thread holds it for life, so the kernel marks it at exit, exec or SIGKILL. */
	pthread_mutex_t alive;
	uint32_t next; /* in the process */
	uint32_t totals;
};

struct shm_process {
	uint32_t next;
	uint32_t threads;
};

struct marker_shm {
	/* The most next-group calls that one thread has made. Every begin reads it. */
	uint32_t switches;
	uint32_t group_count;
	uint32_t groups; /* struct shm_group[group_count] */
	uint32_t max_task_count;
	uint32_t cpu_limit;
	uint32_t share_key; /* a string */
	uint64_t ticks_per_second;
	/* Since 1.1. */
	uint32_t among_ranks; /* the collector has joined the ranks' table */
	uint32_t rank_member; /* its index there */
	uint32_t whole_process; /* the collector counts, and markers only tell it when */

	/* Held to allocate and to link; never by a marker whose region the thread knows. */
	pthread_mutex_t lock __attribute__((aligned(SHM_LINE)));
	uint32_t size;
	uint32_t used;
	uint32_t attached; /* programs that have mapped it */
	uint32_t processes;
	uint32_t regions;
	uint32_t region_count;
	uint32_t thread_count;
	uint32_t entered_count;
	uint64_t refusals[REFUSED_KINDS];
	uint32_t buckets[SHM_BUCKETS];
};

static inline void *shm_at(const struct marker_shm *shm, uint32_t offset)
{
	return (char *)shm + offset;
}

/* For an offset that may be 0. */
static inline void *shm_follow(const struct marker_shm *shm, uint32_t offset)
{
	return offset ? shm_at(shm, offset) : NULL;
}

static inline uint32_t shm_offset(const struct marker_shm *shm, const void *part)
{
	return (uint32_t)((const char *)part - (const char *)shm);
}

/* Walks a list from the offset in head, along the member link. */
#define shm_for_each(part, shm, head, link)                        \
	for ((part) = shm_follow(shm, load_acquire(head)); (part); \
	     (part) = shm_follow(shm, (part)->link))

#define shm_push(shm, head, part, link)                     \
	do {                                                \
		(part)->link = (head);                      \
		store_release(head, shm_offset(shm, part)); \
	} while (0)

static inline struct shm_group *shm_group(const struct marker_shm *shm, uint32_t index)
{
	return (struct shm_group *)shm_at(shm, shm->groups) + index;
}

static inline const struct shm_domain *shm_domain(const struct marker_shm *shm,
						  const struct shm_group *group, uint32_t index)
{
	return (const struct shm_domain *)shm_at(shm, group->domains) + index;
}

static inline struct shm_shared_counter *shm_shared(const struct marker_shm *shm,
						    const struct shm_group *group, uint32_t index)
{
	return (struct shm_shared_counter *)shm_at(shm, group->shared) + index;
}

static inline struct domain_totals *shm_domain_totals(const struct marker_shm *shm,
						      const struct shm_section *section,
						      uint32_t domain)
{
	return shm_follow(shm, load_acquire(section->domains[domain]));
}

static inline bool shm_read_by_markers(const struct shm_shared_counter *shared)
{
	return shared->backend != SHM_BACKEND_NONE && shared->backend != SHM_BACKEND_MODULE;
}

/* Whether a task counter sees the thread's whole CMG. */
static inline bool shm_counter_is_view(const struct shm_counter *task)
{
	return task->scope != PMCTL_SCOPE_THREAD;
}

/* These two return whether the thread was the first in, or the last out. */
static __always_inline bool occupancy_enter(struct occupancy *occupancy, uint64_t now)
{
	if (add_inline(occupancy->inside, 1, "w"))
		return false;
	add_inline(occupancy->ticks, -now, "x");
	return true;
}

static __always_inline bool occupancy_leave(struct occupancy *occupancy, uint64_t now)
{
	if (add_inline(occupancy->inside, UINT32_MAX, "w") != 1)
		return false;
	add_inline(occupancy->ticks, now, "x");
	return true;
}

/* Counts a span that is left out. status is the counter's own, if it has failed. */
static inline void thread_accum_lose(struct thread_accum *accum, enum pmctl_status status,
				     uint64_t notes)
{
	accum->lost++;
	accum->status = status_worst(PMCTL_STATUS_NOT_COUNTED, status);
	accum->notes |= notes;
}

/* NULL if it has none. */
static inline struct shm_stay *occupancy_stay(const struct marker_shm *shm,
					      const struct occupancy *occupancy)
{
	return shm_follow(shm, load_acquire(occupancy->stay));
}

/* Whether markers keep the time of the group's domains, which the module otherwise does. */
static inline bool shm_group_keeps_domains(const struct shm_group *group)
{
	return group->viewed || group->sampled;
}

/* The given size, or less where it would take much of the address space that is allowed. */
size_t shm_size_within_limits(size_t size);

/* Sets up a zero-filled mapping. */
void shm_init(struct marker_shm *shm, uint32_t size);

/* Locks that work across processes and survive their holder. */
void shm_mutex_init(pthread_mutex_t *mutex);
void shm_mutex_lock(pthread_mutex_t *mutex);

/*
 * For the collector, whose program may have overwritten the lock or been stopped with it. Returns
 * whether it has the lock, and waits for so long at most.
 */
bool shm_mutex_lock_warily(pthread_mutex_t *mutex, uint64_t timeout_ns);

/* These want the lock of shm. They give zeroed parts, or NULL if it is full. */
void *shm_alloc(struct marker_shm *shm, size_t size);
void *shm_alloc_lines(struct marker_shm *shm, size_t size);
struct shm_section *shm_add_section(struct marker_shm *shm, struct shm_region *region,
				    uint32_t group);
struct domain_totals *shm_add_domain_totals(struct marker_shm *shm, struct shm_section *section,
					    uint32_t domain);

uint32_t shm_bucket(const char *name, size_t length);

/* Finds or adds a region, under the lock. Fails with -ENOSPC at the limit, or -ENOMEM. */
int shm_add_region(struct marker_shm *shm, const char *name, size_t length,
		   struct shm_region **region);

bool cpu_domains_has(const struct cpu_domains *around, uint32_t domain);

/* Whether the thread has entered the region since it was registered or reset. */
bool thread_totals_used(const struct thread_totals *totals);

#endif
