// SPDX-License-Identifier: MIT
/* What is not asked for is never initialised. A huge stand-in takes the place of libpfm4. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "fake_pmus.h"
#include "lib/api/context.h"
#include "lib/base/library.h"
#include "lib/event/pfm_abi.h"
#include "lib/session/probe.h"
#include "lib/session/session.h"

#define HUGE_COUNT 500000
#define CORE_PMU 1
#define UNCORE_PMU 2

static char loaded[256];
static uint32_t events_walked, probes;

static int huge_initialize(void)
{
	return PFM_OK;
}

static const char *huge_strerror(int error)
{
	(void)error;
	return "missing unit mask";
}

static int huge_encode(const char *name, int modes, int interface, struct pfm_encoding *encoding)
{
	const bool uncore = strstr(name, "UNC_M_ACT:ALL");

	(void)modes;
	(void)interface;
	if (!strcmp(name, "MASKED"))
		return -6;
	if (!uncore && !strstr(name, "huge::"))
		return PFM_NOT_FOUND;
	encoding->attr->type = uncore ? 21 : PERF_TYPE_RAW;
	encoding->attr->config = uncore ? 0xb01 : 0x3e0;
	encoding->attr->exclude_kernel = 1;
	encoding->index = uncore ? HUGE_COUNT : 0;
	return PFM_OK;
}

static int huge_pmu_info(int pmu, struct pfm_pmu *info)
{
	info->name = "huge";
	info->flags = pmu == CORE_PMU ? PFM_PRESENT : 0;
	info->type = pmu == CORE_PMU ? PFM_CORE_PMU : PFM_UNCORE_PMU;
	return PFM_OK;
}

static int huge_next_event(int event)
{
	events_walked++;
	return event + 1 < HUGE_COUNT ? event + 1 : -1;
}

static int huge_event_info(int event, int interface, struct pfm_event *info)
{
	(void)interface;
	info->name = "EVENT";
	info->pmu = event < HUGE_COUNT ? CORE_PMU : UNCORE_PMU;
	return PFM_OK;
}

/* Replaces the library's. */
bool library_load(const char *file, const struct library_symbol *symbols, size_t count,
		  char problem[DETAIL_MAX])
{
	const struct library_symbol offered[] = {
		{ "pfm_initialize", huge_initialize },
		{ "pfm_strerror", huge_strerror },
		{ "pfm_get_os_event_encoding", huge_encode },
		{ "pfm_get_pmu_info", huge_pmu_info },
		{ "pfm_get_event_next", huge_next_event },
		{ "pfm_get_event_info", huge_event_info },
	};

	append_word(loaded, sizeof(loaded), " ", file);
	snprintf(problem, DETAIL_MAX, "no %s", file);
	for (size_t i = 0; i < count; i++) {
		for (size_t j = 0; j < ARRAY_SIZE(offered); j++) {
			if (!strcmp(symbols[i].name, offered[j].name))
				memcpy(symbols[i].function, &offered[j].function, sizeof(void *));
		}
	}
	return strstr(file, "pfm");
}

/* Keeps the library's sessions, which need its event_probe(), out of this program. */
int session_new(struct catalog *catalog, struct pmctl_session **session)
{
	(void)catalog;
	(void)session;
	return -ENOSYS;
}

/* Replaces the library's: an ordinary user, who may count threads but nothing shared. */
enum pmctl_status event_probe(struct host *host, const struct event *event, note_set *notes)
{
	const bool shared = event->scope != PMCTL_SCOPE_THREAD;

	(void)host;
	probes++;
	*notes = shared ? NOTE(PARANOID) : 0;
	return shared ? PMCTL_STATUS_DENIED : PMCTL_STATUS_OK;
}

static struct fake_tree *start(void **state, void (*machine)(struct fake_tree *tree))
{
	loaded[0] = '\0';
	events_walked = 0;
	probes = 0;
	machine(*state);
	return *state;
}

struct seen {
	uint32_t count, limit;
	char last[256];
};

static int see_event(const struct pmctl_event_info *event, void *data)
{
	struct seen *seen = data;

	snprintf(seen->last, sizeof(seen->last), "%s|%s|%s|%s|%s|%s", event->name, event->component,
		 pmctl_scope_name(event->scope), event->unit, pmctl_status_name(event->status),
		 event->note);
	return ++seen->count == seen->limit;
}

static void assert_listed(struct fake_tree *tree, const char *pattern, uint32_t count,
			  const char *last)
{
	struct seen seen = {};

	assert_int_equal(pmctl_list_events(tree->ctx, pattern, see_event, &seen), 0);
	assert_int_equal(seen.count, count);
	assert_string_equal(seen.last, last);
}

static void test_a64fx_energy_loads_no_library(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);
	struct group *group;

	assert_int_equal(group_load(&tree->ctx->catalog, "ENERGY", &group), 0);
	group_free(group);
	assert_string_equal(loaded, "");
}

static void test_a_huge_component_is_left_alone_when_another_is_listed(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);

	assert_int_equal(pmctl_select_components(tree->ctx, "Software"), 0);
	assert_listed(tree, NULL, 14, "system_time|software|thread|ns|unsupported|no-event");
	assert_listed(tree, "no-such-event", 0, "");
	assert_string_equal(loaded, "");
	assert_null(tree->ctx->catalog.pmus);
}

