// SPDX-License-Identifier: MIT
#include "lib/result/store/brief.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/heap.h"
#include "lib/result/rows/repeats.h"
#include "lib/result/store/files.h"
#include "lib/result/store/summary.h"

/* A positive answer: a file holds other hosts than the one that it was listed under. */
#define HOSTS_MIXED 1

struct brief_load {
	struct diag *diag;
	const struct pmctl_peers *peers;
	struct result_paths entries; /* by host */
	bool from_directory;
	struct summaries summaries;
};

int result_list_add(struct result_list *list, struct pmctl_result *result)
{
	struct pmctl_result **results = array_grow(list->results, list->count,
						   sizeof(struct pmctl_result *));
	struct diag *diag = result->diag;

	if (!results) {
		pmctl_result_free(result);
		return diag_no_memory(diag);
	}
	list->results = results;
	results[list->count++] = result;
	return 0;
}

/* ---- Reading ---- */

/* host is that of all the entries, or NULL if they are all there are. */
static int brief_read(struct brief_load *load, const struct result_path *entries, size_t count,
		      const char *host)
{
	struct result_paths files = { .diag = load->diag };
	struct pmctl_result *runs = NULL;
	int answer = 0;

	for (size_t i = 0; !answer && i < count; i++)
		answer = result_paths_expand(&files, &entries[i]);
	if (answer)
		goto release;
	answer = files_read(&files, &load->summaries.skipped, &runs);
	for (uint32_t i = 0; !answer && host && i < runs->run_count; i++)
		if (strcmp(runs->runs[i]->host, host) != 0)
			answer = HOSTS_MIXED;
	if (answer)
		goto release;
	answer = summaries_add(&load->summaries, runs, load->from_directory);
release:
	pmctl_result_free(runs);
	result_paths_release(&files);
	return answer;
}

/* The hosts are dealt out to the peers in turn. */
static int brief_read_own_hosts(struct brief_load *load, const char *const paths[], size_t count)
{
	struct result_paths *entries = &load->entries;
	size_t turn = 0;
	int answer = 0;

	for (size_t i = 0; !answer && i < count; i++) {
		if (load->peers->index && access(paths[i], F_OK))
			return diag_fail(load->diag, -errno, "process %u cannot read %s: %s",
					 load->peers->index, paths[i], strerror(errno));
		answer = result_paths_add(entries, paths[i]);
	}
	if (answer)
		return answer;
	for (size_t i = 0; i < entries->count; i++)
		load->from_directory |= entries->paths[i].found;
	result_paths_sort(entries);
	for (size_t first = 0, end = 0; !answer && first < entries->count; first = end, turn++) {
		const char *host = entries->paths[first].host;

		while (end < entries->count && !strcmp(entries->paths[end].host, host))
			end++;
		if (turn % load->peers->count == load->peers->index)
			answer = brief_read(load, entries->paths + first, end - first, host);
	}
	return answer;
}

/* ---- The reduction. A message is an answer, then its diagnosis or else the summaries. ---- */

static int brief_send(struct brief_load *load, uint32_t peer, int answer)
{
	const struct pmctl_peers *peers = load->peers;
	char *bytes = NULL;
	size_t size = 0;
	FILE *stream = open_memstream(&bytes, &size);
	int err;

	if (stream) {
		fwrite(&answer, sizeof(answer), 1, stream);
		if (answer)
			fwrite(load->diag, sizeof(*load->diag), 1, stream);
		else
			summaries_pack(&load->summaries, stream);
		fclose(stream);
	}
	/* Without memory the message is short, which its receiver reports; none would hang it. */
	err = peers->send(peer, bytes ? bytes : "", bytes ? size : 0, peers->data);
	free(bytes);
	if (err)
		return diag_fail(load->diag, err, "cannot send to process %u: %s", peer,
				 strerror(-err));
	return 0;
}

static int brief_unpack(struct brief_load *load, void *bytes, size_t size)
{
	FILE *stream = size ? fmemopen(bytes, size, "r") : NULL;
	int answer;

	if (!stream)
		return diag_no_memory(load->diag);
	if (fread(&answer, sizeof(answer), 1, stream) != 1 ||
	    (answer && fread(load->diag, sizeof(*load->diag), 1, stream) != 1))
		answer = diag_no_memory(load->diag);
	else if (!answer)
		answer = summaries_unpack(&load->summaries, stream);
	fclose(stream);
	return answer;
}

/* An earlier answer stands, but the message is taken all the same: its sender waits. */
static int brief_receive(struct brief_load *load, uint32_t peer, int answer)
{
	const struct pmctl_peers *peers = load->peers;
	void *bytes = NULL;
	size_t size = 0;
	const int err = peers->receive(peer, &bytes, &size, peers->data);

	if (!answer && err)
		answer = diag_fail(load->diag, err, "cannot receive from process %u: %s", peer,
				   strerror(-err));
	else if (!answer)
		answer = brief_unpack(load, bytes, size);
	free(bytes);
	return answer;
}

/* A binomial tree: in each round, half of the peers that are left send to the other half. */
static int brief_reduce(struct brief_load *load, int answer)
{
	const uint32_t index = load->peers->index, count = load->peers->count;

	for (uint64_t step = 1; step < count; step *= 2) {
		if (index & step)
			return brief_send(load, index - (uint32_t)step, answer);
		if (index + step < count)
			answer = brief_receive(load, index + (uint32_t)step, answer);
	}
	return answer;
}

/* ---- From summaries to results ---- */

