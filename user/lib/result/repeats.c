// SPDX-License-Identifier: MIT
/* A repeated measurement: each row is its mean over the runs, and totals also get their spread. */
#include <errno.h>
#include <string.h>

#include "lib/result/line.h"

static int gather(const struct line *line, void *data)
{
	const struct pmctl_row *row = &line->row;
	const bool over_ranks = row->scope == PMCTL_SCOPE_TOTAL && row->stat[0] &&
				strcmp(row->stat, "raw") != 0 && strcmp(row->stat, "view") != 0;
	struct tally *tally;

	/* Thread ids change from run to run, and min, mean and max will be over the runs. */
	if (row->scope == PMCTL_SCOPE_THREAD || over_ranks)
		return 0;
	tally = line_table_add(data, line);
	if (!tally)
		return -ENOMEM;
	spread_add(&tally->spread, &line->value);
	return 0;
}

static int emit_tally(const struct sink *sink, struct tally *tally, uint32_t runs)
{
	static const enum pmctl_statistic stats[] = { PMCTL_STAT_MEAN, PMCTL_STAT_STDDEV,
						      PMCTL_STAT_MIN, PMCTL_STAT_MAX };
	const struct pmctl_row *row = &tally->line.row;
	struct spread *spread = &tally->spread;
	struct value values[ARRAY_SIZE(stats)];
	int err;

	if (row->text)
		return sink->take(&tally->line, sink->data);
	if (tally->sightings < runs) {
		spread->sum.status = status_worst(spread->sum.status, PMCTL_STATUS_PARTIAL);
		spread->sum.notes |= NOTE(SOME_RUNS);
	}
	values[0] = spread_mean(spread);
	err = emit_stat(sink, row, row->statistic, &values[0]);
	if (row->stat[0] || row->scope != PMCTL_SCOPE_TOTAL)
		return err;
	values[1] = spread_deviation(spread);
	values[2] = spread_least(spread);
	values[3] = spread_greatest(spread);
	for (size_t i = 0; !err && i < ARRAY_SIZE(stats); i++)
		err = emit_stat(sink, row, stats[i], &values[i]);
	return err;
}

int emit_repeats(const struct sink *sink, const struct pmctl_result *result)
{
	struct line_table table = { 0 };
	const struct sink gatherer = { gather, &table };
	struct pmctl_row row = row_blank();
	int err = 0;

	for (uint32_t i = 0; !err && i < result->run_count; i += result_batch_size(result, i)) {
		table.latest = NULL;
		err = emit_batch(&gatherer, result, i);
	}
	for (struct tally *tally = table.first; !err && tally; tally = tally->next)
		err = emit_tally(sink, tally, result->info.runs);
	line_table_release(&table);
	row.host = result->info.host;
	row.rank = result->info.rank;
	return err ? err : emit_count(sink, row, "runs", result->info.runs);
}
