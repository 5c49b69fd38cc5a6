// SPDX-License-Identifier: MIT
/* The domain counters, which the collector holds so that they outlive any measured process. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counter/perf.h"
#include "lib/session/regions/collector.h"

/* Markers see a counter that only the collector can read as of its last sample. */
#define POLLED_PERIOD_NS (10 * NSEC_PER_MSEC)

/* A perf counter that has lost its slot waits this long, at most, to get it back. */
#define PERF_PERIOD_NS NSEC_PER_SEC

static const struct counter_set_options for_markers = { .for_markers = true };

enum shm_backend shm_backend_of(const struct backend_ops *backend)
{
	if (backend == &module_backend)
		return SHM_BACKEND_MODULE;
	if (backend == &perf_backend)
		return SHM_BACKEND_PERF;
	if (backend == &powercap_backend)
		return SHM_BACKEND_POWERCAP;
	return backend ? SHM_BACKEND_POLLED : SHM_BACKEND_NONE;
}

static bool is_held_in_module(const struct counter *counter)
{
	return counter_is_shared(counter) && counter->backend == &module_backend;
}

static bool is_polled(const struct counter *counter)
{
	return counter_is_shared(counter) && shm_backend_of(counter->backend) == SHM_BACKEND_POLLED;
}

/* Takes over what opening a counter has shown. */
static void adopt_state(struct collected_group *group, struct shm_shared_counter *shared,
			const struct open_counter *open)
{
	struct counter *counter = &group->counters[shared->counter];

	counter->notes |= open->notes;
	if (!open->backend)
		counter->status = open->status;
	shared->backend = shm_backend_of(open->backend);
}

struct domain_access domains_access(const struct regions *regions, const struct marker_shm *shm,
				    uint32_t group)
{
	return (struct domain_access){
		.shm = shm,
		.counters = shm_shared(regions->shm, regions->groups[group].entry, 0),
		.fds = regions->groups[group].fds,
		.ranks = &regions->ranks,
		.wary = true,
	};
}

/* A counter that markers read through its descriptor has a set of its own. */
static int open_descriptor(struct regions *regions, struct collected_group *group, uint32_t index)
{
	struct shm_shared_counter *shared = shm_shared(regions->shm, group->entry, index);
	struct counter *counter = &group->counters[shared->counter];
	const struct open_counter *open;
	const struct domain_access access = domains_access(regions, regions->shm,
							   (uint32_t)(group - regions->groups));
	struct domain_sample sample;
	struct cpumask common;
	const int err = counter_set_open(regions->host, counter, 1, NULL, &for_markers,
					 &group->singles[index]);

	if (err)
		return err;
	open = counter_set_at(group->singles[index], 0);
	adopt_state(group, shared, open);
	if (!open->backend)
		return 0;
	/* A counter that is busy now may find room later. */
	group->fds[index] = open->fd;
	if (domain_counter_sample(&access, index, &sample) == -EIO) {
		counter->status = backend_refusal(open->backend, counter, EIO, &counter->notes);
		shared->backend = SHM_BACKEND_NONE;
	}
	/*
	 * Every perf counter takes hardware of its own, so those of other ranks' domains would
	 * crowd theirs out. One outside the target's CPUs has now been tried, and waits until a
	 * thread asks.
	 */
	if (shared->backend == SHM_BACKEND_PERF &&
	    !cpumask_and(&common, &counter->cpus, regions->setup->origin.cpus)) {
		counter_set_close(group->singles[index]);
		group->singles[index] = NULL;
		group->fds[index] = -1;
		/* The next descriptor starts from 0. */
		shared->total = 0;
		shared->progress = (struct perf_progress){ 0 };
	}
	return 0;
}

