// SPDX-License-Identifier: MIT
#include <errno.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#include "counter/perf.h"
#include "lib/backend/counter_set.h"
#include "lib/session/probe.h"

static bool may_count_cpus(void)
{
	const struct counter_attr counter = {
		.encoding = { .type = PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_DUMMY } },
		.cpu = sched_getcpu(),
	};
	note_set notes = 0;
	const int fd = perf_counter_open(&counter, PERF_ALONE, &notes);

	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

static bool may_read_in_user_mode(void)
{
	const struct counter_attr counter = {
		.flags = COUNTER_TASK | COUNTER_USER | COUNTER_USER_READ | COUNTER_ROTATE,
		.encoding = { .type = PERF_TYPE_HARDWARE,
			      .config = { PERF_COUNT_HW_INSTRUCTIONS } },
		.cpu = -1,
	};
	const size_t size = (size_t)sysconf(_SC_PAGESIZE);
	note_set notes = 0;
	const int fd = perf_counter_open(&counter, PERF_ALONE, &notes);
	struct perf_event_mmap_page *page;
	bool allowed;

	if (fd < 0)
		return false;
	page = mmap(NULL, size, PROT_READ, MAP_SHARED, fd, 0);
	close(fd);
	if (page == MAP_FAILED)
		return false;
	/* Arm claims the capability even while kernel.perf_user_access forbids it. */
	allowed = page->cap_user_rdpmc && page->index;
	munmap(page, size);
	return allowed;
}

void access_probe(struct host *host, enum pmctl_target target, struct access *access)
{
	const int module = host_module(host);

	*access = (struct access){
		.module = !module,
		.module_denied = module == -EACCES,
		.perf_cpus = module && may_count_cpus(),
		.user_reads = target == PMCTL_TARGET_REGIONS &&
			      host->backend != PMCTL_BACKEND_MODULE && may_read_in_user_mode(),
	};
}

/* The first counter speaks for the event: the others differ only in their place. */
static enum pmctl_status try_first_counter(struct host *host, const struct plan *plan,
					   note_set *notes)
{
	const struct counter_set_options options = { 0 };
	struct counter_set *trial;
	struct delta state;

	if (counter_set_open(host, plan->counters, 1, NULL, &options, &trial))
		return PMCTL_STATUS_NOT_COUNTED;
	counter_set_states(trial, &state);
	counter_set_close(trial);
	*notes = state.notes;
	if (!plan->counters->backend)
		*notes |= plan->counters->notes;
	return state.status;
}

static enum pmctl_status probe_instances(struct host *host, const struct event *event,
					 note_set *notes)
{
	struct group_event member = { .event = *event };
	const struct group group = { .event_count = 1, .events = &member };
	struct plan_request request = { .target = PMCTL_TARGET_THREAD };
	enum pmctl_status status;
	struct cpumask usable;
	struct plan plan;

	*notes = NOTE(LIMIT);
	if (topology_get(host, &request.topology))
		return PMCTL_STATUS_NOT_COUNTED;
	for (uint32_t i = 0; i < event->instance_count && cpumask_first(&request.cpus) < 0; i++)
		if (cpumask_and(&usable, &event->instances[i].cpus, &request.topology->allowed))
			cpumask_add(&request.cpus, cpumask_first(&usable));
	access_probe(host, request.target, &request.access);
	if (plan_make(&request, &group, &plan))
		return PMCTL_STATUS_NOT_COUNTED;
	status = try_first_counter(host, &plan, notes);
	plan_release(&plan);
	return status;
}

enum pmctl_status event_probe(struct host *host, const struct event *event, note_set *notes)
{
	const enum pmctl_status status = probe_instances(host, event, notes);

	if (status == PMCTL_STATUS_DENIED && event->fallback)
		return probe_instances(host, event->fallback, notes);
	return status;
}

void group_apply_fallbacks(struct host *host, struct group *group)
{
	for (uint32_t i = 0; i < group->event_count; i++) {
		struct event *event = &group->events[i].event;
		note_set notes;

		if (event->fallback && probe_instances(host, event, &notes) == PMCTL_STATUS_DENIED)
			event_use_fallback(event);
	}
}

/* How many of the plan's thread counters the backend would refuse, or -ENOMEM. */
static int count_denied(struct host *host, struct plan *plan, const struct backend_ops *backend)
{
	const struct counter_set_options options = { .as_planned = true };
	struct counter_set *trial;
	int denied = 0;

	for (uint32_t i = 0; i < plan->count; i++)
		if (counter_follows_task(&plan->counters[i]))
			plan->counters[i].backend = backend;
	if (counter_set_open(host, plan->counters, plan->count, counter_follows_task, &options,
			     &trial))
		return -ENOMEM;
	for (uint32_t i = 0; i < plan->count; i++) {
		const struct open_counter *open = counter_set_at(trial, i);

		denied += open && open->status == PMCTL_STATUS_DENIED;
	}
	counter_set_close(trial);
	return denied;
}

int plan_settle_thread_backend(struct host *host, struct plan *plan)
{
	bool in_module = false;
	int by_module, by_perf;

	for (uint32_t i = 0; i < plan->count; i++)
		in_module |= counter_follows_task(&plan->counters[i]) &&
			     plan->counters[i].backend == &module_backend;
	if (!in_module || host->backend != PMCTL_BACKEND_AUTO)
		return 0;
	by_module = count_denied(host, plan, &module_backend);
	if (by_module <= 0)
		return by_module;
	by_perf = count_denied(host, plan, &perf_backend);
	if (by_perf >= by_module)
		by_perf = count_denied(host, plan, &module_backend);
	return by_perf < 0 ? by_perf : 0;
}
