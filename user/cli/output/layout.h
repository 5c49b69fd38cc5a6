/* SPDX-License-Identifier: MIT */
/* What the terminal and the HTML page show of a result, and in what order. */
#ifndef PMCTL_CLI_OUTPUT_LAYOUT_H
#define PMCTL_CLI_OUTPUT_LAYOUT_H

#include "cli/grid.h"
#include "cli/output.h"
#include "cli/output/block.h"

struct layout {
	const struct pmctl_result_info *info;
	struct legend *legend;
	struct peaks peaks;
	FILE *stream;
	size_t width; /* SIZE_MAX for a page that scrolls */
	bool group_digits;
	bool summary; /* only what answers the question, for one screen */
	bool omitted; /* the summary has left out a table */
	/* How the format prints things. Headings and paragraphs are not escaped yet. */
	void (*heading)(const struct layout *layout, const char *text);
	void (*grid)(const struct layout *layout, struct grid *grid);
	void (*paragraph)(const struct layout *layout, const char *label, const char *text);
};

/* Who measured, and where; and the same for the baseline. */
void layout_origin(const struct layout *layout);

/* Says so if the program did not end well, or the result is unfinished; for the baseline too. */
void layout_abnormal_end(const struct layout *layout);

/* A heading, the totals, a row per domain from the coarsest scope down, then a row per rank. */
void layout_block(struct layout *layout, const struct block *block);

void layout_legend(const struct layout *layout);

/* overview.c: for each group of at least that many regions, a line per region, the dearest first. */
void layout_regions(const struct layout *layout, const struct block_list *blocks, size_t least);

/* overview.c: for each region and group, a line for each of the results side by side. */
void layout_each(const struct layout *layout, const struct block_list *blocks);

/*
 * timeline.c: a line per interval, in columns that are fixed before the first. *headed, which
 * starts as NULL and which the caller frees, is the group whose headings stand above.
 */
void layout_interval(const struct layout *layout, const struct block *interval, char **headed);

#endif
