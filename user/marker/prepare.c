// SPDX-License-Identifier: MIT
#include "marker/prepare.h"

#include "marker/descriptor.h"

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

/*
 * Gives an occupancy its place in the ranks' table: a domain's, or the host's for EVERY_DOMAIN.
 * Returns false if there is no memory.
 */
static bool add_stay(const struct marker_thread *thread, const struct thread_region *region,
		     struct occupancy *occupancy, uint32_t index)
{
	struct marker_shm *shm = thread->shm;
	struct rank_key key = {
		.group = shm_at(shm, thread->group->name),
		.region = region->name,
		.scope = PMCTL_SCOPE_TOTAL,
	};
	uint32_t counters = 0;
	struct shm_stay *stay;

	if (occupancy->stay || (!shm->among_ranks && !shm->whole_process))
		return true;
	if (index != EVERY_DOMAIN) {
		const struct shm_domain *domain = shm_domain(shm, thread->group, index);
		const uint32_t *devices = shm_at(shm, thread->group->devices);

		if (!domain->viewed && !domain->sampled)
			return true;
		key.scope = domain->scope;
		key.id = domain->id;
		key.device = shm_follow(shm, devices[index]);
		counters = domain->shared_count;
	}
	stay = shm_alloc_lines(shm, sizeof(*stay) + counters * sizeof(*stay->earned));
	if (!stay)
		return false;
	/* The table knows a whole run by the empty name, which is ours for calibrating. */
	if (!*key.region)
		key.group = "";
	rank_stay_init(thread->access.ranks, &key, &stay->rank);
	store_release(occupancy->stay, shm_offset(shm, stay));
	return true;
}

static struct thread_totals *add_totals(struct marker_thread *thread, struct thread_region *region,
					uint32_t around_offset)
{
	struct marker_shm *shm = thread->shm;
	const struct cpu_domains *around = shm_at(shm, around_offset);
	const uint32_t tasks = thread->counters.count;
	struct shm_section *section = shm_add_section(shm, region->entry, thread->group_index);
	const size_t size = sizeof(struct thread_totals) + tasks * sizeof(struct thread_accum);
	const bool earns = shm->among_ranks && thread->group->viewed;
	struct thread_totals *totals;

	if (!section || !add_stay(thread, region, &section->occupancy, EVERY_DOMAIN))
		return NULL;
	for (uint32_t i = 0; i < around->count; i++) {
		struct domain_totals *domain = shm_add_domain_totals(shm, section,
								     around->domains[i]);

		if (!domain || !add_stay(thread, region, &domain->occupancy, around->domains[i]))
			return NULL;
	}
	totals = shm_alloc_lines(shm, size + (earns ? tasks * sizeof(uint64_t) : 0));
	if (!totals)
		return NULL;
	if (earns)
		totals->earned = shm_offset(shm, totals) + (uint32_t)size;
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
	return totals;
}

