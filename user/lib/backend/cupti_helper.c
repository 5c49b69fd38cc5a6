// SPDX-License-Identifier: MIT
#include "lib/backend/cupti_helper.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <stdio.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#include "lib/base/data.h"

#define HELPER_FILE "pmctl/pmctl-cupti"

/* Without persistence mode, CUDA takes many seconds to start on a large node. */
#define START_TIMEOUT_MS 120000
#define READ_TIMEOUT_MS 10000

/*
 * Signals that are meant for the job must not end it before the last read, and what CUPTI prints
 * must not mix with the program's output. Returns 0 or a positive errno.
 */
static int helper_spawn(pid_t *pid, char *path, int socket)
{
	char *const argv[] = { path, NULL };
	posix_spawn_file_actions_t files;
	posix_spawnattr_t attributes;
	sigset_t signals;
	int error;

	sigfillset(&signals);
	posix_spawnattr_init(&attributes);
	posix_spawnattr_setsigmask(&attributes, &signals);
	posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
	posix_spawn_file_actions_init(&files);
	if (posix_spawn_file_actions_adddup2(&files, socket, STDIN_FILENO) ||
	    posix_spawn_file_actions_addopen(&files, STDOUT_FILENO, "/dev/null", O_WRONLY, 0) ||
	    posix_spawn_file_actions_adddup2(&files, STDOUT_FILENO, STDERR_FILENO))
		error = ENOMEM;
	else
		error = posix_spawn(pid, path, &files, &attributes, argv, environ);
	posix_spawn_file_actions_destroy(&files);
	posix_spawnattr_destroy(&attributes);
	return error;
}

static void helper_start(void *state)
{
	struct cupti_helper *helper = state;
	char path[PATH_MAX];
	int sockets[2], error;

	if (data_library_path(HELPER_FILE, path)) {
		snprintf(helper->problem, sizeof(helper->problem),
			 "this installation lacks " HELPER_FILE ", as a static build does");
		return;
	}
	error = socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets) ? errno : 0;
	if (!error) {
		error = helper_spawn(&helper->pid, path, sockets[1]);
		close(sockets[1]);
		helper->socket = sockets[0];
		if (!error)
			return;
		close(sockets[0]);
	}
	helper->pid = 0;
	snprintf(helper->problem, sizeof(helper->problem), "cannot start %.160s: %s", path,
		 strerror(error));
}

/* Returns its wait status. It holds nothing that its death does not release. */
static int helper_end(struct cupti_helper *helper)
{
	int status = 0;

	/* If the program has reaped it, the id may be another's by now. */
	if (!waitpid(helper->pid, &status, WNOHANG)) {
		kill(helper->pid, SIGKILL);
		TEMP_FAILURE_RETRY(waitpid(helper->pid, &status, 0));
	}
	close(helper->socket);
	helper->pid = 0;
	return status;
}

static void helper_stop(void *state)
{
	struct cupti_helper *helper = state;

	if (helper->pid)
		helper_end(helper);
}

struct cupti_helper *cupti_helper_get(struct host *host)
{
	static const struct driver driver = {
		.size = sizeof(struct cupti_helper),
		.start = helper_start,
		.stop = helper_stop,
	};

	return host_driver(host, &driver);
}

static int helper_lost(struct cupti_helper *helper, bool hung)
{
	const int status = helper_end(helper);

	helper->died = true;
	if (hung)
		snprintf(helper->problem, sizeof(helper->problem), "CUPTI does not answer");
	else if (WIFSIGNALED(status))
		snprintf(helper->problem, sizeof(helper->problem), "CUPTI crashed: %s",
			 strsignal(WTERMSIG(status)));
	else
		snprintf(helper->problem, sizeof(helper->problem), "CUPTI's process has ended");
	return -EPIPE;
}

int cupti_helper_ask(struct cupti_helper *helper, const struct cupti_request *request,
		     cupti_row_fn visit, void *data)
{
	const int timeout_ms = request->verb == CUPTI_READ ? READ_TIMEOUT_MS : START_TIMEOUT_MS;
	struct pollfd ready = { .fd = helper->socket, .events = POLLIN };
	struct cupti_reply reply;
	int result = 0;

	if (!helper->pid)
		return -EPIPE;
	if (TEMP_FAILURE_RETRY(send(helper->socket, request, sizeof(*request), MSG_NOSIGNAL)) < 0)
		return helper_lost(helper, false);
	for (;;) {
		if (TEMP_FAILURE_RETRY(poll(&ready, 1, timeout_ms)) <= 0)
			return helper_lost(helper, true);
		if (recv(helper->socket, &reply, sizeof(reply), 0) != sizeof(reply))
			return helper_lost(helper, false);
		if (reply.last)
			break;
		if (visit && !result)
			result = visit(&reply, data);
	}
	memcpy(helper->problem, reply.text, sizeof(helper->problem));
	return result ? result : reply.error;
}
