// SPDX-License-Identifier: MIT
/* The machine for scripts. What is unknown is an empty CSV field, and null in JSON. */
#include <errno.h>

#include "cli/topology/topology.h"
#include "common/json.h"

void topology_print_csv_header(bool watching)
{
	for (enum cpu_field field = 0; field < FIELD_COUNT; field++)
		printf("%s%s", field ? "," : "", field_name(field));
	puts(watching ? ",generation" : "");
}

void topology_print_csv(const struct pmctl_topology *topology, bool watching)
{
	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		for (enum cpu_field field = 0; field < FIELD_COUNT; field++) {
			const int32_t value = field_value(topology->cpus[i], field);

			if (field)
				putchar(',');
			if (value >= 0)
				printf("%d", value);
		}
		if (watching)
			printf(",%u", topology->generation);
		putchar('\n');
	}
}

static void put_cpu_list(struct json_writer *json, const struct pmctl_topology *topology,
			 enum cpu_field field, int32_t id)
{
	struct ids cpus;

	field_select(topology, FIELD_CPU, field, id, &cpus);
	json_begin(json, "cpus", '[');
	for (size_t i = 0; i < cpus.count; i++)
		json_put_integer(json, NULL, cpus.values[i]);
	json_end(json, ']');
}

static void put_domains(struct json_writer *json, const struct pmctl_topology *topology,
			const char *key, enum cpu_field field)
{
	struct ids ids;

	field_select(topology, field, FIELD_ONLINE, true, &ids);
	json_begin(json, key, '[');
	for (size_t i = 0; i < ids.count; i++) {
		json_begin(json, NULL, '{');
		json_put_id(json, "id", ids.values[i]);
		put_cpu_list(json, topology, field, ids.values[i]);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void put_node(struct json_writer *json, const struct pmctl_topology *topology,
		     const struct pmctl_node *node)
{
	json_begin(json, NULL, '{');
	json_put_id(json, "id", node->id);
	put_cpu_list(json, topology, FIELD_NODE, node->id);
	json_put_id(json, "memory_bytes", node->memory);
	if (node->distances) {
		json_begin(json, "distances", '[');
		for (uint32_t to = 0; to < topology->node_count; to++)
			json_put_integer(json, NULL, node->distances[to]);
		json_end(json, ']');
	} else {
		json_put_null(json, "distances");
	}
	json_end(json, '}');
}

static void put_cache(struct json_writer *json, const struct pmctl_cache *cache)
{
	json_begin(json, NULL, '{');
	json_put_id(json, "level", cache->level);
	json_put_string(json, "type", cache->type);
	json_put_id(json, "size_bytes", cache->size);
	json_put_id(json, "line_bytes", cache->line_size);
	json_put_id(json, "ways", cache->ways);
	json_put_id(json, "instances", cache->instances);
	json_put_string(json, "source", cache->built_in ? "built-in" : "sysfs");
	json_end(json, '}');
}

static void put_cpu(struct json_writer *json, const struct pmctl_cpu *cpu)
{
	json_begin(json, NULL, '{');
	for (enum cpu_field field = 0; field < FIELD_COUNT; field++) {
		if (field >= FIELD_ONLINE && field <= FIELD_ASSISTANT)
			json_put_bool(json, field_name(field), field_value(cpu, field));
		else
			json_put_id(json, field_name(field), field_value(cpu, field));
	}
	json_end(json, '}');
}

static void put_change(struct json_writer *json, int32_t cpu, bool online)
{
	if (cpu < 0) {
		json_put_null(json, "change");
		return;
	}
	json_begin(json, "change", '{');
	json_put_id(json, "cpu", cpu);
	json_put_bool(json, "online", online);
	json_end(json, '}');
}

int topology_print_json(const struct pmctl_topology *topology, bool watching, int32_t changed_cpu,
			bool online)
{
	struct json_writer json = { .stream = stdout, .indented = !watching };

	json_begin(&json, NULL, '{');
	json_put_string(&json, "processor", topology->processor);
	if (topology->sysfs) {
		json_put_string(&json, "backend", "perf");
		json_put_null(&json, "generation");
	} else {
		json_put_string(&json, "backend", "module");
		json_put_integer(&json, "generation", topology->generation);
	}
	if (watching)
		put_change(&json, changed_cpu, online);
	put_domains(&json, topology, "packages", FIELD_PACKAGE);
	put_domains(&json, topology, "cmgs", FIELD_CMG);
	json_begin(&json, "nodes", '[');
	for (uint32_t i = 0; i < topology->node_count; i++)
		put_node(&json, topology, topology->nodes[i]);
	json_end(&json, ']');
	json_begin(&json, "caches", '[');
	for (uint32_t i = 0; i < topology->cache_count; i++)
		put_cache(&json, topology->caches[i]);
	json_end(&json, ']');
	json_begin(&json, "cpus", '[');
	for (uint32_t i = 0; i < topology->cpu_count; i++)
		put_cpu(&json, topology->cpus[i]);
	json_end(&json, ']');
	json_end(&json, '}');
	putchar('\n');
	return json.no_memory ? -ENOMEM : 0;
}
