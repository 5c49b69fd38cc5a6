// SPDX-License-Identifier: MIT
/* pmctl topology. Its table has a summary, the drawing, and the CMGs, nodes and caches. */
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "cli/grid.h"
#include "cli/memory.h"
#include "cli/text.h"
#include "cli/topology/topology.h"

struct topology_options {
	enum format format;
	bool watching;
	bool begun;
};

/* ---- The table ---- */

static void print_count(size_t count, const char *noun)
{
	if (count)
		printf("%zu %s%s, ", count, noun, text_plural((double)count));
}

static void print_cpus(const struct pmctl_topology *topology, const char *label,
		       enum cpu_field field, bool value)
{
	struct ids cpus;
	char *list;
	int column;

	field_select(topology, FIELD_CPU, field, value, &cpus);
	if (!cpus.count)
		return;
	list = ids_format(&cpus);
	column = printf("%-11s%zu CPU%s: ", label, cpus.count, text_plural((double)cpus.count));
	text_print_wrapped(stdout, list, (size_t)column, TEXT_COLUMNS, WRAP_LISTS);
	free(list);
}

static void print_summary(const struct pmctl_topology *topology)
{
	const size_t packages = field_count(topology, FIELD_PACKAGE);
	const size_t dies = field_count(topology, FIELD_DIE);

	fputs("Processor  ", stdout);
	text_print(stdout, topology->processor);
	fputs("\nMachine    ", stdout);
	print_count(packages, "package");
	if (dies > packages)
		print_count(dies, "die");
	print_count(field_count(topology, FIELD_CMG), "CMG");
	print_count(field_count(topology, FIELD_CORE), "core");
	printf("%u NUMA node%s\n", topology->node_count, text_plural(topology->node_count));
	print_cpus(topology, "Online", FIELD_ONLINE, true);
	print_cpus(topology, "Offline", FIELD_ONLINE, false);
	print_cpus(topology, "Allowed", FIELD_ALLOWED, true);
	if (topology->sysfs) {
		fputs("Backend    perf: read from ", stdout);
		text_print(stdout, topology->sysfs);
		puts(", not through the pmctl module");
	} else {
		printf("Backend    module: generation %u\n", topology->generation);
	}
}

static struct grid_column *add_column(struct grid *grid, enum alignment alignment,
				      const char *heading, size_t min_width)
{
	struct grid_column *column = grid_add_column(grid, alignment, "%s", heading);

	column->min_width = min_width;
	return column;
}

/* Appends the values that one field has among the CPUs whose other field has that value. */
static void append_ids(struct grid_column *column, const struct pmctl_topology *topology,
		       enum cpu_field field, enum cpu_field where, int32_t value)
{
	struct ids ids;
	char *list;

	field_select(topology, field, where, value, &ids);
	list = ids_format(&ids);
	grid_set(column, column->count, "%s", list);
	free(list);
}

static void append_number(struct grid_column *column, int64_t number, const char *unit)
{
	if (number < 0)
		grid_set(column, column->count, "unknown");
	else
		grid_set(column, column->count, "%" PRId64 "%s", number, unit);
}

static void append_bytes(struct grid_column *column, int64_t bytes)
{
	static const char *const units[] = { " B", " KiB", " MiB", " GiB", " TiB" };
	int64_t scale = 1;
	size_t unit = 0;

	for (; bytes / scale >= 1024 && unit + 1 < ARRAY_SIZE(units); unit++)
		scale *= 1024;
	if (bytes % scale == 0)
		append_number(column, bytes / scale, units[unit]);
	else
		grid_set(column, column->count, "%" PRId64 ".%02" PRId64 "%s", bytes / scale,
			 bytes % scale * 100 / scale, units[unit]);
}

static void print_and_release(struct grid *grid)
{
	putchar('\n');
	grid_print(grid, stdout, TEXT_COLUMNS);
	grid_release(grid);
}

