// SPDX-License-Identifier: MIT
/*
 * AMD's uncore PMUs.
 *
 * machines: epyc
 */

#include "harness.h"

#define NR_CHANNELS 8

TEST_F(each_user, singling_out_a_core_of_the_l3_needs_privilege)
{
	EXPECT_EQ(0, status_of(counter("amd_l3", 0xff04, 0)));
	EXPECT_EQ(variant->uid ? EPERM : 0, status_of(counter("amd_l3", 0xff04 | 1ULL << 42, 0)));
}

TEST_F(member, the_l3_has_its_own_scope)
{
	EXPECT_EQ(PMCTL_DOMAIN_L3, read_one(open_one(counter("amd_l3", 0xff04, 5))).scope);
}

static int open_channels(uint32_t flags)
{
	struct pmctl_ioc_counter specs[NR_CHANNELS];

	for (uint64_t i = 0; i < NR_CHANNELS; i++)
		specs[i] = with_flags(counter("amd_df", 0x3807 | (i % 4) << 6 | (i / 4) << 32, 5),
				      flags);
	return open_account(specs, NR_CHANNELS, NULL);
}

TEST_F(member, pinned_channels_beyond_the_four_counters_are_busy)
{
	struct pmctl_ioc_reading readings[NR_CHANNELS] = {};

	ASSERT_EQ(0, try_read(open_channels(0), 0, readings, NR_CHANNELS));
	for (int i = 0; i < NR_CHANNELS; i++)
		EXPECT_EQ(i < 4 ? 0 : EBUSY, readings[i].status);
}

TEST_F(member, rotating_channels_all_get_a_turn)
{
	struct pmctl_ioc_reading readings[NR_CHANNELS] = {};
	int fd = open_channels(PMCTL_COUNTER_ROTATE), nr_sliced = 0;

	while (nr_sliced < NR_CHANNELS) {
		ASSERT_EQ(0, try_read(fd, 0, readings, NR_CHANNELS));
		nr_sliced = 0;
		for (int i = 0; i < NR_CHANNELS; i++)
			nr_sliced += readings[i].tally.running && gap(readings[i].tally);
	}
	EXPECT_EQ(PMCTL_DOMAIN_PACKAGE, readings[7].scope);
	EXPECT_EQ(1, readings[7].domain);
}

/* Has an L3 for every two CPUs, and a RAPL driver that lists one CPU of each. */
/* clang-format off */
FIXTURE(ccd) {};
/* clang-format on */

DECLARE_HOOKS(ccd);

FIXTURE_SETUP(ccd)
{
	lab_shell("wait_until sim_unload; insmod /lab/pmctl_sim.ko model=epyc-ccd");
}

FIXTURE_TEARDOWN(ccd)
{
	closefrom(STDERR_FILENO + 1);
	lab_shell("wait_until sim_unload; sim_load");
}

TEST_F(ccd, energy_is_per_package_but_each_l3_counts_apart)
{
	int energy[2], l3[2];

	for (int i = 0; i < 2; i++) {
		energy[i] = open_one(shared_counter(1 + 2 * i));
		enter(energy[i], join(energy[i], "k"));
		l3[i] = open_one(counter("amd_l3", 0xff04, 1 + 2 * i));
	}
	simulate(shared_counter(0), 100);
	simulate(counter("amd_l3", 0xff04, 2), 7);
	for (int i = 0; i < 2; i++) {
		EXPECT_EQ(50, earned(energy[i], 1).share.value);
		EXPECT_EQ(PMCTL_DOMAIN_PACKAGE, read_one(energy[i]).scope);
		EXPECT_EQ(7 * i, read_one(l3[i]).tally.value);
		EXPECT_EQ(2 * i, read_one(l3[i]).domain);
	}
}

TEST_HARNESS_MAIN
