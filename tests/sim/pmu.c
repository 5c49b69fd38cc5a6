// SPDX-License-Identifier: GPL-2.0-only
/* The perf side of the stand-ins: opening, scheduling and reading events, and CPU hotplug. */
#include <linux/cpuhotplug.h>
#include <linux/module.h>
#include <linux/mutex.h>
#include <linux/slab.h>
#include <linux/version.h>

#include "sim.h"

#define MAX_ACTIVE 16
#define DRIVERS_DECLARE_SCOPES (KERNEL_VERSION(6, 13, 0) <= LINUX_VERSION_CODE)

struct sim_cpu {
	/* The events that hold a counter. Only their CPU touches this, with interrupts off. */
	struct perf_event *active[MAX_ACTIVE];
};

struct sim_pmu {
	struct pmu pmu;
	const struct sim_driver *driver;
	struct sim_cpu __percpu *cpu;
	/* An uncore PMU's readers, one in each package; a core PMU's CPUs that were ever online. */
	struct cpumask cpus;
	struct attribute_group format, events, caps;
	const struct attribute_group *groups[5];
	struct hlist_node hotplug;
	struct list_head list;
};

static LIST_HEAD(pmus);
static DEFINE_MUTEX(pmus_lock);
static enum cpuhp_state hotplug_state;

static struct sim_pmu *to_sim(struct pmu *pmu)
{
	return container_of(pmu, struct sim_pmu, pmu);
}

/* Whether it sends each event to one CPU of the package, and moves it when that CPU goes. */
static bool has_readers(const struct sim_driver *driver)
{
	return driver->kind == SIM_UNCORE && !driver->takes_any_cpu &&
	       !(driver->declares_scope && DRIVERS_DECLARE_SCOPES);
}

static bool is_hybrid(const struct sim_driver *driver)
{
	return driver->kind == SIM_HYBRID_CORE || driver->kind == SIM_HYBRID_ATOM;
}

static bool counts_on(const struct sim_driver *driver, unsigned int cpu)
{
	return !is_hybrid(driver) || (cpu < nr_cpu_ids / 2) == (driver->kind == SIM_HYBRID_CORE);
}

static bool share_a_reader(const struct sim_driver *driver, unsigned int a, unsigned int b)
{
	if (driver->reader_cpus)
		return a / driver->reader_cpus == b / driver->reader_cpus;
	return sim_domain(driver, a) == sim_domain(driver, b);
}

/* Another CPU of @mask that has the same reader as @cpu, or else nr_cpu_ids. */
static unsigned int neighbour(const struct sim_pmu *sim, const struct cpumask *mask,
			      unsigned int cpu)
{
	unsigned int other;

	for_each_cpu(other, mask)
		if (other != cpu && share_a_reader(sim->driver, other, cpu))
			return other;
	return nr_cpu_ids;
}

static unsigned int reader_of(const struct sim_pmu *sim, unsigned int cpu)
{
	return cpumask_test_cpu((int)cpu, &sim->cpus) ? cpu : neighbour(sim, &sim->cpus, cpu);
}

static void add_demand(const struct sim_driver *driver, const struct perf_event *event,
		       struct sim_demand *demand)
{
	if (driver->demand)
		driver->demand(event, demand);
	else
		demand->general++;
}

static bool fits(const struct sim_driver *driver, const struct sim_demand *demand)
{
	unsigned int i, general = demand->general;

	for (i = 0; i < SIM_FIXED_COUNTERS; i++) {
		if (demand->fixed[i] <= 1)
			continue;
		if (driver->fixed_only & BIT(i))
			return false;
		general += demand->fixed[i] - 1;
	}
	return !driver->counters ||
	       (general <= driver->counters && demand->lower <= driver->counters / 2);
}

