/* SPDX-License-Identifier: MIT */
/* The counters that one thread has open for one group. */
#ifndef PMCTL_MARKER_COUNTERS_H
#define PMCTL_MARKER_COUNTERS_H

#include "counter/device.h"
#include "shm/shm.h"
#include "marker/machine.h"
#include "marker/watch.h"

/* The value of a counter that could not be read. Any later one seems to have gone backwards. */
#define COUNT_LOST ((uint64_t)INT64_MAX)

/* Signed, since a thread's counter starts at 0 and so may step back to below that. */
static inline bool task_count_fell(uint64_t start, uint64_t now)
{
	return (int64_t)now < (int64_t)start;
}

enum read_mode {
	READ_GENERAL,
	READ_USER, /* every counter through its page, and no domain to look after */
	READ_MODULE, /* everything in one call to the module */
	READ_USER_TIMED, /* every counter and its times through the pages, views included */
};

struct task_counter {
	struct perf_event_mmap_page *page; /* or NULL */
	uint64_t unused_bits;
	int fd; /* perf's, or negative */
	uint32_t leader; /* index of the counter whose read() returns this one */
	bool timed; /* its times matter: it takes turns, is a view, or misses idle time */
	bool refused;
	enum pmctl_status status; /* why it was last lost */
	uint64_t notes;
};

struct thread_counters {
	enum read_mode mode;
	uint32_t count;
	struct task_counter *list;
	int device; /* the module's descriptor, or a negative errno */
	bool in_module; /* the module has the thread's counters, and not perf */
	bool recovered; /* a counter was off for a while: starts taken before are void */
	const struct shm_counter *tasks;
	uint64_t *buffer; /* for perf's group reads */
	/* When perf was last read, and for how long its first counter had then been enabled. */
	uint64_t read_ticks;
	uint64_t read_enabled;
	struct thread_watch watch;
};

/* Fails only for lack of memory, and must be closed even then. Refused ones read COUNT_LOST. */
int counters_open(struct thread_counters *counters, const struct marker_shm *shm,
		  const struct shm_group *group);
void counters_close(struct thread_counters *counters);

/* Closes perf's counters, whose pages would keep them on the hardware. They then read as lost. */
void counters_disable(struct thread_counters *counters);

/* command is PMCTL_IOC_ENTER or PMCTL_IOC_LEAVE. */
static __always_inline long counters_mark(const struct thread_counters *counters, long command,
					  const struct pmctl_ioc_mark *mark)
{
	return system_call(SYS_ioctl, counters->device, (uintptr_t)command, (uintptr_t)mark);
}

/* Whether the program has left perf's descriptors alone. The module's refuses any other's calls. */
bool counters_are_ours(const struct thread_counters *counters);

/* What went wrong in counters_read(). */
enum {
	READ_REOPEN = 1 << 0, /* the program has closed the descriptors, or stopped the counters */
	READ_NO_SHARE = 1 << 1, /* the module did not enter or leave */
};

/* Reads all counters in whatever way works, and enters or leaves the module's handle. */
unsigned int counters_read(struct thread_counters *counters, long command, uint32_t handle,
			   uint64_t now, struct count *counts);

#endif
