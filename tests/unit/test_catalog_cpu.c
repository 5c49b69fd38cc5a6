// SPDX-License-Identifier: MIT
/* CPU models, and the names of core and software events. */
#include <errno.h>
#include <linux/perf_event.h>
#include <stdlib.h>
#include <string.h>

#include "fake_pmus.h"
#include "shared/a64fx.h"
#include "lib/api/context.h"
#include "lib/plan/slots.h"
#include "lib/event/resolve.h"

static void assert_model(struct fake_tree *tree, const char *name)
{
	assert_int_equal(catalog_load_model(&tree->ctx->catalog), 0);
	assert_string_equal(tree->ctx->catalog.model->name, name);
}

static void test_identity_chooses_the_model(void **state)
{
	static const struct {
		const char *vendor;
		uint32_t family, model;
		const char *name;
	} cpus[] = {
		{ "GenuineIntel", 6, 0x55, "skylake-sp" },
		{ "GenuineIntel", 6, 0x6c, "icelake-sp" },
		{ "GenuineIntel", 6, 0xcf, "sapphire-rapids" },
		{ "GenuineIntel", 6, 0xad, "granite-rapids" },
		{ "GenuineIntel", 6, 0x97, "alderlake" },
		{ "GenuineIntel", 6, 0x3f, "generic" },
		{ "AuthenticAMD", 0x19, 0x30, "zen3" },
		{ "AuthenticAMD", 0x17, 0x08, "generic" },
		{ "AuthenticAMD", 0x17, 0x31, "zen2" },
		{ "AuthenticAMD", 0x19, 0x01, "zen3" },
		{ "AuthenticAMD", 0x19, 0x11, "zen4" },
		{ "AuthenticAMD", 0x19, 0x50, "zen3" },
		{ "AuthenticAMD", 0x1a, 0x02, "zen5" },
		{ "AuthenticAMD", 0x1a, 0x50, "generic" },
		{ "CentaurHauls", 6, 0x55, "generic" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cpus); i++) {
		fake_x86(*state, &(struct fake_x86){ .vendor = cpus[i].vendor,
						     .family = cpus[i].family,
						     .model = cpus[i].model });
		fake_tree_reopen(*state);
		assert_model(*state, cpus[i].name);
		assert_non_null(resolved(*state, "cycles"));
	}
}

static void test_another_cpu_is_chosen_by_any_of_its_names(void **state)
{
	static const char *const names[][2] = {
		{ "A64FX", "a64fx" },	     { "arm64fx", "a64fx" },
		{ "icelake", "icelake-sp" }, { "ICX", "icelake-sp" },
		{ "zen-4", "zen4" },	     { "SapphireRapids", "sapphire-rapids" },
	};
	struct fake_tree *tree = *state;

	fake_icelake(tree);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		assert_int_equal(pmctl_set_cpu(fake_tree_reopen(tree), names[i][0]), 0);
		assert_model(tree, names[i][1]);
	}
	assert_int_equal(pmctl_set_cpu(tree->ctx, "zen2"), -EBUSY);
	assert_int_equal(pmctl_set_cpu(fake_tree_reopen(tree), "vax"), -EINVAL);
	assert_non_null(strstr(pmctl_error(tree->ctx), "a64fx, monaka"));

	assert_int_equal(pmctl_set_cpu(tree->ctx, "a64fx"), 0);
	assert_true(resolved(tree, "EA_L2")->scale == 32);
	assert_instances(resolved(tree, "EA_L2"), "cpu:3e0@-1[]");
	assert_int_equal(pmctl_set_cpu(fake_tree_reopen(tree), "a64fx-24"), 0);
	assert_true(resolved(tree, "EA_L2")->scale == 36);
}

