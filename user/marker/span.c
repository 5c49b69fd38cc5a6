// SPDX-License-Identifier: MIT
/*
 * Beginning and ending a span. The usual case takes no lock, allocates nothing and makes at most
 * one system call. Its instructions are counted by `make bench`: run that after any change.
 */
#include <pmctl/marker.h>

#include "marker/prepare.h"

#define CALIBRATION_ROUNDS 4
#define CALIBRATION_PAIRS 4

static __always_inline bool read_pages(const struct counters *counters, struct count *counts)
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
static __always_inline bool add_pages(const struct counters *counters, struct slot *slot)
{
	const struct task_counter *counter = counters->list, *end = counter + counters->count;
	struct record_tally *tally = slot->record->tallies;
	struct count *start = slot->start;

	do {
		uint64_t value;

		if (unlikely(!read_in_user_mode(counter->page, counter->unused_bits, &value) ||
			     value < start->value))
			return false;
		tally++->count.value += value - start->value;
		start++->value = value;
	} while (++counter != end);
	return true;
}

static __always_inline void open_span(struct marker_thread *thread, struct slot *slot, uint64_t now)
{
	store_relaxed(slot->record->since, now);
	slot->depth = 1;
	store_relaxed(thread->open, thread->open + 1);
	occupancy_enter(slot->occupancy, now);
}

static __attribute__((cold)) noinline void lose_count(const struct marker_thread *thread,
						      struct slot *slot, uint32_t index)
{
	const struct task_counter *counter = &thread->counters.list[index];
	struct record_tally *tally = &slot->record->tallies[index];

	tally->lost++;
	tally->status = status_worst(PMCTL_STATUS_NOT_COUNTED, counter->status);
	if (slot->start[index].value != COUNT_LOST && thread->now[index].value != COUNT_LOST)
		tally->notes |= NOTE(BACKWARDS);
	else
		tally->notes |= counter->status ? counter->notes : NOTE(MISSED_SPAN);
}

/* The module's fast path knows that thread->now holds no COUNT_LOST. */
static __always_inline void add_counts(const struct marker_thread *thread, struct slot *slot,
				       bool may_be_lost)
{
	const struct count *now = thread->now, *end = now + thread->counters.count;
	const struct count *start = slot->start;
	struct record_tally *tally = slot->record->tallies;

	for (; now != end; now++, start++, tally++) {
		const struct count gain = count_since(now, start);
		struct count sum = tally->count;

		if (unlikely(now->value < start->value ||
			     (may_be_lost && now->value == COUNT_LOST))) {
			lose_count(thread, slot, (uint32_t)(now - thread->now));
			continue;
		}
		count_add(&sum, &gain);
		tally->count = sum;
	}
}

static void change_hold(struct marker_thread *thread, struct slot *slot, bool hold)
{
	const struct caller_state caller = caller_save();
	const int err = hold ? ledger_hold(thread->ledger, slot->record, thread->shared_fds) :
			       ledger_release(thread->ledger, slot->record, thread->shared_fds);

	if (err == -EBADF)
		process_fetch_counters(thread->group_index,
				       ledger_at(thread->ledger, slot->record->place));
	caller_restore(caller);
}

/* Returns whether the module, if it has a part, entered or left. */
static bool read_counters(struct marker_thread *thread, struct slot *slot, long command,
			  struct count *counts)
{
	const uint32_t handle = slot->failed_to_enter ? 0 : slot->handle;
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
		struct ledger_section *section = ledger_at(thread->ledger, slot->record->section);

		or_atomic(section->shared_notes, NOTE(MISSED_SPAN));
	}
	return !(trouble & READ_NO_SHARE);
}

static noinline int begin_general(struct marker_thread *thread, struct slot *slot)
{
	const struct ledger_group *group = thread->group;
	uint64_t now;

	if (group->sampled)
		change_hold(thread, slot, true);
	now = ticks_now();
	slot->failed_to_enter = !read_counters(thread, slot, PMCTL_IOC_ENTER, slot->start);
	open_span(thread, slot, now);
	if (group->viewed || group->sampled)
		ledger_occupy(thread->ledger, slot->record, now, occupancy_enter);
	return 0;
}

/* Both ends take the time just before they read, so it spans as much as the counts do. */
static __always_inline int begin_prepared(struct marker_thread *thread, struct slot *slot)
{
	const struct counters *counters = &thread->counters;
	const uint64_t now = ticks_now();

	if (counters->mode == READ_USER) {
		if (unlikely(!read_pages(counters, slot->start)))
			return begin_general(thread, slot);
	} else if (counters->mode != READ_MODULE ||
		   unlikely(counters_mark(counters, PMCTL_IOC_ENTER, slot->handle, slot->start))) {
		return begin_general(thread, slot);
	}
	open_span(thread, slot, now);
	return 0;
}

static noinline int review(struct marker_thread *thread, struct slot *slot)
{
	const struct caller_state caller = caller_save();

	review_span(thread, slot);
	caller_restore(caller);
	return 0;
}

