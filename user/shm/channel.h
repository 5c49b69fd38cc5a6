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
};

struct channel_request {
	uint32_t format; /* SHM_FORMAT */
	uint32_t kind;
	uint32_t process; /* REQUEST_WATCH: offset in the shared memory */
	uint32_t group; /* REQUEST_COUNTER */
	uint32_t shared; /* REQUEST_COUNTER */
};

/* These return a close-on-exec descriptor, or a negative errno. */
int channel_listen(const char *name);
int channel_connect(const char *name);

/* Each side writes into memory that the other trusts, so both must be the same user. */
bool channel_same_user(int connection);

/* Returns 0 or a negative errno. Unless fd is NULL, a descriptor is expected. */
int channel_ask(int connection, const struct channel_request *request, int *fd);

/* A negative fd sends none. */
void channel_answer(int connection, int32_t error, int fd);

#endif
