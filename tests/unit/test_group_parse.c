// SPDX-License-Identifier: MIT
/* The group file format. */

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <glob.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <uchar.h>

#include "group_helpers.h"
#include "lib/api/context.h"
#include "lib/group/text.h"

#define EVENTS "EVENTSET\nPMC0 X\nPMC1 Y\n"
#define BODY EVENTS "METRICS\nRé [1/s] PMC0 / time\n"
#define CLEAN "SHORT Two\n" BODY "LONG\nText.\n"

static struct group *parse(struct pmctl *ctx, const char *text)
{
	struct group *group = parse_bytes(ctx, text, strlen(text));

	if (!group)
		fail_msg("%s: %s", text, pmctl_error(ctx));
	return group;
}

static void assert_clean(struct pmctl *ctx, const char *bytes, size_t size)
{
	struct group *group = parse_bytes(ctx, bytes, size);

	if (!group) {
		fail_msg("%s: %s", bytes, pmctl_error(ctx));
		return;
	}
	assert_string_equal(group_outline(group), "PMC0=X PMC1=Y; Ré [1/s] = PMC0 / time");
	assert_string_equal(group->summary, "Two");
	assert_string_equal(group->description, "Text.");
	group_free(group);
}

static void files_read_the_same_however_they_were_saved(void **state)
{
	static const char *const files[] = {
		CLEAN,
		"\xef\xbb\xbf" CLEAN "\n\n\x1a",
		"SHORT Two\r\nEVENTSET\r\nPMC0 X\r\nPMC1 Y\r\nMETRICS\r\nRé [1/s] PMC0 / time\r\nLONG\r\nText.",
		"SHORT Two\rEVENTSET\rPMC0 X\rPMC1 Y\rMETRICS\rR\xe9\xa0[1/s] PMC0 / time\rLONG\rText.\r",
		"short\tTwo \n\n  eventset\n\n\tPMC0\t\tX\n\nPMC1\xc2\xa0Y\xe2\x80\x8b\n Metrics:\n\nRé\t[ 1/s ]\tPMC0\t/ time \nlong\n\nText.",
		"# a\nSHORT Two\nEVENTSET # b\n  # c\nPMC0 X # d\nPMC1 Y#e\nMETRICS\n// f\nRé[1/s]PMC0 / time # PMC1\nLONG\nText.",
		"LONG\nText.\nMETRICS\nRé [1/s] PMC0 / time\n" EVENTS "SHORT Two\n",
		"SHORT Two\n" BODY "long Text.",
		"SHORT Two\n" BODY "LUA\nreturn 1\nLONG Text.",
	};

	for (size_t i = 0; i < ARRAY_SIZE(files); i++)
		assert_clean(*state, files[i], strlen(files[i]));
}

static void utf16_reads_like_utf8(void **state)
{
	static const char latin1[] = "SHORT Two\r\n" EVENTS
				     "METRICS\r\nR\xe9 [1/s] PMC0 / time\r\nLONG\r\nText.\r\n";
	char little[2 * sizeof(latin1)] = "\xff\xfe";
	char big[2 * sizeof(latin1)] = "\xfe\xff";

	for (size_t i = 0; latin1[i]; i++) {
		little[2 * i + 2] = latin1[i];
		big[2 * i + 3] = latin1[i];
	}
	assert_clean(*state, little, sizeof(little));
	assert_clean(*state, big, sizeof(big));
	assert_clean(*state, little + 2, sizeof(little) - 2);
}

static void characters_beyond_16_bits_survive_utf16(void **state)
{
	static const char16_t file[] = u"\ufeffSHORT \U0001F600\nEVENTSET\nA B\n";
	struct group *group = parse_bytes(*state, (const char *)file, sizeof(file) - 2);

	assert_non_null(group);
	assert_string_equal(group->summary, "\xf0\x9f\x98\x80");
	group_free(group);
}

static void assert_metric(struct pmctl *ctx, const char *line, const char *expected)
{
	char text[512];
	struct group *group;

	snprintf(text, sizeof(text), EVENTS "METRICS\n%s\nFine PMC1\n", line);
	group = parse(ctx, text);
	snprintf(text, sizeof(text), "PMC1=Y; %s", expected);
	assert_holds(group_outline(group), text);
	assert_holds(group_outline(group), "; Fine [] = PMC1");
	group_free(group);
}

