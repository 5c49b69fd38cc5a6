// SPDX-License-Identifier: MIT
/* Turns a snapshot into domains with ids that are unique on the host, and answers for them. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "shared/a64fx.h"
#include "lib/topology/snapshot.h"

/* For an A64FX whose present CPUs do not tell which part it is. */
#define CORES_VARIABLE "PMCTL_A64FX_CORES"

enum pmctl_scope scope_from_name(const char *name)
{
	enum pmctl_scope scope = 0;

	while (scope < PMCTL_SCOPE_TOTAL && strcmp(name, pmctl_scope_name(scope)))
		scope++;
	return scope;
}

int32_t topology_domain(const struct topology *topology, enum pmctl_scope scope, int32_t cpu)
{
	if (cpu < 0 || (uint32_t)cpu >= topology->cpu_limit || scope >= PMCTL_SCOPE_TOTAL)
		return -1;
	return topology->cpus[cpu].domain[scope];
}

int32_t topology_next_domain(const struct topology *topology, enum pmctl_scope scope, int32_t id)
{
	int32_t next = -1;

	for (uint32_t cpu = 0; cpu < topology->cpu_limit; cpu++) {
		const int32_t other = topology_domain(topology, scope, (int32_t)cpu);

		if (other > id && (next < 0 || other < next))
			next = other;
	}
	return next;
}

void topology_domain_cpus(const struct topology *topology, enum pmctl_scope scope, int32_t id,
			  struct cpumask *cpus)
{
	memset(cpus, 0, sizeof(*cpus));
	for (uint32_t cpu = 0; id >= 0 && cpu < topology->cpu_limit; cpu++)
		if (topology_domain(topology, scope, (int32_t)cpu) == id)
			cpumask_add(cpus, (int32_t)cpu);
}

void topology_node_cpus(const struct topology *topology, int32_t node, struct cpumask *cpus)
{
	memset(cpus, 0, sizeof(*cpus));
	for (uint32_t cpu = 0; node >= 0 && cpu < topology->cpu_limit; cpu++)
		if (topology->cpus[cpu].node == node)
			cpumask_add(cpus, (int32_t)cpu);
}

uint32_t topology_domain_count(const struct topology *topology, enum pmctl_scope scope)
{
	uint32_t count = 0;

	/* There are hundreds of these, but each has the number of one of its CPUs. */
	if (scope == PMCTL_SCOPE_CPU || scope == PMCTL_SCOPE_CORE) {
		cpumask_for_each(cpu, &topology->online)
			count += topology_domain(topology, scope, cpu) == cpu;
		return count;
	}
	for (int32_t id = topology_next_domain(topology, scope, -1); id >= 0;
	     id = topology_next_domain(topology, scope, id))
		count++;
	return count;
}

uint32_t topology_node_count(const struct topology *topology)
{
	return cpumask_count(&topology->nodes);
}

static void add_online_cpu(struct topology *topology, const struct pmctl_ioc_cpu *raw)
{
	const int32_t cpu = (int32_t)raw->cpu;
	int32_t *domain = topology->cpus[cpu].domain;

	cpumask_add(&topology->online, cpu);
	topology->cpus[cpu].node = raw->node;
	domain[PMCTL_SCOPE_CPU] = cpu;
	domain[PMCTL_SCOPE_CORE] = topology->a64fx ? cpu : raw->first_sibling;
	domain[PMCTL_SCOPE_CMG] = raw->cmg;
	domain[PMCTL_SCOPE_DIE] = topology->a64fx ? 0 : raw->die;
	domain[PMCTL_SCOPE_PACKAGE] = topology->a64fx ? 0 : raw->package;
	domain[PMCTL_SCOPE_SYSTEM] = 0;

	/* Where nodes 4 to 7 hold the compute cores, nodes 0 to 3 hold the assistants. */
	if (raw->cmg >= 0 && raw->node < A64FX_CMGS &&
	    cpumask_has(&topology->nodes, raw->node + A64FX_CMGS))
		cpumask_add(&topology->assistant, cpu);
}

