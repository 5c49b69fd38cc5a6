// SPDX-License-Identifier: MIT
/* pmctl list */
#include <errno.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "cli/list/list.h"
#include "cli/memory.h"
#include "cli/text.h"

/* Any positive value stops a walk, and differs from the library's errors. */
#define WRITE_FAILED 1

enum {
	OPTION_COMPONENT = 256,
	OPTION_EXCLUDE,
	OPTION_CPU,
	OPTION_GPU,
	OPTION_FORMAT,
	OPTION_BACKEND
};

struct list_walk {
	struct listing listing;
	const struct list_format *format;
	enum list_section first, last;
	bool begun;
	bool group_broken;
};

static const char *group_state(const struct listing *listing, const struct pmctl_group_info *group)
{
	enum pmctl_status best = group->events[0] ? PMCTL_STATUS_UNSUPPORTED : PMCTL_STATUS_OK;
	bool whole = true;

	if (group->error[0])
		return "broken";
	for (size_t i = 0; group->events[i]; i++) {
		if (group->events[i]->status < best)
			best = group->events[i]->status;
		whole &= group->events[i]->status < PMCTL_STATUS_BUSY;
	}
	for (size_t i = 0; group->metrics[i]; i++)
		whole &= !group->metrics[i]->error[0];
	if (best >= PMCTL_STATUS_BUSY)
		return pmctl_status_name(best);
	if (!whole)
		return "incomplete";
	if (best == PMCTL_STATUS_NOT_COUNTED && listing_is_local(listing))
		return "not-tried";
	return "ok";
}

/* Nothing is printed before the first entry, so that a bad argument leaves no half listing. */
static void begin_section(struct list_walk *walk)
{
	if (walk->listing.section_entries)
		return;
	if (!walk->begun && walk->format->begin)
		walk->format->begin(&walk->listing);
	walk->begun = true;
	if (walk->format->begin_section)
		walk->format->begin_section(&walk->listing);
}

/* Each entry is shown at once, since trying the next may take a while. */
static int end_entry(struct list_walk *walk)
{
	walk->listing.entries++;
	walk->listing.section_entries++;
	return fflush(stdout) ? WRITE_FAILED : 0;
}

static int visit_component(const struct pmctl_component_info *component, void *data)
{
	struct list_walk *walk = data;

	begin_section(walk);
	walk->format->component(&walk->listing, component);
	return end_entry(walk);
}

static int visit_group(const struct pmctl_group_info *group, void *data)
{
	struct list_walk *walk = data;

	walk->group_broken |= group->error[0] != '\0';
	begin_section(walk);
	walk->format->group(&walk->listing, group, group_state(&walk->listing, group));
	return end_entry(walk);
}

static int visit_event(const struct pmctl_event_info *event, void *data)
{
	struct list_walk *walk = data;

	begin_section(walk);
	walk->format->event(&walk->listing, event);
	return end_entry(walk);
}

static int walk_section(struct pmctl *ctx, struct list_walk *walk)
{
	const char *pattern = walk->listing.pattern;
	int result;

	if (walk->listing.section == SECTION_COMPONENTS)
		return pmctl_list_components(ctx, pattern, visit_component, walk);
	if (walk->listing.section == SECTION_EVENTS)
		return pmctl_list_events(ctx, pattern, visit_event, walk);
	result = pmctl_list_groups(ctx, pattern, visit_group, walk);
	/* The pattern may be meant for one of the other sections. */
	if (result == -ENOENT && walk->first != walk->last)
		return 0;
	return result;
}

/* A failed write is left to main(), which finds it in the stream. */
static int print_listing(struct pmctl *ctx, struct list_walk *walk)
{
	const struct list_format *format = walk->format;
	struct listing *listing = &walk->listing;
	int result = 0;

	for (enum list_section section = walk->first; section <= walk->last && !result; section++) {
		listing->section = section;
		listing->section_entries = 0;
		result = walk_section(ctx, walk);
		if (result && !listing->section_entries)
			break;
		begin_section(walk);
		if (format->end_section)
			format->end_section(listing);
	}
	if (walk->begun && format->end)
		format->end(listing);
	if (result < 0)
		return cli_fail_library(ctx);
	if (listing->json.no_memory)
		return cli_fail("out of memory");
	if (listing->pattern && !listing->entries)
		cli_warn("nothing matches '%s'", listing->pattern);
	if (listing->pattern && listing->entries == 1 && walk->group_broken)
		return cli_fail("the group '%s' cannot be used", listing->pattern);
	return 0;
}

