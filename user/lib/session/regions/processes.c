// SPDX-License-Identifier: MIT
/* The marked processes and threads: which of them still live, and which are one and the same. */
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/heap.h"
#include "lib/session/regions/collector.h"

/* For threads whose id an earlier one has had. Linux's own ids end at 4,194,304. */
#define FIRST_SPARE_ID 10000000

/* What the kernel says of a process that has connected. */
struct watched_process {
	uint32_t offset; /* of its struct shm_process */
	int32_t pid; /* in our namespace */
	uint64_t birth; /* see birth_of() */
	bool connected;
};

struct thread_identity {
	int32_t tid; /* in its own namespace */
	const struct shm_thread *thread;
	uint32_t process;
	/* Its process, if it is the first thread there: only that one outlasts an exec. */
	const struct watched_process *leads;
};

/* A process's start time plus one, or 0 if it has ended or /proc cannot tell. */
static uint64_t birth_of(int32_t pid)
{
	char text[1024] = "", state;
	const char *fields;
	uint64_t start;
	long threads;
	FILE *file;

	/* The /proc of another namespace would speak of other processes. */
	if (readlink("/proc/self", text, sizeof(text) - 1) < 0 ||
	    strtol(text, NULL, 10) != getpid())
		return 0;
	snprintf(text, sizeof(text), "/proc/%d/stat", pid);
	file = fopen(text, "re");
	if (!file)
		return 0;
	text[fread(text, 1, sizeof(text) - 1, file)] = '\0';
	fclose(file);
	fields = strrchr(text, ')');
	/* NOLINTNEXTLINE(cert-err34-c): the kernel's numbers fit */
	if (!fields ||
	    sscanf(fields,
		   ") %c %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %*s %ld %*s %" SCNu64,
		   &state, &threads, &start) != 3)
		return 0;
	return (state == 'Z' || state == 'X') && threads <= 1 ? 0 : start + 1;
}

static int compare_offset(const void *offset, const void *process)
{
	const uint32_t a = *(const uint32_t *)offset;
	const uint32_t b = ((const struct watched_process *)process)->offset;

	return (a > b) - (a < b);
}

static struct watched_process *find_watched(const struct regions *regions, uint32_t offset)
{
	if (!regions->watched)
		return NULL;
	return bsearch(&offset, regions->watched, regions->watched_count, sizeof(*regions->watched),
		       compare_offset);
}

void processes_watch(struct regions *regions, uint32_t offset, int32_t pid, bool connected)
{
	const struct watched_process added = { offset, pid, birth_of(pid), connected };
	struct watched_process *list;

	pthread_mutex_lock(&regions->lock);
	list = array_grow(regions->watched, regions->watched_count, sizeof(*list));
	if (list) {
		uint32_t i = regions->watched_count++;

		for (; i && list[i - 1].offset > offset; i--)
			list[i] = list[i - 1];
		list[i] = added;
		regions->watched = list;
	}
	pthread_mutex_unlock(&regions->lock);
}

static void reap_thread(const struct shm_bounds *bounds, const struct shm_thread *thread)
{
	struct thread_totals *totals;
	bool sound = true;

	check_for_each(totals, bounds, thread->totals, next_of_thread, sizeof(*totals), &sound)
	{
		const struct shm_section *section = shm_at(bounds->shm, totals->section);
		/* Until it is checked, the flag may be neither true nor false. */
		const uint8_t *holding = (const uint8_t *)&totals->holding;
		struct domain_access access;

		if ((!totals->since && !*holding) || !check_thread_totals(bounds, totals))
			continue;
		access = domains_access(bounds->regions, bounds->shm, section->group);
		thread_totals_abandon(&access, totals);
	}
}

