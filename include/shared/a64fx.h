/* SPDX-License-Identifier: GPL-2.0-only OR MIT */
/*
 * What the kernel does not say about the Fujitsu A64FX. The module and the library both compile
 * this file, so they cannot disagree.
 */
#ifndef PMCTL_A64FX_H
#define PMCTL_A64FX_H

#include <linux/types.h>
#ifndef __KERNEL__
#include <stdbool.h>
#endif

#define A64FX_CMGS 4
#define A64FX_MAX_CMG_CPUS 13

#define A64FX_EA_CORE 0x1e0
#define A64FX_EA_L2 0x3e0
#define A64FX_EA_MEMORY 0x3e8

/* Implementer and part number only: the chip exists in two variants. */
static inline bool a64fx_matches_midr(__u64 midr)
{
	return (midr & 0xff00fff0) == 0x46000010;
}

/**
 * a64fx_cmg() - the core memory group of an online CPU
 * @cpu: its number
 * @node: its NUMA node, or negative if unknown
 * @node_ids: the highest online node plus one; 0 or 1 without NUMA
 * @present_cpus: how many CPUs the machine has, online or not
 *
 * Package, cluster and core ids differ between kernels on the same machine, so nodes decide. Where
 * assistant cores have nodes of their own, nodes i and i + 4 are one CMG. Without NUMA the CPU
 * numbers tell, but only on the parts that have no assistant cores.
 *
 * Return: 0 to 3, or -1 if it cannot be told.
 */
static inline int a64fx_cmg(unsigned int cpu, int node, unsigned int node_ids,
			    unsigned int present_cpus)
{
	if (node_ids <= 1) {
		if (present_cpus <= A64FX_MAX_CMG_CPUS)
			return 0;
		if ((present_cpus == 24 || present_cpus == 48) && cpu < present_cpus)
			return (int)(cpu / (present_cpus / A64FX_CMGS));
		return -1;
	}
	if (node < 0 || node_ids > 2 * A64FX_CMGS)
		return -1;
	if (node_ids < A64FX_CMGS && present_cpus > node_ids * A64FX_MAX_CMG_CPUS)
		return -1;
	return node % A64FX_CMGS;
}

/* What one count is worth, or 0 if @code is no energy event. Only the 24-core part differs. */
static inline unsigned int a64fx_nanojoules(__u64 code, unsigned int present_cpus)
{
	switch (code) {
	case A64FX_EA_CORE:
		return present_cpus == 24 ? 9 : 8;
	case A64FX_EA_L2:
		return present_cpus == 24 ? 36 : 32;
	case A64FX_EA_MEMORY:
		return 256;
	default:
		return 0;
	}
}

/* These events sit on a core's counters but count for its whole CMG. */
static inline bool a64fx_is_cmg_event(__u64 code)
{
	switch (code) {
	case 0x308: /* L2_MISS_WAIT */
	case 0x309: /* L2_MISS_COUNT */
	case 0x314: /* BUS_READ_TOTAL_TOFU */
	case 0x315: /* BUS_READ_TOTAL_PCI */
	case 0x316: /* BUS_READ_TOTAL_MEM */
	case 0x318: /* BUS_WRITE_TOTAL_CMG0 */
	case 0x319: /* BUS_WRITE_TOTAL_CMG1 */
	case 0x31a: /* BUS_WRITE_TOTAL_CMG2 */
	case 0x31b: /* BUS_WRITE_TOTAL_CMG3 */
	case 0x31c: /* BUS_WRITE_TOTAL_TOFU */
	case 0x31d: /* BUS_WRITE_TOTAL_PCI */
	case 0x31e: /* BUS_WRITE_TOTAL_MEM */
	case 0x330: /* L2_PIPE_VAL */
	case 0x350: /* L2_PIPE_COMP_ALL */
	case 0x370: /* L2_PIPE_COMP_PF_L2MIB_MCH */
	case 0x396: /* L2D_CACHE_SWAP_LOCAL */
	case A64FX_EA_L2:
	case A64FX_EA_MEMORY:
		return true;
	default:
		return false;
	}
}

#endif /* PMCTL_A64FX_H */
