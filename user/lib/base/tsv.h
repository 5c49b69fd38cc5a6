/* SPDX-License-Identifier: MIT */
/* The data files: tab-separated fields, one header, '#' for comments and '-' for nothing. */
#ifndef PMCTL_LIB_BASE_TSV_H
#define PMCTL_LIB_BASE_TSV_H

#include <stdint.h>

#include "lib/base/diag.h"

struct tsv {
	char path[96];
	char *text; /* the caller's to free; fields point into it */
	char *next;
	uint32_t line;
};

int tsv_open(struct diag *diag, const char *path, struct tsv *tsv);

/* Splits the next row in place. Returns 1, 0 at the end, or a negative errno. */
int tsv_next(struct diag *diag, struct tsv *tsv, char **fields, uint32_t count);

#endif
