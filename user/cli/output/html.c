// SPDX-License-Identifier: MIT
/* One page that needs no other file, no script and no network: pictures first, then the tables. */
#include <math.h>
#include <stdlib.h>

#include "cli/memory.h"
#include "cli/output/formatter.h"
#include "cli/output/layout.h"
#include "cli/output/plot.h"
#include "cli/text.h"

static const char head[] =
	"<!DOCTYPE html>\n<html lang=\"en\">\n<head>\n<meta charset=\"utf-8\">\n"
	"<meta http-equiv=\"Content-Security-Policy\" "
	"content=\"default-src 'none'; style-src 'unsafe-inline'\">\n"
	"<meta name=\"viewport\" content=\"width=device-width, initial-scale=1\">\n"
	"<style>\n"
	":root { color-scheme: light dark; --rule: #8884; }\n"
	"body { font: 15px/1.4 system-ui, sans-serif; max-width: 1120px; margin: 0 auto;\n"
	"       padding: 8px 20px 40px; overflow-wrap: anywhere; }\n"
	"h1 { font-size: 22px; margin-bottom: 0; }\n"
	"h2 { font-size: 17px; margin-top: 32px; border-bottom: 1px solid var(--rule);\n"
	"     white-space: pre-wrap; }\n"
	"h3 { font-size: 15px; margin: 0 0 6px; }\n"
	".warning p { border-left: 4px solid #d55e00; background: #d55e0022; padding: 8px 12px; }\n"
	".plots { columns: 440px; column-gap: 32px; }\n"
	"figure { margin: 0; padding: 10px 0; break-inside: avoid; }\n"
	"figcaption { font-size: 13px; opacity: .75; }\n"
	"svg { width: 100%; max-width: 640px; font-size: 12px; fill: currentColor; }\n"
	".grid { stroke: var(--rule); }\n"
	".line, .roof { fill: none; stroke: currentColor; stroke-width: 1.8; }\n"
	".inexact { opacity: .45; }\n"
	".baseline { color: #999; }\n"
	".thin { fill: none; stroke: currentColor; stroke-width: 1; }\n"
	".c0 { color: #0072b2; } .c1 { color: #d55e00; } .c2 { color: #009e73; }\n"
	".c3 { color: #cc79a7; } .c4 { color: #e69f00; } .c5 { color: #56b4e9; }\n"
	".c6 { color: #8c6d31; } .c7 { color: #7f7f7f; }\n"
	".wide { overflow-x: auto; margin: 14px 0; }\n"
	"table { border-collapse: collapse; font-size: 14px; overflow-wrap: normal; }\n"
	"th, td { padding: 2px 10px; text-align: left; vertical-align: bottom; }\n"
	"th { border-bottom: 1px solid; }\n"
	"td { white-space: pre; }\n"
	"tr > :first-child { position: sticky; left: 0; background: Canvas; white-space: pre-wrap;\n"
	"                    overflow-wrap: anywhere; min-width: 22ch; max-width: 40ch; }\n"
	"tr:nth-child(even) > td { box-shadow: inset 0 0 0 100vmax #8881; }\n"
	".number { text-align: right; }\n"
	"td.number { font-family: ui-monospace, monospace; }\n"
	"</style>\n";

struct page {
	struct layout layout;
	struct row_grouper grouper;
	struct block_list blocks;
	struct history *history;
	struct strbuf tables; /* written before their place on the page is reached */
};

static void print_element(FILE *stream, const char *tag, const char *text)
{
	fprintf(stream, "<%s>", tag);
	text_print_html(stream, text);
	fprintf(stream, "</%s>\n", tag);
}

static void print_heading(const struct layout *layout, const char *text)
{
	print_element(layout->stream, "h2", text);
}

static void print_grid(const struct layout *layout, struct grid *grid)
{
	grid_print_html(grid, layout->stream);
}

static void print_paragraph(const struct layout *layout, const char *label, const char *text)
{
	fputs("<p>", layout->stream);
	if (label[0])
		fprintf(layout->stream, "<b>%s</b> ", label);
	text_print_html(layout->stream, text);
	fputs("</p>\n", layout->stream);
}

static void take_block(struct block *block, void *data)
{
	struct page *page = data;

	if (!isnan(block->time_s)) {
		history_add(&page->history, block, &page->grouper.legend);
		block_free(block);
		return;
	}
	if (!page->layout.info->each)
		layout_block(&page->layout, block);
	/* Only so many regions are drawn by domain and by rank. */
	if (page->blocks.count >= PLOT_COLOURS)
		block_drop_subtotals(block);
	block_list_add(&page->blocks, block);
}

static void page_prepare(struct page *page, const struct output *output,
			 const struct pmctl_result *result)
{
	page->layout = (struct layout){
		.info = pmctl_result_info(result),
		.legend = &page->grouper.legend,
		.peaks = output->options.peaks,
		.stream = output->stream,
		.width = SIZE_MAX,
		.group_digits = true,
		.heading = print_heading,
		.grid = print_grid,
		.paragraph = print_paragraph,
	};
	page->grouper.take = take_block;
	page->grouper.data = page;
	page->grouper.group_digits = true;
}

static void print_pictures(const struct page *page, FILE *stream)
{
	struct block_list blocks = page->blocks;

	fputs("<div class=\"plots\">\n", stream);
	if (page->layout.info->each) {
		/* The blocks of the sum, which come last, are no part of a scaling study. */
		while (blocks.count && blocks.items[blocks.count - 1]->info->each)
			blocks.count--;
		if (!plot_scaling(&blocks, stream))
			plot_results(&blocks, stream);
	} else {
		plot_changes(&blocks, stream);
		history_draw(page->history, stream);
		plot_regions(&blocks, stream);
		plot_roofline(&blocks, page->layout.peaks, stream);
		plot_ranks(&blocks, stream);
		plot_domains(&blocks, stream);
	}
	fputs("</div>\n", stream);
}

static void print_page(const struct page *page)
{
	const struct layout *layout = &page->layout;
	const char *title = layout->info->command[0] ? layout->info->command : "pmctl";
	FILE *stream = layout->stream;

	if (layout->info->each)
		title = "Results side by side";
	fputs(head, stream);
	print_element(stream, "title", title);
	fputs("</head>\n<body>\n", stream);
	print_element(stream, "h1", title);
	if (!layout->info->each)
		layout_origin(layout);
	fputs("<div class=\"warning\">", stream);
	layout_abnormal_end(layout);
	fputs("</div>\n", stream);
	print_pictures(page, stream);
	if (layout->info->each)
		layout_each(layout, &page->blocks);
	else
		layout_regions(layout, &page->blocks, 2);
	fputs(page->tables.text, stream);
	print_heading(layout, "Notes");
	layout_legend(layout);
	fputs("</body>\n</html>\n", stream);
}

static int html_write(struct output *output, const struct pmctl_result *result)
{
	struct page *page = output->state;
	int err;

	page_prepare(page, output, result);
	if (!output->finishing)
		return row_grouper_walk(&page->grouper, result, true);
	page->layout.stream = strbuf_open(&page->tables);
	err = row_grouper_walk(&page->grouper, result, false);
	strbuf_close(&page->tables);
	if (err)
		return err;
	page->layout.stream = output->stream;
	print_page(page);
	return 0;
}

static void html_release(void *state)
{
	struct page *page = state;

	free(page->tables.text);
	history_free(page->history);
	block_list_release(&page->blocks);
	legend_release(&page->grouper.legend);
}

const struct formatter html_formatter = {
	.state_size = sizeof(struct page),
	.write = html_write,
	.release = html_release,
};
