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

struct terminal {
	struct layout layout;
	struct row_grouper grouper;
	struct block_list blocks;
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
	char *subtitle = layout_subtitle(layout->info);

	putc('\n', layout->stream);
	/* A script that is given to a shell can be pages long. */
	text_shorten(command, layout->width - strlen("Command: "));
	if (command[0])
		fprintf(layout->stream, "Command: %s\n", command);
	print_paragraph(layout, "", subtitle);
	free(subtitle);
	free(command);
}

static void take_block(struct block *block, void *data)
{
	struct terminal *terminal = data;

	if (!isnan(block->time_s)) {
		layout_interval(&terminal->layout, block, &terminal->timeline_group);
		block_free(block);
		return;
	}
	layout_block(&terminal->layout, block);
	block_drop_subtotals(block);
	block_list_add(&terminal->blocks, block);
}

static int terminal_write(struct output *output, const struct pmctl_result *result)
{
	struct terminal *terminal = output->state;
	int err;

	terminal->layout = (struct layout){
		.info = pmctl_result_info(result),
		.legend = &terminal->grouper.legend,
		.stream = output->stream,
		.width = output->width,
		.heading = print_heading,
		.grid = print_grid,
		.paragraph = print_paragraph,
	};
	terminal->grouper.take = take_block;
	terminal->grouper.data = terminal;
	if (!output->begun)
		print_title(&terminal->layout);
	err = row_grouper_walk(&terminal->grouper, result, !output->finishing);
	if (err || !output->finishing)
		return err;
	layout_overviews(&terminal->layout, &terminal->blocks);
	putc('\n', output->stream);
	layout_legend(&terminal->layout);
	return 0;
}

static void terminal_release(void *state)
{
	struct terminal *terminal = state;

	legend_release(&terminal->grouper.legend);
	block_list_release(&terminal->blocks);
	free(terminal->timeline_group);
}

const struct formatter terminal_formatter = {
	.state_size = sizeof(struct terminal),
	.write = terminal_write,
	.release = terminal_release,
};
