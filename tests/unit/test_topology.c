// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>

#include <cmocka.h>

#include "cpu_lists.h"
#include "fake_tree.h"
#include "lib/topology/topology.h"
#include "lib/base/sysfs.h"

static const struct topology *load(struct fake_tree *tree)
{
	const struct topology *topology;

	assert_int_equal(topology_get(&fake_tree_reopen(tree)->host, &topology), 0);
	return topology;
}

static struct pmctl_topology *describe(struct fake_tree *tree)
{
	struct pmctl_topology *topology;

	assert_int_equal(pmctl_topology_read(fake_tree_reopen(tree), &topology), 0);
	return topology;
}

static void assert_domain(const struct topology *topology, enum pmctl_scope scope, int32_t id,
			  const char *list)
{
	struct cpumask cpus;

	topology_domain_cpus(topology, scope, id, &cpus);
	assert_mask(&cpus, list);
}

static void assert_cmgs(const struct topology *topology, const char *const lists[4])
{
	assert_true(topology->a64fx);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CMG), 4);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_PACKAGE), 1);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_DIE), 1);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_L3), 0);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CORE),
			 cpumask_count(&topology->online));
	for (int32_t cmg = 0; cmg < 4; cmg++)
		assert_domain(topology, PMCTL_SCOPE_CMG, cmg, lists[cmg]);
}

static void a64fx_is_one_chip_whatever_firmware_says(void **state)
{
	static const enum fake_a64fx shapes[] = { FAKE_FX700, FAKE_FX700_CLUSTERS,
						  FAKE_FX700_FLAT };

	for (size_t i = 0; i < ARRAY_SIZE(shapes); i++) {
		const struct topology *topology;

		fake_a64fx(*state, shapes[i]);
		topology = load(*state);
		assert_cmgs(topology, (const char *[]){ "0-11", "12-23", "24-35", "36-47" });
		assert_mask(&topology->assistant, "");
		assert_string_equal(topology->identity.name, "Fujitsu A64FX");
	}
}

static void a64fx_caches_come_from_the_table_and_say_so(void **state)
{
	struct pmctl_topology *topology;
	const struct pmctl_cache *l2;

	fake_a64fx(*state, FAKE_FX700);
	topology = describe(*state);
	assert_int_equal(topology->cache_count, 3);
	assert_int_equal(topology->caches[0]->size, 64 << 10);
	assert_int_equal(topology->caches[0]->instances, 48);
	l2 = topology->caches[2];
	assert_true(l2->built_in);
	assert_int_equal(l2->level, 2);
	assert_int_equal(l2->size, 8 << 20);
	assert_int_equal(l2->line_size, 256);
	assert_int_equal(l2->instances, 4);
	pmctl_topology_free(topology);
}

static void small_a64fx_keeps_its_sparse_core_ids(void **state)
{
	static const int32_t ids[] = { 0, 1, 6, 7, 8, 10 };
	struct pmctl_topology *topology;

	fake_a64fx(*state, FAKE_A64FX_24);
	assert_cmgs(load(*state), (const char *[]){ "0-5", "6-11", "12-17", "18-23" });
	topology = describe(*state);
	assert_int_equal(topology->cpu_count, 24);
	for (int32_t cpu = 0; cpu < 12; cpu++) {
		assert_int_equal(topology->cpus[cpu]->firmware_core, ids[cpu % 6]);
		assert_int_equal(topology->cpus[cpu]->firmware_package, cpu / 6);
		assert_int_equal(topology->cpus[cpu]->core, cpu);
	}
	pmctl_topology_free(topology);
}

static void assistant_cores_join_the_four_cmgs(void **state)
{
	const struct topology *topology;

	fake_a64fx(*state, FAKE_FUGAKU);
	fake_allow(*state, "12-59");
	topology = load(*state);
	assert_cmgs(topology, (const char *[]){ "0,12-23", "1,24-35", "36-47", "48-59" });
	assert_int_equal(cpumask_count(&topology->online), 50);
	assert_int_equal(cpumask_count(&topology->allowed), 48);
	assert_int_equal(topology_node_count(topology), 8);
	assert_mask(&topology->assistant, "0-1");

	fake_a64fx(*state, FAKE_FX1000);
	topology = load(*state);
	assert_cmgs(topology, (const char *[]){ "0,12-23", "1,24-35", "2,36-47", "3,48-59" });
	assert_mask(&topology->assistant, "0-3");
	assert_int_equal(topology->cpu_limit, 60);
	assert_int_equal(topology_domain(topology, PMCTL_SCOPE_CMG, 7), -1);
}

