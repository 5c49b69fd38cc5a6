// SPDX-License-Identifier: MIT
#include "shm/domains.h"

#include <errno.h>
#include <string.h>

#include "counter/perf.h"
#include "shared/wrap.h"

static bool lock(const struct domain_access *access, pthread_mutex_t *mutex)
{
	if (access->wary)
		return shm_mutex_lock_warily(mutex, NSEC_PER_SEC);
	shm_mutex_lock(mutex);
	return true;
}

static int sample_perf(struct shm_shared_counter *shared, int fd, struct domain_sample *sample)
{
	const int err = perf_counter_read(fd, &sample->count);
	uint64_t gain;

	/* A pinned counter that lost its slot stays off until the collector enables it again. */
	if (err == -EBUSY)
		add_atomic(shared->gaps, 1);
	if (err)
		return err;
	if (perf_count_advance(&shared->progress, shared->rapl, &sample->count, &gain))
		add_atomic(shared->gaps, 1);
	shared->total += gain;
	sample->count.value = shared->total;
	return 0;
}

int domain_counter_sample(const struct domain_access *access, uint32_t index,
			  struct domain_sample *sample)
{
	struct shm_shared_counter *shared = &access->counters[index];
	const int fd = load_acquire(access->fds[index]);
	int err;

	*sample = (struct domain_sample){ 0 };
	/* Only the collector can read it, and keeps the total fresh. */
	if (shared->backend == SHM_BACKEND_POLLED) {
		sample->count.value = load_relaxed(shared->total);
		sample->gaps = load_relaxed(shared->gaps);
		return 0;
	}
	if (!lock(access, &shared->lock))
		return -EIO;
	if (shared->backend == SHM_BACKEND_PERF) {
		err = sample_perf(shared, fd, sample);
	} else {
		err = powercap_sample(fd, shared->range, monotonic_ns(), &shared->state);
		sample->count.value = shared->state.total;
	}
	sample->gaps = load_relaxed(shared->gaps);
	pthread_mutex_unlock(&shared->lock);
	return err;
}

/* Adds the open span, if there is one. Returns what it counted. */
static uint64_t accum_stop(const struct domain_access *access, uint32_t index,
			   struct domain_accum *accum)
{
	struct domain_sample now;
	struct count gain;
	int err;

	if (!accum->started)
		return 0;
	accum->started = false;
	err = domain_counter_sample(access, index, &now);
	if (!err && count_stepped_back(accum->start.count.value, now.count.value))
		err = -ERANGE;
	if (err) {
		accum->error = err;
		return 0;
	}
	gain = count_since(&now.count, &accum->start.count);
	count_add(&accum->total.count, &gain);
	accum->total.gaps += now.gaps - accum->start.gaps;
	accum->counted = true;
	return gain.value;
}

/* The rank's part of what a domain has counted since its first holder came. */
static uint64_t stay_part(const struct shm_stay *stay, struct rank_time now, uint64_t count)
{
	return rank_earned_part(count, now.earned_ns - stay->start.earned_ns,
				now.inside_ns - stay->start.inside_ns);
}

static void read_domain(const struct domain_access *access, const struct shm_domain *domain,
			struct domain_totals *totals, bool starting)
{
	struct shm_stay *stay = occupancy_stay(access->shm, &totals->occupancy);
	struct rank_time now = { 0 };

	if (stay)
		now = rank_stay_read(access->ranks, &stay->rank);
	for (uint32_t i = 0; i < domain->shared_count; i++) {
		const uint32_t index = domain->first_shared + i;
		struct domain_accum *accum = &totals->accums[i];
		uint64_t gain;
		int err;

		if (!shm_read_by_markers(&access->counters[index]))
			continue;
		if (starting) {
			err = domain_counter_sample(access, index, &accum->start);
			accum->started = !err;
			if (err)
				accum->error = err;
			continue;
		}
		gain = accum_stop(access, index, accum);
		if (stay)
			stay->earned[i] += stay_part(stay, now, gain);
	}
	if (stay)
		stay->start = now;
}

struct domain_value domain_totals_read(const struct domain_access *access,
				       const struct shm_domain *domain,
				       const struct domain_totals *totals, uint32_t position)
{
	const struct shm_stay *stay = occupancy_stay(access->shm, &totals->occupancy);
	struct domain_value value = { .accum = totals->accums[position] };
	const uint64_t gain = accum_stop(access, domain->first_shared + position, &value.accum);

	value.earned = value.accum.total.count.value;
	if (stay)
		value.earned = stay->earned[position] +
			       stay_part(stay, rank_stay_read(access->ranks, &stay->rank), gain);
	return value;
}

