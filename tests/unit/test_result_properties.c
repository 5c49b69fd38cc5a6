// SPDX-License-Identifier: MIT
/* What must hold for every stored result, tried on random ones. The seed is fixed. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <json.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "group_helpers.h"
#include "lib/result/model/model.h"
#include "result_helpers.h"
#include "rounds.h"

#define GROUP "EVENTSET\nA a\nB b\nC b\nMETRICS\nratio A/B\nrate (A+optional(C))/time\n"
#define LINE_SEPARATOR "\xe2\x80\xa8"
#define NAME_BYTES 12
#define READINGS_MAX 10

static unsigned short seed[3] = { 4, 5, 6 };

static uint64_t pick(uint64_t count)
{
	return (uint64_t)nrand48(seed) % count;
}

static uint64_t pick_count(void)
{
	return ((uint64_t)jrand48(seed) << 32 ^ (uint64_t)jrand48(seed)) >> pick(64);
}

static char *pick_name(char name[NAME_BYTES])
{
	static const char awkward[] = "\\\\xx5c41=\"\n\x1b\xc2\x9b\xff" LINE_SEPARATOR;
	const size_t length = 1 + pick(NAME_BYTES - 1);

	for (size_t i = 0; i < length; i++)
		name[i] = pick(4) ? awkward[pick(sizeof(awkward) - 1)] : (char)(1 + pick(255));
	name[length] = '\0';
	return name;
}

static struct reading pick_reading(void)
{
	struct reading reading = counted(pick(3), pick(PMCTL_SCOPE_TOTAL), (int32_t)pick(4) - 1, 0);
	const enum note_id note = pick(NOTE_COUNT);

	reading.cpu = (int32_t)pick(50) - 1;
	reading.status = pick(2) ? PMCTL_STATUS_OK : pick(PMCTL_STATUS_UNSUPPORTED + 1);
	reading.notes = pick(2) && note_code(note) ? NOTE_BIT(note) : 0;
	reading.count = (struct count){ pick_count(), pick_count(), pick_count() };
	reading.time_ns = pick(2) ? 0 : pick_count();
	return pick(2) ? reading : share_of(reading, pick_count());
}

static struct pmctl_result *pick_result(struct scene *scene, int32_t rank, uint64_t end_ns)
{
	static char usual[][2] = { "", "x", "y" };
	struct pmctl_result *result = scene_result(scene, rank % 2 ? "odd" : "even", rank, 4);
	const size_t sections = end_ns ? 1 : pick(ARRAY_SIZE(usual) + 1);
	char name[NAME_BYTES];

	for (size_t i = 0; i < sections; i++) {
		const uint32_t count = pick(READINGS_MAX);
		struct reading readings[READINGS_MAX];
		const struct section section = {
			.region = pick(2) ? usual[i] : pick_name(name),
			.end_ns = end_ns,
			.time_ns = pick_count(),
			.span_ns = pick(4) ? 0 : pick_count(),
			.calls = pick_count(),
		};

		for (uint32_t j = 0; j < count; j++)
			readings[j] = pick_reading();
		add_readings(result, section, readings, count);
	}
	assert_int_equal(result_add_message(result, "%s", pick_name(name)), 0);
	return result;
}

static struct pmctl_result *loaded(struct scene *scene)
{
	struct pmctl_result *result;

	if (scene_load(scene, &result))
		fail_msg("%s", pmctl_error(scene->tree->ctx));
	return result;
}

static void assert_strict_json(const char *text)
{
	struct json_tokener *tokener = json_tokener_new();
	char *ascii = strdup(text);
	json_object *object;

	/* json-c 0.18 takes any byte above ASCII for a control character when it is strict. */
	for (char *c = ascii; *c; c++)
		if (*c & 0x80)
			*c = '?';
	json_tokener_set_flags(tokener, JSON_TOKENER_STRICT);
	object = json_tokener_parse_ex(tokener, ascii, -1);
	free(ascii);
	assert_non_null(object);
	assert_null(strstr(text, ":nan"));
	assert_null(strstr(text, ":inf"));
	json_object_put(object);
	json_tokener_free(tokener);
}

