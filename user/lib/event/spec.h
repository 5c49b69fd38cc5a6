/* SPDX-License-Identifier: MIT */
/* An event's name and label, taken apart. */
#ifndef PMCTL_LIB_EVENT_SPEC_H
#define PMCTL_LIB_EVENT_SPEC_H

#include "lib/event/event.h"

#define EVENT_NAME_MAX 513 /* with its NUL */
#define OPTIONS_MAX 8

/* One of LIKWID's counter options. */
struct counter_option {
	const char *name;
	const char *terms; /* words: the PMU fields that can carry it, best first */
	uint64_t value;
};

#define ANY_CORE_TYPE UINT32_MAX

struct raw_code {
	uint32_t type; /* of the PMU, or ANY_CORE_TYPE */
	uint64_t config[3];
};

/* Looking for a GPU loads its driver and wakes it, which a listing of groups has no reason to do. */
enum device_search {
	DEVICES_FOUND,
	DEVICES_ASSUMED, /* a device's event gets one instance, which works on no CPU */
};

/* Many of perf's one-letter modifiers are unit masks or modifiers of libpfm4's names too. */
enum modifier_set {
	MODIFIERS_MODES, /* u and k */
	MODIFIERS_PERF,
};

struct event_spec {
	char name[EVENT_NAME_MAX]; /* without modifiers, options and label */
	/* For PMU/TERMS/; else pmu is empty. */
	char pmu[PMU_NAME_MAX];
	char terms[EVENT_NAME_MAX];
	char given_name[EVENT_NAME_MAX]; /* from a term name=TEXT */
	bool raw; /* the name reads as a raw code */
	struct raw_code code;
	enum device_search devices;

	char suffix[EVENT_NAME_MAX]; /* all that tells it from the plain event: ":MBOX2C0:k" */
	bool user, kernel; /* the modes that were asked for, if any */
	/* For "cycles/period=1/": name is without the slashes, and must be one of the tables. */
	bool had_empty_terms;
	enum modifier_set modifiers; /* those that were looked for */
	bool has_perf_modifiers; /* other than u and k */
	char refused_modifier; /* one of them that would count something else; or 0 */
	bool hbm_label; /* box is one of the HBM controllers */
	int32_t box; /* the one to count among each domain's; -1 for all */
	uint32_t option_count;
	struct counter_option options[OPTIONS_MAX];
};

/* label may be NULL. Fails with -EINVAL. */
int event_spec_parse(struct diag *diag, const char *name, const char *label,
		     enum modifier_set modifiers, struct event_spec *spec);

/* Fails with -EINVAL for a name with slashes that is not PMU/TERMS/. */
int event_spec_fail_form(struct diag *diag, const char *name);

/* perf's form of a raw code, "r3e0". */
bool parse_raw_code(const char *text, uint64_t *code);

#endif
