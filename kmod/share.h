/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_SHARE_H
#define PMCTL_SHARE_H

#include <linux/math64.h>

#include "copy.h"

/* Stands for a user and a key. */
struct pmctl_digest {
	u64 words[2];
};

/* An entry of a tree that is ordered by digest. */
struct pmctl_keyed {
	struct rb_node node;
	struct pmctl_digest digest;
};

/* The gap is shared rather than the running time, so that rounding cannot make one appear. */
struct pmctl_amounts {
	u64 counts;
	u64 time;
	u64 gap;
};

/* What the accounts that joined one key split of one hardware counter. */
struct pmctl_share_group {
	struct pmctl_keyed keyed;
	struct pmctl_hw_counter *hw;
	u32 nr_members;
	u32 nr_inside;
	/* The counter's total when the share group was last settled. */
	struct pmctl_amounts settled;
	/* What a member would have earned by being inside whenever any was. */
	struct pmctl_amounts sum;
	/* The remainder of the last division. */
	struct pmctl_amounts carry;
};

/* One account's part in a group. While it is inside, @share and @view lack the group's sums. */
struct pmctl_share_member {
	struct pmctl_share_group *group;
	struct pmctl_amounts share;
	struct pmctl_amounts view;
	u32 depth; /* descriptors inside */
	u32 leaving; /* descriptors that have yet to finish leaving */
	u32 flags; /* PMCTL_IOC_EARNING_* */
};

struct pmctl_keyed *pmctl_keyed_find(const struct rb_root *tree, const struct pmctl_digest *digest);
void pmctl_keyed_add(struct rb_root *tree, struct pmctl_keyed *keyed);

int pmctl_share_member_init(struct pmctl_share_member *member, struct pmctl_hw_counter *hw,
			    const struct pmctl_digest *digest);
void pmctl_share_member_destroy(struct pmctl_share_member *member);

/* These follow a try that failed, once the caller has read the counter. */
void pmctl_share_member_finish_enter(struct pmctl_share_member *member);
void pmctl_share_member_finish_leave(struct pmctl_share_member *member);

struct pmctl_ioc_earning pmctl_share_member_earning(struct pmctl_share_member *member);

static inline bool pmctl_share_member_is_inside(const struct pmctl_share_member *member)
{
	return READ_ONCE(member->flags) & PMCTL_IOC_EARNING_INSIDE;
}

/* The steps of the 1/n rule. They are inline because every marker takes them. */

static __always_inline struct pmctl_amounts pmctl_plus(struct pmctl_amounts a,
						       struct pmctl_amounts b)
{
	return (struct pmctl_amounts){ a.counts + b.counts, a.time + b.time, a.gap + b.gap };
}

static __always_inline struct pmctl_amounts pmctl_minus(struct pmctl_amounts a,
							struct pmctl_amounts b)
{
	return (struct pmctl_amounts){ a.counts - b.counts, a.time - b.time, a.gap - b.gap };
}

/* Splits what the counter has gained since the last time among the members that are inside. */
static __always_inline void pmctl_share_group_settle(struct pmctl_share_group *group)
{
	const struct pmctl_ioc_tally *total = &group->hw->total;
	struct pmctl_amounts now = { total->value, total->enabled,
				     total->enabled - total->running };
	u64 n = group->nr_inside;

	if (n) {
		struct pmctl_amounts pot = pmctl_plus(group->carry,
						      pmctl_minus(now, group->settled));
		struct pmctl_amounts each = {
			div64_u64_rem(pot.counts, n, &group->carry.counts),
			div64_u64_rem(pot.time, n, &group->carry.time),
			div64_u64_rem(pot.gap, n, &group->carry.gap),
		};

		group->sum = pmctl_plus(group->sum, each);
	}
	group->settled = now;
}

static __always_inline void pmctl_share_member_step_in(struct pmctl_share_member *member)
{
	struct pmctl_share_group *group = member->group;

	member->depth++;
	if (pmctl_share_member_is_inside(member))
		return;
	pmctl_share_group_settle(group);
	group->nr_inside++;
	member->share = pmctl_minus(member->share, group->sum);
	member->view = pmctl_minus(member->view, group->settled);
	WRITE_ONCE(member->flags,
		   member->flags | PMCTL_IOC_EARNING_INSIDE | PMCTL_IOC_EARNING_ENTERED);
}

/*
 * Others may have come and gone since the caller's reading. The member stays inside until the last
 * of them has read too, or their spans would be cut off.
 */
static __always_inline void pmctl_share_member_step_out(struct pmctl_share_member *member)
{
	struct pmctl_share_group *group = member->group;

	if (member->depth || member->leaving)
		return;
	pmctl_share_group_settle(group);
	group->nr_inside--;
	member->share = pmctl_plus(member->share, group->sum);
	member->view = pmctl_plus(member->view, group->settled);
	WRITE_ONCE(member->flags, member->flags & ~PMCTL_IOC_EARNING_INSIDE);
}

/*
 * A try succeeds if it needs no reading of the hardware counter, or if this CPU can take one.
 * Otherwise the caller must read the counter and then finish. Interrupts must be off, and @clock
 * is local_clock().
 */
static __always_inline bool pmctl_share_member_try_enter(struct pmctl_share_member *member,
							 struct pmctl_copies *copies, u64 clock)
{
	struct pmctl_hw_counter *hw = member->group->hw;
	bool done;

	raw_spin_lock(&hw->lock);
	done = pmctl_share_member_is_inside(member) || pmctl_hw_counter_peek(hw, clock) ||
	       pmctl_copies_peek(copies, hw, clock);
	if (done)
		pmctl_share_member_step_in(member);
	raw_spin_unlock(&hw->lock);
	return done;
}

static __always_inline bool pmctl_share_member_try_leave(struct pmctl_share_member *member,
							 struct pmctl_copies *copies, u64 clock,
							 u32 flags)
{
	struct pmctl_hw_counter *hw = member->group->hw;
	bool done;

	raw_spin_lock(&hw->lock);
	WRITE_ONCE(member->flags, member->flags | flags);
	done = --member->depth || pmctl_hw_counter_peek(hw, clock) ||
	       pmctl_copies_peek(copies, hw, clock);
	if (done)
		pmctl_share_member_step_out(member);
	else
		member->leaving++;
	raw_spin_unlock(&hw->lock);
	return done;
}

#endif /* PMCTL_SHARE_H */
