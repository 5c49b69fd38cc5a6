// SPDX-License-Identifier: MIT
/* Turns a plan into the tables that markers follow, so that they need not know the machine. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/session/regions/collector.h"

struct shm_layout {
	struct marker_shm *shm;
	const struct topology *topology;
	struct collected_group *group;
	struct shm_domain *domains;
	struct cpumask *domain_cpus;
	uint32_t domain_count;
};

char *layout_string(struct marker_shm *shm, const char *text)
{
	const size_t size = strlen(text) + 1;
	char *copy = shm_alloc(shm, size);

	return copy ? memcpy(copy, text, size) : NULL;
}

static void *add_table(struct marker_shm *shm, uint32_t *offset, size_t count, size_t size)
{
	void *table = shm_alloc(shm, count * size);

	if (table)
		*offset = shm_offset(shm, table);
	return table;
}

static int copy_plan(const struct session_setup *setup, uint32_t index,
		     struct collected_group *group)
{
	const struct plan *plan = &setup->plans[index];

	group->counters = calloc(plan->count + 1, sizeof(*group->counters));
	if (!group->counters)
		return -ENOMEM;
	/* Markers get none of a whole run's counters. */
	if (setup->target == PMCTL_TARGET_PROCESS_REGIONS)
		return 0;
	group->counter_count = plan->count;
	memcpy(group->counters, plan->counters, plan->count * sizeof(*group->counters));
	return 0;
}

static int add_scales(const struct shm_layout *layout)
{
	const struct group *group = layout->group->group;
	struct shm_group *entry = layout->group->entry;
	double *scales = add_table(layout->shm, &entry->scales, group->event_count,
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
static int add_tasks(const struct shm_layout *layout)
{
	struct collected_group *group = layout->group;
	struct shm_group *entry = group->entry;
	struct shm_counter *tasks;
	uint32_t count = 0;

	for (uint32_t i = 0; i < group->counter_count; i++)
		count += counter_follows_task(&group->counters[i]);
	tasks = add_table(layout->shm, &entry->tasks, count, sizeof(*tasks));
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
			/* Only its times tell whether it has missed an idle core's counts. */
			if (group->group->events[counter->event].event.counts_when_idle)
				tasks[entry->task_count].flags |= SHM_COUNTER_TIMED;
			entry->viewed |= shm_counter_is_view(&tasks[entry->task_count++]);
		}
	}
	if (count > layout->shm->max_task_count)
		layout->shm->max_task_count = count;
	return 0;
}

static struct shm_domain *note_domain(struct shm_layout *layout, enum pmctl_scope scope, int32_t id,
				      const struct cpumask *cpus)
{
	uint32_t i = 0;

	while (i < layout->domain_count &&
	       (layout->domains[i].scope != scope || layout->domains[i].id != id))
		i++;
	if (i == layout->domain_count)
		layout->domains[layout->domain_count++] = (struct shm_domain){ .scope = scope,
									       .id = id };
	cpumask_or(&layout->domain_cpus[i], &layout->domain_cpus[i], cpus);
	return &layout->domains[i];
}

static void find_domains(struct shm_layout *layout)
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

