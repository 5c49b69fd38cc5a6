// SPDX-License-Identifier: MIT
#include "lib/event/table.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/base/notes.h"
#include "lib/base/tsv.h"
#include "lib/base/words.h"
#include "lib/topology/topology.h"

enum table_column {
	COLUMN_NAME,
	COLUMN_SCOPE,
	COLUMN_UNIT,
	COLUMN_PMU,
	COLUMN_ENCODING,
	COLUMN_TRAITS,
	COLUMN_ALIASES,
	COLUMN_DESCRIPTION,
	COLUMN_COUNT
};

static char fold(char c)
{
	if (c == '.' || c == ':')
		return '_';
	return lower_case(c);
}

/* A bit for each word, by its length and last letter. Two spellings of one name have the same. */
static uint64_t spelling_marks(const char *words)
{
	uint64_t marks = 0;
	size_t length;

	for_each_word(word, length, words)
		marks |= UINT64_C(1) << (7 * length + (unsigned char)fold(word[length - 1])) % 64;
	return marks;
}

static int append_row(struct diag *diag, struct event_table *table, const struct table_row *row)
{
	struct table_row *rows = array_grow(table->rows, table->count, sizeof(*rows));

	if (!rows)
		return diag_no_memory(diag);
	table->rows = rows;
	rows[table->count] = *row;
	rows[table->count++].marks = spelling_marks(row->name) | spelling_marks(row->aliases);
	return 0;
}

static int add_row(struct diag *diag, struct event_table *table, const struct tsv *tsv,
		   char **fields, uint32_t earlier_rows)
{
	const struct table_row row = {
		.name = fields[COLUMN_NAME],
		.scope = scope_from_name(fields[COLUMN_SCOPE]),
		.unit = fields[COLUMN_UNIT],
		.pmu = fields[COLUMN_PMU],
		.encoding = fields[COLUMN_ENCODING],
		.traits = fields[COLUMN_TRAITS],
		.aliases = fields[COLUMN_ALIASES],
		.description = fields[COLUMN_DESCRIPTION],
		.earlier_rows = earlier_rows,
	};

	if (row.scope == PMCTL_SCOPE_TOTAL)
		return diag_fail(diag, -EIO, "%s:%u: unknown scope '%s'", tsv->path, tsv->line,
				 fields[COLUMN_SCOPE]);
	return append_row(diag, table, &row);
}

int table_add_file(struct diag *diag, struct event_table *table, const char *name, size_t length)
{
	const uint32_t earlier_rows = table->count;
	char path[96], *fields[COLUMN_COUNT];
	struct tsv tsv;
	int err;

	if (table->file_count == TABLE_FILES_MAX)
		return diag_fail(diag, -EIO, "cpus.tsv: a model may have %d tables at most",
				 TABLE_FILES_MAX - 1);
	snprintf(path, sizeof(path), "events/%.*s.tsv", (int)length, name);
	err = tsv_open(diag, path, &tsv);
	if (err)
		return err;
	table->files[table->file_count++] = tsv.text;
	while ((err = tsv_next(diag, &tsv, fields, COLUMN_COUNT)) > 0) {
		err = add_row(diag, table, &tsv, fields, earlier_rows);
		if (err)
			break;
	}
	return err;
}

static int add_files(struct diag *diag, struct event_table *table, const char *names)
{
	size_t length;

	for_each_word(word, length, names) {
		const char *colon = memchr(word, ':', length);
		const char *name = colon ? colon + 1 : word;
		const uint32_t first = table->count;
		const int err = table_add_file(diag, table, name, length - (size_t)(name - word));

		if (err)
			return err;
		for (uint32_t i = first; colon && i < table->count; i++)
			snprintf(table->rows[i].kind, CORE_KIND_MAX, "%.*s", (int)(colon - word),
				 word);
	}
	return 0;
}

