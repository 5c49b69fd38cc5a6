// SPDX-License-Identifier: MIT
/*
 * Writes the stored format. It streams, because a merge has millions of rows and a timeline must
 * be on disk as it happens: each interval, section and row is one line.
 */
#include <errno.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "lib/result/line.h"
#include "lib/result/schema.h"

struct writer {
	FILE *stream;
	const struct pmctl_result *result;
	struct reading *buffer;
	bool first; /* nothing stands in the open object or array yet */
	bool row_per_line;
	int err;
};

static void separate(struct writer *writer, bool new_line)
{
	if (!writer->first)
		putc(',', writer->stream);
	if (new_line)
		putc('\n', writer->stream);
	writer->first = false;
}

static void key(struct writer *writer, const char *name, bool new_line)
{
	separate(writer, new_line);
	putc('"', writer->stream);
	fputs(name, writer->stream);
	fputs("\":", writer->stream);
}

static void begin(struct writer *writer, char bracket)
{
	putc(bracket, writer->stream);
	writer->first = true;
}

static void end(struct writer *writer, char bracket)
{
	putc(bracket, writer->stream);
	writer->first = false;
}

static void put_text(struct writer *writer, const char *text)
{
	char *escaped = escape_name(text, 0);

	if (!escaped) {
		writer->err = -ENOMEM;
		return;
	}
	putc('"', writer->stream);
	for (const unsigned char *c = (const unsigned char *)escaped; *c; c++) {
		/* DEL and C1 need no escape in JSON, but a terminal would obey them. */
		const bool c1 = c[0] == 0xc2 && c[1] < 0xa0;

		if (c1 || *c < ' ' || *c == 0x7f)
			fprintf(writer->stream, "\\u%04x", c1 ? *++c : *c);
		else if (*c == '"' || *c == '\\')
			fprintf(writer->stream, "\\%c", *c);
		else
			putc_unlocked(*c, writer->stream);
	}
	putc('"', writer->stream);
	free(escaped);
}

static void put_id(struct writer *writer, int32_t id)
{
	if (id < 0)
		fputs("null", writer->stream);
	else
		fprintf(writer->stream, "%" PRId32, id);
}

static void put_real(struct writer *writer, double number, int digits)
{
	char text[NUMBER_TEXT_MAX];

	fputs(isfinite(number) ? real_text(number, digits, text) : "null", writer->stream);
}

static bool is_default(const struct field *field, const void *value)
{
	switch (field->type) {
	case FIELD_TEXT:
		return !**(const char *const *)value;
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

static void put_field(struct writer *writer, const struct field *field, const void *value)
{
	char note[NOTE_MAX];

	switch (field->type) {
	case FIELD_TEXT:
		put_text(writer, *(const char *const *)value);
		break;
	case FIELD_COUNT:
		fprintf(writer->stream,
			*(const uint64_t *)value > NUMERIC_COUNT_MAX ? "\"%" PRIu64 "\"" :
								       "%" PRIu64,
			*(const uint64_t *)value);
		break;
	case FIELD_INDEX:
		fprintf(writer->stream, "%" PRIu32, *(const uint32_t *)value);
		break;
	case FIELD_ID:
		put_id(writer, *(const int32_t *)value);
		break;
	case FIELD_REAL:
		put_real(writer, *(const double *)value, EXACT_DIGITS);
		break;
	case FIELD_FLAG:
		fputs(*(const bool *)value ? "true" : "false", writer->stream);
		break;
	case FIELD_NOTES:
		put_text(writer, notes_format(writer->result, *(const note_set *)value, note));
		break;
	default:
		put_text(writer, field_choice(field->type, *(const uint32_t *)value));
	}
}

static void put_fields(struct writer *writer, const struct field *fields, const void *object,
		       bool new_lines)
{
	for (const struct field *field = fields; field->key; field++) {
		const void *value = (const char *)object + field->offset;

		if (field->optional && is_default(field, value))
			continue;
		key(writer, field->key, new_lines);
		put_field(writer, field, value);
	}
}

/* Opens an object in an array, and leaves it open. */
static void begin_element(struct writer *writer, const struct field *fields, const void *object,
			  bool new_line)
{
	separate(writer, new_line);
	begin(writer, '{');
	put_fields(writer, fields, object, false);
}

static void begin_array(struct writer *writer, const char *name, bool new_line)
{
	key(writer, name, new_line);
	begin(writer, '[');
}

static void put_texts(struct writer *writer, const char *name, const char *const *texts,
		      uint32_t count, bool new_line)
{
	begin_array(writer, name, new_line);
	for (uint32_t i = 0; i < count; i++) {
		separate(writer, false);
		put_text(writer, texts[i]);
	}
	end(writer, ']');
}

static void put_machine(struct writer *writer, const struct machine *machine)
{
	key(writer, "topology", true);
	begin(writer, '{');
	put_fields(writer, machine_fields, machine, false);
	begin_array(writer, "cpus", false);
	for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++) {
		if (machine->cpus[cpu].domain[PMCTL_SCOPE_CPU] < 0)
			continue;
		begin_element(writer, cpu_fields, &machine->cpus[cpu], false);
		end(writer, '}');
	}
	end(writer, ']');
	end(writer, '}');
}

static void put_group(struct writer *writer, const struct stored_group *group)
{
	begin_element(writer, group_fields, group, true);
	begin_array(writer, "events", false);
	for (uint32_t i = 0; i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];

		begin_element(writer, event_fields, event, false);
		if (event->part_count)
			put_texts(writer, "parts", event->parts, event->part_count, false);
		end(writer, '}');
	}
	end(writer, ']');
	begin_array(writer, "metrics", false);
	for (uint32_t i = 0; i < group->metric_count; i++) {
		begin_element(writer, metric_fields, &group->metrics[i], false);
		end(writer, '}');
	}
	end(writer, ']');
	end(writer, '}');
}