static void print_cmgs(const struct pmctl_topology *topology)
{
	struct grid_column *names, *cpus, *packages, *cores;
	struct grid grid = { .unbroken = true };
	struct ids cmgs;

	field_select(topology, FIELD_CMG, FIELD_ONLINE, true, &cmgs);
	if (!cmgs.count)
		return;
	names = add_column(&grid, ALIGN_RIGHT, "CMG", 0);
	cpus = add_column(&grid, ALIGN_LEFT, "CPUs", 28);
	packages = add_column(&grid, ALIGN_LEFT, "Firmware package", 0);
	cores = add_column(&grid, ALIGN_FLOW, "Firmware core", 0);
	for (size_t i = 0; i < cmgs.count; i++) {
		append_number(names, cmgs.values[i], "");
		append_ids(cpus, topology, FIELD_CPU, FIELD_CMG, cmgs.values[i]);
		append_ids(packages, topology, FIELD_FIRMWARE_PACKAGE, FIELD_CMG, cmgs.values[i]);
		append_ids(cores, topology, FIELD_FIRMWARE_CORE, FIELD_CMG, cmgs.values[i]);
	}
	print_and_release(&grid);
}

static void print_nodes(const struct pmctl_topology *topology)
{
	struct grid grid = { 0 };
	struct grid_column *names = add_column(&grid, ALIGN_LEFT, "Node", 0);
	struct grid_column *memory = add_column(&grid, ALIGN_RIGHT, "Memory", 11);
	struct grid_column *cpus = add_column(&grid, ALIGN_FLOW, "CPUs", 0);

	for (uint32_t i = 0; i < topology->node_count; i++) {
		const struct pmctl_node *node = topology->nodes[i];

		grid_set(names, i + 1, "M%d", node->id);
		append_bytes(memory, node->memory);
		append_ids(cpus, topology, FIELD_CPU, FIELD_NODE, node->id);
	}
	print_and_release(&grid);
}

static void print_distances(const struct pmctl_topology *topology)
{
	struct grid grid = { .tight = true };
	struct grid_column *names;

	if (topology->node_count < 2)
		return;
	names = add_column(&grid, ALIGN_RIGHT, "Distance", 0);
	for (uint32_t to = 0; to < topology->node_count; to++) {
		const int32_t id = topology->nodes[to]->id;
		struct grid_column *column = grid_add_column(&grid, ALIGN_RIGHT, "%d", id);

		column->min_width = 3;
		append_number(names, id, "");
		for (uint32_t from = 0; from < topology->node_count; from++) {
			const uint8_t *distances = topology->nodes[from]->distances;

			if (distances)
				append_number(column, distances[to], "");
			else
				grid_set(column, from + 1, "?");
		}
	}
	print_and_release(&grid);
}

static void print_caches(const struct pmctl_topology *topology)
{
	struct grid_column *names, *sizes, *lines, *ways, *counts, *sources;
	struct grid grid = { 0 };

	if (!topology->cache_count) {
		puts("\nCaches are unknown: the kernel describes none.");
		return;
	}
	names = add_column(&grid, ALIGN_LEFT, "Cache", 14);
	sizes = add_column(&grid, ALIGN_RIGHT, "Size", 9);
	lines = add_column(&grid, ALIGN_RIGHT, "Line", 7);
	ways = add_column(&grid, ALIGN_RIGHT, "Ways", 7);
	counts = add_column(&grid, ALIGN_RIGHT, "Count", 7);
	sources = add_column(&grid, ALIGN_LEFT, "Source", 0);
	for (uint32_t i = 0; i < topology->cache_count; i++) {
		const struct pmctl_cache *cache = topology->caches[i];

		grid_set(names, i + 1, "L%d %s", cache->level, cache->type);
		append_bytes(sizes, cache->size);
		append_bytes(lines, cache->line_size);
		append_number(ways, cache->ways, "");
		append_number(counts, cache->instances, "");
		grid_set(sources, i + 1, "%s", cache->built_in ? "built-in table" : "sysfs");
	}
	print_and_release(&grid);
}

