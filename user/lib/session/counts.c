// SPDX-License-Identifier: MIT
#include "lib/session/counts.h"

#include "lib/result/reading.h"

/* One event's counters. */
struct event_deltas {
	const struct event *event;
	const struct counter *counters;
	const struct delta *deltas;
	uint32_t count;
};

static struct reading unjudged(const struct counter *counter, const struct delta *delta)
{
	struct reading reading = reading_for(counter);

	reading.count = delta->count;
	reading.view = delta->view;
	reading.share = delta->share;
	if (!delta->counted) {
		const note_set causes = delta->notes | delta->gaps;

		if (status_has_value(status_worst(delta->status, counter->status)))
			reading_degrade(&reading, PMCTL_STATUS_NOT_COUNTED, NOTE(NEVER_RAN));
		else
			reading_degrade(&reading, delta->status, causes);
		return reading;
	}
	reading.notes |= delta->notes;
	reading_attest(&reading, EVIDENCE_THROUGHOUT, delta->gaps);
	/* The session holds the descriptors, and the program inherits none that it could touch. */
	reading_attest(&reading, EVIDENCE_OURS, 0);
	reading_attest(&reading, EVIDENCE_EXACT, delta->estimated);
	return reading;
}

bool counter_is_split(const struct counter *counter)
{
	return counter->backend &&
	       (counter_is_shared(counter) || counter->scope == PMCTL_SCOPE_CMG);
}

void delta_split(struct delta *delta, struct rank_time time)
{
	if (delta->share || !time.inside_ns)
		return;
	delta->inside_ns = time.inside_ns;
	delta->earned_ns = time.earned_ns;
	delta->earned_value = rank_earned_part(delta->count.value, time.earned_ns, time.inside_ns);
}

void reading_take_share(struct reading *reading, uint64_t earned_value, struct rank_time time)
{
	struct count *count = &reading->count;

	if (!time.inside_ns || !status_has_value(reading->status))
		return;
	/* A file or a sensor has no times of its own, and a share is known by its times. */
	if (!count->enabled) {
		count->enabled = time.inside_ns;
		count->running = time.inside_ns;
	}
	reading->share = true;
	reading->view = *count;
	reading->notes &= ~NOTE(WHOLE_DOMAIN);
	if (time.earned_ns >= time.inside_ns)
		return;
	if (earned_value < count->value)
		count->value = earned_value;
	count->enabled = rank_earned_part(count->enabled, time.earned_ns, time.inside_ns);
	count->running = rank_earned_part(count->running, time.earned_ns, time.inside_ns);
	reading_attest(reading, EVIDENCE_EXACT, NOTE(SPLIT_BY_TIME));
}

static void take_share(struct reading *reading, const struct delta *delta)
{
	const struct rank_time time = { .inside_ns = delta->inside_ns,
					.earned_ns = delta->earned_ns };
	uint64_t value = delta->earned_value;

	/* What was seen of a scaled count may lie in a time with other company than the rest. */
	if (time.inside_ns && reading_is_scaled(reading))
		value = rank_earned_part(reading->count.value, time.earned_ns, time.inside_ns);
	reading_take_share(reading, value, time);
}

static struct reading *find_domain(struct section *section, const struct reading *like)
{
	for (uint32_t i = section->reading_count; i--;) {
		struct reading *reading = &section->readings[i];

		if (reading->event != like->event)
			break;
		if (reading->id == like->id)
			return reading;
	}
	return NULL;
}

static void add_bound(const struct event_deltas *event, struct section *section)
{
	const uint64_t mean_span_ns = section->time_ns / (section->calls ? section->calls : 1);

	for (uint32_t i = 0; i < event->count; i++) {
		struct reading reading = unjudged(&event->counters[i], &event->deltas[i]);
		struct reading *domain = find_domain(section, &reading);

		/* Counters take their turn one after another, so each has its own time. */
		if (section->span_ns)
			reading.time_ns = reading.share ? reading.view.enabled :
							  reading.count.enabled;
		if (mean_span_ns < SENSOR_PERIODS * event->deltas[i].update_ns)
			reading.notes |= NOTE(SHORT_SPAN);
		if (mean_span_ns < SENSOR_PERIODS_LEAST * event->deltas[i].update_ns)
			reading_attest(&reading, EVIDENCE_EXACT, NOTE(SHORT_SPAN));
		reading_judge(&reading, event->counters[i].attr.flags & COUNTER_ROTATE);
		take_share(&reading, &event->deltas[i]);
		if (domain)
			reading_add_box(domain, &reading);
		else
			section->readings[section->reading_count++] = reading;
	}
}

