/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef PMCTL_HOTPLUG_H
#define PMCTL_HOTPLUG_H

int pmctl_hotplug_init(void);
void pmctl_hotplug_exit(void);

#endif /* PMCTL_HOTPLUG_H */
