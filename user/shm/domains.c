// SPDX-License-Identifier: MIT
/* What a domain counts while threads are inside a region, where no module keeps that account. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "shm/shm.h"
#include "counter/perf.h"

static int sample_perf(struct shm_shared_counter *shared, int fd, struct domain_sample *sample)
{
	int err = perf_counter_read(fd, &sample->count);

	/* A pinned counter that lost its slot stays off until it is enabled again. */
	if (err == -EBUSY) {
		add_atomic(shared->state.stalls, 1);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		err = perf_counter_read(fd, &sample->count);
	}
	sample->gaps = load_relaxed(shared->state.stalls);
	return err;
}

static int sample_powercap(struct shm_shared_counter *shared, int fd, struct domain_sample *sample)
{
	int err;

	shm_mutex_lock(&shared->lock);
	err = powercap_sample(fd, shared->range, monotonic_ns(), &shared->state);
	sample->count.value = shared->state.total;
	sample->gaps = shared->state.stalls;
	pthread_mutex_unlock(&shared->lock);
	return err;
}

int shm_sample(struct shm_shared_counter *shared, int fd, struct domain_sample *sample)
{
	*sample = (struct domain_sample){ 0 };
	if (shared->backend == SHM_BACKEND_PERF)
		return sample_perf(shared, fd, sample);
	if (shared->backend == SHM_BACKEND_POWERCAP)
		return sample_powercap(shared, fd, sample);
	/* Only the collector can load NVML. It keeps the total fresh. */
	sample->count.value = load_relaxed(shared->state.total);
	sample->gaps = load_relaxed(shared->state.stalls);
	return 0;
}

static int accum_start(struct domain_accum *accum, struct shm_shared_counter *shared, int fd)
{
	const int err = shm_sample(shared, fd, &accum->start);

	accum->started = !err;
	if (err)
		accum->error = err;
	return err;
}

static int accum_stop(struct domain_accum *accum, struct shm_shared_counter *shared, int fd)
{
	struct domain_sample now;
	int err;

	if (!accum->started)
		return 0;
	accum->started = false;
	err = shm_sample(shared, fd, &now);
	if (!err && now.count.value < accum->start.count.value)
		err = -ERANGE;
	if (err) {
		accum->error = err;
		return err;
	}
	accum->total.count.value += now.count.value - accum->start.count.value;
	accum->total.count.enabled += now.count.enabled - accum->start.count.enabled;
	accum->total.count.running += now.count.running - accum->start.count.running;
	accum->total.gaps += now.gaps - accum->start.gaps;
	accum->counted = true;
	return 0;
}

static int read_domain(struct marker_shm *shm, const struct shm_group *group,
		       const struct shm_domain *domain, struct domain_totals *domain_totals,
		       const int *fds)
{
	int failure = 0;

	for (uint32_t i = 0; i < domain->shared_count; i++) {
		struct shm_shared_counter *shared = shm_shared(shm, group,
							       domain->first_shared + i);
		const int fd = load_relaxed(fds[domain->first_shared + i]);
		int err;

		if (!shm_read_by_markers(shared))
			continue;
		err = domain_totals->holders ? accum_start(&domain_totals->accums[i], shared, fd) :
					       accum_stop(&domain_totals->accums[i], shared, fd);
		if (err)
			failure = err;
	}
	return failure;
}

static int change_holders(struct marker_shm *shm, const struct thread_totals *totals,
			  const int *fds, bool hold)
{
	const struct shm_section *section = shm_at(shm, totals->section);
	const struct shm_group *group = shm_group(shm, section->group);
	const struct cpu_domains *around = shm_at(shm, totals->around);
	int failure = 0;

	for (uint32_t i = 0; i < around->count; i++) {
		const struct shm_domain *domain = shm_domain(shm, group, around->domains[i]);
		struct domain_totals *domain_totals = shm_domain_totals(shm, section,
									around->domains[i]);
		int err = 0;

		if (!domain->sampled)
			continue;
		shm_mutex_lock(&domain_totals->lock);
		if (hold ? !domain_totals->holders++ :
			   domain_totals->holders && !--domain_totals->holders)
			err = read_domain(shm, group, domain, domain_totals, fds);
		pthread_mutex_unlock(&domain_totals->lock);
		if (err)
			failure = err;
	}
	return failure;
}

int shm_hold(struct marker_shm *shm, struct thread_totals *totals, const int *fds)
{
	totals->holding = true;
	return change_holders(shm, totals, fds, true);
}

int shm_release(struct marker_shm *shm, struct thread_totals *totals, const int *fds)
{
	const int err = change_holders(shm, totals, fds, false);

	totals->holding = false;
	return err;
}

void shm_occupy(struct marker_shm *shm, const struct thread_totals *totals, uint64_t now,
		void (*change)(struct occupancy *occupancy, uint64_t now))
{
	const struct shm_section *section = shm_at(shm, totals->section);
	const struct cpu_domains *around = shm_at(shm, totals->around);

	for (uint32_t i = 0; i < around->count; i++)
		change(&shm_domain_totals(shm, section, around->domains[i])->occupancy, now);
}

void shm_abandon(struct marker_shm *shm, struct thread_totals *totals, const int *fds)
{
	struct shm_section *section = shm_at(shm, totals->section);
	const struct shm_group *group = shm_group(shm, section->group);
	const uint64_t now = ticks_now();

	if (!totals->since && !totals->holding)
		return;
	store_relaxed(totals->abandoned, true);
	if (totals->since) {
		occupancy_leave(&section->occupancy, now);
		if (group->viewed || group->sampled)
			shm_occupy(shm, totals, now, occupancy_leave);
		store_relaxed(totals->abandoned_ticks, now - totals->since);
		store_relaxed(totals->since, 0);
	}
	if (totals->holding)
		shm_release(shm, totals, fds);
}

struct domain_accum domain_totals_read(struct domain_totals *domain_totals, uint32_t index,
				       struct shm_shared_counter *shared, int fd)
{
	struct domain_accum accum;

	shm_mutex_lock(&domain_totals->lock);
	accum = domain_totals->accums[index];
	if (shm_read_by_markers(shared))
		accum_stop(&accum, shared, fd);
	pthread_mutex_unlock(&domain_totals->lock);
	return accum;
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
