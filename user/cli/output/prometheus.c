// SPDX-License-Identifier: MIT
/*
 * Prometheus's text format, for node_exporter's textfile collector. Each write is one whole
 * exposition. Amounts are counters, which add up the intervals so far; all else is a gauge of the
 * latest interval. So a gap shows in the status of its own interval, and in no later one.
 */
#include <errno.h>
#include <math.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "cli/memory.h"
#include "cli/output/formatter.h"
#include "cli/text.h"

/* The counters come first. */
enum family {
	FAMILY_ENERGY,
	FAMILY_DATA,
	FAMILY_FLOPS,
	FAMILY_TIME,
	FAMILY_EVENTS,
	FAMILY_POWER,
	FAMILY_BANDWIDTH,
	FAMILY_FLOP_RATE,
	FAMILY_OTHER,
	FAMILY_COUNT
};

static const struct {
	const char *name;
	const char *help;
} families[FAMILY_COUNT] = {
	[FAMILY_ENERGY] = { "energy_joules_total", "Energy used." },
	[FAMILY_DATA] = { "data_bytes_total", "Data moved." },
	[FAMILY_FLOPS] = { "flops_total", "Floating-point operations." },
	[FAMILY_TIME] = { "time_seconds_total", "Time measured, and events that count time." },
	[FAMILY_EVENTS] = { "events_total", "Other events." },
	[FAMILY_POWER] = { "power_watts", "Mean power in the latest interval." },
	[FAMILY_BANDWIDTH] = { "bandwidth_bytes_per_second", "Data rate in the latest interval." },
	[FAMILY_FLOP_RATE] = { "flops_per_second", "Flop rate in the latest interval." },
	[FAMILY_OTHER] = { "metric", "Other metrics of the latest interval, in their own units." },
};

/* One line of the exposition. */
struct prometheus_sample {
	enum family family;
	char *labels;
	bool total;
	bool current; /* the latest interval has it */
	double value; /* NaN while there is none */
	enum pmctl_status status; /* in the latest interval */
	uint64_t inexact_intervals;
};

struct exposition {
	const struct pmctl_result_info *info;
	bool of_intervals;
	size_t count;
	struct prometheus_sample **samples;
	void *tree; /* of the same samples, for tsearch() */
};

static bool family_is_counter(enum family family)
{
	return family <= FAMILY_EVENTS;
}

/* Finds the family of a unit such as "GBytes", and the factor that leads to its base unit. */
static enum family family_of_unit(const char *unit, double *factor)
{
	static const struct {
		const char *text;
		double factor;
	} prefixes[] = {
		{ "", 1 },     { "n", 1e-9 },	 { "u", 1e-6 },	   { "m", 1e-3 },
		{ "k", 1e3 },  { "K", 1e3 },	 { "M", 1e6 },	   { "G", 1e9 },
		{ "T", 1e12 }, { "Ki", 0x1p10 }, { "Mi", 0x1p20 }, { "Gi", 0x1p30 },
	};
	static const struct {
		const char *text;
		enum family family;
	} bases[] = {
		{ "J", FAMILY_ENERGY },
		{ "Joules", FAMILY_ENERGY },
		{ "B", FAMILY_DATA },
		{ "Byte", FAMILY_DATA },
		{ "Bytes", FAMILY_DATA },
		{ "FLOP", FAMILY_FLOPS },
		{ "s", FAMILY_TIME },
		{ "W", FAMILY_POWER },
		{ "B/s", FAMILY_BANDWIDTH },
		{ "Byte/s", FAMILY_BANDWIDTH },
		{ "Bytes/s", FAMILY_BANDWIDTH },
		{ "FLOP/s", FAMILY_FLOP_RATE },
		{ "Flop/s", FAMILY_FLOP_RATE },
	};

