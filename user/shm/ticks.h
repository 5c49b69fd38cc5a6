/* SPDX-License-Identifier: MIT */
/* The cheapest clock that all CPUs and processes agree on. */
#ifndef PMCTL_SHM_TICKS_H
#define PMCTL_SHM_TICKS_H

#include "common/base.h"

static __always_inline uint64_t ticks_now(void)
{
#ifdef __aarch64__
	uint64_t ticks;

	__asm__ volatile("isb; mrs %0, cntvct_el0" : "=r"(ticks) : : "memory");
	return ticks;
#else
	return monotonic_ns();
#endif
}

static inline uint64_t ticks_per_second(void)
{
#ifdef __aarch64__
	uint64_t rate;

	__asm__("mrs %0, cntfrq_el0" : "=r"(rate));
	return rate;
#else
	return NSEC_PER_SEC;
#endif
}

static inline uint64_t ticks_to_ns(uint64_t ticks)
{
	const uint64_t rate = ticks_per_second();

	return ticks / rate * NSEC_PER_SEC + ticks % rate * NSEC_PER_SEC / rate;
}

static inline uint64_t ticks_from_ns(uint64_t ns)
{
	const uint64_t rate = ticks_per_second();

	return ns / NSEC_PER_SEC * rate + ns % NSEC_PER_SEC * rate / NSEC_PER_SEC;
}

#endif