static void put_named_text(struct writer *writer, const char *name, const char *text)
{
	key(writer, name, false);
	put_text(writer, text);
}

static int put_row(const struct pmctl_row *row, void *data)
{
	struct writer *writer = data;

	separate(writer, writer->row_per_line);
	begin(writer, '{');
	put_named_text(writer, "host", row->host);
	key(writer, "rank", false);
	put_id(writer, row->rank);
	key(writer, "time_s", false);
	put_real(writer, row->time_s, REAL_DIGITS);
	put_named_text(writer, "region", row->region);
	put_named_text(writer, "group", row->group);
	put_named_text(writer, "kind", pmctl_row_kind_name(row->kind));
	put_named_text(writer, "name", row->name);
	put_named_text(writer, "scope", pmctl_scope_name(row->scope));
	key(writer, "id", false);
	put_id(writer, row->id);
	put_named_text(writer, "stat", row->stat);
	key(writer, "value", false);
	if (isnan(row->value) && row->text[0])
		put_text(writer, row->text);
	else
		fputs(row->text[0] ? row->text : "null", writer->stream);
	put_named_text(writer, "unit", row->unit);
	put_named_text(writer, "status", pmctl_status_name(row->status));
	key(writer, "coverage", false);
	put_real(writer, row->coverage, REAL_DIGITS);
	put_named_text(writer, "note", row->note);
	end(writer, '}');
	return writer->err;
}

static void put_section(struct writer *writer, const struct stored_section *section, bool new_line)
{
	const struct reading *readings = section_readings(writer->result, section, &writer->buffer);

	if (!readings) {
		writer->err = -ENOMEM;
		return;
	}
	begin_element(writer, section_fields, &section->head, new_line);
	begin_array(writer, "readings", false);
	for (uint32_t i = 0; i < section->head.reading_count; i++) {
		begin_element(writer, reading_fields, &readings[i], false);
		end(writer, '}');
	}
	end(writer, ']');
	end(writer, '}');
}

/* A record's comma leads it, so that each line is whole as soon as it is written. */
static void put_interval(struct writer *writer, const struct run *run, uint32_t first,
			 uint32_t last)
{
	separate(writer, false);
	begin(writer, '{');
	begin_array(writer, "sections", false);
	for (uint32_t i = first; i <= last; i++)
		put_section(writer, &run->sections[i], false);
	end(writer, ']');
	begin_array(writer, "rows", false);
	for (uint32_t i = first; !writer->err && i <= last; i++)
		writer->err = interval_rows(writer->result, run, &run->sections[i], put_row,
					    writer);
	end(writer, ']');
	end(writer, '}');
	putc('\n', writer->stream);
}

