// SPDX-License-Identifier: MIT
#include "lib/backend/counter_set.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "lib/backend/attachment.h"

struct counter_set {
	struct counter_set_options options;
	uint32_t count;
	struct open_counter *counters; /* by index in the plan; those left out have no counter */
	struct counter clock; /* see needs_clock() */
	struct counter_set *clock_set;
	uint32_t part_count;
	struct backend_set parts[]; /* by backend */
};

#define for_each_open_counter(open, set)                                                         \
	for (struct open_counter *open = (set)->counters; open < (set)->counters + (set)->count; \
	     open++)                                                                             \
		if (open->counter)

void delta_add(struct delta *sum, const struct delta *more)
{
	count_add(&sum->count, &more->count);
	count_add(&sum->view, &more->view);
	sum->share |= more->share;
	sum->estimated |= more->estimated;
	if (more->update_ns)
		sum->update_ns = more->update_ns;
	sum->earned_value += more->earned_value;
	sum->earned_ns += more->earned_ns;
	sum->inside_ns += more->inside_ns;
	sum->counted |= more->counted;
	sum->status = status_worst(sum->status, more->status);
	sum->gaps |= more->gaps;
	sum->notes |= more->notes;
}

/*
 * The module's policy is narrower than what perf may grant this user. Its refusal stands unless
 * perf can count instead.
 */
static bool may_retry_with_perf(const struct backend_set *part, const struct open_counter *open)
{
	const struct counter_attr *attr = &open->counter->attr;
	/* The module of release 1.0.0 cannot keep a thread counter to a CPU. */
	const bool too_old = open->status == PMCTL_STATUS_UNSUPPORTED &&
			     (attr->flags & COUNTER_TASK) && attr->cpu >= 0;

	return open->counter->backend == &module_backend && !open->backend &&
	       (open->status == PMCTL_STATUS_DENIED || too_old) && !part->options->as_planned &&
	       part->host->backend == PMCTL_BACKEND_AUTO;
}

static int open_part(struct counter_set *set, struct backend_set *part,
		     const struct backend_ops *backend)
{
	int err;

	for_each_open_counter(open, set) {
		const bool retry = backend == &perf_backend && may_retry_with_perf(part, open);
		struct open_counter attempt = { .counter = open->counter, .fd = -1 };

		if (!retry && (!open->backend || open->backend != backend))
			continue;
		if (!part->counters)
			part->counters = calloc(set->count, sizeof(struct open_counter *));
		if (!part->counters)
			return -ENOMEM;
		attempt.backend = backend;
		err = backend->open ? backend->open(part, &attempt) : 0;
		if (err) {
			open_counter_refuse(&attempt, err);
			if (attempt.fd >= 0)
				close(attempt.fd);
			attempt.fd = -1;
		}
		if (err && retry)
			continue;
		free(open->data);
		*open = attempt;
		if (!err)
			part->counters[part->count++] = open;
	}

	if (!part->count || !backend->open_set)
		return 0;
	err = backend->open_set(part);
	for (uint32_t i = 0; err && i < part->count; i++)
		if (part->counters[i]->backend)
			open_counter_refuse(part->counters[i], err);
	return 0;
}

/*
 * When a thread exits, recent kernels (7.3, but not 6.12) forget the time since an inherited
 * counter of it last lost its slot, so the counter seems to have missed nothing. The set's clock,
 * a software event that never loses one, has all of the time. It is opened after the counters and
 * read before them, so that it is ahead of none that is right.
 */
static bool needs_clock(const struct open_counter *open)
{
	const struct counter_attr *attr = &open->counter->attr;

	return open->backend && (attr->flags & COUNTER_DESCENDANTS) &&
	       attr->encoding.type != PERF_TYPE_SOFTWARE;
}

/* Before Linux 6.2, software and hardware events have clocks that drift apart at each switch. */
static bool events_share_a_clock(void)
{
	struct utsname system;

	return !uname(&system) && strverscmp(system.release, "6.2") >= 0;
}

static int open_clock(struct host *host, struct counter_set *set)
{
	const struct counter_set_options options = { .attachment = set->options.attachment };

	if (options.attachment && options.attachment->is_cgroup)
		return 0;
	for_each_open_counter(open, set)
		if (needs_clock(open))
			set->clock = task_clock_counter(open->backend, COUNTER_DESCENDANTS);
	if (!set->clock.backend || !events_share_a_clock())
		return 0;
	return counter_set_open(host, &set->clock, 1, NULL, &options, &set->clock_set);
}

struct counter task_clock_counter(const struct backend_ops *backend, uint32_t flags)
{
	return (struct counter){
		.backend = backend,
		.attr = {
			.encoding = { .pmu = "software",
				      .type = PERF_TYPE_SOFTWARE,
				      .config = { PERF_COUNT_SW_TASK_CLOCK } },
			.flags = COUNTER_TASK | COUNTER_USER | COUNTER_ROTATE | flags,
			.cpu = -1,
		},
	};
}

int counter_set_open(struct host *host, const struct counter *counters, uint32_t count,
		     counter_filter_fn filter, const struct counter_set_options *options,
		     struct counter_set **set)
{
	uint32_t part_count = 0;
	struct counter_set *made;

	*set = NULL;
	while (backend_at(part_count))
		part_count++;
	made = calloc(1, sizeof(*made) + part_count * sizeof(*made->parts));
	if (!made)
		goto no_memory;
	made->options = *options;
	made->part_count = part_count;
	made->counters = calloc(count + 1, sizeof(*made->counters));
	if (!made->counters)
		goto no_memory;
	made->count = count;
	for (uint32_t i = 0; i < count; i++) {
		if (filter && !filter(&counters[i]))
			continue;
		made->counters[i] = (struct open_counter){
			.counter = &counters[i],
			.backend = counters[i].backend,
			.status = counters[i].status,
			.fd = -1,
		};
	}

