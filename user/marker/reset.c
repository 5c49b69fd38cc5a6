// SPDX-License-Identifier: MIT
/* Forgetting what a region has counted, as after a warm-up. */
#include <pmctl/marker.h>
#include <stdlib.h>

#include "marker/prepare.h"
#include "marker/totals.h"

static void clear_record(struct ledger_record *record, uint32_t task_count)
{
	store_relaxed(record->was_reset, record->was_reset || record->calls);
	store_relaxed(record->calls, 0);
	store_relaxed(record->ticks, 0);
	store_relaxed(record->probed_ticks, 0);
	store_relaxed(record->probed_thread_ns, 0);
	store_relaxed(record->probed_process_ns, 0);
	store_relaxed(record->cpu, CPU_NOT_YET);
	store_relaxed(record->roamed, false);
	for (uint32_t i = 0; i < task_count; i++) {
		struct record_tally *tally = &record->tallies[i];

		*tally = (struct record_tally){ .notes = tally->notes & NOTE(USER_ONLY) };
	}
}

static void clear_occupancy(struct occupancy *occupancy)
{
	store_relaxed(occupancy->ticks, load_relaxed(occupancy->inside) ? -ticks_now() : 0);
}

/* A thread may be inside again already. Its span then counts from now. */
static void clear_tally(struct visit_tally *tally, struct ledger_shared *shared, int fd,
			const struct pmctl_ioc_earning *earnings)
{
	const bool started = tally->started;

	if (shared->backend != SHM_BACKEND_MODULE) {
		*tally = (struct visit_tally){ 0 };
		if (started)
			tally->error = ledger_sample(shared, fd, &tally->start);
		tally->started = started && !tally->error;
	} else if (earnings) {
		tally->share_base = count_from_tally(&earnings[shared->earning].share);
		tally->view_base = count_from_tally(&earnings[shared->earning].view);
	}
}

static void clear_visit(const struct ledger *ledger, const struct ledger_section *section,
			uint32_t index, const struct pmctl_ioc_earning *earnings)
{
	const struct ledger_group *group = ledger_group(ledger, section->group);
	const struct ledger_domain *domain = ledger_domain(ledger, group, index);
	const int *fds = process_counters(section->group);
	struct ledger_visit *visit = ledger_visit(ledger, section, index);

	if (!visit)
		return;
	ledger_mutex_lock(&visit->lock);
	clear_occupancy(&visit->occupancy);
	store_relaxed(visit->moved, false);
	for (uint32_t i = 0; i < domain->shared_count; i++)
		clear_tally(&visit->tallies[i],
			    ledger_shared(ledger, group, domain->first_shared + i),
			    load_relaxed(fds[domain->first_shared + i]), earnings);
	pthread_mutex_unlock(&visit->lock);
}

/* Shared values cannot be told apart by thread, so the last thread to reset clears them. */
static void clear_shared(const struct ledger *ledger, struct ledger_section *section)
{
	const struct ledger_group *group = ledger_group(ledger, section->group);
	struct pmctl_ioc_earning *earnings;
	struct ledger_record *record;
	bool out_of_step = false;

	ledger_for_each(record, ledger, section->records, next) {
		if (record_used(record) && !load_relaxed(record->was_reset))
			return;
		out_of_step |= record_used(record);
	}
	ledger_for_each(record, ledger, section->records, next)
		store_relaxed(record->was_reset, false);
	earnings = section_earnings(group, section);
	store_relaxed(section->reset_out_of_step,
		      out_of_step || (load_relaxed(section->handle) && !earnings));
	clear_occupancy(&section->occupancy);
	for (uint32_t i = 0; i < group->domain_count; i++)
		clear_visit(ledger, section, i, earnings);
	free(earnings);
}

static int reset_slot(struct ledger *ledger, struct slot *slot)
{
	struct ledger_record *record;

	if (slot->depth)
		return -EBUSY;
	slot->previous_group = slot_last_group(this_thread, slot);
	slot->previous_calls = 0;
	slot->probe_due = 0;
	slot->cpu = CPU_STALE;
	ledger_mutex_lock(&ledger->lock);
	ledger_for_each(record, ledger, slot->records, sibling) {
		struct ledger_section *section = ledger_at(ledger, record->section);

		clear_record(record, ledger_group(ledger, section->group)->task_count);
		if (record->was_reset)
			clear_shared(ledger, section);
	}
	pthread_mutex_unlock(&ledger->lock);
	return 0;
}

int pmctl_region_reset(const char *name)
{
	const struct caller_state caller = caller_save();
	struct slot *slot;
	int err = find_used_slot(name, &slot);

	if (slot)
		err = reset_slot(this_thread->ledger, slot);
	caller_restore(caller);
	return err;
}
