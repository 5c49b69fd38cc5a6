// SPDX-License-Identifier: GPL-2.0-only
/* A set: what one descriptor holds, and the spans that it is inside of. */

#include <linux/mm.h>
#include <linux/sched/clock.h>
#include <linux/slab.h>
#include <linux/string.h>
#include <linux/uaccess.h>

#include "quota.h"
#include "set.h"
#include "thread.h"

#define KNOWN_FLAGS                                                              \
	(PMCTL_COUNTER_USER | PMCTL_COUNTER_KERNEL | PMCTL_COUNTER_DESCENDANTS | \
	 PMCTL_COUNTER_ROTATE | PMCTL_COUNTER_ON_CPU | PMCTL_COUNTER_DETAILS)

/* Spans: a descriptor's time between ENTER and LEAVE. The threads of an account share no lock. */

struct span {
	struct hlist_node node;
	struct pmctl_region *region;
	u64 depth;
	u32 handle;
	/* Where ENTER was called, which decides the counters that it entered. */
	unsigned int cpu;
	/* The moves of the set's route by then; U64_MAX if that is not the caller's. */
	u64 nr_moves;
};

static struct span *find_span(struct pmctl_set *set, u32 handle)
{
	struct span *span;

	hash_for_each_possible(set->open_spans, span, node, handle) {
		if (span->handle == handle)
			return span;
	}
	return NULL;
}

/* A loop enters what it has just left, and that span is the first spare one. */
static struct pmctl_region *find_region(struct pmctl_set *set, u32 handle)
{
	const struct span *last = hlist_entry_safe(set->spare_spans.first, struct span, node);

	if (last && last->handle == handle)
		return last->region;
	return pmctl_account_region(set->account, handle);
}

/* Spans are recycled, so memory follows the deepest nesting and not the number of calls. */
static struct span *take_span(struct pmctl_set *set)
{
	struct span *span = hlist_entry_safe(set->spare_spans.first, struct span, node);

	if (unlikely(!span))
		return pmctl_quota_alloc(set->threads.uid, sizeof(*span));
	hlist_del(&span->node);
	return span;
}

static bool covers(const struct pmctl_counter *counter, unsigned int cpu)
{
	return cpumask_test_cpu(cpu, counter->enter_cpus) && counter->ref.hw;
}

/* For the counters that this CPU could not read, which are in the batch. */
static noinline void finish(struct pmctl_set *set, void (*step)(struct pmctl_share_member *))
{
	unsigned int i;

	pmctl_copies_read_batch(&set->copies, &set->batch);
	for (i = 0; i < set->batch.nr_entries; i++)
		step(set->batch.entries[i].data);
}

/* Returns the first counter that the span covers, or @end. Interrupts need not be off for this. */
static __always_inline const struct pmctl_counter *first_covered(const struct pmctl_set *set,
								 const struct span *span,
								 const struct pmctl_counter **end)
{
	const struct pmctl_counter *counter = set->account->domains.counters;

	*end = counter + set->account->domains.nr_counters;
	while (counter != *end && !covers(counter, span->cpu))
		counter++;
	return counter;
}

static __always_inline void enter_counters(struct pmctl_set *set, const struct span *span)
{
	const struct pmctl_counter *end, *counter = first_covered(set, span, &end);
	u64 clock;

	if (counter == end)
		return;
	pmctl_batch_clear(&set->batch);
	local_irq_disable();
	clock = local_clock();
	for (; counter != end; counter++) {
		struct pmctl_share_member *member = &span->region->members[counter->member];

		if (covers(counter, span->cpu) &&
		    !pmctl_share_member_try_enter(member, &set->copies, clock))
			pmctl_batch_add(&set->batch, counter->ref.hw, member);
	}
	local_irq_enable();
	if (set->batch.nr_entries)
		finish(set, pmctl_share_member_finish_enter);
}

static noinline bool has_strayed(const struct pmctl_set *set, const struct span *span,
				 const struct pmctl_counter *counter, unsigned int cpu)
{
	return !covers(counter, cpu) ||
	       (set->route && pmctl_route_left(set->route, span->nr_moves, counter->enter_cpus));
}