int domains_descriptor(const struct regions *regions, struct collected_group *group, uint32_t index)
{
	const struct shm_shared_counter *shared = shm_shared(regions->plan, group->entry, index);
	/* This runs on the server's thread, which must leave the session's message alone. */
	struct host host = { .sysfs = regions->host->sysfs, .backend = regions->host->backend };

	if (group->fds[index] >= 0 || shared->backend != SHM_BACKEND_PERF)
		return group->fds[index];
	counter_set_close(group->singles[index]);
	if (!counter_set_open(&host, &group->counters[shared->counter], 1, NULL, &for_markers,
			      &group->singles[index]))
		store_release(group->fds[index], counter_set_at(group->singles[index], 0)->fd);
	return group->fds[index];
}

static int open_account(struct regions *regions, struct collected_group *group)
{
	struct shm_group *entry = group->entry;
	const struct backend_set *part;
	const int err = counter_set_open(regions->host, group->counters, group->counter_count,
					 is_held_in_module, &for_markers, &group->account);

	if (err)
		return err;
	part = counter_set_part(group->account, &module_backend);
	if (part) {
		group->device = module_set_device(part);
		entry->account = module_set_account(part);
		entry->earning_count = module_set_earning_count(part);
	}
	for (uint32_t i = 0; i < entry->shared_count; i++) {
		struct shm_shared_counter *shared = shm_shared(regions->shm, entry, i);
		const struct open_counter *open = counter_set_at(group->account, shared->counter);

		if (!open)
			continue;
		adopt_state(group, shared, open);
		/* perf may have stepped in where the module refused. */
		if (open->backend == &module_backend)
			shared->earning = module_counter_earning(open);
		else
			group->fds[i] = open->fd;
	}
	return 0;
}

static void mark_sampled(const struct marker_shm *shm, struct shm_group *entry)
{
	struct shm_domain *domains = shm_at(shm, entry->domains);

	for (uint32_t i = 0; i < entry->domain_count; i++) {
		for (uint32_t j = 0; j < domains[i].shared_count; j++)
			domains[i].sampled |= shm_read_by_markers(
				shm_shared(shm, entry, domains[i].first_shared + j));
		entry->sampled |= domains[i].sampled;
	}
}

int domains_open(struct regions *regions, struct collected_group *group)
{
	const uint32_t count = group->entry->shared_count;
	int err;

	group->device = -1;
	group->deltas = calloc(group->counter_count + 1, sizeof(*group->deltas));
	group->singles = calloc(count + 1, sizeof(struct counter_set *));
	group->fds = calloc(count + 1, sizeof(*group->fds));
	if (!group->deltas || !group->singles || !group->fds)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		group->fds[i] = -1;

	err = counter_set_open(regions->host, group->counters, group->counter_count, is_polled,
			       &for_markers, &group->polled);
	if (err)
		return err;
	counter_set_read(group->polled, group->deltas);
	for (uint32_t i = 0; !err && i < count; i++) {
		struct shm_shared_counter *shared = shm_shared(regions->shm, group->entry, i);
		const struct counter *counter = &group->counters[shared->counter];

		if (is_polled(counter))
			adopt_state(group, shared, counter_set_at(group->polled, shared->counter));
		else if (counter->backend && !is_held_in_module(counter))
			err = open_descriptor(regions, group, i);
	}
	if (!err)
		err = open_account(regions, group);
	mark_sampled(regions->shm, group->entry);
	return err;
}

void domains_close(struct collected_group *group)
{
	for (uint32_t i = 0; group->singles && i < group->entry->shared_count; i++)
		counter_set_close(group->singles[i]);
	counter_set_close(group->account);
	counter_set_close(group->polled);
	free(group->singles);
	free(group->deltas);
	free(group->fds);
}

uint32_t regions_backends(const struct regions *regions)
{
	uint32_t backends = 0;

	for (uint32_t i = 0; i < regions->setup->group_count; i++) {
		const struct collected_group *group = &regions->groups[i];

		for (uint32_t j = 0; j < group->counter_count; j++)
			for (uint32_t k = 0; backend_at(k); k++)
				if (group->counters[j].backend == backend_at(k))
					backends |= UINT32_C(1) << k;
		backends |= counter_set_backends(group->account);
		if (regions->phases)
			backends |= counter_set_backends(phases_counters(regions->phases, i));
	}
	return backends;
}

