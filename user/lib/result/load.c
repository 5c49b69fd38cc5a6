// SPDX-License-Identifier: MIT
/*
 * Reads stored results. Members may come in any order, and unknown ones are passed over, as are
 * the rows, which are worked out afresh.
 */
#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>

#include "lib/result/decode.h"
#include "lib/result/scanner.h"

#define KEY_MAX 32

/* One file, or the baseline inside one. */
struct document {
	struct scanner *scanner;
	struct decoder *decoder;
	bool wants_baseline;
	bool is_ours;
	bool has_runs;
	uint32_t version;
	uint64_t problem_line;
};

/* How much of a run was seen. */
struct progress {
	struct run *run;
	uint32_t fields; /* a bit per entry of run_fields */
	bool timeline;
	bool sections; /* the list, to its end */
};

static void read_document(struct document *document);

static bool next_key(struct scanner *scanner, uint64_t *count, char key[KEY_MAX])
{
	if (!scan_more(scanner, "{}", count))
		return false;
	key[0] = '\0';
	if (scan_peek(scanner) != '"')
		return scan_expect(scanner, '"');
	if (!scan_keep(scanner))
		return false;
	snprintf(key, KEY_MAX, "%.*s", (int)scanner->length - 2, scanner->text + 1);
	return scan_expect(scanner, ':');
}

static json_object *next_value(struct scanner *scanner)
{
	return scan_keep(scanner) ? scan_parse(scanner) : NULL;
}

static bool is_good(const struct document *document)
{
	return document->scanner->state == SCAN_GOOD;
}

static void note_problem_line(struct document *document)
{
	if (document->decoder->problem[0] && !document->problem_line)
		document->problem_line = document->scanner->line;
}

/* Passes over anything else, so that the file can still tell what it is. */
static bool opens(struct document *document, char bracket, const char *key)
{
	if (scan_peek(document->scanner) == bracket)
		return true;
	if (scan_skip(document->scanner))
		decoder_complain(document->decoder, "\"%s\" holds the wrong kind of value", key);
	return false;
}

static void read_sections(struct document *document, struct run *run, bool interval)
{
	if (!opens(document, '[', "sections"))
		return;
	for (uint64_t count = 0; scan_more(document->scanner, "[]", &count);) {
		json_object *section = next_value(document->scanner);

		if (is_good(document))
			decode_section(document->decoder, section, run, interval);
		json_object_put(section);
		note_problem_line(document);
	}
}

static void drop_sections(struct run *run, uint32_t kept)
{
	while (run->section_count > kept)
		free(run->sections[--run->section_count].head.readings);
}

static void read_interval(struct document *document, struct run *run)
{
	const uint32_t before = run->section_count;
	bool found = false;
	char key[KEY_MAX];

	if (!opens(document, '{', "intervals"))
		return;
	for (uint64_t count = 0; next_key(document->scanner, &count, key);) {
		found |= !strcmp(key, "sections");
		if (!strcmp(key, "sections"))
			read_sections(document, run, true);
		else
			scan_skip(document->scanner);
	}
	if (!is_good(document))
		drop_sections(run, before);
	else if (!found)
		decoder_complain(document->decoder, "an interval has no \"sections\"");
}

/* Most ranks have the same topology and groups, which are then decoded and kept once. */
static void read_shared(struct document *document, struct run *run, bool groups)
{
	struct scanner *scanner = document->scanner;
	struct known_text *known = scan_keep(scanner) ?
					   decoder_intern(document->decoder, scanner->text) :
					   NULL;
	json_object *value;

	if (!known)
		return;
	if (groups ? !known->groups : !known->machine) {
		value = scan_parse(scanner);
		if (groups)
			known->groups = decode_groups(document->decoder, value);
		else
			known->machine = decode_machine(document->decoder, value);
		json_object_put(value);
		if (document->decoder->problem[0])
			*known = (struct known_text){ .text = known->text };
	}
	if (groups)
		run->groups = known->groups;
	else
		run->machine = known->machine;
}

static void read_texts(struct document *document, struct run *run, const char *key)
{
	json_object *array = next_value(document->scanner);
	const char **texts = NULL;
	uint32_t count = 0;

	if (is_good(document))
		texts = decode_texts(document->decoder, key, array, &count);
	json_object_put(array);
	if (!strcmp(key, "command")) {
		run->command = texts;
		run->word_count = count;
		return;
	}
	for (uint32_t i = 0; i < count; i++)
		if (run_add_message(run, texts[i]))
			document->decoder->result->arena.failed = true;
}

