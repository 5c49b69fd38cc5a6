/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_SET_H
#define PMCTL_SET_H

#include <linux/hashtable.h>

#include "account.h"

/* What a descriptor holds after OPEN. */
struct pmctl_set {
	struct pmctl_counter_list threads;
	struct pmctl_account *account;
	/* The account's counters came from this set's OPEN, so READ reports them. */
	bool owns_account;

	/* Guards the rest. Never held across an access to user memory. */
	struct mutex lock;
	struct pmctl_batch batch;
	struct pmctl_copies copies;
	/* Of the first thread to enter, if the account has enter_cpus. */
	struct pmctl_route *route;
	DECLARE_HASHTABLE(open_spans, 6);
	struct hlist_head spare_spans;
};

struct pmctl_set *pmctl_set_open(const struct pmctl_ioc_open *open, kuid_t uid, bool privileged);
void pmctl_set_close(struct pmctl_set *set);
int pmctl_set_read(struct pmctl_set *set, struct pmctl_ioc_reading __user *readings, u32 room);
int pmctl_set_read_earnings(struct pmctl_set *set, u32 handle,
			    struct pmctl_ioc_earning __user *earnings, u32 room);

int pmctl_span_enter(struct pmctl_set *set, u32 handle);
int pmctl_span_leave(struct pmctl_set *set, u32 handle);

#endif /* PMCTL_SET_H */
