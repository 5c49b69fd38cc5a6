// SPDX-License-Identifier: GPL-2.0-only
/*
 * Finding PMUs by name. perf exports no such call, but every PMU is a device on one bus, and any
 * event leads to that bus.
 */

#include <linux/device.h>
#include <linux/mutex.h>
#include <linux/string.h>

#include "compat.h"
#include "pmu.h"

static compat_bus_pointer pmu_bus;

/*
 * A reference to the device does not keep its struct pmu alive. This lock does: a PMU that can be
 * found on the bus has yet to pass wait_for_lookups() on its way out.
 */
static DEFINE_MUTEX(lookup_lock);

static int wait_for_lookups(struct notifier_block *block, unsigned long action, void *device)
{
	if (action == BUS_NOTIFY_REMOVED_DEVICE) {
		mutex_lock(&lookup_lock);
		mutex_unlock(&lookup_lock);
	}
	return NOTIFY_DONE;
}

static struct notifier_block removal_notifier = { .notifier_call = wait_for_lookups };

static enum pmctl_pmu_kind kind_of(const struct pmu *pmu, const char *name)
{
	if (pmu->type == PERF_TYPE_SOFTWARE)
		return PMCTL_PMU_SOFTWARE;
	if (pmu->type == PERF_TYPE_TRACEPOINT || pmu->type == PERF_TYPE_BREAKPOINT ||
	    !strcmp(name, "kprobe") || !strcmp(name, "uprobe") || strstarts(name, "ibs_") ||
	    pmu->setup_aux)
		return PMCTL_PMU_TRACING;
	if (pmu->task_ctx_nr == perf_hw_context)
		return PMCTL_PMU_CORE;
	if (pmu->task_ctx_nr == perf_invalid_context)
		return PMCTL_PMU_UNCORE;
	return PMCTL_PMU_OTHER;
}

static bool is_amd(void)
{
#ifdef CONFIG_X86
	return !strcmp(boot_cpu_data.x86_vendor_id, "AuthenticAMD") ||
	       !strcmp(boot_cpu_data.x86_vendor_id, "HygonGenuine");
#else
	return false;
#endif
}

/* The name is the device's: some drivers leave pmu->name pointing into a dead stack frame. */
static void describe(struct device *device, struct pmctl_pmu *copy)
{
	const struct pmu *pmu = dev_get_drvdata(device);

	*copy = (struct pmctl_pmu){
		.type = pmu->type,
		.kind = kind_of(pmu, dev_name(device)),
		.scope = compat_pmu_scope(pmu),
	};
	copy->redirects = copy->kind == PMCTL_PMU_UNCORE && copy->scope == PMCTL_IOC_UNKNOWN;
	strscpy(copy->name, dev_name(device), sizeof(copy->name));
	/* Modules cannot see which CPUs share a cache, so probing could miss this one. */
	if (!strcmp(copy->name, "amd_l3"))
		copy->scope = PMCTL_DOMAIN_L3;
	copy->is_rapl = !strcmp(copy->name, "power");
	/* Some kernels offer AMD's one counter on each die, where it shows the same energy. */
	if (copy->is_rapl && is_amd())
		copy->scope = PMCTL_DOMAIN_PACKAGE;
	copy->whole_package = copy->scope == PMCTL_DOMAIN_PACKAGE;
}

static const struct pmctl_pmu generic_pmus[] = {
	{ .name = "hardware", .type = PERF_TYPE_HARDWARE, .kind = PMCTL_PMU_GENERIC },
	{ .name = "hw_cache", .type = PERF_TYPE_HW_CACHE, .kind = PMCTL_PMU_GENERIC },
};

int pmctl_pmu_find(const char *name, struct pmctl_pmu *pmu)
{
	struct device *device;
	size_t i;

	for (i = 0; i < ARRAY_SIZE(generic_pmus); i++) {
		if (!strcmp(name, generic_pmus[i].name)) {
			*pmu = generic_pmus[i];
			return 0;
		}
	}

	mutex_lock(&lookup_lock);
	device = bus_find_device_by_name(pmu_bus, NULL, name);
	if (device)
		describe(device, pmu);
	mutex_unlock(&lookup_lock);
	put_device(device);
	return device ? 0 : -ENOENT;
}

struct visitor {
	int (*visit)(const struct pmctl_pmu *pmu, void *data);
	void *data;
};

static int visit_device(struct device *device, void *data)
{
	const struct visitor *visitor = data;
	struct pmctl_pmu pmu;

	describe(device, &pmu);
	return visitor->visit(&pmu, visitor->data);
}

/* Stops at the first result of @visit that is not 0, and returns it. */
int pmctl_pmu_for_each(int (*visit)(const struct pmctl_pmu *pmu, void *data), void *data)
{
	struct visitor visitor = { visit, data };
	int err;

	mutex_lock(&lookup_lock);
	err = bus_for_each_dev(pmu_bus, NULL, &visitor, visit_device);
	mutex_unlock(&lookup_lock);
	return err;
}

int __init pmctl_pmu_init(void)
{
	struct perf_event_attr attr = {
		.size = sizeof(attr),
		.type = PERF_TYPE_SOFTWARE,
		.config = PERF_COUNT_SW_DUMMY,
		.disabled = 1,
	};
	struct perf_event *event = perf_event_create_kernel_counter(&attr, -1, current, NULL, NULL);

	if (IS_ERR(event))
		return PTR_ERR(event);
	if (event->pmu->dev)
		pmu_bus = event->pmu->dev->bus;
	perf_event_release_kernel(event);
	return pmu_bus ? bus_register_notifier(pmu_bus, &removal_notifier) : -ENODEV;
}

void pmctl_pmu_exit(void)
{
	bus_unregister_notifier(pmu_bus, &removal_notifier);
}
