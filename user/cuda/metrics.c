// SPDX-License-Identifier: MIT
/* The metrics that a chip can sample. A name is a base metric and a suffix, such as ".sum". */
#include <ctype.h>
#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "common/base.h"
#include "cuda/cupti.h"
#include "cuda/helper.h"

static int fail_for_chip(const char *chip)
{
	CUPTI_ARGS(cuptiProfilerHostGetSupportedChips, known);
	char names[CUPTI_TEXT_MAX] = "";
	size_t length = 0;

	cupti.cuptiProfilerHostGetSupportedChips(&known);
	for (size_t i = 0; i < known.count && length < sizeof(names); i++)
		length += snprintf(names + length, sizeof(names) - length, " %s", known.chips[i]);
	return reply_fail(-EINVAL, "unknown GPU chip '%s'; CUPTI knows%s", chip, names);
}

/* CUPTI's knowledge of a chip takes long to set up, so the last one is kept. */
static int host_for(const char *chip, void **host)
{
	static char kept_chip[CUPTI_CHIP_MAX];
	static void *kept;
	int result;

	CUPTI_ARGS(cuptiProfilerHostInitialize, args, .type = CUPTI_FOR_SAMPLING,
		   .chip = kept_chip);

	*host = kept;
	if (kept && !strcasecmp(chip, kept_chip))
		return 0;
	if (kept)
		CUPTI_CALL(cuptiProfilerHostDeinitialize, .host = kept);
	kept = NULL;
	for (size_t i = 0; i < CUPTI_CHIP_MAX; i++)
		kept_chip[i] = (char)toupper((unsigned char)chip[i]);
	result = cupti.cuptiProfilerHostInitialize(&args);
	if (result == CUPTI_BAD_CHIP)
		return fail_for_chip(chip);
	if (result)
		return reply_fail(
			-EOPNOTSUPP,
			"CUPTI cannot sample a %s (its error %d); that needs Turing or later",
			kept_chip, result);
	*host = kept = args.host;
	return 0;
}

/* A counter's sum or mean over the GPU's units grows with time, and so does its peak. */
static bool name_is_additive(const char *name)
{
	static const char *const suffixes[] = {
		".sum", ".sum.peak_sustained_elapsed", ".sum.peak_sustained_active",
		".avg", ".avg.peak_sustained_elapsed", ".avg.peak_sustained_active",
	};
	const size_t length = strlen(name);

	for (size_t i = 0; i < ARRAY_SIZE(suffixes); i++)
		if (length > strlen(suffixes[i]) &&
		    !strcmp(name + length - strlen(suffixes[i]), suffixes[i]))
			return true;
	return false;
}

static int reply_metric(void *host, const char *name)
{
	CUPTI_ARGS(cuptiProfilerHostGetMetricProperties, metric, .host = host, .name = name);
	struct cupti_reply row = { 0 };

	if (cupti.cuptiProfilerHostGetMetricProperties(&metric))
		return -ENOENT;
	row.additive = metric.type == CUPTI_COUNTER && name_is_additive(name);
	snprintf(row.name, sizeof(row.name), "%s", name);
	snprintf(row.unit, sizeof(row.unit), "%s", metric.unit ? metric.unit : "");
	snprintf(row.text, sizeof(row.text), "%s", metric.description ? metric.description : "");
	reply_row(&row);
	return 0;
}

static void list_suffixes(void *host, enum cupti_metric_type type, const char *base)
{
	CUPTI_ARGS(cuptiProfilerHostGetSubMetrics, metric, .host = host, .type = type,
		   .name = base);
	char name[CUPTI_NAME_MAX];

	if (cupti.cuptiProfilerHostGetSubMetrics(&metric))
		return;
	for (size_t i = 0; i < metric.count; i++) {
		snprintf(name, sizeof(name), "%s%s", base, metric.suffixes[i]);
		reply_metric(host, name);
	}
}

int metrics_list(const char *chip)
{
	void *host;
	const int err = host_for(chip, &host);

	if (err)
		return err;
	for (enum cupti_metric_type type = 0; type < CUPTI_METRIC_TYPES; type++) {
		CUPTI_ARGS(cuptiProfilerHostGetBaseMetrics, bases, .host = host, .type = type);
		const int result = cupti.cuptiProfilerHostGetBaseMetrics(&bases);

		if (result)
			return reply_fail(-EIO, "CUPTI cannot list metrics (its error %d)", result);
		for (size_t i = 0; i < bases.count; i++)
			list_suffixes(host, type, bases.names[i]);
	}
	return 0;
}

int metrics_find(const char *chip, const char *name)
{
	void *host;
	const int err = host_for(chip, &host);

	return err ? err : reply_metric(host, name);
}
