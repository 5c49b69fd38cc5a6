// SPDX-License-Identifier: MIT
/* From the shared memory to a result's sections, notes and messages. */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#include "common/heap.h"
#include "lib/result/reading.h"
#include "lib/session/regions/collector.h"
#include "shm/channel.h"

/* A region is short if its mean length is less than this many begin and end pairs. */
#define SHORT_REGION_PAIRS 10
/* Less CPU time than this in other threads is noise. */
#define OTHERS_MIN_NS (NSEC_PER_MSEC / 5)
/* The kernel updates a running thread's CPU time only at its timer ticks. */
#define SEVERAL_TICKS_NS (50 * NSEC_PER_MSEC)

/* One result in the making. */
struct collection {
	struct regions *regions;
	const struct marker_shm *shm; /* a checked copy */
	struct pmctl_result *result;
	uint32_t running; /* marked processes */
	note_set missing; /* why any region may lack some of the work */
	uint32_t sections;
	bool too_old; /* some markers cannot tell the collector when to count */
	bool entered[SESSION_GROUPS_MAX];
};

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
	const struct thread_totals *totals, **grown;

	shm_for_each(totals, reader->shm, reader->entry->totals, next) {
		if (!thread_totals_used(totals))
			continue;
		grown = array_grow(reader->totals, reader->totals_count,
				   sizeof(const struct thread_totals *));
		if (!grown)
			return -ENOMEM;
		reader->totals = grown;
		reader->totals[reader->totals_count++] = totals;
	}
	if (reader->totals_count)
		qsort(reader->totals, reader->totals_count, sizeof(const struct thread_totals *),
		      compare_totals);
	return 0;
}

