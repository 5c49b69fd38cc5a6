// SPDX-License-Identifier: MIT
#include "lib/result/rows/rows.h"

#include <math.h>
#include <string.h>

#include "lib/result/rows/compare.h"
#include "lib/result/rows/info_rows.h"
#include "lib/result/rows/merge.h"
#include "lib/result/rows/repeats.h"

#define COVERAGE_STEPS 1e6

/* These say how to read a number, and never why there is none. */
#define NOTES_ON_A_NUMBER                                                                \
	(NOTE(MULTIPLEXED) | NOTE(THREAD_VIEW) | NOTE(MOVED) | NOTE(WHOLE_DOMAIN) |      \
	 NOTE(NEIGHBOURS) | NOTE(IDLE_LEFT_OUT) | NOTE(PROGRAM_ONLY) | NOTE(USER_ONLY) | \
	 NOTE(NO_TOFU) | NOTE(SOME_THREADS) | NOTE(SHORT_REGION) | NOTE(PART_RESET) |    \
	 NOTE(SAMPLED) | NOTE(OVERLAP) | NOTE(TAKING_TURNS) | NOTE(SPLIT_BY_TIME) |      \
	 NOTE(SHORT_SPAN) | NOTE(INTEGRATED) | NOTE(SOCKETS_ONLY) | NOTE(GPU_ORDER) |    \
	 NOTE(TIME_UNKNOWN) | NOTE(STEPS_OVERLAP) | NOTE(NOISE) | NOTE(NO_HBM) |         \
	 NOTE(APPROXIMATE) | NOTE(UNPROVEN) | NOTE(UNWATCHED))

/* These say what work was left out, which is no reason for a counter to be refused. */
#define NOTES_ON_THE_WORK                                                            \
	(NOTE(OPEN_REGION) | NOTE(SRUN) | NOTE(MISSING_PART) | NOTE(MISSING_RANK) |  \
	 NOTE(CUT_OFF) | NOTE(UNFINISHED) | NOTE(ELSEWHERE) | NOTE(THREADS_MISSED) | \
	 NOTE(STILL_RUNNING) | NOTE(MARKER_REFUSED) | NOTE(SOME_RUNS))

struct row_visitor {
	const struct pmctl_result *result;
	pmctl_row_fn visit;
	void *data;
	bool stopped; /* by visit, and not by an error */
};

const char *pmctl_row_kind_name(enum pmctl_row_kind kind)
{
	static const char *const names[] = { "event", "metric", "info" };

	return kind < ARRAY_SIZE(names) ? names[kind] : NULL;
}

/* A missing value keeps the notes that say why it is missing, or all if none does. */
static note_set notes_that_apply(const struct value *value)
{
	note_set causes = value->notes;

	if (value->status >= PMCTL_STATUS_NOT_COUNTED)
		causes &= ~NOTES_ON_A_NUMBER;
	if (value->status >= PMCTL_STATUS_BUSY)
		causes &= ~NOTES_ON_THE_WORK;
	return causes ? causes : value->notes;
}

static int row_deliver(const struct exact_row *exact, void *data)
{
	struct row_visitor *visitor = data;
	const struct amount amount = exact->value.amounts[VARIANT_VALUE];
	char text[NUMBER_TEXT_MAX], note[NOTE_MAX];
	note_set notes = notes_that_apply(&exact->value);
	struct pmctl_row row = exact->row;
	int answer;

	row.status = exact->value.status;
	if (status_has_value(row.status) && !isfinite(amount.rest)) {
		row.status = PMCTL_STATUS_UNDEFINED;
		notes |= NOTE(DIVIDE);
	}
	row.note = notes_format(visitor->result, notes, note);
	row.value = NAN;
	row.coverage = NAN;
	if (!row.text && status_has_value(row.status)) {
		row.value = amount_real(amount);
		row.text = amount_text(amount, text);
	}
	if (status_has_value(row.status))
		row.coverage = rint(exact->value.coverage * COVERAGE_STEPS) / COVERAGE_STEPS;
	else
		row.text = "";
	answer = visitor->visit(&row, visitor->data);
	visitor->stopped = answer;
	return answer;
}

