// SPDX-License-Identifier: MIT
/*
 * Packages of two dies, with two CPUs each.
 *
 * machines: cascadelake-ap
 * kernels: 6.12
 */

#include "harness.h"

TEST_F(member, each_die_has_its_own_counter_whoever_reads_it)
{
	int fds[] = { open_one(shared_counter(1)), open_one(shared_counter(3)) };

	simulate(shared_counter(0), 100);
	simulate(shared_counter(2), 7);
	for (int cpu = 0; cpu < 5; cpu++) {
		run_on(cpu, cpu);
		EXPECT_EQ(100, read_one(fds[0]).tally.value);
		EXPECT_EQ(7, read_one(fds[1]).tally.value);
	}
	EXPECT_EQ(PMCTL_DOMAIN_DIE, read_one(fds[1]).scope);
	EXPECT_EQ(2, read_one(fds[1]).domain);
}

TEST_F(member, a_packages_counter_outlives_a_die)
{
	struct pmctl_ioc_counter spec = counter("uncore_pcu", 1, 4);
	int fd;

	write_file(SIM "plug", spec.pmu);
	fd = open_one(spec);
	EXPECT_EQ(PMCTL_DOMAIN_PACKAGE, read_one(fd).scope);
	set_online(5, false);
	set_online(4, false);
	simulate(counter(spec.pmu, 1, 6), 20);
	EXPECT_EQ(20, read_one(fd).tally.value);
	set_online(4, true);
	set_online(5, true);
	close(fd);
	write_file(SIM "unplug", spec.pmu);
}

TEST_HARNESS_MAIN
