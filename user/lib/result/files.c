// SPDX-License-Identifier: MIT
/* Loads the files of one job into one result, and refuses those that do not belong. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/decode.h"
#include "lib/result/line.h"

#define WARNINGS_MAX 24

/* The first failure is explained, and the files after it are named as far as they fit. */
struct failures {
	int err;
	size_t count;
	char first[512];
	char others[400];
};

static void add_failure(struct failures *failures, const struct diag *diag, int err,
			const char *path)
{
	const size_t used = strlen(failures->others);
	const size_t room = sizeof(failures->others) - used;

	if (!failures->count++) {
		failures->err = err;
		snprintf(failures->first, sizeof(failures->first), "%.511s", diag->message);
	} else if (strlen(path) + sizeof("  ...") < room) {
		snprintf(failures->others + used, room, " %s", path);
	} else if (!used || failures->others[used - 1] != '.') {
		snprintf(failures->others + used, room, " ...");
	}
}

/* first is the first run of all, and opening the first of the file that holds run. */
static int check_belonging(struct diag *diag, const struct run *first, const struct run *opening,
			   const struct run *run)
{
	/* Later repeats may each have a key of their own. */
	if (strcmp(first->job, opening->job) != 0)
		return diag_fail(
			diag, -EINVAL,
			"%s and %s are from different jobs ('%.80s' and '%.80s') and cannot be merged; "
			"compare them with --baseline, which takes one file each time",
			first->source, run->source, first->job, opening->job);
	if (!group_sets_match(first->groups, run->groups))
		return diag_fail(diag, -EINVAL,
				 "%s and %s measured different groups and cannot be merged",
				 first->source, run->source);
	return 0;
}

static int tell_cut_off(struct pmctl_result *result, struct run *run)
{
	uint32_t intervals = 0;

	for (uint32_t i = 0; i < run->section_count; i++) {
		const uint64_t end_ns = run->sections[i].head.end_ns;

		intervals += end_ns && (!i || end_ns != run->sections[i - 1].head.end_ns);
	}
	return run_add_message(run,
			       arena_print(&result->arena, "%s is cut off after %u interval%s.",
					   run->source, intervals, intervals == 1 ? "" : "s"));
}

static int load_file(struct diag *diag, struct decoder *decoder, const char *path, bool alone)
{
	struct pmctl_result *result = decoder->result;
	const bool standard = !strcmp(path, "-");
	const char *name = arena_copy(&result->arena, standard ? "standard input" : path);
	const uint32_t first = result->run_count;
	FILE *stream = standard ? stdin : fopen(path, "re");
	int err;

	if (!stream)
		return diag_fail(diag, -errno, "cannot read %s: %s", path, strerror(errno));
	err = load_stream(diag, decoder, stream, name, alone);
	if (!standard)
		fclose(stream);
	for (uint32_t i = first; !err && i < result->run_count; i++) {
		struct run *run = result->runs[i];

		run->source = name;
		run->position = i;
		if (!alone && !run->file[0])
			run->file = name;
		if (run->cut_off && tell_cut_off(result, run))
			return diag_no_memory(diag);
		err = check_belonging(diag, result->runs[0], result->runs[first], run);
	}
	if (err)
		result->run_count = first;
	return err;
}

struct warnings {
	struct arena *arena;
	size_t count;
	const char *texts[WARNINGS_MAX + 1];
};

static void add_warning(struct warnings *warnings, const char *text)
{
	if (warnings->count < WARNINGS_MAX)
		warnings->texts[warnings->count++] = arena_copy(warnings->arena, text);
	else
		warnings->texts[WARNINGS_MAX - 1] = "The report names more.";
}

static int take_message(const struct line *line, void *warnings)
{
	if (!strcmp(line->row.name, "message"))
		add_warning(warnings, line->row.text);
	return 0;
}

static int list_warnings(struct pmctl_result *result)
{
	struct warnings *warnings = arena_array(&result->arena, 1, sizeof(*warnings));
	const struct sink sink = { take_message, warnings };
	int err = 0;

	if (!warnings)
		return -ENOMEM;
	warnings->arena = &result->arena;
	if (result->info.merged_ranks)
		err = emit_rank_facts(&sink, result->runs, result_batch_size(result, 0));
	for (uint32_t i = 0; i < result->run_count; i++)
		if (result->runs[i]->cut_off)
			add_warning(warnings,
				    result->runs[i]->messages[result->runs[i]->message_count - 1]);
	result->info.warnings = warnings->texts;
	return result->arena.failed ? -ENOMEM : err;
}

int result_load(struct diag *diag, const char *const paths[], size_t count,
		struct pmctl_result **result)
{
	struct decoder decoder = { .result = count ? result_empty() : NULL };
	struct failures failures = { 0 };

	*result = NULL;
	if (!decoder.result)
		return count ? diag_no_memory(diag) : diag_fail(diag, -EINVAL, "no file to load");
	decoder.result->loaded = true;
	for (size_t i = 0; i < count && failures.err != -ENOMEM; i++) {
		const int err = load_file(diag, &decoder, paths[i], count == 1);

		if (err)
			add_failure(&failures, diag, err, paths[i]);
	}
	decoder_release(&decoder);
	if (!failures.count && !result_arrange(decoder.result) && !list_warnings(decoder.result)) {
		*result = decoder.result;
		return 0;
	}
	pmctl_result_free(decoder.result);
	if (failures.count > 1)
		return diag_fail(diag, failures.err, "%s; %zu more cannot be used either:%s",
				 failures.first, failures.count - 1, failures.others);
	return failures.count ? diag_fail(diag, failures.err, "%s", failures.first) :
				diag_no_memory(diag);
}
