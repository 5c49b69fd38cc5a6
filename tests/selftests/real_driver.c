// SPDX-License-Identifier: MIT
/*
 * The kernel's own Arm driver, on an emulated PMU that counts instructions exactly.
 *
 * machines: a64fx-exact
 */

#include "harness.h"

#define INST_RETIRED 0x08
#define ROUNDS 5000000

/* Two instructions a round. */
static void spin(uint64_t rounds)
{
#ifdef __aarch64__
	asm volatile("1: subs %0, %0, #1; b.ne 1b" : "+r"(rounds) : : "cc");
#else
	asm volatile("1: dec %0; jnz 1b" : "+r"(rounds) : : "cc");
#endif
}

static struct pmctl_ioc_counter instructions(int cpu)
{
	return with_flags(counter("armv8_pmuv3", INST_RETIRED, cpu), PMCTL_COUNTER_USER);
}

static bool is_the_loop(uint64_t count)
{
	return count >= 2ULL * ROUNDS && count < 2ULL * ROUNDS * 101 / 100;
}

TEST_F(each_user, marks_count_a_loop_of_known_length)
{
	int fd = open_one(instructions(THREAD));
	struct pmctl_ioc_tally before = mark_one(fd), after;

	spin(ROUNDS);
	after = mark_one(fd);
	EXPECT_TRUE(is_the_loop(after.value - before.value));
	/* Here an instruction takes a nanosecond. */
	EXPECT_LE(2ULL * ROUNDS, after.running - before.running);
	EXPECT_EQ(gap(before), gap(after));
}

TEST_F(each_user, a_share_counts_a_loop_of_known_length)
{
	int fd = open_one(instructions(0));
	uint32_t handle = join(fd, "loop");

	enter(fd, handle);
	spin(ROUNDS);
	leave(fd, handle);
	EXPECT_TRUE(is_the_loop(earned(fd, handle).share.value));
}

TEST_F(each_user, the_ninth_counter_is_busy)
{
	struct pmctl_ioc_counter spec = instructions(0);

	for (spec.config = 0x100; spec.config < 0x100 + MAX_SLOTS; spec.config++)
		EXPECT_EQ(0, read_one(open_one(spec)).status);
	EXPECT_EQ(EBUSY, status_of(spec));
}

TEST_F(member, retrying_the_ninth_counter_does_not_stop_cycles)
{
	struct pmctl_ioc_counter spec = instructions(0);
	int busy = -1, cycles;

	for (spec.config = 0x100; spec.config <= 0x100 + MAX_SLOTS; spec.config++)
		busy = open_one(spec);
	spec.config = 0x11;
	cycles = open_one(spec);
	EXPECT_EQ(EBUSY, read_one(busy).status);
	spin(ROUNDS);
	EXPECT_LE(2ULL * ROUNDS, read_one(cycles).tally.value);
	EXPECT_EQ(0, gap(read_one(cycles).tally));
}

TEST_HARNESS_MAIN
