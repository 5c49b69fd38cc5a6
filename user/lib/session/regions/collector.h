/* SPDX-License-Identifier: MIT */
/* What the parts of the collecting side share. */
#ifndef PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H
#define PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H

#include <stdio.h>

#include "lib/session/regions/regions.h"
#include "shm/domains.h"

/* The collector's side of one group. */
struct collected_group {
	const struct group *group;
	struct shm_group *entry; /* in regions->plan, once there is one */
	uint32_t counter_count;
	/* The plan's, with what opening them has shown. */
	struct counter *counters;
	uint32_t *task_counters; /* the index there of each of the entry's task counters */
	struct counter_set *account; /* the domain counters in the module */
	struct counter_set *polled; /* those that only the collector can read */
	struct counter_set **singles; /* the rest, one by one: by shared counter */
	struct delta *deltas; /* room for reading a set */
	int *fds; /* by shared counter */
	int device; /* holds the module's account; or -1 */
};

struct regions {
	struct host *host;
	const struct session_setup *setup;
	const struct topology *topology;
	struct collected_group *groups;
	struct marker_shm *shm; /* not to be trusted: see check.c */
	size_t shm_size;
	int shm_fd;
	struct marker_shm *plan; /* a private copy, from before any program could write */
	uint64_t start_ticks;
	struct rank_table ranks;
	struct server *server;

	/* Of the following, and so that nobody copies a thread that is half reaped. */
	pthread_mutex_t lock;
	struct watched_process *watched; /* sorted */
	uint32_t watched_count;
	struct phases *phases; /* NULL unless regions count the whole process */

	/* Programs that asked for the memory, and those among them with another format. */
	uint32_t callers;
	uint32_t version_mismatches;
	char variable[64];
};

/* ---- layout.c ---- */

/* Writes a group's part of the shared memory. Fails with -ENOMEM. */
int layout_group(struct regions *regions, uint32_t index);

/* NULL if the shared memory is full. */
char *layout_string(struct marker_shm *shm, const char *text);

/* ---- domains.c ---- */

enum shm_backend shm_backend_of(const struct backend_ops *backend);

/* Opens a group's domain counters. One that is refused keeps the reason. Fails with -ENOMEM. */
int domains_open(struct regions *regions, struct collected_group *group);
void domains_close(struct collected_group *group);

/* For the server: a shared counter's descriptor, or a negative number. */
int domains_descriptor(const struct regions *regions, struct collected_group *group,
		       uint32_t index);

/* shm is the shared memory or a copy of it. */
struct domain_access domains_access(const struct regions *regions, const struct marker_shm *shm,
				    uint32_t group);

/* Returns the nanoseconds until it is due again. */
uint64_t domains_poll(const struct regions *regions, uint32_t index);

/* ---- server.c ---- */

/* Answers markers from a thread of its own, and sets regions->variable. */
int server_start(struct regions *regions);
void server_stop(struct server *server);

/* ---- check.c ---- */

/* The shared memory or a copy of it, of which the bytes before end may be read. */
struct shm_bounds {
	const struct regions *regions;
	const struct marker_shm *shm;
	uint32_t end;
};

static inline struct shm_bounds live_bounds(const struct regions *regions)
{
	return (struct shm_bounds){ regions, regions->shm, (uint32_t)regions->shm_size };
}

/* Whether what the collector wrote is unchanged. */
bool check_plan(const struct regions *regions, const struct marker_shm *shm);

/* These return NULL unless there can be such a part at the offset. */
void *check_part(const struct shm_bounds *bounds, uint32_t offset, size_t size);
struct shm_section *check_section(const struct shm_bounds *bounds, uint32_t offset);

/* The same for the next part of a list. Clears *sound unless it is one, or the list's end. */
void *check_link(const struct shm_bounds *bounds, const void *previous, uint32_t offset,
		 size_t size, bool *sound);

/* shm_for_each(), which stops at a bad link. */
#define check_for_each(part, bounds, head, link, size, sound)                            \
	for ((part) = check_link(bounds, NULL, load_acquire(head), size, sound); (part); \
	     (part) = check_link(bounds, part, (part)->link, size, sound))

/* Whether they make sense, as does all that they lead to but other totals. */
bool check_thread_totals(const struct shm_bounds *bounds, const struct thread_totals *totals);

/* A copy that is sound throughout, for the caller to free. Fails with -EUCLEAN or -ENOMEM. */
int check_copy(const struct regions *regions, struct marker_shm **copy);

/* ---- processes.c. offset is that of a struct shm_process. ---- */

void processes_watch(struct regions *regions, uint32_t offset, int32_t pid, bool connected);

/* Closes the spans of those of its threads that have died. */
void processes_disconnect(struct regions *regions, uint32_t offset);

/* The same for all processes, under the lock. Returns how many, besides ours, still run. */
uint32_t processes_reap(struct regions *regions);

/*
 * Ids come round again, and each namespace has its own. This makes the pid and tid of all thread
 * totals in a copy unique. It wants the lock, and fails with -ENOMEM.
 */
int processes_identify(const struct regions *regions, struct marker_shm *copy);

/* ---- phases.c. Those that take regions want its lock. Sections and regions are offsets. ---- */

/* Comes before the program starts, on the thread that starts it. Fails with -ENOMEM. */
int phases_open(struct regions *regions);
void phases_close(struct phases *phases);

const struct counter_set *phases_counters(const struct phases *phases, uint32_t group);

/* Reads the counters for the open sections. Returns the nanoseconds until that is due again. */
uint64_t phases_update(struct regions *regions);

/* The same when a section, which may be new, has just been entered or left. */
int phases_sync(struct regions *regions, uint32_t region, uint32_t section);
void phases_reset(struct regions *regions, uint32_t section);

/* Fills in a section's readings, and the time that they took. Fails with -ENOMEM. */
int phases_fill(struct regions *regions, uint32_t offset, struct section *section);

/* Writes a double for each event. */
int phases_values(struct regions *regions, uint32_t offset, FILE *stream);

/* ---- collect.c ---- */

/* regions_collect() for a marked program that asks, and is of course still running. */
int regions_snapshot(struct regions *regions, struct pmctl_result *result);

/* ---- values.c ---- */

/* One section of a checked copy on its way into a result. */
struct region_reader {
	const struct regions *regions;
	const struct marker_shm *shm;
	const struct collected_group *group;
	const struct shm_section *entry;
	const struct thread_totals **totals; /* those in use, sorted by process and thread */
	uint32_t totals_count;
	uint64_t mean_span_ns; /* of those that have ended */
	struct section section;
};

/* Whether the thread has a span open, or has left one so. */
static inline bool thread_totals_unfinished(const struct thread_totals *totals)
{
	return totals->since || totals->abandoned;
}

/* The index after the last totals of the thread whose first is given. */
static inline uint32_t region_reader_next_thread(const struct region_reader *reader, uint32_t first)
{
	uint32_t next = first + 1;

	while (next < reader->totals_count &&
	       reader->totals[next]->tid == reader->totals[first]->tid)
		next++;
	return next;
}

/* Fills in the section's readings. Fails with -ENOMEM. */
int region_reader_fill(struct region_reader *reader);

#endif