/* Every CPU of a CMG sees the same counts, so the one that watched longest stands for it. */
static void add_views(const struct event_deltas *event, struct section *section)
{
	for (uint32_t i = 0; i < event->count; i++) {
		struct reading reading = unjudged(&event->counters[i], &event->deltas[i]);
		uint32_t best = i;

		if (find_domain(section, &reading))
			continue;
		for (uint32_t j = i + 1; j < event->count; j++)
			if (event->counters[j].id == reading.id &&
			    event->deltas[j].count.running > event->deltas[best].count.running)
				best = j;
		reading = unjudged(&event->counters[best], &event->deltas[best]);
		reading_judge_view(&reading, section->time_ns);
		take_share(&reading, &event->deltas[best]);
		section->readings[section->reading_count++] = reading;
	}
}

static bool covers_every_cpu(const struct event *event, const struct topology *topology)
{
	struct cpumask missing = topology->allowed;

	for (uint32_t i = 0; i < event->instance_count; i++)
		if (!cpumask_and_not(&missing, &missing, &event->instances[i].cpus))
			return true;
	return false;
}

static void add_threads(const struct event_deltas *event, const struct topology *topology,
			struct section *section)
{
	const bool may_rotate = (event->counters->attr.flags & COUNTER_ROTATE) &&
				covers_every_cpu(event->event, topology);
	struct count whole = { 0 };
	bool all_counted = true;

	for (uint32_t i = 0; i < event->count; i++) {
		count_add_part(&whole, &event->deltas[i].count);
		all_counted &= event->deltas[i].counted;
	}
	if (event->count > 1 && (!all_counted || count_parts_complete(&whole)))
		whole.enabled = whole.running;

	for (uint32_t i = 0; i < event->count; i++) {
		struct reading reading = unjudged(&event->counters[i], &event->deltas[i]);

		count_cover_like(&reading.count, &whole);
		/* A CPU that the program never ran on gets no row: its zero says nothing. */
		if (event->deltas[i].counted && !reading.count.running && whole.running)
			reading.id = -1;
		if (event->count > 1 && reading.cpu < 0)
			reading.part = (int32_t)event->counters[i].instance;
		reading_judge(&reading, may_rotate);
		/* Ranks that run on one CPU count only their own threads there, which adds up. */
		reading.share = reading.scope != PMCTL_SCOPE_THREAD;
		if (reading.share)
			reading.view = reading.count;
		section->readings[section->reading_count++] = reading;
	}
}

void section_from_deltas(struct section *section, const struct topology *topology,
			 const struct group *group, const struct plan *plan,
			 const struct delta *deltas, const note_set *missed)
{
	section->reading_count = 0;
	for (uint32_t start = 0, end = 0; start < plan->count; start = end) {
		const struct counter *counter = &plan->counters[start];
		const uint32_t first = section->reading_count;
		struct event_deltas event;

		while (end < plan->count && plan->counters[end].event == counter->event)
			end++;
		event = (struct event_deltas){ &group->events[counter->event].event, counter,
					       &deltas[start], end - start };
		if (!(counter->attr.flags & COUNTER_TASK))
			add_bound(&event, section);
		else if (counter->scope == PMCTL_SCOPE_CMG)
			add_views(&event, section);
		else
			add_threads(&event, topology, section);
		for (uint32_t i = first; i < section->reading_count; i++)
			reading_attest(&section->readings[i], EVIDENCE_ALL_WORK,
				       missed[counter->event]);
	}
	/* The time is the wall clock's while the counters were active, wherever the work was. */
	section_attest(section, EVIDENCE_ALL_WORK, 0);
	section_attest(section, EVIDENCE_RIGHT_TIME, 0);
}
