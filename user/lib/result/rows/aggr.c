// SPDX-License-Identifier: MIT
#include "lib/result/rows/aggr.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"

void section_totals_add(struct section_totals *sum, const struct section_totals *part)
{
	if (part->time_ns > sum->time_ns)
		sum->time_ns = part->time_ns;
	if (part->span_ns > sum->span_ns)
		sum->span_ns = part->span_ns;
	sum->calls += part->calls;
	sum->threads += part->threads;
	sum->status = status_worst(sum->status, part->status);
	sum->notes |= part->notes;
	sum->time_notes |= part->time_notes;
}

static void run_renumber_device(const struct run *run, struct reading *reading)
{
	for (uint32_t i = 0; reading->id >= 0 && i < run->device_count; i++)
		if (!strcmp(run->devices[i].uuid, reading->uuid))
			reading->id = run->devices[i].id;
}

static int aggr_add_section(struct aggr *aggr, const struct pmctl_result *result,
			    const struct run_section *source)
{
	const struct stored_group *group = run_section_group(source);
	struct section section;
	const int err = run_section_read(result, source, &aggr->buffer, &section);
	const struct section_totals overall = {
		.time_ns = section.time_ns,
		.span_ns = section.span_ns,
		.calls = section.calls,
		.threads = section.threads,
		.status = section.status,
		.notes = section.notes,
	};

	if (err)
		return err;
	for (uint32_t i = 0; i < section.reading_count; i++) {
		const struct reading *reading = &section.readings[i];
		struct aggr_entry *entry;

		if (aggr->entry_count == aggr->entry_room) {
			entry = array_grow(aggr->entries, aggr->entry_room, sizeof(*entry));
			if (!entry)
				return -ENOMEM;
			aggr->entries = entry;
			aggr->entry_room++;
		}
		entry = &aggr->entries[aggr->entry_count++];
		*entry = (struct aggr_entry){
			.value = value_of_reading(reading, group->events[reading->event].scale,
						  &section),
			.reading = *reading,
			.source = source,
			.time_ns = reading->time_ns ? reading->time_ns : section.time_ns,
		};
		run_renumber_device(source->run, &entry->reading);
	}
	section_totals_add(&aggr->overall, &overall);
	return 0;
}

int aggr_fill(struct aggr *aggr, const struct pmctl_result *result,
	      const struct run_section *sources, size_t count)
{
	int err = 0;

	aggr->group = run_section_group(sources);
	aggr->machine = sources->run->machine;
	aggr->overall = (struct section_totals){ 0 };
	aggr->entry_count = 0;
	for (size_t i = 0; !err && i < count; i++)
		err = aggr_add_section(aggr, result, &sources[i]);
	return err;
}

int aggr_total(struct aggr *aggr)
{
	const uint32_t event_count = aggr->group->event_count;

	arena_release(&aggr->scratch);
	memset(aggr->by_scope, 0, sizeof(aggr->by_scope));
	aggr->totals = arena_array(&aggr->scratch, event_count, sizeof(*aggr->totals));
	aggr->scopes = arena_array(&aggr->scratch, event_count, sizeof(*aggr->scopes));
	if (aggr->scratch.failed)
		return -ENOMEM;
	for (uint32_t i = 0; i < event_count; i++)
		aggr->scopes[i] = PMCTL_SCOPE_TOTAL;
	for (size_t i = 0; i < aggr->entry_count; i++) {
		const struct reading *reading = &aggr->entries[i].reading;
		enum pmctl_scope *scope = &aggr->scopes[reading->event];

		value_add(&aggr->totals[reading->event], &aggr->entries[i].value);
		if (reading->id >= 0 && (*scope == PMCTL_SCOPE_TOTAL || reading->scope > *scope))
			*scope = reading->scope;
	}
	for (uint32_t i = 0; i < event_count; i++) {
		const struct stored_event *event = &aggr->group->events[i];

		if (!aggr->totals[i].present)
			aggr->totals[i] = value_missing(event->supported ?
								PMCTL_STATUS_NOT_COUNTED :
								PMCTL_STATUS_UNSUPPORTED,
							event->notes | aggr->overall.notes);
	}
	return 0;
}

struct value aggr_part(const struct aggr *aggr, uint32_t event, uint32_t part)
{
	struct value sum = { 0 };

