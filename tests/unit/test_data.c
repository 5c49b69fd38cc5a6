// SPDX-License-Identifier: MIT
/* The library's way to its data files. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <limits.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "lib/base/data.h"

struct walk {
	const char *directory;
	char previous[NAME_MAX + 1];
	int files;
};

static int compare_with_instance(const char *name, void *data)
{
	struct walk *walk = data;
	char path[PATH_MAX], instance[2 * PATH_MAX];
	struct walk below = { .directory = path };
	struct stat status;
	char *text;

	assert_true(strcmp(walk->previous, name) < 0);
	snprintf(walk->previous, sizeof(walk->previous), "%s", name);
	snprintf(path, sizeof(path), "%s/%s", walk->directory, name);
	snprintf(instance, sizeof(instance), "user/data/%s", path);
	assert_int_equal(stat(instance, &status), 0);
	if (S_ISDIR(status.st_mode)) {
		assert_int_equal(data_list(path, compare_with_instance, &below), 0);
		walk->files += below.files;
		return 0;
	}
	assert_int_equal(data_read(path, &text), status.st_size);
	assert_int_equal(strlen(text), status.st_size);
	free(text);
	walk->files++;
	return 0;
}

static void files_are_listed_in_order_and_read_whole(void **state)
{
	struct walk walk = { .directory = "groups" };

	(void)state;
	assert_int_equal(data_list("groups", compare_with_instance, &walk), 0);
	assert_true(walk.files > 10);
}

static int count_and_stop(const char *name, void *visits)
{
	(void)name;
	++*(int *)visits;
	return 7;
}

static void a_visitor_can_stop_the_walk(void **state)
{
	int visits = 0;

	(void)state;
	assert_int_equal(data_list("groups", count_and_stop, &visits), 7);
	assert_int_equal(visits, 1);
}

static void what_is_missing_is_empty_or_an_error(void **state)
{
	char *text = NULL;
	int visits = 0;

	(void)state;
	assert_int_equal(data_list("missing", count_and_stop, &visits), 0);
	assert_int_equal(data_read("missing", &text), -ENOENT);
	assert_int_equal(data_read("groups", &text), -EISDIR);
	assert_null(text);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_are_listed_in_order_and_read_whole),
		cmocka_unit_test(a_visitor_can_stop_the_walk),
		cmocka_unit_test(what_is_missing_is_empty_or_an_error),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
