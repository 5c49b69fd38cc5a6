/* SPDX-License-Identifier: MIT */
/* The machine that the library runs on. Everything about it is found out on first need. */
#ifndef PMCTL_LIB_TOPOLOGY_HOST_H
#define PMCTL_LIB_TOPOLOGY_HOST_H

#include <pmctl/pmctl.h>

#include "counter/counter.h"
#include "lib/base/diag.h"
#include "lib/base/sysfs.h"

/* A vendor's library, or the like, that a backend starts once and shares among its counters. */
struct driver {
	size_t size; /* of its state, which starts zeroed */
	void (*start)(void *state);
	void (*stop)(void *state); /* may be NULL */
};

struct host {
	struct diag diag;
	struct sysfs sysfs; /* under any root but the real one, the module is not used */
	enum pmctl_backend backend; /* the user's choice */
	bool module_probed;
	int module_error;
	struct topology *topology; /* see topology_get() */
	struct started_driver *drivers; /* see host_driver() */
	/* What every result records. Reading counters again then takes no other system call. */
	struct {
		int32_t pid; /* 0 until the rest is known */
		uint32_t uid;
		double clock_hz; /* as the OS gives it, or NaN */
		double sve_bits;
	} facts;
	double tsc_hz; /* 0 until it has been measured */
};

/* 0 if the module is to be used; else -ENOENT (absent or not wanted) or open()'s error. */
int host_module(struct host *host);

/* The driver's state, started on first need; NULL for lack of memory. */
void *host_driver(struct host *host, const struct driver *driver);
void host_stop_drivers(struct host *host);

#endif
