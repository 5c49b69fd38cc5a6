// SPDX-License-Identifier: MIT
#include "cli/destination.h"

#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/sendfile.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/cli.h"
#include "cli/memory.h"

#define WRITE_FLAGS (O_WRONLY | O_CLOEXEC | O_NOCTTY)
#define DRAFT_RANDOM "XXXXXX"

static const struct destination *volatile cleaned_on_signals;

static bool is_same_file(int fd, const struct stat *file)
{
	struct stat other;

	return !fstat(fd, &other) && other.st_dev == file->st_dev && other.st_ino == file->st_ino;
}

/* fd is what an open() has returned. */
static int use_stream(struct destination *destination, int fd)
{
	struct stat file;

	destination->fd = fd;
	if (fd < 0 || fstat(fd, &file))
		return -errno;
	destination->has_reader = S_ISFIFO(file.st_mode) || S_ISSOCK(file.st_mode) || isatty(fd);
	return 0;
}

static int open_standard_stream(struct destination *destination, int fd)
{
	destination->name = fd == STDOUT_FILENO ? "standard output" : "standard error";
	if ((fcntl(fd, F_GETFL) & O_ACCMODE) == O_RDONLY)
		return -EBADF;
	return use_stream(destination, fcntl(fd, F_DUPFD_CLOEXEC, 0));
}

/* Whoever holds such a descriptor would not see a new file that took the old one's name. */
static bool names_descriptor(const char *name)
{
	return !strncmp(name, "/dev/fd/", strlen("/dev/fd/")) ||
	       !strncmp(name, "/proc/self/fd/", strlen("/proc/self/fd/"));
}

static mode_t usual_mode(void)
{
	const mode_t mask = umask(0);

	umask(mask);
	return 0666 & ~mask;
}

/* old is the file that has the name now, or NULL. */
static int open_file(struct destination *destination, const struct stat *old)
{
	const char *path;

	if (old && access(destination->name, W_OK))
		return -errno;
	/* The draft lies beside the file that links lead to: a rename cannot cross file systems. */
	destination->path = old ? realpath(destination->name, NULL) : strdup(destination->name);
	path = destination->path;
	if (!path)
		return -errno;
	destination->draft = must_print("%.*s.pmctl." DRAFT_RANDOM, (int)(basename(path) - path),
					path);
	destination->mode = old ? old->st_mode & ACCESSPERMS : usual_mode();
	destination->owner = old ? old->st_uid : (uid_t)-1;
	destination->group = old ? old->st_gid : (gid_t)-1;
	return 0;
}

int destination_open(struct destination *destination, const char *name, int standard_fd)
{
	struct stat file;

	*destination = (struct destination){ .name = name, .fd = -1, .claim = -1 };
	if (!name || !strcmp(name, "-"))
		return open_standard_stream(destination, name ? STDOUT_FILENO : standard_fd);
	destination->compressed = cli_is_compressed(name);

	if (lstat(name, &file))
		return open_file(destination, NULL);
	if (stat(name, &file)) {
		/* A link to nothing: only opening it finds the place that it means. */
		const int fd = open(name, WRITE_FLAGS | O_CREAT, 0666);

		if (fd < 0 || close(fd) || stat(name, &file))
			return -errno;
	}
	/* Through a name like /dev/stdout, a second file offset would overwrite other output. */
	for (int fd = STDOUT_FILENO; fd <= STDERR_FILENO; fd++)
		if (!S_ISCHR(file.st_mode) && is_same_file(fd, &file))
			return open_standard_stream(destination, fd);
	if (S_ISREG(file.st_mode) && !names_descriptor(name))
		return open_file(destination, &file);
	return use_stream(destination, open(name, WRITE_FLAGS | O_TRUNC));
}

int destination_claim(struct destination *destination)
{
	while (destination->path && destination->claim < 0) {
		int fd = open(destination->path, WRITE_FLAGS | O_CREAT | O_EXCL, 0666);
		const bool created = fd >= 0;
		struct stat file;

		if (!created && errno == EEXIST)
			fd = open(destination->path, WRITE_FLAGS | O_CREAT, 0666);
		if (fd < 0)
			return -errno;
		/* Any other error means a file system without locks, which is no reason to stop. */
		if (flock(fd, LOCK_EX | LOCK_NB) && errno == EWOULDBLOCK) {
			close(fd);
			return -EWOULDBLOCK;
		}
		/* The lock was free if its holder has just put a new version there: try that one. */
		if (stat(destination->path, &file) || !is_same_file(fd, &file)) {
			close(fd);
			continue;
		}
		destination->claim = fd;
		destination->placeholder = created;
		destination->mode = file.st_mode & ACCESSPERMS;
	}
	return 0;
}

static void remove_draft_and_die(int number)
{
	if (cleaned_on_signals && cleaned_on_signals->has_draft)
		unlink(cleaned_on_signals->draft);
	signal(number, SIG_DFL);
	raise(number);
}

void destination_clean_up_on_signals(const struct destination *destination)
{
	static const int numbers[] = { SIGHUP, SIGINT, SIGTERM };

	cleaned_on_signals = destination;
	for (size_t i = 0; i < ARRAY_SIZE(numbers); i++)
		if (signal(numbers[i], remove_draft_and_die) == SIG_IGN)
			signal(numbers[i], SIG_IGN);
	/* A limit on the size of files is then an error like a full disk. */
	signal(SIGXFSZ, SIG_IGN);
}

