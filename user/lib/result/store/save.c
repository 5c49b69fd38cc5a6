// SPDX-License-Identifier: MIT
/* Writes the stored format. Each interval, section and row is one line. */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/rows/rows.h"
#include "lib/result/store/totals.h"

#define TIMELINE_FLAGS (PMCTL_SAVE_INTERVAL | PMCTL_SAVE_CONTINUE)

struct result_writer {
	struct json_writer json;
	const struct pmctl_result *result; /* the one, or the baseline or part inside it */
	struct reading *buffer;
	bool with_rows;
	bool row_per_line;
	int err; /* the first */
};

static bool field_is_default(const struct schema_field *field, const void *value)
{
	switch (field->type) {
	case FIELD_TEXT:
		return !*(const char *const *)value || !**(const char *const *)value;
	case FIELD_COUNT:
		return !*(const uint64_t *)value;
	case FIELD_NOTES:
		return !*(const note_set *)value;
	case FIELD_ID:
		return *(const int32_t *)value < 0;
	case FIELD_REAL:
		return isnan(*(const double *)value);
	case FIELD_FLAG:
		return !*(const bool *)value;
	default:
		return !*(const uint32_t *)value;
	}
}

static void put_count(struct json_writer *json, const char *key, uint64_t count)
{
	char digits[NUMBER_TEXT_MAX];

	if (count <= NUMERIC_COUNT_MAX) {
		json_put_integer(json, key, (int64_t)count);
		return;
	}
	snprintf(digits, sizeof(digits), "%" PRIu64, count);
	json_put_string(json, key, digits);
}

static void put_field(struct result_writer *writer, const struct schema_field *field,
		      const void *value)
{
	struct json_writer *json = &writer->json;
	char note[NOTE_MAX];

	switch (field->type) {
	case FIELD_TEXT:
		json_put_string(json, field->key, *(const char *const *)value);
		break;
	case FIELD_COUNT:
		put_count(json, field->key, *(const uint64_t *)value);
		break;
	case FIELD_INDEX:
		json_put_integer(json, field->key, *(const uint32_t *)value);
		break;
	case FIELD_ID:
		json_put_id(json, field->key, *(const int32_t *)value);
		break;
	case FIELD_REAL:
		json_put_real(json, field->key, *(const double *)value, EXACT_DIGITS);
		break;
	case FIELD_FLAG:
		json_put_bool(json, field->key, *(const bool *)value);
		break;
	case FIELD_NOTES:
		json_put_string(json, field->key,
				notes_format(writer->result, *(const note_set *)value, note));
		break;
	default:
		json_put_string(json, field->key,
				field_choice(field->type, *(const uint32_t *)value));
	}
}

static void put_fields(struct result_writer *writer, const struct schema_field *fields,
		       const void *object, bool line_each)
{
	for (const struct schema_field *field = fields; field->key; field++) {
		const void *value = (const char *)object + field->offset;

		if (field->optional && field_is_default(field, value))
			continue;
		if (line_each)
			json_line(&writer->json);
		put_field(writer, field, value);
	}
}

/* Leaves the object open. */
static void begin_object(struct result_writer *writer, const char *key,
			 const struct schema_field *fields, const void *object)
{
	json_begin(&writer->json, key, '{');
	put_fields(writer, fields, object, false);
}

static void put_texts(struct json_writer *json, const char *key, const char *const *texts,
		      uint32_t count)
{
	json_begin(json, key, '[');
	for (uint32_t i = 0; i < count; i++)
		json_put_string(json, NULL, texts[i]);
	json_end(json, ']');
}

static void put_machine(struct result_writer *writer, const struct machine *machine)
{
	struct json_writer *json = &writer->json;

	json_line(json);
	begin_object(writer, "topology", machine_fields, machine);
	json_begin(json, "cpus", '[');
	for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++) {
		if (machine->cpus[cpu].domain[PMCTL_SCOPE_CPU] < 0)
			continue;
		begin_object(writer, NULL, cpu_fields, &machine->cpus[cpu]);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_end(json, '}');
}

static void put_group(struct result_writer *writer, const struct stored_group *group)
{
	struct json_writer *json = &writer->json;

	json_line(json);
	begin_object(writer, NULL, group_fields, group);
	json_begin(json, "events", '[');
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];

		begin_object(writer, NULL, event_fields, event);
		if (event->part_count)
			put_texts(json, "parts", event->parts, event->part_count);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_begin(json, "metrics", '[');
	for (uint32_t i = 0; i < group->definition->metric_count; i++) {
		begin_object(writer, NULL, metric_fields, &group->definition->metrics[i]);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_end(json, '}');
}

