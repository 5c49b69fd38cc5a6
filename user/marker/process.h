/* SPDX-License-Identifier: MIT */
/* This process's link to the collector. */
#ifndef PMCTL_MARKER_PROCESS_H
#define PMCTL_MARKER_PROCESS_H

#include "shm/channel.h"
#include "shm/domains.h"

/* Set for good once it is known that nobody measures this program. */
extern bool marker_off __attribute__((visibility("hidden")));

/* Connects on first need. NULL if the program is not being measured. */
struct marker_shm *process_shm(void);

/* Enters the calling thread in the shared memory. Fails with -ENOSPC or -ENOMEM. */
int process_add_thread(struct shm_thread **thread);

/* Returns the descriptor that the collector sends, or a negative errno. */
int process_ask(struct channel_request request);

/* The same for a request that is answered with no descriptor. */
int process_tell(struct channel_request request);

/* With this process's copies of the group's domain counters. */
struct domain_access process_access(uint32_t group);

/* Gets the counters around a CPU that are missing, or that the program has closed. */
void process_fetch_counters(uint32_t group, const struct cpu_domains *around);

/* Fork handlers. The child is a new process of the same run. */
void process_before_fork(void);
void process_in_parent(void);
void process_in_child(void);

/* Counts a failed call for the report, and returns error. */
int process_refuse(enum shm_refusal kind, int error);

/* Slow paths use libc, but may neither change errno nor be a cancellation point. */
struct caller_state {
	int error;
	int cancel;
};

struct caller_state caller_save(void);
void caller_restore(struct caller_state state);

#endif
