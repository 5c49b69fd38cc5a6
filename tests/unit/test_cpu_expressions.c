// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdlib.h>
#include <string.h>

#include <cmocka.h>

#include "cpu_lists.h"
#include "fake_tree.h"
#include "lib/topology/topology.h"
#include "lib/base/sysfs.h"

#define TEXT_MAX 1024

/* Cores 0-3 and 4-7 in two packages, with second threads 8-11 and 12-15. */
static const struct fake_x86 two_packages = { .packages = 2,
					      .cores = 4,
					      .threads = 2,
					      .nodes = 2,
					      .l3s = 2 };

static void assert_expands(void **state, const char *expression, const char *expected)
{
	struct pmctl *ctx = ((struct fake_tree *)*state)->ctx;
	char text[TEXT_MAX] = "";
	size_t used = 0;
	int32_t *cpus;
	const int count = pmctl_parse_cpus(ctx, expression, &cpus);

	if (count < 0)
		fail_msg("%s", pmctl_error(ctx));
	for (int i = 0; i < count; i++)
		used += (size_t)snprintf(text + used, sizeof(text) - used, "%s%d", i ? " " : "",
					 cpus[i]);
	free(cpus);
	if (strcmp(text, expected) != 0)
		fail_msg("'%s' gave '%s', not '%s'", expression, text, expected);
}

static void assert_refused(void **state, const char *expression, const char *reason)
{
	struct pmctl *ctx = ((struct fake_tree *)*state)->ctx;
	int32_t *cpus;

	assert_int_equal(pmctl_parse_cpus(ctx, expression, &cpus), -EINVAL);
	assert_null(cpus);
	if (!strstr(pmctl_error(ctx), reason))
		fail_msg("'%s' lacks '%s'", pmctl_error(ctx), reason);
}

static void lists_keep_their_order_and_duplicates(void **state)
{
	fake_x86(*state, &two_packages);
	assert_expands(state, "0,2,4-7", "0 2 4 5 6 7");
	assert_expands(state, "3-0", "3 2 1 0");
	assert_expands(state, "5@1-2@5", "5 1 2 5");
	assert_expands(state, " 0 - 1 , 08\r\n", "0 1 8");
}

static void indices_take_cores_before_their_second_threads(void **state)
{
	fake_x86(*state, &two_packages);
	assert_expands(state, "S1:0-5", "4 5 6 7 12 13");
	assert_expands(state, "L:S1:3,0", "7 4");
	assert_expands(state, "N:7-8", "7 8");
	assert_expands(state, "L:7-8", "7 8");
	assert_expands(state, "D1:0@C3:0-2@m1:1", "4 6 7 14 3");
}

static void whole_domains_are_compact(void **state)
{
	fake_x86(*state, &two_packages);
	assert_expands(state, "S1", "4 12 5 13 6 14 7 15");
	assert_expands(state, "M0@C3:0", "0 8 1 9 6");
	assert_expands(state, "N", "0 8 1 9 2 10 3 11 4 12 5 13 6 14 7 15");
}

static void strides_take_chunks_and_wrap(void **state)
{
	fake_x86(*state, &two_packages);
	assert_expands(state, "E:S1:3", "4 12 5");
	assert_expands(state, "E:N:4:1:2", "0 1 2 3");
	assert_expands(state, "E:N:4:1:2:1", "8 9 10 11");
	assert_expands(state, "E:N:5:2:8", "0 8 4 12 0");
	assert_expands(state, "e:m0:6", "0 8 1 9 0 8");
}

static void spreads_deal_threads_over_domains(void **state)
{
	fake_x86(*state, &two_packages);
	assert_expands(state, "S:scatter", "0 4 1 5 2 6 3 7 8 12 9 13 10 14 11 15");
	assert_expands(state, "M:scatter:5", "0 2 4 6 1");
	assert_expands(state, "S:balanced:5", "0 8 1 4 12");
	assert_expands(state, "S:cbalanced:6", "0 1 2 4 5 6");
	assert_expands(state, "N:scatter:3", "0 1 2");
}

static void spreads_fill_uneven_domains(void **state)
{
	fake_x86(*state, &two_packages);
	fake_allow(*state, "3-7");
	assert_expands(state, "S:scatter", "3 4 5 6 7");
	assert_expands(state, "S:balanced:4", "3 4 5 6");
	assert_refused(state, "S:scatter:6", "6 threads do not fit on 5 CPUs");
}

static void numbers_are_os_numbers_inside_a_cpuset(void **state)
{
	fake_x86(*state, &two_packages);
	fake_allow(*state, "4-7");
	assert_expands(state, "5", "5");
	assert_expands(state, "N:1", "5");
	assert_expands(state, "S1", "4 5 6 7");
	assert_refused(state, "1", "CPU 1 is outside this job's cpuset");
	assert_refused(state, "3,4", "the allowed CPUs are 4-7");
	assert_refused(state, "S0:0", "package S0 is outside this job's cpuset (S can take 1)");
	assert_refused(state, "N:4", "N has no index 4, only 0 to 3");
}

static void a64fx_sockets_and_caches_are_cmgs(void **state)
{
	fake_a64fx(*state, FAKE_FX700_CLUSTERS);
	assert_expands(state, "S3:0@C2:1@D1:2@M1:11", "36 25 14 23");
	assert_expands(state, "S:scatter:5", "0 12 24 36 1");
	assert_refused(state, "S4", "CMG S4 does not exist");

	fake_offline(*state, "12-23");
	fake_tree_reopen(*state);
	assert_expands(state, "S2:0", "24");
	assert_refused(state, "S1", "S can take 0,2-3");
}

