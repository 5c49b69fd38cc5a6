/* SPDX-License-Identifier: MIT */
/*
 * NVIDIA's CUPTI runs in a process of its own. It is large, it initialises CUDA, and it may crash;
 * none of that may touch the program that libpmctl is part of.
 */
#ifndef PMCTL_LIB_BACKEND_CUPTI_HELPER_H
#define PMCTL_LIB_BACKEND_CUPTI_HELPER_H

#include <sys/types.h>

#include "lib/backend/cupti_protocol.h"
#include "lib/topology/host.h"

struct cupti_helper {
	pid_t pid; /* 0 if it did not start, or is gone */
	int socket;
	bool died; /* it crashed or hung */
	bool sampling; /* a counter set has the GPUs */
	char problem[CUPTI_TEXT_MAX]; /* why the last request failed */
};

/*
 * The host's one helper; NULL for lack of memory. It starts when the first event is resolved, and
 * so before there is any counter that it could inherit.
 */
struct cupti_helper *cupti_helper_get(struct host *host);

/* A nonzero return skips the rows that are left, and becomes the request's result. */
typedef int (*cupti_row_fn)(const struct cupti_reply *row, void *data);

/* Returns 0, or a negative errno that problem explains. visit may be NULL. */
int cupti_helper_ask(struct cupti_helper *helper, const struct cupti_request *request,
		     cupti_row_fn visit, void *data);

#endif
