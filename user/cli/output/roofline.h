/* SPDX-License-Identifier: MIT */
/*
 * The roofline model: code that does I flops per byte of memory traffic can reach at most the
 * lower of two ceilings, the peak flop rate and I times the peak bandwidth.
 */
#ifndef PMCTL_CLI_OUTPUT_ROOFLINE_H
#define PMCTL_CLI_OUTPUT_ROOFLINE_H

#include "cli/output.h"
#include "cli/output/block.h"

#define GIGA 1e9

/* A block's place in the model. */
struct roofline_point {
	const struct quantity *flops; /* in MFLOP/s */
	const struct quantity *intensity; /* NULL if the group lacks it */
	uint32_t lanes; /* how many of the counted numbers fit in a double */
	double threads; /* of a region; 0 for a whole run */
};

/* Returns false if the block has no flop rate. */
bool roofline_locate(const struct block *block, struct roofline_point *point);

/*
 * Fills in the peaks that are 0 with the published ones for the cores that the point may have
 * used, where those are known. Says what it assumed on the stream, unless that is NULL.
 */
void roofline_assume_peaks(const struct pmctl_result_info *info, const struct roofline_point *point,
			   struct peaks *peaks, FILE *stream);

/* How near a block is to the ceiling above it. */
struct roofline_bound {
	const char *ceiling; /* "memory" or "compute"; NULL if only the peak flop rate is known */
	double percent;
	const struct cell *flops;
};

/* Returns false if that is unknown. */
bool roofline_find_bound(const struct block *block, struct peaks given,
			 struct roofline_bound *bound);

#endif
