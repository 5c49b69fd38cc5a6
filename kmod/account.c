// SPDX-License-Identifier: GPL-2.0-only
/* Accounts and the keys that they join. */

#include <linux/hashtable.h>
#include <linux/random.h>
#include <linux/siphash.h>
#include <linux/slab.h>

#include "account.h"
#include "quota.h"

static DEFINE_HASHTABLE(accounts, 8);
static DEFINE_MUTEX(accounts_lock);
static siphash_key_t secrets[2] __ro_after_init;

void __init pmctl_account_init(void)
{
	get_random_bytes(secrets, sizeof(secrets));
}

/* Keys are not kept: with 128 bits under a secret, nobody can find or meet a collision. */
static struct pmctl_digest digest_of(kuid_t uid, const void *key, size_t size)
{
	struct pmctl_digest digest;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(secrets); i++)
		digest.words[i] = siphash_2u64(siphash(key, size, &secrets[i]), __kuid_val(uid),
					       &secrets[i]);
	return digest;
}

static size_t region_size(const struct pmctl_account *account)
{
	return sizeof(struct pmctl_region) +
	       account->domains.nr_counters * sizeof(struct pmctl_share_member);
}

/* Every account pays for its share groups, since it may be the last to keep them. */
static size_t groups_size(const struct pmctl_account *account)
{
	return account->domains.nr_counters * sizeof(struct pmctl_share_group);
}

static void destroy_region(const struct pmctl_account *account, struct pmctl_region *region)
{
	u32 i;

	for (i = 0; i < account->domains.nr_counters; i++)
		pmctl_share_member_destroy(&region->members[i]);
	pmctl_quota_refund(account->domains.uid, PMCTL_QUOTA_BYTES, groups_size(account));
	pmctl_quota_free(account->domains.uid, region, region_size(account));
}

static int init_members(const struct pmctl_account *account, struct pmctl_region *region)
{
	int err = 0;
	u32 i;

	for (i = 0; i < account->domains.nr_counters && !err; i++) {
		const struct pmctl_counter *counter = &account->domains.counters[i];

		if (counter->ref.hw && counter->member == i)
			err = pmctl_share_member_init(&region->members[i], counter->ref.hw,
						      &region->keyed.digest);
	}
	return err;
}

static int add_region(struct pmctl_account *account, const struct pmctl_digest *digest)
{
	kuid_t uid = account->domains.uid;
	struct pmctl_region *region;
	int result;

	region = pmctl_quota_alloc(uid, region_size(account));
	if (IS_ERR(region))
		return PTR_ERR(region);
	result = pmctl_quota_charge(uid, PMCTL_QUOTA_BYTES, groups_size(account));
	if (result) {
		pmctl_quota_free(uid, region, region_size(account));
		return result;
	}

	region->keyed.digest = *digest;
	result = init_members(account, region);
	if (!result)
		result = idr_alloc(&account->by_handle, region, 1, PMCTL_MAX_KEYS + 1,
				   GFP_KERNEL_ACCOUNT);
	if (result < 0) {
		destroy_region(account, region);
		return result == -ENOSPC ? -EDQUOT : result;
	}
	region->handle = result;
	pmctl_keyed_add(&account->by_key, &region->keyed);
	return result;
}

/* Returns the handle, or a negative errno. */
int pmctl_account_join(struct pmctl_account *account, const void *key, size_t size)
{
	struct pmctl_digest digest = digest_of(account->domains.uid, key, size);
	struct pmctl_keyed *known;
	int result;

	mutex_lock(&account->join_lock);
	known = pmctl_keyed_find(&account->by_key, &digest);
	if (known)
		result = container_of(known, struct pmctl_region, keyed)->handle;
	else
		result = add_region(account, &digest);
	mutex_unlock(&account->join_lock);
	return result;
}

static void destroy(struct pmctl_account *account)
{
	struct pmctl_region *region;
	int handle;

	idr_for_each_entry(&account->by_handle, region, handle) {
		destroy_region(account, region);
		cond_resched();
	}
	idr_destroy(&account->by_handle);
	pmctl_counter_list_close(&account->domains);
	mutex_destroy(&account->join_lock);
	kfree(account);
}

static struct pmctl_account *find(u64 id)
{
	struct pmctl_account *account;

	hash_for_each_possible(accounts, account, node, id) {
		if (account->id == id)
			return account;
	}
	return NULL;
}

struct pmctl_account *pmctl_account_create(const struct pmctl_request *request)
{
	struct pmctl_account *account = kzalloc(sizeof(*account), GFP_KERNEL_ACCOUNT);
	int err;

	if (!account)
		return ERR_PTR(-ENOMEM);
	kref_init(&account->references);
	mutex_init(&account->join_lock);
	account->by_key = RB_ROOT;
	idr_init(&account->by_handle);

	err = pmctl_counter_list_open(&account->domains, request, PMCTL_DOMAIN_COUNTERS);
	if (err) {
		destroy(account);
		return ERR_PTR(err);
	}

	mutex_lock(&accounts_lock);
	do {
		account->id = get_random_u64();
	} while (!account->id || find(account->id));
	hash_add(accounts, &account->node, account->id);
	mutex_unlock(&accounts_lock);
	return account;
}

/* Another user's account looks like none at all. */
struct pmctl_account *pmctl_account_get(kuid_t uid, u64 id)
{
	struct pmctl_account *account;

	mutex_lock(&accounts_lock);
	account = find(id);
	if (!account || !uid_eq(account->domains.uid, uid) ||
	    !kref_get_unless_zero(&account->references))
		account = ERR_PTR(-ENOENT);
	mutex_unlock(&accounts_lock);
	return account;
}

static void release(struct kref *references)
{
	struct pmctl_account *account = container_of(references, struct pmctl_account, references);

	mutex_lock(&accounts_lock);
	hash_del(&account->node);
	mutex_unlock(&accounts_lock);
	destroy(account);
}

void pmctl_account_put(struct pmctl_account *account)
{
	kref_put(&account->references, release);
}
