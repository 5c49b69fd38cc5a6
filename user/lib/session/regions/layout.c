// SPDX-License-Identifier: MIT
/* Turns a plan into the tables that markers follow, so that they need not know the machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/session/regions/collector.h"

struct layout {
	struct ledger *ledger;
	const struct topology *topology;
	struct collected_group *group;
	struct ledger_domain *domains;
	struct cpumask *domain_cpus;
	uint32_t domain_count;
};

char *layout_string(struct ledger *ledger, const char *text)
{
	const size_t size = strlen(text) + 1;
	char *copy = ledger_alloc(ledger, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

static void *add_table(struct ledger *ledger, uint32_t *offset, size_t count, size_t size)
{
	void *table = ledger_alloc(ledger, count * size);

	if (table)
		*offset = ledger_offset(ledger, table);
	return table;
}

static const struct pmu_instance *instance_of(const struct group *group,
					      const struct counter *counter)
{
	return &group->events[counter->event].event.instances[counter->instance];
}

static int copy_plan(const struct session_setup *setup, uint32_t index,
		     struct collected_group *group)
{
	const struct plan *plan = &setup->plans[index];

	group->counters = calloc(plan->count + 1, sizeof(*group->counters));
	if (!group->counters)
		return -ENOMEM;
	group->counter_count = plan->count;
	memcpy(group->counters, plan->counters, plan->count * sizeof(*group->counters));
	return 0;
}

static int add_scales(const struct layout *layout)
{
	const struct group *group = layout->group->group;
	struct ledger_group *entry = layout->group->entry;
	double *scales = add_table(layout->ledger, &entry->scales, group->event_count,
				   sizeof(*scales));

	if (!scales)
		return -ENOMEM;
	entry->event_count = group->event_count;
	for (uint32_t i = 0; i < group->event_count; i++)
		scales[i] = group->events[i].event.scale;
	return 0;
}

static struct shm_counter shm_counter_of(const struct counter *counter)
{
	const struct encoding *encoding = &counter->attr.encoding;
	struct shm_counter copy = {
		.backend = shm_backend_of(counter->backend),
		.flags = counter->attr.flags & SHM_COUNTER_FLAGS,
		.type = encoding->type,
		.cpu = counter->attr.cpu,
		.event = counter->event,
		.instance = counter->instance,
		.scope = counter->scope,
		.id = counter->id,
		.status = counter->status,
		.notes = (uint64_t)counter->notes,
	};

	memcpy(copy.pmu, encoding->pmu, sizeof(copy.pmu));
	memcpy(copy.config, encoding->config, sizeof(copy.config));
	return copy;
}

/* Hardware counters come first, since a software one can join their group but should not lead. */
static int add_tasks(const struct layout *layout)
{
	struct collected_group *group = layout->group;
	struct ledger_group *entry = group->entry;
	struct shm_counter *tasks;
	uint32_t count = 0;

	for (uint32_t i = 0; i < group->counter_count; i++)
		count += counter_follows_task(&group->counters[i]);
	tasks = add_table(layout->ledger, &entry->tasks, count, sizeof(*tasks));
	group->task_counters = calloc(count + 1, sizeof(*group->task_counters));
	if (!tasks || !group->task_counters)
		return -ENOMEM;
	for (uint32_t software = 0; software < 2; software++) {
		for (uint32_t i = 0; i < group->counter_count; i++) {
			const struct counter *counter = &group->counters[i];

			if (!counter_follows_task(counter) ||
			    (instance_of(group->group, counter)->kind == INSTANCE_SOFTWARE) !=
				    software)
				continue;
			group->task_counters[entry->task_count] = i;
			tasks[entry->task_count] = shm_counter_of(counter);
			entry->viewed |= is_view(&tasks[entry->task_count++]);
		}
	}
	if (count > layout->ledger->max_task_count)
		layout->ledger->max_task_count = count;
	return 0;
}

static struct ledger_domain *note_domain(struct layout *layout, enum pmctl_scope scope, int32_t id,
					 const struct cpumask *cpus)
{
	uint32_t i = 0;

	while (i < layout->domain_count &&
	       (layout->domains[i].scope != scope || layout->domains[i].id != id))
		i++;
	if (i == layout->domain_count)
		layout->domains[layout->domain_count++] = (struct ledger_domain){ .scope = scope,
										  .id = id };
	cpumask_or(&layout->domain_cpus[i], &layout->domain_cpus[i], cpus);
	return &layout->domains[i];
}