static void assistant_cores_must_be_asked_for(void **state)
{
	fake_a64fx(*state, FAKE_FUGAKU);
	assert_expands(state, "S0:0-1@S1:11", "12 13 35");
	assert_expands(state, "M:scatter:4", "12 24 36 48");
	assert_expands(state, "N:0,47-49", "12 59 0 1");
	assert_expands(state, "0@M1@M4:0", "0 1 12");
	assert_refused(state, "S0:12", "only 0 to 11");
	assert_refused(state, "5", "CPU 5 is offline");
	assert_refused(state, "M2", "NUMA node M2 has no CPUs (M can take 0-1,4-7)");
}

static void packages_count_from_zero_whatever_their_ids(void **state)
{
	fake_x86(*state, &(struct fake_x86){ .packages = 2, .cores = 2 });
	fake_write(*state, "36", SYS_CPU "/cpu0/topology/physical_package_id");
	fake_write(*state, "8442", SYS_CPU "/cpu2/topology/physical_package_id");
	assert_expands(state, "S1@S0", "2 3 0 1");
}

static void mistakes_say_where_and_what(void **state)
{
	static const char *const mistakes[][2] = {
		{ "", "expected CPU numbers" },
		{ "all", "at column 1" },
		{ "-1", "at column 1" },
		{ "0-", "a CPU number at the end" },
		{ "0,,1", "a CPU number at column 3" },
		{ "0 1", "'@' or the end at column 3" },
		{ "0@", "at the end" },
		{ "16", "there is no CPU 16" },
		{ "0-99999999999999999999", "too large" },
		{ "S", "the domain's number" },
		{ "S0:", "an index" },
		{ "S9", "does not exist" },
		{ "S:spread", "scatter, balanced or cbalanced" },
		{ "E:X:1", "a domain such as" },
		{ "E:N", "':' at the end" },
		{ "E:N:0", "at least 1" },
		{ "E:N:4:1", "':' at the end" },
		{ "E:N:4:1:0", "a stride must be at least 1" },
		{ "E:N:4:1:1:16", "no index 16" },
		{ "E:N:9000", "more than 8192 threads" },
	};

	fake_x86(*state, &two_packages);
	for (size_t i = 0; i < ARRAY_SIZE(mistakes); i++)
		assert_refused(state, mistakes[i][0], mistakes[i][1]);
}

static void random_part(char *text, size_t size, unsigned int *seed)
{
	static const char *const heads[] = {
		"",    "",    "N:",   "L:",    "S0:",	     "S1:",	    "L:C2:",
		"M3:", "D1:", "E:N:", "E:S1:", "S:scatter:", "M:balanced:", "C:cbalanced:",
	};
	static const char *const joints[] = { "-", "-", ",", ":", ":1:", "@", " ", "S" };
	const int used = snprintf(text, size, "%s%d", heads[rand_r(seed) % ARRAY_SIZE(heads)],
				  rand_r(seed) % 9);

	if (rand_r(seed) % 2)
		snprintf(text + used, size - (size_t)used, "%s%d",
			 joints[rand_r(seed) % ARRAY_SIZE(joints)], rand_r(seed) % 18);
}

/* Returns what pmctl_parse_cpus() did, having checked what must hold for any text. */
static int parse_checked(struct pmctl *ctx, const char *expression, int32_t **cpus)
{
	const struct cpumask allowed = mask_of("1-2,4-7,12-14");
	const int count = pmctl_parse_cpus(ctx, expression, cpus);

	assert_true(count > 0 || count == -EINVAL);
	if (count < 0)
		assert_non_null(strstr(pmctl_error(ctx), "allowed CPUs are 1-2,4-7,12-14"));
	for (int i = 0; i < count; i++)
		assert_true(cpumask_has(&allowed, (*cpus)[i]));
	return count;
}

static void random_expressions_stay_allowed_and_concatenate(void **state)
{
	struct pmctl *ctx = ((struct fake_tree *)*state)->ctx;
	unsigned int seed = 20240229;
	int accepted = 0;

	fake_x86(*state, &two_packages);
	fake_offline(*state, "3");
	fake_allow(*state, "1-7,12-14");
	for (int round = 0; round < 3000; round++) {
		char left[64], right[64], both[130];
		int32_t *a, *b, *joined;
		int a_count, b_count, count;

		random_part(left, sizeof(left), &seed);
		random_part(right, sizeof(right), &seed);
		snprintf(both, sizeof(both), "%s@%s", left, right);
		a_count = parse_checked(ctx, left, &a);
		b_count = parse_checked(ctx, right, &b);
		count = parse_checked(ctx, both, &joined);
		assert_int_equal(count, a_count < 0 || b_count < 0 ? -EINVAL : a_count + b_count);
		if (count > 0) {
			assert_memory_equal(joined, a, a_count * sizeof(*a));
			assert_memory_equal(joined + a_count, b, b_count * sizeof(*b));
			accepted++;
		}
		free(a);
		free(b);
		free(joined);
	}
	assert_in_range(accepted, 100, 2900);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		TREE_TEST(lists_keep_their_order_and_duplicates),
		TREE_TEST(indices_take_cores_before_their_second_threads),
		TREE_TEST(whole_domains_are_compact),
		TREE_TEST(strides_take_chunks_and_wrap),
		TREE_TEST(spreads_deal_threads_over_domains),
		TREE_TEST(spreads_fill_uneven_domains),
		TREE_TEST(numbers_are_os_numbers_inside_a_cpuset),
		TREE_TEST(a64fx_sockets_and_caches_are_cmgs),
		TREE_TEST(assistant_cores_must_be_asked_for),
		TREE_TEST(packages_count_from_zero_whatever_their_ids),
		TREE_TEST(mistakes_say_where_and_what),
		TREE_TEST(random_expressions_stay_allowed_and_concatenate),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
