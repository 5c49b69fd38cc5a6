// SPDX-License-Identifier: MIT
#include "shm/channel.h"

#include <errno.h>
#include <stddef.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

union control {
	struct cmsghdr header;
	char room[CMSG_SPACE(sizeof(int))];
};

static int open_socket(const char *name, bool listening)
{
	struct sockaddr_un address = { .sun_family = AF_UNIX };
	const struct sockaddr *generic = (const struct sockaddr *)&address;
	const size_t length = strlen(name);
	const socklen_t size = (socklen_t)(offsetof(struct sockaddr_un, sun_path) + 1 + length);
	int fd, err;

	if (length >= sizeof(address.sun_path))
		return -ENAMETOOLONG;
	memcpy(address.sun_path + 1, name, length);
	fd = socket(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC | (listening ? SOCK_NONBLOCK : 0), 0);
	if (fd < 0)
		return -errno;
	if (listening ? !bind(fd, generic, size) && !listen(fd, SOMAXCONN) :
			!TEMP_FAILURE_RETRY(connect(fd, generic, size)))
		return fd;
	err = -errno;
	close(fd);
	return err;
}

int channel_listen(const char *name)
{
	return open_socket(name, true);
}

int channel_connect(const char *name)
{
	const int fd = open_socket(name, false);

	if (fd < 0 || channel_same_user(fd))
		return fd;
	close(fd);
	return -EACCES;
}

bool channel_same_user(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return !getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) &&
	       peer.uid == geteuid();
}

int32_t channel_peer(int connection)
{
	struct ucred peer;
	socklen_t size = sizeof(peer);

	return getsockopt(connection, SOL_SOCKET, SO_PEERCRED, &peer, &size) ? 0 : peer.pid;
}

int channel_ask(int connection, const struct channel_request *request, int *fd)
{
	int32_t error;
	union control control;
	struct iovec part = { &error, sizeof(error) };
	struct msghdr message = {
		.msg_iov = &part,
		.msg_iovlen = 1,
		.msg_control = &control,
		.msg_controllen = fd ? sizeof(control) : 0,
	};
	ssize_t length;

	if (TEMP_FAILURE_RETRY(send(connection, request, sizeof(*request), MSG_NOSIGNAL)) < 0)
		return -errno;
	length = TEMP_FAILURE_RETRY(recvmsg(connection, &message, MSG_CMSG_CLOEXEC));
	if (length != sizeof(error))
		return length < 0 ? -errno : -ECONNRESET;
	if (error || !fd)
		return error;
	if (message.msg_controllen < CMSG_LEN(sizeof(*fd)))
		return -EMFILE;
	memcpy(fd, CMSG_DATA(&control.header), sizeof(*fd));
	return 0;
}

void channel_answer(int connection, int32_t error, int fd)
{
	union control control = { 0 };
	struct iovec part = { &error, sizeof(error) };
	struct msghdr message = { .msg_iov = &part, .msg_iovlen = 1 };

	if (fd >= 0) {
		control.header.cmsg_level = SOL_SOCKET;
		control.header.cmsg_type = SCM_RIGHTS;
		control.header.cmsg_len = CMSG_LEN(sizeof(fd));
		memcpy(CMSG_DATA(&control.header), &fd, sizeof(fd));
		message.msg_control = &control;
		message.msg_controllen = sizeof(control);
	}
	/* Without an answer the other side would wait for ever. */
	if (sendmsg(connection, &message, MSG_NOSIGNAL | MSG_DONTWAIT) < 0)
		shutdown(connection, SHUT_RDWR);
}
