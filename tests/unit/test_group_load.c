// SPDX-License-Identifier: MIT
/* Finding groups, and fitting them to a machine. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <errno.h>
#include <limits.h>
#include <locale.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "decimal_comma.h"
#include "fake_tree.h"
#include "group_helpers.h"

#define MINIMAL "EVENTSET\nF page-faults"

static const char *path_in(const struct fake_tree *tree, const char *path)
{
	static char whole[PATH_MAX];

	snprintf(whole, sizeof(whole), "%s%s", tree->root, path);
	return whole;
}

static int setup(void **state)
{
	if (fake_tree_setup(state))
		return -1;
	fake_a64fx(*state, FAKE_FX700);
	unsetenv("PMCTL_GROUP_PATH");
	unsetenv("XDG_CONFIG_HOME");
	return setenv("HOME", path_in(*state, "/home"), 1);
}

static struct group *load(struct fake_tree *tree, const char *name)
{
	struct group *group;

	if (group_load(&tree->ctx->catalog, name, &group))
		fail_msg("%s", pmctl_error(tree->ctx));
	return group;
}

static void assert_found_at(struct fake_tree *tree, const char *name, const char *origin)
{
	struct group *group = load(tree, name);

	assert_holds(group->origin, origin);
	group_free(group);
}

static void assert_refused(struct fake_tree *tree, const char *name, int error, const char *message)
{
	struct group *group;

	assert_int_equal(group_load(&tree->ctx->catalog, name, &group), error);
	assert_null(group);
	assert_holds(pmctl_error(tree->ctx), message);
}

static void each_place_shadows_those_after_it(void **state)
{
	static const char *const last_first[] = {
		"/home/.likwid/groups/arm64fx/MEM.txt",
		"/home/.config/pmctl/groups/mem.txt",
		"/home/.config/pmctl/groups/a64fx/MEM.txt",
		"/second/MEM.TXT",
		"/first/MEM.txt",
		"/first/arm64fx/Mem.txt",
		"/first/a64fx/MEM.txt",
	};
	struct fake_tree *tree = *state;
	char path[2 * sizeof(tree->root) + 32];

	snprintf(path, sizeof(path), ":%s/first:/missing::%s/second/", tree->root, tree->root);
	setenv("PMCTL_GROUP_PATH", path, 1);
	fake_write(tree, MINIMAL, "/home/.likwid/groups/ICX/MEM.txt");
	assert_found_at(tree, "mem", "built-in:groups/a64fx/MEM.txt");
	for (size_t i = 0; i < ARRAY_SIZE(last_first); i++) {
		fake_write(tree, MINIMAL, "%s", last_first[i]);
		assert_found_at(tree, "mEm", last_first[i]);
	}
	assert_found_at(tree, path_in(tree, "/second/MEM.TXT"), "/second/");
	assert_found_at(tree, NULL, "built-in:groups/a64fx/DEFAULT.txt");
}

static void an_unknown_group_gets_a_suggestion_and_a_list(void **state)
{
	assert_refused(*state, "enrgy", -ENOENT, "did you mean ENERGY?");
	assert_refused(*state, "L3", -ENOENT, "(a64fx): BRANCH CACHE CLOCK");
	assert_refused(*state, "", -ENOENT, "unknown group ''");
	assert_refused(*state, "MEM,L2", -ENOENT, "each group by itself");
	assert_refused(*state, "./missing", -ENOENT, "./missing: No such file");
}

static void what_is_no_text_file_is_refused_at_once(void **state)
{
	assert_int_equal(mkfifo(path_in(*state, "/fifo"), 0600), 0);
	assert_refused(*state, path_in(*state, "/fifo"), -EINVAL, "regular file");
	assert_refused(*state, "/dev/zero", -EINVAL, "regular file");
	assert_refused(*state, path_in(*state, "/sys"), -EISDIR, "is a directory");
	fake_write(*state, "\177ELF", "/binary");
	assert_refused(*state, path_in(*state, "/binary"), -EINVAL, "plain text");
	assert_int_equal(truncate(path_in(*state, "/binary"), 1L << 32), 0);
	assert_refused(*state, path_in(*state, "/binary"), -EFBIG, "limit");
}

static void an_unknown_event_stays_and_says_where_it_stands(void **state)
{
	struct group *group;

	fake_write(*state, MINIMAL "\nPMC0  FP_HP_FIXED_OPS_HPEC if-present", "/g.txt");
	group = load(*state, path_in(*state, "/g.txt"));
	assert_int_equal(group->event_count, 2);
	assert_int_equal(group->events[1].event.instance_count, 0);
	assert_holds(group->events[1].event.detail, "/g.txt:3:7: ");
	assert_holds(group->events[1].event.detail, "FP_HP_FIXED_OPS_SPEC");
	group_free(group);
}

static void add_zone(struct fake_tree *tree, const char *zone, const char *name)
{
	fake_write(tree, name, "/sys/class/powercap/%s/name", zone);
	fake_write(tree, "1", "/sys/class/powercap/%s/energy_uj", zone);
	fake_write(tree, "262143328850", "/sys/class/powercap/%s/max_energy_range_uj", zone);
	fake_tree_reopen(tree);
}

static void energy_is_made_of_the_domains_that_exist(void **state)
{
	struct group *group;

	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0x9e, .cores = 2 });
	add_zone(*state, "intel-rapl:0", "package-0");
	add_zone(*state, "intel-rapl:0:0", "core");
	group = load(*state, "ENERGY");
	assert_holds(group_outline(group), "PKG=PWR_PKG_ENERGY PP0=PWR_PP0_ENERGY; ");
	assert_holds(group_outline(group), "Energy total [J] = PKG + 0;");
	assert_null(strstr(group_outline(group), "DRAM"));
	group_free(group);

	add_zone(*state, "intel-rapl:0:1", "dram");
	add_zone(*state, "intel-rapl:1", "psys");
	group = load(*state, "ENERGY");
	assert_holds(group_outline(group), "Energy total [J] = PKG + optional(DRAM);");
	assert_holds(group_outline(group), "Energy PLATFORM [J] = PLATFORM;");
	group_free(group);
}

static void a_metric_of_absent_events_alone_is_left_out(void **state)
{
	struct group *group;

	fake_write(*state,
		   "EVENTSET\nF page-faults\nD PWR_DRAM_ENERGY if-present\nMETRICS\n"
		   "Power [W] optional(D) / time\nSum F + optional(D)\nRuntime time",
		   "/g.txt");
	group = load(*state, path_in(*state, "/g.txt"));
	assert_int_equal(group->metric_count, 2);
	assert_string_equal(group->metrics[0].formula, "F + 0");
	group_free(group);
}

static void require_noht_refuses_a_machine_with_smt(void **state)
{
	fake_write(*state, "REQUIRE_NOHT\n" MINIMAL, "/g.txt");
	fake_x86(*state,
		 &(struct fake_x86){ .family = 6, .model = 0x6a, .cores = 2, .threads = 2 });
	assert_refused(*state, path_in(*state, "/g.txt"), -ENODEV, "SMT is on");
	fake_offline(*state, "2-3");
	fake_tree_reopen(*state);
	assert_found_at(*state, path_in(*state, "/g.txt"), "/g.txt");
}

static void lists_split_on_commas_outside_a_pmus_terms(void **state)
{
	struct fake_tree *tree = *state;
	struct group *group;

	fake_write(tree, "17", "/sys/bus/event_source/devices/box/type");
	fake_write(tree, "0", "/sys/bus/event_source/devices/box/cpumask");
	fake_write(tree, "config:0-7", "/sys/bus/event_source/devices/box/format/event");
	fake_write(tree, "config:8-15", "/sys/bus/event_source/devices/box/format/umask");
	assert_int_equal(group_from_events(&tree->ctx->catalog,
					   "ea_l2, box/event=1,umask=2/ ,EA_L2,r3e8", &group),
			 0);
	assert_int_equal(group->event_count, 3);
	assert_string_equal(group->events[1].event.name, "box/event=1,umask=2/");
	group_free(group);

	assert_int_equal(group_from_events(&tree->ctx->catalog, "EA_L2,EA_CROE", &group), -ENOENT);
	assert_holds(pmctl_error(tree->ctx), "EA_CORE");
	assert_int_equal(group_from_events(&tree->ctx->catalog, "EA_L2,,EA_CORE", &group), -EINVAL);
	assert_null(group);
	assert_int_equal(group_from_events(&tree->ctx->catalog,
					   "box/event=1,name=x/,box/event=2,name=x/", &group),
			 -EINVAL);
	assert_holds(pmctl_error(tree->ctx), "named 'x'");

	group = load(tree, "LD_SPEC:PMC0,ST_SPEC:PMC1:KERNEL,box/event=1,umask=2/:B0");
	assert_int_equal(group->event_count, 3);
	assert_int_equal(group->events[0].event.mode, MODE_USER);
	assert_int_equal(group->events[1].event.mode, MODE_USER_KERNEL);
	group_free(group);
}

static void numbers_read_the_same_with_a_decimal_comma(void **state)
{
	const double none[CONSTANT_COUNT] = { 0 };
	struct group *group;

	fake_write(*state, MINIMAL "\nMETRICS\nM max(1,5) * 1.5E+00 * 4", "/g.txt");
	use_decimal_comma(*state);
	group = load(*state, path_in(*state, "/g.txt"));
	assert_true(evaluate_metric(group, &group->metrics[0], none, none) == 30);
	group_free(group);
	setlocale(LC_NUMERIC, "C");
}

#define ON_A64FX(test) cmocka_unit_test_setup_teardown(test, setup, fake_tree_teardown)
#define ON_NOTHING(test) cmocka_unit_test_setup_teardown(test, fake_tree_setup, fake_tree_teardown)

static void assert_outline(struct fake_tree *tree, const char *name, const char *outline)
{
	struct group *group = load(tree, name);

	assert_string_equal(group_outline(group), outline);
	for (uint32_t i = 0; i < group->metric_count; i++)
		assert_non_null(group->metrics[i].compiled);
	group_free(group);
}

static void joined_groups_count_a_shared_event_once(void **state)
{
	struct group *group;

	setenv("PMCTL_GROUP_PATH", path_in(*state, ""), 1);
	fake_write(*state, "EVENTSET\nX cs\nY faults\nMETRICS\nR X/Y\nS Y", "/A.txt");
	fake_write(*state, "EVENTSET\nX faults\nY task-clock\nMETRICS\nR x/Y\nS X", "/B.txt");
	assert_outline(*state, "a+b",
		       "X=cs Y=faults Y_2=task-clock; R [] = X/Y; S [] = Y; R (2) [] = Y/Y_2");
	group = load(*state, "a+b");
	assert_string_equal(group->name, "A+B");
	group_free(group);
	assert_refused(*state, "A+", -ENOENT, "unknown group ''");
	assert_refused(*state, "A+MEMM", -ENOENT, "did you mean MEM?");
	fake_write(*state, MINIMAL, "/A+B.txt");
	assert_outline(*state, "A+B", "F=page-faults");
}

static void a_derived_event_is_replaced_by_its_parts(void **state)
{
	struct group *group;

	fake_write(*state, "EVENTSET\nC CPU_CYCLES\nT BAD_SPECULATION\nMETRICS\nBad [%] T*100",
		   "/g.txt");
	assert_outline(*state, path_in(*state, "/g.txt"),
		       "C=CPU_CYCLES BR_COMP_WAIT=BR_COMP_WAIT; Bad [%] = (BR_COMP_WAIT/C)*100");
	assert_outline(*state, "duration_time:u",
		       "task-clock=task-clock; duration_time:u [ns] = (1E9*time)");

	/* One that another is worked out from keeps its own row. */
	group = load(*state, "BACKEND_BOUND:u,RETIRING:PMC0");
	assert_int_equal(group->metric_count, 2);
	group_free(group);
}

