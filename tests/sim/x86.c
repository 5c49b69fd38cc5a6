// SPDX-License-Identifier: GPL-2.0-only
/* Intel servers from Skylake to Granite Rapids, an Alder Lake laptop and an AMD Zen 3 server. */
#include "sim.h"

/* event, umask, edge, inv and cmask */
#define SELECT_BITS 0xff84ffffULL
#define AMD_EVENT_HIGH GENMASK_ULL(35, 32)
#define AMD_DF_EVENT_TOP GENMASK_ULL(60, 59)

/* RAPL */

enum {
	ENERGY_CORES = 1,
	ENERGY_PACKAGE,
	ENERGY_RAM,
	ENERGY_GPU
};

/* The real registers change about once a millisecond. */
#define RAPL_UPDATE_NS 976563

/* One count is 2^-32 J. */
#define ENERGY_FILES(name, code)                                         \
	SIM_FILE(name, "event=" code), SIM_FILE(name ".unit", "Joules"), \
		SIM_FILE(name ".scale", "2.3283064365386962890625e-10")

static struct attribute *power_format[] = {
	SIM_FILE("event", "config:0-7"),
	NULL,
};

static struct attribute *intel_power_events[] = {
	ENERGY_FILES("energy-cores", "0x01"),
	ENERGY_FILES("energy-pkg", "0x02"),
	ENERGY_FILES("energy-ram", "0x03"),
	NULL,
};

static struct attribute *server_power_events[] = {
	ENERGY_FILES("energy-pkg", "0x02"),
	ENERGY_FILES("energy-ram", "0x03"),
	NULL,
};

static struct attribute *client_power_events[] = {
	ENERGY_FILES("energy-cores", "0x01"),
	ENERGY_FILES("energy-pkg", "0x02"),
	ENERGY_FILES("energy-gpu", "0x04"),
	NULL,
};

static struct attribute *amd_power_events[] = {
	ENERGY_FILES("energy-pkg", "0x02"),
	NULL,
};

static int check_energy(const struct perf_event *event, unsigned long present)
{
	return event->attr.config <= ENERGY_GPU && present & BIT(event->attr.config) ? 0 : -EINVAL;
}

static int intel_power_check(const struct perf_event *event, u64 code)
{
	return check_energy(event, BIT(ENERGY_CORES) | BIT(ENERGY_PACKAGE) | BIT(ENERGY_RAM));
}

static int server_power_check(const struct perf_event *event, u64 code)
{
	return check_energy(event, BIT(ENERGY_PACKAGE) | BIT(ENERGY_RAM));
}

static int client_power_check(const struct perf_event *event, u64 code)
{
	return check_energy(event, BIT(ENERGY_CORES) | BIT(ENERGY_PACKAGE) | BIT(ENERGY_GPU));
}

static int amd_power_check(const struct perf_event *event, u64 code)
{
	return check_energy(event, BIT(ENERGY_PACKAGE));
}

/* The further arguments are members of struct sim_driver. */
#define POWER(part, ...)                                                                       \
	{                                                                                      \
		.name = "power", .kind = SIM_UNCORE, .code_mask = 0xff, .read_anywhere = true, \
		.format = power_format, .events = part##_power_events,                         \
		.check = part##_power_check, __VA_ARGS__                                       \
	}

/* Ice Lake */

enum {
	FIXED_INSTRUCTIONS,
	FIXED_CYCLES,
	FIXED_REFERENCE,
	FIXED_SLOTS
};

static bool needs_lower_counter(u64 code)
{
	switch (code & 0xff) {
	case 0x03 ... 0x0a:
	case 0x1f ... 0x28:
	case 0x32:
	case 0x48 ... 0x56:
	case 0x60 ... 0x8b:
	case 0xa8 ... 0xb0:
	case 0xb7 ... 0xbd:
	case 0xd0 ... 0xe6:
	case 0xef ... 0xf4:
		return true;
	default:
		return false;
	}
}

/* The top-down metrics are fractions of "slots" in one register, and take no counter. */
static bool is_metric(u64 code)
{
	return code >= 0x8000 && code <= 0x8700 && !(code & 0xff);
}

static void intel_demand(const struct perf_event *event, struct sim_demand *demand)
{
	switch (event->hw.config) {
	case 0x00c0:
		demand->fixed[FIXED_INSTRUCTIONS]++;
		break;
	case 0x003c:
		demand->fixed[FIXED_CYCLES]++;
		break;
	case 0x0300:
		demand->fixed[FIXED_REFERENCE]++;
		break;
	case 0x0400:
		demand->fixed[FIXED_SLOTS]++;
		break;
	default:
		demand->general += !is_metric(event->hw.config);
	}
}

