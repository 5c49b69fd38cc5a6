/* SPDX-License-Identifier: MIT */
/* From a group's events and a target to the counters to open. Planning opens nothing. */
#ifndef PMCTL_LIB_PLAN_PLAN_H
#define PMCTL_LIB_PLAN_PLAN_H

#include "lib/group/group.h"
#include "lib/topology/topology.h"

/* What the caller is allowed. */
struct access {
	bool module;
	bool module_denied; /* it is loaded, but the device is closed to this user */
	bool perf_cpus; /* perf may be used, and counts whole CPUs */
	bool user_reads; /* such thread counters can be read without a system call */
};

struct plan_request {
	const struct topology *topology;
	struct access access;
	enum pmctl_target target;
	struct cpumask cpus; /* the target's */
	bool attached; /* with PMCTL_TARGET_PROGRAMS: they are running already */
	bool set_id; /* no counter can follow the program */
	bool among_ranks; /* other processes of the job may measure the same domains */
	uint32_t rank; /* 0 if it has none */
};

/*
 * Counters are in the order of their events, and every event has at least one; one
 * that cannot be counted has no backend.
 *
 * For PMCTL_TARGET_REGIONS every thread opens the COUNTER_TASK counters for itself;
 * one of scope cmg and id -1 is a thread's view of whichever CMG it runs on. The
 * others cover every domain of the cpuset, since threads may pin themselves anywhere.
 */
struct plan {
	uint32_t count;
	struct counter *counters;
};

static inline const struct pmu_instance *instance_of(const struct group *group,
						     const struct counter *counter)
{
	return &group->events[counter->event].event.instances[counter->instance];
}

int plan_make(const struct plan_request *request, const struct group *group, struct plan *plan);
void plan_release(struct plan *plan);

/*
 * For regions, the domain counters of all groups stay open. This lets the counters rotate that fit
 * in their own group, but not beside those.
 */
void plans_rotate_crowded(struct group *const *groups, struct plan *plans, uint32_t count);

/* The backend for counters that follow the target's threads. */
const struct backend_ops *plan_task_backend(const struct plan_request *request);

#endif
