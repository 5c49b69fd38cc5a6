// SPDX-License-Identifier: MIT
/* The data files of an installed tree, found from the library's own place so that it can move. */

#include <dirent.h>
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "lib/base/data.h"

/*
 * Relative to the library's directory. `make install` leaves the first as a link
 * wherever LIBDIR or DATADIR make the second wrong.
 */
static const char *const data_places[] = { "pmctl/data", "../share/pmctl" };

/* The file that holds this code: the library, or a program that its objects are linked into. */
static int find_own_file(char resolved[PATH_MAX])
{
	char origin[PATH_MAX], path[2 * PATH_MAX] = "/proc/self/exe";
	struct link_map *self;
	Dl_info info;

	if (!dladdr1(data_places, &info, (void **)&self, RTLD_DL_LINKMAP))
		return -ENOENT;
	if (self->l_name[0]) {
		/* l_name may be relative to a directory that the program has left. */
		if (dlinfo(self, RTLD_DI_ORIGIN, origin))
			return -ENOENT;
		snprintf(path, sizeof(path), "%s/%s", origin, basename(self->l_name));
	}
	return realpath(path, resolved) ? 0 : -errno;
}

static char own_path[PATH_MAX];
static int own_path_error;

static void remember_own_file(void)
{
	own_path_error = find_own_file(own_path);
}

/* Finding it takes a system call for each part of the path, and it does not change. */
static int own_file(char path[PATH_MAX])
{
	static pthread_once_t once = PTHREAD_ONCE_INIT;

	pthread_once(&once, remember_own_file);
	memcpy(path, own_path, strlen(own_path) + 1);
	return own_path_error;
}

int data_library_path(const char *name, char path[PATH_MAX])
{
	const int err = own_file(path);
	char *end;

	if (err)
		return err;
	end = basename(path);
	if ((size_t)(end - path) + strlen(name) >= PATH_MAX)
		return -ENAMETOOLONG;
	memcpy(end, name, strlen(name) + 1);
	return 0;
}

/* Returns a descriptor for a path in the data directory, or a negative errno. */
static int data_open(const char *path, int flags)
{
	char directory[PATH_MAX], full[2 * PATH_MAX];
	int err = own_file(directory);

	if (err)
		return err;
	*basename(directory) = '\0';
	for (size_t i = 0; i < sizeof(data_places) / sizeof(*data_places); i++) {
		int fd;

		if (snprintf(full, sizeof(full), "%s%s/%s", directory, data_places[i], path) >=
		    PATH_MAX)
			return -ENAMETOOLONG;
		fd = open(full, flags | O_CLOEXEC);
		if (fd >= 0)
			return fd;
		if (errno != ENOENT)
			return -errno;
	}
	return -ENOENT;
}

static long read_whole(int fd, char **text)
{
	struct stat status;
	ssize_t got = 0;
	long length = 0;
	char *buffer;

	if (fstat(fd, &status))
		return -errno;
	if (S_ISDIR(status.st_mode))
		return -EISDIR;
	buffer = malloc(status.st_size + 1);
	if (!buffer)
		return -ENOMEM;
	do {
		length += got;
		got = TEMP_FAILURE_RETRY(read(fd, buffer + length, status.st_size - length));
	} while (got > 0 && length + got < status.st_size);
	if (got < 0) {
		length = -errno;
		free(buffer);
		return length;
	}
	length += got;
	buffer[length] = '\0';
	*text = buffer;
	return length;
}

long data_read(const char *path, char **text)
{
	int fd = data_open(path, O_RDONLY);
	long length;

	if (fd < 0)
		return fd;
	length = read_whole(fd, text);
	close(fd);
	return length;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* alphasort() would follow the caller's locale. */
static int by_bytes(const struct dirent **a, const struct dirent **b)
{
	return strcmp((*a)->d_name, (*b)->d_name);
}

int data_list(const char *directory, int (*visit)(const char *name, void *data), void *data)
{
	int fd = data_open(directory, O_RDONLY | O_DIRECTORY);
	struct dirent **entries;
	int count, result;

	if (fd < 0)
		return fd == -ENOENT || fd == -ENOTDIR ? 0 : fd;
	count = scandirat(fd, ".", &entries, is_visible, by_bytes);
	result = count < 0 ? -errno : 0;
	close(fd);
	if (count < 0)
		return result;
	for (int i = 0; i < count; i++) {
		if (!result)
			result = visit(entries[i]->d_name, data);
		free(entries[i]);
	}
	free(entries);
	return result;
}
