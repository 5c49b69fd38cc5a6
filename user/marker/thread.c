// SPDX-License-Identifier: MIT
#include "marker/thread.h"

#include <sched.h>
#include <stddef.h>
#include <stdlib.h>
#include <sys/mman.h>

/* From version 2.35 on, glibc has the kernel keep each thread's CPU in a struct rseq. */
extern const ptrdiff_t rseq_offset __asm__("__rseq_offset") __attribute__((weak));
extern const unsigned int rseq_size __asm__("__rseq_size") __attribute__((weak));
#define RSEQ_CPU_ID 4

/* Samples of CPU times may visit so many threads at first, and then one more in each period. */
#define SAMPLE_ALLOWANCE 20000
#define SAMPLE_PERIOD_NS 200000

__thread struct marker_thread *this_thread;

static pthread_once_t once = PTHREAD_ONCE_INIT;
static pthread_key_t exit_key;
static bool has_exit_key;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static struct marker_thread *threads;
static uint32_t thread_count;
static uint64_t start_ticks, sampled_threads;
static struct fork_guard *guard;
static const uint32_t no_epoch;

static void thread_free(struct marker_thread *thread)
{
	counters_close(&thread->counters);
	region_table_release(&thread->regions);
	free(thread);
}

static void thread_exits(void *data)
{
	struct marker_thread *thread = data;
	struct caller_state caller;

	if (!thread->guard->same_process)
		return;
	caller = caller_save();
	for (struct thread_region *region = region_table_next(&thread->regions, NULL);
	     thread->open && region; region = region_table_next(&thread->regions, region))
		if (region->depth)
			thread_totals_abandon(&thread->access, region->totals);
	if (thread->open && thread->shm->whole_process)
		process_tell((struct channel_request){ .kind = REQUEST_SYNC });
	pthread_mutex_unlock(&thread->entry->alive);

	pthread_mutex_lock(&lock);
	*thread->link = thread->next;
	if (thread->next)
		thread->next->link = thread->link;
	add_atomic(thread_count, -1);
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

/* Where the kernel cannot wipe it, only fork() is noticed, through its handlers. */
static struct fork_guard *guard_new(void)
{
	static struct fork_guard spare = { true, PTHREAD_MUTEX_INITIALIZER };
	struct fork_guard *made = mmap(NULL, sizeof(*made), PROT_READ | PROT_WRITE,
				       MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (made == MAP_FAILED)
		return &spare;
	madvise(made, sizeof(*made), MADV_WIPEONFORK);
	made->same_process = true;
	return made;
}

/* The parent's threads may have been halfway through anything, so their memory is not freed. */
static void start_over(void)
{
	process_in_child();
	for (struct marker_thread *thread = threads; thread; thread = thread->next)
		store_relaxed(thread->open, 0);
	pthread_mutex_init(&lock, NULL);
	store_release(guard, guard_new());
}

static void in_child(void)
{
	const struct caller_state caller = caller_save();

	start_over();
	this_thread = NULL;
	if (load_relaxed(has_exit_key))
		pthread_setspecific(exit_key, NULL);
	caller_restore(caller);
}

static void install_handlers(void)
{
	if (!secure_getenv(CHANNEL_VARIABLE)) {
		store_relaxed(marker_off, true);
		return;
	}
	start_ticks = ticks_now();
	guard = guard_new();
	store_relaxed(has_exit_key, !pthread_key_create(&exit_key, thread_exits));
	pthread_atfork(before_fork, in_parent, in_child);
}

/*
 * A plugin may have this library linked in and be unloaded, and a thread's exit would then call
 * into nothing. libc removes the fork handlers by itself, and the kernel reports the exit.
 */
static __attribute__((destructor)) void remove_handlers(void)
{
	if (__atomic_exchange_n(&has_exit_key, false, __ATOMIC_RELAXED))
		pthread_key_delete(exit_key);
}

struct marker_shm *thread_shm(void)
{
	struct fork_guard *seen;

	pthread_once(&once, install_handlers);
	seen = load_acquire(guard);
	/* _Fork() and clone() run no handlers. */
	if (seen && !seen->same_process) {
		pthread_mutex_lock(&seen->lock);
		if (load_relaxed(guard) == seen)
			start_over();
		pthread_mutex_unlock(&seen->lock);
	}
	if (this_thread && !this_thread->guard->same_process)
		this_thread = NULL;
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
	thread->epoch = &no_epoch;
	thread->guard = load_acquire(guard);
	thread->pid = getpid();
	thread->tid = (int32_t)syscall(SYS_gettid);

	pthread_mutex_lock(&lock);
	thread->link = &threads;
	thread->next = threads;
	if (threads)
		threads->link = &thread->next;
	threads = thread;
	add_atomic(thread_count, 1);
	pthread_mutex_unlock(&lock);
	if (load_relaxed(has_exit_key))
		pthread_setspecific(exit_key, thread);
	this_thread = thread;
	return 0;
}

int thread_get(struct marker_thread **thread)
{
	struct marker_shm *shm = thread_shm();
	const int err = shm && !this_thread ? thread_new(shm) : 0;

	*thread = this_thread;
	return err;
}

/* perf's pages change at every switch of threads, and when a counter is stopped or started. */
static void choose_epoch(struct marker_thread *thread)
{
	const struct thread_counters *counters = &thread->counters;

	if (counters->mode == READ_USER || counters->mode == READ_USER_TIMED)
		thread->epoch = &counters->list->page->lock;
	else if (counters->watch.log)
		thread->epoch = watch_log_word(&counters->watch);
	else if (thread->cpu)
		thread->epoch = (const uint32_t *)thread->cpu;
	else
		thread->epoch = &no_epoch;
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
	thread->epoch = &no_epoch;
	if (counters_open(&thread->counters, thread->shm, group)) {
		counters_close(&thread->counters);
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	}
	thread->group = group;
	thread->group_index = index;
	thread->access = process_access(index);
	thread->confined_cpu = -1;
	choose_epoch(thread);
	return 0;
}

void thread_reopen(struct marker_thread *thread)
{
	struct thread_counters *counters = &thread->counters, fresh;

	/* The old ones give up their hardware first. */
	counters_disable(counters);
	if (counters_open(&fresh, thread->shm, thread->group)) {
		counters_close(&fresh);
	} else {
		counters_close(counters);
		*counters = fresh;
	}
	choose_epoch(thread);
	for (struct thread_region *region = region_table_next(&thread->regions, NULL); region;
	     region = region_table_next(&thread->regions, region))
		region->epoch = EPOCH_STALE;
	thread_void_starts(thread);
}

void thread_void_starts(struct marker_thread *thread)
{
	for (struct thread_region *region = region_table_next(&thread->regions, NULL);
	     thread->open && region; region = region_table_next(&thread->regions, region))
		for (uint32_t i = 0; region->depth && i < thread->counters.count; i++)
			region->start[i].value = COUNT_LOST;
}

int32_t thread_cpu(const struct marker_thread *thread)
{
	return thread->cpu ? load_relaxed(*thread->cpu) : sched_getcpu();
}

/*
 * Without any word, asking for the CPU may cost a system call. It is then asked at every marker
 * only if it decides where counts go, and otherwise whenever the slow path is taken anyway.
 */
uint64_t thread_epoch(const struct marker_thread *thread)
{
	if (thread->epoch == &no_epoch && shm_group_keeps_domains(thread->group))
		return EPOCH_STALE;
	return load_relaxed(*thread->epoch);
}

bool thread_may_sample(void)
{
	const uint64_t allowed = SAMPLE_ALLOWANCE +
				 ticks_to_ns(ticks_now() - start_ticks) / SAMPLE_PERIOD_NS;

	if (load_relaxed(sampled_threads) > allowed)
		return false;
	add_atomic(sampled_threads, load_relaxed(thread_count));
	return true;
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