static void test_a64fx_table_agrees_with_the_module(void **state)
{
	struct fake_tree *tree = *state;
	uint32_t events = 0, shared = 0;

	fake_fx700(tree);
	resolved(tree, "cycles");
	for (uint32_t i = 0; i < tree->ctx->catalog.table->count; i++) {
		const struct table_row *row = &tree->ctx->catalog.table->rows[i];
		const struct event *event;
		uint64_t code;

		if (strcmp(row->pmu, "cpu"))
			continue;
		event = resolved(tree, row->name);
		code = event->instances[0].encoding.config[0];
		assert_int_equal(event->scope == PMCTL_SCOPE_CMG, a64fx_is_cmg_event(code));
		assert_int_equal(event->unit[0] ? event->scale : 0, a64fx_nanojoules(code, 48));
		events++;
		shared += event->scope == PMCTL_SCOPE_CMG;
	}
	assert_int_equal(events, 183);
	assert_int_equal(shared, 18);
}

static void assert_nanojoules(struct fake_tree *tree, uint32_t core, uint32_t l2)
{
	fake_tree_reopen(tree);
	assert_int_equal(resolved(tree, "EA_CORE")->scale, core);
	assert_int_equal(resolved(tree, "EA_L2")->scale, l2);
	assert_int_equal(resolved(tree, "r3e0")->scale, l2);
	assert_int_equal(resolved(tree, "EA_MEMORY")->scale, 256);
	assert_string_equal(resolved(tree, "EA_MEMORY")->unit, "nJ");
}

static void test_energy_units_follow_the_part_and_not_the_job(void **state)
{
	struct fake_tree *tree = *state;
	struct event event;

	fake_fx700(tree);
	assert_nanojoules(tree, 8, 32);
	fake_allow(tree, "0-23");
	fake_offline(tree, "24-47");
	assert_nanojoules(tree, 8, 32);
	setenv("PMCTL_A64FX_CORES", "24", 1);
	assert_nanojoules(tree, 9, 36);
	setenv("PMCTL_A64FX_CORES", "12", 1);
	assert_int_equal(event_resolve(&fake_tree_reopen(tree)->catalog, "EA_L2", NULL,
				       DEVICES_FOUND, &event),
			 -EINVAL);
	unsetenv("PMCTL_A64FX_CORES");
	fake_a64fx(tree, FAKE_A64FX_24);
	assert_nanojoules(tree, 9, 36);
}

static void test_a_cmg_code_has_that_scope_however_it_is_written(void **state)
{
	static const char *const names[] = {
		"ea_l2",
		"r3e0",
		"R03E0",
		"r0x3e0",
		"armv8_pmuv3_0/event=0x3e0/",
		"armv8_pmuv3/event=992/",
		"armv8_pmuv3_0/config=0x3e0/",
		"cpu/r3e0/",
		"CPU/Event=0x3E0, name=l2/",
		"CPU_CYCLES:CONFIG=0x3e0",
	};

	fake_fx700(*state);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++) {
		const struct event *event = resolved(*state, names[i]);

		assert_instances(event, "armv8_pmuv3_0:3e0@-1[0-47]");
		assert_int_equal(event->scope, PMCTL_SCOPE_CMG);
		assert_int_equal(event->mode, MODE_ALL);
		assert_int_equal(event->notes, NOTE(NO_TOFU));
		assert_int_equal(event->instances[0].slots, 1);
		assert_true(event->scale == 32);
	}
	assert_int_equal(resolved(*state, "r300")->scope, PMCTL_SCOPE_THREAD);
	assert_true(resolved(*state, "r1e0")->counts_when_idle);
	assert_string_equal(resolved(*state, "EA_L2:CONFIG=0x300")->unit, "");
	assert_int_equal(resolved(*state, "cpu/event=8,long/")->instances[0].slots, 2);
	assert_refused(*state, "r103e0", EINVAL, "16 bits");
	assert_refused(*state, "cpu/config=0x103e0/", EINVAL, "16 bits");
	assert_refused(*state, "cpu/event=0x103e0/", EINVAL, "does not fit");
}

