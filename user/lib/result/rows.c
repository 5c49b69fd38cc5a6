// SPDX-License-Identifier: MIT
/* Walks a result, and turns its lines into the rows that callers see. */
#include <math.h>
#include <string.h>

#include "lib/base/notes.h"
#include "lib/result/line.h"

#define COVERAGE_STEPS 1e6

struct reader {
	const struct pmctl_result *result;
	pmctl_row_fn visit;
	void *data;
};

const char *pmctl_row_kind_name(enum pmctl_row_kind kind)
{
	static const char *const names[] = { "event", "metric", "info" };

	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

const char *notes_format(const struct pmctl_result *result, note_set notes, char note[NOTE_MAX])
{
	char *end = note;

	*end = '\0';
	for (; notes; notes &= notes - 1) {
		const uint32_t bit = note_first(notes);

		if (bit >= NOTE_COUNT + result->foreign_count)
			break;
		if (bit < NOTE_COUNT && !note_code(bit))
			continue;
		if (end > note)
			*end++ = ' ';
		end = stpcpy(end, bit < NOTE_COUNT ? note_code(bit) :
						     result->foreign_notes[bit - NOTE_COUNT]);
	}
	return note;
}

static int deliver(const struct line *line, void *data)
{
	const struct reader *reader = data;
	const struct amount amount = line->value.amounts[VARIANT_VALUE];
	char text[NUMBER_TEXT_MAX], note[NOTE_MAX];
	note_set notes = line->value.notes;
	struct pmctl_row row = line->row;

	row.status = line->value.status;
	if (status_has_value(row.status) && !isfinite(amount.rest)) {
		row.status = PMCTL_STATUS_UNDEFINED;
		notes |= NOTE(DIVIDE);
	}
	row.note = notes_format(reader->result, notes, note);
	row.value = NAN;
	row.coverage = NAN;
	if (!row.text && status_has_value(row.status)) {
		row.value = amount_real(amount);
		row.text = amount_text(amount, text);
	}
	if (status_has_value(row.status))
		row.coverage = rint(line->value.coverage * COVERAGE_STEPS) / COVERAGE_STEPS;
	else
		row.text = "";
	return reader->visit(&row, reader->data);
}

int emit_batch(const struct sink *sink, const struct pmctl_result *result, uint32_t first)
{
	const uint32_t count = result_batch_size(result, first);
	struct run *const *runs = result->runs + first;
	int err = 0;

	if (result->info.merged_ranks)
		err = emit_merge(sink, result, runs, count);
	for (uint32_t i = 0; !err && !result->info.merged_ranks && i < runs[0]->section_count;
	     i++) {
		const struct member member = { .run = runs[0], .section = &runs[0]->sections[i] };

		if (!member.section->head.end_ns)
			err = emit_section(sink, result, &member);
	}
	return err ? err : emit_facts(sink, result, runs, count);
}

int emit_summary(const struct sink *sink, const struct pmctl_result *result)
{
	return result->info.runs ? emit_repeats(sink, result) : emit_batch(sink, result, 0);
}

int interval_rows(const struct pmctl_result *result, const struct run *run,
		  const struct stored_section *section, pmctl_row_fn visit, void *data)
{
	struct reader reader = { result, visit, data };
	const struct sink sink = { deliver, &reader };
	const struct member member = { .run = run, .section = section };

	return run->left_out ? 0 : emit_section(&sink, result, &member);
}

int summary_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data)
{
	struct reader reader = { result, visit, data };
	const struct sink sink = { deliver, &reader };

	return result->baseline ? emit_comparison(&sink, result) : emit_summary(&sink, result);
}

int pmctl_result_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data)
{
	int err = 0;

	for (uint32_t i = 0; i < result->run_count; i++) {
		const struct run *run = result->runs[i];

		for (uint32_t j = 0; !err && j < run->section_count; j++)
			if (run->sections[j].head.end_ns)
				err = interval_rows(result, run, &run->sections[j], visit, data);
	}
	return err ? err : summary_rows(result, visit, data);
}
