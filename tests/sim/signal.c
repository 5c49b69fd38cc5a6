// SPDX-License-Identifier: GPL-2.0-only
/*
 * A signal is the running total of one event in one core, CMG or package. A counter takes the
 * difference between two readings, so it sees only what happens while it is active, and all
 * counters of an instance see the same.
 */
#include <linux/cpu.h>
#include <linux/hashtable.h>
#include <linux/math64.h>
#include <linux/pm_qos.h>
#include <linux/seqlock.h>
#include <linux/slab.h>
#include <linux/timekeeping.h>

#include "sim.h"

/* The instance of the signal that holds what a CPU's counters have missed in deep idle. */
#define MISSED_BY(cpu) (0x8000 + (cpu))

struct sim_signal {
	struct hlist_node node;
	const struct sim_driver *driver;
	u64 code;
	unsigned int instance;
	u64 base;
	/* Counts per second since that time. */
	u64 rate;
	u64 since_ns;
};

/*
 * Readers run in every context switch and must not queue for a lock: its holder's virtual CPU
 * may be off the host for a long time. Signals are freed only when the module goes.
 */
static DEFINE_HASHTABLE(signals, 8);
static DEFINE_RAW_SPINLOCK(writer_lock);
static seqcount_t signals_sequence = SEQCNT_ZERO(signals_sequence);

static unsigned long begin_update(void) __acquires(&writer_lock)
{
	unsigned long flags;

	raw_spin_lock_irqsave(&writer_lock, flags);
	raw_write_seqcount_begin(&signals_sequence);
	return flags;
}

static void end_update(unsigned long flags) __releases(&writer_lock)
{
	raw_write_seqcount_end(&signals_sequence);
	raw_spin_unlock_irqrestore(&writer_lock, flags);
}

static unsigned int instance_of(const struct sim_driver *driver, u64 code, unsigned int cpu)
{
	if (driver->kind == SIM_UNCORE || (driver->shared && driver->shared(code)))
		return sim_domain(driver, cpu);
	return cpu;
}

static u64 key_of(u64 code, unsigned int instance)
{
	return code ^ (u64)instance << 48;
}

static struct sim_signal *find(const struct sim_driver *driver, u64 code, unsigned int instance)
{
	struct sim_signal *signal;

	hash_for_each_possible_rcu(signals, signal, node, key_of(code, instance), true)
		if (signal->driver == driver && signal->code == code &&
		    signal->instance == instance)
			return signal;
	return NULL;
}

static u64 value_at(const struct sim_signal *signal, u64 now_ns)
{
	u32 ns, period = signal->driver->update_ns;
	u64 seconds;

	if (period)
		now_ns = max(now_ns - now_ns % period, signal->since_ns);
	seconds = div_u64_rem(now_ns - signal->since_ns, NSEC_PER_SEC, &ns);
	return signal->base + signal->rate * seconds +
	       mul_u64_u32_div(signal->rate, ns, NSEC_PER_SEC);
}

static void change_rate(struct sim_signal *signal, u64 rate)
{
	u64 now_ns = ktime_get_ns();

	signal->base = value_at(signal, now_ns);
	signal->since_ns = now_ns;
	signal->rate = rate;
}

static void add_count(struct sim_signal *signal, u64 count)
{
	signal->base += count;
}

static void set_count(struct sim_signal *signal, u64 count)
{
	signal->base = count;
	signal->since_ns = ktime_get_ns();
}

static int update(const struct sim_driver *driver, u64 code, unsigned int instance,
		  void (*apply)(struct sim_signal *, u64), u64 argument)
{
	struct sim_signal *signal, *spare = kzalloc(sizeof(*spare), GFP_KERNEL);
	unsigned long flags;

	if (!spare)
		return -ENOMEM;

	flags = begin_update();
	signal = find(driver, code, instance);
	if (!signal) {
		swap(signal, spare);
		signal->driver = driver;
		signal->code = code;
		signal->instance = instance;
		hash_add_rcu(signals, &signal->node, key_of(code, instance));
	}
	apply(signal, argument);
	end_update(flags);

	kfree(spare);
	return 0;
}

static u64 read_instance(const struct sim_driver *driver, u64 code, unsigned int instance)
{
	const struct sim_signal *signal = find(driver, code, instance);
	unsigned int sequence;
	u64 value;

	if (!signal)
		return 0;
	do {
		sequence = raw_read_seqcount_begin(&signals_sequence);
		value = signal->rate ? value_at(signal, ktime_get_ns()) : signal->base;
	} while (read_seqcount_retry(&signals_sequence, sequence));
	return value;
}

u64 sim_signal_read(const struct sim_driver *driver, u64 code, unsigned int cpu)
{
	u64 value = read_instance(driver, code, instance_of(driver, code, cpu));

	if (driver->kind == SIM_ARM_CORE)
		value -= read_instance(driver, code, MISSED_BY(cpu));
	return value;
}

u64 sim_signal_rate(const struct sim_driver *driver, u64 code, unsigned int cpu)
{
	const struct sim_signal *signal = find(driver, code, instance_of(driver, code, cpu));

	return signal ? READ_ONCE(signal->rate) : 0;
}

int sim_signal_add(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count)
{
	return update(driver, code, instance_of(driver, code, cpu), add_count, count);
}

static bool may_idle_deeply(unsigned int cpu)
{
#ifdef CONFIG_PM
	const struct dev_pm_qos *qos = get_cpu_device(cpu)->power.qos;

	return IS_ERR_OR_NULL(qos) || READ_ONCE(qos->resume_latency.target_value);
#else
	/* Such a kernel has no way to forbid deep idle, and none to enter it. */
	return false;
#endif
}

/*
 * Arm's driver stops a CPU's counters in deep idle, and perf still calls them active. These counts
 * happen while all CPUs but @cpu idle as deeply as they may. No counter may be read meanwhile.
 */
int sim_signal_add_in_idle(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count)
{
	unsigned int other, instance = instance_of(driver, code, cpu);
	int err = update(driver, code, instance, add_count, count);

	for_each_online_cpu(other) {
		if (!err && other != cpu && instance_of(driver, code, other) == instance &&
		    may_idle_deeply(other))
			err = update(driver, code, MISSED_BY(other), add_count, count);
	}
	return err;
}

int sim_signal_set(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 count)
{
	return update(driver, code, instance_of(driver, code, cpu), set_count, count);
}

int sim_signal_set_rate(const struct sim_driver *driver, u64 code, unsigned int cpu, u64 rate)
{
	return update(driver, code, instance_of(driver, code, cpu), change_rate, rate);
}

void sim_signals_stop(void)
{
	struct sim_signal *signal;
	unsigned long flags;
	unsigned int bucket;

	flags = begin_update();
	hash_for_each(signals, bucket, signal, node)
		change_rate(signal, 0);
	end_update(flags);
}

void sim_signals_free(void)
{
	struct sim_signal *signal;
	struct hlist_node *next;
	unsigned int bucket;

	hash_for_each_safe(signals, bucket, next, signal, node)
		kfree(signal);
}
