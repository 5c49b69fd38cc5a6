// SPDX-License-Identifier: MIT
/* RAPL: the power PMUs, and when powercap stands in for them. */
#include <string.h>

#include "fake_pmus.h"
#include "lib/plan/plan.h"

#define POWERCAP "/sys/class/powercap"

static void fake_power(struct fake_tree *tree)
{
	fake_pmu(tree, "power",
		 "type=9 cpumask=0,4 format/event=config:0-7 events/energy-psys=event=0x05 "
		 "events/energy-pkg=event=0x02 events/energy-pkg.unit=Joules "
		 "events/energy-pkg.scale=2.3283064365386962890625e-10");
}

static void fake_zone(struct fake_tree *tree, const char *zone, const char *name)
{
	fake_write(tree, name, POWERCAP "/%s/name", zone);
	fake_write(tree, "1000", POWERCAP "/%s/energy_uj", zone);
	fake_write(tree, "262143328850", POWERCAP "/%s/max_energy_range_uj", zone);
}

static void assert_zone(const struct pmu_instance *instance, const char *file)
{
	assert_string_equal(strstr(instance->encoding.path, POWERCAP) + strlen(POWERCAP), file);
	assert_int_equal(instance->encoding.range, 262143328850);
}

static void test_every_name_gives_joules_once_per_package(void **state)
{
	static const char *const names[] = {
		"PWR_PKG_ENERGY",    "rapl_pkg_energy",	  "energy-pkg",
		"power/energy-pkg/", "power/event=0x02/",
	};

	fake_icelake(*state);
	fake_power(*state);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct event *event = resolved(*state, names[i]);

		assert_instances(event, "power:2@0[0-3] power:2@1[4-7]");
		assert_string_equal(event->unit, "J");
		assert_true(event->scale * 0x1p32 == 1);
		assert_int_equal(event->scope, PMCTL_SCOPE_PACKAGE);
		assert_int_equal(event->mode, MODE_ALL);
	}
	assert_unsupported(resolved(*state, "PWR_DRAM_ENERGY"), NOTE(NO_ENERGY), "energy-ram");
}

static void test_the_platform_counts_once(void **state)
{
	fake_icelake(*state);
	fake_power(*state);
	assert_instances(resolved(*state, "PWR_PLATFORM_ENERGY"), "power:5@0[0-7]");
	assert_int_equal(resolved(*state, "power/event=5/")->scope, PMCTL_SCOPE_SYSTEM);
}

static void test_energy_is_known_where_there_is_none(void **state)
{
	fake_fx700(*state);
	assert_unsupported(resolved(*state, "PWR_PKG_ENERGY"), NOTE(NO_ENERGY), "powercap");
	assert_unsupported(resolved(*state, "power/energy-ram/"), NOTE(NO_ENERGY), "powercap");
	assert_unsupported(resolved(*state, "power/event=2/"), NOTE(NO_ENERGY), "no PMU");
	assert_unsupported(resolved(*state, "RAPL_CORE_ENERGY"), NOTE(NO_ENERGY), "power_core");
}

static void test_a_package_that_is_exposed_twice_counts_once(void **state)
{
	const struct event *event;

	fake_icelake(*state);
	fake_write(*state, "1", POWERCAP "/intel-rapl/enabled");
	fake_zone(*state, "intel-rapl-mmio:0", "package-0");
	fake_zone(*state, "intel-rapl:0", "package-0");
	fake_zone(*state, "intel-rapl:0:0", "core");
	fake_zone(*state, "intel-rapl:0:1", "dram");
	fake_zone(*state, "intel-rapl:1", "psys");
	fake_zone(*state, "intel-rapl:2", "package-1");
	fake_zone(*state, "intel-rapl:2:0", "dram");

	event = resolved(*state, "PWR_PKG_ENERGY");
	assert_instances(event, "powercap:0@0[0-3] powercap:0@1[4-7]");
	assert_zone(&event->instances[0], "/intel-rapl:0/energy_uj");
	assert_zone(&event->instances[1], "/intel-rapl:2/energy_uj");
	assert_true(event->scale == 1e-6);
	assert_string_equal(event->unit, "J");

	event = resolved(*state, "PWR_DRAM_ENERGY");
	assert_instances(event, "powercap:0@0[0-3] powercap:0@1[4-7]");
	assert_zone(&event->instances[1], "/intel-rapl:2:0/energy_uj");
	assert_instances(resolved(*state, "PWR_PP0_ENERGY"), "powercap:0@0[0-3]");
	assert_instances(resolved(*state, "PWR_PLATFORM_ENERGY"), "powercap:0@0[0-7]");
	assert_int_equal(resolved(*state, "PWR_PLATFORM_ENERGY")->scope, PMCTL_SCOPE_SYSTEM);
}

