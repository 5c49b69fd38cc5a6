// SPDX-License-Identifier: MIT
#include "lib/result/sheet.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

void extent_add(struct extent *sum, const struct extent *part)
{
	if (part->time_ns > sum->time_ns)
		sum->time_ns = part->time_ns;
	if (part->span_ns > sum->span_ns)
		sum->span_ns = part->span_ns;
	sum->calls += part->calls;
	sum->threads += part->threads;
	sum->status = status_worst(sum->status, part->status);
	sum->notes |= part->notes;
}

static int add_member(struct sheet *sheet, const struct pmctl_result *result,
		      const struct member *member)
{
	const struct section *section = &member->section->head;
	const struct stored_group *group = &member->run->groups->groups[section->group];
	const struct reading *readings = section_readings(result, member->section, &sheet->buffer);
	const size_t needed = sheet->cell_count + section->reading_count;
	const struct extent extent = {
		.time_ns = section->time_ns,
		.span_ns = section->span_ns,
		.calls = section->calls,
		.threads = section->threads,
		.status = section->status,
		.notes = section->notes,
	};

	if (!readings)
		return -ENOMEM;
	if (needed > sheet->cell_capacity) {
		struct cell *cells = reallocarray(sheet->cells, 2 * needed, sizeof(*cells));

		if (!cells)
			return -ENOMEM;
		sheet->cells = cells;
		sheet->cell_capacity = 2 * needed;
	}
	for (const struct reading *reading = readings; sheet->cell_count < needed; reading++)
		sheet->cells[sheet->cell_count++] = (struct cell){
			.value = value_of_reading(reading, group->events[reading->event].scale,
						  section),
			.reading = *reading,
			.member = member,
			.time_ns = reading->time_ns ? reading->time_ns : section->time_ns,
		};
	extent_add(&sheet->extent, &extent);
	return 0;
}

int sheet_fill(struct sheet *sheet, const struct pmctl_result *result, const struct member *members,
	       size_t count)
{
	int err = 0;

	sheet->group = &members->run->groups->groups[members->section->head.group];
	sheet->machine = members->run->machine;
	sheet->extent = (struct extent){ 0 };
	sheet->cell_count = 0;
	for (size_t i = 0; !err && i < count; i++)
		err = add_member(sheet, result, &members[i]);
	return err;
}

int sheet_total(struct sheet *sheet)
{
	const uint32_t event_count = sheet->group->event_count;

	arena_release(&sheet->scratch);
	memset(sheet->layers, 0, sizeof(sheet->layers));
	sheet->totals = arena_array(&sheet->scratch, event_count, sizeof(*sheet->totals));
	sheet->scopes = arena_array(&sheet->scratch, event_count, sizeof(*sheet->scopes));
	if (sheet->scratch.failed)
		return -ENOMEM;
	for (uint32_t i = 0; i < event_count; i++)
		sheet->scopes[i] = PMCTL_SCOPE_TOTAL;
	for (size_t i = 0; i < sheet->cell_count; i++) {
		const struct reading *reading = &sheet->cells[i].reading;
		enum pmctl_scope *scope = &sheet->scopes[reading->event];

		value_add(&sheet->totals[reading->event], &sheet->cells[i].value);
		if (reading->id >= 0 && (*scope == PMCTL_SCOPE_TOTAL || reading->scope > *scope))
			*scope = reading->scope;
	}
	for (uint32_t i = 0; i < event_count; i++) {
		const struct stored_event *event = &sheet->group->events[i];

		if (!sheet->totals[i].present)
			sheet->totals[i] = value_missing(event->supported ?
								 PMCTL_STATUS_NOT_COUNTED :
								 PMCTL_STATUS_UNSUPPORTED,
							 event->notes | sheet->extent.notes);
	}
	return 0;
}

struct value sheet_part(const struct sheet *sheet, uint32_t event, uint32_t part)
{
	struct value sum = { 0 };

	for (size_t i = 0; i < sheet->cell_count; i++) {
		const struct cell *cell = &sheet->cells[i];

		if (cell->reading.event == event && cell->reading.part == (int32_t)part)
			value_add(&sum, &cell->value);
	}
	return sum;
}

/* The domain of this scope that a reading lies in, or -1. */
static int32_t place(const struct sheet *sheet, const struct reading *reading,
		     enum pmctl_scope scope)
{
	if (reading->scope >= scope)
		return reading->scope == scope ? reading->id : -1;
	return machine_domain(sheet->machine, scope, reading->cpu);
}

static int by_id(const void *left, const void *right)
{
	const struct domain *a = left, *b = right;

	return ORDER(a->id, b->id);
}

static int list_domains(struct sheet *sheet, enum pmctl_scope scope, struct layer *layer)
{
	const size_t event_count = sheet->group->event_count;
	struct domain *domains = arena_array(&sheet->scratch, sheet->cell_count, sizeof(*domains));
	const struct cell **longest;
	struct value *values;
	size_t found = 0;

	if (!domains)
		return -ENOMEM;
	for (size_t i = 0; i < sheet->cell_count; i++) {
		domains[found].id = place(sheet, &sheet->cells[i].reading, scope);
		found += domains[found].id >= 0;
	}
	qsort(domains, found, sizeof(*domains), by_id);
	for (size_t i = 0; i < found; i++)
		if (!layer->count || domains[i].id != domains[layer->count - 1].id)
			domains[layer->count++] = domains[i];
	values = arena_array(&sheet->scratch, layer->count * event_count, sizeof(*values));
	longest = arena_array(&sheet->scratch, layer->count * event_count, sizeof(struct cell *));
	layer->unplaced = arena_array(&sheet->scratch, event_count, sizeof(bool));
	if (sheet->scratch.failed)
		return -ENOMEM;
	for (uint32_t i = 0; i < layer->count; i++) {
		domains[i].values = values + i * event_count;
		domains[i].longest = longest + i * event_count;
	}
	layer->domains = domains;
	return 0;
}

const struct layer *sheet_layer(struct sheet *sheet, enum pmctl_scope scope)
{
	struct layer *layer = &sheet->layers[scope];

	if (layer->built)
		return layer;
	if (sheet->scratch.failed || list_domains(sheet, scope, layer))
		return NULL;
	for (size_t i = 0; i < sheet->cell_count; i++) {
		const struct cell *cell = &sheet->cells[i];
		const uint32_t event = cell->reading.event;
		const struct domain key = { .id = place(sheet, &cell->reading, scope) };
		struct domain *domain = bsearch(&key, layer->domains, layer->count, sizeof(key),
						by_id);

		if (!domain) {
			layer->unplaced[event] |= cell->reading.scope < scope;
			continue;
		}
		value_add(&domain->values[event], &cell->value);
		if (cell->reading.scope == scope &&
		    (!domain->longest[event] || cell->time_ns > domain->longest[event]->time_ns))
			domain->longest[event] = cell;
	}
	layer->built = true;
	return layer;
}

void sheet_release(struct sheet *sheet)
{
	arena_release(&sheet->scratch);
	free(sheet->cells);
	free(sheet->buffer);
}
