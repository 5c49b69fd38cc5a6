/* SPDX-License-Identifier: MIT */
/* Counters through /dev/pmctl. All calls return a negative errno on failure. */
#ifndef PMCTL_COUNTER_DEVICE_H
#define PMCTL_COUNTER_DEVICE_H

#include <errno.h>
#include <linux/pmctl.h>

#include "counter/counter.h"

/* Entering reaches a domain counter only from enter_cpus, or from any CPU if that is NULL. */
struct pmctl_ioc_counter device_describe(const struct counter_attr *counter,
					 const struct cpumask *enter_cpus);

/*
 * Opens a set and returns its close-on-exec descriptor. *account is 0 or one to attach
 * to, and gets the set's. Domain counters may be anywhere in the caller's cpuset.
 */
int device_open(const struct pmctl_ioc_counter *counters, uint32_t count, uint64_t *account,
		struct pmctl_ioc_reading *readings);

/*
 * Whether a reading from device_open() is that of a counter which will never count. Without
 * PMCTL_COUNTER_DETAILS this is a guess, since a driver can refuse with EBUSY too.
 */
static inline bool device_refused(const struct pmctl_ioc_reading *reading)
{
	return reading->status && reading->status != EBUSY;
}

/* region need not end in a NUL; it is empty for the whole run. */
int device_join(int fd, const char *share_key, const char *group, const char *region,
		size_t region_length, uint32_t *handle);

int device_read(int fd, struct pmctl_ioc_reading *readings, uint32_t count);
int device_read_earnings(int fd, uint32_t handle, struct pmctl_ioc_earning *earnings,
			 uint32_t count);

static inline struct count count_from_tally(const struct pmctl_ioc_tally *tally)
{
	return (struct count){ tally->value, tally->enabled, tally->running };
}

#endif
