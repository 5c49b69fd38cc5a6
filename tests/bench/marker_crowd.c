// SPDX-License-Identifier: MIT
/*
 * Usage: marker_crowd THREADS
 * Prints the CPU time, in microseconds, of so many threads that mark ten regions each and all stay
 * alive until the last has done so.
 */
#include <pmctl/marker.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>

#define REGIONS 10
#define MAX_THREADS 10000
#define STACK_SIZE (128 << 10)

static pthread_barrier_t all_done;

static void *mark_regions(void *unused)
{
	char name[16];

	for (int i = 0; i < REGIONS; i++) {
		snprintf(name, sizeof(name), "r%d", i);
		pmctl_region_begin(name);
		pmctl_region_end(name);
	}
	pthread_barrier_wait(&all_done);
	return unused;
}

int main(int argc, char **argv)
{
	const long count = argc > 1 ? strtol(argv[1], NULL, 10) : 0;
	static pthread_t threads[MAX_THREADS];
	pthread_attr_t attributes;

	if (count < 1 || count > MAX_THREADS)
		return EXIT_FAILURE;
	pthread_attr_init(&attributes);
	pthread_attr_setstacksize(&attributes, STACK_SIZE);
	pthread_barrier_init(&all_done, NULL, (unsigned int)count);
	for (long i = 0; i < count; i++)
		if (pthread_create(&threads[i], &attributes, mark_regions, NULL))
			return EXIT_FAILURE;
	for (long i = 0; i < count; i++)
		pthread_join(threads[i], NULL);
	printf("%ld\n", (long)clock());
	return EXIT_SUCCESS;
}
