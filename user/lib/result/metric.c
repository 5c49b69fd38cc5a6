// SPDX-License-Identifier: MIT
/* Evaluates a metric on counts that were already added up. */
#include <math.h>
#include <stdlib.h>

#include "lib/result/sheet.h"

/* An optional event that the machine does not have takes no part. */
static bool is_left_out(const struct metric_input *input, const struct value *values)
{
	return input->optional && values[input->event].status == PMCTL_STATUS_UNSUPPORTED;
}

/* The status, notes and coverage of the metric, before its formula has a say. */
static struct value inherit(const struct stored_metric *metric, const struct value *values,
			    const struct extent *extent)
{
	struct value value = value_missing(PMCTL_STATUS_OK, extent->notes);
	uint32_t used = 0;

	for (uint32_t i = 0; i < metric->input_count; i++)
		used += !is_left_out(&metric->inputs[i], values);
	for (uint32_t i = 0; i < metric->input_count; i++) {
		const struct value *input = &values[metric->inputs[i].event];

		if (used && is_left_out(&metric->inputs[i], values))
			continue;
		value_inherit(&value, input);
		value.shown |= input->shown & ~(1U << VARIANT_RAW);
	}
	if (!formula_uses_constant(metric->compiled, CONSTANT_TIME))
		return value;
	value.status = status_worst(value.status, extent->status);
	value.notes |= extent->time_notes;
	if (extent->span_ns && !extent->time_ns) {
		value.status = status_worst(value.status, PMCTL_STATUS_NOT_COUNTED);
		value.notes |= NOTE(NEVER_RAN);
	}
	return value;
}

static double evaluate(const struct stored_metric *metric, const struct value *values,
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
static uint32_t event_limit(const struct stored_metric *metric)
{
	return metric->input_count ? metric->inputs[metric->input_count - 1].event + 1 : 1;
}

struct value metric_evaluate(const struct stored_metric *metric, const struct machine *machine,
			     const struct value *values, const struct extent *extent)
{
	/* Counts that were scaled up need a time to match, so that rates stay true. */
	const bool stretched = metric->input_count && extent->span_ns > extent->time_ns;
	const double constants[CONSTANT_COUNT] = {
		[CONSTANT_TIME] = (double)(stretched ? extent->span_ns : extent->time_ns) /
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
	value = inherit(metric, values, extent);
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
					      evaluate(metric, values, variant, constants, events) :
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

enum pmctl_scope metric_scope(const struct stored_metric *metric, struct sheet *sheet)
{
	enum pmctl_scope scope = PMCTL_SCOPE_TOTAL;
	const struct layer *layer;

	for (uint32_t i = 0; i < metric->input_count; i++) {
		const enum pmctl_scope own = sheet->scopes[metric->inputs[i].event];

		if (own != PMCTL_SCOPE_TOTAL && !is_left_out(&metric->inputs[i], sheet->totals) &&
		    (scope == PMCTL_SCOPE_TOTAL || own > scope))
			scope = own;
	}
	layer = scope == PMCTL_SCOPE_TOTAL ? NULL : sheet_layer(sheet, scope);
	for (uint32_t i = 0; layer && i < metric->input_count; i++) {
		const uint32_t event = metric->inputs[i].event;
		bool placed = false;

		if (is_left_out(&metric->inputs[i], sheet->totals))
			continue;
		for (uint32_t j = 0; !placed && j < layer->count; j++)
			placed = layer->domains[j].values[event].present;
		if (!placed || layer->unplaced[event])
			return PMCTL_SCOPE_TOTAL;
	}
	return layer ? scope : PMCTL_SCOPE_TOTAL;
}

/* What stands for an input that has no cell in a domain. */
static struct value absent_input(const struct metric_input *input, const struct sheet *sheet,
				 enum pmctl_scope scope)
{
	if (is_left_out(input, sheet->totals))
		return sheet->totals[input->event];
	/* All its threads or CPUs lie in other domains. */
	if (sheet->scopes[input->event] < scope)
		return value_of_amount((struct amount){ 0 }, PMCTL_STATUS_OK, 0);
	return value_missing(PMCTL_STATUS_NOT_COUNTED, NOTE(MISSING_PART));
}

struct value metric_evaluate_in(const struct stored_metric *metric, const struct sheet *sheet,
				enum pmctl_scope scope, const struct domain *domain)
{
	struct value *values = calloc(event_limit(metric), sizeof(*values));
	const struct cell *longest = NULL;
	struct extent extent = sheet->extent;
	struct value value = { 0 };
	bool counted = false;

	if (!values)
		return value_missing(PMCTL_STATUS_UNDEFINED, NOTE(LIMIT));
	for (uint32_t i = 0; i < metric->input_count; i++) {
		const uint32_t event = metric->inputs[i].event;
		const struct cell *cell = domain->longest[event];

		values[event] = domain->values[event];
		if (values[event].present)
			counted |= !is_left_out(&metric->inputs[i], sheet->totals);
		else
			values[event] = absent_input(&metric->inputs[i], sheet, scope);
		if (cell && (!longest || cell->time_ns > longest->time_ns))
			longest = cell;
	}
	if (longest) {
		extent.time_ns = longest->time_ns;
		extent.span_ns = longest->member->section->head.span_ns;
	}
	if (counted)
		value = metric_evaluate(metric, sheet->machine, values, &extent);
	free(values);
	return value;
}
