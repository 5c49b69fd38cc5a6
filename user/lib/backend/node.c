// SPDX-License-Identifier: MIT
/*
 * The node backend: the energy of a whole node and its parts, from sensors that any user may read.
 * Those are Cray's pm_counters, which count joules, and power meters in hwmon, whose watts are
 * added up over time here. Counts are microjoules.
 */
#include <errno.h>
#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/backend/backend.h"

#define HWMON "/sys/class/hwmon/"
#define CRAY "/sys/cray/pm_counters/"

/* Cray's, and that of a meter which does not say over what time it averages. */
#define USUAL_PERIOD_NS (100 * NSEC_PER_MSEC)

/* A meter's reading stands for the time since the last one, but never for more than this. */
#define METER_REACH_NS (2 * NSEC_PER_SEC)

#define SENSORS_MAX 64

enum sensor_kind {
	SENSOR_CRAY_NODE,
	SENSOR_CRAY_CPUS,
	SENSOR_CRAY_MEMORY,
	SENSOR_CRAY_ACCELERATORS,
	SENSOR_CRAY_ACCELERATOR,
	/* The rest give power. */
	SENSOR_GRACE_MODULE, /* a superchip, with its GPU */
	SENSOR_GRACE_SOCKET, /* the CPU with its DRAM */
	SENSOR_GRACE_CORES,
	SENSOR_ACPI, /* a meter that does not say what it covers */
	SENSOR_HSMP, /* an AMD socket */
	SENSOR_NONE,
};

/* The words of an encoding's config. */
enum sensor_config {
	CONFIG_KIND,
	CONFIG_PERIOD_NS,
	CONFIG_SOCKETS_ONLY,
};

struct sensor {
	enum sensor_kind kind;
	uint64_t period_ns;
	char path[COUNTER_PATH_MAX];
};

struct sensor_list {
	uint32_t count;
	struct sensor sensors[SENSORS_MAX];
};

/* What an open counter remembers between reads. */
struct sensor_state {
	uint64_t microjoules;
	uint64_t read_ns;
	uint64_t startups;
};

enum node_event {
	NODE_ALL,
	NODE_CPU,
	NODE_CORE,
	NODE_MEMORY,
	NODE_ACCELERATOR,
	NODE_EVENT_COUNT
};

static const struct backend_event node_events[NODE_EVENT_COUNT + 1] = {
	[NODE_ALL] = { "NODE_ENERGY", PMCTL_SCOPE_SYSTEM, "0.000001 J", "",
		       "Energy of the node, from its outermost sensors" },
	[NODE_CPU] = { "NODE_CPU_ENERGY", PMCTL_SCOPE_SYSTEM, "0.000001 J", "",
		       "Energy of all sockets, on Grace with their DRAM; a part of the node's" },
	[NODE_CORE] = { "NODE_CORE_ENERGY", PMCTL_SCOPE_SYSTEM, "0.000001 J", "",
			"Energy of Grace's cores; a part of the sockets'" },
	[NODE_MEMORY] = { "NODE_MEMORY_ENERGY", PMCTL_SCOPE_SYSTEM, "0.000001 J", "",
			  "Energy of a Cray node's memory; a part of the node's" },
	[NODE_ACCELERATOR] = { "NODE_ACCEL_ENERGY", PMCTL_SCOPE_SYSTEM, "0.000001 J", "",
			       "Energy of a Cray node's accelerators; a part of the node's" },
};

/*
 * Sensors of different kinds lie inside each other, so an event takes those of one kind only: the
 * first of its list that the machine has.
 */
