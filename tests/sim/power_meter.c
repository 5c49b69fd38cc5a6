// SPDX-License-Identifier: GPL-2.0-only
/*
 * Grace's ACPI power meters. As with the real driver, the hwmon device is bare and all files, even
 * "name", belong to its parent. A meter shows the rate of its signal, in microwatts.
 */
#include <linux/hwmon.h>
#include <linux/platform_device.h>

#include "sim.h"

/* The index of a meter is its CONFIG in the control files. */
static const char *const labels[] = {
	"Grace Power Socket 0",
	"CPU Power Socket 0",
	"SysIO Power Socket 0",
};

static struct meter {
	struct platform_device *parent;
	struct device *hwmon;
} meters[ARRAY_SIZE(labels)];

const struct sim_driver sim_power_meter[] = {
	{ .name = "power_meter", .kind = SIM_UNCORE, .system_wide = true, .code_mask = 0xff },
	{},
};

static ssize_t power1_average_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%llu\n",
			  sim_signal_rate(sim_power_meter, to_platform_device(dev)->id, 0));
}

static ssize_t power1_oem_info_show(struct device *dev, struct device_attribute *attr, char *buf)
{
	return sysfs_emit(buf, "%s\n", labels[to_platform_device(dev)->id]);
}

static DEVICE_ATTR_RO(power1_average);
static DEVICE_ATTR_RO(power1_oem_info);

static struct attribute *files[] = {
	&dev_attr_power1_average.attr,	    &dev_attr_power1_oem_info.attr,
	SIM_FILE("name", "power_meter"),    SIM_FILE("power1_average_interval", "50"),
	SIM_FILE("power1_is_battery", "0"), NULL,
};

static const struct attribute_group group = { .attrs = files };

static int register_one(struct meter *meter, int id)
{
	struct platform_device *parent = platform_device_register_simple("ACPI000D", id, NULL, 0);
	struct device *hwmon = ERR_PTR(-ENODEV);

	if (IS_ERR(parent))
		return PTR_ERR(parent);
	if (IS_REACHABLE(CONFIG_HWMON) && !sysfs_create_group(&parent->dev.kobj, &group))
		hwmon = hwmon_device_register(&parent->dev);
	if (IS_ERR(hwmon)) {
		platform_device_unregister(parent);
		return PTR_ERR(hwmon);
	}
	*meter = (struct meter){ parent, hwmon };
	return 0;
}

void sim_power_meters_unregister(void)
{
	struct meter *meter;

	for (meter = meters; meter < meters + ARRAY_SIZE(meters) && meter->parent; meter++) {
		if (IS_REACHABLE(CONFIG_HWMON))
			hwmon_device_unregister(meter->hwmon);
		platform_device_unregister(meter->parent);
	}
}

int sim_power_meters_register(void)
{
	int id, err = 0;

	for (id = 0; id < ARRAY_SIZE(meters) && !err; id++)
		err = register_one(&meters[id], id);
	if (err)
		sim_power_meters_unregister();
	return err;
}
