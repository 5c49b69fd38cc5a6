// SPDX-License-Identifier: MIT
/* Boxes, instances and scopes of the PMUs outside the cores. */
#include <errno.h>

#include "fake_pmus.h"

static void test_a_name_without_a_box_number_sums_the_boxes(void **state)
{
	static const char *const names[] = {
		"CAS_COUNT_RD",	       "unc_m_cas_count.rd", "uncore_imc/event=4,umask=0xf/",
		"imc/cas_count_read/", "CAS_count_read",
	};

	fake_icelake(*state);
	fake_imc(*state, 10, "0,4");
	fake_imc(*state, 2, "0,4");
	fake_pmu(*state, "uncore_imc_free_running_0",
		 "type=40 cpumask=0,4 format/event=config:0-7 format/umask=config:8-15");
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct event *event = resolved(*state, names[i]);

		assert_instances(event, "uncore_imc_2:f04@0[0-3] uncore_imc_2:f04@1[4-7] "
					"uncore_imc_10:f04@0[0-3] uncore_imc_10:f04@1[4-7]");
		assert_int_equal(event->scope, PMCTL_SCOPE_PACKAGE);
		assert_int_equal(event->mode, MODE_ALL);
		assert_int_equal(event->instances[2].encoding.type, 30);
		assert_int_equal(event->instances[2].counters, 4);
	}
	assert_instances(resolved(*state, "uncore_imc_10/event=1/"),
			 "uncore_imc_10:1@0[0-3] uncore_imc_10:1@1[4-7]");
	assert_unsupported(resolved(*state, "uncore_imc_1/event=1/"), NOTE(NO_PMU), "uncore_imc_1");
	assert_refused(*state, "CAS_COUNT_RD:u", EINVAL, "leave out ':u'");
}

static void test_only_an_alias_is_scaled(void **state)
{
	fake_icelake(*state);
	fake_imc(*state, 0, "0,4");
	fake_imc(*state, 1, "0,4");
	assert_true(resolved(*state, "uncore_imc/cas_count_read/")->scale == 64.0 / (1 << 20));
	assert_string_equal(resolved(*state, "cas_count_read")->unit, "MiB");
	assert_true(resolved(*state, "CAS_COUNT_RD")->scale == 1);
	assert_string_equal(resolved(*state, "CAS_COUNT_RD")->unit, "");
}

static void test_a_label_selects_one_box_despite_holes(void **state)
{
	fake_icelake(*state);
	fake_imc(*state, 0, "0,4");
	fake_imc(*state, 3, "0,4");
	assert_instances(resolved_with(*state, "CAS_COUNT_WR", "MBOX1C1"),
			 "uncore_imc_3:3004@0[0-3] uncore_imc_3:3004@1[4-7]");
	assert_string_equal(resolved_with(*state, "CAS_COUNT_WR", "MBOX1C1")->name,
			    "CAS_COUNT_WR:MBOX1C1");
	assert_instances(resolved_with(*state, "CAS_COUNT_WR", "MBOX0C0:THRESHOLD=1"),
			 "uncore_imc_0:1003004@0[0-3] uncore_imc_0:1003004@1[4-7]");
	assert_unsupported(resolved_with(*state, "CAS_COUNT_WR", "MBOX2C1"), NOTE(NO_EVENT),
			   "no box 2");
	assert_int_equal(resolved_with(*state, "CAS_COUNT_WR", "WRITES")->instance_count, 4);
	assert_int_equal(resolved_with(*state, "CAS_COUNT_WR", "L2C1")->instance_count, 4);
}

static void fake_genoa(struct fake_tree *tree)
{
	fake_x86(tree, &(struct fake_x86){ .vendor = "AuthenticAMD",
					   .family = 0x19,
					   .model = 0x11,
					   .packages = 2,
					   .cores = 4,
					   .l3s = 2 });
}