static void change_holders(const struct domain_access *access, const struct thread_totals *thread,
			   bool hold)
{
	const struct marker_shm *shm = access->shm;
	const struct shm_section *section = shm_at(shm, thread->section);
	const struct shm_group *group = shm_group(shm, section->group);
	const struct cpu_domains *around = shm_at(shm, thread->around);

	for (uint32_t i = 0; i < around->count; i++) {
		const struct shm_domain *domain = shm_domain(shm, group, around->domains[i]);
		struct domain_totals *totals = shm_domain_totals(shm, section, around->domains[i]);

		if (!domain->sampled || !lock(access, &totals->lock))
			continue;
		if (hold ? !totals->holders++ : totals->holders && !--totals->holders)
			read_domain(access, domain, totals, hold);
		pthread_mutex_unlock(&totals->lock);
	}
}

void domains_hold(const struct domain_access *access, struct thread_totals *totals)
{
	totals->holding = true;
	change_holders(access, totals, true);
}

void domains_release(const struct domain_access *access, struct thread_totals *totals)
{
	change_holders(access, totals, false);
	totals->holding = false;
}

static __always_inline void occupy_domains(const struct domain_access *access,
					   const struct thread_totals *totals, uint64_t now,
					   bool enter)
{
	const struct marker_shm *shm = access->shm;
	const struct shm_section *section = shm_at(shm, totals->section);
	const struct cpu_domains *around = shm_at(shm, totals->around);

	for (uint32_t i = 0; i < around->count; i++)
		occupancy_change(access,
				 &shm_domain_totals(shm, section, around->domains[i])->occupancy,
				 now, enter);
}

void domains_enter(const struct domain_access *access, const struct thread_totals *totals,
		   uint64_t now)
{
	occupy_domains(access, totals, now, true);
}

void domains_leave(const struct domain_access *access, const struct thread_totals *totals,
		   uint64_t now)
{
	occupy_domains(access, totals, now, false);
}

void thread_totals_abandon(const struct domain_access *access, struct thread_totals *totals)
{
	struct shm_section *section = shm_at(access->shm, totals->section);
	const uint64_t now = ticks_now();

	if (!totals->since && !totals->holding)
		return;
	store_relaxed(totals->abandoned, true);
	if (totals->since) {
		occupancy_change(access, &section->occupancy, now, false);
		if (shm_group_keeps_domains(shm_group(access->shm, section->group)))
			domains_leave(access, totals, now);
		store_relaxed(totals->abandoned_ticks, now - totals->since);
		store_relaxed(totals->since, 0);
	}
	if (totals->holding)
		domains_release(access, totals);
}

void occupancy_reset(const struct domain_access *access, struct occupancy *occupancy,
		     uint32_t counters)
{
	struct shm_stay *stay = occupancy_stay(access->shm, occupancy);

	store_relaxed(occupancy->ticks, load_relaxed(occupancy->inside) ? -ticks_now() : 0);
	if (!stay)
		return;
	rank_stay_reset(access->ranks, &stay->rank);
	stay->start = (struct rank_time){ 0 };
	memset(stay->earned, 0, counters * sizeof(*stay->earned));
}

/*
 * A thread that is preempted or killed between the two steps of an occupancy's update skews
 * it, so the result is kept between the longest of the threads' own times and their sum.
 */
uint64_t shm_inside_ns(const struct marker_shm *shm, const struct shm_section *section,
		       uint32_t domain)
{
	const struct occupancy *occupancy = &section->occupancy;
	const uint64_t now = ticks_now();
	const struct thread_totals *totals;
	uint64_t longest = 0, sum = 0, ticks;

	if (domain != EVERY_DOMAIN)
		occupancy = &shm_domain_totals(shm, section, domain)->occupancy;
	ticks = load_relaxed(occupancy->ticks) + (load_relaxed(occupancy->inside) ? now : 0);
	shm_for_each(totals, shm, section->totals, next) {
		const uint64_t since = load_relaxed(totals->since);
		uint64_t own = load_relaxed(totals->ticks) + load_relaxed(totals->abandoned_ticks);

		if (domain != EVERY_DOMAIN && !cpu_domains_has(shm_at(shm, totals->around), domain))
			continue;
		if (since && since < now)
			own += now - since;
		sum += own;
		if (own > longest)
			longest = own;
	}
	if (ticks < longest)
		ticks = longest;
	return ticks_to_ns(ticks < sum ? ticks : sum);
}

/* A thread that may have strayed into another domain has to see clearly more to be preferred. */
static uint64_t view_worth(const struct thread_totals *totals, uint32_t task)
{
	const uint64_t running = load_relaxed(totals->accums[task].count.running);

	return load_relaxed(totals->roamed) ? running - running / 100 : running;
}

const struct thread_totals *shm_best_view(const struct marker_shm *shm,
					  const struct shm_section *section, uint32_t domain,
					  uint32_t task)
{
	const struct thread_totals *totals, *best = NULL;

	shm_for_each(totals, shm, section->totals, next) {
		if (thread_totals_used(totals) &&
		    cpu_domains_has(shm_at(shm, totals->around), domain) &&
		    (!best || view_worth(totals, task) > view_worth(best, task)))
			best = totals;
	}
	return best;
}
