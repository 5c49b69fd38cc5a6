// SPDX-License-Identifier: MIT
/* The format for terminals. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/output/layout.h"
#include "cli/memory.h"
#include "cli/output/strip.h"
#include "cli/output/view.h"
#include "cli/text.h"

#define LABEL_WIDTH 4

struct table {
	const struct canvas *canvas;
	struct layout layout;
	struct gatherer gatherer;
	struct strip strip;
	struct overviews overviews;
};

static void print_paragraph(const char *label, const char *text, void *data)
{
	const struct canvas *canvas = ((const struct table *)data)->canvas;
	const int indent = label[0] ? (int)fmax(LABEL_WIDTH, (double)strlen(label) + 1) : 0;
	char *escaped = must(text_escape(text));

	for (const char *rest = escaped; *rest; label = "") {
		const char *line = rest;
		const size_t length = text_take_line(&rest, canvas->width - (size_t)indent,
						     WRAP_LISTS);

		fprintf(canvas->stream, "%-*s%.*s\n", indent, label, (int)length, line);
	}
	free(escaped);
}

static void print_remark(const char *text, void *data)
{
	print_paragraph("", text, data);
}

static void print_grid(const struct grid *grid, void *data)
{
	const struct table *table = data;

	grid_print(grid, table->canvas->stream, table->canvas->width);
}

/* Breaks only before the figures, so that a region's name stays whole. */
static void print_heading(char *text, void *data)
{
	const struct canvas *canvas = ((const struct table *)data)->canvas;
	char *escaped = must(text_escape(text));
	const size_t width = text_width(escaped, strlen(escaped));
	char *colon = strrchr(escaped, ':');

	if (width > canvas->width && colon && colon[1] == ' ')
		colon[1] = '\n';
	fprintf(canvas->stream, "\n%s\n", escaped);
	/* The next grid ends this line. */
	for (size_t i = 0; i < width && i < canvas->width; i++)
		putc('=', canvas->stream);
	free(escaped);
	free(text);
}

static void print_block(const struct block *block, void *data)
{
	struct table *table = data;
	const struct layout *layout = &table->layout;

	if (isnan(block->time_s)) {
		layout_block(layout, block);
		overviews_add(&table->overviews, block, layout->legend);
	} else {
		strip_print(&table->strip, table->canvas->stream, layout->width, block,
			    layout->legend);
	}
}

/* Cut to one line: a script given to a shell can be pages long. */
static void print_command(const struct canvas *canvas, const char *command)
{
	const size_t room = canvas->width - strlen("Command: ");
	char *escaped = must(text_escape(command));
	const bool cut = escaped[text_fitting(escaped, room)];
	const size_t length = text_fitting(escaped, cut ? room - strlen("...") : room);

	fprintf(canvas->stream, "Command: %.*s%s\n", (int)length, escaped, cut ? "..." : "");
	free(escaped);
}

static int write_table(struct canvas *canvas, const struct pmctl_result *result, bool last)
{
	const struct pmctl_result_info *info = pmctl_result_info(result);
	struct table *table = canvas->state;
	int err;

	table->canvas = canvas;
	table->layout = (struct layout){
		.info = info,
		.legend = &table->gatherer.legend,
		.width = canvas->width,
		.show_heading = print_heading,
		.show_grid = print_grid,
		.show_remark = print_remark,
		.data = table,
	};
	table->gatherer.take = print_block;
	table->gatherer.data = table;
	table->gatherer.merge = info->merged_ranks;
	if (!canvas->begun) {
		char *subtitle = layout_subtitle(info);

		putc('\n', canvas->stream);
		if (info->command[0])
			print_command(canvas, info->command);
		print_remark(subtitle, table);
		free(subtitle);
	}
	err = view_rows(result, last, gatherer_add, &table->gatherer);
	gatherer_flush(&table->gatherer);
	if (last && !err) {
		layout_overviews(&table->layout, &table->overviews);
		putc('\n', canvas->stream);
		legend_tell(&table->gatherer.legend, print_paragraph, table);
	}
	return err;
}

static void release_table(void *state)
{
	struct table *table = state;

	legend_release(&table->gatherer.legend);
	overviews_release(&table->overviews);
	free(table->strip.headed);
}

const struct view table_view = { sizeof(struct table), write_table, release_table };
