// SPDX-License-Identifier: MIT
/*
 * A program that was linked statically carries its release's marker library, and has to keep
 * working. The numbers here are those of release 1.0.0's headers. If this file stops compiling,
 * the change has broken format 1: new members go into padding, or into new parts.
 */
#include <errno.h>
#include <string.h>
#include <unistd.h>

#include "fake_pmus.h"
#include "shm/channel.h"
#include "shm/shm.h"

/* A pthread_mutex_t has 40 bytes on x86-64, and 48 on arm64. */
#ifdef __aarch64__
#define BY_MACHINE(x86_64, arm64) (arm64)
#else
#define BY_MACHINE(x86_64, arm64) (x86_64)
#endif

#define PIN_VALUE(name, value) _Static_assert((name) == (value), #name " has changed")
#define PIN_SIZE(type, size) PIN_VALUE(sizeof(struct type), size)
#define PIN_MEMBER(type, member, offset) PIN_VALUE(offsetof(struct type, member), offset)

PIN_VALUE(SHM_FORMAT, 0x10558);
PIN_VALUE(SHM_BUCKETS, 16384);

PIN_SIZE(count, 24);
PIN_MEMBER(count, value, 0);
PIN_MEMBER(count, enabled, 8);
PIN_MEMBER(count, running, 16);

PIN_SIZE(shm_counter, 1368);
PIN_MEMBER(shm_counter, backend, 0);
PIN_MEMBER(shm_counter, flags, 4);
PIN_MEMBER(shm_counter, pmu, 8);
PIN_MEMBER(shm_counter, type, 72);
PIN_MEMBER(shm_counter, config, 80);
PIN_MEMBER(shm_counter, cpu, 304);
PIN_MEMBER(shm_counter, event, 308);
PIN_MEMBER(shm_counter, instance, 312);
PIN_MEMBER(shm_counter, scope, 316);
PIN_MEMBER(shm_counter, id, 320);
PIN_MEMBER(shm_counter, status, 1352);
PIN_MEMBER(shm_counter, notes, 1360);

PIN_SIZE(occupancy, 16);
PIN_MEMBER(occupancy, ticks, 0);
PIN_MEMBER(occupancy, inside, 8);

PIN_SIZE(domain_sample, 32);
PIN_MEMBER(domain_sample, count, 0);
PIN_MEMBER(domain_sample, gaps, 24);

PIN_SIZE(shm_shared_counter, BY_MACHINE(104, 112));
PIN_MEMBER(shm_shared_counter, backend, 0);
PIN_MEMBER(shm_shared_counter, event, 4);
PIN_MEMBER(shm_shared_counter, counter, 8);
PIN_MEMBER(shm_shared_counter, earning, 12);
PIN_MEMBER(shm_shared_counter, rotates, 16);
PIN_MEMBER(shm_shared_counter, range, 24);
PIN_MEMBER(shm_shared_counter, lock, 32);
PIN_MEMBER(shm_shared_counter, state, BY_MACHINE(72, 80));
PIN_MEMBER(shm_shared_counter, gaps, BY_MACHINE(96, 104));

PIN_SIZE(shm_domain, 20);
PIN_MEMBER(shm_domain, scope, 0);
PIN_MEMBER(shm_domain, id, 4);
PIN_MEMBER(shm_domain, first_shared, 8);
PIN_MEMBER(shm_domain, shared_count, 12);
PIN_MEMBER(shm_domain, viewed, 16);
PIN_MEMBER(shm_domain, sampled, 17);

PIN_SIZE(cpu_domains, 4);
PIN_MEMBER(cpu_domains, count, 0);
PIN_MEMBER(cpu_domains, domains, 4);

