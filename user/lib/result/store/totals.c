// SPDX-License-Identifier: MIT
#include "lib/result/store/totals.h"

#include <math.h>
#include <string.h>

#include "lib/result/rows/compare.h"

const struct schema_field summary_fields[] = {
	REQUIRED("command", FIELD_TEXT, pmctl_result_info, command),
	REQUIRED("cpu_model", FIELD_TEXT, pmctl_result_info, cpu_model),
	REQUIRED("job", FIELD_TEXT, pmctl_result_info, job),
	REQUIRED("ranks", FIELD_INDEX, pmctl_result_info, merged_ranks),
	REQUIRED("hosts", FIELD_INDEX, pmctl_result_info, hosts),
	REQUIRED("groups", FIELD_INDEX, pmctl_result_info, groups),
	OPTIONAL("runs", FIELD_INDEX, pmctl_result_info, runs),
	OPTIONAL("cpus", FIELD_INDEX, pmctl_result_info, cpu_count),
	OPTIONAL("cores", FIELD_INDEX, pmctl_result_info, core_count),
	OPTIONAL("cmgs", FIELD_INDEX, pmctl_result_info, cmg_count),
	OPTIONAL("clock_hz", FIELD_REAL, pmctl_result_info, clock_hz),
	OPTIONAL("usual_clock_hz", FIELD_REAL, pmctl_result_info, usual_clock_hz),
	OPTIONAL("flops_per_cycle", FIELD_REAL, pmctl_result_info, flops_per_cycle),
	OPTIONAL("cmg_bandwidth", FIELD_REAL, pmctl_result_info, cmg_bandwidth),
	OPTIONAL("start_s", FIELD_REAL, pmctl_result_info, start_s),
	OPTIONAL("environment", FIELD_TEXT, pmctl_result_info, openmp),
	OPTIONAL("exit_status", FIELD_ID, pmctl_result_info, exit_status),
	OPTIONAL("signal", FIELD_INDEX, pmctl_result_info, signal),
	OPTIONAL("unfinished", FIELD_FLAG, pmctl_result_info, unfinished),
	OPTIONAL("abnormal_end", FIELD_TEXT, pmctl_result_info, abnormal_end),
	{ 0 },
};

struct stored_row {
	struct exact_row exact;
	const char *kind;
};

static const struct schema_field row_fields[] = {
	REQUIRED("region", FIELD_TEXT, stored_row, exact.row.region),
	REQUIRED("group", FIELD_TEXT, stored_row, exact.row.group),
	REQUIRED("kind", FIELD_TEXT, stored_row, kind),
	REQUIRED("name", FIELD_TEXT, stored_row, exact.row.name),
	REQUIRED("stat", FIELD_TEXT, stored_row, exact.row.stat),
	REQUIRED("unit", FIELD_TEXT, stored_row, exact.row.unit),
	REQUIRED("status", FIELD_STATUS, stored_row, exact.value.status),
	REQUIRED("coverage", FIELD_REAL, stored_row, exact.value.coverage),
	REQUIRED("note", FIELD_NOTES, stored_row, exact.value.notes),
	OPTIONAL("part", FIELD_FLAG, stored_row, exact.row.part),
	{ 0 },
};

static void row_decode_value(struct result_decoder *decoder, json_object *value,
			     struct stored_row *stored)
{
	static const struct schema_field text = REQUIRED("value", FIELD_TEXT, stored_row,
							 exact.row.text);
	static const struct schema_field number = REQUIRED("value", FIELD_REAL, stored_row,
							   exact.value.amounts[VARIANT_VALUE].rest);
	const int64_t whole = json_object_get_int64(value);

	if (!status_has_value(stored->exact.value.status))
		return;
	/* json-c clamps what is larger. */
	if (json_object_is_type(value, json_type_int) && whole > INT64_MIN && whole < INT64_MAX)
		stored->exact.value.amounts[VARIANT_VALUE].whole = whole;
	else
		decode_field(decoder,
			     json_object_is_type(value, json_type_string) ? &text : &number, value,
			     stored);
}

/* Returns false for a row that is worked out afresh, or that only a later release knows. */
static bool row_decode(struct result_decoder *decoder, json_object *object, struct exact_row *exact)
{
	struct stored_row stored = { { .row = row_blank(), .value = { .present = true } }, "" };
	struct pmctl_row *row = &stored.exact.row;
	json_object *value = NULL;

	decode_fields(decoder, row_fields, object, &stored);
	json_object_object_get_ex(object, "value", &value);
	row_decode_value(decoder, value, &stored);
	for (row->kind = 0; pmctl_row_kind_name(row->kind); row->kind++)
		if (!strcmp(pmctl_row_kind_name(row->kind), stored.kind))
			break;
	while (statistic_name(row->statistic) &&
	       strcmp(statistic_name(row->statistic), row->stat) != 0)
		row->statistic++;
	if (row->kind == PMCTL_ROW_METRIC || row->statistic >= PMCTL_STAT_MIN_RANK)
		row->quantity = metric_quantity(row->name, row->unit);
	if (row->text && !strncmp(row->name, "mode:", strlen("mode:")))
		row->event = row->name + strlen("mode:");
	*exact = stored.exact;
	if ((exact->value.notes & NOTE(ONE_SIDE)) ||
	    (row->text && !strncmp(row->text, BASELINE_MESSAGE, strlen(BASELINE_MESSAGE))))
		return false;
	return pmctl_row_kind_name(row->kind) && row->statistic <= PMCTL_STAT_IMBALANCE &&
	       row->statistic != PMCTL_STAT_BASELINE && row->statistic != PMCTL_STAT_CHANGE &&
	       !(row->text && !strcmp(row->name, "abnormal_end"));
}

/* A comparison needs the spread of the runs beside their mean. */
static void row_table_take_deviation(struct row_table *rows, struct exact_row deviation,
				     uint32_t runs)
{
	struct row_stats *mean;

	deviation.row.stat = statistic_name(PMCTL_STAT_VALUE);
	mean = row_table_find(rows, &deviation);
	if (!mean || !status_has_value(deviation.value.status))
		return;
	mean->exact.runs = runs;
	mean->exact.deviation = amount_real(deviation.value.amounts[VARIANT_VALUE]);
}

void totals_decode(struct result_decoder *decoder, json_object *summary, json_object *rows)
{
	struct pmctl_result *result = decoder->result;
	struct sink sink;

	decode_fields(decoder, summary_fields, summary, &result->info);
	if (!json_object_is_type(rows, json_type_array))
		decoder_complain(decoder, "\"rows\" is missing or is not a list");
	if (decoder->problem[0] || result_keep_rows(result, &sink))
		return;
	for (size_t i = 0; i < json_object_array_length(rows); i++) {
		struct exact_row exact;

		if (!row_decode(decoder, json_object_array_get_idx(rows, i), &exact))
			continue;
		if (sink.take(&exact, sink.data))
			result->arena.failed = true;
		if (exact.row.statistic == PMCTL_STAT_STDDEV)
			row_table_take_deviation(result->rows, exact, result->info.runs);
	}
}
