// SPDX-License-Identifier: MIT
/* Markers and their collector in one process, with a clock and counters that the test drives. */
#include <dlfcn.h>
#include <errno.h>
#include <linux/perf_event.h>
#include <pmctl/marker.h>
#include <sched.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "shm/shm.h"
#include "fake_pmus.h"

#define ZONE "/sys/class/powercap/intel-rapl:0"
#define RANGE INT64_C(262143328850)
#define MICROJOULES_PER_SECOND INT64_C(200000000)

/* More than fit the core's counters, so they take turns. Only the first is let open. */
#define ROTATING_EVENTS "r1,r2,r3,r4,r5,r6,r7,r9,ra"

static struct fake_tree *tree;
static struct pmctl_session *session;
static uint64_t skipped_ns;
/* The marker reads the first, and the test writes what it shall get to the second. */
static int counter_ends[2];

static long open_event(const struct perf_event_attr *attr)
{
	if (attr->type == PERF_TYPE_RAW && attr->config == 1)
		return dup(counter_ends[0]);
	errno = EACCES;
	return -1;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
long syscall(long number, ...)
{
	long (*const real)(long, ...) = (long (*)(long, ...))dlsym(RTLD_NEXT, "syscall");
	void *first, *second, *third;
	va_list arguments;

	va_start(arguments, number);
	first = va_arg(arguments, void *);
	second = va_arg(arguments, void *);
	third = va_arg(arguments, void *);
	va_end(arguments);
	return number == SYS_perf_event_open ? open_event(first) :
					       real(number, first, second, third);
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name) */
int clock_gettime(clockid_t clock, struct timespec *time)
{
	const int result = (int)syscall(SYS_clock_gettime, clock, time);

	if (clock == CLOCK_MONOTONIC)
		time->tv_sec += (time_t)(load_relaxed(skipped_ns) / NSEC_PER_SEC);
	return result;
}

static void next_read(uint64_t value, uint64_t enabled, uint64_t running)
{
	const uint64_t group[] = { 1, enabled, running, value };

	assert_int_equal(write(counter_ends[1], group, sizeof(group)), sizeof(group));
}

struct wanted {
	const char *region;
	const char *name;
	struct pmctl_row row;
	char note[256];
};

static int keep_total(const struct pmctl_row *row, void *data)
{
	struct wanted *wanted = data;

	if (row->scope != PMCTL_SCOPE_TOTAL || *row->stat ||
	    strcmp(row->region, wanted->region) != 0 || strcmp(row->name, wanted->name) != 0)
		return 0;
	wanted->row = *row;
	snprintf(wanted->note, sizeof(wanted->note), "%s", row->note);
	return 1;
}

static struct wanted total(const char *region, const char *name)
{
	struct wanted wanted = { .region = region, .name = name };
	struct pmctl_result *result;

	assert_int_equal(pmctl_session_read(session, &result), 0);
	assert_int_equal(pmctl_result_rows(result, keep_total, &wanted), 1);
	pmctl_result_free(result);
	return wanted;
}

/* The counter starts just below its wrap, and the package draws 200 W. */
static void pass_time(uint64_t seconds)
{
	const int64_t now = (int64_t)((skipped_ns / NSEC_PER_SEC) + seconds);

	store_relaxed(skipped_ns, (uint64_t)now * NSEC_PER_SEC);
	fake_write_number(tree, (RANGE - 1000 + now * MICROJOULES_PER_SECOND) % RANGE,
			  ZONE "/energy_uj");
}

static void one_long_region_spans_many_wraps(void **state)
{
	struct wanted energy;

	(void)state;
	assert_int_equal(pmctl_region_begin("long"), 0);
	for (uint64_t left = 5000, step; left; left -= step) {
		step = (uint64_t)pmctl_session_poll(session) / 1000;
		assert_in_range(step, 1, 30);
		step = step < left ? step : left;
		pass_time(step);
	}
	assert_int_equal(pmctl_region_end("long"), 0);
	energy = total("long", "Energy total");
	assert_int_equal(energy.row.status, PMCTL_STATUS_OK);
	assert_true(energy.row.value > 999999.999 && energy.row.value < 1000000.001);
}

static void a_stall_spoils_only_the_region_that_was_open(void **state)
{
	(void)state;
	assert_int_equal(pmctl_region_begin("stalled"), 0);
	pass_time(2500);
	assert_int_equal(pmctl_region_end("stalled"), 0);
	assert_int_equal(total("stalled", "Energy total").row.status, PMCTL_STATUS_PARTIAL);
	assert_non_null(strstr(total("stalled", "Energy total").note, "missed-wrap"));

	pass_time(2500);
	assert_int_equal(pmctl_region_begin("later"), 0);
	pass_time(1);
	assert_int_equal(pmctl_region_end("later"), 0);
	assert_int_equal(total("later", "Energy total").row.status, PMCTL_STATUS_OK);
}

/* Opening the group reads it an unknown number of times. */
static void adopt_rotating_group(void)
{
	char unused[64];

	for (int i = 0; i < 64; i++)
		next_read(0, 0, 0);
	assert_int_equal(pmctl_marker_next_group(), 0);
	assert_int_equal(pmctl_marker_init(), 1);
	while (read(counter_ends[0], unused, sizeof(unused)) > 0)
		;
}

static void run_span(const char *region, struct count begin, struct count end)
{
	next_read(begin.value, begin.enabled, begin.running);
	next_read(end.value, end.enabled, end.running);
	assert_int_equal(pmctl_region_begin(region), 0);
	assert_int_equal(pmctl_region_end(region), 0);
}

static void scaling_uses_only_the_time_inside(void **state)
{
	struct wanted event;
	double value;

	(void)state;
	adopt_rotating_group();
	run_span("sliced", (struct count){ 7000, 9000, 9000 },
		 (struct count){ 7100, 13000, 10000 });
	event = total("sliced", "r1");
	assert_int_equal(event.row.status, PMCTL_STATUS_SCALED);
	assert_int_equal(event.row.value, 400);
	assert_true(event.row.coverage == 0.25);
	assert_int_equal(pmctl_region_read("sliced", &value, 1, NULL, NULL), 9);
	assert_int_equal(value, 400);
	assert_int_equal(total("sliced", "r2").row.status, PMCTL_STATUS_DENIED);

	run_span("unlucky", (struct count){ 7100, 13000, 10000 },
		 (struct count){ 7100, 14000, 10000 });
	assert_int_equal(total("unlucky", "r1").row.status, PMCTL_STATUS_NOT_COUNTED);
}

static void a_count_that_goes_backwards_is_flagged(void **state)
{
	struct wanted event;

	(void)state;
	run_span("back", (struct count){ 8000, 15000, 11000 },
		 (struct count){ 8050, 16000, 12000 });
	run_span("back", (struct count){ 8050, 16000, 12000 },
		 (struct count){ 8040, 17000, 13000 });
	event = total("back", "r1");
	assert_int_equal(event.row.status, PMCTL_STATUS_PARTIAL);
	assert_int_equal(event.row.value, 50);
	assert_non_null(strstr(event.note, "went-backwards"));
}

/* A process attaches to a collector only once, so all tests share one, and run in order. */
static int start_collector(void **state)
{
	char variable[128];

	(void)state;
	assert_int_equal(socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_NONBLOCK, 0, counter_ends), 0);
	tree = fake_tree_new();
	fake_x86(tree, &(struct fake_x86){ .family = 6,
					   .model = 0x6a,
					   .cores = (uint32_t)sysconf(_SC_NPROCESSORS_CONF) });
	fake_x86_core_pmu(tree, "cpu", 4);
	fake_write(tree, "package-0", ZONE "/name");
	fake_write_number(tree, RANGE, ZONE "/max_energy_range_uj");
	pass_time(0);
	assert_int_equal(pmctl_session_new(tree->ctx, &session), 0);
	assert_int_equal(pmctl_session_add_group(session, "ENERGY"), 0);
	assert_int_equal(pmctl_session_add_events(session, ROTATING_EVENTS), 0);
	assert_int_equal(pmctl_session_set_target(session, PMCTL_TARGET_REGIONS, NULL), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	snprintf(variable, sizeof(variable), "%s", pmctl_session_variable(session));
	*strchr(variable, '=') = '\0';
	return setenv(variable, variable + strlen(variable) + 1, 1);
}

static int stop_collector(void **state)
{
	(void)state;
	pmctl_session_free(session);
	fake_tree_free(tree);
	return 0;
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(one_long_region_spans_many_wraps),
		cmocka_unit_test(a_stall_spoils_only_the_region_that_was_open),
		cmocka_unit_test(scaling_uses_only_the_time_inside),
		cmocka_unit_test(a_count_that_goes_backwards_is_flagged),
	};

	return cmocka_run_group_tests(tests, start_collector, stop_collector);
}
