/* SPDX-License-Identifier: MIT */
/* What the parts of the collecting side share. */
#ifndef PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H
#define PMCTL_LIB_SESSION_REGIONS_COLLECTOR_H

#include "shm/ledger.h"
#include "lib/session/regions/regions.h"

/* The collector's side of one group. */
struct collected_group {
	const struct group *group;
	struct ledger_group *entry;
	uint32_t counter_count;
	/* The plan's, with what opening them has shown. ledger_shared.counter is an index here. */
	struct counter *counters;
	uint32_t *task_counters; /* the index there of each of the ledger's task counters */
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
	struct ledger *ledger;
	size_t ledger_size;
	int ledger_fd;
	struct server *server;
	pthread_mutex_t reaping; /* so that nobody collects a thread that is half reaped */
	/* Programs that asked for the ledger, and those among them with another build's library. */
	uint32_t callers;
	uint32_t strangers;
	char variable[64];
};

/* ---- layout.c ---- */

/* Writes a group's part of the ledger. Fails with -ENOMEM. */
int layout_group(struct regions *regions, uint32_t index);

/* NULL if the ledger is full. */
char *layout_string(struct ledger *ledger, const char *text);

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
void reap_process(struct regions *regions, const struct ledger_process *process);

/* ---- values.c ---- */

/* One section of the ledger on its way into a result. */
struct harvest {
	const struct regions *regions;
	const struct collected_group *group;
	const struct ledger_section *entry;
	const struct ledger_record **records; /* those in use, sorted by process and thread */
	uint32_t record_count;
	struct section section;
};

/* Whether a span of the record is, or was left, open. */
static inline bool record_unfinished(const struct ledger_record *record)
{
	return load_relaxed(record->since) || load_relaxed(record->abandoned);
}

/* The index after the last record of the thread whose first is given. */
uint32_t harvest_next_thread(const struct harvest *harvest, uint32_t first);

/* Fills in the section's readings. Fails with -ENOMEM. */
int harvest_readings(struct harvest *harvest);

#endif
