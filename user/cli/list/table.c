// SPDX-License-Identifier: MIT
/*
 * The listing for people. Columns have fixed widths, since rows are printed as they come.
 * An entry is one line, for grep; only a terminal gets its last column wrapped.
 */
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/list/list.h"
#include "cli/memory.h"
#include "cli/text.h"
#include "common/heap.h"

#define HANGING_INDENT 6
#define ROOM_FOR_TEXT 45

static size_t line_width(const struct listing *listing)
{
	return listing->terminal ? text_columns(STDOUT_FILENO) : SIZE_MAX;
}

/* Prints the formatted columns and then the text, which goes below them if room is short. */
__attribute__((format(printf, 3, 4))) static void print_row(size_t width, const char *text,
							    const char *format, ...)
{
	char *columns, *escaped;
	va_list arguments;
	size_t length, used;

	va_start(arguments, format);
	columns = must(heap_vprint(format, arguments));
	va_end(arguments);
	escaped = must(text_escape(columns));
	length = strlen(escaped);
	used = text_width(escaped, length);
	if (text[0] && (used + strlen(text) <= width || used + ROOM_FOR_TEXT <= width)) {
		fputs(escaped, stdout);
		text_print_wrapped(stdout, text, used, width, WRAP_WORDS);
		goto out;
	}
	while (length && escaped[length - 1] == ' ')
		length--;
	printf("%.*s\n", (int)length, escaped);
	if (text[0]) {
		printf("%*s", HANGING_INDENT, "");
		text_print_wrapped(stdout, text, HANGING_INDENT, width, WRAP_WORDS);
	}
out:
	free(escaped);
	free(columns);
}

static void start_paragraph(const struct listing *listing)
{
	if (listing->entries || listing->disabled[0])
		putchar('\n');
}

static void table_begin(struct listing *listing)
{
	if (listing->disabled[0])
		printf("Switched off by " DISABLE_VARIABLE "=%s\n", listing->disabled);
}

static void table_component(struct listing *listing, const struct pmctl_component_info *component)
{
	char *text = must_print(component->detail[0] ? "%s. Here: %s" : "%s",
				component->description, component->detail);

	if (!listing->section_entries) {
		start_paragraph(listing);
		printf("%-10s %-12s %s\n", "Component", "State", "Description");
	}
	print_row(line_width(listing), text, "%-10s %-12s ", component->name, component->state);
	free(text);
}

static void print_error(size_t width, const char *error)
{
	if (error[0])
		print_row(width, error, "    error: ");
}

static void print_whole_group(const struct listing *listing, const struct pmctl_group_info *group)
{
	const size_t width = line_width(listing);
	char *description = must(strdup(group->description));

	start_paragraph(listing);
	print_row(width, group->summary, "%s: ", group->name);
	print_row(width, group->origin, "  From ");
	print_error(width, group->error);

	if (group->events[0])
		printf("\n  Events%s\n",
		       group->fits ? "" : " (too many to count at once: time-sliced)");
	for (size_t i = 0; group->events[i]; i++) {
		const struct pmctl_group_event *event = group->events[i];
		const bool missing = event->status >= PMCTL_STATUS_BUSY;

		print_row(width, missing ? pmctl_status_name(event->status) : "",
			  "    %-18s %-41s ", event->label, event->name);
		print_error(width, event->error);
	}

	if (group->metrics[0])
		puts("\n  Metrics");
	for (size_t i = 0; group->metrics[i]; i++) {
		const struct pmctl_group_metric *metric = group->metrics[i];

		print_row(width, metric->formula,
			  metric->unit[0] ? "    %s [%s] = " : "    %s%s = ", metric->name,
			  metric->unit);
		print_error(width, metric->error);
	}

	if (description[0])
		putchar('\n');
	for (char *rest = description; rest && rest[0];)
		print_row(SIZE_MAX, strsep(&rest, "\n"), "  ");
	free(description);
}

static void table_group(struct listing *listing, const struct pmctl_group_info *group,
			const char *state)
{
	char *text;

	if (listing->pattern) {
		print_whole_group(listing, group);
		return;
	}
	if (!listing->section_entries) {
		start_paragraph(listing);
		printf("%-17s %-12s %s\n", "Group", "State", "Summary");
	}
	text = must_print("%s%s", group->fits ? "" : "(time-sliced) ",
			  group->error[0] ? group->error : group->summary);
	print_row(line_width(listing), text, "%-17s %-12s ", group->name, state);
	free(text);
}

static void table_event(struct listing *listing, const struct pmctl_event_info *event)
{
	char *text;

	if (strcmp(listing->component, event->component) != 0) {
		snprintf(listing->component, sizeof(listing->component), "%s", event->component);
		start_paragraph(listing);
		text = must_print("Event (%s)", event->component);
		printf("%-41s %-7s %-4s %-11s %s\n", text, "Scope", "Unit", "Here", "Description");
		free(text);
	}
	if (!listing->cpu && event->status >= PMCTL_STATUS_UNDEFINED)
		legend_add_note(&listing->legend, event->note);
	text = must_print(event->aliases[0] ? "%s (also %s)" : "%s", event->description,
			  event->aliases);
	print_row(line_width(listing), text, "%-41s %-7s %-4s %-11s ", event->name,
		  pmctl_scope_name(event->scope), event->unit,
		  listing->cpu ? "-" : pmctl_status_name(event->status));
	free(text);
}

static void table_end_section(struct listing *listing)
{
	if (listing->pattern || !listing->section_entries)
		return;
	if (listing->section == SECTION_GROUPS)
		puts("\n'pmctl list groups NAME' shows a group's events and formulas.");
	if (listing->section == SECTION_EVENTS && !listing->cpu && !listing->selected)
		puts("\n'pmctl list events --component pfm' shows the names that libpfm4 adds.");
}

static void table_end(struct listing *listing)
{
	const struct string_set *codes = &listing->legend.codes;

	for (size_t i = 0; i < codes->count; i++) {
		const char *text = pmctl_note_text(codes->items[i]);

		putchar('\n');
		print_row(TEXT_COLUMNS, text ? text : "", "%s: ", codes->items[i]);
	}
}

const struct list_format list_table = {
	.begin = table_begin,
	.end_section = table_end_section,
	.end = table_end,
	.component = table_component,
	.group = table_group,
	.event = table_event,
};
