/* SPDX-License-Identifier: MIT */
/* What the caller may count, found out by trying. */
#ifndef PMCTL_LIB_SESSION_PROBE_H
#define PMCTL_LIB_SESSION_PROBE_H

#include "lib/plan/plan.h"

/* Tries, because capabilities override perf_event_paranoid. */
void access_probe(struct host *host, enum pmctl_target target, struct access *access);

/* Opens the event as a measurement would, and closes it. Returns its status, with *notes. */
enum pmctl_status event_probe(struct host *host, const struct event *event, note_set *notes);

/* Gives each event whose own instances are denied to this user those of its fallback. */
void group_apply_fallbacks(struct host *host, struct group *group);

/*
 * A marker takes all of its thread's counters from one backend. This moves them to perf if that
 * grants more of them than the module does.
 */
int plan_settle_thread_backend(struct host *host, struct plan *plan);

#endif
