// SPDX-License-Identifier: MIT
#include "lib/result/rows/merge.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/rows/info_rows.h"

/* ---- The job's totals ---- */

/* Fills aggr with one host, on which each shared counter counts once. */
static int aggr_fill_host(struct aggr *aggr, const struct pmctl_result *result,
			  const struct run_section *sources, size_t count, struct host_time *time)
{
	int err = host_time_find(time, sources, count);

	if (err)
		return err;
	err = aggr_fill(aggr, result, sources, count);
	if (err)
		return err;
	aggr_count_shared_once(aggr, time->unaware, time->objections ? UINT64_MAX : time->time_ns);
	return aggr_total(aggr);
}

static int job_totals_reserve(struct job_totals *job, uint32_t count)
{
	if (job->totals)
		return count == job->count ? 0 : -EINVAL;
	job->totals = calloc(count, sizeof(*job->totals));
	if (!job->totals)
		return -ENOMEM;
	job->count = count;
	return 0;
}

static void job_total_add(struct job_total *total, const struct value *value, const char *unit)
{
	value_add(&total->sum, value);
	if (!total->unit[0] && strlen(unit) < sizeof(total->unit))
		memcpy(total->unit, unit, strlen(unit) + 1);
}

int job_totals_add_host(struct job_totals *job, const struct stored_group *group, struct aggr *aggr,
			const struct pmctl_result *result, const struct run_section *sources,
			size_t count)
{
	const struct pmctl_row row = row_of_section(sources);
	struct exact_row *totals = totals_new(&row, group);
	struct host_time time;
	int err;

	if (!totals)
		return -ENOMEM;
	err = job_totals_reserve(job, totals_count(group));
	if (err)
		goto release;
	err = aggr_fill_host(aggr, result, sources, count, &time);
	if (err)
		goto release;
	host_time_apply(&time, aggr, count);
	section_totals_add(&job->overall, &aggr->overall);
	totals_add_events(totals, group, aggr);
	for (uint32_t i = 0; i < job->count; i++)
		if (totals[i].row.kind == PMCTL_ROW_EVENT)
			job_total_add(&job->totals[i], &totals[i].value, totals[i].row.unit);
	if (time.period.last_ns)
		err = busy_periods_add(&job->busy, time.period);

	job->ranks += count;
	for (const struct run_section *source = sources; !err && source < sources + count;
	     source++) {
		/* The number that stands in for a missing rank depends on all the other runs. */
		const int32_t rank = result->brief ? source->run->rank : source->run->number;

		err = totals_of_section(totals, group, aggr, result, source);
		for (uint32_t i = 0; i < job->count; i++)
			if (totals[i].value.present)
				stats_add(&job->totals[i].over_ranks, &totals[i].value, rank);
	}
release:
	free(totals);
	return err;
}

int job_totals_combine(struct job_totals *job, const struct job_totals *more)
{
	int err = job_totals_reserve(job, more->count);

	if (err)
		return err;
	job->ranks += more->ranks;
	section_totals_add(&job->overall, &more->overall);
	for (uint32_t i = 0; i < job->count; i++) {
		job_total_add(&job->totals[i], &more->totals[i].sum, more->totals[i].unit);
		stats_combine(&job->totals[i].over_ranks, &more->totals[i].over_ranks);
	}
	for (uint32_t i = 0; !err && i < more->busy.count; i++)
		err = busy_periods_add(&job->busy, more->busy.periods[i]);
	return err;
}

void job_totals_settle(struct job_totals *job)
{
	for (uint32_t i = 0; i < job->count; i++) {
		value_settle(&job->totals[i].sum);
		value_settle(&job->totals[i].over_ranks.sum);
	}
}

void job_totals_release(struct job_totals *job)
{
	free(job->busy.periods);
	free(job->totals);
}

/* A number about the ranks' values, which is as good as they are but has no unit. */
static int emit_about_ranks(const struct sink *sink, struct pmctl_row row,
			    enum pmctl_statistic statistic, const struct stats *stats,
			    double number)
{
	struct value value = value_of_amount((struct amount){ .rest = number }, PMCTL_STATUS_OK, 0);

	if (number < 0)
		return 0;
	value_inherit(&value, &stats->sum);
	row.unit = "";
	row.quantity = PMCTL_QUANTITY_RATIO;
	return emit_stat(sink, &row, statistic, &value);
}

static int emit_spread(const struct sink *sink, const struct pmctl_row *row,
		       const struct stats *stats)
{
	static const enum pmctl_statistic statistics[] = {
		PMCTL_STAT_MIN,	     PMCTL_STAT_MEAN,	  PMCTL_STAT_MAX,
		PMCTL_STAT_MIN_RANK, PMCTL_STAT_MAX_RANK, PMCTL_STAT_IMBALANCE,
	};
	const struct value values[] = { stats_least(stats), stats_mean(stats),
					stats_greatest(stats) };
	const double mean = amount_real(values[1].amounts[VARIANT_VALUE]);
	const double numbers[] = { stats->least_rank, stats->greatest_rank,
				   mean > 0 ? amount_real(stats->greatest) / mean : -1 };
	int err = 0;

	for (size_t i = 0; !err && i < ARRAY_SIZE(values); i++)
		err = emit_stat(sink, row, statistics[i], &values[i]);
	for (size_t i = 0; !err && stats->count && i < ARRAY_SIZE(numbers); i++)
		err = emit_about_ranks(sink, *row, statistics[ARRAY_SIZE(values) + i], stats,
				       numbers[i]);
	return err;
}

static int emit_job_total(const struct sink *sink, const struct exact_row *total,
			  struct stats over_ranks, note_set missing)
{
	const note_set of_one_rank = NOTE(WHOLE_DOMAIN) | NOTE(NEIGHBOURS);
	const int err = emit_value(sink, &total->row, &total->value);