	for (size_t i = 0; i < ARRAY_SIZE(prefixes); i++) {
		const size_t length = strlen(prefixes[i].text);

		if (strncmp(unit, prefixes[i].text, length) != 0)
			continue;
		*factor = prefixes[i].factor;
		for (size_t j = 0; j < ARRAY_SIZE(bases); j++)
			if (!strcmp(unit + length, bases[j].text))
				return bases[j].family;
	}
	return FAMILY_OTHER;
}

static enum family family_of_row(const struct pmctl_row *row, double *factor)
{
	const enum family family = family_of_unit(row->unit, factor);

	/* A metric in seconds may be a latency, which cannot be added up. */
	if (family != FAMILY_OTHER && (family != FAMILY_TIME || row->kind != PMCTL_ROW_METRIC))
		return family;
	*factor = 1;
	return row->kind == PMCTL_ROW_EVENT ? FAMILY_EVENTS : FAMILY_OTHER;
}

/* Leaves an empty label out: to Prometheus that is the same. */
static void print_label(FILE *stream, const char *name, const char *value)
{
	char *escaped = must(text_escape(value));

	if (value[0]) {
		fprintf(stream, ",%s=\"", name);
		for (const char *c = escaped; *c; c++) {
			if (*c == '"' || *c == '\\')
				putc('\\', stream);
			putc(*c, stream);
		}
		putc('"', stream);
	}
	free(escaped);
}

static char *labels_of_row(const struct exposition *exposition, const struct pmctl_row *row,
			   enum family family)
{
	struct strbuf text;
	FILE *stream = strbuf_open(&text);

	fprintf(stream, "kind=\"%s\"", pmctl_row_kind_name(row->kind));
	print_label(stream, "group", row->group);
	print_label(stream, "name", row->name);
	print_label(stream, "region", row->region);
	if (family == FAMILY_EVENTS || family == FAMILY_OTHER)
		print_label(stream, "unit", row->unit);
	/* Otherwise the host is the scraped instance. */
	if (exposition->info->merged_ranks)
		print_label(stream, "host", row->host);
	if (row->rank >= 0)
		fprintf(stream, ",rank=\"%d\"", row->rank);
	print_label(stream, "scope", pmctl_scope_name(row->scope));
	if (row->id >= 0)
		fprintf(stream, ",id=\"%d\"", row->id);
	return strbuf_close(&text);
}

static int sample_compare(const void *left, const void *right)
{
	const struct prometheus_sample *a = left, *b = right;

	if (a->family != b->family)
		return a->family < b->family ? -1 : 1;
	return strcmp(a->labels, b->labels);
}

static void sample_free(void *data)
{
	struct prometheus_sample *sample = data;

	free(sample->labels);
	free(sample);
}

static struct prometheus_sample *exposition_find(struct exposition *exposition,
						 const struct pmctl_row *row, enum family family)
{
	struct prometheus_sample *wanted = must(malloc(sizeof(*wanted))), **found;

	*wanted = (struct prometheus_sample){
		.family = family,
		.labels = labels_of_row(exposition, row, family),
		.total = row->scope == PMCTL_SCOPE_TOTAL,
		.value = NAN,
	};
	found = must(tsearch(wanted, &exposition->tree, sample_compare));
	if (*found != wanted) {
		sample_free(wanted);
		return *found;
	}
	exposition->samples = must_extend(exposition->samples, exposition->count,
					  sizeof(struct prometheus_sample *));
	exposition->samples[exposition->count++] = wanted;
	return wanted;
}