/* Consumes the result. */
static void assert_survives_storage(struct scene *scene, struct pmctl_result *result)
{
	char *rows = all_rows(result), *text = saved(result, 0), *again;

	assert_strict_json(text);
	scene_store(scene, result);
	result = loaded(scene);
	again = all_rows(result);
	assert_string_equal(again, rows);
	free(again);
	again = saved(result, 0);
	assert_string_equal(again, text);
	pmctl_result_free(result);
	free(again);
	free(text);
	free(rows);
}

static void every_kind_of_result_comes_back_the_same(void **state)
{
	scene_use_group(*state, GROUP);
	for (int round = 0; round < 40; round++) {
		struct pmctl_result *result = NULL;

		assert_survives_storage(*state, pick_result(*state, -1, 0));
		for (int i = 0; i < 3; i++)
			assert_int_equal(pmctl_result_add_run(&result, pick_result(*state, 0, 0)),
					 0);
		pmctl_result_set_baseline(result, pick(2) ? pick_result(*state, 1, 0) : NULL);
		assert_survives_storage(*state, result);
		for (int i = 0; i < 4; i++)
			scene_store(*state, pick_result(*state, (int32_t)pick(5) - 1, 0));
		assert_survives_storage(*state, loaded(*state));
	}
}

static void a_merge_depends_on_neither_order_nor_grouping_of_files(void **state)
{
	scene_use_group(*state, GROUP);
	for (int round = 0; round < 30; round++) {
		char *texts[4], *rows[2];

		for (int32_t rank = 0; rank < 4; rank++) {
			struct pmctl_result *result = pick_result(*state, rank, 0);

			texts[rank] = saved(result, 0);
			pmctl_result_free(result);
		}
		for (size_t way = 0; way < 2; way++) {
			struct pmctl_result *job;

			for (size_t i = 0; i < 4; i++) {
				const char *text = texts[way ? 3 - i : i];

				scene_store_bytes(*state, text, strlen(text));
				if (way && i == 1)
					scene_store(*state, loaded(*state));
			}
			job = loaded(*state);
			rows[way] = all_rows(job);
			pmctl_result_free(job);
		}
		assert_string_equal(rows[0], rows[1]);
		for (size_t i = 0; i < 4; i++)
			free(texts[i]);
		free(rows[0]);
		free(rows[1]);
	}
}

/* Three intervals that count 1, 10 and 100. ends gets where each record is whole. */
static void stream_timeline(struct scene *scene, char **text, size_t ends[3])
{
	size_t size;
	FILE *stream = open_memstream(text, &size);

	scene_use_group(scene, "EVENTSET\nA a\n");
	for (uint64_t i = 0, count = 1; i <= 3; i++, count *= 10) {
		struct pmctl_result *result = scene_result(scene, "n1", -1, -1);
		const struct section section = { .end_ns = i < 3 ? (i + 1) * SECOND : 0 };
		const unsigned int flags = (i < 3 ? PMCTL_SAVE_INTERVAL : 0) |
					   (i ? PMCTL_SAVE_CONTINUE : 0);

		ADD_SECTION(result, section,
			    counted(0, PMCTL_SCOPE_THREAD, -1, i < 3 ? count : 111));
		assert_int_equal(pmctl_result_save(result, stream, flags), 0);
		pmctl_result_free(result);
		if (i < 3)
			ends[i] = (size_t)ftell(stream) - strlen("\n");
	}
	fclose(stream);
}

