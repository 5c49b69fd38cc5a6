/* SPDX-License-Identifier: MIT */
/* What the library knows about one thread, from its first marker to its exit. */
#ifndef PMCTL_MARKER_THREAD_H
#define PMCTL_MARKER_THREAD_H

#include "marker/counters.h"
#include "marker/process.h"
#include "marker/region_table.h"

/* The kernel zeroes this in every child, however it was forked. */
struct fork_guard {
	bool same_process;
	pthread_mutex_t lock;
};

struct marker_thread {
	struct region_table regions;
	struct thread_counters counters;
	struct marker_shm *shm;
	const struct fork_guard *guard;
	/*
	 * A word that changes when the thread may be on another CPU: perf's, or else the kernel's
	 * word for the CPU. Where there is neither, it points to a constant.
	 */
	const uint32_t *epoch;
	uint32_t open; /* regions; other threads read it */

	const struct shm_group *group; /* NULL while no counters are open */
	uint32_t group_index;
	uint32_t switches; /* the shared memory's, when the group was adopted */
	struct domain_access access;
	uint64_t check_due; /* in ticks: when to make sure again that the descriptors are ours */
	uint32_t checked_domains; /* the struct cpu_domains whose counters that covered */
	const int32_t *cpu; /* the kernel's word, or NULL */
	/* The CPU on which its affinity was last found to lie within one set of domains. */
	int32_t confined_cpu;

	struct shm_thread *entry;
	int32_t pid;
	int32_t tid;
	struct marker_thread *next;
	struct marker_thread **link; /* what points to this one */
	struct count now[];
};

extern __thread struct marker_thread *this_thread __attribute__((visibility("hidden")));

/* process_shm(), with fork and thread exit taken care of. Comes before any use of this_thread. */
struct marker_shm *thread_shm(void);

/* Sets the calling thread up on first need. *thread is NULL if the program is not measured. */
int thread_get(struct marker_thread **thread);

/* Opens the active group's counters, unless they are open or the thread is inside a region. */
int thread_adopt_group(struct marker_thread *thread);

/* For when the program has closed the thread's descriptors, or stopped its counters. */
void thread_reopen(struct marker_thread *thread);

/* Makes the thread counters of every open span count as lost. */
void thread_void_starts(struct marker_thread *thread);

int32_t thread_cpu(const struct marker_thread *thread);

/* For a region to compare with *thread->epoch. Take it before thread_cpu(). */
uint64_t thread_epoch(const struct marker_thread *thread);

/* Whether the process can afford a sample of CPU times, whose cost grows with its threads. */
bool thread_may_sample(void);

bool thread_others_inside(const struct marker_thread *thread);

#endif
