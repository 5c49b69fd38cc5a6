// SPDX-License-Identifier: MIT
/* From the shared memory to a result's sections, notes and messages. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "shm/channel.h"
#include "lib/session/regions/collector.h"

/* A region is short if its mean length is less than this many begin and end pairs. */
#define SHORT_REGION_PAIRS 10
/* Less CPU time than this in other threads is noise. */
#define OTHERS_MIN_NS (NSEC_PER_MSEC / 5)
/* The kernel updates a running thread's CPU time only at its timer ticks. */
#define SEVERAL_TICKS_NS (50 * NSEC_PER_MSEC)

void reap_process(struct regions *regions, const struct shm_process *process)
{
	struct marker_shm *shm = regions->shm;
	struct shm_thread *thread;
	struct thread_totals *totals;

	pthread_mutex_lock(&regions->reaping);
	shm_for_each(thread, shm, process->threads, next) {
		const int state = pthread_mutex_trylock(&thread->alive);

		if (state == EOWNERDEAD) {
			shm_for_each(totals, shm, thread->totals, next_of_thread) {
				const struct shm_section *section = shm_at(shm, totals->section);

				shm_abandon(shm, totals, regions->groups[section->group].fds);
			}
			pthread_mutex_consistent(&thread->alive);
		}
		if (state == EOWNERDEAD || !state)
			pthread_mutex_unlock(&thread->alive);
	}
	pthread_mutex_unlock(&regions->reaping);
}