static const enum sensor_kind event_sensors[NODE_EVENT_COUNT][6] = {
	[NODE_ALL] = { SENSOR_CRAY_NODE, SENSOR_GRACE_MODULE, SENSOR_GRACE_SOCKET, SENSOR_ACPI,
		       SENSOR_HSMP, SENSOR_NONE },
	[NODE_CPU] = { SENSOR_CRAY_CPUS, SENSOR_GRACE_SOCKET, SENSOR_HSMP, SENSOR_NONE },
	[NODE_CORE] = { SENSOR_GRACE_CORES, SENSOR_NONE },
	[NODE_MEMORY] = { SENSOR_CRAY_MEMORY, SENSOR_NONE },
	[NODE_ACCELERATOR] = { SENSOR_CRAY_ACCELERATORS, SENSOR_CRAY_ACCELERATOR, SENSOR_NONE },
};

static bool kind_gives_power(enum sensor_kind kind)
{
	return kind >= SENSOR_GRACE_MODULE;
}

/* The number that a file starts with. Cray's go on with a unit and a time. */
static int read_number(const struct sysfs *sysfs, const char *directory, const char *name,
		       uint64_t *number)
{
	char text[64], *end;
	const int length = sysfs_read(sysfs, text, sizeof(text), "%s%s", directory, name);

	if (length < 0)
		return length;
	*number = strtoull(text, &end, 10);
	return end == text || text[0] == '-' || *number == UINT64_MAX ? -EIO : 0;
}

/* A file that exists is a sensor, also if this user may not read it. */
static struct sensor *sensor_add(const struct sysfs *sysfs, struct sensor_list *list,
				 enum sensor_kind kind, const char *directory, const char *name)
{
	struct sensor *sensor = &list->sensors[list->count];
	uint64_t number;

	if (list->count == SENSORS_MAX || read_number(sysfs, directory, name, &number) == -ENOENT)
		return NULL;
	sensor->kind = kind;
	sensor->period_ns = USUAL_PERIOD_NS;
	snprintf(sensor->path, sizeof(sensor->path), "%s%s", directory, name);
	list->count++;
	return sensor;
}

static void find_cray(const struct sysfs *sysfs, struct sensor_list *list)
{
	uint64_t joules;
	char name[32];

	if (!sensor_add(sysfs, list, SENSOR_CRAY_NODE, CRAY, "energy"))
		return;
	sensor_add(sysfs, list, SENSOR_CRAY_CPUS, CRAY, "cpu_energy");
	sensor_add(sysfs, list, SENSOR_CRAY_MEMORY, CRAY, "memory_energy");
	/* One that has never counted belongs to an empty slot. */
	if (!read_number(sysfs, CRAY, "accel_energy", &joules) && joules)
		sensor_add(sysfs, list, SENSOR_CRAY_ACCELERATORS, CRAY, "accel_energy");
	for (uint32_t i = 0;; i++) {
		snprintf(name, sizeof(name), "accel%u_energy", i);
		if (!sensor_add(sysfs, list, SENSOR_CRAY_ACCELERATOR, CRAY, name))
			break;
	}
}

/* Grace's firmware calls its meters "Module Power Socket 0", and so on. */
static enum sensor_kind acpi_meter_kind(const struct sysfs *sysfs, const char *directory)
{
	char label[128], *suffix = NULL;
	uint64_t battery;

	if (!read_number(sysfs, directory, "power1_is_battery", &battery) && battery)
		return SENSOR_NONE;
	if (sysfs_read(sysfs, label, sizeof(label), "%spower1_oem_info", directory) > 0)
		suffix = strstr(label, " Power Socket ");
	if (!suffix)
		return SENSOR_ACPI;
	*suffix = '\0';
	if (!strcmp(label, "Module"))
		return SENSOR_GRACE_MODULE;
	if (!strcmp(label, "Grace"))
		return SENSOR_GRACE_SOCKET;
	return strcmp(label, "CPU") ? SENSOR_NONE : SENSOR_GRACE_CORES;
}

static bool find_acpi_meter(const struct sysfs *sysfs, struct sensor_list *list,
			    const char *directory)
{
	const enum sensor_kind kind = acpi_meter_kind(sysfs, directory);
	struct sensor *sensor;
	uint64_t period_ms;

	if (kind == SENSOR_NONE)
		return true;
	sensor = sensor_add(sysfs, list, kind, directory, "power1_average");
	if (sensor && !read_number(sysfs, directory, "power1_average_interval", &period_ms) &&
	    period_ms)
		sensor->period_ns = period_ms * NSEC_PER_MSEC;
	return sensor;
}

