// SPDX-License-Identifier: MIT
#include "lib/result/reading.h"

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
	if (count->running >= count->enabled)
		reading->count.running = reading->count.enabled;
	else if (!count->running && may_rotate)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(NEVER_RAN));
	else if (!count->running)
		reading_degrade(reading, PMCTL_STATUS_BUSY, NOTE(NO_SLOT));
	else if (may_rotate)
		reading_degrade(reading, PMCTL_STATUS_SCALED, NOTE(MULTIPLEXED));
	else
		reading_degrade(reading, PMCTL_STATUS_PARTIAL, NOTE(GAP));
}

void reading_judge_view(struct reading *reading, uint64_t wall_ns)
{
	struct count *count = &reading->count;

	if (!status_has_value(reading->status))
		return;
	count->enabled = wall_ns;
	if (!count->running)
		reading_degrade(reading, PMCTL_STATUS_NOT_COUNTED, NOTE(NOT_VISITED));
	else if ((double)count->running < FULL_VIEW * (double)wall_ns)
		reading_degrade(reading, PMCTL_STATUS_SCALED, NOTE(THREAD_VIEW));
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

void reading_add_box(struct reading *sum, const struct reading *box)
{
	const bool sum_scaled = sum->status == PMCTL_STATUS_SCALED;
	const bool box_scaled = box->status == PMCTL_STATUS_SCALED;
	const note_set notes = sum->notes | box->notes;

	if (status_has_value(sum->status) == status_has_value(box->status)) {
		add_estimates(&sum->count, sum_scaled, &box->count, box_scaled);
		add_estimates(&sum->view, sum_scaled, &box->view, box_scaled);
		reading_degrade(sum, box->status, notes);
		return;
	}
	if (status_has_value(box->status))
		*sum = *box;
	reading_degrade(sum, PMCTL_STATUS_PARTIAL, notes | NOTE(MISSING_PART));
}