	/* The bounds of an estimate already stand under "min" and "max". */
	if (err || !over_ranks.sum.present || value_shows(&total->value, VARIANT_CEILING))
		return err;
	over_ranks.sum.notes &= total->value.notes | ~of_one_rank;
	value_object(&over_ranks.sum, EVIDENCE_WHOLE_JOB, missing);
	return emit_spread(sink, &total->row, &over_ranks);
}

int emit_job_totals(const struct sink *sink, const struct job_totals *job, const struct run *run,
		    const char *region, uint32_t group, note_set missing)
{
	const struct stored_group *definition = &run->groups->groups[group];
	struct section_totals overall = job->overall;
	struct pmctl_row row = row_blank();
	struct exact_row *totals;
	int err;

	row.region = region;
	row.group = definition->title;
	totals = totals_new(&row, definition);
	if (!totals)
		return -ENOMEM;
	job_time_check(&overall, &job->busy);
	section_totals_object(&overall, missing);
	for (uint32_t i = 0; i < job->count; i++) {
		if (job->totals[i].unit[0])
			totals[i].row.unit = job->totals[i].unit;
		totals[i].value = job->totals[i].sum;
		value_object(&totals[i].value, EVIDENCE_WHOLE_JOB, missing);
	}
	err = totals_finish(totals, definition, run->machine, &overall);
	if (err)
		goto release;
	err = emit_count(sink, row, "ranks", job->ranks);
	for (uint32_t i = 0; !err && i < job->count; i++)
		err = emit_job_total(sink, &totals[i], job->totals[i].over_ranks, missing);
release:
	free(totals);
	return err;
}

/* ---- A merge that has all its runs ---- */

/* One region and group. Each pass over it holds the readings of only one host at a time. */
struct merge {
	const struct sink *sink;
	const struct pmctl_result *result;
	struct run_section *sources;
	size_t count;
	const struct stored_group *group;
	note_set missing;
	struct aggr aggr;
};

static int merge_emit_job(struct merge *merge)
{
	const struct section *first = &merge->sources->stored->head;
	struct job_totals job = { 0 };
	int err = 0;

	for (size_t i = 0, count; !err && i < merge->count; i += count) {
		count = run_sections_on_host(merge->sources + i, merge->count - i);
		err = job_totals_add_host(&job, merge->group, &merge->aggr, merge->result,
					  merge->sources + i, count);
	}
	/* The undated files of release 1.0.0 keep the rows that it gave, to the last digit. */
	if (!isnan(merge->sources->run->start_s))
		job_totals_settle(&job);
	if (!err)
		err = emit_job_totals(merge->sink, &job, merge->sources->run, first->region,
				      first->group, merge->missing);
	job_totals_release(&job);
	return err;
}

/* What is missing from the job may have been in any domain. */
static int merge_take_domain_row(const struct exact_row *exact, void *data)
{
	const struct merge *merge = data;
	struct exact_row own = *exact;

	value_object(&own.value, EVIDENCE_WHOLE_JOB, merge->missing);
	return merge->sink->take(&own, merge->sink->data);
}

static int merge_emit_hosts(struct merge *merge)
{
	const struct sink sink = { merge_take_domain_row, merge };

	for (size_t i = 0, count; i < merge->count; i += count) {
		struct pmctl_row row = row_of_section(&merge->sources[i]);
		struct host_time time;
		int err;

		count = run_sections_on_host(merge->sources + i, merge->count - i);
		err = aggr_fill_host(&merge->aggr, merge->result, merge->sources + i, count, &time);
		if (err)
			return err;
		row.rank = -1;
		err = emit_domains(&sink, &row, &merge->aggr, PMCTL_SCOPE_CPU);
		if (err)
			return err;
	}
	return 0;
}

static int by_position(const void *left, const void *right)
{
	const struct run_section *a = left, *b = right;

	return ORDER(a->position, b->position);
}

static int merge_emit_ranks(struct merge *merge)
{
	const struct pmctl_row row = row_of_section(merge->sources);
	struct exact_row *totals = totals_new(&row, merge->group);
	int err = 0;

	if (!totals)
		return -ENOMEM;
	qsort(merge->sources, merge->count, sizeof(*merge->sources), by_position);
	for (size_t i = 0; !err && i < merge->count; i++) {
		err = totals_of_section(totals, merge->group, &merge->aggr, merge->result,
					&merge->sources[i]);
		if (!err)
			err = emit_totals(merge->sink, totals, merge->group);
	}
	free(totals);
	return err;
}

static int merge_emit(struct merge *merge)
{
	int err = merge_emit_job(merge);

	if (err || merge->result->brief)
		return err;
	err = merge_emit_hosts(merge);
	if (err)
		return err;
	return merge_emit_ranks(merge);
}

int emit_merge(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count)
{
	struct merge merge = { .sink = sink, .result = result };
	struct run_section *sources;
	const ssize_t count = run_sections_list(runs, run_count, false, &sources);
	int err = 0;

	if (count < 0)
		return (int)count;
	merge.missing = runs_are_whole_job(runs, run_count) ? 0 : NOTE(MISSING_RANK);
	for (uint32_t i = 0; i < run_count; i++)
		if (runs[i]->unfinished && !runs[i]->left_out)
			merge.missing |= NOTE(UNFINISHED);
	for (size_t i = 0; !err && i < (size_t)count; i += merge.count) {
		merge.sources = sources + i;
		merge.count = run_sections_alike(merge.sources, (size_t)count - i);
		merge.group = run_section_group(merge.sources);
		err = merge_emit(&merge);
	}
	aggr_release(&merge.aggr);
	free(sources);
	return err;
}
