// SPDX-License-Identifier: MIT
#include "lib/result/reading.h"

#include <string.h>

#include "lib/result/model/model.h"

/* No running package, memory or GPU draws nothing for so long. */
#define ALIVE_WITHIN_NS NSEC_PER_SEC

_Static_assert(EVIDENCE_COUNT <= 8, "struct evidence has no room for another kind");

enum pmctl_status evidence_judge(struct evidence evidence, uint32_t needs, note_set *notes)
{
	static const enum pmctl_status without[EVIDENCE_COUNT] = {
		[EVIDENCE_THROUGHOUT] = PMCTL_STATUS_PARTIAL,
		[EVIDENCE_ALL_WORK] = PMCTL_STATUS_PARTIAL,
		[EVIDENCE_OURS] = PMCTL_STATUS_PARTIAL,
		[EVIDENCE_EXACT] = PMCTL_STATUS_ESTIMATED,
		[EVIDENCE_FULL_TIME] = PMCTL_STATUS_SCALED,
		[EVIDENCE_ALIVE] = PMCTL_STATUS_NOT_COUNTED,
		[EVIDENCE_RIGHT_TIME] = PMCTL_STATUS_ESTIMATED,
		[EVIDENCE_WHOLE_JOB] = PMCTL_STATUS_PARTIAL,
	};
	const uint32_t unexamined = needs & ~(uint32_t)evidence.examined;
	enum pmctl_status status = PMCTL_STATUS_OK;

	for (uint32_t kinds = evidence.refuted | unexamined; kinds; kinds &= kinds - 1)
		status = status_worst(status, without[__builtin_ctz(kinds)]);
	if (unexamined)
		*notes |= NOTE(UNPROVEN);
	return status;
}

void evidence_attest(struct evidence *evidence, enum evidence_kind kind, note_set objections)
{
	evidence->examined |= 1U << kind;
	if (objections)
		evidence->refuted |= 1U << kind;
}

void reading_attest(struct reading *reading, enum evidence_kind kind, note_set objections)
{
	if (!status_has_value(reading->status))
		return;
	evidence_attest(&reading->evidence, kind, objections);
	reading->notes |= objections;
	reading->status = status_worst(reading->status,
				       evidence_judge(reading->evidence, 0, &reading->notes));
}

void section_attest(struct section *section, enum evidence_kind kind, note_set objections)
{
	evidence_attest(&section->evidence, kind, objections);
	section->notes |= objections;
	section->status = status_worst(section->status,
				       evidence_judge(section->evidence, 0, &section->notes));
}

void section_attest_readings(struct section *section, enum evidence_kind kind, note_set objections)
{
	for (uint32_t i = 0; i < section->reading_count; i++)
		reading_attest(&section->readings[i], kind, objections);
}

struct reading reading_for(const struct counter *counter)
{
	return (struct reading){
		.event = counter->event,
		.scope = counter->scope,
		.id = counter->id,
		.cpu = counter->attr.cpu >= 0 || counter->id < 0 ? counter->attr.cpu :
								   cpumask_first(&counter->cpus),
		.part = -1,
		.status = counter->status,
		.notes = counter->notes,
		.uuid = counter->attr.encoding.uuid,
	};
}

void reading_degrade(struct reading *reading, enum pmctl_status status, note_set notes)
{
	reading->status = status_worst(reading->status, status);
	reading->notes |= notes;
}

void reading_judge(struct reading *reading, bool may_rotate)
{
	/* A share's times are rounded; the view's are exact. */
	const struct count *count = reading->share ? &reading->view : &reading->count;

	if (!status_has_value(reading->status))
		return;
	reading_attest(reading, EVIDENCE_FULL_TIME, 0);
	if (count->running >= count->enabled)
		reading->count.running = reading->count.enabled;
	else if (!count->running && may_rotate)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(NEVER_RAN));
	else if (!count->running)
		reading_degrade(reading, PMCTL_STATUS_BUSY, NOTE(NO_SLOT));
	else if (may_rotate)
		reading_attest(reading, EVIDENCE_FULL_TIME, NOTE(MULTIPLEXED));
	else
		reading_attest(reading, EVIDENCE_THROUGHOUT, NOTE(GAP));
}

