/* SPDX-License-Identifier: MIT */
/* The former names of what is now in lib/base/sysfs.h. */
#ifndef PMCTL_LIB_TOPOLOGY_FILES_H
#define PMCTL_LIB_TOPOLOGY_FILES_H

#include <stdio.h>

#include "lib/base/sysfs.h"

#define read_list sysfs_read_list

#endif