static void test_the_pmu_may_have_the_name_that_a_device_tree_gives(void **state)
{
	fake_a64fx(*state, FAKE_FX700);
	fake_pmu(*state, "armv8_pmuv3", "type=6 cpus=0-47 format/event=config:0-15");
	assert_instances(resolved(*state, "INST_RETIRED"), "armv8_pmuv3:8@-1[0-47]");
	assert_instances(resolved(*state, "armv8_pmuv3_0/event=8/"), "armv8_pmuv3:8@-1[0-47]");
	assert_unsupported(resolved(*state, "armv8_pmuv3_1/event=8/"), NOTE(NO_PMU),
			   "the cores' is armv8_pmuv3");
}

static void test_branches_has_a_code_that_the_a64fx_counts(void **state)
{
	fake_fx700(*state);
	assert_instances(resolved(*state, "branches"), "armv8_pmuv3_0:12@-1[0-47]");
	assert_instances(resolved(*state, "cycles"), "hardware:0@-1[0-47]");
}

static void test_names_come_back_in_the_catalogs_spelling(void **state)
{
	static const char *const names[][2] = {
		{ "instr_retired_any", "INSTR_RETIRED_ANY" },
		{ "inst_retired.any", "INST_RETIRED.ANY" },
		{ "L1D.Replacement:K", "L1D_REPLACEMENT:k" },
		{ "l1d:replacement:ku", "L1D_REPLACEMENT:uk" },
		{ "CPU-Cycles", "cpu-cycles" },
		{ "MEM-LOADS", "mem-loads" },
		{ "cpu/event=0xc0/u", "cpu/event=0xc0/:u" },
		{ "cpu/event=0xc0,name=mine/", "mine" },
		{ "L1D_REPLACEMENT:PMC0:edgedetect", "L1D_REPLACEMENT:EDGEDETECT" },
	};

	fake_icelake(*state);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_string_equal(resolved(*state, names[i][0])->name, names[i][1]);
}

static void test_modes(void **state)
{
	fake_fx700(*state);
	assert_int_equal(resolved(*state, "INST_RETIRED")->mode, MODE_USER);
	assert_int_equal(resolved(*state, "cycles")->mode, MODE_USER);
	assert_int_equal(resolved(*state, "cycles:k")->mode, MODE_KERNEL);
	assert_int_equal(resolved(*state, "r8:uk")->mode, MODE_USER_KERNEL);
	assert_int_equal(resolved(*state, "cpu/event=8/k")->mode, MODE_KERNEL);
	assert_int_equal(resolved_with(*state, "cycles", "PMC0:KERNEL")->mode, MODE_USER_KERNEL);
	assert_int_equal(resolved(*state, "EA_CORE")->mode, MODE_ALL);
	assert_int_equal(resolved(*state, "page-faults")->mode, MODE_ALL);
	assert_int_equal(resolved(*state, "page-faults:u")->mode, MODE_USER);
	assert_int_equal(resolved(*state, "context-switches")->mode, MODE_USER_KERNEL);
	assert_int_equal(resolved(*state, "software/config=3/")->mode, MODE_USER_KERNEL);
	assert_string_equal(resolved(*state, "software/config=1/")->unit, "ns");
}

static void test_x86_fields_land_in_their_bits(void **state)
{
	fake_icelake(*state);
	assert_instances(resolved(*state, "CYCLE_ACTIVITY.STALLS_L1D_MISS"), "cpu:c000ca3@-1[0-7]");
	assert_instances(resolved(*state, "cpu/event=0xa3,umask=12,cmask=12,inv/"),
			 "cpu:c800ca3@-1[0-7]");
	assert_int_equal(resolved(*state, "cpu/ldlat=9,mem-loads/")
				 ->instances[0]
				 .encoding.config[1],
			 9);
	assert_int_equal(pmctl_set_cpu(fake_tree_reopen(*state), "zen4"), 0);
	assert_instances(resolved(*state, "CPU_CLOCKS_UNHALTED_P0"), "cpu:100000120@-1[]");
	assert_int_equal(resolved(*state, "RETIRED_SSE_AVX_FLOPS_ALL")->instances[0].slots, 2);
	assert_int_equal(resolved(*state, "r1f03")->instances[0].slots, 2);
}

