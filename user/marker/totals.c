// SPDX-License-Identifier: MIT
/* Reading and resetting a region's totals from inside the program. */
#include <math.h>
#include <pmctl/marker.h>
#include <stdlib.h>

#include "marker/prepare.h"

/* One region in one group, as the calling thread sees it. */
struct region_query {
	const struct marker_shm *shm;
	struct domain_access access;
	const struct shm_group *group;
	struct shm_section *section;
	const struct thread_region *region;
	struct pmctl_ioc_earning *earnings; /* NULL if there are none to be had */
	double *values; /* by event; NaN until something is added */
};

/* *region is NULL if the program is not being measured. */
static int find_used_region(const char *name, struct thread_region **region)
{
	int err;

	*region = NULL;
	if (!thread_shm())
		return 0;
	err = check_name(name);
	if (!err && this_thread)
		*region = region_table_find(&this_thread->regions, name);
	return err || *region ? err : -ENOENT;
}

/* The thread may have moved on to another group, so this attaches to the account anew. */
static struct pmctl_ioc_earning *section_earnings(const struct shm_group *group,
						  const struct shm_section *section)
{
	const uint32_t handle = load_relaxed(section->handle);
	struct pmctl_ioc_earning *earnings =
		handle ? calloc(group->earning_count, sizeof(*earnings)) : NULL;
	uint64_t account = group->account;
	const int fd = earnings ? device_open(NULL, 0, &account, NULL) : -1;

	if (fd < 0 || device_read_earnings(fd, handle, earnings, group->earning_count)) {
		free(earnings);
		earnings = NULL;
	}
	if (fd >= 0)
		close(fd);
	return earnings;
}

/* NaN if the counter never ran. */
static double estimate(const struct count *count, bool scale)
{
	if (count->enabled && !count->running)
		return NAN;
	if (!scale || count->running >= count->enabled)
		return (double)count->value;
	return (double)count->value * (double)count->enabled / (double)count->running;
}

static void add_value(const struct region_query *query, uint32_t event, double counts)
{
	const double *scales = shm_at(query->shm, query->group->scales);
	double *value = &query->values[event];

	if (!isnan(counts))
		*value = (isnan(*value) ? 0 : *value) + counts * scales[event];
}

static bool accum_empty(const struct thread_totals *totals, uint32_t task)
{
	return totals->accums[task].lost >= load_relaxed(totals->calls);
}

static bool has_clock(const struct region_query *query, uint32_t domain)
{
	struct domain_totals *totals = shm_domain_totals(query->shm, query->section, domain);
	const struct shm_stay *stay = occupancy_stay(query->shm, &totals->occupancy);

	return stay && stay->rank.clock;
}

static double view_of(const struct region_query *query, uint32_t domain, uint32_t task)
{
	const struct thread_totals *best = shm_best_view(query->shm, query->section, domain, task);
	struct count count;

	if (!best || accum_empty(best, task))
		return NAN;
	count = best->accums[task].count;
	if (best->earned && has_clock(query, domain))
		count.value = ((const uint64_t *)shm_at(query->shm, best->earned))[task];
	count.enabled = shm_inside_ns(query->shm, query->section, domain);
	return estimate(&count, (double)count.running < FULL_VIEW * (double)count.enabled);
}

static double shared_value(const struct region_query *query, uint32_t index, uint32_t position)
{
	const struct shm_domain *domain = shm_domain(query->shm, query->group, index);
	const struct shm_shared_counter *shared =
		&query->access.counters[domain->first_shared + position];
	struct domain_totals *totals = shm_domain_totals(query->shm, query->section, index);
	struct domain_value value;
	struct count share;

	shm_mutex_lock(&totals->lock);
	value = domain_totals_read(&query->access, domain, totals, position);
	pthread_mutex_unlock(&totals->lock);
	if (shared->backend != SHM_BACKEND_MODULE) {
		share = value.accum.total.count;
		share.value = value.earned;
		return value.accum.counted ? estimate(&share, shared->rotates) : NAN;
	}
	if (!query->earnings)
		return NAN;
	share = count_from_tally(&query->earnings[shared->earning].share);
	share = count_since(&share, &value.accum.share_base);
	return estimate(&share, shared->rotates);
}

static uint32_t threads_in_domain(const struct region_query *query, uint32_t domain)
{
	const struct marker_shm *shm = query->shm;
	const struct thread_totals *totals;
	uint32_t count = 0;

	shm_for_each(totals, shm, query->section->totals, next)
		count += thread_totals_used(totals) &&
			 (domain == EVERY_DOMAIN ||
			  cpu_domains_has(shm_at(shm, totals->around), domain));
	return count;
}