static void test_zones_of_dies(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .family = 6,
					     .model = 0x55,
					     .packages = 2,
					     .cores = 4,
					     .dies = 2 });
	fake_zone(*state, "intel-rapl:0", "package-0-die-1");
	fake_zone(*state, "intel-rapl:1", "package-1-die-1");
	assert_instances(resolved(*state, "PWR_PKG_ENERGY"), "powercap:0@1[2-3] powercap:0@3[6-7]");
	assert_int_equal(resolved(*state, "PWR_PKG_ENERGY")->scope, PMCTL_SCOPE_DIE);
}

static void test_powercap_stands_in_for_a_denied_pmu_if_it_can_be_read(void **state)
{
	struct fake_tree *tree = *state;
	struct event event;

	fake_icelake(*state);
	fake_power(*state);
	fake_zone(*state, "intel-rapl:0", "package-0");
	assert_int_equal(event_resolve(&tree->ctx->catalog, "energy-pkg", NULL, DEVICES_FOUND,
				       &event),
			 0);
	assert_int_equal(event.instances[0].kind, INSTANCE_UNCORE);
	assert_non_null(event.fallback);
	event_use_fallback(&event);
	assert_ptr_equal(event.instances[0].backend, &powercap_backend);
	assert_true(event.scale == 1e-6);
	event_release(&event);
	fake_remove(*state, POWERCAP "/intel-rapl:0/energy_uj");
	assert_null(resolved(*state, "energy-pkg")->fallback);
}

static void test_amd_cores_come_from_their_own_pmu_only(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .vendor = "AuthenticAMD",
					     .family = 0x19,
					     .cores = 2,
					     .threads = 2 });
	fake_zone(*state, "intel-rapl:0", "package-0");
	fake_zone(*state, "intel-rapl:0:0", "core");
	fake_pmu(*state, "power_core",
		 "type=9 cpumask=0-1 format/event=config:0-7 events/energy-core=event=0x01");
	assert_instances(resolved(*state, "RAPL_CORE_ENERGY"),
			 "power_core:1@0[0,2] power_core:1@1[1,3]");
	assert_int_equal(resolved(*state, "RAPL_CORE_ENERGY")->scope, PMCTL_SCOPE_CORE);
	assert_int_equal(resolved(*state, "PWR_PP0_ENERGY")->instance_count, 0);
}

static void test_amds_package_counter_counts_once_whatever_its_cpumask(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .vendor = "AuthenticAMD",
					     .family = 0x19,
					     .packages = 2,
					     .cores = 4,
					     .dies = 2 });
	fake_power(*state);
	fake_pmu(*state, "power", "cpumask=0,2,4,6");
	assert_instances(resolved(*state, "PWR_PKG_ENERGY"), "power:2@0[0-3] power:2@1[4-7]");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CATALOG_TEST(test_every_name_gives_joules_once_per_package),
		CATALOG_TEST(test_the_platform_counts_once),
		CATALOG_TEST(test_energy_is_known_where_there_is_none),
		CATALOG_TEST(test_a_package_that_is_exposed_twice_counts_once),
		CATALOG_TEST(test_zones_of_dies),
		CATALOG_TEST(test_powercap_stands_in_for_a_denied_pmu_if_it_can_be_read),
		CATALOG_TEST(test_amd_cores_come_from_their_own_pmu_only),
		CATALOG_TEST(test_amds_package_counter_counts_once_whatever_its_cpumask),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
