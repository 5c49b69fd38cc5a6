// SPDX-License-Identifier: GPL-2.0-only
/*
 * The 1/n rule. A share group keeps one running sum of count / n, and a member earns what that sum
 * grows by while it is inside, so a step costs the same however many are inside. Remainders are
 * carried on; the last one out has n = 1 and gets what is left.
 *
 * Steps use the counter's latest total, whoever read it. That is never older than the caller's own
 * reading, and it keeps a group's history in order without a lock around the reading.
 */

#include <linux/slab.h>

#include "share.h"

/* Guards every counter's tree of share groups, and their @nr_members. */
static DEFINE_MUTEX(groups_lock);

static int compare(const struct pmctl_digest *digest, const struct rb_node *node)
{
	return memcmp(digest, &rb_entry(node, struct pmctl_keyed, node)->digest, sizeof(*digest));
}

struct pmctl_keyed *pmctl_keyed_find(const struct rb_root *tree, const struct pmctl_digest *digest)
{
	struct rb_node *node = tree->rb_node;

	while (node) {
		int order = compare(digest, node);

		if (!order)
			return rb_entry(node, struct pmctl_keyed, node);
		node = order < 0 ? node->rb_left : node->rb_right;
	}
	return NULL;
}

void pmctl_keyed_add(struct rb_root *tree, struct pmctl_keyed *keyed)
{
	struct rb_node **link = &tree->rb_node, *parent = NULL;

	while (*link) {
		parent = *link;
		link = compare(&keyed->digest, parent) < 0 ? &parent->rb_left : &parent->rb_right;
	}
	rb_link_node(&keyed->node, parent, link);
	rb_insert_color(&keyed->node, tree);
}

static struct pmctl_share_group *find_or_add_group(struct pmctl_hw_counter *hw,
						   const struct pmctl_digest *digest)
{
	struct pmctl_keyed *keyed = pmctl_keyed_find(&hw->share_groups, digest);
	struct pmctl_share_group *group;

	if (keyed)
		return container_of(keyed, struct pmctl_share_group, keyed);
	group = kzalloc(sizeof(*group), GFP_KERNEL_ACCOUNT);
	if (group) {
		group->keyed.digest = *digest;
		group->hw = hw;
		pmctl_keyed_add(&hw->share_groups, &group->keyed);
	}
	return group;
}

/* @member is zeroed. Its owner keeps a reference to @hw until the member is destroyed. */
int pmctl_share_member_init(struct pmctl_share_member *member, struct pmctl_hw_counter *hw,
			    const struct pmctl_digest *digest)
{
	mutex_lock(&groups_lock);
	member->group = find_or_add_group(hw, digest);
	if (member->group)
		member->group->nr_members++;
	mutex_unlock(&groups_lock);
	return member->group ? 0 : -ENOMEM;
}

void pmctl_share_member_destroy(struct pmctl_share_member *member)
{
	struct pmctl_share_group *group = member->group;

	if (!group)
		return;
	mutex_lock(&groups_lock);
	if (!--group->nr_members) {
		rb_erase(&group->keyed.node, &group->hw->share_groups);
		kfree(group);
	}
	mutex_unlock(&groups_lock);
}

void pmctl_share_member_finish_enter(struct pmctl_share_member *member)
{
	struct pmctl_hw_counter *hw = member->group->hw;

	raw_spin_lock_irq(&hw->lock);
	pmctl_share_member_step_in(member);
	raw_spin_unlock_irq(&hw->lock);
}

void pmctl_share_member_finish_leave(struct pmctl_share_member *member)
{
	struct pmctl_hw_counter *hw = member->group->hw;

	raw_spin_lock_irq(&hw->lock);
	member->leaving--;
	pmctl_share_member_step_out(member);
	raw_spin_unlock_irq(&hw->lock);
}

static struct pmctl_ioc_tally tally_of(struct pmctl_amounts amounts)
{
	return (struct pmctl_ioc_tally){
		.value = amounts.counts,
		.enabled = amounts.time,
		.running = amounts.time - min(amounts.gap, amounts.time),
	};
}

/* As of the last reading of the counter. */
struct pmctl_ioc_earning pmctl_share_member_earning(struct pmctl_share_member *member)
{
	struct pmctl_share_group *group = member->group;
	struct pmctl_ioc_earning earning;
	bool inside;

	raw_spin_lock_irq(&group->hw->lock);
	pmctl_share_group_settle(group);
	inside = pmctl_share_member_is_inside(member);
	earning = (struct pmctl_ioc_earning){
		.share = tally_of(inside ? pmctl_plus(member->share, group->sum) : member->share),
		.view = tally_of(inside ? pmctl_plus(member->view, group->settled) : member->view),
		.status = group->hw->status,
		.flags = member->flags,
	};
	raw_spin_unlock_irq(&group->hw->lock);
	return earning;
}