static int check_group(const struct sim_driver *driver, struct perf_event *event)
{
	struct perf_event *sibling, *leader = event->group_leader;
	struct sim_demand demand = {};

	if (leader == event)
		return 0;
	if (leader->pmu == event->pmu)
		add_demand(driver, leader, &demand);
	else if (!is_software_event(leader))
		return -EINVAL;

	list_for_each_entry(sibling, &leader->sibling_list, sibling_list)
		if (sibling->pmu == event->pmu)
			add_demand(driver, sibling, &demand);
	add_demand(driver, event, &demand);
	return fits(driver, &demand) ? 0 : -EINVAL;
}

static int map_event(const struct sim_driver *driver, const struct perf_event *event, u64 *code)
{
	const struct perf_event_attr *attr = &event->attr;
	const struct sim_generic *generic;
	/* On a hybrid processor, perf has chosen the PMU by the upper half of a generic event. */
	u64 config = is_hybrid(driver) ? lower_32_bits(attr->config) : attr->config;

	if (event->cpu >= 0 && !counts_on(driver, event->cpu))
		return -ENOENT;
	if (attr->type == (u32)event->pmu->type ||
	    (attr->type == PERF_TYPE_RAW && driver->kind == SIM_ARM_CORE)) {
		*code = attr->config & driver->code_mask;
		return 0;
	}
	for (generic = driver->generic; generic && generic->code; generic++) {
		if (generic->type == attr->type && generic->config == config) {
			*code = generic->code;
			return 0;
		}
	}
	return -ENOENT;
}

static int bind_to_reader(const struct sim_pmu *sim, struct perf_event *event)
{
	unsigned int reader;

	if (event->cpu < 0 || is_sampling_event(event))
		return -EINVAL;
	if (sim->driver->read_anywhere)
		event->event_caps |= PERF_EV_CAP_READ_ACTIVE_PKG;
	if (!has_readers(sim->driver))
		return 0;
	reader = reader_of(sim, event->cpu);
	if (reader >= nr_cpu_ids)
		return -ENODEV;

	event->cpu = (int)reader;
	return 0;
}

static int sim_event_init(struct perf_event *event)
{
	const struct sim_pmu *sim = to_sim(event->pmu);
	const struct sim_driver *driver = sim->driver;
	u64 code;
	int err;

	err = map_event(driver, event, &code);
	if (!err && has_branch_stack(event))
		err = -EOPNOTSUPP;
	if (!err && driver->check)
		err = driver->check(event, code);
	if (!err && driver->kind == SIM_UNCORE)
		err = bind_to_reader(sim, event);
	if (err)
		return err;

	event->hw.config = code;
	return check_group(driver, event);
}

static u64 signal_of(const struct perf_event *event)
{
	const struct sim_driver *driver = to_sim(event->pmu)->driver;
	u64 value = sim_signal_read(driver, event->hw.config, smp_processor_id());

	return driver->careless_bits ? value & GENMASK_ULL(driver->careless_bits - 1, 0) : value;
}

static void sim_read(struct perf_event *event)
{
	u64 now;

	if (event->hw.state & PERF_HES_STOPPED)
		return;
	now = signal_of(event);
	local64_add(now - local64_xchg(&event->hw.prev_count, now), &event->count);
}

static void sim_start(struct perf_event *event, int flags)
{
	local64_set(&event->hw.prev_count, signal_of(event));
	event->hw.state = 0;
	perf_event_update_userpage(event);
}

static void sim_stop(struct perf_event *event, int flags)
{
	sim_read(event);
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
}

static int take_counter(const struct sim_pmu *sim, struct perf_event *event)
{
	struct perf_event **active = this_cpu_ptr(sim->cpu)->active;
	struct sim_demand demand = {};
	int i, slot = -1;

	for (i = 0; i < MAX_ACTIVE; i++) {
		if (active[i])
			add_demand(sim->driver, active[i], &demand);
		else
			slot = i;
	}
	add_demand(sim->driver, event, &demand);
	if (slot < 0 || !fits(sim->driver, &demand))
		return -EAGAIN;

	active[slot] = event;
	event->hw.idx = slot;
	return 0;
}

