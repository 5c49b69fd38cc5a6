// SPDX-License-Identifier: MIT
#include "lib/result/rows/info_rows.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>

#include "common/heap.h"

/* Beyond this, the list of repeated ranks says enough. */
#define REPEAT_MESSAGES_MAX 8

int emit_message(const struct sink *sink, const struct pmctl_row *row, const char *format, ...)
{
	va_list arguments;
	char *text;
	int err;

	va_start(arguments, format);
	text = heap_vprint(format, arguments);
	va_end(arguments);
	if (!text)
		return -ENOMEM;
	err = emit_text(sink, *row, "message", text);
	free(text);
	return err;
}

static int emit_group_info(const struct sink *sink, struct pmctl_row row,
			   const struct stored_group *group)
{
	int err = 0;

	row.group = group->title;
	for (uint32_t i = 0; !err && i < group->event_count; i++) {
		const struct stored_event *event = &group->events[i];
		struct pmctl_row mode = row;

		mode.event = event->title;
		if (event->supported)
			err = emit_text(sink, mode, event->mode_title,
					event_mode_name(event->mode));
		if (!err && event->detail[0])
			err = emit_message(sink, &row, "%s: %s", event->name, event->detail);
	}
	for (uint32_t i = 0; !err && i < group->definition->metric_count; i++)
		if (group->definition->metrics[i].error)
			err = emit_message(sink, &row, "%s: %s", group->definition->metrics[i].name,
					   group->definition->metrics[i].error);
	return err;
}

int emit_run_info(const struct sink *sink, const struct pmctl_row *row, const struct run *run)
{
	int err = 0;

	for (uint32_t i = 0; !err && run->backend[0] && i < run->groups->count; i++) {
		struct pmctl_row of_group = *row;

		of_group.group = run->groups->groups[i].title;
		err = emit_text(sink, of_group, "backend", run->backend);
	}
	if (!err && run->disabled[0])
		err = emit_text(sink, *row, "disabled_components", run->disabled);
	for (uint32_t i = 0; !err && i < run->groups->count; i++)
		err = emit_group_info(sink, *row, &run->groups->groups[i]);
	for (uint32_t i = 0; !err && i < run->message_count; i++)
		if (run->messages[i][0])
			err = emit_text(sink, *row, "message", run->messages[i]);
	return err;
}

static int emit_rank_fault(const struct sink *sink, enum rank_fault fault, rank_list_fn list_ranks,
			   const void *data)
{
	static const struct {
		const char *name, *consequence;
	} faults[] = {
		[RANKS_MISSING] = { "missing_ranks", "missing, so the totals are partial" },
		[RANKS_REPEATED] = { "repeated_ranks", "repeated, and counted once" },
	};
	const struct pmctl_row row = row_blank();
	char *text = NULL;
	size_t size;
	struct ranges list = { .stream = open_memstream(&text, &size) };
	uint64_t count;
	int err = 0;

	if (!list.stream)
		return -ENOMEM;
	list_ranks(&list, fault, data);
	count = ranges_finish(&list);
	if (fclose(list.stream) || !text)
		err = -ENOMEM;
	if (err || !count)
		goto release;
	err = emit_text(sink, row, faults[fault].name, text);
	if (err)
		goto release;
	err = emit_message(sink, &row, count > 1 ? "Ranks %s are %s." : "Rank %s is %s.", text,
			   faults[fault].consequence);
release:
	free(text);
	return err;
}

int emit_rank_faults(const struct sink *sink, rank_list_fn list_ranks, const void *data)
{
	const int err = emit_rank_fault(sink, RANKS_MISSING, list_ranks, data);

	if (err)
		return err;
	return emit_rank_fault(sink, RANKS_REPEATED, list_ranks, data);
}

struct run_list {
	struct run *const *runs;
	uint32_t count;
};

static void run_list_ranks(struct ranges *list, enum rank_fault fault, const void *data)
{
	const struct run_list *all = data;
	int64_t next = 0, size = 0;

	for (uint32_t i = 0; i < all->count; i++) {
		const struct run *run = all->runs[i];

		if (fault == RANKS_REPEATED && run->left_out)
			ranges_add(list, run->number, run->number);
		if (fault == RANKS_REPEATED || run->rank < 0)
			continue;
		ranges_add(list, next, (int64_t)run->rank - 1);
		next = (int64_t)run->rank + 1;
		if (run->ranks > size)
			size = run->ranks;
	}
	ranges_add(list, next, size - 1);
}

bool runs_are_whole_job(struct run *const *runs, uint32_t run_count)
{
	const struct run_list all = { runs, run_count };
	struct ranges missing = { 0 };

	/* Without the job's size, nothing shows that a damaged file was no further rank. */
	for (uint32_t i = 0; i < run_count; i++)
		if (runs[i]->skipped_files && runs[i]->ranks <= 0)
			return false;
	run_list_ranks(&missing, RANKS_MISSING, &all);
	return !ranges_finish(&missing);
}

int emit_rank_info(const struct sink *sink, struct run *const *runs, uint32_t run_count)
{
	const struct run_list all = { runs, run_count };
	const struct pmctl_row row = row_blank();
	const struct run *kept = runs[0];
	int err = emit_rank_faults(sink, run_list_ranks, &all);

	for (uint32_t i = 0, told = 0; !err && i < run_count && told < REPEAT_MESSAGES_MAX; i++) {
		if (!runs[i]->left_out) {
			kept = runs[i];
			continue;
		}
		err = emit_message(sink, &row, "%s is left out: rank %d was already read from %s.",
				   runs[i]->file, kept->number, kept->file);
		told++;
	}
	if (err || runs[run_count - 1]->rank >= 0)
		return err;
	return emit_message(sink, &row,
			    "Runs that no launcher gave a rank are numbered by host and pid.");
}

/* Ranks mostly say the same things, and each is told once. */
struct told_rows {
	const struct sink *sink;
	struct row_table told;
};

static int tell_once(const struct exact_row *exact, void *data)
{
	struct told_rows *rows = data;
	const struct row_stats *told = row_table_add(&rows->told, exact);

	if (!told)
		return -ENOMEM;
	if (told->sightings > 1)
		return 0;
	return rows->sink->take(exact, rows->sink->data);
}

int emit_info_rows(const struct sink *sink, const struct pmctl_result *result,
		   struct run *const *runs, uint32_t run_count)
{
	struct told_rows rows = { .sink = sink };
	const struct sink once = { tell_once, &rows };
	struct pmctl_row row = row_blank();
	int err = 0;

	if (!result->info.merged_ranks) {
		row.host = runs[0]->host;
		row.rank = runs[0]->number;
	}
	for (uint32_t i = 0; !err && i < run_count; i++)
		if (!runs[i]->left_out)
			err = emit_run_info(&once, &row, runs[i]);
	if (!err && result->info.merged_ranks)
		err = emit_rank_info(&once, runs, run_count);
	row_table_release(&rows.told);
	return err;
}
