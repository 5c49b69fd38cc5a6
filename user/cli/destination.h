/* SPDX-License-Identifier: MIT */
/*
 * Where results go: a standard stream, a device, a pipe or a file. A file is never written
 * directly. Each version of it is a draft in the same directory until it is complete, so that
 * what the file held survives any failure. A name that ends in ".gz" is compressed.
 *
 * The calls print nothing, and return 0 or a negative errno.
 */
#ifndef PMCTL_CLI_DESTINATION_H
#define PMCTL_CLI_DESTINATION_H

#include <signal.h>
#include <stdbool.h>
#include <sys/types.h>
#include <zlib.h>

struct destination {
	const char *name; /* for messages */
	int fd; /* takes the writes; -1 between two versions of a file */
	bool has_reader; /* a pipe, a socket or a terminal, where a write may wait for ever */
	bool compressed;
	gzFile gzip; /* on a copy of fd; NULL until something is written */

	/* The rest is for a file. */
	char *path; /* with links resolved; NULL for anything but a file */
	char *draft;
	volatile sig_atomic_t has_draft;
	mode_t mode;
	uid_t owner;
	gid_t group;
	int claim; /* holds the lock on the file that now has the name; or -1 */
	bool placeholder; /* that file is empty, and was made only to be locked */
};

/*
 * The name "-" is standard output, and NULL is standard_fd. The name must outlive the
 * destination, which is to be closed even if this fails.
 */
int destination_open(struct destination *destination, const char *name, int standard_fd);

/* Drops a version that is not committed. */
void destination_close(struct destination *destination);

/* Locks a file until it is closed. Fails with -EWOULDBLOCK if another process has done so. */
int destination_claim(struct destination *destination);

/* For a caller that leaves signals their default action: the usual ones leave no draft behind. */
void destination_clean_up_on_signals(const struct destination *destination);

/* After a failure of these two, the file is as the last commit left it, or has grown. */
int destination_write(struct destination *destination, const char *text, size_t size);

/*
 * Gives the file's name to what has been written. If more is to come, later writes are appended
 * to it; otherwise they begin the next version.
 */
int destination_commit(struct destination *destination, bool more);

/* Prints the message for an error of any call above. Returns EXIT_PMCTL. */
int destination_fail(const struct destination *destination, int err);

#endif
