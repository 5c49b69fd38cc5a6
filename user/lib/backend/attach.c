// SPDX-License-Identifier: MIT
/*
 * The attach backend: perf's thread counters for work that is already running. A counter is the
 * sum of a descriptor for each of the processes' threads or, for a cgroup, for each CPU.
 */
#include <errno.h>
#include <fcntl.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <unistd.h>

#include "common/heap.h"
#include "counter/perf.h"
#include "lib/backend/attachment.h"
#include "lib/backend/backend.h"
#include "lib/topology/topology.h"

/* How long to try for a moment in which the processes start no thread. */
#define ATTACH_TIMEOUT_NS (2 * NSEC_PER_SEC)

/* The set's counters on one thread or CPU. */
struct attach_point {
	int32_t id; /* a tid, or a CPU */
	int *fds; /* by counter of the set; negative where there is none */
	int witness; /* on a CPU, an idle event that stops with the others if it goes offline */
};

struct attach_set {
	uint32_t count;
	struct attach_point *points;
	note_set gap; /* why work is being missed from now on, or 0 */
};

static const struct encoding no_event = { .type = PERF_TYPE_SOFTWARE,
					  .config = { PERF_COUNT_SW_DUMMY } };

/* A cgroup's time on another kind of core is enabled but not running, as a thread's is. */
static bool point_only_times(const struct backend_set *set, const struct open_counter *counter,
			     int32_t id)
{
	return set->options->attachment->is_cgroup && counter->counter->attr.cpu < 0 &&
	       !cpumask_has(&counter->counter->cpus, id);
}

static int point_open(const struct backend_set *set, struct open_counter *counter, int32_t id)
{
	const struct attachment *attachment = set->options->attachment;
	struct counter_attr attr = counter->counter->attr;

	attr.flags |= attachment->is_cgroup ? COUNTER_CGROUP : COUNTER_RUNNING;
	attr.pid = attachment->is_cgroup ? attachment->directories[0] : id;
	if (attachment->is_cgroup)
		attr.cpu = id;
	if (point_only_times(set, counter, id))
		attr.encoding = no_event;
	return perf_counter_open(&attr, PERF_ALONE, &counter->notes);
}

/*
 * Linux 6.1 switches a cgroup's software and hardware events one after the other on one clock, so
 * each kind makes the other miss some time. So a hardware counter tells the time if there is one.
 */
static int point_open_timer(const struct backend_set *set, struct open_counter *counter,
			    const struct attach_point *point)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (point->fds[i] >= 0 && !point_only_times(set, set->counters[i], point->id) &&
		    set->counters[i]->counter->attr.encoding.type != PERF_TYPE_SOFTWARE) {
			const int fd = fcntl(point->fds[i], F_DUPFD_CLOEXEC, 0);

			return fd < 0 ? -errno : fd;
		}
	return point_open(set, counter, point->id);
}

static int point_add(struct backend_set *set, int32_t id)
{
	const struct attachment *attachment = set->options->attachment;
	struct attach_set *attach = set->data;
	struct attach_point *grown = array_grow(attach->points, attach->count, sizeof(*grown));
	int *fds = calloc(set->count, sizeof(*fds));

	if (grown)
		attach->points = grown;
	if (!grown || !fds) {
		free(fds);
		return -ENOMEM;
	}
	grown[attach->count++] = (struct attach_point){ id, fds, -1 };

	for (uint32_t i = 0; i < set->count; i++) {
		struct open_counter *counter = set->counters[i];
		const int32_t cpu = counter->counter->attr.cpu;

		fds[i] = -1;
		if (!counter->backend || (attachment->is_cgroup && cpu >= 0 && cpu != id) ||
		    point_only_times(set, counter, id))
			continue;
		fds[i] = point_open(set, counter, id);
		/* A thread may have exited since it was listed. */
		if (fds[i] < 0 && fds[i] != -ESRCH)
			open_counter_refuse(counter, fds[i]);
	}
	for (uint32_t i = 0; i < set->count; i++) {
		struct open_counter *counter = set->counters[i];

		if (!counter->backend || !point_only_times(set, counter, id))
			continue;
		fds[i] = point_open_timer(set, counter, &grown[attach->count - 1]);
		if (fds[i] < 0)
			open_counter_refuse(counter, fds[i]);
	}
	return 0;
}

static void point_close(const struct backend_set *set, const struct attach_point *point)
{
	for (uint32_t i = 0; i < set->count; i++)
		if (point->fds[i] >= 0)
			close(point->fds[i]);
	if (point->witness >= 0)
		close(point->witness);
	free(point->fds);
}

static bool point_has_run(const struct backend_set *set, const struct attach_point *point)
{
	struct count count;

	for (uint32_t i = 0; i < set->count; i++)
		if (point->fds[i] >= 0)
			return perf_counter_read(point->fds[i], &count) || count.enabled;
	return false;
}

