// SPDX-License-Identifier: MIT
/*
 * Beginning and ending a span. The usual case takes no lock, allocates nothing and makes at most
 * one system call. Its instructions are counted by `make bench`: run that after any change.
 */
#include <pmctl/marker.h>

#include "marker/prepare.h"

#define CALIBRATION_ROUNDS 4
#define CALIBRATION_PAIRS 4

static __always_inline bool read_pages(const struct thread_counters *counters, struct count *counts)
{
	const struct task_counter *counter = counters->list, *end = counter + counters->count;

	do {
		uint64_t value;

		if (unlikely(!read_in_user_mode(counter->page, counter->unused_bits, &value)))
			return false;
		counts++->value = value;
	} while (++counter != end);
	return true;
}

/* Each start moves up as its count is added, so the general path can take over at any point. */
static __always_inline bool add_pages(const struct thread_counters *counters,
				      struct thread_region *region)
{
	const struct task_counter *counter = counters->list, *end = counter + counters->count;
	struct thread_accum *accum = region->totals->accums;
	struct count *start = region->start;

	do {
		uint64_t value;

		if (unlikely(!read_in_user_mode(counter->page, counter->unused_bits, &value) ||
			     value < start->value))
			return false;
		accum++->count.value += value - start->value;
		start++->value = value;
	} while (++counter != end);
	return true;
}

static __always_inline void open_span(struct marker_thread *thread, struct thread_region *region,
				      uint64_t now)
{
	store_relaxed(region->totals->since, now);
	region->depth = 1;
	store_relaxed(thread->open, thread->open + 1);
	occupancy_enter(region->occupancy, now);
}

static __attribute__((cold)) noinline void lose_count(const struct marker_thread *thread,
						      struct thread_region *region, uint32_t index)
{
	const struct task_counter *counter = &thread->counters.list[index];
	struct thread_accum *accum = &region->totals->accums[index];

	accum->lost++;
	accum->status = status_worst(PMCTL_STATUS_NOT_COUNTED, counter->status);
	if (region->start[index].value != COUNT_LOST && thread->now[index].value != COUNT_LOST)
		accum->notes |= NOTE(BACKWARDS);
	else
		accum->notes |= counter->status ? counter->notes : NOTE(MISSED_SPAN);
}

/* The module's fast path knows that thread->now holds no COUNT_LOST. */
static __always_inline void add_counts(const struct marker_thread *thread,
				       struct thread_region *region, bool may_be_lost)
{
	const struct count *now = thread->now, *end = now + thread->counters.count;
	const struct count *start = region->start;
	struct thread_accum *accum = region->totals->accums;

	for (; now != end; now++, start++, accum++) {
		const struct count gain = count_since(now, start);
		struct count sum = accum->count;

		if (unlikely(now->value < start->value ||
			     (may_be_lost && now->value == COUNT_LOST))) {
			lose_count(thread, region, (uint32_t)(now - thread->now));
			continue;
		}
		count_add(&sum, &gain);
		accum->count = sum;
	}
}

static void change_hold(struct marker_thread *thread, struct thread_region *region, bool hold)
{
	const struct caller_state caller = caller_save();
	const int err = hold ? shm_hold(thread->shm, region->totals, thread->shared_fds) :
			       shm_release(thread->shm, region->totals, thread->shared_fds);

	if (err == -EBADF)
		process_fetch_counters(thread->group_index,
				       shm_at(thread->shm, region->totals->around));
	caller_restore(caller);
}

/* Returns whether the module, if it has a part, entered or left. */
static bool read_counters(struct marker_thread *thread, struct thread_region *region, long command,
			  struct count *counts)
{
	const uint32_t handle = region->failed_to_enter ? 0 : region->handle;
	unsigned int trouble = counters_read(&thread->counters, command, handle, counts);

