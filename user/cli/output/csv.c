// SPDX-License-Identifier: MIT
#include <errno.h>
#include <inttypes.h>
#include <math.h>

#include "cli/output/block.h"
#include "cli/output/formatter.h"
#include "cli/text.h"

#define HEADER \
	"host,rank,time_s,region,group,kind,name,scope,id,stat,value,unit,status,coverage,note"

struct csv {
	FILE *stream;
	bool terminal;
	bool intervals_only;
	bool headed;
	/* The last column, which only some results have. */
	const char *label; /* of one of several results side by side */
	bool wall_time; /* in a timeline */
};

static void put_text(const struct csv *csv, const char *text)
{
	text_print_csv(csv->stream, text, csv->terminal);
	putc_unlocked(',', csv->stream);
}

/* For what pmctl spells itself. */
static void put_word(const struct csv *csv, const char *word)
{
	fputs_unlocked(word, csv->stream);
	putc_unlocked(',', csv->stream);
}

static void put_id(const struct csv *csv, int32_t id)
{
	if (id >= 0)
		fprintf(csv->stream, "%" PRId32, id);
	putc_unlocked(',', csv->stream);
}

static void put_real(const struct csv *csv, double number)
{
	/* Nearly every coverage is 1, and printf() is slow. */
	if (number == 1)
		putc_unlocked('1', csv->stream);
	else if (!isnan(number))
		fprintf(csv->stream, "%.15g", number);
	putc_unlocked(',', csv->stream);
}

static void put_header(struct csv *csv, bool wall_time)
{
	csv->headed = true;
	csv->wall_time = wall_time && !csv->label;
	fprintf(csv->stream, HEADER "%s%s\n", csv->label ? ",result" : "",
		csv->wall_time ? ",wall_time_s" : "");
}

static int put_row(const struct pmctl_row *row, void *data)
{
	struct csv *csv = data;

	if (csv->intervals_only && isnan(row->time_s))
		return 0;
	/* A timeline's rows begin with those of its intervals. */
	if (!csv->headed)
		put_header(csv, !isnan(row->wall_time_s));
	put_text(csv, row->host);
	put_id(csv, row->rank);
	put_real(csv, row->time_s);
	put_text(csv, row->region);
	put_text(csv, row->group);
	put_word(csv, pmctl_row_kind_name(row->kind));
	put_text(csv, row->name);
	put_word(csv, pmctl_scope_name(row->scope));
	put_id(csv, row->id);
	put_word(csv, row->stat);
	if (isnan(row->value))
		put_text(csv, row->text);
	else
		put_word(csv, row->text);
	put_text(csv, row->unit);
	put_word(csv, pmctl_status_name(row->status));
	put_real(csv, row->coverage);
	text_print_csv(csv->stream, row->note, csv->terminal);
	if (csv->label || csv->wall_time)
		putc_unlocked(',', csv->stream);
	if (csv->label)
		text_print_csv(csv->stream, csv->label, csv->terminal);
	if (csv->wall_time && !isnan(row->wall_time_s))
		fprintf(csv->stream, "%.3f", row->wall_time_s);
	putc_unlocked('\n', csv->stream);
	return ferror(csv->stream) ? -EIO : 0;
}

static int csv_write(struct output *output, const struct pmctl_result *result)
{
	const struct pmctl_result_info *info = pmctl_result_info(result);
	struct csv *csv = output->state;
	int err;

	csv->stream = output->stream;
	csv->terminal = output->terminal;
	csv->intervals_only = !output->finishing;
	for (const struct pmctl_result *const *each = info->each; each && *each; each++) {
		csv->label = result_label(pmctl_result_info(*each));
		err = pmctl_result_rows(*each, put_row, csv);
		if (err)
			return err;
	}
	if (info->each)
		csv->label = result_label(info);
	err = pmctl_result_rows(result, put_row, csv);
	if (output->finishing && !csv->headed)
		put_header(csv, false);
	return err;
}

const struct formatter csv_formatter = {
	.state_size = sizeof(struct csv),
	.write = csv_write,
};
