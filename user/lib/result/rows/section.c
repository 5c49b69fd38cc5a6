// SPDX-License-Identifier: MIT
#include "lib/result/rows/section.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/result/rows/metric.h"

static struct pmctl_row named(struct pmctl_row row, enum pmctl_row_kind kind, const char *name,
			      const char *unit)
{
	row.kind = kind;
	row.name = name;
	row.unit = unit;
	return row;
}

static struct pmctl_row metric_row(struct pmctl_row row, const struct stored_group *group,
				   uint32_t index)
{
	const struct group_metric *metric = &group->definition->metrics[index];

	row = named(row, PMCTL_ROW_METRIC, metric->name, metric->unit);
	row.quantity = metric_quantity(metric->name, metric->unit);
	row.part = group->part_metrics[index];
	return row;
}

static struct value seconds(uint64_t ns, const struct section_totals *overall)
{
	struct value value = value_of_amount((struct amount){ .rest = (double)ns / NSEC_PER_SEC },
					     overall->status, overall->notes);

	value_object(&value, EVIDENCE_RIGHT_TIME, overall->time_notes);
	return value;
}

uint32_t totals_count(const struct stored_group *group)
{
	uint32_t count = TOTAL_EVENTS + group->event_count + group->definition->metric_count;

	for (uint32_t i = 0; i < group->event_count; i++)
		count += group->events[i].part_count;
	return count;
}

struct exact_row *totals_new(const struct pmctl_row *row, const struct stored_group *group)
{
	struct exact_row *totals = calloc(totals_count(group), sizeof(*totals));
	struct exact_row *total;

	if (!totals)
		return NULL;
	totals[TOTAL_TIME].row = named(*row, PMCTL_ROW_INFO, "time", "s");
	totals[TOTAL_RUN_TIME].row = named(*row, PMCTL_ROW_INFO, "run_time", "s");
	totals[TOTAL_CALLS].row = named(*row, PMCTL_ROW_INFO, "calls", "");
	totals[TOTAL_THREADS].row = named(*row, PMCTL_ROW_INFO, "threads", "");
	total = totals + TOTAL_EVENTS;
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];

		total++->row = named(*row, PMCTL_ROW_EVENT, event->title, event->unit);
		for (uint32_t j = 0; j < event->part_count; j++)
			total++->row = named(*row, PMCTL_ROW_EVENT, event->part_titles[j],
					     event->unit);
	}
	for (uint32_t i = 0; i < group->definition->metric_count; i++)
		total++->row = metric_row(*row, group, i);
	return totals;
}

void totals_add_events(struct exact_row *totals, const struct stored_group *group,
		       const struct aggr *aggr)
{
	struct exact_row *total = totals + TOTAL_EVENTS;

	for (uint32_t i = 0; i < group->event_count; i++) {
		/* A host that lacks the event does not know its unit. */
		if (aggr->group->events[i].supported)
			total->row.unit = aggr->group->events[i].unit;
		value_add(&total++->value, &aggr->totals[i]);
		for (uint32_t j = 0; j < group->events[i].part_count; j++) {
			const struct value part = aggr_part(aggr, i, j);

			value_add(&total++->value, &part);
		}
	}
}

void section_totals_object(struct section_totals *overall, note_set missing)
{
	struct evidence evidence = { 0 };

	evidence_attest(&evidence, EVIDENCE_WHOLE_JOB, missing);
	overall->notes |= missing;
	overall->status =
		status_worst(overall->status,
			     evidence_judge(evidence, EVIDENCE(WHOLE_JOB), &overall->notes));
}

int totals_finish(struct exact_row *totals, const struct stored_group *group,
		  const struct machine *machine, const struct section_totals *overall)
{
	struct value *events = calloc(group->event_count + 1, sizeof(*events));
	struct exact_row *total = totals + TOTAL_EVENTS;

	if (!events)
		return -ENOMEM;
	totals[TOTAL_TIME].value = seconds(overall->time_ns, overall);
	if (overall->span_ns > overall->time_ns)
		totals[TOTAL_RUN_TIME].value = seconds(overall->span_ns, overall);
	if (totals->row.region[0] || overall->calls) {
		totals[TOTAL_CALLS].value =
			value_of_amount((struct amount){ .whole = overall->calls }, overall->status,
					overall->notes);
		totals[TOTAL_THREADS].value =
			value_of_amount((struct amount){ .whole = overall->threads },
					overall->status, overall->notes);
	}
	for (uint32_t i = 0; i < group->event_count; i++) {
		events[i] = total->value;
		total += 1 + group->events[i].part_count;
	}
	for (uint32_t i = 0; i < group->definition->metric_count; i++)
		total++->value = metric_evaluate(&group->definition->metrics[i], machine, events,
						 overall);
	free(events);
	return 0;
}

