// SPDX-License-Identifier: MIT
#include "common/cpumask.h"

#include <ctype.h>
#include <errno.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

int32_t cpumask_next(const struct cpumask *mask, int32_t cpu)
{
	for (cpu++; cpu < CPUMASK_BITS; cpu = (cpu | 63) + 1) {
		const uint64_t rest = mask->words[cpu / 64] >> (cpu % 64);

		if (rest)
			return cpu + __builtin_ctzll(rest);
	}
	return -1;
}

uint32_t cpumask_count(const struct cpumask *mask)
{
	uint32_t count = 0;

	for (size_t i = 0; i < CPUMASK_WORDS; i++)
		count += (uint32_t)__builtin_popcountll(mask->words[i]);
	return count;
}

bool cpumask_and(struct cpumask *out, const struct cpumask *a, const struct cpumask *b)
{
	uint64_t any = 0;

	for (size_t i = 0; i < CPUMASK_WORDS; i++) {
		out->words[i] = a->words[i] & b->words[i];
		any |= out->words[i];
	}
	return any != 0;
}

bool cpumask_and_not(struct cpumask *out, const struct cpumask *a, const struct cpumask *b)
{
	uint64_t any = 0;

	for (size_t i = 0; i < CPUMASK_WORDS; i++) {
		out->words[i] = a->words[i] & ~b->words[i];
		any |= out->words[i];
	}
	return any != 0;
}

void cpumask_or(struct cpumask *out, const struct cpumask *a, const struct cpumask *b)
{
	for (size_t i = 0; i < CPUMASK_WORDS; i++)
		out->words[i] = a->words[i] | b->words[i];
}

static int32_t take_cpu(const char **text)
{
	unsigned long cpu;
	char *end;

	if (!isdigit((unsigned char)**text))
		return -EINVAL;
	cpu = strtoul(*text, &end, 10);
	*text = end;
	return cpu < CPUMASK_BITS ? (int32_t)cpu : -ERANGE;
}

int cpumask_parse(struct cpumask *mask, const char *list)
{
	memset(mask, 0, sizeof(*mask));
	while (list[strspn(list, " \t\r\n")]) {
		const int32_t first = take_cpu(&list);
		int32_t last = first;

		if (first >= 0 && *list == '-') {
			list++;
			last = take_cpu(&list);
		}
		if (last < 0)
			return last;
		if (last < first)
			return -EINVAL;
		for (int32_t cpu = first; cpu <= last; cpu++)
			cpumask_add(mask, cpu);
		if (*list == ',')
			list++;
	}
	return 0;
}

const char *cpumask_format(const struct cpumask *mask, char *buffer, size_t size)
{
	size_t used = 0;

	buffer[0] = '\0';
	for (int32_t first = cpumask_first(mask); first >= 0;) {
		const char *comma = used ? "," : "";
		int32_t last = first;
		char range[32];
		size_t length;

		while (cpumask_has(mask, last + 1))
			last++;
		if (last == first)
			length = (size_t)snprintf(range, sizeof(range), "%s%d", comma, first);
		else
			length = (size_t)snprintf(range, sizeof(range), "%s%d-%d", comma, first,
						  last);
		if (used + length + sizeof("...") > size) {
			snprintf(buffer + used, size - used, "...");
			break;
		}
		memcpy(buffer + used, range, length + 1);
		used += length;
		first = cpumask_next(mask, last);
	}
	return buffer;
}

int cpumask_get_affinity(struct cpumask *mask)
{
	return sched_getaffinity(0, sizeof(*mask), (cpu_set_t *)mask) ? -errno : 0;
}

int cpumask_set_affinity(const struct cpumask *mask)
{
	return sched_setaffinity(0, sizeof(*mask), (const cpu_set_t *)mask) ? -errno : 0;
}

int cpumask_widen_affinity(struct cpumask *previous, struct cpumask *cpuset)
{
	struct cpumask all;
	int err = cpumask_get_affinity(previous);

	if (err)
		return err;
	/* The kernel cuts a request down to the cpuset, whichever cgroup version holds it. */
	memset(&all, 0xff, sizeof(all));
	err = cpumask_set_affinity(&all);
	if (err || !cpuset)
		return err;
	return cpumask_get_affinity(cpuset);
}

int cpumask_get_cpuset(struct cpumask *cpuset)
{
	struct cpumask affinity;

	/* A sandbox may forbid the change, and then the affinity is all that can be used. */
	if (cpumask_widen_affinity(&affinity, cpuset))
		return cpumask_get_affinity(cpuset);
	return cpumask_set_affinity(&affinity);
}
