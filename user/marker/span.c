// SPDX-License-Identifier: MIT
/*
 * Beginning and ending a span. The usual case takes no lock, allocates nothing and makes at most
 * one system call. Its instructions are counted by `make bench`: run that after any change.
 */
#include <pmctl/marker.h>

#include "marker/prepare.h"

#define CALIBRATION_ROUNDS 4
#define CALIBRATION_PAIRS 4

#define ALL_ADDED UINT32_MAX
#define WHOLE_PART (UINT64_C(1) << 32)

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
			     task_count_fell(start->value, value)))
			return false;
		accum++->count.value += value - start->value;
		start++->value = value;
	} while (++counter != end);
	return true;
}

/* The counters are one perf group, so they have the same times. */
static __always_inline bool read_timed_pages(const struct thread_counters *counters,
					     struct count *counts)
{
	const struct task_counter *counter = counters->list, *end = counter + counters->count;
	struct count count;

	times_in_user_mode(counter->page, &count.enabled, &count.running);
	do {
		if (unlikely(!read_in_user_mode(counter->page, counter->unused_bits, &count.value)))
			return false;
		*counts++ = count;
	} while (++counter != end);
	return true;
}

static noinline void tell_collector(const struct marker_thread *thread,
				    const struct thread_region *region)
{
	const struct caller_state caller = caller_save();
	struct shm_section *section = shm_at(thread->shm, region->totals->section);
	const struct channel_request request = {
		.kind = REQUEST_SYNC,
		.section = region->totals->section,
		.region = shm_offset(thread->shm, region->entry),
	};

	if (process_tell(request))
		or_atomic(section->shared_notes, NOTE(MISSED_SPAN));
	caller_restore(caller);
}

/* For the first thread in, where the other ranks or the collector need to know. */
static noinline int announce_entry(struct marker_thread *thread, struct thread_region *region)
{
	rank_stay_enter(thread->access.ranks,
			&occupancy_stay(thread->shm, region->occupancy)->rank);
	if (unlikely(thread->shm->whole_process))
		tell_collector(thread, region);
	return 0;
}

static __always_inline int open_span(struct marker_thread *thread, struct thread_region *region,
				     uint64_t now)
{
	struct occupancy *occupancy = region->occupancy;

	store_relaxed(region->totals->since, now);
	region->depth = 1;
	store_relaxed(thread->open, thread->open + 1);
	if (occupancy_enter(occupancy, now) && unlikely(occupancy->stay))
		return announce_entry(thread, region);
	return 0;
}

static __attribute__((cold)) noinline void lose_count(const struct marker_thread *thread,
						      struct thread_region *region, uint32_t index)
{
	const struct task_counter *counter = &thread->counters.list[index];
	uint64_t notes = NOTE(MISSED_SPAN);

	if (region->start[index].value != COUNT_LOST && thread->now[index].value != COUNT_LOST)
		notes = NOTE(BACKWARDS);
	else if (counter->status)
		notes = counter->notes;
	thread_accum_lose(&region->totals->accums[index], counter->status, notes);
}

/* Adds what was counted up to thread->now, from the first counter on. Returns where it failed. */
static __always_inline uint32_t add_counts(const struct marker_thread *thread,
					   struct thread_region *region, uint32_t first,
					   bool may_be_lost)
{
	const struct count *now = thread->now + first, *end = thread->now + thread->counters.count;
	const struct count *start = region->start + first;
	struct thread_accum *accum = region->totals->accums + first;

	for (; now != end; now++, start++, accum++) {
		const struct count gain = count_since(now, start);
		struct count sum = accum->count;

		if (unlikely(task_count_fell(start->value, now->value) ||
			     (may_be_lost && now->value == COUNT_LOST)))
			return (uint32_t)(now - thread->now);
		count_add(&sum, &gain);
		accum->count = sum;
	}
	return ALL_ADDED;
}

static __always_inline void add_or_lose_counts(const struct marker_thread *thread,
					       struct thread_region *region, uint32_t first)
{
	while ((first = add_counts(thread, region, first, true)) != ALL_ADDED)
		lose_count(thread, region, first++);
}

