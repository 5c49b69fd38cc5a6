// SPDX-License-Identifier: MIT
#include "cli/text.h"

#include <locale.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <sys/param.h>
#include <wchar.h>

#include "cli/memory.h"

/* No table can be laid out in fewer columns, so a narrower terminal has to wrap it. */
#define COLUMNS_MIN 40

#define ELLIPSIS "..."

void text_print(FILE *stream, const char *text)
{
	char *escaped = must(text_escape(text));

	fputs(escaped, stream);
	free(escaped);
}

void text_print_csv(FILE *stream, const char *text, bool terminal)
{
	char *escaped;

	if (!text[0])
		return;
	escaped = must(escape_name(text, ESCAPE_FORMULA | (terminal ? ESCAPE_CONTROL : 0)));
	/* Where spreadsheets split at semicolons or tabs, those must not start a new cell. */
	if (strpbrk(escaped, ",\"\r\n;\t")) {
		putc('"', stream);
		for (const char *c = escaped; *c; c++) {
			if (*c == '"')
				putc('"', stream);
			putc(*c, stream);
		}
		putc('"', stream);
	} else {
		fputs(escaped, stream);
	}
	free(escaped);
}

void text_print_markup(FILE *stream, const char *escaped)
{
	for (const char *c = escaped; *c; c++) {
		if (*c == '<')
			fputs("&lt;", stream);
		else if (*c == '>')
			fputs("&gt;", stream);
		else if (*c == '&')
			fputs("&amp;", stream);
		else if (*c == '"')
			fputs("&quot;", stream);
		else
			putc(*c, stream);
	}
}

void text_print_html(FILE *stream, const char *text)
{
	char *escaped = must(text_escape(text));

	text_print_markup(stream, escaped);
	free(escaped);
}

size_t text_columns(int fd)
{
	struct winsize size;

	if (ioctl(fd, TIOCGWINSZ, &size) || size.ws_col < COLUMNS_MIN)
		return TEXT_COLUMNS;
	return size.ws_col;
}

/*
 * The columns of the character that starts at this byte; 0 for a byte inside a character.
 * Escaped text is UTF-8 whatever the user's locale, so libc is asked in a locale of that kind.
 */
static size_t width_at(const char *escaped)
{
	static locale_t utf8;
	const unsigned char byte = (unsigned char)*escaped;
	wchar_t character = L'?';
	locale_t previous;
	int width;

	if (byte < 0xc0)
		return byte < 0x80;
	if (!utf8)
		utf8 = newlocale(LC_CTYPE_MASK, "C.UTF-8", NULL);
	previous = uselocale(utf8);
	mbrtowc(&character, escaped, MB_CUR_MAX, &(mbstate_t){ 0 });
	width = wcwidth(character);
	uselocale(previous);
	/* Terminals draw a box for a character that has not been assigned yet. */
	return width < 0 ? 1 : (size_t)width;
}

size_t text_width(const char *escaped, size_t length)
{
	size_t width = 0;

	for (size_t i = 0; i < length; i++)
		width += width_at(&escaped[i]);
	return width;
}

size_t text_fitting(const char *escaped, size_t width)
{
	size_t length = 0;

	for (size_t used = 0; escaped[length]; length++) {
		used += width_at(&escaped[length]);
		if (used > width)
			break;
	}
	return length;
}

void text_shorten(char *escaped, size_t width)
{
	if (escaped[text_fitting(escaped, width)])
		memcpy(escaped + text_fitting(escaped, width - strlen(ELLIPSIS)), ELLIPSIS,
		       sizeof(ELLIPSIS));
}

size_t text_take_line(const char **escaped, size_t width, enum wrap wrap)
{
	static const char *const breaks_after[] = {
		[WRAP_WORDS] = "",
		[WRAP_LISTS] = ",",
		[WRAP_NAMES] = "_:,/.",
	};
	const char *text = *escaped;
	size_t length = 0, used = 0, end = SIZE_MAX;
	bool in_unit = false; /* "[MBytes/s]" stays whole */

	/* Most text is short, and no character has more columns than bytes. */
	if (strlen(text) <= width) {
		*escaped = text + strlen(text);
		return (size_t)(*escaped - text);
	}
	if (wrap == WRAP_NAMES)
		end = text_fitting(text, MAX(width, TEXT_NAME_WIDTH));
	for (size_t i = 0; i <= end; used += width_at(&text[i++])) {
		const bool may_break = !text[i] || text[i] == ' ' ||
				       (i && !in_unit && strchr(breaks_after[wrap], text[i - 1]));

		if (may_break && length && used > width)
			break;
		if (may_break)
			length = i;
		if (!text[i])
			break;
		in_unit |= text[i] == '[';
	}
	if (!length && *text)
		length = end;
	*escaped = text + length + strspn(text + length, " ");
	return length;
}

void text_print_wrapped(FILE *stream, const char *text, size_t column, size_t width, enum wrap wrap)
{
	char *escaped = must(text_escape(text));
	const char *rest = escaped;

	do {
		const char *line = rest;
		const size_t length = text_take_line(&rest, width - MIN(column, width), wrap);

		fprintf(stream, "%.*s\n%*s", (int)length, line, *rest ? (int)column : 0, "");
	} while (*rest);
	free(escaped);
}

const char *text_plural(double count)
{
	return count == 1 ? "" : "s";
}
