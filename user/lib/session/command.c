// SPDX-License-Identifier: MIT
#include "lib/session/command.h"

#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/statvfs.h>
#include <sys/xattr.h>
#include <unistd.h>

static bool is_executable(const char *path, struct stat *file)
{
	return !stat(path, file) && S_ISREG(file->st_mode) && !access(path, X_OK);
}

/* Looks where execvp() will. */
static bool locate(const char *name, char path[PATH_MAX], struct stat *file)
{
	const char *directory = getenv("PATH");

	if (strchr(name, '/'))
		return snprintf(path, PATH_MAX, "%s", name) < PATH_MAX && is_executable(path, file);
	if (!directory)
		directory = "/bin:/usr/bin";
	for (;;) {
		const int length = (int)strcspn(directory, ":");

		if (snprintf(path, PATH_MAX, "%.*s%s%s", length, directory, length ? "/" : "",
			     name) < PATH_MAX &&
		    is_executable(path, file))
			return true;
		if (!directory[length])
			return false;
		directory += length + 1;
	}
}

static bool asks_for_rights(const char *path, const struct stat *file)
{
	const mode_t set_group = S_ISGID | S_IXGRP;

	return ((file->st_mode & S_ISUID) && file->st_uid != geteuid()) ||
	       ((file->st_mode & set_group) == set_group && file->st_gid != getegid()) ||
	       (geteuid() && getxattr(path, "security.capability", NULL, 0) > 0);
}

bool command_is_set_id(char *const *argv)
{
	struct statvfs mount;
	char path[PATH_MAX];
	struct stat file;

	if (!argv || !argv[0] || !locate(argv[0], path, &file))
		return false;
	if (access(path, R_OK))
		return true;
	return asks_for_rights(path, &file) && prctl(PR_GET_NO_NEW_PRIVS, 0, 0, 0, 0) != 1 &&
	       !statvfs(path, &mount) && !(mount.f_flag & ST_NOSUID);
}

note_set command_notes(char *const *argv)
{
	return argv && argv[0] && !strcmp(basename(argv[0]), "srun") ? NOTE(SRUN) : 0;
}
