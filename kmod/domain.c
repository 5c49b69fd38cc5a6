// SPDX-License-Identifier: GPL-2.0-only
/* Which part of the machine an event counts for. */

#include "shared/a64fx.h"
#include "domain.h"
#include "topology.h"

bool pmctl_domain_is_cmg_wide(const struct pmctl_pmu *pmu, const struct pmctl_event_id *id)
{
	return pmu->kind == PMCTL_PMU_CORE && pmctl_topology_is_a64fx() &&
	       a64fx_is_cmg_event(id->config);
}

static const struct cpumask *die_cpus(unsigned int cpu)
{
	return topology_die_id(cpu) < 0 ? topology_core_cpumask(cpu) : topology_die_cpumask(cpu);
}

/* For a die or more: the online CPUs that surely reach the same hardware as @cpu. */
const struct cpumask *pmctl_domain_cpus(struct pmctl_domain domain, unsigned int cpu)
{
	if (domain.scope == PMCTL_DOMAIN_SYSTEM)
		return cpu_online_mask;
	return domain.whole_package ? topology_core_cpumask(cpu) : die_cpus(cpu);
}

/* Whether an uncore driver has a CPU left for an event of @domain that is now on @cpu. */
bool pmctl_domain_has_host(struct pmctl_domain domain, unsigned int cpu)
{
	unsigned int other;

	for_each_cpu(other, pmctl_domain_cpus(domain, cpu)) {
		if (pmctl_topology_can_host(other))
			return true;
	}
	return false;
}

/* Whether the driver sends an event that is asked of @cpu to @host. */
static bool is_sent_to(const struct pmctl_event_id *id, unsigned int cpu, unsigned int host)
{
	struct perf_event *event;
	bool same;

	if (cpu >= nr_cpu_ids || cpu == host)
		return cpu == host;
	event = pmctl_event_on_cpu(id, cpu);
	if (IS_ERR(event))
		return false;
	same = event->cpu == host;
	perf_event_release_kernel(event);
	return same;
}

/* The first CPU of @outer from @start on that is not in @inner, or nr_cpu_ids. */
static unsigned int first_outside(const struct cpumask *inner, const struct cpumask *outer,
				  unsigned int start)
{
	unsigned int cpu;

	for_each_cpu(cpu, outer) {
		if (cpu >= start && !cpumask_test_cpu(cpu, inner))
			return cpu;
	}
	return nr_cpu_ids;
}

/* Most uncore drivers declare no scope. It shows in which CPUs they send to the same host. */
static void probe_scope(struct pmctl_pmu *pmu, const struct pmctl_event_id *id, unsigned int host)
{
	const struct cpumask *package = topology_core_cpumask(host);
	const struct cpumask *core = topology_sibling_cpumask(host);
	const struct cpumask *die = die_cpus(host);
	unsigned int other_die = first_outside(die, package, 0);

	if (is_sent_to(id, first_outside(package, cpu_online_mask, 0), host)) {
		pmu->scope = PMCTL_DOMAIN_SYSTEM;
	} else if (is_sent_to(id, cpumask_first(die), host) &&
		   is_sent_to(id, cpumask_last(die), host)) {
		pmu->whole_package = is_sent_to(id, other_die, host);
		pmu->scope = PMCTL_DOMAIN_PACKAGE;
		if (other_die < nr_cpu_ids && !pmu->whole_package)
			pmu->scope = PMCTL_DOMAIN_DIE;
	} else if (is_sent_to(id, first_outside(core, die, host), host)) {
		pmu->scope = PMCTL_DOMAIN_L3;
	} else if (is_sent_to(id, first_outside(cpumask_of(host), core, 0), host)) {
		pmu->scope = PMCTL_DOMAIN_CORE;
	} else if (pmu->is_rapl) {
		/* intel_rapl_tpmi counts the package, on whichever CPU it is asked. */
		pmu->scope = PMCTL_DOMAIN_PACKAGE;
		pmu->whole_package = true;
		pmu->redirects = false;
	} else {
		pmu->scope = PMCTL_DOMAIN_CPU;
	}
}

static int locate_cmg(unsigned int cpu, struct cpumask *cpus)
{
	int cmg = pmctl_topology_cmg(cpu);
	unsigned int other;

	if (cmg == PMCTL_IOC_UNKNOWN)
		return cmg;
	for_each_online_cpu(other) {
		if (pmctl_topology_cmg(other) == cmg)
			cpumask_set_cpu(other, cpus);
	}
	return cmg;
}

static int locate_uncore(enum pmctl_ioc_scope scope, unsigned int cpu, unsigned int host,
			 struct cpumask *cpus)
{
	switch (scope) {
	case PMCTL_DOMAIN_SYSTEM:
		cpumask_copy(cpus, cpu_possible_mask);
		return 0;
	case PMCTL_DOMAIN_PACKAGE:
		cpumask_or(cpus, cpus, topology_core_cpumask(cpu));
		return topology_physical_package_id(cpu);
	case PMCTL_DOMAIN_DIE:
		cpumask_or(cpus, cpus, die_cpus(cpu));
		return cpumask_first(cpus);
	case PMCTL_DOMAIN_CORE:
		cpumask_or(cpus, cpus, topology_sibling_cpumask(cpu));
		return cpumask_first(cpus);
	default:
		cpumask_set_cpu(host, cpus);
		return host;
	}
}

/**
 * pmctl_domain_locate() - find the domain that a CPU names
 * @pmu: the event's PMU; remembers what probing finds
 * @id: the event
 * @cpu: the CPU that was asked for
 * @host: the CPU that perf chose for it
 * @cpus: gets the CPUs that are known to belong to the domain
 *
 * Return: the domain.
 */
struct pmctl_domain pmctl_domain_locate(struct pmctl_pmu *pmu, const struct pmctl_event_id *id,
					unsigned int cpu, unsigned int host, struct cpumask *cpus)
{
	cpumask_copy(cpus, cpumask_of(cpu));
	if (pmctl_domain_is_cmg_wide(pmu, id))
		return (struct pmctl_domain){ PMCTL_DOMAIN_CMG, locate_cmg(cpu, cpus) };
	if (pmu->kind != PMCTL_PMU_UNCORE)
		return (struct pmctl_domain){ PMCTL_DOMAIN_CPU, cpu };
	if (pmu->scope == PMCTL_IOC_UNKNOWN)
		probe_scope(pmu, id, host);
	return (struct pmctl_domain){
		.scope = pmu->scope,
		.id = locate_uncore(pmu->scope, cpu, host, cpus),
		.whole_package = pmu->whole_package,
	};
}
