// SPDX-License-Identifier: MIT
/*
 * A tool for runtimes with OpenMP's own interface, OMPT, such as LLVM's.
 *
 * Each thread of a team runs an implicit task. A worker is told of that task's end only when it
 * wakes for the next team, so its span ends where it reaches the team's last barrier instead.
 */
#include <dlfcn.h>
#include <errno.h>
#include <pmctl/marker.h>

#include "openmp/site.h"

/* The standard fixes these values and types. gcc has no omp-tools.h. */
enum ompt_callback {
	OMPT_PARALLEL_BEGIN = 3,
	OMPT_TASK_SCHEDULE = 6,
	OMPT_IMPLICIT_TASK = 7,
	OMPT_SYNC_REGION = 23,
};

enum ompt_endpoint {
	OMPT_BEGIN = 1,
	OMPT_END = 2,
};

enum ompt_sync_kind {
	OMPT_BARRIER_IMPLICIT = 2, /* before OpenMP 5.1, a loop's barrier as well as the team's */
	OMPT_BARRIER_IMPLICIT_PARALLEL = 9,
};

#define OMPT_TASK_INITIAL 0x1
#define OMPT_PARALLEL_LEAGUE 0x40000000

struct ompt_tool {
	int (*initialize)(void *(*lookup)(const char *name), int device, uint64_t *data);
	void (*finalize)(uint64_t *data);
	uint64_t data;
};

struct ompt_tool *ompt_start_tool(unsigned int version, const char *runtime);

/*
 * The runtime keeps a word for the tool with each team and task. That of a team or an implicit task
 * is the site's address, and has this bit once the task has reached the last barrier.
 */
#define AT_LAST_BARRIER UINT64_C(1)

static const struct site *site_in(uint64_t word)
{
	return (const struct site *)(uintptr_t)(word & ~AT_LAST_BARRIER);
}

static __attribute__((noinline, cold)) const struct site *site_of_call(const void *call)
{
	const int error = errno;
	struct site site = { .address = call };
	const struct site *kept;

	site_pin_file(call);
	kept = site_add(&site, NULL, call);
	/* A look-up that failed is not the program's error. */
	dlerror();
	errno = error;
	return kept;
}

static void on_parallel_begin(uint64_t *task, const void *frame, uint64_t *team,
			      unsigned int threads, int flags, const void *call)
{
	const struct site *site;

	(void)task;
	(void)frame;
	(void)threads;
	*team = 0;
	if (site_taken_by_gomp || flags & OMPT_PARALLEL_LEAGUE)
		return;
	site = site_find(call);
	*team = (uintptr_t)(site ? site : site_of_call(call));
}

static void on_implicit_task(enum ompt_endpoint endpoint, uint64_t *team, uint64_t *task,
			     unsigned int threads, unsigned int index, int flags)
{
	(void)threads;
	(void)index;
	if (flags & OMPT_TASK_INITIAL)
		return;
	if (endpoint == OMPT_BEGIN) {
		*task = *team;
		if (*task)
			pmctl_region_begin(site_in(*task)->name);
	} else if (*task && !(*task & AT_LAST_BARRIER)) {
		/* A team of one thread has no barrier. */
		pmctl_region_end(site_in(*task)->name);
	}
}

static void on_sync_region(enum ompt_sync_kind kind, enum ompt_endpoint endpoint, uint64_t *team,
			   uint64_t *task, const void *call)
{
	const struct site *site;

	(void)team;
	if (endpoint != OMPT_BEGIN || !*task || *task & AT_LAST_BARRIER)
		return;
	site = site_in(*task);
	/* A loop's barrier has a call of its own. The team's has none, or the site's. */
	if (kind == OMPT_BARRIER_IMPLICIT_PARALLEL ||
	    (kind == OMPT_BARRIER_IMPLICIT && (!call || call == site->address))) {
		pmctl_region_end(site->name);
		*task |= AT_LAST_BARRIER;
	}
}

/* A thread that waits at the last barrier runs the tasks that are left. They are the region's. */
static void on_task_schedule(uint64_t *from, int status, uint64_t *to)
{
	(void)status;
	if (!from || !to)
		return;
	if (*from & AT_LAST_BARRIER)
		pmctl_region_begin(site_in(*from)->name);
	if (*to & AT_LAST_BARRIER)
		pmctl_region_end(site_in(*to)->name);
}

static int tool_initialize(void *(*lookup)(const char *name), int device, uint64_t *data)
{
	int (*const set_callback)(enum ompt_callback, void *) = lookup("ompt_set_callback");

	(void)device;
	(void)data;
	set_callback(OMPT_PARALLEL_BEGIN, on_parallel_begin);
	set_callback(OMPT_IMPLICIT_TASK, on_implicit_task);
	set_callback(OMPT_SYNC_REGION, on_sync_region);
	set_callback(OMPT_TASK_SCHEDULE, on_task_schedule);
	return true;
}

static void tool_finalize(uint64_t *data)
{
	(void)data;
}

struct ompt_tool *ompt_start_tool(unsigned int version, const char *runtime)
{
	static struct ompt_tool tool = { .initialize = tool_initialize, .finalize = tool_finalize };

	(void)version;
	(void)runtime;
	return &tool;
}
