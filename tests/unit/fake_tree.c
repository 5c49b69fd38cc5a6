// SPDX-License-Identifier: MIT
#include "fake_tree.h"

#include <errno.h>
#include <ftw.h>
#include <inttypes.h>
#include <limits.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include <cmocka.h>

#include "lib/base/sysfs.h"

#define LIST_MAX 4096

struct fake_tree *fake_tree_new(void)
{
	struct fake_tree *tree = calloc(1, sizeof(*tree));
	const char *directory = getenv("TMPDIR");

	assert_non_null(tree);
	snprintf(tree->root, sizeof(tree->root), "%s/pmctl-tree.XXXXXX",
		 directory && *directory ? directory : "/tmp");
	assert_non_null(mkdtemp(tree->root));
	fake_tree_reopen(tree);
	return tree;
}

void fake_tree_free(struct fake_tree *tree)
{
	pmctl_close(tree->ctx);
	fake_remove(tree, "/");
	free(tree);
}

int fake_tree_setup(void **state)
{
	*state = fake_tree_new();
	return 0;
}

int fake_tree_teardown(void **state)
{
	fake_tree_free(*state);
	return 0;
}

struct pmctl *fake_tree_reopen(struct fake_tree *tree)
{
	pmctl_close(tree->ctx);
	assert_int_equal(context_open_at(tree->root, &tree->ctx), 0);
	return tree->ctx;
}

__attribute__((format(printf, 3, 0))) static void full_path(const struct fake_tree *tree,
							    char full[PATH_MAX], const char *path,
							    va_list arguments)
{
	const size_t prefix = (size_t)snprintf(full, PATH_MAX, "%s", tree->root);

	vsnprintf(full + prefix, PATH_MAX - prefix, path, arguments);
}

static void make_parents(char *path)
{
	for (char *slash = strchr(path + 1, '/'); slash; slash = strchr(slash + 1, '/')) {
		*slash = '\0';
		mkdir(path, 0755);
		*slash = '/';
	}
}

static void write_line(char *path, const char *text)
{
	FILE *file = fopen(path, "w");

	if (!file && errno == ENOENT) {
		make_parents(path);
		file = fopen(path, "w");
	}
	assert_non_null(file);
	fprintf(file, "%s\n", text);
	assert_int_equal(fclose(file), 0);
}

void fake_write(struct fake_tree *tree, const char *text, const char *path, ...)
{
	char full[PATH_MAX];
	va_list arguments;

	va_start(arguments, path);
	full_path(tree, full, path, arguments);
	va_end(arguments);
	write_line(full, text);
}

void fake_write_number(struct fake_tree *tree, int64_t number, const char *path, ...)
{
	char full[PATH_MAX];
	char text[32];
	va_list arguments;

	va_start(arguments, path);
	full_path(tree, full, path, arguments);
	va_end(arguments);
	snprintf(text, sizeof(text), "%" PRId64, number);
	write_line(full, text);
}

static int remove_entry(const char *path, const struct stat *status, int type, struct FTW *walk)
{
	(void)status;
	(void)type;
	(void)walk;
	return remove(path);
}

void fake_remove(struct fake_tree *tree, const char *path, ...)
{
	char full[PATH_MAX];
	va_list arguments;

	va_start(arguments, path);
	full_path(tree, full, path, arguments);
	va_end(arguments);
	assert_int_equal(nftw(full, remove_entry, 16, FTW_DEPTH | FTW_PHYS), 0);
}

void fake_offline(struct fake_tree *tree, const char *cpus)
{
	struct cpumask gone, online;
	char list[LIST_MAX];

	assert_int_equal(cpumask_parse(&gone, cpus), 0);
	assert_int_equal(sysfs_read_list(&tree->ctx->host.sysfs, SYS_CPU "/online", &online), 0);
	cpumask_and_not(&online, &online, &gone);
	fake_write(tree, cpumask_format(&online, list, sizeof(list)), SYS_CPU "/online");
	cpumask_for_each(cpu, &gone)
		fake_remove(tree, SYS_CPU "/cpu%d", cpu);
}

void fake_allow(struct fake_tree *tree, const char *cpus)
{
	char status[LIST_MAX];

	snprintf(status, sizeof(status), "Name:\ttest\nCpus_allowed_list:\t%s\nMems_allowed:\t1",
		 cpus);
	fake_write(tree, status, "/proc/self/status");
}