static int row_visitor_finish(const struct row_visitor *visitor, int err)
{
	if (!err || visitor->stopped)
		return err;
	return diag_fail(visitor->result->diag, err, "cannot work out the result's rows: %s",
			 strerror(-err));
}

static int emit_run(const struct sink *sink, const struct pmctl_result *result,
		    const struct run *run)
{
	int err = 0;

	for (uint32_t i = 0; !err && i < run->section_count; i++) {
		const struct run_section source = { .run = run, .stored = &run->sections[i] };

		if (!source.stored->head.end_ns)
			err = emit_section(sink, result, &source);
	}
	return err;
}

static int emit_repeat(const struct sink *sink, const struct pmctl_result *result,
		       struct run *const *runs, uint32_t count)
{
	int err;

	if (result->info.merged_ranks)
		err = emit_merge(sink, result, runs, count);
	else
		err = emit_run(sink, result, runs[0]);
	if (err)
		return err;
	return emit_info_rows(sink, result, runs, count);
}

static int emit_all_repeats(const struct sink *sink, const struct pmctl_result *result)
{
	struct row_table repeats = { 0 };
	int err = 0;

	for (uint32_t i = 0, count; !err && i < result->run_count; i += count) {
		const struct sink gatherer = repeats_begin(&repeats);

		count = runs_in_repeat(result->runs + i, result->run_count - i);
		err = emit_repeat(&gatherer, result, result->runs + i, count);
	}
	if (!err)
		err = emit_repeats(sink, &repeats, &result->info);
	row_table_release(&repeats);
	return err;
}

static int emit_kept_rows(const struct sink *sink, const struct row_table *rows)
{
	int err = 0;

	for (const struct row_stats *kept = rows->first; !err && kept; kept = kept->next)
		err = sink->take(&kept->exact, sink->data);
	return err;
}

int emit_overall(const struct sink *sink, const struct pmctl_result *result)
{
	struct pmctl_row row = row_blank();
	int err;

	if (result->rows)
		err = emit_kept_rows(sink, result->rows);
	else if (result->info.runs)
		err = emit_all_repeats(sink, result);
	else
		err = emit_repeat(sink, result, result->runs, result->run_count);
	if (err || !result->info.abnormal_end[0])
		return err;
	row.host = result->info.host;
	row.rank = result->info.rank;
	return emit_text(sink, row, "abnormal_end", result->info.abnormal_end);
}

int interval_rows(const struct pmctl_result *result, const struct run_section *interval,
		  pmctl_row_fn visit, void *data)
{
	struct row_visitor visitor = { .result = result, .visit = visit, .data = data };
	const struct sink sink = { row_deliver, &visitor };

	/* A merge's intervals are those of each rank, and a brief one shows no rank. */
	if (interval->run->left_out || (result->brief && result->info.merged_ranks))
		return 0;
	return row_visitor_finish(&visitor, emit_section(&sink, result, interval));
}

int overall_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data)
{
	struct row_visitor visitor = { .result = result, .visit = visit, .data = data };
	const struct sink sink = { row_deliver, &visitor };

	if (result->baseline)
		return row_visitor_finish(&visitor, emit_comparison(&sink, result, emit_overall));
	return row_visitor_finish(&visitor, emit_overall(&sink, result));
}

int pmctl_result_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data)
{
	for (uint32_t i = 0; i < result->run_count; i++) {
		const struct run *run = result->runs[i];

		for (uint32_t j = 0; j < run->section_count; j++) {
			const struct run_section source = { .run = run,
							    .stored = &run->sections[j] };
			int answer;

			if (!source.stored->head.end_ns)
				continue;
			answer = interval_rows(result, &source, visit, data);
			if (answer)
				return answer;
		}
	}
	return overall_rows(result, visit, data);
}
