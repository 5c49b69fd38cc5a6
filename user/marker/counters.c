// SPDX-License-Identifier: MIT
#include "marker/counters.h"

#include <stdlib.h>
#include <sys/mman.h>

#include "counter/perf.h"
#include "marker/descriptor.h"

_Static_assert(sizeof(struct count) == sizeof(struct pmctl_ioc_tally), "the module fills counts");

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

static long read_group(const struct thread_counters *counters, uint32_t leader)
{
	return system_call(SYS_read, counters->list[leader].fd, (uintptr_t)counters->buffer,
			   (GROUP_VALUES + counters->count) * sizeof(uint64_t));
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
		*counter = (struct task_counter){ .fd = -1, .timed = counter->timed };
	}
}

/* Pages come before the first read(), after which Arm's driver may give them a wrong offset. */
static bool map_pages(struct thread_counters *counters)
{
	for (uint32_t i = 0; i < counters->count; i++)
		if (!(counters->tasks[i].flags & COUNTER_USER_READ) || counters->list[i].timed ||
		    counters->list[i].refused || !HAS_USER_READS)
			return false;
	for (uint32_t i = 0; i < counters->count; i++) {
		struct task_counter *counter = &counters->list[i];
		struct perf_event_mmap_page *page = mmap(NULL, (size_t)getpagesize(), PROT_READ,
							 MAP_SHARED, counter->fd, 0);

		if (page == MAP_FAILED)
			return false;
		counter->page = page;
		if (!page->cap_user_rdpmc || !page->pmc_width || page->pmc_width > 64)
			return false;
		counter->unused_bits = 64U - page->pmc_width;
	}
	return true;
}

/* Returns whether every counter found room on the hardware. */
static bool open_perf(struct thread_counters *counters, bool grouped)
{
	bool running = true;

	for (uint32_t i = 0; i < counters->count; i++)
		open_perf_counter(counters, i, grouped);
	/* Some kernels start a late member of another PMU only when the group is next scheduled. */
	for (uint32_t i = 0; i < counters->count; i++) {
		if (!leads(counters, i))
			continue;
		control(counters, i, PERF_EVENT_IOC_DISABLE);
		control(counters, i, PERF_EVENT_IOC_ENABLE);
	}
	counters->mode = map_pages(counters) ? READ_USER : READ_GENERAL;
	for (uint32_t i = 0; i < counters->count; i++)
		if (leads(counters, i))
			running &= read_group(counters, i) > 0;
	return running;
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
		.buffer = calloc(GROUP_VALUES + count, sizeof(uint64_t)),
	};
	if (!counters->list || !counters->buffer)
		return -ENOMEM;
	counters->count = count;
	for (uint32_t i = 0; i < count; i++) {
		counters->list[i].fd = -1;
		counters->list[i].timed = shm_counter_is_view(&tasks[i]) ||
					  (tasks[i].flags & COUNTER_ROTATE);
	}
	if (!counters->in_module && !open_perf(counters, true)) {
		/* One by one, those that fit still count. */
		close_perf(counters);
		open_perf(counters, false);
	}
	if ((group->account || (count && counters->in_module)) &&
	    open_device(counters, group->account))
		return -ENOMEM;
	if (group->viewed || group->sampled)
		counters->mode = READ_GENERAL;
	return 0;
}

void counters_close(struct thread_counters *counters)
{
	close_perf(counters);
	descriptor_close(counters->device);
	free(counters->list);
	free(counters->buffer);
	*counters = (struct thread_counters){ .device = -ENODEV };
}

static unsigned int read_module(struct thread_counters *counters, long command, uint32_t handle,
				struct count *counts)
{
	long err = counters_mark(counters, command, handle, counts);
	unsigned int trouble = 0;

	if (err && handle) {
		trouble |= READ_NO_SHARE;
		err = counters_mark(counters, command, 0, counts);
	}
	if (!err)
		return trouble;
	for (uint32_t i = 0; counters->in_module && i < counters->count; i++) {
		counts[i].value = COUNT_LOST;
		if (!counters->list[i].refused)
			note_error(counters, i, -EIO);
	}
	return trouble | (err == -EBADF || err == -ENOTTY ? READ_CLOSED : 0);
}

static unsigned int read_perf(struct thread_counters *counters, uint32_t leader,
			      struct count *counts)
{
	const uint64_t *buffer = counters->buffer;
	long length = read_group(counters, leader);
	uint32_t next = GROUP_VALUES;

	/* A pinned group that lost its slots stays off, and reads empty, until it is enabled. */
	if (!length) {
		control(counters, leader, PERF_EVENT_IOC_ENABLE);
		length = read_group(counters, leader);
		counters->recovered |= length > 0;
	}
	for (uint32_t i = leader; i < counters->count; i++) {
		const struct task_counter *counter = &counters->list[i];

		if (counter->refused || counter->leader != leader)
			continue;
		if (length <= (long)(next * sizeof(*buffer))) {
			counts[i].value = COUNT_LOST;
			note_error(counters, i, length ? -EIO : -EBUSY);
		} else if (counter->timed) {
			counts[i] = (struct count){ buffer[next++], buffer[GROUP_ENABLED],
						    buffer[GROUP_RUNNING] };
		} else {
			counts[i] = (struct count){ .value = buffer[next++] };
		}
	}
	return length < 0 ? READ_CLOSED : 0;
}

unsigned int counters_read(struct thread_counters *counters, long command, uint32_t handle,
			   struct count *counts)
{
	unsigned int trouble = 0;

	if (counters->device >= 0)
		trouble |= read_module(counters, command, handle, counts);
	else if (handle)
		trouble |= READ_NO_SHARE;
	for (uint32_t i = 0; i < counters->count; i++) {
		if (counters->list[i].refused)
			counts[i].value = COUNT_LOST;
		else if (leads(counters, i))
			trouble |= read_perf(counters, i, counts);
	}
	return trouble;
}
