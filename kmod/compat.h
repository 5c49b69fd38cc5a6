/* SPDX-License-Identifier: GPL-2.0-only */
/* All that differs between kernels, from RHEL 8 on. probe.sh defines the HAVE_ macros. */
#ifndef PMCTL_COMPAT_H
#define PMCTL_COMPAT_H

#include <linux/capability.h>
#include <linux/mmzone.h>
#include <linux/perf_event.h>
#include <linux/pmctl.h>
#include <linux/sched.h>
#include <linux/topology.h>
#include <linux/uaccess.h>

#include "probes.h"

#ifndef CAP_PERFMON
#define CAP_PERFMON CAP_SYS_ADMIN
#endif

#ifndef PERF_EV_CAP_READ_SCOPE
#define PERF_EV_CAP_READ_SCOPE 0
#endif

#ifndef topology_die_id
#define topology_die_id(cpu) ((void)(cpu), -1)
#endif

#ifndef topology_die_cpumask
#define topology_die_cpumask(cpu) topology_core_cpumask(cpu)
#endif

/* It became const along with the functions that take it. */
#define compat_bus_pointer typeof(((struct device *)NULL)->bus)

#ifndef HAVE_ZONE_MANAGED_PAGES
#define zone_managed_pages(zone) ((zone)->managed_pages)
#endif

#ifdef HAVE_UNTYPED_ACCESS_OK
#define compat_access_ok(address, size) access_ok(address, size)
#else
#define compat_access_ok(address, size) access_ok(VERIFY_WRITE, address, size)
#endif

/* Without a policy for the whole family, attributes in a request are ignored. */
#ifdef HAVE_GENL_FAMILY_POLICY
#define compat_genl_set_policy(family, table) ((family)->policy = (table))
#else
#define compat_genl_set_policy(family, table) ((void)(family), (void)(table))
#endif

static inline const struct cpumask *compat_current_affinity(void)
{
#ifdef HAVE_CPUS_PTR
	return current->cpus_ptr;
#else
	return &current->cpus_allowed;
#endif
}

/* On x86, older kernels keep the cluster id in a variable that they do not export. */
static inline int compat_cluster_id(unsigned int cpu)
{
#if defined(topology_cluster_id) && (!defined(CONFIG_X86) || defined(HAVE_X86_TOPO))
	return topology_cluster_id(cpu);
#else
	return -1;
#endif
}

/* Converts local_clock() to the time of a perf context that is active, and locked. */
static inline u64 compat_context_time(const struct perf_event_context *ctx, u64 clock)
{
#if defined(HAVE_PERF_TIME_CTX)
	return clock + READ_ONCE(ctx->time.offset);
#elif defined(HAVE_PERF_TIMEOFFSET)
	return clock + READ_ONCE(ctx->timeoffset);
#else
	return clock + ctx->time - ctx->timestamp;
#endif
}

/* The time at which a perf context stopped, if it is not active. */
static inline u64 compat_context_stopped(const struct perf_event_context *ctx)
{
#ifdef HAVE_PERF_TIME_CTX
	return ctx->time.time;
#else
	return ctx->time;
#endif
}

/* Needs no lock. Older kernels keep the time in two words, which another CPU may be updating. */
static inline u64 compat_context_time_unlocked(struct perf_event_context *ctx, u64 clock)
{
#if defined(HAVE_PERF_TIME_CTX) || defined(HAVE_PERF_TIMEOFFSET)
	return compat_context_time(ctx, clock);
#else
	u64 time;

	raw_spin_lock(&ctx->lock);
	time = compat_context_time(ctx, clock);
	raw_spin_unlock(&ctx->lock);
	return time;
#endif
}

/* The scope that a PMU declares, or PMCTL_IOC_UNKNOWN. */
static inline int compat_pmu_scope(const struct pmu *pmu)
{
#ifdef HAVE_PMU_SCOPE
	switch (pmu->scope) {
	case PERF_PMU_SCOPE_CORE:
		return PMCTL_DOMAIN_CORE;
	case PERF_PMU_SCOPE_DIE:
		return PMCTL_DOMAIN_DIE;
	case PERF_PMU_SCOPE_PKG:
		return PMCTL_DOMAIN_PACKAGE;
	case PERF_PMU_SCOPE_SYS_WIDE:
		return PMCTL_DOMAIN_SYSTEM;
	default:
		break;
	}
#endif
	return PMCTL_IOC_UNKNOWN;
}

#endif /* PMCTL_COMPAT_H */
