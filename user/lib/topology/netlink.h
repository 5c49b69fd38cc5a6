/* SPDX-License-Identifier: MIT */
/* The module's generic netlink family. Only netlink.c knows libnl. */
#ifndef PMCTL_LIB_TOPOLOGY_NETLINK_H
#define PMCTL_LIB_TOPOLOGY_NETLINK_H

#include <linux/pmctl.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "lib/base/diag.h"

/* The attributes of one message, by PMCTL_A_*. Their sizes and strings have been checked. */
struct message {
	struct attribute {
		bool present;
		uint64_t number;
		const void *data;
		size_t size;
	} attributes[PMCTL_A_MAX + 1];
};

static inline int64_t message_number(const struct message *message, enum pmctl_genl_attribute type)
{
	return message->attributes[type].present ? (int64_t)message->attributes[type].number : -1;
}

static inline const char *message_text(const struct message *message,
				       enum pmctl_genl_attribute type)
{
	return message->attributes[type].present ? message->attributes[type].data : "";
}

/* A nonzero return stops the walk and becomes its result. The message dies on return. */
typedef int (*message_fn)(const struct message *message, void *data);

/*
 * Walks the replies to one request. *interrupted tells whether the kernel's data changed
 * on the way. Fails with -ENOENT if the module is not loaded.
 */
int netlink_dump(struct diag *diag, enum pmctl_genl_command command, message_fn visit, void *data,
		 bool *interrupted);

/*
 * Walks topology changes as they happen, until visit stops it or the module is unloaded.
 * An empty message comes once the subscription stands, and again whenever some were lost.
 */
int netlink_listen(struct diag *diag, message_fn visit, void *data);

#endif
