/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_TOPOLOGY_H
#define PMCTL_TOPOLOGY_H

#include <linux/pmctl.h>
#include <linux/types.h>

void pmctl_topology_init(void);
void pmctl_topology_init_hosts(void);
u32 pmctl_topology_set_host(unsigned int cpu, bool can_host);
bool pmctl_topology_can_host(unsigned int cpu);
u32 pmctl_topology_generation(void);
bool pmctl_topology_is_a64fx(void);
int pmctl_topology_cmg(unsigned int cpu);
struct pmctl_ioc_identity pmctl_topology_identity(void);
int pmctl_topology_copy_out(struct pmctl_ioc_topology *request);

/* These agree with each other and with pmctl_topology_generation() under cpus_read_lock(). */
struct pmctl_ioc_cpu pmctl_topology_cpu(unsigned int cpu);
struct pmctl_ioc_node pmctl_topology_node(int node);
void pmctl_topology_distances(int from, u8 *distances, unsigned int nr_nodes);

#endif /* PMCTL_TOPOLOGY_H */
