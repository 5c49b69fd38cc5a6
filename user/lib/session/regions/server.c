// SPDX-License-Identifier: MIT
/* Answers the requests of shm/channel.h, and notices when a measured process is gone. */
#include <errno.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/eventfd.h>
#include <sys/mman.h>
#include <sys/random.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/heap.h"
#include "shm/channel.h"
#include "lib/session/regions/collector.h"

/* The first entries of a server's fds. Connections follow. */
enum {
	FD_STOP,
	FD_LISTENER,
	FD_CONNECTIONS
};

#define RETRY_MS 10

struct server {
	struct regions *regions;
	pthread_t thread;
	bool running;
	int stop;
	struct pollfd *fds;
	uint32_t *processes; /* by entry of fds: the process that it watches, or 0 */
	uint32_t count;
};

static int add_fd(struct server *server, int fd)
{
	struct pollfd *fds = array_grow(server->fds, server->count, sizeof(*fds));
	uint32_t *processes;

	if (!fds)
		goto no_memory;
	server->fds = fds;
	processes = array_grow(server->processes, server->count, sizeof(*processes));
	if (!processes)
		goto no_memory;
	server->processes = processes;
	fds[server->count] = (struct pollfd){ .fd = fd, .events = POLLIN };
	processes[server->count++] = 0;
	return 0;

no_memory:
	close(fd);
	return -ENOMEM;
}

static void accept_connection(struct server *server)
{
	const int fd = accept4(server->fds[FD_LISTENER].fd, NULL, NULL, SOCK_CLOEXEC);

	if (fd < 0)
		poll(NULL, 0, RETRY_MS);
	else if (channel_same_user(fd))
		add_fd(server, fd);
	else
		close(fd);
}

static FILE *open_memory_file(void)
{
	const int fd = memfd_create("pmctl-answer", MFD_CLOEXEC);
	FILE *stream = fd < 0 ? NULL : fdopen(fd, "w");

	if (!stream && fd >= 0)
		close(fd);
	return stream;
}

/* Sends the file unless there is an error, and closes it. */
static void send_file(int connection, int err, FILE *stream)
{
	if (!err && (fflush(stream) || ferror(stream)))
		err = -EIO;
	channel_answer(connection, err, err ? -1 : fileno(stream));
	fclose(stream);
}

static int save_result(struct regions *regions, struct host *host, FILE *stream)
{
	const struct session_setup *setup = regions->setup;
	struct pmctl_result *result = NULL;
	int err = result_new(host, &setup->origin, setup->groups, setup->group_count, &result);

	if (!err)
		err = regions_snapshot(regions, result);
	if (!err)
		err = pmctl_result_save(result, stream, 0);
	pmctl_result_free(result);
	return err;
}

/* The session's host belongs to another thread, so this takes one of its own. */
static void send_snapshot(struct regions *regions, int connection)
{
	FILE *stream = open_memory_file();
	struct host host = { .sysfs = regions->host->sysfs, .backend = regions->host->backend };

	if (!stream) {
		channel_answer(connection, -errno, -1);
		return;
	}
	send_file(connection, save_result(regions, &host, stream), stream);
	topology_free(host.topology);
}

static void answer_for_phase(struct regions *regions, int connection,
			     const struct channel_request *request)
{
	FILE *stream = NULL;
	int err = 0;

	if (request->kind == REQUEST_VALUES) {
		stream = open_memory_file();
		if (!stream) {
			channel_answer(connection, -errno, -1);
			return;
		}
	}
	pthread_mutex_lock(&regions->lock);
	if (request->kind == REQUEST_SYNC)
		err = phases_sync(regions, request->region, request->section);
	else if (request->kind == REQUEST_RESET)
		phases_reset(regions, request->section);
	else
		err = phases_values(regions, request->section, stream);
	pthread_mutex_unlock(&regions->lock);
	if (stream)
		send_file(connection, err, stream);
	else
		channel_answer(connection, err, -1);
}

static void send_counter(struct regions *regions, int connection,
			 const struct channel_request *request)
{
	int fd = -1;

	if (request->group < regions->setup->group_count &&
	    request->shared < regions->groups[request->group].entry->shared_count)
		fd = domains_descriptor(regions, &regions->groups[request->group], request->shared);
	channel_answer(connection, fd < 0 ? -ENOENT : 0, fd);
}

