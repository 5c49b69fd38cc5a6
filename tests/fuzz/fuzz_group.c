// SPDX-License-Identifier: MIT
/* Any bytes either parse, with an error on exactly the metrics that need one, or say where not. */
#include <stdlib.h>
#include <string.h>

#include "lib/api/context.h"
#include "lib/group/formula.h"
#include "lib/group/parse.h"

#define ORIGIN "fuzz.txt"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static void check_metrics(const struct group *group)
{
	const char *labels[GROUP_EVENTS_MAX];

	for (uint32_t i = 0; i < group->event_count; i++)
		labels[i] = group->events[i].label;
	for (uint32_t i = 0; i < group->metric_count; i++) {
		const struct group_metric *metric = &group->metrics[i];
		struct formula_error error;
		struct formula *formula;
		const int err = formula_compile(metric->formula, labels, group->event_count,
						&formula, &error);

		if (!err != !metric->error || !metric->name[0])
			abort();
		formula_free(formula);
	}
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	struct group *group = group_new("fuzz", ORIGIN);
	struct pmctl *ctx;

	if (!group || pmctl_open(&ctx))
		abort();
	if (group_parse(&ctx->host.diag, group, (const char *)data, size) == 0)
		check_metrics(group);
	else if (strncmp(pmctl_error(ctx), ORIGIN ":", strlen(ORIGIN ":")) != 0)
		abort();
	group_free(group);
	pmctl_close(ctx);
	return 0;
}
