// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "cli/output/formatter.h"
#include "cli/text.h"

#define HEADER \
	"host,rank,time_s,region,group,kind,name,scope,id,stat,value,unit,status,coverage,note"

static void put_text(const struct output *output, const char *text)
{
	text_print_csv(output->stream, text, output->terminal);
	putc_unlocked(',', output->stream);
}

/* For what pmctl spells itself. */
static void put_word(const struct output *output, const char *word)
{
	fputs_unlocked(word, output->stream);
	putc_unlocked(',', output->stream);
}

static void put_id(const struct output *output, int32_t id)
{
	if (id >= 0)
		fprintf(output->stream, "%" PRId32, id);
	putc_unlocked(',', output->stream);
}

static void put_real(const struct output *output, double number)
{
	/* Nearly every coverage is 1, and printf() is slow. */
	if (number == 1)
		putc_unlocked('1', output->stream);
	else if (!isnan(number))
		fprintf(output->stream, "%.15g", number);
	putc_unlocked(',', output->stream);
}

static int put_row(const struct pmctl_row *row, void *data)
{
	const struct output *output = data;

	if (!output->finishing && isnan(row->time_s))
		return 0;
	put_text(output, row->host);
	put_id(output, row->rank);
	put_real(output, row->time_s);
	put_text(output, row->region);
	put_text(output, row->group);
	put_word(output, pmctl_row_kind_name(row->kind));
	put_text(output, row->name);
	put_word(output, pmctl_scope_name(row->scope));
	put_id(output, row->id);
	put_word(output, row->stat);
	if (isnan(row->value))
		put_text(output, row->text);
	else
		put_word(output, row->text);
	put_text(output, row->unit);
	put_word(output, pmctl_status_name(row->status));
	put_real(output, row->coverage);
	text_print_csv(output->stream, row->note, output->terminal);
	putc_unlocked('\n', output->stream);
	return ferror(output->stream) ? -EIO : 0;
}

static int csv_write(struct output *output, const struct pmctl_result *result)
{
	if (!output->begun)
		fputs(HEADER "\n", output->stream);
	return pmctl_result_rows(result, put_row, output);
}

const struct formatter csv_formatter = { .write = csv_write };
