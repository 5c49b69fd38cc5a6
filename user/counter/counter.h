/* SPDX-License-Identifier: MIT */
/* The description of one counter, and what reading it gives. */
#ifndef PMCTL_COUNTER_COUNTER_H
#define PMCTL_COUNTER_COUNTER_H

#include <pmctl/pmctl.h>
#include <stdint.h>
#include <string.h>

#include "common/base.h"
#include "counter/note.h"
#include "common/cpumask.h"

/* The kernel loses RAPL counts if a busy package goes unread for much longer than this. */
#define POLL_PERIOD_NS (30 * NSEC_PER_SEC)

/* A thread's view of its CMG is taken at face value from this coverage on. */
#define FULL_VIEW 0.99

#define PMU_NAME_MAX 64
#define COUNTER_PATH_MAX 192

/* The first seven are part of the markers' shared memory. */
enum counter_flag {
	/* With neither mode, no exclude bit is set, as uncore PMUs require. */
	COUNTER_USER = 1 << 0,
	COUNTER_KERNEL = 1 << 1,
	/* Follows the opening thread. Without it, the counter is bound to its CPU. */
	COUNTER_TASK = 1 << 2,
	/* With COUNTER_TASK: counts the thread's descendants instead, from their exec on. */
	COUNTER_DESCENDANTS = 1 << 3,
	/* Not pinned: the kernel may multiplex it, and the times tell. */
	COUNTER_ROTATE = 1 << 4,
	/* Asks for user-mode reads. */
	COUNTER_USER_READ = 1 << 5,
	/* The module would count it, but the device is closed to this user. */
	COUNTER_MODULE_DENIED = 1 << 6,
	/* With COUNTER_DESCENDANTS: the thread itself counts too, and from now on. */
	COUNTER_RUNNING = 1 << 7,
	/* With COUNTER_TASK and a CPU: counts a cgroup's threads there. */
	COUNTER_CGROUP = 1 << 8,
};

/* What the hardware needs to know. */
struct encoding {
	/* The sysfs name, or "software", "hardware" or "hw_cache" for perf's generic types. */
	char pmu[PMU_NAME_MAX];
	uint32_t type;
	uint64_t config[3];
	char path[COUNTER_PATH_MAX]; /* of a counter that is a file */
	uint64_t range; /* the value at which that wraps */
	char uuid[48]; /* of a device, whose id may differ from one process to the next; or empty */
};

static inline bool encodings_equal(const struct encoding *a, const struct encoding *b)
{
	return !memcmp(a->config, b->config, sizeof(a->config)) && a->type == b->type &&
	       !strcmp(a->pmu, b->pmu) && !strcmp(a->path, b->path);
}

/* What opening a counter takes, much like perf_event_attr. */
struct counter_attr {
	struct encoding encoding;
	uint32_t flags;
	/* Where it is bound. A COUNTER_TASK counter with a CPU counts only while on that one. */
	int32_t cpu;
	/* COUNTER_TASK: the thread, or 0 for the caller. COUNTER_CGROUP: its directory's descriptor. */
	int32_t pid;
};

/* Raw counts and nanoseconds. They only grow; callers subtract. */
struct count {
	uint64_t value;
	uint64_t enabled;
	uint64_t running;
};

static inline void count_add(struct count *sum, const struct count *more)
{
	sum->value += more->value;
	sum->enabled += more->enabled;
	sum->running += more->running;
}

/*
 * A thread event may be split over CPUs or kinds of core. A part does not run while the
 * thread is elsewhere, and that is no lost time: only what all parts together missed is.
 */
static inline void count_add_part(struct count *whole, const struct count *part)
{
	whole->value += part->value;
	whole->running += part->running;
	if (part->enabled > whole->enabled)
		whole->enabled = part->enabled;
}

/* The parts are read one after another, so their times differ a little. */
static inline bool count_parts_complete(const struct count *whole)
{
	return (double)whole->running >= 0.99 * (double)whole->enabled;
}

/* Makes a part's coverage that of the whole. */
static inline void count_cover_like(struct count *part, const struct count *whole)
{
	if (whole->running)
		part->enabled =
			(uint64_t)((long double)part->running * whole->enabled / whole->running);
}

static inline struct count count_since(const struct count *now, const struct count *base)
{
	return (struct count){ now->value - base->value, now->enabled - base->enabled,
			       now->running - base->running };
}

static inline bool status_has_value(enum pmctl_status status)
{
	return status < PMCTL_STATUS_UNDEFINED;
}

static inline enum pmctl_status status_worst(enum pmctl_status a, enum pmctl_status b)
{
	return a > b ? a : b;
}

/* The status for an errno from this counter. Adds the cause, which may be denied, to *notes. */
enum pmctl_status counter_refusal(const struct counter_attr *attr, note_set denied, int error,
				  note_set *notes);

#endif
