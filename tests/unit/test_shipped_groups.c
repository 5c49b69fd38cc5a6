// SPDX-License-Identifier: MIT
/* Every shipped group, for every CPU, against the tables in group_values/. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <math.h>
#include <regex.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "group_helpers.h"
#include "lib/api/context.h"

#define ROWS_MAX 640
#define TIME 4.0
#define CPU_TIME 2.0
#define FAULTS 300.0
#define NOMINAL_MHZ 2000.0

/* Events have no where and no factor. */
struct row {
	char *where, *name, *factor;
	double value;
};

struct machine {
	const char *model;
	const char *time_sliced; /* matches the groups that do not fit */
	struct pmctl *ctx;
	char lines[ROWS_MAX][160];
	struct row rows[ROWS_MAX];
	size_t row_count;
};

static void read_table(struct machine *machine, const char *name)
{
	char path[96];
	FILE *table;

	snprintf(path, sizeof(path), "tests/unit/group_values/%s.tsv", name);
	table = fopen(path, "re");
	assert_non_null(table);
	while (fgets(machine->lines[machine->row_count], sizeof(machine->lines[0]), table)) {
		struct row *row = &machine->rows[machine->row_count];
		char *rest = machine->lines[machine->row_count];
		bool is_metric;

		if (rest[0] == '#')
			continue;
		is_metric = strcmp(strsep(&rest, "\t"), "metric") == 0;
		row->where = is_metric ? strsep(&rest, "\t") : NULL;
		row->name = strsep(&rest, "\t");
		row->value = strtod(strsep(&rest, "\t"), NULL);
		row->factor = is_metric ? strsep(&rest, "\n") : NULL;
		assert_true(++machine->row_count < ROWS_MAX);
	}
	fclose(table);
}

static double event_value(const struct machine *machine, const struct group_event *entry)
{
	const char *name = entry->event.name;
	double sum = 0;

	if (entry->unknown)
		fail_msg("%s", entry->event.detail);
	if (entry->condition == EVENT_IMPOSSIBLE)
		return NAN;
	if (strcmp(name, "task-clock") == 0)
		return CPU_TIME * 1e9;
	if (strcmp(name, "page-faults") == 0)
		return FAULTS;
	for (size_t i = 0; i < machine->row_count; i++) {
		if (!machine->rows[i].where && strcmp(machine->rows[i].name, name) == 0)
			sum += machine->rows[i].value;
	}
	if (sum == 0)
		fail_msg("no table has the event %s", name);
	return sum;
}

static double factor_value(const char *name)
{
	static const struct {
		const char *name;
		double value;
	} factors[] = {
		{ "1", 1 },
		{ "time", TIME },
		{ "1/time", 1 / TIME },
		{ "1/cpu", 1 / CPU_TIME },
		{ "cpu/time", CPU_TIME / TIME },
		{ "faults/time", FAULTS / TIME },
		{ "nominal", NOMINAL_MHZ },
	};

	for (size_t i = 0; i < ARRAY_SIZE(factors); i++) {
		if (strcmp(factors[i].name, name) == 0)
			return factors[i].value;
	}
	assert_string_equal(name, "none");
	return NAN;
}

static bool matches(const char *pattern, const char *text)
{
	regex_t regex;
	bool found;

	assert_int_equal(regcomp(&regex, pattern, REG_EXTENDED | REG_NOSUB), 0);
	found = regexec(&regex, text, 0, NULL, 0) == 0;
	regfree(&regex);
	return found;
}

static double expected_value(const struct machine *machine, const char *where, const char *name)
{
	for (size_t i = 0; i < machine->row_count; i++) {
		const struct row *row = &machine->rows[i];

		if (row->where && strcmp(row->name, name) == 0 && matches(row->where, where))
			return row->value * factor_value(row->factor);
	}
	fail_msg("no table has %s for %s", name, where);
	return 0;
}

static void check_values(const struct machine *machine, const struct group *group)
{
	const double constants[CONSTANT_COUNT] = { TIME, 1e-6 / NOMINAL_MHZ, NAN, NAN, 512 };
	double events[GROUP_EVENTS_MAX];
	char where[96];

	snprintf(where, sizeof(where), "%s:%s", machine->model, group->name);
	for (uint32_t i = 0; i < group->event_count; i++)
		events[i] = event_value(machine, &group->events[i]);
	for (uint32_t i = 0; i < group->metric_count; i++) {
		const struct group_metric *metric = &group->metrics[i];
		const double value = evaluate_metric(group, metric, events, constants);
		const double expected = expected_value(machine, where, metric->name);

		if (isnan(expected) ? !isnan(value) : !(fabs(value / expected - 1) < 1e-6))
			fail_msg("%s: %s is %g, not %g", where, metric->name, value, expected);
	}
}

static int check_group(const struct pmctl_group_info *info, void *data)
{
	const struct machine *machine = data;
	struct group *group;

	assert_string_equal(info->error, "");
	assert_true(info->summary[0] && info->description[0]);
	if (info->fits == matches(machine->time_sliced, info->name))
		fail_msg("%s %s", info->origin, info->fits ? "fits" : "does not fit");
	if (!info->fits)
		assert_holds(info->description, "time-sliced");

	assert_int_equal(group_load(&machine->ctx->catalog, info->name, &group), 0);
	check_values(machine, group);
	if (strncmp(info->name, "ENERGY", strlen("ENERGY")) == 0) {
		assert_holds(group_outline(group), "; Energy total [J] = ");
		assert_holds(group_outline(group), "; Power total [W] = ");
	}
	group_free(group);
	return 0;
}

