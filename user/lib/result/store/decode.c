// SPDX-License-Identifier: MIT
#include "lib/result/store/decode.h"

#include <ctype.h>
#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "common/escape.h"
#include "common/json.h"

/* Far above any group file's limits. Naming things takes the square of their number. */
#define LIST_MAX 8192
#define SCALE_MAX 1e30

/* From its MIDR. */
#define A64FX_IMPLEMENTER 0x46
#define A64FX_PART 0x001

void decoder_release(struct result_decoder *decoder)
{
	tdestroy(decoder->known, free);
}

void decoder_complain(struct result_decoder *decoder, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	if (!decoder->problem[0])
		vsnprintf(decoder->problem, sizeof(decoder->problem), format, arguments);
	va_end(arguments);
}

static int by_text(const void *left, const void *right)
{
	const struct known_text *a = left, *b = right;

	return strcmp(a->text, b->text);
}

struct known_text *decoder_intern(struct result_decoder *decoder, const char *text)
{
	struct arena *arena = &decoder->result->arena;
	const struct known_text key = { .text = text };
	struct known_text *const *found = tfind(&key, &decoder->known, by_text);
	struct known_text *known;

	if (found)
		return *found;
	known = calloc(1, sizeof(*known));
	if (known)
		known->text = arena_copy(arena, text);
	if (known && !arena->failed && tsearch(known, &decoder->known, by_text))
		return known;
	arena->failed = true;
	free(known);
	return NULL;
}

static const char *string_of(json_object *value)
{
	const char *text = json_object_is_type(value, json_type_string) ?
				   json_object_get_string(value) :
				   NULL;

	return text && strlen(text) == (size_t)json_object_get_string_len(value) ? text : NULL;
}

static bool to_text(struct result_decoder *decoder, json_object *value, const char **text)
{
	const struct known_text *known = NULL;
	char *copy;

	*text = "";
	if (!string_of(value))
		return false;
	copy = strdup(string_of(value));
	if (copy) {
		unescape_name(copy);
		known = decoder_intern(decoder, copy);
	}
	free(copy);
	decoder->result->arena.failed |= !known;
	*text = known ? known->text : "";
	return true;
}

static bool to_count(json_object *value, uint64_t limit, uint64_t *count)
{
	const char *digits = string_of(value);
	char *end;

	if (digits) {
		errno = 0;
		*count = strtoull(digits, &end, 10);
		return isdigit((unsigned char)digits[0]) && !*end && !errno && *count <= limit;
	}
	/* json-c clamps what is larger. */
	if (json_object_is_type(value, json_type_int)) {
		*count = (uint64_t)json_object_get_int64(value);
		return *count < INT64_MAX && *count <= limit;
	}
	/* As in 1e+15, which is how some tools write a large integer back. */
	if (json_object_is_type(value, json_type_double)) {
		const double number = json_object_get_double(value);

		if (!(number >= 0 && number <= (double)NUMERIC_COUNT_MAX))
			return false;
		*count = (uint64_t)number;
		return number == (double)*count && *count <= limit;
	}
	return false;
}

static bool to_real(json_object *value, double *number)
{
	const enum json_type type = json_object_get_type(value);

	*number = value ? json_object_get_double(value) : NAN;
	return !value || ((type == json_type_int || type == json_type_double) && isfinite(*number));
}

static bool to_choice(const char *text, size_t length, enum field_type type, uint32_t *choice)
{
	const char *name;

	for (uint32_t i = 0; (name = field_choice(type, i)); i++) {
		if (!strncmp(text, name, length) && !name[length]) {
			*choice = i;
			return true;
		}
	}
	return false;
}

/* NOTE_SET_BITS if there is no room for another code. */
static uint32_t note_bit(struct pmctl_result *result, const char *code)
{
	uint32_t bit = note_from_code(code);

	for (; bit >= NOTE_COUNT && bit < NOTE_SET_BITS; bit++) {
		if (bit == NOTE_COUNT + result->foreign_count)
			result->foreign_notes[result->foreign_count++] = arena_copy(&result->arena,
										    code);
		if (!strcmp(result->foreign_notes[bit - NOTE_COUNT], code))
			break;
	}
	return bit;
}

static bool to_notes(struct result_decoder *decoder, json_object *value, note_set *notes)
{
	const char *note = string_of(value);

	*notes = 0;
	while (note && *note) {
		const size_t length = strspn(note, "abcdefghijklmnopqrstuvwxyz0123456789-_");
		char code[NOTE_CODE_MAX + 1] = "";
		uint32_t bit;

		if (!length || length > NOTE_CODE_MAX)
			return false;
		bit = note_bit(decoder->result, memcpy(code, note, length));
		if (bit >= NOTE_SET_BITS)
			return false;
		if (bit < NOTE_COUNT || !decoder->result->brief)
			*notes |= NOTE_BIT(bit);
		note += length + (note[length] == ' ');
	}
	return note;
}

