// SPDX-License-Identifier: MIT
#include "cli/output/sheet.h"

#include <locale.h>
#include <stdlib.h>
#include <string.h>

#ifndef PMCTL_STATIC
#include <libsmartcols.h>
#endif

#include "cli/output/grid.h"
#include "cli/memory.h"

void sheet_add(struct sheet *sheet, char *text)
{
	sheet->cells = must_extend(sheet->cells, sheet->cell_count, sizeof(*sheet->cells));
	sheet->cells[sheet->cell_count++] = text ? text : must(strdup(""));
}

void sheet_release(struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->cell_count; i++)
		free(sheet->cells[i]);
	free(sheet->cells);
	free(sheet->right);
}

static size_t cell_width(const struct sheet *sheet, size_t index)
{
	return text_width(sheet->cells[index], strlen(sheet->cells[index]));
}

#ifdef PMCTL_STATIC

/* Distributions ship no static libsmartcols. */
char *sheet_render(const struct sheet *sheet)
{
	const size_t columns = sheet->column_count;
	size_t *widths = must(calloc(columns, sizeof(*widths))), length;
	char *text = NULL;
	FILE *stream = must(open_memstream(&text, &length));

	for (size_t i = 0; i < sheet->cell_count; i++)
		if (cell_width(sheet, i) > widths[i % columns])
			widths[i % columns] = cell_width(sheet, i);
	for (size_t i = 0; i < sheet->cell_count; i++) {
		const int blanks = widths[i % columns] - cell_width(sheet, i);
		const int before = sheet->right[i % columns] ? blanks : 0;

		fprintf(stream, "%*s%s%*s%s", before, "", sheet->cells[i], blanks - before, "",
			(i + 1) % columns ? "  " : "\n");
	}
	free(widths);
	return must(fclose(stream) ? NULL : text);
}

#else

/* libsmartcols measures text by the locale, and all text here is UTF-8. */
static locale_t locale_for(const struct sheet *sheet)
{
	for (size_t i = 0; i < sheet->cell_count; i++)
		if (cell_width(sheet, i) < strlen(sheet->cells[i]))
			return newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	return NULL;
}

char *sheet_render(const struct sheet *sheet)
{
	locale_t utf8 = locale_for(sheet), previous = uselocale(utf8);
	struct libscols_table *table = must(scols_new_table());
	char *text = NULL;

	scols_table_enable_noheadings(table, 1);
	scols_table_enable_noencoding(table, 1);
	scols_table_set_termforce(table, SCOLS_TERMFORCE_NEVER);
	scols_table_set_column_separator(table, "  ");
	for (size_t i = 0; i < sheet->column_count; i++)
		must(scols_table_new_column(table, "", 0, sheet->right[i] ? SCOLS_FL_RIGHT : 0));
	for (size_t i = 0; i < sheet->cell_count; i += sheet->column_count) {
		struct libscols_line *line = must(scols_table_new_line(table, NULL));

		for (size_t at = 0; at < sheet->column_count; at++)
			scols_line_refer_data(line, at, must(strdup(sheet->cells[i + at])));
	}
	scols_print_table_to_string(table, &text);
	scols_unref_table(table);
	uselocale(previous);
	if (utf8)
		freelocale(utf8);
	return must(text);
}

#endif
