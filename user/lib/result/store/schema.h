/* SPDX-License-Identifier: MIT */
/* The members of the stored format's objects, for writing and for reading. */
#ifndef PMCTL_LIB_RESULT_SCHEMA_H
#define PMCTL_LIB_RESULT_SCHEMA_H

#include "lib/result/model/model.h"

#define FORMAT_NAME "pmctl-result"
#define SCHEMA_VERSION 1

/* These hold rows that were worked out from many runs, and not the runs. */
#define TOTALS_FORMAT_NAME "pmctl-totals"

/* Beyond this a count is stored as a string, which tools that hold numbers as doubles keep. */
#define NUMERIC_COUNT_MAX (UINT64_C(1) << 53)

enum field_type {
	FIELD_TEXT, /* const char * */
	FIELD_COUNT, /* uint64_t */
	FIELD_INDEX, /* uint32_t */
	FIELD_ID, /* int32_t; null is -1 */
	FIELD_REAL, /* double; null is NaN */
	FIELD_FLAG, /* bool */
	FIELD_SCOPE,
	FIELD_STATUS,
	FIELD_MODE,
	FIELD_NOTES, /* note_set, as their codes */
};

/* A list of these ends with a NULL key. */
struct schema_field {
	const char *key;
	enum field_type type;
	size_t offset;
	bool optional; /* left out where it is empty, zero, false or null */
};

/* clang-format off */
#define REQUIRED(key, type, owner, member) { key, type, offsetof(struct owner, member), false }
#define OPTIONAL(key, type, owner, member) { key, type, offsetof(struct owner, member), true }
/* clang-format on */

extern const struct schema_field run_fields[], end_fields[], machine_fields[], cpu_fields[],
	group_fields[], event_fields[], metric_fields[], section_fields[], reading_fields[];

/* The spelling of a scope, status or mode; NULL past the last one. */
const char *field_choice(enum field_type type, uint32_t choice);

#endif