static void cmgs_keep_their_ids_when_one_is_offline(void **state)
{
	const struct topology *topology;

	fake_a64fx(*state, FAKE_FX700);
	fake_offline(*state, "0-12,47");
	topology = load(*state);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CMG), 3);
	assert_domain(topology, PMCTL_SCOPE_CMG, 0, "");
	assert_domain(topology, PMCTL_SCOPE_CMG, 1, "13-23");
	assert_domain(topology, PMCTL_SCOPE_CMG, 3, "36-46");
	assert_int_equal(cpumask_count(&topology->present), 48);
}

static void without_numa_a_cmg_is_right_or_unknown(void **state)
{
	const struct topology *topology;

	fake_a64fx(*state, FAKE_FX700);
	fake_remove(*state, SYS_NODE);
	assert_cmgs(load(*state), (const char *[]){ "0-11", "12-23", "24-35", "36-47" });

	fake_a64fx(*state, FAKE_FUGAKU);
	fake_remove(*state, SYS_NODE);
	topology = load(*state);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CMG), 0);
	assert_int_equal(topology_node_count(topology), 1);
}

static void x86_domains_have_ids_unique_on_the_host(void **state)
{
	const struct topology *topology;

	fake_x86(*state, &(struct fake_x86){ .vendor = "AuthenticAMD",
					     .family = 25,
					     .model = 17,
					     .packages = 2,
					     .cores = 8,
					     .threads = 2,
					     .dies = 2,
					     .l3s = 4 });
	topology = load(*state);
	assert_int_equal(topology->identity.vendor, VENDOR_AMD);
	assert_int_equal(topology->identity.family, 25);
	assert_int_equal(topology->identity.model, 17);
	assert_string_equal(topology->identity.name, "Made-up x86");
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CORE), 16);
	assert_int_equal(topology_domain_count(topology, PMCTL_SCOPE_CMG), 0);
	assert_domain(topology, PMCTL_SCOPE_CORE, 9, "9,25");
	assert_domain(topology, PMCTL_SCOPE_L3, 5, "10-11,26-27");
	assert_domain(topology, PMCTL_SCOPE_DIE, 2, "8-11,24-27");
	assert_domain(topology, PMCTL_SCOPE_PACKAGE, 1, "8-15,24-31");
	assert_domain(topology, PMCTL_SCOPE_SYSTEM, 0, "0-31");
}

static void cpu_0_and_node_0_may_be_offline(void **state)
{
	const struct topology *topology;

	fake_x86(*state, &(struct fake_x86){ .packages = 2, .cores = 12 });
	fake_offline(*state, "0-3,21-23");
	fake_write(*state, "1", SYS_NODE "/online");
	topology = load(*state);
	assert_mask(&topology->online, "4-20");
	assert_mask(&topology->nodes, "1");
	assert_domain(topology, PMCTL_SCOPE_PACKAGE, 0, "4-11");
	assert_domain(topology, PMCTL_SCOPE_L3, 1, "12-20");
	assert_int_equal(topology->cpus[4].node, -1);
	assert_int_equal(topology_domain(topology, PMCTL_SCOPE_PACKAGE, 0), -1);
}

static void package_keeps_its_id_when_the_other_is_offline(void **state)
{
	const struct topology *topology;

	fake_x86(*state, &(struct fake_x86){ .packages = 2, .cores = 2 });
	fake_offline(*state, "0-1");
	topology = load(*state);
	assert_domain(topology, PMCTL_SCOPE_PACKAGE, 1, "2-3");
	assert_domain(topology, PMCTL_SCOPE_DIE, 1, "2-3");
	assert_domain(topology, PMCTL_SCOPE_L3, 1, "2-3");
}

static void nodes_may_have_holes_and_no_cpus(void **state)
{
	struct pmctl_topology *topology;

	fake_x86(*state, &(struct fake_x86){ .cores = 2 });
	fake_write(*state, "0,250", SYS_NODE "/online");
	fake_write(*state, "", SYS_NODE "/node250/cpulist");
	fake_write(*state, "\nNode 250 MemTotal:       15728640 kB", SYS_NODE "/node250/meminfo");
	fake_write(*state, "80 10", SYS_NODE "/node250/distance");
	topology = describe(*state);
	assert_int_equal(topology->node_count, 2);
	assert_int_equal(topology->nodes[1]->id, 250);
	assert_int_equal(topology->nodes[1]->memory, INT64_C(15) << 30);
	assert_memory_equal(topology->nodes[1]->distances, ((uint8_t[]){ 80, 10 }), 2);
	/* Node 0's row was written for one node. */
	assert_null(topology->nodes[0]->distances);
	pmctl_topology_free(topology);
}

