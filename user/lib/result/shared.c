// SPDX-License-Identifier: MIT
/* Counts each shared counter of a host once, however many ranks watched it. */
#include <math.h>
#include <stdlib.h>

#include "lib/result/sheet.h"

static int by_counter(const struct reading *a, const struct reading *b)
{
	if (a->event != b->event)
		return ORDER(a->event, b->event);
	if (a->scope != b->scope)
		return ORDER(a->scope, b->scope);
	return a->id != b->id ? ORDER(a->id, b->id) : ORDER(a->part, b->part);
}

static int by_counter_and_rank(const void *left, const void *right)
{
	const struct cell *a = left, *b = right;
	const int order = by_counter(&a->reading, &b->reading);

	return order ? order : ORDER(a->member->position, b->member->position);
}

/*
 * Where the kernel multiplexed a counter, one rank's share of the counts and of the time may be
 * tiny or none. Their sums are those of the whole counter, which is then scaled once.
 */
static void scale_shares_once(const struct cell *cells, size_t count, struct value *shares)
{
	const struct section *section = &cells->member->section->head;
	const struct stored_group *group = &cells->member->run->groups->groups[section->group];
	struct reading sum = { .status = PMCTL_STATUS_SCALED };

	for (const struct cell *cell = cells; cell < cells + count; cell++) {
		const struct reading *reading = &cell->reading;

		if (!reading->share)
			continue;
		if (cell->member->section->head.span_ns ||
		    (reading->status > PMCTL_STATUS_SCALED && !(reading->notes & NOTE(NEVER_RAN))))
			return;
		sum.count.value += reading->count.value;
		sum.count.enabled += reading->count.enabled;
		sum.count.running += reading->count.running;
		sum.notes |= cell->value.notes;
	}
	if (shares->status == PMCTL_STATUS_OK || !sum.count.running)
		return;
	sum.notes = (sum.notes & ~NOTE(NEVER_RAN)) | NOTE(MULTIPLEXED);
	*shares = value_of_reading(&sum, group->events[cells->reading.event].scale, section);
}

/* Views of one counter overlap by an unknown amount: the truth is from the largest to the sum. */
struct views {
	struct value largest;
	struct value sum;
	struct value missing;
	uint32_t count;
};

static void views_add(struct views *views, const struct value *view)
{
	if (!view->present)
		return;
	if (!status_has_value(view->status)) {
		/* A rank that never ran in a domain takes nothing from those that did. */
		if (!(view->notes & NOTE(NOT_VISITED)))
			value_add(&views->missing, view);
		return;
	}
	if (!views->count++ ||
	    amount_compare(view->amounts[VARIANT_VALUE], views->largest.amounts[VARIANT_VALUE]) > 0)
		views->largest = *view;
	value_add(&views->sum, view);
}

static struct value combine(const struct cell *cells, size_t count)
{
	struct value shares = { 0 }, view = { 0 }, value;
	struct views views = { 0 };

	for (size_t i = 0; i < count; i++) {
		value_add(cells[i].reading.share ? &shares : &view, &cells[i].value);
		if (i + 1 < count && cells[i + 1].member == cells[i].member)
			continue;
		views_add(&views, &view);
		view = (struct value){ 0 };
	}
	scale_shares_once(cells, count, &shares);
	views_add(&views, &shares);
	value = views.largest;
	if (views.count > 1) {
		value.status = status_worst(views.sum.status, PMCTL_STATUS_ESTIMATED);
		value.notes = views.sum.notes | NOTE(OVERLAP);
		value.amounts[VARIANT_BOUND] = views.sum.amounts[VARIANT_VALUE];
		value.shown |= 1 << VARIANT_BOUND;
	}
	value_add(&value, &views.missing);
	return value.present ? value : cells->value;
}

/*
 * A rank's time inside is shared like its counts. The share's own time cannot stand for that,
 * since it is a sum over the domain's boxes, but it bounds that of a program's threads on a CPU.
 */
static uint64_t share_of_time(const struct cell *cell)
{
	const struct reading *reading = &cell->reading;
	const double enabled = (double)reading->count.enabled;
	double time_ns;

	if (!reading->share || !reading->view.enabled || cell->member->section->head.span_ns)
		return 0;
	time_ns = rint(
		fmin(enabled, (double)cell->time_ns * (enabled / (double)reading->view.enabled)));
	return time_ns < (double)cell->time_ns ? (uint64_t)time_ns : cell->time_ns;
}

/* The time that any of the ranks was inside, as far as their shares tell; else 0. */
static uint64_t time_of_any(const struct cell *cells, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		if (!i || cells[i].member != cells[i - 1].member)
			sum += share_of_time(&cells[i]);
	return sum;
}

/* One rank's neighbours may be the other ranks. */
static bool has_outsiders(const struct machine *machine, const struct cell *cells, size_t count)
{
	struct cpumask job = { 0 }, own;

	if (!cpumask_parse(&own, machine->reserved))
		job = own;
	for (size_t i = 0; i < count; i++)
		if (!cpumask_parse(&own, cells[i].member->run->cpus))
			cpumask_or(&job, &job, &own);
	for (int32_t cpu = 0; (uint32_t)cpu < machine->cpu_limit; cpu++)
		if (machine_domain(machine, cells->reading.scope, cpu) == cells->reading.id &&
		    !cpumask_has(&job, cpu))
			return true;
	return false;
}

void sheet_count_shared_once(struct sheet *sheet)
{
	struct cell *cells = sheet->cells;
	size_t kept = 0;

	if (sheet->cell_count)
		qsort(cells, sheet->cell_count, sizeof(*cells), by_counter_and_rank);
	for (size_t first = 0, end; first < sheet->cell_count; first = end) {
		struct cell cell = cells[first];

		for (end = first + 1; end < sheet->cell_count; end++) {
			if (cell.reading.scope == PMCTL_SCOPE_THREAD ||
			    by_counter(&cell.reading, &cells[end].reading))
				break;
			if (cells[end].time_ns > cell.time_ns) {
				cell.time_ns = cells[end].time_ns;
				cell.member = cells[end].member;
			}
		}
		if (end > first + 1) {
			const uint64_t time_ns = time_of_any(cells + first, end - first);

			cell.value = combine(cells + first, end - first);
			/* Ranks that take turns keep a domain busy for longer than each is inside. */
			if (time_ns > cell.time_ns)
				cell.time_ns = time_ns;
			if (time_ns)
				cell.reading.time_ns = cell.time_ns;
		}
		if ((cell.value.notes & NOTE(NEIGHBOURS)) && end > first + 1 &&
		    !has_outsiders(sheet->machine, cells + first, end - first))
			cell.value.notes &= ~NOTE(NEIGHBOURS);
		/* Both speak of one rank among others. */
		cell.value.notes &= ~NOTE(WHOLE_DOMAIN);
		cell.value.shown &= ~(1U << VARIANT_VIEW);
		cell.value.amounts[VARIANT_VIEW] = cell.value.amounts[VARIANT_VALUE];
		cells[kept++] = cell;
	}
	sheet->cell_count = kept;
}
