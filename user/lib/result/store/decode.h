/* SPDX-License-Identifier: MIT */
/* From parsed JSON to the parts of a result. */
#ifndef PMCTL_LIB_RESULT_DECODE_H
#define PMCTL_LIB_RESULT_DECODE_H

#include <json.h>

#include "lib/result/store/schema.h"

/* One per result. What it returns after a problem may be incomplete, but is safe to free. */
struct result_decoder {
	struct pmctl_result *result;
	void *known; /* a tree of the texts seen so far, which ranks mostly share */
	char problem[160]; /* the first one; empty if none */
};

/* A text that is stored once, with what it was decoded into. */
struct known_text {
	const char *text;
	struct machine *machine;
	struct group_set *groups;
};

void decoder_release(struct result_decoder *decoder);
void decoder_complain(struct result_decoder *decoder, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* NULL without memory. */
struct known_text *decoder_intern(struct result_decoder *decoder, const char *text);

void decode_field(struct result_decoder *decoder, const struct schema_field *field,
		  json_object *value, void *object);
void decode_fields(struct result_decoder *decoder, const struct schema_field *fields,
		   json_object *source, void *object);

/*
 * Like decode_field(), for the JSON text of a plain whole number or word. Most of a file is those,
 * and this saves parsing them. Returns false for anything else, and for a value that is wrong.
 */
bool decode_plain_field(const struct schema_field *field, const char *text, size_t length,
			void *object);

const char **decode_texts(struct result_decoder *decoder, const char *key, json_object *array,
			  uint32_t *count);
struct machine *decode_machine(struct result_decoder *decoder, json_object *object);
struct group_set *decode_groups(struct result_decoder *decoder, json_object *array);

/* Checks that the run is whole, and that its sections name groups and events that exist. */
void decode_check_run(struct result_decoder *decoder, const struct run *run);

#endif