static void find_in_hwmon(const struct sysfs *sysfs, struct sensor_list *list, const char *entry)
{
	char directory[64], device[80], name[32];

	snprintf(directory, sizeof(directory), HWMON "%.32s/", entry);
	/* The ACPI driver of older kernels keeps all its files with the device. */
	snprintf(device, sizeof(device), "%sdevice/", directory);
	if (sysfs_read(sysfs, name, sizeof(name), "%sname", directory) < 0 &&
	    sysfs_read(sysfs, name, sizeof(name), "%sname", device) < 0)
		return;
	if (!strcmp(name, "amd_hsmp_hwmon"))
		sensor_add(sysfs, list, SENSOR_HSMP, directory, "power1_input");
	else if (!strcmp(name, "power_meter") && !find_acpi_meter(sysfs, list, device))
		find_acpi_meter(sysfs, list, directory);
}

/* Of meters that do not say what they cover, one may lie inside another. The largest stays. */
static void keep_largest_acpi_meter(const struct sysfs *sysfs, struct sensor_list *list)
{
	struct sensor *largest = NULL;
	uint64_t most = 0;

	for (struct sensor *sensor = list->sensors; sensor < list->sensors + list->count;
	     sensor++) {
		uint64_t microwatts;

		if (sensor->kind != SENSOR_ACPI)
			continue;
		sensor->kind = SENSOR_NONE;
		if (read_number(sysfs, sensor->path, "", &microwatts))
			microwatts = 0;
		if (!largest || microwatts > most) {
			largest = sensor;
			most = microwatts;
		}
	}
	if (largest)
		largest->kind = SENSOR_ACPI;
}

struct node_sensors {
	bool found;
	struct sensor_list list;
};

static void node_start(void *state)
{
	(void)state;
}

static const struct driver node_driver = {
	.size = sizeof(struct node_sensors),
	.start = node_start,
};

/* The machine's sensors, which are looked for once. NULL for lack of memory. */
static const struct sensor_list *node_sensors(struct host *host)
{
	struct node_sensors *node = host_driver(host, &node_driver);
	const struct sysfs *sysfs = &host->sysfs;
	struct directory hwmon;

	if (!node)
		return NULL;
	if (node->found)
		return &node->list;
	node->found = true;
	find_cray(sysfs, &node->list);
	directory_read(sysfs, &hwmon, HWMON);
	for (uint32_t i = 0; i < hwmon.count; i++)
		find_in_hwmon(sysfs, &node->list, hwmon.entries[i]->d_name);
	directory_release(&hwmon);
	keep_largest_acpi_meter(sysfs, &node->list);
	return &node->list;
}

static const struct sensor *sensor_of_kind(const struct sensor_list *list, enum sensor_kind kind,
					   uint32_t index)
{
	for (uint32_t i = 0; i < list->count; i++)
		if (list->sensors[i].kind == kind && !index--)
			return &list->sensors[i];
	return NULL;
}

static int node_find_instance(struct host *host, const struct backend_event *event, uint32_t index,
			      struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX])
{
	const enum node_event which = (enum node_event)(event - node_events);
	const enum sensor_kind *kind = event_sensors[which];
	const struct sensor_list *list = node_sensors(host);
	const struct sensor *sensor;

	if (!list)
		return -ENOMEM;
	while (*kind != SENSOR_NONE && !sensor_of_kind(list, *kind, 0))
		kind++;
	if (*kind == SENSOR_NONE) {
		snprintf(problem, BACKEND_PROBLEM_MAX,
			 "neither " CRAY " nor " HWMON " has such a sensor");
		return 0;
	}
	sensor = sensor_of_kind(list, *kind, index);
	if (!sensor)
		return 0;
	*instance = (struct backend_instance){ .encoding.pmu = "node" };
	instance->encoding.config[CONFIG_KIND] = *kind;
	instance->encoding.config[CONFIG_PERIOD_NS] = sensor->period_ns;
	instance->encoding.config[CONFIG_SOCKETS_ONLY] = which == NODE_ALL &&
							 *kind != SENSOR_CRAY_NODE &&
							 *kind != SENSOR_ACPI;
	memcpy(instance->encoding.path, sensor->path, sizeof(sensor->path));
	return 1;
}

