// SPDX-License-Identifier: MIT
/* Chooses how to load what the user named: as one merge, briefly, or side by side. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/result/rows/steps.h"
#include "lib/result/store/brief.h"
#include "lib/result/store/files.h"

static int load_whole(struct diag *diag, const char *const paths[], size_t count,
		      struct pmctl_result **result)
{
	struct result_paths files = { .diag = diag };
	int answer = 0;

	for (size_t i = 0; !answer && i < count; i++)
		answer = result_paths_add(&files, paths[i]);
	if (!answer)
		answer = files_merge(&files, result);
	result_paths_release(&files);
	return answer;
}

/* A brief merge reads files twice, which a pipe does not allow. A single file gains nothing. */
static bool needs_whole_load(const char *const paths[], size_t count)
{
	struct stat status;

	for (size_t i = 0; i < count; i++) {
		if (!strcmp(paths[i], "-"))
			return true;
		if (!stat(paths[i], &status) && !S_ISDIR(status.st_mode) &&
		    !S_ISREG(status.st_mode))
			return true;
	}
	return count == 1 && !stat(paths[0], &status) && S_ISREG(status.st_mode);
}

static int load_one_launch(struct diag *diag, const char *const paths[], size_t count,
			   struct result_list *launches)
{
	struct pmctl_result *result = NULL;
	const int err = load_whole(diag, paths, count, &result);

	if (err)
		return err == SEVERAL_LAUNCHES ? -EINVAL : err;
	result->brief = true;
	return result_list_add(launches, result);
}

static int load_launches(struct diag *diag, const char *const paths[], size_t count,
			 const struct pmctl_peers *peers, struct result_list *launches)
{
	const size_t before = launches->count;
	int err = 0;

	if (!needs_whole_load(paths, count))
		err = brief_load(diag, paths, count, peers, launches);
	else if (!peers->index)
		err = load_one_launch(diag, paths, count, launches);
	/* Several launches in one directory go by their jobs instead. */
	if (!err && count == 1 && launches->count == before + 1) {
		struct pmctl_result *result = launches->results[before];

		result->info.source = arena_copy(&result->arena, paths[0]);
	}
	return err;
}

static void result_release(void *result)
{
	pmctl_result_free(result);
}

/* Consumes the results in the list. */
static int results_put_side_by_side(struct diag *diag, struct result_list *list,
				    struct pmctl_result **result)
{
	struct pmctl_result *all = result_empty(diag);
	const struct pmctl_result **each;

	if (!all)
		return diag_no_memory(diag);
	all->loaded = true;
	each = arena_array(&all->arena, list->count + 1, sizeof(struct pmctl_result *));
	for (size_t i = 0; each && i < list->count; i++) {
		each[i] = arena_own(&all->arena, list->results[i], result_release);
		list->results[i] = NULL;
	}
	all->info.each = each;
	if (all->arena.failed || result_sum_steps(all)) {
		pmctl_result_free(all);
		return diag_no_memory(diag);
	}
	*result = all;
	return 0;
}

static int load_briefly(struct diag *diag, const char *const paths[], size_t count, bool each,
			const struct pmctl_peers *peers, struct pmctl_result **result)
{
	const size_t together = each ? 1 : count;
	struct result_list launches = { 0 };
	struct diag later = { 0 };
	int err = 0;

	/* The other peers know nothing of an error, so every path takes its turn all the same. */
	for (size_t i = 0; i < count && (!err || peers->count > 1); i += together) {
		if (err)
			load_launches(&later, paths + i, together, peers, &launches);
		else
			err = load_launches(diag, paths + i, together, peers, &launches);
	}
	if (err || peers->index)
		goto release;
	if (each || launches.count > 1) {
		err = results_put_side_by_side(diag, &launches, result);
	} else if (launches.count) {
		*result = launches.results[0];
		launches.count = 0;
	}
release:
	for (size_t i = 0; i < launches.count; i++)
		pmctl_result_free(launches.results[i]);
	free(launches.results);
	return err;
}

int result_load(struct diag *diag, const char *const paths[], size_t count, unsigned int flags,
		const struct pmctl_peers *peers, struct pmctl_result **result)
{
	static const struct pmctl_peers alone = { .count = 1 };
	int answer;

	*result = NULL;
	if (!count)
		return diag_fail(diag, -EINVAL, "no file to load");
	if (flags & ~(unsigned int)(PMCTL_LOAD_BRIEF | PMCTL_LOAD_EACH))
		return diag_fail(diag, -EINVAL, "unknown flags for loading results: %#x", flags);
	if (peers && peers->index >= peers->count)
		return diag_fail(diag, -EINVAL, "there is no process %u among %u", peers->index,
				 peers->count);
	if (flags || peers)
		return load_briefly(diag, paths, count, flags & PMCTL_LOAD_EACH,
				    peers ? peers : &alone, result);
	answer = load_whole(diag, paths, count, result);
	if (answer == SEVERAL_LAUNCHES)
		return load_briefly(diag, paths, count, false, &alone, result);
	if (!answer && count == 1)
		(*result)->info.source = arena_copy(&(*result)->arena, paths[0]);
	return answer;
}
