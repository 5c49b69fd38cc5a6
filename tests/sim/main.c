// SPDX-License-Identifier: GPL-2.0-only
/*
 * The simulator's controls, in /sys/kernel/debug/pmctl_sim. "add", "add_in_idle", "set" and "rate"
 * take lines of "PMU CONFIG CPU NUMBER", a count or counts per second; any write to "stop" zeroes
 * all rates. "plug" and "unplug" take the name of a PMU.
 */
#include <linux/debugfs.h>
#include <linux/module.h>
#include <linux/slab.h>
#include <linux/string.h>

#include "sim.h"

typedef int (*signal_change)(const struct sim_driver *, u64 code, unsigned int cpu, u64 number);

static char *model = "";
module_param(model, charp, 0444);
MODULE_PARM_DESC(model, "The machine whose PMUs to register");

static const struct machine {
	const char *name;
	const struct sim_driver *drivers;
	/* Optional. For what it has beside PMUs. */
	int (*init)(void);
	void (*exit)(void);
} machines[] = {
	{ "a64fx", sim_a64fx },
	{ "grace", sim_grace, sim_power_meters_register, sim_power_meters_unregister },
	{ "skylake", sim_skylake, sim_watchdog_start },
	{ "cascadelake-ap", sim_cascadelake_ap },
	{ "icelake", sim_icelake },
	{ "granite", sim_granite },
	{ "alderlake", sim_alderlake },
	{ "epyc", sim_epyc },
	{ "epyc-ccd", sim_epyc_ccd },
};

static const struct machine *machine;
static struct dentry *directory;

static char *next_word(char **line)
{
	if (!*line)
		return "";
	*line = skip_spaces(*line);
	return strsep(line, " \t");
}

static const struct sim_driver *find_in(const struct sim_driver *driver, const char *name)
{
	for (; driver->name; driver++)
		if (sysfs_streq(driver->name, name))
			return driver;
	return NULL;
}

static const struct sim_driver *find_driver(const char *name)
{
	const struct sim_driver *driver = find_in(machine->drivers, name);

	if (!driver)
		driver = find_in(sim_power_meter, name);
	return driver ? driver : find_in(sim_spares, name);
}

static int apply_line(char *line, signal_change change)
{
	const char *name = next_word(&line);
	const struct sim_driver *driver = find_driver(name);
	u64 config, number;
	unsigned int cpu;

	if (!*name)
		return 0;
	if (kstrtou64(next_word(&line), 0, &config) || kstrtouint(next_word(&line), 10, &cpu) ||
	    kstrtou64(next_word(&line), 0, &number) || *next_word(&line))
		return -EINVAL;
	if (!driver || cpu >= nr_cpu_ids)
		return -ENODEV;
	return change(driver, config & driver->code_mask, cpu, number);
}

static ssize_t signal_write(struct file *file, const char __user *buffer, size_t size,
			    loff_t *offset)
{
	signal_change change = file_inode(file)->i_private;
	size_t taken = min_t(size_t, size, PAGE_SIZE - 1);
	char *text = memdup_user_nul(buffer, taken), *rest = text;
	int err = 0;

	if (IS_ERR(text))
		return PTR_ERR(text);

	/* Of a long write, take whole lines only: the writer comes back with the others. */
	if (taken < size) {
		while (taken && text[taken - 1] != '\n')
			taken--;
		text[taken] = '\0';
		err = taken ? 0 : -EINVAL;
	}
	while (rest && !err)
		err = apply_line(strsep(&rest, "\n"), change);

	kfree(text);
	return err ? err : (ssize_t)taken;
}

static ssize_t stop_write(struct file *file, const char __user *buffer, size_t size, loff_t *offset)
{
	sim_signals_stop();
	return (ssize_t)size;
}

static ssize_t plug_write(struct file *file, const char __user *buffer, size_t size, loff_t *offset)
{
	int (*change)(const struct sim_driver *driver) = file_inode(file)->i_private;
	char *name = memdup_user_nul(buffer, min_t(size_t, size, NAME_MAX));
	const struct sim_driver *driver;
	int err;

	if (IS_ERR(name))
		return PTR_ERR(name);
	driver = find_driver(name);
	kfree(name);
	err = driver && driver->format ? change(driver) : -ENODEV;
	return err ? err : (ssize_t)size;
}

static const struct file_operations signal_fops = { .owner = THIS_MODULE, .write = signal_write };
static const struct file_operations stop_fops = { .owner = THIS_MODULE, .write = stop_write };
static const struct file_operations plug_fops = { .owner = THIS_MODULE, .write = plug_write };

static void add_signal_file(const char *name, signal_change change)
{
	debugfs_create_file(name, 0200, directory, change, &signal_fops);
}

static int __init sim_init(void)
{
	int err;

	machine = machines;
	while (strcmp(machine->name, model) != 0) {
		if (++machine == machines + ARRAY_SIZE(machines))
			return -EINVAL;
	}
	err = sim_pmus_register(machine->drivers);
	if (err)
		return err;
	err = machine->init ? machine->init() : 0;
	if (err) {
		sim_pmus_unregister();
		return err;
	}

	directory = debugfs_create_dir("pmctl_sim", NULL);
	add_signal_file("add", sim_signal_add);
	add_signal_file("add_in_idle", sim_signal_add_in_idle);
	add_signal_file("set", sim_signal_set);
	add_signal_file("rate", sim_signal_set_rate);
	debugfs_create_file("stop", 0200, directory, NULL, &stop_fops);
	debugfs_create_file("plug", 0200, directory, sim_pmu_plug, &plug_fops);
	debugfs_create_file("unplug", 0200, directory, sim_pmu_unplug, &plug_fops);
	return 0;
}

static void __exit sim_exit(void)
{
	debugfs_remove_recursive(directory);
	if (machine->exit)
		machine->exit();
	sim_pmus_unregister();
	sim_signals_free();
}

module_init(sim_init);
module_exit(sim_exit);

MODULE_DESCRIPTION("Simulated performance counters, for testing only");
MODULE_LICENSE("GPL");
