// SPDX-License-Identifier: MIT
/*
 * Reads stored results. Members may come in any order, and unknown ones are passed over, as are
 * the rows, which are worked out afresh.
 */
#include "lib/result/store/document.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "common/escape.h"
#include "common/heap.h"
#include "lib/result/store/recover.h"
#include "lib/result/store/scanner.h"
#include "lib/result/store/totals.h"

/* The host comes early, unless the command is long. */
#define HEAD_BYTES 512

/* One file, or the baseline inside one. */
struct document {
	struct scanner *scanner;
	struct result_decoder *decoder;
	bool alone;
	bool wants_baseline;
	bool is_ours;
	bool is_totals;
	bool is_stored; /* it is known to hold runs, so its rows are passed over */
	json_object *summary, *rows; /* of totals */
	bool has_runs;
	uint32_t version;
	uint64_t problem_line;
};

/* How much of a run was seen. */
struct run_progress {
	struct run *run;
	uint32_t fields; /* a bit per entry of run_fields */
	bool timeline;
	bool sections; /* the list, to its end */
};

static void read_document(struct document *document);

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

static void read_field(struct document *document, const struct schema_field *field, void *object)
{
	struct scanner *scanner = document->scanner;
	json_object *value;

	if (!scan_keep(scanner) ||
	    decode_plain_field(field, scanner->text, scanner->length, object))
		return;
	value = scan_parse(scanner);
	if (is_good(document))
		decode_field(document->decoder, field, value, object);
	json_object_put(value);
}

/* Reads the member if it is one of the fields, and sets its bit in *seen. */
static bool read_known_member(struct document *document, const struct schema_field *fields,
			      const char *key, void *object, uint32_t *seen)
{
	/* Members mostly come in the order of their fields, so look after the last one first. */
	const uint32_t next = *seen ? 32 - (uint32_t)__builtin_clz(*seen) : 0;
	uint32_t i = next;

	while (fields[i].key && strcmp(fields[i].key, key) != 0)
		i++;
	if (!fields[i].key) {
		for (i = 0; i < next && strcmp(fields[i].key, key) != 0;)
			i++;
		if (i == next)
			return false;
	}
	read_field(document, &fields[i], object);
	*seen |= 1U << i;
	return true;
}

static void check_seen(struct document *document, const struct schema_field *fields, uint32_t seen)
{
	for (uint32_t i = 0; fields[i].key; i++)
		if (!fields[i].optional && !(seen >> i & 1))
			decoder_complain(document->decoder, "\"%s\" is missing", fields[i].key);
}

static void read_reading(struct document *document, struct reading *reading)
{
	char key[SCAN_KEY_MAX];
	uint32_t seen = 0;

	*reading = (struct reading){ .id = -1, .cpu = -1, .part = -1, .uuid = "" };
	if (!opens(document, '{', "readings"))
		return;
	for (uint64_t count = 0; scan_key(document->scanner, &count, key);)
		if (!read_known_member(document, reading_fields, key, reading, &seen))
			scan_skip(document->scanner);
	if (is_good(document))
		check_seen(document, reading_fields, seen);
}

static void read_readings(struct document *document, struct section *section)
{
	if (!opens(document, '[', "readings"))
		return;
	for (uint64_t count = 0; scan_more(document->scanner, "[]", &count);) {
		struct reading *readings = array_grow(section->readings, section->reading_count,
						      sizeof(*readings));

		if (!readings) {
			document->decoder->result->arena.failed = true;
			scan_skip(document->scanner);
			continue;
		}
		section->readings = readings;
		read_reading(document, &readings[section->reading_count++]);
	}
}