static void put_intervals(struct writer *writer, const struct run *run)
{
	for (uint32_t i = 0, first = 0; i < run->section_count; i++) {
		const uint64_t end_ns = run->sections[i].head.end_ns;

		if (i + 1 < run->section_count && run->sections[i + 1].head.end_ns == end_ns)
			continue;
		if (end_ns)
			put_interval(writer, run, first, i);
		first = i + 1;
	}
}

static bool has_intervals(const struct run *run)
{
	for (uint32_t i = 0; i < run->section_count; i++)
		if (run->sections[i].head.end_ns)
			return true;
	return false;
}

static void put_head(struct writer *writer, const struct run *run)
{
	put_texts(writer, "command", run->command, run->word_count, true);
	put_fields(writer, run_fields, run, true);
	put_machine(writer, run->machine);
	begin_array(writer, "groups", true);
	for (uint32_t i = 0; i < run->groups->count; i++)
		put_group(writer, &run->groups->groups[i]);
	end(writer, ']');
}

static void put_run(struct writer *writer, const struct run *run, unsigned int flags)
{
	const bool timeline = flags || has_intervals(run);

	if (!(flags & PMCTL_SAVE_CONTINUE))
		put_head(writer, run);
	if (timeline && !(flags & PMCTL_SAVE_CONTINUE)) {
		begin_array(writer, "intervals", true);
		putc('\n', writer->stream);
	}
	/* Later records begin with a comma, so there must be a first one. */
	if (flags == PMCTL_SAVE_INTERVAL && !has_intervals(run))
		fputs("{\"sections\":[],\"rows\":[]}\n", writer->stream);
	put_intervals(writer, run);
	if (flags & PMCTL_SAVE_INTERVAL)
		return;
	if (timeline)
		end(writer, ']');
	put_texts(writer, "messages", run->messages, run->message_count, true);
	begin_array(writer, "sections", true);
	for (uint32_t i = 0; i < run->section_count; i++)
		if (!run->sections[i].head.end_ns)
			put_section(writer, &run->sections[i], true);
	end(writer, ']');
}

static void put_runs(struct writer *writer)
{
	const struct pmctl_result *result = writer->result;

	put_texts(writer, "command", result->runs[0]->command, result->runs[0]->word_count, true);
	begin_array(writer, "runs", true);
	for (uint32_t i = 0; !writer->err && i < result->run_count; i++) {
		separate(writer, true);
		begin(writer, '{');
		put_run(writer, result->runs[i], 0);
		end(writer, '}');
	}
	end(writer, ']');
}

static void put_document(struct writer *writer, unsigned int flags)
{
	const struct pmctl_result *result = writer->result;

	if (!(flags & PMCTL_SAVE_CONTINUE))
		fprintf(writer->stream,
			"{\"format\":\"%s\",\"schema_version\":%d,\"pmctl_version\":\"%s\"",
			FORMAT_NAME, SCHEMA_VERSION, PMCTL_VERSION);
	writer->first = false;
	if (result->run_count > 1)
		put_runs(writer);
	else
		put_run(writer, result->runs[0], flags);
	if (flags & PMCTL_SAVE_INTERVAL)
		return;
	if (result->baseline) {
		key(writer, "baseline", true);
		writer->result = result->baseline;
		put_document(writer, 0);
		writer->result = result;
	}
	begin_array(writer, "rows", true);
	writer->row_per_line = true;
	if (!writer->err)
		writer->err = summary_rows(result, put_row, writer);
	writer->row_per_line = false;
	fputs("\n]}\n", writer->stream);
	writer->first = false;
}

int pmctl_result_save(const struct pmctl_result *result, FILE *stream, unsigned int flags)
{
	struct writer writer = { .stream = stream, .result = result };

	if ((flags & ~(unsigned int)(PMCTL_SAVE_INTERVAL | PMCTL_SAVE_CONTINUE)) ||
	    (flags && result->run_count > 1))
		return -EINVAL;
	flockfile(stream);
	put_document(&writer, flags);
	funlockfile(stream);
	free(writer.buffer);
	return writer.err;
}
