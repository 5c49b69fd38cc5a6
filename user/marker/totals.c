// SPDX-License-Identifier: MIT
/* Reading a region's totals from inside the program. */
#include "marker/totals.h"

#include <math.h>
#include <pmctl/marker.h>
#include <stdlib.h>

#include "marker/prepare.h"

/* One region in one group, as the calling thread sees it. */
struct inquiry {
	const struct ledger *ledger;
	const struct ledger_group *group;
	struct ledger_section *section;
	const struct slot *slot;
	struct pmctl_ioc_earning *earnings; /* NULL if there are none to be had */
	double *values; /* by event; NaN until something is added */
};

int find_used_slot(const char *name, struct slot **slot)
{
	int err;

	*slot = NULL;
	if (!thread_ledger())
		return 0;
	err = check_name(name);
	if (!err && this_thread)
		*slot = slot_find(&this_thread->slots, name);
	return err || *slot ? err : -ENOENT;
}

/* The thread may have moved on to another group, so this attaches to the account anew. */
struct pmctl_ioc_earning *section_earnings(const struct ledger_group *group,
					   const struct ledger_section *section)
{
	const uint32_t handle = load_relaxed(section->handle);
	struct pmctl_ioc_earning *earnings =
		handle ? calloc(group->earning_count, sizeof(*earnings)) : NULL;
	uint64_t account = group->account;
	const int fd = earnings ? device_open(NULL, 0, &account, NULL) : -1;

	if (fd < 0 || device_read_earnings(fd, handle, earnings, group->earning_count)) {
		free(earnings);
		earnings = NULL;
	}
	if (fd >= 0)
		close(fd);
	return earnings;
}

/* NaN if the counter never ran. */
static double estimate(const struct count *count, bool scale)
{
	if (count->enabled && !count->running)
		return NAN;
	if (!scale || count->running >= count->enabled)
		return (double)count->value;
	return (double)count->value * (double)count->enabled / (double)count->running;
}

static void add_value(const struct inquiry *inquiry, uint32_t event, double counts)
{
	const double *scales = ledger_at(inquiry->ledger, inquiry->group->scales);
	double *value = &inquiry->values[event];

	if (!isnan(counts))
		*value = (isnan(*value) ? 0 : *value) + counts * scales[event];
}

static bool tally_empty(const struct ledger_record *record, uint32_t task)
{
	return record->tallies[task].lost >= load_relaxed(record->calls);
}

static double view_of(const struct inquiry *inquiry, uint32_t domain, uint32_t task)
{
	const struct ledger_record *best = ledger_best_view(inquiry->ledger, inquiry->section,
							    domain, task);
	struct count count;

	if (!best || tally_empty(best, task))
		return NAN;
	count = best->tallies[task].count;
	count.enabled = ledger_inside_ns(inquiry->ledger, inquiry->section, domain);
	return estimate(&count, (double)count.running < FULL_VIEW * (double)count.enabled);
}

static double shared_value(const struct inquiry *inquiry, uint32_t domain, uint32_t position)
{
	const struct ledger *ledger = inquiry->ledger;
	const uint32_t index = ledger_domain(ledger, inquiry->group, domain)->first_shared +
			       position;
	const int fd = load_relaxed(process_counters(inquiry->section->group)[index]);
	struct ledger_shared *shared = ledger_shared(ledger, inquiry->group, index);
	const struct visit_tally tally =
		ledger_visit_tally(ledger_visit(ledger, inquiry->section, domain), position, shared,
				   fd);
	struct count share;

	if (shared->backend != SHM_BACKEND_MODULE)
		return tally.counted ? estimate(&tally.total.count, shared->rotates) : NAN;
	if (!inquiry->earnings)
		return NAN;
	share = count_from_tally(&inquiry->earnings[shared->earning].share);
	share = count_since(&share, &tally.share_base);
	return estimate(&share, shared->rotates);
}

static uint32_t records_in_domain(const struct inquiry *inquiry, uint32_t domain)
{
	const struct ledger *ledger = inquiry->ledger;
	const struct ledger_record *record;
	uint32_t count = 0;

	ledger_for_each(record, ledger, inquiry->section->records, next)
		count += record_used(record) && place_has(ledger_at(ledger, record->place), domain);
	return count;
}

static void add_domain(const struct inquiry *inquiry, uint32_t index)
{
	const struct ledger *ledger = inquiry->ledger;
	const struct ledger_group *group = inquiry->group;
	const struct ledger_domain *domain = ledger_domain(ledger, group, index);
	const struct shm_counter *tasks = ledger_at(ledger, group->tasks);
	const double parts = records_in_domain(inquiry, index);

	for (uint32_t i = 0; i < domain->shared_count; i++)
		add_value(inquiry, ledger_shared(ledger, group, domain->first_shared + i)->event,
			  shared_value(inquiry, index, i) / parts);
	for (uint32_t i = 0; domain->viewed && i < group->task_count; i++)
		if (is_view(&tasks[i]))
			add_value(inquiry, tasks[i].event, view_of(inquiry, index, i) / parts);
}

