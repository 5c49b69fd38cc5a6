// SPDX-License-Identifier: MIT
#include "counter/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shared/wrap.h"

/* Readings further apart, as in a suspended job, cannot tell whether RAPL has wrapped meanwhile. */
#define RAPL_UNWATCHED_S (2 * POLL_PERIOD_NS / NSEC_PER_SEC)

#ifdef __aarch64__
/* The Arm driver's rdpmc format field. On x86, mapping the event is enough. */
#define USER_READ_CONFIG1 (UINT64_C(1) << 1)
#else
#define USER_READ_CONFIG1 0
#endif

/* Beyond enum counter_flag. */
#define STAYS_OFF (UINT32_C(1) << 31)

static bool is_software(const struct counter_attr *counter, enum perf_sw_ids event)
{
	return counter->encoding.type == PERF_TYPE_SOFTWARE && counter->encoding.config[0] == event;
}

/* These happen only inside the kernel: without that mode they would read as a false zero. */
static bool needs_kernel_mode(const struct counter_attr *counter)
{
	return is_software(counter, PERF_COUNT_SW_CONTEXT_SWITCHES) ||
	       is_software(counter, PERF_COUNT_SW_CPU_MIGRATIONS);
}

static bool ignores_mode(const struct counter_attr *counter)
{
	return is_software(counter, PERF_COUNT_SW_TASK_CLOCK) ||
	       is_software(counter, PERF_COUNT_SW_CPU_CLOCK);
}

static int open_with_flags(const struct counter_attr *counter, uint32_t flags, int leader)
{
	const bool has_mode = flags & (COUNTER_USER | COUNTER_KERNEL);
	const bool cgroup = flags & COUNTER_CGROUP;
	const bool descendants = (flags & COUNTER_DESCENDANTS) && !cgroup;
	const bool from_exec = descendants && !(flags & COUNTER_RUNNING);
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = counter->encoding.type,
		.config = counter->encoding.config[0],
		.config1 = counter->encoding.config[1],
		.config2 = counter->encoding.config[2],
		.read_format = PERF_FORMAT_TOTAL_TIME_ENABLED | PERF_FORMAT_TOTAL_TIME_RUNNING,
		.exclude_user = has_mode && !(flags & COUNTER_USER),
		.exclude_kernel = has_mode && !(flags & COUNTER_KERNEL),
		.exclude_hv = has_mode && !(flags & COUNTER_KERNEL),
		/* An evicted child of a pinned counter freezes both times and looks complete. */
		.pinned = leader < 0 && !descendants && !(flags & COUNTER_ROTATE),
		.inherit = descendants,
		.disabled = from_exec || (flags & STAYS_OFF),
		.enable_on_exec = from_exec,
	};
	long fd;

	if (leader != PERF_ALONE)
		attr.read_format |= PERF_FORMAT_GROUP;
	if ((flags & COUNTER_USER_READ) && attr.type != PERF_TYPE_SOFTWARE)
		attr.config1 |= USER_READ_CONFIG1;
	fd = syscall(SYS_perf_event_open, &attr, flags & COUNTER_TASK ? counter->pid : -1,
		     counter->cpu, leader < 0 ? -1 : leader,
		     PERF_FLAG_FD_CLOEXEC | (cgroup ? PERF_FLAG_PID_CGROUP : 0));
	return fd < 0 ? -errno : (int)fd;
}

int perf_counter_open(const struct counter_attr *counter, int leader, note_set *notes)
{
	const uint32_t flags = counter->flags;
	int fd = open_with_flags(counter, flags, leader);

	if ((fd != -EACCES && fd != -EPERM) || (flags & (COUNTER_USER | COUNTER_KERNEL)) ||
	    !(flags & COUNTER_TASK) || needs_kernel_mode(counter))
		return fd;
	fd = open_with_flags(counter, flags | COUNTER_USER, leader);
	if (fd >= 0 && !ignores_mode(counter))
		*notes |= NOTE(USER_ONLY);
	return fd;
}

int perf_anchor_open(const struct counter_attr *counter)
{
	return open_with_flags(counter, COUNTER_TASK | COUNTER_USER | COUNTER_ROTATE | STAYS_OFF,
			       PERF_ALONE);
}

int perf_counter_read(int fd, struct count *count)
{
	/* More than perf gives, so that a file which dup2() has put here gives itself away. */
	struct count counts[2];
	const ssize_t length = read(fd, counts, sizeof(counts));

	if (length <= 0)
		return length ? -errno : -EBUSY;
	if (length != sizeof(*count)) {
		lseek(fd, -length, SEEK_CUR);
		return -EBADF;
	}
	*count = counts[0];
	return 0;
}

note_set perf_count_advance(struct perf_progress *progress, bool rapl, const struct count *raw,
			    uint64_t *gain)
{
	const uint32_t now_s = (uint32_t)(raw->enabled / NSEC_PER_SEC);
	const bool unwatched = rapl && now_s - progress->read_s > RAPL_UNWATCHED_S;
	const bool was_behind = progress->behind;
	uint64_t range = 0;

	progress->read_s = now_s;
	progress->behind = count_stepped_back(progress->highest, raw->value);
	if (progress->behind && !was_behind && rapl)
		range = rapl_wrap_range(progress->highest, raw->value);
	if (range)
		progress->behind = false;
	*gain = progress->behind ? 0 : raw->value - progress->highest + range;
	if (!progress->behind)
		progress->highest = raw->value;
	progress->stepped_back |= progress->behind;
	progress->unwatched |= unwatched;
	if (progress->behind || was_behind)
		return NOTE(BACKWARDS);
	return unwatched ? NOTE(WRAP) : 0;
}