static int add_domains(const struct shm_layout *layout)
{
	const struct collected_group *group = layout->group;
	struct shm_group *entry = group->entry;
	struct shm_domain *domains = add_table(layout->shm, &entry->domains, layout->domain_count,
					       sizeof(*domains));
	struct shm_shared_counter *shared = add_table(layout->shm, &entry->shared,
						      entry->shared_count, sizeof(*shared));
	uint32_t *devices = add_table(layout->shm, &entry->devices, layout->domain_count,
				      sizeof(*devices));
	uint32_t next = 0;

	if (!domains || !shared || !devices)
		return -ENOMEM;
	entry->domain_count = layout->domain_count;
	for (uint32_t i = 0; i < layout->domain_count; i++) {
		domains[i] = layout->domains[i];
		domains[i].first_shared = next;
		for (uint32_t j = 0; j < group->counter_count; j++) {
			const struct counter *counter = &group->counters[j];
			const char *uuid;

			if (!counter_is_shared(counter) || counter->scope != domains[i].scope ||
			    counter->id != domains[i].id)
				continue;
			shared[next] = (struct shm_shared_counter){
				.event = counter->event,
				.counter = j,
				.rotates = counter->attr.flags & COUNTER_ROTATE,
				.rapl = !strcmp(counter->attr.encoding.pmu, "power"),
				.range = counter->attr.encoding.range,
			};
			shm_mutex_init(&shared[next++].lock);
			if (devices[i] || !*counter->attr.encoding.uuid)
				continue;
			uuid = layout_string(layout->shm, counter->attr.encoding.uuid);
			if (!uuid)
				return -ENOMEM;
			devices[i] = shm_offset(layout->shm, uuid);
		}
	}
	return 0;
}

static size_t cpu_domains_size(const struct cpu_domains *around)
{
	return sizeof(*around) + around->count * sizeof(*around->domains);
}

/* Gives a CPU the entry of an earlier one that has the same domains, or else a new one. */
static int add_cpu_domains(const struct shm_layout *layout, uint32_t *cpu_domains, uint32_t cpu,
			   struct cpu_domains *draft)
{
	void *around;

	draft->count = 0;
	for (uint32_t i = 0; i < layout->domain_count; i++)
		if (cpumask_has(&layout->domain_cpus[i], (int32_t)cpu))
			draft->domains[draft->count++] = i;
	for (uint32_t other = cpu; other--;) {
		const struct cpu_domains *known = shm_at(layout->shm, cpu_domains[other]);

		if (known->count == draft->count &&
		    !memcmp(known, draft, cpu_domains_size(draft))) {
			cpu_domains[cpu] = cpu_domains[other];
			return 0;
		}
	}
	around = add_table(layout->shm, &cpu_domains[cpu], 1, cpu_domains_size(draft));
	if (!around)
		return -ENOMEM;
	memcpy(around, draft, cpu_domains_size(draft));
	return 0;
}

static int add_every_cpu(const struct shm_layout *layout)
{
	const uint32_t count = layout->shm->cpu_limit + 1;
	uint32_t *cpu_domains = add_table(layout->shm, &layout->group->entry->cpu_domains, count,
					  sizeof(*cpu_domains));
	struct cpu_domains *draft =
		malloc(sizeof(*draft) + layout->domain_count * sizeof(*draft->domains));
	int err = cpu_domains && draft ? 0 : -ENOMEM;

	for (uint32_t cpu = 0; !err && cpu < count; cpu++)
		err = add_cpu_domains(layout, cpu_domains, cpu, draft);
	free(draft);
	return err;
}

static int add_tables(struct shm_layout *layout)
{
	const char *name = layout_string(layout->shm, layout->group->group->name);

	if (!name || !layout->domains || !layout->domain_cpus || add_scales(layout) ||
	    add_tasks(layout))
		return -ENOMEM;
	layout->group->entry->name = shm_offset(layout->shm, name);
	find_domains(layout);
	return add_domains(layout) || add_every_cpu(layout) ? -ENOMEM : 0;
}

int layout_group(struct regions *regions, uint32_t index)
{
	struct collected_group *group = &regions->groups[index];
	const uint32_t most = regions->setup->plans[index].count + 1 +
			      topology_domain_count(regions->topology, PMCTL_SCOPE_CMG);
	struct shm_layout layout = {
		.shm = regions->shm,
		.topology = regions->topology,
		.group = group,
		.domains = calloc(most, sizeof(*layout.domains)),
		.domain_cpus = calloc(most, sizeof(*layout.domain_cpus)),
	};
	int err;

	group->group = regions->setup->groups[index];
	group->entry = shm_group(regions->shm, index);
	err = copy_plan(regions->setup, index, group);
	if (!err)
		err = add_tables(&layout);
	free(layout.domain_cpus);
	free(layout.domains);
	return err;
}