static void test_counter_options_are_applied_or_refused(void **state)
{
	struct event event;

	fake_icelake(*state);
	assert_instances(resolved_with(*state, "UOPS_ISSUED_ANY", "PMC3:EDGEDETECT:THRESHOLD=0x2"),
			 "cpu:204010e@-1[0-7]");
	assert_unsupported(resolved_with(*state, "UOPS_ISSUED_ANY", "PMC0:ANYTHREAD"),
			   NOTE(NO_EVENT), "ANYTHREAD");
	assert_unsupported(resolved_with(*state, "UOPS_ISSUED_ANY", "PMC0:MATCH0=0x81"),
			   NOTE(NO_EVENT), "MATCH0");
	assert_unsupported(resolved_with(*state, "UOPS_ISSUED_ANY", "PMC0:THRESHOLD=256"),
			   NOTE(NO_EVENT), "too large");
	assert_unsupported(resolved_with(*state, "page-faults", "X:INVERT"), NOTE(NO_EVENT),
			   "INVERT");
	assert_int_equal(event_resolve(&((struct fake_tree *)*state)->ctx->catalog, "cycles",
				       "PMC0:EDGEDETCT", DEVICES_FOUND, &event),
			 -EINVAL);
}

static bool fits(struct fake_tree *tree, const char *events)
{
	struct group *group;
	bool result;

	assert_int_equal(group_from_events(&tree->ctx->catalog, events, &group), 0);
	result = slots_suffice(group);
	group_free(group);
	return result;
}

static void test_counters_are_as_many_as_the_chip_has(void **state)
{
	struct fake_x86 skylake = { .family = 6, .model = 0x55, .cores = 2 };

	fake_icelake(*state);
	assert_true(fits(*state, "r1,r2,r3,r4,r5,r6,r7,r8,rc0,cycles"));
	assert_false(fits(*state, "r1,r2,r3,r4,r5,r6,r7,r8,r9"));
	/* Loads by level can use only the first four. */
	assert_true(fits(*state, "r1d1,r2d1,r4d1,r8d1,r1"));
	assert_false(fits(*state, "r1d1,r2d1,r4d1,r8d1,r10d1"));

	for (skylake.threads = 1; skylake.threads <= 2; skylake.threads++) {
		fake_x86(*state, &skylake);
		fake_tree_reopen(*state);
		assert_int_equal(resolved(*state, "r1")->instances[0].counters,
				 8 / skylake.threads);
	}
}

static void test_each_kind_of_x86_core_is_an_instance(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0x97, .cores = 8 });
	fake_x86_core_pmu(*state, "cpu_core", 4);
	fake_x86_core_pmu(*state, "cpu_atom", 10);
	fake_pmu(*state, "cpu_core", "cpus=0-3");
	fake_pmu(*state, "cpu_atom", "cpus=4-7");
	assert_instances(resolved(*state, "instructions"),
			 "cpu_atom:c0@-1[4-7] cpu_core:c0@-1[0-3]");
	assert_instances(resolved(*state, "cycles"), "cpu_atom:3c@-1[4-7] cpu_core:3c@-1[0-3]");
	assert_instances(resolved(*state, "rc4"), "cpu_atom:c4@-1[4-7] cpu_core:c4@-1[0-3]");
	assert_instances(resolved(*state, "LLC-loads"),
			 "hw_cache:a00000002@-1[4-7] hw_cache:400000002@-1[0-3]");
	assert_instances(resolved(*state, "cpu_atom/instructions/"), "cpu_atom:c0@-1[4-7]");
}