static void icelake_demand(const struct perf_event *event, struct sim_demand *demand)
{
	intel_demand(event, demand);
	demand->lower += needs_lower_counter(event->hw.config);
}

static const struct sim_generic intel_generic[] = {
	SIM_HARDWARE(CPU_CYCLES, 0x003c),
	SIM_HARDWARE(INSTRUCTIONS, 0x00c0),
	SIM_HARDWARE(CACHE_REFERENCES, 0x4f2e),
	SIM_HARDWARE(CACHE_MISSES, 0x412e),
	SIM_HARDWARE(BRANCH_INSTRUCTIONS, 0x00c4),
	SIM_HARDWARE(BRANCH_MISSES, 0x00c5),
	SIM_HARDWARE(BUS_CYCLES, 0x013c),
	SIM_HARDWARE(REF_CPU_CYCLES, 0x0300),
	SIM_CACHE_READ(L1D, ACCESS, 0x81d0),
	SIM_CACHE_READ(L1D, MISS, 0x0151),
	{},
};

static struct attribute *intel_format[] = {
	SIM_FILE("event", "config:0-7"),
	SIM_FILE("umask", "config:8-15"),
	SIM_FILE("edge", "config:18"),
	SIM_FILE("pc", "config:19"),
	SIM_FILE("inv", "config:23"),
	SIM_FILE("cmask", "config:24-31"),
	SIM_FILE("offcore_rsp", "config1:0-63"),
	SIM_FILE("ldlat", "config1:0-15"),
	SIM_FILE("frontend", "config1:0-23"),
	NULL,
};

#define ARCHITECTURAL_FILES                                                           \
	SIM_FILE("cpu-cycles", "event=0x3c"), SIM_FILE("instructions", "event=0xc0"), \
		SIM_FILE("cache-references", "event=0x2e,umask=0x4f"),                \
		SIM_FILE("cache-misses", "event=0x2e,umask=0x41"),                    \
		SIM_FILE("branch-instructions", "event=0xc4"),                        \
		SIM_FILE("branch-misses", "event=0xc5"),                              \
		SIM_FILE("bus-cycles", "event=0x3c,umask=0x01"),                      \
		SIM_FILE("ref-cycles", "event=0x00,umask=0x03")

static struct attribute *icelake_events[] = {
	ARCHITECTURAL_FILES,
	SIM_FILE("slots", "event=0x00,umask=0x4"),
	NULL,
};

/* The further arguments are members of struct sim_driver. */
#define INTEL_CORE(pmu, ...)                                                                \
	{                                                                                   \
		.name = pmu, .fixed_only = BIT(FIXED_REFERENCE) | BIT(FIXED_SLOTS),         \
		.code_mask = SELECT_BITS, .generic = intel_generic, .format = intel_format, \
		__VA_ARGS__                                                                 \
	}

static struct attribute *imc_format[] = {
	SIM_FILE("event", "config:0-7"),    SIM_FILE("umask", "config:8-15"),
	SIM_FILE("edge", "config:18"),	    SIM_FILE("inv", "config:23"),
	SIM_FILE("thresh", "config:24-31"), NULL,
};

/* One count is a line of 64 bytes. */
#define LINE_FILES(name, event, umask)                                                 \
	SIM_FILE(name, "event=" event ",umask=" umask), SIM_FILE(name ".unit", "MiB"), \
		SIM_FILE(name ".scale", "6.103515625e-5")

static struct attribute *icelake_imc_events[] = {
	SIM_FILE("clockticks", "event=0x00,umask=0x00"),
	LINE_FILES("cas_count_read", "0x04", "0x0f"),
	LINE_FILES("cas_count_write", "0x04", "0x30"),
	NULL,
};

#define IMC(part, box, ...)                                                            \
	{                                                                              \
		.name = "uncore_imc_" #box, .kind = SIM_UNCORE, .counters = 4,         \
		.code_mask = SELECT_BITS, .read_anywhere = true, .format = imc_format, \
		.events = part##_imc_events, __VA_ARGS__                               \
	}

const struct sim_driver sim_icelake[] = {
	INTEL_CORE("cpu", .kind = SIM_X86_CORE, .counters = 8, .events = icelake_events,
		   .demand = icelake_demand),
	POWER(intel, .declares_scope = true),
	IMC(icelake, 0),
	IMC(icelake, 1),
	IMC(icelake, 2),
	IMC(icelake, 3),
	{},
};

