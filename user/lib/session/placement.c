// SPDX-License-Identifier: MIT
/*
 * An idle perf event that follows the work, but counts on one CPU only, has run for as long as the
 * work was on that CPU. Every thread of the program inherits each such event, so they are put
 * either on the measured CPUs or on the others, whichever are fewer.
 */
#include "lib/session/placement.h"

#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/resource.h>

/* The start and the end of a process are not counted, and may take this much CPU time. */
#define UNCOUNTED_NS(counted_ns) ((counted_ns) / 4 + 100 * NSEC_PER_MSEC)

/* CPU time by counter. The first counter has all of it, and the others that on one CPU. */
struct placement {
	const struct session_setup *setup;
	bool on_measured_cpus;
	uint32_t count;
	struct counter *counters;
	struct counter_set *set;
	struct delta *deltas;
	uint64_t *now_ns;
	uint64_t *start_ns[PERIOD_COUNT];
	uint64_t children_ns; /* user time of the caller's dead children, before the start */
	bool blind; /* a counter has failed, or a CPU that none watches has come online */
	bool escaped; /* a process has shed its counters */
};

/* The CPUs on which an event is counted. Returns false if it is counted wherever the work goes. */
static bool event_cpus(const struct plan *plan, uint32_t event, struct cpumask *cpus)
{
	bool bound = false;

	*cpus = (struct cpumask){ 0 };
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct counter *counter = &plan->counters[i];

		if (counter->event != event || !counter->backend || counter->id < 0 ||
		    counter->scope >= PMCTL_SCOPE_SYSTEM)
			continue;
		cpumask_or(cpus, cpus, &counter->cpus);
		bound = true;
	}
	return bound;
}

static bool event_follows_work(const struct plan *plan, uint32_t event)
{
	for (uint32_t i = 0; i < plan->count; i++)
		if (plan->counters[i].event == event && counter_follows_task(&plan->counters[i]))
			return true;
	return false;
}

/* Returns whether there is anything to watch, be it only the total. */
static bool choose_cpus(struct placement *placement, struct cpumask *watched)
{
	const struct session_setup *setup = placement->setup;
	struct cpumask measured = { 0 }, unmeasured = { 0 }, cpus, others;
	bool follows = false;

	for (uint32_t i = 0; i < setup->group_count; i++) {
		for (uint32_t event = 0; event < setup->groups[i]->event_count; event++) {
			follows |= event_follows_work(&setup->plans[i], event);
			if (!event_cpus(&setup->plans[i], event, &cpus) ||
			    !cpumask_and_not(&others, &setup->request.topology->online, &cpus))
				continue;
			cpumask_or(&measured, &measured, &cpus);
			cpumask_or(&unmeasured, &unmeasured, &others);
		}
	}
	placement->on_measured_cpus = cpumask_count(&measured) < cpumask_count(&unmeasured);
	*watched = placement->on_measured_cpus ? measured : unmeasured;
	return cpumask_first(watched) >= 0 || (follows && setup_starts_programs(setup));
}

static uint64_t children_user_ns(void)
{
	struct rusage usage;

	getrusage(RUSAGE_CHILDREN, &usage);
	return (uint64_t)usage.ru_utime.tv_sec * NSEC_PER_SEC +
	       (uint64_t)usage.ru_utime.tv_usec * 1000;
}

static int open_counters(struct placement *placement, const struct cpumask *watched)
{
	const struct session_setup *setup = placement->setup;
	const struct counter_set_options options = { .attachment = setup->attachment };
	const uint32_t count = 1 + cpumask_count(watched);
	const uint32_t flags = setup->request.target == PMCTL_TARGET_THREAD ? 0 :
									      COUNTER_DESCENDANTS;
	int32_t cpu = -1;

	placement->counters = calloc(count, sizeof(*placement->counters));
	placement->deltas = calloc(count, sizeof(*placement->deltas));
	placement->now_ns = calloc((size_t)count * (1 + PERIOD_COUNT), sizeof(uint64_t));
	if (!placement->counters || !placement->deltas || !placement->now_ns)
		return diag_no_memory(&setup->host->diag);
	for (size_t period = 0; period < PERIOD_COUNT; period++)
		placement->start_ns[period] = placement->now_ns + (1 + period) * count;
	placement->count = count;

	for (uint32_t i = 0; i < count; i++, cpu = cpumask_next(watched, cpu)) {
		struct counter *counter = &placement->counters[i];

		*counter = task_clock_counter(plan_task_backend(&setup->request), flags);
		counter->attr.cpu = cpu;
		if (cpu >= 0)
			counter->attr.encoding.config[0] = PERF_COUNT_SW_DUMMY;
	}
	return counter_set_open(setup->host, placement->counters, count, NULL, &options,
				&placement->set);
}