static int add_backends(struct diag *diag, struct event_table *table)
{
	const uint32_t earlier_rows = table->count;
	const struct backend_ops *backend;
	int err = 0;

	for (uint32_t i = 0; (backend = backend_at(i)); i++) {
		for (const struct backend_event *event = backend->events;
		     !err && event && event->name; event++) {
			const struct table_row row = {
				.name = event->name,
				.scope = event->scope,
				.unit = event->unit,
				.pmu = backend->name,
				.encoding = "",
				.traits = "",
				.aliases = event->aliases,
				.description = event->description,
				.earlier_rows = earlier_rows,
				.backend = backend,
				.backend_event = event,
			};

			err = append_row(diag, table, &row);
		}
	}
	return err;
}

int table_load(struct diag *diag, const char *names, struct event_table **table)
{
	struct event_table *made = calloc(1, sizeof(*made));
	int err;

	if (!made)
		return diag_no_memory(diag);
	err = add_files(diag, made, names);
	if (!err)
		err = add_files(diag, made, "generic");
	if (!err)
		err = add_backends(diag, made);
	if (err) {
		table_free(made);
		return err;
	}
	*table = made;
	return 0;
}

void table_free(struct event_table *table)
{
	if (!table)
		return;
	for (uint32_t i = 0; i < table->file_count; i++)
		free(table->files[i]);
	free(table->rows);
	free(table);
}

/* The word that is this name, or NULL. */
static const char *find_spelling(const char *words, const char *name)
{
	while (*words) {
		size_t i = 0;

		while (name[i] && name[i] != ' ' && fold(words[i]) == fold(name[i]))
			i++;
		if (i && !name[i] && (!words[i] || words[i] == ' '))
			return words;
		words = strchrnul(words + i, ' ');
		if (*words)
			words++;
	}
	return NULL;
}

const struct table_row *table_find(const struct event_table *table, const char *name,
				   char *spelling, size_t size)
{
	const uint64_t mark = spelling_marks(name);

	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		const char *word;

		if (!(row->marks & mark))
			continue;
		word = find_spelling(row->name, name);
		if (!word)
			word = find_spelling(row->aliases, name);
		if (!word)
			continue;
		if (spelling)
			snprintf(spelling, size, "%.*s", (int)strlen(name), word);
		return row;
	}
	return NULL;
}

const struct table_row *table_find_for_kind(const struct event_table *table,
					    const struct table_row *row, const char *kind)
{
	if (!row->kind[0] || !strcmp(row->kind, kind))
		return row;
	for (const struct table_row *other = table->rows; other < table->rows + table->count;
	     other++) {
		if (!strcmp(other->kind, kind) && (find_spelling(other->name, row->name) ||
						   find_spelling(other->aliases, row->name) ||
						   find_spelling(row->aliases, other->name)))
			return other;
	}
	return NULL;
}

const struct table_row *table_find_code(const struct event_table *table, const char *pmu,
					uint64_t code)
{
	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		uint64_t number;

		if (!strcmp(row->pmu, pmu) && parse_unsigned(row->encoding, &number) &&
		    number == code)
			return row;
	}
	return NULL;
}

bool table_row_is_hidden(const struct event_table *table, const struct table_row *row)
{
	const struct event_table earlier = { .count = row->earlier_rows, .rows = table->rows };

	return table_find(&earlier, row->name, NULL, 0);
}

int event_describe(struct diag *diag, struct event *event, const struct table_row *row)
{
	const char *note = word_value(row->traits, "note");
	const char *blank = strchr(row->unit, ' ');

	event->scope = row->scope;
	event->counts_when_idle = word_value(row->traits, "idle");
	if (note) {
		char code[64];
		enum note_id cause;

		snprintf(code, sizeof(code), "%.*s", (int)strcspn(note, " "), note);
		cause = note_from_code(code);
		if (cause < NOTE_COUNT)
			event->notes |= NOTE_BIT(cause);
	}
	if (blank)
		return event_set_unit(diag, event, parse_decimal(row->unit, NULL), blank + 1);
	return event_set_unit(diag, event, 1, row->unit);
}
