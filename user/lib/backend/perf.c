// SPDX-License-Identifier: MIT
/* The perf backend: a descriptor from perf_event_open(2) for each counter. */
#include "counter/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "lib/backend/backend.h"

/* Before Linux 6.2, a thread has one context for software events and one for the rest. */
struct perf_set {
	int anchors[2]; /* see perf_anchor_open() */
};

/* A counter outlives its descriptor, which is replaced when it has stopped for good. */
struct perf_counter {
	struct count total;
	struct count raw; /* the descriptor's own, at the last reading */
	struct perf_progress progress;
};

static int perf_open(struct backend_set *set, struct open_counter *counter)
{
	const struct counter_attr *attr = &counter->counter->attr;
	const int fd = perf_counter_open(attr, PERF_ALONE, &counter->notes);
	struct count count;

	if (fd < 0)
		return fd;
	counter->fd = fd;
	/* Markers try a busy counter again at every read, so it may yet find room. */
	if (!(attr->flags & COUNTER_ROTATE) && !set->options->for_markers &&
	    perf_counter_read(fd, &count) == -EBUSY)
		return -EBUSY;
	counter->data = calloc(1, sizeof(struct perf_counter));
	return counter->data ? 0 : -ENOMEM;
}

static int perf_open_set(struct backend_set *set)
{
	struct perf_set *perf = malloc(sizeof(*perf));

	if (!perf)
		return -ENOMEM;
	*perf = (struct perf_set){ .anchors = { -1, -1 } };
	set->data = perf;
	for (uint32_t i = 0; i < set->count; i++) {
		const struct counter_attr *attr = &set->counters[i]->counter->attr;
		int *anchor = &perf->anchors[attr->encoding.type == PERF_TYPE_SOFTWARE];

		if ((attr->flags & COUNTER_DESCENDANTS) && *anchor < 0)
			*anchor = perf_anchor_open(attr);
	}
	return 0;
}

/*
 * Replaces a descriptor that has lost its slot or its CPU, if a new one counts. Enabling the old
 * one would put it ahead of younger pinned events, other people's too, and evict them. A new one
 * comes last.
 */
static int perf_reopen(struct open_counter *counter)
{
	struct counter_attr attr = counter->counter->attr;
	struct perf_counter *perf = counter->data;
	note_set notes = 0;
	struct count raw;
	int fd = perf_counter_open(&attr, PERF_ALONE, &notes);

	/* Any other CPU of the domain will do. */
	for (attr.cpu = cpumask_first(&counter->counter->cpus); fd == -ENODEV && attr.cpu >= 0;
	     attr.cpu = cpumask_next(&counter->counter->cpus, attr.cpu))
		fd = perf_counter_open(&attr, PERF_ALONE, &notes);
	if (fd < 0)
		return fd;
	if (perf_counter_read(fd, &raw)) {
		close(fd);
		return -EBUSY;
	}
	close(counter->fd);
	counter->fd = fd;
	perf->raw = raw;
	perf->progress = (struct perf_progress){ .highest = raw.value };
	return 0;
}

/* Adds what the descriptor has gained. Returns why counts may have been lost, or 0. */
static note_set perf_accumulate(struct open_counter *counter, const struct count *raw)
{
	const bool rapl = !strcmp(counter->counter->attr.encoding.pmu, "power");
	struct perf_counter *perf = counter->data;
	struct count gained = count_since(raw, &perf->raw);
	const note_set gap = perf_count_advance(&perf->progress, rapl, raw, &gained.value);

	perf->raw = *raw;
	count_add(&perf->total, &gained);
	return gap;
}

static int perf_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const uint64_t elapsed_ns = monotonic_ns() - counter->last_ns;
	/* Markers have copies of the descriptor. */
	const bool may_reopen = !set->options->for_markers;
	struct perf_counter *perf = counter->data;
	uint64_t enabled_ns;
	struct count raw;
	int err = perf_counter_read(counter->fd, &raw);

	/* A pinned counter that has lost its slot cannot be read, so all since the last read is lost. */
	if (err == -EBUSY && may_reopen && !perf_reopen(counter) && counter->last_ns) {
		if (!(counter->counter->attr.flags & COUNTER_TASK))
			perf->total.enabled += elapsed_ns;
		sample->count = perf->total;
		sample->gap = NOTE(GAP);
		return 0;
	}
	if (err)
		return err;

	enabled_ns = raw.enabled - perf->raw.enabled;
	sample->gap = perf_accumulate(counter, &raw);
	sample->count = perf->total;
	if (!counter->last_ns || (counter->counter->attr.flags & COUNTER_TASK) ||
	    enabled_ns >= elapsed_ns)
		return 0;
	/* The kernel moves an uncore counter to another CPU by itself, which takes a while. */
	sample->offline = perf_clock_stopped(enabled_ns, elapsed_ns);
	if (perf_counter_has_stopped(counter->fd, &raw)) {
		sample->offline = true;
		if (may_reopen)
			perf_reopen(counter);
	}
	return 0;
}

static void perf_close_set(struct backend_set *set)
{
	struct perf_set *perf = set->data;

	for (size_t i = 0; i < ARRAY_SIZE(perf->anchors); i++)
		if (perf->anchors[i] >= 0)
			close(perf->anchors[i]);
	free(perf);
}

const struct backend_ops perf_backend = {
	.name = "perf",
	.denied = NOTE(PARANOID),
	.open = perf_open,
	.open_set = perf_open_set,
	.read = perf_read,
	.close_set = perf_close_set,
};
