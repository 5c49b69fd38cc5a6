// SPDX-License-Identifier: MIT
#include "lib/result/rows/compare.h"

#include <errno.h>
#include <math.h>
#include <string.h>

#include "lib/result/rows/info_rows.h"

struct comparison {
	const struct sink *sink;
	const struct pmctl_result *result;
	struct row_table baseline;
};

/* The totals of the whole job, which need not have run on the same hosts. */
static bool is_compared(const struct pmctl_result *result, const struct pmctl_row *row)
{
	return row->scope == PMCTL_SCOPE_TOTAL && row->statistic == PMCTL_STAT_VALUE &&
	       !row->text && row->group[0] && (!result->info.merged_ranks || row->rank < 0);
}

static struct exact_row anonymous(const struct exact_row *exact)
{
	struct exact_row key = *exact;

	key.row.host = "";
	key.row.rank = -1;
	return key;
}

static int take_baseline_row(const struct exact_row *exact, void *data)
{
	struct comparison *comparison = data;
	struct exact_row key = anonymous(exact);
	const bool message = exact->row.text && !strcmp(exact->row.name, "message");

	if (!message && !is_compared(comparison->result->baseline, &exact->row))
		return 0;
	key.value.notes &= KNOWN_NOTES;
	return row_table_add(&comparison->baseline, &key) ? 0 : -ENOMEM;
}

/* Student's t for a two-sided 95% interval. */
static double student_95(double freedom)
{
	static const double few[] = { 12.7062, 4.3027, 3.1824, 2.7764, 2.5706 };
	const uint32_t whole = (uint32_t)fmax(freedom, 1);

	/* A straight line lies above the curve, so the interval errs on the wide side. */
	if (whole < ARRAY_SIZE(few))
		return few[whole - 1] + (few[whole] - few[whole - 1]) * fmax(freedom - whole, 0);
	/* Fisher's expansion around the normal distribution's 1.96. */
	return 1.95996 +
	       (2.37227 + (2.82250 + (2.55585 + 1.58953 / freedom) / freedom) / freedom) / freedom;
}

/* Half the width of the change's interval, by Welch; NaN unless both sides were repeated. */
static double change_margin(const struct exact_row *now, const struct exact_row *old)
{
	double a, b;

	if (now->runs < 2 || old->runs < 2)
		return NAN;
	a = now->deviation * now->deviation / now->runs;
	b = old->deviation * old->deviation / old->runs;
	if (!isnormal(a + b))
		return a + b;
	return sqrt(a + b) * student_95(1 / (pow(a / (a + b), 2) / (now->runs - 1) +
					     pow(b / (a + b), 2) / (old->runs - 1)));
}

static int emit_change(const struct sink *sink, const struct exact_row *now,
		       const struct exact_row *old)
{
	static const enum pmctl_statistic statistics[] = { PMCTL_STAT_CHANGE, PMCTL_STAT_CHANGE_LOW,
							   PMCTL_STAT_CHANGE_HIGH };
	const struct amount difference = amount_difference(now->value.amounts[VARIANT_VALUE],
							   old->value.amounts[VARIANT_VALUE]);
	const double margin = change_margin(now, old);
	const double offsets[] = { 0, -margin, margin };
	struct value change = value_of_amount(difference, PMCTL_STATUS_OK, 0);
	int err = emit_stat(sink, &now->row, PMCTL_STAT_BASELINE, &old->value);

	value_inherit(&change, &now->value);
	value_inherit(&change, &old->value);
	if (margin > 0 && fabs(amount_real(difference)) <= margin)
		change.notes |= NOTE(NOISE);
	for (size_t i = 0; !err && i < ARRAY_SIZE(statistics) && !isnan(offsets[i]); i++) {
		change.amounts[VARIANT_VALUE].rest = difference.rest + offsets[i];
		err = emit_stat(sink, &now->row, statistics[i], &change);
	}
	return err;
}

static struct exact_row absent(const struct pmctl_row *row)
{
	return (struct exact_row){
		.row = *row,
		.value = value_missing(PMCTL_STATUS_NOT_COUNTED, NOTE(ONE_SIDE)),
	};
}

static int take_own_row(const struct exact_row *exact, void *data)
{
	struct comparison *comparison = data;
	const int err = comparison->sink->take(exact, comparison->sink->data);
	struct exact_row key;
	struct row_stats *old;

	if (err || !is_compared(comparison->result, &exact->row))
		return err;
	key = anonymous(exact);
	old = row_table_find(&comparison->baseline, &key);
	if (!old) {
		key = absent(&exact->row);
		return emit_change(comparison->sink, exact, &key);
	}
	old->sightings = 0;
	return emit_change(comparison->sink, exact, &old->exact);
}

/* A row that only the baseline has. */
static int emit_leftover(const struct sink *sink, const struct pmctl_result *result,
			 const struct exact_row *old)
{
	struct exact_row now = absent(&old->row);
	int err;

	now.row.host = result->info.host;
	now.row.rank = result->info.rank;
	if (now.row.text)
		return emit_message(sink, &now.row, BASELINE_MESSAGE "%s", now.row.text);
	err = sink->take(&now, sink->data);
	if (err)
		return err;
	return emit_change(sink, &now, old);
}

int emit_comparison(const struct sink *sink, const struct pmctl_result *result,
		    int (*emit)(const struct sink *sink, const struct pmctl_result *result))
{
	struct comparison comparison = { .sink = sink, .result = result };
	const struct sink baseline = { take_baseline_row, &comparison };
	const struct sink own = { take_own_row, &comparison };
	int err = emit(&baseline, result->baseline);

	if (err)
		goto release;
	err = emit(&own, result);
	for (struct row_stats *old = comparison.baseline.first; !err && old; old = old->next)
		if (old->sightings)
			err = emit_leftover(sink, result, &old->exact);
release:
	row_table_release(&comparison.baseline);
	return err;
}