static void read_section(struct document *document, struct run *run, bool interval)
{
	struct result_decoder *decoder = document->decoder;
	char key[SCAN_KEY_MAX], whole_run[] = "";
	struct section section = { .region = whole_run };
	bool has_readings = false;
	uint32_t seen = 0;

	if (!opens(document, '{', "sections"))
		return;
	for (uint64_t count = 0; scan_key(document->scanner, &count, key);) {
		if (!strcmp(key, "readings")) {
			has_readings = true;
			read_readings(document, &section);
		} else if (!read_known_member(document, section_fields, key, &section, &seen)) {
			scan_skip(document->scanner);
		}
	}
	if (!is_good(document))
		goto release;
	check_seen(document, section_fields, seen);
	if (interval != (section.end_ns > 0))
		decoder_complain(decoder, "every interval, and nothing else, must have \"end_ns\"");
	if (!has_readings)
		decoder_complain(decoder, "\"readings\" is missing");
	if (!decoder->problem[0] && run_add_section(decoder->result, run, &section))
		decoder->result->arena.failed = true;
release:
	free(section.readings);
}

static void read_sections(struct document *document, struct run *run, bool interval)
{
	if (!opens(document, '[', "sections"))
		return;
	for (uint64_t count = 0; scan_more(document->scanner, "[]", &count);) {
		read_section(document, run, interval);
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
	char key[SCAN_KEY_MAX];

	if (!opens(document, '{', "intervals"))
		return;
	for (uint64_t count = 0; scan_key(document->scanner, &count, key);) {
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
	if (!strcmp(key, "environment")) {
		run->settings = texts;
		run->setting_count = count;
		return;
	}
	for (uint32_t i = 0; i < count; i++)
		if (run_add_message(run, texts[i]))
			document->decoder->result->arena.failed = true;
}

static void read_run_member(struct document *document, struct run_progress *progress,
			    const char *key)
{
	struct run *run = progress->run;
	uint32_t end_seen = 0;

	if (read_known_member(document, run_fields, key, run, &progress->fields) ||
	    read_known_member(document, end_fields, key, run, &end_seen)) {
		note_problem_line(document);
		return;
	}
	if (!strcmp(key, "topology") || !strcmp(key, "groups")) {
		read_shared(document, run, !strcmp(key, "groups"));
	} else if (!strcmp(key, "command") || !strcmp(key, "environment") ||
		   !strcmp(key, "messages")) {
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

static void check_run(struct document *document, const struct run_progress *progress)
{
	check_seen(document, run_fields, progress->fields);
	if (!progress->sections && is_good(document))
		decoder_complain(document->decoder, "\"sections\" is missing");
	decode_check_run(document->decoder, progress->run);
}

static void read_runs(struct document *document)
{
	char key[SCAN_KEY_MAX];

	if (!opens(document, '[', "runs"))
		return;
	for (uint64_t runs = 0; scan_more(document->scanner, "[]", &runs);) {
		struct run_progress progress = { .run = result_begin_run(
							 document->decoder->result) };

		document->has_runs = true;
		if (!progress.run)
			scan_skip(document->scanner);
		if (!progress.run || !opens(document, '{', "runs"))
			continue;
		for (uint64_t count = 0; scan_key(document->scanner, &count, key);)
			read_run_member(document, &progress, key);
		if (is_good(document))
			check_run(document, &progress);
	}
}

static void check_baseline(struct result_decoder *decoder)
{
	struct pmctl_result *baseline = decoder->result;

	if (baseline->rows)
		return;
	for (uint32_t i = 1; i < baseline->run_count; i++)
		if (!group_sets_match(baseline->runs[0]->groups, baseline->runs[i]->groups))
			decoder_complain(decoder, "the runs have different groups");
	if (result_arrange(baseline))
		baseline->arena.failed = true;
}

static void read_baseline(struct document *outer)
{
	struct pmctl_result *result = outer->decoder->result;
	struct result_decoder decoder = { .result = result_empty(result->diag) };
	struct document document = { .scanner = outer->scanner,
				     .decoder = &decoder,
				     .alone = true };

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
	static const struct schema_field version = { "schema_version", FIELD_INDEX, 0, false };
	struct scanner *scanner = document->scanner;

	if (!strcmp(key, version.key)) {
		read_field(document, &version, &document->version);
		return true;
	}
	if (strcmp(key, "format") != 0)
		return false;
	if (scan_keep(scanner)) {
		document->is_totals = !strcmp(scanner->text, "\"" TOTALS_FORMAT_NAME "\"");
		document->is_stored = !strcmp(scanner->text, "\"" FORMAT_NAME "\"");
		document->is_ours = document->is_totals || document->is_stored;
	}
	return true;
}

static void read_totals_member(struct document *document, const char *key)
{
	json_object **member = strcmp(key, "rows") != 0 ? &document->summary : &document->rows;

	json_object_put(*member);
	*member = next_value(document->scanner);
}

/* A timeline stays useful without its end, as long as it says what was measured. */
static void rescue_timeline(struct document *document, struct run_progress *progress)
{
	struct result_decoder *decoder = document->decoder;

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
	struct run_progress progress = { .run = result_begin_run(result) };
	char key[SCAN_KEY_MAX];

	if (!progress.run) {
		document->scanner->state = SCAN_NO_MEMORY;
		return;
	}
	for (uint64_t count = 0; scan_key(document->scanner, &count, key);) {
		if (!strcmp(key, "runs"))
			read_runs(document);
		else if (!strcmp(key, "baseline") && document->wants_baseline)
			read_baseline(document);
		else if (!strcmp(key, "summary") || (!strcmp(key, "rows") && !document->is_stored))
			read_totals_member(document, key);
		else if (!read_identity(document, key))
			read_run_member(document, &progress, key);
	}
	if (document->is_totals) {
		result->run_count = first;
		if (is_good(document) && document->alone)
			totals_decode(document->decoder, document->summary, document->rows);
	} else if (document->has_runs) {
		/* The document is no run itself. */
		memmove(result->runs + first, result->runs + first + 1,
			(--result->run_count - first) * sizeof(struct run *));
		if (progress.run->section_count)
			decoder_complain(document->decoder,
					 "it has both \"runs\" and \"sections\"");
	} else if (is_good(document)) {
		check_run(document, &progress);
	}
	if (document->is_stored && document->version)
		rescue_timeline(document, &progress);
	json_object_put(document->summary);
	json_object_put(document->rows);
}

static int refuse_start(struct diag *diag, const char *name, int first)
{
	if (first == EOF)
		return diag_fail(diag, -ENODATA, "%s is empty: its run may have been killed", name);
	if (first == 0xff || first == 0xfe)
		return diag_fail(diag, -EILSEQ,
				 "%s is UTF-16; convert it with 'iconv -f UTF-16 -t UTF-8'", name);
	return diag_fail(diag, -EINVAL,
			 "%s is not a pmctl result; only JSON, as from "
			 "'pmctl stat -o FILE.json', can be read",
			 name);
}

static int document_check(struct diag *diag, const char *name, struct document *document)
{
	struct scanner *scanner = document->scanner;
	const char *problem = document->decoder->problem;

	if (scanner->state == SCAN_NO_MEMORY || document->decoder->result->arena.failed)
		return diag_no_memory(diag);
	if (!document->is_ours)
		return diag_fail(diag, -EINVAL, "%s is %snot a pmctl result", name,
				 is_good(document) ? "JSON, but " : "damaged, or is ");
	if (document->version > SCHEMA_VERSION)
		return diag_fail(diag, -ENOTSUP,
				 "%s has schema version %u, and this pmctl reads version %d: "
				 "use a newer pmctl",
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
	if (document->is_totals && !document->alone)
		return diag_fail(
			diag, -EINVAL,
			"%s holds only totals and cannot be merged: give the ranks' own files",
			name);
	if (scan_peek(scanner) != EOF)
		return diag_fail(diag, -EINVAL,
				 "%s goes on after the result, at line %" PRIu64
				 ": keep each result in a file of its own",
				 name, scanner->line);
	return 0;
}

static int file_open(struct diag *diag, const char *path, gzFile *file)
{
	const int fd = strcmp(path, "-") != 0 ? open(path, O_RDONLY | O_CLOEXEC) :
						fcntl(STDIN_FILENO, F_DUPFD_CLOEXEC, 0);

	*file = NULL;
	if (fd < 0)
		return diag_fail(diag, -errno, "cannot read %s: %s", path, strerror(errno));
	*file = gzdopen(fd, "r");
	if (*file)
		return 0;
	close(fd);
	return diag_no_memory(diag);
}

/* cut_off: its end was known to be lost, and what came before has been rescued. */
static int file_check(struct diag *diag, gzFile file, const char *name, bool cut_off)
{
	int error;

	gzerror(file, &error);
	if (error == Z_OK || (error == Z_BUF_ERROR && cut_off))
		return 0;
	if (error == Z_ERRNO)
		return diag_fail(diag, -errno, "cannot read %s: %s", name, strerror(errno));
	if (error == Z_MEM_ERROR)
		return diag_no_memory(diag);
	return diag_fail(diag, -EINVAL, "%s is damaged: its compressed data is %s", name,
			 error == Z_BUF_ERROR ? "cut off" : "corrupt");
}

static int tell_cut_off(struct pmctl_result *result, struct run *run)
{
	uint32_t intervals = 0;

	for (uint32_t i = 0; i < run->section_count; i++) {
		const uint64_t end_ns = run->sections[i].head.end_ns;

		intervals += end_ns && (!i || end_ns != run->sections[i - 1].head.end_ns);
	}
	return run_add_message(run,
			       arena_print(&result->arena, "%s is cut off after %u interval%s.",
					   run->source, intervals, intervals == 1 ? "" : "s"));
}

static int document_read(struct result_decoder *decoder, gzFile file, const char *name, bool alone)
{
	const struct pmctl_result *result = decoder->result;
	const uint32_t first_run = result->run_count;
	struct scanner scanner;
	struct document document = { &scanner, decoder, .alone = alone, .wants_baseline = alone };
	int first, err, file_err;

	decoder->problem[0] = '\0';
	scan_start(&scanner, file, SCAN_BUFFER_SIZE);
	first = scan_peek(&scanner);
	if (first == '{') {
		read_document(&document);
		err = document_check(result->diag, name, &document);
	} else {
		err = refuse_start(result->diag, name, first);
	}
	file_err = file_check(result->diag, file, name,
			      result->run_count > first_run && result->runs[first_run]->cut_off);
	scan_release(&scanner);
	return file_err ? file_err : err;
}

int document_load(struct result_decoder *decoder, const char *path, bool alone)
{
	struct pmctl_result *result = decoder->result;
	const char *name = arena_copy(&result->arena,
				      strcmp(path, "-") != 0 ? path : "standard input");
	const uint32_t first = result->run_count;
	gzFile file;
	int err = file_open(result->diag, path, &file);

	if (err)
		return err;
	err = document_read(decoder, file, name, alone);
	gzclose(file);
	for (uint32_t i = first; !err && i < result->run_count; i++) {
		struct run *run = result->runs[i];

		run->source = name;
		run->position = i;
		run->opening = result->runs[first];
		if (run->cut_off && tell_cut_off(result, run))
			err = diag_no_memory(result->diag);
	}
	if (err)
		result->run_count = first;
	return err;
}

/* Returns the kept string, or NULL. */
static json_object *find_host(struct scanner *scanner, bool in_run)
{
	char key[SCAN_KEY_MAX];
	uint64_t runs = 0;

	for (uint64_t count = 0; scan_key(scanner, &count, key); scan_skip(scanner)) {
		if (!strcmp(key, "host"))
			return next_value(scanner);
		if (!strcmp(key, "runs") && !in_run)
			return scan_more(scanner, "[]", &runs) ? find_host(scanner, true) : NULL;
	}
	return NULL;
}

int document_peek_host(struct diag *diag, const char *path, char **host)
{
	struct scanner scanner;
	json_object *found = NULL;
	gzFile file;

	/* A file that cannot be read is named when it is loaded. */
	if (!file_open(diag, path, &file)) {
		gzbuffer(file, HEAD_BYTES);
		scan_start(&scanner, file, 2 * HEAD_BYTES);
		found = find_host(&scanner, false);
		scan_release(&scanner);
		gzclose(file);
	}
	*host = strdup(found ? json_object_get_string(found) : "");
	json_object_put(found);
	if (!*host)
		return diag_no_memory(diag);
	unescape_name(*host);
	return 0;
}
