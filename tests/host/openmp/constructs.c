// SPDX-License-Identifier: MIT
/*
 * Usage: constructs
 * Each function has a parallel construct of another kind, in which the threads touch PAGES new
 * pages between them. Prints how many pages were touched in all.
 */
#include <stdio.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

#define THREADS 4
#define PIECES 8
#define PAGES 4000

#define CONSTRUCT(name)        \
	void name(long pages); \
	__attribute__((noinline)) void name(long pages)

static long touched;

static void touch(long pages)
{
	const size_t page = sysconf(_SC_PAGESIZE), size = pages * page;
	char *memory = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, size, MADV_NOHUGEPAGE);
	for (size_t i = 0; i < size; i += page)
		memory[i] = 1;
	munmap(memory, size);
	__atomic_add_fetch(&touched, pages, __ATOMIC_RELAXED);
}

CONSTRUCT(two_loops)
{
#pragma omp parallel num_threads(THREADS)
	{
#pragma omp for
		for (int i = 0; i < PIECES; i++)
			touch(pages / PIECES / 2);
#pragma omp for
		for (int i = 0; i < PIECES; i++)
			touch(pages / PIECES / 2);
	}
}

CONSTRUCT(dynamic_loop)
{
#pragma omp parallel for schedule(dynamic) num_threads(THREADS)
	for (int i = 0; i < PIECES; i++)
		touch(pages / PIECES);
}

CONSTRUCT(runtime_loop)
{
#pragma omp parallel for schedule(runtime) num_threads(THREADS)
	for (int i = 0; i < PIECES; i++)
		touch(pages / PIECES);
}

CONSTRUCT(sections)
{
#pragma omp parallel sections num_threads(THREADS)
	{
#pragma omp section
		touch(pages / 2);
#pragma omp section
		touch(pages / 2);
	}
}

CONSTRUCT(one_thread)
{
#pragma omp parallel if (pages < 0)
	touch(pages);
}

CONSTRUCT(inner)
{
#pragma omp parallel num_threads(1)
	touch(pages);
}

CONSTRUCT(outer)
{
#pragma omp parallel num_threads(THREADS)
	{
		inner(pages / THREADS / 2);
		touch(pages / THREADS / 2);
	}
}

#ifdef TASKS
/* No thread waits for the tasks before the team's last barrier. */
CONSTRUCT(tasks)
{
#pragma omp parallel num_threads(THREADS)
#pragma omp single nowait
	for (int i = 0; i < PIECES; i++) {
#pragma omp task
		touch(pages / PIECES);
	}
}

CONSTRUCT(task_reduction)
{
	long most = 0;

#pragma omp parallel reduction(task, max : most) num_threads(THREADS)
	{
#pragma omp task in_reduction(max : most)
		most = pages;
		touch(pages / THREADS);
	}
	if (most != pages)
		abort();
}
#endif

int main(void)
{
	volatile long pages = PAGES;

	two_loops(pages);
	dynamic_loop(pages);
	runtime_loop(pages);
	sections(pages);
	one_thread(pages);
	outer(pages);
#ifdef TASKS
	tasks(pages);
	task_reduction(pages);
#endif
	printf("%ld\n", touched);
	return EXIT_SUCCESS;
}
