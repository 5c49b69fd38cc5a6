// SPDX-License-Identifier: MIT
/* Puts runs and their sections in an order that does not depend on the order of the files. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/model.h"

#define A64FX_SMALL_CPUS 24
#define A64FX_SMALL_HZ 2.6e9
#define A64FX_USUAL_HZ 2.0e9

static uint32_t batch_of(const struct run *run)
{
	return run->repeat ? run->repeat : 1;
}

uint32_t result_batch_size(const struct pmctl_result *result, uint32_t first)
{
	uint32_t end = first + 1;

	while (end < result->run_count &&
	       batch_of(result->runs[end]) == batch_of(result->runs[first]))
		end++;
	return end - first;
}

/* Runs without a rank come last, with the copies of each together. */
static int by_rank(const void *left, const void *right)
{
	const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;
	int order = ORDER(batch_of(a), batch_of(b));

	if (!order)
		order = ORDER((uint32_t)a->rank, (uint32_t)b->rank);
	if (!order && a->rank < 0)
		order = strverscmp(a->host, b->host);
	if (!order && a->rank < 0)
		order = strverscmp(a->id, b->id);
	return order ? order : ORDER(a->position, b->position);
}

static int by_host(const void *left, const void *right)
{
	const struct run *a = *(struct run *const *)left, *b = *(struct run *const *)right;
	const int order = strcmp(a->host, b->host);

	return order ? order : ORDER(a->host_order, b->host_order);
}

static bool same_rank(const struct run *a, const struct run *b)
{
	return a->rank == b->rank &&
	       (a->rank >= 0 || (!strcmp(a->host, b->host) && !strcmp(a->id, b->id)));
}

/* Returns how many ranks there are. */
static uint32_t number_batch(struct run **runs, uint32_t count)
{
	uint32_t ranks = 0;

	for (uint32_t i = 0; i < count; i++) {
		const int32_t previous = i ? runs[i - 1]->number : -1;
		struct run *run = runs[i];

		run->left_out = i && same_rank(runs[i - 1], run);
		run->number = run->rank;
		if (run->rank < 0 && count > 1)
			run->number = previous + (!run->left_out && previous < INT32_MAX);
		ranks += !run->left_out;
	}
	return ranks;
}

static void count_cpus(struct pmctl_result_info *info, const struct machine *machine,
		       const struct cpumask *cpus)
{
	struct cpumask cmgs = { 0 }, cores = { 0 };

	cpumask_for_each(cpu, cpus) {
		cpumask_add(&cmgs, machine_domain(machine, PMCTL_SCOPE_CMG, cpu));
		cpumask_add(&cores, machine_domain(machine, PMCTL_SCOPE_CORE, cpu));
	}
	info->core_count += cpumask_count(&cores);
	info->cpu_count += cpumask_count(cpus);
	info->cmg_count += machine->a64fx ? cpumask_count(&cmgs) : 0;
}

static void add_used_cpus(struct cpumask *used, const struct run *run)
{
	struct cpumask target;

	if (!run->roamed && cpumask_first(&run->pinned) >= 0)
		cpumask_or(used, used, &run->pinned);
	else if (!cpumask_parse(&target, run->cpus))
		cpumask_or(used, used, &target);
}

void result_recount_cpus(struct pmctl_result *result)
{
	struct cpumask used = { 0 };

	add_used_cpus(&used, result->runs[0]);
	result->info.cpu_count = result->info.core_count = result->info.cmg_count = 0;
	count_cpus(&result->info, result->runs[0]->machine, &used);
}

