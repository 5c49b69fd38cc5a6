// SPDX-License-Identifier: MIT
/* The total of a timeline that lost its end. */
#include "lib/result/store/recover.h"

#include <errno.h>
#include <stdlib.h>

#include "common/heap.h"
#include "lib/result/reading.h"

static bool same_counter(const struct reading *a, const struct reading *b)
{
	return a->event == b->event && a->scope == b->scope && a->id == b->id && a->part == b->part;
}

/* Intervals mostly list the same counters in the same order, hence the guess. */
static int add_reading(struct section *sum, const struct reading *reading, uint32_t guess)
{
	struct reading *readings;

	for (uint32_t i = 0; i < sum->reading_count; i++) {
		struct reading *own = &sum->readings[(guess + i) % sum->reading_count];
		const uint64_t time_ns = own->time_ns + reading->time_ns;

		if (!same_counter(own, reading))
			continue;
		reading_add_box(own, reading);
		own->time_ns = time_ns;
		return 0;
	}
	readings = array_grow(sum->readings, sum->reading_count, sizeof(*readings));
	if (!readings)
		return -ENOMEM;
	sum->readings = readings;
	readings[sum->reading_count++] = *reading;
	return 0;
}

static int add_interval(struct section *sum, const struct section *interval)
{
	const bool had_turn = interval->time_ns || !interval->span_ns;
	int err = 0;

	for (uint32_t i = 0; !err && had_turn && i < interval->reading_count; i++)
		err = add_reading(sum, &interval->readings[i], i);
	sum->time_ns += interval->time_ns;
	sum->span_ns += interval->span_ns;
	sum->earned_ns += interval->earned_ns;
	if (interval->table_id)
		sum->table_id = interval->table_id;
	sum->calls += interval->calls;
	if (interval->threads > sum->threads)
		sum->threads = interval->threads;
	sum->notes |= interval->notes;
	return err;
}

static int add_intervals(const struct pmctl_result *result, const struct run_section *sources,
			 size_t count, struct section *sum)
{
	struct reading *buffer = NULL;
	int err = 0;

	sum->region = sources->stored->head.region;
	sum->group = sources->stored->head.group;
	for (size_t i = 0; !err && i < count; i++) {
		struct section interval;

		err = run_section_read(result, &sources[i], &buffer, &interval);
		if (!err)
			err = add_interval(sum, &interval);
	}
	section_cut_short(sum, NOTE(CUT_OFF));
	free(buffer);
	return err;
}

int run_recover(struct pmctl_result *result, struct run *run)
{
	struct run_section *sources;
	const ssize_t count = run_sections_list(&run, 1, true, &sources);
	struct section *sums = count < 0 ? NULL : calloc((size_t)count + 1, sizeof(*sums));
	size_t sum_count = 0;
	int err = sums ? 0 : -ENOMEM;

	for (size_t i = 0, alike; !err && i < (size_t)count; i += alike) {
		alike = run_sections_alike(sources + i, (size_t)count - i);
		err = add_intervals(result, sources + i, alike, &sums[sum_count++]);
	}
	/* Only now, because adding a section moves the ones that the list points to. */
	for (size_t i = 0; i < sum_count; i++) {
		if (!err)
			err = run_add_section(result, run, &sums[i]);
		free(sums[i].readings);
	}
	free(sums);
	free(sources);
	return err;
}