static void read_field(struct document *document, const struct field *field, void *object)
{
	json_object *value = next_value(document->scanner);

	if (is_good(document))
		decode_field(document->decoder, field, value, object);
	json_object_put(value);
}

static void read_run_member(struct document *document, struct progress *progress, const char *key)
{
	struct run *run = progress->run;
	uint32_t field = 0;

	while (run_fields[field].key && strcmp(run_fields[field].key, key) != 0)
		field++;
	if (run_fields[field].key) {
		read_field(document, &run_fields[field], run);
		progress->fields |= 1U << field;
	} else if (!strcmp(key, "topology") || !strcmp(key, "groups")) {
		read_shared(document, run, !strcmp(key, "groups"));
	} else if (!strcmp(key, "command") || !strcmp(key, "messages")) {
		read_texts(document, run, key);
	} else if (!strcmp(key, "sections")) {
		const uint32_t before = run->section_count;

		read_sections(document, run, false);
		progress->sections = is_good(document);
		if (!progress->sections)
			drop_sections(run, before);
	} else if (!strcmp(key, "intervals") && opens(document, '[', key)) {
		progress->timeline = true;
		for (uint64_t count = 0; scan_more(document->scanner, "[]", &count);)
			read_interval(document, run);
	} else if (strcmp(key, "intervals") != 0) {
		scan_skip(document->scanner);
	}
	note_problem_line(document);
}

static void check_run(struct document *document, const struct progress *progress)
{
	for (uint32_t i = 0; run_fields[i].key; i++)
		if (!run_fields[i].optional && !(progress->fields >> i & 1))
			decoder_complain(document->decoder, "\"%s\" is missing", run_fields[i].key);
	if (!progress->sections && is_good(document))
		decoder_complain(document->decoder, "\"sections\" is missing");
	decode_check_run(document->decoder, progress->run);
}

static void read_runs(struct document *document)
{
	char key[KEY_MAX];

	if (!opens(document, '[', "runs"))
		return;
	for (uint64_t runs = 0; scan_more(document->scanner, "[]", &runs);) {
		struct progress progress = { .run = result_begin_run(document->decoder->result) };

		document->has_runs = true;
		if (!progress.run)
			scan_skip(document->scanner);
		if (!progress.run || !opens(document, '{', "runs"))
			continue;
		for (uint64_t count = 0; next_key(document->scanner, &count, key);)
			read_run_member(document, &progress, key);
		if (is_good(document))
			check_run(document, &progress);
	}
}

static void check_baseline(struct decoder *decoder)
{
	struct pmctl_result *baseline = decoder->result;

	for (uint32_t i = 1; i < baseline->run_count; i++)
		if (!group_sets_match(baseline->runs[0]->groups, baseline->runs[i]->groups))
			decoder_complain(decoder, "the runs have different groups");
	if (result_arrange(baseline))
		baseline->arena.failed = true;
}

static void read_baseline(struct document *outer)
{
	struct pmctl_result *result = outer->decoder->result;
	struct decoder decoder = { .result = result_empty() };
	struct document document = { .scanner = outer->scanner, .decoder = &decoder };

	outer->wants_baseline = false;
	result->baseline = decoder.result;
	if (decoder.result) {
		decoder.result->loaded = true;
		read_document(&document);
	} else {
		scan_skip(outer->scanner);
	}
	if (decoder.result && !decoder.result->arena.failed && !decoder.problem[0] &&
	    is_good(outer))
		check_baseline(&decoder);
	if (decoder.problem[0])
		decoder_complain(outer->decoder, "in the baseline, %s", decoder.problem);
	else if (!decoder.result || decoder.result->arena.failed)
		result->arena.failed = true;
	decoder_release(&decoder);
}

static bool read_identity(struct document *document, const char *key)
{
	static const struct field version = { "schema_version", FIELD_INDEX, 0, false };

	if (!strcmp(key, "format"))
		document->is_ours = scan_keep(document->scanner) &&
				    !strcmp(document->scanner->text, "\"" FORMAT_NAME "\"");
	else if (!strcmp(key, version.key))
		read_field(document, &version, &document->version);
	else
		return false;
	return true;
}

