// SPDX-License-Identifier: MIT
/* CPU expressions. docs/topology.md has the grammar. */
#include <ctype.h>
#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "lib/topology/places.h"

#define THREADS_MAX CPUMASK_BITS
#define NUMBER_MAX 1000000
#define LIST_TEXT_MAX 160
#define QUOTED_MAX 120

struct parser {
	struct host *host;
	const struct topology *topology;
	const char *expression;
	const char *next;
	uint32_t count;
	int32_t cpus[THREADS_MAX];
	/* The allowed CPUs of the place that the current part names, in order. */
	char place_name[16];
	uint32_t place_size;
	int32_t place[CPUMASK_BITS];
	/* For spreading over many places: where each one's CPUs lie in place[]. */
	struct span {
		uint32_t start, size, taken;
	} spans[CPUMASK_BITS];
};

__attribute__((format(printf, 2, 3))) static int refuse(struct parser *p, const char *format, ...)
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

static char peek(struct parser *p)
{
	p->next += strspn(p->next, " \t\r\n");
	return *p->next;
}

/* Not toupper(), which depends on the locale. */
static char upper(char c)
{
	if (c >= 'a' && c <= 'z')
		return (char)(c - 'a' + 'A');
	return c;
}

static bool accept(struct parser *p, const char *word)
{
	size_t length = 0;

	peek(p);
	for (; word[length]; length++)
		if (upper(p->next[length]) != word[length])
			return false;
	p->next += length;
	return true;
}

static int expected(struct parser *p, const char *what)
{
	if (!peek(p))
		return refuse(p, "expected %s at the end", what);
	return refuse(p, "expected %s at column %td", what, p->next - p->expression + 1);
}

/* Returns the number, or a negative errno. */
static int32_t number(struct parser *p, const char *what, int32_t least)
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

static int32_t field(struct parser *p, const char *what, int32_t least)
{
	return accept(p, ":") ? number(p, what, least) : expected(p, "':'");
}

static int emit(struct parser *p, int32_t cpu)
{
	if (p->count == THREADS_MAX)
		return refuse(p, "it names more than %d threads", THREADS_MAX);
	p->cpus[p->count++] = cpu;
	return 0;
}

static int emit_os_cpu(struct parser *p, int32_t cpu)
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

static int emit_index(struct parser *p, int32_t index)
{
	if ((uint32_t)index >= p->place_size)
		return refuse(p, "%s has no index %d, only 0 to %u", p->place_name, index,
			      p->place_size - 1);
	return emit(p, p->place[index]);
}

static int parse_list(struct parser *p, const char *what, int (*take)(struct parser *, int32_t))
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

static void usable_places(const struct parser *p, char letter, struct cpumask *usable)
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

static int refuse_place(struct parser *p, char letter, int32_t place)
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
static int parse_place(struct parser *p, enum cpu_order order)
{
	const char letter = upper(peek(p));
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
	if (!cpumask_and(&cpus, &cpus, &p->topology->allowed))
		return refuse_place(p, letter, place);
	p->place_size = place_sort(p->topology, &cpus, order, p->place);
	return 0;
}

/* "S0" or "S0:0-3". */
static int parse_indices(struct parser *p)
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
static int parse_logical(struct parser *p)
{
	if (!isdigit((unsigned char)peek(p)))
		return parse_indices(p);
	snprintf(p->place_name, sizeof(p->place_name), "N");
	p->place_size = place_sort(p->topology, &p->topology->allowed, ORDER_CORES_FIRST, p->place);
	return parse_list(p, "an index", emit_index);
}

static int emit_strided(struct parser *p, int32_t count, int32_t chunk, int32_t stride,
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
static int parse_strided(struct parser *p)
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
static uint32_t load_spans(struct parser *p, char letter, enum cpu_order order)
{
	struct cpumask numbers, compute, cpus;
	uint32_t count = 0;

	if (!cpumask_and_not(&compute, &p->topology->allowed, &p->topology->assistant))
		compute = p->topology->allowed;
	p->place_size = 0;
	place_numbers(p->topology, letter, &numbers);
	cpumask_for_each(place, &numbers) {
		struct span span = { .start = p->place_size };

		place_cpus(p->topology, letter, place, &cpus);
		if (!cpumask_and(&cpus, &cpus, &compute))
			continue;
		span.size = place_sort(p->topology, &cpus, order, &p->place[span.start]);
		p->place_size += span.size;
		p->spans[count++] = span;
	}
	return count;
}

/* Deals threads to the places in turn. In blocks, each place's threads then stand together. */
static int emit_spread(struct parser *p, uint32_t span_count, uint32_t threads, bool in_blocks)
{
	int err = 0;

	for (uint32_t turn = 0; !err && threads; turn++) {
		struct span *span = &p->spans[turn % span_count];

		if (span->taken == span->size)
			continue;
		if (!in_blocks)
			err = emit(p, p->place[span->start + span->taken]);
		span->taken++;
		threads--;
	}
	for (uint32_t s = 0; in_blocks && s < span_count; s++)
		for (uint32_t i = 0; !err && i < p->spans[s].taken; i++)
			err = emit(p, p->place[p->spans[s].start + i]);
	return err;
}

/* What follows a letter and a colon: scatter, balanced or cbalanced, and an optional count. */
static int parse_spread(struct parser *p, char letter)
{
	const bool scatter = accept(p, "SCATTER");
	const bool compact = !scatter && accept(p, "BALANCED");
	uint32_t span_count;
	int32_t threads;

	if (!scatter && !compact && !accept(p, "CBALANCED"))
		return expected(p, "scatter, balanced or cbalanced");
	span_count = load_spans(p, letter, compact ? ORDER_COMPACT : ORDER_CORES_FIRST);
	if (!span_count)
		return refuse(p, "no %s is known to hold an allowed CPU",
			      place_noun(p->topology, letter));
	threads = peek(p) == ':' ? field(p, "a thread count", 1) : (int32_t)p->place_size;
	if (threads < 0)
		return threads;
	if ((uint32_t)threads > p->place_size)
		return refuse(p, "%d threads do not fit on %u CPUs", threads, p->place_size);
	return emit_spread(p, span_count, (uint32_t)threads, !scatter);
}

static int parse_part(struct parser *p)
{
	const char letter = upper(peek(p));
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

static int parse(struct parser *p, int32_t **cpus)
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

int topology_parse_cpus(struct host *host, const char *expression, int32_t **cpus)
{
	const struct topology *topology;
	struct parser *p;
	int result = topology_get(host, &topology);

	*cpus = NULL;
	if (result)
		return result;
	p = calloc(1, sizeof(*p));
	if (!p)
		return diag_no_memory(&host->diag);
	p->host = host;
	p->topology = topology;
	p->expression = expression;
	p->next = expression;
	result = parse(p, cpus);
	free(p);
	return result;
}
