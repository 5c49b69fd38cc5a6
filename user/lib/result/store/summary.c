// SPDX-License-Identifier: MIT
#include "lib/result/store/summary.h"

#include <errno.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/result/rows/info_rows.h"

/* Far beyond any machine. It keeps a damaged file from costing more than 16 MiB. */
#define RANK_LIMIT (1 << 27)

/* Each rank may have messages of its own, and nobody reads more than this. */
#define FACTS_MAX 1024

/* ---- Sets of ranks ---- */

static int rank_set_reserve(struct rank_set *set, size_t word_count)
{
	while (set->word_count < word_count) {
		uint64_t *words = array_grow(set->words, set->word_count, sizeof(*words));

		if (!words)
			return -ENOMEM;
		set->words = words;
		words[set->word_count++] = 0;
	}
	return 0;
}

static bool rank_set_has(const struct rank_set *set, size_t rank)
{
	return rank / 64 < set->word_count && (set->words[rank / 64] >> rank % 64 & 1);
}

/* ranks is a bit for each of the 64 ranks of that word. */
static int rank_set_add(struct rank_set *set, size_t word, uint64_t ranks)
{
	if (!ranks)
		return 0;
	if (rank_set_reserve(set, word + 1))
		return -ENOMEM;
	set->words[word] |= ranks;
	return 0;
}

/* ---- The parts of one summary ---- */

static int first_seen_compare(struct first_seen a, struct first_seen b)
{
	return a.rank != b.rank ? ORDER(a.rank, b.rank) : ORDER(a.position, b.position);
}

static int by_region_and_group(const void *left, const void *right)
{
	const struct summary_region *a = left, *b = right;

	return a->group != b->group ? ORDER(a->group, b->group) : strcmp(a->name, b->name);
}

static void summary_region_free(void *memory)
{
	struct summary_region *region = memory;

	job_totals_release(&region->totals);
	free(region->name);
	free(region);
}

/* Finds or adds the region that has the name and group of like. NULL without memory. */
static struct summary_region *summary_region(struct summary *summary,
					     const struct summary_region *like)
{
	struct summary_region *const *found = tfind(like, &summary->region_tree,
						    by_region_and_group);
	struct summary_region **regions, *region;

	if (found) {
		if (first_seen_compare(like->first, (*found)->first) < 0)
			(*found)->first = like->first;
		return *found;
	}
	regions = array_grow(summary->regions, summary->region_count,
			     sizeof(struct summary_region *));
	if (!regions)
		return NULL;
	summary->regions = regions;
	region = malloc(sizeof(*region));
	if (!region)
		return NULL;
	*region = (struct summary_region){ strdup(like->name), like->group, like->first, { 0 } };
	if (!region->name || !tsearch(region, &summary->region_tree, by_region_and_group)) {
		summary_region_free(region);
		return NULL;
	}
	regions[summary->region_count++] = region;
	return region;
}

static int fact_compare_texts(const struct summary_fact *a, const struct summary_fact *b)
{
	int order = strcmp(a->text, b->text);

	if (!order)
		order = strcmp(a->name, b->name);
	return order ? order : strcmp(a->group, b->group);
}

static bool fact_precedes(const struct summary_fact *a, const struct summary_fact *b)
{
	const int order = first_seen_compare(a->first, b->first);

	return (order ? order : fact_compare_texts(a, b)) < 0;
}

static void fact_release(struct summary_fact *fact)
{
	free(fact->group);
	free(fact->name);
	free(fact->event);
	free(fact->text);
}