static void what_sysfs_does_not_say_is_unknown(void **state)
{
	struct pmctl_topology *topology;
	const struct pmctl_cpu *cpu;

	fake_write(*state, "0-1", SYS_CPU "/online");
	fake_write(*state, "-1", SYS_CPU "/cpu0/topology/physical_package_id");
	fake_write(*state, "1", SYS_CPU "/cpu0/cache/index0/level");
	fake_write(*state, "0", SYS_CPU "/cpu0/cache/index0/shared_cpu_list");
	topology = describe(*state);
	cpu = topology->cpus[0];
	assert_int_equal(cpu->package, -1);
	assert_int_equal(cpu->die, -1);
	assert_int_equal(cpu->l3, -1);
	assert_int_equal(cpu->firmware_cluster, -1);
	assert_int_equal(cpu->firmware_core, -1);
	assert_int_equal(topology->nodes[0]->memory, -1);
	assert_int_equal(topology->caches[0]->size, -1);
	assert_int_equal(topology->caches[0]->line_size, -1);
	pmctl_topology_free(topology);
}

static void caches_are_counted_by_kind(void **state)
{
	struct pmctl_topology *topology;

	fake_x86(*state, &(struct fake_x86){ .cores = 3, .threads = 2 });
	fake_write(*state, "2048K", SYS_CPU "/cpu2/cache/index2/size");
	topology = describe(*state);
	assert_int_equal(topology->cache_count, 5);
	assert_string_equal(topology->caches[0]->type, "data");
	assert_int_equal(topology->caches[2]->size, 1280 << 10);
	assert_int_equal(topology->caches[2]->instances, 2);
	assert_int_equal(topology->caches[3]->size, 2 << 20);
	assert_int_equal(topology->caches[3]->instances, 1);
	assert_false(topology->caches[4]->built_in);
	pmctl_topology_free(topology);
}

static void cache_siblings_may_be_a_hex_map(void **state)
{
	fake_write(*state, "0,32-33", SYS_CPU "/online");
	fake_write(*state, "3", SYS_CPU "/cpu0/cache/index0/level");
	fake_write(*state, "0002,00000001", SYS_CPU "/cpu0/cache/index0/shared_cpu_map");
	assert_domain(load(*state), PMCTL_SCOPE_L3, 0, "0,33");
}

static void missing_sysfs_is_named(void **state)
{
	const struct fake_tree *tree = *state;
	const struct topology *topology;

	assert_int_equal(topology_get(&tree->ctx->host, &topology), -ENOENT);
	assert_non_null(strstr(pmctl_error(tree->ctx), SYS_CPU "/online"));
}

static void pinned_thread_sees_this_machine_and_stays_pinned(void **state)
{
	const struct topology *unpinned, *pinned;
	struct cpumask original, after;
	struct cpumask one = { 0 };
	struct pmctl *first, *second;

	(void)state;
	assert_int_equal(pmctl_open(&first), 0);
	assert_int_equal(pmctl_open(&second), 0);
	assert_int_equal(topology_get(&first->host, &unpinned), 0);
	assert_int_equal(cpumask_get_affinity(&original), 0);
	cpumask_add(&one, cpumask_first(&original));
	assert_int_equal(cpumask_set_affinity(&one), 0);
	assert_int_equal(topology_get(&second->host, &pinned), 0);
	assert_int_equal(cpumask_get_affinity(&after), 0);
	assert_int_equal(cpumask_set_affinity(&original), 0);

	assert_memory_equal(&after, &one, sizeof(one));
	assert_memory_equal(&pinned->allowed, &unpinned->allowed, sizeof(one));
	assert_int_equal(pinned->cpu_limit, unpinned->cpu_limit);
	assert_memory_equal(pinned->cpus, unpinned->cpus,
			    pinned->cpu_limit * sizeof(*pinned->cpus));
	pmctl_close(first);
	pmctl_close(second);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(a64fx_is_one_chip_whatever_firmware_says),
		TREE_TEST(a64fx_caches_come_from_the_table_and_say_so),
		TREE_TEST(small_a64fx_keeps_its_sparse_core_ids),
		TREE_TEST(assistant_cores_join_the_four_cmgs),
		TREE_TEST(cmgs_keep_their_ids_when_one_is_offline),
		TREE_TEST(without_numa_a_cmg_is_right_or_unknown),
		TREE_TEST(x86_domains_have_ids_unique_on_the_host),
		TREE_TEST(cpu_0_and_node_0_may_be_offline),
		TREE_TEST(package_keeps_its_id_when_the_other_is_offline),
		TREE_TEST(nodes_may_have_holes_and_no_cpus),
		TREE_TEST(what_sysfs_does_not_say_is_unknown),
		TREE_TEST(caches_are_counted_by_kind),
		TREE_TEST(cache_siblings_may_be_a_hex_map),
		TREE_TEST(missing_sysfs_is_named),
		cmocka_unit_test(pinned_thread_sees_this_machine_and_stays_pinned),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
