// SPDX-License-Identifier: MIT
#include "cli/output/roofline.h"

#include <math.h>
#include <string.h>
#include <strings.h>

#include "cli/text.h"

/* The names are those of LIKWID's groups, which the built-in ones keep. */
#define INTENSITY_NAME "Operational intensity"

bool roofline_locate(const struct block *block, struct roofline_point *point)
{
	const struct cell *threads = block_info(block, "threads");

	*point = (struct roofline_point){ .lanes = 1, .threads = threads ? threads->value : 0 };
	for (size_t i = 0; i < block->quantity_count; i++) {
		const struct quantity *quantity = &block->quantities[i];

		if (quantity->kind != PMCTL_ROW_METRIC ||
		    isnan(quantity->totals[PMCTL_STAT_VALUE].value))
			continue;
		if (!point->flops && !strcasecmp(quantity->unit, "MFLOP/s"))
			point->flops = quantity;
		if (!point->intensity &&
		    !strncasecmp(quantity->name, INTENSITY_NAME, strlen(INTENSITY_NAME)))
			point->intensity = quantity;
	}
	if (!point->flops)
		return false;
	if (!strncmp(point->flops->name, "SP", 2))
		point->lanes = 2;
	if (!strncmp(point->flops->name, "HP", 2))
		point->lanes = 4;
	return true;
}

void roofline_assume_peaks(const struct pmctl_result_info *info, const struct roofline_point *point,
			   struct peaks *peaks, FILE *stream)
{
	const double hz = isnan(info->clock_hz) ? info->usual_clock_hz : info->clock_hz;
	const double per_cycle = info->flops_per_cycle * point->lanes;
	double cores = info->core_count, cmgs;

	if (point->threads > 0)
		cores = fmin(cores, point->threads);
	cmgs = fmin(cores, info->cmg_count);
	if (!peaks->flops && cores * hz * per_cycle > 0) {
		peaks->flops = cores * hz * per_cycle;
		if (stream)
			fprintf(stream,
				"Published peak for %g core%s at %g FLOP per cycle, assuming a clock of %g GHz. ",
				cores, text_plural(cores), per_cycle, hz / GIGA);
	}
	if (!peaks->bandwidth && cmgs * info->cmg_bandwidth > 0) {
		peaks->bandwidth = cmgs * info->cmg_bandwidth;
		if (stream)
			fprintf(stream, "Published bandwidth of %g CMG%s at %g GB/s. ", cmgs,
				text_plural(cmgs), info->cmg_bandwidth / GIGA);
	}
}

bool roofline_find_bound(const struct block *block, struct peaks given,
			 struct roofline_bound *bound)
{
	struct roofline_point point;
	double flops, memory_limit;

	if (!roofline_locate(block, &point))
		return false;
	roofline_assume_peaks(block->info, &point, &given, NULL);
	if (!given.flops)
		return false;
	*bound = (struct roofline_bound){ .flops = &point.flops->totals[PMCTL_STAT_VALUE] };
	flops = 1e6 * bound->flops->value;
	bound->percent = 100 * flops / given.flops;
	if (!point.intensity || !given.bandwidth)
		return true;
	memory_limit = point.intensity->totals[PMCTL_STAT_VALUE].value * given.bandwidth;
	/* Without flops there is no telling how much of the bandwidth was used. */
	if (memory_limit <= 0)
		return false;
	bound->ceiling = "compute";
	if (memory_limit < given.flops) {
		bound->ceiling = "memory";
		bound->percent = 100 * flops / memory_limit;
	}
	return true;
}