static void detach_those_that_ran(struct backend_set *set)
{
	struct attach_set *attach = set->data;
	uint32_t kept = 0;

	for (uint32_t i = 0; i < attach->count; i++) {
		if (point_has_run(set, &attach->points[i]))
			point_close(set, &attach->points[i]);
		else
			attach->points[kept++] = attach->points[i];
	}
	attach->count = kept;
}

static bool is_attached(const struct attach_set *attach, int32_t tid)
{
	for (uint32_t i = 0; i < attach->count; i++)
		if (attach->points[i].id == tid)
			return true;
	return false;
}

/*
 * A thread inherits the counters that its creator has at that moment. For one that starts during
 * the attach, nothing tells whether it has them, so it could be left out or counted twice. But
 * closing a counter removes all copies of it. So whenever a new thread shows up, every thread that
 * could have started it is attached anew, until a listing finds no new one.
 */
static int attach_threads(struct backend_set *set)
{
	const uint64_t deadline_ns = monotonic_ns() + ATTACH_TIMEOUT_NS;
	struct attach_set *attach = set->data;

	for (;;) {
		int32_t *tids;
		int count = attachment_threads(set->options->attachment, &tids), known = 0, err = 0;

		while (known < count && is_attached(attach, tids[known]))
			known++;
		if (known < count && monotonic_ns() > deadline_ns)
			attach->gap = NOTE(THREADS_MISSED);
		if (known >= count || attach->gap) {
			free(tids);
			return count < 0 ? count : 0;
		}

		detach_those_that_ran(set);
		/* The newest first: the creator is most often the oldest, and comes last. */
		while (!err && count--)
			if (!is_attached(attach, tids[count]))
				err = point_add(set, tids[count]);
		free(tids);
		if (err)
			return err;
	}
}

static int attach_cpus(struct backend_set *set)
{
	struct attach_set *attach = set->data;
	const struct topology *topology;
	int err = topology_get(set->host, &topology);

	if (err)
		return err;
	cpumask_for_each(cpu, &topology->online) {
		const struct counter_attr idle = { .encoding = no_event, .cpu = cpu };
		note_set notes = 0;
		int witness;

		err = point_add(set, cpu);
		if (err)
			return err;
		witness = perf_counter_open(&idle, PERF_ALONE, &notes);
		if (witness < 0)
			return witness;
		attach->points[attach->count - 1].witness = witness;
	}
	return 0;
}

static void detach_all(struct backend_set *set)
{
	struct attach_set *attach = set->data;

	while (attach->count)
		point_close(set, &attach->points[--attach->count]);
}

static int attach_open_set(struct backend_set *set)
{
	int err;

	set->data = calloc(1, sizeof(struct attach_set));
	if (!set->data)
		return -ENOMEM;
	err = set->options->attachment->is_cgroup ? attach_cpus(set) : attach_threads(set);
	/* A program that measures itself needs its descriptors back. */
	if (err)
		detach_all(set);
	return err;
}

/* Counters stop for good when their CPU goes offline, and a CPU that comes later has none. */
static bool cpus_have_changed(const struct backend_set *set)
{
	const struct attach_set *attach = set->data;
	struct cpumask online;

	for (uint32_t i = 0; i < attach->count; i++) {
		const int witness = attach->points[i].witness;
		struct count count;

		if (perf_counter_read(witness, &count) || perf_counter_has_stopped(witness, &count))
			return true;
	}
	sysfs_read_online(&set->host->sysfs, &online);
	return cpumask_and_not(&online, &online, &set->host->topology->online);
}

static int attach_read_set(struct backend_set *set)
{
	struct attach_set *attach = set->data;

	if (set->options->attachment->is_cgroup && !attach->gap && cpus_have_changed(set))
		attach->gap = NOTE(OFFLINE);
	return 0;
}

static int attach_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const struct attach_set *attach = set->data;
	uint32_t index = 0;

	while (set->counters[index] != counter)
		index++;
	for (uint32_t i = 0; i < attach->count; i++) {
		const int fd = attach->points[i].fds[index];
		struct count count;

		if (fd < 0)
			continue;
		if (perf_counter_read(fd, &count))
			return -EIO;
		if (point_only_times(set, counter, attach->points[i].id))
			count = (struct count){ .enabled = count.enabled };
		count_add(&sample->count, &count);
	}
	sample->gap = attach->gap;
	return 0;
}

static void attach_close_set(struct backend_set *set)
{
	struct attach_set *attach = set->data;

	detach_all(set);
	free(attach->points);
	free(attach);
}

const struct backend_ops attach_backend = {
	.name = "perf",
	.denied = NOTE(ATTACH_DENIED),
	.open_set = attach_open_set,
	.read_set = attach_read_set,
	.read = attach_read,
	.close_set = attach_close_set,
};
