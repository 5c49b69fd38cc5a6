// SPDX-License-Identifier: MIT
/* One section's readings, each with the evidence for and against it. */
#include <stdlib.h>

#include "common/heap.h"
#include "counter/device.h"
#include "counter/perf.h"
#include "lib/result/reading.h"
#include "lib/session/counts.h"
#include "lib/session/regions/collector.h"

/* The bits that markers can have meant. */
#define MARKER_NOTES ((UINT64_C(1) << MARKER_NOTE_COUNT) - 1)

/* A domain that a section's threads have entered. */
struct domain_state {
	uint32_t index;
	const struct shm_domain *domain;
	const struct domain_totals *domain_totals; /* NULL if only the module saw a thread there */
	bool used; /* by some thread */
	bool unfinished;
	bool part_reset; /* some of its threads have reset the region, and others have not */
	uint64_t inside_ns;
};

static int append(struct region_reader *reader, const struct reading *reading)
{
	struct section *section = &reader->section;
	struct reading *grown = array_grow(section->readings, section->reading_count,
					   sizeof(*grown));

	if (!grown)
		return -ENOMEM;
	section->readings = grown;
	section->readings[section->reading_count++] = *reading;
	return 0;
}

static const struct shm_counter *task_counters(const struct region_reader *reader)
{
	return shm_at(reader->shm, reader->group->entry->tasks);
}

static struct reading reading_for_task(const struct region_reader *reader, uint32_t task)
{
	return reading_for(&reader->group->counters[reader->group->task_counters[task]]);
}

/* The sum of some totals of one thread, not yet judged by its times. */
static struct reading task_reading(const struct region_reader *reader, uint32_t task,
				   const struct thread_totals *const *totals, uint32_t count)
{
	struct reading reading = reading_for_task(reader, task);
	enum pmctl_status loss = PMCTL_STATUS_NOT_COUNTED;
	uint64_t calls = 0, lost = 0, ticks = 0, abandoned = 0;
	bool unfinished = false;
	note_set causes = 0;

	reading.id = totals[0]->tid;
	reading.cpu = totals[0]->cpu;
	for (uint32_t i = 0; i < count; i++) {
		const struct thread_accum *accum = &totals[i]->accums[task];

		count_add(&reading.count, &accum->count);
		causes |= accum->notes & MARKER_NOTES;
		loss = status_worst(loss, accum->status);
		lost += accum->lost;
		calls += totals[i]->calls;
		ticks += totals[i]->ticks;
		abandoned += totals[i]->abandoned_ticks;
		unfinished |= thread_totals_unfinished(totals[i]);
		if (reading.cpu < 0 || reading.cpu != totals[i]->cpu)
			reading.cpu = -1;
	}
	/* With no finished span the open one gives the time, and 0 stands for the section's. */
	if (calls)
		reading.time_ns = ticks ? ticks_to_ns(ticks) : 1;
	else
		reading.time_ns = ticks_to_ns(abandoned);

	reading.notes |= causes & NOTE(USER_ONLY);
	causes &= ~NOTE(USER_ONLY);
	if (lost && !causes)
		causes = NOTE(MISSED_SPAN);
	if (lost && lost >= calls)
		reading_degrade(&reading, loss, causes);
	/* A marker adds a span only if it has read the same counter, its own, at both ends. */
	reading_attest(&reading, EVIDENCE_OURS, causes & NOTE(MISSED_SPAN));
	reading_attest(&reading, EVIDENCE_THROUGHOUT, causes & ~NOTE(MISSED_SPAN));
	reading_attest(&reading, EVIDENCE_ALL_WORK, unfinished ? NOTE(OPEN_REGION) : 0);
	reading_attest(&reading, EVIDENCE_EXACT, 0);
	return reading;
}

