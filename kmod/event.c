// SPDX-License-Identifier: GPL-2.0-only
/*
 * The module's dealings with perf events.
 *
 * Creating or releasing a software event, or the first thread event, takes cpus_read_lock(). So
 * neither may happen under that lock, in a hotplug callback, or under a lock that one takes.
 */

#include <linux/cred.h>
#include <linux/device.h>
#include <linux/sched/task.h>
#include <linux/string.h>

#include "event.h"
#include "quota.h"

static const struct cred *kernel_creds;

static struct perf_event_attr attr_of(const struct pmctl_event_id *id)
{
	return (struct perf_event_attr){
		.size = sizeof(struct perf_event_attr),
		.type = id->type,
		.config = id->config,
		.config1 = id->config1,
		.config2 = id->config2,
		.exclude_user = !!(id->flags & PMCTL_COUNTER_KERNEL),
		.exclude_kernel = !!(id->flags & PMCTL_COUNTER_USER),
		.exclude_hv = !!(id->flags & (PMCTL_COUNTER_USER | PMCTL_COUNTER_KERNEL)),
		.pinned = !(id->flags & PMCTL_COUNTER_ROTATE),
		.disabled = 1,
	};
}

static struct perf_event *create(const struct pmctl_event_id *id, struct perf_event_attr *attr,
				 int cpu, struct task_struct *task)
{
	struct perf_event *event = perf_event_create_kernel_counter(attr, cpu, task, NULL, NULL);
	int err = 0;

	if (IS_ERR(event))
		return event;
	/* Type numbers are reused: this one may have passed to a PMU that nobody has checked. */
	if (id->type >= PERF_TYPE_MAX &&
	    (IS_ERR_OR_NULL(event->pmu->dev) || strcmp(dev_name(event->pmu->dev), id->pmu) != 0))
		err = -ENOENT;
	else if (task && READ_ONCE(event->ctx->nr_events) > PMCTL_MAX_THREAD_EVENTS)
		err = -EDQUOT;
	if (!err)
		return event;
	perf_event_release_kernel(event);
	return ERR_PTR(err);
}

/*
 * With the caller's own credentials, because fork() will ask the driver again with those.
 * @only_cpu is PMCTL_NO_CPU for an event that counts wherever the thread runs.
 */
struct perf_event *pmctl_event_on_thread(const struct pmctl_event_id *id, int only_cpu)
{
	bool descendants = id->flags & PMCTL_COUNTER_DESCENDANTS;
	struct perf_event_attr attr = attr_of(id);

	attr.inherit = descendants;
	attr.enable_on_exec = descendants;
	attr.disabled = descendants;
	return create(id, &attr, only_cpu, current);
}

/*
 * When all of a thread's events are inherited, perf may swap them with a child's. That child's exec
 * then uses up enable_on_exec in the original, and later children never start to count. One event
 * that is not inherited, even a disabled one, keeps the originals with the thread.
 */
struct perf_event *pmctl_event_anchor(const struct pmctl_event_id *id)
{
	struct perf_event_attr attr = attr_of(id);

	return create(id, &attr, -1, current);
}

/* Returns the event disabled. The caller answers for pmctl_policy_*() having allowed it. */
struct perf_event *pmctl_event_on_cpu(const struct pmctl_event_id *id, unsigned int cpu)
{
	struct perf_event_attr attr = attr_of(id);
	const struct cred *creds = override_creds(kernel_creds);
	struct perf_event *event = create(id, &attr, (int)cpu, NULL);

	revert_creds(creds);
	return event;
}

/* Has the scheduler call @handler whenever the calling thread starts to run on another CPU. */
struct perf_event *pmctl_event_on_arrival(perf_overflow_handler_t handler, void *context)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_CPU_MIGRATIONS,
		.sample_period = 1,
	};

	return perf_event_create_kernel_counter(&attr, -1, current, handler, context);
}

/* For an event that has been enabled: the status of struct pmctl_ioc_reading. */
u32 pmctl_event_status(const struct perf_event *event)
{
	enum perf_event_state state = READ_ONCE(event->state);

	if (state < PERF_EVENT_STATE_ERROR ||
	    !(READ_ONCE(event->attach_state) & PERF_ATTACH_CONTEXT))
		return event->attach_state & PERF_ATTACH_TASK ? ESRCH : ENODEV;
	/* An attached event is off only for a moment, while it is enabled again. */
	return state < PERF_EVENT_STATE_INACTIVE ? EBUSY : 0;
}

/* For an event of this CPU or this thread. Returns false if it needs pmctl_event_read(). */
bool pmctl_event_peek(struct perf_event *event, u64 clock, struct pmctl_ioc_tally *tally)
{
	struct perf_event_context *ctx = event->ctx;
	u64 unrecorded;
	bool done = true;

	/* Another CPU that reads an inactive event updates its times, under this lock. */
	raw_spin_lock(&ctx->lock);
	unrecorded = compat_context_time(ctx, clock) - event->tstamp;
	tally->enabled = event->total_time_enabled + unrecorded;
	tally->running = event->total_time_running;
	if (pmctl_event_is_active_on(event, smp_processor_id())) {
		tally->value = pmctl_event_peek_value(event);
		tally->running += unrecorded;
	} else {
		tally->value = local64_read(&event->count);
		done = event->state == PERF_EVENT_STATE_INACTIVE;
	}
	raw_spin_unlock(&ctx->lock);
	return done;
}

/*
 * For an event whose driver lets this CPU read it in place of @host. As in perf's own such reads,
 * the context's lock keeps the event from stopping meanwhile. Returns whether it is active there.
 */
bool pmctl_event_peek_nearby(struct perf_event *event, int host, u64 *value)
{
	/* A driver may be moving the event, but a CPU's context is never freed. */
	struct perf_event_context *ctx = READ_ONCE(event->ctx);
	bool active;

	raw_spin_lock(&ctx->lock);
	active = READ_ONCE(event->ctx) == ctx && pmctl_event_is_active_on(event, host);
	if (active)
		*value = pmctl_event_peek_value(event);
	raw_spin_unlock(&ctx->lock);
	return active;
}

/* Includes the event's children. Sleeps. */
struct pmctl_ioc_tally pmctl_event_read(struct perf_event *event)
{
	struct pmctl_ioc_tally tally;

	tally.value = perf_event_read_value(event, &tally.enabled, &tally.running);
	return tally;
}

int __init pmctl_event_init(void)
{
	kernel_creds = prepare_kernel_cred(&init_task);
	return kernel_creds ? 0 : -ENOMEM;
}

void pmctl_event_exit(void)
{
	put_cred(kernel_creds);
}