static int compare_totals(const void *left, const void *right)
{
	const struct thread_totals *a = *(const struct thread_totals *const *)left;
	const struct thread_totals *b = *(const struct thread_totals *const *)right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int gather_totals(struct region_reader *reader)
{
	const struct marker_shm *shm = reader->regions->shm;
	/* Totals that are added meanwhile come before this one. */
	uint32_t first = load_acquire(reader->entry->totals);
	const struct thread_totals *totals;
	size_t count = 1;

	shm_for_each(totals, shm, first, next)
		count++;
	reader->totals = calloc(count, sizeof(const struct thread_totals *));
	if (!reader->totals)
		return -ENOMEM;
	shm_for_each(totals, shm, first, next)
		if (thread_totals_used(totals))
			reader->totals[reader->totals_count++] = totals;
	qsort(reader->totals, reader->totals_count, sizeof(const struct thread_totals *),
	      compare_totals);
	return 0;
}

uint32_t region_reader_next_thread(const struct region_reader *reader, uint32_t first)
{
	uint32_t next = first + 1;

	while (next < reader->totals_count &&
	       !compare_totals(&reader->totals[first], &reader->totals[next]))
		next++;
	return next;
}

/* Whether a process used more CPU time than its threads inside the region can account for. */
static bool others_worked(const struct region_reader *reader, uint32_t first, uint32_t end)
{
	uint64_t ticks = 0, own_ns = 0, process_ns = 0, wall_ns, threads = 0;

	for (uint32_t i = first; i < end; i = region_reader_next_thread(reader, i))
		threads++;
	for (uint32_t i = first; i < end; i++) {
		ticks += load_relaxed(reader->totals[i]->sampled_ticks);
		own_ns += load_relaxed(reader->totals[i]->sampled_thread_ns);
		process_ns += load_relaxed(reader->totals[i]->sampled_process_ns);
	}
	wall_ns = ticks_to_ns(ticks);
	if (threads > 1)
		return wall_ns > SEVERAL_TICKS_NS && process_ns > threads * wall_ns + wall_ns / 2;
	return process_ns > own_ns + own_ns / 2 && process_ns > own_ns + wall_ns / 20 &&
	       process_ns > own_ns + OTHERS_MIN_NS;
}

static bool some_threads_only(const struct region_reader *reader)
{
	for (uint32_t first = 0, end = 0; first < reader->totals_count; first = end) {
		while (end < reader->totals_count &&
		       reader->totals[end]->pid == reader->totals[first]->pid)
			end++;
		if (others_worked(reader, first, end))
			return true;
	}
	return false;
}

static void summarize(struct region_reader *reader)
{
	const struct marker_shm *shm = reader->regions->shm;
	const uint64_t pair_ns = load_relaxed(reader->group->entry->pair_ns);
	struct section *section = &reader->section;
	uint64_t ticks = 0;

	for (uint32_t i = 0; i < reader->totals_count; i = region_reader_next_thread(reader, i))
		section->threads++;
	for (uint32_t i = 0; i < reader->totals_count; i++) {
		section->calls += load_relaxed(reader->totals[i]->calls);
		ticks += load_relaxed(reader->totals[i]->ticks);
		if (thread_totals_unfinished(reader->totals[i])) {
			section->status = PMCTL_STATUS_PARTIAL;
			section->notes |= NOTE(OPEN_REGION);
		}
	}
	section->notes |= reader->regions->setup->notes;
	section->time_ns = shm_inside_ns(shm, reader->entry, EVERY_DOMAIN);
	if (ticks_to_ns(ticks) < section->calls * pair_ns * SHORT_REGION_PAIRS)
		section->notes |= NOTE(SHORT_REGION);
	if (some_threads_only(reader))
		section->notes |= NOTE(SOME_THREADS);
}

/* Returns how many sections it added, or a negative errno. */
static int collect_section(const struct regions *regions, const struct shm_region *region,
			   uint32_t group, struct pmctl_result *result)
{
	struct region_reader reader = {
		.regions = regions,
		.group = &regions->groups[group],
		.entry = shm_follow(regions->shm, load_acquire(region->sections[group])),
		.section = { .region = shm_at(regions->shm, region->name), .group = group },
	};
	int err = reader.entry ? gather_totals(&reader) : 0;

	if (!err && reader.totals_count) {
		summarize(&reader);
		err = region_reader_fill(&reader);
		if (!err)
			err = result_add_section(result, &reader.section);
	}
	free(reader.section.readings);
	free(reader.totals);
	return err ? err : !!reader.totals_count;
}

/* A region's order is one of the numbers that have been handed out, though some went unused. */
static int collect_sections(const struct regions *regions, struct pmctl_result *result)
{
	const struct marker_shm *shm = regions->shm;
	const uint32_t count = load_relaxed(shm->entered_count);
	const struct shm_region **sorted = calloc(count + 1, sizeof(struct shm_region *));
	const struct shm_region *region;
	int sections = 0;

	if (!sorted)
		return -ENOMEM;
	shm_for_each(region, shm, shm->regions, next) {
		const uint32_t order = load_relaxed(region->order);

		if (order <= count)
			sorted[order] = region;
	}
	for (uint32_t i = 1; sections >= 0 && i <= count; i++) {
		for (uint32_t j = 0; sections >= 0 && sorted[i] && j < shm->group_count; j++) {
			const int added = collect_section(regions, sorted[i], j, result);

			sections = added < 0 ? added : sections + added;
		}
	}
	free(sorted);
	return sections;
}

static int explain_refusal(const struct marker_shm *shm, enum shm_refusal kind,
			   struct pmctl_result *result)
{
	const uint64_t calls = load_relaxed(shm->refusals[kind]);
	char reason[128];

	if (!calls)
		return 0;
	if (kind == REFUSED_NAME)
		snprintf(reason, sizeof(reason),
			 "the region's name was empty or past the limit of %u bytes", SHM_MAX_NAME);
	else if (kind == REFUSED_REGIONS)
		snprintf(reason, sizeof(reason), "the limit of %u regions was reached",
			 SHM_MAX_REGIONS);
	else if (kind == REFUSED_THREADS)
		snprintf(reason, sizeof(reason), "the limit of %u threads was reached",
			 SHM_MAX_THREADS);
	else if (kind == REFUSED_MEMORY)
		snprintf(reason, sizeof(reason),
			 "memory ran out, or the limit of %u MiB for all totals was reached",
			 shm->size >> 20);
	else
		snprintf(reason, sizeof(reason), "the thread ended a region that it had not begun");
	return result_add_message(result,
				  "%" PRIu64 " marker call%s failed and counted nothing: %s.",
				  calls, calls == 1 ? "" : "s", reason);
}

static bool group_entered(const struct marker_shm *shm, uint32_t group)
{
	const struct shm_region *region;
	const struct thread_totals *totals;

	shm_for_each(region, shm, shm->regions, next) {
		const struct shm_section *section =
			shm_follow(shm, load_acquire(region->sections[group]));

		if (!section)
			continue;
		shm_for_each(totals, shm, section->totals, next)
			if (thread_totals_used(totals))
				return true;
	}
	return false;
}

/* Such a group has no section, and would otherwise go unmentioned. */
static int explain_idle_group(const struct regions *regions, uint32_t group,
			      struct pmctl_result *result)
{
	if (group_entered(regions->shm, group))
		return 0;
	return result_add_message(
		result,
		"Group %s was not counted: no region began in its turn. With markers the program switches groups, by calling pmctl_marker_next_group() or LIKWID_MARKER_SWITCH while no region is open.",
		regions->groups[group].group->name);
}

static const char *explain_programs(const struct regions *regions, bool any_section)
{
	const uint32_t callers = load_relaxed(regions->callers);

	if (load_relaxed(regions->version_mismatches))
		return "A program's markers were left out: it is linked with another version of libpmctl-marker.";
	if (callers > load_relaxed(regions->shm->attached))
		return "A program's markers were left out: it had no address space or descriptor to spare ('ulimit -v', 'ulimit -n').";
	if (any_section)
		return NULL;
	if (callers)
		return "No marker region was entered.";
	return "No marker was seen. Link the program with -lpmctl-marker, or with pmctl's -llikwid and -DLIKWID_PERFMON. It must run on this host, as this user, and keep the variable " CHANNEL_VARIABLE
	       ".";
}

int regions_collect(struct regions *regions, struct pmctl_result *result)
{
	const struct shm_process *process;
	const char *message;
	int sections, err = 0;

	shm_for_each(process, regions->shm, regions->shm->processes, next)
		reap_process(regions, process);
	sections = collect_sections(regions, result);
	if (sections < 0)
		return sections;
	for (uint32_t kind = 0; !err && kind < REFUSED_KINDS; kind++)
		err = explain_refusal(regions->shm, kind, result);
	for (uint32_t i = 0; !err && sections && i < regions->setup->group_count; i++)
		err = explain_idle_group(regions, i, result);
	message = explain_programs(regions, sections);
	return err || !message ? err : result_add_message(result, "%s", message);
}
