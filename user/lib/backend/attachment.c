// SPDX-License-Identifier: MIT
#include "lib/backend/attachment.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <limits.h>
#include <linux/magic.h>
#include <linux/perf_event.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/statfs.h>
#include <unistd.h>

#include "common/heap.h"
#include "counter/perf.h"

/* Returns the length of what it has read, or -1. */
static ssize_t read_file_at(int directory, const char *name, char *text, size_t size)
{
	const int fd = openat(directory, name, O_RDONLY | O_CLOEXEC);
	ssize_t length = -1;

	if (fd >= 0) {
		length = read(fd, text, size - 1);
		close(fd);
	}
	text[length < 0 ? 0 : length] = '\0';
	return length;
}

static bool out_of_descriptors(void)
{
	return errno == EMFILE || errno == ENFILE;
}

/* A process whose first thread has exited shows as a zombie while the others run on. */
static bool process_has_ended(int directory)
{
	char status[4096];

	errno = 0;
	if (read_file_at(directory, "status", status, sizeof(status)) <= 0)
		return !out_of_descriptors();
	return strstr(status, "\nState:\tZ") && strstr(status, "\nThreads:\t1\n");
}

static bool cgroup_is_empty(int directory)
{
	char text[256];

	errno = 0;
	if (read_file_at(directory, "cgroup.events", text, sizeof(text)) > 0)
		return strstr(text, "populated 0");
	if (out_of_descriptors())
		return false;
	/* Version 1 does not say whether its subgroups are empty: it ends when it is removed. */
	return faccessat(directory, "tasks", F_OK, 0);
}

/* perf lets a user count what they could trace, and anything if they have CAP_PERFMON. */
static bool may_count_process(int directory, int32_t pid)
{
	const struct counter_attr attr = {
		.encoding = { .type = PERF_TYPE_SOFTWARE, .config = { PERF_COUNT_SW_DUMMY } },
		.flags = COUNTER_TASK | COUNTER_USER | COUNTER_ROTATE,
		.cpu = -1,
		.pid = pid,
	};
	note_set notes = 0;
	char byte;
	int fd;

	if (readlinkat(directory, "exe", &byte, 1) >= 0 || errno != EACCES)
		return true;
	fd = perf_counter_open(&attr, PERF_ALONE, &notes);
	if (fd >= 0)
		close(fd);
	return fd >= 0;
}

/* Takes the descriptor over, also if it fails. */
static int add_directory(struct attachment *attachment, struct diag *diag, int directory)
{
	int *grown = array_grow(attachment->directories, attachment->count, sizeof(*grown));

	if (!grown) {
		close(directory);
		return diag_no_memory(diag);
	}
	attachment->directories = grown;
	attachment->directories[attachment->count++] = directory;
	return 0;
}

int attachment_add_process(struct attachment *attachment, struct diag *diag, int32_t pid)
{
	char path[32];
	int directory, err;

	if (attachment->is_cgroup)
		return diag_fail(diag, -EINVAL, "attach to processes or to a cgroup, not to both");
	snprintf(path, sizeof(path), "/proc/%d", pid);
	directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0 && errno == ENOENT)
		return diag_fail(diag, -ESRCH, "there is no process %d: it may have ended", pid);
	if (directory < 0)
		return diag_fail(diag, -errno, "cannot attach to process %d: %s", pid,
				 strerror(errno));

	if (process_has_ended(directory))
		err = diag_fail(diag, -ESRCH, "process %d has ended", pid);
	else if (!may_count_process(directory, pid))
		err = diag_fail(
			diag, -EACCES,
			"process %d belongs to another user, or is set-id; counting it takes "
			"root or CAP_PERFMON",
			pid);
	else
		return add_directory(attachment, diag, directory);
	close(directory);
	return err;
}

/* Returns the directory's descriptor, -ENOTDIR if it is no cgroup, or open()'s error. */
static int open_cgroup(const char *root, const char *name)
{
	char path[PATH_MAX];
	struct statfs filesystem;
	int directory;

	if (snprintf(path, sizeof(path), "%s%s", root, name) >= (int)sizeof(path))
		return -ENAMETOOLONG;
	directory = open(path, O_RDONLY | O_DIRECTORY | O_CLOEXEC);
	if (directory < 0)
		return -errno;
	if (!fstatfs(directory, &filesystem) &&
	    (filesystem.f_type == CGROUP2_SUPER_MAGIC || filesystem.f_type == CGROUP_SUPER_MAGIC))
		return directory;
	close(directory);
	return -ENOTDIR;
}

