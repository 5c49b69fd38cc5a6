// SPDX-License-Identifier: MIT
/* What a domain counts while threads are inside a region, where no module keeps that account. */
#include <errno.h>
#include <linux/perf_event.h>
#include <sys/ioctl.h>

#include "shm/ledger.h"
#include "counter/perf.h"

static int sample_perf(struct ledger_shared *shared, int fd, struct ledger_sample *sample)
{
	int err = perf_counter_read(fd, &sample->count);

	/* A pinned counter that lost its slot stays off until it is enabled again. */
	if (err == -EBUSY) {
		add_atomic(shared->state.stalls, 1);
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
		err = perf_counter_read(fd, &sample->count);
	}
	sample->lapses = load_relaxed(shared->state.stalls);
	return err;
}

static int sample_powercap(struct ledger_shared *shared, int fd, struct ledger_sample *sample)
{
	int err;

	ledger_mutex_lock(&shared->lock);
	err = powercap_sample(fd, shared->range, monotonic_ns(), &shared->state);
	sample->count.value = shared->state.total;
	sample->lapses = shared->state.stalls;
	pthread_mutex_unlock(&shared->lock);
	return err;
}

int ledger_sample(struct ledger_shared *shared, int fd, struct ledger_sample *sample)
{
	*sample = (struct ledger_sample){ 0 };
	if (shared->backend == SHM_BACKEND_PERF)
		return sample_perf(shared, fd, sample);
	if (shared->backend == SHM_BACKEND_POWERCAP)
		return sample_powercap(shared, fd, sample);
	/* Only the collector can load NVML. It keeps the total fresh. */
	sample->count.value = load_relaxed(shared->state.total);
	sample->lapses = load_relaxed(shared->state.stalls);
	return 0;
}

static int tally_start(struct visit_tally *tally, struct ledger_shared *shared, int fd)
{
	const int err = ledger_sample(shared, fd, &tally->start);

	tally->started = !err;
	if (err)
		tally->error = err;
	return err;
}

static int tally_stop(struct visit_tally *tally, struct ledger_shared *shared, int fd)
{
	struct ledger_sample now;
	int err;

	if (!tally->started)
		return 0;
	tally->started = false;
	err = ledger_sample(shared, fd, &now);
	if (!err && now.count.value < tally->start.count.value)
		err = -ERANGE;
	if (err) {
		tally->error = err;
		return err;
	}
	tally->total.count.value += now.count.value - tally->start.count.value;
	tally->total.count.enabled += now.count.enabled - tally->start.count.enabled;
	tally->total.count.running += now.count.running - tally->start.count.running;
	tally->total.lapses += now.lapses - tally->start.lapses;
	tally->counted = true;
	return 0;
}

static int read_domain(struct ledger *ledger, const struct ledger_group *group,
		       const struct ledger_domain *domain, struct ledger_visit *visit,
		       const int *fds)
{
	int failure = 0;

	for (uint32_t i = 0; i < domain->shared_count; i++) {
		struct ledger_shared *shared = ledger_shared(ledger, group,
							     domain->first_shared + i);
		const int fd = load_relaxed(fds[domain->first_shared + i]);
		int err;

		if (!read_by_markers(shared))
			continue;
		err = visit->holders ? tally_start(&visit->tallies[i], shared, fd) :
				       tally_stop(&visit->tallies[i], shared, fd);
		if (err)
			failure = err;
	}
	return failure;
}

static int change_holders(struct ledger *ledger, const struct ledger_record *record, const int *fds,
			  bool hold)
{
	const struct ledger_section *section = ledger_at(ledger, record->section);
	const struct ledger_group *group = ledger_group(ledger, section->group);
	const struct ledger_place *place = ledger_at(ledger, record->place);
	int failure = 0;

	for (uint32_t i = 0; i < place->count; i++) {
		const struct ledger_domain *domain = ledger_domain(ledger, group,
								   place->domains[i]);
		struct ledger_visit *visit = ledger_visit(ledger, section, place->domains[i]);
		int err = 0;

		if (!domain->sampled)
			continue;
		ledger_mutex_lock(&visit->lock);
		if (hold ? !visit->holders++ : visit->holders && !--visit->holders)
			err = read_domain(ledger, group, domain, visit, fds);
		pthread_mutex_unlock(&visit->lock);
		if (err)
			failure = err;
	}
	return failure;
}

