/* SPDX-License-Identifier: MIT */
/* Sorted sets of ids. Unlike a cpumask, they also hold the large numbers that firmware gives. */
#ifndef PMCTL_CLI_IDS_H
#define PMCTL_CLI_IDS_H

#include <stddef.h>
#include <stdint.h>

#define IDS_MAX 8192

struct ids {
	size_t count;
	int32_t values[IDS_MAX];
};

/* An unknown id, which is negative, is left out. */
void ids_add(struct ids *ids, int32_t id);

/* How many of them are lower than id. */
size_t ids_rank(const struct ids *ids, int32_t id);

/* As in "0-3,8", or "-" for none. The caller frees it. */
char *ids_format(const struct ids *ids);

#endif