static void find_domains(struct layout *layout)
{
	const struct collected_group *group = layout->group;

	for (uint32_t i = 0; i < group->counter_count; i++) {
		const struct counter *counter = &group->counters[i];

		if (counter_is_shared(counter)) {
			note_domain(layout, counter->scope, counter->id, &counter->cpus)
				->shared_count++;
			group->entry->shared_count++;
		}
	}
	if (!group->entry->viewed)
		return;
	cpumask_for_each(cpu, &layout->topology->online) {
		const int32_t id = topology_domain(layout->topology, PMCTL_SCOPE_CMG, cpu);
		struct cpumask one = { 0 };

		cpumask_add(&one, cpu);
		if (id >= 0)
			note_domain(layout, PMCTL_SCOPE_CMG, id, &one)->viewed = true;
	}
}

static int add_domains(const struct layout *layout)
{
	const struct collected_group *group = layout->group;
	struct ledger_group *entry = group->entry;
	struct ledger_domain *domains = add_table(layout->ledger, &entry->domains,
						  layout->domain_count, sizeof(*domains));
	struct ledger_shared *shared = add_table(layout->ledger, &entry->shared,
						 entry->shared_count, sizeof(*shared));
	uint32_t next = 0;

	if (!domains || !shared)
		return -ENOMEM;
	entry->domain_count = layout->domain_count;
	for (uint32_t i = 0; i < layout->domain_count; i++) {
		domains[i] = layout->domains[i];
		domains[i].first_shared = next;
		for (uint32_t j = 0; j < group->counter_count; j++) {
			const struct counter *counter = &group->counters[j];

			if (!counter_is_shared(counter) || counter->scope != domains[i].scope ||
			    counter->id != domains[i].id)
				continue;
			shared[next] = (struct ledger_shared){
				.event = counter->event,
				.counter = j,
				.rotates = counter->attr.flags & COUNTER_ROTATE,
				.range = counter->attr.encoding.range,
			};
			ledger_mutex_init(&shared[next++].lock);
		}
	}
	return 0;
}

static size_t place_size(const struct ledger_place *place)
{
	return sizeof(*place) + place->count * sizeof(*place->domains);
}

/* Sets places[cpu] to an earlier CPU's place if that is the same, and else to a new one. */
static int add_place(const struct layout *layout, uint32_t *places, uint32_t cpu,
		     struct ledger_place *draft)
{
	void *place;

	draft->count = 0;
	for (uint32_t i = 0; i < layout->domain_count; i++)
		if (cpumask_has(&layout->domain_cpus[i], (int32_t)cpu))
			draft->domains[draft->count++] = i;
	for (uint32_t other = cpu; other--;) {
		const struct ledger_place *known = ledger_at(layout->ledger, places[other]);

		if (known->count == draft->count && !memcmp(known, draft, place_size(draft))) {
			places[cpu] = places[other];
			return 0;
		}
	}
	place = add_table(layout->ledger, &places[cpu], 1, place_size(draft));
	if (!place)
		return -ENOMEM;
	memcpy(place, draft, place_size(draft));
	return 0;
}

static int add_places(const struct layout *layout)
{
	const uint32_t count = layout->ledger->cpu_limit + 1;
	uint32_t *places = add_table(layout->ledger, &layout->group->entry->places, count,
				     sizeof(*places));
	struct ledger_place *draft =
		malloc(sizeof(*draft) + layout->domain_count * sizeof(*draft->domains));
	int err = places && draft ? 0 : -ENOMEM;

	for (uint32_t cpu = 0; !err && cpu < count; cpu++)
		err = add_place(layout, places, cpu, draft);
	free(draft);
	return err;
}

static int add_tables(struct layout *layout)
{
	const char *name = layout_string(layout->ledger, layout->group->group->name);

	if (!name || !layout->domains || !layout->domain_cpus || add_scales(layout) ||
	    add_tasks(layout))
		return -ENOMEM;
	layout->group->entry->name = ledger_offset(layout->ledger, name);
	find_domains(layout);
	return add_domains(layout) || add_places(layout) ? -ENOMEM : 0;
}

int layout_group(struct regions *regions, uint32_t index)
{
	struct collected_group *group = &regions->groups[index];
	const uint32_t most = regions->setup->plans[index].count + 1 +
			      topology_domain_count(regions->topology, PMCTL_SCOPE_CMG);
	struct layout layout = {
		.ledger = regions->ledger,
		.topology = regions->topology,
		.group = group,
		.domains = calloc(most, sizeof(*layout.domains)),
		.domain_cpus = calloc(most, sizeof(*layout.domain_cpus)),
	};
	int err;

	group->group = regions->setup->groups[index];
	group->entry = ledger_group(regions->ledger, index);
	err = copy_plan(regions->setup, index, group);
	if (!err)
		err = add_tables(&layout);
	free(layout.domain_cpus);
	free(layout.domains);
	return err;
}
