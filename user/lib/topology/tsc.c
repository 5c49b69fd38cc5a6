// SPDX-License-Identifier: MIT
#include "lib/topology/tsc.h"

#include <math.h>

#include "counter/counter.h"

#ifdef __x86_64__

#define TRIES 8

struct instant {
	uint64_t ns;
	uint64_t ticks;
};

static uint64_t read_ticks(void)
{
	uint32_t low, high;

	__asm__ volatile("lfence; rdtsc" : "=a"(low), "=d"(high) : : "memory");
	return (uint64_t)high << 32 | low;
}

/* Both clocks at once: the try that was interrupted least. */
static struct instant read_instant(void)
{
	struct instant best = { 0 };
	uint64_t narrowest = UINT64_MAX;

	for (int i = 0; i < TRIES; i++) {
		const uint64_t before = read_ticks();
		const uint64_t ns = monotonic_ns();
		const uint64_t width = read_ticks() - before;

		if (width < narrowest) {
			narrowest = width;
			best = (struct instant){ ns, before + width / 2 };
		}
	}
	return best;
}

double tsc_hz(void)
{
	const struct instant start = read_instant();
	struct instant end;

	do
		end = read_instant();
	while (end.ns - start.ns < NSEC_PER_MSEC);
	return 1e6 * round(1e3 * (double)(end.ticks - start.ticks) / (double)(end.ns - start.ns));
}

#else

double tsc_hz(void)
{
	return NAN;
}

#endif
