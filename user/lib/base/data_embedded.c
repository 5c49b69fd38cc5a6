// SPDX-License-Identifier: MIT
/* The data files of a static build, which carries them inside. */

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/data.h"
#include "lib/base/data_embedded.h"

long data_read(const char *path, char **text)
{
	for (const struct embedded_file *file = embedded_files; file->path; file++) {
		if (strcmp(file->path, path))
			continue;
		if (!file->text)
			return -EISDIR;
		*text = malloc(file->length + 1);
		if (!*text)
			return -ENOMEM;
		memcpy(*text, file->text, file->length + 1);
		return file->length;
	}
	return -ENOENT;
}

/* The last part of the path if it lies directly in the directory, else NULL. */
static const char *name_in(const char *directory, const char *path)
{
	size_t length = strlen(directory);

	if (strncmp(path, directory, length))
		return NULL;
	path += length;
	if (length && directory[length - 1] != '/' && *path++ != '/')
		return NULL;
	return strchr(path, '/') ? NULL : path;
}

int data_list(const char *directory, int (*visit)(const char *name, void *data), void *data)
{
	int result = 0;

	for (const struct embedded_file *file = embedded_files; file->path && !result; file++) {
		const char *name = name_in(directory, file->path);

		if (name)
			result = visit(name, data);
	}
	return result;
}

int data_library_path(const char *name, char path[PATH_MAX])
{
	(void)name;
	path[0] = '\0';
	return -ENOENT;
}
