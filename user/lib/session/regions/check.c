// SPDX-License-Identifier: MIT
/*
 * The program can write anywhere in the shared memory, and a stray pointer will. So no offset,
 * count or lock is used before it has been checked, and results come from a private copy.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/session/regions/collector.h"

/* No count gets this far, but any ordinary double that is taken for an integer does. */
#define ABSURD_COUNT (UINT64_C(1) << 61)

/* A marker holds the lock for microseconds, unless its process has been stopped. */
#define COPY_TIMEOUT_NS (NSEC_PER_SEC / 2)

/* Compares up to a hole whose contents may change, and moves *position past it. */
static bool same_until(const struct regions *regions, const struct marker_shm *shm,
		       uint32_t *position, const void *hole, const void *hole_end)
{
	const uint32_t start = *position;

	*position = shm_offset(regions->plan, hole_end);
	return !memcmp(shm_at(regions->plan, start), shm_at(shm, start),
		       shm_offset(regions->plan, hole) - start);
}

bool check_plan(const struct regions *regions, const struct marker_shm *shm)
{
	const struct marker_shm *plan = regions->plan;
	const void *end = shm_at(plan, plan->used);
	uint32_t position = shm_offset(plan, &plan->group_count);
	bool same = same_until(regions, shm, &position, &plan->lock, plan + 1);

	for (uint32_t i = 0; i < plan->group_count; i++) {
		const struct shm_group *group = shm_group(plan, i);

		same &= same_until(regions, shm, &position, &group->calibrating, group + 1);
	}
	for (uint32_t i = 0; i < plan->group_count; i++) {
		for (uint32_t j = 0; j < shm_group(plan, i)->shared_count; j++) {
			const struct shm_shared_counter *shared = shm_shared(plan,
									     shm_group(plan, i), j);

			same &= same_until(regions, shm, &position, &shared->lock, shared + 1);
		}
	}
	return same && same_until(regions, shm, &position, end, end);
}

void *check_part(const struct shm_bounds *bounds, uint32_t offset, size_t size)
{
	if (offset < bounds->regions->plan->used || offset % sizeof(uint64_t) ||
	    offset > bounds->end || size > bounds->end - offset)
		return NULL;
	return shm_at(bounds->shm, offset);
}

void *check_link(const struct shm_bounds *bounds, const void *previous, uint32_t offset,
		 size_t size, bool *sound)
{
	void *part = check_part(bounds, offset, size);

	/* Parts are pushed as they are allocated, so a list leads downwards and cannot loop. */
	if (part && (!previous || part < previous))
		return part;
	if (offset)
		*sound = false;
	return NULL;
}

static bool are_flags(const void *first, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (((const unsigned char *)first)[i] > 1)
			return false;
	return true;
}

static bool check_stay(const struct shm_bounds *bounds, const struct occupancy *occupancy,
		       uint32_t counters)
{
	const uint32_t offset = load_acquire(occupancy->stay);

	return !offset ||
	       check_part(bounds, offset, sizeof(struct shm_stay) + counters * sizeof(uint64_t));
}

static bool check_domain(const struct shm_bounds *bounds, const struct shm_group *group,
			 uint32_t index, uint32_t offset)
{
	const struct marker_shm *plan = bounds->regions->plan;
	const struct shm_domain *domain = shm_domain(plan, group, index);
	const struct domain_totals *totals =
		check_part(bounds, offset,
			   sizeof(*totals) + domain->shared_count * sizeof(*totals->accums));

	if (!totals || !are_flags(&totals->moved, 1) ||
	    !check_stay(bounds, &totals->occupancy, domain->shared_count))
		return false;
	for (uint32_t i = 0; i < domain->shared_count; i++) {
		/* RAPL's unit is so small that a fortnight's energy is as large. */
		const bool rapl = shm_shared(plan, group, domain->first_shared + i)->rapl;

		if (!are_flags(&totals->accums[i].started, 2) ||
		    (!rapl && totals->accums[i].total.count.value >= ABSURD_COUNT))
			return false;
	}
	return true;
}

struct shm_section *check_section(const struct shm_bounds *bounds, uint32_t offset)
{
	const struct marker_shm *plan = bounds->regions->plan;
	struct shm_section *section = check_part(bounds, offset, sizeof(*section));

	if (!section || section->group >= plan->group_count ||
	    !check_part(bounds, offset,
			sizeof(*section) + shm_group(plan, section->group)->domain_count *
						   sizeof(*section->domains)) ||
	    !are_flags(&section->reset_out_of_step, 1) ||
	    !check_stay(bounds, &section->occupancy, 0))
		return NULL;
	return section;
}

static bool is_cpu_domains(const struct marker_shm *plan, const struct shm_group *group,
			   uint32_t offset)
{
	const uint32_t *cpu_domains = shm_at(plan, group->cpu_domains);

	for (uint32_t cpu = 0; cpu <= plan->cpu_limit; cpu++)
		if (cpu_domains[cpu] == offset)
			return true;
	return false;
}