static int add_thread(struct region_reader *reader, uint32_t event, uint32_t first, uint32_t end)
{
	const struct shm_counter *tasks = task_counters(reader);
	const struct event *definition = &reader->group->group->events[event].event;
	const bool hybrid = definition->instance_count > 1;
	struct section *section = &reader->section;
	const uint32_t start = section->reading_count;
	struct count whole = { 0 };
	bool rotates = false;

	for (uint32_t i = 0; i < reader->group->entry->task_count; i++) {
		struct reading reading;

		if (tasks[i].event != event || shm_counter_is_view(&tasks[i]))
			continue;
		reading = task_reading(reader, i, &reader->totals[first], end - first);
		reading.part = hybrid ? (int32_t)tasks[i].instance : -1;
		rotates |= !!(tasks[i].flags & COUNTER_ROTATE);
		count_add_part(&whole, &reading.count);
		if (append(reader, &reading))
			return -ENOMEM;
	}
	if (hybrid && count_parts_complete(&whole))
		whole.enabled = whole.running;
	for (uint32_t i = start; i < section->reading_count; i++) {
		struct reading *reading = &section->readings[i];

		if (hybrid)
			count_cover_like(&reading->count, &whole);
		reading_judge(reading, rotates);
		/* A counter is enabled only while its thread is on a CPU. */
		if (definition->counts_when_idle && status_has_value(reading->status) &&
		    (double)whole.enabled < FULL_VIEW * (double)reading->time_ns)
			reading->notes |= NOTE(IDLE_LEFT_OUT);
	}
	return 0;
}

/*
 * Among ranks, turns a judged reading of a whole domain into this rank's share. earned is the part
 * of its count that the rank has earned, span by span.
 */
static void take_share(const struct region_reader *reader, const struct domain_state *state,
		       uint64_t earned, struct reading *reading)
{
	const struct shm_stay *stay = NULL;

	if (state->domain_totals)
		stay = occupancy_stay(reader->shm, &state->domain_totals->occupancy);
	if (stay)
		reading_take_share(reading, earned,
				   rank_stay_read(&reader->regions->ranks, &stay->rank));
}

static struct reading view_reading(const struct region_reader *reader,
				   const struct domain_state *state, uint32_t task)
{
	const struct regions *regions = reader->regions;
	const struct thread_totals *best = shm_best_view(reader->shm, reader->entry, state->index,
							 task);
	struct reading reading = reading_for_task(reader, task);
	struct cpumask cpus;

	if (best)
		reading = task_reading(reader, task, &best, 1);
	topology_domain_cpus(regions->topology, reading.scope, state->domain->id, &cpus);
	reading.id = state->domain->id;
	reading.cpu = cpumask_first(&cpus);
	reading.time_ns = state->inside_ns;
	reading_judge_view(&reading, state->inside_ns);
	reading_attest(&reading, EVIDENCE_EXACT, best && best->roamed ? NOTE(MOVED) : 0);
	if (best && best->earned)
		take_share(reader, state,
			   ((const uint64_t *)shm_at(reader->shm, best->earned))[task], &reading);
	cpumask_and_not(&cpus, &cpus, &regions->topology->assistant);
	if (cpumask_and_not(&cpus, &cpus, regions->setup->origin.cpus))
		reading.notes |= NOTE(NEIGHBOURS);
	return reading;
}

static void take_earning(struct reading *reading, const struct pmctl_ioc_earning *earning,
			 const struct domain_accum *base)
{
	const struct count share = count_from_tally(&earning->share);
	const struct count view = count_from_tally(&earning->view);
	const bool offline = (earning->status & PMCTL_IOC_STATUS_ERRNO) == ENODEV;
	note_set gaps = 0;

	reading->share = true;
	reading->count = count_since(&share, &base->share_base);
	reading->view = count_since(&view, &base->view_base);
	reading->time_ns = reading->view.enabled;
	/* The module shows every gap in the times. Its status only tells the cause. */
	if (reading->view.running < reading->view.enabled) {
		gaps |= offline ? NOTE(OFFLINE) : 0;
		gaps |= earning->status & PMCTL_IOC_STATUS_STEPPED_BACK ? NOTE(BACKWARDS) : 0;
	}
	if (gaps && !reading->view.running)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, gaps);
	if (!(earning->flags & PMCTL_IOC_EARNING_ENTERED))
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(MISSED_SPAN));
	reading_attest(reading, EVIDENCE_THROUGHOUT, gaps);
	reading_attest(reading, EVIDENCE_EXACT,
		       earning->flags & PMCTL_IOC_EARNING_MOVED ? NOTE(MOVED) : 0);
}

/* A counter that the collector reads for the markers. */
static void judge_polled(const struct region_reader *reader, const struct open_counter *open,
			 struct reading *reading)
{
	note_set objections = NOTE(SAMPLED) | open->estimated;

	if (reader->mean_span_ns < SENSOR_PERIODS * open->update_ns)
		objections |= NOTE(SHORT_SPAN);
	reading_attest(reading, EVIDENCE_EXACT, objections);
}

