// SPDX-License-Identifier: MIT
/*
 * CPU expressions; docs/topology.md has the grammar. A place is a domain that an expression names
 * by a letter and a number, as in S1 or M4.
 */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/launcher.h"
#include "lib/base/words.h"
#include "lib/topology/topology.h"

#define THREADS_MAX CPUMASK_BITS
#define NUMBER_MAX 1000000
#define LIST_TEXT_MAX 160
#define QUOTED_MAX 120
#define PLACE_LETTERS "NSDCM"

enum cpu_order {
	ORDER_COMPACT, /* the threads of a core side by side */
	ORDER_CORES_FIRST, /* one thread of every core, then the second threads, ... */
};

/*
 * LIKWID shows each CMG of an A64FX as a socket with a cache of its own, and job
 * scripts say S0 to S3 for them. Where dies or L3 caches are unknown, packages stand in.
 */
static enum pmctl_scope scope_of(const struct topology *topology, char letter)
{
	const enum pmctl_scope finer = letter == 'C' ? PMCTL_SCOPE_L3 : PMCTL_SCOPE_DIE;

	if (letter == 'N')
		return PMCTL_SCOPE_SYSTEM;
	if (topology->a64fx)
		return PMCTL_SCOPE_CMG;
	if (letter != 'S' && topology_domain_count(topology, finer))
		return finer;
	return PMCTL_SCOPE_PACKAGE;
}

/* What the letter stands for on this machine: "package", "CMG", "NUMA node", ... */
static const char *place_noun(const struct topology *topology, char letter)
{
	if (letter == 'M')
		return "NUMA node";
	switch (scope_of(topology, letter)) {
	case PMCTL_SCOPE_CMG:
		return "CMG";
	case PMCTL_SCOPE_L3:
		return "L3 cache";
	case PMCTL_SCOPE_DIE:
		return "die";
	case PMCTL_SCOPE_PACKAGE:
		return "package";
	default:
		return "machine";
	}
}

/* Firmware ids can be anything (36 and 8442 on one Arm server), so places count from 0. */
static int32_t id_of(const struct topology *topology, enum pmctl_scope scope, int32_t number)
{
	int32_t id = topology_next_domain(topology, scope, -1);

	if (scope == PMCTL_SCOPE_CMG)
		return number;
	for (; id >= 0 && number > 0; number--)
		id = topology_next_domain(topology, scope, id);
	return id;
}

/* The numbers that exist for a letter, as a set. */
static void place_numbers(const struct topology *topology, char letter, struct cpumask *numbers)
{
	const enum pmctl_scope scope = scope_of(topology, letter);
	int32_t count = 0;

	if (letter == 'M') {
		*numbers = topology->nodes;
		return;
	}
	memset(numbers, 0, sizeof(*numbers));
	for (int32_t id = topology_next_domain(topology, scope, -1); id >= 0;
	     id = topology_next_domain(topology, scope, id))
		cpumask_add(numbers, scope == PMCTL_SCOPE_CMG ? id : count++);
}

/* The online CPUs of one place, whether or not the caller may use them. */
static void place_cpus(const struct topology *topology, char letter, int32_t number,
		       struct cpumask *cpus)
{
	const enum pmctl_scope scope = scope_of(topology, letter);
	struct cpumask compute;

	if (letter == 'M') {
		topology_node_cpus(topology, number, cpus);
		return;
	}
	topology_domain_cpus(topology, scope, id_of(topology, scope, number), cpus);
	if (letter != 'N' && cpumask_and_not(&compute, cpus, &topology->assistant))
		*cpus = compute;
}

static int compare_ids(int32_t a, int32_t b)
{
	return (a > b) - (a < b);
}

