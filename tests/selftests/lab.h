/* SPDX-License-Identifier: MIT */
/*
 * The module and the simulated machine, for tests in a guest. On every such machine CPUs 0-3 are
 * one shared domain and CPUs 4-7 another. A helper that cannot do its job ends the process.
 */
#ifndef SELFTESTS_LAB_H
#define SELFTESTS_LAB_H

#ifndef _GNU_SOURCE
#define _GNU_SOURCE
#endif

#include <errno.h>
#include <fcntl.h>
#include <sched.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <linux/perf_event.h>
#include <linux/pmctl.h>

#define MEMBER 1000
#define OUTSIDER 1001
#define COLLEAGUE 1002
#define PMCTL_GROUP 900
#define LAB_CPUS 8
#define THREAD PMCTL_COUNTER_THREAD
#define SIM "/sys/kernel/debug/pmctl_sim/"
#define SIM_ADD SIM "add"
#define PARAMETERS "/sys/module/pmctl/parameters/"

#ifdef __aarch64__
#define CORE_PMU "armv8_pmuv3_0"
#define CYCLES 0x11
#define SHARED_PMU CORE_PMU
#define SHARED_EVENT 0x3e0
#define SHARED_SCOPE PMCTL_DOMAIN_CMG
#else
#define CORE_PMU "cpu"
#define CYCLES 0x3c
#define SHARED_PMU "power"
#define SHARED_EVENT 2
#define SHARED_SCOPE PMCTL_DOMAIN_PACKAGE
#endif

#define must(condition) must_hold(condition, #condition, __FILE__, __LINE__)

static inline void must_hold(bool holds, const char *text, const char *file, int line)
{
	if (holds)
		return;
	fprintf(stderr, "# %s:%d: %s (errno: %s)\n", file, line, text, strerror(errno));
	abort();
}

static inline bool try_write_file(const char *path, const char *text)
{
	int fd = open(path, O_WRONLY | O_CLOEXEC);
	bool done = fd >= 0 && write(fd, text, strlen(text)) == (ssize_t)strlen(text);

	if (fd >= 0)
		close(fd);
	return done;
}

static inline void write_file(const char *path, const char *text)
{
	must(try_write_file(path, text));
}

/* Root stays the saved user, so a test can go back and forth. No capability is left in effect. */
static inline void become(uid_t uid)
{
	must(!seteuid(0));
	must(!setegid(uid == MEMBER || uid == COLLEAGUE ? PMCTL_GROUP : uid));
	must(!seteuid(uid));
}

static inline void write_as_root(const char *path, const char *text)
{
	uid_t user = geteuid();

	become(0);
	write_file(path, text);
	become(user);
}

static inline void set_online(int cpu, bool online)
{
	char path[64];

	snprintf(path, sizeof(path), "/sys/devices/system/cpu/cpu%d/online", cpu);
	write_as_root(path, online ? "1" : "0");
}

static inline cpu_set_t cpu_range(int first, int last)
{
	cpu_set_t cpus;

	CPU_ZERO(&cpus);
	while (first <= last)
		CPU_SET(first++, &cpus);
	return cpus;
}

static inline void run_on(int first, int last)
{
	cpu_set_t cpus = cpu_range(first, last);

	must(!sched_setaffinity(0, sizeof(cpus), &cpus));
}

static inline void wait_for_success(pid_t child)
{
	int status;

	must(child > 0 && waitpid(child, &status, 0) == child && !status);
}

static inline struct pmctl_ioc_counter counter(const char *pmu, uint64_t config, int cpu)
{
	struct pmctl_ioc_counter spec = { .config = config, .cpu = cpu };

	snprintf(spec.pmu, sizeof(spec.pmu), "%s", pmu);
	return spec;
}

/* The events for 0 to 63 differ, count for one core, and fit any general counter. */
static inline struct pmctl_ioc_counter core_counter(unsigned int which, int cpu)
{
	return counter(CORE_PMU, (0x10 + which) << 8 | 0xc4, cpu);
}

static inline struct pmctl_ioc_counter shared_counter(int cpu)
{
	return counter(SHARED_PMU, SHARED_EVENT, cpu);
}

static inline struct pmctl_ioc_counter with_flags(struct pmctl_ioc_counter spec, uint32_t flags)
{
	spec.flags = flags;
	return spec;
}

