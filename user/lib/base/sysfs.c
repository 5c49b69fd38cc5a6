// SPDX-License-Identifier: MIT
#include "lib/base/sysfs.h"

#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

/* A list of every other CPU, which is how many two-socket machines number theirs. */
#define LIST_TEXT_MAX (CPUMASK_BITS / 2 * sizeof("1234"))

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

int sysfs_read_list(const struct sysfs *sysfs, const char *path, struct cpumask *mask)
{
	char text[LIST_TEXT_MAX];
	int err = sysfs_read(sysfs, text, sizeof(text), "%s", path);

	if (err >= 0)
		err = cpumask_parse(mask, text);
	if (err)
		memset(mask, 0, sizeof(*mask));
	return err;
}

static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

void directory_read(const struct sysfs *sysfs, struct directory *directory, const char *format, ...)
{
	char path[PATH_MAX], full[2 * PATH_MAX];
	va_list arguments;
	int count;

	va_start(arguments, format);
	vsnprintf(path, sizeof(path), format, arguments);
	va_end(arguments);
	snprintf(full, sizeof(full), "%s%s", sysfs->root, path);
	*directory = (struct directory){};
	count = scandir(full, &directory->entries, is_visible, versionsort);
	if (count > 0)
		directory->count = count;
}

void directory_release(struct directory *directory)
{
	for (uint32_t i = 0; i < directory->count; i++)
		free(directory->entries[i]);
	free(directory->entries);
}

/* A CPU that cannot go offline has no file that says so. */
static bool cpu_says_online(const struct sysfs *sysfs, int32_t cpu)
{
	char text[8];

	if (sysfs_read(sysfs, text, sizeof(text), SYS_CPU "/cpu%d/online", cpu) > 0)
		return text[0] == '1';
	return sysfs_read(sysfs, text, sizeof(text), SYS_CPU "/cpu%d/topology/core_id", cpu) > 0;
}

int sysfs_read_online(const struct sysfs *sysfs, struct cpumask *online)
{
	struct cpumask affinity = {}, others;
	struct directory cpus;
	const int err = sysfs_read_list(sysfs, SYS_CPU "/online", online);

	if (err || sysfs->root[0])
		return err;
	cpumask_get_affinity(&affinity);
	sysfs_read_list(sysfs, SYS_CPU "/present", &others);
	cpumask_or(&others, &others, &affinity);
	if (!cpumask_and_not(&others, &others, online))
		return 0;
	/* The kernel gives an affinity only within the online CPUs. */
	cpumask_or(online, online, &affinity);
	directory_read(sysfs, &cpus, SYS_CPU);
	for (uint32_t i = 0; i < cpus.count; i++) {
		int32_t cpu;

		if (sscanf(cpus.entries[i]->d_name, "cpu%9d", &cpu) == 1 &&
		    !cpumask_has(online, cpu) && cpu_says_online(sysfs, cpu))
			cpumask_add(online, cpu);
	}
	directory_release(&cpus);
	return 0;
}
