// SPDX-License-Identifier: MIT
/* Puts runs and their sections in an order that does not depend on the order of the files. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/model/model.h"

static uint32_t repeat_of(const struct run *run)
{
	return run->repeat ? run->repeat : 1;
}

uint32_t runs_in_repeat(struct run *const *runs, uint32_t count)
{
	uint32_t end = 1;

	while (end < count && repeat_of(runs[end]) == repeat_of(runs[0]))
		end++;
	return end;
}

/* Runs without a rank come last, with the copies of each together. */
static int by_rank(const void *left, const void *right)
{
	const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;
	int order = ORDER(repeat_of(a), repeat_of(b));

	if (!order)
		order = ORDER((uint32_t)a->rank, (uint32_t)b->rank);
	if (!order && a->rank < 0)
		order = strverscmp(a->host, b->host);
	if (!order && a->rank < 0)
		order = strverscmp(a->id, b->id);
	return order ? order : ORDER(a->position, b->position);
}

static int by_host(const void *left, const void *right)
{
	const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;
	const int order = strcmp(a->host, b->host);

	return order ? order : ORDER(a->host_order, b->host_order);
}

static bool same_rank(const struct run *a, const struct run *b)
{
	return a->rank == b->rank &&
	       (a->rank >= 0 || (!strcmp(a->host, b->host) && !strcmp(a->id, b->id)));
}

static void number_ranks(struct run **runs, uint32_t count)
{
	for (uint32_t i = 0; i < count; i++) {
		const int32_t previous = i ? runs[i - 1]->number : -1;
		struct run *run = runs[i];

		run->left_out = i && same_rank(runs[i - 1], run);
		run->number = run->rank;
		if (run->rank < 0 && count > 1)
			run->number = previous + (!run->left_out && previous < INT32_MAX);
	}
}

struct run **runs_by_host(struct run *const *runs, uint32_t count)
{
	struct run **sorted = calloc(count + 1, sizeof(struct run *));

	if (!sorted)
		return NULL;
	memcpy(sorted, runs, count * sizeof(struct run *));
	qsort(sorted, count, sizeof(struct run *), by_host);
	return sorted;
}

uint32_t runs_on_host(struct run *const *runs, uint32_t count)
{
	uint32_t end = 1;

	while (end < count && !strcmp(runs[end]->host, runs[0]->host))
		end++;
	return end;
}

/* A device keeps the id that it came with, unless one of the known devices has that. */
static int32_t host_device_id(const struct run_device *known, uint32_t count,
			      const struct run_device *device)
{
	int32_t highest = -1;
	bool taken = false;

	for (uint32_t i = 0; i < count; i++) {
		if (!strcmp(known[i].uuid, device->uuid))
			return known[i].id;
		taken |= known[i].id == device->id;
		if (known[i].id > highest)
			highest = known[i].id;
	}
	return taken && highest < INT32_MAX ? highest + 1 : device->id;
}

static int number_devices(struct run **runs, uint32_t count)
{
	struct run_device *known;
	uint32_t total = 0;

	for (uint32_t i = 0; i < count; i++)
		total += runs[i]->device_count;
	known = calloc(total + 1, sizeof(*known));
	if (!known)
		return -ENOMEM;
	total = 0;
	for (uint32_t i = 0; i < count; i++) {
		for (uint32_t j = 0; j < runs[i]->device_count; j++) {
			struct run_device *device = &runs[i]->devices[j];

			device->id = host_device_id(known, total, device);
			known[total++] = *device;
		}
	}
	free(known);
	return 0;
}

int runs_arrange(struct run **runs, uint32_t count)
{
	struct run **sorted;
	int err = 0;

	qsort(runs, count, sizeof(struct run *), by_rank);
	for (uint32_t i = 0, ranks; i < count; i += ranks) {
		ranks = runs_in_repeat(runs + i, count - i);
		number_ranks(runs + i, ranks);
	}

	/* Hosts are shown in the order of their lowest ranks. */
	for (uint32_t i = 0; i < count; i++)
		runs[i]->host_order = i;
	sorted = runs_by_host(runs, count);
	if (!sorted)
		return -ENOMEM;
	for (uint32_t i = 0, ranks; !err && i < count; i += ranks) {
		ranks = runs_on_host(sorted + i, count - i);
		for (uint32_t j = 1; j < ranks; j++)
			sorted[i + j]->host_order = sorted[i]->host_order;
		err = number_devices(sorted + i, ranks);
	}
	free(sorted);
	return err;
}

static int by_subject(const struct run_section *a, const struct run_section *b)
{
	const struct section *x = &a->stored->head, *y = &b->stored->head;

	if (x->group != y->group)
		return ORDER(x->group, y->group);
	return x->region == y->region ? 0 : strcmp(x->region, y->region);
}

static int by_subject_and_position(const void *left, const void *right)
{
	const struct run_section *a = left, *b = right;
	const int order = by_subject(a, b);

	return order ? order : ORDER(a->position, b->position);
}

static int by_entry_and_host(const void *left, const void *right)
{
	const struct run_section *a = left, *b = right;

	if (a->first != b->first)
		return ORDER(a->first, b->first);
	if (a->run->host_order != b->run->host_order)
		return ORDER(a->run->host_order, b->run->host_order);
	return ORDER(a->position, b->position);
}

ssize_t run_sections_list(struct run *const *runs, uint32_t run_count, bool intervals,
			  struct run_section **sections)
{
	struct run_section *list;
	size_t count = 1;

	for (uint32_t i = 0; i < run_count; i++)
		count += runs[i]->section_count;
	*sections = list = calloc(count, sizeof(*list));
	if (!list)
		return -ENOMEM;
	count = 0;
	for (uint32_t i = 0; i < run_count; i++) {
		for (uint32_t j = 0; !runs[i]->left_out && j < runs[i]->section_count; j++) {
			const struct stored_section *section = &runs[i]->sections[j];

			if ((section->head.end_ns > 0) != intervals)
				continue;
			list[count] = (struct run_section){ runs[i], section, count, count };
			count++;
		}
	}
	qsort(list, count, sizeof(*list), by_subject_and_position);
	for (size_t i = 1; i < count; i++)
		if (!by_subject(&list[i - 1], &list[i]))
			list[i].first = list[i - 1].first;
	qsort(list, count, sizeof(*list), by_entry_and_host);
	return (ssize_t)count;
}

size_t run_sections_alike(const struct run_section *sources, size_t count)
{
	size_t alike = 1;

	while (alike < count && sources[alike].first == sources[0].first)
		alike++;
	return alike;
}

size_t run_sections_on_host(const struct run_section *sources, size_t count)
{
	size_t alike = 1;

	while (alike < count && sources[alike].first == sources[0].first &&
	       sources[alike].run->host_order == sources[0].run->host_order)
		alike++;
	return alike;
}