static void test_boxes_numbered_across_sockets_belong_to_their_own(void **state)
{
	fake_genoa(*state);
	for (int box = 0; box < 4; box++) {
		char name[32];

		snprintf(name, sizeof(name), "amd_umc_%d", box);
		fake_pmu(*state, name,
			 "type=30 format/event=config:0-7 format/rdwrmask=config:8-9");
		fake_pmu(*state, name, box < 2 ? "cpumask=0" : "cpumask=4");
	}
	assert_int_equal(resolved(*state, "CAS_CMD_RD")->instance_count, 4);
	assert_instances(resolved_with(*state, "CAS_CMD_WR", "UMC1C1"),
			 "amd_umc_1:20a@0[0-3] amd_umc_3:20a@1[4-7]");
	assert_instances(resolved(*state, "amd_umc_2/event=0xa/"), "amd_umc_2:a@1[4-7]");
	assert_int_equal(resolved(*state, "amd_umc_2/event=0xa/")->scope, PMCTL_SCOPE_PACKAGE);
}

static void test_fields_of_several_ranges_and_caches_as_domains(void **state)
{
	fake_genoa(*state);
	fake_pmu(
		*state, "amd_df",
		"type=11 cpumask=0,4 format/event=config:0-7,32-37 format/umask=config:8-15,24-27");
	fake_pmu(*state, "amd_l3",
		 "type=12 cpumask=0,2,5,7 format/event=config:0-7 format/umask=config:8-15");
	assert_instances(resolved(*state, "DRAM_READS_LOCAL_CHANNEL_11"),
			 "amd_df:20700fedf@0[0-3] amd_df:20700fedf@1[4-7]");
	assert_int_equal(resolved(*state, "L3_MISS")->scope, PMCTL_SCOPE_L3);
	assert_instances(resolved(*state, "L3_MISS"), "amd_l3:104@0[0-1] amd_l3:104@1[2-3] "
						      "amd_l3:104@2[4-5] amd_l3:104@3[6-7]");
	assert_unsupported(resolved(*state, "CAS_CMD_RD"), NOTE(NO_PMU), "amd_umc");
}

static const struct event *memory_reads(struct fake_tree *tree, uint32_t dies, const char *cpumask)
{
	fake_x86(tree, &(struct fake_x86){ .family = 6,
					   .model = 0x55,
					   .packages = 2,
					   .cores = 4,
					   .dies = dies,
					   .nodes = 2 });
	fake_imc(tree, 0, cpumask);
	fake_tree_reopen(tree);
	return resolved(tree, "CAS_COUNT_RD");
}

static void test_scope_comes_from_the_pmu_and_not_the_model(void **state)
{
	const struct event *event = memory_reads(*state, 1, "0,4");

	assert_int_equal(event->scope, PMCTL_SCOPE_PACKAGE);
	assert_instances(event, "uncore_imc_0:304@0[0-3] uncore_imc_0:304@1[4-7]");

	/* With one die, only the nodes tell the four instances apart. */
	for (uint32_t dies = 1; dies <= 2; dies++) {
		event = memory_reads(*state, dies, "0,2,4,7");
		assert_int_equal(event->scope, PMCTL_SCOPE_DIE);
		assert_instances(event, "uncore_imc_0:304@0[0-1] uncore_imc_0:304@1[2-3] "
					"uncore_imc_0:304@2[4-5] uncore_imc_0:304@3[6-7]");
	}

	event = memory_reads(*state, 1, "0");
	assert_int_equal(event->scope, PMCTL_SCOPE_SYSTEM);
	assert_instances(event, "uncore_imc_0:304@0[0-7]");

	event = memory_reads(*state, 1, "0,1,5");
	assert_int_equal(event->scope, PMCTL_SCOPE_CPU);
	assert_instances(event,
			 "uncore_imc_0:304@0[0] uncore_imc_0:304@1[1] uncore_imc_0:304@5[5]");
}

static void test_a_package_keeps_its_id_when_the_other_is_offline(void **state)
{
	fake_icelake(*state);
	fake_offline(*state, "0-4");
	fake_imc(*state, 0, "5");
	assert_instances(resolved(*state, "CAS_COUNT_RD"), "uncore_imc_0:f04@1[5-7]");
}

static void test_a_package_may_have_any_id(void **state)
{
	fake_icelake(*state);
	fake_write(*state, "8442", "/sys/devices/system/cpu/cpu4/topology/physical_package_id");
	fake_imc(*state, 0, "0,4");
	assert_int_equal(resolved(*state, "CAS_COUNT_RD")->scope, PMCTL_SCOPE_PACKAGE);
	assert_instances(resolved(*state, "CAS_COUNT_RD"),
			 "uncore_imc_0:f04@0[0-3] uncore_imc_0:f04@8442[4-7]");
}

