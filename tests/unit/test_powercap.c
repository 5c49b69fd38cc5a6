// SPDX-License-Identifier: MIT
#include <errno.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>
#include <unistd.h>

#include <cmocka.h>

#include "counter/powercap.h"
#include "fake_tree.h"

#define ZONE "/sys/class/powercap/intel-rapl:0"
#define RANGE INT64_C(262143328850)
#define MICROJOULES_PER_SECOND INT64_C(200000000)

/* The counter starts just below its wrap, and the package draws 200 W. */
static void advance_to(struct fake_tree *tree, int64_t second)
{
	fake_write_number(tree, (RANGE - 1000 + second * MICROJOULES_PER_SECOND) % RANGE,
			  ZONE "/energy_uj");
}

static struct wrapping_count sample_every(struct fake_tree *tree, int64_t step)
{
	struct wrapping_count count = { 0 };
	struct encoding encoding = { 0 };
	int fd;

	advance_to(tree, 0);
	snprintf(encoding.path, sizeof(encoding.path), "%.128s" ZONE "/energy_uj", tree->root);
	fd = powercap_open(&encoding);
	assert_true(fd >= 0);
	for (int64_t second = 0; second <= 5000; second += step) {
		advance_to(tree, second);
		assert_int_equal(powercap_sample(fd, RANGE, 1 + second * NSEC_PER_SEC, &count), 0);
	}
	fake_write(tree, "", ZONE "/energy_uj");
	assert_int_equal(powercap_sample(fd, RANGE, 6000 * NSEC_PER_SEC, &count), -EIO);
	close(fd);
	return count;
}

static void wraps_are_seen(void **state)
{
	const struct wrapping_count count = sample_every(*state, 25);

	assert_int_equal(count.total, 5000 * MICROJOULES_PER_SECOND);
	assert_int_equal(count.stalls, 0);
}

static void a_stall_beyond_a_wrap_is_flagged(void **state)
{
	assert_int_equal(sample_every(*state, 2500).stalls, 2);
}

static void a_small_range_is_sampled_more_often(void **state)
{
	(void)state;
	assert_int_equal(powercap_period_ns(RANGE), 30 * NSEC_PER_SEC);
	assert_int_equal(powercap_period_ns(1000000000), NSEC_PER_SEC / 4);
}

static int find_total(const struct pmctl_row *row, void *joules)
{
	if (row->scope != PMCTL_SCOPE_TOTAL || strcmp(row->name, "Energy total") != 0)
		return 0;
	assert_int_equal(row->status, PMCTL_STATUS_OK);
	*(double *)joules = row->value;
	return 1;
}

static void a_whole_run_spans_many_wraps(void **state)
{
	struct fake_tree *tree = *state;
	struct pmctl_result *result = NULL;
	struct pmctl_session *session;
	double joules = 0;

	fake_x86(tree, &(struct fake_x86){ .family = 6, .model = 0x6a, .cores = 4 });
	fake_write(tree, "package-0", ZONE "/name");
	fake_write_number(tree, RANGE, ZONE "/max_energy_range_uj");
	advance_to(tree, 0);
	assert_int_equal(pmctl_session_new(tree->ctx, &session), 0);
	assert_int_equal(pmctl_session_add_group(session, "ENERGY"), 0);
	assert_int_equal(pmctl_session_set_target(session, PMCTL_TARGET_CPUS, "0"), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	assert_int_equal(pmctl_session_add_group(session, "CLOCK"), -EBUSY);
	assert_in_range(pmctl_session_poll(session), 1, 30000);
	for (int64_t second = 500; second <= 5000; second += 500) {
		advance_to(tree, second);
		pmctl_result_free(result);
		assert_int_equal(pmctl_session_read(session, &result), 0);
	}
	assert_int_equal(pmctl_result_rows(result, find_total, &joules), 1);
	assert_true(joules > 999999.999 && joules < 1000000.001);
	pmctl_result_free(result);
	pmctl_session_free(session);
}

#define WITH_TREE(test) cmocka_unit_test_setup_teardown(test, fake_tree_setup, fake_tree_teardown)

int main(void)
{
	const struct CMUnitTest tests[] = {
		WITH_TREE(wraps_are_seen),
		WITH_TREE(a_stall_beyond_a_wrap_is_flagged),
		cmocka_unit_test(a_small_range_is_sampled_more_often),
		WITH_TREE(a_whole_run_spans_many_wraps),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
