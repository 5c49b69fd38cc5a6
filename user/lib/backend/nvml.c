// SPDX-License-Identifier: MIT
/* The nvml backend: the energy of NVIDIA GPUs, from the driver's own library. */
#include <errno.h>
#include <stdio.h>

#include "lib/backend/backend.h"
#include "lib/base/library.h"

enum nvml_result {
	NVML_SUCCESS = 0,
	NVML_ERROR_NOT_SUPPORTED = 3,
	NVML_ERROR_NO_PERMISSION = 4,
};

struct nvml {
	int (*init)(void);
	int (*shutdown)(void);
	int (*device_count)(unsigned int *count);
	int (*device)(unsigned int index, void **device);
	int (*energy)(void *device, unsigned long long *millijoules);
	bool initialised;
	unsigned int count;
	char problem[LIBRARY_PROBLEM_MAX]; /* why count is 0 */
};

static void nvml_start(void *state)
{
	struct nvml *nvml = state;
	const struct library_symbol symbols[] = {
		{ "nvmlInit_v2", &nvml->init },
		{ "nvmlShutdown", &nvml->shutdown },
		{ "nvmlDeviceGetCount_v2", &nvml->device_count },
		{ "nvmlDeviceGetHandleByIndex_v2", &nvml->device },
		{ "nvmlDeviceGetTotalEnergyConsumption", &nvml->energy },
	};
	int result;

	if (!library_load("libnvidia-ml.so.1", symbols, ARRAY_SIZE(symbols), nvml->problem))
		return;
	result = nvml->init();
	nvml->initialised = result == NVML_SUCCESS;
	if (nvml->initialised)
		result = nvml->device_count(&nvml->count);
	if (result != NVML_SUCCESS) {
		nvml->count = 0;
		snprintf(nvml->problem, sizeof(nvml->problem),
			 "NVML does not start (its error %d); does nvidia-smi work?", result);
	} else if (!nvml->count) {
		snprintf(nvml->problem, sizeof(nvml->problem), "NVML finds no GPU");
	}
}

static void nvml_stop(void *state)
{
	const struct nvml *nvml = state;

	/* NVML counts its users, so this leaves the program's own use alone. */
	if (nvml->initialised)
		nvml->shutdown();
}

static const struct driver nvml_driver = {
	.size = sizeof(struct nvml),
	.start = nvml_start,
	.stop = nvml_stop,
};

static int nvml_find_instance(struct host *host, const struct backend_event *event, uint32_t index,
			      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX])
{
	const struct nvml *nvml = host_driver(host, &nvml_driver);

	(void)event;
	if (!nvml)
		return -ENOMEM;
	if (index >= nvml->count) {
		snprintf(problem, BACKEND_PROBLEM_MAX, "%s", nvml->problem);
		return 0;
	}
	*instance = (struct backend_instance){
		.id = (int32_t)index,
		.encoding = { .pmu = "nvml", .config = { index } },
	};
	return 1;
}

static int read_energy(struct host *host, const struct counter *counter, uint64_t *millijoules)
{
	const struct nvml *nvml = host_driver(host, &nvml_driver);
	const uint64_t index = counter->attr.encoding.config[0];
	unsigned long long energy = 0;
	void *handle;
	int result;

	if (!nvml || index >= nvml->count)
		return -ENODEV;
	result = nvml->device((unsigned int)index, &handle);
	if (result == NVML_SUCCESS)
		result = nvml->energy(handle, &energy);
	switch (result) {
	case NVML_SUCCESS:
		*millijoules = energy;
		return 0;
	case NVML_ERROR_NOT_SUPPORTED:
		return -EOPNOTSUPP;
	case NVML_ERROR_NO_PERMISSION:
		return -EACCES;
	default:
		return -EIO;
	}
}

static int nvml_open(struct backend_set *set, struct open_counter *counter)
{
	uint64_t millijoules;

	return read_energy(set->host, counter->counter, &millijoules);
}

static int nvml_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	return read_energy(set->host, counter->counter, &sample->count.value) ? -EIO : 0;
}

static const struct backend_event nvml_events[] = {
	{ "GPU_ENERGY", PMCTL_SCOPE_DEVICE, "0.001 J", "",
	  "Energy of an NVIDIA GPU board, whoever uses it" },
	{ 0 },
};

extern const struct backend_ops nvml_backend;
const struct backend_ops nvml_backend = {
	.name = "nvml",
	.denied = NOTE(NO_GPU),
	.open = nvml_open,
	.read = nvml_read,
	.events = nvml_events,
	.description = "The energy of NVIDIA GPUs",
	.absent = NOTE(NO_GPU),
	.find_instance = nvml_find_instance,
};
