// SPDX-License-Identifier: MIT
#include "marker/prepare.h"

int check_name(const char *name)
{
	if (!name || !*name)
		return process_refuse(REFUSED_NAME, -EINVAL);
	if (strnlen(name, LEDGER_MAX_NAME + 1) > LEDGER_MAX_NAME)
		return process_refuse(REFUSED_NAME, -ENAMETOOLONG);
	return 0;
}

int prepare_slot(struct marker_thread *thread, const char *name, struct slot **slot)
{
	struct ledger *ledger = thread->ledger;
	struct ledger_region *region;
	int err;

	*slot = slot_find(&thread->slots, name);
	if (*slot)
		return 0;
	ledger_mutex_lock(&ledger->lock);
	err = ledger_add_region(ledger, name, strlen(name), &region);
	pthread_mutex_unlock(&ledger->lock);
	if (err == -ENOSPC)
		return process_refuse(REFUSED_REGIONS, err);
	if (!err)
		*slot = slot_add(&thread->slots, ledger, region);
	return *slot ? 0 : process_refuse(REFUSED_MEMORY, -ENOMEM);
}

/* The entry after the last CPU is a place with no domain. */
static uint32_t place_of(const struct marker_thread *thread, int32_t cpu)
{
	const uint32_t *places = ledger_at(thread->ledger, thread->group->places);
	const uint32_t limit = thread->ledger->cpu_limit;

	return places[(uint32_t)cpu < limit ? (uint32_t)cpu : limit];
}

static struct ledger_record *add_record(struct marker_thread *thread, struct slot *slot,
					uint32_t place_offset)
{
	struct ledger *ledger = thread->ledger;
	const struct ledger_place *place = ledger_at(ledger, place_offset);
	const uint32_t tasks = thread->counters.count;
	struct ledger_section *section = ledger_add_section(ledger, slot->region,
							    thread->group_index);
	struct ledger_record *record;

	if (!section)
		return NULL;
	for (uint32_t i = 0; i < place->count; i++)
		if (!ledger_add_visit(ledger, section, place->domains[i]))
			return NULL;
	record = ledger_alloc_lines(ledger, sizeof(*record) + tasks * sizeof(*record->tallies));
	if (!record)
		return NULL;
	record->section = ledger_offset(ledger, section);
	record->place = place_offset;
	record->pid = thread->pid;
	record->tid = thread->tid;
	record->cpu = CPU_NOT_YET;
	for (uint32_t i = 0; i < tasks; i++)
		record->tallies[i].notes = thread->counters.list[i].notes & NOTE(USER_ONLY);
	ledger_push(ledger, slot->records, record, sibling);
	ledger_push(ledger, thread->entry->records, record, next_of_thread);
	ledger_push(ledger, section->records, record, next);
	return record;
}

/* A place belongs to one group. */
static struct ledger_record *find_record(struct marker_thread *thread, struct slot *slot,
					 uint32_t place)
{
	struct ledger *ledger = thread->ledger;
	struct ledger_record *record;

	ledger_for_each(record, ledger, slot->records, sibling)
		if (record->place == place)
			return record;
	ledger_mutex_lock(&ledger->lock);
	record = add_record(thread, slot, place);
	pthread_mutex_unlock(&ledger->lock);
	if (record && thread->group->sampled)
		process_fetch_counters(thread->group_index, ledger_at(ledger, place));
	return record;
}

static int join(const struct marker_thread *thread, const struct slot *slot, uint32_t *handle)
{
	const struct ledger *ledger = thread->ledger;

	if (thread->counters.device < 0)
		return thread->counters.device;
	return device_join(thread->counters.device, ledger_at(ledger, ledger->share_key),
			   ledger_at(ledger, thread->group->name), slot->name, slot->key.length,
			   handle);
}

static uint32_t handle_for(struct marker_thread *thread, const struct slot *slot,
			   struct ledger_section *section)
{
	uint32_t handle = load_relaxed(section->handle);
	int err;

	if (handle || !thread->group->account)
		return handle;
	err = join(thread, slot, &handle);
	if (err == -EBADF || err == -ENOTTY) {
		thread_reopen(thread);
		err = join(thread, slot, &handle);
	}
	if (err) {
		or_atomic(section->shared_notes, NOTE(LIMIT));
		return 0;
	}
	store_relaxed(section->handle, handle);
	return handle;
}

uint32_t slot_last_group(const struct marker_thread *thread, const struct slot *slot)
{
	const struct ledger_section *section;

	if (!slot->record)
		return thread->group_index;
	if (slot->record->calls == slot->previous_calls)
		return slot->previous_group;
	section = ledger_at(thread->ledger, slot->record->section);
	return section->group;
}

