/* SPDX-License-Identifier: MIT */
/* The catalog's state, and the interface behind which its components stand. */
#ifndef PMCTL_LIB_EVENT_CATALOG_H
#define PMCTL_LIB_EVENT_CATALOG_H

#include "lib/event/request.h"
#include "lib/event/table.h"
#include "lib/event/event.h"
#include "lib/base/suggest.h"
#include "lib/base/words.h"

#define DETAIL_MAX 256

struct catalog;
struct listing;

/*
 * One origin of events. There is no call to initialise it: each finds out what it
 * needs on first use, and none is called while it is switched off.
 */
struct component {
	const char *name;
	const char *description;
	/* Gives instances to an event of the tables, or says why it has none. */
	int (*from_row)(struct catalog *catalog, const struct table_row *row, int32_t box,
			struct event *event);
	/* Optional: the same for PMU/TERMS/, and for a name that no table has (else -ENOENT). */
	int (*from_terms)(struct catalog *catalog, const struct request *request,
			  struct event *event);
	int (*from_name)(struct catalog *catalog, const struct request *request,
			 struct event *event);
	/* Optional: offers the events that no table has. */
	int (*list)(struct catalog *catalog, struct listing *listing);
	/* Returns 1 if it has events here, else 0, and says what it found or what is missing. */
	int (*check)(struct catalog *catalog, char detail[DETAIL_MAX]);
};

enum component_id {
	COMPONENT_CPU,
	COMPONENT_UNCORE,
	COMPONENT_ENERGY,
	COMPONENT_SOFTWARE,
	COMPONENT_PFM,
	COMPONENT_NVML,
	COMPONENT_COUNT
};

extern const struct component cpu_component, uncore_component, energy_component, software_component,
	pfm_component, nvml_component;

struct catalog {
	struct host *host;
	struct diag *diag; /* the host's */
	const struct sysfs *sysfs; /* likewise */
	/* Events are resolved for a listing of groups, which is no reason to wake a GPU. */
	bool only_describing;
	bool started;
	uint32_t disabled; /* bits by component_id */
	uint32_t selected; /* 0 for all */
	char disabled_names[64];
	char variable_error[DETAIL_MAX]; /* what is wrong with PMCTL_DISABLE_COMPONENTS */
	/* NULL until first needed. */
	struct model *model;
	struct table *table;
	struct directory *pmus;
	struct core_pmus *cores;
	struct pfm *pfm;
};

void catalog_init(struct catalog *catalog, struct host *host);
void catalog_release(struct catalog *catalog);

/* See the pmctl_*() calls of the same names. */
int catalog_disable_components(struct catalog *catalog, const char *names);
int catalog_select_components(struct catalog *catalog, const char *names);
const char *catalog_disabled_components(struct catalog *catalog);
int catalog_set_cpu(struct catalog *catalog, const char *model);

/* Reads PMCTL_DISABLE_COMPONENTS, which every other call here takes for granted. */
int catalog_start(struct catalog *catalog);

const struct component *component_get(enum component_id id);
enum component_id component_of_pmu(const char *pmu);
bool component_is_on(const struct catalog *catalog, enum component_id id);

/* The event of a row, as event_resolve() gives it for the row's name. */
int event_of_row(struct catalog *catalog, const struct table_row *row, struct event *event);

/* These hand a row, PMU/TERMS/ or a core's raw code to the component that it belongs to. */
int event_add_row(struct catalog *catalog, const struct table_row *row, int32_t box,
		  struct event *event);
int event_add_terms(struct catalog *catalog, const struct request *request, struct event *event);
int event_add_code(struct catalog *catalog, uint32_t type, const uint64_t config[3],
		   struct event *event);

/* For components. All return 0 or -ENOMEM. */
int event_set_name(struct catalog *catalog, struct event *event, const char *name);
int event_set_unit(struct catalog *catalog, struct event *event, double scale, const char *unit);
int event_add_instance(struct catalog *catalog, struct event *event,
		       const struct pmu_instance *instance);

/* Takes a row's scope, unit and notes. */
int event_describe(struct catalog *catalog, struct event *event, const struct table_row *row);

/* Leaves the event without instances, for a cause that the formatted sentence explains. */
int event_unsupported(struct catalog *catalog, struct event *event, enum note_id cause,
		      const char *format, ...) __attribute__((format(printf, 4, 5)));

/*
 * Hands the event with this name to the visitor, if the pattern selects it. Returns
 * what the visitor does, or a negative errno.
 */
int listing_offer(struct listing *listing, const char *name, const char *description);

void pfm_free(struct pfm *pfm);

#endif