/* @cpu is where LEAVE was called, and @flags are PMCTL_IOC_EARNING_* to set. */
static __always_inline void leave_counters(struct pmctl_set *set, const struct span *span,
					   unsigned int cpu, u32 flags)
{
	const struct pmctl_counter *end, *counter = first_covered(set, span, &end);
	bool moved = cpu != span->cpu ||
		     (set->route && READ_ONCE(set->route->nr_moves) > span->nr_moves);
	u64 clock;

	if (counter == end)
		return;
	pmctl_batch_clear(&set->batch);
	local_irq_disable();
	clock = local_clock();
	for (; counter != end; counter++) {
		struct pmctl_share_member *member = &span->region->members[counter->member];
		u32 its_flags = flags;

		if (!covers(counter, span->cpu))
			continue;
		if (unlikely(moved) && has_strayed(set, span, counter, cpu))
			its_flags |= PMCTL_IOC_EARNING_MOVED;
		if (!pmctl_share_member_try_leave(member, &set->copies, clock, its_flags))
			pmctl_batch_add(&set->batch, counter->ref.hw, member);
	}
	local_irq_enable();
	if (set->batch.nr_entries)
		finish(set, pmctl_share_member_finish_leave);
}

static __always_inline int enter(struct pmctl_set *set, u32 handle)
{
	struct span *span = find_span(set, handle);
	struct pmctl_region *region;

	if (span) {
		span->depth++;
		return 0;
	}
	region = find_region(set, handle);
	if (!region)
		return -ENOENT;
	if (unlikely(!set->route && set->account->domains.has_enter_cpus)) {
		struct pmctl_route *route = pmctl_route_create(set->threads.uid);

		if (IS_ERR(route))
			return PTR_ERR(route);
		set->route = route;
	}
	span = take_span(set);
	if (IS_ERR(span))
		return PTR_ERR(span);

	span->region = region;
	span->depth = 1;
	span->handle = handle;
	span->nr_moves = U64_MAX;
	if (set->route && set->route->event->hw.target == current)
		span->nr_moves = READ_ONCE(set->route->nr_moves);
	/* Read second, so that a move in between is on the route. */
	barrier();
	span->cpu = raw_smp_processor_id();
	hash_add(set->open_spans, &span->node, handle);
	enter_counters(set, span);
	return 0;
}

static __always_inline int leave(struct pmctl_set *set, u32 handle)
{
	struct span *span = find_span(set, handle);

	if (!span)
		return pmctl_account_region(set->account, handle) ? -EALREADY : -ENOENT;
	if (--span->depth)
		return 0;
	leave_counters(set, span, raw_smp_processor_id(), 0);
	hlist_del(&span->node);
	hlist_add_head(&span->node, &set->spare_spans);
	return 0;
}

/* Only threads that share a descriptor ever wait, and a trylock is the shorter way in. */
static __always_inline void lock_set(struct pmctl_set *set)
{
	if (unlikely(!mutex_trylock(&set->lock)))
		mutex_lock(&set->lock);
}

int pmctl_span_enter(struct pmctl_set *set, u32 handle)
{
	int err;

	lock_set(set);
	err = enter(set, handle);
	mutex_unlock(&set->lock);
	return err;
}

int pmctl_span_leave(struct pmctl_set *set, u32 handle)
{
	int err;

	lock_set(set);
	err = leave(set, handle);
	mutex_unlock(&set->lock);
	return err;
}

/* For a set that nobody else can reach any more. */
static void abandon_spans(struct pmctl_set *set)
{
	struct hlist_node *next;
	unsigned int bucket;
	struct span *span;

	hash_for_each_safe(set->open_spans, bucket, next, span, node) {
		leave_counters(set, span, span->cpu, PMCTL_IOC_EARNING_ABANDONED);
		pmctl_quota_free(set->threads.uid, span, sizeof(*span));
		cond_resched();
	}
	hlist_for_each_entry_safe(span, next, &set->spare_spans, node)
		pmctl_quota_free(set->threads.uid, span, sizeof(*span));
}

/* Opening, reading and closing */

