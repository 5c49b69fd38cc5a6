/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * perf counts that step back. The module and user space both compile this file.
 *
 * The RAPL driver of Granite Rapids and Sierra Forest (intel_rapl_tpmi) does not allow for the wrap
 * of its 32-bit register, so each wrap takes the register's whole range off the count. That range
 * can be added back. After any other backward step, what was counted meanwhile is unknown.
 */
#ifndef PMCTL_WRAP_H
#define PMCTL_WRAP_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

/* Counts are compared modulo 2^64, since a backward step can take one below zero. */
static inline bool count_stepped_back(__u64 before, __u64 now)
{
	return (__s64)(now - before) < 0;
}

/* The range of a register that counts in 2^-@exponent J, if a wrap of it explains @step; else 0. */
static inline __u64 rapl_range_in_unit(__u64 step, unsigned int exponent)
{
	__u64 range = 1ULL << (64 - exponent);
	/* The driver rounds the unit down twice: to nanojoules, and then to perf's 2^-32 J. */
	__u64 rounded_unit = ((1000000000ULL >> exponent) << 32) / 1000000000;

	if (step > range || step <= range - range / 4)
		return 0;
	if (step % rounded_unit == 0 && step <= rounded_unit << 32)
		return rounded_unit << 32;
	return range;
}

/**
 * rapl_wrap_range() - what a wrap has taken off a count of the PMU "power"
 * @before: the count at the last reading, in perf's 2^-32 J
 * @now: the count now, which has stepped back
 *
 * The readings must be less than a quarter of a range apart. In 30 s that allows a package 2.2 kW
 * (its range is 262,144 J), and DRAM 546 W where it has the smaller range of 65,536 J.
 *
 * Return: what to add to @now - @before, or 0 if the step is no wrap.
 */
static inline __u64 rapl_wrap_range(__u64 before, __u64 now)
{
	__u64 range = rapl_range_in_unit(before - now, 14);

	return range ? range : rapl_range_in_unit(before - now, 16);
}

#endif /* PMCTL_WRAP_H */