/* Skylake and Cascade Lake, with SMT */

static struct attribute *architectural_events[] = {
	ARCHITECTURAL_FILES,
	NULL,
};

static struct attribute *skylake_imc_events[] = {
	SIM_FILE("clockticks", "event=0x00,umask=0x00"),
	LINE_FILES("cas_count_read", "0x04", "0x03"),
	LINE_FILES("cas_count_write", "0x04", "0x0c"),
	NULL,
};

#define SKYLAKE_CORE                                                                           \
	INTEL_CORE("cpu", .kind = SIM_X86_CORE, .counters = 4, .events = architectural_events, \
		   .demand = intel_demand)

const struct sim_driver sim_skylake[] = {
	SKYLAKE_CORE,
	POWER(server, .declares_scope = true, .update_ns = RAPL_UPDATE_NS),
	IMC(skylake, 0),
	IMC(skylake, 1),
	IMC(skylake, 2),
	IMC(skylake, 3),
	IMC(skylake, 4),
	IMC(skylake, 5),
	{},
};

/* Each of a package's two dies has its own RAPL and its own memory controllers. */
const struct sim_driver sim_cascadelake_ap[] = {
	SKYLAKE_CORE,
	POWER(server, .instance_cpus = 2, .update_ns = RAPL_UPDATE_NS),
	IMC(skylake, 0, .instance_cpus = 2),
	IMC(skylake, 1, .instance_cpus = 2),
	{},
};

/* Granite Rapids */

static int metrics_check(const struct perf_event *event, u64 code)
{
	return is_metric(code) && event->group_leader->hw.config != 0x0400 ? -EINVAL : 0;
}

static void golden_cove_demand(const struct perf_event *event, struct sim_demand *demand)
{
	u8 select = event->hw.config;

	intel_demand(event, demand);
	/* As a rule, the events below 0x90 fit only the first four counters. */
	demand->lower += select && select < 0x90 && select != 0x2e && select != 0x3c;
}

static struct attribute *golden_cove_events[] = {
	ARCHITECTURAL_FILES,
	SIM_FILE("slots", "event=0x00,umask=0x4"),
	SIM_FILE("topdown-retiring", "event=0x00,umask=0x80"),
	SIM_FILE("topdown-bad-spec", "event=0x00,umask=0x81"),
	SIM_FILE("topdown-fe-bound", "event=0x00,umask=0x82"),
	SIM_FILE("topdown-be-bound", "event=0x00,umask=0x83"),
	NULL,
};

#define GOLDEN_COVE(pmu, its_kind)                                                     \
	INTEL_CORE(pmu, .kind = its_kind, .counters = 8, .events = golden_cove_events, \
		   .check = metrics_check, .demand = golden_cove_demand)

static struct attribute *granite_imc_events[] = {
	SIM_FILE("clockticks", "event=0x01,umask=0x00"),
	LINE_FILES("cas_count_read_sch0", "0x05", "0xcf"),
	LINE_FILES("cas_count_read_sch1", "0x06", "0xcf"),
	LINE_FILES("cas_count_write_sch0", "0x05", "0xf0"),
	LINE_FILES("cas_count_write_sch1", "0x06", "0xf0"),
	NULL,
};

const struct sim_driver sim_granite[] = {
	GOLDEN_COVE("cpu", SIM_X86_CORE),
	/* intel_rapl_tpmi: 32 bits of 2^-14 J are 50 bits of perf's unit. */
	POWER(server, .takes_any_cpu = true, .careless_bits = 50, .update_ns = RAPL_UPDATE_NS),
	IMC(granite, 0),
	IMC(granite, 1),
	IMC(granite, 2),
	IMC(granite, 3),
	{},
};

/* Alder Lake */

static struct attribute *free_running_format[] = {
	SIM_FILE("event", "config:0-7"),
	SIM_FILE("umask", "config:8-15"),
	NULL,
};

static struct attribute *free_running_events[] = {
	LINE_FILES("data_total", "0xff", "0x10"),
	LINE_FILES("data_read", "0xff", "0x20"),
	LINE_FILES("data_write", "0xff", "0x30"),
	NULL,
};

static int free_running_check(const struct perf_event *event, u64 code)
{
	return code == 0x10ff || code == 0x20ff || code == 0x30ff ? 0 : -EINVAL;
}

#define FREE_RUNNING(box)                                                                         \
	{                                                                                         \
		.name = "uncore_imc_free_running_" #box, .kind = SIM_UNCORE, .code_mask = 0xffff, \
		.read_anywhere = true, .format = free_running_format,                             \
		.events = free_running_events, .check = free_running_check,                       \
	}

