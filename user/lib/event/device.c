// SPDX-License-Identifier: MIT
/* The component of any backend that has events of its own, such as a GPU's energy. */
#include <errno.h>
#include <stdio.h>

#include "lib/event/components.h"

/* Backends that offer one name number their devices each from 0, so a later one's are moved up. */
static int32_t first_free_device(const struct event *event)
{
	int32_t id = 0;

	for (uint32_t i = 0; event->scope == PMCTL_SCOPE_DEVICE && i < event->instance_count; i++) {
		if (event->instances[i].id >= id)
			id = event->instances[i].id + 1;
	}
	return id;
}

static int add_instances(struct catalog *catalog, const struct table_row *row, struct event *event,
			 char problem[BACKEND_PROBLEM_MAX])
{
	struct pmu_instance instance = { .kind = INSTANCE_DEVICE, .backend = row->backend };
	const int32_t first_id = first_free_device(event);
	const struct topology *topology;
	int err = topology_get(catalog->host, &topology);

	for (uint32_t i = 0; !err; i++) {
		struct backend_instance found;
		const int more = row->backend->find_instance(catalog->host, row->backend_event, i,
							     &found, problem);

		if (more <= 0)
			return more ? diag_no_memory(catalog->diag) : 0;
		instance.id = first_id + found.id;
		instance.encoding = found.encoding;
		topology_domain_cpus(topology, row->scope, found.id, &instance.cpus);
		if (cpumask_first(&instance.cpus) < 0)
			instance.cpus = topology->online;
		err = event_add_instance(catalog->diag, event, &instance);
	}
	return err;
}

/* The event may have instances already, from another backend with the same name for it. */
static int device_from_row(struct catalog *catalog, const struct event_spec *spec,
			   const struct table_row *row, struct event *event)
{
	const struct pmu_instance assumed = { .kind = INSTANCE_DEVICE, .backend = row->backend };
	char problem[BACKEND_PROBLEM_MAX] = "";
	int err;

	if (catalog->offline_model ||
	    (spec->devices == DEVICES_ASSUMED && row->scope == PMCTL_SCOPE_DEVICE))
		return event_add_instance(catalog->diag, event, &assumed);
	err = add_instances(catalog, row, event, problem);
	if (err || event->instance_count)
		return err;
	return event_unsupported(catalog->diag, event, note_first(row->backend->absent), "%s",
				 problem);
}

/* Says which events have instances here, and how many. */
static int device_check(struct catalog *catalog, const struct component *component,
			char detail[DETAIL_MAX])
{
	const struct backend_ops *backend = component->backend;
	char problem[BACKEND_PROBLEM_MAX] = "";

	for (const struct backend_event *event = backend->events; event->name; event++) {
		struct backend_instance found;
		char word[DETAIL_MAX];
		uint32_t count = 0;
		int more;

		while ((more = backend->find_instance(catalog->host, event, count, &found,
						      problem)) > 0)
			count++;
		if (more < 0)
			return diag_no_memory(catalog->diag);
		if (event->scope == PMCTL_SCOPE_DEVICE && !backend->events[1].name)
			snprintf(word, sizeof(word), "%u GPU%s", count, count > 1 ? "s" : "");
		else
			snprintf(word, sizeof(word), "%s", event->name);
		if (count)
			append_word(detail, DETAIL_MAX, ", ", word);
	}
	if (detail[0])
		return 1;
	snprintf(detail, DETAIL_MAX, "%s", problem);
	return 0;
}

struct component device_component(const struct backend_ops *backend)
{
	return (struct component){
		.name = backend->name,
		.description = backend->description,
		.backend = backend,
		.from_row = device_from_row,
		.check = device_check,
	};
}
