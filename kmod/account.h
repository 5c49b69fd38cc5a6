/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_ACCOUNT_H
#define PMCTL_ACCOUNT_H

#include <linux/idr.h>
#include <linux/kref.h>
#include <linux/mutex.h>

#include "counter_list.h"
#include "share.h"

/* A key that an account has joined. It lives as long as the account. */
struct pmctl_region {
	struct pmctl_keyed keyed;
	u32 handle;
	struct pmctl_share_member members[]; /* indexed by pmctl_counter.member */
};

/* The domain counters of one OPEN, and what they have earned. */
struct pmctl_account {
	struct pmctl_counter_list domains;
	u64 id;
	struct kref references; /* one for each set */
	struct hlist_node node;

	/* Serialises joins. @by_handle is read under RCU. */
	struct mutex join_lock;
	struct rb_root by_key;
	struct idr by_handle;
};

void pmctl_account_init(void);
struct pmctl_account *pmctl_account_create(const struct pmctl_request *request);
struct pmctl_account *pmctl_account_get(kuid_t uid, u64 id);
void pmctl_account_put(struct pmctl_account *account);
int pmctl_account_join(struct pmctl_account *account, const void *key, size_t size);

static inline struct pmctl_region *pmctl_account_region(struct pmctl_account *account, u32 handle)
{
	struct pmctl_region *region;

	rcu_read_lock();
	region = idr_find(&account->by_handle, handle);
	rcu_read_unlock();
	return region;
}

#endif /* PMCTL_ACCOUNT_H */
