// SPDX-License-Identifier: MIT
#include "lib/result/rows/metric.h"

#include <math.h>
#include <stdlib.h>

static bool is_dead(const struct value *value)
{
	return value->status == PMCTL_STATUS_NOT_COUNTED && (value->notes & NOTE(DEAD));
}

/* An optional event takes no part if the machine does not have it, or has one that is dead. */
static bool is_left_out(const struct formula_input *input, const struct value *values)
{
	const struct value *value = &values[input->event];

	return input->optional && (value->status == PMCTL_STATUS_UNSUPPORTED || is_dead(value));
}

/* The status, notes and coverage of the metric, before its formula has a say. */
static struct value metric_inherit(const struct group_metric *metric, const struct value *values,
				   const struct section_totals *overall)
{
	struct value value = value_missing(PMCTL_STATUS_OK, overall->notes);
	uint32_t used = 0;

	for (uint32_t i = 0; i < metric->input_count; i++)
		used += !is_left_out(&metric->inputs[i], values);
	for (uint32_t i = 0; i < metric->input_count; i++) {
		const struct value *input = &values[metric->inputs[i].event];

		if (used && is_left_out(&metric->inputs[i], values)) {
			value_object(&value, EVIDENCE_ALL_WORK, is_dead(input) ? NOTE(DEAD) : 0);
			continue;
		}
		value_inherit(&value, input);
		value.shown |= input->shown & ~(1U << VARIANT_RAW);
	}
	if (!formula_uses_constant(metric->compiled, CONSTANT_TIME))
		return value;
	value.status = status_worst(value.status, overall->status);
	value_object(&value, EVIDENCE_RIGHT_TIME, overall->time_notes);
	if (overall->span_ns && !overall->time_ns) {
		value.status = status_worst(value.status, PMCTL_STATUS_NOT_COUNTED);
		value.notes |= NOTE(NEVER_RAN);
	}
	return value;
}

static double variant_evaluate(const struct group_metric *metric, const struct value *values,
			       enum variant variant, const double *constants, double *events)
{
	for (uint32_t i = 0; i < metric->input_count; i++) {
		const struct value *input = &values[metric->inputs[i].event];

		events[metric->inputs[i].event] = status_has_value(input->status) ?
							  amount_real(input->amounts[variant]) :
							  NAN;
	}
	return formula_evaluate(metric->compiled, events, constants);
}

/* Inputs are in the order of the events. */
static uint32_t event_limit(const struct group_metric *metric)
{
	return metric->input_count ? metric->inputs[metric->input_count - 1].event + 1 : 1;
}

struct value metric_evaluate(const struct group_metric *metric, const struct machine *machine,
			     const struct value *values, const struct section_totals *overall)
{
	/* Counts that were scaled up need a time to match, so that rates stay true. */
	const bool stretched = overall->span_ns > overall->time_ns &&
			       (metric->input_count ||
				metric_quantity(metric->name, metric->unit) ==
					PMCTL_QUANTITY_RUNTIME);
	const double constants[CONSTANT_COUNT] = {
		[CONSTANT_TIME] = (double)(stretched ? overall->span_ns : overall->time_ns) /
				  NSEC_PER_SEC,
		[CONSTANT_INVERSE_CLOCK] = 1 / machine->clock_hz,
		[CONSTANT_NUMA_DOMAINS] = machine->nodes,
		[CONSTANT_SOCKETS] = machine->sockets,
		[CONSTANT_SVE_BITS] = machine->sve_bits,
	};
	struct value value;
	double *events;

	if (!metric->compiled)
		return value_missing(PMCTL_STATUS_UNDEFINED, NOTE(BAD_FORMULA));
	value = metric_inherit(metric, values, overall);
	if (!status_has_value(value.status))
		return value_missing(value.status, value.notes);
	for (enum formula_constant constant = 0; constant < CONSTANT_COUNT; constant++)
		if (isnan(constants[constant]) && formula_uses_constant(metric->compiled, constant))
			return value_missing(PMCTL_STATUS_UNDEFINED,
					     value.notes | NOTE(NO_CONSTANT));
	events = malloc(event_limit(metric) * sizeof(*events));
	if (!events)
		return value_missing(PMCTL_STATUS_UNDEFINED, value.notes | NOTE(LIMIT));
	for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
		const double number = variant == VARIANT_VALUE || value_shows(&value, variant) ?
					      variant_evaluate(metric, values, variant, constants,
							       events) :
					      NAN;

		if (variant == VARIANT_VALUE || isfinite(number)) {
			value.amounts[variant].rest = number;
		} else {
			value.amounts[variant] = value.amounts[VARIANT_VALUE];
			value.shown &= ~(1U << variant);
		}
	}
	free(events);
	if (!isfinite(value.amounts[VARIANT_VALUE].rest))
		return value_missing(PMCTL_STATUS_UNDEFINED, value.notes | NOTE(DIVIDE));
	return value;
}

