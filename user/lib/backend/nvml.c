// SPDX-License-Identifier: MIT
/* The nvml backend: the energy of the job's NVIDIA GPUs, from the driver's own library. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/backend/gpu.h"
#include "lib/base/library.h"

#define LIBRARY "libnvidia-ml.so.1"
#define NVML_TEXT_MAX 96

enum nvml_result {
	NVML_SUCCESS = 0,
	NVML_ERROR_NOT_SUPPORTED = 3,
	NVML_ERROR_NO_PERMISSION = 4,
};

typedef int (*nvml_text_fn)(void *device, char *text, unsigned int size);

struct nvml {
	int (*init)(void);
	int (*shutdown)(void);
	int (*device_count)(unsigned int *count);
	int (*device)(unsigned int index, void **device);
	int (*energy)(void *device, unsigned long long *millijoules);
	/* These may be NULL. */
	nvml_text_fn uuid, model;
	int (*device_by_uuid)(const char *uuid, void **device);
	int (*mig_parent)(void *slice, void **device);

	bool initialised;
	bool order_uncertain; /* CUDA may mean other GPUs by the numbers that the job was given */
	struct gpu_list own;
};

static void nvml_text(nvml_text_fn get, void *device, char *text, size_t size)
{
	char whole[NVML_TEXT_MAX];

	if (!get || get(device, whole, sizeof(whole)) != NVML_SUCCESS)
		whole[0] = '\0';
	snprintf(text, size, "%.*s", (int)size - 1, whole);
}

/* A MIG slice has no energy of its own. Older drivers call it MIG-GPU-UUID/INSTANCE/INSTANCE. */
static void nvml_parent_of(char name[UUID_MAX], void *data)
{
	const struct nvml *nvml = data;
	void *slice, *device;

	if (!strncmp(name, "MIG-GPU-", strlen("MIG-GPU-"))) {
		name[strcspn(name, "/")] = '\0';
		memmove(name, name + strlen("MIG-"), strlen(name) - strlen("MIG-") + 1);
	} else if (!strncmp(name, "MIG-", strlen("MIG-")) && nvml->device_by_uuid &&
		   nvml->mig_parent && nvml->device_by_uuid(name, &slice) == NVML_SUCCESS &&
		   nvml->mig_parent(slice, &device) == NVML_SUCCESS) {
		nvml_text(nvml->uuid, device, name, UUID_MAX);
	}
}

static void nvml_find_own(struct nvml *nvml, unsigned int count)
{
	const char *order = getenv("CUDA_DEVICE_ORDER");
	char first_model[NVML_TEXT_MAX], model[NVML_TEXT_MAX];
	struct gpu_list *own = &nvml->own;
	bool models_differ = false;
	uint32_t usable;

	for (unsigned int i = 0; i < count && own->count < GPUS_MAX; i++) {
		struct gpu *gpu = &own->gpus[own->count];
		void *device;
		const int result = nvml->device(i, &device);

		/* It lies outside the job's device cgroup. */
		if (result == NVML_ERROR_NO_PERMISSION)
			continue;
		gpu->index = i;
		model[0] = '\0';
		if (result == NVML_SUCCESS) {
			nvml_text(nvml->uuid, device, gpu->uuid, sizeof(gpu->uuid));
			nvml_text(nvml->model, device, model, sizeof(model));
		}
		if (!own->count++)
			memcpy(first_model, model, sizeof(model));
		models_differ |= strcmp(first_model, model) != 0;
	}
	snprintf(own->problem, sizeof(own->problem), "NVML finds no GPU%s",
		 count ? " that this job may use" : "");
	usable = own->count;
	gpu_list_restrict(own, "CUDA_VISIBLE_DEVICES", nvml_parent_of, nvml);

	/* NVML numbers by PCI address. CUDA puts the fastest first, and only then does the same. */
	nvml->order_uncertain = own->chosen_by_number && own->count < usable && models_differ &&
				!(order && !strcmp(order, "PCI_BUS_ID"));
}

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
	const struct library_symbol optional[] = {
		{ "nvmlDeviceGetUUID", &nvml->uuid },
		{ "nvmlDeviceGetName", &nvml->model },
		{ "nvmlDeviceGetHandleByUUID", &nvml->device_by_uuid },
		{ "nvmlDeviceGetDeviceHandleFromMigDeviceHandle", &nvml->mig_parent },
	};
	char ignored[LIBRARY_PROBLEM_MAX];
	unsigned int count;
	int result;

	if (!library_load(LIBRARY, symbols, ARRAY_SIZE(symbols), nvml->own.problem))
		return;
	for (size_t i = 0; i < ARRAY_SIZE(optional); i++)
		library_load(LIBRARY, &optional[i], 1, ignored);
	result = nvml->init();
	nvml->initialised = result == NVML_SUCCESS;
	if (nvml->initialised)
		result = nvml->device_count(&count);
	if (result == NVML_SUCCESS)
		nvml_find_own(nvml, count);
	else
		snprintf(nvml->own.problem, sizeof(nvml->own.problem),
			 "NVML does not start (its error %d); does nvidia-smi work?", result);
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

int32_t nvml_index_of(struct host *host, const char *uuid)
{
	const struct nvml *nvml = host_driver(host, &nvml_driver);

	for (uint32_t i = 0; nvml && i < nvml->own.count; i++)
		if (!strcmp(nvml->own.gpus[i].uuid, uuid))
			return (int32_t)nvml->own.gpus[i].index;
	return -1;
}

static int nvml_find_instance(struct host *host, const struct backend_event *event, uint32_t index,
			      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX])
{
	const struct nvml *nvml = host_driver(host, &nvml_driver);

	(void)event;
	return nvml ? gpu_list_instance(&nvml->own, "nvml", index, instance, problem) : -ENOMEM;
}

static int nvml_sample(struct host *host, const struct counter *counter, struct sample *sample)
{
	const struct nvml *nvml = host_driver(host, &nvml_driver);
	unsigned long long millijoules = 0;
	void *device;
	int result;

	if (!nvml || !nvml->own.count)
		return -ENODEV;
	result = nvml->device((unsigned int)counter->attr.encoding.config[0], &device);
	if (result == NVML_SUCCESS)
		result = nvml->energy(device, &millijoules);
	if (result == NVML_ERROR_NOT_SUPPORTED)
		return -EOPNOTSUPP;
	if (result == NVML_ERROR_NO_PERMISSION)
		return -EACCES;
	if (result != NVML_SUCCESS)
		return -EIO;
	sample->count.value = millijoules;
	return 0;
}

static int nvml_open(struct backend_set *set, struct open_counter *counter)
{
	const struct nvml *nvml = host_driver(set->host, &nvml_driver);
	struct sample sample;

	counter->update_ns = GPU_ENERGY_PERIOD_NS;
	if (nvml && nvml->order_uncertain)
		counter->estimated = NOTE(GPU_ORDER);
	return nvml_sample(set->host, counter->counter, &sample);
}

static int nvml_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	return nvml_sample(set->host, counter->counter, sample) ? -EIO : 0;
}

extern const struct backend_ops nvml_backend;
const struct backend_ops nvml_backend = {
	.name = "nvml",
	.denied = NOTE(NO_GPU),
	.open = nvml_open,
	.read = nvml_read,
	.events = gpu_energy_events,
	.description = "The energy of NVIDIA GPUs",
	.absent = NOTE(NO_GPU),
	.find_instance = nvml_find_instance,
};
