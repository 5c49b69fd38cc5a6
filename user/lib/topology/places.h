/* SPDX-License-Identifier: MIT */
/* The domains that CPU expressions name by a letter and a number, as in S1 or M4. */
#ifndef PMCTL_LIB_TOPOLOGY_PLACES_H
#define PMCTL_LIB_TOPOLOGY_PLACES_H

#include "lib/topology/topology.h"

#define PLACE_LETTERS "NSDCM"

enum cpu_order {
	ORDER_COMPACT, /* the threads of a core side by side */
	ORDER_CORES_FIRST, /* one thread of every core, then the second threads, ... */
};

/* What the letter stands for on this machine: "package", "CMG", "NUMA node", ... */
const char *place_noun(const struct topology *topology, char letter);

/* The numbers that exist for a letter, as a set. */
void place_numbers(const struct topology *topology, char letter, struct cpumask *numbers);

/* The online CPUs of one place, whether or not the caller may use them. */
void place_cpus(const struct topology *topology, char letter, int32_t number, struct cpumask *cpus);

/* Writes the CPUs of a mask to list, which has room for all of them. Returns their number. */
uint32_t place_sort(const struct topology *topology, const struct cpumask *cpus,
		    enum cpu_order order, int32_t *list);

#endif