static void test_each_kind_of_arm_core_is_an_instance(void **state)
{
	fake_fx700(*state);
	fake_write(*state, "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: 0xd03",
		   "/proc/cpuinfo");
	fake_remove(*state, PMU_DIRECTORY "/armv8_pmuv3_0");
	fake_pmu(*state, "armv8_cortex_a53",
		 "type=8 cpus=0-23 format/event=config:0-15 events/l2d_cache=event=0x0016");
	fake_pmu(*state, "armv8_cortex_a72",
		 "type=9 cpus=24-47 format/event=config:0-15 events/l2d_cache=event=0x0016");
	assert_instances(resolved(*state, "instructions"),
			 "armv8_cortex_a53:8@-1[0-23] armv8_cortex_a72:8@-1[24-47]");
	assert_instances(resolved(*state, "L2D_CACHE"),
			 "armv8_cortex_a53:16@-1[0-23] armv8_cortex_a72:16@-1[24-47]");
	assert_int_equal(resolved(*state, "r3e0")->scope, PMCTL_SCOPE_THREAD);
}

static void test_without_a_pmu_only_software_has_instances(void **state)
{
	static const char *const names[] = { "EA_L2", "cycles", "r3e0", "cpu/event=1/" };

	fake_a64fx(*state, FAKE_FX700);
	for (size_t i = 0; i < ARRAY_SIZE(names); i++)
		assert_unsupported(resolved(*state, names[i]), NOTE(NO_PMU), "no PMU");
	assert_int_equal(resolved(*state, "r3e0")->scope, PMCTL_SCOPE_CMG);
	assert_instances(resolved(*state, "page-faults"), "software:2@-1[0-47]");
	assert_string_equal(resolved(*state, "task-clock")->unit, "ns");
}

static void test_bad_names_are_explained(void **state)
{
	struct fake_tree *tree = *state;
	char long_name[2000] = "";

	fake_icelake(tree);
	assert_int_equal(pmctl_disable_components(tree->ctx, "pfm"), 0);
	assert_refused(tree, "page-fualts", ENOENT, "did you mean 'page-faults'");
	assert_refused(tree, "EA_MEMORY", ENOENT, "table for a64fx");
	assert_refused(tree, "r", ENOENT, "unknown event");
	assert_refused(tree, "r12345678123456781", ENOENT, "unknown event");
	assert_refused(tree, "", EINVAL, "empty");
	assert_refused(tree, "cycles:zz", EINVAL, "unknown modifier 'zz'");
	assert_refused(tree, "cycles:THRESHOLD", EINVAL, "needs a number");
	assert_refused(tree, "cpu/event=1", EINVAL, "PMU/TERMS/");
	assert_refused(tree, "cpu//", EINVAL, "PMU/TERMS/");
	assert_refused(tree, "/event=1/", EINVAL, "PMU/TERMS/");
	assert_refused(tree, "cpu/evnet=1/", EINVAL, "did you mean 'event'");
	assert_refused(tree, "cpu/event=c0/", EINVAL, "0x");
	assert_refused(tree, "cpu/event=-1/", EINVAL, "0x");
	assert_refused(tree, "cpu/event=0x1c0/", EINVAL, "does not fit");
	assert_refused(tree, "cpu/event=1/z", EINVAL, "unknown modifier");
	memset(long_name, 'x', sizeof(long_name) - 1);
	assert_refused(tree, long_name, EINVAL, "512 bytes");
}

static void fake_hybrid(struct fake_tree *tree, uint32_t model)
{
	fake_x86(tree, &(struct fake_x86){ .family = 6, .model = model, .cores = 8 });
	fake_x86_core_pmu(tree, "cpu_core", 4);
	fake_x86_core_pmu(tree, "cpu_atom", 10);
	fake_pmu(tree, "cpu_core", "cpus=0-3");
	fake_pmu(tree, "cpu_atom", "cpus=4-7");
}