int regions_try(const struct regions *regions, uint32_t index, struct delta *states)
{
	const struct collected_group *group = &regions->groups[index];
	struct counter_set *trial;
	int err;

	if (regions->phases) {
		counter_set_states(phases_counters(regions->phases, index), states);
		return 0;
	}
	for (uint32_t i = 0; i < group->counter_count; i++)
		states[i].status = group->counters[i].status;
	counter_set_states(group->account, states);
	/* Opened again, a counter that the collector holds would compete with itself. */
	for (uint32_t i = 0; i < group->entry->shared_count; i++) {
		const struct shm_shared_counter *shared = shm_shared(regions->plan, group->entry,
								     i);
		struct delta *state = &states[shared->counter];
		const int fd = load_acquire(group->fds[i]);
		struct count count;

		if (shared->backend == SHM_BACKEND_PERF && fd >= 0 &&
		    perf_counter_read(fd, &count) == -EBUSY)
			state->status = backend_refusal(&perf_backend,
							&group->counters[shared->counter], EBUSY,
							&state->notes);
	}

	/* The program's threads will open the rest themselves: try them on this one. */
	err = counter_set_open(regions->host, group->counters, group->counter_count,
			       counter_follows_task,
			       &(struct counter_set_options){ .as_planned = true }, &trial);
	if (err)
		return err;
	counter_set_states(trial, states);
	counter_set_close(trial);
	return 0;
}

/*
 * Enabling a pinned counter puts it ahead of all younger ones, other people's too, and evicts
 * them if there is no room. A new one comes last, so it shows whether there is.
 */
static void revive(const struct counter *counter, int fd)
{
	note_set notes = 0;
	const int trial = perf_counter_open(&counter->attr, PERF_ALONE, &notes);
	struct count count;
	bool room;

	if (trial < 0)
		return;
	room = !perf_counter_read(trial, &count);
	close(trial);
	if (room)
		ioctl(fd, PERF_EVENT_IOC_ENABLE, 0);
}

uint64_t domains_poll(const struct regions *regions, uint32_t index)
{
	const struct domain_access access = domains_access(regions, regions->shm, index);
	const struct collected_group *group = &regions->groups[index];
	uint64_t due_ns = UINT64_MAX;

	counter_set_read(group->account, group->deltas);
	counter_set_read(group->polled, group->deltas);
	for (uint32_t i = 0; i < group->entry->shared_count; i++) {
		const struct shm_shared_counter *planned = shm_shared(regions->plan, group->entry,
								      i);
		const struct delta *delta = &group->deltas[planned->counter];
		const int fd = load_acquire(group->fds[i]);
		uint64_t period_ns = UINT64_MAX;
		struct domain_sample sample;

		if (planned->backend == SHM_BACKEND_POLLED) {
			add_atomic(access.counters[i].total, delta->count.value);
			if (!delta_is_whole(delta))
				add_atomic(access.counters[i].gaps, 1);
			if (delta->gaps & NOTE(BACKWARDS))
				store_relaxed(access.counters[i].progress.stepped_back, true);
			period_ns = POLLED_PERIOD_NS;
		} else if (planned->backend == SHM_BACKEND_POWERCAP) {
			domain_counter_sample(&access, i, &sample);
			period_ns = powercap_period_ns(planned->range) / 2;
		} else if (planned->backend == SHM_BACKEND_PERF && fd >= 0) {
			if (domain_counter_sample(&access, i, &sample) == -EBUSY)
				revive(&group->counters[planned->counter], fd);
			period_ns = PERF_PERIOD_NS;
		}
		if (period_ns < due_ns)
			due_ns = period_ns;
	}
	return due_ns;
}