/* A timeline stays useful without its end, as long as it says what was measured. */
static void rescue_timeline(struct document *document, struct progress *progress)
{
	struct decoder *decoder = document->decoder;

	if (document->scanner->state != SCAN_CUT_OFF || !progress->timeline || document->has_runs ||
	    decoder->result->baseline || decoder->problem[0])
		return;
	check_run(document, progress);
	if (decoder->problem[0]) {
		decoder->problem[0] = '\0';
		return;
	}
	document->scanner->state = SCAN_GOOD;
	progress->run->cut_off = true;
	if (!progress->sections && run_recover(decoder->result, progress->run))
		decoder->result->arena.failed = true;
}

static void read_document(struct document *document)
{
	struct pmctl_result *result = document->decoder->result;
	const uint32_t first = result->run_count;
	struct progress progress = { .run = result_begin_run(result) };
	char key[KEY_MAX];

	if (!progress.run) {
		document->scanner->state = SCAN_NO_MEMORY;
		return;
	}
	for (uint64_t count = 0; next_key(document->scanner, &count, key);) {
		if (!strcmp(key, "runs"))
			read_runs(document);
		else if (!strcmp(key, "baseline") && document->wants_baseline)
			read_baseline(document);
		else if (!read_identity(document, key))
			read_run_member(document, &progress, key);
	}
	if (document->has_runs) {
		/* The document is no run itself. */
		memmove(result->runs + first, result->runs + first + 1,
			(--result->run_count - first) * sizeof(struct run *));
		if (progress.run->section_count)
			decoder_complain(document->decoder,
					 "it has both \"runs\" and \"sections\"");
	} else if (is_good(document)) {
		check_run(document, &progress);
	}
	if (document->is_ours && document->version)
		rescue_timeline(document, &progress);
}

static int refuse_start(struct diag *diag, const char *name, int first)
{
	if (first == EOF)
		return diag_fail(diag, -ENODATA, "%s is empty: its run may have been killed", name);
	if (first == 0xff || first == 0xfe)
		return diag_fail(diag, -EILSEQ,
				 "%s is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'", name);
	return diag_fail(
		diag, -EINVAL,
		"%s is not a pmctl result; only JSON, as from 'pmctl stat -o FILE.json', can be read",
		name);
}

static int judge(struct diag *diag, const char *name, struct document *document)
{
	struct scanner *scanner = document->scanner;
	const char *problem = document->decoder->problem;

	if (scanner->state == SCAN_NO_MEMORY || document->decoder->result->arena.failed)
		return diag_no_memory(diag);
	if (!document->is_ours)
		return diag_fail(diag, -EINVAL, "%s is %snot a pmctl result", name,
				 is_good(document) ? "JSON, but " : "damaged, or is ");
	if (document->version > SCHEMA_VERSION)
		return diag_fail(
			diag, -ENOTSUP,
			"%s has schema version %u, and this pmctl reads version %d: use a newer pmctl",
			name, document->version, SCHEMA_VERSION);
	if (scanner->state == SCAN_CUT_OFF)
		return diag_fail(diag, -EINVAL, "%s is damaged: it is cut off at line %" PRIu64,
				 name, scanner->line);
	if (scanner->state == SCAN_MALFORMED)
		return diag_fail(diag, -EINVAL, "%s is damaged: line %" PRIu64 " is not valid JSON",
				 name, scanner->line);
	if (problem[0] && document->problem_line)
		return diag_fail(diag, -EINVAL, "%s is damaged: %s, at line %" PRIu64, name,
				 problem, document->problem_line);
	if (problem[0] || !document->version)
		return diag_fail(diag, -EINVAL, "%s is damaged: %s", name,
				 problem[0] ? problem : "it has no schema version");
	if (scan_peek(scanner) != EOF)
		return diag_fail(diag, -EINVAL,
				 "%s goes on after the result, at line %" PRIu64
				 ": keep each result in a file of its own",
				 name, scanner->line);
	return 0;
}

int load_stream(struct diag *diag, struct decoder *decoder, FILE *stream, const char *name,
		bool alone)
{
	struct scanner scanner;
	struct document document = { &scanner, decoder, .wants_baseline = alone };
	int first, err;

	decoder->problem[0] = '\0';
	scan_start(&scanner, stream);
	first = scan_peek(&scanner);
	if (first == '{')
		read_document(&document);
	if (ferror(stream))
		err = diag_fail(diag, -errno, "cannot read %s: %s", name, strerror(errno));
	else
		err = first == '{' ? judge(diag, name, &document) : refuse_start(diag, name, first);
	scan_release(&scanner);
	return err;
}
