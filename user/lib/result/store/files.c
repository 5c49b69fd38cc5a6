// SPDX-License-Identifier: MIT
#include "lib/result/store/files.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/rows/info_rows.h"
#include "lib/result/store/document.h"

/* The first failure is explained, and the files after it are named as far as they fit. */
struct load_failures {
	int err;
	size_t count;
	char first[512];
	char others[400];
};

static void add_failure(struct load_failures *failures, const struct diag *diag, int err,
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

static int failures_report(const struct load_failures *failures, struct diag *diag)
{
	if (failures->count == 1)
		return diag_fail(diag, failures->err, "%s", failures->first);
	return diag_fail(diag, failures->err, "%s; %zu more cannot be used either:%s",
			 failures->first, failures->count - 1, failures->others);
}

/* What all the files so far agree on, each from the first file that stated it. */
struct agreement {
	const struct run *first, *launch, *size, *user;
	bool launches_differ;
};

static int agreement_check_launch(struct agreement *agreed, struct diag *diag,
				  const struct run *run)
{
	if (!agreed->first)
		agreed->first = run;
	if (!agreed->launch && run->launch[0])
		agreed->launch = run;
	if (!agreed->size && run->ranks > 0)
		agreed->size = run;
	if (strcmp(agreed->first->job, run->job) != 0)
		return refuse_other_job(diag, agreed->first->source, agreed->first->job,
					run->source, run->job);
	if (run->ranks > 0 && run->ranks != agreed->size->ranks)
		return diag_fail(diag, -EINVAL,
				 "%s and %s are from different launches, of %d and of %d ranks, "
				 "and cannot be merged; remove what an earlier run left",
				 agreed->size->source, run->source, agreed->size->ranks,
				 run->ranks);
	if (run->launch[0] && strcmp(run->launch, agreed->launch->launch) != 0)
		return refuse_other_launch(diag, agreed->launch->source, run->source);
	return 0;
}

/* runs are those of one more file. */
static int agreement_check(struct agreement *agreed, struct diag *diag, struct run *const *runs,
			   uint32_t count)
{
	const int err = agreement_check_launch(agreed, diag, runs[0]);

	agreed->launches_differ = err;
	if (err)
		return err;
	for (uint32_t i = 0; i < count; i++) {
		const struct run *run = runs[i];

		if (!agreed->user && run->user[0])
			agreed->user = run;
		if (run->user[0] && strcmp(run->user, agreed->user->user) != 0)
			return refuse_other_user(diag, agreed->user->source, run->source);
		if (!group_sets_match(agreed->first->groups, run->groups))
			return refuse_other_groups(diag, agreed->first->source, run->source);
	}
	return 0;
}

/* agreed is NULL if the files need not belong together. */
static int files_add(struct pmctl_result *result, const struct result_paths *files, bool alone,
		     struct skipped_files *skipped, struct agreement *agreed)
{
	struct result_decoder decoder = { .result = result };
	struct load_failures failures = { 0 };
	struct diag *diag = result->diag;
	int answer = 0;

	for (size_t i = 0; i < files->count && failures.err != -ENOMEM && !answer; i++) {
		const struct result_path *file = &files->paths[i];
		const uint32_t first = result->run_count;
		int err = document_load(&decoder, file->path, alone);

		if (err && err != -ENOMEM && err != -ENOTSUP && file->found) {
			skipped_files_add(skipped, diag->message);
			continue;
		}
		if (!err && agreed && result->run_count > first) {
			err = agreement_check(agreed, diag, result->runs + first,
					      result->run_count - first);
			if (agreed->launches_differ && file->found)
				answer = SEVERAL_LAUNCHES;
		}
		if (err && !answer)
			add_failure(&failures, diag, err, file->path);
	}
	decoder_release(&decoder);
	return failures.count ? failures_report(&failures, diag) : answer;
}

static int files_collect(const struct result_paths *files, bool alone,
			 struct skipped_files *skipped, struct agreement *agreed,
			 struct pmctl_result **result)
{
	int answer;

	*result = result_empty(files->diag);
	if (!*result)
		return diag_no_memory(files->diag);
	(*result)->loaded = true;
	/* Such runs go into a summary, which keeps no codes of later releases. */
	(*result)->brief = !agreed;
	answer = files_add(*result, files, alone, skipped, agreed);
	if (answer) {
		pmctl_result_free(*result);
		*result = NULL;
	}
	return answer;
}

int files_read(const struct result_paths *files, struct skipped_files *skipped,
	       struct pmctl_result **result)
{
	return files_collect(files, false, skipped, NULL, result);
}

static int run_take_message(const struct exact_row *exact, void *data)
{
	struct pmctl_result *result = data;

	return run_add_message(result->runs[0], arena_copy(&result->arena, exact->row.text));
}

static int result_list_warnings(struct pmctl_result *result, const struct skipped_files *skipped)
{
	struct sink warnings;
	int err = result_begin_warnings(result, &warnings);

	if (!err)
		err = emit_skipped_files(&warnings, skipped);
	if (!err && result->info.merged_ranks)
		err = emit_rank_info(&warnings, result->runs,
				     runs_in_repeat(result->runs, result->run_count));
	for (uint32_t i = 0; !err && i < result->run_count; i++) {
		const struct run *run = result->runs[i];

		if (run->cut_off)
			err = emit_text(&warnings, row_blank(), "message",
					run->messages[run->message_count - 1]);
	}
	return err;
}

/* Arranges the runs that were read. found: some lay in a directory. */
static int result_complete(struct pmctl_result *result, bool several, bool found,
			   const struct skipped_files *skipped)
{
	const struct sink messages = { run_take_message, result };

	if (result->rows) {
		result->info.compared = result->baseline;
		result->info.baseline = result->baseline ? &result->baseline->info : NULL;
		return 0;
	}
	for (uint32_t i = 0; i < result->run_count; i++) {
		struct run *run = result->runs[i];

		run->skipped_files += skipped->count;
		/* A directory stands for a whole job, even if only one of its ranks is there. */
		if (!run->file[0] && (several || skipped->count || (found && run->ranks > 1)))
			run->file = run->source;
	}
	if (result_arrange(result) || result_list_warnings(result, skipped) ||
	    emit_skipped_files(&messages, skipped) || result->arena.failed)
		return diag_no_memory(result->diag);
	return found ? runs_check_one_launch(result->diag, result->runs, result->run_count) : 0;
}

static int files_load(const struct result_paths *files, struct skipped_files *skipped,
		      struct pmctl_result **result)
{
	struct agreement agreed = { 0 };
	bool found = false;
	int answer = files_collect(files, files->count == 1, skipped, &agreed, result);

	if (!*result)
		return answer;
	for (size_t i = 0; i < files->count; i++)
		found |= files->paths[i].found;
	if ((*result)->run_count || (*result)->rows)
		answer = result_complete(*result, files->count > 1, found, skipped);
	else
		answer = refuse_all_skipped(files->diag, skipped);
	if (answer) {
		pmctl_result_free(*result);
		*result = NULL;
	}
	return answer;
}

int files_merge(const struct result_paths *files, struct pmctl_result **result)
{
	struct skipped_files skipped = { 0 };

	return files_load(files, &skipped, result);
}

int file_load(struct diag *diag, const char *path, bool found, const struct skipped_files *skipped,
	      struct pmctl_result **result)
{
	struct result_path file = { .path = (char *)path, .found = found };
	const struct result_paths files = { .diag = diag, .count = 1, .paths = &file };
	struct skipped_files beside = { 0 };

	if (skipped)
		beside = *skipped;
	return files_load(&files, &beside, result);
}