static bool is_well_formed(const struct pmctl_ioc_counter *entry)
{
	if (!entry->pmu[0] || !memchr(entry->pmu, 0, sizeof(entry->pmu)))
		return false;
	if (entry->reserved || entry->flags & ~KNOWN_FLAGS)
		return false;
	if (!entry->enter_cpus != !entry->enter_cpus_size)
		return false;
	if (entry->flags & PMCTL_COUNTER_ON_CPU)
		return entry->cpu >= 0 && !entry->enter_cpus &&
		       entry->flags & (PMCTL_COUNTER_ROTATE | PMCTL_COUNTER_DESCENDANTS);
	if (entry->cpu == PMCTL_COUNTER_THREAD)
		return !entry->enter_cpus;
	return entry->cpu >= 0 && !(entry->flags & PMCTL_COUNTER_DESCENDANTS);
}

static int check_request(struct pmctl_request *request, bool attaches)
{
	u32 i;

	for (i = 0; i < request->nr_entries; i++) {
		if (!is_well_formed(&request->entries[i]))
			return -EINVAL;
		request->nr_threads += pmctl_entry_is_thread(&request->entries[i]);
	}
	return attaches && request->nr_threads < request->nr_entries ? -EINVAL : 0;
}

/* Reads the account's counters: all of them, or those that it is inside of in @region. */
static void refresh(struct pmctl_set *set, const struct pmctl_region *region)
{
	const struct pmctl_counter_list *domains = &set->account->domains;
	u32 i;

	mutex_lock(&set->lock);
	pmctl_batch_clear(&set->batch);
	for (i = 0; i < domains->nr_counters; i++) {
		const struct pmctl_counter *counter = &domains->counters[i];

		if (counter->ref.hw && counter->member == i &&
		    (!region || pmctl_share_member_is_inside(&region->members[i])))
			pmctl_batch_add(&set->batch, counter->ref.hw, NULL);
	}
	pmctl_batch_read(&set->batch);
	mutex_unlock(&set->lock);
}

/* What a hardware counter counted before is its other holders' business. */
static void start_from_zero(struct pmctl_set *set)
{
	const struct pmctl_counter_list *domains = &set->account->domains;
	u32 i;

	refresh(set, NULL);
	for (i = 0; i < domains->nr_counters; i++) {
		struct pmctl_counter *counter = &domains->counters[i];

		if (!counter->ref.hw)
			continue;
		counter->base_steps_back = READ_ONCE(counter->ref.hw->nr_steps_back);
		pmctl_hw_counter_total(counter->ref.hw, &counter->base);
	}
}

/* The PMCTL_IOC_STATUS_* bits. */
static u32 details_of(const struct pmctl_counter *counter)
{
	const struct pmctl_hw_counter *hw = counter->ref.hw;

	if (!counter->wants_details)
		return 0;
	if (counter->refusal)
		return PMCTL_IOC_STATUS_REFUSED;
	if (hw && READ_ONCE(hw->nr_steps_back) != counter->base_steps_back)
		return PMCTL_IOC_STATUS_STEPPED_BACK;
	return 0;
}

static struct pmctl_ioc_reading reading_of(const struct pmctl_counter *counter)
{
	struct pmctl_ioc_reading reading = {
		.scope = counter->domain.scope,
		.domain = counter->domain.id,
		.nanojoules = counter->nanojoules,
	};

	if (counter->ref.hw) {
		reading.status = pmctl_hw_counter_total(counter->ref.hw, &reading.tally);
		reading.tally.value -= counter->base.value;
		reading.tally.enabled -= counter->base.enabled;
		reading.tally.running -= counter->base.running;
	} else {
		reading.tally = pmctl_thread_read(counter);
		reading.status = pmctl_thread_status(counter);
	}
	reading.status |= details_of(counter);
	return reading;
}

static int copy_list(const struct pmctl_counter_list *list,
		     struct pmctl_ioc_reading __user *readings)
{
	u32 i;

	for (i = 0; i < list->nr_counters; i++) {
		struct pmctl_ioc_reading reading = reading_of(&list->counters[i]);

		if (copy_to_user(&readings[list->counters[i].position], &reading, sizeof(reading)))
			return -EFAULT;
	}
	return 0;
}

static int copy_readings(const struct pmctl_set *set, struct pmctl_ioc_reading __user *readings)
{
	int err = copy_list(&set->threads, readings);

	return err || !set->owns_account ? err : copy_list(&set->account->domains, readings);
}

int pmctl_set_read(struct pmctl_set *set, struct pmctl_ioc_reading __user *readings, u32 room)
{
	u32 nr_domains = set->owns_account ? set->account->domains.nr_counters : 0;

	if (room < set->threads.nr_counters + nr_domains)
		return -ENOSPC;
	if (nr_domains)
		refresh(set, NULL);
	return copy_readings(set, readings);
}

