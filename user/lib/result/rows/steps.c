// SPDX-License-Identifier: MIT
/* Counts and times are added over the steps, and metrics are evaluated afresh. */
#include "lib/result/rows/steps.h"

#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/rows/rows.h"
#include "lib/result/rows/section.h"

/* How far the wall clocks of two hosts may disagree. */
#define CLOCK_SKEW_S 0.01

#define TIME_NOTES (NOTE(TAKING_TURNS) | NOTE(TIME_UNKNOWN))

static bool steps_of_one_batch(const struct pmctl_result *const *steps)
{
	const struct run *first;

	if (!steps[0] || !steps[1] || !steps[0]->run_count)
		return false;
	first = steps[0]->runs[0];
	for (const struct pmctl_result *const *step = steps; *step; step++) {
		if (!(*step)->run_count || !first->batch[0] ||
		    strcmp((*step)->runs[0]->batch, first->batch) != 0 ||
		    !group_sets_match((*step)->runs[0]->groups, first->groups))
			return false;
	}
	return true;
}

static bool steps_overlap(const struct pmctl_result *const *steps)
{
	for (const struct pmctl_result *const *a = steps; *a; a++)
		for (const struct pmctl_result *const *b = a + 1; *b; b++)
			if ((*a)->info.start_s + CLOCK_SKEW_S < (*b)->end_s &&
			    (*b)->info.start_s + CLOCK_SKEW_S < (*a)->end_s)
				return true;
	return false;
}

/* Why the steps may hold less than the batch job did. A damaged file may have been a whole step. */
static note_set steps_missing(const struct pmctl_result *const *steps)
{
	note_set missing = 0;

	for (const struct pmctl_result *const *step = steps; *step; step++) {
		if ((*step)->info.unfinished)
			missing |= NOTE(UNFINISHED);
		if ((*step)->runs[0]->skipped_files)
			missing |= NOTE(MISSING_RANK);
	}
	return missing;
}

struct step_reader {
	const struct pmctl_result *step;
	struct row_table *sums;
};

static int step_take(const struct exact_row *exact, void *data)
{
	const struct step_reader *reader = data;
	struct exact_row key = *exact;
	struct row_stats *sum;

	if (key.row.scope != PMCTL_SCOPE_TOTAL || key.row.statistic != PMCTL_STAT_VALUE ||
	    key.row.text || key.row.kind == PMCTL_ROW_METRIC ||
	    (reader->step->info.merged_ranks && key.row.rank >= 0))
		return 0;
	key.row.host = "";
	key.row.rank = -1;
	key.row.unit = "";
	key.value.notes &= KNOWN_NOTES;
	key.value.shown &= ~(1U << VARIANT_VIEW);
	sum = row_table_add(reader->sums, &key);
	if (!sum)
		return -ENOMEM;
	stats_add(&sum->stats, &key.value, -1);
	return 0;
}

static const struct stats *sums_find(const struct row_table *sums, const struct exact_row *total)
{
	static const struct stats none;
	struct exact_row key = *total;
	const struct row_stats *sum;

	key.row.unit = "";
	sum = row_table_find(sums, &key);
	return sum ? &sum->stats : &none;
}

static uint64_t amount_in(struct amount amount, double units)
{
	return (uint64_t)fmin(fmax(rint(amount_real(amount) * units), 0), 0x1p63);
}

static struct section_totals sums_overall(const struct row_table *sums,
					  const struct exact_row *totals)
{
	const struct value *time = &sums_find(sums, &totals[TOTAL_TIME])->sum;
	const struct stats *run_time = sums_find(sums, &totals[TOTAL_RUN_TIME]);

	return (struct section_totals){
		.time_ns = amount_in(time->amounts[VARIANT_VALUE], NSEC_PER_SEC),
		.span_ns = amount_in(run_time->sum.amounts[VARIANT_VALUE], NSEC_PER_SEC),
		.calls =
			amount_in(sums_find(sums, &totals[TOTAL_CALLS])->sum.amounts[VARIANT_VALUE],
				  1),
		.threads = amount_in(sums_find(sums, &totals[TOTAL_THREADS])->greatest, 1),
		.status = time->status,
		.notes = time->notes & ~TIME_NOTES,
		.time_notes = time->notes & TIME_NOTES,
	};
}

