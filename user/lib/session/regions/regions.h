/* SPDX-License-Identifier: MIT */
/* The collecting side of marker regions: owns the mapping that libpmctl-marker fills. */
#ifndef PMCTL_LIB_SESSION_REGIONS_REGIONS_H
#define PMCTL_LIB_SESSION_REGIONS_REGIONS_H

#include "lib/session/setup.h"

struct regions;

int regions_start(const struct session_setup *setup, struct regions **regions);

/* Starts the thread that answers markers. It reads the setup, which must not change any more. */
int regions_serve(struct regions *regions);
void regions_free(struct regions *regions);

/* "NAME=value": how a program finds the mapping. */
const char *regions_variable(const struct regions *regions);

/* Gives each of a group's counters the status and notes that opening it now would. */
int regions_try(const struct regions *regions, uint32_t index, struct delta *states);

/* As counter_set_backends(), for all groups. */
uint32_t regions_backends(const struct regions *regions);

/* Reads counters that may wrap. Returns the nanoseconds until it is due again. */
uint64_t regions_poll(struct regions *regions);

/*
 * Adds a section per region and group, in first-entry order. Fails with -ENOMEM, or with -EUCLEAN
 * and a message if the program has overwritten the shared memory.
 */
int regions_collect(struct regions *regions, struct pmctl_result *result);

#endif
