// SPDX-License-Identifier: MIT
#include "lib/base/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

int sysfs_read(const struct sysfs *sysfs, char *buffer, size_t size, const char *format, ...)
{
	char path[PATH_MAX];
	const size_t prefix = (size_t)snprintf(path, sizeof(path), "%s", sysfs->root);
	va_list arguments;
	ssize_t length;
	int fd;

	buffer[0] = '\0';
	if (prefix >= sizeof(path))
		return -ENAMETOOLONG;
	va_start(arguments, format);
	length = vsnprintf(path + prefix, sizeof(path) - prefix, format, arguments);
	va_end(arguments);
	if ((size_t)length >= sizeof(path) - prefix)
		return -ENAMETOOLONG;

	fd = open(path, O_RDONLY | O_CLOEXEC);
	if (fd < 0)
		return -errno;
	length = read(fd, buffer, size - 1);
	if (length < 0)
		length = -errno;
	close(fd);
	if (length < 0)
		return (int)length;
	while (length && isspace((unsigned char)buffer[length - 1]))
		length--;
	buffer[length] = '\0';
	return (int)length;
}
