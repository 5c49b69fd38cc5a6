// SPDX-License-Identifier: MIT
/*
 * Usage: ranks PAGES [abort|hang]
 * An MPI program whose rank r takes (r + 1) * PAGES page faults in the region "work". Once all have,
 * they end, or the last calls MPI_Abort(), or they wait to be killed. With "abort", a file named
 * "go" says when.
 */
#include <mpi.h>
#include <pmctl/marker.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

static void touch(size_t pages)
{
	size_t page = (size_t)getpagesize();
	char *memory = mmap(NULL, pages * page, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	madvise(memory, pages * page, MADV_NOHUGEPAGE);
	while (pages--)
		memory[pages * page] = 1;
}

int main(int argc, char **argv)
{
	int rank, size;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &rank);
	MPI_Comm_size(MPI_COMM_WORLD, &size);

	pmctl_region_begin("work");
	touch((rank + 1) * strtoul(argv[1], NULL, 10));
	pmctl_region_end("work");
	MPI_Barrier(MPI_COMM_WORLD);
	if (argc == 2)
		return MPI_Finalize();

	printf("rank %d has worked\n", rank);
	fflush(stdout);
	while (rank != size - 1 || strcmp(argv[2], "abort") || access("go", F_OK))
		usleep(100000);
	return MPI_Abort(MPI_COMM_WORLD, 3);
}