bool check_thread_totals(const struct shm_bounds *bounds, const struct thread_totals *totals)
{
	const struct marker_shm *plan = bounds->regions->plan;
	const struct shm_section *section = check_section(bounds, totals->section);
	const uint64_t longest = ticks_now() - bounds->regions->start_ticks + ticks_per_second();
	const struct cpu_domains *around;
	const struct shm_group *group;

	if (!section)
		return false;
	group = shm_group(plan, section->group);
	if (!check_part(bounds, shm_offset(bounds->shm, totals),
			sizeof(*totals) + group->task_count * sizeof(*totals->accums)) ||
	    (totals->earned &&
	     !check_part(bounds, totals->earned, group->task_count * sizeof(uint64_t))) ||
	    !is_cpu_domains(plan, group, totals->around) || !are_flags(&totals->holding, 4))
		return false;
	if (totals->calls >= ABSURD_COUNT || totals->ticks > longest ||
	    totals->abandoned_ticks > longest || totals->tid <= 0 || totals->cpu < CPU_NOT_YET ||
	    totals->cpu >= CPUMASK_BITS)
		return false;
	for (uint32_t i = 0; i < group->task_count; i++)
		if (totals->accums[i].count.value >= ABSURD_COUNT ||
		    (uint32_t)totals->accums[i].status > PMCTL_STATUS_UNSUPPORTED)
			return false;
	around = shm_at(plan, totals->around);
	for (uint32_t i = 0; i < around->count; i++)
		if (!check_domain(bounds, group, around->domains[i],
				  load_acquire(section->domains[around->domains[i]])))
			return false;
	return true;
}

/* Adds the number of its thread totals that are in use to *used. */
static bool check_region(const struct shm_bounds *bounds, const struct shm_region *region,
			 uint64_t *used)
{
	const struct marker_shm *plan = bounds->regions->plan;
	const char *name = check_part(bounds, region->name, (size_t)region->length + 1);
	bool sound = name && region->length <= SHM_MAX_NAME &&
		     strnlen(name, region->length + 1) == region->length;

	for (uint32_t i = 0; sound && i < plan->group_count; i++) {
		const struct shm_group *group = shm_group(plan, i);
		const struct shm_section *section = check_section(bounds, region->sections[i]);
		const struct thread_totals *totals;

		if (!region->sections[i])
			continue;
		if (!section || section->group != i)
			return false;
		for (uint32_t j = 0; j < group->domain_count; j++)
			sound &= !section->domains[j] ||
				 check_domain(bounds, group, j, section->domains[j]);
		check_for_each(totals, bounds, section->totals, next, sizeof(*totals), &sound)
		{
			if (totals->section != region->sections[i] ||
			    !check_thread_totals(bounds, totals))
				return false;
			*used += thread_totals_used(totals);
		}
	}
	return sound;
}

/* Each thread's totals are in two lists, so one that has been cut short shows. */
static bool check_lists(const struct shm_bounds *bounds)
{
	const struct marker_shm *shm = bounds->shm;
	const size_t region_size = sizeof(struct shm_region) + shm->group_count * sizeof(uint32_t);
	uint64_t by_region = 0, by_thread = 0;
	const struct thread_totals *totals;
	const struct shm_process *process;
	const struct shm_thread *thread;
	const struct shm_region *region;
	bool sound = true;

	check_for_each(region, bounds, shm->regions, next, region_size, &sound)
		sound &= region->length && check_region(bounds, region, &by_region);
	/* The region for calibrating is only in its bucket. */
	check_for_each(region, bounds, shm->buckets[shm_bucket("", 0)], next_in_bucket, region_size,
		       &sound) sound &= region->length || check_region(bounds, region, &by_region);

	check_for_each(process, bounds, shm->processes, next, sizeof(*process), &sound)
	{
		check_for_each(thread, bounds, process->threads, next, sizeof(*thread), &sound)
		{
			check_for_each(totals, bounds, thread->totals, next_of_thread,
				       sizeof(*totals), &sound)
			{
				if (!check_thread_totals(bounds, totals))
					return false;
				by_thread += thread_totals_used(totals);
			}
		}
	}
	return sound && by_region == by_thread;
}

/* Markers write to each part as they allocate it, so the file has memory for all that is used. */
static bool is_backed(const struct regions *regions, uint32_t used)
{
	struct stat file;

	return used >= regions->plan->used && used <= regions->shm_size &&
	       (fstat(regions->shm_fd, &file) ||
		used <= (uint64_t)file.st_blocks * 512 + SHM_MIN_SIZE);
}

int check_copy(const struct regions *regions, struct marker_shm **copy)
{
	const bool locked = shm_mutex_lock_warily(&regions->shm->lock, COPY_TIMEOUT_NS);
	struct shm_bounds bounds = { .regions = regions, .end = load_relaxed(regions->shm->used) };
	int err = -EUCLEAN;

	*copy = NULL;
	if (is_backed(regions, bounds.end))
		err = -posix_memalign((void **)copy, SHM_LINE, bounds.end);
	if (!err)
		bounds.shm = memcpy(*copy, regions->shm, bounds.end);
	if (locked)
		pthread_mutex_unlock(&regions->shm->lock);
	if (err)
		return err;
	if (check_plan(regions, *copy) && check_lists(&bounds))
		return 0;
	free(*copy);
	*copy = NULL;
	return -EUCLEAN;
}
