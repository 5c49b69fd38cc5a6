/* SPDX-License-Identifier: MIT */
/*
 * How markers reach their collector. It listens on an abstract socket, which the program's
 * environment names: so the program inherits no descriptor, and no file can be left behind.
 */
#ifndef PMCTL_SHM_CHANNEL_H
#define PMCTL_SHM_CHANNEL_H

#include <stdbool.h>
#include <stdint.h>

#define CHANNEL_VARIABLE "PMCTL_MARKER"

/* The answer to each is an error number and, on success, the descriptor asked for. */
enum channel_request_kind {
	REQUEST_SHM,
	/* No descriptor. When the connection closes, the collector looks for dead threads. */
	REQUEST_WATCH,
	REQUEST_COUNTER,
	/* A file that holds the results so far. */
	REQUEST_SNAPSHOT,
	/* Since 1.1. The file of the ranks' table. */
	REQUEST_RANKS,
	/*
	 * For a section, where regions count the whole process. It has been entered or left; forget
	 * what it has counted; a file that holds a double for each event.
	 */
	REQUEST_SYNC,
	REQUEST_RESET,
	REQUEST_VALUES,
};

struct channel_request {
	uint32_t format; /* SHM_FORMAT */
	uint32_t kind;
	union {
		/* Offsets in the shared memory. */
		uint32_t process; /* REQUEST_WATCH */
		uint32_t section;
	};
	union {
		uint32_t group; /* REQUEST_COUNTER */
		uint32_t region; /* REQUEST_SYNC: the offset of the section's */
	};
	uint32_t shared; /* REQUEST_COUNTER */
};

/* These return a close-on-exec descriptor, or a negative errno. */
int channel_listen(const char *name);
int channel_connect(const char *name);

/* Each side writes into memory that the other trusts, so both must be the same user. */
bool channel_same_user(int connection);

/* The other side's process id in the caller's namespace, or 0. */
int32_t channel_peer(int connection);

/* Returns 0 or a negative errno. Unless fd is NULL, a descriptor is expected. */
int channel_ask(int connection, const struct channel_request *request, int *fd);

/* A negative fd sends none. */
void channel_answer(int connection, int32_t error, int fd);

#endif
