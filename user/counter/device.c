// SPDX-License-Identifier: MIT
#include "counter/device.h"

#include <fcntl.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#define KEY_MAX 6144

static int call(int fd, unsigned long request, void *argument)
{
	return ioctl(fd, request, argument) ? -errno : 0;
}

struct pmctl_ioc_counter device_describe(const struct counter_attr *counter,
					 const struct cpumask *enter_cpus)
{
	const uint32_t flags = counter->flags;
	struct pmctl_ioc_counter description = {
		.config = counter->encoding.config[0],
		.config1 = counter->encoding.config[1],
		.config2 = counter->encoding.config[2],
		.cpu = counter->cpu < 0 ? PMCTL_COUNTER_THREAD : counter->cpu,
		.flags = (flags & COUNTER_USER ? PMCTL_COUNTER_USER : 0) |
			 (flags & COUNTER_KERNEL ? PMCTL_COUNTER_KERNEL : 0) |
			 (flags & COUNTER_DESCENDANTS ? PMCTL_COUNTER_DESCENDANTS : 0) |
			 (flags & COUNTER_ROTATE ? PMCTL_COUNTER_ROTATE : 0),
	};

	memcpy(description.pmu, counter->encoding.pmu, sizeof(description.pmu) - 1);
	if ((flags & COUNTER_TASK) && counter->cpu >= 0)
		description.flags |= PMCTL_COUNTER_ON_CPU;
	if (enter_cpus) {
		description.enter_cpus = (uintptr_t)enter_cpus;
		description.enter_cpus_size = sizeof(*enter_cpus);
	}
	return description;
}

/* The module takes the affinity mask for the caller's rights, which are the cpuset's. */
static int open_set(int fd, const struct pmctl_ioc_counter *counters, struct pmctl_ioc_open *set)
{
	struct cpumask affinity;
	bool widened = false;
	int err;

	for (uint32_t i = 0; i < set->nr_counters && !widened; i++)
		if (counters[i].cpu != PMCTL_COUNTER_THREAD &&
		    !(counters[i].flags & PMCTL_COUNTER_ON_CPU))
			widened = !cpumask_widen_affinity(&affinity, NULL);
	err = call(fd, PMCTL_IOC_OPEN, set);
	if (widened)
		cpumask_set_affinity(&affinity);
	return err;
}

int device_open(const struct pmctl_ioc_counter *counters, uint32_t count, uint64_t *account,
		struct pmctl_ioc_reading *readings)
{
	struct pmctl_ioc_open set = {
		.size = sizeof(set),
		.nr_counters = count,
		.counters = (uintptr_t)counters,
		.readings = (uintptr_t)readings,
		.account = *account,
	};
	const int fd = open(PMCTL_IOC_DEVICE, O_RDWR | O_CLOEXEC);
	int err;

	if (fd < 0)
		return -errno;
	err = open_set(fd, counters, &set);
	if (err) {
		close(fd);
		return err;
	}
	*account = set.account;
	return fd;
}

int device_join(int fd, const char *share_key, const char *group, const char *region,
		size_t region_length, uint32_t *handle)
{
	/* The first two keep their NULs, so that no two triples give one key. */
	const size_t job_size = strlen(share_key) + 1;
	const size_t group_length = strnlen(group, 512);
	char key[KEY_MAX], *end;
	struct pmctl_ioc_join join = { .size = sizeof(join), .key = (uintptr_t)key };
	int err;

	if (job_size + group_length + 1 + region_length > sizeof(key))
		return -E2BIG;
	end = mempcpy(mempcpy(key, share_key, job_size), group, group_length);
	*end++ = '\0';
	end = mempcpy(end, region, region_length);
	join.key_size = (uint32_t)(end - key);
	err = call(fd, PMCTL_IOC_JOIN, &join);
	*handle = join.handle;
	return err;
}

static int read_entries(int fd, uint32_t handle, void *entries, uint32_t count)
{
	struct pmctl_ioc_read request = {
		.size = sizeof(request),
		.handle = handle,
		.nr_entries = count,
		.entries = (uintptr_t)entries,
	};

	return call(fd, PMCTL_IOC_READ, &request);
}

int device_read(int fd, struct pmctl_ioc_reading *readings, uint32_t count)
{
	return read_entries(fd, 0, readings, count);
}

int device_read_earnings(int fd, uint32_t handle, struct pmctl_ioc_earning *earnings,
			 uint32_t count)
{
	return read_entries(fd, handle, earnings, count);
}
