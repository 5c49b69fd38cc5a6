// SPDX-License-Identifier: MIT
/* The perf backend: a descriptor from perf_event_open(2) for each counter. */
#include "counter/perf.h"

#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "lib/backend/backend.h"

/* Before Linux 6.2, a thread has one context for software events and one for the rest. */
struct perf_set {
	int anchors[2]; /* see perf_anchor_open() */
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
	if ((attr->flags & COUNTER_ROTATE) || set->options->for_markers)
		return 0;
	return perf_counter_read(fd, &count) == -EBUSY ? -EBUSY : 0;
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

static int perf_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const uint64_t elapsed_ns = monotonic_ns() - counter->last_ns;
	int err = perf_counter_read(counter->fd, &sample->count);

	(void)set;
	/* A pinned counter that lost its slot stays off, and unreadable, until it is enabled. */
	if (err == -EBUSY && !ioctl(counter->fd, PERF_EVENT_IOC_ENABLE, 0)) {
		sample->gap = NOTE(GAP);
		err = perf_counter_read(counter->fd, &sample->count);
	}
	if (err || !counter->last_ns || (counter->counter->attr.flags & COUNTER_TASK))
		return err;
	sample->offline = perf_clock_stopped(sample->count.enabled - counter->last.count.enabled,
					     elapsed_ns);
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