static int join(const struct marker_thread *thread, const struct thread_region *region,
		uint32_t *handle)
{
	const struct marker_shm *shm = thread->shm;

	if (thread->counters.device < 0)
		return thread->counters.device;
	return device_join(thread->counters.device, shm_at(shm, shm->share_key),
			   shm_at(shm, thread->group->name), region->name, region->entry->length,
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
	if (err && thread->counters.device >= 0 && !descriptor_is_ours(thread->counters.device)) {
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

/* The clock of the CMG that the thread's views see, or NULL. */
static const struct rank_clock *view_clock(const struct marker_thread *thread,
					   const struct thread_totals *totals)
{
	const struct marker_shm *shm = thread->shm;
	const struct cpu_domains *around = shm_at(shm, totals->around);

	for (uint32_t i = 0; totals->earned && i < around->count; i++) {
		const struct domain_totals *domain =
			shm_domain_totals(shm, shm_at(shm, totals->section), around->domains[i]);

		if (shm_domain(shm, thread->group, around->domains[i])->viewed)
			return rank_clock_at(thread->access.ranks,
					     occupancy_stay(shm, &domain->occupancy)->rank.clock);
	}
	return NULL;
}

int prepare_totals(struct marker_thread *thread, struct thread_region *region)
{
	struct thread_totals *totals;
	struct shm_section *section;

	if (watch_tripped(&thread->counters.watch))
		thread_reopen(thread);
	region->epoch = thread_epoch(thread);
	region->log_position = watch_log_position(&thread->counters.watch);
	region->cpu = thread_cpu(thread);
	totals = find_totals(thread, region, domains_around(thread, region->cpu));
	if (!totals) {
		region->epoch = EPOCH_STALE;
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	}
	section = shm_at(thread->shm, totals->section);
	region->previous_group = region_last_group(thread, region);
	region->previous_calls = totals->calls;
	if (totals != region->totals) {
		const struct cpu_domains *around = shm_at(thread->shm, totals->around);

		region->sample_due = totals->ticks + totals->ticks / 8;
		region->clock = view_clock(thread, totals);
		region->sole_domain = NULL;
		if (around->count == 1)
			region->sole_domain = &shm_domain_totals(thread->shm, section,
								 *around->domains)
						       ->occupancy;
	}
	region->totals = totals;
	region->occupancy = &section->occupancy;
	region->switches = thread->switches;
	region->enter = (struct pmctl_ioc_mark){
		.size = sizeof(region->enter),
		.handle = handle_for(thread, region, section),
		.nr_tallies = thread->counters.count,
		.tallies = (uintptr_t)region->start,
	};
	region->leave = region->enter;
	region->leave.tallies = (uintptr_t)thread->now;
	return 0;
}

void prepare_descriptors(struct marker_thread *thread, struct thread_region *region)
{
	if (!counters_are_ours(&thread->counters))
		thread_reopen(thread);
	if (thread->group->sampled)
		process_fetch_counters(thread->group_index,
				       shm_at(thread->shm, region->totals->around));
	thread->checked_domains = region->totals->around;
	thread->check_due = ticks_now() + ticks_from_ns(descriptors_safe_ns());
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

/* Whether the thread's affinity keeps it within the domains of its totals. */
static bool confined(const struct marker_thread *thread, const struct thread_totals *totals)
{
	struct cpumask affinity;

	if (cpumask_get_affinity(&affinity))
		return false;
	cpumask_for_each(cpu, &affinity)
		if (domains_around(thread, cpu) != totals->around)
			return false;
	return true;
}

/*
 * A sample compares the thread's CPU time with its process's, which tells whether other threads
 * did the region's work. The thread's interval encloses the other, so a lone thread gives 0.
 */
static void begin_cpu_sample(const struct marker_thread *thread, struct thread_region *region)
{
	region->sampling = !load_relaxed(region->occupancy->inside) &&
			   !thread->shm->whole_process && thread_may_sample() &&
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

/* Flags those of the totals' domains that a CPU is not in. */
static void note_visit(const struct marker_thread *thread, struct thread_totals *totals,
		       int32_t cpu)
{
	const struct marker_shm *shm = thread->shm;
	const struct shm_section *section = shm_at(shm, totals->section);
	const struct cpu_domains *home = shm_at(shm, totals->around);
	const struct cpu_domains *visited = shm_at(shm, domains_around(thread, cpu));

	if (visited == home)
		return;
	store_relaxed(totals->roamed, true);
	for (uint32_t i = 0; i < home->count; i++)
		if (!cpu_domains_has(visited, home->domains[i]))
			store_relaxed(shm_domain_totals(shm, section, home->domains[i])->moved,
				      true);
}

/* For a thread that may have been wherever it is allowed to be. */
static void note_possible_visits(const struct marker_thread *thread, struct thread_totals *totals)
{
	struct cpumask affinity;

	if (cpumask_get_affinity(&affinity))
		return;
	cpumask_for_each(cpu, &affinity)
		note_visit(thread, totals, cpu);
}

/* With no log of its switches, a free thread could visit another domain unseen. */
static void review_affinity(struct marker_thread *thread, const struct thread_region *region)
{
	if (confined(thread, region->totals)) {
		thread->confined_cpu = region->cpu;
		return;
	}
	store_relaxed(region->totals->roamed, true);
	if (thread->group->sampled)
		note_possible_visits(thread, region->totals);
}

void prepare_span(struct marker_thread *thread, struct thread_region *region)
{
	struct thread_totals *totals = region->totals;

	note_first_entry(thread->shm, region->entry);
	note_cpu(totals, region->cpu);
	if (shm_group_keeps_domains(thread->group) && !thread->counters.watch.log &&
	    !totals->roamed && thread->confined_cpu != region->cpu)
		review_affinity(thread, region);
	if (totals->ticks >= region->sample_due) {
		/* A sample takes four system calls: at most one per millisecond, and ever fewer. */
		region->sample_due = totals->ticks + totals->ticks / 8 +
				     thread->shm->ticks_per_second / 1000;
		begin_cpu_sample(thread, region);
	}
	region->review_due = region->sampling ? 0 : region->sample_due;
}

/* Goes through the CPUs that the thread has been on since the span began. */
static void review_switches(const struct marker_thread *thread, struct thread_region *region)
{
	const struct thread_watch *watch = &thread->counters.watch;
	uint64_t position = region->log_position;
	int32_t cpu;

	while ((cpu = watch_log_next(watch, &position)) != WATCH_END) {
		if (cpu != WATCH_OVERWRITTEN) {
			note_cpu(region->totals, cpu);
			note_visit(thread, region->totals, cpu);
		} else {
			note_possible_visits(thread, region->totals);
		}
	}
}

void review_span(struct marker_thread *thread, struct thread_region *region)
{
	struct thread_totals *totals = region->totals;
	const int32_t cpu = thread_cpu(thread);

	if (region->sampling)
		end_cpu_sample(thread, region);
	note_cpu(totals, cpu);
	/* The module notices a move by itself, and the region's CPU may then be an old sample. */
	if (shm_group_keeps_domains(thread->group)) {
		note_visit(thread, totals, cpu);
		review_switches(thread, region);
	}
	/* Reads in user mode cannot tell that the counters were off for a part of the span. */
	if (watch_tripped(&thread->counters.watch)) {
		for (uint32_t i = 0; i < thread->counters.count; i++)
			thread_accum_lose(&totals->accums[i], PMCTL_STATUS_OK, NOTE(MISSED_SPAN));
		thread_reopen(thread);
	}
	region->review_due = region->sample_due;
	if (cpu != region->cpu || region->epoch != load_relaxed(*thread->epoch) ||
	    totals->ticks >= region->sample_due)
		region->epoch = EPOCH_STALE;
}
