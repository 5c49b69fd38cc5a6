// SPDX-License-Identifier: MIT
/* One section's readings, each with the status that it deserves. */
#include <stdlib.h>

#include "common/heap.h"
#include "counter/device.h"
#include "counter/perf.h"
#include "lib/result/reading.h"
#include "lib/session/regions/collector.h"

/* A domain that a section's threads have entered. */
struct entered {
	uint32_t index;
	const struct ledger_domain *domain;
	struct ledger_visit *visit; /* NULL if only the module saw a thread there */
	bool used; /* by a record */
	bool unfinished;
	bool part_reset; /* some of its threads have reset the region, and others have not */
	uint64_t inside_ns;
};

static int append(struct harvest *harvest, const struct reading *reading)
{
	struct section *section = &harvest->section;
	struct reading *grown = array_grow(section->readings, section->reading_count,
					   sizeof(*grown));

	if (!grown)
		return -ENOMEM;
	section->readings = grown;
	section->readings[section->reading_count++] = *reading;
	return 0;
}

static const struct shm_counter *task_counters(const struct harvest *harvest)
{
	return ledger_at(harvest->regions->ledger, harvest->group->entry->tasks);
}

static struct reading reading_for_task(const struct harvest *harvest, uint32_t task)
{
	return reading_for(&harvest->group->counters[harvest->group->task_counters[task]]);
}

/* A value that is incomplete is still a value; one that is absent stays so. */
static void mark(struct reading *reading, enum pmctl_status status, note_set notes)
{
	if (status_has_value(reading->status))
		reading_degrade(reading, status, notes);
}

/* The sum of some records of one thread, not yet judged by its times. */
static struct reading task_reading(const struct harvest *harvest, uint32_t task,
				   const struct ledger_record *const *records, uint32_t count)
{
	struct reading reading = reading_for_task(harvest, task);
	enum pmctl_status loss = PMCTL_STATUS_NOT_COUNTED;
	uint64_t calls = 0, lost = 0, ticks = 0, abandoned = 0;
	bool unfinished = false;

	reading.id = records[0]->tid;
	reading.cpu = load_relaxed(records[0]->cpu);
	for (uint32_t i = 0; i < count; i++) {
		const struct record_tally *tally = &records[i]->tallies[task];

		count_add(&reading.count, &tally->count);
		reading.notes |= tally->notes;
		loss = status_worst(loss, tally->status);
		lost += tally->lost;
		calls += load_relaxed(records[i]->calls);
		ticks += load_relaxed(records[i]->ticks);
		abandoned += load_relaxed(records[i]->abandoned_ticks);
		unfinished |= record_unfinished(records[i]);
		if (reading.cpu < 0 || reading.cpu != load_relaxed(records[i]->cpu))
			reading.cpu = -1;
	}
	/* With no finished span the open one gives the time, and 0 stands for the section's. */
	if (calls)
		reading.time_ns = ticks ? ledger_ns(harvest->regions->ledger, ticks) : 1;
	else
		reading.time_ns = ledger_ns(harvest->regions->ledger, abandoned);
	if (lost)
		reading_degrade(&reading, lost < calls ? PMCTL_STATUS_PARTIAL : loss, 0);
	if (unfinished)
		mark(&reading, PMCTL_STATUS_PARTIAL, NOTE(OPEN_REGION));
	return reading;
}

static int add_thread(struct harvest *harvest, uint32_t event, uint32_t first, uint32_t end)
{
	const struct shm_counter *tasks = task_counters(harvest);
	const bool hybrid = harvest->group->group->events[event].event.instance_count > 1;
	struct section *section = &harvest->section;
	const uint32_t start = section->reading_count;
	struct count whole = { 0 };
	bool rotates = false;

	for (uint32_t i = 0; i < harvest->group->entry->task_count; i++) {
		struct reading reading;

		if (tasks[i].event != event || is_view(&tasks[i]))
			continue;
		reading = task_reading(harvest, i, &harvest->records[first], end - first);
		reading.part = hybrid ? (int32_t)tasks[i].instance : -1;
		rotates |= !!(tasks[i].flags & COUNTER_ROTATE);
		count_add_part(&whole, &reading.count);
		if (append(harvest, &reading))
			return -ENOMEM;
	}
	if (hybrid && count_parts_complete(&whole))
		whole.enabled = whole.running;
	for (uint32_t i = start; i < section->reading_count; i++) {
		if (hybrid)
			count_cover_like(&section->readings[i].count, &whole);
		reading_judge(&section->readings[i], rotates);
	}
	return 0;
}

