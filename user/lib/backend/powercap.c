// SPDX-License-Identifier: MIT
/* The powercap backend: RAPL's energy from the files under /sys/class/powercap. */
#include "counter/powercap.h"

#include <errno.h>
#include <stdlib.h>

#include "lib/backend/backend.h"

static int powercap_backend_open(struct backend_set *set, struct open_counter *counter)
{
	const int fd = powercap_open(&counter->counter->attr.encoding);

	(void)set;
	if (fd < 0)
		return fd;
	counter->fd = fd;
	counter->data = calloc(1, sizeof(struct wrapping_count));
	return counter->data ? 0 : -ENOMEM;
}

static int powercap_backend_read(struct backend_set *set, struct open_counter *counter,
				 struct sample *sample)
{
	struct wrapping_count *state = counter->data;
	const uint64_t stalls = state->stalls;

	(void)set;
	if (powercap_sample(counter->fd, counter->counter->attr.encoding.range, monotonic_ns(),
			    state))
		return -EIO;
	sample->count.value = state->total;
	if (state->stalls != stalls)
		sample->gap = NOTE(WRAP);
	return 0;
}

static uint64_t powercap_backend_period_ns(const struct counter *counter)
{
	return powercap_period_ns(counter->attr.encoding.range);
}

const struct backend_ops powercap_backend = {
	.name = "powercap",
	.denied = NOTE(ROOT_ONLY),
	.open = powercap_backend_open,
	.read = powercap_backend_read,
	.poll_period_ns = powercap_backend_period_ns,
};
