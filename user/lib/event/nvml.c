// SPDX-License-Identifier: MIT
/* The nvml component: the events that the backend of that name offers. */
#include "lib/backend/backend.h"
#include "lib/event/catalog.h"
#include "lib/event/model.h"
#include "lib/topology/topology.h"

extern const struct backend_ops nvml_backend;

static int nvml_from_row(struct catalog *catalog, const struct table_row *row, int32_t box,
			 struct event *event)
{
	const struct backend_ops *backend = &nvml_backend;
	struct pmu_instance instance = { .kind = INSTANCE_DEVICE, .backend = backend };
	char problem[BACKEND_PROBLEM_MAX] = "";
	const struct topology *topology;
	struct backend_instance found;
	int err;

	(void)box;
	(void)row;
	if (catalog->model->public.foreign || catalog->only_describing)
		return event_add_instance(catalog, event, &instance);
	err = topology_get(catalog->host, &topology);
	for (uint32_t i = 0; !err; i++) {
		err = backend->find_instance(catalog->host, backend->events, i, &found, problem);
		if (err < 0)
			return diag_no_memory(catalog->diag);
		if (!err)
			break;
		instance.cpus = topology->online;
		instance.id = found.id;
		instance.encoding = found.encoding;
		err = event_add_instance(catalog, event, &instance);
	}
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog, event, note_first(backend->absent), "%s", problem);
}

static int nvml_check(struct catalog *catalog, char detail[DETAIL_MAX])
{
	const struct backend_ops *backend = &nvml_backend;
	struct backend_instance found;
	uint32_t count = 0;
	int more;

	while ((more = backend->find_instance(catalog->host, backend->events, count, &found,
					      detail)) > 0)
		count++;
	if (more < 0)
		return diag_no_memory(catalog->diag);
	if (count)
		snprintf(detail, DETAIL_MAX, "%u GPU%s", count, count > 1 ? "s" : "");
	return count > 0;
}

const struct component nvml_component = {
	.name = "nvml",
	.description = "The energy of NVIDIA GPUs",
	.from_row = nvml_from_row,
	.check = nvml_check,
};
