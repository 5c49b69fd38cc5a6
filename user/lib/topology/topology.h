/* SPDX-License-Identifier: MIT */
/* The machine, the same for every caller, and the part of it that this one may use. */
#ifndef PMCTL_LIB_TOPOLOGY_TOPOLOGY_H
#define PMCTL_LIB_TOPOLOGY_TOPOLOGY_H

#include "lib/topology/host.h"
#include "lib/topology/model.h"

/* Nothing is known about an offline CPU. */
struct topology_cpu {
	/*
	 * By scope, from cpu to system; -1 if unknown. Ids are unique on the host: a
	 * core's is its lowest CPU. An A64FX is one package, whatever firmware says.
	 */
	int32_t domain[PMCTL_SCOPE_TOTAL];
	int32_t node;
};

struct topology {
	struct cpu_identity identity;
	struct cpu_model *model;
	bool a64fx;
	uint32_t cpu_limit; /* the highest present CPU plus one */
	struct topology_cpu *cpus; /* by OS number, holes included */
	struct cpumask present;
	struct cpumask online;
	struct cpumask assistant; /* A64FX cores that are kept for the OS */
	struct cpumask allowed; /* the caller's cpuset, whatever its affinity */
	struct cpumask nodes; /* the numbers of the online NUMA nodes, with or without CPUs */
};

/* Loads it on first need; the host keeps it. */
int topology_get(struct host *host, const struct topology **topology);
void topology_free(struct topology *topology);

/* See pmctl_topology_read(), pmctl_topology_watch() and pmctl_parse_cpus(). */
int topology_describe(struct host *host, struct pmctl_topology **topology);
int topology_watch(struct host *host, pmctl_topology_fn visit, void *data);
int topology_parse_cpus(struct host *host, const char *expression, int32_t **cpus);

/* PMCTL_SCOPE_TOTAL if no other scope has this name. */
enum pmctl_scope scope_from_name(const char *name);

/* The id of the domain that holds a CPU, or -1. */
int32_t topology_domain(const struct topology *topology, enum pmctl_scope scope, int32_t cpu);

/* The lowest id above the given one among the domains with an online CPU, or -1. */
int32_t topology_next_domain(const struct topology *topology, enum pmctl_scope scope, int32_t id);

/* The online CPUs of a domain or a NUMA node. */
void topology_domain_cpus(const struct topology *topology, enum pmctl_scope scope, int32_t id,
			  struct cpumask *cpus);
void topology_node_cpus(const struct topology *topology, int32_t node, struct cpumask *cpus);

/* Domains count if they have an online CPU; nodes count without one too. */
uint32_t topology_domain_count(const struct topology *topology, enum pmctl_scope scope);
uint32_t topology_node_count(const struct topology *topology);

#endif
