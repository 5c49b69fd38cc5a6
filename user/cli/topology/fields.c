// SPDX-License-Identifier: MIT
#include "cli/topology/topology.h"

const char *field_name(enum cpu_field field)
{
	static const char *const names[FIELD_COUNT] = {
		[FIELD_CPU] = "cpu",
		[FIELD_ONLINE] = "online",
		[FIELD_ALLOWED] = "allowed",
		[FIELD_ASSISTANT] = "assistant",
		[FIELD_CORE] = "core",
		[FIELD_CMG] = "cmg",
		[FIELD_L3] = "l3",
		[FIELD_DIE] = "die",
		[FIELD_PACKAGE] = "package",
		[FIELD_NODE] = "node",
		[FIELD_FIRMWARE_CORE] = "firmware_core",
		[FIELD_FIRMWARE_CLUSTER] = "firmware_cluster",
		[FIELD_FIRMWARE_PACKAGE] = "firmware_package",
	};

	return names[field];
}

int32_t field_value(const struct pmctl_cpu *cpu, enum cpu_field field)
{
	const int32_t values[FIELD_COUNT] = {
		[FIELD_CPU] = cpu->id,
		[FIELD_ONLINE] = cpu->online,
		[FIELD_ALLOWED] = cpu->allowed,
		[FIELD_ASSISTANT] = cpu->assistant,
		[FIELD_CORE] = cpu->core,
		[FIELD_CMG] = cpu->cmg,
		[FIELD_L3] = cpu->l3,
		[FIELD_DIE] = cpu->die,
		[FIELD_PACKAGE] = cpu->package,
		[FIELD_NODE] = cpu->node,
		[FIELD_FIRMWARE_CORE] = cpu->firmware_core,
		[FIELD_FIRMWARE_CLUSTER] = cpu->firmware_cluster,
		[FIELD_FIRMWARE_PACKAGE] = cpu->firmware_package,
	};

	return values[field];
}

void field_select(const struct pmctl_topology *topology, enum cpu_field field, enum cpu_field where,
		  int32_t value, struct ids *ids)
{
	ids->count = 0;
	for (uint32_t i = 0; i < topology->cpu_count; i++)
		if (field_value(topology->cpus[i], where) == value)
			ids_add(ids, field_value(topology->cpus[i], field));
}

size_t field_count(const struct pmctl_topology *topology, enum cpu_field field)
{
	struct ids ids;

	field_select(topology, field, FIELD_ONLINE, true, &ids);
	return ids.count;
}