/* The time inside, for a thread or domain that has one of its own. */
static int emit_own_time(const struct sink *sink, const struct pmctl_row *row,
			 const struct aggr *aggr, const struct aggr_domain *domain)
{
	const struct pmctl_row time = named(*row, PMCTL_ROW_INFO, "time", "s");
	bool is_short = false;
	struct value value;
	uint64_t ns = 0;

	for (uint32_t i = 0; i < aggr->group->event_count; i++) {
		const struct aggr_entry *entry = domain->longest[i];

		if (!entry || !entry->reading.time_ns || entry->time_ns < ns)
			continue;
		is_short = entry->time_is_short && (is_short || entry->time_ns > ns);
		ns = entry->time_ns;
	}
	value = seconds(ns, &aggr->overall);
	value_object(&value, EVIDENCE_ALL_WORK, is_short ? NOTE(MISSING_PART) : 0);
	return ns ? emit_value(sink, &time, &value) : 0;
}

static int emit_domain(const struct sink *sink, const struct pmctl_row *row,
		       const struct aggr *aggr, const struct aggr_domain *domain,
		       const enum pmctl_scope *metric_scopes)
{
	const struct stored_group *group = aggr->group;
	int err = emit_own_time(sink, row, aggr, domain);

	for (uint32_t i = 0; !err && i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];
		const struct pmctl_row own = named(*row, PMCTL_ROW_EVENT, event->title,
						   event->unit);

		if (aggr->scopes[i] == row->scope)
			err = emit_value(sink, &own, &domain->values[i]);
	}
	for (uint32_t i = 0; !err && i < group->definition->metric_count; i++) {
		const struct group_metric *metric = &group->definition->metrics[i];
		const struct pmctl_row own = metric_row(*row, group, i);
		struct value value;

		if (metric_scopes[i] != row->scope)
			continue;
		value = metric_evaluate_in(metric, aggr, row->scope, domain);
		err = emit_value(sink, &own, &value);
	}
	return err;
}

static bool has_scope(const struct aggr *aggr, enum pmctl_scope scope)
{
	for (uint32_t i = 0; i < aggr->group->event_count; i++)
		if (aggr->scopes[i] == scope)
			return true;
	return false;
}

static int32_t thread_cpu(const struct aggr *aggr, const struct aggr_domain *thread)
{
	for (uint32_t i = 0; i < aggr->group->event_count; i++)
		if (thread->longest[i])
			return thread->longest[i]->reading.cpu;
	return -1;
}

int emit_domains(const struct sink *sink, const struct pmctl_row *row, struct aggr *aggr,
		 enum pmctl_scope finest)
{
	const struct stored_group *group = aggr->group;
	enum pmctl_scope *scopes = arena_array(&aggr->scratch, group->definition->metric_count,
					       sizeof(*scopes));
	struct pmctl_row own = *row;
	int err = scopes ? 0 : -ENOMEM;

	for (uint32_t i = 0; !err && i < group->definition->metric_count; i++)
		scopes[i] = metric_scope(&group->definition->metrics[i], aggr);
	for (own.scope = PMCTL_SCOPE_TOTAL; !err && own.scope-- > finest;) {
		const struct aggr_scope *level;

		if (!has_scope(aggr, own.scope))
			continue;
		level = aggr_by_scope(aggr, own.scope);
		if (!level)
			return -ENOMEM;
		for (uint32_t i = 0; !err && i < level->count; i++) {
			own.id = level->domains[i].id;
			own.cpu = own.scope == PMCTL_SCOPE_THREAD ?
					  thread_cpu(aggr, &level->domains[i]) :
					  -1;
			err = emit_domain(sink, &own, aggr, &level->domains[i], scopes);
		}
	}
	return err;
}

int totals_of_section(struct exact_row *totals, const struct stored_group *group, struct aggr *aggr,
		      const struct pmctl_result *result, const struct run_section *source)
{
	const uint32_t count = totals_count(group);
	int err;

	for (uint32_t i = 0; i < count; i++) {
		totals[i].row.host = source->run->host;
		totals[i].row.rank = source->run->number;
		totals[i].value = (struct value){ 0 };
	}
	err = aggr_fill(aggr, result, source, 1);
	if (err)
		return err;
	err = aggr_total(aggr);
	if (err)
		return err;
	totals_add_events(totals, group, aggr);
	return totals_finish(totals, group, aggr->machine, &aggr->overall);
}

int emit_totals(const struct sink *sink, const struct exact_row *totals,
		const struct stored_group *group)
{
	const uint32_t count = totals_count(group);
	int err = 0;

	for (uint32_t i = 0; !err && i < count; i++)
		err = emit_value(sink, &totals[i].row, &totals[i].value);
	return err;
}

int emit_section(const struct sink *sink, const struct pmctl_result *result,
		 const struct run_section *source)
{
	const struct stored_group *group = run_section_group(source);
	const struct pmctl_row row = row_of_section(source);
	struct exact_row *totals = totals_new(&row, group);
	struct aggr aggr = { 0 };
	int err;

	if (!totals)
		return -ENOMEM;
	err = totals_of_section(totals, group, &aggr, result, source);
	if (err)
		goto release;
	err = emit_totals(sink, totals, group);
	if (!err && !result->brief)
		err = emit_domains(sink, &row, &aggr, PMCTL_SCOPE_THREAD);
release:
	free(totals);
	aggr_release(&aggr);
	return err;
}