static int sim_add(struct perf_event *event, int flags)
{
	const struct sim_pmu *sim = to_sim(event->pmu);
	int err = sim->driver->counters ? take_counter(sim, event) : 0;

	if (err)
		return err;
	event->hw.state = PERF_HES_STOPPED | PERF_HES_UPTODATE;
	if (flags & PERF_EF_START)
		sim_start(event, flags);
	return 0;
}

static void sim_del(struct perf_event *event, int flags)
{
	const struct sim_pmu *sim = to_sim(event->pmu);

	sim_stop(event, flags);
	if (sim->driver->counters)
		this_cpu_ptr(sim->cpu)->active[event->hw.idx] = NULL;
	perf_event_update_userpage(event);
}

#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
static int sim_filter_match(struct perf_event *event)
{
	return counts_on(to_sim(event->pmu)->driver, smp_processor_id());
}
#else
static bool sim_filter(struct pmu *pmu, int cpu)
{
	return !counts_on(to_sim(pmu)->driver, cpu);
}
#endif

/* Whether its sysfs file lists one CPU of each instance. */
static bool lists_readers(const struct sim_driver *driver)
{
	return has_readers(driver) || driver->takes_any_cpu;
}

static int cpu_arrives(unsigned int cpu, struct hlist_node *node)
{
	struct sim_pmu *sim = hlist_entry(node, struct sim_pmu, hotplug);

	if (!counts_on(sim->driver, cpu))
		return 0;
	if (!lists_readers(sim->driver) || reader_of(sim, cpu) >= nr_cpu_ids)
		cpumask_set_cpu(cpu, &sim->cpus);
	return 0;
}

static int cpu_leaves(unsigned int cpu, struct hlist_node *node)
{
	struct sim_pmu *sim = hlist_entry(node, struct sim_pmu, hotplug);
	unsigned int heir = neighbour(sim, cpu_online_mask, cpu);

	if (!lists_readers(sim->driver) || !cpumask_test_cpu((int)cpu, &sim->cpus))
		return 0;

	if (heir < nr_cpu_ids)
		cpumask_set_cpu(heir, &sim->cpus);
	cpumask_clear_cpu((int)cpu, &sim->cpus);
	if (heir < nr_cpu_ids && has_readers(sim->driver))
		perf_pmu_migrate_context(&sim->pmu, (int)cpu, (int)heir);
	return 0;
}

static ssize_t cpus_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%*pbl\n", cpumask_pr_args(&to_sim(dev_get_drvdata(dev))->cpus));
}

static DEVICE_ATTR_RO(cpus);
static struct device_attribute dev_attr_cpumask = __ATTR(cpumask, 0444, cpus_show, NULL);

static struct attribute *core_list_files[] = { &dev_attr_cpus.attr, NULL };
static struct attribute *x86_core_files[] = { SIM_FILE("rdpmc", "0"), NULL };
static struct attribute *uncore_files[] = { &dev_attr_cpumask.attr, NULL };

static const struct attribute_group top_files[] = {
	[SIM_ARM_CORE] = { .attrs = core_list_files },
	[SIM_X86_CORE] = { .attrs = x86_core_files },
	[SIM_HYBRID_CORE] = { .attrs = core_list_files },
	[SIM_HYBRID_ATOM] = { .attrs = core_list_files },
	[SIM_UNCORE] = { .attrs = uncore_files },
};