/*
 * Among ranks, a view is worth the part of the span's time that this rank has earned. Returns that
 * in units of 2^-32. Being alone gives exactly the whole.
 */
static __always_inline uint64_t earned_part(const struct thread_region *region, uint64_t now)
{
	const uint64_t reading = rank_clock_reading(load_relaxed(region->clock->state), now);
	const int64_t earned = (int64_t)(reading - region->clock_start) >> RANK_COUNT_BITS;
	const uint64_t ticks = now - region->totals->since;

	if (earned >= (int64_t)ticks)
		return WHOLE_PART;
	return earned > 0 ? (uint64_t)((double)earned / (double)ticks * (double)WHOLE_PART) : 0;
}

static __always_inline uint64_t part_of(uint64_t count, uint64_t part)
{
	return (uint64_t)(((__uint128_t)count * part + WHOLE_PART / 2) / WHOLE_PART);
}

/* It does so for every counter, but only the sums of views are ever looked at. */
static void add_earned(const struct marker_thread *thread, const struct thread_region *region,
		       uint64_t now)
{
	uint64_t *sums = shm_at(thread->shm, region->totals->earned);
	const uint64_t part = earned_part(region, now);

	for (uint32_t i = 0; i < thread->counters.count; i++) {
		const uint64_t start = region->start[i].value, end = thread->now[i].value;

		if (!task_count_fell(start, end) && end != COUNT_LOST)
			sums[i] += part_of(end - start, part);
	}
}

/* What add_pages() does, and also for the times and for what was earned. */
static __always_inline bool add_timed_pages(const struct marker_thread *thread,
					    struct thread_region *region, uint64_t now)
{
	const struct task_counter *counter = thread->counters.list;
	const struct task_counter *end = counter + thread->counters.count;
	uint64_t *sum = shm_at(thread->shm, region->totals->earned);
	const bool among_ranks = region->clock;
	const uint64_t part = among_ranks ? earned_part(region, now) : 0;
	struct thread_accum *accum = region->totals->accums;
	struct count *start = region->start, count;

	times_in_user_mode(counter->page, &count.enabled, &count.running);
	do {
		struct count gain;

		if (unlikely(
			    !read_in_user_mode(counter->page, counter->unused_bits, &count.value) ||
			    task_count_fell(start->value, count.value)))
			return false;
		gain = count_since(&count, start);
		count_add(&accum++->count, &gain);
		*start++ = count;
		if (among_ranks)
			*sum++ += part_of(gain.value, part);
	} while (++counter != end);
	return true;
}

static __always_inline void enter_domains(struct marker_thread *thread,
					  struct thread_region *region, uint64_t now)
{
	if (region->sole_domain)
		occupancy_change(&thread->access, region->sole_domain, now, true);
	else
		domains_enter(&thread->access, region->totals, now);
	if (region->clock)
		region->clock_start = rank_clock_reading(load_relaxed(region->clock->state), now);
}

static __always_inline void leave_domains(struct marker_thread *thread,
					  struct thread_region *region, uint64_t now)
{
	if (region->sole_domain)
		occupancy_change(&thread->access, region->sole_domain, now, false);
	else
		domains_leave(&thread->access, region->totals, now);
}

static void change_hold(struct marker_thread *thread, struct thread_region *region, bool hold)
{
	const struct caller_state caller = caller_save();

	if (hold)
		domains_hold(&thread->access, region->totals);
	else
		domains_release(&thread->access, region->totals);
	caller_restore(caller);
}

static noinline void reopen(struct marker_thread *thread)
{
	const struct caller_state caller = caller_save();

	thread_reopen(thread);
	caller_restore(caller);
}

/* A read() on a number that is now the program's would take its data, and call it a count. */
static __always_inline void check_descriptors(struct marker_thread *thread,
					      struct thread_region *region, uint64_t now)
{
	if (unlikely(now >= thread->check_due ||
		     thread->checked_domains != region->totals->around)) {
		const struct caller_state caller = caller_save();

		prepare_descriptors(thread, region);
		caller_restore(caller);
	}
	if (unlikely(watch_tripped(&thread->counters.watch)))
		reopen(thread);
}

