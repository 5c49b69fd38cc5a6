// SPDX-License-Identifier: MIT
#include "lib/result/rows/sink.h"

#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

struct pmctl_row row_blank(void)
{
	return (struct pmctl_row){
		.host = "",
		.rank = -1,
		.time_s = NAN,
		.region = "",
		.group = "",
		.kind = PMCTL_ROW_INFO,
		.name = "",
		.scope = PMCTL_SCOPE_TOTAL,
		.id = -1,
		.stat = "",
		.unit = "",
		.event = "",
		.cpu = -1,
		.wall_time_s = NAN,
	};
}

struct pmctl_row row_of_section(const struct run_section *source)
{
	const struct section *section = &source->stored->head;
	struct pmctl_row row = row_blank();

	row.host = source->run->host;
	row.rank = source->run->number;
	if (section->end_ns) {
		row.time_s = (double)section->end_ns / NSEC_PER_SEC;
		row.wall_time_s = source->run->start_s + row.time_s;
	}
	row.region = section->region;
	row.group = run_section_group(source)->title;
	return row;
}

const char *statistic_name(enum pmctl_statistic statistic)
{
	static const char *const names[] = {
		[PMCTL_STAT_VALUE] = "",
		[PMCTL_STAT_VIEW] = "view",
		[PMCTL_STAT_RAW] = "raw",
		[PMCTL_STAT_MIN] = "min",
		[PMCTL_STAT_MEAN] = "mean",
		[PMCTL_STAT_MAX] = "max",
		[PMCTL_STAT_STDDEV] = "stddev",
		[PMCTL_STAT_BASELINE] = "baseline",
		[PMCTL_STAT_CHANGE] = "change",
		[PMCTL_STAT_MIN_RANK] = "min_rank",
		[PMCTL_STAT_MAX_RANK] = "max_rank",
		[PMCTL_STAT_IMBALANCE] = "imbalance",
		[PMCTL_STAT_CHANGE_LOW] = "change_low",
		[PMCTL_STAT_CHANGE_HIGH] = "change_high",
	};

	return statistic < ARRAY_SIZE(names) ? names[statistic] : NULL;
}

int emit_stat(const struct sink *sink, const struct pmctl_row *row, enum pmctl_statistic statistic,
	      const struct value *value)
{
	struct exact_row exact = { .row = *row, .value = *value };

	exact.row.statistic = statistic;
	exact.row.stat = statistic_name(statistic);
	return sink->take(&exact, sink->data);
}

static int emit_variant(const struct sink *sink, const struct pmctl_row *row,
			enum pmctl_statistic statistic, const struct value *value,
			enum variant variant)
{
	struct value other;

	if (!value_shows(value, variant))
		return 0;
	other = *value;
	other.amounts[VARIANT_VALUE] = value->amounts[variant];
	return emit_stat(sink, row, statistic, &other);
}

int emit_value(const struct sink *sink, const struct pmctl_row *row, const struct value *value)
{
	/* A metric that divides by a shared count is least where that count is greatest. */
	const bool falls = amount_compare(value->amounts[VARIANT_CEILING],
					  value->amounts[VARIANT_FLOOR]) < 0;
	const struct {
		enum pmctl_statistic statistic;
		enum variant variant;
	} beside[] = {
		{ PMCTL_STAT_RAW, VARIANT_RAW },
		{ PMCTL_STAT_VIEW, VARIANT_VIEW },
		{ PMCTL_STAT_MIN, falls ? VARIANT_CEILING : VARIANT_FLOOR },
		{ PMCTL_STAT_MAX, falls ? VARIANT_FLOOR : VARIANT_CEILING },
	};
	int err;

	if (!value->present)
		return 0;
	err = emit_stat(sink, row, PMCTL_STAT_VALUE, value);
	for (size_t i = 0; !err && i < ARRAY_SIZE(beside); i++)
		err = emit_variant(sink, row, beside[i].statistic, value, beside[i].variant);
	return err;
}

