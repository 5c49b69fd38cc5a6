// SPDX-License-Identifier: MIT
#include "lib/result/line.h"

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

struct pmctl_row row_of_member(const struct member *member)
{
	const struct section *section = &member->section->head;
	struct pmctl_row row = row_blank();

	row.host = member->run->host;
	row.rank = member->run->number;
	if (section->end_ns)
		row.time_s = (double)section->end_ns / NSEC_PER_SEC;
	row.region = section->region;
	row.group = member->run->groups->groups[section->group].title;
	return row;
}

int emit_stat(const struct sink *sink, const struct pmctl_row *row, enum pmctl_statistic statistic,
	      const struct value *value)
{
	static const char *const names[] = {
		"",	    "view",	 "raw",	       "min",	      "mean",
		"max",	    "stddev",	 "baseline",   "change",      "min_rank",
		"max_rank", "imbalance", "change_low", "change_high",
	};
	struct line line = { *row, *value };

	line.row.statistic = statistic;
	line.row.stat = names[statistic];
	return sink->take(&line, sink->data);
}

int emit_value(const struct sink *sink, const struct pmctl_row *row, const struct value *value)
{
	static const enum pmctl_statistic stats[VARIANT_COUNT] = { PMCTL_STAT_VALUE, PMCTL_STAT_RAW,
								   PMCTL_STAT_VIEW,
								   PMCTL_STAT_MAX };
	int err = value->present ? emit_stat(sink, row, PMCTL_STAT_VALUE, value) : 0;

	for (enum variant variant = VARIANT_RAW; !err && variant < VARIANT_COUNT; variant++) {
		struct value other;
		bool lower;

		if (!value_shows(value, variant))
			continue;
		other = *value;
		other.amounts[VARIANT_VALUE] = value->amounts[variant];
		/* A metric that divides by a shared count is least where that count is greatest. */
		lower = variant == VARIANT_BOUND &&
			amount_compare(value->amounts[variant], value->amounts[VARIANT_VALUE]) < 0;
		err = emit_stat(sink, row, lower ? PMCTL_STAT_MIN : stats[variant], &other);
	}
	return err;
}

int emit_count(const struct sink *sink, struct pmctl_row row, const char *name, uint64_t count)
{
	const struct value value = value_of_amount((struct amount){ count, 0 }, PMCTL_STATUS_OK, 0);

	row.name = name;
	return emit_stat(sink, &row, PMCTL_STAT_VALUE, &value);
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

struct tally *line_table_find(const struct line_table *table, const struct line *line)
{
	struct tally *const *found = tfind(line, &table->tree, by_identity);

	return found ? *found : NULL;
}

static struct tally *insert(struct line_table *table, const struct line *line)
{
	const size_t size = line->row.text ? strlen(line->row.text) + 1 : 0;
	struct tally **link = table->latest ? &table->latest->next : &table->first;
	struct tally *tally = calloc(1, sizeof(*tally) + size);

	if (!tally)
		return NULL;
	tally->line = *line;
	if (size)
		tally->line.row.text = memcpy(tally + 1, line->row.text, size);
	if (!tsearch(tally, &table->tree, by_identity)) {
		free(tally);
		return NULL;
	}
	tally->next = *link;
	*link = tally;
	return tally;
}

struct tally *line_table_add(struct line_table *table, const struct line *line)
{
	struct tally *tally = line_table_find(table, line);

	if (!tally)
		tally = insert(table, line);
	if (tally) {
		tally->sightings++;
		table->latest = tally;
	}
	return tally;
}

void line_table_release(struct line_table *table)
{
	tdestroy(table->tree, free);
}
