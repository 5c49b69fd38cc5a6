/* SPDX-License-Identifier: MIT */
/* From parsed JSON to the parts of a result. */
#ifndef PMCTL_LIB_RESULT_DECODE_H
#define PMCTL_LIB_RESULT_DECODE_H

#include <json.h>

#include "lib/result/schema.h"

/* One per result. What it returns after a problem may be incomplete, but is safe to free. */
struct decoder {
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

void decoder_release(struct decoder *decoder);
void decoder_complain(struct decoder *decoder, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

/* NULL without memory. */
struct known_text *decoder_intern(struct decoder *decoder, const char *text);

void decode_field(struct decoder *decoder, const struct field *field, json_object *value,
		  void *object);
const char **decode_texts(struct decoder *decoder, const char *key, json_object *array,
			  uint32_t *count);
struct machine *decode_machine(struct decoder *decoder, json_object *object);
struct group_set *decode_groups(struct decoder *decoder, json_object *array);

/* Adds it to the run. */
void decode_section(struct decoder *decoder, json_object *object, struct run *run, bool interval);

/* Checks that the run is whole, and that its sections name groups and events that exist. */
void decode_check_run(struct decoder *decoder, const struct run *run);

/*
 * load.c: adds the runs of one file to the decoder's result. Only a file that is loaded alone
 * keeps its baseline. After a failure the caller drops the new runs.
 */
int load_stream(struct diag *diag, struct decoder *decoder, FILE *stream, const char *name,
		bool alone);

#endif
