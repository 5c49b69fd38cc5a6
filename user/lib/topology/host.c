// SPDX-License-Identifier: MIT
#include "lib/topology/host.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/pmctl.h>
#include <stddef.h>
#include <stdlib.h>
#include <unistd.h>

struct started_driver {
	struct started_driver *next;
	const struct driver *driver;
	max_align_t state[];
};

int host_module(struct host *host)
{
	int fd;

	if (host->backend == PMCTL_BACKEND_PERF || host->sysfs.root[0])
		return -ENOENT;
	if (host->module_probed)
		return host->module_error;
	host->module_probed = true;
	fd = open(PMCTL_IOC_DEVICE, O_RDWR | O_CLOEXEC);
	if (fd >= 0)
		close(fd);
	else if (errno == ENODEV || errno == ENXIO)
		host->module_error = -ENOENT;
	else
		host->module_error = -errno;
	return host->module_error;
}

void *host_driver(struct host *host, const struct driver *driver)
{
	struct started_driver *started;

	for (started = host->drivers; started; started = started->next)
		if (started->driver == driver)
			return started->state;
	started = calloc(1, sizeof(*started) + driver->size);
	if (!started)
		return NULL;
	started->next = host->drivers;
	started->driver = driver;
	host->drivers = started;
	driver->start(started->state);
	return started->state;
}

void host_stop_drivers(struct host *host)
{
	while (host->drivers) {
		struct started_driver *started = host->drivers;

		host->drivers = started->next;
		if (started->driver->stop)
			started->driver->stop(started->state);
		free(started);
	}
}