static void a_sum_over_more_boxes_than_there_are_has_those_that_exist(void **state)
{
	static const char *const cases[][2] = {
		{ "64*(MBOX0C0+MBOX1C0)", "MBOX0C0=CAS_COUNT_RD:MBOX0C0; M [] = 64*(MBOX0C0+0)" },
		{ "sum(MBOX0C0,MBOX1C0)", "M [] = sum(MBOX0C0,0)" },
		{ "MBOX1C0", "M [] = MBOX1C0" },
		{ "min(MBOX0C0,MBOX1C0)", "M [] = min(MBOX0C0,MBOX1C0)" },
		{ "MBOX0C0/MBOX1C0", "M [] = MBOX0C0/MBOX1C0" },
	};

	fake_x86(*state, &(struct fake_x86){ .family = 6, .model = 0x6a, .cores = 2 });
	fake_write(*state, "9", PMU_DIRECTORY "/uncore_imc_0/type");
	fake_write(*state, "0", PMU_DIRECTORY "/uncore_imc_0/cpumask");
	fake_write(*state, "config:0-7", PMU_DIRECTORY "/uncore_imc_0/format/event");
	fake_write(*state, "config:8-15", PMU_DIRECTORY "/uncore_imc_0/format/umask");
	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		struct group *group;
		char text[256];

		snprintf(text, sizeof(text),
			 "EVENTSET\nMBOX0C0 CAS_COUNT_RD\nMBOX1C0 CAS_COUNT_RD\nMETRICS\nM %s",
			 cases[i][0]);
		fake_write(*state, text, "/g.txt");
		group = load(*state, path_in(*state, "/g.txt"));
		assert_holds(group_outline(group), cases[i][1]);
		group_free(group);
	}
}