static int launch_emit_rows(const struct sink *sink, const struct pmctl_result *result,
			    struct summary *const *repeats, size_t count,
			    const struct skipped_files *skipped)
{
	struct row_table table = { 0 };
	int err = 0;

	if (!result->info.runs)
		return emit_summary(sink, repeats[0], result->runs[0], skipped);
	for (size_t i = 0; !err && i < count; i++) {
		const struct sink gatherer = repeats_begin(&table);

		err = emit_summary(&gatherer, repeats[i], result->runs[0], skipped);
	}
	if (!err)
		err = emit_repeats(sink, &table, &result->info);
	row_table_release(&table);
	return err;
}

static int launch_describe(struct pmctl_result *result, struct summary *const *repeats,
			   size_t count)
{
	struct pmctl_result_info *info = &result->info;
	const struct census *first = &repeats[0]->head.census;
	struct census census = { 0 };

	info->host = info->cpus = "";
	info->rank = -1;
	info->runs = repeats[count - 1]->head.repeated ? (uint32_t)count : 0;
	info->merged_ranks = 0;
	for (size_t i = 0; i < count; i++) {
		census_add(&census, &repeats[i]->head.census);
		if (repeats[i]->head.census.runs > info->merged_ranks)
			info->merged_ranks = repeats[i]->head.census.runs;
	}
	/* Every repeat ran on the same hosts. */
	census.hosts = first->hosts;
	census.cpus = first->cpus;
	census.cores = first->cores;
	census.cmgs = first->cmgs;
	return result_set_census(result, &census);
}

/* result is the launch's first file, which keeps its groups and machine and gets the job's rows. */
static int launch_fill(struct pmctl_result *result, struct summary *const *repeats, size_t count,
		       const struct skipped_files *skipped)
{
	struct sink rows, warnings;

	pmctl_result_set_baseline(result, NULL);
	result->run_count = 1;
	result->runs[0]->skipped_files += skipped->count;
	if (launch_describe(result, repeats, count) || result_keep_rows(result, &rows) ||
	    launch_emit_rows(&rows, result, repeats, count, skipped) ||
	    emit_skipped_files(&rows, skipped) || result_begin_warnings(result, &warnings) ||
	    emit_skipped_files(&warnings, skipped) || emit_summary_ranks(&warnings, repeats[0]))
		return diag_no_memory(result->diag);
	return 0;
}

static int launch_make_result(const struct brief_load *load, struct summary *const *repeats,
			      size_t count, struct pmctl_result **result)
{
	const struct skipped_files *skipped = &load->summaries.skipped;
	const struct summary *first = repeats[0];
	uint32_t files = 0;
	int err;

	for (size_t i = 0; i < count; i++)
		files += repeats[i]->head.files;
	if (files == 1)
		return file_load(load->diag, first->file, load->from_directory, skipped, result);
	err = file_load(load->diag, first->file, false, NULL, result);
	if (err)
		return err;
	if ((*result)->rows ||
	    group_set_hash((*result)->runs[0]->groups) != first->head.groups_hash)
		err = diag_fail(load->diag, -ESTALE, "%s changed while it was being read",
				first->file);
	else
		err = launch_fill(*result, repeats, count, skipped);
	if (err)
		pmctl_result_free(*result);
	return err;
}

/* Those of release 1.0.0 have no start, and keep the order of their names. */
static void launches_sort(struct pmctl_result **results, size_t count)
{
	for (size_t i = 1; i < count; i++) {
		struct pmctl_result *result = results[i];
		size_t place = i;

		for (; place && results[place - 1]->info.start_s > result->info.start_s; place--)
			results[place] = results[place - 1];
		results[place] = result;
	}
}

static int brief_finish(struct brief_load *load, struct result_list *launches)
{
	struct summary **list = load->summaries.list;
	const size_t count = load->summaries.count, before = launches->count;

	if (!count)
		return refuse_all_skipped(load->diag, &load->summaries.skipped);
	summaries_sort(&load->summaries);
	if (!load->from_directory && strcmp(list[0]->job, list[count - 1]->job) != 0)
		return refuse_other_job(load->diag, list[0]->file, list[0]->job,
					list[count - 1]->file, list[count - 1]->job);
	if (!load->from_directory && !summaries_of_one_launch(list[0], list[count - 1]))
		return refuse_other_launch(load->diag, list[0]->file, list[count - 1]->file);
	for (size_t first = 0, end = 0; first < count; first = end) {
		struct pmctl_result *result;
		int err;

		while (end < count && summaries_of_one_launch(list[first], list[end]))
			end++;
		err = launch_make_result(load, list + first, end - first, &result);
		if (err)
			return err;
		result->brief = true;
		err = result_list_add(launches, result);
		if (err)
			return err;
	}
	launches_sort(launches->results + before, launches->count - before);
	return 0;
}

int brief_load(struct diag *diag, const char *const paths[], size_t count,
	       const struct pmctl_peers *peers, struct result_list *launches)
{
	struct brief_load load = {
		.diag = diag,
		.peers = peers,
		.entries = { .diag = diag, .by_host = true },
		.summaries = { .diag = diag },
	};
	int answer = brief_reduce(&load, brief_read_own_hosts(&load, paths, count));

	if (peers->index)
		goto release;
	/* Files that are merges themselves can be sorted by host only once they are in memory. */
	if (answer == HOSTS_MIXED) {
		summaries_release(&load.summaries);
		answer = brief_read(&load, load.entries.paths, load.entries.count, NULL);
	}
	if (!answer)
		answer = brief_finish(&load, launches);
release:
	summaries_release(&load.summaries);
	result_paths_release(&load.entries);
	return answer;
}