static int summary_add_fact(struct summary *summary, const struct summary_fact *fact)
{
	struct summary_fact *facts = summary->facts;
	size_t i = 0;

	while (i < summary->fact_count && fact_compare_texts(&facts[i], fact))
		i++;
	if (i < summary->fact_count && !fact_precedes(fact, &facts[i]))
		return 0;
	if (i == summary->fact_count) {
		facts = array_grow(facts, summary->fact_count, sizeof(*facts));
		if (!facts)
			return -ENOMEM;
		summary->facts = facts;
		facts[summary->fact_count++] =
			(struct summary_fact){ strdup(fact->group), strdup(fact->name),
					       strdup(fact->event), strdup(fact->text),
					       fact->first };
		if (!facts[i].group || !facts[i].name || !facts[i].event || !facts[i].text)
			return -ENOMEM;
	}
	facts[i].first = fact->first;
	for (; i && fact_precedes(&facts[i], &facts[i - 1]); i--) {
		const struct summary_fact later = facts[i - 1];

		facts[i - 1] = facts[i];
		facts[i] = later;
	}
	if (summary->fact_count > FACTS_MAX)
		fact_release(&facts[--summary->fact_count]);
	return 0;
}

static void summary_free(struct summary *summary)
{
	for (size_t i = 0; i < summary->fact_count; i++)
		fact_release(&summary->facts[i]);
	tdestroy(summary->region_tree, summary_region_free);
	free(summary->facts);
	free(summary->regions);
	free(summary->ranks.words);
	free(summary->repeated.words);
	free(summary->job);
	free(summary->launch);
	free(summary->user);
	free(summary->file);
	free(summary);
}

/* ---- Finding the summary that more ranks belong to ---- */

static int launch_compare(const struct summary *a, const struct summary *b)
{
	int order = strverscmp(a->job, b->job);

	if (!order)
		order = strverscmp(a->launch, b->launch);
	return order ? order : ORDER(a->head.size, b->head.size);
}

bool summaries_of_one_launch(const struct summary *a, const struct summary *b)
{
	return !launch_compare(a, b);
}

static struct summary *summaries_append(struct summaries *all, const struct summary *like)
{
	struct summary **list = array_grow(all->list, all->count, sizeof(struct summary *));
	struct summary *summary;

	if (!list)
		return NULL;
	all->list = list;
	summary = malloc(sizeof(*summary));
	if (!summary)
		return NULL;
	*summary = (struct summary){ .head = like->head,
				     .job = strdup(like->job),
				     .launch = strdup(like->launch),
				     .user = strdup(like->user),
				     .file = strdup(like->file) };
	list[all->count++] = summary;
	return summary->job && summary->launch && summary->user && summary->file ? summary : NULL;
}

/* Adds the head and the texts of more to the summary of its launch and repeat, and gives that. */
static int summaries_join(struct summaries *all, const struct summary *more,
			  struct summary **joined)
{
	struct summary *summary = NULL;

	for (size_t i = 0; i < all->count; i++) {
		const struct summary *known = all->list[i];

		if (!summaries_of_one_launch(known, more))
			continue;
		if (strcmp(known->user, more->user) != 0)
			return refuse_other_user(all->diag, known->file, more->file);
		if (known->head.groups_hash != more->head.groups_hash)
			return refuse_other_groups(all->diag, known->file, more->file);
		if (known->head.repeat == more->head.repeat)
			summary = all->list[i];
	}
	*joined = summary ? summary : summaries_append(all, more);
	if (!summary)
		return *joined ? 0 : -ENOMEM;
	summary->head.repeated |= more->head.repeated;
	summary->head.had_skipped |= more->head.had_skipped;
	summary->head.files += more->head.files;
	census_add(&summary->head.census, &more->head.census);
	if (more->head.file_rank > summary->head.file_rank ||
	    (more->head.file_rank == summary->head.file_rank &&
	     strverscmp(more->file, summary->file) >= 0))
		return 0;
	free(summary->file);
	summary->file = strdup(more->file);
	summary->head.file_rank = more->head.file_rank;
	return summary->file ? 0 : -ENOMEM;
}

