// SPDX-License-Identifier: MIT
#include "marker/prepare.h"

int check_name(const char *name)
{
	if (!name || !*name)
		return process_refuse(REFUSED_NAME, -EINVAL);
	if (strnlen(name, SHM_MAX_NAME + 1) > SHM_MAX_NAME)
		return process_refuse(REFUSED_NAME, -ENAMETOOLONG);
	return 0;
}

int prepare_region(struct marker_thread *thread, const char *name, struct thread_region **region)
{
	struct marker_shm *shm = thread->shm;
	struct shm_region *entry;
	int err;

	*region = region_table_find(&thread->regions, name);
	if (*region)
		return 0;
	shm_mutex_lock(&shm->lock);
	err = shm_add_region(shm, name, strlen(name), &entry);
	pthread_mutex_unlock(&shm->lock);
	if (err == -ENOSPC)
		return process_refuse(REFUSED_REGIONS, err);
	if (!err)
		*region = region_table_add(&thread->regions, shm, entry);
	return *region ? 0 : process_refuse(REFUSED_MEMORY, -ENOMEM);
}

/* The entry after the last CPU has no domain. */
static uint32_t domains_around(const struct marker_thread *thread, int32_t cpu)
{
	const uint32_t *cpu_domains = shm_at(thread->shm, thread->group->cpu_domains);
	const uint32_t limit = thread->shm->cpu_limit;

	return cpu_domains[(uint32_t)cpu < limit ? (uint32_t)cpu : limit];
}

static struct thread_totals *add_totals(struct marker_thread *thread, struct thread_region *region,
					uint32_t around_offset)
{
	struct marker_shm *shm = thread->shm;
	const struct cpu_domains *around = shm_at(shm, around_offset);
	const uint32_t tasks = thread->counters.count;
	struct shm_section *section = shm_add_section(shm, region->entry, thread->group_index);
	struct thread_totals *totals;

	if (!section)
		return NULL;
	for (uint32_t i = 0; i < around->count; i++)
		if (!shm_add_domain_totals(shm, section, around->domains[i]))
			return NULL;
	totals = shm_alloc_lines(shm, sizeof(*totals) + tasks * sizeof(*totals->accums));
	if (!totals)
		return NULL;
	totals->section = shm_offset(shm, section);
	totals->around = around_offset;
	totals->pid = thread->pid;
	totals->tid = thread->tid;
	totals->cpu = CPU_NOT_YET;
	for (uint32_t i = 0; i < tasks; i++)
		totals->accums[i].notes = thread->counters.list[i].notes & NOTE(USER_ONLY);
	shm_push(shm, region->all_totals, totals, sibling);
	shm_push(shm, thread->entry->totals, totals, next_of_thread);
	shm_push(shm, section->totals, totals, next);
	return totals;
}

/* Each group has its own struct cpu_domains. */
static struct thread_totals *find_totals(struct marker_thread *thread, struct thread_region *region,
					 uint32_t around)
{
	struct marker_shm *shm = thread->shm;
	struct thread_totals *totals;

	shm_for_each(totals, shm, region->all_totals, sibling)
		if (totals->around == around)
			return totals;
	shm_mutex_lock(&shm->lock);
	totals = add_totals(thread, region, around);
	pthread_mutex_unlock(&shm->lock);
	if (totals && thread->group->sampled)
		process_fetch_counters(thread->group_index, shm_at(shm, around));
	return totals;
}

static int join(const struct marker_thread *thread, const struct thread_region *region,
		uint32_t *handle)
{
	const struct marker_shm *shm = thread->shm;

	if (thread->counters.device < 0)
		return thread->counters.device;
	return device_join(thread->counters.device, shm_at(shm, shm->share_key),
			   shm_at(shm, thread->group->name), region->name, region->key.length,
			   handle);
}

static uint32_t handle_for(struct marker_thread *thread, const struct thread_region *region,
			   struct shm_section *section)
{
	uint32_t handle = load_relaxed(section->handle);
	int err;

	if (handle || !thread->group->account)
		return handle;
	err = join(thread, region, &handle);
	if (err == -EBADF || err == -ENOTTY) {
		thread_reopen(thread);
		err = join(thread, region, &handle);
	}
	if (err) {
		or_atomic(section->shared_notes, NOTE(LIMIT));
		return 0;
	}
	store_relaxed(section->handle, handle);
	return handle;
}

uint32_t region_last_group(const struct marker_thread *thread, const struct thread_region *region)
{
	const struct shm_section *section;

	if (!region->totals)
		return thread->group_index;
	if (region->totals->calls == region->previous_calls)
		return region->previous_group;
	section = shm_at(thread->shm, region->totals->section);
	return section->group;
}