static void add_domain(const struct region_query *query, uint32_t index)
{
	const struct marker_shm *shm = query->shm;
	const struct shm_group *group = query->group;
	const struct shm_domain *domain = shm_domain(shm, group, index);
	const struct shm_counter *tasks = shm_at(shm, group->tasks);
	const double parts = threads_in_domain(query, index);

	for (uint32_t i = 0; i < domain->shared_count; i++)
		add_value(query, shm_shared(shm, group, domain->first_shared + i)->event,
			  shared_value(query, index, i) / parts);
	for (uint32_t i = 0; domain->viewed && i < group->task_count; i++)
		if (shm_counter_is_view(&tasks[i]))
			add_value(query, tasks[i].event, view_of(query, index, i) / parts);
}

/* On a hybrid CPU an event has a counter for each kind of core. */
static double own_value(const struct region_query *query, const struct thread_totals *totals,
			uint32_t event)
{
	const struct shm_counter *tasks = shm_at(query->shm, query->group->tasks);
	bool counted = false, rotates = false;
	struct count sum = { 0 };

	for (uint32_t i = 0; i < query->group->task_count; i++) {
		if (tasks[i].event != event || shm_counter_is_view(&tasks[i]) ||
		    accum_empty(totals, i))
			continue;
		count_add_part(&sum, &totals->accums[i].count);
		counted = true;
		rotates |= !!(tasks[i].flags & COUNTER_ROTATE);
	}
	return counted ? estimate(&sum, rotates) : NAN;
}

static void add_totals(const struct region_query *query, const struct thread_totals *totals)
{
	const struct cpu_domains *around = shm_at(query->shm, totals->around);

	process_fetch_counters(query->section->group, around);
	for (uint32_t event = 0; event < query->group->event_count; event++)
		add_value(query, event, own_value(query, totals, event));
	for (uint32_t i = 0; i < around->count; i++)
		add_domain(query, around->domains[i]);
}

/* Over no finished span, as after a reset, whatever can be counted has counted nothing. */
static void add_zeros(const struct region_query *query)
{
	const struct shm_group *group = query->group;
	const struct shm_counter *tasks = shm_at(query->shm, group->tasks);

	for (uint32_t i = 0; i < group->task_count; i++)
		if (group != this_thread->group || !this_thread->counters.list[i].refused)
			add_value(query, tasks[i].event, 0);
	for (uint32_t i = 0; i < group->shared_count; i++) {
		const struct shm_shared_counter *shared = shm_shared(query->shm, group, i);

		if (shared->backend != SHM_BACKEND_NONE)
			add_value(query, shared->event, 0);
	}
}

static void add_all_totals(struct region_query *query)
{
	const struct thread_totals *totals;

	query->earnings = section_earnings(query->group, query->section);
	shm_for_each(totals, query->shm, query->region->all_totals, sibling)
		if (shm_at(query->shm, totals->section) == query->section &&
		    thread_totals_used(totals))
			add_totals(query, totals);
	free(query->earnings);
}

/* Where regions count the whole process, the collector has the values. */
static void fetch_values(const struct region_query *query)
{
	const size_t size = query->group->event_count * sizeof(*query->values);
	const int fd = process_ask(
		(struct channel_request){ .kind = REQUEST_VALUES,
					  .section = shm_offset(query->shm, query->section) });
	const uint32_t threads = threads_in_domain(query, EVERY_DOMAIN);

	if (fd < 0)
		return;
	if (pread(fd, query->values, size, 0) == (ssize_t)size && threads)
		for (uint32_t i = 0; i < query->group->event_count; i++)
			query->values[i] /= threads;
	close(fd);
}

static int fill_values(struct region_query *query, bool finished, double *values, size_t capacity)
{
	const uint32_t count = query->group->event_count;

	query->values = calloc(count + 1, sizeof(*query->values));
	if (!query->values)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		query->values[i] = NAN;
	if (query->shm->whole_process && query->section)
		fetch_values(query);
	else if (finished)
		add_all_totals(query);
	else
		add_zeros(query);
	for (uint32_t i = 0; i < count && i < capacity; i++)
		values[i] = query->values[i];
	free(query->values);
	return 0;
}

static int read_region(const struct thread_region *region, double *values, size_t capacity,
		       uint64_t *ns, uint64_t *calls)
{
	const struct marker_shm *shm = this_thread->shm;
	const uint32_t group = region_last_group(this_thread, region);
	struct region_query query = {
		.shm = shm,
		.access = process_access(group),
		.group = shm_group(shm, group),
		.section = shm_follow(shm, load_acquire(region->entry->sections[group])),
		.region = region,
	};
	const struct thread_totals *totals;
	int err = 0;

	shm_for_each(totals, shm, region->all_totals, sibling) {
		if (shm_at(shm, totals->section) != query.section)
			continue;
		*ns += ticks_to_ns(totals->ticks);
		*calls += totals->calls;
	}
	if (values && capacity)
		err = fill_values(&query, *calls, values, capacity);
	return err ? err : (int)query.group->event_count;
}

int pmctl_region_read(const char *name, double *values, size_t capacity, double *seconds,
		      uint64_t *calls)
{
	const struct caller_state caller = caller_save();
	uint64_t total_ns = 0, total_calls = 0;
	struct thread_region *region;
	int result = find_used_region(name, &region);

	if (region)
		result = read_region(region, values, capacity, &total_ns, &total_calls);
	if (seconds)
		*seconds = (double)total_ns / (double)NSEC_PER_SEC;
	if (calls)
		*calls = total_calls;
	caller_restore(caller);
	return result;
}

