/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_COUNTER_LIST_H
#define PMCTL_COUNTER_LIST_H

#include "hw_counter.h"

/* One entry of an OPEN. A refused one has neither @event nor @ref.hw. */
struct pmctl_counter {
	/* Thread counters. */
	struct perf_event *event;
	struct perf_event *anchor; /* only if it has descendants */
	u64 birth; /* its context's time when it was created */

	/* Domain counters. */
	struct pmctl_hw_counter_ref ref;
	struct pmctl_ioc_tally base; /* the hardware counter's total at OPEN */
	u32 base_steps_back; /* and its nr_steps_back */
	cpumask_var_t enter_cpus;
	u32 member; /* its own index, or that of an earlier counter with the same @ref.hw */

	u32 position; /* among the entries of the OPEN */
	u32 refusal; /* positive errno */
	u32 nanojoules;
	bool wants_details;
	struct pmctl_domain domain;
	struct pmctl_event_id id;
};

/* The thread counters of a set, or the domain counters of an account. Fixed once open. */
struct pmctl_counter_list {
	struct pmctl_counter *counters;
	u32 nr_counters;
	/* Room for a tally of each thread counter, if all of them can be peeked at in one go. */
	struct pmctl_ioc_tally *peeks;
	bool has_enter_cpus;
	kuid_t uid;
	struct pid *pid;
	char comm[TASK_COMM_LEN];
	int id; /* among the published lists; 0 if it is not one */
};

/* An OPEN whose entries have been checked for form. */
struct pmctl_request {
	const struct pmctl_ioc_counter *entries;
	u32 nr_entries;
	u32 nr_threads;
	kuid_t uid;
	bool privileged;
};

enum pmctl_counter_kind {
	PMCTL_THREAD_COUNTERS,
	PMCTL_DOMAIN_COUNTERS,
};

struct pmctl_counter_list_cursor {
	int id;
	u32 index;
};

static inline bool pmctl_entry_is_thread(const struct pmctl_ioc_counter *entry)
{
	return entry->cpu == PMCTL_COUNTER_THREAD || entry->flags & PMCTL_COUNTER_ON_CPU;
}

int pmctl_counter_list_open(struct pmctl_counter_list *list, const struct pmctl_request *request,
			    enum pmctl_counter_kind kind);
void pmctl_counter_list_close(struct pmctl_counter_list *list);
int pmctl_counter_list_walk(struct pmctl_counter_list_cursor *cursor,
			    int (*visit)(const struct pmctl_counter_list *list,
					 const struct pmctl_counter *counter, void *data),
			    void *data);

#endif /* PMCTL_COUNTER_LIST_H */
