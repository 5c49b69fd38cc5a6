/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_SESSION_SESSION_H
#define PMCTL_LIB_SESSION_SESSION_H

#include "lib/event/catalog.h"

/* See pmctl_session_new(). The session's other calls are all public. */
int session_new(struct catalog *catalog, struct pmctl_session **session);

#endif
