// SPDX-License-Identifier: MIT
/* The rows that belong to no region: how things were counted, and messages for the reader. */
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/heap.h"
#include "lib/result/line.h"

/* Beyond this, the list of repeated ranks says enough. */
#define REPEAT_MESSAGES_MAX 8

/* Ranks mostly say the same things, and each is told once. */
struct facts {
	const struct sink *sink;
	struct pmctl_row row;
	struct line_table told;
	int err;
};

static void tell(struct facts *facts, const char *group, const char *name, const char *text)
{
	struct line line = { facts->row, value_missing(PMCTL_STATUS_OK, 0) };
	const struct tally *tally;

	if (facts->err || !text[0])
		return;
	line.row.group = group;
	line.row.name = name;
	line.row.text = text;
	tally = line_table_add(&facts->told, &line);
	if (!tally)
		facts->err = -ENOMEM;
	else if (tally->sightings == 1)
		facts->err = facts->sink->take(&line, facts->sink->data);
}

__attribute__((format(printf, 3, 4))) static void say(struct facts *facts, const char *group,
						      const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = heap_vprint(format, arguments);
	va_end(arguments);
	if (!text) {
		facts->err = -ENOMEM;
		return;
	}
	tell(facts, group, "message", text);
	free(text);
}

static void tell_groups(struct facts *facts, const struct group_set *set)
{
	for (const struct stored_group *group = set->groups; group < set->groups + set->count;
	     group++) {
		for (uint32_t i = 0; i < group->event_count; i++) {
			const struct stored_event *event = &group->events[i];

			facts->row.event = event->title;
			if (event->supported)
				tell(facts, group->title, event->mode_title,
				     event_mode_name(event->mode));
			facts->row.event = "";
			if (event->detail[0])
				say(facts, group->title, "%s: %s", event->name, event->detail);
		}
		for (uint32_t i = 0; i < group->metric_count; i++)
			if (group->metrics[i].error[0])
				say(facts, group->title, "%s: %s", group->metrics[i].name,
				    group->metrics[i].error);
	}
}

static uint64_t print_range(FILE *stream, uint64_t before, int64_t first, int64_t last)
{
	if (first > last)
		return 0;
	if (stream)
		fprintf(stream, "%s%" PRId64, before ? "," : "", first);
	if (stream && last > first)
		fprintf(stream, "-%" PRId64, last);
	return (uint64_t)(last - first + 1);
}

uint64_t missing_ranks(struct run *const *runs, uint32_t run_count, FILE *stream)
{
	int64_t next = 0, size = 0;
	uint64_t missing = 0;

	for (uint32_t i = 0; i < run_count && runs[i]->rank >= 0; i++) {
		missing += print_range(stream, missing, next, (int64_t)runs[i]->rank - 1);
		next = (int64_t)runs[i]->rank + 1;
		if (runs[i]->ranks > size)
			size = runs[i]->ranks;
	}
	return missing + print_range(stream, missing, next, size - 1);
}

static uint64_t repeated_ranks(struct run *const *runs, uint32_t run_count, FILE *stream)
{
	int64_t first = 0, last = -1;
	uint64_t repeated = 0;

	for (uint32_t i = 0; i < run_count; i++) {
		if (!runs[i]->left_out)
			continue;
		if (runs[i]->number > last + 1) {
			repeated += print_range(stream, repeated, first, last);
			first = runs[i]->number;
		}
		last = runs[i]->number;
	}
	return repeated + print_range(stream, repeated, first, last);
}

static void tell_ranks(struct facts *facts, struct run *const *runs, uint32_t run_count,
		       bool missing)
{
	char *list = NULL;
	size_t size;
	FILE *stream = open_memstream(&list, &size);
	uint64_t count = 0;

	if (stream)
		count = (missing ? missing_ranks : repeated_ranks)(runs, run_count, stream);
	if (!stream || fclose(stream) || !list) {
		facts->err = -ENOMEM;
	} else if (count) {
		tell(facts, "", missing ? "missing_ranks" : "repeated_ranks", list);
		say(facts, "", "%s %s %s %s.", count > 1 ? "Ranks" : "Rank", list,
		    count > 1 ? "are" : "is",
		    missing ? "missing, so the totals are partial" : "repeated, and counted once");
	}
	free(list);
}

static void tell_merge(struct facts *facts, struct run *const *runs, uint32_t run_count)
{
	const struct run *kept = runs[0];
	uint32_t told = 0;

	tell_ranks(facts, runs, run_count, true);
	tell_ranks(facts, runs, run_count, false);
	for (uint32_t i = 0; i < run_count && told < REPEAT_MESSAGES_MAX; i++) {
		if (!runs[i]->left_out) {
			kept = runs[i];
			continue;
		}
		say(facts, "", "%s is left out: rank %d was already read from %s.", runs[i]->file,
		    kept->number, kept->file);
		told++;
	}
	if (runs[run_count - 1]->rank < 0)
		say(facts, "", "Runs that no launcher gave a rank are numbered by host and pid.");
}

int emit_rank_facts(const struct sink *sink, struct run *const *runs, uint32_t run_count)
{
	struct facts facts = { .sink = sink, .row = row_blank() };

	tell_merge(&facts, runs, run_count);
	line_table_release(&facts.told);
	return facts.err;
}

int emit_facts(const struct sink *sink, const struct pmctl_result *result, struct run *const *runs,
	       uint32_t run_count)
{
	struct facts facts = { .sink = sink, .row = row_blank() };
	const struct group_set *previous = NULL;

	if (!result->info.merged_ranks) {
		facts.row.host = runs[0]->host;
		facts.row.rank = runs[0]->number;
	}
	for (uint32_t i = 0; i < run_count; i++) {
		const struct run *run = runs[i];

		if (run->left_out)
			continue;
		for (uint32_t j = 0; j < run->groups->count; j++)
			tell(&facts, run->groups->groups[j].title, "backend", run->backend);
		tell(&facts, "", "disabled_components", run->disabled);
		if (run->groups != previous)
			tell_groups(&facts, run->groups);
		previous = run->groups;
		for (uint32_t j = 0; j < run->message_count; j++)
			tell(&facts, "", "message", run->messages[j]);
	}
	line_table_release(&facts.told);
	if (facts.err || !result->info.merged_ranks)
		return facts.err;
	return emit_rank_facts(sink, runs, run_count);
}
