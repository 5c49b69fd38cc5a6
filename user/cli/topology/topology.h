/* SPDX-License-Identifier: MIT */
/* The parts of `pmctl topology`. They all print to standard output. */
#ifndef PMCTL_CLI_TOPOLOGY_TOPOLOGY_H
#define PMCTL_CLI_TOPOLOGY_TOPOLOGY_H

#include "cli/cli.h"
#include "cli/ids.h"

/* What is known of a CPU, in the order of the CSV columns. */
enum cpu_field {
	FIELD_CPU,
	FIELD_ONLINE,
	FIELD_ALLOWED,
	FIELD_ASSISTANT,
	FIELD_CORE,
	FIELD_CMG,
	FIELD_L3,
	FIELD_DIE,
	FIELD_PACKAGE,
	FIELD_NODE,
	FIELD_FIRMWARE_CORE,
	FIELD_FIRMWARE_CLUSTER,
	FIELD_FIRMWARE_PACKAGE,
	FIELD_COUNT,
};

const char *field_name(enum cpu_field field);
int32_t field_value(const struct pmctl_cpu *cpu, enum cpu_field field);

/* The values that one field has among the CPUs whose other field has that value. */
void field_select(const struct pmctl_topology *topology, enum cpu_field field, enum cpu_field where,
		  int32_t value, struct ids *ids);

/* How many values a field has among the online CPUs. */
size_t field_count(const struct pmctl_topology *topology, enum cpu_field field);

/* The packages as boxes of CPU numbers. */
void topology_draw(const struct pmctl_topology *topology);

/* A watch has a last column for the generation, and one line of JSON for each change. */
void topology_print_csv_header(bool watching);
void topology_print_csv(const struct pmctl_topology *topology, bool watching);
int topology_print_json(const struct pmctl_topology *topology, bool watching, int32_t changed_cpu,
			bool online);

#endif
