/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Stand-ins for the perf PMU drivers of machines that QEMU has no counters for. They sit below
 * pmctl and perf, under the real names and with the real limits, and count what a test tells
 * them to through debugfs.
 */
#ifndef PMCTL_SIM_H
#define PMCTL_SIM_H

#include <linux/perf_event.h>
#include <linux/types.h>

#define SIM_FIXED_COUNTERS 4

/* The counters that some events need. */
struct sim_demand {
	unsigned int general;
	/* Those of the general counters that have to come from the lower half. */
	unsigned int lower;
	/* The first event gets the fixed counter, and the others take a general one. */
	unsigned int fixed[SIM_FIXED_COUNTERS];
};

/* How a PMU encodes one of perf's generic events. A table ends with code 0. */
struct sim_generic {
	u32 type;
	u64 config;
	u64 code;
};

#define SIM_HARDWARE(event, raw)                               \
	{                                                      \
		PERF_TYPE_HARDWARE, PERF_COUNT_HW_##event, raw \
	}
#define SIM_CACHE_READ(cache, result, raw)                                                       \
	{                                                                                        \
		PERF_TYPE_HW_CACHE,                                                              \
			PERF_COUNT_HW_CACHE_##cache | PERF_COUNT_HW_CACHE_RESULT_##result << 16, \
			raw                                                                      \
	}

/* A sysfs file with fixed text. */
#define SIM_ATTRIBUTE(file)                                                             \
	{                                                                               \
		.attr = { .name = (file), .mode = 0444 }, .show = perf_event_sysfs_show \
	}
#define SIM_FILE(file, text)                                               \
	(&((struct perf_pmu_events_attr[]){                                \
		{ .attr = SIM_ATTRIBUTE(file), .event_str = (text) } })[0] \
		  .attr.attr)

enum sim_kind {
	/* Counts for tasks and CPUs. Takes a dynamic type, and raw and generic events too. */
	SIM_ARM_CORE,
	/* Counts for tasks and CPUs. Its type is PERF_TYPE_RAW. */
	SIM_X86_CORE,
	/* A hybrid processor's PMUs, for the first and the second half of its CPUs. */
	SIM_HYBRID_CORE,
	SIM_HYBRID_ATOM,
	/* One instance for each package, read through one CPU of it. */
	SIM_UNCORE,
};

struct sim_driver {
	const char *name;
	enum sim_kind kind;
	/* General counters. Zero means free-running: any number of events fit. */
	unsigned int counters;
	/* Fixed counters whose event no general counter can count, as a mask. */
	unsigned int fixed_only;
	/* The bits of config that select an event. The hardware ignores the others. */
	u64 code_mask;
	/* Any CPU of the package reads a counter without an interrupt. */
	bool read_anywhere;
	/* An uncore PMU has one instance for all packages. */
	bool system_wide;
	/* From Linux 6.13 on, the driver declares its scope and leaves the CPUs to perf. */
	bool declares_scope;
	/* An uncore driver neither declares a scope nor sends events to a CPU of its choice. */
	bool takes_any_cpu;
	/* Optional. How many CPUs, if not a package's, share an instance, and how many a reader. */
	unsigned int instance_cpus, reader_cpus;
	/* Optional. The register is this wide, and the driver does not allow for its wrap. */
	unsigned int careless_bits;
	/* Optional. A rate shows in the register only this often. */
	unsigned int update_ns;
	const struct sim_generic *generic;
	struct attribute **format;
	struct attribute **events;
	struct attribute **caps;

	/* Optional. Returns the error with which the real driver refuses the event, or 0. */
	int (*check)(const struct perf_event *event, u64 code);
	/* Optional. Adds what the event needs; the default is one general counter. */
	void (*demand)(const struct perf_event *event, struct sim_demand *demand);
	/* Optional. Whether a core PMU's event counts for the whole node's worth of CPUs. */
	bool (*shared)(u64 code);
};

/* Each ends with a driver that has no name. */
extern const struct sim_driver sim_a64fx[], sim_grace[], sim_spares[];
extern const struct sim_driver sim_skylake[], sim_icelake[], sim_granite[], sim_alderlake[];
extern const struct sim_driver sim_cascadelake_ap[], sim_epyc[], sim_epyc_ccd[];

/* power_meter.c. The driver is no PMU: it only names the meters' signals. */
extern const struct sim_driver sim_power_meter[];
int sim_power_meters_register(void);
void sim_power_meters_unregister(void);

/* watchdog.c */
int sim_watchdog_start(void);

/* pmu.c */
int sim_pmus_register(const struct sim_driver *drivers);
void sim_pmus_unregister(void);
int sim_pmu_plug(const struct sim_driver *driver);
int sim_pmu_unplug(const struct sim_driver *driver);

/* signal.c: what the hardware would count, for each event and each instance of it. */
u64 sim_signal_read(const struct sim_driver *driver, u64 code, unsigned int cpu);
u64 sim_signal_rate(const struct sim_driver *driver, u64 code, unsigned int cpu);
int sim_signal_add(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count);
int sim_signal_add_in_idle(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count);
int sim_signal_set(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count);
int sim_signal_set_rate(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 rate);
void sim_signals_stop(void);
void sim_signals_free(void);

/*
 * The guests have one node for each package or CMG. Fugaku has a second set of four for its
 * assistant cores, which belong to the same four CMGs.
 */
static inline unsigned int sim_domain(const struct sim_driver *driver, unsigned int cpu)
{
	if (driver->instance_cpus)
		return cpu / driver->instance_cpus;
	return driver->system_wide ? 0 : cpu_to_node((int)cpu) % 4;
}

#endif
