/* SPDX-License-Identifier: MIT */
/* An event's name and label, taken apart. */
#ifndef PMCTL_LIB_EVENT_REQUEST_H
#define PMCTL_LIB_EVENT_REQUEST_H

#include "lib/event/event.h"

#define EVENT_NAME_MAX 512
#define OPTIONS_MAX 8

/* One of LIKWID's counter options. */
struct counter_option {
	const char *name;
	const char *terms; /* words: the PMU fields that can carry it, best first */
	uint64_t value;
};

struct request {
	char name[EVENT_NAME_MAX]; /* without modifiers, options and label */
	/* For PMU/TERMS/; else pmu is empty. */
	char pmu[PMU_NAME_MAX];
	char terms[EVENT_NAME_MAX];
	char given_name[EVENT_NAME_MAX]; /* from a term name=TEXT */

	char suffix[EVENT_NAME_MAX]; /* all that tells it from the plain event: ":MBOX2C0:k" */
	bool user, kernel; /* the modes that were asked for, if any */
	int32_t box; /* the one to count among each domain's; -1 for all */
	uint32_t option_count;
	struct counter_option options[OPTIONS_MAX];
};

/* label may be NULL. Fails with -EINVAL. */
int request_parse(struct catalog *catalog, const char *name, const char *label,
		  struct request *request);

/* perf's form of a raw code, "r3e0". */
bool parse_raw_code(const char *text, uint64_t *code);

#endif