int prepare_record(struct marker_thread *thread, struct slot *slot)
{
	const int32_t cpu = thread_cpu(thread);
	struct ledger_record *record = find_record(thread, slot, place_of(thread, cpu));
	struct ledger_section *section;

	if (!record)
		return process_refuse(REFUSED_MEMORY, -ENOMEM);
	section = ledger_at(thread->ledger, record->section);
	slot->previous_group = slot_last_group(thread, slot);
	slot->previous_calls = record->calls;
	if (record != slot->record)
		slot->probe_due = record->ticks + record->ticks / 8;
	slot->record = record;
	slot->occupancy = &section->occupancy;
	slot->handle = handle_for(thread, slot, section);
	slot->switches = thread->switches;
	slot->cpu = cpu;
	return 0;
}

static void note_first_entry(struct ledger *ledger, struct ledger_region *region)
{
	uint32_t unset = 0;

	if (!load_relaxed(region->order))
		__atomic_compare_exchange_n(&region->order, &unset,
					    add_atomic(ledger->entered_count, 1) + 1, false,
					    __ATOMIC_RELAXED, __ATOMIC_RELAXED);
}

static void note_cpu(struct ledger_record *record, int32_t cpu)
{
	if (record->cpu != cpu)
		store_relaxed(record->cpu, record->cpu == CPU_NOT_YET ? cpu : CPU_SEVERAL);
}

/* A thread that is free to visit another CMG and come back would do so unseen. */
static bool confined(struct marker_thread *thread, const struct slot *slot)
{
	struct cpumask affinity;

	if (thread->confined_cpu == slot->cpu)
		return true;
	if (cpumask_get_affinity(&affinity))
		return false;
	cpumask_for_each(cpu, &affinity)
		if (place_of(thread, cpu) != slot->record->place)
			return false;
	thread->confined_cpu = slot->cpu;
	return true;
}

static uint64_t cpu_time_ns(clockid_t clock)
{
	struct timespec time = { 0 };

	clock_gettime(clock, &time);
	return (uint64_t)time.tv_sec * NSEC_PER_SEC + (uint64_t)time.tv_nsec;
}

/*
 * A probe compares the thread's CPU time with its process's, which tells whether other threads
 * did the region's work. The thread's interval encloses the other, so a lone thread gives 0.
 */
static void begin_probe(const struct marker_thread *thread, struct slot *slot)
{
	slot->probing = !load_relaxed(slot->occupancy->inside) && !thread_others_inside(thread);
	if (!slot->probing)
		return;
	slot->probe_ticks = ticks_now();
	slot->probe_thread_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID);
	slot->probe_process_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID);
}

static void end_probe(const struct marker_thread *thread, struct slot *slot)
{
	const uint64_t process_ns = cpu_time_ns(CLOCK_PROCESS_CPUTIME_ID) - slot->probe_process_ns;
	const uint64_t thread_ns = cpu_time_ns(CLOCK_THREAD_CPUTIME_ID) - slot->probe_thread_ns;
	struct ledger_record *record = slot->record;

	slot->probing = false;
	/* Threads that are busy with regions of their own are not being overlooked. */
	if (!load_relaxed(slot->occupancy->inside) && thread_others_inside(thread))
		return;
	store_relaxed(record->probed_ticks, record->probed_ticks + ticks_now() - slot->probe_ticks);
	store_relaxed(record->probed_thread_ns, record->probed_thread_ns + thread_ns);
	store_relaxed(record->probed_process_ns, record->probed_process_ns + process_ns);
}

void prepare_span(struct marker_thread *thread, struct slot *slot)
{
	struct ledger_record *record = slot->record;

	note_first_entry(thread->ledger, slot->region);
	note_cpu(record, slot->cpu);
	if (thread->group->viewed && !record->roamed && !confined(thread, slot))
		store_relaxed(record->roamed, true);
	if (record->ticks < slot->probe_due)
		return;
	/* A probe takes four system calls: at most one per millisecond inside, and ever fewer. */
	slot->probe_due = record->ticks + record->ticks / 8 +
			  thread->ledger->ticks_per_second / 1000;
	begin_probe(thread, slot);
}

static void note_move(const struct marker_thread *thread, struct ledger_record *record,
		      uint32_t new_place)
{
	const struct ledger *ledger = thread->ledger;
	const struct ledger_section *section = ledger_at(ledger, record->section);
	const struct ledger_place *old = ledger_at(ledger, record->place);

	store_relaxed(record->roamed, true);
	for (uint32_t i = 0; i < old->count; i++)
		if (!place_has(ledger_at(ledger, new_place), old->domains[i]))
			store_relaxed(ledger_visit(ledger, section, old->domains[i])->moved, true);
}

void review_span(struct marker_thread *thread, struct slot *slot)
{
	struct ledger_record *record = slot->record;
	const bool watched = thread->group->viewed || thread->group->sampled;
	const int32_t cpu = thread_cpu(thread);

	if (slot->probing)
		end_probe(thread, slot);
	note_cpu(record, cpu);
	/* The module notices a move by itself, and the slot's CPU may then be an old sample. */
	if (watched && place_of(thread, cpu) != record->place)
		note_move(thread, record, place_of(thread, cpu));
	if (cpu != slot->cpu || record->ticks >= slot->probe_due)
		slot->cpu = CPU_STALE;
}