	for (uint32_t i = 0; i < part_count; i++) {
		made->parts[i] = (struct backend_set){ .host = host, .options = &made->options };
		if (open_part(made, &made->parts[i], backend_at(i)))
			goto no_memory;
	}
	if (open_clock(host, made))
		goto no_memory;
	*set = made;
	return 0;

no_memory:
	counter_set_close(made);
	return diag_no_memory(&host->diag);
}

void counter_set_close(struct counter_set *set)
{
	if (!set)
		return;
	counter_set_close(set->clock_set);
	for (uint32_t i = 0; i < set->part_count; i++) {
		if (set->parts[i].data)
			backend_at(i)->close_set(&set->parts[i]);
		free(set->parts[i].counters);
	}
	for_each_open_counter(open, set) {
		if (open->fd >= 0)
			close(open->fd);
		free(open->data);
	}
	free(set->counters);
	free(set);
}

/* Turns a running total into what was counted since the previous one. */
static int take_sample(struct open_counter *open, const struct sample *sample, struct delta *delta)
{
	const uint64_t now_ns = monotonic_ns(), elapsed_ns = now_ns - open->last_ns;
	const struct sample last = open->last;
	const bool first = !open->last_ns;

	open->last = *sample;
	open->last_ns = now_ns;
	if (first)
		return -EIO;
	delta->share = sample->share;
	delta->count = count_since(&sample->count, &last.count);
	delta->view = count_since(&sample->view, &last.view);
	delta->notes |= sample->notes;
	if (sample->count.value < last.count.value) {
		delta->count.value = 0;
		delta->gaps |= NOTE(BACKWARDS);
	}
	if (!sample->offline)
		return 0;

	/* Where the counter's own clock has stopped too, ours tells how much was missed. */
	if (!sample->share && delta->count.enabled == delta->count.running)
		delta->count.enabled = elapsed_ns;
	delta->gaps |= NOTE(OFFLINE);
	return delta->count.running ? 0 : -ENODEV;
}

static void correct_by_clock(const struct counter_set *set, const struct delta *clock,
			     struct sample *sample)
{
	const uint64_t enabled_ns = set->clock_set->counters->last.count.enabled;

	if (sample->count.enabled < enabled_ns)
		sample->count.enabled = enabled_ns;
	sample->gap |= clock->gaps | (clock->counted ? 0 : clock->notes);
}

void counter_set_read(struct counter_set *set, struct delta *deltas)
{
	struct delta clock = { 0 };

	if (set->clock_set)
		counter_set_read(set->clock_set, &clock);
	counter_set_states(set, deltas);
	for (uint32_t i = 0; i < set->part_count; i++) {
		const struct backend_ops *backend = backend_at(i);
		struct backend_set *part = &set->parts[i];
		const bool unreadable = counter_set_part(set, backend) && backend->read_set &&
					backend->read_set(part);

		for (uint32_t j = 0; j < part->count; j++) {
			struct open_counter *open = part->counters[j];
			struct delta *delta = &deltas[open - set->counters];
			struct sample sample = { 0 };
			int err;

			if (open->backend != backend)
				continue;
			*delta = (struct delta){
				.estimated = open->estimated,
				.update_ns = open->update_ns,
				.notes = open->notes,
			};
			err = unreadable ? -EIO : backend->read(part, open, &sample);
			if (set->clock_set && needs_clock(open))
				correct_by_clock(set, &clock, &sample);
			delta->gaps = sample.gap;
			if (!err)
				err = take_sample(open, &sample, delta);
			delta->counted = !err;
			if (err)
				delta->status = backend_refusal(backend, open->counter, err,
								&delta->gaps);
		}
	}
}

void counter_set_states(const struct counter_set *set, struct delta *states)
{
	for_each_open_counter(open, set) {
		struct delta *state = &states[open - set->counters];

		*state = (struct delta){ .status = open->status, .notes = open->notes };
		if (open->status == PMCTL_STATUS_BUSY && !open->notes)
			state->notes |= NOTE(NO_SLOT);
	}
}

uint64_t counter_set_period_ns(const struct counter_set *set)
{
	uint64_t shortest_ns = POLL_PERIOD_NS;

	for_each_open_counter(open, set) {
		uint64_t period_ns;

		if (!open->backend || !open->backend->poll_period_ns)
			continue;
		period_ns = open->backend->poll_period_ns(open->counter);
		if (period_ns < shortest_ns)
			shortest_ns = period_ns;
	}
	return shortest_ns;
}

uint32_t counter_set_backends(const struct counter_set *set)
{
	uint32_t backends = 0;

	for (uint32_t i = 0; i < set->part_count; i++)
		if (counter_set_part(set, backend_at(i)))
			backends |= UINT32_C(1) << i;
	return backends;
}

const struct open_counter *counter_set_at(const struct counter_set *set, uint32_t index)
{
	return set->counters[index].counter ? &set->counters[index] : NULL;
}

const struct backend_set *counter_set_part(const struct counter_set *set,
					   const struct backend_ops *backend)
{
	for (uint32_t i = 0; i < set->part_count; i++) {
		const struct backend_set *part = &set->parts[i];

		for (uint32_t j = 0; backend_at(i) == backend && j < part->count; j++)
			if (part->counters[j]->backend == backend)
				return part;
	}
	return NULL;
}
