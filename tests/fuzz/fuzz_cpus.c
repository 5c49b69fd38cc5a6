// SPDX-License-Identifier: MIT
/* CPU expressions on a machine with holes, and the kernel's CPU lists. */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/topology/topology.h"

#define CPUS 64

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Two packages of 16 cores with 2 threads; some CPUs are offline, and node 4 has none. */
static void make_machine(struct topology *topology, struct topology_cpu cpus[CPUS], bool a64fx)
{
	*topology = (struct topology){ .a64fx = a64fx, .cpu_limit = CPUS, .cpus = cpus };
	cpumask_parse(&topology->present, "0-63");
	cpumask_parse(&topology->online, "0-1,4-63");
	cpumask_parse(&topology->allowed, "1,4-20,32-50");
	cpumask_parse(&topology->assistant, a64fx ? "0-1" : "");
	cpumask_parse(&topology->nodes, "0-4");
	memset(cpus, 0xff, CPUS * sizeof(*cpus));
	cpumask_for_each(cpu, &topology->online) {
		const int32_t core = cpu % 32;

		cpus[cpu].node = core / 8;
		cpus[cpu].domain[PMCTL_SCOPE_CPU] = cpu;
		cpus[cpu].domain[PMCTL_SCOPE_CORE] = core;
		cpus[cpu].domain[a64fx ? PMCTL_SCOPE_CMG : PMCTL_SCOPE_L3] = core / 8;
		cpus[cpu].domain[PMCTL_SCOPE_PACKAGE] = core / 16 * 36;
		cpus[cpu].domain[PMCTL_SCOPE_SYSTEM] = 0;
	}
}

static void check_expression(const char *text, bool a64fx)
{
	struct topology_cpu machine_cpus[CPUS];
	struct topology topology;
	struct host host = { .topology = &topology };
	int32_t *cpus;
	int count;

	make_machine(&topology, machine_cpus, a64fx);
	count = topology_parse_cpus(&host, text, &cpus);
	if (count <= 0 && (count != -EINVAL || !strstr(host.diag.message, "CPUs are 1,4-20,32-50")))
		abort();
	for (int i = 0; i < count; i++)
		if (!cpumask_has(&topology.allowed, cpus[i]))
			abort();
	free(cpus);
}

static void check_list(const char *text)
{
	static char list[CPUMASK_BITS * 5];
	struct cpumask mask, again;

	if (cpumask_parse(&mask, text))
		return;
	if (cpumask_parse(&again, cpumask_format(&mask, list, sizeof(list))) ||
	    memcmp(&mask, &again, sizeof(mask)) != 0)
		abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	char *text = strndup((const char *)data, size);

	if (!text)
		return 0;
	check_expression(text, false);
	check_expression(text, true);
	check_list(text);
	free(text);
	return 0;
}
