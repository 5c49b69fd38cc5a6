/* SPDX-License-Identifier: MIT */
/* The members of the stored format's objects, for writing and for reading. */
#ifndef PMCTL_LIB_RESULT_SCHEMA_H
#define PMCTL_LIB_RESULT_SCHEMA_H

#include "lib/result/model.h"

#define FORMAT_NAME "pmctl-result"
#define SCHEMA_VERSION 1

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
struct field {
	const char *key;
	enum field_type type;
	size_t offset;
	bool optional; /* left out where it is empty, zero, false or null */
};

extern const struct field run_fields[], machine_fields[], cpu_fields[], group_fields[],
	event_fields[], metric_fields[], section_fields[], reading_fields[];

/* The spelling of a scope, status or mode; NULL past the last one. */
const char *field_choice(enum field_type type, uint32_t choice);

#endif
