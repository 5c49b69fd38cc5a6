// SPDX-License-Identifier: MIT
#include "lib/result/value.h"

#include <math.h>
#include <string.h>

/* Leaves room in 128 bits to add 2^30 such numbers. */
#define WHOLE_MAX 0x1p96
#define WHOLE_SCALE_MAX 0x1p32

struct amount amount_difference(struct amount a, struct amount b)
{
	return (struct amount){ a.whole - b.whole, a.rest - b.rest };
}

int amount_compare(struct amount a, struct amount b)
{
	return ORDER(amount_real(amount_difference(a, b)), 0);
}

const char *amount_text(struct amount amount, char text[NUMBER_TEXT_MAX])
{
	const uint64_t split = UINT64_C(10000000000000000000);
	__int128 size;
	const char *sign;

	if (fabs(amount.rest) >= 0x1p53 || amount.rest != rint(amount.rest))
		return real_text(amount_real(amount), REAL_DIGITS, text);
	amount.whole += (int64_t)amount.rest;
	sign = amount.whole < 0 ? "-" : "";
	size = amount.whole < 0 ? -amount.whole : amount.whole;
	if (size < split)
		snprintf(text, NUMBER_TEXT_MAX, "%s%llu", sign, (unsigned long long)size);
	else
		snprintf(text, NUMBER_TEXT_MAX, "%s%llu%019llu", sign,
			 (unsigned long long)(size / split), (unsigned long long)(size % split));
	return text;
}

struct value value_of_amount(struct amount amount, enum pmctl_status status, note_set notes)
{
	struct value value = { .present = true, .status = status, .notes = notes, .coverage = 1 };

	for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
		value.amounts[variant] = amount;
	return value;
}

struct value value_missing(enum pmctl_status status, note_set notes)
{
	return (struct value){ .present = true, .status = status, .notes = notes, .coverage = 1 };
}

/* An estimate of whole counts is rounded, since a fraction would claim precision. */
static struct amount scale_count(uint64_t count, double scale, double factor)
{
	const double real = (double)count * scale * factor;

	if (scale < 0 || scale > WHOLE_SCALE_MAX || scale != rint(scale) || real > WHOLE_MAX)
		return (struct amount){ .rest = real };
	if (factor == 1)
		return (struct amount){ .whole = (__int128)count * (uint64_t)scale };
	return (struct amount){ .whole = (__int128)rint(real) };
}

static double covered(const struct count *count)
{
	return count->running < count->enabled ? (double)count->running / (double)count->enabled :
						 1;
}

/* Time that a counter gave to others is made up for; time lost in a gap is not. */
static double extrapolation(const struct reading *reading, const struct count *count)
{
	const bool shared_time = reading->notes & (NOTE(MULTIPLEXED) | NOTE(THREAD_VIEW));

	if (reading->status == PMCTL_STATUS_OK || (reading->notes & NOTE(GAP)) ||
	    (reading->status == PMCTL_STATUS_PARTIAL && !shared_time))
		return 1;
	if (!count->running || count->running >= count->enabled)
		return 1;
	return (double)count->enabled / (double)count->running;
}

/* From the turns that a time-sliced group had to the whole span. */
static double stretch_of(const struct reading *reading, const struct section *section)
{
	const uint64_t time_ns = reading->time_ns ? reading->time_ns : section->time_ns;

	return time_ns && section->span_ns > time_ns ? (double)section->span_ns / (double)time_ns :
						       1;
}

struct value value_of_reading(const struct reading *reading, double scale,
			      const struct section *section)
{
	const note_set notes = reading->notes | section->notes;
	const double stretch = stretch_of(reading, section);
	const double factor = stretch * extrapolation(reading, &reading->count);
	struct value value;

	if (!status_has_value(reading->status))
		return value_missing(reading->status, notes);
	if (section->span_ns && !section->time_ns)
		return value_missing(PMCTL_STATUS_NOT_COUNTED, notes | NOTE(NEVER_RAN));
	value = value_of_amount(scale_count(reading->count.value, scale, factor), reading->status,
				notes);
	value.coverage = covered(&reading->count) / stretch;
	if (stretch > 1) {
		value.status = status_worst(value.status, PMCTL_STATUS_SCALED);
		value.notes |= NOTE(MULTIPLEXED);
	}
	if (factor > 1) {
		value.amounts[VARIANT_RAW] = scale_count(reading->count.value, scale, 1);
		value.shown |= 1 << VARIANT_RAW;
	}
	if (reading->share && reading->view.value != reading->count.value) {
		value.amounts[VARIANT_VIEW] =
			scale_count(reading->view.value, scale,
				    stretch * extrapolation(reading, &reading->view));
		value.shown |= 1 << VARIANT_VIEW;
	}
	return value;
}

void value_inherit(struct value *value, const struct value *input)
{
	value->status = status_worst(value->status, input->status);
	value->notes |= input->notes;
	value->coverage = fmin(value->coverage, input->coverage);
}

void value_add(struct value *sum, const struct value *part)
{
	const note_set notes = sum->notes | part->notes;

	if (!part->present)
		return;
	if (!sum->present) {
		*sum = *part;
		return;
	}
	if (status_has_value(sum->status) != status_has_value(part->status)) {
		if (status_has_value(part->status))
			*sum = *part;
		sum->status = PMCTL_STATUS_PARTIAL;
		sum->notes = notes | NOTE(MISSING_PART);
		return;
	}
	for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
		sum->amounts[variant].whole += part->amounts[variant].whole;
		sum->amounts[variant].rest += part->amounts[variant].rest;
	}
	sum->shown |= part->shown;
	value_inherit(sum, part);
}

void spread_add(struct spread *spread, const struct value *value)
{
	const struct amount amount = value->amounts[VARIANT_VALUE];
	const double step = amount_real(amount) - spread->mean;

	value_add(&spread->sum, value);
	if (!status_has_value(value->status))
		return;
	if (!spread->count || amount_compare(amount, spread->least) < 0)
		spread->least = amount;
	if (!spread->count || amount_compare(amount, spread->greatest) > 0)
		spread->greatest = amount;
	spread->count++;
	/* Welford's method, which does not cancel when the values are nearly equal. */
	spread->mean += step / spread->count;
	spread->squares += step * (amount_real(amount) - spread->mean);
}

static struct value statistic(const struct spread *spread, struct amount amount)
{
	struct value value = value_of_amount(amount, PMCTL_STATUS_OK, 0);

	value_inherit(&value, &spread->sum);
	return value;
}

struct value spread_mean(const struct spread *spread)
{
	const struct amount sum = spread->sum.amounts[VARIANT_VALUE];
	const uint32_t count = spread->count ? spread->count : 1;

	if (!amount_compare(spread->least, spread->greatest))
		return statistic(spread, spread->least);
	return statistic(spread,
			 (struct amount){ sum.whole / count,
					  ((double)(sum.whole % count) + sum.rest) / count });
}

struct value spread_least(const struct spread *spread)
{
	return statistic(spread, spread->least);
}

struct value spread_greatest(const struct spread *spread)
{
	return statistic(spread, spread->greatest);
}

/* Of a sample, so one value has none. */
struct value spread_deviation(const struct spread *spread)
{
	if (spread->count == 1)
		return value_missing(PMCTL_STATUS_UNDEFINED, NOTE(ONE_RUN));
	if (!spread->count)
		return statistic(spread, spread->least);
	return statistic(spread,
			 (struct amount){ .rest = sqrt(spread->squares / (spread->count - 1)) });
}
