// SPDX-License-Identifier: MIT
#include "marker/watch.h"

#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "marker/descriptor.h"

#define TRIPWIRE_PAGES 1
#define LOG_PAGES 2

struct switch_record {
	struct perf_event_header header;
	uint32_t cpu;
	uint32_t reserved;
};

/* A mapping that cannot be written makes the kernel overwrite the oldest records. */
static struct perf_event_mmap_page *map_event(struct perf_event_attr *attr, size_t pages)
{
	void *mapping = MAP_FAILED;
	int fd;

	attr->size = sizeof(*attr);
	attr->type = PERF_TYPE_SOFTWARE;
	attr->config = PERF_COUNT_SW_TASK_CLOCK;
	attr->exclude_kernel = true;
	attr->exclude_hv = true;
	descriptor_expect();
	fd = (int)syscall(SYS_perf_event_open, attr, 0, -1, -1, PERF_FLAG_FD_CLOEXEC);
	if (fd >= 0)
		mapping = mmap(NULL, pages * (size_t)getpagesize(), PROT_READ, MAP_SHARED, fd, 0);
	descriptor_drop(fd);
	return mapping == MAP_FAILED ? NULL : mapping;
}

void watch_set_tripwire(struct thread_watch *watch)
{
	struct perf_event_attr attr = { .disabled = true };

	watch->tripwire = map_event(&attr, TRIPWIRE_PAGES);
	if (watch->tripwire)
		watch->untouched = load_relaxed(watch->tripwire->lock);
}

void watch_log_switches(struct thread_watch *watch)
{
	struct perf_event_attr attr = {
		.sample_type = PERF_SAMPLE_CPU,
		.sample_id_all = true,
		.context_switch = true,
	};

	watch->log = map_event(&attr, LOG_PAGES);
}

void watch_close(struct thread_watch *watch)
{
	if (watch->tripwire)
		munmap(watch->tripwire, TRIPWIRE_PAGES * (size_t)getpagesize());
	if (watch->log)
		munmap(watch->log, LOG_PAGES * (size_t)getpagesize());
	*watch = (struct thread_watch){ 0 };
}

int32_t watch_log_next(const struct thread_watch *watch, uint64_t *position)
{
	const uint64_t head = watch_log_position(watch), size = (uint64_t)getpagesize();
	const struct switch_record *record;

	if (*position == head)
		return WATCH_END;
	if (head - *position > size) {
		*position = head > size / 2 ? head - size / 2 : head;
		return WATCH_OVERWRITTEN;
	}
	record = (const void *)((const char *)watch->log + size + *position % size);
	*position += sizeof(*record);
	return (int32_t)(record->cpu & INT32_MAX);
}