static int compare_compact(const void *left, const void *right, void *data)
{
	static const enum pmctl_scope outermost_first[] = {
		PMCTL_SCOPE_PACKAGE, PMCTL_SCOPE_DIE,  PMCTL_SCOPE_CMG,
		PMCTL_SCOPE_L3,	     PMCTL_SCOPE_CORE, PMCTL_SCOPE_CPU,
	};
	const struct topology *topology = data;
	const int32_t a = *(const int32_t *)left;
	const int32_t b = *(const int32_t *)right;
	int order = cpumask_has(&topology->assistant, a) - cpumask_has(&topology->assistant, b);

	for (size_t i = 0; !order && i < ARRAY_SIZE(outermost_first); i++)
		order = compare_ids(topology_domain(topology, outermost_first[i], a),
				    topology_domain(topology, outermost_first[i], b));
	return order;
}

static void put_cores_first(const struct topology *topology, int32_t *list, uint32_t count)
{
	for (uint32_t placed = 0; placed < count;) {
		int32_t previous = -1;

		/* Each pass moves up the first thread that is left of every core. */
		for (uint32_t i = placed; i < count; i++) {
			const int32_t cpu = list[i];
			const int32_t core = topology_domain(topology, PMCTL_SCOPE_CORE, cpu);

			if (core >= 0 && core == previous)
				continue;
			previous = core;
			memmove(&list[placed + 1], &list[placed], (i - placed) * sizeof(*list));
			list[placed++] = cpu;
		}
	}
}

/* Writes the CPUs of a mask to list, which has room for all of them. Returns their number. */
static uint32_t place_sort(const struct topology *topology, const struct cpumask *cpus,
			   enum cpu_order order, int32_t *list)
{
	uint32_t count = 0;

	cpumask_for_each(cpu, cpus)
		list[count++] = cpu;
	qsort_r(list, count, sizeof(*list), compare_compact, (void *)topology);
	if (order == ORDER_CORES_FIRST)
		put_cores_first(topology, list, count);
	return count;
}

struct cpu_parser {
	struct host *host;
	const struct topology *topology;
	const struct cpumask *machine; /* the CPUs that N stands for */
	const char *expression;
	const char *next;
	uint32_t count;
	int32_t cpus[THREADS_MAX];
	/* The allowed CPUs of the place that the current part names, in order. */
	char place_name[16];
	uint32_t place_size;
	int32_t place[CPUMASK_BITS];
	/* For spreading over many places: where each one's CPUs lie in place[]. */
	struct place_range {
		uint32_t start, size, taken;
	} ranges[CPUMASK_BITS];
};