int pmctl_set_read_earnings(struct pmctl_set *set, u32 handle,
			    struct pmctl_ioc_earning __user *earnings, u32 room)
{
	struct pmctl_region *region = pmctl_account_region(set->account, handle);
	const struct pmctl_counter_list *domains = &set->account->domains;
	u32 i;

	if (!region)
		return -ENOENT;
	if (room < domains->nr_counters)
		return -ENOSPC;

	refresh(set, region);
	for (i = 0; i < domains->nr_counters; i++) {
		const struct pmctl_counter *counter = &domains->counters[i];
		struct pmctl_ioc_earning earning = { .status = counter->refusal };

		if (counter->ref.hw)
			earning = pmctl_share_member_earning(&region->members[counter->member]);
		earning.status |= details_of(counter);
		if (copy_to_user(&earnings[i], &earning, sizeof(earning)))
			return -EFAULT;
	}
	return 0;
}

static int fill(struct pmctl_set *set, const struct pmctl_request *request, u64 account)
{
	int err;

	pmctl_copies_init(&set->copies, request->uid);
	set->owns_account = !account;
	set->account = account ? pmctl_account_get(request->uid, account) :
				 pmctl_account_create(request);
	if (IS_ERR(set->account))
		return PTR_ERR(set->account);
	err = pmctl_batch_init(&set->batch, request->uid, set->account->domains.nr_counters);
	if (err)
		goto put_account;
	err = pmctl_counter_list_open(&set->threads, request, PMCTL_THREAD_COUNTERS);
	if (err)
		goto close_threads;
	if (set->owns_account)
		start_from_zero(set);
	return 0;

close_threads:
	pmctl_counter_list_close(&set->threads);
	pmctl_batch_destroy(&set->batch, request->uid);
put_account:
	pmctl_account_put(set->account);
	return err;
}

static struct pmctl_set *create(struct pmctl_request *request, u64 account)
{
	struct pmctl_set *set;
	int err;

	err = check_request(request, account);
	if (!err)
		err = pmctl_quota_charge(request->uid, PMCTL_QUOTA_SETS, 1);
	if (err)
		return ERR_PTR(err);

	set = kzalloc(sizeof(*set), GFP_KERNEL_ACCOUNT);
	if (set)
		mutex_init(&set->lock);
	err = set ? fill(set, request, account) : -ENOMEM;
	if (!err)
		return set;
	kfree(set);
	pmctl_quota_refund(request->uid, PMCTL_QUOTA_SETS, 1);
	return ERR_PTR(err);
}

struct pmctl_set *pmctl_set_open(const struct pmctl_ioc_open *open, kuid_t uid, bool privileged)
{
	struct pmctl_request request = {
		.nr_entries = open->nr_counters,
		.uid = uid,
		.privileged = privileged,
	};
	size_t size = open->nr_counters * sizeof(struct pmctl_ioc_counter);
	struct pmctl_set *set = ERR_PTR(-EFAULT);
	struct pmctl_ioc_counter *entries;

	if (open->nr_counters > PMCTL_MAX_COUNTERS)
		return ERR_PTR(-E2BIG);
	entries = pmctl_quota_alloc(uid, size);
	if (IS_ERR(entries))
		return ERR_CAST(entries);
	request.entries = entries;
	if (!copy_from_user(entries, u64_to_user_ptr(open->counters), size))
		set = create(&request, open->account);
	pmctl_quota_free(uid, entries, size);

	if (!IS_ERR(set) && open->readings && copy_readings(set, u64_to_user_ptr(open->readings))) {
		pmctl_set_close(set);
		return ERR_PTR(-EFAULT);
	}
	return set;
}

void pmctl_set_close(struct pmctl_set *set)
{
	kuid_t uid = set->threads.uid;

	pmctl_copies_close(&set->copies);
	abandon_spans(set);
	if (set->route)
		pmctl_route_destroy(set->route, uid);
	pmctl_counter_list_close(&set->threads);
	pmctl_batch_destroy(&set->batch, uid);
	pmctl_account_put(set->account);
	mutex_destroy(&set->lock);
	kfree(set);
	pmctl_quota_refund(uid, PMCTL_QUOTA_SETS, 1);
}
