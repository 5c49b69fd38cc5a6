// SPDX-License-Identifier: MIT
/* LIKWID's C functions, with their return codes. */
#include <likwid.h>
#include <limits.h>
#include <pmctl/marker.h>
#include <sched.h>
#include <stdbool.h>

#include "common/cpumask.h"
#include "shm/atomic.h"

enum {
	STATE_UNKNOWN,
	STATE_ACTIVE,
	STATE_INACTIVE
};

static int state;
static bool has_regions;

void likwid_markerInit(void)
{
	store_relaxed(state, pmctl_marker_init() ? STATE_ACTIVE : STATE_INACTIVE);
}

static bool active(void)
{
	if (load_relaxed(state) == STATE_UNKNOWN)
		likwid_markerInit();
	return load_relaxed(state) == STATE_ACTIVE;
}

void likwid_markerThreadInit(void)
{
	if (active())
		pmctl_marker_init();
}

void likwid_markerClose(void)
{
	store_relaxed(state, STATE_INACTIVE);
}

void likwid_markerNextGroup(void)
{
	if (active())
		pmctl_marker_next_group();
}

static int region_made(void)
{
	if (!load_relaxed(has_regions))
		store_relaxed(has_regions, true);
	return 0;
}

int likwid_markerRegisterRegion(const char *tag)
{
	return active() && !pmctl_region_register(tag) ? region_made() : -EFAULT;
}

int likwid_markerStartRegion(const char *tag)
{
	return active() && !pmctl_region_begin(tag) ? region_made() : -EFAULT;
}

int likwid_markerStopRegion(const char *tag)
{
	return active() && !pmctl_region_end(tag) ? 0 : -EFAULT;
}

int likwid_markerResetRegion(const char *tag)
{
	return active() && !pmctl_region_reset(tag) ? 0 : -EFAULT;
}

void likwid_markerGetRegion(const char *tag, int *nr_events, double *events, double *time,
			    int *count)
{
	/* Programs share these between threads, so each is read or written just once. */
	const int room = nr_events ? load_relaxed(*nr_events) : 0;
	const int capacity = room > 0 && events ? room : 0;
	double seconds = 0;
	uint64_t calls = 0;
	int written = 0;

	if (active())
		written = pmctl_region_read(tag, events, (size_t)capacity, &seconds, &calls);
	if (written > capacity)
		written = capacity;
	if (nr_events)
		store_relaxed(*nr_events, written > 0 ? written : 0);
	if (time)
		*time = seconds;
	if (count)
		*count = calls < INT_MAX ? (int)calls : INT_MAX;
}

int likwid_markerWriteFile(const char *path)
{
	if (!path || !active() || !load_relaxed(has_regions))
		return -EFAULT;
	return pmctl_marker_snapshot(path);
}

int likwid_getProcessorId(void)
{
	return sched_getcpu();
}

int likwid_pinThread(int cpu)
{
	struct cpumask mask = { 0 };

	cpumask_add(&mask, cpu);
	return !sched_setaffinity(0, sizeof(mask), (const cpu_set_t *)&mask);
}

/* This binds the caller and the threads that it starts from now on. */
int likwid_pinProcess(int cpu)
{
	return likwid_pinThread(cpu);
}
