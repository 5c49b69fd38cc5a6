/* SPDX-License-Identifier: MIT */
/* The little that the libraries and the command all need, and that libc lacks. */
#ifndef PMCTL_COMMON_BASE_H
#define PMCTL_COMMON_BASE_H

#include <stdint.h>
#include <time.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))
#define NSEC_PER_SEC UINT64_C(1000000000)
#define NSEC_PER_MSEC UINT64_C(1000000)

static inline uint64_t monotonic_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_MONOTONIC, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

/* Since 1970. */
static inline uint64_t wall_clock_ns(void)
{
	struct timespec now;

	clock_gettime(CLOCK_REALTIME, &now);
	return (uint64_t)now.tv_sec * NSEC_PER_SEC + (uint64_t)now.tv_nsec;
}

/*
 * What to add to monotonic_ns() to get another clock, modulo 2^64. A thread may lose its CPU
 * between reading the two, so the quickest of three tries counts.
 */
static inline uint64_t clock_lead_ns(uint64_t (*other_ns)(void))
{
	uint64_t lead_ns = 0, quickest_ns = UINT64_MAX;

	for (int i = 0; i < 3; i++) {
		const uint64_t before_ns = monotonic_ns();
		const uint64_t now_ns = other_ns();
		const uint64_t took_ns = monotonic_ns() - before_ns;

		if (took_ns < quickest_ns) {
			quickest_ns = took_ns;
			lead_ns = now_ns - before_ns - took_ns / 2;
		}
	}
	return lead_ns;
}

#endif
