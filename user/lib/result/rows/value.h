/* SPDX-License-Identifier: MIT */
/* Numbers with a status, and the rules for adding them. */
#ifndef PMCTL_LIB_RESULT_VALUE_H
#define PMCTL_LIB_RESULT_VALUE_H

#include "common/json.h"
#include "lib/result/model/model.h"
#include "lib/result/reading.h"

/* The number whole + rest. Counts stay in whole, where sums and products are exact. */
struct amount {
	__int128 whole;
	double rest;
	double residue; /* what adding to rest has rounded off: see value_settle() */
};

enum variant {
	VARIANT_VALUE,
	VARIANT_RAW, /* before scaling */
	VARIANT_VIEW, /* with whole domains in place of shares */
	VARIANT_CEILING, /* with the sum of the ranks' views of a domain, which may overlap */
	VARIANT_FLOOR, /* with the largest view in place of shares that were split by time */
	VARIANT_COUNT,
};

/* Zeroed, it is the empty sum. A variant that is not shown equals the value. */
struct value {
	struct amount amounts[VARIANT_COUNT];
	uint32_t shown; /* a bit per variant */
	bool present;
	enum pmctl_status status;
	note_set notes;
	double coverage;
};

/* The values of one row over ranks or runs. */
struct stats {
	struct amount least, greatest;
	int32_t least_rank, greatest_rank;
	uint32_t count; /* of those with a value */
	double mean, squares;
	struct value sum; /* with the status, notes and coverage of them all */
};

static inline double amount_real(struct amount amount)
{
	return (double)amount.whole + amount.rest;
}

static inline bool value_shows(const struct value *value, enum variant variant)
{
	return value->shown >> variant & 1;
}

struct amount amount_difference(struct amount a, struct amount b);
int amount_compare(struct amount a, struct amount b);

/* The same in every locale. Returns text. */
const char *amount_text(struct amount amount, char text[NUMBER_TEXT_MAX]);

struct value value_of_amount(struct amount amount, enum pmctl_status status, note_set notes);
struct value value_missing(enum pmctl_status status, note_set notes);
struct value value_of_reading(const struct reading *reading, double scale,
			      const struct section *section);

/* A sum with some parts missing is partial. */
void value_add(struct value *sum, const struct value *part);

/* Takes over the worse status, the notes and the lesser coverage. */
void value_inherit(struct value *value, const struct value *input);

/* Rounds a sum once, at its end. It is then the same in whatever order it was added up. */
void value_settle(struct value *sum);

/* Makes the status no better than the evidence, which the notes were raised against. */
void value_object(struct value *value, enum evidence_kind kind, note_set objections);

/* rank is the value's, or -1. */
void stats_add(struct stats *stats, const struct value *value, int32_t rank);
void stats_combine(struct stats *sum, const struct stats *more);
struct value stats_mean(const struct stats *stats);
struct value stats_least(const struct stats *stats);
struct value stats_greatest(const struct stats *stats);
struct value stats_deviation(const struct stats *stats);

#endif
