/* SPDX-License-Identifier: MIT */
/* Energy from powercap's energy_uj files, which wrap. */
#ifndef PMCTL_COUNTER_POWERCAP_H
#define PMCTL_COUNTER_POWERCAP_H

#include "counter/counter.h"

/* A wrapping counter extended to 64 bits. Start it zeroed. */
struct wrapping_count {
	uint64_t total;
	uint64_t last;
	uint64_t last_ns; /* 0 before the first sample */
	uint64_t stalls; /* how often two samples were far enough apart to hide a wrap */
};

/* Returns a close-on-exec descriptor or a negative errno. */
int powercap_open(const struct encoding *encoding);

/* Reads the file, and adds what it gained since the last sample. */
int powercap_sample(int fd, uint64_t range, uint64_t now_ns, struct wrapping_count *count);

/* How often to sample a counter that wraps at range microjoules. */
uint64_t powercap_period_ns(uint64_t range);

#endif