static void a_group_that_the_cpu_cannot_count_says_why(void **state)
{
	assert_refused(*state, "l3", -ENOENT, "the A64FX has no L3");
	assert_refused(*state, "FLOPS_QP", -ENOENT, "'FLOPS_QP'. Groups for");
	assert_refused(*state, "NUMA", -ENOENT, "PMCTL_GROUP_PATH");
}

static void perfs_braces_only_list_events(void **state)
{
	struct catalog *catalog = &((struct fake_tree *)*state)->ctx->catalog;
	struct group *group;

	assert_int_equal(group_from_events(catalog, "cs,g{faults,task-clock}:uW", &group), 0);
	assert_string_equal(group_outline(group),
			    "cs=cs faults:u=faults:u task-clock:u=task-clock:u");
	group_free(group);
	assert_int_equal(group_from_events(catalog, "{cs,faults", &group), -EINVAL);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		ON_A64FX(each_place_shadows_those_after_it),
		ON_A64FX(an_unknown_group_gets_a_suggestion_and_a_list),
		ON_A64FX(what_is_no_text_file_is_refused_at_once),
		ON_A64FX(an_unknown_event_stays_and_says_where_it_stands),
		ON_NOTHING(energy_is_made_of_the_domains_that_exist),
		ON_A64FX(a_metric_of_absent_events_alone_is_left_out),
		ON_NOTHING(require_noht_refuses_a_machine_with_smt),
		ON_A64FX(lists_split_on_commas_outside_a_pmus_terms),
		ON_A64FX(numbers_read_the_same_with_a_decimal_comma),
		ON_A64FX(joined_groups_count_a_shared_event_once),
		ON_A64FX(a_derived_event_is_replaced_by_its_parts),
		ON_A64FX(a_sum_over_more_boxes_than_there_are_has_those_that_exist),
		ON_A64FX(a_group_that_the_cpu_cannot_count_says_why),
		ON_A64FX(perfs_braces_only_list_events),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
