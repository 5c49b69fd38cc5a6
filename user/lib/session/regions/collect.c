// SPDX-License-Identifier: MIT
/* From the ledger to a result's sections, notes and messages. */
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

void reap_process(struct regions *regions, const struct ledger_process *process)
{
	struct ledger *ledger = regions->ledger;
	struct ledger_thread *thread;
	struct ledger_record *record;

	pthread_mutex_lock(&regions->reaping);
	ledger_for_each(thread, ledger, process->threads, next) {
		const int state = pthread_mutex_trylock(&thread->alive);

		if (state == EOWNERDEAD) {
			ledger_for_each(record, ledger, thread->records, next_of_thread) {
				const struct ledger_section *section = ledger_at(ledger,
										 record->section);

				ledger_abandon(ledger, record, regions->groups[section->group].fds);
			}
			pthread_mutex_consistent(&thread->alive);
		}
		if (state == EOWNERDEAD || !state)
			pthread_mutex_unlock(&thread->alive);
	}
	pthread_mutex_unlock(&regions->reaping);
}

static int compare_records(const void *left, const void *right)
{
	const struct ledger_record *a = *(const struct ledger_record *const *)left;
	const struct ledger_record *b = *(const struct ledger_record *const *)right;

	if (a->pid != b->pid)
		return a->pid < b->pid ? -1 : 1;
	return (a->tid > b->tid) - (a->tid < b->tid);
}

static int gather_records(struct harvest *harvest)
{
	const struct ledger *ledger = harvest->regions->ledger;
	/* Records that are added meanwhile come before this one. */
	uint32_t first = load_acquire(harvest->entry->records);
	const struct ledger_record *record;
	size_t count = 1;

	ledger_for_each(record, ledger, first, next)
		count++;
	harvest->records = calloc(count, sizeof(const struct ledger_record *));
	if (!harvest->records)
		return -ENOMEM;
	ledger_for_each(record, ledger, first, next)
		if (record_used(record))
			harvest->records[harvest->record_count++] = record;
	qsort(harvest->records, harvest->record_count, sizeof(const struct ledger_record *),
	      compare_records);
	return 0;
}

uint32_t harvest_next_thread(const struct harvest *harvest, uint32_t first)
{
	uint32_t next = first + 1;

	while (next < harvest->record_count &&
	       !compare_records(&harvest->records[first], &harvest->records[next]))
		next++;
	return next;
}

/* Whether a process used more CPU time than its threads inside the region can account for. */
static bool others_worked(const struct harvest *harvest, uint32_t first, uint32_t end)
{
	uint64_t ticks = 0, own_ns = 0, process_ns = 0, wall_ns, threads = 0;

	for (uint32_t i = first; i < end; i = harvest_next_thread(harvest, i))
		threads++;
	for (uint32_t i = first; i < end; i++) {
		ticks += load_relaxed(harvest->records[i]->probed_ticks);
		own_ns += load_relaxed(harvest->records[i]->probed_thread_ns);
		process_ns += load_relaxed(harvest->records[i]->probed_process_ns);
	}
	wall_ns = ledger_ns(harvest->regions->ledger, ticks);
	if (threads > 1)
		return wall_ns > SEVERAL_TICKS_NS && process_ns > threads * wall_ns + wall_ns / 2;
	return process_ns > own_ns + own_ns / 2 && process_ns > own_ns + wall_ns / 20 &&
	       process_ns > own_ns + OTHERS_MIN_NS;
}

static bool some_threads_only(const struct harvest *harvest)
{
	for (uint32_t first = 0, end = 0; first < harvest->record_count; first = end) {
		while (end < harvest->record_count &&
		       harvest->records[end]->pid == harvest->records[first]->pid)
			end++;
		if (others_worked(harvest, first, end))
			return true;
	}
	return false;
}

static void summarize(struct harvest *harvest)
{
	const struct ledger *ledger = harvest->regions->ledger;
	const uint64_t pair_ns = load_relaxed(harvest->group->entry->pair_ns);
	struct section *section = &harvest->section;
	uint64_t ticks = 0;

	for (uint32_t i = 0; i < harvest->record_count; i = harvest_next_thread(harvest, i))
		section->threads++;
	for (uint32_t i = 0; i < harvest->record_count; i++) {
		section->calls += load_relaxed(harvest->records[i]->calls);
		ticks += load_relaxed(harvest->records[i]->ticks);
		if (record_unfinished(harvest->records[i])) {
			section->status = PMCTL_STATUS_PARTIAL;
			section->notes |= NOTE(OPEN_REGION);
		}
	}
	section->notes |= harvest->regions->setup->notes;
	section->time_ns = ledger_inside_ns(ledger, harvest->entry, EVERY_DOMAIN);
	if (ledger_ns(ledger, ticks) < section->calls * pair_ns * SHORT_REGION_PAIRS)
		section->notes |= NOTE(SHORT_REGION);
	if (some_threads_only(harvest))
		section->notes |= NOTE(SOME_THREADS);
}