static void describe(struct sim_pmu *sim, const struct sim_driver *driver)
{
	bool uncore = driver->kind == SIM_UNCORE;

	sim->driver = driver;
	sim->format = (struct attribute_group){ .name = "format", .attrs = driver->format };
	sim->events = (struct attribute_group){ .name = "events", .attrs = driver->events };
	sim->caps = (struct attribute_group){ .name = "caps", .attrs = driver->caps };
	sim->groups[0] = &top_files[driver->kind];
	sim->groups[1] = &sim->format;
	sim->groups[2] = driver->events ? &sim->events : NULL;
	sim->groups[3] = driver->caps ? &sim->caps : NULL;
	sim->pmu = (struct pmu)
	{
		.module = THIS_MODULE, .attr_groups = sim->groups,
		.task_ctx_nr = uncore ? perf_invalid_context : perf_hw_context,
		.capabilities = uncore ? PERF_PMU_CAP_NO_EXCLUDE : 0, .event_init = sim_event_init,
		.add = sim_add, .del = sim_del, .start = sim_start, .stop = sim_stop,
		.read = sim_read,
#if KERNEL_VERSION(6, 2, 0) > LINUX_VERSION_CODE
		.filter_match = sim_filter_match,
#else
		.filter = sim_filter,
#endif
	};
#ifdef PERF_PMU_CAP_EXTENDED_HW_TYPE
	if (is_hybrid(driver))
		sim->pmu.capabilities |= PERF_PMU_CAP_EXTENDED_HW_TYPE;
#endif
#if DRIVERS_DECLARE_SCOPES
	if (driver->declares_scope) {
		sim->pmu.scope = PERF_PMU_SCOPE_PKG;
		/* perf adds a cpumask file of its own. */
		sim->pmu.attr_groups++;
	}
#endif
#ifdef PERF_PMU_CAP_HETEROGENEOUS_CPUS
	/* Without this, older kernels accept only one core PMU for each boot. */
	if (!uncore)
		sim->pmu.capabilities |= PERF_PMU_CAP_HETEROGENEOUS_CPUS;
#endif
}

static int register_one(const struct sim_driver *driver)
{
	bool raw = driver->kind == SIM_X86_CORE || driver->kind == SIM_HYBRID_CORE;
	struct sim_pmu *sim = kzalloc(sizeof(*sim), GFP_KERNEL);
	int err = -ENOMEM;

	if (!sim)
		return err;
	describe(sim, driver);
	sim->cpu = alloc_percpu(struct sim_cpu);
	if (!sim->cpu)
		goto free;
	err = perf_pmu_register(&sim->pmu, driver->name, raw ? PERF_TYPE_RAW : -1);
	if (err)
		goto free;

	/* This cannot fail, since cpu_arrives() does not. */
	cpuhp_state_add_instance(hotplug_state, &sim->hotplug);
	list_add(&sim->list, &pmus);
	return 0;

free:
	free_percpu(sim->cpu);
	kfree(sim);
	return err;
}

static void unregister_one(struct sim_pmu *sim)
{
	list_del(&sim->list);
	cpuhp_state_remove_instance_nocalls(hotplug_state, &sim->hotplug);
	perf_pmu_unregister(&sim->pmu);
	free_percpu(sim->cpu);
	kfree(sim);
}

static struct sim_pmu *find(const struct sim_driver *driver)
{
	struct sim_pmu *sim;

	list_for_each_entry(sim, &pmus, list)
		if (sim->driver == driver)
			return sim;
	return NULL;
}

int sim_pmu_plug(const struct sim_driver *driver)
{
	int err;

	mutex_lock(&pmus_lock);
	err = find(driver) ? -EEXIST : register_one(driver);
	mutex_unlock(&pmus_lock);
	return err;
}

/* Before Linux 6.16, which revokes them, the PMU must have no events left. */
int sim_pmu_unplug(const struct sim_driver *driver)
{
	struct sim_pmu *sim;
	int err = -ENODEV;

	mutex_lock(&pmus_lock);
	sim = find(driver);
	if (sim) {
		unregister_one(sim);
		err = 0;
	}
	mutex_unlock(&pmus_lock);
	return err;
}

int sim_pmus_register(const struct sim_driver *drivers)
{
	int state, err = 0;

	state = cpuhp_setup_state_multi(CPUHP_AP_ONLINE_DYN, "pmctl_sim:online", cpu_arrives,
					cpu_leaves);
	if (state < 0)
		return state;
	hotplug_state = state;

	for (; drivers->name && !err; drivers++)
		err = register_one(drivers);
	if (err)
		sim_pmus_unregister();
	return err;
}

void sim_pmus_unregister(void)
{
	struct sim_pmu *sim, *next;

	list_for_each_entry_safe(sim, next, &pmus, list)
		unregister_one(sim);
	cpuhp_remove_multi_state(hotplug_state);
}