/* Half of the descriptors stay free for requests. An unwatched process is reaped at the end. */
static void watch(struct server *server, uint32_t index, uint32_t process)
{
	const int connection = server->fds[index].fd;
	struct rlimit limit;
	const bool room = !getrlimit(RLIMIT_NOFILE, &limit) &&
			  (rlim_t)connection < limit.rlim_cur / 2;

	processes_watch(server->regions, process, channel_peer(connection), room);
	if (room)
		server->processes[index] = process;
	channel_answer(connection, room ? 0 : -EMFILE, -1);
}

static void answer(struct server *server, uint32_t index, const struct channel_request *request)
{
	struct regions *regions = server->regions;
	const int connection = server->fds[index].fd;

	if (request->format != SHM_FORMAT) {
		add_atomic(regions->version_mismatches, 1);
		channel_answer(connection, -EPROTO, -1);
	} else if (request->kind == REQUEST_SHM) {
		add_atomic(regions->callers, 1);
		channel_answer(connection, 0, regions->shm_fd);
	} else if (request->kind == REQUEST_RANKS && regions->ranks.base) {
		channel_answer(connection, 0, regions->ranks.fd);
	} else if (request->kind == REQUEST_WATCH) {
		watch(server, index, request->process);
	} else if (request->kind == REQUEST_COUNTER) {
		send_counter(regions, connection, request);
	} else if (request->kind == REQUEST_SNAPSHOT) {
		send_snapshot(regions, connection);
	} else if (request->kind >= REQUEST_SYNC && request->kind <= REQUEST_VALUES &&
		   regions->phases) {
		answer_for_phase(regions, connection, request);
	} else {
		channel_answer(connection, -EINVAL, -1);
	}
}

static void attend(struct server *server, uint32_t index)
{
	struct channel_request request = { 0 };
	const ssize_t length = recv(server->fds[index].fd, &request, sizeof(request), MSG_DONTWAIT);

	if (length > 0)
		answer(server, index, &request);
	if (length > 0 || (length < 0 && errno == EAGAIN))
		return;
	if (server->processes[index])
		processes_disconnect(server->regions, server->processes[index]);
	close(server->fds[index].fd);
	server->count--;
	server->fds[index] = server->fds[server->count];
	server->processes[index] = server->processes[server->count];
}

static void *serve(void *data)
{
	struct server *server = data;

	for (;;) {
		if (poll(server->fds, server->count, -1) < 0) {
			poll(NULL, 0, RETRY_MS);
			continue;
		}
		if (server->fds[FD_STOP].revents)
			return NULL;
		for (uint32_t i = server->count; i-- > FD_CONNECTIONS;)
			if (server->fds[i].revents)
				attend(server, i);
		if (server->fds[FD_LISTENER].revents)
			accept_connection(server);
	}
}

/* The name is new for each run, so a variable that outlives its run finds nobody. */
static int open_listener(struct regions *regions)
{
	uint64_t nonce = monotonic_ns();

	if (getrandom(&nonce, sizeof(nonce), GRND_NONBLOCK) < 0)
		nonce ^= (uintptr_t)regions;
	snprintf(regions->variable, sizeof(regions->variable), "%s=pmctl-%d-%016" PRIx64,
		 CHANNEL_VARIABLE, getpid(), nonce);
	return channel_listen(regions->variable + sizeof(CHANNEL_VARIABLE));
}

/* Signals are for the caller's threads. */
static int start_thread(struct server *server)
{
	sigset_t all, previous;
	int err;

	sigfillset(&all);
	pthread_sigmask(SIG_SETMASK, &all, &previous);
	err = pthread_create(&server->thread, NULL, serve, server);
	pthread_sigmask(SIG_SETMASK, &previous, NULL);
	server->running = !err;
	return -err;
}

int server_start(struct regions *regions)
{
	struct server *server = calloc(1, sizeof(*server));
	int fd, err;

	if (!server)
		return -ENOMEM;
	regions->server = server;
	server->regions = regions;
	server->stop = eventfd(0, EFD_CLOEXEC);
	err = server->stop < 0 ? -errno : add_fd(server, server->stop);
	if (err)
		return err;
	fd = open_listener(regions);
	err = fd < 0 ? fd : add_fd(server, fd);
	return err ? err : start_thread(server);
}

void server_stop(struct server *server)
{
	if (!server)
		return;
	if (server->running) {
		eventfd_write(server->stop, 1);
		pthread_join(server->thread, NULL);
	}
	for (uint32_t i = 0; i < server->count; i++)
		close(server->fds[i].fd);
	free(server->fds);
	free(server->processes);
	free(server);
}
