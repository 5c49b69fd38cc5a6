/* SPDX-License-Identifier: MIT */
/*
 * What a domain counts while threads are inside a region, where no module keeps that account, and
 * this rank's part of it. Markers and their collector both follow these rules.
 */
#ifndef PMCTL_SHM_DOMAINS_H
#define PMCTL_SHM_DOMAINS_H

#include "shm/shm.h"

#define EVERY_DOMAIN UINT32_MAX

/* How one process reaches one group's domains. */
struct domain_access {
	const struct marker_shm *shm; /* where offsets lead */
	struct shm_shared_counter *counters; /* the group's, never a copy */
	const int *fds; /* a descriptor for each of them */
	const struct rank_table *ranks;
	bool wary; /* see shm_mutex_lock_warily() */
};

int domain_counter_sample(const struct domain_access *access, uint32_t index,
			  struct domain_sample *sample);

/* The first holder of each of the thread's domains reads its counters, as does the last. */
void domains_hold(const struct domain_access *access, struct thread_totals *totals);
void domains_release(const struct domain_access *access, struct thread_totals *totals);

/* Enters or leaves an occupancy, and with it the ranks' table. */
static __always_inline void occupancy_change(const struct domain_access *access,
					     struct occupancy *occupancy, uint64_t now, bool enter)
{
	struct shm_stay *stay;

	if (enter ? !occupancy_enter(occupancy, now) : !occupancy_leave(occupancy, now))
		return;
	stay = occupancy_stay(access->shm, occupancy);
	if (stay && enter)
		rank_stay_enter(access->ranks, &stay->rank);
	else if (stay)
		rank_stay_leave(access->ranks, &stay->rank);
}

/* The same for all of the thread's domains. */
void domains_enter(const struct domain_access *access, const struct thread_totals *totals,
		   uint64_t now);
void domains_leave(const struct domain_access *access, const struct thread_totals *totals,
		   uint64_t now);

/* Ends the open span, if any, of a thread that is gone. */
void thread_totals_abandon(const struct domain_access *access, struct thread_totals *totals);

/* What a counter that markers read has counted so far, the open span included. */
struct domain_value {
	struct domain_accum accum;
	uint64_t earned; /* this rank's part of the total's value */
};

/* position is the counter's in the domain. The caller holds the lock of totals, or has a copy. */
struct domain_value domain_totals_read(const struct domain_access *access,
				       const struct shm_domain *domain,
				       const struct domain_totals *totals, uint32_t position);

/* Forgets the time, and the rank's part of counters of which there are so many. */
void occupancy_reset(const struct domain_access *access, struct occupancy *occupancy,
		     uint32_t counters);

/* The time that at least one thread was inside: in one domain, or in EVERY_DOMAIN. */
uint64_t shm_inside_ns(const struct marker_shm *shm, const struct shm_section *section,
		       uint32_t domain);

/* The thread whose task counter saw most of a domain, or NULL if none was there. */
const struct thread_totals *shm_best_view(const struct marker_shm *shm,
					  const struct shm_section *section, uint32_t domain,
					  uint32_t task);

#endif