/* Whether a process used more CPU time than its threads inside the region can account for. */
static bool others_worked(const struct region_reader *reader, uint32_t first, uint32_t end)
{
	uint64_t ticks = 0, own_ns = 0, process_ns = 0, wall_ns, threads = 0;

	for (uint32_t i = first; i < end; i = region_reader_next_thread(reader, i))
		threads++;
	for (uint32_t i = first; i < end; i++) {
		ticks += reader->totals[i]->sampled_ticks;
		own_ns += reader->totals[i]->sampled_thread_ns;
		process_ns += reader->totals[i]->sampled_process_ns;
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

static uint64_t ticks_now_ns(void)
{
	return ticks_to_ns(ticks_now());
}

/* The rank's part of the host's time, and when that began and ended. */
static void take_stay(struct region_reader *reader)
{
	const struct shm_stay *stay = occupancy_stay(reader->shm, &reader->entry->occupancy);
	struct section *section = &reader->section;
	struct rank_time time;
	uint64_t lead_ns;

	if (!stay)
		return;
	time = rank_stay_read(&reader->regions->ranks, &stay->rank);
	if (!time.inside_ns)
		return;
	section->earned_ns = rank_earned_part(section->time_ns, time.earned_ns, time.inside_ns);
	section->table_id = rank_table_id(&reader->regions->ranks);
	lead_ns = clock_lead_ns(ticks_now_ns);
	section->first_ns = ticks_to_ns(stay->rank.first_ticks) - lead_ns;
	section->last_ns = stay->rank.inside ? monotonic_ns() :
					       ticks_to_ns(stay->rank.last_ticks) - lead_ns;
}

static void summarize(struct region_reader *reader)
{
	struct section *section = &reader->section;
	const uint64_t pair_ns = shm_group(reader->shm, section->group)->pair_ns;
	uint64_t ticks = 0;

	for (uint32_t i = 0; i < reader->totals_count; i = region_reader_next_thread(reader, i))
		section->threads++;
	for (uint32_t i = 0; i < reader->totals_count; i++) {
		section->calls += reader->totals[i]->calls;
		ticks += reader->totals[i]->ticks;
		section_attest(section, EVIDENCE_ALL_WORK,
			       thread_totals_unfinished(reader->totals[i]) ? NOTE(OPEN_REGION) : 0);
	}
	/* The module keeps the domains' times, which then lack that span too. */
	section_attest(section, EVIDENCE_ALL_WORK, reader->entry->shared_notes & NOTE(MISSED_SPAN));
	section->notes |= reader->regions->setup->notes;
	/* Markers take the time as they read the counters. */
	section->time_ns = shm_inside_ns(reader->shm, reader->entry, EVERY_DOMAIN);
	section_attest(section, EVIDENCE_RIGHT_TIME, 0);
	if (section->calls)
		reader->mean_span_ns = ticks_to_ns(ticks) / section->calls;
	if (section->calls && reader->mean_span_ns < pair_ns * SHORT_REGION_PAIRS)
		section->notes |= NOTE(SHORT_REGION);
	if (some_threads_only(reader))
		section->notes |= NOTE(SOME_THREADS);
}

static int fill_phase(struct collection *collection, struct region_reader *reader)
{
	struct regions *regions = collection->regions;
	struct section *section = &reader->section;
	int err;

	collection->too_old |= !reader->entry->occupancy.stay;
	pthread_mutex_lock(&regions->lock);
	err = phases_fill(regions, shm_offset(reader->shm, reader->entry), section);
	pthread_mutex_unlock(&regions->lock);
	section_attest_readings(section, EVIDENCE_ALL_WORK,
				section->notes & (NOTE(OPEN_REGION) | NOTE(MISSED_SPAN)));
	return err;
}

static int collect_section(struct collection *collection, const struct shm_region *region,
			   uint32_t group)
{
	struct region_reader reader = {
		.regions = collection->regions,
		.shm = collection->shm,
		.group = &collection->regions->groups[group],
		.entry = shm_follow(collection->shm, region->sections[group]),
		.section = { .region = shm_at(collection->shm, region->name), .group = group },
	};
	int err = reader.entry ? gather_totals(&reader) : 0;

	if (err || !reader.totals_count)
		goto out;
	summarize(&reader);
	err = collection->regions->phases ? fill_phase(collection, &reader) :
					    region_reader_fill(&reader);
	if (err)
		goto out;
	take_stay(&reader);
	section_attest(&reader.section, EVIDENCE_ALL_WORK, collection->missing);
	section_attest_readings(&reader.section, EVIDENCE_ALL_WORK, collection->missing);
	err = result_add_section(collection->result, &reader.section);
	collection->sections++;
	collection->entered[group] = true;
out:
	free(reader.section.readings);
	free(reader.totals);
	return err;
}

static int compare_order(const void *left, const void *right)
{
	const struct shm_region *a = *(const struct shm_region *const *)left;
	const struct shm_region *b = *(const struct shm_region *const *)right;

	/* One that was first entered while the copy was made has no place yet, and comes last. */
	return (a->order - 1 > b->order - 1) - (a->order - 1 < b->order - 1);
}

static int collect_sections(struct collection *collection)
{
	const struct marker_shm *shm = collection->shm;
	const struct shm_region *region, **sorted;
	size_t count = 0;
	int err = 0;

	shm_for_each(region, shm, shm->regions, next)
		count++;
	sorted = calloc(count + 1, sizeof(const struct shm_region *));
	if (!sorted)
		return -ENOMEM;
	count = 0;
	shm_for_each(region, shm, shm->regions, next)
		sorted[count++] = region;
	qsort(sorted, count, sizeof(const struct shm_region *), compare_order);
	for (size_t i = 0; !err && i < count; i++)
		for (uint32_t group = 0; !err && group < shm->group_count; group++)
			err = collect_section(collection, sorted[i], group);
	free(sorted);
	return err;
}

static int explain_refusal(const struct marker_shm *shm, enum shm_refusal kind,
			   struct pmctl_result *result)
{
	const uint64_t calls = shm->refusals[kind];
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

/* Such a group has no section, and would otherwise go unmentioned. */
static int explain_idle_group(const struct collection *collection, uint32_t group)
{
	if (!collection->sections || collection->entered[group])
		return 0;
	return result_add_message(
		collection->result,
		"Group %s was not counted: no region began in its turn. With markers the program switches groups, by calling pmctl_marker_next_group() or LIKWID_MARKER_SWITCH while no region is open.",
		collection->regions->groups[group].group->name);
}

/* NULL if every program that asked has got the shared memory. */
static const char *explain_left_out(const struct collection *collection, uint32_t callers)
{
	if (load_relaxed(collection->regions->version_mismatches))
		return "A program's markers were left out: it is linked with another version of libpmctl-marker.";
	if (callers > collection->shm->attached)
		return "A program's markers were left out: it had no address space or descriptor to spare ('ulimit -v', 'ulimit -n').";
	return NULL;
}

static const char *explain_no_region(const struct regions *regions, uint32_t callers)
{
	if (regions->setup->target == PMCTL_TARGET_OPENMP_REGIONS)
		return "No OpenMP parallel region was seen: the program never used OpenMP, or it holds a static copy of its runtime, or it lost LD_PRELOAD.";
	if (callers)
		return "No marker region was entered.";
	return "No marker was seen. Link the program with -lpmctl-marker, or with pmctl's -llikwid and -DLIKWID_PERFMON. One that was linked with LIKWID's own library needs LD_PRELOAD=PREFIX/lib/pmctl/likwid/liblikwid.so.5. It must run on this host, as this user, and keep the variable " CHANNEL_VARIABLE
	       ".";
}

static int collect_copy(struct collection *collection, uint32_t callers)
{
	const struct marker_shm *shm = collection->shm;
	const char *message = explain_left_out(collection, callers);
	int err;

	/* Refused names and ends take nothing from any region that is shown. */
	if (message || shm->refusals[REFUSED_THREADS] || shm->refusals[REFUSED_MEMORY])
		collection->missing |= NOTE(MARKER_REFUSED);
	if (collection->running)
		collection->missing |= NOTE(STILL_RUNNING);
	err = collect_sections(collection);
	for (uint32_t kind = 0; !err && kind < REFUSED_KINDS; kind++)
		err = explain_refusal(shm, kind, collection->result);
	for (uint32_t i = 0; !err && i < shm->group_count; i++)
		err = explain_idle_group(collection, i);
	if (!message && !collection->sections)
		message = explain_no_region(collection->regions, callers);
	if (!message && collection->too_old)
		message =
			"--marker=process needs libpmctl-marker 1.1 or later, and a program has an earlier one linked in.";
	if (!err && message)
		err = result_add_message(collection->result, "%s", message);
	return err;
}

static int collect(struct regions *regions, bool for_program, struct pmctl_result *result)
{
	struct collection collection = { .regions = regions, .result = result };
	const uint32_t callers = load_relaxed(regions->callers);
	struct marker_shm *copy;
	int err;

	pthread_mutex_lock(&regions->lock);
	collection.running = processes_reap(regions);
	if (regions->phases)
		phases_update(regions);
	err = check_copy(regions, &copy);
	if (!err)
		err = processes_identify(regions, copy);
	pthread_mutex_unlock(&regions->lock);
	if (for_program)
		collection.running = 0;
	collection.shm = copy;
	if (!err)
		err = collect_copy(&collection, callers);
	free(copy);
	return err;
}

int regions_snapshot(struct regions *regions, struct pmctl_result *result)
{
	return collect(regions, true, result);
}

int regions_collect(struct regions *regions, struct pmctl_result *result)
{
	const int err = collect(regions, false, result);

	if (err != -EUCLEAN)
		return err;
	return diag_fail(
		&regions->host->diag, err,
		"the program has overwritten the markers' totals (pmctl-regions in its memory map); look for a stray pointer or an index out of range");
}
