// SPDX-License-Identifier: MIT
/* The module backend: one descriptor of /dev/pmctl holds a whole set, and one call reads it. */
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "counter/device.h"
#include "lib/backend/backend.h"

struct module_set {
	int device;
	uint64_t account;
	uint32_t handle; /* of the share key; 0 without shares */
	uint32_t earning_count; /* one for each counter that is bound to a domain */
	struct pmctl_ioc_reading *readings;
	struct pmctl_ioc_earning *earnings;
};

/* A counter's places in those two arrays. */
struct module_counter {
	uint32_t reading;
	uint32_t earning;
};

static int module_open(struct backend_set *set, struct open_counter *counter)
{
	(void)set;
	counter->data = calloc(1, sizeof(struct module_counter));
	return counter->data ? 0 : -ENOMEM;
}

/* A whole run is one region without a name, which lasts as long as the set. */
static int enter_shares(struct backend_set *set)
{
	struct module_set *module = set->data;
	/* ENTER returns the thread counters too; the readings have room for them. */
	struct pmctl_ioc_mark mark = {
		.size = sizeof(mark),
		.nr_tallies = set->count,
		.tallies = (uintptr_t)module->readings,
	};
	const int err = device_join(module->device, set->options->share_key, set->options->group,
				    "", 0, &mark.handle);

	if (err)
		return err;
	if (ioctl(module->device, PMCTL_IOC_ENTER, &mark))
		return -errno;
	module->handle = mark.handle;
	return 0;
}

/* Returns whether statuses have details, which the module of release 1.0.0 does not give. */
static bool open_device(struct backend_set *set, struct pmctl_ioc_counter *descriptions)
{
	struct module_set *module = set->data;

	for (uint32_t i = 0; i < set->count; i++)
		descriptions[i].flags |= PMCTL_COUNTER_DETAILS;
	module->device = device_open(descriptions, set->count, &module->account, module->readings);
	if (module->device != -EINVAL)
		return true;
	for (uint32_t i = 0; i < set->count; i++)
		descriptions[i].flags &= ~PMCTL_COUNTER_DETAILS;
	module->device = device_open(descriptions, set->count, &module->account, module->readings);
	return false;
}

static int module_open_set(struct backend_set *set)
{
	struct module_set *module = calloc(1, sizeof(*module));
	struct pmctl_ioc_counter *descriptions;
	bool detailed;

	if (!module)
		return -ENOMEM;
	set->data = module;
	module->device = -ENOMEM;
	module->readings = calloc(set->count, sizeof(*module->readings));
	module->earnings = calloc(set->count, sizeof(*module->earnings));
	descriptions = calloc(set->count, sizeof(*descriptions));
	if (!module->readings || !module->earnings || !descriptions) {
		free(descriptions);
		return -ENOMEM;
	}

	for (uint32_t i = 0; i < set->count; i++) {
		const struct counter *counter = set->counters[i]->counter;
		struct module_counter *place = set->counters[i]->data;
		const bool bound = !(counter->attr.flags & COUNTER_TASK);

		place->reading = i;
		if (bound)
			place->earning = module->earning_count++;
		/* A marker enters only the domains around the CPU that it runs on. */
		descriptions[i] =
			device_describe(&counter->attr,
					bound && set->options->for_markers ? &counter->cpus : NULL);
	}
	detailed = open_device(set, descriptions);
	free(descriptions);
	if (module->device < 0)
		return module->device;

	for (uint32_t i = 0; i < set->count; i++) {
		const struct pmctl_ioc_reading *reading = &module->readings[i];
		const int error = (int)(reading->status & PMCTL_IOC_STATUS_ERRNO);

		if (detailed ? reading->status & PMCTL_IOC_STATUS_REFUSED : device_refused(reading))
			open_counter_refuse(set->counters[i], error);
		else if (error == EBUSY)
			set->counters[i]->status = PMCTL_STATUS_BUSY;
	}
	if (set->options->share_key && module->earning_count)
		return enter_shares(set);
	return 0;
}

static int module_read_set(struct backend_set *set)
{
	struct module_set *module = set->data;

	if (module->handle) {
		const int err = device_read_earnings(module->device, module->handle,
						     module->earnings, module->earning_count);

		if (err || module->earning_count == set->count)
			return err;
	}
	return device_read(module->device, module->readings, set->count);
}

static bool has_new_gap(const struct open_counter *counter, const struct sample *sample)
{
	const struct count gained = sample->share ?
					    count_since(&sample->view, &counter->last.view) :
					    count_since(&sample->count, &counter->last.count);

	return gained.running < gained.enabled;
}

static int module_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const struct module_counter *place = counter->data;
	const struct module_set *module = set->data;
	uint32_t status;

	sample->share = module->handle && !(counter->counter->attr.flags & COUNTER_TASK);
	if (sample->share) {
		const struct pmctl_ioc_earning *earning = &module->earnings[place->earning];

		sample->count = count_from_tally(&earning->share);
		sample->view = count_from_tally(&earning->view);
		status = earning->status;
	} else {
		const struct pmctl_ioc_reading *reading = &module->readings[place->reading];

		sample->count = count_from_tally(&reading->tally);
		status = reading->status;
	}
	if ((status & PMCTL_IOC_STATUS_ERRNO) == EBUSY)
		sample->notes = NOTE(NO_SLOT);
	sample->offline = (status & PMCTL_IOC_STATUS_ERRNO) == ENODEV;
	/* The bit stays set for good, so it explains only a gap that there is. */
	if ((status & PMCTL_IOC_STATUS_STEPPED_BACK) && has_new_gap(counter, sample))
		sample->gap = NOTE(BACKWARDS);
	return 0;
}

static void module_close_set(struct backend_set *set)
{
	struct module_set *module = set->data;

	if (module->device >= 0)
		close(module->device);
	free(module->earnings);
	free(module->readings);
	free(module);
}

int module_set_device(const struct backend_set *set)
{
	const struct module_set *module = set->data;

	return module->device;
}

uint64_t module_set_account(const struct backend_set *set)
{
	const struct module_set *module = set->data;

	return module->account;
}

uint32_t module_set_earning_count(const struct backend_set *set)
{
	const struct module_set *module = set->data;

	return module->earning_count;
}

uint32_t module_counter_earning(const struct open_counter *counter)
{
	const struct module_counter *place = counter->data;

	return place->earning;
}

const struct backend_ops module_backend = {
	.name = "module",
	.denied = NOTE(POLICY),
	.open = module_open,
	.open_set = module_open_set,
	.read_set = module_read_set,
	.read = module_read,
	.close_set = module_close_set,
};