static void a_name_ends_where_its_formula_starts(void **state)
{
	static const char *const cases[][2] = {
		{ "CPI PMC1 / PMC0", "CPI [] = PMC1 / PMC0;" },
		{ "CPI PMC1/ PMC0", "CPI [] = PMC1/ PMC0;" },
		{ "Net gain PMC1 -PMC0", "Net gain [] = PMC1 -PMC0;" },
		{ "Net loss -PMC0", "Net loss [] = -PMC0;" },
		{ "Runtime (RDTSC) [s] time", "Runtime (RDTSC) [s] = time;" },
		{ "Stall time PMC0", "Stall time [] = PMC0;" },
		{ "Port 5 PMC0", "Port 5 [] = PMC0;" },
		{ "L2 miss - ratio PMC0/PMC1", "L2 miss - ratio [] = PMC0/PMC1;" },
		{ "L1D<-L2 load [MB/s] 1E-6 * PMC0", "L1D<-L2 load [MB/s] = 1E-6 * PMC0;" },
		{ "DP (FP+SVE512) ( PMC0 + 1 ) * 4", "DP (FP+SVE512) [] = ( PMC0 + 1 ) * 4;" },
		{ "DP [MFLOP/s] (AVX assumed) PMC0", "DP (AVX assumed) [MFLOP/s] = PMC0;" },
		{ "Idle time % 100*PMC0", "Idle time % [] = 100*PMC0;" },
		{ "Odd PMC0 % 2", "Odd [] = PMC0 % 2;" },
		{ "Peak max (PMC0, 1)", "Peak [] = max (PMC0, 1);" },
		{ "Latency avg (PMC0/PMC1)", "Latency avg [] = (PMC0/PMC1);" },
		{ "Root sqrt (PMC0)", "Root [] = sqrt (PMC0);" },
		{ "PMC0 to PMC1 PMC0/PMC1", "PMC0 to PMC1 [] = PMC0/PMC1;" },
		{ "Total # of loads PMC0 # all", "Total # of loads [] = PMC0;" },
		{ "Port #1 use PMC0 #busy", "Port #1 use [] = PMC0;" },
		{ "Long loads PMC0", "Long loads [] = PMC0;" },
		{ "Metrics per cycle PMC0", "Metrics per cycle [] = PMC0;" },
		{ "Ratio - [] PMC0", "Ratio - [] = PMC0;" },
		{ "Top [] 10 -PMC0", "Top [] = 10 -PMC0;" },
		{ "Top 10 - PMC0", "Top [] = 10 - PMC0;" },
		{ "Front End [%] PMC0+1\nRest 2*Front_End",
		  "Front End [%] = PMC0+1; Rest [] = 2*(PMC0+1);" },
		{ "Time [s] 2\nRate PMC0/Time", "Time [s] = 2; Rate [] = PMC0/Time;" },
		{ "Twice PMC0\nTwice PMC1", "Twice [] = PMC0; Twice (2) [] = PMC1;" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_metric(*state, cases[i][0], cases[i][1]);
}

static void a_bad_formula_fails_alone_and_is_never_misread(void **state)
{
	static const char *const cases[][2] = {
		{ "CPI PMC1/PM0", "CPI [] = g.txt:5:10: unknown name 'PM0'; did you mean 'PMC0'?" },
		{ "  Ré [s] 2 * PMC9", "Ré [s] = g.txt:5:14: unknown name 'PMC9'" },
		{ "Net PMC9 - PMC0", "Net [] = g.txt:5:5: unknown name 'PMC9'" },
		{ "CPI PMC1/PMC9 # not PMC0", "CPI [] = g.txt:5:10: unknown name" },
		{ "Sum PMC0 PMC1", "Sum [] = g.txt:5:10: expected an operator" },
		{ "Area PMC0 x PMC1", "Area [] = g.txt:5:11: expected an operator" },
		{ "Area 2 × PMC1", "Area [] = g.txt:5:8: expected an operator" },
		{ "Rate [1/s] 64 PMC0", "Rate [1/s] = g.txt:5:15: expected an operator" },
		{ "Miss ratio PMC0/PMC1)", "Miss ratio [] = g.txt:5:21: this ')'" },
		{ "Miss ratio (PMC0 / PMC1", "Miss ratio [] = g.txt:5:24: expected" },
		{ "Miss ratio - PMC0", "Miss [] = g.txt:5:6: unknown name 'ratio'" },
		{ "Rate [1/s]", "Rate [1/s] = g.txt:5:11: expected a number" },
		{ "PMC1 / PMC0", "PMC1 / PMC0 [] = g.txt:5:1: expected a name" },
		{ "Top 10 -PMC0/PMC1", "Top [] = g.txt:5:5: '10' may end the name" },
		{ "Stall time +PMC0", "Stall [] = g.txt:5:7: 'time' may end the name" },
		{ "Own 2 * Own", "Own [] = g.txt:5:9: unknown name 'Own'" },
		{ "A [s] 1\nA [J] 2\nB 2*A",
		  "A [s] = 1; A [J] = 2; B [] = g.txt:7:5: unknown name" },
		{ "CPI - PMC1", "CPI - PMC1 [] = g.txt:5:1: expected a name" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++)
		assert_metric(*state, cases[i][0], cases[i][1]);
}

static void a_bad_file_is_refused_with_its_place_and_a_remedy(void **state)
{
	static const char *const cases[][2] = {
		{ "", "g.txt:1:1: no events" },
		{ "SHORT x\r\n\r\n EVENTSTE\r\n",
		  ":3:2: unknown keyword 'EVENTSTE'; did you mean EVENTSET?" },
		{ "EVENTS\n", ":1:1: unknown keyword 'EVENTS'; did you mean EVENTSET?" },
		{ EVENTS "METRIC\n", ":4:1: unknown keyword 'METRIC'; did you mean METRICS?" },
		{ BODY "LOGN\n", ":6:1: unknown keyword 'LOGN'; did you mean LONG?" },
		{ "PMC0 X\n", ":1:1: expected SHORT, EVENTSET" },
		{ "EVENTSET PMC0 X\n", ":1:10: each event needs a line" },
		{ EVENTS "PMC0 Z\n", ":4:1: line 2 already has the label 'PMC0'" },
		{ EVENTS "Rate [1/s] PMC0/time\n", ":4:12: unexpected 'PMC0/time'" },
		{ EVENTS "time Z\n", ":4:1: 'time' cannot name an event" },
		{ EVENTS "64 Z\n", ":4:1: '64' cannot name an event" },
		{ BODY "  + PMC1\n", ":6:3: a formula cannot go on" },
		{ EVENTS "A\x1b[2J Z\n", ":4:2: control character 0x1b" },
	};

	for (size_t i = 0; i < ARRAY_SIZE(cases); i++) {
		assert_null(parse_bytes(*state, cases[i][0], strlen(cases[i][0])));
		assert_holds(pmctl_error(*state), cases[i][1]);
	}
}

/* Parses head, then count lines or words that each hold their own number. */
static bool parses_with(struct pmctl *ctx, const char *head, const char *tail, int count)
{
	struct group *group;
	size_t size;
	char *text;
	FILE *out = open_memstream(&text, &size);

	fputs(head, out);
	for (int i = 0; i < count; i++)
		fprintf(out, "N%d%s", i, tail);
	fclose(out);
	group = parse_bytes(ctx, text, size);
	free(text);
	group_free(group);
	return group != NULL;
}

static void limits_are_reached_and_then_refused(void **state)
{
	assert_true(parses_with(*state, "EVENTSET\n", " X\n", GROUP_EVENTS_MAX));
	assert_false(parses_with(*state, "EVENTSET\n", " X\n", GROUP_EVENTS_MAX + 1));
	assert_holds(pmctl_error(*state), ":514:1: more than 512 events");
	assert_true(parses_with(*state, EVENTS "METRICS\n", " 1\n", GROUP_METRICS_MAX));
	assert_false(parses_with(*state, EVENTS "METRICS\n", " 1\n", GROUP_METRICS_MAX + 1));
	assert_holds(pmctl_error(*state), "more than 512 metrics");
	assert_false(parses_with(*state, EVENTS "METRICS\n", " ", 200));
	assert_holds(pmctl_error(*state), "longer than 512 bytes");
	assert_false(parses_with(*state, EVENTS "METRICS\nSum ", "+", 4000));
	assert_holds(pmctl_error(*state), "longer than 16384 bytes");
	assert_false(parses_with(*state, EVENTS "LONG\n", "\n", 200000));
	assert_holds(pmctl_error(*state), "larger than 1048576 bytes");
}

static void names_may_be_as_long_as_the_limit(void **state)
{
	char name[GROUP_NAME_BYTES_MAX + 1] = "", text[4 * sizeof(name)];
	struct group *group;

	memset(name, 'x', GROUP_NAME_BYTES_MAX);
	snprintf(text, sizeof(text), "EVENTSET\n%s %s\nMETRICS\n%s  [1/s]  1", name, name, name);
	group = parse(*state, text);
	assert_string_equal(group->metrics[0].name, name);
	group_free(group);
	snprintf(text, sizeof(text), EVENTS "METRICS\nx%s 1", name);
	assert_null(parse_bytes(*state, text, strlen(text)));
}

/* LIKWID takes a line's last word for its formula. Returns how many of them do not compile. */
static uint32_t compare_with_likwid(const struct group *group, char *text)
{
	char *rest = strstr(text, "\nMETRICS");
	uint32_t metrics = 0, errors = 0;

	strsep(&rest, "S");
	strsep(&rest, "\n");
	for (char *line = strsep(&rest, "\n"); line && line[0] && strcmp(line, "LONG") != 0;
	     line = strsep(&rest, "\n")) {
		const struct group_metric *metric = &group->metrics[metrics];
		const char *formula;

		assert_true(++metrics <= group->metric_count);
		while (line[strlen(line) - 1] == ' ')
			line[strlen(line) - 1] = '\0';
		formula = strrchr(line, ' ') + 1;
		errors += metric->error != NULL;
		/* A few formulas were wrapped after a '+', which LIKWID itself misreads. */
		if (!strstr(line, "+ ") || !strchr(line, ']'))
			assert_string_equal(metric->formula, formula);
		if (metric->error)
			print_message("%s\n", metric->error);
	}
	assert_int_equal(metrics, group->metric_count);
	return errors;
}

static void the_groups_of_debians_likwid_parse(void **state)
{
	struct pmctl *ctx = *state;
	uint32_t errors = 0;
	glob_t files;

	if (glob("/usr/share/likwid/perfgroups/*/*.txt", 0, NULL, &files))
		skip();
	assert_true(files.gl_pathc > 700);
	for (size_t i = 0; i < files.gl_pathc; i++) {
		struct group *group = group_new("g", files.gl_pathv[i]);
		char *bytes;
		size_t size;

		assert_int_equal(group_file_read(&ctx->host.diag, group->origin, &bytes, &size), 0);
		if (group_parse(&ctx->host.diag, group, bytes, size))
			fail_msg("%s", pmctl_error(ctx));
		bytes[size] = '\0';
		errors += compare_with_likwid(group, bytes);
		group_free(group);
		free(bytes);
	}
	globfree(&files);
	/* Those name counters that their files do not declare. */
	assert_in_range(errors, 0, 20);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(files_read_the_same_however_they_were_saved),
		cmocka_unit_test(utf16_reads_like_utf8),
		cmocka_unit_test(characters_beyond_16_bits_survive_utf16),
		cmocka_unit_test(names_may_be_as_long_as_the_limit),
		cmocka_unit_test(a_name_ends_where_its_formula_starts),
		cmocka_unit_test(a_bad_formula_fails_alone_and_is_never_misread),
		cmocka_unit_test(a_bad_file_is_refused_with_its_place_and_a_remedy),
		cmocka_unit_test(limits_are_reached_and_then_refused),
		cmocka_unit_test(the_groups_of_debians_likwid_parse),
	};

	return cmocka_run_group_tests(tests, context_setup, context_teardown);
}
