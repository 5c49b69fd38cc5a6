/* SPDX-License-Identifier: MIT */
/* From a name to an event. No counter is opened on the way. */
#ifndef PMCTL_LIB_EVENT_RESOLVE_H
#define PMCTL_LIB_EVENT_RESOLVE_H

#include "lib/event/catalog.h"

/*
 * Resolves a name in any form that -e takes. label is the first word of a group's
 * event line, with LIKWID's options ("PMC3:EDGEDETECT", "MBOX2C0"), or NULL.
 *
 * A known event that this machine cannot count resolves, with no instance. An unknown
 * name fails with -ENOENT, a malformed one with -EINVAL; the message has a suggestion.
 */
int event_resolve(struct catalog *catalog, const char *name, const char *label,
		  enum device_search devices, struct event *event);

/* The event of one row of catalog->table. */
int event_of_row(struct catalog *catalog, const struct table_row *row, struct event *event);

#endif
