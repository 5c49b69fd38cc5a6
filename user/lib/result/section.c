// SPDX-License-Identifier: MIT
/* The rows of one region and group: totals first, then the domains. */
#include <errno.h>
#include <stdlib.h>

#include "lib/result/line.h"

enum {
	LINE_TIME,
	LINE_CALLS,
	LINE_THREADS,
	LINE_EVENTS
};

static struct pmctl_row named(struct pmctl_row row, enum pmctl_row_kind kind, const char *name,
			      const char *unit)
{
	row.kind = kind;
	row.name = name;
	row.unit = unit;
	return row;
}

static struct pmctl_row metric_row(struct pmctl_row row, const struct stored_metric *metric)
{
	row = named(row, PMCTL_ROW_METRIC, metric->title, metric->unit);
	row.quantity = metric->quantity;
	row.part = metric->part;
	return row;
}

static struct value seconds(uint64_t ns, const struct extent *extent)
{
	return value_of_amount((struct amount){ .rest = (double)ns / NSEC_PER_SEC }, extent->status,
			       extent->notes | extent->time_notes);
}

int totals_new(struct totals *totals, const struct pmctl_row *row, const struct stored_group *group)
{
	struct line *line;

	totals->count = LINE_EVENTS + group->event_count + group->metric_count;
	for (uint32_t i = 0; i < group->event_count; i++)
		totals->count += group->events[i].part_count;
	totals->lines = line = calloc(totals->count, sizeof(*line));
	if (!line)
		return -ENOMEM;
	line++->row = named(*row, PMCTL_ROW_INFO, "time", "s");
	line++->row = named(*row, PMCTL_ROW_INFO, "calls", "");
	line++->row = named(*row, PMCTL_ROW_INFO, "threads", "");
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];

		line++->row = named(*row, PMCTL_ROW_EVENT, event->title, event->unit);
		for (uint32_t j = 0; j < event->part_count; j++)
			line++->row = named(*row, PMCTL_ROW_EVENT, event->part_titles[j],
					    event->unit);
	}
	for (uint32_t i = 0; i < group->metric_count; i++)
		line++->row = metric_row(*row, &group->metrics[i]);
	return 0;
}

void totals_add_events(struct totals *totals, const struct stored_group *group,
		       const struct sheet *sheet)
{
	struct line *line = totals->lines + LINE_EVENTS;

	for (uint32_t i = 0; i < group->event_count; i++) {
		/* A host that lacks the event does not know its unit. */
		if (sheet->group->events[i].supported)
			line->row.unit = sheet->group->events[i].unit;
		value_add(&line++->value, &sheet->totals[i]);
		for (uint32_t j = 0; j < group->events[i].part_count; j++) {
			const struct value part = sheet_part(sheet, i, j);

			value_add(&line++->value, &part);
		}
	}
}

int totals_finish(struct totals *totals, const struct stored_group *group,
		  const struct machine *machine, const struct extent *extent)
{
	struct value *events = calloc(group->event_count + 1, sizeof(*events));
	struct line *line = totals->lines;

	if (!events)
		return -ENOMEM;
	line[LINE_TIME].value = seconds(extent->time_ns, extent);
	if (line->row.region[0] || extent->calls) {
		line[LINE_CALLS].value = value_of_amount((struct amount){ extent->calls, 0 },
							 extent->status, extent->notes);
		line[LINE_THREADS].value = value_of_amount((struct amount){ extent->threads, 0 },
							   extent->status, extent->notes);
	}
	line += LINE_EVENTS;
	for (uint32_t i = 0; i < group->event_count; i++) {
		events[i] = line->value;
		line += 1 + group->events[i].part_count;
	}
	for (uint32_t i = 0; i < group->metric_count; i++)
		line++->value = metric_evaluate(&group->metrics[i], machine, events, extent);
	free(events);
	return 0;
}

/* The time inside, for a thread or domain that has one of its own. */
static int emit_own_time(const struct sink *sink, const struct pmctl_row *row,
			 const struct sheet *sheet, const struct domain *domain)
{
	const struct pmctl_row time = named(*row, PMCTL_ROW_INFO, "time", "s");
	struct value value;
	uint64_t ns = 0;

	for (uint32_t i = 0; i < sheet->group->event_count; i++) {
		const struct cell *cell = domain->longest[i];

		if (cell && cell->reading.time_ns && cell->time_ns > ns)
			ns = cell->time_ns;
	}
	value = seconds(ns, &sheet->extent);
	return ns ? emit_value(sink, &time, &value) : 0;
}