static int summary_add_ranks(struct summaries *all, struct summary *summary, size_t word,
			     uint64_t ranks)
{
	const uint64_t twice = word < summary->ranks.word_count ?
				       summary->ranks.words[word] & ranks :
				       0;

	if (!twice)
		return rank_set_add(&summary->ranks, word, ranks);
	return diag_fail(
		all->diag, -EINVAL,
		"rank %zu of the job '%.80s' has files from two hosts, so they are from different "
		"launches and cannot be merged; give each launch its own --job",
		64 * word + (size_t)__builtin_ctzll(twice), summary->job);
}

/* ---- Adding runs ---- */

struct fact_reader {
	struct summary *summary;
	struct first_seen next;
};

static int fact_take(const struct exact_row *exact, void *data)
{
	struct fact_reader *reader = data;
	const struct pmctl_row *row = &exact->row;
	const struct summary_fact fact = { (char *)row->group, (char *)row->name,
					   (char *)row->event, (char *)row->text, reader->next };

	reader->next.position++;
	return summary_add_fact(reader->summary, &fact);
}

static int summary_add_run(struct summaries *all, struct summary *summary, const struct run *run)
{
	struct fact_reader reader = { summary, { (uint32_t)run->rank, 0 } };
	const struct sink facts = { fact_take, &reader };
	const struct pmctl_row row = row_blank();
	const size_t word = (size_t)run->rank / 64;
	const uint64_t bit = run->rank < 0 ? 0 : UINT64_C(1) << run->rank % 64;
	int err;

	if (run->rank >= RANK_LIMIT)
		return diag_fail(all->diag, -EINVAL, "%s is damaged: there can be no rank %d",
				 run->source, run->rank);
	if (run->left_out)
		return rank_set_add(&summary->repeated, word, bit);
	err = summary_add_ranks(all, summary, word, bit);
	if (err)
		return err;
	return emit_run_info(&facts, &row, run);
}

/* sources are one region and group on one host, lowest rank first. */
static int summary_add_sections(struct summary *summary, struct aggr *aggr,
				const struct pmctl_result *hosts, const struct run_section *sources,
				size_t count)
{
	const struct section *section = &sources->stored->head;
	const struct summary_region like = {
		.name = section->region,
		.group = section->group,
		.first = { (uint32_t)sources->run->rank,
			   (uint32_t)(sources->stored - sources->run->sections) },
	};
	struct summary_region *region = summary_region(summary, &like);

	if (!region)
		return -ENOMEM;
	return job_totals_add_host(&region->totals, run_section_group(sources), aggr, hosts,
				   sources, count);
}

static int summary_add_regions(struct summary *summary, const struct pmctl_result *hosts,
			       struct run *const *runs, uint32_t run_count)
{
	struct run_section *sources;
	const ssize_t count = run_sections_list(runs, run_count, false, &sources);
	struct aggr aggr = { 0 };
	int err = 0;

	if (count < 0)
		return (int)count;
	for (size_t i = 0, alike; !err && i < (size_t)count; i += alike) {
		alike = run_sections_on_host(sources + i, (size_t)count - i);
		err = summary_add_sections(summary, &aggr, hosts, sources + i, alike);
	}
	aggr_release(&aggr);
	free(sources);
	return err;
}

/* The texts are the run's. */
static struct summary summary_of_run(const struct run *run)
{
	return (struct summary){
		.head = { .size = run->opening->ranks > 0 ? run->opening->ranks : -1,
			  .repeat = run->repeat ? run->repeat : 1,
			  .file_rank = (uint32_t)run->rank },
		.job = (char *)run->opening->job,
		.launch = (char *)run->opening->launch,
		.user = (char *)run->user,
		.file = (char *)run->source,
	};
}

/* runs are arranged, and of one repeat. */
static int summaries_add_repeat(struct summaries *all, const struct pmctl_result *hosts,
				struct run *const *runs, uint32_t count)
{
	struct summary more = summary_of_run(runs[0]), *summary = NULL;
	int err;