/* Hosts are shown in the order of their lowest ranks. */
static int order_hosts(struct pmctl_result *result)
{
	struct run **runs = calloc(result->run_count + 1, sizeof(struct run *));

	if (!runs)
		return -ENOMEM;
	for (uint32_t i = 0; i < result->run_count; i++) {
		runs[i] = result->runs[i];
		runs[i]->host_order = i;
	}
	qsort(runs, result->run_count, sizeof(struct run *), by_host);
	for (uint32_t i = 0; i < result->run_count; result->info.hosts++) {
		const struct run *first = runs[i];
		struct cpumask used = { 0 };

		for (; i < result->run_count && !strcmp(runs[i]->host, first->host); i++) {
			runs[i]->host_order = first->host_order;
			add_used_cpus(&used, runs[i]);
		}
		count_cpus(&result->info, first->machine, &used);
	}
	free(runs);
	return 0;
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

static const char *quote_command(struct arena *arena, const struct run *run)
{
	char *text = NULL;
	size_t size;
	FILE *stream = open_memstream(&text, &size);

	for (uint32_t i = 0; stream && i < run->word_count; i++) {
		if (i)
			putc(' ', stream);
		print_word(stream, run->command[i]);
	}
	if (stream)
		fclose(stream);
	return arena_own(arena, text, free);
}

static double usual_clock(const struct machine *machine)
{
	uint32_t present = 0;

	if (!machine->a64fx)
		return NAN;
	for (uint32_t cpu = 0; cpu < machine->cpu_limit; cpu++)
		present += machine->cpus[cpu].domain[PMCTL_SCOPE_CPU] >= 0;
	return present == A64FX_SMALL_CPUS ? A64FX_SMALL_HZ : A64FX_USUAL_HZ;
}

int result_arrange(struct pmctl_result *result)
{
	struct pmctl_result_info *info = &result->info;
	static const char *const no_warnings[] = { NULL };
	const struct run *first;
	bool merge = false, repeated = false;

	qsort(result->runs, result->run_count, sizeof(struct run *), by_rank);
	first = result->runs[0];
	*info = (struct pmctl_result_info){
		.command = quote_command(&result->arena, first),
		.cpu_model = first->machine->cpu_model,
		.job = first->job,
		.groups = first->groups->count,
		.clock_hz = first->machine->clock_hz,
		.usual_clock_hz = usual_clock(first->machine),
		.compared = result->baseline,
		.warnings = no_warnings,
		.start_s = NAN,
		.exit_status = -1,
		.abnormal_end = "",
		.openmp = "",
		.flops_per_cycle = first->machine->a64fx ? 32 : NAN,
		.cmg_bandwidth = first->machine->a64fx ? 256e9 : NAN,
		.source = "",
		.baseline = result->baseline ? &result->baseline->info : NULL,
	};
	for (uint32_t i = 0, count; i < result->run_count; i += count, info->runs++) {
		uint32_t ranks;

		count = result_batch_size(result, i);
		ranks = number_batch(result->runs + i, count);
		merge |= count > 1;
		repeated |= result->runs[i]->repeat > 0;
		if (ranks > info->merged_ranks)
			info->merged_ranks = ranks;
	}
	info->runs = repeated ? info->runs : 0;
	info->merged_ranks = merge ? info->merged_ranks : 0;
	info->host = merge ? "" : first->host;
	info->cpus = merge ? "" : first->cpus;
	info->rank = merge ? -1 : first->rank;
	return result->arena.failed ? -ENOMEM : order_hosts(result);
}

static int by_subject(const struct member *a, const struct member *b)
{
	const struct section *x = &a->section->head, *y = &b->section->head;

	if (x->group != y->group)
		return ORDER(x->group, y->group);
	return x->region == y->region ? 0 : strcmp(x->region, y->region);
}

static int by_subject_and_position(const void *left, const void *right)
{
	const struct member *a = left, *b = right;
	const int order = by_subject(a, b);

	return order ? order : ORDER(a->position, b->position);
}

static int by_entry_and_host(const void *left, const void *right)
{
	const struct member *a = left, *b = right;

	if (a->first != b->first)
		return ORDER(a->first, b->first);
	if (a->run->host_order != b->run->host_order)
		return ORDER(a->run->host_order, b->run->host_order);
	return ORDER(a->position, b->position);
}

ssize_t members_list(struct run *const *runs, uint32_t run_count, bool intervals,
		     struct member **members)
{
	struct member *list;
	size_t count = 1;

	for (uint32_t i = 0; i < run_count; i++)
		count += runs[i]->section_count;
	*members = list = calloc(count, sizeof(*list));
	if (!list)
		return -ENOMEM;
	count = 0;
	for (uint32_t i = 0; i < run_count; i++) {
		for (uint32_t j = 0; !runs[i]->left_out && j < runs[i]->section_count; j++) {
			const struct stored_section *section = &runs[i]->sections[j];

			if ((section->head.end_ns > 0) != intervals)
				continue;
			list[count] = (struct member){ runs[i], section, count, count };
			count++;
		}
	}
	qsort(list, count, sizeof(*list), by_subject_and_position);
	for (size_t i = 1; i < count; i++)
		if (!by_subject(&list[i - 1], &list[i]))
			list[i].first = list[i - 1].first;
	qsort(list, count, sizeof(*list), by_entry_and_host);
	return (ssize_t)count;
}

size_t members_alike(const struct member *members, size_t count)
{
	size_t alike = 1;

	while (alike < count && members[alike].first == members[0].first)
		alike++;
	return alike;
}