	for (size_t i = 0; i < aggr->entry_count; i++) {
		const struct aggr_entry *entry = &aggr->entries[i];

		if (entry->reading.event == event && entry->reading.part == (int32_t)part)
			value_add(&sum, &entry->value);
	}
	return sum;
}

/* The domain of this scope that a reading lies in, or -1. */
static int32_t domain_of(const struct aggr *aggr, const struct reading *reading,
			 enum pmctl_scope scope)
{
	if (reading->scope >= scope)
		return reading->scope == scope ? reading->id : -1;
	return machine_domain(aggr->machine, scope, reading->cpu);
}

static int by_id(const void *left, const void *right)
{
	const struct aggr_domain *a = left, *b = right;

	return ORDER(a->id, b->id);
}

static int list_domains(struct aggr *aggr, enum pmctl_scope scope, struct aggr_scope *level)
{
	const size_t event_count = aggr->group->event_count;
	struct aggr_domain *domains = arena_array(&aggr->scratch, aggr->entry_count,
						  sizeof(*domains));
	const struct aggr_entry **longest;
	struct value *values;
	size_t found = 0;

	if (!domains)
		return -ENOMEM;
	for (size_t i = 0; i < aggr->entry_count; i++) {
		domains[found].id = domain_of(aggr, &aggr->entries[i].reading, scope);
		found += domains[found].id >= 0;
	}
	qsort(domains, found, sizeof(*domains), by_id);
	for (size_t i = 0; i < found; i++)
		if (!level->count || domains[i].id != domains[level->count - 1].id)
			domains[level->count++] = domains[i];
	values = arena_array(&aggr->scratch, level->count * event_count, sizeof(*values));
	longest = arena_array(&aggr->scratch, level->count * event_count,
			      sizeof(struct aggr_entry *));
	level->unplaced = arena_array(&aggr->scratch, event_count, sizeof(bool));
	if (aggr->scratch.failed)
		return -ENOMEM;
	for (uint32_t i = 0; i < level->count; i++) {
		domains[i].values = values + i * event_count;
		domains[i].longest = longest + i * event_count;
	}
	level->domains = domains;
	return 0;
}

const struct aggr_scope *aggr_by_scope(struct aggr *aggr, enum pmctl_scope scope)
{
	struct aggr_scope *level = &aggr->by_scope[scope];

	if (level->built)
		return level;
	if (aggr->scratch.failed || list_domains(aggr, scope, level))
		return NULL;
	for (size_t i = 0; i < aggr->entry_count; i++) {
		const struct aggr_entry *entry = &aggr->entries[i];
		const uint32_t event = entry->reading.event;
		const struct aggr_domain key = { .id = domain_of(aggr, &entry->reading, scope) };
		struct aggr_domain *domain = bsearch(&key, level->domains, level->count,
						     sizeof(key), by_id);

		if (!domain) {
			level->unplaced[event] |= entry->reading.scope < scope;
			continue;
		}
		value_add(&domain->values[event], &entry->value);
		if (entry->reading.scope == scope &&
		    (!domain->longest[event] || entry->time_ns > domain->longest[event]->time_ns))
			domain->longest[event] = entry;
	}
	level->built = true;
	return level;
}

void aggr_release(struct aggr *aggr)
{
	arena_release(&aggr->scratch);
	free(aggr->entries);
	free(aggr->buffer);
}

/* ---- Counting what ranks share once ---- */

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
	const struct aggr_entry *a = left, *b = right;
	const int order = by_counter(&a->reading, &b->reading);

	return order ? order : ORDER(a->source->position, b->source->position);
}

/*
 * Where the kernel multiplexed a counter, one rank's share of the counts and of the time may be
 * tiny or none. Their sums are those of the whole counter, which is then scaled once.
 */
