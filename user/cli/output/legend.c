// SPDX-License-Identifier: MIT
#include "cli/output/legend.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"

#define EVENTS_NAMED_MAX 6

static size_t append(struct words *words, const char *text, size_t length)
{
	words->items = must_extend(words->items, words->count, sizeof(*words->items));
	words->items[words->count] = must(strndup(text, length));
	return words->count++;
}

/* Returns its index. */
static size_t add_once(struct words *words, const char *text, size_t length)
{
	for (size_t i = 0; i < words->count; i++)
		if (!strncmp(words->items[i], text, length) && !words->items[i][length])
			return i;
	return append(words, text, length);
}

uint64_t legend_add_note(struct legend *legend, const char *note)
{
	uint64_t bits = 0;

	while (*note) {
		const size_t length = strcspn(note, " ");

		bits |= UINT64_C(1) << (add_once(&legend->codes, note, length) % 64);
		note += length + (note[length] == ' ');
	}
	return bits;
}

bool legend_add_fact(struct legend *legend, const struct pmctl_row *row)
{
	const char *event = strncmp(row->name, "mode:", 5) ? NULL : row->name + 5;

	if (row->kind != PMCTL_ROW_INFO || (row->group[0] && !(isnan(row->value) && row->text[0])))
		return false;
	if (!strcmp(row->name, "backend"))
		add_once(&legend->backends, row->text, strlen(row->text));
	else if (!strcmp(row->name, "disabled_components"))
		add_once(&legend->disabled, row->text, strlen(row->text));
	else if (!strcmp(row->name, "message"))
		append(&legend->messages, row->text, strlen(row->text));
	else if (event && !strcmp(row->text, "user"))
		add_once(&legend->user_mode, event, strlen(event));
	else if (event && !strcmp(row->text, "kernel"))
		add_once(&legend->kernel_mode, event, strlen(event));
	return true;
}

static void print_list(FILE *stream, const char *title, const struct words *words)
{
	const size_t named = words->count > EVENTS_NAMED_MAX ? EVENTS_NAMED_MAX - 1 : words->count;

	if (!words->count)
		return;
	fprintf(stream, "%s%s: ", ftell(stream) ? " " : "", title);
	for (size_t i = 0; i < named; i++)
		fprintf(stream, "%s%s", i ? ", " : "", words->items[i]);
	if (named < words->count)
		fprintf(stream, " and %zu more", words->count - named);
	putc('.', stream);
}

static void tell_counting(const struct legend *legend, paragraph_fn tell, void *data)
{
	char *text = NULL;
	size_t size;
	FILE *stream = must(open_memstream(&text, &size));

	print_list(stream, "Backend", &legend->backends);
	print_list(stream, "User mode only", &legend->user_mode);
	print_list(stream, "Kernel mode only", &legend->kernel_mode);
	print_list(stream, "Disabled components (PMCTL_DISABLE_COMPONENTS)", &legend->disabled);
	fclose(stream);
	if (*(char *)must(text))
		tell("", text, data);
	free(text);
}

void legend_tell(const struct legend *legend, paragraph_fn tell, void *data)
{
	if (legend->inexact_mark)
		tell("~", "Scaled or estimated.", data);
	if (legend->partial_mark)
		tell("*", "Partial.", data);
	for (size_t i = 0; i < legend->codes.count; i++) {
		const char *code = legend->codes.items[i];
		const char *cause = pmctl_note_text(code);
		char *text = must_print("%s: %s", code,
					cause ? cause : "A newer pmctl explains this.");
		char label[32];

		snprintf(label, sizeof(label), "[%zu]", i + 1);
		tell(label, text, data);
		free(text);
	}
	for (size_t i = 0; i < legend->messages.count; i++)
		tell("!", legend->messages.items[i], data);
	tell_counting(legend, tell, data);
}

void legend_release(struct legend *legend)
{
	struct words *const lists[] = {
		&legend->codes,	      &legend->backends, &legend->user_mode,
		&legend->kernel_mode, &legend->disabled, &legend->messages
	};

	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		for (size_t j = 0; j < lists[i]->count; j++)
			free(lists[i]->items[j]);
		free(lists[i]->items);
	}
}