/* The span stays open until all else is written, so a thread that dies here is flagged. */
static __always_inline int close_span(struct marker_thread *thread, struct slot *slot, uint64_t now)
{
	struct ledger_record *record = slot->record;
	const uint64_t ticks = record->ticks + now - record->since;

	occupancy_leave(slot->occupancy, now);
	store_relaxed(record->ticks, ticks);
	store_relaxed(record->calls, record->calls + 1);
	store_relaxed(record->since, 0);
	store_relaxed(thread->open, thread->open - 1);
	if (unlikely(load_relaxed(*thread->cpu) != slot->cpu || slot->probing ||
		     ticks >= slot->probe_due))
		return review(thread, slot);
	return 0;
}

static noinline int end_general(struct marker_thread *thread, struct slot *slot, uint64_t now)
{
	const struct ledger_group *group = thread->group;

	/* If the read voids the open spans, this one is among them. */
	slot->depth = 1;
	read_counters(thread, slot, PMCTL_IOC_LEAVE, thread->now);
	slot->depth = 0;
	slot->failed_to_enter = false;
	add_counts(thread, slot, true);
	if (group->viewed || group->sampled)
		ledger_occupy(thread->ledger, slot->record, now, occupancy_leave);
	if (group->sampled)
		change_hold(thread, slot, false);
	return close_span(thread, slot, now);
}

static __always_inline int end_outermost(struct marker_thread *thread, struct slot *slot)
{
	const struct counters *counters = &thread->counters;
	const uint64_t now = ticks_now();

	if (counters->mode == READ_USER) {
		if (unlikely(!add_pages(counters, slot)))
			return end_general(thread, slot, now);
	} else if (counters->mode == READ_MODULE &&
		   likely(!counters_mark(counters, PMCTL_IOC_LEAVE, slot->handle, thread->now))) {
		add_counts(thread, slot, false);
	} else {
		return end_general(thread, slot, now);
	}
	return close_span(thread, slot, now);
}

static noinline uint64_t time_empty_spans(struct marker_thread *thread, struct slot *slot)
{
	const uint64_t start = ticks_now();

	for (uint32_t pair = 0; pair < CALIBRATION_PAIRS; pair++) {
		begin_prepared(thread, slot);
		slot->depth = 0;
		end_outermost(thread, slot);
	}
	return ticks_now() - start;
}

/* One thread per group times empty spans, so that the report can tell which regions are short. */
static void calibrate(struct marker_thread *thread)
{
	struct ledger_group *group = ledger_group(thread->ledger, thread->group_index);
	uint64_t best = UINT64_MAX;
	struct slot *slot;

	if (load_relaxed(group->calibrating) ||
	    __atomic_exchange_n(&group->calibrating, true, __ATOMIC_RELAXED) ||
	    prepare_slot(thread, "", &slot) || prepare_record(thread, slot))
		return;
	slot->probe_due = UINT64_MAX;
	for (uint32_t round = 0; round < CALIBRATION_ROUNDS; round++) {
		const uint64_t ticks = time_empty_spans(thread, slot);

		best = ticks < best ? ticks : best;
	}
	slot->cpu = CPU_STALE;
	store_relaxed(group->pair_ns, ledger_ns(thread->ledger, best) / CALIBRATION_PAIRS);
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

/* *slot is NULL if the program is not being measured. */
static int get_slot(const char *name, struct slot **slot)
{
	struct marker_thread *thread;
	int err = get_ready(&thread);

	*slot = NULL;
	if (err || !thread)
		return err;
	err = check_name(name);
	if (!err)
		err = prepare_slot(thread, name, slot);
	return err || (*slot)->depth ? err : prepare_record(thread, *slot);
}

/* The region is not open: had it been, the fast path would have found it. */
static noinline int begin_slowly(const char *name)
{
	const struct caller_state caller = caller_save();
	struct slot *slot;
	const int err = get_slot(name, &slot);

	if (!err && slot)
		prepare_span(this_thread, slot);
	caller_restore(caller);
	return err || !slot ? err : begin_prepared(this_thread, slot);
}

static noinline int end_unmatched(const char *name)
{
	const struct caller_state caller = caller_save();
	int err = 0;

	if (thread_ledger()) {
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
	struct slot *slot;

	if (unlikely(!thread || !name))
		return begin_slowly(name);
	slot = slot_find(&thread->slots, name);
	if (unlikely(!slot))
		return begin_slowly(name);
	if (unlikely(slot->depth)) {
		slot->depth++;
		return 0;
	}
	if (unlikely(slot->cpu != load_relaxed(*thread->cpu) ||
		     slot->switches != load_relaxed(thread->ledger->switches)))
		return begin_slowly(name);
	return begin_prepared(thread, slot);
}

static noinline int end_measured(const char *name)
{
	struct marker_thread *thread = this_thread;
	struct slot *slot;

	if (unlikely(!thread || !name))
		return end_unmatched(name);
	slot = slot_find(&thread->slots, name);
	if (unlikely(!slot || !slot->depth))
		return end_unmatched(name);
	if (unlikely(--slot->depth))
		return 0;
	return end_outermost(thread, slot);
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
	struct slot *slot;
	const int err = get_slot(name, &slot);

	if (slot && !slot->depth)
		slot->cpu = CPU_STALE;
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