static struct reading view_reading(const struct harvest *harvest, const struct entered *entered,
				   uint32_t task)
{
	const struct regions *regions = harvest->regions;
	const struct ledger_record *best = ledger_best_view(regions->ledger, harvest->entry,
							    entered->index, task);
	struct reading reading = reading_for_task(harvest, task);
	struct cpumask cpus;

	if (best)
		reading = task_reading(harvest, task, &best, 1);
	topology_domain_cpus(regions->topology, reading.scope, entered->domain->id, &cpus);
	reading.id = entered->domain->id;
	reading.cpu = cpumask_first(&cpus);
	reading.time_ns = entered->inside_ns;
	reading_judge_view(&reading, entered->inside_ns);
	if (best && load_relaxed(best->roamed))
		mark(&reading, PMCTL_STATUS_ESTIMATED, NOTE(MOVED));
	cpumask_and_not(&cpus, &cpus, &regions->topology->assistant);
	if (cpumask_and_not(&cpus, &cpus, regions->setup->origin.cpus))
		reading.notes |= NOTE(NEIGHBOURS);
	return reading;
}

static void take_earning(struct reading *reading, const struct pmctl_ioc_earning *earning,
			 const struct visit_tally *base)
{
	const struct count share = count_from_tally(&earning->share);
	const struct count view = count_from_tally(&earning->view);

	reading->share = true;
	reading->count = count_since(&share, &base->share_base);
	reading->view = count_since(&view, &base->view_base);
	reading->time_ns = reading->view.enabled;
	if (earning->status == ENODEV && reading->view.running < reading->view.enabled)
		reading->notes |= NOTE(OFFLINE);
	if (earning->status == ENODEV && !reading->view.running)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, 0);
	if (!(earning->flags & PMCTL_IOC_EARNING_ENTERED))
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(MISSED_SPAN));
	if (earning->flags & PMCTL_IOC_EARNING_MOVED)
		mark(reading, PMCTL_STATUS_ESTIMATED, NOTE(MOVED));
}

static void take_samples(struct reading *reading, const struct counter *counter,
			 enum shm_backend backend, const struct visit_tally *tally,
			 uint64_t inside_ns)
{
	const note_set lapse_cause = backend == SHM_BACKEND_POWERCAP ? NOTE(WRAP) : NOTE(GAP);
	note_set notes = NOTE(READ_FAILED);
	enum pmctl_status loss = PMCTL_STATUS_NOT_COUNTED;

	reading->count = tally->total.count;
	if (tally->error == -EBUSY) {
		notes = 0;
		loss = backend_refusal(&perf_backend, counter, tally->error, &notes);
	} else if (tally->error == -ERANGE) {
		notes = NOTE(BACKWARDS);
	}
	if (tally->error || !tally->counted)
		reading_degrade(reading, tally->counted ? PMCTL_STATUS_PARTIAL : loss, notes);
	if (tally->total.lapses)
		mark(reading, PMCTL_STATUS_PARTIAL, lapse_cause);
	if (backend == SHM_BACKEND_POLLED)
		mark(reading, PMCTL_STATUS_ESTIMATED, NOTE(SAMPLED));
	if (backend == SHM_BACKEND_PERF && !tally->error &&
	    perf_clock_stopped(reading->count.enabled, inside_ns)) {
		reading->count.enabled = inside_ns;
		reading->notes |= NOTE(OFFLINE);
	}
}

static struct reading shared_reading(const struct harvest *harvest, const struct entered *entered,
				     uint32_t position, const struct pmctl_ioc_earning *earnings)
{
	const struct collected_group *group = harvest->group;
	const uint32_t index = entered->domain->first_shared + position;
	struct ledger_shared *shared = ledger_shared(harvest->regions->ledger, group->entry, index);
	const struct counter *counter = &group->counters[shared->counter];
	const uint64_t missed = load_relaxed(harvest->entry->shared_notes);
	struct reading reading = reading_for(counter);
	struct visit_tally tally = { 0 };

	reading.time_ns = entered->inside_ns;
	if (shared->backend == SHM_BACKEND_NONE)
		return reading;
	if (entered->visit)
		tally = ledger_visit_tally(entered->visit, position, shared,
					   load_acquire(group->fds[index]));
	if (shared->backend != SHM_BACKEND_MODULE)
		take_samples(&reading, counter, shared->backend, &tally, entered->inside_ns);
	else if (earnings)
		take_earning(&reading, &earnings[shared->earning], &tally);
	else
		reading_degrade(&reading, PMCTL_STATUS_NOT_COUNTED,
				missed ? missed : NOTE(READ_FAILED));
	reading_judge(&reading, shared->rotates);
	if (shared->backend == SHM_BACKEND_MODULE && missed)
		mark(&reading, PMCTL_STATUS_PARTIAL, missed);
	if (entered->visit && load_relaxed(entered->visit->moved))
		mark(&reading, PMCTL_STATUS_ESTIMATED, NOTE(MOVED));
	if (entered->part_reset || load_relaxed(harvest->entry->reset_out_of_step))
		mark(&reading, PMCTL_STATUS_ESTIMATED, NOTE(PART_RESET));
	return reading;
}