void reading_judge_view(struct reading *reading, uint64_t wall_ns)
{
	struct count *count = &reading->count;

	if (!status_has_value(reading->status))
		return;
	reading_attest(reading, EVIDENCE_FULL_TIME, 0);
	count->enabled = wall_ns;
	if (!count->running)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(NOT_VISITED));
	else if ((double)count->running < FULL_VIEW * (double)wall_ns)
		reading_attest(reading, EVIDENCE_FULL_TIME, NOTE(THREAD_VIEW));
	else
		count->enabled = count->running;
}

static long double estimate(const struct count *count, bool scaled)
{
	if (!scaled || !count->running)
		return count->value;
	return (long double)count->value * count->enabled / count->running;
}

/* Chooses the sum's running time so that scaling it once gives the sum of the estimates. */
static void add_estimates(struct count *sum, bool sum_scaled, const struct count *box,
			  bool box_scaled)
{
	const long double expected = estimate(sum, sum_scaled) + estimate(box, box_scaled);

	count_add(sum, box);
	if ((sum_scaled || box_scaled) && sum->value)
		sum->running = (uint64_t)(sum->enabled * (sum->value / expected) + 0.5L);
}

/* Time that a counter gave to others is made up for; time lost in a gap is not. */
bool reading_is_scaled(const struct reading *reading)
{
	if (reading->notes & NOTE(GAP))
		return false;
	return reading->status == PMCTL_STATUS_SCALED ||
	       (reading->notes & (NOTE(MULTIPLEXED) | NOTE(THREAD_VIEW)));
}

void reading_add_box(struct reading *sum, const struct reading *box)
{
	const bool sum_scaled = reading_is_scaled(sum), box_scaled = reading_is_scaled(box);
	const note_set notes = sum->notes | box->notes;

	if (status_has_value(sum->status) == status_has_value(box->status)) {
		add_estimates(&sum->count, sum_scaled, &box->count, box_scaled);
		add_estimates(&sum->view, sum_scaled, &box->view, box_scaled);
		sum->evidence.examined &= box->evidence.examined;
		sum->evidence.refuted |= box->evidence.refuted;
		reading_degrade(sum, box->status, notes);
		return;
	}
	if (status_has_value(box->status))
		*sum = *box;
	reading_attest(sum, EVIDENCE_ALL_WORK, notes | NOTE(MISSING_PART));
}

/* A core that sleeps may well use nothing, but no larger domain does. */
static bool reading_is_dead(const struct reading *reading, const struct section *section,
			    const char *unit)
{
	const struct count *count = reading->share ? &reading->view : &reading->count;
	const uint64_t time_ns = reading->time_ns ? reading->time_ns : section->time_ns;

	if (count->value || reading->scope < PMCTL_SCOPE_CMG || time_ns < ALIVE_WITHIN_NS)
		return false;
	if (count->enabled && count->running < ALIVE_WITHIN_NS)
		return false;
	return (unit[0] && unit[strlen(unit) - 1] == 'J') || !strcmp(unit, "Joules");
}

void section_settle(struct section *section, const struct stored_group *group)
{
	for (uint32_t i = 0; i < section->reading_count; i++) {
		struct reading *reading = &section->readings[i];
		const bool dead = reading_is_dead(reading, section,
						  group->events[reading->event].unit);

		reading_attest(reading, EVIDENCE_ALIVE, dead ? NOTE(DEAD) : 0);
		if (status_has_value(reading->status))
			reading->status = status_worst(reading->status,
						       evidence_judge(reading->evidence,
								      READING_NEEDS,
								      &reading->notes));
	}
	section->status =
		status_worst(section->status,
			     evidence_judge(section->evidence, SECTION_NEEDS, &section->notes));
}

void section_cut_short(struct section *section, note_set why)
{
	section_attest(section, EVIDENCE_ALL_WORK, why);
	section_attest_readings(section, EVIDENCE_ALL_WORK, why);
}
