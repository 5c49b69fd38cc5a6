// SPDX-License-Identifier: MIT
/* Puts the baseline's value and the change beside each total of a result. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/line.h"

struct comparison {
	const struct sink *sink;
	const struct pmctl_result *result;
	struct line_table baseline;
};

/* The totals of the whole job, which need not have run on the same hosts. */
static bool is_compared(const struct pmctl_result *result, const struct pmctl_row *row)
{
	return row->scope == PMCTL_SCOPE_TOTAL && !row->stat[0] && !row->text && row->group[0] &&
	       (!result->info.merged_ranks || row->rank < 0);
}

static struct line anonymous(const struct line *line)
{
	struct line key = *line;

	key.row.host = "";
	key.row.rank = -1;
	return key;
}

static int gather(const struct line *line, void *data)
{
	struct comparison *comparison = data;
	struct line key = anonymous(line);
	const bool message = line->row.text && !strcmp(line->row.name, "message");

	if (!message && !is_compared(comparison->result->baseline, &line->row))
		return 0;
	/* The two results number the codes of later releases differently. */
	key.value.notes &= NOTE_BIT(NOTE_COUNT) - 1;
	return line_table_add(&comparison->baseline, &key) ? 0 : -ENOMEM;
}

static int emit_change(const struct sink *sink, const struct line *line, const struct value *old)
{
	struct value change = value_of_amount(amount_difference(line->value.amounts[VARIANT_VALUE],
								old->amounts[VARIANT_VALUE]),
					      PMCTL_STATUS_OK, 0);
	const int err = emit_stat(sink, &line->row, PMCTL_STAT_BASELINE, old);

	value_inherit(&change, &line->value);
	value_inherit(&change, old);
	return err ? err : emit_stat(sink, &line->row, PMCTL_STAT_CHANGE, &change);
}

static int pass(const struct line *line, void *data)
{
	const struct value absent = value_missing(PMCTL_STATUS_NOT_COUNTED, NOTE(ONE_SIDE));
	struct comparison *comparison = data;
	const struct line key = anonymous(line);
	const int err = comparison->sink->take(line, comparison->sink->data);
	struct tally *tally;

	if (err || !is_compared(comparison->result, &line->row))
		return err;
	tally = line_table_find(&comparison->baseline, &key);
	if (tally)
		tally->sightings = 0;
	return emit_change(comparison->sink, line, tally ? &tally->line.value : &absent);
}

static int emit_baseline_message(const struct sink *sink, struct line *line)
{
	char *text;
	int err;

	if (asprintf(&text, "In the baseline: %s", line->row.text) < 0)
		return -ENOMEM;
	line->row.text = text;
	err = sink->take(line, sink->data);
	free(text);
	return err;
}

/* What only the baseline has. */
static int emit_leftover(const struct sink *sink, const struct pmctl_result *result,
			 const struct tally *tally)
{
	struct line line = tally->line;
	int err;

	line.row.host = result->info.host;
	line.row.rank = result->info.rank;
	if (line.row.text)
		return emit_baseline_message(sink, &line);
	line.value = value_missing(PMCTL_STATUS_NOT_COUNTED, NOTE(ONE_SIDE));
	err = sink->take(&line, sink->data);
	return err ? err : emit_change(sink, &line, &tally->line.value);
}

int emit_comparison(const struct sink *sink, const struct pmctl_result *result)
{
	struct comparison comparison = { .sink = sink, .result = result };
	const struct sink gatherer = { gather, &comparison }, passer = { pass, &comparison };
	int err = emit_summary(&gatherer, result->baseline);

	if (!err)
		err = emit_summary(&passer, result);
	for (struct tally *tally = comparison.baseline.first; !err && tally; tally = tally->next)
		if (tally->sightings)
			err = emit_leftover(sink, result, tally);
	line_table_release(&comparison.baseline);
	return err;
}
