/* SPDX-License-Identifier: MIT */
/* Prints the entries of `pmctl list` to standard output, one at a time. */
#ifndef PMCTL_CLI_LIST_LIST_H
#define PMCTL_CLI_LIST_LIST_H

#include "cli/output/legend.h"
#include "common/json.h"

#define DISABLE_VARIABLE "PMCTL_DISABLE_COMPONENTS"

enum list_section {
	SECTION_COMPONENTS,
	SECTION_GROUPS,
	SECTION_EVENTS,
	SECTION_COUNT
};

struct listing {
	const char *pattern; /* or NULL */
	const char *cpu; /* or NULL */
	const char *gpu; /* or NULL */
	char *disabled; /* the components that the environment switches off */
	bool selected; /* --component was given */
	bool terminal;
	size_t width;

	/* How far it has come. */
	enum list_section section;
	uint64_t entries;
	uint64_t section_entries;

	struct json_writer json;

	/* For the table. */
	char component[32]; /* whose heading was printed last */
	struct legend legend; /* the notes to explain at the end */
};

/* Write errors stay in the stream. The first four may be NULL. */
struct list_format {
	void (*begin)(struct listing *listing);
	void (*begin_section)(struct listing *listing);
	void (*end_section)(struct listing *listing);
	void (*end)(struct listing *listing);
	void (*component)(struct listing *listing, const struct pmctl_component_info *component);
	/* state is "ok", "not-tried", "incomplete", "broken", or the status of all its events. */
	void (*group)(struct listing *listing, const struct pmctl_group_info *group,
		      const char *state);
	void (*event)(struct listing *listing, const struct pmctl_event_info *event);
};

extern const struct list_format list_table, list_csv, list_json;

/* Whether entries are tried on this machine, or only described for another. */
static inline bool listing_is_local(const struct listing *listing)
{
	return !listing->cpu && !listing->gpu;
}

static inline const char *list_section_name(enum list_section section)
{
	static const char *const names[] = { "components", "groups", "events" };

	return names[section];
}

#endif