PIN_SIZE(shm_group, 72);
PIN_MEMBER(shm_group, name, 0);
PIN_MEMBER(shm_group, event_count, 4);
PIN_MEMBER(shm_group, scales, 8);
PIN_MEMBER(shm_group, task_count, 12);
PIN_MEMBER(shm_group, tasks, 16);
PIN_MEMBER(shm_group, shared_count, 20);
PIN_MEMBER(shm_group, shared, 24);
PIN_MEMBER(shm_group, domain_count, 28);
PIN_MEMBER(shm_group, domains, 32);
PIN_MEMBER(shm_group, cpu_domains, 36);
PIN_MEMBER(shm_group, earning_count, 40);
PIN_MEMBER(shm_group, account, 48);
PIN_MEMBER(shm_group, viewed, 56);
PIN_MEMBER(shm_group, sampled, 57);
PIN_MEMBER(shm_group, calibrating, 58);
PIN_MEMBER(shm_group, pair_ns, 64);

PIN_SIZE(shm_region, 20);
PIN_MEMBER(shm_region, next, 0);
PIN_MEMBER(shm_region, next_in_bucket, 4);
PIN_MEMBER(shm_region, name, 8);
PIN_MEMBER(shm_region, length, 12);
PIN_MEMBER(shm_region, order, 16);
PIN_MEMBER(shm_region, sections, 20);

PIN_SIZE(shm_section, 48);
PIN_MEMBER(shm_section, occupancy, 0);
PIN_MEMBER(shm_section, group, 16);
PIN_MEMBER(shm_section, handle, 20);
PIN_MEMBER(shm_section, totals, 24);
PIN_MEMBER(shm_section, shared_notes, 32);
PIN_MEMBER(shm_section, reset_out_of_step, 40);
PIN_MEMBER(shm_section, domains, 44);

PIN_SIZE(domain_accum, 72);
PIN_MEMBER(domain_accum, total, 0);
PIN_MEMBER(domain_accum, start, 32);
PIN_MEMBER(domain_accum, share_base, 0);
PIN_MEMBER(domain_accum, view_base, 24);
PIN_MEMBER(domain_accum, started, 64);
PIN_MEMBER(domain_accum, counted, 65);
PIN_MEMBER(domain_accum, error, 68);

PIN_SIZE(domain_totals, BY_MACHINE(64, 72));
PIN_MEMBER(domain_totals, occupancy, 0);
PIN_MEMBER(domain_totals, lock, 16);
PIN_MEMBER(domain_totals, holders, BY_MACHINE(56, 64));
PIN_MEMBER(domain_totals, moved, BY_MACHINE(60, 68));
PIN_MEMBER(domain_totals, accums, BY_MACHINE(64, 72));

PIN_SIZE(thread_accum, 48);
PIN_MEMBER(thread_accum, count, 0);
PIN_MEMBER(thread_accum, lost, 24);
PIN_MEMBER(thread_accum, notes, 32);
PIN_MEMBER(thread_accum, status, 40);

PIN_SIZE(thread_totals, 96);
PIN_MEMBER(thread_totals, calls, 0);
PIN_MEMBER(thread_totals, ticks, 8);
PIN_MEMBER(thread_totals, since, 16);
PIN_MEMBER(thread_totals, abandoned_ticks, 24);
PIN_MEMBER(thread_totals, sampled_ticks, 32);
PIN_MEMBER(thread_totals, sampled_thread_ns, 40);
PIN_MEMBER(thread_totals, sampled_process_ns, 48);
PIN_MEMBER(thread_totals, section, 56);
PIN_MEMBER(thread_totals, around, 60);
PIN_MEMBER(thread_totals, next, 64);
PIN_MEMBER(thread_totals, next_of_thread, 68);
PIN_MEMBER(thread_totals, sibling, 72);
PIN_MEMBER(thread_totals, pid, 76);
PIN_MEMBER(thread_totals, tid, 80);
PIN_MEMBER(thread_totals, cpu, 84);
PIN_MEMBER(thread_totals, holding, 88);
PIN_MEMBER(thread_totals, abandoned, 89);
PIN_MEMBER(thread_totals, roamed, 90);
PIN_MEMBER(thread_totals, was_reset, 91);
PIN_MEMBER(thread_totals, accums, 96);

