// SPDX-License-Identifier: MIT
/* Copies into a new result all that its rows need from the live machine. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "lib/base/words.h"
#include "lib/result/model/model.h"
#include "lib/topology/tsc.h"

#define CPU_DIRECTORY "/sys/devices/system/cpu/cpu%d/"

/* NaN unless the file holds a positive number. */
static double read_number(const struct host *host, const char *format, int32_t cpu)
{
	char text[32];
	unsigned long long number;

	if (sysfs_read(&host->sysfs, text, sizeof(text), format, cpu) <= 0)
		return NAN;
	number = strtoull(text, NULL, 10);
	return number ? (double)number : NAN;
}

static bool uses_clock(struct group *const *groups, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < groups[i]->metric_count; j++) {
			if (strcasestr(groups[i]->metrics[j].formula, "inverseClock"))
				return true;
		}
	}
	return false;
}

static double stated_clock(const struct host *host, const struct topology *topology)
{
	const char *rating = strstr(topology->identity.name, "@ ");
	const int32_t cpu = cpumask_first(&topology->online);
	char *unit;
	double hz;

	if (rating) {
		hz = 1e6 * rint(1e3 * parse_decimal(rating + strlen("@ "), &unit));
		if (hz > 0 && !strncmp(unit, "GHz", strlen("GHz")))
			return hz;
	}
	hz = 1e3 * read_number(host, CPU_DIRECTORY "cpufreq/base_frequency", cpu);
	if (isnan(hz))
		hz = 1e6 * read_number(host, CPU_DIRECTORY "acpi_cppc/nominal_freq", cpu);
	/* On x86 the highest clock is a turbo clock. */
	if (isnan(hz) && topology->identity.vendor == VENDOR_ARM)
		hz = 1e3 * read_number(host, CPU_DIRECTORY "cpufreq/cpuinfo_max_freq", cpu);
	return hz;
}

static double nominal_clock(struct host *host, bool needed)
{
	if (!isnan(host->facts.clock_hz) || !needed || host->sysfs.root[0])
		return host->facts.clock_hz;
	if (host->tsc_hz == 0)
		host->tsc_hz = tsc_hz();
	return host->tsc_hz;
}

/* After exec a program has the system's default length, unless its parent passes one on. */
static double child_sve_bits(const struct host *host)
{
	const double usual = 8 * read_number(host, "/proc/sys/abi/sve_default_vector_length", 0);
	const int own = host->sysfs.root[0] ? -1 : prctl(PR_SVE_GET_VL, 0, 0, 0, 0);

	if (own > 0 && ((own & PR_SVE_VL_INHERIT) || isnan(usual)))
		return 8.0 * (own & PR_SVE_VL_LEN_MASK);
	return usual;
}

static void learn_host(struct host *host, const struct topology *topology)
{
	if (host->facts.pid)
		return;
	host->facts.pid = getpid();
	host->facts.uid = getuid();
	host->facts.clock_hz = stated_clock(host, topology);
	host->facts.sve_bits = child_sve_bits(host);
}

static double known(uint32_t count)
{
	return count ? (double)count : NAN;
}

static const char *copy_cpus(struct arena *arena, const struct cpumask *cpus)
{
	/* Each CPU takes at most four digits and a comma. */
	const size_t size = 5 * cpumask_count(cpus) + 16;
	char *list = arena_array(arena, size, 1);

	return list ? cpumask_format(cpus, list, size) : "";
}

static struct machine *copy_machine(struct host *host, struct arena *arena,
				    const struct topology *topology, bool needs_clock)
{
	struct machine *machine = arena_array(arena, 1, sizeof(*machine));
	struct topology_cpu *cpus = arena_array(arena, topology->cpu_limit, sizeof(*cpus));
	struct cpumask reserved;

	if (!machine || !cpus)
		return NULL;
	cpumask_and_not(&reserved, &topology->present, &topology->online);
	cpumask_or(&reserved, &reserved, &topology->assistant);
	memset(cpus, 0xff, topology->cpu_limit * sizeof(*cpus));
	cpumask_for_each(cpu, &topology->present) {
		cpus[cpu] = topology->cpus[cpu];
		cpus[cpu].domain[PMCTL_SCOPE_CPU] = cpu;
	}
	*machine = (struct machine){
		.cpu_model = arena_copy(arena, topology->identity.name),
		.reserved = copy_cpus(arena, &reserved),
		.a64fx = topology->a64fx,
		.clock_hz = nominal_clock(host, needs_clock),
		.sockets = known(topology_domain_count(topology, PMCTL_SCOPE_PACKAGE)),
		.nodes = known(topology_node_count(topology)),
		.sve_bits = host->facts.sve_bits,
		.usual_hz = topology->model->usual_hz,
		.flops_per_cycle = topology->model->flops_per_cycle,
		.cmg_bandwidth = topology->model->domain_bandwidth,
		.cpu_limit = topology->cpu_limit,
		.cpus = cpus,
	};
	return machine;
}

