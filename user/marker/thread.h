/* SPDX-License-Identifier: MIT */
/* What the library knows about one thread, from its first marker to its exit. */
#ifndef PMCTL_MARKER_THREAD_H
#define PMCTL_MARKER_THREAD_H

#include "marker/counters.h"
#include "marker/process.h"
#include "marker/region_table.h"

struct marker_thread {
	struct region_table regions;
	struct thread_counters counters;
	struct marker_shm *shm;
	/* The kernel's word for the CPU that the thread is on, or else known_cpu. */
	const int32_t *cpu;
	uint32_t open; /* regions; other threads read it */

	const struct shm_group *group; /* NULL while no counters are open */
	uint32_t group_index;
	uint32_t switches; /* the shared memory's, when the group was adopted */
	const int *shared_fds;
	int32_t known_cpu;
	/* The CPU on which the thread's affinity was last found to lie within one set of domains. */
	int32_t confined_cpu;

	struct shm_thread *entry;
	int32_t pid;
	int32_t tid;
	struct marker_thread *next;
	struct marker_thread **link; /* what points to this one */
	struct count now[];
};

extern __thread struct marker_thread *this_thread __attribute__((visibility("hidden")));

/* process_shm(), with the handlers for fork and thread exit in place. */
struct marker_shm *thread_shm(void);

/* Sets the calling thread up on first need. *thread is NULL if the program is not measured. */
int thread_get(struct marker_thread **thread);

/* Opens the active group's counters, unless they are open or the thread is inside a region. */
int thread_adopt_group(struct marker_thread *thread);

/* For when the program has closed the thread's descriptors. */
void thread_reopen(struct marker_thread *thread);

/* Makes the thread counters of every open span count as lost. */
void thread_void_starts(struct marker_thread *thread);

int32_t thread_cpu(struct marker_thread *thread);

bool thread_others_inside(const struct marker_thread *thread);

#endif