static int emit_sum(const struct sink *sink, const struct row_table *sums, const struct run *run,
		    const struct pmctl_row *row, note_set overlap, note_set missing)
{
	const struct stored_group *group = run->groups->groups;
	struct section_totals overall;
	struct exact_row *totals;
	uint32_t steps, sliced;
	int err;

	while (strcmp(group->title, row->group) != 0)
		group++;
	totals = totals_new(row, group);
	if (!totals)
		return -ENOMEM;
	for (uint32_t i = TOTAL_EVENTS; i < totals_count(group) - group->definition->metric_count;
	     i++) {
		totals[i].value = sums_find(sums, &totals[i])->sum;
		value_object(&totals[i].value, EVIDENCE_EXACT, overlap);
		value_object(&totals[i].value, EVIDENCE_WHOLE_JOB, missing);
	}
	overall = sums_overall(sums, totals);
	section_totals_object(&overall, missing);
	overall.time_notes |= overlap;
	/* If groups took turns in only some steps, neither sum is what the amounts cover. */
	steps = sums_find(sums, &totals[TOTAL_TIME])->count;
	sliced = sums_find(sums, &totals[TOTAL_RUN_TIME])->count;
	if (sliced && sliced < steps)
		overall.time_notes |= NOTE(MULTIPLEXED);
	err = totals_finish(totals, group, run->machine, &overall);
	if (!err)
		err = emit_totals(sink, totals, group);
	free(totals);
	return err;
}

static int emit_sums(const struct sink *sink, const struct pmctl_result *const *steps)
{
	const note_set overlap = steps_overlap(steps) ? NOTE(STEPS_OVERLAP) : 0;
	const note_set missing = steps_missing(steps);
	struct row_table sums = { 0 };
	int err = 0;

	for (const struct pmctl_result *const *step = steps; !err && *step; step++) {
		struct step_reader reader = { *step, &sums };
		const struct sink gatherer = { step_take, &reader };

		err = emit_overall(&gatherer, *step);
	}
	for (const struct row_stats *sum = sums.first; !err && sum; sum = sum->next)
		if (sum->exact.row.kind == PMCTL_ROW_INFO && !strcmp(sum->exact.row.name, "time"))
			err = emit_sum(sink, &sums, steps[0]->runs[0], &sum->exact.row, overlap,
				       missing);
	row_table_release(&sums);
	return err;
}

/* A failure of any part shows at the top, and so does what loading found amiss. */
static int result_describe_parts(struct pmctl_result *all)
{
	struct pmctl_result_info *info = &all->info;
	size_t count = 0;
	const char **warnings;

	for (const struct pmctl_result *const *part = info->each; *part; part++)
		for (const char *const *warning = (*part)->info.warnings; *warning; warning++)
			count++;
	warnings = arena_array(&all->arena, count + 1, sizeof(*warnings));
	if (!warnings)
		return -ENOMEM;
	info->warnings = warnings;
	count = 0;
	for (const struct pmctl_result *const *part = info->each; *part; part++) {
		const struct pmctl_result_info *own = &(*part)->info;

		for (const char *const *warning = own->warnings; *warning; warning++) {
			size_t i = 0;

			while (i < count && strcmp(warnings[i], *warning) != 0)
				i++;
			if (i == count)
				warnings[count++] = *warning;
		}
		if (!info->signal && info->exit_status <= 0)
			info->exit_status = own->exit_status;
		if (!info->signal)
			info->signal = own->signal;
		info->unfinished |= own->unfinished;
		info->start_s = fmin(info->start_s, own->start_s);
	}
	return 0;
}

int result_sum_steps(struct pmctl_result *all)
{
	const struct pmctl_result *const *steps = all->info.each;
	struct sink rows;

	if (result_describe_parts(all) || result_keep_rows(all, &rows))
		return -ENOMEM;
	if (!steps_of_one_batch(steps))
		return 0;
	all->info.job = steps[0]->runs[0]->batch;
	all->info.cpu_model = steps[0]->info.cpu_model;
	all->info.groups = steps[0]->info.groups;
	return emit_sums(&rows, steps);
}
