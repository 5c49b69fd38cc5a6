// SPDX-License-Identifier: MIT
#include "lib/event/table.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/catalog.h"
#include "lib/event/model.h"

enum column {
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

#define ROWS_AT_ONCE 256

static int add_row(struct catalog *catalog, struct table *table, const struct tsv *tsv,
		   char **fields, uint32_t earlier_rows)
{
	enum pmctl_scope scope = 0;

	while (strcmp(fields[COLUMN_SCOPE], pmctl_scope_name(scope))) {
		if (++scope == PMCTL_SCOPE_TOTAL)
			return diag_fail(catalog->diag, -EIO, "%s:%u: unknown scope '%s'",
					 tsv->path, tsv->line, fields[COLUMN_SCOPE]);
	}
	if (table->count % ROWS_AT_ONCE == 0) {
		struct table_row *rows = reallocarray(table->rows, table->count + ROWS_AT_ONCE,
						      sizeof(*rows));

		if (!rows)
			return diag_no_memory(catalog->diag);
		table->rows = rows;
	}
	table->rows[table->count++] = (struct table_row){
		.name = fields[COLUMN_NAME],
		.scope = scope,
		.unit = fields[COLUMN_UNIT],
		.pmu = fields[COLUMN_PMU],
		.encoding = fields[COLUMN_ENCODING],
		.traits = fields[COLUMN_TRAITS],
		.aliases = fields[COLUMN_ALIASES],
		.description = fields[COLUMN_DESCRIPTION],
		.earlier_rows = earlier_rows,
	};
	return 0;
}

int table_add_file(struct catalog *catalog, struct table *table, const char *name, size_t length)
{
	const uint32_t earlier_rows = table->count;
	char path[96], *fields[COLUMN_COUNT];
	struct tsv tsv;
	int err;

	if (table->file_count == TABLE_FILES_MAX)
		return diag_fail(catalog->diag, -EIO,
				 "cpus.tsv: a model may have %d tables at most",
				 TABLE_FILES_MAX - 1);
	snprintf(path, sizeof(path), "events/%.*s.tsv", (int)length, name);
	err = tsv_open(catalog->diag, path, &tsv);
	if (err)
		return err;
	table->files[table->file_count++] = tsv.text;
	while ((err = tsv_next(catalog->diag, &tsv, fields, COLUMN_COUNT)) > 0) {
		err = add_row(catalog, table, &tsv, fields, earlier_rows);
		if (err)
			break;
	}
	return err;
}

static int add_files(struct catalog *catalog, struct table *table, const char *names)
{
	size_t length;

	for_each_word(name, length, names) {
		const int err = table_add_file(catalog, table, name, length);

		if (err)
			return err;
	}
	return 0;
}

int table_load(struct catalog *catalog)
{
	struct table *table;
	int err = model_load(catalog);

	if (err || catalog->table)
		return err;
	table = calloc(1, sizeof(*table));
	if (!table)
		return diag_no_memory(catalog->diag);
	err = add_files(catalog, table, catalog->model->tables);
	if (!err)
		err = add_files(catalog, table, "generic");
	if (err)
		table_free(table);
	else
		catalog->table = table;
	return err;
}

void table_free(struct table *table)
{
	if (!table)
		return;
	for (uint32_t i = 0; i < table->file_count; i++)
		free(table->files[i]);
	free(table->rows);
	free(table);
}

static char fold(char c)
{
	if (c == '.' || c == ':')
		return '_';
	return c >= 'a' && c <= 'z' ? (char)(c - 'a' + 'A') : c;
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

const struct table_row *table_find(const struct table *table, const char *name, char *spelling,
				   size_t size)
{
	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		const char *word = find_spelling(row->name, name);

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

const struct table_row *table_find_code(const struct table *table, const char *pmu, uint64_t code)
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

bool table_row_is_hidden(const struct table *table, const struct table_row *row)
{
	const struct table earlier = { .count = row->earlier_rows, .rows = table->rows };

	return table_find(&earlier, row->name, NULL, 0);
}
