// SPDX-License-Identifier: MIT
#include "counter/powercap.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

/* More than any package draws. A watt is a microjoule per microsecond. */
#define CEILING_WATTS 1000

static uint64_t shortest_wrap_ns(uint64_t range)
{
	return range / CEILING_WATTS * 1000;
}

uint64_t powercap_period_ns(uint64_t range)
{
	const uint64_t period = shortest_wrap_ns(range) / 4;

	if (!range || period > POLL_PERIOD_NS)
		return POLL_PERIOD_NS;
	return period > NSEC_PER_MSEC ? period : NSEC_PER_MSEC;
}

int powercap_open(const struct encoding *encoding)
{
	const int fd = open(encoding->path, O_RDONLY | O_CLOEXEC);

	return fd < 0 ? -errno : fd;
}

int powercap_sample(int fd, uint64_t range, uint64_t now_ns, struct wrapping_count *count)
{
	char text[32], *end;
	const ssize_t length = pread(fd, text, sizeof(text) - 1, 0);
	uint64_t value;

	if (length < 0)
		return -errno;
	text[length] = '\0';
	value = strtoull(text, &end, 10);
	if (end == text)
		return -EIO;

	if (count->last_ns) {
		if (value >= count->last)
			count->total += value - count->last;
		else if (range >= count->last)
			count->total += range - count->last + value;
		else
			count->stalls++;
		if (range && now_ns > count->last_ns + shortest_wrap_ns(range))
			count->stalls++;
	}
	count->last = value;
	count->last_ns = now_ns;
	return 0;
}
