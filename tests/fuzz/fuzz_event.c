// SPDX-License-Identifier: MIT
/* Event names: the first line is the name, and the rest, if any, a label. */
#include <stdlib.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/event/resolve.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static struct pmctl *open_context(const char *cpu)
{
	struct pmctl *ctx;

	if (pmctl_open(&ctx) || pmctl_disable_components(ctx, "pfm,nvml") ||
	    (cpu && pmctl_set_cpu(ctx, cpu)))
		abort();
	return ctx;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const cpus[] = { NULL, "a64fx", "granite-rapids" };
	static struct pmctl *contexts[ARRAY_SIZE(cpus)];
	char *label = strndup((const char *)data, size);
	char *name = strsep(&label, "\n");

	for (size_t i = 0; name && i < ARRAY_SIZE(cpus); i++) {
		struct event event;

		if (!contexts[i])
			contexts[i] = open_context(cpus[i]);
		if (event_resolve(&contexts[i]->catalog, name, label, DEVICES_FOUND, &event))
			continue;
		/* An event that cannot be counted says why. */
		if (!event.name[0] || !(event.scale > 0) ||
		    (!event.instance_count && !event.notes && !event.formula))
			abort();
		event_release(&event);
	}
	free(name);
	return 0;
}
