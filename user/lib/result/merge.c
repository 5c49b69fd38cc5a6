// SPDX-License-Identifier: MIT
/*
 * The rows of a job: per region its totals, each host's domains, and each rank's totals. Each is
 * a pass over the readings that holds only one host's at a time.
 */
#include <errno.h>
#include <stdlib.h>

#include "lib/result/line.h"

/* Ranks never start quite together: a domain may be busy this much longer without a note. */
#define USUAL_SKEW 1.05

/* One region and group. */
struct merge {
	const struct sink *sink;
	const struct pmctl_result *result;
	const struct member *members;
	size_t count;
	const struct stored_group *group;
	bool ranks_missing;
	struct sheet sheet;
};

/* Fills the sheet with the host of a member. Returns how many members that takes. */
static ssize_t fill_host(struct merge *merge, size_t first)
{
	const struct member *members = merge->members + first;
	size_t count = 1;
	int err;

	while (first + count < merge->count &&
	       members[count].run->host_order == members->run->host_order)
		count++;
	err = sheet_fill(&merge->sheet, merge->result, members, count);
	if (err)
		return err;
	sheet_count_shared_once(&merge->sheet);
	err = sheet_total(&merge->sheet);
	return err ? err : (ssize_t)count;
}

static uint64_t longest_time(const struct sheet *sheet, uint64_t so_far)
{
	for (size_t i = 0; i < sheet->cell_count; i++)
		if (sheet->cells[i].reading.share && sheet->cells[i].time_ns > so_far)
			so_far = sheet->cells[i].time_ns;
	return so_far;
}

static int add_hosts(struct merge *merge, struct totals *totals)
{
	struct extent extent = { 0 };
	uint64_t busy_ns = 0;
	ssize_t count;

	for (size_t i = 0; i < merge->count; i += (size_t)count) {
		count = fill_host(merge, i);
		if (count < 0)
			return (int)count;
		totals_add_events(totals, merge->group, &merge->sheet);
		extent_add(&extent, &merge->sheet.extent);
		busy_ns = longest_time(&merge->sheet, busy_ns);
	}
	if (merge->count > 1 && (double)busy_ns > USUAL_SKEW * (double)extent.time_ns)
		extent.time_notes = NOTE(TAKING_TURNS);
	for (uint32_t i = 0; merge->ranks_missing && i < totals->count; i++) {
		struct value *value = &totals->lines[i].value;

		value->status = status_worst(value->status, PMCTL_STATUS_PARTIAL);
		value->notes |= NOTE(MISSING_RANK);
	}
	if (merge->ranks_missing) {
		extent.status = status_worst(extent.status, PMCTL_STATUS_PARTIAL);
		extent.notes |= NOTE(MISSING_RANK);
	}
	return totals_finish(totals, merge->group, merge->members->run->machine, &extent);
}

/* Adds each rank's totals to spreads or, without them, emits them. */
static int visit_ranks(struct merge *merge, struct spread *spreads)
{
	int err = 0;

	for (size_t i = 0; !err && i < merge->count; i++) {
		struct totals totals;

		err = totals_of_member(&totals, &merge->sheet, merge->result, &merge->members[i],
				       merge->group);
		for (uint32_t j = 0; !err && spreads && j < totals.count; j++)
			if (totals.lines[j].value.present)
				spread_add(&spreads[j], &totals.lines[j].value);
		if (!err && !spreads)
			err = emit_totals(merge->sink, &totals);
		free(totals.lines);
	}
	return err;
}

static int emit_job_total(const struct merge *merge, const struct line *line, struct spread *spread)
{
	struct value values[3];
	static const enum pmctl_statistic stats[] = { PMCTL_STAT_MIN, PMCTL_STAT_MEAN,
						      PMCTL_STAT_MAX };
	int err = emit_value(merge->sink, &line->row, &line->value);

	/* Overlapping views are not the ranks' own values, and "max" already is their sum. */
	if (!spread->sum.present || value_shows(&line->value, VARIANT_BOUND))
		return err;
	spread->sum.notes &= line->value.notes | ~(NOTE(WHOLE_DOMAIN) | NOTE(NEIGHBOURS));
	if (merge->ranks_missing) {
		spread->sum.status = status_worst(spread->sum.status, PMCTL_STATUS_PARTIAL);
		spread->sum.notes |= NOTE(MISSING_RANK);
	}
	values[0] = spread_least(spread);
	values[1] = spread_mean(spread);
	values[2] = spread_greatest(spread);
	for (size_t i = 0; !err && i < ARRAY_SIZE(stats); i++)
		err = emit_stat(merge->sink, &line->row, stats[i], &values[i]);
	return err;
}

static int emit_job_totals(struct merge *merge)
{
	struct pmctl_row row = row_of_member(merge->members);
	struct spread *spreads;
	struct totals totals;
	int err;

	row.host = "";
	row.rank = -1;
	err = totals_new(&totals, &row, merge->group);
	if (err)
		return err;
	spreads = calloc(totals.count, sizeof(*spreads));
	err = spreads ? add_hosts(merge, &totals) : -ENOMEM;
	if (!err)
		err = visit_ranks(merge, spreads);
	if (!err)
		err = emit_count(merge->sink, row, "ranks", merge->count);
	for (uint32_t i = 0; !err && i < totals.count; i++)
		err = emit_job_total(merge, &totals.lines[i], &spreads[i]);
	free(spreads);
	free(totals.lines);
	return err;
}

static int emit_hosts(struct merge *merge)
{
	ssize_t count;
	int err = 0;

	for (size_t i = 0; !err && i < merge->count; i += (size_t)count) {
		struct pmctl_row row = row_of_member(&merge->members[i]);

		count = fill_host(merge, i);
		if (count < 0)
			return (int)count;
		row.rank = -1;
		err = emit_domains(merge->sink, &row, &merge->sheet, PMCTL_SCOPE_CPU);
	}
	return err;
}

static int by_position(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	return ORDER(a->position, b->position);
}

int emit_merge(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count)
{
	struct merge merge = {
		.sink = sink,
		.result = result,
		.ranks_missing = missing_ranks(runs, run_count, NULL),
	};
	struct member *members;
	const ssize_t count = members_list(runs, run_count, false, &members);
	int err = count < 0 ? (int)count : 0;

	for (size_t i = 0; !err && i < (size_t)count; i += merge.count) {
		merge.members = members + i;
		merge.count = members_alike(merge.members, (size_t)count - i);
		merge.group = &members[i].run->groups->groups[members[i].section->head.group];
		err = emit_job_totals(&merge);
		if (!err)
			err = emit_hosts(&merge);
		qsort(members + i, merge.count, sizeof(*members), by_position);
		if (!err)
			err = visit_ranks(&merge, NULL);
	}
	sheet_release(&merge.sheet);
	free(members);
	return err;
}