static void a_timeline_that_is_cut_anywhere_keeps_its_whole_records(void **state)
{
	static const char *const expected[] = {
		"",
		"1; 1 partial (cut-off)",
		"1; 10; 11 partial (cut-off)",
		"1; 10; 100; 111 partial (cut-off)",
	};
	struct scene *scene = *state;
	size_t ends[3], head, total, whole;
	char *text;

	stream_timeline(scene, &text, ends);
	head = (size_t)(strstr(text, "\"intervals\":[") - text) + strlen("\"intervals\":[");
	total = (size_t)(strstr(text, "],\n\"rows\"") - text) + 1;
	whole = strlen(text) - strlen("\n");
	assert_strict_json(text);
	for (size_t size = 0; size <= whole; size += size + 64 < head ? 13 : 1) {
		const size_t records = (size >= ends[0]) + (size >= ends[1]) + (size >= ends[2]);
		struct pmctl_result *result;

		scene_store_bytes(scene, text, size);
		assert_int_equal(scene_load(scene, &result) == 0, size >= head);
		if (!result) {
			assert_holds(pmctl_error(scene->tree->ctx), "0.json is ");
			continue;
		}
		assert_rows(result, "a/total",
			    size < total ? expected[records] : "1; 10; 100; 111");
		assert_int_equal(!!pmctl_result_info(result)->warnings[0], size < whole);
		pmctl_result_free(result);
	}
	free(text);
}

static void a_damaged_file_is_named_or_still_makes_sense(void **state)
{
	static const char bytes[] = "0123456789-\"{}[],:. ex\\\n";
	struct scene *scene = *state;
	size_t refusals = 0;

	scene_use_group(scene, GROUP);
	for (int round = 0; round < rounds(600); round++) {
		struct pmctl_result *result = pick_result(scene, 0, round % 2 ? SECOND : 0);
		char *text = saved(result, 0);
		const size_t size = strlen(text);
		const size_t start = round % 3 ? (size_t)(strstr(text, "\"groups\"") - text) : 0;

		pmctl_result_free(result);
		text[start + pick((size - start) / 2)] = bytes[pick(sizeof(bytes))];
		scene_store_bytes(scene, text, size);
		free(text);
		if (scene_load(scene, &result)) {
			assert_holds(pmctl_error(scene->tree->ctx), "0.json ");
			refusals++;
		} else {
			assert_survives_storage(scene, result);
		}
	}
	assert_in_range(refusals, rounds(600) / 3, rounds(600) - rounds(600) / 30);
}

static void readings_beyond_the_memory_budget_come_back_from_the_spill_file(void **state)
{
	const uint32_t count = 40000, sections = 12;
	struct reading *readings = calloc(count, sizeof(*readings));
	struct pmctl_result *result;

	scene_use_group(*state, "EVENTSET\nA a\n");
	result = scene_result(*state, "n1", -1, -1);
	result->loaded = true;
	for (uint32_t i = 0; i < sections; i++) {
		for (uint32_t j = 0; j < count; j++)
			readings[j] = counted(0, PMCTL_SCOPE_THREAD, -1, i);
		add_readings(result, (struct section){ 0 }, readings, count);
	}
	assert_true(result->spill_size > 0);
	assert_rows(result, "a/total",
		    "0; 40000; 80000; 120000; 160000; 200000; 240000; 280000; 320000; 360000; "
		    "400000; 440000");
	pmctl_result_free(result);
	free(readings);
}

static void the_escape_is_reversible_and_leaves_nothing_active(void **state)
{
	(void)state;
	for (int round = 0; round < rounds(100000); round++) {
		const unsigned int flags = (unsigned int)pick(4);
		char name[NAME_BYTES];
		char *escaped = escape_name(pick_name(name), flags);

		if (flags & ESCAPE_CONTROL)
			assert_false(strpbrk(escaped, "\x1b\n\r\t\x7f") ||
				     strstr(escaped, "\xc2\x9b") ||
				     strstr(escaped, LINE_SEPARATOR));
		if (flags & ESCAPE_FORMULA)
			assert_int_equal(strspn(escaped, "=+-@\t\r"), 0);
		assert_null(strchr(escaped, '\xff'));
		unescape_name(escaped);
		assert_string_equal(escaped, name);
		free(escaped);
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		SCENE_TEST(every_kind_of_result_comes_back_the_same),
		SCENE_TEST(a_merge_depends_on_neither_order_nor_grouping_of_files),
		SCENE_TEST(a_timeline_that_is_cut_anywhere_keeps_its_whole_records),
		SCENE_TEST(a_damaged_file_is_named_or_still_makes_sense),
		SCENE_TEST(readings_beyond_the_memory_budget_come_back_from_the_spill_file),
		SCENE_TEST(the_escape_is_reversible_and_leaves_nothing_active),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
