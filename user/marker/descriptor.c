// SPDX-License-Identifier: MIT
#include "marker/descriptor.h"

#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <sys/resource.h>
#include <unistd.h>

#include "marker/machine.h"
#include "shm/atomic.h"

/* The program keeps this many low numbers to itself, or half of its limit if that is less. */
#define PROGRAM_SHARE 1024
/* The kernel's default for fs.nr_open. */
#define DESCRIPTOR_LIMIT (1 << 20)

/* Less than any system call that makes a descriptor. */
#define OPEN_MIN_NS 100
/* Ours are told by the signal that they would raise with O_ASYNC, which they never have. */
#define TAG_SIGNAL 61

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static uint64_t kept[DESCRIPTOR_LIMIT / 64];
static int highest;
static int lowest = PROGRAM_SHARE;

static uint64_t bit_of(int fd)
{
	return UINT64_C(1) << (fd % 64);
}

/*
 * If the kernel offers a number that is still kept, the program has closed it. Its owner must
 * learn that from EBADF, and not read somebody else's counter.
 */
static int copy_above(int fd, rlim_t floor)
{
	while (floor < DESCRIPTOR_LIMIT) {
		const int copy = fcntl(fd, F_DUPFD_CLOEXEC, (int)floor);

		if (copy < 0)
			break;
		if (copy < DESCRIPTOR_LIMIT && !(kept[copy / 64] & bit_of(copy)))
			return copy;
		close(copy);
		floor = (rlim_t)copy + 1;
	}
	return -EMFILE;
}

/* Thousands of threads need more than the usual soft limit, which binds only new descriptors. */
static int copy_beyond_limit(int fd, const struct rlimit *limit)
{
	const struct rlimit raised = { limit->rlim_max, limit->rlim_max };
	int copy;

	if (limit->rlim_cur == limit->rlim_max || setrlimit(RLIMIT_NOFILE, &raised))
		return -EMFILE;
	copy = copy_above(fd, limit->rlim_cur);
	setrlimit(RLIMIT_NOFILE, limit);
	return copy;
}

static int move_high(int fd)
{
	struct rlimit limit = { 0 };
	rlim_t half;
	int copy;

	getrlimit(RLIMIT_NOFILE, &limit);
	half = limit.rlim_cur / 2;
	copy = copy_above(fd, half < PROGRAM_SHARE ? half : PROGRAM_SHARE);
	if (copy < 0)
		copy = copy_beyond_limit(fd, &limit);
	if (copy >= 0) {
		kept[copy / 64] |= bit_of(copy);
		fcntl(copy, F_SETSIG, TAG_SIGNAL);
		if (copy > highest)
			highest = copy;
		if (copy < lowest)
			store_relaxed(lowest, copy);
	}
	close(fd);
	return copy;
}

void descriptor_expect(void)
{
	pthread_mutex_lock(&lock);
}

int descriptor_keep(int fd)
{
	if (fd >= 0)
		fd = move_high(fd);
	pthread_mutex_unlock(&lock);
	return fd;
}

void descriptor_drop(int fd)
{
	if (fd >= 0)
		close(fd);
	pthread_mutex_unlock(&lock);
}

bool descriptor_is_ours(int fd)
{
	return system_call(SYS_fcntl, fd, F_GETSIG, 0) == TAG_SIGNAL;
}

uint64_t descriptors_safe_ns(void)
{
	return (uint64_t)load_relaxed(lowest) * OPEN_MIN_NS;
}

static void release(int fd)
{
	if (descriptor_is_ours(fd))
		close(fd);
	kept[fd / 64] &= ~bit_of(fd);
}

void descriptor_close(int fd)
{
	if (fd < 0)
		return;
	pthread_mutex_lock(&lock);
	release(fd);
	pthread_mutex_unlock(&lock);
}

void descriptors_before_fork(void)
{
	pthread_mutex_lock(&lock);
}

void descriptors_in_parent(void)
{
	pthread_mutex_unlock(&lock);
}

void descriptors_in_child(void)
{
	for (int fd = 0; fd <= highest; fd++)
		if (kept[fd / 64] & bit_of(fd))
			release(fd);
	pthread_mutex_init(&lock, NULL);
}