static void scale_shares_once(const struct aggr_entry *entries, size_t count, struct value *shares)
{
	const struct section *section = &entries->source->stored->head;
	const struct stored_group *group = run_section_group(entries->source);
	struct reading sum = { .status = PMCTL_STATUS_SCALED };

	for (const struct aggr_entry *entry = entries; entry < entries + count; entry++) {
		const struct reading *reading = &entry->reading;

		if (!reading->share)
			continue;
		if (entry->source->stored->head.span_ns ||
		    (reading->status > PMCTL_STATUS_SCALED && !(reading->notes & NOTE(NEVER_RAN))))
			return;
		sum.count.value += reading->count.value;
		sum.count.enabled += reading->count.enabled;
		sum.count.running += reading->count.running;
		sum.notes |= entry->value.notes;
	}
	if (shares->status == PMCTL_STATUS_OK || !sum.count.running)
		return;
	sum.notes = (sum.notes & ~NOTE(NEVER_RAN)) | NOTE(MULTIPLEXED);
	*shares = value_of_reading(&sum, group->events[entries->reading.event].scale, section);
}

/* Views of one counter overlap by an unknown amount: the truth is from the largest to the sum. */
struct view_bounds {
	struct value largest;
	struct value sum;
	struct value missing;
	uint32_t count;
};

static void views_add(struct view_bounds *views, const struct value *view)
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

/* Shares that were split by time are a guess. The ranks' views say how far off it can be. */
static void bound_shares(const struct aggr_entry *entries, size_t count, struct value *shares)
{
	struct amount floor = { 0 };
	struct value ceiling = { 0 };
	bool unclaimed = false;

	if (!(shares->notes & NOTE(SPLIT_BY_TIME)) || !status_has_value(shares->status))
		return;
	for (const struct aggr_entry *entry = entries; entry < entries + count; entry++) {
		unclaimed |= !!(entry->value.notes & NOTE(NOT_VISITED));
		if (!entry->reading.share || !status_has_value(entry->value.status))
			continue;
		value_add(&ceiling, &entry->value);
		if (amount_compare(entry->value.amounts[VARIANT_VIEW], floor) > 0)
			floor = entry->value.amounts[VARIANT_VIEW];
	}
	if (amount_compare(floor, shares->amounts[VARIANT_VALUE]) < 0)
		shares->amounts[VARIANT_FLOOR] = floor;
	else if (unclaimed) /* a rank earned a part of the time there, but saw no counts for it */
		shares->amounts[VARIANT_VALUE] = shares->amounts[VARIANT_FLOOR] = floor;
	shares->amounts[VARIANT_CEILING] = ceiling.amounts[VARIANT_VIEW];
	shares->shown |= 1 << VARIANT_FLOOR | 1 << VARIANT_CEILING;
}

/* The value of one counter from the entries of all ranks. */
static struct value entries_combine(const struct aggr_entry *entries, size_t count)
{
	struct value shares = { 0 }, view = { 0 }, value;
	struct view_bounds views = { 0 };

	for (size_t i = 0; i < count; i++) {
		value_add(entries[i].reading.share ? &shares : &view, &entries[i].value);
		if (i + 1 < count && entries[i + 1].source == entries[i].source)
			continue;
		views_add(&views, &view);
		view = (struct value){ 0 };
	}
	scale_shares_once(entries, count, &shares);
	bound_shares(entries, count, &shares);
	views_add(&views, &shares);
	value = views.largest;
	if (views.count > 1) {
		value.status = views.sum.status;
		value.notes = views.sum.notes;
		value_object(&value, EVIDENCE_EXACT, NOTE(OVERLAP));
		value.amounts[VARIANT_CEILING] = views.sum.amounts[VARIANT_CEILING];
		value.shown |= 1 << VARIANT_CEILING;
	}
	value_add(&value, &views.missing);
	return value.present ? value : entries->value;
}

/*
 * A rank's time inside is shared like its counts. The share's own time cannot stand for that,
 * since it is a sum over the domain's boxes, but it bounds that of a program's threads on a CPU.
 */
static uint64_t share_of_time(const struct aggr_entry *entry)
{
	const struct reading *reading = &entry->reading;
	const double enabled = (double)reading->count.enabled;
	double time_ns;

	if (!reading->share || !reading->view.enabled || entry->source->stored->head.span_ns)
		return 0;
	time_ns = rint(
		fmin(enabled, (double)entry->time_ns * (enabled / (double)reading->view.enabled)));
	return time_ns < (double)entry->time_ns ? (uint64_t)time_ns : entry->time_ns;
}

/* The time that any of the ranks was inside, as far as their shares tell; else 0. */
static uint64_t time_of_any(const struct aggr_entry *entries, size_t count)
{
	uint64_t sum = 0;

	for (size_t i = 0; i < count; i++)
		if (!i || entries[i].source != entries[i - 1].source)
			sum += share_of_time(&entries[i]);
	return sum;
}