	more.head.groups_hash = group_set_hash(runs[0]->groups);
	for (uint32_t i = 0; i < count; i++) {
		if (strcmp(runs[i]->user, more.user) != 0)
			return refuse_other_user(all->diag, more.file, runs[i]->source);
		if (!group_sets_match(runs[0]->groups, runs[i]->groups) ||
		    (runs[i]->groups != runs[0]->groups &&
		     group_set_hash(runs[i]->groups) != more.head.groups_hash))
			return refuse_other_groups(all->diag, more.file, runs[i]->source);
		more.head.repeated |= runs[i]->repeat > 0;
		more.head.had_skipped |= runs[i]->skipped_files > 0;
		more.head.files += runs[i]->opening == runs[i];
	}
	err = census_take(&more.head.census, runs, count);
	if (err)
		return err;
	err = summaries_join(all, &more, &summary);
	if (!summary)
		return err;
	for (uint32_t i = 0; !err && i < count; i++)
		err = summary_add_run(all, summary, runs[i]);
	if (err)
		return err;
	return summary_add_regions(summary, hosts, runs, count);
}

static int summaries_add_launch(struct summaries *all, const struct pmctl_result *hosts,
				struct run **runs, uint32_t count, bool from_directory)
{
	int err = runs_arrange(runs, count);

	if (!err && from_directory)
		err = runs_check_one_launch(all->diag, runs, count);
	for (uint32_t i = 0, ranks; !err && i < count; i += ranks) {
		ranks = runs_in_repeat(runs + i, count - i);
		err = summaries_add_repeat(all, hosts, runs + i, ranks);
	}
	return err;
}

static int by_launch(const void *left, const void *right)
{
	const struct summary a = summary_of_run(*(struct run *const *)left);
	const struct summary b = summary_of_run(*(struct run *const *)right);

	return launch_compare(&a, &b);
}

int summaries_add(struct summaries *all, struct pmctl_result *hosts, bool from_directory)
{
	struct run **runs = hosts->runs;
	int err = 0;

	if (hosts->run_count)
		qsort(runs, hosts->run_count, sizeof(struct run *), by_launch);
	for (uint32_t first = 0, end = 0; !err && first < hosts->run_count; first = end) {
		while (end < hosts->run_count && !by_launch(&runs[first], &runs[end]))
			end++;
		err = summaries_add_launch(all, hosts, runs + first, end - first, from_directory);
	}
	return err == -ENOMEM ? diag_no_memory(all->diag) : err;
}

/* ---- Sending them to another process ---- */

static void pack_bytes(FILE *stream, const void *bytes, size_t size)
{
	if (size)
		fwrite(bytes, 1, size, stream);
}

#define PACK(stream, object) pack_bytes(stream, &(object), sizeof(object))
#define UNPACK(stream, object) (fread(&(object), sizeof(object), 1, stream) == 1)

static void pack_texts(FILE *stream, char *const texts[4])
{
	for (size_t i = 0; i < 4; i++)
		pack_bytes(stream, texts[i], strlen(texts[i]) + 1);
}

/* The caller frees the text, which starts as NULL. */
static bool unpack_text(FILE *stream, char **text)
{
	size_t size = 0;

	return getdelim(text, &size, '\0', stream) > 0;
}

/* The caller frees it; NULL means no memory. */
static void *unpack_array(FILE *stream, size_t count, size_t size)
{
	void *array = calloc(count + 1, size);

	if (!array || fread(array, size, count, stream) == count)
		return array;
	free(array);
	return NULL;
}