/* Returns how many sections it added, or a negative errno. */
static int collect_section(const struct regions *regions, const struct ledger_region *region,
			   uint32_t group, struct pmctl_result *result)
{
	struct harvest harvest = {
		.regions = regions,
		.group = &regions->groups[group],
		.entry = ledger_follow(regions->ledger, load_acquire(region->sections[group])),
		.section = { .region = ledger_at(regions->ledger, region->name), .group = group },
	};
	int err = harvest.entry ? gather_records(&harvest) : 0;

	if (!err && harvest.record_count) {
		summarize(&harvest);
		err = harvest_readings(&harvest);
		if (!err)
			err = result_add_section(result, &harvest.section);
	}
	free(harvest.section.readings);
	free(harvest.records);
	return err ? err : !!harvest.record_count;
}

/* A region's order is one of the numbers that have been handed out, though some went unused. */
static int collect_sections(const struct regions *regions, struct pmctl_result *result)
{
	const struct ledger *ledger = regions->ledger;
	const uint32_t count = load_relaxed(ledger->entered_count);
	const struct ledger_region **sorted = calloc(count + 1, sizeof(struct ledger_region *));
	const struct ledger_region *region;
	int sections = 0;

	if (!sorted)
		return -ENOMEM;
	ledger_for_each(region, ledger, ledger->regions, next) {
		const uint32_t order = load_relaxed(region->order);

		if (order <= count)
			sorted[order] = region;
	}
	for (uint32_t i = 1; sections >= 0 && i <= count; i++) {
		for (uint32_t j = 0; sections >= 0 && sorted[i] && j < ledger->group_count; j++) {
			const int added = collect_section(regions, sorted[i], j, result);

			sections = added < 0 ? added : sections + added;
		}
	}
	free(sorted);
	return sections;
}

static int explain_refusal(const struct ledger *ledger, enum ledger_refusal kind,
			   struct pmctl_result *result)
{
	const uint64_t calls = load_relaxed(ledger->refusals[kind]);
	char reason[128];

	if (!calls)
		return 0;
	if (kind == REFUSED_NAME)
		snprintf(reason, sizeof(reason),
			 "the region's name was empty or past the limit of %u bytes",
			 LEDGER_MAX_NAME);
	else if (kind == REFUSED_REGIONS)
		snprintf(reason, sizeof(reason), "the limit of %u regions was reached",
			 LEDGER_MAX_REGIONS);
	else if (kind == REFUSED_THREADS)
		snprintf(reason, sizeof(reason), "the limit of %u threads was reached",
			 LEDGER_MAX_THREADS);
	else if (kind == REFUSED_MEMORY)
		snprintf(reason, sizeof(reason),
			 "memory ran out, or the limit of %u MiB for all totals was reached",
			 ledger->size >> 20);
	else
		snprintf(reason, sizeof(reason), "the thread ended a region that it had not begun");
	return result_add_message(result,
				  "%" PRIu64 " marker call%s failed and counted nothing: %s.",
				  calls, calls == 1 ? "" : "s", reason);
}

static bool group_entered(const struct ledger *ledger, uint32_t group)
{
	const struct ledger_region *region;
	const struct ledger_record *record;

	ledger_for_each(region, ledger, ledger->regions, next) {
		const struct ledger_section *section =
			ledger_follow(ledger, load_acquire(region->sections[group]));

		if (!section)
			continue;
		ledger_for_each(record, ledger, section->records, next)
			if (record_used(record))
				return true;
	}
	return false;
}

/* Such a group has no section, and would otherwise go unmentioned. */
static int explain_idle_group(const struct regions *regions, uint32_t group,
			      struct pmctl_result *result)
{
	if (group_entered(regions->ledger, group))
		return 0;
	return result_add_message(
		result,
		"Group %s was not counted: no region began in its turn. With markers the program switches groups, by calling pmctl_marker_next_group() or LIKWID_MARKER_SWITCH while no region is open.",
		regions->groups[group].group->name);
}

static const char *explain_programs(const struct regions *regions, bool any_section)
{
	const uint32_t callers = load_relaxed(regions->callers);

	if (load_relaxed(regions->strangers))
		return "A program's markers were left out: it is linked with another version of libpmctl-marker.";
	if (callers > load_relaxed(regions->ledger->attached))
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
	const struct ledger_process *process;
	const char *message;
	int sections, err = 0;

	ledger_for_each(process, regions->ledger, regions->ledger->processes, next)
		reap_process(regions, process);
	sections = collect_sections(regions, result);
	if (sections < 0)
		return sections;
	for (uint32_t kind = 0; !err && kind < REFUSED_KINDS; kind++)
		err = explain_refusal(regions->ledger, kind, result);
	for (uint32_t i = 0; !err && sections && i < regions->setup->group_count; i++)
		err = explain_idle_group(regions, i, result);
	message = explain_programs(regions, sections);
	return err || !message ? err : result_add_message(result, "%s", message);
}
