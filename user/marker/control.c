// SPDX-License-Identifier: MIT
/* The calls that concern the whole run and no one region. */
#include <fcntl.h>
#include <pmctl/marker.h>

#include "marker/thread.h"

int pmctl_marker_next_group(void)
{
	static __thread uint32_t calls;
	const struct caller_state caller = caller_save();
	struct marker_shm *shm = thread_shm();
	uint32_t most;

	caller_restore(caller);
	if (!shm || shm->group_count == 1)
		return 0;
	calls++;
	most = load_relaxed(shm->switches);
	while (most < calls && !__atomic_compare_exchange_n(&shm->switches, &most, calls, false,
							    __ATOMIC_RELAXED, __ATOMIC_RELAXED))
		;
	return 0;
}

static int write_all(int fd, const char *bytes, size_t size)
{
	while (size) {
		const ssize_t written = TEMP_FAILURE_RETRY(write(fd, bytes, size));

		if (written < 0)
			return -errno;
		bytes += written;
		size -= (size_t)written;
	}
	return 0;
}

static int copy_to_path(int source, const char *path)
{
	const int target = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666);
	char buffer[4096];
	off_t offset = 0;
	ssize_t length;
	int err = 0;

	if (target < 0)
		return -errno;
	while (!err && (length = pread(source, buffer, sizeof(buffer), offset))) {
		err = length < 0 ? -errno : write_all(target, buffer, (size_t)length);
		offset += length;
	}
	return close(target) && !err ? -errno : err;
}

/* The collector makes the text. The file is the program's, with its directory and umask. */
static int snapshot(const char *path)
{
	int source, err;

	if (!path)
		return -EINVAL;
	source = process_ask((struct channel_request){ .kind = REQUEST_SNAPSHOT });
	if (source < 0)
		return source;
	err = copy_to_path(source, path);
	close(source);
	return err;
}

int pmctl_marker_snapshot(const char *path)
{
	const struct caller_state caller = caller_save();
	const int err = thread_shm() ? snapshot(path) : 0;

	caller_restore(caller);
	return err;
}
