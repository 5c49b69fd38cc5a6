// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "cli/output/view.h"
#include "cli/text.h"

#define HEADER \
	"host,rank,time_s,region,group,kind,name,scope,id,stat,value,unit,status,coverage,note"

static void put_text(const struct canvas *canvas, const char *text)
{
	text_print_csv(canvas->stream, text, canvas->terminal);
	putc_unlocked(',', canvas->stream);
}

/* For what pmctl spells itself. */
static void put_word(const struct canvas *canvas, const char *word)
{
	fputs_unlocked(word, canvas->stream);
	putc_unlocked(',', canvas->stream);
}

static void put_id(const struct canvas *canvas, int32_t id)
{
	if (id >= 0)
		fprintf(canvas->stream, "%" PRId32, id);
	putc_unlocked(',', canvas->stream);
}

static void put_real(const struct canvas *canvas, double number)
{
	/* Nearly every coverage is 1, and printf() is slow. */
	if (number == 1)
		putc_unlocked('1', canvas->stream);
	else if (!isnan(number))
		fprintf(canvas->stream, "%.15g", number);
	putc_unlocked(',', canvas->stream);
}

static int put_row(const struct pmctl_row *row, void *data)
{
	const struct canvas *canvas = data;

	put_text(canvas, row->host);
	put_id(canvas, row->rank);
	put_real(canvas, row->time_s);
	put_text(canvas, row->region);
	put_text(canvas, row->group);
	put_word(canvas, pmctl_row_kind_name(row->kind));
	put_text(canvas, row->name);
	put_word(canvas, pmctl_scope_name(row->scope));
	put_id(canvas, row->id);
	put_word(canvas, row->stat);
	if (isnan(row->value))
		put_text(canvas, row->text);
	else
		put_word(canvas, row->text);
	put_text(canvas, row->unit);
	put_word(canvas, pmctl_status_name(row->status));
	put_real(canvas, row->coverage);
	text_print_csv(canvas->stream, row->note, canvas->terminal);
	putc_unlocked('\n', canvas->stream);
	return ferror(canvas->stream) ? -EIO : 0;
}

static int write_csv(struct canvas *canvas, const struct pmctl_result *result, bool last)
{
	if (!canvas->begun)
		fputs(HEADER "\n", canvas->stream);
	return view_rows(result, last, put_row, canvas);
}

const struct view csv_view = { .write = write_csv };
