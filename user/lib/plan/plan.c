// SPDX-License-Identifier: MIT
#include "lib/plan/plan.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/plan/slots.h"

/* Planning stands at one instance of one event. */
struct planner {
	const struct plan_request *request;
	const struct group *group;
	const struct event *event;
	const struct pmu_instance *instance;
	uint32_t event_index;
	uint32_t instance_index;
	const struct backend_ops *thread_backend;
	struct plan *plan;
};

static bool on_core_or_software(const struct pmu_instance *instance)
{
	return instance->kind == INSTANCE_CORE || instance->kind == INSTANCE_SOFTWARE;
}

static int append(struct planner *planner, const struct counter *counter)
{
	struct plan *plan = planner->plan;
	struct counter *grown, *added;

	grown = array_grow(plan->counters, plan->count, sizeof(*grown));
	if (!grown)
		return -ENOMEM;
	plan->counters = grown;
	added = &plan->counters[plan->count++];
	*added = *counter;
	if (planner->request->set_id && (counter->attr.flags & COUNTER_DESCENDANTS)) {
		added->backend = NULL;
		added->status = PMCTL_STATUS_NOT_COUNTED;
		added->notes = NOTE(SET_ID);
	}
	return 0;
}

static int append_absent(struct planner *planner, enum pmctl_status status, note_set notes)
{
	const struct counter counter = {
		.attr.cpu = -1,
		.event = planner->event_index,
		.scope = planner->event->scope,
		.id = -1,
		.status = status,
		.notes = notes,
	};

	return append(planner, &counter);
}

static const struct backend_ops *bound_backend(const struct planner *planner)
{
	if (planner->instance->backend)
		return planner->instance->backend;
	return planner->request->access.module ? &module_backend : &perf_backend;
}

/* The counter for the current instance, before it is given a place. */
static struct counter draft(const struct planner *planner, bool follows_thread)
{
	static const uint32_t mode_flags[] = {
		[MODE_ALL] = 0,
		[MODE_USER] = COUNTER_USER,
		[MODE_KERNEL] = COUNTER_KERNEL,
		[MODE_USER_KERNEL] = COUNTER_USER | COUNTER_KERNEL,
	};
	const struct plan_request *request = planner->request;
	struct counter counter = {
		.backend = follows_thread ? planner->thread_backend : bound_backend(planner),
		.attr = { .encoding = planner->instance->encoding, .cpu = -1 },
		.event = planner->event_index,
		.instance = planner->instance_index,
		.scope = planner->event->scope,
		.id = -1,
		.notes = planner->event->notes,
	};

	if (on_core_or_software(planner->instance))
		counter.attr.flags |= mode_flags[planner->event->mode];
	if (request->access.module_denied && counter.backend != &attach_backend &&
	    planner->event->scope != PMCTL_SCOPE_DEVICE)
		counter.attr.flags |= COUNTER_MODULE_DENIED;
	if (slots_run_out(planner->group, planner->instance))
		counter.attr.flags |= COUNTER_ROTATE;
	if (!follows_thread)
		return counter;

	counter.attr.flags |= COUNTER_TASK;
	if (request->target == PMCTL_TARGET_PROGRAMS || request->target == PMCTL_TARGET_CONFINED)
		counter.attr.flags |= COUNTER_DESCENDANTS | COUNTER_ROTATE;
	else if (request->target == PMCTL_TARGET_REGIONS && request->access.user_reads &&
		 counter.backend == &perf_backend && planner->instance->kind == INSTANCE_CORE)
		counter.attr.flags |= COUNTER_USER_READ;
	return counter;
}

/* Puts a counter in its domain, with the notes that sharing the domain calls for. */
static void place(const struct planner *planner, struct counter *counter, int32_t id,
		  const struct cpumask *cpus)
{
	const struct plan_request *request = planner->request;
	struct cpumask others;

	counter->id = id;
	counter->cpus = *cpus;
	if (counter->scope == PMCTL_SCOPE_CPU)
		return;
	if (request->among_ranks && counter->backend != &module_backend)
		counter->notes |= NOTE(WHOLE_DOMAIN);
	cpumask_and_not(&others, cpus, &request->topology->assistant);
	if (counter->scope != PMCTL_SCOPE_DEVICE && counter->scope != PMCTL_SCOPE_CORE &&
	    cpumask_and_not(&others, &others, &request->cpus))
		counter->notes |= NOTE(NEIGHBOURS);
}

