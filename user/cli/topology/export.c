// SPDX-License-Identifier: MIT
/* The machine for scripts. What is unknown is an empty CSV field, and null in JSON. */
#include <errno.h>
#include <json-c/json.h>
#include <stdlib.h>

#include "cli/text.h"
#include "cli/topology/topology.h"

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

static void add_number(struct json_object *object, const char *key, int64_t number)
{
	json_object_object_add(object, key, number < 0 ? NULL : json_object_new_int64(number));
}

static void add_flag(struct json_object *object, const char *key, bool flag)
{
	json_object_object_add(object, key, json_object_new_boolean(flag));
}

static void add_text(struct json_object *object, const char *key, const char *text)
{
	char *escaped = text ? text_escape(text) : NULL;

	json_object_object_add(object, key, escaped ? json_object_new_string(escaped) : NULL);
	free(escaped);
}

static struct json_object *add_array(struct json_object *object, const char *key)
{
	struct json_object *array = json_object_new_array();

	json_object_object_add(object, key, array);
	return array;
}

static struct json_object *append_object(struct json_object *array)
{
	struct json_object *object = json_object_new_object();

	json_object_array_add(array, object);
	return object;
}

static void add_cpu_list(struct json_object *object, const struct pmctl_topology *topology,
			 enum cpu_field field, int32_t id)
{
	struct json_object *array = add_array(object, "cpus");
	struct ids cpus;

	field_select(topology, FIELD_CPU, field, id, &cpus);
	for (size_t i = 0; i < cpus.count; i++)
		json_object_array_add(array, json_object_new_int(cpus.values[i]));
}

static void add_cpus(struct json_object *root, const struct pmctl_topology *topology)
{
	struct json_object *array = add_array(root, "cpus");

	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		struct json_object *object = append_object(array);

		for (enum cpu_field field = 0; field < FIELD_COUNT; field++) {
			const int32_t value = field_value(topology->cpus[i], field);

			if (field >= FIELD_ONLINE && field <= FIELD_ASSISTANT)
				add_flag(object, field_name(field), value);
			else
				add_number(object, field_name(field), value);
		}
	}
}

static void add_domains(struct json_object *root, const struct pmctl_topology *topology,
			const char *key, enum cpu_field field)
{
	struct json_object *array = add_array(root, key);
	struct ids ids;

	field_select(topology, field, FIELD_ONLINE, true, &ids);
	for (size_t i = 0; i < ids.count; i++) {
		struct json_object *object = append_object(array);

		add_number(object, "id", ids.values[i]);
		add_cpu_list(object, topology, field, ids.values[i]);
	}
}

static void add_nodes(struct json_object *root, const struct pmctl_topology *topology)
{
	struct json_object *array = add_array(root, "nodes");

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct pmctl_node *node = topology->nodes[i];
		struct json_object *object = append_object(array);
		struct json_object *distances = node->distances ? json_object_new_array() : NULL;

		add_number(object, "id", node->id);
		add_cpu_list(object, topology, FIELD_NODE, node->id);
		add_number(object, "memory_bytes", node->memory);
		for (uint32_t to = 0; distances && to < topology->node_count; to++)
			json_object_array_add(distances, json_object_new_int(node->distances[to]));
		json_object_object_add(object, "distances", distances);
	}
}

static void add_caches(struct json_object *root, const struct pmctl_topology *topology)
{
	struct json_object *array = add_array(root, "caches");

	for (uint32_t i = 0; i < topology->cache_count; i++) {
		const struct pmctl_cache *cache = topology->caches[i];
		struct json_object *object = append_object(array);

		add_number(object, "level", cache->level);
		add_text(object, "type", cache->type);
		add_number(object, "size_bytes", cache->size);
		add_number(object, "line_bytes", cache->line_size);
		add_number(object, "ways", cache->ways);
		add_number(object, "instances", cache->instances);
		add_text(object, "source", cache->built_in ? "built-in" : "sysfs");
	}
}

static void add_change(struct json_object *root, int32_t cpu, bool online)
{
	struct json_object *change = cpu < 0 ? NULL : json_object_new_object();

	json_object_object_add(root, "change", change);
	if (change) {
		add_number(change, "cpu", cpu);
		add_flag(change, "online", online);
	}
}

int topology_print_json(const struct pmctl_topology *topology, bool watching, int32_t changed_cpu,
			bool online)
{
	const int style = watching ? JSON_C_TO_STRING_PLAIN :
				     JSON_C_TO_STRING_PRETTY | JSON_C_TO_STRING_SPACED;
	struct json_object *root = json_object_new_object();
	const char *text;

	if (!root)
		return -ENOMEM;
	add_text(root, "processor", topology->processor);
	add_text(root, "backend", topology->sysfs ? "perf" : "module");
	add_number(root, "generation", topology->sysfs ? -1 : (int64_t)topology->generation);
	if (watching)
		add_change(root, changed_cpu, online);
	add_domains(root, topology, "packages", FIELD_PACKAGE);
	add_domains(root, topology, "cmgs", FIELD_CMG);
	add_nodes(root, topology);
	add_caches(root, topology);
	add_cpus(root, topology);
	text = json_object_to_json_string_ext(root, style | JSON_C_TO_STRING_NOSLASHESCAPE);
	if (text)
		puts(text);
	json_object_put(root);
	return text ? 0 : -ENOMEM;
}