__attribute__((format(printf, 2, 3))) static int refuse(struct cpu_parser *p, const char *format,
							...)
{
	char allowed[LIST_TEXT_MAX];
	char reason[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(reason, sizeof(reason), format, arguments);
	va_end(arguments);
	return diag_fail(&p->host->diag, -EINVAL,
			 "CPU expression '%.*s%s': %s; the allowed CPUs are %s", QUOTED_MAX,
			 p->expression, strlen(p->expression) > QUOTED_MAX ? "..." : "", reason,
			 cpumask_format(&p->topology->allowed, allowed, sizeof(allowed)));
}

static char peek(struct cpu_parser *p)
{
	p->next += strspn(p->next, " \t\r\n");
	return *p->next;
}

static bool accept(struct cpu_parser *p, const char *word)
{
	size_t length = 0;

	peek(p);
	for (; word[length]; length++)
		if (lower_case(p->next[length]) != lower_case(word[length]))
			return false;
	p->next += length;
	return true;
}

static int expected(struct cpu_parser *p, const char *what)
{
	if (!peek(p))
		return refuse(p, "expected %s at the end", what);
	return refuse(p, "expected %s at column %td", what, p->next - p->expression + 1);
}

/* Returns the number, or a negative errno. */
static int32_t number(struct cpu_parser *p, const char *what, int32_t least)
{
	unsigned long value;
	char *end;

	if (!isdigit((unsigned char)peek(p)))
		return expected(p, what);
	value = strtoul(p->next, &end, 10);
	if (value > NUMBER_MAX)
		return refuse(p, "the number at column %td is too large",
			      p->next - p->expression + 1);
	if (value < (unsigned long)least)
		return refuse(p, "%s must be at least %d", what, least);
	p->next = end;
	return (int32_t)value;
}

static int32_t field(struct cpu_parser *p, const char *what, int32_t least)
{
	return accept(p, ":") ? number(p, what, least) : expected(p, "':'");
}

static int emit(struct cpu_parser *p, int32_t cpu)
{
	if (p->count == THREADS_MAX)
		return refuse(p, "it names more than %d threads", THREADS_MAX);
	p->cpus[p->count++] = cpu;
	return 0;
}

static int emit_os_cpu(struct cpu_parser *p, int32_t cpu)
{
	if (!cpumask_has(&p->topology->present, cpu))
		return refuse(p, "there is no CPU %d", cpu);
	if (!cpumask_has(&p->topology->online, cpu))
		return refuse(p, "CPU %d is offline", cpu);
	if (!cpumask_has(&p->topology->allowed, cpu))
		return refuse(p, "CPU %d is outside this job's cpuset (N:0 means its first CPU)",
			      cpu);
	return emit(p, cpu);
}

static int emit_index(struct cpu_parser *p, int32_t index)
{
	if ((uint32_t)index >= p->place_size)
		return refuse(p, "%s has no index %d, only 0 to %u", p->place_name, index,
			      p->place_size - 1);
	return emit(p, p->place[index]);
}

static int parse_list(struct cpu_parser *p, const char *what,
		      int (*take)(struct cpu_parser *, int32_t))
{
	do {
		const int32_t first = number(p, what, 0);
		const int32_t last = first >= 0 && accept(p, "-") ? number(p, what, 0) : first;
		const int32_t step = last < first ? -1 : 1;

		if (last < 0)
			return last;
		for (int32_t i = first; i != last + step; i += step) {
			const int err = take(p, i);

			if (err)
				return err;
		}
	} while (accept(p, ","));
	return 0;
}

static void usable_places(const struct cpu_parser *p, char letter, struct cpumask *usable)
{
	struct cpumask numbers, cpus;

	memset(usable, 0, sizeof(*usable));
	place_numbers(p->topology, letter, &numbers);
	cpumask_for_each(place, &numbers) {
		place_cpus(p->topology, letter, place, &cpus);
		if (cpumask_and(&cpus, &cpus, &p->topology->allowed))
			cpumask_add(usable, place);
	}
}

static int refuse_place(struct cpu_parser *p, char letter, int32_t place)
{
	const char *noun = place_noun(p->topology, letter);
	char list[LIST_TEXT_MAX];
	struct cpumask numbers, cpus;
	const char *fault = "is outside this job's cpuset";

	place_numbers(p->topology, letter, &numbers);
	place_cpus(p->topology, letter, place, &cpus);
	if (!cpumask_has(&numbers, place))
		fault = "does not exist or is offline";
	else if (cpumask_first(&cpus) < 0)
		fault = "has no CPUs";
	usable_places(p, letter, &numbers);
	if (cpumask_first(&numbers) < 0)
		return refuse(p, "no %s is known to hold an allowed CPU", noun);
	return refuse(p, "%s %s %s (%c can take %s)", noun, p->place_name, fault, letter,
		      cpumask_format(&numbers, list, sizeof(list)));
}

/* Reads "N" or the like of "S1". */
static int parse_place(struct cpu_parser *p, enum cpu_order order)
{
	const char letter = upper_case(peek(p));
	struct cpumask cpus;
	int32_t place = 0;

	if (!letter || !strchr(PLACE_LETTERS, letter))
		return expected(p, "a domain such as N, S0, D0, C0 or M0");
	p->next++;
	if (letter != 'N')
		place = number(p, "the domain's number", 0);
	if (place < 0)
		return place;
	if (letter == 'N')
		snprintf(p->place_name, sizeof(p->place_name), "N");
	else
		snprintf(p->place_name, sizeof(p->place_name), "%c%d", letter, place);
	place_cpus(p->topology, letter, place, &cpus);
	if (!cpumask_and(&cpus, &cpus, letter == 'N' ? p->machine : &p->topology->allowed))
		return refuse_place(p, letter, place);
	p->place_size = place_sort(p->topology, &cpus, order, p->place);
	return 0;
}

/* "S0" or "S0:0-3". */
static int parse_indices(struct cpu_parser *p)
{
	const bool whole = p->next[strcspn(p->next, ":@")] != ':';
	int err = parse_place(p, whole ? ORDER_COMPACT : ORDER_CORES_FIRST);

	if (!err && accept(p, ":"))
		return parse_list(p, "an index", emit_index);
	for (uint32_t i = 0; !err && i < p->place_size; i++)
		err = emit(p, p->place[i]);
	return err;
}

/* What follows "L:": "S0:0-3", or "0-3" for indices into N. */
static int parse_logical(struct cpu_parser *p)
{
	if (!isdigit((unsigned char)peek(p)))
		return parse_indices(p);
	snprintf(p->place_name, sizeof(p->place_name), "N");
	p->place_size = place_sort(p->topology, p->machine, ORDER_CORES_FIRST, p->place);
	return parse_list(p, "an index", emit_index);
}

static int emit_strided(struct cpu_parser *p, int32_t count, int32_t chunk, int32_t stride,
			int32_t offset)
{
	const int32_t size = (int32_t)p->place_size;
	int err = 0;

	if (offset >= size)
		return emit_index(p, offset);
	for (int32_t start = offset; !err && count;) {
		for (int32_t i = start; !err && count && i < start + chunk && i < size; i++) {
			err = emit(p, p->place[i]);
			count--;
		}
		start = start + stride < size ? start + stride : offset;
	}
	return err;
}

/* What follows "E:": DOMAIN:COUNT[:CHUNK:STRIDE[:OFFSET]]. */
static int parse_strided(struct cpu_parser *p)
{
	const int err = parse_place(p, ORDER_COMPACT);
	const int32_t count = err ? err : field(p, "a thread count", 1);
	int32_t chunk, stride, offset;

	if (count < 0)
		return count;
	if (peek(p) != ':')
		return emit_strided(p, count, 1, 1, 0);
	chunk = field(p, "a chunk size", 1);
	stride = chunk < 0 ? chunk : field(p, "a stride", 1);
	if (stride < 0)
		return stride;
	offset = peek(p) == ':' ? field(p, "an offset", 0) : 0;
	return offset < 0 ? offset : emit_strided(p, count, chunk, stride, offset);
}

/* Lays out all places of a letter, without A64FX assistant cores. Returns how many have CPUs. */
static uint32_t load_ranges(struct cpu_parser *p, char letter, enum cpu_order order)
{
	struct cpumask numbers, compute, cpus;
	uint32_t count = 0;

	if (!cpumask_and_not(&compute, &p->topology->allowed, &p->topology->assistant))
		compute = p->topology->allowed;
	p->place_size = 0;
	place_numbers(p->topology, letter, &numbers);
	cpumask_for_each(place, &numbers) {
		struct place_range range = { .start = p->place_size };

		place_cpus(p->topology, letter, place, &cpus);
		if (!cpumask_and(&cpus, &cpus, &compute))
			continue;
		range.size = place_sort(p->topology, &cpus, order, &p->place[range.start]);
		p->place_size += range.size;
		p->ranges[count++] = range;
	}
	return count;
}

/* Deals threads to the places in turn. In blocks, each place's threads then stand together. */
static int emit_spread(struct cpu_parser *p, uint32_t range_count, uint32_t threads, bool in_blocks)
{
	int err = 0;

	for (uint32_t turn = 0; !err && threads; turn++) {
		struct place_range *range = &p->ranges[turn % range_count];

		if (range->taken == range->size)
			continue;
		if (!in_blocks)
			err = emit(p, p->place[range->start + range->taken]);
		range->taken++;
		threads--;
	}
	for (uint32_t s = 0; in_blocks && s < range_count; s++)
		for (uint32_t i = 0; !err && i < p->ranges[s].taken; i++)
			err = emit(p, p->place[p->ranges[s].start + i]);
	return err;
}

/* What follows a letter and a colon: scatter, balanced or cbalanced, and an optional count. */
static int parse_spread(struct cpu_parser *p, char letter)
{
	const bool scatter = accept(p, "SCATTER");
	const bool compact = !scatter && accept(p, "BALANCED");
	uint32_t range_count;
	int32_t threads;

	if (!scatter && !compact && !accept(p, "CBALANCED"))
		return expected(p, "scatter, balanced or cbalanced");
	range_count = load_ranges(p, letter, compact ? ORDER_COMPACT : ORDER_CORES_FIRST);
	if (!range_count)
		return refuse(p, "no %s is known to hold an allowed CPU",
			      place_noun(p->topology, letter));
	threads = peek(p) == ':' ? field(p, "a thread count", 1) : (int32_t)p->place_size;
	if (threads < 0)
		return threads;
	if ((uint32_t)threads > p->place_size)
		return refuse(p, "%d threads do not fit on %u CPUs", threads, p->place_size);
	return emit_spread(p, range_count, (uint32_t)threads, !scatter);
}

static int parse_part(struct cpu_parser *p)
{
	const char letter = upper_case(peek(p));
	const char *start = p->next;

	if (isdigit((unsigned char)letter))
		return parse_list(p, "a CPU number", emit_os_cpu);
	if (!letter || !strchr("EL" PLACE_LETTERS, letter))
		return expected(p, "CPU numbers such as 0-3,8 or a domain such as S0:0-3");
	p->next++;
	if (letter == 'E')
		return accept(p, ":") ? parse_strided(p) : expected(p, "':'");
	if (letter == 'L')
		return accept(p, ":") ? parse_logical(p) : expected(p, "':'");
	if (accept(p, ":") && !isdigit((unsigned char)peek(p)))
		return parse_spread(p, letter);
	p->next = start;
	return parse_indices(p);
}

static int parse(struct cpu_parser *p, int32_t **cpus)
{
	int err;

	do {
		err = parse_part(p);
	} while (!err && accept(p, "@"));
	if (err)
		return err;
	if (peek(p))
		return expected(p, "'@' or the end");
	*cpus = calloc(p->count, sizeof(**cpus));
	if (!*cpus)
		return diag_no_memory(&p->host->diag);
	memcpy(*cpus, p->cpus, p->count * sizeof(**cpus));
	return (int)p->count;
}

static int parse_within(struct host *host, const struct cpumask *machine, const char *expression,
			int32_t **cpus)
{
	struct cpu_parser *p = calloc(1, sizeof(*p));
	int result;

	if (!p)
		return diag_no_memory(&host->diag);
	p->host = host;
	p->topology = host->topology;
	p->machine = machine;
	p->expression = expression;
	p->next = expression;
	result = parse(p, cpus);
	free(p);
	return result;
}

/* E:N:COUNT starts again where it runs out of CPUs, so it never fails for that. */
static bool has_duplicates(const int32_t *cpus, int count)
{
	struct cpumask seen = {};

	for (int i = 0; i < count; i++)
		cpumask_add(&seen, cpus[i]);
	return cpumask_count(&seen) < (uint32_t)count;
}

int topology_parse_cpus(struct host *host, const char *expression, int32_t **cpus)
{
	const struct topology *topology;
	struct cpumask binding;
	int32_t *bound = NULL;
	int count, bound_count;

	*cpus = NULL;
	count = topology_get(host, &topology);
	if (count)
		return count;
	count = parse_within(host, &topology->allowed, expression, cpus);
	if (!*cpus || !strchr(expression, ':') || host->sysfs.root[0] || !launcher_is_present() ||
	    cpumask_get_affinity(&binding) || !cpumask_and(&binding, &binding, &topology->allowed))
		return count;

	/* A launcher has given each rank its CPUs. N:... means those, if they are enough. */
	bound_count = parse_within(host, &binding, expression, &bound);
	if (!bound || (has_duplicates(bound, bound_count) && !has_duplicates(*cpus, count))) {
		free(bound);
		return count;
	}
	free(*cpus);
	*cpus = bound;
	return bound_count;
}