static int emit_domain(const struct sink *sink, const struct pmctl_row *row,
		       const struct sheet *sheet, const struct domain *domain,
		       const enum pmctl_scope *metric_scopes)
{
	const struct stored_group *group = sheet->group;
	int err = emit_own_time(sink, row, sheet, domain);

	for (uint32_t i = 0; !err && i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];
		const struct pmctl_row own = named(*row, PMCTL_ROW_EVENT, event->title,
						   event->unit);

		if (sheet->scopes[i] == row->scope)
			err = emit_value(sink, &own, &domain->values[i]);
	}
	for (uint32_t i = 0; !err && i < group->metric_count; i++) {
		const struct stored_metric *metric = &group->metrics[i];
		const struct pmctl_row own = metric_row(*row, metric);
		struct value value;

		if (metric_scopes[i] != row->scope)
			continue;
		value = metric_evaluate_in(metric, sheet, row->scope, domain);
		err = emit_value(sink, &own, &value);
	}
	return err;
}

static bool has_scope(const struct sheet *sheet, enum pmctl_scope scope)
{
	for (uint32_t i = 0; i < sheet->group->event_count; i++)
		if (sheet->scopes[i] == scope)
			return true;
	return false;
}

static int32_t thread_cpu(const struct sheet *sheet, const struct domain *thread)
{
	for (uint32_t i = 0; i < sheet->group->event_count; i++)
		if (thread->longest[i])
			return thread->longest[i]->reading.cpu;
	return -1;
}

int emit_domains(const struct sink *sink, const struct pmctl_row *row, struct sheet *sheet,
		 enum pmctl_scope finest)
{
	const struct stored_group *group = sheet->group;
	enum pmctl_scope *scopes = arena_array(&sheet->scratch, group->metric_count,
					       sizeof(*scopes));
	struct pmctl_row own = *row;
	int err = scopes ? 0 : -ENOMEM;

	for (uint32_t i = 0; !err && i < group->metric_count; i++)
		scopes[i] = metric_scope(&group->metrics[i], sheet);
	for (own.scope = PMCTL_SCOPE_TOTAL; !err && own.scope-- > finest;) {
		const struct layer *layer;

		if (!has_scope(sheet, own.scope))
			continue;
		layer = sheet_layer(sheet, own.scope);
		if (!layer)
			return -ENOMEM;
		for (uint32_t i = 0; !err && i < layer->count; i++) {
			own.id = layer->domains[i].id;
			own.cpu = own.scope == PMCTL_SCOPE_THREAD ?
					  thread_cpu(sheet, &layer->domains[i]) :
					  -1;
			err = emit_domain(sink, &own, sheet, &layer->domains[i], scopes);
		}
	}
	return err;
}

int totals_of_member(struct totals *totals, struct sheet *sheet, const struct pmctl_result *result,
		     const struct member *member, const struct stored_group *group)
{
	const struct pmctl_row row = row_of_member(member);
	int err = totals_new(totals, &row, group);

	if (!err)
		err = sheet_fill(sheet, result, member, 1);
	if (!err)
		err = sheet_total(sheet);
	if (err)
		return err;
	totals_add_events(totals, group, sheet);
	return totals_finish(totals, group, sheet->machine, &sheet->extent);
}

int emit_totals(const struct sink *sink, const struct totals *totals)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < totals->count; i++)
		err = emit_value(sink, &totals->lines[i].row, &totals->lines[i].value);
	return err;
}

int emit_section(const struct sink *sink, const struct pmctl_result *result,
		 const struct member *member)
{
	const struct stored_group *group =
		&member->run->groups->groups[member->section->head.group];
	const struct pmctl_row row = row_of_member(member);
	struct sheet sheet = { 0 };
	struct totals totals;
	int err = totals_of_member(&totals, &sheet, result, member, group);

	if (!err)
		err = emit_totals(sink, &totals);
	if (!err)
		err = emit_domains(sink, &row, &sheet, PMCTL_SCOPE_THREAD);
	free(totals.lines);
	sheet_release(&sheet);
	return err;
}