static bool lacks_a_share(const struct aggr_entry *entries, size_t count)
{
	for (size_t i = 0; i < count; i++)
		if (!status_has_value(entries[i].value.status) &&
		    !(entries[i].value.notes & NOTE(NOT_VISITED)))
			return true;
	return false;
}

/* A rank that left its CPUs may have worked on any other rank's, uncounted. Entries are sorted. */
static void doubt_cpus_of_others(struct aggr_entry *entries, size_t count)
{
	for (size_t first = 0, end; first < count; first = end) {
		note_set strayed = 0;

		for (end = first;
		     end < count && entries[end].reading.event == entries[first].reading.event;
		     end++)
			strayed |= entries[end].value.notes & (NOTE(ELSEWHERE) | NOTE(UNWATCHED));
		for (size_t i = first; strayed && i < end; i++)
			if (entries[i].value.notes & (NOTE(PROGRAM_ONLY) | NOTE(IDLE_LEFT_OUT)))
				value_object(&entries[i].value, EVIDENCE_ALL_WORK, strayed);
	}
}

/* One rank's neighbours may be the other ranks. */
static bool has_outsiders(const struct machine *machine, const struct aggr_entry *entries,
			  size_t count)
{
	struct cpumask job = { 0 }, own;

	if (!cpumask_parse(&own, machine->reserved))
		job = own;
	for (size_t i = 0; i < count; i++)
		if (!cpumask_parse(&own, entries[i].source->run->cpus))
			cpumask_or(&job, &job, &own);
	for (int32_t cpu = 0; (uint32_t)cpu < machine->cpu_limit; cpu++)
		if (machine_domain(machine, entries->reading.scope, cpu) == entries->reading.id &&
		    !cpumask_has(&job, cpu))
			return true;
	return false;
}

void aggr_count_shared_once(struct aggr *aggr, bool unaware, uint64_t host_ns)
{
	struct aggr_entry *entries = aggr->entries;
	size_t kept = 0;

	for (size_t i = 0; unaware && i < aggr->entry_count; i++) {
		struct reading *reading = &entries[i].reading;

		if (reading->scope >= PMCTL_SCOPE_CMG &&
		    reading->count.value == reading->view.value)
			reading->share = false;
	}
	if (aggr->entry_count)
		qsort(entries, aggr->entry_count, sizeof(*entries), by_counter_and_rank);
	doubt_cpus_of_others(entries, aggr->entry_count);
	for (size_t first = 0, end; first < aggr->entry_count; first = end) {
		struct aggr_entry entry = entries[first];

		for (end = first + 1; end < aggr->entry_count; end++) {
			if (entry.reading.scope == PMCTL_SCOPE_THREAD ||
			    by_counter(&entry.reading, &entries[end].reading))
				break;
			if (entries[end].time_ns > entry.time_ns) {
				entry.time_ns = entries[end].time_ns;
				entry.source = entries[end].source;
			}
		}
		if (end > first + 1) {
			const uint64_t time_ns = time_of_any(entries + first, end - first);

			entry.value = entries_combine(entries + first, end - first);
			/* Ranks that take turns keep a domain busy longer than each is inside. */
			if (time_ns > entry.time_ns)
				entry.time_ns = time_ns;
			if (time_ns)
				entry.reading.time_ns = entry.time_ns;
			if (time_ns)
				entry.time_is_short = lacks_a_share(entries + first, end - first);
			else if (!entry.source->stored->head.span_ns) /* turns are in step */
				entry.time_is_short = entry.time_ns < host_ns;
		}
		if ((entry.value.notes & NOTE(NEIGHBOURS)) && end > first + 1 &&
		    !has_outsiders(aggr->machine, entries + first, end - first))
			entry.value.notes &= ~NOTE(NEIGHBOURS);
		/* The note and the view set a rank off from its domain, and this is the domain. */
		entry.value.notes &= ~NOTE(WHOLE_DOMAIN);
		entry.value.shown &= ~(1U << VARIANT_VIEW);
		entry.value.amounts[VARIANT_VIEW] = entry.value.amounts[VARIANT_VALUE];
		entries[kept++] = entry;
	}
	aggr->entry_count = kept;
}