static void summary_pack(const struct summary *summary, FILE *stream)
{
	const struct rank_set *sets[] = { &summary->ranks, &summary->repeated };

	PACK(stream, summary->head);
	pack_texts(stream,
		   (char *[]){ summary->job, summary->launch, summary->user, summary->file });
	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		PACK(stream, sets[i]->word_count);
		pack_bytes(stream, sets[i]->words, sets[i]->word_count * sizeof(uint64_t));
	}
	PACK(stream, summary->fact_count);
	for (size_t i = 0; i < summary->fact_count; i++) {
		const struct summary_fact *fact = &summary->facts[i];

		PACK(stream, fact->first);
		pack_texts(stream, (char *[]){ fact->group, fact->name, fact->event, fact->text });
	}
	PACK(stream, summary->region_count);
	for (size_t i = 0; i < summary->region_count; i++) {
		const struct summary_region *region = summary->regions[i];
		const struct job_totals *totals = &region->totals;

		PACK(stream, *region);
		pack_bytes(stream, region->name, strlen(region->name) + 1);
		pack_bytes(stream, totals->totals, totals->count * sizeof(*totals->totals));
		pack_bytes(stream, totals->busy.periods,
			   totals->busy.count * sizeof(struct busy_period));
	}
}

void summaries_pack(const struct summaries *all, FILE *stream)
{
	PACK(stream, all->skipped);
	PACK(stream, all->count);
	for (size_t i = 0; i < all->count; i++)
		summary_pack(all->list[i], stream);
}

static int summary_unpack_ranks(struct summaries *all, struct summary *summary, FILE *stream,
				bool repeated)
{
	size_t count;
	int err = 0;

	if (!UNPACK(stream, count))
		return -EPROTO;
	for (size_t i = 0; !err && i < count; i++) {
		uint64_t ranks;

		if (!UNPACK(stream, ranks))
			return -EPROTO;
		if (repeated)
			err = rank_set_add(&summary->repeated, i, ranks);
		else
			err = summary_add_ranks(all, summary, i, ranks);
	}
	return err;
}

static int summary_unpack_fact(struct summary *summary, FILE *stream)
{
	struct summary_fact fact = { 0 };
	int err = -EPROTO;

	if (UNPACK(stream, fact.first) && unpack_text(stream, &fact.group) &&
	    unpack_text(stream, &fact.name) && unpack_text(stream, &fact.event) &&
	    unpack_text(stream, &fact.text))
		err = summary_add_fact(summary, &fact);
	fact_release(&fact);
	return err;
}

static int summary_unpack_region(struct summary *summary, FILE *stream)
{
	struct summary_region more, *region = NULL;
	struct job_totals *totals = &more.totals;
	bool named;
	int err;

	if (!UNPACK(stream, more))
		return -EPROTO;
	/* Its pointers are the sender's. */
	more.name = NULL;
	named = unpack_text(stream, &more.name);
	totals->totals = unpack_array(stream, totals->count, sizeof(*totals->totals));
	totals->busy.periods = unpack_array(stream, totals->busy.count, sizeof(struct busy_period));
	if (named && totals->totals && totals->busy.periods)
		region = summary_region(summary, &more);
	err = region ? job_totals_combine(&region->totals, totals) : -ENOMEM;
	job_totals_release(totals);
	free(more.name);
	return err;
}

static int summary_unpack_list(struct summary *summary, FILE *stream,
			       int (*unpack)(struct summary *summary, FILE *stream))
{
	size_t count;
	int err = 0;

	if (!UNPACK(stream, count))
		return -EPROTO;
	for (size_t i = 0; !err && i < count; i++)
		err = unpack(summary, stream);
	return err;
}

static int summary_unpack(struct summaries *all, FILE *stream)
{
	struct summary *more = calloc(1, sizeof(*more)), *summary = NULL;
	int err = -EPROTO;

	if (!more)
		return -ENOMEM;
	if (UNPACK(stream, more->head) && unpack_text(stream, &more->job) &&
	    unpack_text(stream, &more->launch) && unpack_text(stream, &more->user) &&
	    unpack_text(stream, &more->file))
		err = summaries_join(all, more, &summary);
	summary_free(more);
	if (err || !summary)
		return err;
	err = summary_unpack_ranks(all, summary, stream, false);
	if (err)
		return err;
	err = summary_unpack_ranks(all, summary, stream, true);
	if (err)
		return err;
	err = summary_unpack_list(summary, stream, summary_unpack_fact);
	if (err)
		return err;
	return summary_unpack_list(summary, stream, summary_unpack_region);
}

