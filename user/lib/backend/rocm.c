// SPDX-License-Identifier: MIT
/* The rocm backend: the energy of the job's AMD GPUs, from ROCm's librocm_smi64. */
#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/backend/gpu.h"
#include "lib/base/library.h"

/* The compute driver's nodes: CPUs and GPUs, in the order in which the runtime numbers them. */
#define KFD_NODES "/sys/class/kfd/kfd/topology/nodes"
#define PROPERTIES_MAX 4096

enum rsmi_status {
	RSMI_SUCCESS = 0,
	RSMI_NOT_SUPPORTED = 2,
	RSMI_PERMISSION = 4,
};

struct rocm {
	int (*init)(uint64_t flags);
	int (*shut_down)(void);
	int (*device_count)(uint32_t *count);
	int (*pci_address)(uint32_t index, uint64_t *address);
	int (*energy)(uint32_t index, uint64_t *count, float *microjoules_per_count, uint64_t *ns);
	bool initialised;
	struct gpu_list own;
};

/* The number of a line "NAME NUMBER", or 0. The text begins with a newline. */
static uint64_t kfd_property(const char *properties, const char *name)
{
	const char *line;
	char key[32];

	snprintf(key, sizeof(key), "\n%s ", name);
	line = strstr(properties, key);
	return line ? strtoull(line + strlen(key), NULL, 10) : 0;
}

/*
 * A device cgroup refuses another job's GPU with EPERM, and a container lacks its file. EACCES
 * only means that this user cannot compute on it, as a monitor need not.
 */
static bool render_node_is_withheld(uint64_t minor)
{
	char path[64];

	snprintf(path, sizeof(path), "/dev/dri/renderD%" PRIu64, minor);
	if (!faccessat(AT_FDCWD, path, R_OK, 0))
		return false;
	return errno == EPERM || (errno == ENOENT && !access("/dev/kfd", F_OK));
}

static void rocm_add_node(struct rocm *rocm, uint32_t device_count, const char *properties)
{
	const uint64_t domain = kfd_property(properties, "domain");
	const uint64_t location = kfd_property(properties, "location_id");
	const uint64_t unique_id = kfd_property(properties, "unique_id");
	struct gpu_list *own = &rocm->own;

	for (uint32_t i = 0; i < device_count && own->count < GPUS_MAX; i++) {
		struct gpu *gpu = &own->gpus[own->count];
		uint64_t address;

		/* Newer libraries keep a partition's number between the two. */
		if (rocm->pci_address(i, &address) != RSMI_SUCCESS || address >> 32 != domain ||
		    (address & UINT16_MAX) != location)
			continue;
		if (render_node_is_withheld(kfd_property(properties, "drm_render_minor")))
			return;
		gpu->index = i;
		if (unique_id)
			snprintf(gpu->uuid, sizeof(gpu->uuid), "GPU-%016" PRIx64, unique_id);
		else
			snprintf(gpu->uuid, sizeof(gpu->uuid), "PCI-%" PRIx64 "-%04" PRIx64, domain,
				 location);
		own->count++;
		return;
	}
}

static void rocm_find_own(struct rocm *rocm, uint32_t device_count)
{
	static const struct sysfs real = { .root = "" }; /* the library knows no other */
	char properties[PROPERTIES_MAX] = "\n";
	int length;

	/* Newer kernels refuse the files of a node that lies outside the device cgroup. */
	for (uint32_t node = 0;; node++) {
		length = sysfs_read(&real, properties + 1, sizeof(properties) - 1,
				    KFD_NODES "/%u/properties", node);
		if (length < 0 && length != -EPERM)
			break;
		if (length > 0)
			rocm_add_node(rocm, device_count, properties);
	}
	snprintf(rocm->own.problem, sizeof(rocm->own.problem), "ROCm finds no GPU%s",
		 device_count ? " that this job may use" : "");

	/* HIP chooses among those that ROCr leaves. Launchers may repeat ROCr's list for CUDA. */
	gpu_list_restrict(&rocm->own, "ROCR_VISIBLE_DEVICES", NULL, NULL);
	if (getenv("HIP_VISIBLE_DEVICES") || getenv("ROCR_VISIBLE_DEVICES"))
		gpu_list_restrict(&rocm->own, "HIP_VISIBLE_DEVICES", NULL, NULL);
	else
		gpu_list_restrict(&rocm->own, "CUDA_VISIBLE_DEVICES", NULL, NULL);
}

