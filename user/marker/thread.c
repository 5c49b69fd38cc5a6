// SPDX-License-Identifier: MIT
#include "marker/thread.h"

#include <sched.h>
#include <stddef.h>
#include <stdlib.h>

/* From version 2.35 on, glibc has the kernel keep each thread's CPU in a struct rseq. */
extern const ptrdiff_t rseq_offset __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int rseq_size __asm__("__rseq_size") __attribute__((weak));
#define RSEQ_CPU_ID 4

__thread struct marker_thread *this_thread;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct marker_thread *threads;

static void thread_free(struct marker_thread *thread)
{
	counters_close(&thread->counters);
	region_table_release(&thread->regions);
	free(thread);
}

static void thread_exits(void *data)
{
	struct marker_thread *thread = data;
	const struct caller_state caller = caller_save();

	for (struct thread_region *region = region_table_next(&thread->regions, NULL);
	     thread->open && region; region = region_table_next(&thread->regions, region))
		if (region->depth)
			shm_abandon(thread->shm, region->totals, thread->shared_fds);
	pthread_mutex_unlock(&thread->entry->alive);

	pthread_mutex_lock(&lock);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	pthread_mutex_unlock(&lock);
	thread_free(thread);
	this_thread = NULL;
	caller_restore(caller);
}

static void before_fork(void)
{
	pthread_mutex_lock(&lock);
	process_before_fork();
}

static void in_parent(void)
{
	process_in_parent();
	pthread_mutex_unlock(&lock);
}

/* The parent's threads may have been halfway through anything, so their memory is not freed. */
static void in_child(void)
{
	const struct caller_state caller = caller_save();

	process_in_child();
	for (struct marker_thread *thread = threads; thread; thread = thread->next)
		store_relaxed(thread->open, 0);
	this_thread = NULL;
	if (has_exit_key)
		pthread_setspecific(exit_key, NULL);
	pthread_mutex_unlock(&lock);
	caller_restore(caller);
}

static void install_handlers(void)
{
	if (!secure_getenv(CHANNEL_VARIABLE)) {
		store_relaxed(marker_off, true);
		return;
	}
	has_exit_key = !pthread_key_create(&exit_key, thread_exits);
	pthread_atfork(before_fork, in_parent, in_child);
}

struct marker_shm *thread_shm(void)
{
	pthread_once(&once, install_handlers);
	return process_shm();
}

static const int32_t *kernel_cpu_word(void)
{
	const char *base = thread_pointer();
	const int32_t *word;

	if (!base || !&rseq_size || !rseq_size)
		return NULL;
	word = (const int32_t *)(base + rseq_offset + RSEQ_CPU_ID);
	return load_relaxed(*word) >= 0 ? word : NULL;
}

static int thread_new(struct marker_shm *shm)
{
	struct marker_thread *thread =
		calloc(1, sizeof(*thread) + shm->max_task_count * sizeof(*thread->now));
	int err;

	if (!thread || region_table_init(&thread->regions)) {
		free(thread);
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	}
	thread->counters.device = -ENODEV;
	err = process_add_thread(&thread->entry);
	if (err) {
		thread_free(thread);
		return err;
	}
	thread->shm = shm;
	thread->cpu = kernel_cpu_word();
	if (!thread->cpu)
		thread->cpu = &thread->known_cpu;
	thread->pid = getpid();
	thread->tid = (int32_t)syscall(SYS_gettid);

	pthread_mutex_lock(&lock);
	thread->link = &threads;
	thread->next = threads;
	if (threads)
		threads->link = &thread->next;
	threads = thread;
	pthread_mutex_unlock(&lock);
	if (has_exit_key)
		pthread_setspecific(exit_key, thread);
	this_thread = thread;
	return 0;
}

int thread_get(struct marker_thread **thread)
{
	struct marker_shm *shm = this_thread ? NULL : thread_shm();
	const int err = shm ? thread_new(shm) : 0;

	*thread = this_thread;
	return err;
}

int thread_adopt_group(struct marker_thread *thread)
{
	const uint32_t switches = load_relaxed(thread->shm->switches);
	const uint32_t index = switches % thread->shm->group_count;
	const struct shm_group *group = shm_group(thread->shm, index);

	if (thread->open)
		return 0;
	thread->switches = switches;
	if (thread->group == group)
		return 0;
	counters_close(&thread->counters);
	thread->group = NULL;
	if (counters_open(&thread->counters, thread->shm, group)) {
		counters_close(&thread->counters);
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	}
	thread->group = group;
	thread->group_index = index;
	thread->shared_fds = process_counters(index);
	thread->confined_cpu = -1;
	return 0;
}

void thread_reopen(struct marker_thread *thread)
{
	struct thread_counters fresh;

	if (counters_open(&fresh, thread->shm, thread->group)) {
		counters_close(&fresh);
		return;
	}
	counters_close(&thread->counters);
	thread->counters = fresh;
	thread_void_starts(thread);
}

void thread_void_starts(struct marker_thread *thread)
{
	for (struct thread_region *region = region_table_next(&thread->regions, NULL);
	     thread->open && region; region = region_table_next(&thread->regions, region))
		for (uint32_t i = 0; region->depth && i < thread->counters.count; i++)
			region->start[i].value = COUNT_LOST;
}

/*
 * Without the kernel's word, asking may cost a system call. It is then asked at every marker
 * only if the CPU decides where counts go, and otherwise whenever the slow path is taken anyway.
 */
int32_t thread_cpu(struct marker_thread *thread)
{
	int32_t cpu;

	if (thread->cpu != &thread->known_cpu)
		return load_relaxed(*thread->cpu);
	cpu = sched_getcpu();
	thread->known_cpu = thread->group->viewed || thread->group->sampled ? CPU_NOT_YET : cpu;
	return cpu;
}

bool thread_others_inside(const struct marker_thread *thread)
{
	const struct marker_thread *other;

	pthread_mutex_lock(&lock);
	for (other = threads; other; other = other->next)
		if (other != thread && load_relaxed(other->open))
			break;
	pthread_mutex_unlock(&lock);
	return other;
}