/* ---- Resetting ---- */

static void clear_thread_totals(const struct marker_shm *shm, struct thread_totals *totals,
				uint32_t task_count)
{
	store_relaxed(totals->was_reset, totals->was_reset || totals->calls);
	store_relaxed(totals->calls, 0);
	store_relaxed(totals->ticks, 0);
	store_relaxed(totals->sampled_ticks, 0);
	store_relaxed(totals->sampled_thread_ns, 0);
	store_relaxed(totals->sampled_process_ns, 0);
	store_relaxed(totals->cpu, CPU_NOT_YET);
	store_relaxed(totals->roamed, false);
	for (uint32_t i = 0; i < task_count; i++) {
		struct thread_accum *accum = &totals->accums[i];

		*accum = (struct thread_accum){ .notes = accum->notes & NOTE(USER_ONLY) };
	}
	if (totals->earned)
		memset(shm_at(shm, totals->earned), 0, task_count * sizeof(uint64_t));
}

/* A thread may be inside again already. Its span then counts from now. */
static void clear_accum(const struct domain_access *access, uint32_t index,
			struct domain_accum *accum, const struct pmctl_ioc_earning *earnings)
{
	const struct shm_shared_counter *shared = &access->counters[index];
	const bool started = accum->started;

	if (shared->backend != SHM_BACKEND_MODULE) {
		*accum = (struct domain_accum){ 0 };
		if (started)
			accum->error = domain_counter_sample(access, index, &accum->start);
		accum->started = started && !accum->error;
	} else if (earnings) {
		accum->share_base = count_from_tally(&earnings[shared->earning].share);
		accum->view_base = count_from_tally(&earnings[shared->earning].view);
	}
}

static void clear_domain_totals(const struct domain_access *access,
				const struct shm_section *section, uint32_t index,
				const struct pmctl_ioc_earning *earnings)
{
	const struct marker_shm *shm = access->shm;
	const struct shm_domain *domain = shm_domain(shm, shm_group(shm, section->group), index);
	struct domain_totals *totals = shm_domain_totals(shm, section, index);

	if (!totals)
		return;
	shm_mutex_lock(&totals->lock);
	occupancy_reset(access, &totals->occupancy, domain->shared_count);
	store_relaxed(totals->moved, false);
	for (uint32_t i = 0; i < domain->shared_count; i++)
		clear_accum(access, domain->first_shared + i, &totals->accums[i], earnings);
	pthread_mutex_unlock(&totals->lock);
}

/* Shared values cannot be told apart by thread, so only the last one to reset clears them. */
static bool clear_shared(const struct marker_shm *shm, struct shm_section *section)
{
	const struct domain_access access = process_access(section->group);
	const struct shm_group *group = shm_group(shm, section->group);
	struct pmctl_ioc_earning *earnings;
	struct thread_totals *totals;
	bool out_of_step = false;

	shm_for_each(totals, shm, section->totals, next) {
		if (thread_totals_used(totals) && !load_relaxed(totals->was_reset))
			return false;
		out_of_step |= thread_totals_used(totals);
	}
	shm_for_each(totals, shm, section->totals, next)
		store_relaxed(totals->was_reset, false);
	earnings = section_earnings(group, section);
	store_relaxed(section->reset_out_of_step,
		      out_of_step || (load_relaxed(section->handle) && !earnings));
	occupancy_reset(&access, &section->occupancy, 0);
	for (uint32_t i = 0; i < group->domain_count; i++)
		clear_domain_totals(&access, section, i, earnings);
	free(earnings);
	return true;
}

static int reset_region(struct marker_shm *shm, struct thread_region *region)
{
	struct thread_totals *totals;

	if (region->depth)
		return -EBUSY;
	region->previous_group = region_last_group(this_thread, region);
	region->previous_calls = 0;
	region->sample_due = 0;
	region->epoch = EPOCH_STALE;
	shm_for_each(totals, shm, region->all_totals, sibling) {
		struct shm_section *section = shm_at(shm, totals->section);
		bool cleared;

		process_fetch_counters(section->group, shm_at(shm, totals->around));
		shm_mutex_lock(&shm->lock);
		clear_thread_totals(shm, totals, shm_group(shm, section->group)->task_count);
		cleared = totals->was_reset && clear_shared(shm, section);
		pthread_mutex_unlock(&shm->lock);
		if (cleared && shm->whole_process)
			process_tell((struct channel_request){ .kind = REQUEST_RESET,
							       .section = totals->section });
	}
	return 0;
}

int pmctl_region_reset(const char *name)
{
	const struct caller_state caller = caller_save();
	struct thread_region *region;
	int err = find_used_region(name, &region);

	if (region)
		err = reset_region(this_thread->shm, region);
	caller_restore(caller);
	return err;
}