/* Boxes of one domain add up. */
static int add_domain(struct harvest *harvest, uint32_t event, const struct entered *entered,
		      const struct pmctl_ioc_earning *earnings)
{
	const struct ledger_group *group = harvest->group->entry;
	const struct ledger_domain *domain = entered->domain;
	const struct shm_counter *tasks = task_counters(harvest);
	struct reading sum, box;
	bool found = false;

	for (uint32_t i = 0; i < domain->shared_count; i++) {
		if (ledger_shared(harvest->regions->ledger, group, domain->first_shared + i)
			    ->event != event)
			continue;
		box = shared_reading(harvest, entered, i, earnings);
		if (found)
			reading_add_box(&sum, &box);
		else
			sum = box;
		found = true;
	}
	for (uint32_t i = 0; !found && domain->viewed && i < group->task_count; i++) {
		found = tasks[i].event == event && is_view(&tasks[i]);
		if (found)
			sum = view_reading(harvest, entered, i);
	}
	if (!found)
		return 0;
	/* The module keeps a domain's time by its own clock. */
	if (sum.time_ns > harvest->section.time_ns)
		sum.time_ns = harvest->section.time_ns;
	if (entered->unfinished)
		mark(&sum, PMCTL_STATUS_PARTIAL, NOTE(OPEN_REGION));
	return append(harvest, &sum);
}

/* A thread may move between choosing its record and the module's choosing its domain. */
static bool earned_in(const struct harvest *harvest, const struct ledger_domain *domain,
		      const struct pmctl_ioc_earning *earnings)
{
	for (uint32_t i = 0; earnings && i < domain->shared_count; i++) {
		const struct ledger_shared *shared = ledger_shared(harvest->regions->ledger,
								   harvest->group->entry,
								   domain->first_shared + i);

		if (shared->backend == SHM_BACKEND_MODULE &&
		    (earnings[shared->earning].flags & PMCTL_IOC_EARNING_ENTERED))
			return true;
	}
	return false;
}

static void survey_domains(const struct harvest *harvest, struct entered *domains,
			   const struct pmctl_ioc_earning *earnings)
{
	const struct ledger *ledger = harvest->regions->ledger;
	const struct ledger_record *record;

	ledger_for_each(record, ledger, harvest->entry->records, next) {
		const struct ledger_place *place = ledger_at(ledger, record->place);

		for (uint32_t i = 0; i < place->count; i++) {
			struct entered *entered = &domains[place->domains[i]];

			entered->used |= record_used(record);
			entered->unfinished |= record_unfinished(record);
			entered->part_reset |= load_relaxed(record->was_reset);
		}
	}
	for (uint32_t i = 0; i < harvest->group->entry->domain_count; i++) {
		struct entered *entered = &domains[i];

		entered->index = i;
		entered->domain = ledger_domain(ledger, harvest->group->entry, i);
		entered->visit = ledger_visit(ledger, harvest->entry, i);
		if (entered->used)
			entered->inside_ns = ledger_inside_ns(ledger, harvest->entry, i);
		else if (!entered->visit)
			entered->used = earned_in(harvest, entered->domain, earnings);
	}
}

/* Stands in for an event that has no counter, or none where the threads were. */
static int add_absent(struct harvest *harvest, uint32_t event)
{
	const struct counter *counter = harvest->group->counters;
	struct reading reading;

	while (counter->event != event)
		counter++;
	reading = reading_for(counter);
	reading.id = -1;
	reading.cpu = -1;
	mark(&reading, PMCTL_STATUS_NOT_COUNTED, NOTE(OUTSIDE_CPUSET));
	return append(harvest, &reading);
}

static int add_event(struct harvest *harvest, uint32_t event, const struct entered *domains,
		     const struct pmctl_ioc_earning *earnings)
{
	const uint32_t before = harvest->section.reading_count;
	int err = 0;

	for (uint32_t i = 0, end; !err && i < harvest->record_count; i = end) {
		end = harvest_next_thread(harvest, i);
		err = add_thread(harvest, event, i, end);
	}
	for (uint32_t i = 0; !err && i < harvest->group->entry->domain_count; i++)
		if (domains[i].used)
			err = add_domain(harvest, event, &domains[i], earnings);
	return err || harvest->section.reading_count > before ? err : add_absent(harvest, event);
}

int harvest_readings(struct harvest *harvest)
{
	const struct ledger_group *group = harvest->group->entry;
	const uint32_t handle = load_relaxed(harvest->entry->handle);
	struct entered *domains = calloc(group->domain_count + 1, sizeof(*domains));
	struct pmctl_ioc_earning *room = calloc(group->earning_count + 1, sizeof(*room));
	const struct pmctl_ioc_earning *earnings = NULL;
	int err = domains && room ? 0 : -ENOMEM;

	if (!err && handle &&
	    !device_read_earnings(harvest->group->device, handle, room, group->earning_count))
		earnings = room;
	if (!err)
		survey_domains(harvest, domains, earnings);
	for (uint32_t event = 0; !err && event < group->event_count; event++)
		err = add_event(harvest, event, domains, earnings);
	free(room);
	free(domains);
	return err;
}