static void describe_event(struct arena *arena, struct stored_event *stored,
			   const struct group_event *original)
{
	const struct event *event = &original->event;
	const bool hybrid = event->instance_count > 1 && event->instances[0].kind == INSTANCE_CORE;

	*stored = (struct stored_event){
		.label = original->label,
		.name = arena_copy(arena, event->name),
		.unit = arena_copy(arena, event->unit),
		.detail = arena_copy(arena, event->detail),
		.scale = event->scale,
		.scope = event->scope,
		.mode = event->mode,
		.supported = event->instance_count,
		.notes = event->notes,
	};
	if (hybrid)
		stored->parts = arena_array(arena, event->instance_count, sizeof(*stored->parts));
	for (uint32_t i = 0; stored->parts && i < event->instance_count; i++)
		stored->parts[stored->part_count++] = arena_copy(arena,
								 event->instances[i].encoding.pmu);
}

static void describe_group(struct arena *arena, struct stored_group *stored, struct group *group)
{
	stored->definition = arena_own_group(arena, group_get(group));
	stored->name = arena_copy(arena, group->name);
	stored->summary = group->summary;
	stored->events = arena_array(arena, group->event_count, sizeof(*stored->events));
	if (arena->failed)
		return;
	stored->event_count = group->event_count;
	for (uint32_t i = 0; i < group->event_count; i++)
		describe_event(arena, &stored->events[i], &group->events[i]);
}

static struct group_set *copy_groups(struct arena *arena, struct group *const *groups,
				     uint32_t count)
{
	struct group_set *set = arena_array(arena, 1, sizeof(*set));
	struct stored_group *copies = arena_array(arena, count, sizeof(*copies));

	if (!set || !copies)
		return NULL;
	*set = (struct group_set){ count, copies };
	for (uint32_t i = 0; i < count; i++)
		describe_group(arena, &copies[i], groups[i]);
	group_set_prepare(arena, set);
	return set;
}

static int by_text(const void *left, const void *right)
{
	return strcmp(*(const char *const *)left, *(const char *const *)right);
}

static void copy_settings(struct arena *arena, struct run *run)
{
	size_t count = 0;

	while (environ && environ[count])
		count++;
	run->settings = arena_array(arena, count, sizeof(*run->settings));
	if (!run->settings)
		return;
	for (size_t i = 0; i < count; i++)
		if (!strncmp(environ[i], "OMP_", strlen("OMP_")))
			run->settings[run->setting_count++] = arena_copy(arena, environ[i]);
	qsort(run->settings, run->setting_count, sizeof(*run->settings), by_text);
}

static void run_set_start(struct run *run, uint64_t start_ns)
{
	const uint64_t now_ns = monotonic_ns();

	run->start_ns = start_ns ? start_ns : now_ns;
	run->elapsed_ns = now_ns > run->start_ns ? now_ns - run->start_ns : 0;
	/* A double holds such a time to the microsecond. */
	run->start_s = rint((double)(run->start_ns + clock_lead_ns(wall_clock_ns)) / 1e3) / 1e6;
}

static void copy_origin(struct arena *arena, struct run *run, const struct origin *origin,
			int32_t pid)
{
	run->id = arena_print(arena, "%d-%" PRIx64, pid, monotonic_ns());
	run->host = arena_copy(arena, origin->host);
	run->job = arena_copy(arena, origin->job);
	run->launch = arena_copy(arena, origin->launch);
	run->batch = arena_copy(arena, origin->batch);
	run->backend = arena_copy(arena, origin->backend);
	run->rank = origin->rank;
	run->ranks = origin->ranks;
	if (origin->cpus)
		run->cpus = copy_cpus(arena, origin->cpus);
	while (origin->command && origin->command[run->word_count])
		run->word_count++;
	run->command = arena_array(arena, run->word_count, sizeof(*run->command));
	for (uint32_t i = 0; run->command && origin->command && i < run->word_count; i++)
		run->command[i] = arena_copy(arena, origin->command[i]);
}

int result_new(struct host *host, const struct origin *origin, struct group *const *groups,
	       uint32_t group_count, struct pmctl_result **result)
{
	const struct topology *topology;
	const int err = topology_get(host, &topology);
	struct run *run;

	*result = err ? NULL : result_empty(&host->diag);
	if (err)
		return err;
	run = *result ? result_begin_run(*result) : NULL;
	if (run) {
		struct arena *arena = &(*result)->arena;

		learn_host(host, topology);
		copy_origin(arena, run, origin, host->facts.pid);
		run->user = arena_print(arena, "%u", host->facts.uid);
		run->disabled = arena_copy(arena, origin->disabled);
		run_set_start(run, origin->start_ns);
		copy_settings(arena, run);
		run->machine = copy_machine(host, arena, topology, uses_clock(groups, group_count));
		run->groups = copy_groups(arena, groups, group_count);
		if (!arena->failed && !result_arrange(*result))
			return 0;
	}
	pmctl_result_free(*result);
	*result = NULL;
	return diag_no_memory(&host->diag);
}
