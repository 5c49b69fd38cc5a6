/* SPDX-License-Identifier: MIT */
/* Which of a machine's GPUs are the job's own. NVIDIA's and AMD's runtimes decide that alike. */
#ifndef PMCTL_LIB_BACKEND_GPU_H
#define PMCTL_LIB_BACKEND_GPU_H

#include "lib/backend/backend.h"

#define GPUS_MAX 64
#define UUID_MAX sizeof(((struct encoding *)0)->uuid)

/* Both vendors' energy counters move about this often. */
#define GPU_ENERGY_PERIOD_NS (100 * NSEC_PER_MSEC)

struct gpu {
	uint32_t index; /* in the vendor's library, and so the id of its domain */
	char uuid[UUID_MAX]; /* "GPU-..."; empty if the library knows none */
};

/* In the order in which the runtime numbers them. */
struct gpu_list {
	uint32_t count;
	struct gpu gpus[GPUS_MAX];
	bool chosen_by_number;
	char problem[BACKEND_PROBLEM_MAX]; /* why count is 0 */
};

/* Replaces the name of a part of a GPU, such as a MIG slice, with the UUID of the whole. */
typedef void (*gpu_parent_fn)(char name[UUID_MAX], void *data);

/*
 * Keeps the GPUs that a variable such as CUDA_VISIBLE_DEVICES names, in its order; all, if it is
 * not set. Entries are numbers and beginnings of UUIDs, and the first that names no GPU ends the
 * list. parent_of may be NULL.
 */
void gpu_list_restrict(struct gpu_list *list, const char *variable, gpu_parent_fn parent_of,
		       void *data);

/* A backend's find_instance(). The encoding's first word is the GPU's index. */
int gpu_list_instance(const struct gpu_list *list, const char *pmu, uint32_t index,
		      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX]);

/* GPU_ENERGY, in millijoules. */
extern const struct backend_event gpu_energy_events[];

/* NVML's index of the job's GPU with that UUID, or -1. */
int32_t nvml_index_of(struct host *host, const char *uuid);

#endif