static int exposition_add(const struct pmctl_row *row, void *data)
{
	struct exposition *exposition = data;
	const bool of_interval = !isnan(row->time_s);
	struct prometheus_sample *sample;
	double factor;

	if (of_interval != exposition->of_intervals || row->statistic != PMCTL_STAT_VALUE)
		return 0;
	if (row->kind == PMCTL_ROW_INFO && strcmp(row->unit, "s") != 0)
		return 0;
	/* Threads come and go without end, and each would stay a series for ever. */
	if (row->scope == PMCTL_SCOPE_THREAD)
		return 0;
	sample = exposition_find(exposition, row, family_of_row(row, &factor));
	/* A group may give one quantity twice, as in MBytes and in GBytes. */
	if (sample->current)
		return 0;
	sample->current = true;
	sample->status = row->status;
	if (!family_is_counter(sample->family)) {
		sample->value = row->value * factor;
		return 0;
	}
	/* A formula may subtract, but a counter that fell would be taken for a restart. */
	if (row->value < 0)
		sample->status = PMCTL_STATUS_UNDEFINED;
	if (row->value >= 0)
		sample->value = fmax(sample->value, 0) + row->value * factor;
	sample->inexact_intervals += sample->status != PMCTL_STATUS_OK;
	return 0;
}

static void print_family_head(FILE *stream, const char *name, bool counter, const char *help)
{
	fprintf(stream, "# HELP pmctl_%s %s\n", name, help);
	fprintf(stream, "# TYPE pmctl_%s %s\n", name, counter ? "counter" : "gauge");
}

static void exposition_print(const struct exposition *exposition, FILE *stream)
{
	struct prometheus_sample *const *first = exposition->samples, *const *end =
									      first +
									      exposition->count;

	for (enum family family = 0; family < FAMILY_COUNT; family++) {
		const char *name = families[family].name;
		bool headed = false;

		for (struct prometheus_sample *const *at = first; at < end; at++) {
			if ((*at)->family != family || isnan((*at)->value))
				continue;
			if (!headed)
				print_family_head(stream, name, family_is_counter(family),
						  families[family].help);
			headed = true;
			fprintf(stream, "pmctl_%s{%s} %.15g\n", name, (*at)->labels, (*at)->value);
		}
	}

	print_family_head(stream, "status", false,
			  "Values of the latest interval that are not ok.");
	for (struct prometheus_sample *const *at = first; at < end; at++)
		if ((*at)->status != PMCTL_STATUS_OK)
			fprintf(stream, "pmctl_status{of=\"%s\",%s,status=\"%s\"} 1\n",
				families[(*at)->family].name, (*at)->labels,
				pmctl_status_name((*at)->status));

	print_family_head(stream, "inexact_intervals_total", true,
			  "Intervals in which a counter's total was not ok.");
	for (struct prometheus_sample *const *at = first; at < end; at++)
		if ((*at)->total && family_is_counter((*at)->family))
			fprintf(stream, "pmctl_inexact_intervals_total{of=\"%s\",%s} %ju\n",
				families[(*at)->family].name, (*at)->labels,
				(uintmax_t)(*at)->inexact_intervals);
}

static int prometheus_write(struct output *output, const struct pmctl_result *result)
{
	struct exposition *exposition = output->state;
	int err = 0;

	exposition->info = pmctl_result_info(result);
	if (exposition->info->each)
		return -ENOTSUP;
	exposition->of_intervals = !output->finishing;
	/* The total of a timeline has been added already, interval by interval. */
	if (!output->finishing || !output->begun) {
		for (size_t i = 0; i < exposition->count; i++) {
			struct prometheus_sample *sample = exposition->samples[i];

			/* What this interval lacks, such as an offline CPU, must not look current. */
			sample->current = false;
			sample->status = PMCTL_STATUS_NOT_COUNTED;
			if (!family_is_counter(sample->family))
				sample->value = NAN;
		}
		err = pmctl_result_rows(result, exposition_add, exposition);
	}
	if (!err)
		exposition_print(exposition, output->stream);
	return err;
}

static void prometheus_release(void *state)
{
	struct exposition *exposition = state;

	tdestroy(exposition->tree, sample_free);
	free(exposition->samples);
}

const struct formatter prometheus_formatter = {
	.state_size = sizeof(struct exposition),
	.write = prometheus_write,
	.release = prometheus_release,
};