static int put_row(const struct pmctl_row *row, void *data)
{
	struct result_writer *writer = data;
	struct json_writer *json = &writer->json;

	if (writer->row_per_line)
		json_line(json);
	json_begin(json, NULL, '{');
	json_put_string(json, "host", row->host);
	json_put_id(json, "rank", row->rank);
	json_put_real(json, "time_s", row->time_s, REAL_DIGITS);
	json_put_string(json, "region", row->region);
	json_put_string(json, "group", row->group);
	json_put_string(json, "kind", pmctl_row_kind_name(row->kind));
	json_put_string(json, "name", row->name);
	json_put_string(json, "scope", pmctl_scope_name(row->scope));
	json_put_id(json, "id", row->id);
	json_put_string(json, "stat", row->stat);
	if (!row->text[0])
		json_put_null(json, "value");
	else if (isnan(row->value))
		json_put_string(json, "value", row->text);
	else
		json_put_verbatim(json, "value", row->text);
	json_put_string(json, "unit", row->unit);
	json_put_string(json, "status", pmctl_status_name(row->status));
	json_put_real(json, "coverage", row->coverage, REAL_DIGITS);
	json_put_string(json, "note", row->note);
	/* A document of totals has no formulas to tell this from. */
	if (row->part && writer->result->rows)
		json_put_bool(json, "part", true);
	if (!isnan(row->wall_time_s))
		json_put_real(json, "wall_time_s", row->wall_time_s, REAL_DIGITS);
	json_end(json, '}');
	return 0;
}

static void put_section(struct result_writer *writer, const struct run *run, uint32_t index)
{
	const struct run_section source = { .run = run, .stored = &run->sections[index] };
	struct json_writer *json = &writer->json;
	struct section section;

	if (!writer->err)
		writer->err = run_section_read(writer->result, &source, &writer->buffer, &section);
	if (writer->err)
		return;
	begin_object(writer, NULL, section_fields, &section);
	json_begin(json, "readings", '[');
	for (uint32_t i = 0; i < section.reading_count; i++) {
		begin_object(writer, NULL, reading_fields, &section.readings[i]);
		json_end(json, '}');
	}
	json_end(json, ']');
	json_end(json, '}');
}

/* A record's comma leads it, so that each line is whole as soon as it is written. */
static void put_interval(struct result_writer *writer, const struct run *run, uint32_t first,
			 uint32_t end)
{
	struct json_writer *json = &writer->json;

	json_begin(json, NULL, '{');
	json_begin(json, "sections", '[');
	for (uint32_t i = first; i < end; i++)
		put_section(writer, run, i);
	json_end(json, ']');
	if (writer->with_rows) {
		json_begin(json, "rows", '[');
		for (uint32_t i = first; !writer->err && i < end; i++) {
			const struct run_section source = { .run = run,
							    .stored = &run->sections[i] };

			writer->err = interval_rows(writer->result, &source, put_row, writer);
		}
		json_end(json, ']');
	}
	json_end(json, '}');
	putc('\n', json->stream);
}

static void put_intervals(struct result_writer *writer, const struct run *run)
{
	for (uint32_t i = 0, first = 0; i < run->section_count; i++) {
		const uint64_t end_ns = run->sections[i].head.end_ns;

		if (i + 1 < run->section_count && run->sections[i + 1].head.end_ns == end_ns)
			continue;
		if (end_ns)
			put_interval(writer, run, first, i + 1);
		first = i + 1;
	}
}

static bool run_has_intervals(const struct run *run)
{
	for (uint32_t i = 0; i < run->section_count; i++)
		if (run->sections[i].head.end_ns)
			return true;
	return false;
}

static void put_run_head(struct result_writer *writer, const struct run *run)
{
	struct json_writer *json = &writer->json;

	json_line(json);
	put_texts(json, "command", run->command, run->word_count);
	put_fields(writer, run_fields, run, true);
	if (run->setting_count) {
		json_line(json);
		put_texts(json, "environment", run->settings, run->setting_count);
	}
	put_machine(writer, run->machine);
	json_line(json);
	json_begin(json, "groups", '[');
	for (uint32_t i = 0; i < run->groups->count; i++)
		put_group(writer, &run->groups->groups[i]);
	json_end(json, ']');
}

static void put_run_tail(struct result_writer *writer, const struct run *run)
{
	struct json_writer *json = &writer->json;

	put_fields(writer, end_fields, run, true);
	json_line(json);
	put_texts(json, "messages", run->messages, run->message_count);
	json_line(json);
	json_begin(json, "sections", '[');
	for (uint32_t i = 0; i < run->section_count; i++) {
		if (run->sections[i].head.end_ns)
			continue;
		json_line(json);
		put_section(writer, run, i);
	}
	json_end(json, ']');
}