int ledger_hold(struct ledger *ledger, struct ledger_record *record, const int *fds)
{
	record->holding = true;
	return change_holders(ledger, record, fds, true);
}

int ledger_release(struct ledger *ledger, struct ledger_record *record, const int *fds)
{
	const int err = change_holders(ledger, record, fds, false);

	record->holding = false;
	return err;
}

void ledger_occupy(struct ledger *ledger, const struct ledger_record *record, uint64_t now,
		   void (*change)(struct occupancy *occupancy, uint64_t now))
{
	const struct ledger_section *section = ledger_at(ledger, record->section);
	const struct ledger_place *place = ledger_at(ledger, record->place);

	for (uint32_t i = 0; i < place->count; i++)
		change(&ledger_visit(ledger, section, place->domains[i])->occupancy, now);
}

void ledger_abandon(struct ledger *ledger, struct ledger_record *record, const int *fds)
{
	struct ledger_section *section = ledger_at(ledger, record->section);
	const struct ledger_group *group = ledger_group(ledger, section->group);
	const uint64_t now = ticks_now();

	if (!record->since && !record->holding)
		return;
	store_relaxed(record->abandoned, true);
	if (record->since) {
		occupancy_leave(&section->occupancy, now);
		if (group->viewed || group->sampled)
			ledger_occupy(ledger, record, now, occupancy_leave);
		store_relaxed(record->abandoned_ticks, now - record->since);
		store_relaxed(record->since, 0);
	}
	if (record->holding)
		ledger_release(ledger, record, fds);
}

struct visit_tally ledger_visit_tally(struct ledger_visit *visit, uint32_t index,
				      struct ledger_shared *shared, int fd)
{
	struct visit_tally tally;

	ledger_mutex_lock(&visit->lock);
	tally = visit->tallies[index];
	if (read_by_markers(shared))
		tally_stop(&tally, shared, fd);
	pthread_mutex_unlock(&visit->lock);
	return tally;
}

/*
 * A thread that is preempted or killed between the two steps of an occupancy's update skews
 * it, so the result is kept between the longest of the threads' own times and their sum.
 */
uint64_t ledger_inside_ns(const struct ledger *ledger, const struct ledger_section *section,
			  uint32_t domain)
{
	const struct occupancy *occupancy = &section->occupancy;
	const uint64_t now = ticks_now();
	const struct ledger_record *record;
	uint64_t longest = 0, sum = 0, ticks;

	if (domain != EVERY_DOMAIN)
		occupancy = &ledger_visit(ledger, section, domain)->occupancy;
	ticks = load_relaxed(occupancy->ticks) + (load_relaxed(occupancy->inside) ? now : 0);
	ledger_for_each(record, ledger, section->records, next) {
		const uint64_t since = load_relaxed(record->since);
		uint64_t own = load_relaxed(record->ticks) + load_relaxed(record->abandoned_ticks);

		if (domain != EVERY_DOMAIN && !place_has(ledger_at(ledger, record->place), domain))
			continue;
		if (since && since < now)
			own += now - since;
		sum += own;
		if (own > longest)
			longest = own;
	}
	if (ticks < longest)
		ticks = longest;
	return ledger_ns(ledger, ticks < sum ? ticks : sum);
}

/* A thread that may have strayed into another domain has to see clearly more to be preferred. */
static uint64_t view_worth(const struct ledger_record *record, uint32_t task)
{
	const uint64_t running = load_relaxed(record->tallies[task].count.running);

	return load_relaxed(record->roamed) ? running - running / 100 : running;
}

const struct ledger_record *ledger_best_view(const struct ledger *ledger,
					     const struct ledger_section *section, uint32_t domain,
					     uint32_t task)
{
	const struct ledger_record *record, *best = NULL;

	ledger_for_each(record, ledger, section->records, next) {
		if (record_used(record) && place_has(ledger_at(ledger, record->place), domain) &&
		    (!best || view_worth(record, task) > view_worth(best, task)))
			best = record;
	}
	return best;
}
