/* SPDX-License-Identifier: MIT */
/* The catalog turns names into events. Its components each know one origin of them. */
#ifndef PMCTL_LIB_EVENT_CATALOG_H
#define PMCTL_LIB_EVENT_CATALOG_H

#include "lib/backend/cupti_protocol.h"
#include "lib/base/words.h"
#include "lib/event/event.h"
#include "lib/event/spec.h"
#include "lib/event/table.h"
#include "lib/topology/topology.h"

#define DETAIL_MAX 256
#define COMPONENTS_MAX 32

struct catalog;

/* Receives the names of a listing. A nonzero return stops it and becomes its result. */
struct name_visitor {
	int (*visit)(const char *name, const char *description, void *data);
	/* For a component that knows an event's status without a trial. */
	int (*visit_event)(const struct event *event, enum pmctl_status status,
			   const char *description, void *data);
	void *data;
};

/*
 * There is no call to initialise a component: it finds out what it needs on first use, and is
 * not called while it is switched off. It uses the catalog's members, but none of the calls here.
 */
struct component {
	const char *name;
	const char *description;
	const struct backend_ops *backend; /* if it stands for one's own events */
	/* It is costly, so listings call list and check only if it is selected or named. */
	bool on_request;
	/* Gives instances to an event of the tables, or says why it has none. */
	int (*from_row)(struct catalog *catalog, const struct event_spec *spec,
			const struct table_row *row, struct event *event);
	/* Optional: the same for PMU/TERMS/, and for a name that no table has (else -ENOENT). */
	int (*from_terms)(struct catalog *catalog, const struct event_spec *spec,
			  struct event *event);
	int (*from_name)(struct catalog *catalog, const struct event_spec *spec,
			 struct event *event);
	/* Optional: visits the events that no table has. */
	int (*list)(struct catalog *catalog, const struct component *component,
		    const struct name_visitor *visitor);
	/* Returns 1 if it has events here, else 0, and says what it found or what is missing. */
	int (*check)(struct catalog *catalog, const struct component *component,
		     char detail[DETAIL_MAX]);
};

/* Indices in the catalog's components. A backend with events of its own has a later one. */
enum component_id {
	COMPONENT_CPU,
	COMPONENT_UNCORE,
	COMPONENT_ENERGY,
	COMPONENT_SOFTWARE,
	COMPONENT_PFM,
	COMPONENT_FIRST_BACKEND,
};

struct catalog {
	struct host *host;
	struct diag *diag; /* the host's */
	const struct sysfs *sysfs; /* likewise */

	uint32_t component_count;
	struct component components[COMPONENTS_MAX];
	uint32_t disabled; /* a bit for each component */
	uint32_t selected; /* likewise; 0 for all */
	char disabled_names[DETAIL_MAX];
	bool variable_read; /* PMCTL_DISABLE_COMPONENTS */
	char variable_error[DETAIL_MAX];

	/* The model that --cpu named, or NULL. Its events resolve, but cannot be counted. */
	struct cpu_model *offline_model;
	char gpu[CUPTI_CHIP_MAX]; /* the chip that --gpu named, or empty */
	/* NULL until first needed. */
	const struct cpu_model *model; /* that one, or the topology's */
	struct event_table *table;
	struct directory *pmus;
	struct core_pmus *cores;
};

void catalog_init(struct catalog *catalog, struct host *host);
void catalog_release(struct catalog *catalog);

/* See the pmctl_*() calls of the same names. */
int catalog_disable_components(struct catalog *catalog, const char *names);
int catalog_select_components(struct catalog *catalog, const char *names);
const char *catalog_disabled_components(struct catalog *catalog);
int catalog_set_cpu(struct catalog *catalog, const char *model);
int catalog_set_gpu(struct catalog *catalog, const char *chip);

/* These set catalog->model; and that and catalog->table. */
int catalog_load_model(struct catalog *catalog);
int catalog_load_table(struct catalog *catalog);

bool catalog_component_is_on(const struct catalog *catalog, uint32_t id);

/* The component that counts a row's event. */
uint32_t catalog_row_component(const struct catalog *catalog, const struct table_row *row);

#endif
