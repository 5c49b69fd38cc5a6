// SPDX-License-Identifier: MIT
#include "lib/result/rows/repeats.h"

#include <errno.h>

static int repeats_take(const struct exact_row *exact, void *repeats)
{
	const struct pmctl_row *row = &exact->row;
	const bool over_ranks = row->scope == PMCTL_SCOPE_TOTAL && row->statistic >= PMCTL_STAT_MIN;
	struct row_stats *kept;

	/* Thread ids change from run to run, and min, mean and max will be over the runs. */
	if (row->scope == PMCTL_SCOPE_THREAD || over_ranks)
		return 0;
	kept = row_table_add(repeats, exact);
	if (!kept)
		return -ENOMEM;
	stats_add(&kept->stats, &exact->value, -1);
	return 0;
}

struct sink repeats_begin(struct row_table *repeats)
{
	repeats->latest = NULL;
	return (struct sink){ repeats_take, repeats };
}

static int emit_over_runs(const struct sink *sink, const struct pmctl_row *row,
			  const struct stats *stats)
{
	static const enum pmctl_statistic statistics[] = { PMCTL_STAT_MEAN, PMCTL_STAT_STDDEV,
							   PMCTL_STAT_MIN, PMCTL_STAT_MAX };
	const struct value values[] = { stats_mean(stats), stats_deviation(stats),
					stats_least(stats), stats_greatest(stats) };
	const struct exact_row mean = { *row, values[0], stats->count,
					amount_real(values[1].amounts[VARIANT_VALUE]) };
	int err = sink->take(&mean, sink->data);

	if (row->statistic != PMCTL_STAT_VALUE || row->scope != PMCTL_SCOPE_TOTAL)
		return err;
	for (size_t i = 0; !err && i < ARRAY_SIZE(statistics); i++)
		err = emit_stat(sink, row, statistics[i], &values[i]);
	return err;
}

int emit_repeats(const struct sink *sink, const struct row_table *repeats,
		 const struct pmctl_result_info *info)
{
	struct pmctl_row row = row_blank();

	for (const struct row_stats *kept = repeats->first; kept; kept = kept->next) {
		struct stats stats = kept->stats;
		int err;

		if (kept->sightings < info->runs)
			value_object(&stats.sum, EVIDENCE_ALL_WORK, NOTE(SOME_RUNS));
		if (kept->exact.row.text)
			err = sink->take(&kept->exact, sink->data);
		else
			err = emit_over_runs(sink, &kept->exact.row, &stats);
		if (err)
			return err;
	}
	row.host = info->host;
	row.rank = info->rank;
	return emit_count(sink, row, "runs", info->runs);
}