	if (unlikely(trouble & READ_CLOSED)) {
		const struct caller_state caller = caller_save();

		thread_reopen(thread);
		caller_restore(caller);
		trouble = counters_read(&thread->counters, command, handle, counts);
	}
	if (unlikely(thread->counters.recovered)) {
		thread->counters.recovered = false;
		thread_void_starts(thread);
	}
	if (unlikely(trouble & READ_NO_SHARE)) {
		struct shm_section *section = shm_at(thread->shm, region->totals->section);

		or_atomic(section->shared_notes, NOTE(MISSED_SPAN));
	}
	return !(trouble & READ_NO_SHARE);
}

static noinline int begin_general(struct marker_thread *thread, struct thread_region *region)
{
	const struct shm_group *group = thread->group;
	uint64_t now;

	if (group->sampled)
		change_hold(thread, region, true);
	now = ticks_now();
	region->failed_to_enter = !read_counters(thread, region, PMCTL_IOC_ENTER, region->start);
	open_span(thread, region, now);
	if (group->viewed || group->sampled)
		shm_occupy(thread->shm, region->totals, now, occupancy_enter);
	return 0;
}

/* Both ends take the time just before they read, so it spans as much as the counts do. */
static __always_inline int begin_prepared(struct marker_thread *thread,
					  struct thread_region *region)
{
	const struct thread_counters *counters = &thread->counters;
	const uint64_t now = ticks_now();

	if (counters->mode == READ_USER) {
		if (unlikely(!read_pages(counters, region->start)))
			return begin_general(thread, region);
	} else if (counters->mode != READ_MODULE ||
		   unlikely(counters_mark(counters, PMCTL_IOC_ENTER, region->handle,
					  region->start))) {
		return begin_general(thread, region);
	}
	open_span(thread, region, now);
	return 0;
}

static noinline int review(struct marker_thread *thread, struct thread_region *region)
{
	const struct caller_state caller = caller_save();

	review_span(thread, region);
	caller_restore(caller);
	return 0;
}

/* The span stays open until all else is written, so a thread that dies here is flagged. */
static __always_inline int close_span(struct marker_thread *thread, struct thread_region *region,
				      uint64_t now)
{
	struct thread_totals *totals = region->totals;
	const uint64_t ticks = totals->ticks + now - totals->since;

	occupancy_leave(region->occupancy, now);
	store_relaxed(totals->ticks, ticks);
	store_relaxed(totals->calls, totals->calls + 1);
	store_relaxed(totals->since, 0);
	store_relaxed(thread->open, thread->open - 1);
	if (unlikely(load_relaxed(*thread->cpu) != region->cpu || region->sampling ||
		     ticks >= region->sample_due))
		return review(thread, region);
	return 0;
}

static noinline int end_general(struct marker_thread *thread, struct thread_region *region,
				uint64_t now)
{
	const struct shm_group *group = thread->group;

	/* If the read voids the open spans, this one is among them. */
	region->depth = 1;
	read_counters(thread, region, PMCTL_IOC_LEAVE, thread->now);
	region->depth = 0;
	region->failed_to_enter = false;
	add_counts(thread, region, true);
	if (group->viewed || group->sampled)
		shm_occupy(thread->shm, region->totals, now, occupancy_leave);
	if (group->sampled)
		change_hold(thread, region, false);
	return close_span(thread, region, now);
}

static __always_inline int end_outermost(struct marker_thread *thread, struct thread_region *region)
{
	const struct thread_counters *counters = &thread->counters;
	const uint64_t now = ticks_now();

	if (counters->mode == READ_USER) {
		if (unlikely(!add_pages(counters, region)))
			return end_general(thread, region, now);
	} else if (counters->mode == READ_MODULE &&
		   likely(!counters_mark(counters, PMCTL_IOC_LEAVE, region->handle, thread->now))) {
		add_counts(thread, region, false);
	} else {
		return end_general(thread, region, now);
	}
	return close_span(thread, region, now);
}

static noinline uint64_t time_empty_spans(struct marker_thread *thread,
					  struct thread_region *region)
{
	const uint64_t start = ticks_now();

	for (uint32_t pair = 0; pair < CALIBRATION_PAIRS; pair++) {
		begin_prepared(thread, region);
		region->depth = 0;
		end_outermost(thread, region);
	}
	return ticks_now() - start;
}

