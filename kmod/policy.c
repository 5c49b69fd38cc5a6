// SPDX-License-Identifier: GPL-2.0-only
/*
 * What may be counted. CPU-bound events are created with the kernel's credentials and thread
 * events are never checked by perf at all, so nothing stands behind this file.
 */

#include <linux/bitops.h>
#include <linux/module.h>
#include <linux/string.h>

#include "compat.h"
#include "policy.h"
#include "topology.h"

#define CORE_PMUS "hardware,hw_cache,cpu,cpu_*,armv8_*,armv9_*"
#define ENERGY_PMUS "power,power_core"
#define X86_UNCORE_PMUS "uncore_*,amd_l3,amd_df,amd_umc_*"
#define ARM_UNCORE_PMUS "arm_cmn_*,arm_dsu_*,arm_dmc620_*,nvidia_scf_pmu_*,mac_iod*,pci_iod*"
#define UNCORE_PMUS X86_UNCORE_PMUS "," ARM_UNCORE_PMUS

static char allowed_pmus[1024] = "software," CORE_PMUS "," ENERGY_PMUS "," UNCORE_PMUS;
module_param_string(allowed_pmus, allowed_pmus, sizeof(allowed_pmus), 0644);
MODULE_PARM_DESC(allowed_pmus, "PMUs that may be used: comma-separated, * stands for any ending");

#define X86_EVENT_UMASK GENMASK_ULL(15, 0)
#define X86_EDGE BIT_ULL(18)
#define X86_INVERT_CMASK GENMASK_ULL(31, 23)
#define X86_COUNTING (X86_EVENT_UMASK | X86_EDGE | X86_INVERT_CMASK)
#define INTEL_TSX GENMASK_ULL(33, 32)
#define INTEL_EQUAL_UMASK2 (BIT_ULL(36) | GENMASK_ULL(47, 40))
#define INTEL_UNCORE_EXTENSIONS (BIT_ULL(21) | GENMASK_ULL(63, 32))
#define AMD_EVENT_HIGH GENMASK_ULL(35, 32)
#define ARM_EVENT GENMASK_ULL(15, 0)
#define CMN_NODE_TYPE GENMASK_ULL(15, 0)
#define CMN_EVENT GENMASK_ULL(30, 0)
#define CMN_WATCHPOINT 0x7770
#define DMC620_EVENT GENMASK_ULL(9, 3)
#define SW_CGROUP_SWITCHES 11

static bool pattern_matches(const char *pattern, size_t length, const char *name)
{
	if (length && pattern[length - 1] == '*')
		return !strncmp(pattern, name, length - 1);
	return length == strlen(name) && !strncmp(pattern, name, length);
}

bool pmctl_policy_allows(const struct pmctl_pmu *pmu)
{
	const char *pattern = allowed_pmus;
	bool allowed = false;

	if (pmu->kind == PMCTL_PMU_TRACING)
		return false;

	kernel_param_lock(THIS_MODULE);
	while (*pattern && !allowed) {
		size_t length = strcspn(pattern, "\n, ");

		allowed = pattern_matches(pattern, length, pmu->name);
		pattern += length + !!pattern[length];
	}
	kernel_param_unlock(THIS_MODULE);
	return allowed;
}

/* Left out on x86: ANY counts the sibling thread, PC drives a pin, the rest are the driver's. */
static u64 core_counting_bits(void)
{
#ifdef CONFIG_X86
	if (boot_cpu_data.x86_vendor == X86_VENDOR_INTEL)
		return X86_COUNTING | INTEL_TSX | INTEL_EQUAL_UMASK2;
	return X86_COUNTING | AMD_EVENT_HIGH;
#else
	return ARM_EVENT;
#endif
}

static bool only_counts(const struct pmctl_pmu *pmu, const struct pmctl_event_id *id)
{
	/* This driver has its filters in the first two words, and the event in the last. */
	if (strstarts(pmu->name, "arm_dmc620"))
		return !id->config && !id->config1 && !(id->config2 & ~DMC620_EVENT);
	/* These hold filters, match patterns and Arm's switch for user-mode access. */
	if (id->config1 || id->config2)
		return false;
	if (pmu->kind == PMCTL_PMU_CORE)
		return !(id->config & ~core_counting_bits());
	/* The other bits single out a core or a thread, or watch others' traffic. */
	if (strstarts(pmu->name, "uncore_"))
		return !(id->config & ~(X86_COUNTING | INTEL_UNCORE_EXTENSIONS));
	if (!strcmp(pmu->name, "amd_l3"))
		return !(id->config & ~X86_EVENT_UMASK);
	if (strstarts(pmu->name, "arm_cmn"))
		return !(id->config & ~CMN_EVENT) && (id->config & CMN_NODE_TYPE) != CMN_WATCHPOINT;
	return true;
}

/* Dummy and BPF output events only carry records, but a dummy's times tell where a thread ran. */
static bool software_counts(const struct pmctl_event_id *id)
{
	if (id->config == PERF_COUNT_SW_DUMMY)
		return id->flags & PMCTL_COUNTER_ON_CPU;
	return id->config <= PERF_COUNT_SW_EMULATION_FAULTS || id->config == SW_CGROUP_SWITCHES;
}

static int is_allowed_core(const struct pmctl_pmu *pmu, void *type)
{
	return pmu->type == *(const u32 *)type && pmu->kind == PMCTL_PMU_CORE &&
	       pmctl_policy_allows(pmu);
}

int pmctl_policy_check_event(const struct pmctl_pmu *pmu, const struct pmctl_event_id *id,
			     bool privileged)
{
	u32 target = pmu->kind == PMCTL_PMU_GENERIC ? upper_32_bits(id->config) : 0;

	if (!pmctl_policy_allows(pmu))
		return -EPERM;
	/* On hybrid processors, the upper half of a generic event picks a PMU by type. */
	if (target && !pmctl_pmu_for_each(is_allowed_core, &target))
		return -EPERM;
	if (pmu->kind == PMCTL_PMU_SOFTWARE && !software_counts(id))
		return -EPERM;
	/* The driver ignores spare bits, which would let a CMG-wide event pass for another. */
	if (IS_ENABLED(CONFIG_ARM64) && pmu->kind == PMCTL_PMU_CORE && id->config & ~ARM_EVENT)
		return -EPERM;
	return privileged || only_counts(pmu, id) ? 0 : -EPERM;
}

/* A task cannot widen its affinity beyond its cpuset, which modules have no way to ask for. */
int pmctl_policy_check_cpu(unsigned int cpu)
{
	if (cpu >= nr_cpu_ids || !pmctl_topology_can_host(cpu))
		return -ENODEV;
	return cpumask_test_cpu(cpu, compat_current_affinity()) ? 0 : -EACCES;
}