PIN_SIZE(shm_thread, BY_MACHINE(48, 56));
PIN_MEMBER(shm_thread, alive, 0);
PIN_MEMBER(shm_thread, next, BY_MACHINE(40, 48));
PIN_MEMBER(shm_thread, totals, BY_MACHINE(44, 52));

PIN_SIZE(shm_process, 8);
PIN_MEMBER(shm_process, next, 0);
PIN_MEMBER(shm_process, threads, 4);

PIN_SIZE(marker_shm, 66048);
PIN_MEMBER(marker_shm, switches, 0);
PIN_MEMBER(marker_shm, group_count, 4);
PIN_MEMBER(marker_shm, groups, 8);
PIN_MEMBER(marker_shm, max_task_count, 12);
PIN_MEMBER(marker_shm, cpu_limit, 16);
PIN_MEMBER(marker_shm, share_key, 20);
PIN_MEMBER(marker_shm, ticks_per_second, 24);
PIN_MEMBER(marker_shm, lock, 256);
PIN_MEMBER(marker_shm, size, BY_MACHINE(296, 304));
PIN_MEMBER(marker_shm, used, BY_MACHINE(300, 308));
PIN_MEMBER(marker_shm, attached, BY_MACHINE(304, 312));
PIN_MEMBER(marker_shm, processes, BY_MACHINE(308, 316));
PIN_MEMBER(marker_shm, regions, BY_MACHINE(312, 320));
PIN_MEMBER(marker_shm, region_count, BY_MACHINE(316, 324));
PIN_MEMBER(marker_shm, thread_count, BY_MACHINE(320, 328));
PIN_MEMBER(marker_shm, entered_count, BY_MACHINE(324, 332));
PIN_MEMBER(marker_shm, refusals, BY_MACHINE(328, 336));
PIN_MEMBER(marker_shm, buckets, BY_MACHINE(368, 376));

PIN_SIZE(channel_request, 20);
PIN_MEMBER(channel_request, format, 0);
PIN_MEMBER(channel_request, kind, 4);
PIN_MEMBER(channel_request, process, 8);
PIN_MEMBER(channel_request, group, 12);
PIN_MEMBER(channel_request, shared, 16);

PIN_SIZE(wrapping_count, 32);
PIN_MEMBER(wrapping_count, total, 0);
PIN_MEMBER(wrapping_count, last, 8);
PIN_MEMBER(wrapping_count, last_ns, 16);
PIN_MEMBER(wrapping_count, stalls, 24);

PIN_VALUE(SHM_BACKEND_NONE, 0);
PIN_VALUE(SHM_BACKEND_MODULE, 1);
PIN_VALUE(SHM_BACKEND_PERF, 2);
PIN_VALUE(SHM_BACKEND_POWERCAP, 3);
PIN_VALUE(SHM_BACKEND_POLLED, 4);

PIN_VALUE(COUNTER_USER, 0x1);
PIN_VALUE(COUNTER_KERNEL, 0x2);
PIN_VALUE(COUNTER_TASK, 0x4);
PIN_VALUE(COUNTER_DESCENDANTS, 0x8);
PIN_VALUE(COUNTER_ROTATE, 0x10);
PIN_VALUE(COUNTER_USER_READ, 0x20);
PIN_VALUE(COUNTER_MODULE_DENIED, 0x40);

PIN_VALUE(PMCTL_SCOPE_THREAD, 0);
PIN_VALUE(PMCTL_SCOPE_CPU, 1);
PIN_VALUE(PMCTL_SCOPE_CORE, 2);
PIN_VALUE(PMCTL_SCOPE_CMG, 3);
PIN_VALUE(PMCTL_SCOPE_L3, 4);
PIN_VALUE(PMCTL_SCOPE_DIE, 5);
PIN_VALUE(PMCTL_SCOPE_PACKAGE, 6);
PIN_VALUE(PMCTL_SCOPE_SYSTEM, 7);
PIN_VALUE(PMCTL_SCOPE_DEVICE, 8);

