// SPDX-License-Identifier: MIT
#include "lib/result/rows/value.h"

#include <math.h>
#include <string.h>

/* Leaves room in 128 bits to add 2^30 such numbers. */
#define WHOLE_MAX 0x1p96
#define WHOLE_SCALE_MAX 0x1p32

struct amount amount_difference(struct amount a, struct amount b)
{
	return (struct amount){ .whole = a.whole - b.whole, .rest = a.rest - b.rest };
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

/* Knuth's two-sum gives the error of an addition exactly. */
static void amount_add(struct amount *sum, const struct amount *part)
{
	const double rest = sum->rest + part->rest;
	const double taken = rest - sum->rest;

	sum->residue += part->residue + (sum->rest - (rest - taken)) + (part->rest - taken);
	sum->rest = rest;
	sum->whole += part->whole;
}

void value_settle(struct value *sum)
{
	for (enum variant variant = 0; variant < VARIANT_COUNT; variant++) {
		sum->amounts[variant].rest += sum->amounts[variant].residue;
		sum->amounts[variant].residue = 0;
	}
}

void value_object(struct value *value, enum evidence_kind kind, note_set objections)
{
	struct evidence evidence = { 0 };

	evidence_attest(&evidence, kind, objections);
	value->notes |= objections;
	value->status = status_worst(value->status, evidence_judge(evidence, 0, &value->notes));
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
	for (enum variant variant = 0; variant < VARIANT_COUNT; variant++)
		amount_add(&sum->amounts[variant], &part->amounts[variant]);
	sum->shown |= part->shown;
	value_inherit(sum, part);
}

/* Of equal values the lowest rank's counts, and one without a rank comes last. */
static bool is_beyond(int order, int32_t rank, int32_t other_rank)
{
	return order > 0 || (!order && (uint32_t)rank < (uint32_t)other_rank);
}

void stats_combine(struct stats *sum, const struct stats *more)
{
	const double step = more->mean - sum->mean;

	value_add(&sum->sum, &more->sum);
	if (!more->count)
		return;
	if (!sum->count ||
	    is_beyond(amount_compare(sum->least, more->least), more->least_rank, sum->least_rank)) {
		sum->least = more->least;
		sum->least_rank = more->least_rank;
	}
	if (!sum->count || is_beyond(amount_compare(more->greatest, sum->greatest),
				     more->greatest_rank, sum->greatest_rank)) {
		sum->greatest = more->greatest;
		sum->greatest_rank = more->greatest_rank;
	}
	sum->count += more->count;
	/* Welford's method, which does not cancel when the values are nearly equal. */
	sum->mean += step * more->count / sum->count;
	sum->squares += more->squares + step * more->count * (more->mean - sum->mean);
}

void stats_add(struct stats *stats, const struct value *value, int32_t rank)
{
	const struct amount amount = value->amounts[VARIANT_VALUE];
	const struct stats one = {
		.least = amount,
		.greatest = amount,
		.least_rank = rank,
		.greatest_rank = rank,
		.count = status_has_value(value->status),
		.mean = amount_real(amount),
		.sum = *value,
	};

	stats_combine(stats, &one);
}

static struct value statistic(const struct stats *stats, struct amount amount)
{
	struct value value = value_of_amount(amount, PMCTL_STATUS_OK, 0);

	value_inherit(&value, &stats->sum);
	return value;
}

struct value stats_mean(const struct stats *stats)
{
	const struct amount sum = stats->sum.amounts[VARIANT_VALUE];
	const uint32_t count = stats->count ? stats->count : 1;

	if (!amount_compare(stats->least, stats->greatest))
		return statistic(stats, stats->least);
	return statistic(stats, (struct amount){
					.whole = sum.whole / count,
					.rest = ((double)(sum.whole % count) + sum.rest) / count,
				});
}

struct value stats_least(const struct stats *stats)
{
	return statistic(stats, stats->least);
}

struct value stats_greatest(const struct stats *stats)
{
	return statistic(stats, stats->greatest);
}

/* Of a sample, so one value has none. */
struct value stats_deviation(const struct stats *stats)
{
	if (stats->count == 1)
		return value_missing(PMCTL_STATUS_UNDEFINED, NOTE(ONE_RUN));
	if (!stats->count)
		return statistic(stats, stats->least);
	return statistic(stats,
			 (struct amount){ .rest = sqrt(stats->squares / (stats->count - 1)) });
}
