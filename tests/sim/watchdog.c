// SPDX-License-Identifier: GPL-2.0-only
/* The counters that the NMI watchdog holds: a pinned cycles event on every online CPU. */
#include <linux/cpuhotplug.h>

#include "sim.h"

static DEFINE_PER_CPU(struct perf_event *, events);

static int cpu_arrives(unsigned int cpu)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_HARDWARE,
		.config = PERF_COUNT_HW_CPU_CYCLES,
		.pinned = 1,
	};

	per_cpu(events, cpu) = perf_event_create_kernel_counter(&attr, (int)cpu, NULL, NULL, NULL);
	return PTR_ERR_OR_ZERO(per_cpu(events, cpu));
}

static int cpu_leaves(unsigned int cpu)
{
	return perf_event_release_kernel(per_cpu(events, cpu));
}

/* Its events hold the module, so there is no stopping it. */
int sim_watchdog_start(void)
{
	int state = cpuhp_setup_state(CPUHP_AP_ONLINE_DYN, "pmctl_sim:watchdog", cpu_arrives,
				      cpu_leaves);

	return min(state, 0);
}
