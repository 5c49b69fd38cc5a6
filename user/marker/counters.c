// SPDX-License-Identifier: MIT
#include "marker/counters.h"

#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "counter/perf.h"
#include "marker/descriptor.h"

_Static_assert(sizeof(struct count) == sizeof(struct pmctl_ioc_tally), "the module fills counts");

/* The moments at which we and perf take the time differ by less than this from read to read. */
#define CLOCK_SLACK_NS 5000

/* What a group read returns before the values. */
enum {
	GROUP_SIZE,
	GROUP_ENABLED,
	GROUP_RUNNING,
	GROUP_VALUES
};

static void note_error(struct thread_counters *counters, uint32_t index, int error)
{
	struct task_counter *counter = &counters->list[index];

	counter->status = shm_counter_refusal(&counters->tasks[index], error, &counter->notes);
}

static void refuse(struct thread_counters *counters, uint32_t index, int error)
{
	note_error(counters, index, error);
	counters->list[index].refused = true;
}

static int open_device(struct thread_counters *counters, uint64_t account)
{
	const uint32_t count = counters->in_module ? counters->count : 0;
	struct pmctl_ioc_counter *descriptions = calloc(count + 1, sizeof(*descriptions));
	struct pmctl_ioc_reading *readings = calloc(count + 1, sizeof(*readings));
	const int err = descriptions && readings ? 0 : -ENOMEM;
	bool all_open = counters->in_module;

	for (uint32_t i = 0; !err && i < count; i++) {
		const struct counter_attr attr = shm_counter_attr(&counters->tasks[i]);

		descriptions[i] = device_describe(&attr, NULL);
	}
	if (!err) {
		descriptor_expect();
		counters->device =
			descriptor_keep(device_open(descriptions, count, &account, readings));
	}
	for (uint32_t i = 0; !err && i < count; i++) {
		if (counters->device < 0)
			refuse(counters, i, counters->device);
		else if (device_refused(&readings[i]))
			refuse(counters, i, (int)readings[i].status);
		all_open &= !counters->list[i].refused;
	}
	counters->mode = counters->device >= 0 && all_open ? READ_MODULE : READ_GENERAL;
	free(readings);
	free(descriptions);
	return err;
}

static bool leads(const struct thread_counters *counters, uint32_t index)
{
	return counters->list[index].fd >= 0 && counters->list[index].leader == index;
}

/* One more than any group has, so that a file in perf's place gives itself away. */
static size_t buffer_words(uint32_t count)
{
	return GROUP_VALUES + count + 1;
}

static long read_group(const struct thread_counters *counters, uint32_t leader)
{
	return system_call(SYS_read, counters->list[leader].fd, (uintptr_t)counters->buffer,
			   buffer_words(counters->count) * sizeof(uint64_t));
}

static void control(const struct thread_counters *counters, uint32_t leader, unsigned long command)
{
	system_call(SYS_ioctl, counters->list[leader].fd, command, 0);
}

static bool is_hybrid(const struct thread_counters *counters)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (counters->tasks[i].instance)
			return true;
	return false;
}

/* A group runs whole or not at all, so counters that take turns or kinds of core stay apart. */
static bool may_join(const struct thread_counters *counters, uint32_t index, uint32_t leader)
{
	const struct shm_counter *a = &counters->tasks[index], *b = &counters->tasks[leader];

	if (!leads(counters, leader) || ((a->flags | b->flags) & COUNTER_ROTATE))
		return false;
	return !is_hybrid(counters) || (a->instance == b->instance && a->type == b->type);
}

static void open_perf_counter(struct thread_counters *counters, uint32_t index, bool grouped)
{
	const struct counter_attr attr = shm_counter_attr(&counters->tasks[index]);
	struct task_counter *counter = &counters->list[index];
	note_set notes = 0;
	int fd = -1;

	descriptor_expect();
	for (uint32_t leader = 0; grouped && fd < 0 && leader < index; leader++) {
		if (!may_join(counters, index, leader))
			continue;
		counter->leader = leader;
		fd = perf_counter_open(&attr, counters->list[leader].fd, &notes);
	}
	if (fd < 0) {
		counter->leader = index;
		fd = perf_counter_open(&attr, PERF_LEAD_GROUP, &notes);
	}
	counter->notes |= (uint64_t)notes;
	counter->fd = descriptor_keep(fd);
	if (counter->fd < 0)
		refuse(counters, index, counter->fd);
}

static void close_perf(struct thread_counters *counters)
{
	for (uint32_t i = counters->count; i--;) {
		struct task_counter *counter = &counters->list[i];

		if (counter->page)
			munmap(counter->page, (size_t)getpagesize());
		descriptor_close(counter->fd);
		*counter = (struct task_counter){ .fd = -1 };
	}
}

/*
 * Intel's top-down events (event 0, umask 0x80 and up) are fractions that are packed into one
 * register. Only the kernel turns them, and the slots that lead them, into counts.
 */
static bool is_topdown_metric(const struct shm_counter *task)
{
	return !strncmp(task->pmu, "cpu", 3) && (task->config[0] & 0x80ff) == 0x8000;
}

