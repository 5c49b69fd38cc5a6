// SPDX-License-Identifier: MIT
/*
 * Usage: openmp_region
 * Prints the mean cost of an empty parallel region on one thread. What --marker=openmp adds to it
 * is the most that a thread pays: the one that starts the team also looks the construct up.
 */
#include <stdio.h>
#include <stdlib.h>

#include "clock.h"

#define REGIONS 20000

static __attribute__((noinline)) void triad(void)
{
	for (int i = 0; i < REGIONS; i++) {
#pragma omp parallel num_threads(1)
		__asm__ volatile("");
	}
}

int main(void)
{
	double start;

	triad();
	start = instructions_now();
	triad();
	printf("%.0f\n", (instructions_now() - start) / REGIONS);
	return EXIT_SUCCESS;
}