/* On a hybrid CPU an event has a counter for each kind of core. */
static double own_value(const struct inquiry *inquiry, const struct ledger_record *record,
			uint32_t event)
{
	const struct shm_counter *tasks = ledger_at(inquiry->ledger, inquiry->group->tasks);
	bool counted = false, rotates = false;
	struct count sum = { 0 };

	for (uint32_t i = 0; i < inquiry->group->task_count; i++) {
		if (tasks[i].event != event || is_view(&tasks[i]) || tally_empty(record, i))
			continue;
		count_add_part(&sum, &record->tallies[i].count);
		counted = true;
		rotates |= !!(tasks[i].flags & COUNTER_ROTATE);
	}
	return counted ? estimate(&sum, rotates) : NAN;
}

static void add_record(const struct inquiry *inquiry, const struct ledger_record *record)
{
	const struct ledger_place *place = ledger_at(inquiry->ledger, record->place);

	for (uint32_t event = 0; event < inquiry->group->event_count; event++)
		add_value(inquiry, event, own_value(inquiry, record, event));
	for (uint32_t i = 0; i < place->count; i++)
		add_domain(inquiry, place->domains[i]);
}

/* Over no finished span, as after a reset, whatever can be counted has counted nothing. */
static void add_zeros(const struct inquiry *inquiry)
{
	const struct ledger_group *group = inquiry->group;
	const struct shm_counter *tasks = ledger_at(inquiry->ledger, group->tasks);

	for (uint32_t i = 0; i < group->task_count; i++)
		if (group != this_thread->group || !this_thread->counters.list[i].refused)
			add_value(inquiry, tasks[i].event, 0);
	for (uint32_t i = 0; i < group->shared_count; i++) {
		const struct ledger_shared *shared = ledger_shared(inquiry->ledger, group, i);

		if (shared->backend != SHM_BACKEND_NONE)
			add_value(inquiry, shared->event, 0);
	}
}

static void add_records(struct inquiry *inquiry)
{
	const struct ledger_record *record;

	inquiry->earnings = section_earnings(inquiry->group, inquiry->section);
	ledger_for_each(record, inquiry->ledger, inquiry->slot->records, sibling)
		if (ledger_at(inquiry->ledger, record->section) == inquiry->section &&
		    record_used(record))
			add_record(inquiry, record);
	free(inquiry->earnings);
}

static int fill_values(struct inquiry *inquiry, bool finished, double *values, size_t capacity)
{
	const uint32_t count = inquiry->group->event_count;

	inquiry->values = calloc(count + 1, sizeof(*inquiry->values));
	if (!inquiry->values)
		return -ENOMEM;
	for (uint32_t i = 0; i < count; i++)
		inquiry->values[i] = NAN;
	if (finished)
		add_records(inquiry);
	else
		add_zeros(inquiry);
	for (uint32_t i = 0; i < count && i < capacity; i++)
		values[i] = inquiry->values[i];
	free(inquiry->values);
	return 0;
}

static int read_slot(const struct slot *slot, double *values, size_t capacity, uint64_t *ns,
		     uint64_t *calls)
{
	const struct ledger *ledger = this_thread->ledger;
	const uint32_t group = slot_last_group(this_thread, slot);
	struct inquiry inquiry = {
		.ledger = ledger,
		.group = ledger_group(ledger, group),
		.section = ledger_follow(ledger, load_acquire(slot->region->sections[group])),
		.slot = slot,
	};
	const struct ledger_record *record;
	int err = 0;

	ledger_for_each(record, ledger, slot->records, sibling) {
		if (ledger_at(ledger, record->section) != inquiry.section)
			continue;
		*ns += ledger_ns(ledger, record->ticks);
		*calls += record->calls;
	}
	if (values && capacity)
		err = fill_values(&inquiry, *calls, values, capacity);
	return err ? err : (int)inquiry.group->event_count;
}

int pmctl_region_read(const char *name, double *values, size_t capacity, double *seconds,
		      uint64_t *calls)
{
	const struct caller_state caller = caller_save();
	uint64_t total_ns = 0, total_calls = 0;
	struct slot *slot;
	int result = find_used_slot(name, &slot);

	if (slot)
		result = read_slot(slot, values, capacity, &total_ns, &total_calls);
	if (seconds)
		*seconds = (double)total_ns / (double)NSEC_PER_SEC;
	if (calls)
		*calls = total_calls;
	caller_restore(caller);
	return result;
}