static void test_a_plain_listing_neither_loads_libpfm4_nor_opens_every_code(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);
	struct seen seen = {};

	assert_int_equal(pmctl_list_events(tree->ctx, NULL, see_event, &seen), 0);
	assert_in_range(seen.count, 183, 300);
	assert_in_range(probes, 1, 80);
	assert_string_equal(loaded, "libnvidia-ml.so.1");
}

static void test_a_listing_streams(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);
	struct seen seen = { .limit = 3 };

	assert_int_equal(pmctl_select_components(tree->ctx, "pfm"), 0);
	assert_int_equal(pmctl_list_events(tree->ctx, NULL, see_event, &seen), 1);
	assert_in_range(events_walked, 2, 3);
	assert_string_equal(seen.last, "huge::EVENT|pfm|cmg|nJ|denied|paranoid no-tofu-pcie");
}

static void test_a_listing_tells_denied_from_unsupported(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);

	assert_listed(tree, "ea_*", 3, "EA_MEMORY|cpu|cmg|nJ|denied|paranoid no-tofu-pcie");
	assert_listed(tree, "a_core", 1, "EA_CORE|cpu|thread|nJ|ok|no-tofu-pcie");
	assert_listed(tree, "energy-pkg", 1,
		      "PWR_PKG_ENERGY|energy|package|J|unsupported|no-energy-counter");
	assert_listed(tree, "branche[s]", 1, "BR_PRED|cpu|thread||ok|");
	assert_listed(tree, "WAITED for I/O", 1, "major-faults|software|thread||ok|");
	assert_string_equal(loaded, "");
}

static void test_uncore_aliases_are_listed_once_for_all_boxes(void **state)
{
	struct fake_tree *tree = start(state, fake_icelake);

	fake_imc(tree, 0, "0,4");
	fake_imc(tree, 1, "0,4");
	assert_listed(tree, "cas_count_read", 1,
		      "uncore_imc/cas_count_read/|uncore|package|MiB|denied|paranoid");
}

static void test_switched_off_components_are_not_initialised(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);

	setenv("PMCTL_DISABLE_COMPONENTS", " NVML, pfm,", 1);
	assert_string_equal(pmctl_disabled_components(tree->ctx), "pfm,nvml");
	unsetenv("PMCTL_DISABLE_COMPONENTS");
	assert_unsupported(resolved(tree, "GPU_ENERGY"), NOTE(DISABLED), "nvml");
	assert_refused(tree, "huge::EVENT", ENOENT, "PMCTL_DISABLE_COMPONENTS");
	assert_listed(tree, "energy-gpu", 1,
		      "PWR_PP1_ENERGY|energy|package|J|unsupported|no-energy-counter");
	assert_string_equal(loaded, "");

	assert_int_equal(pmctl_disable_components(tree->ctx, "cpu,uncore"), 0);
	assert_string_equal(pmctl_disabled_components(tree->ctx), "cpu,uncore,pfm,nvml");
	assert_unsupported(resolved(tree, "EA_L2"), NOTE(DISABLED), "cpu");
	assert_unsupported(resolved(tree, "r3e0"), NOTE(DISABLED), "cpu");
	assert_unsupported(resolved(tree, "msr/tsc/"), NOTE(DISABLED), "uncore");
}

static void test_an_unknown_component_is_an_error(void **state)
{
	struct fake_tree *tree = start(state, fake_fx700);

	assert_int_equal(pmctl_disable_components(tree->ctx, "pfm,opencl"), -EINVAL);
	assert_string_equal(pmctl_disabled_components(tree->ctx), "");
	assert_int_equal(pmctl_select_components(tree->ctx, ","), -EINVAL);
	setenv("PMCTL_DISABLE_COMPONENTS", "opencl", 1);
	fake_tree_reopen(tree);
	assert_refused(tree, "cycles", EINVAL,
		       "PMCTL_DISABLE_COMPONENTS: unknown component 'opencl'");
	unsetenv("PMCTL_DISABLE_COMPONENTS");
}

static void test_libpfm4_uncore_names_cover_every_box_unless_they_name_one(void **state)
{
	struct fake_tree *tree = start(state, fake_icelake);

	fake_imc(tree, 0, "0,4");
	fake_imc(tree, 1, "0,4");
	assert_int_equal(resolved(tree, "UNC_M_ACT:ALL")->instance_count, 4);
	assert_instances(resolved(tree, "imc1::UNC_M_ACT:ALL"),
			 "uncore_imc_1:b01@0[0-3] uncore_imc_1:b01@1[4-7]");
	assert_instances(resolved_with(tree, "ACT_ALL", "MBOX0C2"),
			 "uncore_imc_0:b01@0[0-3] uncore_imc_0:b01@1[4-7]");
	assert_refused(tree, "MASKED", EINVAL, "missing unit mask");
	assert_string_equal(loaded, "libpfm.so.4");
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		CATALOG_TEST(test_a64fx_energy_loads_no_library),
		CATALOG_TEST(test_a_huge_component_is_left_alone_when_another_is_listed),
		CATALOG_TEST(test_a_plain_listing_neither_loads_libpfm4_nor_opens_every_code),
		CATALOG_TEST(test_a_listing_streams),
		CATALOG_TEST(test_a_listing_tells_denied_from_unsupported),
		CATALOG_TEST(test_uncore_aliases_are_listed_once_for_all_boxes),
		CATALOG_TEST(test_switched_off_components_are_not_initialised),
		CATALOG_TEST(test_an_unknown_component_is_an_error),
		CATALOG_TEST(test_libpfm4_uncore_names_cover_every_box_unless_they_name_one),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
