/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_EVENT_H
#define PMCTL_EVENT_H

#include <linux/smp.h>

#include "compat.h"

#define PMCTL_NO_CPU (-1)

/* All that goes into a perf_event_attr. Zero-padded, so that it can be hashed and compared. */
struct pmctl_event_id {
	char pmu[PMCTL_IOC_NAME_SIZE];
	u32 type;
	u32 flags; /* PMCTL_COUNTER_* */
	u64 config;
	u64 config1;
	u64 config2;
};

int pmctl_event_init(void);
void pmctl_event_exit(void);
struct perf_event *pmctl_event_on_thread(const struct pmctl_event_id *id, int only_cpu);
struct perf_event *pmctl_event_anchor(const struct pmctl_event_id *id);
struct perf_event *pmctl_event_on_cpu(const struct pmctl_event_id *id, unsigned int cpu);
struct perf_event *pmctl_event_on_arrival(perf_overflow_handler_t handler, void *context);
u32 pmctl_event_status(const struct perf_event *event);
struct pmctl_ioc_tally pmctl_event_read(struct perf_event *event);

/*
 * The peeks stand in for perf_event_read_local(), which is not exported. Interrupts must be
 * off, @event must have no children, and @clock is local_clock().
 */
bool pmctl_event_peek(struct perf_event *event, u64 clock, struct pmctl_ioc_tally *tally);
bool pmctl_event_peek_nearby(struct perf_event *event, int host, u64 *value);

/* Only an active event has an oncpu, and no other CPU can change that while it is this one. */
static __always_inline bool pmctl_event_is_active_on(const struct perf_event *event, int cpu)
{
	return READ_ONCE(event->oncpu) == cpu;
}

/* For an event that is active on this CPU. */
static __always_inline u64 pmctl_event_peek_value(struct perf_event *event)
{
	event->pmu->read(event);
	return local64_read(&event->count);
}

#endif /* PMCTL_EVENT_H */
