// SPDX-License-Identifier: MIT
/* One page that needs no other file, no script and no network: pictures first, then the tables. */
#include <math.h>
#include <stdlib.h>

#include "cli/output/layout.h"
#include "cli/memory.h"
#include "cli/output/plot.h"
#include "cli/output/view.h"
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

/* Text that is ready before its place on the page is reached. */
struct draft {
	FILE *stream;
	char *text;
	size_t size;
};

struct page {
	const struct pmctl_result_info *info;
	struct gatherer gatherer;
	struct history *history;
	struct bars regions;
	struct overviews overviews;
	struct roofline roofline;
	size_t domain_plot_count;
	struct draft domain_plots, tables;
};

static void print_element(FILE *stream, const char *tag, const char *text)
{
	fprintf(stream, "<%s>", tag);
	text_print_html(stream, text);
	fprintf(stream, "</%s>\n", tag);
}

static void print_grid(const struct grid *grid, void *stream)
{
	grid_print_html(grid, stream);
}

static void print_remark(const char *text, void *stream)
{
	print_element(stream, "p", text);
}

static void print_paragraph(const char *label, const char *text, void *stream)
{
	fprintf(stream, label[0] ? "<p><b>%s</b> " : "<p>%s", label);
	text_print_html(stream, text);
	fputs("</p>\n", stream);
}

static void print_heading(char *text, void *stream)
{
	print_element(stream, "h2", text);
	free(text);
}

static struct layout layout_into(struct page *page, FILE *stream)
{
	return (struct layout){
		.info = page->info,
		.legend = &page->gatherer.legend,
		.width = SIZE_MAX,
		.show_heading = print_heading,
		.show_grid = print_grid,
		.show_remark = print_remark,
		.data = stream,
	};
}

static void take_block(const struct block *block, void *data)
{
	struct page *page = data;
	const bool merge = page->info->merged_ranks;
	const struct layout layout = layout_into(page, page->tables.stream);

	if (!isnan(block->time_s)) {
		history_add(&page->history, block, merge);
		return;
	}
	energy_add_region(&page->regions, block, page->info->groups > 1 && block->region[0]);
	roofline_add(&page->roofline, block);
	if (page->domain_plot_count < DOMAIN_PLOTS_MAX)
		page->domain_plot_count += energy_draw_domains(block, merge,
							       page->domain_plots.stream);
	overviews_add(&page->overviews, block, layout.legend);
	layout_block(&layout, block);
}

static void print_draft(FILE *stream, struct draft *draft)
{
	must(fflush(draft->stream) || ferror(draft->stream) ? NULL : draft->text);
	fwrite(draft->text, 1, draft->size, stream);
}

static void print_page(struct page *page, const struct canvas *canvas)
{
	const char *title = page->info->command[0] ? page->info->command : "pmctl";
	char *subtitle = layout_subtitle(page->info);
	FILE *stream = canvas->stream;
	const struct layout layout = layout_into(page, stream);

	fputs(head, stream);
	print_element(stream, "title", title);
	fputs("</head>\n<body>\n", stream);
	print_element(stream, "h1", title);
	print_element(stream, "p", subtitle);
	fputs("<div class=\"plots\">\n", stream);
	history_draw(page->history, stream);
	energy_draw_regions(&page->regions, stream);
	print_draft(stream, &page->domain_plots);
	roofline_draw(&page->roofline, page->info, canvas->peaks, stream);
	fputs("</div>\n", stream);
	layout_overviews(&layout, &page->overviews);
	print_draft(stream, &page->tables);
	print_element(stream, "h2", "Notes");
	legend_tell(&page->gatherer.legend, print_paragraph, stream);
	fputs("</body>\n</html>\n", stream);
	free(subtitle);
}

static int write_html(struct canvas *canvas, const struct pmctl_result *result, bool last)
{
	struct page *page = canvas->state;
	struct draft *const drafts[] = { &page->domain_plots, &page->tables };
	int err;

	for (size_t i = 0; !canvas->begun && i < ARRAY_SIZE(drafts); i++)
		drafts[i]->stream = must(open_memstream(&drafts[i]->text, &drafts[i]->size));
	page->info = pmctl_result_info(result);
	page->gatherer.take = take_block;
	page->gatherer.data = page;
	page->gatherer.merge = page->info->merged_ranks;
	err = view_rows(result, last, gatherer_add, &page->gatherer);
	gatherer_flush(&page->gatherer);
	if (last && !err)
		print_page(page, canvas);
	return err;
}

static void release_draft(struct draft *draft)
{
	if (draft->stream)
		fclose(draft->stream);
	free(draft->text);
}

static void release_page(void *state)
{
	struct page *page = state;

	release_draft(&page->domain_plots);
	release_draft(&page->tables);
	history_free(page->history);
	bars_release(&page->regions);
	overviews_release(&page->overviews);
	roofline_release(&page->roofline);
	legend_release(&page->gatherer.legend);
}

const struct view html_view = { sizeof(struct page), write_html, release_page };