static bool to_field(struct result_decoder *decoder, enum field_type type, json_object *value,
		     void *target)
{
	uint64_t count = 0;
	bool valid;

	switch (type) {
	case FIELD_TEXT:
		return to_text(decoder, value, target);
	case FIELD_COUNT:
		return to_count(value, UINT64_MAX, target);
	case FIELD_INDEX:
		valid = to_count(value, UINT32_MAX, &count);
		*(uint32_t *)target = (uint32_t)count;
		return valid;
	case FIELD_ID:
		valid = value && to_count(value, INT32_MAX, &count);
		*(int32_t *)target = valid ? (int32_t)count : -1;
		return valid || !value;
	case FIELD_REAL:
		return to_real(value, target);
	case FIELD_FLAG:
		*(bool *)target = json_object_get_boolean(value);
		return json_object_is_type(value, json_type_boolean);
	case FIELD_NOTES:
		return to_notes(decoder, value, target);
	default:
		return string_of(value) &&
		       to_choice(string_of(value), strlen(string_of(value)), type, target);
	}
}

void decode_field(struct result_decoder *decoder, const struct schema_field *field,
		  json_object *value, void *object)
{
	if (!to_field(decoder, field->type, value, (char *)object + field->offset) &&
	    (value || !field->optional))
		decoder_complain(decoder, "\"%s\" cannot be %.40s", field->key,
				 json_object_to_json_string_ext(value,
								JSON_C_TO_STRING_NOSLASHESCAPE));
}

bool decode_plain_field(const struct schema_field *field, const char *text, size_t length,
			void *object)
{
	void *target = (char *)object + field->offset;
	uint64_t number = 0;

	if (field->type == FIELD_SCOPE || field->type == FIELD_STATUS)
		return text[0] == '"' && to_choice(text + 1, length - 2, field->type, target);
	if (length > REAL_DIGITS)
		return false;
	for (size_t i = 0; i < length; i++) {
		if (text[i] < '0' || text[i] > '9')
			return false;
		number = 10 * number + (uint64_t)(text[i] - '0');
	}
	if (field->type == FIELD_COUNT)
		*(uint64_t *)target = number;
	else if ((field->type == FIELD_INDEX || field->type == FIELD_ID) && number <= INT32_MAX)
		*(uint32_t *)target = (uint32_t)number;
	else
		return false;
	return true;
}

void decode_fields(struct result_decoder *decoder, const struct schema_field *fields,
		   json_object *source, void *object)
{
	for (const struct schema_field *field = fields; field->key; field++) {
		json_object *value = NULL;

		if (!json_object_object_get_ex(source, field->key, &value) && !field->optional)
			decoder_complain(decoder, "\"%s\" is missing", field->key);
		decode_field(decoder, field, value, object);
	}
}

static json_object *member_of(json_object *object, const char *key)
{
	json_object *value = NULL;

	json_object_object_get_ex(object, key, &value);
	return value;
}

static uint32_t length_of(struct result_decoder *decoder, const char *key, json_object *array,
			  size_t limit)
{
	if (!json_object_is_type(array, json_type_array))
		decoder_complain(decoder, "\"%s\" is missing or is not a list", key);
	else if (json_object_array_length(array) > limit)
		decoder_complain(decoder, "\"%s\" has more than %zu entries", key, limit);
	else
		return (uint32_t)json_object_array_length(array);
	return 0;
}

const char **decode_texts(struct result_decoder *decoder, const char *key, json_object *array,
			  uint32_t *count)
{
	const struct schema_field field = { key, FIELD_TEXT, 0, false };
	const uint32_t length = length_of(decoder, key, array, INT32_MAX);
	const char **texts = arena_array(&decoder->result->arena, length, sizeof(*texts));

	for (*count = 0; texts && *count < length; (*count)++)
		decode_field(decoder, &field, json_object_array_get_idx(array, *count),
			     &texts[*count]);
	return texts;
}

/* Decodes the plain fields of each object in an array. */
static void *decode_list(struct result_decoder *decoder, const char *key, json_object *array,
			 const struct schema_field *fields, size_t size, uint32_t *count)
{
	const uint32_t length = length_of(decoder, key, array, LIST_MAX);
	char *list = arena_array(&decoder->result->arena, length, size);

	for (*count = 0; list && *count < length; (*count)++)
		decode_fields(decoder, fields, json_object_array_get_idx(array, *count),
			      list + *count * size);
	return list;
}

