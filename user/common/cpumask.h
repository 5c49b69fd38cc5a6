/* SPDX-License-Identifier: MIT */
/* Sets of OS CPU numbers, as plain values laid out like the kernel's masks. */
#ifndef PMCTL_COMMON_CPUMASK_H
#define PMCTL_COMMON_CPUMASK_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* The largest NR_CPUS that any distribution configures. */
#define CPUMASK_BITS 8192
#define CPUMASK_WORDS (CPUMASK_BITS / 64)

struct cpumask {
	uint64_t words[CPUMASK_WORDS];
};

static inline bool cpumask_has(const struct cpumask *mask, int32_t cpu)
{
	return cpu >= 0 && cpu < CPUMASK_BITS && (mask->words[cpu / 64] >> (cpu % 64) & 1);
}

static inline void cpumask_add(struct cpumask *mask, int32_t cpu)
{
	if (cpu >= 0 && cpu < CPUMASK_BITS)
		mask->words[cpu / 64] |= UINT64_C(1) << (cpu % 64);
}

/* The lowest CPU above the given one, or -1. */
int32_t cpumask_next(const struct cpumask *mask, int32_t cpu);

static inline int32_t cpumask_first(const struct cpumask *mask)
{
	return cpumask_next(mask, -1);
}

#define cpumask_for_each(cpu, mask) \
	for (int32_t cpu = cpumask_first(mask); cpu >= 0; cpu = cpumask_next(mask, cpu))

uint32_t cpumask_count(const struct cpumask *mask);

/* Returns whether the result holds any CPU. out may be one of the inputs. */
bool cpumask_and(struct cpumask *out, const struct cpumask *a, const struct cpumask *b);
bool cpumask_and_not(struct cpumask *out, const struct cpumask *a, const struct cpumask *b);
void cpumask_or(struct cpumask *out, const struct cpumask *a, const struct cpumask *b);

/* The kernel's list format, "0-3,8". Trailing white space and an empty list are fine. */
int cpumask_parse(struct cpumask *mask, const char *list);

/* Returns buffer. A list that does not fit ends in "...". */
const char *cpumask_format(const struct cpumask *mask, char *buffer, size_t size);

/* The calling thread's affinity. */
int cpumask_get_affinity(struct cpumask *mask);

/*
 * Lets the calling thread run on its whole cpuset, and returns the mask to restore.
 * cpuset, unless NULL, gets the widened mask.
 */
int cpumask_widen_affinity(struct cpumask *previous, struct cpumask *cpuset);
int cpumask_set_affinity(const struct cpumask *mask);

/* The CPUs that the calling thread could move to. It widens its affinity for a moment. */
int cpumask_get_cpuset(struct cpumask *cpuset);

#endif
