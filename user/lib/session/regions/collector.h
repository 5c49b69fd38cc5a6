/* SPDX-License-Identifier: MIT */
/* What the parts of the collecting side share. */
#ifndef PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H
#define PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H

#include "shm/shm.h"
#include "lib/session/regions/regions.h"

/* The collector's side of one group. */
struct collected_group {
	const struct group *group;
	struct shm_group *entry;
	uint32_t counter_count;
	/* The plan's, with what opening them has shown. shm_shared_counter.counter is an index here. */
	struct counter *counters;
	uint32_t *task_counters; /* the index there of each of the shared memory's task counters */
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
	struct marker_shm *shm;
	size_t shm_size;
	int shm_fd;
	struct server *server;
	pthread_mutex_t reaping; /* so that nobody collects a thread that is half reaped */
	/* Programs that asked for the shared memory, and those among them with another build's library. */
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

/* Returns the nanoseconds until it is due again. */
uint64_t domains_poll(struct regions *regions, const struct collected_group *group);

/* ---- server.c ---- */

/* Answers markers from a thread of its own, and sets regions->variable. */
int server_start(struct regions *regions);
void server_stop(struct server *server);

/* ---- collect.c ---- */

/* Closes the spans of those of a process's threads that have died. */
void reap_process(struct regions *regions, const struct shm_process *process);

/* ---- values.c ---- */

/* One section of the shared memory on its way into a result. */
struct region_reader {
	const struct regions *regions;
	const struct collected_group *group;
	const struct shm_section *entry;
	const struct thread_totals **totals; /* those in use, sorted by process and thread */
	uint32_t totals_count;
	struct section section;
};

/* Whether a span of the totals is, or was left, open. */
static inline bool thread_totals_unfinished(const struct thread_totals *totals)
{
	return load_relaxed(totals->since) || load_relaxed(totals->abandoned);
}

/* The index after the last totals of the thread whose first is given. */
uint32_t region_reader_next_thread(const struct region_reader *reader, uint32_t first);

/* Fills in the section's readings. Fails with -ENOMEM. */
int region_reader_fill(struct region_reader *reader);

#endif
