// SPDX-License-Identifier: MIT
/* The ranks' table. The tests bracket times with their own clock, so a busy machine is no harm. */
#include <errno.h>
#include <setjmp.h>
#include <signal.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "shm/ranks.h"

#define STEP_US 20000
/* Each change of a clock rounds by up to a tick. */
#define ROUNDING_NS 1000

static const struct rank_key cmg0 = { "ENERGY", "r", PMCTL_SCOPE_CMG, 0, NULL };

struct test_rank {
	struct rank_table table;
	struct rank_stay stay;
};

static int open_table(struct rank_table *table, const char *job)
{
	static pid_t test;
	char key[64];

	if (!test)
		test = getpid();
	snprintf(key, sizeof(key), "test %d %s", test, job);
	return rank_table_open(table, key);
}

static void join(struct test_rank *rank, const char *job, const struct rank_key *key)
{
	assert_int_equal(open_table(&rank->table, job), 0);
	assert_true(rank_stay_init(&rank->table, key, &rank->stay));
}

static void path_of(const struct rank_table *table, char path[256])
{
	char link[64];

	memset(path, 0, 256);
	snprintf(link, sizeof(link), "/proc/self/fd/%d", table->fd);
	assert_true(readlink(link, path, 255) > 0);
}

/* Whether the rank earns all of a stay that it makes now. */
static bool is_alone(struct test_rank *rank)
{
	struct rank_time time;

	rank_stay_reset(&rank->table, &rank->stay);
	rank_stay_enter(&rank->table, &rank->stay);
	usleep(100);
	rank_stay_leave(&rank->table, &rank->stay);
	time = rank_stay_read(&rank->table, &rank->stay);
	assert_true(time.inside_ns > 0);
	return time.earned_ns == time.inside_ns;
}

static void a_lone_rank_does_not_split_time_with_itself(void **state)
{
	struct test_rank rank;
	struct rank_time time;

	(void)state;
	join(&rank, "lone", &cmg0);
	rank_stay_enter(&rank.table, &rank.stay);
	rank_stay_enter(&rank.table, &rank.stay);
	usleep(100);
	rank_stay_leave(&rank.table, &rank.stay);
	rank_stay_leave(&rank.table, &rank.stay);
	time = rank_stay_read(&rank.table, &rank.stay);
	assert_true(time.inside_ns > 0);
	assert_int_equal(time.earned_ns, time.inside_ns);
	rank_table_close(&rank.table);
}

static void overlapping_ranks_earn_the_union_between_them(void **state)
{
	struct test_rank a, b;
	struct rank_time first, second;
	uint64_t either, both;

	(void)state;
	join(&a, "overlap", &cmg0);
	join(&b, "overlap", &cmg0);
	rank_stay_enter(&a.table, &a.stay);
	usleep(STEP_US);
	rank_stay_enter(&b.table, &b.stay);
	usleep(STEP_US);
	rank_stay_leave(&a.table, &a.stay);
	usleep(STEP_US);
	rank_stay_leave(&b.table, &b.stay);

	first = rank_stay_read(&a.table, &a.stay);
	second = rank_stay_read(&b.table, &b.stay);
	either = ticks_to_ns(b.stay.last_ticks - a.stay.first_ticks);
	both = ticks_to_ns(a.stay.last_ticks - b.stay.first_ticks);
	assert_in_range(first.earned_ns + second.earned_ns, either - ROUNDING_NS,
			either + ROUNDING_NS);
	assert_in_range(first.inside_ns - first.earned_ns, both / 2 - ROUNDING_NS,
			both / 2 + ROUNDING_NS);
	rank_table_close(&a.table);
	rank_table_close(&b.table);
}

static void only_the_same_job_and_key_share_a_clock(void **state)
{
	const struct rank_key gpu = { "ENERGY", "r", PMCTL_SCOPE_DEVICE, 0, "GPU-a" };
	const struct {
		const char *job;
		struct rank_key key;
		bool alone;
	} others[] = {
		{ "keys", { "ENERGY", "r", PMCTL_SCOPE_DEVICE, 3, "GPU-a" }, false },
		{ "keys", { "ENERGY", "r", PMCTL_SCOPE_DEVICE, 0, "GPU-b" }, true },
		{ "keys", { "ENERG", "Yr", PMCTL_SCOPE_DEVICE, 0, "GPU-a" }, true },
		{ "keys", { "ENERGY", "r", PMCTL_SCOPE_CMG, 0, NULL }, true },
		{ "other", gpu, true },
	};
	struct test_rank inside, other;

	(void)state;
	join(&inside, "keys", &gpu);
	rank_stay_enter(&inside.table, &inside.stay);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++) {
		join(&other, others[i].job, &others[i].key);
		assert_int_equal(is_alone(&other), others[i].alone);
		rank_table_close(&other.table);
	}
	rank_table_close(&inside.table);
}

static _Noreturn void enter_and_leave_for_ever(int ready)
{
	struct test_rank rank;

	if (open_table(&rank.table, "kill") || !rank_stay_init(&rank.table, &cmg0, &rank.stay) ||
	    write(ready, "", 1) != 1)
		_exit(1);
	alarm(60);
	for (;;) {
		rank_stay_enter(&rank.table, &rank.stay);
		rank_stay_leave(&rank.table, &rank.stay);
	}
}

/* Most of them die in the middle of a change, and several at once. */
static void ranks_that_are_killed_are_taken_out(void **state)
{
	struct test_rank survivor;
	pid_t children[4];
	int ready[2];
	char byte;

	(void)state;
	assert_int_equal(pipe(ready), 0);
	join(&survivor, "kill", &cmg0);
	for (int round = 0; round < 3; round++) {
		for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
			children[i] = fork();
			assert_true(children[i] >= 0);
			if (!children[i])
				enter_and_leave_for_ever(ready[1]);
			assert_int_equal(read(ready[0], &byte, 1), 1);
		}
		usleep(STEP_US);
		for (size_t i = 0; i < ARRAY_SIZE(children); i++) {
			kill(children[i], SIGKILL);
			waitpid(children[i], NULL, 0);
		}
		usleep(RANK_REPAIR_PERIOD_NS / 1000 / 2);
		rank_table_repair(&survivor.table);
		assert_true(is_alone(&survivor));
	}
	rank_table_close(&survivor.table);
}

static void the_last_rank_removes_the_file_and_others_may_not_use_it(void **state)
{
	struct rank_table first, second, third;
	struct stat file;
	char path[256];

	(void)state;
	assert_int_equal(open_table(&first, "file"), 0);
	assert_int_equal(open_table(&second, "file"), 0);
	path_of(&first, path);
	rank_table_close(&first);
	assert_int_equal(stat(path, &file), 0);
	assert_int_equal(file.st_mode & 0777, 0600);

	assert_int_equal(chmod(path, 0666), 0);
	assert_int_equal(open_table(&third, "file"), -EACCES);
	assert_int_equal(chmod(path, 0600), 0);
	rank_table_close(&second);
	assert_int_equal(stat(path, &file), -1);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_lone_rank_does_not_split_time_with_itself),
		cmocka_unit_test(overlapping_ranks_earn_the_union_between_them),
		cmocka_unit_test(only_the_same_job_and_key_share_a_clock),
		cmocka_unit_test(ranks_that_are_killed_are_taken_out),
		cmocka_unit_test(the_last_rank_removes_the_file_and_others_may_not_use_it),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