/* piece holds the flags that say which piece of a timeline it is. */
static void put_run(struct result_writer *writer, const struct run *run, unsigned int piece)
{
	const bool timeline = piece || run_has_intervals(run);
	struct json_writer *json = &writer->json;

	if (!(piece & PMCTL_SAVE_CONTINUE))
		put_run_head(writer, run);
	if (timeline && !(piece & PMCTL_SAVE_CONTINUE)) {
		json_line(json);
		json_begin(json, "intervals", '[');
		putc('\n', json->stream);
	}
	/* Later records begin with a comma, so there must be a first one. */
	if (piece == PMCTL_SAVE_INTERVAL && !run_has_intervals(run))
		put_interval(writer, run, 0, 0);
	put_intervals(writer, run);
	if (piece & PMCTL_SAVE_INTERVAL)
		return;
	if (timeline)
		json_end(json, ']');
	put_run_tail(writer, run);
}

static void put_runs(struct result_writer *writer)
{
	const struct pmctl_result *result = writer->result;
	struct json_writer *json = &writer->json;

	json_line(json);
	put_texts(json, "command", result->runs[0]->command, result->runs[0]->word_count);
	json_line(json);
	json_begin(json, "runs", '[');
	for (uint32_t i = 0; !writer->err && i < result->run_count; i++) {
		json_line(json);
		json_begin(json, NULL, '{');
		put_run(writer, result->runs[i], 0);
		json_end(json, '}');
	}
	json_end(json, ']');
}

static void put_document(struct result_writer *writer, const char *key,
			 const struct pmctl_result *result, unsigned int piece);

static void put_summary(struct result_writer *writer)
{
	const struct pmctl_result_info *info = &writer->result->info;
	struct json_writer *json = &writer->json;

	json_line(json);
	begin_object(writer, "summary", summary_fields, info);
	json_end(json, '}');
	if (!info->each)
		return;
	json_line(json);
	json_begin(json, "each", '[');
	for (const struct pmctl_result *const *part = info->each; *part; part++)
		put_document(writer, NULL, *part, 0);
	json_end(json, ']');
}

static void put_overall_rows(struct result_writer *writer)
{
	struct json_writer *json = &writer->json;

	json_line(json);
	json_begin(json, "rows", '[');
	writer->row_per_line = true;
	if (!writer->err)
		writer->err = overall_rows(writer->result, put_row, writer);
	writer->row_per_line = false;
	json_line(json);
	json_end(json, ']');
}

static void put_document(struct result_writer *writer, const char *key,
			 const struct pmctl_result *result, unsigned int piece)
{
	const struct pmctl_result *outer = writer->result;
	struct json_writer *json = &writer->json;

	writer->result = result;
	if (!(piece & PMCTL_SAVE_CONTINUE)) {
		json_begin(json, key, '{');
		json_put_string(json, "format", result->rows ? TOTALS_FORMAT_NAME : FORMAT_NAME);
		json_put_integer(json, "schema_version", SCHEMA_VERSION);
		json_put_string(json, "pmctl_version", PMCTL_VERSION);
	}
	if (outer && !key)
		json_put_string(json, "source", result->info.source);
	if (result->rows)
		put_summary(writer);
	else if (result->run_count > 1)
		put_runs(writer);
	else
		put_run(writer, result->runs[0], piece);
	if (piece & PMCTL_SAVE_INTERVAL)
		return;
	if (result->baseline) {
		json_line(json);
		put_document(writer, "baseline", result->baseline, 0);
	}
	if (writer->with_rows || result->rows)
		put_overall_rows(writer);
	json_end(json, '}');
	putc('\n', json->stream);
	writer->result = outer;
}

int pmctl_result_save(const struct pmctl_result *result, FILE *stream, unsigned int flags)
{
	const unsigned int piece = flags & TIMELINE_FLAGS;
	struct result_writer writer = {
		.json = { .stream = stream, .needs_comma = flags & PMCTL_SAVE_CONTINUE },
		.with_rows = !(flags & PMCTL_SAVE_NO_ROWS),
	};

	if (flags & ~(unsigned int)(TIMELINE_FLAGS | PMCTL_SAVE_NO_ROWS))
		return diag_fail(result->diag, -EINVAL, "unknown flags for saving a result: %#x",
				 flags);
	if (piece && (result->run_count > 1 || result->rows))
		return diag_fail(result->diag, -EINVAL,
				 "only a single run can be saved piece by piece");
	flockfile(stream);
	put_document(&writer, NULL, result, piece);
	funlockfile(stream);
	free(writer.buffer);
	if (writer.json.no_memory)
		return diag_no_memory(result->diag);
	if (writer.err)
		return diag_fail(result->diag, writer.err, "cannot save the result: %s",
				 strerror(-writer.err));
	return 0;
}