int attachment_set_cgroup(struct attachment *attachment, struct diag *diag, const char *path)
{
	/* A directory, or a name as in /proc/PID/cgroup under version 1 or version 2. */
	static const char *const roots[] = { "", "/sys/fs/cgroup/perf_event/", "/sys/fs/cgroup/" };
	int directory = -ENOENT;

	if (attachment->count)
		return diag_fail(diag, -EINVAL,
				 "attach to processes or to one cgroup, not to both");
	for (size_t i = 0; *path && i < ARRAY_SIZE(roots); i++) {
		directory = open_cgroup(roots[i], path);
		if (directory != -ENOENT && directory != -ENOTDIR)
			break;
	}
	if (directory == -ENOENT || directory == -ENOTDIR)
		return diag_fail(diag, -ENOENT,
				 "there is no cgroup '%s'; /proc/PID/cgroup names a process's",
				 path);
	if (directory < 0)
		return diag_fail(diag, directory, "cannot open the cgroup '%s': %s", path,
				 strerror(-directory));
	if (cgroup_is_empty(directory)) {
		close(directory);
		return diag_fail(diag, -ESRCH, "nothing runs in the cgroup '%s'", path);
	}
	attachment->is_cgroup = true;
	return add_directory(attachment, diag, directory);
}

void attachment_release(struct attachment *attachment)
{
	for (uint32_t i = 0; i < attachment->count; i++)
		close(attachment->directories[i]);
	free(attachment->directories);
}

static int compare_tids(const void *a, const void *b)
{
	return *(const int32_t *)a - *(const int32_t *)b;
}

int attachment_threads(const struct attachment *attachment, int32_t **tids)
{
	int count = 0, unique = 0, err = 0;

	*tids = NULL;
	for (uint32_t i = 0; !err && i < attachment->count; i++) {
		struct dirent **entries;
		const int found = scandirat(attachment->directories[i], "task", &entries, NULL,
					    NULL);

		if (found < 0) {
			err = errno == ENOENT || errno == ESRCH ? 0 : -errno;
			continue;
		}
		for (int j = 0; j < found; j++) {
			const int32_t tid = (int32_t)strtol(entries[j]->d_name, NULL, 10);
			int32_t *grown = tid ? array_grow(*tids, (size_t)count, sizeof(tid)) : NULL;

			if (grown) {
				*tids = grown;
				grown[count++] = tid;
			} else if (tid) {
				err = -ENOMEM;
			}
			free(entries[j]);
		}
		free(entries);
	}
	if (err || !count)
		return err;

	/* Two of the given pids may be threads of one process. */
	qsort(*tids, (size_t)count, sizeof(**tids), compare_tids);
	for (int i = 0; i < count; i++)
		if (!unique || (*tids)[i] != (*tids)[unique - 1])
			(*tids)[unique++] = (*tids)[i];
	return unique;
}

void attachment_narrow_cpus(const struct attachment *attachment, struct cpumask *cpus)
{
	struct cpumask usable = { 0 }, one;

	if (attachment->is_cgroup) {
		char list[4096];

		if (read_file_at(attachment->directories[0], "cpuset.cpus.effective", list,
				 sizeof(list)) <= 0 ||
		    cpumask_parse(&usable, list))
			return;
	} else {
		int32_t *tids;
		const int count = attachment_threads(attachment, &tids);

		for (int i = 0; tids && i < count; i++)
			if (!sched_getaffinity(tids[i], sizeof(one), (cpu_set_t *)&one))
				cpumask_or(&usable, &usable, &one);
		free(tids);
	}
	if (cpumask_and(&usable, &usable, cpus))
		*cpus = usable;
}

bool attachment_has_ended(const struct attachment *attachment)
{
	if (attachment->is_cgroup)
		return cgroup_is_empty(attachment->directories[0]);
	for (uint32_t i = 0; i < attachment->count; i++)
		if (!process_has_ended(attachment->directories[i]))
			return false;
	return true;
}