/* Closes the spans of the threads that have died. Returns whether the process still runs. */
static bool reap_process(const struct shm_bounds *bounds, const struct shm_process *process)
{
	const struct watched_process *watched = find_watched(bounds->regions,
							     shm_offset(bounds->shm, process));
	const bool known = watched && watched->birth;
	/* The kernel does not free the locks of a child that libc has not seen being forked. */
	const bool gone = known && birth_of(watched->pid) != watched->birth;
	bool running = known && watched->connected, sound = true;
	struct shm_thread *thread;

	check_for_each(thread, bounds, process->threads, next, sizeof(*thread), &sound)
	{
		const bool locked = shm_mutex_lock_warily(&thread->alive, 0);

		if (locked || gone)
			reap_thread(bounds, thread);
		if (locked)
			pthread_mutex_unlock(&thread->alive);
		else
			running = true;
	}
	return running && !gone && !(watched && watched->pid == getpid());
}

void processes_disconnect(struct regions *regions, uint32_t offset)
{
	const struct shm_bounds bounds = live_bounds(regions);
	const struct shm_process *process = check_part(&bounds, offset, sizeof(*process));
	struct watched_process *watched;

	pthread_mutex_lock(&regions->lock);
	watched = find_watched(regions, offset);
	if (watched)
		watched->connected = false;
	if (process && check_plan(regions, regions->shm))
		reap_process(&bounds, process);
	if (regions->phases)
		phases_update(regions);
	pthread_mutex_unlock(&regions->lock);
}

uint32_t processes_reap(struct regions *regions)
{
	const struct shm_bounds bounds = live_bounds(regions);
	const struct shm_process *process;
	uint32_t running = 0;
	bool sound = true;

	if (!check_plan(regions, regions->shm))
		return 0;
	check_for_each(process, &bounds, regions->shm->processes, next, sizeof(*process), &sound)
		running += reap_process(&bounds, process);
	return running;
}

static int compare_identities(const void *left, const void *right)
{
	const struct thread_identity *a = left, *b = right;

	if (a->tid != b->tid)
		return a->tid < b->tid ? -1 : 1;
	return (a->thread > b->thread) - (a->thread < b->thread);
}

static bool same_thread(const struct thread_identity *a, const struct thread_identity *b)
{
	return a->leads && b->leads && a->leads->pid && a->leads->pid == b->leads->pid &&
	       a->leads->birth == b->leads->birth;
}

static int list_threads(const struct regions *regions, const struct marker_shm *copy,
			struct thread_identity **list, size_t *count)
{
	const struct shm_process *process;
	const struct shm_thread *thread;

	shm_for_each(process, copy, copy->processes, next) {
		const uint32_t offset = shm_offset(copy, process);

		shm_for_each(thread, copy, process->threads, next) {
			const struct thread_totals *totals = shm_follow(copy, thread->totals);
			struct thread_identity *grown;

			if (!totals)
				continue;
			grown = array_grow(*list, *count, sizeof(*grown));
			if (!grown)
				return -ENOMEM;
			*list = grown;
			grown[(*count)++] = (struct thread_identity){
				.tid = totals->tid,
				.thread = thread,
				.process = offset,
				.leads = totals->tid == totals->pid ?
						 find_watched(regions, offset) :
						 NULL,
			};
		}
	}
	return 0;
}

int processes_identify(const struct regions *regions, struct marker_shm *copy)
{
	struct thread_identity *list = NULL;
	int32_t spare_id = FIRST_SPARE_ID;
	size_t count = 0, first = 0;
	const int err = list_threads(regions, copy, &list, &count);

	if (!err && count)
		qsort(list, count, sizeof(*list), compare_identities);
	for (size_t i = 0; !err && i < count; i++) {
		struct thread_identity *own = &list[i];
		struct thread_totals *totals;
		size_t twin = i;

		/* The earliest thread with an id keeps it. */
		if (own->tid != list[first].tid)
			first = i;
		for (size_t j = i; own->leads && twin == i && j-- > first;)
			if (same_thread(&list[j], own))
				twin = j;
		if (twin != i) {
			own->tid = list[twin].tid;
			own->process = list[twin].process;
		} else if (i != first) {
			own->tid = spare_id++;
		}
		shm_for_each(totals, copy, own->thread->totals, next_of_thread) {
			totals->pid = (int32_t)own->process;
			totals->tid = own->tid;
		}
	}
	free(list);
	return err;
}
