/* SPDX-License-Identifier: MIT */
/* An event name, resolved to the hardware that counts it. */
#ifndef PMCTL_LIB_EVENT_EVENT_H
#define PMCTL_LIB_EVENT_EVENT_H

#include "lib/backend/backend.h"

enum instance_kind {
	INSTANCE_CORE, /* a core PMU: follows a thread or sits on a CPU; A64FX's CMG events too */
	INSTANCE_SOFTWARE, /* the kernel itself: follows a thread or sits on a CPU */
	INSTANCE_UNCORE, /* one instance of any other PMU, RAPL included */
	INSTANCE_DEVICE, /* outside the perf core, with a backend of its own: powercap, a GPU */
};

/*
 * A core event has one instance per kind of core, and a software event has one. Any
 * other has one per box and hardware instance; those of one domain add up.
 */
struct pmu_instance {
	enum instance_kind kind;
	const struct backend_ops *backend; /* INSTANCE_DEVICE only */
	struct encoding encoding;
	/* Core and software: where it works. Others: the domain's CPUs (a device's: all). */
	struct cpumask cpus;
	int32_t id; /* of the domain; -1 for core and software */
	uint32_t counters; /* how many events the PMU counts at once; 0 if unknown or unlimited */
	uint32_t slots; /* how many of these it takes: 0 with a fixed counter, usually 1 */
	uint32_t low_counters; /* if not 0, only this many of the first counters can count it */
	/*
	 * 0, or 1 + the number of its fixed counter. A second event for that counter takes a slot,
	 * unless it is fixed_only: then the two must take turns.
	 */
	uint32_t fixed;
	bool fixed_only;
};

enum event_mode {
	MODE_ALL, /* every mode, where permitted */
	MODE_USER,
	MODE_KERNEL,
	MODE_USER_KERNEL, /* both were asked for: refused rather than narrowed */
};

struct event {
	char *name; /* the catalog's spelling, with any modifiers */
	char *unit; /* empty for a plain count */
	double scale; /* units per raw count */
	enum pmctl_scope scope;
	enum event_mode mode;
	/* A thread event that idle cores count too (EA_CORE): whole runs count it per CPU. */
	bool counts_when_idle;
	note_set notes; /* notes for all its values or, with no instance, why it has none */
	char *detail; /* NULL, or a sentence that says more than the notes do */
	uint32_t instance_count; /* 0: unsupported here */
	struct pmu_instance *instances;
	/* With no instance: its PMU is here, but has fewer boxes than the label asks for. */
	bool past_last_box;
	/* With no instance: NULL, or what a group works it out from. It lies in the event table. */
	const char *formula;
	/* NULL, or the same quantity from other instances, for a user to whom these are denied. */
	struct event *fallback;
};

/* The steps by which components fill in an event. All return 0 or -ENOMEM. */
int event_set_name(struct diag *diag, struct event *event, const char *name);
int event_set_unit(struct diag *diag, struct event *event, double scale, const char *unit);
int event_add_instance(struct diag *diag, struct event *event, const struct pmu_instance *instance);

/* Leaves the event without instances, for a cause that the formatted sentence explains. */
int event_unsupported(struct diag *diag, struct event *event, enum note_id cause,
		      const char *format, ...) __attribute__((format(printf, 4, 5)));

/* Whether two events come from the same counters, whatever their names. */
bool events_count_alike(const struct event *a, const struct event *b);

void event_release(struct event *event);

/* Replaces the instances with those of the fallback, which the event must have. */
void event_use_fallback(struct event *event);

#endif
