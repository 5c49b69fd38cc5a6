// SPDX-License-Identifier: MIT
/*
 * A processor with two kinds of core, and memory counters that run freely.
 *
 * machines: alderlake
 */

#include "harness.h"

TEST_F(member, a_thread_counter_runs_only_on_its_kind_of_core)
{
	struct pmctl_ioc_tally on_core, on_atom;
	int fd;

	run_on(1, 1);
	fd = open_one(counter("cpu_core", 0xc4, THREAD));
	simulate(counter("cpu_core", 0xc4, 1), 100);
	on_core = mark_one(fd);
	run_on(5, 5);
	simulate(counter("cpu_atom", 0xc4, 5), 7);
	on_atom = mark_one(fd);
	EXPECT_EQ(100, on_atom.value);
	EXPECT_LT(gap(on_core), gap(on_atom));
	EXPECT_EQ(0, read_one(fd).status);
}

TEST_F(member, a_cpu_has_only_its_own_kinds_pmu)
{
	EXPECT_EQ(0, status_of(counter("cpu_atom", 0xc4, 5)));
	EXPECT_EQ(ENOENT, status_of(counter("cpu_atom", 0xc4, 1)));
}

TEST_F(member, a_member_may_count_memory_traffic)
{
	struct pmctl_ioc_counter reads = counter("uncore_imc_free_running_1", 0x20ff, 6);
	int fd = open_one(reads);

	simulate(reads, 9);
	EXPECT_EQ(9, read_one(fd).tally.value);
	EXPECT_EQ(PMCTL_DOMAIN_PACKAGE, read_one(fd).scope);
}

TEST_HARNESS_MAIN
