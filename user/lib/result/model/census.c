// SPDX-License-Identifier: MIT
/* What a result is about: where and when its runs took place, and how they ended. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/model/model.h"

void census_add(struct census *sum, const struct census *more)
{
	/* Runs without a rank come last. */
	const bool lower = (uint32_t)more->rank < (uint32_t)sum->rank;

	if (!sum->runs || (more->failed && !sum->failed) ||
	    (lower && !more->failed == !sum->failed)) {
		sum->rank = more->rank;
		sum->exit_status = more->exit_status;
		sum->signal = more->signal;
	}
	if (!sum->start_s || (more->start_s && more->start_s < sum->start_s))
		sum->start_s = more->start_s;
	sum->end_s = fmax(sum->end_s, more->end_s);
	sum->runs += more->runs;
	sum->hosts += more->hosts;
	sum->cpus += more->cpus;
	sum->cores += more->cores;
	sum->cmgs += more->cmgs;
	if (more->any_signal > sum->any_signal)
		sum->any_signal = more->any_signal;
	sum->failed += more->failed;
	sum->unfinished += more->unfinished;
}

static struct census census_of_run(const struct run *run)
{
	struct census census = {
		.runs = 1,
		.failed = run->signal || run->exit_status > 0,
		.unfinished = run->unfinished,
		.rank = run->rank,
		.exit_status = run->exit_status,
		.signal = run->signal,
		.any_signal = run->signal,
	};
	uint64_t last_ns = run->elapsed_ns;

	if (isnan(run->start_s))
		return census;
	for (uint32_t i = 0; i < run->section_count; i++)
		if (run->sections[i].head.last_ns > last_ns)
			last_ns = run->sections[i].head.last_ns;
	census.start_s = run->start_s;
	census.end_s = run->start_s + (double)last_ns / NSEC_PER_SEC;
	return census;
}

/* Those of its pinned threads, else its target's. */
static void run_add_used_cpus(const struct run *run, struct cpumask *used)
{
	struct cpumask target;

	if (!run->roamed && cpumask_first(&run->pinned) >= 0)
		cpumask_or(used, used, &run->pinned);
	else if (!cpumask_parse(&target, run->cpus))
		cpumask_or(used, used, &target);
}

static void census_add_host(struct census *census, struct run *const *runs, uint32_t count)
{
	const struct machine *machine = runs[0]->machine;
	struct cpumask cpus = { 0 }, cores = { 0 }, cmgs = { 0 };

	for (uint32_t i = 0; i < count; i++) {
		const struct census own = census_of_run(runs[i]);

		if (!runs[i]->left_out)
			census_add(census, &own);
		run_add_used_cpus(runs[i], &cpus);
	}
	cpumask_for_each(cpu, &cpus) {
		cpumask_add(&cores, machine_domain(machine, PMCTL_SCOPE_CORE, cpu));
		cpumask_add(&cmgs, machine_domain(machine, PMCTL_SCOPE_CMG, cpu));
	}
	census->hosts++;
	census->cpus += cpumask_count(&cpus);
	census->cores += cpumask_count(&cores);
	if (machine->a64fx)
		census->cmgs += cpumask_count(&cmgs);
}

int census_take(struct census *census, struct run *const *runs, uint32_t count)
{
	struct run **sorted = runs_by_host(runs, count);

	if (!sorted)
		return -ENOMEM;
	*census = (struct census){ 0 };
	for (uint32_t i = 0, ranks; i < count; i += ranks) {
		ranks = runs_on_host(sorted + i, count - i);
		census_add_host(census, sorted + i, ranks);
	}
	free(sorted);
	return 0;
}

static void census_print_end(const struct census *census, bool merge, FILE *stream)
{
	if (census->failed) {
		if (merge && census->rank >= 0)
			fprintf(stream, "Rank %d ", census->rank);
		else
			fputs("The program ", stream);
		if (census->signal)
			fprintf(stream, "was killed by signal %u (%s)", census->signal,
				strsignal((int)census->signal));
		else
			fprintf(stream, "exited with status %d", census->exit_status);
		if (merge && census->failed > 1)
			fprintf(stream, ", and %u more failed", census->failed - 1);
		fputs(census->unfinished ? ". " : ".", stream);
	}
	if (census->unfinished && merge)
		fprintf(stream,
			"This result is unfinished: %u of %u runs were saved before the end.",
			census->unfinished, census->runs);
	else if (census->unfinished)
		fputs("This result is unfinished: it was saved before the end.", stream);
}

