// SPDX-License-Identifier: GPL-2.0-only
/* The Fujitsu A64FX and NVIDIA's Grace, as the kernel's generic Arm PMUv3 driver shows them. */
#include "sim.h"

#define CPU_CYCLES 0x11
#define CHAIN 0x1e

#define CONFIG1_LONG BIT(0)
#define CONFIG1_RDPMC BIT(1)

/* On purpose not shared with pmctl: a mistake in its list has to fail a test. */
static bool counts_whole_cmg(u64 code)
{
	switch (code) {
	case 0x308 ... 0x309: /* L2_MISS_WAIT, L2_MISS_COUNT */
	case 0x314 ... 0x316: /* BUS_READ_TOTAL_* */
	case 0x318 ... 0x31e: /* BUS_WRITE_TOTAL_* */
	case 0x330: /* L2_PIPE_VAL */
	case 0x350: /* L2_PIPE_COMP_ALL */
	case 0x370: /* L2_PIPE_COMP_PF_L2MIB_MCH */
	case 0x396: /* L2D_CACHE_SWAP_LOCAL */
	case 0x3e0: /* EA_L2 */
	case 0x3e8: /* EA_MEMORY */
		return true;
	default:
		return false;
	}
}

static int pmuv3_check(const struct perf_event *event, u64 code)
{
	u64 flags = event->attr.config1;

	if (event->attr.exclude_idle)
		return -EOPNOTSUPP;
	if (code == CHAIN)
		return -EINVAL;
	if (!(flags & CONFIG1_RDPMC))
		return 0;
	if (!(event->attach_state & PERF_ATTACH_TASK))
		return -EINVAL;
	return (flags & CONFIG1_LONG) && code != CPU_CYCLES ? -EOPNOTSUPP : 0;
}

static void pmuv3_demand(const struct perf_event *event, struct sim_demand *demand)
{
	if (event->hw.config == CPU_CYCLES)
		demand->fixed[0]++;
	else
		demand->general += event->attr.config1 & CONFIG1_LONG ? 2 : 1;
}

/* The A64FX has no event that the driver would take for "branches". */
static const struct sim_generic pmuv3_generic[] = {
	SIM_HARDWARE(CPU_CYCLES, 0x11),
	SIM_HARDWARE(INSTRUCTIONS, 0x08),
	SIM_HARDWARE(CACHE_REFERENCES, 0x04),
	SIM_HARDWARE(CACHE_MISSES, 0x03),
	SIM_HARDWARE(BRANCH_MISSES, 0x10),
	SIM_HARDWARE(STALLED_CYCLES_FRONTEND, 0x23),
	SIM_HARDWARE(STALLED_CYCLES_BACKEND, 0x24),
	SIM_CACHE_READ(L1D, ACCESS, 0x04),
	SIM_CACHE_READ(L1D, MISS, 0x03),
	SIM_CACHE_READ(L1I, ACCESS, 0x14),
	SIM_CACHE_READ(L1I, MISS, 0x01),
	SIM_CACHE_READ(DTLB, MISS, 0x05),
	SIM_CACHE_READ(ITLB, MISS, 0x02),
	SIM_CACHE_READ(BPU, ACCESS, 0x12),
	SIM_CACHE_READ(BPU, MISS, 0x10),
	{},
};

static struct attribute *pmuv3_format[] = {
	SIM_FILE("event", "config:0-15"),
	SIM_FILE("long", "config1:0"),
	SIM_FILE("rdpmc", "config1:1"),
	NULL,
};

/* The architectural events that the A64FX has. */
static struct attribute *a64fx_events[] = {
	SIM_FILE("sw_incr", "event=0x0000"),	      SIM_FILE("l1i_cache_refill", "event=0x0001"),
	SIM_FILE("l1i_tlb_refill", "event=0x0002"),   SIM_FILE("l1d_cache_refill", "event=0x0003"),
	SIM_FILE("l1d_cache", "event=0x0004"),	      SIM_FILE("l1d_tlb_refill", "event=0x0005"),
	SIM_FILE("inst_retired", "event=0x0008"),     SIM_FILE("exc_taken", "event=0x0009"),
	SIM_FILE("exc_return", "event=0x000a"),	      SIM_FILE("cid_write_retired", "event=0x000b"),
	SIM_FILE("br_mis_pred", "event=0x0010"),      SIM_FILE("cpu_cycles", "event=0x0011"),
	SIM_FILE("br_pred", "event=0x0012"),	      SIM_FILE("l1i_cache", "event=0x0014"),
	SIM_FILE("l1d_cache_wb", "event=0x0015"),     SIM_FILE("l2d_cache", "event=0x0016"),
	SIM_FILE("l2d_cache_refill", "event=0x0017"), SIM_FILE("l2d_cache_wb", "event=0x0018"),
	SIM_FILE("inst_spec", "event=0x001b"),	      SIM_FILE("stall_frontend", "event=0x0023"),
	SIM_FILE("stall_backend", "event=0x0024"),    SIM_FILE("l2d_tlb_refill", "event=0x002d"),
	SIM_FILE("l2i_tlb_refill", "event=0x002e"),   SIM_FILE("l2d_tlb", "event=0x002f"),
	SIM_FILE("l2i_tlb", "event=0x0030"),	      NULL,
};