static void set_domain(struct topology *topology, const struct cpumask *cpus,
		       enum pmctl_scope scope, int32_t id)
{
	cpumask_for_each(cpu, cpus)
		topology->cpus[cpu].domain[scope] = id;
}

/* Some kernels count dies within the package. Here they are counted over the machine. */
static void number_dies(struct topology *topology)
{
	struct cpumask left = topology->online;
	struct cpumask package, die;
	uint32_t count = 0;

	cpumask_for_each(cpu, &left) {
		const int32_t *domain = topology->cpus[cpu].domain;

		topology_domain_cpus(topology, PMCTL_SCOPE_PACKAGE, domain[PMCTL_SCOPE_PACKAGE],
				     &package);
		topology_domain_cpus(topology, PMCTL_SCOPE_DIE, domain[PMCTL_SCOPE_DIE], &die);
		cpumask_and(&die, &die, &left);
		if (!cpumask_and(&die, &die, &package)) {
			topology->cpus[cpu].domain[PMCTL_SCOPE_DIE] = -1;
			continue;
		}
		set_domain(topology, &die, PMCTL_SCOPE_DIE, (int32_t)count++);
		cpumask_and_not(&left, &left, &die);
	}
}

/* A package's only die or L3 cache takes its id, which holds whichever CPUs are offline. */
static void name_after_packages(struct topology *topology, enum pmctl_scope scope)
{
	if (topology_domain_count(topology, scope) !=
	    topology_domain_count(topology, PMCTL_SCOPE_PACKAGE))
		return;
	cpumask_for_each(cpu, &topology->online) {
		int32_t *domain = topology->cpus[cpu].domain;

		if (domain[scope] >= 0)
			domain[scope] = domain[PMCTL_SCOPE_PACKAGE];
	}
}

static int32_t find_l3_index(const struct sysfs *files, int32_t cpu)
{
	for (uint32_t index = 0;; index++) {
		const int32_t level = read_cache_number(files, cpu, index, "level");

		if (level < 0 || level == 3)
			return level < 0 ? -1 : (int32_t)index;
	}
}

/* The kernel's id is used where there is one, since it outlasts CPUs going offline. */
static void read_l3_domains(struct topology *topology, const struct sysfs *files)
{
	const int32_t index = find_l3_index(files, cpumask_first(&topology->online));
	struct cpumask left = topology->online;
	struct cpumask siblings;
	int32_t count = 0;

	if (index < 0)
		return;
	cpumask_for_each(cpu, &left) {
		int32_t id;

		if (!read_cache_siblings(files, cpu, (uint32_t)index, &siblings))
			continue;
		id = read_cache_number(files, cpu, (uint32_t)index, "id");
		cpumask_and(&siblings, &siblings, &left);
		set_domain(topology, &siblings, PMCTL_SCOPE_L3, id < 0 ? count : id);
		cpumask_and_not(&left, &left, &siblings);
		count++;
	}
}

/* A copied tree has no cpuset to ask, but may hold the status of the process that made it. */
static void read_recorded_affinity(const struct sysfs *files, struct cpumask *allowed)
{
	static const char key[] = "Cpus_allowed_list:\t";
	char status[8192];
	struct cpumask recorded;
	char *list;

	sysfs_read(files, status, sizeof(status), "/proc/self/status");
	list = strstr(status, key);
	if (!list)
		return;
	*strchrnul(list, '\n') = '\0';
	if (cpumask_parse(&recorded, list + strlen(key)) == 0)
		cpumask_and(allowed, allowed, &recorded);
}

static int read_cpuset(const struct cpumask *online, struct cpumask *cpuset)
{
	struct cpumask outside;
	const int err = cpumask_get_affinity(cpuset);

	/* Only a thread that is confined has to find out whether it could leave. */
	if (err || !cpumask_and_not(&outside, online, cpuset))
		return err;
	return cpumask_get_cpuset(cpuset);
}

