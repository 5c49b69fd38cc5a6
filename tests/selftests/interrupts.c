// SPDX-License-Identifier: MIT
/* Marking on one CPU while the domain's counter lives on another: quietly, and still exactly. */

#include "harness.h"

#define PAIRS 1000

/* The function-call interrupts of all CPUs but @except. */
static long interrupts(int except)
{
	FILE *file = fopen("/proc/interrupts", "re");
	char line[1024], *rest;
	long sum = 0;

	must(file);
	do
		must(fgets(line, sizeof(line), file));
	while (!strstr(line, "Function call"));
	fclose(file);
	rest = strchr(line, ':') + 1;
	for (int cpu = 0; cpu < LAB_CPUS; cpu++) {
		long count = strtol(rest, &rest, 10);

		sum += cpu == except ? 0 : count;
	}
	return sum;
}

/* Opens an account whose counter lives on CPU 0, and marks on CPU 2 until that is routine. */
static int open_remote(void)
{
	int fd;

	run_on(0, 7);
	fd = open_one(shared_counter(0));
	join(fd, "k");
	run_on(2, 2);
	for (int i = 0; i < 10; i++) {
		enter(fd, 1);
		leave(fd, 1);
	}
	return fd;
}

static void happen(int64_t count)
{
	simulate(shared_counter(0), count);
}

TEST_F(member, a_busy_thread_hardly_ever_interrupts)
{
	int fd = open_remote();
	long before = interrupts(2);

	for (int i = 0; i < PAIRS; i++) {
		enter(fd, 1);
		happen(3);
		leave(fd, 1);
		happen(1000);
	}
	/* There would be two a pair. A busy host holds the thread up, and so causes a few. */
	EXPECT_GT(PAIRS / 2, interrupts(2) - before);
	EXPECT_EQ(3 * PAIRS, earned(fd, 1).share.value);
	EXPECT_EQ(0, gap(earned(fd, 1).share));
	EXPECT_EQ(1003 * PAIRS, read_one(fd).tally.value);
}

TEST_F(member, what_happens_while_the_thread_sleeps_or_is_away_counts)
{
	int fd = open_remote();
	pid_t child;

	enter(fd, 1);
	child = fork();
	if (!child) {
		happen(100);
		_exit(0);
	}
	wait_for_success(child);
	leave(fd, 1);

	enter(fd, 1);
	run_on(5, 5);
	happen(20);
	simulate(shared_counter(5), 5000);
	run_on(2, 2);
	leave(fd, 1);
	EXPECT_EQ(120, earned(fd, 1).share.value);
	EXPECT_EQ(0, gap(earned(fd, 1).share));
}

TEST_F(member, a_thread_in_another_domain_reads_the_right_one)
{
	int fd = open_remote();

	run_on(5, 5);
	for (int i = 0; i < 10; i++) {
		enter(fd, 1);
		happen(1);
		simulate(shared_counter(5), 5000);
		leave(fd, 1);
	}
	EXPECT_EQ(10, earned(fd, 1).share.value);
}

TEST_F(member, quiet_and_ordinary_reads_mix)
{
	int fd = open_remote(), other = open_remote();

	for (int i = 1; i <= 20; i++) {
		enter(fd, 1);
		happen(100);
		EXPECT_EQ(124 * i - 24, read_one(other).tally.value);
		enter(other, 1);
		happen(20);
		leave(fd, 1);
		happen(4);
		leave(other, 1);
	}
	EXPECT_EQ(20 * 110, earned(fd, 1).share.value);
	EXPECT_EQ(20 * 14, earned(other, 1).share.value);
}

TEST_F(member, a_full_pmu_costs_no_count)
{
	int fd = open_remote();

	enter(fd, 1);
	happen(100);
	EXPECT_EQ(MAX_SLOTS, take_free_slots(2).nr_slots);
	happen(20);
	leave(fd, 1);
	EXPECT_EQ(120, earned(fd, 1).share.value);
	EXPECT_EQ(0, gap(earned(fd, 1).share));
}

TEST_F(member, a_backward_step_is_still_a_gap)
{
	int fd = open_remote();

	happen(1000);
	enter(fd, 1);
	happen(-300);
	leave(fd, 1);
	EXPECT_EQ(0, earned(fd, 1).share.value);
	EXPECT_LT(0, gap(earned(fd, 1).share));
}

TEST_HARNESS_MAIN