/* How the counters could be read, if the kernel agrees. */
static enum read_mode page_mode(const struct thread_counters *counters)
{
	bool timed = false, one_group = true;

	for (uint32_t i = 0; i < counters->count; i++) {
		const struct shm_counter *task = &counters->tasks[i];

		if (!HAS_USER_READS || counters->list[i].refused || is_topdown_metric(task) ||
		    (task->flags & (COUNTER_USER_READ | COUNTER_ROTATE)) != COUNTER_USER_READ)
			return READ_GENERAL;
		timed |= counters->list[i].timed;
		one_group &= !counters->list[i].leader;
	}
	if (!timed)
		return READ_USER;
	return HAS_USER_TIMES && one_group ? READ_USER_TIMED : READ_GENERAL;
}

/* Pages come before the first read(), after which Arm's driver may give them a wrong offset. */
static enum read_mode map_pages(struct thread_counters *counters)
{
	const enum read_mode mode = page_mode(counters);

	for (uint32_t i = 0; mode != READ_GENERAL && i < counters->count; i++) {
		struct task_counter *counter = &counters->list[i];
		struct perf_event_mmap_page *page = mmap(NULL, (size_t)getpagesize(), PROT_READ,
							 MAP_SHARED, counter->fd, 0);

		if (page == MAP_FAILED)
			return READ_GENERAL;
		counter->page = page;
		if (!page->cap_user_rdpmc || !page->pmc_width || page->pmc_width > 64 ||
		    (mode == READ_USER_TIMED && !page->cap_user_time))
			return READ_GENERAL;
		counter->unused_bits = 64U - page->pmc_width;
		/* The pages give all counters of a group the times of its leader. */
		counter->timed = mode == READ_USER_TIMED;
	}
	return mode;
}

/* Returns whether every counter found room on the hardware. */
static bool open_perf(struct thread_counters *counters, bool grouped)
{
	bool running = true;

	for (uint32_t i = 0; i < counters->count; i++) {
		const struct shm_counter *task = &counters->tasks[i];
		struct task_counter *counter = &counters->list[i];

		counter->timed = shm_counter_is_view(task) ||
				 (task->flags & (COUNTER_ROTATE | SHM_COUNTER_TIMED));
		open_perf_counter(counters, i, grouped);
	}
	/* Some kernels start a late member of another PMU only when the group is next scheduled. */
	for (uint32_t i = 0; i < counters->count; i++) {
		if (!leads(counters, i))
			continue;
		control(counters, i, PERF_EVENT_IOC_DISABLE);
		control(counters, i, PERF_EVENT_IOC_ENABLE);
	}
	counters->mode = map_pages(counters);
	for (uint32_t i = 0; i < counters->count; i++)
		if (leads(counters, i))
			running &= read_group(counters, i) > 0;
	return running;
}

static bool has_several_domains(const struct marker_shm *shm, const struct shm_group *group)
{
	const uint32_t *cpu_domains = shm_at(shm, group->cpu_domains);

	for (uint32_t cpu = 1; cpu < shm->cpu_limit; cpu++)
		if (cpu_domains[cpu] != cpu_domains[0])
			return true;
	return false;
}

int counters_open(struct thread_counters *counters, const struct marker_shm *shm,
		  const struct shm_group *group)
{
	const struct shm_counter *tasks = shm_at(shm, group->tasks);
	const uint32_t count = group->task_count;

	*counters = (struct thread_counters){
		.list = calloc(count + 1, sizeof(*counters->list)),
		.device = -ENODEV,
		.in_module = !count || tasks->backend == SHM_BACKEND_MODULE,
		.tasks = tasks,
		.buffer = calloc(buffer_words(count), sizeof(uint64_t)),
	};
	if (!counters->list || !counters->buffer)
		return -ENOMEM;
	counters->count = count;
	for (uint32_t i = 0; i < count; i++)
		counters->list[i].fd = -1;
	if (!counters->in_module && !open_perf(counters, true)) {
		/* One by one, those that fit still count. */
		close_perf(counters);
		open_perf(counters, false);
	}
	if ((group->account || (count && counters->in_module)) &&
	    open_device(counters, group->account))
		return -ENOMEM;
	if (group->sampled || (group->viewed && counters->mode != READ_USER_TIMED))
		counters->mode = READ_GENERAL;
	if (!counters->in_module)
		watch_set_tripwire(&counters->watch);
	if (shm_group_keeps_domains(group) && has_several_domains(shm, group))
		watch_log_switches(&counters->watch);
	return 0;
}

void counters_close(struct thread_counters *counters)
{
	watch_close(&counters->watch);
	close_perf(counters);
	descriptor_close(counters->device);
	free(counters->list);
	free(counters->buffer);
	*counters = (struct thread_counters){ .device = -ENODEV };
}

void counters_disable(struct thread_counters *counters)
{
	if (counters->in_module)
		return;
	close_perf(counters);
	counters->mode = READ_GENERAL;
	for (uint32_t i = 0; i < counters->count; i++)
		refuse(counters, i, -ENOMEM);
}

