// SPDX-License-Identifier: MIT
/* Sessions on this machine, with a software event. */
#include <errno.h>
#include <sched.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#include "lib/api/context.h"

static int take_event_total(const struct pmctl_row *row, void *value)
{
	if (row->kind != PMCTL_ROW_EVENT || row->scope != PMCTL_SCOPE_TOTAL)
		return 0;
	*(uint64_t *)value = (uint64_t)row->value;
	return 1;
}

static uint64_t total(struct pmctl_session *session)
{
	struct pmctl_result *result;
	uint64_t value = 0;

	assert_int_equal(pmctl_session_read(session, &result), 0);
	assert_int_equal(pmctl_result_rows(result, take_event_total, &value), 1);
	pmctl_result_free(result);
	return value;
}

static void run_a_program(void)
{
	const pid_t pid = fork();
	int status = -1;

	if (!pid) {
		execlp("true", "true", NULL);
		_exit(1);
	}
	assert_int_equal(waitpid(pid, &status, 0), pid);
	assert_int_equal(status, 0);
}

static void every_later_program_is_counted(void **state)
{
	struct pmctl_session *session;
	struct cpumask one_cpu = { 0 };
	uint64_t before = 0;

	/* Parent and child then switch directly, which is when the kernel trades their events. */
	cpumask_add(&one_cpu, sched_getcpu());
	assert_int_equal(cpumask_set_affinity(&one_cpu), 0);
	assert_int_equal(pmctl_session_new(*state, &session), 0);
	assert_int_equal(pmctl_session_add_events(session, "page-faults"), 0);
	assert_int_equal(pmctl_session_set_target(session, PMCTL_TARGET_PROGRAMS, NULL), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	for (int run = 0; run < 20; run++) {
		run_a_program();
		assert_true(total(session) > before);
		before = total(session);
	}
	pmctl_session_free(session);
}

static void calls_out_of_order_are_errors(void **state)
{
	struct pmctl_session *session;
	struct pmctl_result *result;

	assert_int_equal(pmctl_session_new(*state, &session), 0);
	assert_int_equal(pmctl_session_read(session, &result), -EINVAL);
	assert_null(result);
	assert_int_equal(pmctl_session_poll(session), -EINVAL);
	assert_int_equal(pmctl_session_add_events(session, "page-faults"), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	assert_int_equal(pmctl_session_start(session), -EBUSY);
	assert_int_equal(pmctl_session_set_job(session, "late"), -EBUSY);
	assert_string_equal(pmctl_error(*state), "the session has been started already");
	pmctl_session_free(session);
}

static int open_context(void **state)
{
	return pmctl_open((struct pmctl **)state);
}

static int close_context(void **state)
{
	pmctl_close(*state);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(every_later_program_is_counted),
		cmocka_unit_test(calls_out_of_order_are_errors),
	};

	return cmocka_run_group_tests(tests, open_context, close_context);
}