static int parse_operands(int count, char **words, struct list_walk *walk)
{
	for (enum list_section section = 0; count && section < SECTION_COUNT; section++) {
		const char *name = list_section_name(section);
		const size_t length = strlen(words[0]);

		/* The singular will do. */
		if (length + 1 >= strlen(name) && !strncasecmp(words[0], name, length)) {
			walk->first = section;
			walk->last = section;
			words++;
			count--;
			break;
		}
	}
	if (count > 1 && walk->first != walk->last)
		return cli_fail("cannot list '%s': choose events, groups or components", words[0]);
	if (count > 1)
		return cli_fail("one pattern at most, but '%s' follows '%s'; quote a wildcard",
				words[1], words[0]);
	if (count && words[0][0])
		walk->listing.pattern = words[0];
	return 0;
}

static int parse_and_print(struct pmctl *ctx, struct list_walk *walk, int argc, char **argv)
{
	static const struct option options[] = {
		{ "component", required_argument, NULL, OPTION_COMPONENT },
		{ "exclude-component", required_argument, NULL, OPTION_EXCLUDE },
		{ "cpu", required_argument, NULL, OPTION_CPU },
		{ "gpu", required_argument, NULL, OPTION_GPU },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "backend", required_argument, NULL, OPTION_BACKEND },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	static const struct list_format *const formats[] = {
		[FORMAT_TABLE] = &list_table,
		[FORMAT_CSV] = &list_csv,
		[FORMAT_JSON] = &list_json,
	};
	enum format format = FORMAT_TABLE;
	int option;

	while ((option = getopt_long(argc, argv, ":hO", options, NULL)) != -1) {
		switch (option) {
		case OPTION_COMPONENT:
			walk->listing.selected = true;
			if (pmctl_select_components(ctx, optarg))
				return cli_fail_library(ctx);
			break;
		case OPTION_EXCLUDE:
			if (pmctl_disable_components(ctx, optarg))
				return cli_fail_library(ctx);
			break;
		case OPTION_CPU:
			walk->listing.cpu = optarg;
			break;
		case OPTION_GPU:
			walk->listing.gpu = optarg;
			walk->first = SECTION_EVENTS;
			break;
		case OPTION_BACKEND:
			if (cli_set_backend(ctx, optarg))
				return EXIT_PMCTL;
			break;
		case OPTION_FORMAT:
			if (cli_parse_format(optarg, FORMAT_JSON, &format))
				return EXIT_PMCTL;
			break;
		case 'O':
			format = FORMAT_CSV;
			break;
		default:
			return cli_other_option(&list_command, option, argv);
		}
	}
	if (parse_operands(argc - optind, argv + optind, walk))
		return EXIT_PMCTL;
	if (walk->listing.cpu && pmctl_set_cpu(ctx, walk->listing.cpu))
		return cli_fail_library(ctx);
	if (walk->listing.gpu && pmctl_set_gpu(ctx, walk->listing.gpu))
		return cli_fail_library(ctx);
	walk->format = formats[format];
	return print_listing(ctx, walk);
}

static int list_run(struct pmctl *ctx, int argc, char **argv)
{
	struct list_walk walk = { .last = SECTION_COUNT - 1 };
	int status;

	walk.listing.terminal = isatty(STDOUT_FILENO);
	walk.listing.width = text_columns(STDOUT_FILENO);
	/* Before the options add to it: only the variable is easily forgotten. */
	walk.listing.disabled = must(strdup(pmctl_disabled_components(ctx)));
	status = parse_and_print(ctx, &walk, argc, argv);
	legend_release(&walk.listing.legend);
	free(walk.listing.disabled);
	return status;
}

const struct command list_command = {
	.name = "list",
	.summary = "Show events, groups and components, and what can be counted here",
	.help = "Usage: pmctl list [events|groups|components] [PATTERN] [OPTION]...\n"
		"Show events, groups and components, and what can be counted here.\n"
		"\n"
		"PATTERN is a part of a name or a description, or a shell wildcard, in any letter\n"
		"case. For groups it may be a file, and the table then shows their events and\n"
		"formulas as well.\n"
		"\n"
		"Options:\n"
		"      --component A,B          only these; 'list components' names them\n"
		"      --exclude-component A,B  all but these, which are never initialised\n"
		"      --cpu MODEL              for another CPU, such as a64fx, icelake-sp or zen4\n"
		"      --gpu CHIP               the cuda events of a chip, such as GH100\n"
		"      --backend NAME           try events with auto, module or perf\n"
		"      --format FORMAT          table, csv or json\n"
		"  -O                           the same as --format csv\n"
		"  -h, --help                   show this help\n",
	.run = list_run,
};