static note_set cause_of_gaps(const struct shm_shared_counter *shared)
{
	if (shared->backend == SHM_BACKEND_POWERCAP)
		return NOTE(WRAP);
	if (shared->progress.stepped_back)
		return NOTE(BACKWARDS);
	if (shared->progress.unwatched)
		return NOTE(WRAP);
	return shared->backend == SHM_BACKEND_POLLED ? NOTE(READ_FAILED) : NOTE(GAP);
}

static void take_samples(struct reading *reading, const struct counter *counter,
			 const struct shm_shared_counter *shared, const struct domain_accum *accum,
			 uint64_t inside_ns)
{
	enum pmctl_status loss = PMCTL_STATUS_NOT_COUNTED;
	note_set failure = 0, gaps = 0;

	reading->count = accum->total.count;
	if (accum->error == -EBUSY)
		loss = backend_refusal(&perf_backend, counter, accum->error, &failure);
	else if (accum->error == -ERANGE)
		failure = NOTE(BACKWARDS);
	else if (accum->error || !accum->counted)
		failure = NOTE(READ_FAILED);
	if (!accum->counted)
		reading_degrade(reading, loss, failure);

	if (accum->total.gaps)
		gaps = cause_of_gaps(shared);
	if (shared->backend == SHM_BACKEND_PERF && !failure &&
	    perf_clock_stopped(reading->count.enabled, inside_ns)) {
		reading->count.enabled = inside_ns;
		gaps |= NOTE(OFFLINE);
	}
	reading_attest(reading, EVIDENCE_THROUGHOUT, failure | gaps);
}

static struct reading shared_reading(const struct region_reader *reader,
				     const struct domain_state *state, uint32_t position,
				     const struct pmctl_ioc_earning *earnings)
{
	const struct collected_group *group = reader->group;
	const struct domain_access access = domains_access(reader->regions, reader->shm,
							   reader->section.group);
	const struct shm_shared_counter *shared =
		shm_shared(reader->shm, group->entry, state->domain->first_shared + position);
	const struct counter *counter = &group->counters[shared->counter];
	const bool in_module = shared->backend == SHM_BACKEND_MODULE;
	const note_set missed = in_module ? reader->entry->shared_notes & MARKER_NOTES : 0;
	struct reading reading = reading_for(counter);
	struct domain_value value = { 0 };
	note_set doubts = 0;

	reading.time_ns = state->inside_ns;
	if (shared->backend == SHM_BACKEND_NONE)
		return reading;
	if (state->domain_totals)
		value = domain_totals_read(&access, state->domain, state->domain_totals, position);
	if (!in_module)
		take_samples(&reading, counter, shared, &value.accum, state->inside_ns);
	else if (earnings)
		take_earning(&reading, &earnings[shared->earning], &value.accum);
	else
		reading_degrade(&reading, PMCTL_STATUS_NOT_COUNTED,
				missed ? missed : NOTE(READ_FAILED));
	reading_judge(&reading, shared->rotates);
	/* Markers check their descriptors, and say when the module did not let them in. */
	reading_attest(&reading, EVIDENCE_OURS, missed);

	if (state->domain_totals && state->domain_totals->moved)
		doubts |= NOTE(MOVED);
	if (state->part_reset || reader->entry->reset_out_of_step)
		doubts |= NOTE(PART_RESET);
	reading_attest(&reading, EVIDENCE_EXACT, doubts);
	if (shared->backend == SHM_BACKEND_POLLED)
		judge_polled(reader, counter_set_at(group->polled, shared->counter), &reading);
	if (!in_module)
		take_share(reader, state, value.earned, &reading);
	return reading;
}

/* Boxes of one domain add up. */
static int add_domain(struct region_reader *reader, uint32_t event,
		      const struct domain_state *state, const struct pmctl_ioc_earning *earnings)
{
	const struct shm_group *group = reader->group->entry;
	const struct shm_domain *domain = state->domain;
	const struct shm_counter *tasks = task_counters(reader);
	struct reading sum, box;
	bool found = false;

	for (uint32_t i = 0; i < domain->shared_count; i++) {
		if (shm_shared(reader->shm, group, domain->first_shared + i)->event != event)
			continue;
		box = shared_reading(reader, state, i, earnings);
		if (found)
			reading_add_box(&sum, &box);
		else
			sum = box;
		found = true;
	}
	for (uint32_t i = 0; !found && domain->viewed && i < group->task_count; i++) {
		found = tasks[i].event == event && shm_counter_is_view(&tasks[i]);
		if (found)
			sum = view_reading(reader, state, i);
	}
	if (!found)
		return 0;
	/* The module keeps a domain's time by its own clock. */
	if (sum.time_ns > reader->section.time_ns)
		sum.time_ns = reader->section.time_ns;
	reading_attest(&sum, EVIDENCE_ALL_WORK, state->unfinished ? NOTE(OPEN_REGION) : 0);
	return append(reader, &sum);
}