static int node_open(struct backend_set *set, struct open_counter *counter)
{
	const struct encoding *encoding = &counter->counter->attr.encoding;
	uint64_t number;

	counter->update_ns = encoding->config[CONFIG_PERIOD_NS];
	if (kind_gives_power(encoding->config[CONFIG_KIND]))
		counter->estimated = NOTE(INTEGRATED);
	if (encoding->config[CONFIG_SOCKETS_ONLY])
		counter->notes |= NOTE(SOCKETS_ONLY);
	counter->data = calloc(1, sizeof(struct sensor_state));
	if (!counter->data)
		return -ENOMEM;
	return read_number(&set->host->sysfs, encoding->path, "", &number);
}

static void add_power(struct sensor_state *state, uint64_t microwatts, uint64_t period_ns,
		      struct sample *sample)
{
	const uint64_t now_ns = monotonic_ns(), reach_ns = METER_REACH_NS + period_ns;
	uint64_t elapsed_ns = state->read_ns ? now_ns - state->read_ns : 0;

	if (elapsed_ns > reach_ns) {
		elapsed_ns = period_ns;
		sample->gap = NOTE(UNSAMPLED);
	}
	state->microjoules += llround((double)microwatts * (double)elapsed_ns / NSEC_PER_SEC);
	state->read_ns = now_ns;
	sample->count.value = state->microjoules;
}

/* Cray's counters start anew with their controller, and the file "startup" tells of that. */
static void add_joules(const struct sysfs *sysfs, struct sensor_state *state, uint64_t joules,
		       struct sample *sample)
{
	uint64_t startups = 0;

	read_number(sysfs, CRAY, "startup", &startups);
	if (state->read_ns && startups != state->startups)
		sample->gap = NOTE(BACKWARDS);
	state->startups = startups;
	state->read_ns = monotonic_ns();
	sample->count.value = joules * 1000000;
}

static int node_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const struct encoding *encoding = &counter->counter->attr.encoding;
	const struct sysfs *sysfs = &set->host->sysfs;
	uint64_t number;

	if (read_number(sysfs, encoding->path, "", &number))
		return -EIO;
	if (kind_gives_power(encoding->config[CONFIG_KIND]))
		add_power(counter->data, number, encoding->config[CONFIG_PERIOD_NS], sample);
	else
		add_joules(sysfs, counter->data, number, sample);
	return 0;
}

/* Twice in each of a meter's periods, so that none of its values goes unseen. */
static uint64_t node_poll_period_ns(const struct counter *counter)
{
	const uint64_t period_ns = counter->attr.encoding.config[CONFIG_PERIOD_NS] / 2;

	if (!kind_gives_power(counter->attr.encoding.config[CONFIG_KIND]))
		return POLL_PERIOD_NS;
	if (period_ns < 10 * NSEC_PER_MSEC)
		return 10 * NSEC_PER_MSEC;
	return period_ns < NSEC_PER_SEC ? period_ns : NSEC_PER_SEC;
}

extern const struct backend_ops node_backend;
const struct backend_ops node_backend = {
	.name = "node",
	.denied = NOTE(NO_SENSOR),
	.open = node_open,
	.read = node_read,
	.poll_period_ns = node_poll_period_ns,
	.events = node_events,
	.description = "The energy of the whole node, from Cray's pm_counters or hwmon",
	.absent = NOTE(NO_SENSOR),
	.find_instance = node_find_instance,
};
