// SPDX-License-Identifier: MIT
#include "lib/result/store/paths.h"

#include <dirent.h>
#include <errno.h>
#include <fnmatch.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "common/heap.h"
#include "lib/result/store/document.h"

bool path_is_directory(const char *path)
{
	struct stat status;

	return strcmp(path, "-") != 0 && !stat(path, &status) && S_ISDIR(status.st_mode);
}

/* host is that of a directory, and NULL for a file. */
static int result_paths_append(struct result_paths *list, const char *path, const char *host,
			       bool found)
{
	struct result_path *paths = array_grow(list->paths, list->count, sizeof(*paths));
	struct result_path *entry;

	if (!paths)
		return diag_no_memory(list->diag);
	list->paths = paths;
	entry = &paths[list->count++];
	*entry = (struct result_path){ strdup(path), host ? strdup(host) : NULL, found, host };
	if (!entry->path || (host && !entry->host))
		return diag_no_memory(list->diag);
	if (host || !list->by_host)
		return 0;
	return document_peek_host(list->diag, path, &entry->host);
}

/* Unfinished drafts are hidden, and so are "." and "..". */
static int is_visible(const struct dirent *entry)
{
	return entry->d_name[0] != '.';
}

/* A link to a file counts as one. A link to a directory is passed over, since it may loop. */
static unsigned char entry_type(const struct dirent *entry, const char *path)
{
	struct stat status;

	if (entry->d_type != DT_UNKNOWN && entry->d_type != DT_LNK)
		return entry->d_type;
	if (!lstat(path, &status) && S_ISDIR(status.st_mode))
		return DT_DIR;
	return !stat(path, &status) && S_ISREG(status.st_mode) ? DT_REG : DT_UNKNOWN;
}

static bool is_result_name(const char *name)
{
	return !fnmatch("*.json", name, FNM_CASEFOLD) || !fnmatch("*.json.gz", name, FNM_CASEFOLD);
}

static int result_paths_walk(struct result_paths *list, const char *directory);

/*
 * "stat -o DIR/" writes DIR/JOB/HOST/. Once one directory has turned out to be named after the host
 * of its files, so are those beside it, and a job of any size is listed with one look.
 */
static int result_paths_descend(struct result_paths *list, const char *path, const char *name,
				bool *among_hosts)
{
	const size_t first = list->count;
	int err;

	if (*among_hosts)
		return result_paths_append(list, path, name, true);
	err = result_paths_walk(list, path);
	*among_hosts = !err && list->by_host && list->count > first &&
		       !strcmp(list->paths[first].host, name);
	return err;
}

static int result_paths_visit(struct result_paths *list, const char *directory,
			      const struct dirent *entry, bool *among_hosts)
{
	const char *slash = directory[strlen(directory) - 1] == '/' ? "" : "/";
	unsigned char type;
	char *path;
	int err = 0;

	if (asprintf(&path, "%s%s%s", directory, slash, entry->d_name) < 0)
		return diag_no_memory(list->diag);
	type = entry_type(entry, path);
	if (type == DT_DIR)
		err = result_paths_descend(list, path, entry->d_name, among_hosts);
	else if (type == DT_REG && is_result_name(entry->d_name))
		err = result_paths_append(list, path, NULL, true);
	free(path);
	return err;
}

static int result_paths_walk(struct result_paths *list, const char *directory)
{
	struct dirent **entries;
	const int count = scandir(directory, &entries, is_visible, versionsort);
	bool among_hosts = false;
	int err = 0;

	if (count < 0)
		return diag_fail(list->diag, -errno, "cannot read %s: %s", directory,
				 strerror(errno));
	for (int i = 0; i < count; i++) {
		if (!err)
			err = result_paths_visit(list, directory, entries[i], &among_hosts);
		free(entries[i]);
	}
	free(entries);
	return err;
}

int result_paths_add(struct result_paths *list, const char *path)
{
	const size_t before = list->count;
	int err;

	if (!path_is_directory(path))
		return result_paths_append(list, path, NULL, false);
	err = result_paths_walk(list, path);
	if (err || list->count > before)
		return err;
	return diag_fail(list->diag, -ENOENT,
			 "cannot read %s: Is a directory with no *.json or *.json.gz beneath it",
			 path);
}

int result_paths_expand(struct result_paths *list, const struct result_path *entry)
{
	if (entry->directory)
		return result_paths_walk(list, entry->path);
	return result_paths_append(list, entry->path, NULL, entry->found);
}

static int by_host_and_path(const void *left, const void *right)
{
	const struct result_path *a = left, *b = right;
	const int order = strverscmp(a->host, b->host);

	return order ? order : strverscmp(a->path, b->path);
}

void result_paths_sort(struct result_paths *list)
{
	if (list->count)
		qsort(list->paths, list->count, sizeof(*list->paths), by_host_and_path);
}

void result_paths_release(struct result_paths *list)
{
	for (size_t i = 0; i < list->count; i++) {
		free(list->paths[i].path);
		free(list->paths[i].host);
	}
	free(list->paths);
}
