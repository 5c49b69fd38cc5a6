// SPDX-License-Identifier: MIT
/*
 * A program that was linked statically carries its release's marker library, and has to keep
 * working. If a test here fails, the collector must go on serving format 1 beside the new one.
 */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "shm/channel.h"
#include "shm/ledger.h"

static void the_parts_of_format_1_keep_their_sizes(void **state)
{
	(void)state;
	assert_int_equal(LEDGER_FORMAT, 0x10558);
	assert_int_equal(sizeof(struct ledger), 66048);
	assert_int_equal(sizeof(struct request), 20);
	assert_int_equal(sizeof(struct shm_counter), 1368);
	assert_int_equal(sizeof(struct ledger_shared), 104);
	assert_int_equal(sizeof(struct ledger_domain), 20);
	assert_int_equal(sizeof(struct ledger_place), 4);
	assert_int_equal(sizeof(struct ledger_group), 72);
	assert_int_equal(sizeof(struct ledger_region), 20);
	assert_int_equal(sizeof(struct ledger_section), 48);
	assert_int_equal(sizeof(struct visit_tally), 72);
	assert_int_equal(sizeof(struct ledger_visit), 64);
	assert_int_equal(sizeof(struct record_tally), 48);
	assert_int_equal(sizeof(struct ledger_record), 96);
	assert_int_equal(sizeof(struct ledger_thread), 48);
	assert_int_equal(sizeof(struct ledger_process), 8);
}

static void the_notes_that_markers_write_keep_their_bits(void **state)
{
	(void)state;
	assert_int_equal(NOTE_NO_EVENT, 2);
	assert_int_equal(NOTE_NO_GPU, 3);
	assert_int_equal(NOTE_PARANOID, 6);
	assert_int_equal(NOTE_NOT_IN_GROUP, 7);
	assert_int_equal(NOTE_POLICY, 8);
	assert_int_equal(NOTE_ROOT_ONLY, 9);
	assert_int_equal(NOTE_NO_SLOT, 11);
	assert_int_equal(NOTE_LIMIT, 12);
	assert_int_equal(NOTE_OFFLINE, 13);
	assert_int_equal(NOTE_READ_FAILED, 16);
	assert_int_equal(NOTE_BACKWARDS, 17);
	assert_int_equal(NOTE_USER_ONLY, 27);
	assert_int_equal(NOTE_MISSED_SPAN, 34);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(the_parts_of_format_1_keep_their_sizes),
		cmocka_unit_test(the_notes_that_markers_write_keep_their_bits),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