static void print_table(const struct pmctl_topology *topology)
{
	print_summary(topology);
	putchar('\n');
	topology_draw(topology);
	print_cmgs(topology);
	print_nodes(topology);
	print_distances(topology);
	print_caches(topology);
}

/* ---- The command ---- */

/* A pmctl_topology_fn. Returns 0, or EXIT_PMCTL after a message. */
static int show(const struct pmctl_topology *topology, int32_t cpu, bool online, void *data)
{
	struct topology_options *options = data;

	if (options->format == FORMAT_JSON) {
		if (topology_print_json(topology, options->watching, cpu, online))
			return cli_fail("out of memory");
	} else if (options->format == FORMAT_CSV) {
		if (!options->begun)
			topology_print_csv_header(options->watching);
		topology_print_csv(topology, options->watching);
	} else if (cpu >= 0) {
		printf("CPU %d %s; now, in generation %u, %zu of %u CPUs are online\n", cpu,
		       online ? "came online" : "went offline", topology->generation,
		       field_count(topology, FIELD_CPU), topology->cpu_count);
	} else {
		print_table(topology);
		if (options->watching)
			puts("\nWatching for changes. Ctrl-C ends it.");
	}
	options->begun = true;
	if (fflush(stdout) || ferror(stdout))
		return cli_fail("cannot write to standard output: %s", strerror(errno));
	return 0;
}

static int show_once(struct pmctl *ctx, struct topology_options *options)
{
	struct pmctl_topology *topology;
	int status;

	if (pmctl_topology_read(ctx, &topology))
		return cli_fail_library(ctx);
	/* The table names its source by itself. */
	if (options->format != FORMAT_TABLE && topology->sysfs &&
	    strcmp(topology->sysfs, "/sys") != 0)
		cli_warn("because of HWLOC_FSROOT, this is the machine in %s", topology->sysfs);
	status = show(topology, -1, false, options);
	pmctl_topology_free(topology);
	return status;
}

static int topology_run(struct pmctl *ctx, int argc, char **argv)
{
	static const struct option long_options[] = {
		{ "watch", no_argument, NULL, 'w' },
		{ "backend", required_argument, NULL, 'b' },
		{ "format", required_argument, NULL, 'F' },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	struct topology_options options = { .format = FORMAT_TABLE };
	int option, result;

	while ((option = getopt_long(argc, argv, ":Oh", long_options, NULL)) != -1) {
		switch (option) {
		case 'w':
			options.watching = true;
			break;
		case 'b':
			if (cli_set_backend(ctx, optarg))
				return EXIT_PMCTL;
			break;
		case 'F':
			if (cli_parse_format(optarg, FORMAT_JSON, &options.format))
				return EXIT_PMCTL;
			break;
		case 'O':
			options.format = FORMAT_CSV;
			break;
		default:
			return cli_other_option(&topology_command, option, argv);
		}
	}
	if (optind < argc)
		return cli_fail("topology takes no argument, but got '%s'", argv[optind]);
	if (!options.watching)
		return show_once(ctx, &options);
	result = pmctl_topology_watch(ctx, show, &options);
	return result < 0 ? cli_fail_library(ctx) : result;
}

const struct command topology_command = {
	.name = "topology",
	.summary = "Draw the machine: packages, CMGs, cores, NUMA nodes and caches",
	.help = "Usage: pmctl topology [OPTION]...\n"
		"Draw the machine: packages, CMGs, cores, NUMA nodes and caches.\n"
		"\n"
		"Options:\n"
		"      --watch           then report each CPU that goes offline or comes online\n"
		"      --backend NAME    auto (default), module, or perf, which reads sysfs\n"
		"      --format FORMAT   table (default), csv or json\n"
		"  -O                    the same as --format csv\n"
		"  -h, --help            show this help\n",
	.run = topology_run,
};
