// SPDX-License-Identifier: MIT
/*
 * pmctl-mpi: "pmctl report --brief" on the processes of an MPI job. The library deals the hosts out
 * and reduces their totals; all that MPI does here is to carry its messages.
 */
#include <errno.h>
#include <limits.h>
#include <mpi.h>
#include <stdlib.h>
#include <string.h>

#include "cli/cli.h"
#include "cli/report/report.h"

#define TAG 0

/* MPI ends the whole job on an error of its own, so its calls need no checks. */
static int peer_send(uint32_t to, const void *bytes, size_t size, void *unused)
{
	(void)unused;
	/* The receiver waits, and takes an empty message for a failure. */
	MPI_Send(bytes, size <= INT_MAX ? (int)size : 0, MPI_BYTE, (int)to, TAG, MPI_COMM_WORLD);
	return size <= INT_MAX ? 0 : -EMSGSIZE;
}

static int peer_receive(uint32_t from, void **bytes, size_t *size, void *unused)
{
	MPI_Status status;
	int count;

	(void)unused;
	MPI_Probe((int)from, TAG, MPI_COMM_WORLD, &status);
	MPI_Get_count(&status, MPI_BYTE, &count);
	*size = (size_t)count;
	*bytes = malloc(*size + 1);
	if (!*bytes)
		MPI_Abort(MPI_COMM_WORLD, cli_fail("out of memory"));
	MPI_Recv(*bytes, count, MPI_BYTE, (int)from, TAG, MPI_COMM_WORLD, MPI_STATUS_IGNORE);
	return 0;
}

/* A process that gave up early, as on an output that it cannot open, leaves no sender waiting. */
static void peers_wait_for_all(void)
{
	const struct timespec pause = { .tv_nsec = NSEC_PER_MSEC };
	MPI_Request all_done;
	int done = 0;

	MPI_Ibarrier(MPI_COMM_WORLD, &all_done);
	while (!done) {
		MPI_Status status;
		void *bytes = NULL;
		size_t size;
		int arrived;

		MPI_Iprobe(MPI_ANY_SOURCE, TAG, MPI_COMM_WORLD, &arrived, &status);
		if (arrived)
			peer_receive((uint32_t)status.MPI_SOURCE, &bytes, &size, NULL);
		else
			nanosleep(&pause, NULL);
		free(bytes);
		MPI_Test(&all_done, &done, MPI_STATUS_IGNORE);
	}
}

static int dispatch(int argc, char **argv, const struct pmctl_peers *peers)
{
	static const char usage[] =
		"Usage: mpirun pmctl-mpi report [OPTION]... DIR...\n"
		"Give what 'pmctl report --brief' does, with the hosts' files dealt out to the\n"
		"processes. 'pmctl report --help' lists the options.\n";
	int status;

	if (argc == 2 && (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h"))) {
		fputs(usage, stdout);
		return 0;
	}
	if (argc < 2 || strcmp(argv[1], "report") != 0) {
		fputs(usage, stderr);
		return EXIT_PMCTL;
	}
	status = report_run(argc - 1, argv + 1, peers);
	if ((fflush(stdout) || ferror(stdout)) && status != EXIT_PMCTL)
		return cli_fail("cannot write to standard output: %s", strerror(errno));
	return status;
}

int main(int argc, char **argv)
{
	struct pmctl_peers peers = { .send = peer_send, .receive = peer_receive };
	int index, count, status;

	MPI_Init(&argc, &argv);
	MPI_Comm_rank(MPI_COMM_WORLD, &index);
	MPI_Comm_size(MPI_COMM_WORLD, &count);
	peers.index = (uint32_t)index;
	peers.count = (uint32_t)count;

	/* The first process speaks for all: the others' errors reach it through the reduction. */
	if (index && (!freopen("/dev/null", "w", stdout) || !freopen("/dev/null", "w", stderr)))
		MPI_Abort(MPI_COMM_WORLD, EXIT_PMCTL);
	status = dispatch(argc, argv, &peers);
	peers_wait_for_all();
	MPI_Finalize();
	return index ? 0 : status;
}
