// SPDX-License-Identifier: MIT
#include "cli/output/legend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/text.h"
#include "common/ranges.h"

#define NOTE_BITS 64
#define EVENTS_NAMED_MAX 6

/* Returns the index of the first length bytes of text. */
static size_t string_set_add(struct string_set *set, const char *text, size_t length)
{
	for (size_t i = 0; i < set->count; i++)
		if (!strncmp(set->items[i], text, length) && !set->items[i][length])
			return i;
	set->items = must_extend(set->items, set->count, sizeof(*set->items));
	set->items[set->count] = must(strndup(text, length));
	return set->count++;
}

uint64_t legend_add_note(struct legend *legend, const char *note)
{
	uint64_t bits = 0;

	while (*note) {
		const size_t length = strcspn(note, " ");

		bits |= UINT64_C(1) << (string_set_add(&legend->codes, note, length) % NOTE_BITS);
		note += length + (note[length] == ' ');
	}
	return bits;
}

bool legend_has_note(const struct legend *legend, uint64_t notes, const char *code)
{
	for (size_t i = 0; i < legend->codes.count; i++)
		if (notes >> (i % NOTE_BITS) & 1 && !strcmp(legend->codes.items[i], code))
			return true;
	return false;
}

bool legend_add_fact(struct legend *legend, const struct pmctl_row *row)
{
	const bool words = isnan(row->value) && row->text[0];

	if (row->kind != PMCTL_ROW_INFO || (row->group[0] && !words))
		return false;
	if (!strcmp(row->name, "backend"))
		string_set_add(&legend->backends, row->text, strlen(row->text));
	else if (!strcmp(row->name, "disabled_components"))
		string_set_add(&legend->disabled, row->text, strlen(row->text));
	else if (!strcmp(row->name, "message"))
		string_set_add(&legend->messages, row->text, strlen(row->text));
	else if (row->event[0] && !strcmp(row->text, "user"))
		string_set_add(&legend->user_mode, row->event, strlen(row->event));
	else if (row->event[0] && !strcmp(row->text, "kernel"))
		string_set_add(&legend->kernel_mode, row->event, strlen(row->event));
	return true;
}

void legend_print_reference(FILE *stream, uint64_t notes)
{
	struct ranges numbers = { .stream = stream, .split_pairs = true };

	if (!notes)
		return;
	putc('[', stream);
	for (int bit = 0; bit < NOTE_BITS; bit++)
		if (notes >> bit & 1)
			ranges_add(&numbers, bit + 1, bit + 1);
	ranges_finish(&numbers);
	putc(']', stream);
}

/* As in "User mode only: a, b and 7 more.", after whatever the stream holds. */
static void print_sentence(FILE *stream, const char *title, const struct string_set *set)
{
	const size_t named = set->count > EVENTS_NAMED_MAX ? EVENTS_NAMED_MAX - 1 : set->count;

	if (!set->count)
		return;
	if (ftell(stream))
		putc(' ', stream);
	fprintf(stream, "%s: %s", title, set->items[0]);
	for (size_t i = 1; i < named; i++)
		fprintf(stream, ", %s", set->items[i]);
	if (named < set->count)
		fprintf(stream, " and %zu more", set->count - named);
	putc('.', stream);
}

void legend_tell(const struct legend *legend, paragraph_fn tell, void *data)
{
	struct strbuf counting;
	FILE *stream;
	char *text;

	if (legend->inexact_mark)
		tell("~", "Scaled or estimated.", data);
	if (legend->partial_mark)
		tell("*", "Partial.", data);
	for (size_t i = 0; i < legend->codes.count; i++) {
		const char *code = legend->codes.items[i];
		const char *cause = pmctl_note_text(code);
		char label[32];

		snprintf(label, sizeof(label), "[%zu]", i + 1);
		text = must_print("%s: %s", code, cause ? cause : "A newer pmctl explains this.");
		if (legend->note_width && !(legend->serious >> (i % NOTE_BITS) & 1)) {
			text[strcspn(text, ";")] = '\0';
			text_shorten(text, legend->note_width - strlen(label) - 1);
		}
		tell(label, text, data);
		free(text);
	}
	for (size_t i = 0; i < legend->messages.count; i++)
		tell("!", legend->messages.items[i], data);

	stream = strbuf_open(&counting);
	print_sentence(stream, "Backend", &legend->backends);
	print_sentence(stream, "User mode only", &legend->user_mode);
	print_sentence(stream, "Kernel mode only", &legend->kernel_mode);
	print_sentence(stream, "Disabled components (PMCTL_DISABLE_COMPONENTS)", &legend->disabled);
	text = strbuf_close(&counting);
	if (text[0])
		tell("", text, data);
	free(text);
}

void legend_release(struct legend *legend)
{
	struct string_set *const sets[] = { &legend->codes,	&legend->backends,
					    &legend->user_mode, &legend->kernel_mode,
					    &legend->disabled,	&legend->messages };

	for (size_t i = 0; i < ARRAY_SIZE(sets); i++) {
		for (size_t j = 0; j < sets[i]->count; j++)
			free(sets[i]->items[j]);
		free(sets[i]->items);
	}
}
