// SPDX-License-Identifier: MIT
/* Drivers whose counts step back. Adding a negative number makes the simulator's do so. */

#include "harness.h"

static int open_with_details(void)
{
	return open_one(with_flags(shared_counter(0), PMCTL_COUNTER_DETAILS));
}

static void happen(int64_t count)
{
	simulate(shared_counter(0), count);
}

TEST_F(member, a_backward_step_is_a_gap_and_nothing_counts_twice)
{
	int fd = open_with_details(), plain = open_one(shared_counter(0));
	struct pmctl_ioc_reading back, caught_up, later;

	happen(1000);
	EXPECT_EQ(0, read_one(fd).status);
	happen(-300);
	back = read_one(fd);
	happen(320);
	caught_up = read_one(fd);
	happen(4);
	later = read_one(fd);

	EXPECT_EQ(1000, back.tally.value);
	EXPECT_LT(0, gap(back.tally));
	EXPECT_EQ(1020, caught_up.tally.value);
	EXPECT_LT(gap(back.tally), gap(caught_up.tally));
	EXPECT_EQ(1024, later.tally.value);
	EXPECT_EQ(gap(caught_up.tally), gap(later.tally));
	EXPECT_EQ(PMCTL_IOC_STATUS_STEPPED_BACK, later.status);
	EXPECT_EQ(0, read_one(plain).status);
	EXPECT_EQ(0, read_one(open_with_details()).status);
}

TEST_F(member, a_count_that_stays_behind_starts_afresh)
{
	int fd = open_with_details();
	struct pmctl_ioc_tally before;

	happen(-5000);
	read_one(fd);
	usleep(1200000);
	before = read_one(fd).tally;
	happen(7);
	EXPECT_EQ(7, read_one(fd).tally.value);
	EXPECT_EQ(gap(before), gap(read_one(fd).tally));
}

TEST_F(member, every_account_inside_sees_the_gap)
{
	int fds[] = { open_with_details(), open_with_details() };

	for (int i = 0; i < 2; i++)
		enter(fds[i], join(fds[i], "k"));
	happen(-300);
	for (int i = 0; i < 2; i++) {
		leave(fds[i], 1);
		EXPECT_EQ(0, earned(fds[i], 1).share.value);
		EXPECT_LT(0, gap(earned(fds[i], 1).share));
		EXPECT_EQ(PMCTL_IOC_STATUS_STEPPED_BACK, earned(fds[i], 1).status);
	}
}

TEST_F(member, a_rotating_counter_never_steps_back)
{
	int fd = open_one(with_flags(shared_counter(0), PMCTL_COUNTER_ROTATE));

	happen(-300);
	EXPECT_EQ(0, read_one(fd).tally.value);
	EXPECT_LT(0, gap(read_one(fd).tally));
}

TEST_F(member, only_rapl_has_wraps_that_are_added_back)
{
	bool rapl = !strcmp(SHARED_PMU, "power");
	int fd = open_with_details();

	/* As intel_rapl_tpmi scales it, the register's range is 262,143 J. */
	happen(262143LL * 50 - (262143LL << 32));
	EXPECT_EQ(rapl ? 262143 * 50 : 0, read_one(fd).tally.value);
	EXPECT_EQ(rapl, !gap(read_one(fd).tally));
}

TEST_HARNESS_MAIN
