// SPDX-License-Identifier: MIT
#include "lib/backend/gpu.h"

#include <stdio.h>
#include <stdlib.h>
#include <string.h>

const struct backend_event gpu_energy_events[] = {
	{ "GPU_ENERGY", PMCTL_SCOPE_DEVICE, "0.001 J", "",
	  "Energy of one of the job's GPU boards, whoever uses it" },
	{ 0 },
};

static const struct gpu *gpu_by_uuid(const struct gpu_list *list, const char *beginning)
{
	const struct gpu *found = NULL;

	for (uint32_t i = 0; i < list->count; i++) {
		if (strncasecmp(list->gpus[i].uuid, beginning, strlen(beginning)) != 0)
			continue;
		if (found)
			return NULL;
		found = &list->gpus[i];
	}
	return found;
}

static bool gpu_list_has(const struct gpu_list *list, const struct gpu *gpu)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (list->gpus[i].index == gpu->index)
			return true;
	return false;
}

void gpu_list_restrict(struct gpu_list *list, const char *variable, gpu_parent_fn parent_of,
		       void *data)
{
	const char *const value = getenv(variable), *entry = value;
	struct gpu_list kept = { 0 };

	if (!value || !list->count)
		return;
	while (entry) {
		const struct gpu *gpu = NULL;
		char name[UUID_MAX], *end;
		unsigned long number;

		entry += strspn(entry, " ");
		snprintf(name, sizeof(name), "%.*s", (int)strcspn(entry, ", "), entry);
		if (parent_of)
			parent_of(name, data);
		number = strtoul(name, &end, 10);
		if (!strncmp(name, "GPU-", strlen("GPU-"))) {
			gpu = gpu_by_uuid(list, name);
		} else if (end != name && number < list->count) {
			gpu = &list->gpus[number];
			kept.chosen_by_number = true;
		}
		if (!gpu)
			break;
		if (!gpu_list_has(&kept, gpu))
			kept.gpus[kept.count++] = *gpu;
		entry = strchr(entry, ',');
		if (entry)
			entry++;
	}

	if (!kept.count)
		snprintf(kept.problem, sizeof(kept.problem), "%s='%.100s' leaves this job no GPU",
			 variable, value);
	*list = kept;
}

int gpu_list_instance(const struct gpu_list *list, const char *pmu, uint32_t index,
		      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX])
{
	const struct gpu *gpu = &list->gpus[index];

	if (index >= list->count) {
		memcpy(problem, list->problem, BACKEND_PROBLEM_MAX);
		return 0;
	}
	*instance = (struct backend_instance){
		.id = (int32_t)gpu->index,
		.encoding.config = { gpu->index },
	};
	snprintf(instance->encoding.pmu, sizeof(instance->encoding.pmu), "%s", pmu);
	memcpy(instance->encoding.uuid, gpu->uuid, UUID_MAX);
	return 1;
}