static void check_machine(const char *model, const char *family, const char *groups,
			  const char *time_sliced)
{
	struct machine *machine = calloc(1, sizeof(*machine));
	char *names = strdup(groups);

	assert_true(machine && names);
	machine->model = model;
	machine->time_sliced = time_sliced;
	read_table(machine, family);
	read_table(machine, "common");
	/* The generic ENERGY and DEFAULT name RAPL's events. */
	if (!strcmp(family, "armv8"))
		read_table(machine, "intel");
	assert_int_equal(pmctl_open(&machine->ctx), 0);
	assert_int_equal(pmctl_set_cpu(machine->ctx, model), 0);
	assert_int_equal(pmctl_list_groups(machine->ctx, NULL, check_group, machine), 0);
	for (char *rest = names; rest;) {
		struct group *group;

		if (group_load(&machine->ctx->catalog, strsep(&rest, " "), &group))
			fail_msg("%s", pmctl_error(machine->ctx));
		group_free(group);
	}
	pmctl_close(machine->ctx);
	free(machine);
	free(names);
}

#define NONE "^$"
#define ANY_CPU "DEFAULT ENERGY ENERGY_GPU CLOCK BRANCH CACHE"
#define X86 ANY_CPU " FLOPS_DP FLOPS_SP MEM MEM_DP MEM_SP L2 L3 L2CACHE L3CACHE DATA TLB"
#define E_CORES ANY_CPU " MEM L3CACHE DATA TLB TMA"
#define FLOPS " FLOPS_DP FLOPS_SP MEM_DP MEM_SP"
#define ARM ANY_CPU " MEM L2 L3 L2CACHE DATA TLB"

static void a64fx_groups_give_the_right_values(void **state)
{
	(void)state;
	check_machine("a64fx", "a64fx",
		      ANY_CPU " FLOPS_DP FLOPS_SP FLOPS_HP MEM MEM_DP MEM_SP MEM_HP L2 DATA ICACHE"
			      " FP_PIPE PCI TOFU TLB CYCLE_ACCOUNTING TMA TMA_L2",
		      NONE);
}

static void intel_groups_give_the_right_values(void **state)
{
	(void)state;
	check_machine("skylake-sp", "intel", X86 " TMA", NONE);
	check_machine("icelake-sp", "intel", X86 " TMA", NONE);
	check_machine("sapphire-rapids", "intel", X86 " FLOPS_HP MEM_HP TMA TMA_L2", NONE);
	check_machine("granite-rapids", "intel", X86 " FLOPS_HP MEM_HP TMA TMA_L2", NONE);
	check_machine("xeon-max", "intel", X86 " HBM", NONE);
	check_machine("broadwell", "intel", X86 " TMA", NONE);
	check_machine("skylake-client", "intel", X86 " TMA", NONE);
	check_machine("icelake-client", "intel", X86 " TMA", NONE);
	check_machine("tigerlake", "intel", X86 " TMA", NONE);
	check_machine("alderlake", "intel", X86 " TMA", NONE);
	check_machine("meteorlake", "intel", X86 " TMA", NONE);
	check_machine("arrowlake", "intel", E_CORES FLOPS, NONE);
	check_machine("sierra-forest", "intel", E_CORES FLOPS " TMA_L2", NONE);
	check_machine("alderlake-n", "intel", E_CORES, NONE);
}

static void amd_groups_give_the_right_values(void **state)
{
	(void)state;
	check_machine("zen2", "amd", X86 " MEM1 MEM2", "^MEM(_.P)?$");
	check_machine("zen3", "amd", X86 " MEM1 MEM2", "^MEM(_.P)?$");
	check_machine("zen4", "amd", X86 " TMA", NONE);
	check_machine("zen5", "amd", X86 " TMA", NONE);
}

static void arm_groups_give_the_right_values(void **state)
{
	(void)state;
	check_machine("graviton2", "armv8", ARM, NONE);
	check_machine("graviton3", "armv8", ARM FLOPS " TMA", NONE);
	check_machine("graviton4", "armv8", ARM FLOPS " TMA", NONE);
	check_machine("grace", "armv8", ARM FLOPS " TMA", NONE);
	check_machine("neoverse-n2", "armv8", ARM FLOPS " TMA", NONE);
	check_machine("neoverse-n2-r0p0", "armv8", ARM FLOPS " TMA", NONE);
	check_machine("monaka", "armv8", ARM FLOPS " TMA TMA_L2", NONE);
}

static void generic_groups_give_the_right_values(void **state)
{
	(void)state;
	check_machine("generic", "intel", ANY_CPU, NONE);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a64fx_groups_give_the_right_values),
		cmocka_unit_test(intel_groups_give_the_right_values),
		cmocka_unit_test(amd_groups_give_the_right_values),
		cmocka_unit_test(arm_groups_give_the_right_values),
		cmocka_unit_test(generic_groups_give_the_right_values),
	};

	/* The groups of whoever runs this would shadow the shipped ones. */
	unsetenv("PMCTL_GROUP_PATH");
	unsetenv("XDG_CONFIG_HOME");
	unsetenv("HOME");
	return cmocka_run_group_tests(tests, NULL, NULL);
}