/* One thread per group times empty spans, so that the report can tell which regions are short. */
static void calibrate(struct marker_thread *thread)
{
	struct shm_group *group = shm_group(thread->shm, thread->group_index);
	uint64_t best = UINT64_MAX;
	struct thread_region *region;

	if (load_relaxed(group->calibrating) ||
	    __atomic_exchange_n(&group->calibrating, true, __ATOMIC_RELAXED) ||
	    prepare_region(thread, "", &region) || prepare_totals(thread, region))
		return;
	region->sample_due = UINT64_MAX;
	for (uint32_t round = 0; round < CALIBRATION_ROUNDS; round++) {
		const uint64_t ticks = time_empty_spans(thread, region);

		best = ticks < best ? ticks : best;
	}
	region->cpu = CPU_STALE;
	store_relaxed(group->pair_ns, ticks_to_ns(best) / CALIBRATION_PAIRS);
}

static int get_ready(struct marker_thread **thread)
{
	int err = thread_get(thread);

	if (err || !*thread)
		return err;
	err = thread_adopt_group(*thread);
	if (!err && !(*thread)->open)
		calibrate(*thread);
	return err;
}

/* *region is NULL if the program is not being measured. */
static int get_region(const char *name, struct thread_region **region)
{
	struct marker_thread *thread;
	int err = get_ready(&thread);

	*region = NULL;
	if (err || !thread)
		return err;
	err = check_name(name);
	if (!err)
		err = prepare_region(thread, name, region);
	return err || (*region)->depth ? err : prepare_totals(thread, *region);
}

/* The region is not open: had it been, the fast path would have found it. */
static noinline int begin_slowly(const char *name)
{
	const struct caller_state caller = caller_save();
	struct thread_region *region;
	const int err = get_region(name, &region);

	if (!err && region)
		prepare_span(this_thread, region);
	caller_restore(caller);
	return err || !region ? err : begin_prepared(this_thread, region);
}

static noinline int end_unmatched(const char *name)
{
	const struct caller_state caller = caller_save();
	int err = 0;

	if (thread_shm()) {
		err = check_name(name);
		if (!err)
			err = process_refuse(REFUSED_UNMATCHED, -ENOENT);
	}
	caller_restore(caller);
	return err;
}

static noinline int begin_measured(const char *name)
{
	struct marker_thread *thread = this_thread;
	struct thread_region *region;

	if (unlikely(!thread || !name))
		return begin_slowly(name);
	region = region_table_find(&thread->regions, name);
	if (unlikely(!region))
		return begin_slowly(name);
	if (unlikely(region->depth)) {
		region->depth++;
		return 0;
	}
	if (unlikely(region->cpu != load_relaxed(*thread->cpu) ||
		     region->switches != load_relaxed(thread->shm->switches)))
		return begin_slowly(name);
	return begin_prepared(thread, region);
}

static noinline int end_measured(const char *name)
{
	struct marker_thread *thread = this_thread;
	struct thread_region *region;

	if (unlikely(!thread || !name))
		return end_unmatched(name);
	region = region_table_find(&thread->regions, name);
	if (unlikely(!region || !region->depth))
		return end_unmatched(name);
	if (unlikely(--region->depth))
		return 0;
	return end_outermost(thread, region);
}

int pmctl_region_begin(const char *name)
{
	return load_relaxed(marker_off) ? 0 : begin_measured(name);
}

int pmctl_region_end(const char *name)
{
	return load_relaxed(marker_off) ? 0 : end_measured(name);
}

int pmctl_region_register(const char *name)
{
	const struct caller_state caller = caller_save();
	struct thread_region *region;
	const int err = get_region(name, &region);

	if (region && !region->depth)
		region->cpu = CPU_STALE;
	caller_restore(caller);
	return err;
}

int pmctl_marker_init(void)
{
	const struct caller_state caller = caller_save();
	struct marker_thread *thread;
	const int err = get_ready(&thread);

	caller_restore(caller);
	return err ? err : !!thread;
}