/* One counter for a domain that the target touches, on one of its own CPUs if possible. */
static int plan_domain(struct planner *planner, int32_t id, const struct cpumask *cpus)
{
	const struct plan_request *request = planner->request;
	struct cpumask usable, compute;
	struct counter counter;

	if (!cpumask_and(&usable, cpus, &request->cpus) &&
	    (request->target != PMCTL_TARGET_REGIONS ||
	     !cpumask_and(&usable, cpus, &request->topology->allowed)))
		return 0;
	/* An assistant core is mostly asleep, and may not count its CMG then. */
	if (cpumask_and_not(&compute, &usable, &request->topology->assistant))
		usable = compute;
	counter = draft(planner, false);
	counter.attr.cpu = cpumask_first(&usable);
	/* Without the module each rank's counter takes hardware, so ranks with one mask spread out. */
	if (counter.backend == &perf_backend && counter.scope == PMCTL_SCOPE_CMG)
		for (uint32_t skip = request->rank % cpumask_count(&usable); skip; skip--)
			counter.attr.cpu = cpumask_next(&usable, counter.attr.cpu);
	place(planner, &counter, id, cpus);
	return append(planner, &counter);
}

static int plan_each_cmg(struct planner *planner)
{
	const struct topology *topology = planner->request->topology;
	struct cpumask left = topology->online, cpus;
	int err = 0;

	for (int32_t cpu = cpumask_first(&left); cpu >= 0 && !err; cpu = cpumask_next(&left, cpu)) {
		const int32_t id = topology_domain(topology, PMCTL_SCOPE_CMG, cpu);

		if (id < 0)
			continue;
		topology_domain_cpus(topology, PMCTL_SCOPE_CMG, id, &cpus);
		cpumask_and_not(&left, &left, &cpus);
		err = plan_domain(planner, id, &cpus);
	}
	return err;
}

/* One copy of a counter on each of the target's CPUs, credited to that CPU's domain. */
static int plan_each_cpu(struct planner *planner, struct counter counter)
{
	const struct topology *topology = planner->request->topology;
	const note_set notes = counter.notes;
	struct cpumask targets, cpus;

	if (counter.scope == PMCTL_SCOPE_THREAD)
		counter.scope = PMCTL_SCOPE_CPU;
	cpumask_and(&targets, &planner->request->cpus, &planner->instance->cpus);
	cpumask_for_each(cpu, &targets) {
		const int32_t id = topology_domain(topology, counter.scope, cpu);
		int err;

		if (id < 0)
			continue;
		topology_domain_cpus(topology, counter.scope, id, &cpus);
		counter.attr.cpu = cpu;
		counter.notes = notes;
		place(planner, &counter, id, &cpus);
		err = append(planner, &counter);
		if (err)
			return err;
	}
	return 0;
}

static bool may_bind(const struct plan_request *request)
{
	return request->access.module || request->access.perf_cpus;
}

static int plan_cmg_event(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	struct counter view;

	if (may_bind(request) || request->target == PMCTL_TARGET_CPUS)
		return plan_each_cmg(planner);
	view = draft(planner, true);
	if (request->among_ranks)
		view.notes |= NOTE(WHOLE_DOMAIN);
	if (request->target == PMCTL_TARGET_REGIONS)
		return append(planner, &view);
	/*
	 * Descendants' counts come back as one sum, which would hold a CMG once per thread.
	 * But one CPU runs one thread at a time, so a counter kept to a CPU sees it once.
	 */
	return plan_each_cpu(planner, view);
}

static int plan_thread_event(struct planner *planner)
{
	const struct plan_request *request = planner->request;
	const bool idle_too = request->target == PMCTL_TARGET_PROGRAMS &&
			      planner->event->counts_when_idle;
	const bool by_cpu = idle_too || request->target == PMCTL_TARGET_CONFINED;
	struct counter counter;

	if (request->target == PMCTL_TARGET_CPUS || (by_cpu && may_bind(request)))
		return plan_each_cpu(planner, draft(planner, false));
	counter = draft(planner, true);
	counter.cpus = planner->instance->cpus;
	if (!by_cpu)
		return append(planner, &counter);
	if (planner->event->counts_when_idle)
		counter.notes |= NOTE(IDLE_LEFT_OUT);
	else
		counter.notes |= NOTE(PROGRAM_ONLY);
	return plan_each_cpu(planner, counter);
}

