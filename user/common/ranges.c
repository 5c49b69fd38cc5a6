// SPDX-License-Identifier: MIT
#include "common/ranges.h"

#include <inttypes.h>

static void print_pending(const struct ranges *ranges, const char *after)
{
	const bool split = ranges->split_pairs && ranges->last - 1 == ranges->first;

	if (!ranges->stream || !ranges->count)
		return;
	fprintf(ranges->stream, "%" PRId64, ranges->first);
	if (ranges->last > ranges->first)
		fprintf(ranges->stream, "%c%" PRId64, split ? ',' : '-', ranges->last);
	fputs(after, ranges->stream);
}

void ranges_add(struct ranges *ranges, int64_t first, int64_t last)
{
	if (ranges->count && first <= ranges->last)
		first = ranges->last + 1;
	if (first > last)
		return;
	if (!ranges->count || first - 1 > ranges->last) {
		print_pending(ranges, ",");
		ranges->first = first;
	}
	ranges->last = last;
	ranges->count += (uint64_t)(last - first + 1);
}

uint64_t ranges_finish(const struct ranges *ranges)
{
	print_pending(ranges, "");
	return ranges->count;
}
