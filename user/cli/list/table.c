// SPDX-License-Identifier: MIT
/*
 * The listing for people, within the terminal's width or else 80 columns. Columns have fixed
 * widths, since rows are printed as they come.
 */
#include <stdlib.h>
#include <string.h>
#include <sys/param.h>

#include "cli/list/list.h"
#include "cli/memory.h"
#include "cli/text.h"
#include "common/heap.h"

#define BUILT_IN "built-in:"

#define EVENT_WIDTH 24
#define STATUS_WIDTH 11

/* With less room than this beside the columns, text goes below them, and starts in that column. */
#define TEXT_WIDTH_MIN 24
#define HANGING_INDENT 6

static size_t longest_word(const char *text)
{
	size_t longest = 0;

	for (size_t length; *text; text += length + strspn(text + length, " ")) {
		length = strcspn(text, " ");
		longest = MAX(longest, length);
	}
	return longest;
}

/* Prints the formatted columns, then the text. Only that wraps, so that names can be copied. */
__attribute__((format(printf, 3, 4))) static void print_row(size_t width, const char *text,
							    const char *format, ...)
{
	const size_t longest = longest_word(text);
	char *columns, *escaped;
	va_list arguments;
	size_t used;

	va_start(arguments, format);
	columns = must(heap_vprint(format, arguments));
	va_end(arguments);
	escaped = must(text_escape(columns));
	used = text_width(escaped, strlen(escaped));
	if (text[0] && used + MIN(strlen(text), MAX(longest, TEXT_WIDTH_MIN)) <= width) {
		fputs(escaped, stdout);
		text_print_wrapped(stdout, text, used, width, WRAP_WORDS);
		goto out;
	}
	for (size_t length = strlen(escaped); length && escaped[length - 1] == ' '; length--)
		escaped[length - 1] = '\0';
	puts(escaped);
	if (text[0]) {
		printf("%*s", HANGING_INDENT, "");
		text_print_wrapped(stdout, text, HANGING_INDENT, width,
				   HANGING_INDENT + longest > width ? WRAP_NAMES : WRAP_WORDS);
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
	if (!listing->section_entries) {
		start_paragraph(listing);
		printf("%-10s %-12s %s\n", "Component", "State", "Here, and what it counts");
	}
	print_row(listing->width, component->detail[0] ? component->detail : component->description,
		  "%-10s %-12s ", component->name, component->state);
	if (component->detail[0])
		print_row(listing->width, component->description, "%-10s %-12s ", "", "");
}

static void print_error(size_t width, const char *error)
{
	if (error[0])
		print_row(width, error, "    error: ");
}

static void print_whole_group(const struct listing *listing, const struct pmctl_group_info *group)
{
	const size_t width = listing->width;
	char *description = must(strdup(group->description));
	size_t error_width = width;

	/* In a pipe, a complaint about the user's file is one line, like a compiler's. */
	if (!listing->terminal && strncmp(group->origin, BUILT_IN, strlen(BUILT_IN)) != 0)
		error_width = SIZE_MAX;
	start_paragraph(listing);
	print_row(width, group->summary, "%s: ", group->name);
	print_row(width, group->origin, "  From ");
	print_error(error_width, group->error);

	if (group->events[0])
		printf("\n  Events%s\n",
		       group->fits ? "" : " (too many to count at once: time-sliced)");
	for (size_t i = 0; group->events[i]; i++) {
		const struct pmctl_group_event *event = group->events[i];
		const bool missing = event->status >= PMCTL_STATUS_BUSY;

		print_row(width, missing ? pmctl_status_name(event->status) : "",
			  "    %-18s %-41s ", event->label, event->name);
		print_error(error_width, event->error);
	}

	if (group->metrics[0])
		puts("\n  Metrics");
	for (size_t i = 0; group->metrics[i]; i++) {
		const struct pmctl_group_metric *metric = group->metrics[i];

		print_row(width, metric->formula,
			  metric->unit[0] ? "    %s [%s] = " : "    %s%s = ", metric->name,
			  metric->unit);
		print_error(error_width, metric->error);
	}

	if (description[0])
		putchar('\n');
	for (char *rest = description; rest && rest[0];)
		print_row(width, strsep(&rest, "\n"), "  ");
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
	print_row(listing->width, text, "%-17s %-12s ", group->name, state);
	free(text);
}

/* A long name uses up the blanks in the columns after it, before it takes room from the text. */
static void print_event_row(const struct listing *listing, const char *const cells[4],
			    const char *text)
{
	/* For another machine there is no verdict. */
	const size_t widths[] = { EVENT_WIDTH, strlen("package"), strlen("Unit"),
				  listing_is_local(listing) ? STATUS_WIDTH : strlen("Here") };
	size_t used = 0, wanted = 0;
	struct strbuf columns;

	strbuf_open(&columns);
	for (size_t i = 0; i < ARRAY_SIZE(widths); i++) {
		wanted += widths[i] + 1;
		used += (size_t)fprintf(columns.stream, "%-*s ",
					(int)(wanted - MIN(used + 1, wanted)), cells[i]);
	}
	print_row(listing->width, text, "%s", strbuf_close(&columns));
	free(columns.text);
}

static void table_event(struct listing *listing, const struct pmctl_event_info *event)
{
	const char *const cells[] = { event->name, pmctl_scope_name(event->scope), event->unit,
				      listing_is_local(listing) ? pmctl_status_name(event->status) :
								  "-" };
	char *text;

	if (strcmp(listing->component, event->component) != 0) {
		snprintf(listing->component, sizeof(listing->component), "%s", event->component);
		start_paragraph(listing);
		text = must_print("Event (%s)", event->component);
		print_event_row(listing, (const char *const[]){ text, "Scope", "Unit", "Here" },
				"Description");
		free(text);
	}
	if (listing_is_local(listing) && event->status >= PMCTL_STATUS_UNDEFINED)
		legend_add_note(&listing->legend, event->note);
	text = must_print(event->aliases[0] ? "%s (also %s)" : "%s", event->description,
			  event->aliases);
	print_event_row(listing, cells, text);
	free(text);
}

static void table_end_section(struct listing *listing)
{
	if (listing->pattern || !listing->section_entries)
		return;
	if (listing->section == SECTION_GROUPS)
		puts("\n'pmctl list groups NAME' shows a group's events and formulas.");
	if (listing->section == SECTION_EVENTS && listing_is_local(listing) && !listing->selected)
		puts("\n'pmctl list events --component pfm' shows the names that libpfm4 adds.");
}

static void table_end(struct listing *listing)
{
	const struct string_set *codes = &listing->legend.codes;

	for (size_t i = 0; i < codes->count; i++) {
		const char *text = pmctl_note_text(codes->items[i]);

		putchar('\n');
		print_row(listing->width, text ? text : "", "%s: ", codes->items[i]);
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