/* Makes the event happen @count times on the CPU of @spec. */
static inline void simulate(struct pmctl_ioc_counter spec, uint64_t count)
{
	char line[128];

	snprintf(line, sizeof(line), "%s %#llx %d %ju\n", spec.pmu, spec.config, spec.cpu,
		 (uintmax_t)count);
	write_file(SIM_ADD, line);
}

static inline int open_device(void)
{
	int fd = open(PMCTL_IOC_DEVICE, O_RDONLY | O_CLOEXEC);

	must(fd >= 0);
	return fd;
}

/* This and the other try_ functions return 0 or the errno. */
static inline int try_call(int fd, unsigned long call, void *argument)
{
	return ioctl(fd, call, argument) ? errno : 0;
}

static inline struct pmctl_ioc_open open_request(const struct pmctl_ioc_counter *specs, uint32_t nr)
{
	return (struct pmctl_ioc_open){
		.size = sizeof(struct pmctl_ioc_open),
		.nr_counters = nr,
		.counters = (uintptr_t)specs,
	};
}

static inline int try_open(int fd, const struct pmctl_ioc_counter *specs, uint32_t nr,
			   uint64_t *account)
{
	struct pmctl_ioc_open request = open_request(specs, nr);
	int err;

	request.account = account ? *account : 0;
	err = try_call(fd, PMCTL_IOC_OPEN, &request);
	if (account && !err)
		*account = request.account;
	return err;
}

static inline int open_account(const struct pmctl_ioc_counter *specs, uint32_t nr,
			       uint64_t *account)
{
	int fd = open_device();

	must(!try_open(fd, specs, nr, account));
	return fd;
}

static inline int open_one(struct pmctl_ioc_counter spec)
{
	return open_account(&spec, 1, NULL);
}

static inline int attach(uint64_t account)
{
	return open_account(NULL, 0, &account);
}

static inline int try_read(int fd, uint32_t handle, void *entries, uint32_t room)
{
	struct pmctl_ioc_read request = {
		.size = sizeof(request),
		.handle = handle,
		.nr_entries = room,
		.entries = (uintptr_t)entries,
	};

	return try_call(fd, PMCTL_IOC_READ, &request);
}

static inline struct pmctl_ioc_reading read_one(int fd)
{
	struct pmctl_ioc_reading reading = {};

	must(!try_read(fd, 0, &reading, 1));
	return reading;
}

static inline struct pmctl_ioc_earning earned(int fd, uint32_t handle)
{
	struct pmctl_ioc_earning earning = {};

	must(!try_read(fd, handle, &earning, 1));
	return earning;
}

/* The status that one counter gets from a new descriptor. */
static inline int status_of(struct pmctl_ioc_counter spec)
{
	int fd = open_one(spec);
	int status = (int)read_one(fd).status;

	close(fd);
	return status;
}

static inline uint64_t gap(struct pmctl_ioc_tally tally)
{
	return tally.enabled - tally.running;
}

static inline int try_join(int fd, const void *key, size_t size, uint32_t *handle)
{
	struct pmctl_ioc_join request = {
		.size = sizeof(request),
		.key_size = size,
		.key = (uintptr_t)key,
	};
	int err = try_call(fd, PMCTL_IOC_JOIN, &request);

	*handle = request.handle;
	return err;
}

static inline uint32_t join(int fd, const char *key)
{
	uint32_t handle;

	must(!try_join(fd, key, strlen(key), &handle));
	return handle;
}

static inline int try_mark(int fd, unsigned long call, uint32_t handle,
			   struct pmctl_ioc_tally *tallies, uint32_t room)
{
	struct pmctl_ioc_mark request = {
		.size = sizeof(request),
		.handle = handle,
		.nr_tallies = room,
		.tallies = (uintptr_t)tallies,
	};

	return try_call(fd, call, &request);
}

static inline void enter(int fd, uint32_t handle)
{
	must(!try_mark(fd, PMCTL_IOC_ENTER, handle, NULL, 0));
}

static inline void leave(int fd, uint32_t handle)
{
	must(!try_mark(fd, PMCTL_IOC_LEAVE, handle, NULL, 0));
}

/* The marker's reading of a set that has one thread counter. */
static inline struct pmctl_ioc_tally mark_one(int fd)
{
	struct pmctl_ioc_tally tally = {};

	must(!try_mark(fd, PMCTL_IOC_ENTER, 0, &tally, 1));
	return tally;
}

#endif /* SELFTESTS_LAB_H */