/* A thread may move between choosing its totals and the module's choosing its domain. */
static bool earned_in(const struct region_reader *reader, const struct shm_domain *domain,
		      const struct pmctl_ioc_earning *earnings)
{
	for (uint32_t i = 0; earnings && i < domain->shared_count; i++) {
		const struct shm_shared_counter *shared =
			shm_shared(reader->shm, reader->group->entry, domain->first_shared + i);

		if (shared->backend == SHM_BACKEND_MODULE &&
		    (earnings[shared->earning].flags & PMCTL_IOC_EARNING_ENTERED))
			return true;
	}
	return false;
}

static void survey_domains(const struct region_reader *reader, struct domain_state *domains,
			   const struct pmctl_ioc_earning *earnings)
{
	const struct marker_shm *shm = reader->shm;
	const struct thread_totals *totals;

	shm_for_each(totals, shm, reader->entry->totals, next) {
		const struct cpu_domains *around = shm_at(shm, totals->around);

		for (uint32_t i = 0; i < around->count; i++) {
			struct domain_state *state = &domains[around->domains[i]];

			state->used |= thread_totals_used(totals);
			state->unfinished |= thread_totals_unfinished(totals);
			state->part_reset |= totals->was_reset;
		}
	}
	for (uint32_t i = 0; i < reader->group->entry->domain_count; i++) {
		struct domain_state *state = &domains[i];

		state->index = i;
		state->domain = shm_domain(shm, reader->group->entry, i);
		state->domain_totals = shm_domain_totals(shm, reader->entry, i);
		/* Markers keep the domains' times only where they read a domain's counter themselves. */
		if (state->used && shm_group_keeps_domains(reader->group->entry))
			state->inside_ns = shm_inside_ns(shm, reader->entry, i);
		else if (!state->used && !state->domain_totals)
			state->used = earned_in(reader, state->domain, earnings);
	}
}

/* Stands in for an event that has no counter, or none where the threads were. */
static int add_absent(struct region_reader *reader, uint32_t event)
{
	const struct counter *counter = reader->group->counters;
	struct reading reading;

	while (counter->event != event)
		counter++;
	reading = reading_for(counter);
	reading.id = -1;
	reading.cpu = -1;
	if (status_has_value(reading.status))
		reading_degrade(&reading, PMCTL_STATUS_NOT_COUNTED, NOTE(OUTSIDE_CPUSET));
	return append(reader, &reading);
}

static int add_event(struct region_reader *reader, uint32_t event,
		     const struct domain_state *domains, const struct pmctl_ioc_earning *earnings)
{
	const uint32_t before = reader->section.reading_count;
	int err = 0;

	for (uint32_t i = 0, end; !err && i < reader->totals_count; i = end) {
		end = region_reader_next_thread(reader, i);
		err = add_thread(reader, event, i, end);
	}
	for (uint32_t i = 0; !err && i < reader->group->entry->domain_count; i++)
		if (domains[i].used)
			err = add_domain(reader, event, &domains[i], earnings);
	return err || reader->section.reading_count > before ? err : add_absent(reader, event);
}

int region_reader_fill(struct region_reader *reader)
{
	const struct shm_group *group = reader->group->entry;
	const uint32_t handle = reader->entry->handle;
	struct domain_state *domains = calloc(group->domain_count + 1, sizeof(*domains));
	struct pmctl_ioc_earning *room = calloc(group->earning_count + 1, sizeof(*room));
	const struct pmctl_ioc_earning *earnings = NULL;
	int err = domains && room ? 0 : -ENOMEM;

	if (!err && handle &&
	    !device_read_earnings(reader->group->device, handle, room, group->earning_count))
		earnings = room;
	if (!err)
		survey_domains(reader, domains, earnings);
	for (uint32_t event = 0; !err && event < group->event_count; event++)
		err = add_event(reader, event, domains, earnings);
	free(room);
	free(domains);
	return err;
}
