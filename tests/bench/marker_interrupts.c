// SPDX-License-Identifier: MIT
/* Prints how many function-call interrupts all CPUs take during 1,000 pairs of a busy thread. */
#include <pmctl/marker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define PAIRS 1000

static long interrupts(void)
{
	FILE *file = fopen("/proc/interrupts", "r");
	char line[4096];
	long sum = -1;

	while (file && fgets(line, sizeof(line), file)) {
		char *next = strchr(line, ':'), *end;

		if (!next || !strstr(line, "Function call"))
			continue;
		sum = 0;
		for (next++;; next = end) {
			sum += strtol(next, &end, 10);
			if (end == next)
				break;
		}
	}
	if (file)
		fclose(file);
	return sum;
}

int main(void)
{
	long before;

	pmctl_region_register("triad");
	before = interrupts();
	for (int i = 0; i < PAIRS; i++) {
		pmctl_region_begin("triad");
		pmctl_region_end("triad");
	}
	printf("%ld\n", interrupts() - before);
	return before < 0 ? EXIT_FAILURE : EXIT_SUCCESS;
}
