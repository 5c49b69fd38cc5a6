// SPDX-License-Identifier: GPL-2.0-only
/* What one user may hold. perf charges its objects to no cgroup, so this is their only bound. */

#include <linux/err.h>
#include <linux/hashtable.h>
#include <linux/mm.h>
#include <linux/moduleparam.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "quota.h"

static unsigned int max_user_sets = 16384;
module_param(max_user_sets, uint, 0644);
MODULE_PARM_DESC(max_user_sets, "Counter sets of one user");

static unsigned int max_user_counters = 131072;
module_param(max_user_counters, uint, 0644);
MODULE_PARM_DESC(max_user_counters, "Counters in all sets of one user");

static unsigned long max_user_bytes = 1UL << 30;
module_param(max_user_bytes, ulong, 0644);
MODULE_PARM_DESC(max_user_bytes, "Memory for the requests, keys and open spans of one user");

/* Exists while the user holds anything. */
struct usage {
	struct hlist_node node;
	kuid_t uid;
	size_t used[PMCTL_NR_RESOURCES];
};

static DEFINE_HASHTABLE(usages, 6);
static DEFINE_MUTEX(usages_lock);

static size_t limit_of(enum pmctl_resource resource)
{
	switch (resource) {
	case PMCTL_QUOTA_SETS:
		return READ_ONCE(max_user_sets);
	case PMCTL_QUOTA_COUNTERS:
		return READ_ONCE(max_user_counters);
	default:
		return READ_ONCE(max_user_bytes);
	}
}

static struct usage *find_usage(kuid_t uid)
{
	struct usage *usage;

	hash_for_each_possible(usages, usage, node, __kuid_val(uid)) {
		if (uid_eq(usage->uid, uid))
			return usage;
	}
	return NULL;
}

static int charge(kuid_t uid, enum pmctl_resource resource, size_t amount)
{
	struct usage *usage = find_usage(uid);

	if ((usage ? usage->used[resource] : 0) + amount > limit_of(resource))
		return -EDQUOT;
	if (!usage) {
		usage = kzalloc(sizeof(*usage), GFP_KERNEL);
		if (!usage)
			return -ENOMEM;
		usage->uid = uid;
		hash_add(usages, &usage->node, __kuid_val(uid));
	}
	usage->used[resource] += amount;
	return 0;
}

int pmctl_quota_charge(kuid_t uid, enum pmctl_resource resource, size_t amount)
{
	int err;

	if (!amount)
		return 0;
	mutex_lock(&usages_lock);
	err = charge(uid, resource, amount);
	mutex_unlock(&usages_lock);
	return err;
}

void pmctl_quota_refund(kuid_t uid, enum pmctl_resource resource, size_t amount)
{
	struct usage *usage;

	if (!amount)
		return;
	mutex_lock(&usages_lock);
	usage = find_usage(uid);
	usage->used[resource] -= amount;
	if (!memchr_inv(usage->used, 0, sizeof(usage->used))) {
		hash_del(&usage->node);
		kfree(usage);
	}
	mutex_unlock(&usages_lock);
}

/* Zeroed memory that counts against max_user_bytes and the caller's cgroup, or an ERR_PTR(). */
void *pmctl_quota_alloc(kuid_t uid, size_t size)
{
	int err = pmctl_quota_charge(uid, PMCTL_QUOTA_BYTES, size);
	void *memory;

	if (err)
		return ERR_PTR(err);
	memory = kvzalloc(size, GFP_KERNEL_ACCOUNT);
	if (memory)
		return memory;
	pmctl_quota_refund(uid, PMCTL_QUOTA_BYTES, size);
	return ERR_PTR(-ENOMEM);
}

void pmctl_quota_free(kuid_t uid, const void *memory, size_t size)
{
	kvfree(memory);
	pmctl_quota_refund(uid, PMCTL_QUOTA_BYTES, size);
}

void pmctl_quota_describe(struct pmctl_ioc_info *info)
{
	info->max_counters = PMCTL_MAX_COUNTERS;
	info->max_key_size = PMCTL_MAX_KEY_SIZE;
	info->max_keys = PMCTL_MAX_KEYS;
	info->max_user_sets = limit_of(PMCTL_QUOTA_SETS);
	info->max_user_counters = limit_of(PMCTL_QUOTA_COUNTERS);
	info->max_user_bytes = limit_of(PMCTL_QUOTA_BYTES);
}
