/* SPDX-License-Identifier: MIT */
/*
 * A backend is one source of counts. It opens counters and reads their running totals; the
 * counter set does all the rest. To add one, write its file and name it in backend.c.
 */
#ifndef PMCTL_LIB_BACKEND_BACKEND_H
#define PMCTL_LIB_BACKEND_BACKEND_H

#include "common/cpumask.h"
#include "lib/topology/host.h"

#define BACKEND_PROBLEM_MAX 256

/* A span of fewer of its source's refreshes gives a coarse value, or only an estimate. */
#define SENSOR_PERIODS 10
#define SENSOR_PERIODS_LEAST 2

struct attachment;
struct backend_ops;

/* One counter of a plan: how to count it, and where its counts belong. */
struct counter {
	const struct backend_ops *backend; /* NULL if it cannot be counted: see status and notes */
	struct counter_attr attr;

	uint32_t event; /* index in the group */
	uint32_t instance; /* index in the event */
	enum pmctl_scope scope; /* the event's, or cpu for a thread event that is split by CPU */
	int32_t id; /* of the domain; -1 if it goes wherever the thread does */
	struct cpumask cpus; /* the domain's, or those on which a thread's counter can count */

	/* What is known before it is opened. */
	enum pmctl_status status;
	note_set notes;
};

static inline bool counter_follows_task(const struct counter *counter)
{
	return counter->backend && (counter->attr.flags & COUNTER_TASK);
}

/* Whether it stands for a whole domain, whoever runs there. */
static inline bool counter_is_shared(const struct counter *counter)
{
	return !(counter->attr.flags & COUNTER_TASK) && counter->id >= 0;
}

/* What a counter has counted since some moment before its first read. */
struct sample {
	struct count count;
	/* With a share, count is this rank's part of the domain, and view is all of it. */
	bool share;
	struct count view;
	/* Why counts may have been lost since the previous sample, or 0. */
	note_set gap;
	/* Notes that leave the counts as they are. */
	note_set notes;
	/* Its CPU is offline. That is an error if it has not run since the previous sample. */
	bool offline;
};

/* A counter while its set is open. */
struct open_counter {
	const struct counter *counter;
	const struct backend_ops *backend; /* NULL if it was refused */
	enum pmctl_status status; /* of opening it */
	note_set notes; /* likewise */
	/* open() sets these where they apply. */
	note_set estimated; /* why its counts are only estimates, as energy from sampled power is */
	uint64_t update_ns; /* the source refreshes its count only this often */

	/* The backend's own. The set closes fd and frees data. */
	int fd;
	void *data;

	/* The set's own. */
	struct sample last;
	uint64_t last_ns; /* 0 before the first sample */
};

/* The counters that one backend has in one set. */
struct backend_set {
	struct host *host;
	const struct counter_set_options *options;
	uint32_t count;
	struct open_counter **counters;
	void *data; /* the backend's own */
};

struct counter_set_options {
	/* Sets with one key and group split what they share. NULL: nothing is split. */
	const char *share_key;
	const char *group;
	/* What the attach backend counts, or NULL. */
	const struct attachment *attachment;
	/* The set only holds its counters, and markers enter and leave them. */
	bool for_markers;
	/* perf does not step in where the module refuses. */
	bool as_planned;
};

/* An event that a backend offers by itself. The members are the event tables' columns. */
struct backend_event {
	const char *name;
	enum pmctl_scope scope;
	const char *unit; /* "", "J" or "0.001 J" */
	const char *aliases;
	const char *description;
};

/* Where such an event is counted: one of its domains, and what open() needs to find it. */
struct backend_instance {
	int32_t id;
	struct encoding encoding;
};

/* Only name and read are required. Calls return 0 or a negative errno, and set no message. */
struct backend_ops {
	const char *name; /* in results, and of its component */
	note_set denied; /* the cause of EACCES and EPERM */

	/* A failure refuses this one counter. */
	int (*open)(struct backend_set *set, struct open_counter *counter);
	/* Follows open(), for a source that takes a set whole. A failure refuses all of it. */
	int (*open_set)(struct backend_set *set);
	/* Comes before the read() of each counter. */
	int (*read_set)(struct backend_set *set);
	int (*read)(struct backend_set *set, struct open_counter *counter, struct sample *sample);
	/* The longest safe time between two reads; POLL_PERIOD_NS by default. */
	uint64_t (*poll_period_ns)(const struct counter *counter);
	/* Releases set->data. */
	void (*close_set)(struct backend_set *set);

	/* A backend with events of its own is a component too. A NULL name ends the events. */
	const struct backend_event *events;
	const char *description;
	note_set absent; /* the cause where it has no instance */
	/*
	 * Fills in an event's index-th instance and returns 1, or returns 0 after the last. Where
	 * there is none at all, problem says why. It opens no counter.
	 */
	int (*find_instance)(struct host *host, const struct backend_event *event, uint32_t index,
			     struct backend_instance *instance, char problem[BACKEND_PROBLEM_MAX]);
};

/* The planner chooses among these. All others come with the events that they count. */
extern const struct backend_ops module_backend, perf_backend, attach_backend, powercap_backend;

/* The index-th of all backends, in the order that results name them; NULL after the last. */
const struct backend_ops *backend_at(uint32_t index);

/* The status for an errno from this counter on that backend. Adds the cause to *notes. */
static inline enum pmctl_status backend_refusal(const struct backend_ops *backend,
						const struct counter *counter, int error,
						note_set *notes)
{
	return counter_refusal(&counter->attr, backend->denied, error, notes);
}

/* For backends: the counter will never count. */
static inline void open_counter_refuse(struct open_counter *counter, int error)
{
	counter->status = backend_refusal(counter->backend, counter->counter, error,
					  &counter->notes);
	counter->backend = NULL;
}

/* ---- What the collector needs of the module's set, which markers join. ---- */

/* The set's descriptor and account. */
int module_set_device(const struct backend_set *set);
uint64_t module_set_account(const struct backend_set *set);

/* A domain counter's place among the account's earnings, of which there are so many. */
uint32_t module_counter_earning(const struct open_counter *counter);
uint32_t module_set_earning_count(const struct backend_set *set);

#endif
