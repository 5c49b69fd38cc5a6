/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_DOMAIN_H
#define PMCTL_DOMAIN_H

#include "event.h"
#include "pmu.h"

struct pmctl_domain {
	enum pmctl_ioc_scope scope;
	int id;
	/* Without this, a package's counter may be that of the only die that was online. */
	bool whole_package;
};

bool pmctl_domain_is_cmg_wide(const struct pmctl_pmu *pmu, const struct pmctl_event_id *id);
const struct cpumask *pmctl_domain_cpus(struct pmctl_domain domain, unsigned int cpu);
bool pmctl_domain_has_host(struct pmctl_domain domain, unsigned int cpu);
struct pmctl_domain pmctl_domain_locate(struct pmctl_pmu *pmu, const struct pmctl_event_id *id,
					unsigned int cpu, unsigned int host, struct cpumask *cpus);

#endif /* PMCTL_DOMAIN_H */