static bool rocm_load(struct rocm *rocm)
{
	/* The soname has changed from release to release. The last one's error is reported. */
	static const char *const files[] = { "librocm_smi64.so",
					     "librocm_smi64.so.7",
					     "librocm_smi64.so.6",
					     "librocm_smi64.so.5",
					     "/opt/rocm/lib/librocm_smi64.so",
					     "librocm_smi64.so.1" };
	const struct library_symbol symbols[] = {
		{ "rsmi_init", &rocm->init },
		{ "rsmi_shut_down", &rocm->shut_down },
		{ "rsmi_num_monitor_devices", &rocm->device_count },
		{ "rsmi_dev_pci_id_get", &rocm->pci_address },
		{ "rsmi_dev_energy_count_get", &rocm->energy },
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		if (library_load(files[i], symbols, ARRAY_SIZE(symbols), rocm->own.problem))
			return true;
	return false;
}

static void rocm_start(void *state)
{
	struct rocm *rocm = state;
	uint32_t count;
	int status;

	/* Without the driver, the library prints complaints of its own. */
	if (access(KFD_NODES, F_OK)) {
		snprintf(rocm->own.problem, sizeof(rocm->own.problem),
			 "the amdgpu driver runs no GPU: there is no " KFD_NODES);
		return;
	}
	if (!rocm_load(rocm))
		return;
	status = rocm->init(0);
	rocm->initialised = status == RSMI_SUCCESS;
	if (rocm->initialised)
		status = rocm->device_count(&count);
	if (status == RSMI_SUCCESS)
		rocm_find_own(rocm, count);
	else
		snprintf(rocm->own.problem, sizeof(rocm->own.problem),
			 "librocm_smi64 does not start (its error %d); does rocm-smi work?",
			 status);
}

static void rocm_stop(void *state)
{
	const struct rocm *rocm = state;

	/* Like NVML, it counts its users. */
	if (rocm->initialised)
		rocm->shut_down();
}

static const struct driver rocm_driver = {
	.size = sizeof(struct rocm),
	.start = rocm_start,
	.stop = rocm_stop,
};

static int rocm_find_instance(struct host *host, const struct backend_event *event, uint32_t index,
			      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX])
{
	const struct rocm *rocm = host_driver(host, &rocm_driver);

	(void)event;
	return rocm ? gpu_list_instance(&rocm->own, "rocm", index, instance, problem) : -ENOMEM;
}

static int rocm_sample(struct host *host, const struct counter *counter, struct sample *sample)
{
	const struct rocm *rocm = host_driver(host, &rocm_driver);
	uint64_t count, ns;
	float microjoules;
	int status;

	if (!rocm || !rocm->own.count)
		return -ENODEV;
	status = rocm->energy((uint32_t)counter->attr.encoding.config[0], &count, &microjoules,
			      &ns);
	if (status == RSMI_PERMISSION)
		return -EACCES;
	/* The firmware fills a field that it does not keep with ones. */
	if (status == RSMI_NOT_SUPPORTED || (status == RSMI_SUCCESS && count == UINT64_MAX))
		return -EOPNOTSUPP;
	if (status != RSMI_SUCCESS)
		return -EIO;
	/* The step is a decimal such as 15.3, which the float only comes near. */
	sample->count.value = (uint64_t)(count * roundl(microjoules * 1e4L) / 1e7L);
	return 0;
}

static int rocm_open(struct backend_set *set, struct open_counter *counter)
{
	struct sample sample;

	counter->update_ns = GPU_ENERGY_PERIOD_NS;
	return rocm_sample(set->host, counter->counter, &sample);
}

static int rocm_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	return rocm_sample(set->host, counter->counter, sample) ? -EIO : 0;
}

extern const struct backend_ops rocm_backend;
const struct backend_ops rocm_backend = {
	.name = "rocm",
	.denied = NOTE(NO_GPU),
	.open = rocm_open,
	.read = rocm_read,
	.events = gpu_energy_events,
	.description = "The energy of AMD GPUs",
	.absent = NOTE(NO_GPU),
	.find_instance = rocm_find_instance,
};