static int plan_instance(struct planner *planner)
{
	if (!on_core_or_software(planner->instance))
		return plan_domain(planner, planner->instance->id, &planner->instance->cpus);
	if (planner->event->scope == PMCTL_SCOPE_CMG)
		return plan_cmg_event(planner);
	return plan_thread_event(planner);
}

static int plan_event(struct planner *planner)
{
	const struct event *event = planner->event;
	const uint32_t before = planner->plan->count;

	if (!event->instance_count)
		return append_absent(planner, PMCTL_STATUS_UNSUPPORTED,
				     event->notes ? event->notes : NOTE(NO_EVENT));
	for (uint32_t i = 0; i < event->instance_count; i++) {
		int err;

		planner->instance_index = i;
		planner->instance = &event->instances[i];
		err = plan_instance(planner);
		if (err)
			return err;
	}
	if (planner->plan->count == before)
		return append_absent(planner, PMCTL_STATUS_NOT_COUNTED, NOTE(OUTSIDE_CPUSET));
	return 0;
}

const struct backend_ops *plan_task_backend(const struct plan_request *request)
{
	/* The module counts no task but its caller's own. */
	if (request->attached)
		return &attach_backend;
	return request->access.module ? &module_backend : &perf_backend;
}

/*
 * A marker is cheapest with user-mode reads, which only perf has, unless the group needs
 * a system call anyway: then the module's one call reads the thread's counters too.
 */
static const struct backend_ops *thread_backend(const struct plan_request *request,
						const struct group *group)
{
	const struct backend_ops *usual = plan_task_backend(request);

	if (usual != &module_backend || request->target != PMCTL_TARGET_REGIONS ||
	    !request->access.user_reads)
		return usual;
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct event *event = &group->events[i].event;

		if (event->instance_count && (event->scope != PMCTL_SCOPE_THREAD ||
					      event->instances[0].kind != INSTANCE_CORE))
			return &module_backend;
	}
	return &perf_backend;
}

int plan_make(const struct plan_request *request, const struct group *group, struct plan *plan)
{
	struct planner planner = {
		.request = request,
		.group = group,
		.thread_backend = thread_backend(request, group),
		.plan = plan,
	};

	*plan = (struct plan){ 0 };
	for (uint32_t i = 0; i < group->event_count; i++) {
		int err;

		planner.event_index = i;
		planner.event = &group->events[i].event;
		err = plan_event(&planner);
		if (err) {
			plan_release(plan);
			return err;
		}
	}
	return 0;
}

void plan_release(struct plan *plan)
{
	free(plan->counters);
	*plan = (struct plan){ 0 };
}

/* The hardware counters that other takes from counter. All CMGs are alike: one stands for all. */
static uint32_t slots_beside(const struct counter *counter, const struct pmu_instance *instance,
			     const struct counter *other, const struct pmu_instance *other_instance,
			     bool first_of_event)
{
	if (instance->kind != other_instance->kind)
		return 0;
	if (instance->kind == INSTANCE_CORE)
		return first_of_event ? other_instance->slots : 0;
	if (counter->id != other->id ||
	    strcmp(counter->attr.encoding.pmu, other->attr.encoding.pmu))
		return 0;
	return other_instance->slots;
}

static bool is_crowded(struct group *const *groups, const struct plan *plans, uint32_t count,
		       uint32_t index, const struct counter *counter)
{
	const struct pmu_instance *instance = instance_of(groups[index], counter);
	uint32_t slots = 0, foreign = 0;

	if (!instance->counters ||
	    (instance->kind == INSTANCE_CORE && !counter_follows_task(counter)))
		return false;
	for (uint32_t i = 0; i < count; i++) {
		const struct counter *others = plans[i].counters;

		for (uint32_t j = 0; j < plans[i].count; j++) {
			uint32_t more;

			if (!others[j].backend || (i != index && counter_follows_task(&others[j])))
				continue;
			more = slots_beside(counter, instance, &others[j],
					    instance_of(groups[i], &others[j]),
					    !j || others[j - 1].event != others[j].event);
			slots += more;
			if (i != index)
				foreign += more;
		}
	}
	return foreign && slots > instance->counters;
}

void plans_rotate_crowded(struct group *const *groups, struct plan *plans, uint32_t count)
{
	for (uint32_t i = 0; count > 1 && i < count; i++) {
		for (uint32_t j = 0; j < plans[i].count; j++) {
			struct counter *counter = &plans[i].counters[j];

			if (counter->backend && is_crowded(groups, plans, count, i, counter))
				counter->attr.flags |= COUNTER_ROTATE;
		}
	}
}