const struct sim_driver sim_a64fx[] = {
	{
		.name = "armv8_pmuv3_0",
		.kind = SIM_ARM_CORE,
		.counters = 8,
		.code_mask = 0xffff,
		.generic = pmuv3_generic,
		.format = pmuv3_format,
		.events = a64fx_events,
		.check = pmuv3_check,
		.demand = pmuv3_demand,
		.shared = counts_whole_cmg,
	},
	{},
};

/* Grace */

static struct attribute *neoverse_v2_events[] = {
	SIM_FILE("l1i_cache_refill", "event=0x0001"),
	SIM_FILE("l1d_cache_refill", "event=0x0003"),
	SIM_FILE("l1d_cache", "event=0x0004"),
	SIM_FILE("l1d_tlb_refill", "event=0x0005"),
	SIM_FILE("inst_retired", "event=0x0008"),
	SIM_FILE("br_mis_pred", "event=0x0010"),
	SIM_FILE("cpu_cycles", "event=0x0011"),
	SIM_FILE("br_pred", "event=0x0012"),
	SIM_FILE("mem_access", "event=0x0013"),
	SIM_FILE("l1i_cache", "event=0x0014"),
	SIM_FILE("l1d_cache_wb", "event=0x0015"),
	SIM_FILE("l2d_cache", "event=0x0016"),
	SIM_FILE("l2d_cache_refill", "event=0x0017"),
	SIM_FILE("l2d_cache_wb", "event=0x0018"),
	SIM_FILE("inst_spec", "event=0x001b"),
	SIM_FILE("br_retired", "event=0x0021"),
	SIM_FILE("br_mis_pred_retired", "event=0x0022"),
	SIM_FILE("stall_frontend", "event=0x0023"),
	SIM_FILE("stall_backend", "event=0x0024"),
	SIM_FILE("ll_cache_rd", "event=0x0036"),
	SIM_FILE("ll_cache_miss_rd", "event=0x0037"),
	SIM_FILE("op_retired", "event=0x003a"),
	SIM_FILE("op_spec", "event=0x003b"),
	SIM_FILE("stall_slot_backend", "event=0x003d"),
	SIM_FILE("stall_slot_frontend", "event=0x003e"),
	SIM_FILE("stall_slot", "event=0x003f"),
	NULL,
};

static struct attribute *neoverse_v2_caps[] = {
	SIM_FILE("slots", "0x00000008"),
	NULL,
};

#define SCF_CYCLES BIT_ULL(32)

static void scf_demand(const struct perf_event *event, struct sim_demand *demand)
{
	if (event->hw.config == SCF_CYCLES)
		demand->fixed[0]++;
	else
		demand->general++;
}

static struct attribute *scf_format[] = {
	SIM_FILE("event", "config:0-32"),
	NULL,
};

static struct attribute *scf_events[] = {
	SIM_FILE("cycles", "event=0x100000000"),
	SIM_FILE("remote_socket_wr_total_bytes", "event=0x1a1"),
	SIM_FILE("remote_socket_rd_data", "event=0x1a2"),
	SIM_FILE("cmem_rd_data", "event=0x1a5"),
	SIM_FILE("cmem_wr_total_bytes", "event=0x1db"),
	NULL,
};

const struct sim_driver sim_grace[] = {
	{
		.name = "armv8_pmuv3_0",
		.kind = SIM_ARM_CORE,
		.counters = 6,
		.code_mask = 0xffff,
		.generic = pmuv3_generic,
		.format = pmuv3_format,
		.events = neoverse_v2_events,
		.caps = neoverse_v2_caps,
		.check = pmuv3_check,
		.demand = pmuv3_demand,
	},
	{
		.name = "nvidia_scf_pmu_0",
		.kind = SIM_UNCORE,
		.counters = 6,
		.fixed_only = BIT(0),
		.code_mask = GENMASK_ULL(32, 0),
		.format = scf_format,
		.events = scf_events,
		.demand = scf_demand,
	},
	{},
};