bool counters_are_ours(const struct thread_counters *counters)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (counters->list[i].fd >= 0 && !descriptor_is_ours(counters->list[i].fd))
			return false;
	return true;
}

static unsigned int read_module(struct thread_counters *counters, long command, uint32_t handle,
				struct count *counts)
{
	struct pmctl_ioc_mark mark = {
		.size = sizeof(mark),
		.handle = handle,
		.nr_tallies = counters->count,
		.tallies = (uintptr_t)counts,
	};
	long err = counters_mark(counters, command, &mark);
	unsigned int trouble = 0;

	if (err && handle) {
		trouble |= READ_NO_SHARE;
		mark.handle = 0;
		err = counters_mark(counters, command, &mark);
	}
	if (!err)
		return trouble;
	for (uint32_t i = 0; counters->in_module && i < counters->count; i++) {
		counts[i].value = COUNT_LOST;
		if (!counters->list[i].refused)
			note_error(counters, i, -EIO);
	}
	return descriptor_is_ours(counters->device) ? trouble : trouble | READ_REOPEN;
}

/* Returns whether the group was read, or a negative errno. */
static int read_perf(struct thread_counters *counters, uint32_t leader, struct count *counts)
{
	const uint64_t *buffer = counters->buffer;
	long length = read_group(counters, leader);
	uint32_t next = GROUP_VALUES;

	/* A pinned group that lost its slots stays off, and reads empty, until it is enabled. */
	if (unlikely(!length)) {
		length = -EBADF;
		if (descriptor_is_ours(counters->list[leader].fd)) {
			control(counters, leader, PERF_EVENT_IOC_ENABLE);
			length = read_group(counters, leader);
			counters->recovered |= length > 0;
		}
	}
	/* dup2() can put a file on our number sooner than we check. It gets its bytes back. */
	if (unlikely(length > 0 &&
		     (buffer[GROUP_SIZE] > counters->count ||
		      (size_t)length != (next + buffer[GROUP_SIZE]) * sizeof(*buffer)))) {
		system_call(SYS_lseek, counters->list[leader].fd, (uintptr_t)-length, SEEK_CUR);
		length = -EBADF;
	}
	for (uint32_t i = leader; i < counters->count; i++) {
		const struct task_counter *counter = &counters->list[i];

		if (counter->refused || counter->leader != leader)
			continue;
		if (length <= (long)(next * sizeof(*buffer))) {
			counts[i].value = COUNT_LOST;
			note_error(counters, i, length ? -EIO : -EBUSY);
			/* A member's descriptor was closed. */
			if (length > 0)
				length = -EBADF;
		} else if (counter->timed) {
			counts[i] = (struct count){ buffer[next++], buffer[GROUP_ENABLED],
						    buffer[GROUP_RUNNING] };
		} else {
			counts[i] = (struct count){ .value = buffer[next++] };
		}
	}
	return length < 0 ? (int)length : length > 0;
}

static bool time_stands_at(const struct thread_counters *counters, uint32_t leader,
			   uint64_t enabled)
{
	return read_group(counters, leader) > 0 && counters->buffer[GROUP_ENABLED] == enabled;
}

/*
 * prctl(PR_TASK_PERF_EVENTS_DISABLE) stops all of a thread's counters, and their times. If those
 * have fallen behind the clock, the thread either slept or did that, and another read tells which.
 */
static bool was_disabled(struct thread_counters *counters, uint32_t leader, uint64_t now,
			 bool ending)
{
	const uint64_t enabled = counters->buffer[GROUP_ENABLED];
	const uint64_t gained_ns = enabled - counters->read_enabled;
	const uint64_t elapsed = now - counters->read_ticks;
	uint64_t cpu_ns;

	counters->read_enabled = enabled;
	counters->read_ticks = now;
	if (!ending || (gained_ns && ticks_to_ns(elapsed) <= gained_ns + CLOCK_SLACK_NS))
		return false;
	if (!time_stands_at(counters, leader, enabled))
		return false;
	/* The scheduler's clock is perf's too, and in a virtual machine it can stand still. */
	cpu_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
	return cpu_time_ns(CLOCK_THREAD_CPUTIME_ID) != cpu_ns &&
	       time_stands_at(counters, leader, enabled);
}

unsigned int counters_read(struct thread_counters *counters, long command, uint32_t handle,
			   uint64_t now, struct count *counts)
{
	unsigned int trouble = 0;
	bool first = true;

	if (counters->device >= 0)
		trouble |= read_module(counters, command, handle, counts);
	else if (handle)
		trouble |= READ_NO_SHARE;
	for (uint32_t i = 0; i < counters->count; i++) {
		int was_read;

		if (counters->list[i].refused)
			counts[i].value = COUNT_LOST;
		if (!leads(counters, i))
			continue;
		was_read = read_perf(counters, i, counts);
		if (was_read < 0 || (was_read && first &&
				     was_disabled(counters, i, now, command == PMCTL_IOC_LEAVE)))
			trouble |= READ_REOPEN;
		if (was_read)
			first = false;
	}
	return trouble;
}