/* The files of release 1.0.0 say only that it is an A64FX, and how many CPUs it has. */
static void machine_look_up_peaks(struct machine *machine, uint32_t cpu_count)
{
	const struct model_query query = {
		.identity = { .vendor = VENDOR_ARM,
			      .family = A64FX_IMPLEMENTER,
			      .model = A64FX_PART },
		.cpu_count = cpu_count,
	};
	struct cpu_model *model;
	struct diag ignored;

	if (cpu_model_find(&ignored, &query, &model))
		return;
	machine->usual_hz = model->usual_hz;
	machine->flops_per_cycle = model->flops_per_cycle;
	machine->cmg_bandwidth = model->domain_bandwidth;
	cpu_model_free(model);
}

struct machine *decode_machine(struct result_decoder *decoder, json_object *object)
{
	struct arena *arena = &decoder->result->arena;
	struct machine *machine = arena_array(arena, 1, sizeof(*machine));
	uint32_t count, limit = 0;
	const struct topology_cpu *list = decode_list(decoder, "cpus", member_of(object, "cpus"),
						      cpu_fields, sizeof(*list), &count);

	if (!machine)
		return NULL;
	decode_fields(decoder, machine_fields, object, machine);
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t cpu = (uint32_t)list[i].domain[PMCTL_SCOPE_CPU];

		if (cpu >= CPUMASK_BITS) {
			decoder_complain(decoder, "there can be no CPU %d", (int32_t)cpu);
			return NULL;
		}
		limit = cpu >= limit ? cpu + 1 : limit;
	}
	machine->cpus = arena_array(arena, limit, sizeof(*list));
	if (!machine->cpus)
		return NULL;
	machine->cpu_limit = limit;
	memset(machine->cpus, 0xff, limit * sizeof(*list));
	for (uint32_t i = 0; i < count; i++)
		machine->cpus[list[i].domain[PMCTL_SCOPE_CPU]] = list[i];
	/* Of a summary's many runs, only the one that is loaded again needs them. */
	if (machine->a64fx && isnan(machine->flops_per_cycle) && !decoder->result->brief)
		machine_look_up_peaks(machine, count);
	return machine;
}

static void decode_definition(struct result_decoder *decoder, json_object *metrics,
			      struct stored_group *stored)
{
	struct arena *arena = &decoder->result->arena;
	uint32_t count;
	const struct group_metric *list = decode_list(decoder, "metrics", metrics, metric_fields,
						      sizeof(*list), &count);
	struct group *group;
	int err = 0;

	if (decoder->problem[0] || arena->failed)
		return;
	group = group_new(stored->name, "");
	stored->definition = arena_own_group(arena, group);
	if (!stored->definition)
		return;
	for (uint32_t i = 0; !err && i < stored->event_count; i++)
		err = !group_add_event(group, stored->events[i].label, stored->events[i].name);
	for (uint32_t i = 0; !err && i < count; i++)
		err = group_add_metric(group, list[i].name, list[i].unit, list[i].formula,
				       list[i].error);
	arena->failed |= err || group_compile(group);
}

static void decode_group(struct result_decoder *decoder, json_object *object,
			 struct stored_group *group)
{
	json_object *events = member_of(object, "events");

	group->events = decode_list(decoder, "events", events, event_fields, sizeof(*group->events),
				    &group->event_count);
	decode_definition(decoder, member_of(object, "metrics"), group);
	for (uint32_t i = 0; i < group->event_count; i++) {
		json_object *parts = member_of(json_object_array_get_idx(events, i), "parts");
		struct stored_event *event = &group->events[i];

		if (parts)
			event->parts = decode_texts(decoder, "parts", parts, &event->part_count);
		if (!(fabs(event->scale) <= SCALE_MAX))
			decoder_complain(decoder, "the scale of %.40s is out of range",
					 event->name);
	}
}

struct group_set *decode_groups(struct result_decoder *decoder, json_object *array)
{
	struct arena *arena = &decoder->result->arena;
	struct group_set *set = arena_array(arena, 1, sizeof(*set));

	if (!set)
		return NULL;
	set->groups = decode_list(decoder, "groups", array, group_fields, sizeof(*set->groups),
				  &set->count);
	for (uint32_t i = 0; i < set->count; i++)
		decode_group(decoder, json_object_array_get_idx(array, i), &set->groups[i]);
	if (decoder->problem[0] || arena->failed)
		return NULL;
	group_set_prepare(arena, set);
	return set;
}

void decode_check_run(struct result_decoder *decoder, const struct run *run)
{
	if (!run->machine || !run->groups) {
		decoder_complain(decoder, "\"%s\" is missing", run->groups ? "topology" : "groups");
		return;
	}
	for (uint32_t i = 0; i < run->section_count; i++) {
		const struct stored_section *section = &run->sections[i];
		const uint32_t group = section->head.group;

		if (group >= run->groups->count)
			decoder_complain(decoder, "there is no group %u", group);
		else if (section->event_limit > run->groups->groups[group].event_count)
			decoder_complain(decoder, "group %u has too few events for its readings",
					 group);
	}
}