static void test_each_kind_of_core_has_its_own_encoding(void **state)
{
	fake_hybrid(*state, 0xaa);
	assert_instances(resolved(*state, "ITLB_MISSES_WALK_COMPLETED"),
			 "cpu_atom:e85@-1[4-7] cpu_core:e11@-1[0-3]");
	assert_instances(resolved(*state, "MEM_UOPS_RETIRED_ALL_LOADS"),
			 "cpu_atom:81d0@-1[4-7] cpu_core:81d0@-1[0-3]");
	/* The same code means something else on an E-core. */
	assert_instances(resolved(*state, "FP_ARITH_INST_RETIRED_128B_PACKED_DOUBLE"),
			 "cpu_core:4c7@-1[0-3]");
	assert_instances(resolved(*state, "FP_FLOPS_RETIRED_DP"),
			 "cpu_atom:1c8@-1[4-7] cpu_core:ff0000c4@-1[0-3]");
}

static void test_a_hybrid_model_may_have_only_p_cores(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0x97, .cores = 4 });
	fake_x86_core_pmu(*state, "cpu", 4);
	assert_instances(resolved(*state, "TOPDOWN_RETIRING_ALL"), "cpu:2c2@-1[0-3]");
	assert_instances(resolved(*state, "E_CORE_SLOTS"), "cpu:ff0000c4@-1[0-3]");
}

static void fake_arm(struct fake_tree *tree, const char *part, int revision)
{
	char cpuinfo[128];

	snprintf(cpuinfo, sizeof(cpuinfo),
		 "processor\t: 0\nCPU implementer\t: 0x41\nCPU part\t: %s\nCPU revision\t: %d",
		 part, revision);
	fake_write(tree, cpuinfo, "/proc/cpuinfo");
	fake_tree_reopen(tree);
}

static void test_revision_and_pmus_choose_among_a_parts_rows(void **state)
{
	fake_fx700(*state);
	fake_arm(*state, "0xd49", 2);
	assert_non_null(strstr(resolved(*state, "RETIRING")->formula, "SLOT-CPU_CYCLES"));
	fake_arm(*state, "0xd49", 3);
	assert_null(strstr(resolved(*state, "RETIRING")->formula, "SLOT-CPU_CYCLES"));

	fake_arm(*state, "0xd4f", 0);
	assert_model(*state, "neoverse-v2");
	assert_unsupported(resolved(*state, "MC_REQUESTS"), NOTE(NO_PMU), "modprobe arm_cmn");
	assert_null(strstr(resolved(*state, "PWR_PKG_ENERGY")->detail, "rapl"));
	fake_write(*state, "jep106:036b:0241", "/sys/devices/soc0/soc_id");
	fake_tree_reopen(*state);
	assert_unsupported(resolved(*state, "CMEM_RD_DATA"), NOTE(NO_PMU), "nvidia_cspmu");
	fake_remove(*state, "/sys/devices/soc0");
	fake_pmu(*state, "nvidia_scf_pmu_0", "type=9");
	fake_tree_reopen(*state);
	assert_model(*state, "grace");
}

static void test_the_watchdog_and_fixed_counters_take_their_places(void **state)
{
	static const char *const four = "cycles,rc4,rc5,r1c7,r4c7";

	fake_x86(*state,
		 &(struct fake_x86){ .family = 6, .model = 0x55, .cores = 2, .threads = 2 });
	fake_x86_core_pmu(*state, "cpu", 4);
	assert_true(fits(*state, four));
	assert_false(fits(*state, "cycles,cycles:k,rc4,rc5,r1c7,r4c7"));
	assert_false(fits(*state, "ref-cycles,ref-cycles:k"));
	fake_write(*state, "1", "/proc/sys/kernel/nmi_watchdog");
	fake_tree_reopen(*state);
	assert_false(fits(*state, four));
	assert_true(fits(*state, "instructions,rc4,rc5,r1c7,r4c7"));
	assert_true(fits(*state, "cpu/event=0,umask=0x80/,rc4,rc5,r1c7,r4c7"));
}

