// SPDX-License-Identifier: MIT
/* One page that needs no other file, no script and no network: pictures first, then the tables. */
#include <math.h>
#include <stdlib.h>

#include "cli/memory.h"
#include "cli/output/formatter.h"
#include "cli/output/layout.h"
#include "cli/output/plot.h"
#include "cli/text.h"

#define DOMAIN_PLOTS_MAX 8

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
	".plots { columns: 440px; column-gap: 32px; }\n"
	"figure { margin: 0; padding: 10px 0; break-inside: avoid; }\n"
	"figcaption { font-size: 13px; opacity: .75; }\n"
	"svg { width: 100%; max-width: 640px; font-size: 12px; fill: currentColor; }\n"
	".grid { stroke: var(--rule); }\n"
	".line, .roof { fill: none; stroke: currentColor; stroke-width: 1.8; }\n"
	".inexact { opacity: .45; }\n"
	".c0 { color: #0072b2; } .c1 { color: #d55e00; } .c2 { color: #009e73; }\n"
	".c3 { color: #cc79a7; } .c4 { color: #e69f00; } .c5 { color: #56b4e9; }\n"
	".c6 { color: #8c6d31; } .c7 { color: #7f7f7f; }\n"
	".wide { overflow-x: auto; margin: 14px 0; }\n"
	"table { border-collapse: collapse; font-size: 14px; overflow-wrap: normal; }\n"
	"th, td { padding: 2px 10px; text-align: left; vertical-align: bottom; }\n"
	"th { border-bottom: 1px solid; }\n"
	"td { white-space: pre; max-width: 60ch; overflow: hidden; text-overflow: ellipsis; }\n"
	"tr:nth-child(even) { background: #8881; }\n"
	".number { text-align: right; }\n"
	"td.number { font-family: ui-monospace, monospace; }\n"
	"</style>\n";

struct page {
	struct layout layout;
	struct row_grouper grouper;
	struct block_list blocks;
	struct history *history;
	struct bars regions;
	struct roofline roofline;
	size_t domain_plot_count;
	/* These are written before their place on the page is reached. */
	struct strbuf domain_plots, tables;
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
	const struct pmctl_result_info *info = page->layout.info;

	if (!isnan(block->time_s)) {
		history_add(&page->history, block, info->merged_ranks);
		block_free(block);
		return;
	}
	energy_add_region(&page->regions, block, info->groups > 1 && block->region[0]);
	roofline_add(&page->roofline, block);
	if (page->domain_plot_count < DOMAIN_PLOTS_MAX)
		page->domain_plot_count += energy_draw_domains(block, info->merged_ranks,
							       page->domain_plots.stream);
	layout_block(&page->layout, block);
	block_drop_subtotals(block);
	block_list_add(&page->blocks, block);
}

static void print_page(struct page *page, const struct output *output)
{
	const struct pmctl_result_info *info = page->layout.info;
	const char *title = info->command[0] ? info->command : "pmctl";
	char *subtitle = layout_subtitle(info);
	FILE *stream = output->stream;

	page->layout.stream = stream;
	fputs(head, stream);
	print_element(stream, "title", title);
	fputs("</head>\n<body>\n", stream);
	print_element(stream, "h1", title);
	print_element(stream, "p", subtitle);
	fputs("<div class=\"plots\">\n", stream);
	history_draw(page->history, stream);
	energy_draw_regions(&page->regions, stream);
	fputs(page->domain_plots.text, stream);
	roofline_draw(&page->roofline, info, output->options.peaks, stream);
	fputs("</div>\n", stream);
	layout_overviews(&page->layout, &page->blocks);
	fputs(page->tables.text, stream);
	print_element(stream, "h2", "Notes");
	layout_legend(&page->layout);
	fputs("</body>\n</html>\n", stream);
	free(subtitle);
}

static int html_write(struct output *output, const struct pmctl_result *result)
{
	struct page *page = output->state;
	int err;

	page->layout = (struct layout){
		.info = pmctl_result_info(result),
		.legend = &page->grouper.legend,
		.width = SIZE_MAX,
		.heading = print_heading,
		.grid = print_grid,
		.paragraph = print_paragraph,
	};
	page->grouper.take = take_block;
	page->grouper.data = page;
	if (!output->finishing)
		return row_grouper_walk(&page->grouper, result, true);
	page->layout.stream = strbuf_open(&page->tables);
	strbuf_open(&page->domain_plots);
	err = row_grouper_walk(&page->grouper, result, false);
	strbuf_close(&page->domain_plots);
	strbuf_close(&page->tables);
	if (!err)
		print_page(page, output);
	return err;
}

static void html_release(void *state)
{
	struct page *page = state;

	free(page->domain_plots.text);
	free(page->tables.text);
	history_free(page->history);
	bars_release(&page->regions);
	block_list_release(&page->blocks);
	roofline_release(&page->roofline);
	legend_release(&page->grouper.legend);
}

const struct formatter html_formatter = {
	.state_size = sizeof(struct page),
	.write = html_write,
	.release = html_release,
};