/* Returns whether the module, if it has a part, entered or left. */
static bool read_counters(struct marker_thread *thread, struct thread_region *region, long command,
			  uint64_t now, struct count *counts)
{
	const uint32_t handle = region->failed_to_enter ? 0 : region->enter.handle;
	unsigned int trouble = counters_read(&thread->counters, command, handle, now, counts);

	if (unlikely(trouble & READ_REOPEN)) {
		reopen(thread);
		trouble = counters_read(&thread->counters, command, handle, now, counts);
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

static noinline int begin_general(struct marker_thread *thread, struct thread_region *region,
				  uint64_t now)
{
	const struct shm_group *group = thread->group;

	check_descriptors(thread, region, now);
	if (group->sampled)
		change_hold(thread, region, true);
	now = ticks_now();
	region->failed_to_enter = !read_counters(thread, region, PMCTL_IOC_ENTER, now,
						 region->start);
	open_span(thread, region, now);
	if (shm_group_keeps_domains(group))
		enter_domains(thread, region, now);
	return 0;
}

static noinline int begin_timed(struct marker_thread *thread, struct thread_region *region,
				uint64_t now)
{
	if (unlikely(!read_timed_pages(&thread->counters, region->start)))
		return begin_general(thread, region, now);
	open_span(thread, region, now);
	if (thread->group->viewed)
		enter_domains(thread, region, now);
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
			return begin_general(thread, region, now);
	} else if (counters->mode == READ_MODULE) {
		if (unlikely(counters_mark(counters, PMCTL_IOC_ENTER, &region->enter)))
			return begin_general(thread, region, now);
	} else if (counters->mode == READ_USER_TIMED) {
		return begin_timed(thread, region, now);
	} else {
		return begin_general(thread, region, now);
	}
	return open_span(thread, region, now);
}

static noinline int review(struct marker_thread *thread, struct thread_region *region)
{
	const struct caller_state caller = caller_save();

	review_span(thread, region);
	caller_restore(caller);
	return 0;
}

static __always_inline int review_if_due(struct marker_thread *thread, struct thread_region *region,
					 uint64_t ticks)
{
	if (unlikely(load_relaxed(*thread->epoch) != region->epoch || ticks >= region->review_due))
		return review(thread, region);
	return 0;
}

/* For the last thread out. */
static noinline int announce_exit(struct marker_thread *thread, struct thread_region *region)
{
	rank_stay_leave(thread->access.ranks,
			&occupancy_stay(thread->shm, region->occupancy)->rank);
	if (unlikely(thread->shm->whole_process))
		tell_collector(thread, region);
	return review_if_due(thread, region, region->totals->ticks);
}

/* The span stays open until all else is written, so a thread that dies here is flagged. */
static __always_inline int close_span(struct marker_thread *thread, struct thread_region *region,
				      uint64_t now)
{
	struct occupancy *occupancy = region->occupancy;
	struct thread_totals *totals = region->totals;
	const uint64_t ticks = totals->ticks + now - totals->since;
	const bool announce = occupancy_leave(occupancy, now) && unlikely(occupancy->stay);

	store_relaxed(totals->ticks, ticks);
	store_relaxed(totals->calls, totals->calls + 1);
	store_relaxed(totals->since, 0);
	store_relaxed(thread->open, thread->open - 1);
	if (announce)
		return announce_exit(thread, region);
	return review_if_due(thread, region, ticks);
}

static noinline int end_general(struct marker_thread *thread, struct thread_region *region,
				uint64_t now)
{
	const struct shm_group *group = thread->group;

	/* If the open spans are voided, this one is among them. */
	region->depth = 1;
	check_descriptors(thread, region, now);
	read_counters(thread, region, PMCTL_IOC_LEAVE, now, thread->now);
	region->depth = 0;
	region->failed_to_enter = false;
	add_or_lose_counts(thread, region, 0);
	if (region->clock)
		add_earned(thread, region, now);
	if (shm_group_keeps_domains(group))
		leave_domains(thread, region, now);
	if (group->sampled)
		change_hold(thread, region, false);
	return close_span(thread, region, now);
}

static noinline int end_timed(struct marker_thread *thread, struct thread_region *region,
			      uint64_t now)
{
	if (unlikely(!add_timed_pages(thread, region, now)))
		return end_general(thread, region, now);
	if (thread->group->viewed)
		leave_domains(thread, region, now);
	return close_span(thread, region, now);
}

static noinline int end_with_losses(struct marker_thread *thread, struct thread_region *region,
				    uint64_t now, uint32_t first)
{
	add_or_lose_counts(thread, region, first);
	return close_span(thread, region, now);
}

static __always_inline int end_outermost(struct marker_thread *thread, struct thread_region *region)
{
	const struct thread_counters *counters = &thread->counters;
	const uint64_t now = ticks_now();

	if (counters->mode == READ_USER) {
		if (unlikely(!add_pages(counters, region)))
			return end_general(thread, region, now);
	} else if (counters->mode == READ_MODULE) {
		uint32_t failed;

		if (unlikely(counters_mark(counters, PMCTL_IOC_LEAVE, &region->leave)))
			return end_general(thread, region, now);
		failed = add_counts(thread, region, 0, false);
		if (unlikely(failed != ALL_ADDED))
			return end_with_losses(thread, region, now, failed);
	} else if (counters->mode == READ_USER_TIMED) {
		return end_timed(thread, region, now);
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
	region->review_due = UINT64_MAX;
	for (uint32_t round = 0; round < CALIBRATION_ROUNDS; round++) {
		const uint64_t ticks = time_empty_spans(thread, region);

		best = ticks < best ? ticks : best;
	}
	region->epoch = EPOCH_STALE;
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

/* The calling thread, if it is set up, and was so in this process. */
static __always_inline struct marker_thread *ready_thread(void)
{
	struct marker_thread *thread = this_thread;

	return likely(thread && thread->guard->same_process) ? thread : NULL;
}

static __always_inline int begin_found(struct marker_thread *thread, struct thread_region *region,
				       const char *name)
{
	if (unlikely(!region))
		return begin_slowly(name);
	if (unlikely(region->depth)) {
		region->depth++;
		return 0;
	}
	if (unlikely(region->epoch != load_relaxed(*thread->epoch) ||
		     region->switches != load_relaxed(thread->shm->switches)))
		return begin_slowly(name);
	return begin_prepared(thread, region);
}

static __always_inline int end_found(struct marker_thread *thread, struct thread_region *region,
				     const char *name)
{
	if (unlikely(!region || !region->depth))
		return end_unmatched(name);
	if (unlikely(--region->depth))
		return 0;
	return end_outermost(thread, region);
}

/* Long names have functions of their own, so that the usual ones call nothing and save nothing. */
static noinline int begin_any_name(const char *name, struct marker_thread *thread)
{
	return begin_found(thread, region_table_find(&thread->regions, name), name);
}

static noinline int end_any_name(const char *name, struct marker_thread *thread)
{
	return end_found(thread, region_table_find(&thread->regions, name), name);
}

static noinline int begin_measured(const char *name)
{
	struct marker_thread *thread = ready_thread();
	struct name_key key;

	if (unlikely(!thread || !name))
		return begin_slowly(name);
	if (unlikely(!name_key_quickly(name, &key)))
		return begin_any_name(name, thread);
	return begin_found(thread, region_table_find_key(&thread->regions, &key), name);
}

static noinline int end_measured(const char *name)
{
	struct marker_thread *thread = ready_thread();
	struct name_key key;

	if (unlikely(!thread || !name))
		return end_unmatched(name);
	if (unlikely(!name_key_quickly(name, &key)))
		return end_any_name(name, thread);
	return end_found(thread, region_table_find_key(&thread->regions, &key), name);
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
		region->epoch = EPOCH_STALE;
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
