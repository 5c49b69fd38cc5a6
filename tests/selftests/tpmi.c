// SPDX-License-Identifier: MIT
/*
 * The RAPL driver of Granite Rapids, which names no scope and does not allow for wraps.
 *
 * machines: granite
 */

#include "harness.h"

#define JOULES(n) ((uint64_t)(n) << 32)

static void set_register(unsigned int joules)
{
	char line[64];

	snprintf(line, sizeof(line), "power 2 0 %ju\n", (uintmax_t)JOULES(joules));
	write_file(SIM "set", line);
}

TEST_F(member, the_cpus_of_a_package_share_one_counter_across_a_wrap)
{
	int fds[2];

	set_register(262000);
	for (int i = 0; i < 2; i++) {
		fds[i] = open_one(shared_counter(1 + i));
		enter(fds[i], join(fds[i], "k"));
	}
	simulate(shared_counter(3), JOULES(1000));
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(JOULES(500), earned(fds[i], 1).share.value);
		EXPECT_EQ(0, gap(earned(fds[i], 1).share));
		EXPECT_EQ(PMCTL_DOMAIN_PACKAGE, read_one(fds[i]).scope);
	}
	EXPECT_EQ(1, read_one(open_one(shared_counter(6))).domain);
}

TEST_F(member, the_counter_moves_off_a_cpu_with_no_gap)
{
	int fd = open_one(shared_counter(5));

	simulate(shared_counter(5), 100);
	set_online(5, false);
	simulate(shared_counter(6), 20);
	set_online(5, true);
	EXPECT_EQ(120, read_one(fd).tally.value);
	EXPECT_EQ(0, gap(read_one(fd).tally));
}

TEST_F(member, a_caller_that_never_reads_misses_no_wrap)
{
	int fd;

	set_register(0);
	fd = open_one(shared_counter(0));
	simulate(shared_counter(0), JOULES(220000));
	/* The module reads every 10 s. */
	sleep(15);
	simulate(shared_counter(0), JOULES(60000));
	EXPECT_EQ(JOULES(280000), read_one(fd).tally.value);
}

TEST_HARNESS_MAIN
