/* SPDX-License-Identifier: MIT */
/* What the terminal and the HTML page show of a result, and in what order. */
#ifndef PMCTL_CLI_OUTPUT_LAYOUT_H
#define PMCTL_CLI_OUTPUT_LAYOUT_H

#include "cli/grid.h"
#include "cli/output/block.h"

struct layout {
	const struct pmctl_result_info *info;
	struct legend *legend;
	FILE *stream;
	size_t width; /* SIZE_MAX for a page that scrolls */
	/* How the format prints things. Headings and paragraphs are not escaped yet. */
	void (*heading)(const struct layout *layout, const char *text);
	void (*grid)(const struct layout *layout, struct grid *grid);
	void (*paragraph)(const struct layout *layout, const char *label, const char *text);
};

/* Who measured, and where. The caller frees it, and escapes it. */
char *layout_subtitle(const struct pmctl_result_info *info);

/* A heading, the totals, a row per domain from the coarsest scope down, then a row per rank. */
void layout_block(const struct layout *layout, const struct block *block);

void layout_legend(const struct layout *layout);

/* overview.c: a table per group with a line per region, where there are several. */
void layout_overviews(const struct layout *layout, const struct block_list *blocks);

/*
 * timeline.c: a line per interval, in columns that are fixed before the first. *headed, which
 * starts as NULL and which the caller frees, is the group whose headings stand above.
 */
void layout_interval(const struct layout *layout, const struct block *interval, char **headed);

#endif
