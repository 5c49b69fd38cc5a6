// SPDX-License-Identifier: MIT
/* Who holds which counter, and which PMUs the module lets through. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "common/heap.h"
#include "lib/api/context.h"
#include "lib/event/resolve.h"
#include "lib/topology/netlink.h"
#include "lib/topology/topology.h"

/* One way in which an event of the tables reaches the kernel. */
struct known_event {
	const char *name;
	enum pmctl_scope scope;
	char pmu[PMU_NAME_MAX];
	uint64_t config[3];
};

struct holding_walk {
	struct catalog *catalog;
	const struct topology *topology;
	bool events_loaded;
	size_t event_count;
	struct known_event *events;
	pmctl_holding_fn visit;
	void *data;
};

struct pmu_walk {
	pmctl_pmu_fn visit;
	void *data;
};

static enum pmctl_scope scope_of(int64_t module_scope)
{
	static const enum pmctl_scope scopes[] = {
		[PMCTL_DOMAIN_THREAD] = PMCTL_SCOPE_THREAD,
		[PMCTL_DOMAIN_CPU] = PMCTL_SCOPE_CPU,
		[PMCTL_DOMAIN_CORE] = PMCTL_SCOPE_CORE,
		[PMCTL_DOMAIN_CMG] = PMCTL_SCOPE_CMG,
		[PMCTL_DOMAIN_L3] = PMCTL_SCOPE_L3,
		[PMCTL_DOMAIN_DIE] = PMCTL_SCOPE_DIE,
		[PMCTL_DOMAIN_PACKAGE] = PMCTL_SCOPE_PACKAGE,
		[PMCTL_DOMAIN_SYSTEM] = PMCTL_SCOPE_SYSTEM,
	};

	return (uint64_t)module_scope < ARRAY_SIZE(scopes) ? scopes[module_scope] :
							     PMCTL_SCOPE_DEVICE;
}

static enum pmctl_status status_of(uint64_t error)
{
	if (!error)
		return PMCTL_STATUS_OK;
	return error == EBUSY ? PMCTL_STATUS_BUSY : PMCTL_STATUS_NOT_COUNTED;
}

static void add_known_event(struct holding_walk *walk, const char *name, const struct event *event)
{
	for (uint32_t i = 0; i < event->instance_count; i++) {
		const struct encoding *encoding = &event->instances[i].encoding;
		struct known_event *known = array_grow(walk->events, walk->event_count,
						       sizeof(*known));

		if (!known)
			return;
		walk->events = known;
		known += walk->event_count++;
		known->name = name;
		known->scope = event->scope;
		memcpy(known->pmu, encoding->pmu, sizeof(known->pmu));
		memcpy(known->config, encoding->config, sizeof(known->config));
	}
}

/* Names are a courtesy: without them a holding still has its PMU and config. */
static void load_known_events(struct holding_walk *walk)
{
	struct catalog *catalog = walk->catalog;

	walk->events_loaded = true;
	if (catalog_load_table(catalog))
		return;
	for (uint32_t i = 0; i < catalog->table->count; i++) {
		const struct table_row *row = &catalog->table->rows[i];
		struct event event;

		if (row->backend || event_of_row(catalog, row, &event))
			continue;
		add_known_event(walk, row->name, &event);
		event_release(&event);
	}
}

static const struct known_event *find_event(struct holding_walk *walk,
					    const struct pmctl_holding *holding)
{
	if (!walk->events_loaded)
		load_known_events(walk);
	for (size_t i = 0; walk->events && i < walk->event_count; i++) {
		const struct known_event *known = &walk->events[i];

		if (memcmp(known->config, holding->config, sizeof(known->config)) == 0 &&
		    strcmp(known->pmu, holding->pmu) == 0)
			return known;
	}
	return NULL;
}

static int visit_holding(const struct message *message, void *data)
{
	const struct attribute *attributes = message->attributes;
	struct holding_walk *walk = data;
	struct pmctl_holding holding = {
		.uid = message_number(message, PMCTL_A_UID),
		.pid = (int32_t)message_number(message, PMCTL_A_PID),
		.command = message_text(message, PMCTL_A_COMM),
		.pmu = message_text(message, PMCTL_A_PMU),
		.config = { attributes[PMCTL_A_CONFIG].number, attributes[PMCTL_A_CONFIG1].number,
			    attributes[PMCTL_A_CONFIG2].number },
		.scope = scope_of(message_number(message, PMCTL_A_SCOPE)),
		.id = (int32_t)message_number(message, PMCTL_A_DOMAIN),
		.cpu = (int32_t)message_number(message, PMCTL_A_CPU),
		.status = status_of(attributes[PMCTL_A_STATUS].number),
	};
	const struct known_event *known = find_event(walk, &holding);

	holding.event = known ? known->name : "";
	/* The module cannot tell an L3 cache from a die or package with the same CPUs. */
	if (known && known->scope == PMCTL_SCOPE_L3 && holding.cpu >= 0)
		holding.scope = PMCTL_SCOPE_L3;
	/* The module names these by one of their CPUs. */
	if (holding.scope == PMCTL_SCOPE_L3 || holding.scope == PMCTL_SCOPE_DIE)
		holding.id = topology_domain(walk->topology, holding.scope,
					     holding.cpu >= 0 ? holding.cpu : holding.id);
	return walk->visit(&holding, walk->data);
}

int pmctl_list_holdings(struct pmctl *ctx, pmctl_holding_fn visit, void *data)
{
	struct catalog *catalog = &ctx->catalog;
	struct holding_walk walk = { .catalog = catalog, .visit = visit, .data = data };
	int result = topology_get(catalog->host, &walk.topology);
	/* Holders come and go all the time, and each entry is true by itself. */
	bool interrupted;

	if (!result)
		result = netlink_dump(catalog->diag, PMCTL_CMD_GET_HOLDERS, visit_holding, &walk,
				      &interrupted);
	free(walk.events);
	return result;
}

static int visit_pmu(const struct message *message, void *data)
{
	const struct pmu_walk *walk = data;

	return walk->visit(message_text(message, PMCTL_A_PMU),
			   message->attributes[PMCTL_A_ALLOWED].present, walk->data);
}

int pmctl_list_pmus(struct pmctl *ctx, pmctl_pmu_fn visit, void *data)
{
	struct catalog *catalog = &ctx->catalog;
	struct pmu_walk walk = { .visit = visit, .data = data };
	bool interrupted;

	return netlink_dump(catalog->diag, PMCTL_CMD_GET_PMUS, visit_pmu, &walk, &interrupted);
}
