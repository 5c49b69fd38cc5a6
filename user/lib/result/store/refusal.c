// SPDX-License-Identifier: MIT
#include "lib/result/store/refusal.h"

#include <errno.h>
#include <string.h>

#include "lib/result/rows/info_rows.h"

#define WARNINGS_MAX 24

static void skipped_files_name(struct skipped_files *skipped, const char *reason)
{
	uint32_t place = 0;

	while (place < skipped->named && strverscmp(skipped->reasons[place], reason) <= 0)
		place++;
	if (place == SKIPPED_NAMED_MAX)
		return;
	skipped->named += skipped->named < SKIPPED_NAMED_MAX;
	memmove(skipped->reasons + place + 1, skipped->reasons + place,
		(skipped->named - place - 1) * sizeof(*skipped->reasons));
	snprintf(skipped->reasons[place], SKIPPED_REASON_MAX, "%.*s", SKIPPED_REASON_MAX - 1,
		 reason);
}

void skipped_files_add(struct skipped_files *skipped, const char *reason)
{
	skipped->count++;
	skipped_files_name(skipped, reason);
}

void skipped_files_combine(struct skipped_files *skipped, const struct skipped_files *more)
{
	skipped->count += more->count;
	for (uint32_t i = 0; i < more->named; i++)
		skipped_files_name(skipped, more->reasons[i]);
}

int emit_skipped_files(const struct sink *sink, const struct skipped_files *skipped)
{
	const struct pmctl_row row = row_blank();
	int err = 0;

	for (uint32_t i = 0; !err && i < skipped->named; i++)
		err = emit_message(sink, &row, "Left out: %s.", skipped->reasons[i]);
	if (err || skipped->count == skipped->named)
		return err;
	return emit_message(sink, &row, "Left out: %u more that cannot be used either.",
			    skipped->count - skipped->named);
}

struct warning_list {
	struct arena *arena;
	size_t count;
	const char *texts[WARNINGS_MAX + 1];
};

static int warning_list_take(const struct exact_row *exact, void *data)
{
	struct warning_list *list = data;

	if (strcmp(exact->row.name, "message") != 0)
		return 0;
	if (list->count < WARNINGS_MAX)
		list->texts[list->count++] = arena_copy(list->arena, exact->row.text);
	else
		list->texts[WARNINGS_MAX - 1] = "The report names more.";
	return list->arena->failed ? -ENOMEM : 0;
}

int result_begin_warnings(struct pmctl_result *result, struct sink *warnings)
{
	struct warning_list *list = arena_array(&result->arena, 1, sizeof(*list));

	if (!list)
		return -ENOMEM;
	list->arena = &result->arena;
	result->info.warnings = list->texts;
	*warnings = (struct sink){ warning_list_take, list };
	return 0;
}

int refuse_other_job(struct diag *diag, const char *a, const char *a_job, const char *b,
		     const char *b_job)
{
	return diag_fail(
		diag, -EINVAL,
		"%s and %s are from different jobs ('%.80s' and '%.80s') and cannot be merged; "
		"show them side by side with --each, or compare them with --baseline",
		a, b, a_job, b_job);
}

int refuse_other_launch(struct diag *diag, const char *a, const char *b)
{
	return diag_fail(
		diag, -EINVAL,
		"%s and %s are from different launches with one job key, and cannot be merged; "
		"remove what an earlier run left, or give each launch its own --job",
		a, b);
}

int refuse_other_user(struct diag *diag, const char *a, const char *b)
{
	return diag_fail(diag, -EINVAL,
			 "%s and %s were measured by different users and cannot be merged", a, b);
}

int refuse_other_groups(struct diag *diag, const char *a, const char *b)
{
	return diag_fail(diag, -EINVAL, "%s and %s measured different groups and cannot be merged",
			 a, b);
}

int refuse_all_skipped(struct diag *diag, const struct skipped_files *skipped)
{
	if (!skipped->count)
		return diag_fail(diag, -ENOENT, "there is no result to read");
	return diag_fail(diag, -EINVAL, "no file there can be used: %s", skipped->reasons[0]);
}

int runs_check_one_launch(struct diag *diag, struct run *const *runs, uint32_t count)
{
	for (uint32_t i = 1; i < count; i++)
		if (runs[i]->left_out && strcmp(runs[i]->id, runs[i - 1]->id) != 0)
			return refuse_other_launch(diag, runs[i - 1]->source, runs[i]->source);
	return 0;
}