int prepare_totals(struct marker_thread *thread, struct thread_region *region)
{
	const int32_t cpu = thread_cpu(thread);
	struct thread_totals *totals = find_totals(thread, region, domains_around(thread, cpu));
	struct shm_section *section;

	if (!totals)
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	section = shm_at(thread->shm, totals->section);
	region->previous_group = region_last_group(thread, region);
	region->previous_calls = totals->calls;
	if (totals != region->totals)
		region->sample_due = totals->ticks + totals->ticks / 8;
	region->totals = totals;
	region->occupancy = &section->occupancy;
	region->handle = handle_for(thread, region, section);
	region->switches = thread->switches;
	region->cpu = cpu;
	return 0;
}

static void note_first_entry(struct marker_shm *shm, struct shm_region *region)
{
	uint32_t unset = 0;

	if (!load_relaxed(region->order))
		__atomic_compare_exchange_n(&region->order, &unset,
					    add_atomic(shm->entered_count, 1) + 1, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void note_cpu(struct thread_totals *totals, int32_t cpu)
{
	if (totals->cpu != cpu)
		store_relaxed(totals->cpu, totals->cpu == CPU_NOT_YET ? cpu : CPU_SEVERAL);
}

/* A thread that is free to visit another CMG and come back would do so unseen. */
static bool confined(struct marker_thread *thread, const struct thread_region *region)
{
	struct cpumask affinity;

	if (thread->confined_cpu == region->cpu)
		return true;
	if (cpumask_get_affinity(&affinity))
		return false;
	cpumask_for_each(cpu, &affinity)
		if (domains_around(thread, cpu) != region->totals->around)
			return false;
	thread->confined_cpu = region->cpu;
	return true;
}

static uint64_t cpu_time_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

/*
 * A sample compares the thread's CPU time with its process's, which tells whether other threads
 * did the region's work. The thread's interval encloses the other, so a lone thread gives 0.
 */
static void begin_cpu_sample(const struct marker_thread *thread, struct thread_region *region)
{
	region->sampling = !load_relaxed(region->occupancy->inside) &&
			   !thread_others_inside(thread);
	if (!region->sampling)
		return;
	region->sample_ticks = ticks_now();
	region->sample_thread_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
	region->sample_process_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void end_cpu_sample(const struct marker_thread *thread, struct thread_region *region)
{
	const uint64_t process_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) -
				    region->sample_process_ns;
	const uint64_t thread_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID) - region->sample_thread_ns;
	struct thread_totals *totals = region->totals;

	region->sampling = false;
	/* Threads that are busy with regions of their own are not being overlooked. */
	if (!load_relaxed(region->occupancy->inside) && thread_others_inside(thread))
		return;
	store_relaxed(totals->sampled_ticks,
		      totals->sampled_ticks + ticks_now() - region->sample_ticks);
	store_relaxed(totals->sampled_thread_ns, totals->sampled_thread_ns + thread_ns);
	store_relaxed(totals->sampled_process_ns, totals->sampled_process_ns + process_ns);
}

void prepare_span(struct marker_thread *thread, struct thread_region *region)
{
	struct thread_totals *totals = region->totals;

	note_first_entry(thread->shm, region->entry);
	note_cpu(totals, region->cpu);
	if (thread->group->viewed && !totals->roamed && !confined(thread, region))
		store_relaxed(totals->roamed, true);
	if (totals->ticks < region->sample_due)
		return;
	/* A sample takes four system calls: at most one per millisecond inside, and ever fewer. */
	region->sample_due = totals->ticks + totals->ticks / 8 +
			     thread->shm->ticks_per_second / 1000;
	begin_cpu_sample(thread, region);
}

static void note_move(const struct marker_thread *thread, struct thread_totals *totals,
		      uint32_t new_around)
{
	const struct marker_shm *shm = thread->shm;
	const struct shm_section *section = shm_at(shm, totals->section);
	const struct cpu_domains *old = shm_at(shm, totals->around);

	store_relaxed(totals->roamed, true);
	for (uint32_t i = 0; i < old->count; i++)
		if (!cpu_domains_has(shm_at(shm, new_around), old->domains[i]))
			store_relaxed(shm_domain_totals(shm, section, old->domains[i])->moved,
				      true);
}

void review_span(struct marker_thread *thread, struct thread_region *region)
{
	struct thread_totals *totals = region->totals;
	const bool watched = thread->group->viewed || thread->group->sampled;
	const int32_t cpu = thread_cpu(thread);

	if (region->sampling)
		end_cpu_sample(thread, region);
	note_cpu(totals, cpu);
	/* The module notices a move by itself, and the region's CPU may then be an old sample. */
	if (watched && domains_around(thread, cpu) != totals->around)
		note_move(thread, totals, domains_around(thread, cpu));
	if (cpu != region->cpu || totals->ticks >= region->sample_due)
		region->cpu = CPU_STALE;
}
