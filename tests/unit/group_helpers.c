// SPDX-License-Identifier: MIT
#include "group_helpers.h"
#include "lib/api/context.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>
#include <stdio.h>
#include <string.h>

struct group *parse_bytes(struct pmctl *ctx, const char *bytes, size_t size)
{
	struct group *group = group_new("g", "g.txt");

	assert_non_null(group);
	if (group_parse(&ctx->host.diag, group, bytes, size) == 0)
		return group;
	group_free(group);
	return NULL;
}

double evaluate_metric(const struct group *group, const struct group_metric *metric,
		       const double *events, const double constants[CONSTANT_COUNT])
{
	const char *labels[GROUP_EVENTS_MAX];
	struct formula_error error;
	struct formula *formula;
	double value;

	if (metric->error)
		fail_msg("%s (in '%s')", metric->error, metric->formula);
	for (uint32_t i = 0; i < group->event_count; i++)
		labels[i] = group->events[i].label;
	assert_int_equal(formula_compile(metric->formula, labels, group->event_count, &formula,
					 &error),
			 0);
	value = formula_evaluate(formula, events, constants);
	formula_free(formula);
	return value;
}

const char *group_outline(const struct group *group)
{
	static char outline[4096];
	FILE *out = fmemopen(outline, sizeof(outline), "w");

	assert_non_null(out);
	for (uint32_t i = 0; i < group->event_count; i++)
		fprintf(out, "%s%s=%s", i ? " " : "", group->events[i].label,
			group->events[i].event.name);
	for (uint32_t i = 0; i < group->metric_count; i++) {
		const struct group_metric *metric = &group->metrics[i];

		fprintf(out, "; %s [%s] = %s", metric->name, metric->unit,
			metric->error ? metric->error : metric->formula);
	}
	fclose(out);
	return outline;
}

void assert_holds(const char *text, const char *part)
{
	if (!text || !strstr(text, part))
		fail_msg("'%s' is not in '%s'", part, text ? text : "(nothing)");
}

int context_setup(void **state)
{
	return pmctl_open((struct pmctl **)state);
}

int context_teardown(void **state)
{
	pmctl_close(*state);
	return 0;
}