PIN_VALUE(PMCTL_STATUS_OK, 0);
PIN_VALUE(PMCTL_STATUS_SCALED, 1);
PIN_VALUE(PMCTL_STATUS_ESTIMATED, 2);
PIN_VALUE(PMCTL_STATUS_PARTIAL, 3);
PIN_VALUE(PMCTL_STATUS_UNDEFINED, 4);
PIN_VALUE(PMCTL_STATUS_NOT_COUNTED, 5);
PIN_VALUE(PMCTL_STATUS_BUSY, 6);
PIN_VALUE(PMCTL_STATUS_DENIED, 7);
PIN_VALUE(PMCTL_STATUS_UNSUPPORTED, 8);

PIN_VALUE(REFUSED_NAME, 0);
PIN_VALUE(REFUSED_REGIONS, 1);
PIN_VALUE(REFUSED_THREADS, 2);
PIN_VALUE(REFUSED_MEMORY, 3);
PIN_VALUE(REFUSED_UNMATCHED, 4);
PIN_VALUE(REFUSED_KINDS, 5);

PIN_VALUE(REQUEST_SHM, 0);
PIN_VALUE(REQUEST_WATCH, 1);
PIN_VALUE(REQUEST_COUNTER, 2);
PIN_VALUE(REQUEST_SNAPSHOT, 3);

PIN_VALUE(CPU_SEVERAL, -1);
PIN_VALUE(CPU_NOT_YET, -2);

/* The notes that markers write. */
PIN_VALUE(NOTE_NO_EVENT, 2);
PIN_VALUE(NOTE_NO_GPU, 3);
PIN_VALUE(NOTE_PARANOID, 6);
PIN_VALUE(NOTE_NOT_IN_GROUP, 7);
PIN_VALUE(NOTE_POLICY, 8);
PIN_VALUE(NOTE_ROOT_ONLY, 9);
PIN_VALUE(NOTE_NO_SLOT, 11);
PIN_VALUE(NOTE_LIMIT, 12);
PIN_VALUE(NOTE_OFFLINE, 13);
PIN_VALUE(NOTE_READ_FAILED, 16);
PIN_VALUE(NOTE_BACKWARDS, 17);
PIN_VALUE(NOTE_USER_ONLY, 27);
PIN_VALUE(NOTE_MISSED_SPAN, 34);

static int find_message(const struct pmctl_row *row, void *text)
{
	return !strcmp(row->name, "message") && strstr(row->text, text);
}

static void a_program_with_another_format_is_refused_and_reported(void **state)
{
	struct channel_request request = { .format = SHM_FORMAT + (1 << 16), .kind = REQUEST_SHM };
	char expected[] = "another version of libpmctl-marker";
	struct fake_tree *tree = fake_tree_new();
	struct pmctl_session *session;
	struct pmctl_result *result;
	int connection, fd = -1;

	(void)state;
	fake_x86(tree, &(struct fake_x86){ .family = 6,
					   .model = 0x6a,
					   .cores = (uint32_t)sysconf(_SC_NPROCESSORS_CONF) });
	assert_int_equal(pmctl_session_new(tree->ctx, &session), 0);
	assert_int_equal(pmctl_session_add_events(session, "page-faults"), 0);
	assert_int_equal(pmctl_session_set_target(session, PMCTL_TARGET_REGIONS, NULL), 0);
	assert_int_equal(pmctl_session_start(session), 0);
	connection = channel_connect(strchr(pmctl_session_variable(session), '=') + 1);
	assert_true(connection >= 0);

	assert_int_equal(channel_ask(connection, &request, &fd), -EPROTO);
	assert_int_equal(fd, -1);
	assert_int_equal(pmctl_session_read(session, &result), 0);
	assert_int_equal(pmctl_result_rows(result, find_message, expected), 1);

	request.format = SHM_FORMAT;
	assert_int_equal(channel_ask(connection, &request, &fd), 0);
	close(fd);
	close(connection);
	pmctl_result_free(result);
	pmctl_session_free(session);
	fake_tree_free(tree);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_program_with_another_format_is_refused_and_reported),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