static int find_allowed(struct topology *topology, const struct sysfs *files)
{
	int err = 0;

	topology->allowed = topology->online;
	if (files->root[0])
		read_recorded_affinity(files, &topology->allowed);
	else
		err = read_cpuset(&topology->online, &topology->allowed);
	cpumask_and(&topology->allowed, &topology->allowed, &topology->online);
	return err;
}

static int find_model(struct diag *diag, struct topology *topology, const struct sysfs *files)
{
	const char *cores = getenv(CORES_VARIABLE);
	struct model_query query = {
		.identity = topology->identity,
		.cpu_count = cpumask_count(&topology->present),
		.sysfs = files,
	};
	int err;

	if (topology->a64fx && cores && cores[0]) {
		if (strcmp(cores, "24") && strcmp(cores, "48"))
			return diag_fail(diag, -EINVAL,
					 CORES_VARIABLE " must be 24 or 48, not '%.64s'", cores);
		query.cpu_count = strtoul(cores, NULL, 10);
	}
	err = cpu_model_find(diag, &query, &topology->model);
	if (!err && topology->model->title[0])
		snprintf(topology->identity.name, sizeof(topology->identity.name), "%s",
			 topology->model->title);
	return err;
}

static void fill(struct topology *topology, const struct snapshot *snapshot)
{
	identity_of_snapshot(snapshot, &topology->identity);
	topology->a64fx = a64fx_matches_midr(snapshot->identity.midr);
	for (uint32_t i = 0; i < snapshot->node_count; i++)
		cpumask_add(&topology->nodes, (int32_t)snapshot->nodes[i].node);

	memset(topology->cpus, 0xff, topology->cpu_limit * sizeof(*topology->cpus));
	for (uint32_t i = 0; i < snapshot->cpu_count; i++) {
		cpumask_add(&topology->present, (int32_t)snapshot->cpus[i].cpu);
		if (snapshot->cpus[i].flags & PMCTL_IOC_CPU_ONLINE)
			add_online_cpu(topology, &snapshot->cpus[i]);
	}
	if (topology->a64fx)
		return;
	if (topology_domain_count(topology, PMCTL_SCOPE_DIE))
		number_dies(topology);
	read_l3_domains(topology, &snapshot->files);
	name_after_packages(topology, PMCTL_SCOPE_DIE);
	name_after_packages(topology, PMCTL_SCOPE_L3);
}

int topology_of_snapshot(struct host *host, const struct snapshot *snapshot,
			 struct topology **topology)
{
	const uint32_t limit = snapshot->cpus[snapshot->cpu_count - 1].cpu + 1;
	struct topology *made = calloc(1, sizeof(*made));
	int err;

	if (made)
		made->cpus = calloc(limit, sizeof(*made->cpus));
	if (!made || !made->cpus) {
		topology_free(made);
		return diag_no_memory(&host->diag);
	}
	made->cpu_limit = limit;
	fill(made, snapshot);
	err = find_allowed(made, &snapshot->files);
	if (err)
		diag_fail(&host->diag, err, "cannot find out which CPUs are allowed: %s",
			  strerror(-err));
	else
		err = find_model(&host->diag, made, &snapshot->files);
	if (err) {
		topology_free(made);
		return err;
	}
	*topology = made;
	return 0;
}

int topology_get(struct host *host, const struct topology **topology)
{
	struct snapshot snapshot;
	int err = 0;

	if (!host->topology) {
		err = snapshot_take(host, host->sysfs.root, SNAPSHOT_DOMAINS, &snapshot);
		if (!err)
			err = topology_of_snapshot(host, &snapshot, &host->topology);
		snapshot_release(&snapshot);
	}
	*topology = host->topology;
	return err;
}

void topology_free(struct topology *topology)
{
	if (!topology)
		return;
	cpu_model_free(topology->model);
	free(topology->cpus);
	free(topology);
}