int emit_count(const struct sink *sink, struct pmctl_row row, const char *name, uint64_t count)
{
	const struct value value = value_of_amount((struct amount){ .whole = count },
						   PMCTL_STATUS_OK, 0);

	row.name = name;
	return emit_stat(sink, &row, PMCTL_STAT_VALUE, &value);
}

int emit_text(const struct sink *sink, struct pmctl_row row, const char *name, const char *text)
{
	const struct value none = value_missing(PMCTL_STATUS_OK, 0);

	row.name = name;
	row.text = text;
	return emit_stat(sink, &row, PMCTL_STAT_VALUE, &none);
}

static int by_identity(const void *left, const void *right)
{
	const struct pmctl_row *a = left, *b = right;
	const int64_t numbers[] = { (int64_t)a->id - b->id, (int64_t)a->rank - b->rank,
				    (int64_t)a->scope - b->scope, (int64_t)a->kind - b->kind };
	const char *const texts[][2] = {
		{ a->name, b->name },
		{ a->stat, b->stat },
		{ a->region, b->region },
		{ a->group, b->group },
		{ a->host, b->host },
		{ a->unit, b->unit },
		{ a->text ? a->text : "", b->text ? b->text : "" },
	};
	int order = 0;

	for (size_t i = 0; !order && i < ARRAY_SIZE(numbers); i++)
		order = ORDER(numbers[i], 0);
	for (size_t i = 0; !order && i < ARRAY_SIZE(texts); i++)
		order = strcmp(texts[i][0], texts[i][1]);
	return order;
}

struct row_stats *row_table_find(const struct row_table *table, const struct exact_row *exact)
{
	struct row_stats *const *found = tfind(exact, &table->tree, by_identity);

	return found ? *found : NULL;
}

static struct row_stats *row_stats_new(const struct exact_row *exact)
{
	struct exact_row copy = *exact;
	const char **texts[] = { &copy.row.host, &copy.row.region, &copy.row.group, &copy.row.name,
				 &copy.row.unit, &copy.row.event,  &copy.row.text };
	const size_t count = ARRAY_SIZE(texts) - !copy.row.text;
	struct row_stats *kept;
	size_t size = sizeof(*kept);
	char *room;

	for (size_t i = 0; i < count; i++)
		size += strlen(*texts[i]) + 1;
	kept = calloc(1, size);
	if (!kept)
		return NULL;
	room = (char *)(kept + 1);
	for (size_t i = 0; i < count; i++) {
		const char *text = *texts[i];

		*texts[i] = room;
		room = stpcpy(room, text) + 1;
	}
	kept->exact = copy;
	return kept;
}

static struct row_stats *row_table_insert(struct row_table *table, const struct exact_row *exact)
{
	struct row_stats **link = table->latest ? &table->latest->next : &table->first;
	struct row_stats *kept = row_stats_new(exact);

	if (!kept || !tsearch(kept, &table->tree, by_identity)) {
		free(kept);
		return NULL;
	}
	kept->next = *link;
	*link = kept;
	return kept;
}

struct row_stats *row_table_add(struct row_table *table, const struct exact_row *exact)
{
	struct row_stats *kept = row_table_find(table, exact);

	if (!kept)
		kept = row_table_insert(table, exact);
	if (kept) {
		kept->sightings++;
		table->latest = kept;
	}
	return kept;
}

void row_table_release(struct row_table *table)
{
	tdestroy(table->tree, free);
}

static int row_table_take(const struct exact_row *exact, void *table)
{
	return row_table_add(table, exact) ? 0 : -ENOMEM;
}

static void row_table_free(void *table)
{
	row_table_release(table);
	free(table);
}

int result_keep_rows(struct pmctl_result *result, struct sink *sink)
{
	result->rows = arena_own(&result->arena, calloc(1, sizeof(*result->rows)), row_table_free);
	result->brief = true;
	*sink = (struct sink){ row_table_take, result->rows };
	return result->rows ? 0 : -ENOMEM;
}