enum pmctl_scope metric_scope(const struct group_metric *metric, struct aggr *aggr)
{
	enum pmctl_scope scope = PMCTL_SCOPE_TOTAL;
	const struct aggr_scope *level;

	for (uint32_t i = 0; i < metric->input_count; i++) {
		const enum pmctl_scope own = aggr->scopes[metric->inputs[i].event];

		if (own != PMCTL_SCOPE_TOTAL && !is_left_out(&metric->inputs[i], aggr->totals) &&
		    (scope == PMCTL_SCOPE_TOTAL || own > scope))
			scope = own;
	}
	level = scope == PMCTL_SCOPE_TOTAL ? NULL : aggr_by_scope(aggr, scope);
	for (uint32_t i = 0; level && i < metric->input_count; i++) {
		const uint32_t event = metric->inputs[i].event;
		bool placed = false;

		if (is_left_out(&metric->inputs[i], aggr->totals))
			continue;
		for (uint32_t j = 0; !placed && j < level->count; j++)
			placed = level->domains[j].values[event].present;
		if (!placed || level->unplaced[event])
			return PMCTL_SCOPE_TOTAL;
	}
	return level ? scope : PMCTL_SCOPE_TOTAL;
}

/* What stands for an input that has no entry in a domain. */
static struct value absent_input(const struct formula_input *input, const struct aggr *aggr,
				 enum pmctl_scope scope)
{
	if (is_left_out(input, aggr->totals))
		return aggr->totals[input->event];
	/* All its threads or CPUs lie in other domains. */
	if (aggr->scopes[input->event] < scope)
		return value_of_amount((struct amount){ 0 }, PMCTL_STATUS_OK, 0);
	return value_missing(PMCTL_STATUS_NOT_COUNTED, NOTE(MISSING_PART));
}

struct value metric_evaluate_in(const struct group_metric *metric, const struct aggr *aggr,
				enum pmctl_scope scope, const struct aggr_domain *domain)
{
	struct value *values = calloc(event_limit(metric), sizeof(*values));
	const struct aggr_entry *longest = NULL;
	struct section_totals overall = aggr->overall;
	struct value value = { 0 };
	bool counted = false;

	if (!values)
		return value_missing(PMCTL_STATUS_UNDEFINED, NOTE(LIMIT));
	for (uint32_t i = 0; i < metric->input_count; i++) {
		const uint32_t event = metric->inputs[i].event;
		const struct aggr_entry *entry = domain->longest[event];

		values[event] = domain->values[event];
		if (values[event].present)
			counted |= !is_left_out(&metric->inputs[i], aggr->totals);
		else
			values[event] = absent_input(&metric->inputs[i], aggr, scope);
		if (entry && (!longest || entry->time_ns > longest->time_ns))
			longest = entry;
	}
	if (longest) {
		overall.time_ns = longest->time_ns;
		overall.span_ns = longest->source->stored->head.span_ns;
	}
	if (counted)
		value = metric_evaluate(metric, aggr->machine, values, &overall);
	free(values);
	return value;
}