static void test_subchannels_add_up(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0xad, .cores = 2 });
	fake_imc(*state, 0, "0");
	assert_instances(resolved(*state, "CAS_COUNT_RD"),
			 "uncore_imc_0:cf05@0[0-1] uncore_imc_0:cf06@0[0-1]");
}

static void test_an_alias_may_leave_a_field_open(void **state)
{
	fake_icelake(*state);
	fake_pmu(*state, "mesh_0",
		 "type=9 cpumask=0 format/type=config:0-15 format/node=config1:0-7 "
		 "events/watch=type=5,node=?");
	assert_refused(*state, "mesh/watch/", EINVAL, "mesh_0/watch,node=NUMBER/");
	assert_int_equal(resolved(*state, "mesh/watch,node=7/")->instances[0].encoding.config[1],
			 7);
}

static void test_a_pmu_without_cpumask_follows_the_thread(void **state)
{
	const struct event *event;

	fake_genoa(*state);
	fake_pmu(*state, "msr", "type=9 format/event=config:0-63 events/aperf=event=0x01");
	event = resolved(*state, "ACTUAL_CPU_CLOCK");
	assert_instances(event, "msr:1@-1[0-7]");
	assert_int_equal(event->scope, PMCTL_SCOPE_THREAD);
	assert_int_equal(event->mode, MODE_ALL);
	assert_unsupported(resolved(*state, "MAX_CPU_CLOCK"), NOTE(NO_EVENT), "mperf");
}

static void test_boxes_named_by_address_or_by_place_add_up(void **state)
{
	static const char files[] = "type=9 cpumask=0 format/event=config:0-7 events/reads=event=1";

	fake_x86(*state, &(struct fake_x86){ .cores = 2 });
	fake_pmu(*state, "dmc620_10008c000", files);
	fake_pmu(*state, "dmc620_10008c400", files);
	fake_pmu(*state, "mac_iod0_mac1_ch0", files);
	fake_pmu(*state, "mac_iod1_mac0_ch1", files);
	assert_instances(resolved(*state, "reads"),
			 "dmc620_10008c000:1@0[0-1] dmc620_10008c400:1@0[0-1]");
	assert_instances(resolved(*state, "mac_iod_mac_ch/reads/"),
			 "mac_iod0_mac1_ch0:1@0[0-1] mac_iod1_mac0_ch1:1@0[0-1]");
	assert_instances(resolved(*state, "mac_iod1_mac0_ch1/reads/"),
			 "mac_iod1_mac0_ch1:1@0[0-1]");
}

static void test_an_hbm_label_never_counts_ddr(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0x8f, .cores = 2 });
	assert_unsupported(resolved(*state, "CAS_COUNT_RD"), NOTE(NO_PMU), "modprobe intel_uncore");
	fake_imc(*state, 0, "0");
	fake_tree_reopen(*state);
	assert_unsupported(resolved_with(*state, "CAS_COUNT_RD", "HBM0C0"), NOTE(NO_PMU),
			   "uncore_hbm");
	fake_pmu(*state, "uncore_hbm_0",
		 "type=9 cpumask=0 format/event=config:0-7 format/umask=config:8-15");
	fake_tree_reopen(*state);
	assert_instances(resolved_with(*state, "CAS_COUNT_RD", "HBM0C0"),
			 "uncore_hbm_0:cf05@0[0-1]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CATALOG_TEST(test_a_name_without_a_box_number_sums_the_boxes),
		CATALOG_TEST(test_only_an_alias_is_scaled),
		CATALOG_TEST(test_a_label_selects_one_box_despite_holes),
		CATALOG_TEST(test_boxes_numbered_across_sockets_belong_to_their_own),
		CATALOG_TEST(test_fields_of_several_ranges_and_caches_as_domains),
		CATALOG_TEST(test_scope_comes_from_the_pmu_and_not_the_model),
		CATALOG_TEST(test_a_package_keeps_its_id_when_the_other_is_offline),
		CATALOG_TEST(test_a_package_may_have_any_id),
		CATALOG_TEST(test_subchannels_add_up),
		CATALOG_TEST(test_an_alias_may_leave_a_field_open),
		CATALOG_TEST(test_a_pmu_without_cpumask_follows_the_thread),
		CATALOG_TEST(test_boxes_named_by_address_or_by_place_add_up),
		CATALOG_TEST(test_an_hbm_label_never_counts_ddr),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