int summaries_unpack(struct summaries *all, FILE *stream)
{
	struct skipped_files skipped;
	size_t count = 0;
	int err = UNPACK(stream, skipped) && UNPACK(stream, count) ? 0 : -EPROTO;

	if (!err)
		skipped_files_combine(&all->skipped, &skipped);
	for (size_t i = 0; !err && i < count; i++)
		err = summary_unpack(all, stream);
	if (err == -EPROTO)
		return diag_fail(all->diag, err, "another process sent totals that are cut off");
	return err == -ENOMEM ? diag_no_memory(all->diag) : err;
}

/* ---- Their rows ---- */

static int by_launch_and_repeat(const void *left, const void *right)
{
	const struct summary *a = *(struct summary *const *)left,
			     *b = *(struct summary *const *)right;
	const int order = launch_compare(a, b);

	return order ? order : ORDER(a->head.repeat, b->head.repeat);
}

void summaries_sort(struct summaries *all)
{
	if (all->count)
		qsort(all->list, all->count, sizeof(struct summary *), by_launch_and_repeat);
}

void summaries_release(struct summaries *all)
{
	for (size_t i = 0; i < all->count; i++)
		summary_free(all->list[i]);
	free(all->list);
	*all = (struct summaries){ .diag = all->diag };
}

static void summary_list_ranks(struct ranges *list, enum rank_fault fault, const void *data)
{
	const struct summary *summary = data;
	int64_t next = 0;

	for (size_t rank = 0; rank < 64 * summary->ranks.word_count; rank++) {
		if (fault == RANKS_REPEATED && rank_set_has(&summary->repeated, rank))
			ranges_add(list, (int64_t)rank, (int64_t)rank);
		if (fault == RANKS_REPEATED || !rank_set_has(&summary->ranks, rank))
			continue;
		ranges_add(list, next, (int64_t)rank - 1);
		next = (int64_t)rank + 1;
	}
	if (fault == RANKS_MISSING && next)
		ranges_add(list, next, (int64_t)summary->head.size - 1);
}

int emit_summary_ranks(const struct sink *sink, const struct summary *summary)
{
	return emit_rank_faults(sink, summary_list_ranks, summary);
}

static int by_first_entry(const void *left, const void *right)
{
	const struct summary_region *a = *(struct summary_region *const *)left;
	const struct summary_region *b = *(struct summary_region *const *)right;
	const int order = first_seen_compare(a->first, b->first);

	return order ? order : by_region_and_group(a, b);
}

int emit_summary(const struct sink *sink, struct summary *summary, const struct run *run,
		 const struct skipped_files *skipped)
{
	const struct summary_head *head = &summary->head;
	note_set missing = head->census.unfinished ? NOTE(UNFINISHED) : 0;
	struct ranges absent = { 0 };
	int err = 0;

	summary_list_ranks(&absent, RANKS_MISSING, summary);
	if (ranges_finish(&absent) || (head->size <= 0 && (skipped->count || head->had_skipped)))
		missing |= NOTE(MISSING_RANK);
	if (summary->region_count)
		qsort(summary->regions, summary->region_count, sizeof(struct summary_region *),
		      by_first_entry);
	for (size_t i = 0; !err && i < summary->region_count; i++) {
		struct summary_region *region = summary->regions[i];

		job_totals_settle(&region->totals);
		err = emit_job_totals(sink, &region->totals, run, region->name, region->group,
				      missing);
	}
	for (size_t i = 0; !err && i < summary->fact_count; i++) {
		const struct summary_fact *fact = &summary->facts[i];
		struct pmctl_row row = row_blank();

		row.group = fact->group;
		row.event = fact->event;
		err = emit_text(sink, row, fact->name, fact->text);
	}
	if (err)
		return err;
	return emit_summary_ranks(sink, summary);
}