int placement_start(const struct session_setup *setup, struct placement **placement)
{
	struct placement *made = calloc(1, sizeof(*made));
	struct cpumask watched;
	int err;

	*placement = made;
	if (!made)
		return diag_no_memory(&setup->host->diag);
	made->setup = setup;
	if (setup->request.target == PMCTL_TARGET_CPUS || !choose_cpus(made, &watched))
		return 0;
	err = open_counters(made, &watched);
	if (err)
		return err;
	made->blind = setup->request.set_id;
	made->children_ns = children_user_ns();

	/*
	 * The work runs on between the reads of two counters. So that this cannot look like time
	 * elsewhere, the total starts after the others, and is always read before them.
	 */
	counter_set_read(made->set, made->deltas);
	placement_update(made);
	made->now_ns[0] = 0;
	return 0;
}

void placement_free(struct placement *placement)
{
	if (!placement)
		return;
	counter_set_close(placement->set);
	free(placement->now_ns);
	free(placement->deltas);
	free(placement->counters);
	free(placement);
}

static bool new_cpu_is_online(const struct placement *placement)
{
	const struct topology *topology = placement->setup->request.topology;
	struct cpumask online;

	if (!cpumask_and_not(&online, &topology->present, &topology->online))
		return false;
	sysfs_read_online(&placement->setup->host->sysfs, &online);
	return cpumask_and_not(&online, &online, &topology->online);
}

void placement_update(struct placement *placement)
{
	if (placement->setup->request.target == PMCTL_TARGET_CPUS)
		return;
	if (!placement->on_measured_cpus && new_cpu_is_online(placement))
		placement->blind = true;
	if (!placement->set)
		return;
	counter_set_read(placement->set, placement->deltas);
	for (uint32_t i = 0; i < placement->count; i++) {
		placement->now_ns[i] += placement->deltas[i].count.running;
		if (!delta_is_whole(&placement->deltas[i]))
			placement->blind = true;
	}

	/* The kernel takes the counters away from a set-id program, but still keeps its time. */
	if (setup_starts_programs(placement->setup) && placement->deltas[0].counted &&
	    children_user_ns() - placement->children_ns >
		    placement->now_ns[0] + UNCOUNTED_NS(placement->now_ns[0]))
		placement->escaped = true;
}

void placement_begin(struct placement *placement, enum period period)
{
	for (uint32_t i = 0; i < placement->count; i++)
		placement->start_ns[period][i] = placement->now_ns[i];
}

static uint64_t time_outside(const struct placement *placement, const uint64_t *times_ns,
			     const struct cpumask *cpus)
{
	uint64_t sum_ns = 0;

	for (uint32_t i = 1; i < placement->count; i++)
		if (cpumask_has(cpus, placement->counters[i].attr.cpu) ==
		    placement->on_measured_cpus)
			sum_ns += times_ns[i];
	if (!placement->on_measured_cpus)
		return sum_ns;
	return times_ns[0] > sum_ns ? times_ns[0] - sum_ns : 0;
}

struct missed_work placement_check(const struct placement *placement, enum period period,
				   const struct plan *plan, uint32_t event)
{
	const struct plan_request *request = &placement->setup->request;
	struct missed_work missed = { 0 };
	uint64_t before_ns, now_ns;
	struct cpumask cpus, others;
	bool everywhere;

	if (request->target == PMCTL_TARGET_CPUS)
		return missed;
	if (placement->escaped && event_follows_work(plan, event))
		return (struct missed_work){ .cause = NOTE(SET_ID) };
	if (!event_cpus(plan, event, &cpus))
		return missed;
	everywhere = !cpumask_and_not(&others, &request->topology->online, &cpus);
	if (everywhere && !new_cpu_is_online(placement))
		return missed;
	if (everywhere || placement->blind || placement->escaped) {
		missed.cause = NOTE(UNWATCHED);
		if (placement->escaped || request->set_id)
			missed.cause |= NOTE(SET_ID);
		return missed;
	}

	before_ns = time_outside(placement, placement->start_ns[period], &cpus);
	now_ns = time_outside(placement, placement->now_ns, &cpus);
	if (now_ns <= before_ns)
		return missed;
	missed.cause = NOTE(ELSEWHERE);
	missed.elsewhere_ns = now_ns - before_ns;
	missed.total_ns = placement->now_ns[0] - placement->start_ns[period][0];
	return missed;
}
