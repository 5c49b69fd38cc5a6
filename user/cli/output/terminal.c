// SPDX-License-Identifier: MIT
/* The format "table": text for people, whether it goes to a terminal, a pipe or a file. */
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/memory.h"
#include "cli/output/formatter.h"
#include "cli/output/layout.h"
#include "cli/text.h"

#define LABEL_WIDTH 4

/* More notes than this, in full, would push the answer off the screen. */
#define SUMMARY_NOTES_MAX 3

struct terminal {
	struct layout layout;
	struct row_grouper grouper;
	struct block_list blocks;
	struct strbuf tables; /* of all blocks, while the overview that comes first is unknown */
	char *timeline_group;
};

static void print_paragraph(const struct layout *layout, const char *label, const char *text)
{
	size_t indent = 0;

	if (label[0])
		indent = MAX(LABEL_WIDTH, strlen(label) + 1);
	fprintf(layout->stream, "%-*s", (int)indent, label);
	text_print_wrapped(layout->stream, text, indent, layout->width, WRAP_LISTS);
}

/* After a heading, this new line ends the underlining; after a grid, it is an empty one. */
static void print_grid(const struct layout *layout, struct grid *grid)
{
	putc('\n', layout->stream);
	grid_print(grid, layout->stream, layout->width);
}

/* Breaks only before the figures, so that a region's name stays whole. */
static void print_heading(const struct layout *layout, const char *text)
{
	char *escaped = must(text_escape(text));
	const size_t width = text_width(escaped, strlen(escaped));
	char *colon = strrchr(escaped, ':');

	if (width > layout->width && colon && colon[1] == ' ')
		colon[1] = '\n';
	fprintf(layout->stream, "\n%s\n", escaped);
	for (size_t i = 0; i < width && i < layout->width; i++)
		putc('=', layout->stream);
	free(escaped);
}

static void print_title(const struct layout *layout)
{
	char *command = must(text_escape(layout->info->command));

	putc('\n', layout->stream);
	/* A script that is given to a shell can be pages long. */
	text_shorten(command, layout->width - strlen("Command: "));
	if (command[0])
		fprintf(layout->stream, "Command: %s\n", command);
	layout_origin(layout);
	free(command);
}

static void take_block(struct block *block, void *data)
{
	struct terminal *terminal = data;
	struct layout *layout = &terminal->layout;
	FILE *stream = layout->stream;

	if (!isnan(block->time_s)) {
		layout_interval(layout, block, &terminal->timeline_group);
		block_free(block);
		return;
	}
	/* A summary has the tables of a region only if that turns out to be the only one. */
	if (!layout->info->each &&
	    (!layout->summary || !block->region[0] || !terminal->blocks.count)) {
		layout->stream = terminal->tables.stream;
		layout_block(layout, block);
		layout->stream = stream;
	}
	block_drop_subtotals(block);
	block_list_add(&terminal->blocks, block);
}

static void terminal_prepare(struct terminal *terminal, const struct output *output,
			     const struct pmctl_result *result)
{
	terminal->layout = (struct layout){
		.info = pmctl_result_info(result),
		.legend = &terminal->grouper.legend,
		.peaks = output->options.peaks,
		.stream = output->stream,
		.width = output->width,
		.group_digits = output->terminal,
		.summary = output->terminal && !output->options.full,
		.heading = print_heading,
		.grid = print_grid,
		.paragraph = print_paragraph,
	};
	terminal->grouper.take = take_block;
	terminal->grouper.data = terminal;
	terminal->grouper.group_digits = output->terminal;
}

static int terminal_write(struct output *output, const struct pmctl_result *result)
{
	struct terminal *terminal = output->state;
	const struct block_list *blocks = &terminal->blocks;
	struct layout *layout = &terminal->layout;
	int err;

	terminal_prepare(terminal, output, result);
	if (!output->begun && !layout->info->each)
		print_title(layout);
	if (!output->finishing)
		return row_grouper_walk(&terminal->grouper, result, true);

	layout_abnormal_end(layout);
	strbuf_open(&terminal->tables);
	err = row_grouper_walk(&terminal->grouper, result, false);
	strbuf_close(&terminal->tables);
	if (err)
		return err;
	if (layout->info->each) {
		layout_each(layout, blocks);
	} else if (layout->summary && blocks->count > 1 && blocks->items[0]->region[0]) {
		layout_regions(layout, blocks, 1);
		layout->omitted = true;
	} else {
		layout_regions(layout, blocks, 2);
		fputs(terminal->tables.text, output->stream);
	}
	putc('\n', output->stream);
	if (layout->omitted && layout->legend->codes.count > SUMMARY_NOTES_MAX)
		layout->legend->note_width = layout->width;
	layout_legend(layout);
	if (layout->omitted)
		fputs("--full shows every event, region, CPU and thread, and all notes in full.\n",
		      output->stream);
	return 0;
}

static void terminal_release(void *state)
{
	struct terminal *terminal = state;

	legend_release(&terminal->grouper.legend);
	block_list_release(&terminal->blocks);
	free(terminal->tables.text);
	free(terminal->timeline_group);
}

const struct formatter terminal_formatter = {
	.state_size = sizeof(struct terminal),
	.write = terminal_write,
	.release = terminal_release,
};