static void test_perfs_event_strings_are_taken(void **state)
{
	static const char *const cases[][2] = {
		{ "cycles:ppp", "hardware:0@-1[0-7]" },
		{ "rc4:uDW", "cpu:c4@-1[0-7]" },
		{ "cpu/event=0xc4,period=1000,call-graph=fp/pp", "cpu:c4@-1[0-7]" },
		{ "branches/period=10/u", "hardware:4@-1[0-7]" },
		{ "cpu/LLC-loads/", "hw_cache:2@-1[0-7]" },
		{ "software/page-faults/", "software:2@-1[0-7]" },
		{ "l1d-write-miss", "hw_cache:10100@-1[0-7]" },
		{ "LLC-misses", "hw_cache:10002@-1[0-7]" },
		{ "L1-icache-prefetches", "hw_cache:201@-1[0-7]" },
	};

	fake_icelake(*state);
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_instances(resolved(*state, cases[i][0]), cases[i][1]);
	assert_int_equal(resolved(*state, "cycles:kpp")->mode, MODE_KERNEL);
	assert_string_equal(resolved(*state, "cycles/name='a,b'/")->name, "a,b");
	assert_unsupported(resolved(*state, "cycles:G"), NOTE(NO_EVENT), "modifier 'G'");
	assert_unsupported(resolved(*state, "user_time"), NOTE(NO_EVENT), "task-clock");
}

static void test_a_suggestion_never_names_another_quantity(void **state)
{
	static const char *const others[] = {
		"L3_LINES_IN_ALL",  "CAS_COUNT_RW",
		"L1-xcache-writes", "FP_ARITH_INST_RETIRED_SCALAR_HALF",
		"iTLB-stores-all",  "LLC-loads-hits",
		"PWR_PP2_ENERGY",   "total-faults",
	};
	struct fake_tree *tree = *state;

	fake_icelake(tree);
	assert_int_equal(pmctl_disable_components(tree->ctx, "pfm"), 0);
	for (size_t i = 0; i < ARRAY_SIZE(others); i++)
		assert_refused(tree, others[i], ENOENT, "'pmctl list events' shows");
	assert_refused(tree, "pagefaults", ENOENT, "did you mean 'page-faults'");
	assert_refused(tree, "CAS_CUONT_RD", ENOENT, "did you mean 'CAS_COUNT_RD'");
	assert_refused(tree, "PAPI_TOT_CYC", ENOENT, "use -e cycles");
	assert_refused(tree, "papi_dp_ops", ENOENT, "use -g FLOPS_DP");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CATALOG_TEST(test_identity_chooses_the_model),
		CATALOG_TEST(test_another_cpu_is_chosen_by_any_of_its_names),
		CATALOG_TEST(test_a64fx_table_agrees_with_the_module),
		CATALOG_TEST(test_energy_units_follow_the_part_and_not_the_job),
		CATALOG_TEST(test_a_cmg_code_has_that_scope_however_it_is_written),
		CATALOG_TEST(test_the_pmu_may_have_the_name_that_a_device_tree_gives),
		CATALOG_TEST(test_branches_has_a_code_that_the_a64fx_counts),
		CATALOG_TEST(test_names_come_back_in_the_catalogs_spelling),
		CATALOG_TEST(test_modes),
		CATALOG_TEST(test_x86_fields_land_in_their_bits),
		CATALOG_TEST(test_counter_options_are_applied_or_refused),
		CATALOG_TEST(test_counters_are_as_many_as_the_chip_has),
		CATALOG_TEST(test_each_kind_of_x86_core_is_an_instance),
		CATALOG_TEST(test_each_kind_of_arm_core_is_an_instance),
		CATALOG_TEST(test_without_a_pmu_only_software_has_instances),
		CATALOG_TEST(test_bad_names_are_explained),
		CATALOG_TEST(test_each_kind_of_core_has_its_own_encoding),
		CATALOG_TEST(test_a_hybrid_model_may_have_only_p_cores),
		CATALOG_TEST(test_revision_and_pmus_choose_among_a_parts_rows),
		CATALOG_TEST(test_the_watchdog_and_fixed_counters_take_their_places),
		CATALOG_TEST(test_perfs_event_strings_are_taken),
		CATALOG_TEST(test_a_suggestion_never_names_another_quantity),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
