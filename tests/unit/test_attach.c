// SPDX-License-Identifier: MIT
/* Sessions that attach to a running process on this machine, with a software event. */
#include <errno.h>
#include <pmctl/pmctl.h>
#include <pthread.h>
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cmocka.h>

#define THREADS 12
#define PAGES 2000

struct total {
	double value;
	enum pmctl_status status;
};

static int go[2];

/* One page fault a page, and none in a sanitizer's shadow. */
static __attribute__((no_sanitize("address"))) void *touch_when_told(void *unused)
{
	const size_t page = (size_t)getpagesize();
	char byte, *memory = mmap(NULL, PAGES * page, PROT_READ | PROT_WRITE,
				  MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);

	if (memory == MAP_FAILED || madvise(memory, PAGES * page, MADV_NOHUGEPAGE) ||
	    read(go[0], &byte, 1))
		_exit(1);
	for (size_t i = 0; i < PAGES; i++)
		((volatile char *)memory)[i * page] = 1;
	munmap(memory, PAGES * page);
	return unused;
}

/* Threads start before the attach, during it and after it. */
static _Noreturn void start_threads(void)
{
	pthread_t threads[THREADS];

	close(go[1]);
	for (int i = 0; i < THREADS; i++) {
		if (pthread_create(&threads[i], NULL, touch_when_told, NULL))
			_exit(1);
		usleep(200);
	}
	for (int i = 0; i < THREADS; i++)
		pthread_join(threads[i], NULL);
	_exit(0);
}

static int take_total(const struct pmctl_row *row, void *data)
{
	if (row->kind != PMCTL_ROW_EVENT || row->scope != PMCTL_SCOPE_TOTAL)
		return 0;
	*(struct total *)data = (struct total){ row->value, row->status };
	return 1;
}

static struct total read_total(struct pmctl_session *session)
{
	struct pmctl_result *result;
	struct total total;

	assert_int_equal(pmctl_session_read(session, &result), 0);
	assert_int_equal(pmctl_result_rows(result, take_total, &total), 1);
	pmctl_result_free(result);
	return total;
}

static void every_thread_counts_once(void **state)
{
	struct pmctl_session *session;
	struct total total;
	int status, due_ms;
	int32_t pids[2];

	assert_int_equal(pmctl_session_new(*state, &session), 0);
	assert_int_equal(pmctl_session_add_events(session, "page-faults"), 0);
	assert_int_equal(pipe(go), 0);
	pids[0] = fork();
	if (!pids[0])
		start_threads();
	pids[1] = pids[0];
	usleep(1000);
	assert_int_equal(pmctl_session_attach(session, pids, 2), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	assert_true(pmctl_session_poll(session) > 0);
	close(go[0]);
	close(go[1]);
	while ((due_ms = pmctl_session_poll(session)) > 0)
		usleep(1000 * (useconds_t)due_ms);
	assert_int_equal(due_ms, 0);

	total = read_total(session);
	assert_int_equal(total.status, PMCTL_STATUS_OK);
	/* Less than one thread's worth is left for the threads' stacks. */
	assert_in_range(total.value, THREADS * PAGES, (THREADS + 1) * PAGES - 1);
	assert_int_equal(pmctl_session_reset(session), 0);
	assert_int_equal(read_total(session).value, 0);
	pmctl_session_free(session);

	assert_int_equal(pmctl_session_new(*state, &session), 0);
	assert_int_equal(pmctl_session_attach(session, pids, 1), -ESRCH);
	assert_non_null(strstr(pmctl_error(*state), "has ended"));
	assert_int_equal(waitpid(pids[0], &status, 0), pids[0]);
	assert_int_equal(status, 0);
	assert_int_equal(pmctl_session_attach(session, pids, 1), -ESRCH);
	assert_non_null(strstr(pmctl_error(*state), "there is no process"));
	pmctl_session_free(session);
}

static void a_plain_directory_is_no_cgroup(void **state)
{
	struct pmctl_session *session;

	assert_int_equal(pmctl_session_new(*state, &session), 0);
	assert_int_equal(pmctl_session_attach_cgroup(session, "/usr"), -ENOENT);
	assert_non_null(strstr(pmctl_error(*state), "there is no cgroup '/usr'"));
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
		cmocka_unit_test(every_thread_counts_once),
		cmocka_unit_test(a_plain_directory_is_no_cgroup),
	};

	return cmocka_run_group_tests(tests, open_context, close_context);
}