const struct sim_driver sim_alderlake[] = {
	GOLDEN_COVE("cpu_core", SIM_HYBRID_CORE),
	INTEL_CORE("cpu_atom", .kind = SIM_HYBRID_ATOM, .counters = 6,
		   .events = architectural_events, .demand = intel_demand),
	POWER(client, .declares_scope = true, .update_ns = RAPL_UPDATE_NS),
	FREE_RUNNING(0),
	FREE_RUNNING(1),
	{},
};

/* Zen 3 */

#define RETIRED_FLOPS 0x03

/* The flops of one cycle can exceed what one counter adds, so that event takes a pair. */
static void zen3_demand(const struct perf_event *event, struct sim_demand *demand)
{
	demand->general += (event->hw.config & (AMD_EVENT_HIGH | 0xff)) == RETIRED_FLOPS ? 2 : 1;
}

static const struct sim_generic zen3_generic[] = {
	SIM_HARDWARE(CPU_CYCLES, 0x0076),
	SIM_HARDWARE(INSTRUCTIONS, 0x00c0),
	SIM_HARDWARE(CACHE_REFERENCES, 0xff60),
	SIM_HARDWARE(CACHE_MISSES, 0x0964),
	SIM_HARDWARE(BRANCH_INSTRUCTIONS, 0x00c2),
	SIM_HARDWARE(BRANCH_MISSES, 0x00c3),
	SIM_HARDWARE(STALLED_CYCLES_FRONTEND, 0x00a9),
	SIM_CACHE_READ(L1D, ACCESS, 0x0040),
	SIM_CACHE_READ(L1D, MISS, 0xc860),
	{},
};

static struct attribute *zen3_format[] = {
	SIM_FILE("event", "config:0-7,32-35"), SIM_FILE("umask", "config:8-15"),
	SIM_FILE("edge", "config:18"),	       SIM_FILE("inv", "config:23"),
	SIM_FILE("cmask", "config:24-31"),     NULL,
};

static struct attribute *zen3_events[] = {
	SIM_FILE("cpu-cycles", "event=0x76"),
	SIM_FILE("instructions", "event=0xc0"),
	SIM_FILE("cache-references", "event=0x60,umask=0xff"),
	SIM_FILE("cache-misses", "event=0x64,umask=0x09"),
	SIM_FILE("branch-instructions", "event=0xc2"),
	SIM_FILE("branch-misses", "event=0xc3"),
	SIM_FILE("stalled-cycles-frontend", "event=0xa9"),
	NULL,
};

static struct attribute *amd_l3_format[] = {
	SIM_FILE("event", "config:0-7"),	SIM_FILE("umask", "config:8-15"),
	SIM_FILE("coreid", "config:42-44"),	SIM_FILE("enallslices", "config:46"),
	SIM_FILE("enallcores", "config:47"),	SIM_FILE("sliceid", "config:48-50"),
	SIM_FILE("threadmask", "config:56-57"), NULL,
};

static struct attribute *amd_df_format[] = {
	SIM_FILE("event", "config:0-7,32-35,59-60"),
	SIM_FILE("umask", "config:8-15"),
	NULL,
};

#define ZEN3_CORE                                                                    \
	{                                                                            \
		.name = "cpu", .kind = SIM_X86_CORE, .counters = 6,                  \
		.code_mask = SELECT_BITS | AMD_EVENT_HIGH, .generic = zen3_generic,  \
		.format = zen3_format, .events = zen3_events, .demand = zen3_demand, \
	}

#define AMD_L3(...)                                                                       \
	{                                                                                 \
		.name = "amd_l3", .kind = SIM_UNCORE, .counters = 6, .code_mask = 0xffff, \
		.format = amd_l3_format, __VA_ARGS__                                      \
	}

#define AMD_DF                                                                                    \
	{                                                                                         \
		.name = "amd_df", .kind = SIM_UNCORE, .counters = 4,                              \
		.code_mask = 0xffff | AMD_EVENT_HIGH | AMD_DF_EVENT_TOP, .format = amd_df_format, \
	}

const struct sim_driver sim_epyc[] = {
	ZEN3_CORE, POWER(amd, .declares_scope = true), AMD_L3(), AMD_DF, {},
};

/* An L3 for every two CPUs, and a RAPL driver that takes each such die for a package. */
const struct sim_driver sim_epyc_ccd[] = {
	ZEN3_CORE, POWER(amd, .reader_cpus = 2), AMD_L3(.instance_cpus = 2), AMD_DF, {},
};
