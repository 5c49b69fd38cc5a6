// SPDX-License-Identifier: MIT
/* The calls that concern the whole run and no one region. */
#include <fcntl.h>
#include <pmctl/marker.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>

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

/* Closes target. */
static int copy_file(int source, int target)
{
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

static int copy_in_place(int source, const char *path)
{
	return copy_file(source, open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0666));
}

/* An earlier snapshot gives way only to a complete one. old is its status, or NULL. */
static int copy_and_rename(int source, const char *path, const struct stat *old)
{
	const char *slash = strrchr(path, '/');
	char *draft;
	int target, err;

	if (asprintf(&draft, "%.*s.pmctl-%ld-%llx", slash ? (int)(slash + 1 - path) : 0, path,
		     syscall(SYS_gettid), (unsigned long long)ticks_now()) < 0)
		return -ENOMEM;
	target = open(draft, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666);
	if (target < 0) {
		/* The file may be writable although its directory is not. */
		err = errno == EACCES && old ? copy_in_place(source, path) : -errno;
		goto out;
	}
	if (old)
		fchmod(target, old->st_mode & 0777);
	err = copy_file(source, target);
	if (!err && rename(draft, path))
		err = -errno;
	if (err)
		unlink(draft);
out:
	free(draft);
	return err;
}

static int copy_to_path(int source, const char *path)
{
	struct stat old;
	char *real;
	int err;

	if (lstat(path, &old))
		return errno == ENOENT ? copy_and_rename(source, path, NULL) : -errno;
	/* A link stays one. A device or pipe cannot be replaced, nor may a read-only file. */
	real = realpath(path, NULL);
	if (real && !stat(real, &old) && S_ISREG(old.st_mode) && !access(real, W_OK))
		err = copy_and_rename(source, real, &old);
	else
		err = copy_in_place(source, path);
	free(real);
	return err;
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
