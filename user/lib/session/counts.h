/* SPDX-License-Identifier: MIT */
/* From what a whole run's counters counted to one reading for each event and domain. */
#ifndef PMCTL_LIB_SESSION_COUNTS_H
#define PMCTL_LIB_SESSION_COUNTS_H

#include "lib/session/setup.h"

/* deltas has one entry per counter of the plan, and section->readings room for as many. */
void section_from_deltas(struct section *section, const struct topology *topology,
			 const struct group *group, const struct plan *plan,
			 const struct delta *deltas);

#endif