int result_set_census(struct pmctl_result *result, const struct census *census)
{
	struct pmctl_result_info *info = &result->info;
	FILE *stream;

	info->hosts = census->hosts;
	info->cpu_count = census->cpus;
	info->core_count = census->cores;
	info->cmg_count = census->cmgs;
	info->start_s = census->start_s ? census->start_s : NAN;
	result->end_s = census->end_s;
	info->exit_status = census->exit_status;
	info->signal = (int32_t)(census->signal ? census->signal : census->any_signal);
	info->unfinished = census->unfinished;
	info->abnormal_end = result->abnormal_end;
	result->abnormal_end[0] = '\0';
	if (!census->failed && !census->unfinished)
		return 0;
	stream = fmemopen(result->abnormal_end, sizeof(result->abnormal_end) - 1, "w");
	if (!stream)
		return -ENOMEM;
	census_print_end(census, info->merged_ranks, stream);
	fclose(stream);
	return 0;
}

int result_recount(struct pmctl_result *result)
{
	struct census census;
	const int err = census_take(&census, result->runs, result->run_count);

	if (err)
		return err;
	return result_set_census(result, &census);
}

static void print_word(FILE *stream, const char *word)
{
	if (word[0] && !strpbrk(word, " \t\n\"'\\$`&|;<>()*?[]{}#~!")) {
		fputs(word, stream);
		return;
	}
	putc('\'', stream);
	for (; *word; word++) {
		if (*word == '\'')
			fputs("'\\'", stream);
		putc(*word, stream);
	}
	putc('\'', stream);
}

static const char *quote_words(struct arena *arena, const char *const *words, uint32_t count)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (uint32_t i = 0; stream && i < count; i++) {
		if (i)
			putc(' ', stream);
		print_word(stream, words[i]);
	}
	if (stream)
		fclose(stream);
	return arena_own(arena, text, free);
}

struct pmctl_result_info result_info_blank(void)
{
	static const char *const no_warnings[] = { NULL };

	return (struct pmctl_result_info){
		.command = "",
		.cpu_model = "",
		.job = "",
		.host = "",
		.cpus = "",
		.rank = -1,
		.clock_hz = NAN,
		.usual_clock_hz = NAN,
		.warnings = no_warnings,
		.start_s = NAN,
		.exit_status = -1,
		.abnormal_end = "",
		.openmp = "",
		.flops_per_cycle = NAN,
		.cmg_bandwidth = NAN,
		.source = "",
	};
}

static void result_count_ranks(struct pmctl_result *result)
{
	uint32_t repeats = 0, most_ranks = 0;
	bool merge = false, repeated = false;

	for (uint32_t i = 0, count; i < result->run_count; i += count, repeats++) {
		struct run *const *runs = result->runs + i;
		uint32_t ranks = 0;

		count = runs_in_repeat(runs, result->run_count - i);
		for (uint32_t j = 0; j < count; j++)
			ranks += !runs[j]->left_out;
		if (ranks > most_ranks)
			most_ranks = ranks;
		/* One run that was merged is a job that lacks all its other ranks. */
		merge |= count > 1 || runs[0]->file[0];
		repeated |= runs[0]->repeat > 0;
	}
	result->info.runs = repeated ? repeats : 0;
	result->info.merged_ranks = merge ? most_ranks : 0;
}

int result_arrange(struct pmctl_result *result)
{
	struct pmctl_result_info *info = &result->info;
	const int err = runs_arrange(result->runs, result->run_count);
	const struct run *first = result->runs[0];

	if (err)
		return err;
	*info = result_info_blank();
	info->command = quote_words(&result->arena, first->command, first->word_count);
	info->openmp = quote_words(&result->arena, first->settings, first->setting_count);
	if (result->arena.failed)
		return -ENOMEM;
	info->cpu_model = first->machine->cpu_model;
	info->job = first->job;
	info->groups = first->groups->count;
	info->clock_hz = first->machine->clock_hz;
	info->usual_clock_hz = first->machine->usual_hz;
	info->flops_per_cycle = first->machine->flops_per_cycle;
	info->cmg_bandwidth = first->machine->cmg_bandwidth;
	info->compared = result->baseline;
	info->baseline = result->baseline ? &result->baseline->info : NULL;
	result_count_ranks(result);
	if (!info->merged_ranks) {
		info->host = first->host;
		info->cpus = first->cpus;
		info->rank = first->rank;
	}
	return result_recount(result);
}