/* The way out for a claimed file that may be written but not replaced. */
static int begin_in_place(struct destination *destination)
{
	if (ftruncate(destination->claim, 0) || lseek(destination->claim, 0, SEEK_SET) < 0)
		return -errno;
	destination->fd = fcntl(destination->claim, F_DUPFD_CLOEXEC, 0);
	return destination->fd < 0 ? -errno : 0;
}

/* The directory is read-only or someone else's, or the file is mounted into a container. */
static bool must_write_in_place(const struct destination *destination, int error)
{
	return destination->claim >= 0 &&
	       (error == EACCES || error == EPERM || error == EROFS || error == EBUSY);
}

static int begin_version(struct destination *destination)
{
	memcpy(strrchr(destination->draft, '.') + 1, DRAFT_RANDOM, sizeof(DRAFT_RANDOM));
	destination->fd = mkostemp(destination->draft, O_CLOEXEC);
	if (destination->fd < 0)
		return must_write_in_place(destination, errno) ? begin_in_place(destination) :
								 -errno;
	destination->has_draft = true;
	/* As far as the user and the file system can: only root may give a file away. */
	if (fchown(destination->fd, destination->owner, destination->group))
		(void)!fchown(destination->fd, (uid_t)-1, destination->group);
	fchmod(destination->fd, destination->mode);
	return 0;
}

/* zlib leaves errno alone unless a write has failed. */
static int gzip_error(int result)
{
	if (result == Z_OK)
		return 0;
	return result == Z_ERRNO ? -errno : -ENOMEM;
}

static int end_gzip(struct destination *destination)
{
	const int result = destination->gzip ? gzclose(destination->gzip) : Z_OK;

	destination->gzip = NULL;
	return gzip_error(result);
}

static void end_version(struct destination *destination)
{
	end_gzip(destination);
	if (destination->has_draft)
		unlink(destination->draft);
	destination->has_draft = false;
	if (destination->path && destination->fd >= 0) {
		close(destination->fd);
		destination->fd = -1;
	}
}

static int write_compressed(struct destination *destination, const char *text, size_t size)
{
	int result;

	if (!destination->gzip) {
		const int fd = fcntl(destination->fd, F_DUPFD_CLOEXEC, 0);

		if (fd < 0)
			return -errno;
		destination->gzip = gzdopen(fd, "wb");
		if (!destination->gzip) {
			close(fd);
			return -ENOMEM;
		}
	}
	gzfwrite(text, 1, size, destination->gzip);
	gzerror(destination->gzip, &result);
	return gzip_error(result);
}

/* In one write where that is possible, since ranks share terminals and pipes. */
static int write_plain(int fd, const char *text, size_t size)
{
	for (size_t done = 0; done < size;) {
		const ssize_t written = write(fd, text + done, size - done);

		if (written >= 0)
			done += (size_t)written;
		else if (errno == EAGAIN)
			poll(&(struct pollfd){ fd, POLLOUT, 0 }, 1, -1);
		else if (errno != EINTR)
			return -errno;
	}
	return 0;
}

int destination_write(struct destination *destination, const char *text, size_t size)
{
	int err = destination->fd < 0 ? begin_version(destination) : 0;

	if (err)
		return err;
	if (destination->compressed)
		err = write_compressed(destination, text, size);
	else
		err = write_plain(destination->fd, text, size);
	if (err)
		end_version(destination);
	return err;
}

static int copy_draft_in_place(struct destination *destination)
{
	const int draft = destination->fd;
	off_t offset = 0;
	ssize_t copied;
	int err;

	destination->fd = -1;
	err = begin_in_place(destination);
	while (!err && (copied = sendfile(destination->fd, draft, &offset, INT_MAX)))
		if (copied < 0)
			err = -errno;
	close(draft);
	unlink(destination->draft);
	destination->has_draft = false;
	return err;
}

static int publish_draft(struct destination *destination)
{
	/* The lock must be there from the moment that the name is. */
	if (destination->claim >= 0)
		flock(destination->fd, LOCK_EX | LOCK_NB);
	if (rename(destination->draft, destination->path))
		return must_write_in_place(destination, errno) ? copy_draft_in_place(destination) :
								 -errno;
	destination->has_draft = false;
	if (destination->claim >= 0)
		dup3(destination->fd, destination->claim, O_CLOEXEC);
	return 0;
}

int destination_commit(struct destination *destination, bool more)
{
	int err;

	if (destination->fd < 0)
		return 0;
	if (more && !destination->has_draft)
		return destination->gzip ? gzip_error(gzflush(destination->gzip, Z_SYNC_FLUSH)) : 0;

	/* What comes after this is a second gzip member, which readers join to the first. */
	err = end_gzip(destination);
	/* NFS reports a full disk only when some descriptor of the file is closed. */
	if (!err && close(fcntl(destination->fd, F_DUPFD_CLOEXEC, 0)) && errno != EBADF)
		err = -errno;
	if (!err && destination->has_draft)
		err = publish_draft(destination);
	if (!err)
		destination->placeholder = false;
	if (err || !more)
		end_version(destination);
	return err;
}

void destination_close(struct destination *destination)
{
	end_version(destination);
	if (destination == cleaned_on_signals)
		cleaned_on_signals = NULL;
	if (destination->placeholder)
		unlink(destination->path);
	if (destination->claim >= 0)
		close(destination->claim);
	if (destination->fd >= 0)
		close(destination->fd);
	free(destination->path);
	free(destination->draft);
}

int destination_fail(const struct destination *destination, int err)
{
	if (err == -EWOULDBLOCK)
		return cli_fail(
			"another pmctl is writing to %s; give each rank its own file with %%r",
			destination->name);
	return cli_fail("cannot write to %s: %s", destination->name, strerror(-err));
}
