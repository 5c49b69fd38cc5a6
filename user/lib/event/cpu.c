// SPDX-License-Identifier: MIT
/* The cpu component: events of the cores' own PMUs. */
#include <errno.h>
#include <inttypes.h>
#include <linux/perf_event.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/components.h"
#include "lib/event/pmu.h"

#define ARM_EVENT_MASK UINT64_C(0xffff)
#define ARM_CONFIG1_LONG 1

/* The number of the fixed counter for cycles, on the CPUs that have one. */
#define FIXED_CYCLES 1

/* Intel's top-down metrics are event 0 with a unit mask from 0x80 on. They take no counter. */
#define METRIC_EVENT_MASK UINT64_C(0x80ff)
#define METRIC_EVENT UINT64_C(0x8000)

/* A generic event names its PMU in the upper half of config. */
#define GENERIC_PMU_SHIFT 32

/* The PMUs of the cores: one, or one for each kind of core. */
#define CORE_PMUS_MAX 8

struct core_pmus {
	bool watchdog; /* the NMI watchdog counts cycles on every CPU */
	uint32_t count;
	struct pmu_instance instances[CORE_PMUS_MAX]; /* all but the config words */
};

/* Some cores split their counters between two hardware threads. */
static uint32_t core_counters(const struct cpu_model *model, const struct topology *topology)
{
	const uint32_t shared = cpu_model_counters(model, "cpu+smt");

	if (shared && (!topology || topology_domain_count(topology, PMCTL_SCOPE_CORE) <
					    cpumask_count(&topology->online)))
		return shared;
	return cpu_model_counters(model, "cpu");
}

/* On Arm the same setting may stand for a watchdog that takes no counter. */
static bool watchdog_has_counter(const struct sysfs *sysfs, const struct cpu_model *model)
{
	char setting[8];

	sysfs_read(sysfs, setting, sizeof(setting), "/proc/sys/kernel/nmi_watchdog");
	return setting[0] == '1' && model->vendor != VENDOR_ARM;
}

static int find_cores(struct catalog *catalog, struct core_pmus *cores)
{
	const struct cpu_model *model = catalog->model;
	const struct topology *topology = NULL;
	struct pmu_instance instance = { .kind = INSTANCE_CORE, .id = -1, .slots = 1 };
	const struct directory *names;
	uint32_t counters;
	int err;

	/* Another machine's PMU works on no CPU, but tells whether a group fits. */
	if (catalog->offline_model) {
		instance.encoding = (struct encoding){ .pmu = "cpu", .type = PERF_TYPE_RAW };
		instance.counters = core_counters(model, NULL);
		cores->instances[cores->count++] = instance;
		return 0;
	}
	err = topology_get(catalog->host, &topology);
	if (err)
		return err;
	names = pmu_names(catalog);
	if (!names)
		return -ENOMEM;
	cores->watchdog = watchdog_has_counter(catalog->sysfs, model);
	counters = core_counters(model, topology);
	/* AMD has no fixed counter for it. */
	if (cores->watchdog && model->vendor == VENDOR_AMD && counters)
		counters--;
	for (uint32_t i = 0; i < names->count && cores->count < CORE_PMUS_MAX; i++) {
		const char *name = names->entries[i]->d_name;

		if (!pmu_is_core(name) ||
		    !pmu_start_encoding(catalog->sysfs, name, &instance.encoding))
			continue;
		instance.counters = strcmp(name, "cpu") ? cpu_model_counters(model, name) : 0;
		if (!instance.counters)
			instance.counters = counters;
		if (!pmu_read_cpus(catalog->sysfs, name, "cpus", &instance.cpus))
			instance.cpus = topology->present;
		if (cpumask_first(&instance.cpus) >= 0)
			cores->instances[cores->count++] = instance;
	}
	return 0;
}

/* Makes catalog->cores. */
static int load_cores(struct catalog *catalog)
{
	struct core_pmus *cores;
	int err;

	if (catalog->cores)
		return 0;
	cores = calloc(1, sizeof(*cores));
	if (!cores)
		return diag_no_memory(catalog->diag);
	err = find_cores(catalog, cores);
	if (err)
		free(cores);
	else
		catalog->cores = cores;
	return err;
}

static int no_core_pmu(struct catalog *catalog, struct event *event)
{
	return event_unsupported(catalog->diag, event, NOTE_NO_PMU,
				 "the kernel has no PMU for the cores");
}

/*
 * A config word from a number, or from terms in the layout of the architecture.
 * That needs no sysfs, so it also works for another machine's CPU.
 */
static bool plain_config(const struct catalog *catalog, const char *encoding, uint64_t *config)
{
	static const char x86[] = "event=config:0-7,32-35 umask=config:8-15 edge=config:18 "
				  "inv=config:23 cmask=config:24-31";
	const char *layout = catalog->model->vendor == VENDOR_ARM ? "event=config:0-15" : x86;
	char copy[128], *terms = copy;
	uint64_t words[3] = {};

	if (parse_unsigned(encoding, config))
		return true;
	snprintf(copy, sizeof(copy), "%s", encoding);
	while (terms) {
		char *text = strsep(&terms, ",");
		const char *format = word_value(layout, strsep(&text, "="));
		uint64_t value;

		if (!format || !text || !parse_unsigned(text, &value) ||
		    format_apply(format, value, words))
			return false;
	}
	*config = words[0];
	return true;
}

/* Says which of its PMU's counters an instance takes. */
static void set_slots(const struct core_pmus *cores, struct pmu_instance *instance,
		      const char *traits)
{
	const char *low = word_value(traits, "low");
	const char *fixed = word_value(traits, "fixed");

	instance->low_counters = low ? strtoul(low, NULL, 10) : 0;
	instance->fixed = fixed ? 1 + strtoul(fixed, NULL, 10) : 0;
	instance->fixed_only = word_value(traits, "fixed-only");
	if (cores->watchdog && instance->fixed == 1 + FIXED_CYCLES)
		instance->fixed = 0;
	instance->slots = word_value(traits, "pair") ? 2 : !instance->fixed;
}

/* Among several kinds of core, a PMU's own code works on older kernels and in the module too. */
static void encode_generic(struct catalog *catalog, const struct table_row *row,
			   struct encoding *encoding)
{
	const char *arm_code = word_value(row->traits, "pmuv3");
	const bool hybrid = catalog->cores->count > 1;
	struct encoding own = *encoding;
	struct alias_unit unit;
	size_t length;

	if (hybrid && arm_code && !strncmp(encoding->pmu, "armv", 4)) {
		encoding->config[0] = strtoull(arm_code, NULL, 16);
		return;
	}
	if (hybrid) {
		char name[64];

		snprintf(name, sizeof(name), "%s %s", row->name, row->aliases);
		for_each_word(word, length, name) {
			char alias[64];

			snprintf(alias, sizeof(alias), "%.*s", (int)length, word);
			own.config[0] = 0;
			if (!pmu_encode(catalog, alias, &own, &unit)) {
				*encoding = own;
				return;
			}
		}
		encoding->config[0] |= (uint64_t)encoding->type << GENERIC_PMU_SHIFT;
	}
	snprintf(encoding->pmu, sizeof(encoding->pmu), "%s", row->pmu);
	encoding->type = strcmp(row->pmu, "hardware") ? PERF_TYPE_HW_CACHE : PERF_TYPE_HARDWARE;
}

/* A hybrid CPU whose E-cores are switched off, or missing, calls its one PMU "cpu". */
static const char *kind_of(const struct pmu_instance *core)
{
	const char *pmu = core->encoding.pmu;

	return nocase_starts(pmu, "cpu_") ? pmu + strlen("cpu_") : "core";
}

/* Adds a row's instance on one core PMU, if that kind of core can count the event. */
static int add_row(struct catalog *catalog, const struct pmu_instance *core,
		   const struct table_row *wanted, struct event *event)
{
	const struct table_row *row = table_find_for_kind(catalog->table, wanted, kind_of(core));
	const char *zero_on = word_value(wanted->traits, "zero-on");
	struct pmu_instance instance = *core;

	/* Another machine has one PMU, which stands for all kinds. */
	if (!row && catalog->offline_model)
		row = wanted;
	if (!row && zero_on && word_is(zero_on, strcspn(zero_on, " "), kind_of(core))) {
		instance.encoding.config[0] = INTEL_NEVER;
		return event_add_instance(catalog->diag, event, &instance);
	}
	if (!row)
		return 0;
	if (!plain_config(catalog, row->encoding, &instance.encoding.config[0]))
		return diag_fail(catalog->diag, -EIO, "the table's encoding of %s is malformed: %s",
				 row->name, row->encoding);
	set_slots(catalog->cores, &instance, row->traits);
	if (pmu_is_generic(row->pmu))
		encode_generic(catalog, row, &instance.encoding);
	return event_add_instance(catalog->diag, event, &instance);
}

static int cpu_from_row(struct catalog *catalog, const struct event_spec *spec,
			const struct table_row *row, struct event *event)
{
	int err = load_cores(catalog);

	(void)spec;
	for (uint32_t i = 0; !err && i < catalog->cores->count; i++)
		err = add_row(catalog, &catalog->cores->instances[i], row, event);
	if (err || event->instance_count)
		return err;
	if (!catalog->cores->count)
		return no_core_pmu(catalog, event);
	return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
				 "only cores of the PMU cpu_%s count it, and none is online",
				 row->kind);
}

static const struct table_row *row_of_config(const struct catalog *catalog, uint64_t config)
{
	const struct event_table *table = catalog->table;

	for (uint32_t i = 0; i < table->count; i++) {
		const struct table_row *row = &table->rows[i];
		uint64_t code;

		if (!strcmp(row->pmu, "cpu") && plain_config(catalog, row->encoding, &code) &&
		    code == config)
			return row;
	}
	return NULL;
}

static int describe_config(struct catalog *catalog, uint64_t config, struct event *event)
{
	const bool arm = catalog->model->vendor == VENDOR_ARM;
	const struct table_row *row = row_of_config(catalog, config);

	/* The driver would ignore these bits, and count an event of another scope unseen. */
	if (arm && config > ARM_EVENT_MASK)
		return diag_fail(catalog->diag, -EINVAL,
				 "the event code 0x%" PRIx64 " is too large: Arm's have 16 bits",
				 config);
	for (uint32_t i = 0; i < event->instance_count; i++) {
		struct pmu_instance *instance = &event->instances[i];

		set_slots(catalog->cores, instance, row ? row->traits : "");
		if (arm && instance->encoding.config[1] & ARM_CONFIG1_LONG)
			instance->slots *= 2;
		if (catalog->model->vendor == VENDOR_INTEL &&
		    (config & METRIC_EVENT_MASK) == METRIC_EVENT)
			instance->slots = 0;
	}
	/* An alias keeps its own scale: topdown-total-slots is four times the cycles. */
	if (row && (arm || event->scale == 1))
		return event_describe(catalog->diag, event, row);
	event->scope = PMCTL_SCOPE_THREAD;
	return 0;
}

int cpu_classify(struct catalog *catalog, struct event *event)
{
	/* A generic event's number is no code of the PMU's. */
	if (!event->instance_count || event->instances[0].kind != INSTANCE_CORE ||
	    pmu_is_generic(event->instances[0].encoding.pmu))
		return 0;
	return describe_config(catalog, event->instances[0].encoding.config[0], event);
}

static bool is_core_type(const struct core_pmus *cores, uint32_t type)
{
	for (uint32_t i = 0; i < cores->count; i++) {
		if (cores->instances[i].encoding.type == type)
			return true;
	}
	return false;
}

int cpu_add_code(struct catalog *catalog, const struct raw_code *code, struct event *event)
{
	int err = load_cores(catalog);

	if (err)
		return err;
	if (!catalog->cores->count) {
		err = describe_config(catalog, code->config[0], event);
		return err ? err : no_core_pmu(catalog, event);
	}
	for (uint32_t i = 0; i < catalog->cores->count && !err; i++) {
		struct pmu_instance instance = catalog->cores->instances[i];

		memcpy(instance.encoding.config, code->config, sizeof(instance.encoding.config));
		if (instance.encoding.type == code->type ||
		    !is_core_type(catalog->cores, code->type))
			err = event_add_instance(catalog->diag, event, &instance);
	}
	return err;
}

/* The terms may also be the name of a core event of the tables, as in cpu/LLC-loads/. */
static int add_terms(struct catalog *catalog, const struct pmu_instance *core, const char *terms,
		     struct event *event)
{
	const struct table_row *row = table_find(catalog->table, terms, NULL, 0);
	struct pmu_instance instance = *core;
	struct alias_unit unit = {};
	char alias[NAME_MAX + 1];
	int err;

	if (row && pmu_component(row->pmu) == COMPONENT_CPU &&
	    !word_value(row->traits, "zero-on") &&
	    !pmu_find_alias(catalog->sysfs, core->encoding.pmu, terms, alias))
		return add_row(catalog, core, row, event);
	err = pmu_encode(catalog, terms, &instance.encoding, &unit);
	if (!err && unit.scale)
		err = event_set_unit(catalog->diag, event, unit.scale, unit.name);
	return err ? err : event_add_instance(catalog->diag, event, &instance);
}

/* Firmware decides whether Arm's PMU is armv8_pmuv3 or armv8_pmuv3_0, so either finds both. */
static bool names_core(const struct core_pmus *cores, const char *wanted, const char *pmu)
{
	const size_t length = pmu_family_length(pmu);

	if (nocase_equal(wanted, pmu) || nocase_equal(wanted, "cpu") ||
	    word_is(pmu, length, wanted))
		return true;
	return cores->count == 1 && !pmu[length] && nocase_starts(wanted, pmu) &&
	       !strcmp(wanted + length, "_0");
}

static int cpu_from_terms(struct catalog *catalog, const struct event_spec *spec,
			  struct event *event)
{
	const struct core_pmus *cores;
	int err = load_cores(catalog);
	bool named = false;

	if (err)
		return err;
	cores = catalog->cores;
	if (catalog->offline_model) {
		struct pmu_instance instance = cores->instances[0];

		plain_config(catalog, spec->terms, &instance.encoding.config[0]);
		return event_add_instance(catalog->diag, event, &instance);
	}
	if (!cores->count)
		return no_core_pmu(catalog, event);
	for (uint32_t i = 0; i < cores->count && !err; i++) {
		if (!names_core(cores, spec->pmu, cores->instances[i].encoding.pmu))
			continue;
		named = true;
		err = add_terms(catalog, &cores->instances[i], spec->terms, event);
	}
	if (err || event->instance_count)
		return err;
	if (named)
		return event_unsupported(catalog->diag, event, NOTE_NO_EVENT,
					 "the cores of %s cannot count %s", spec->pmu, spec->terms);
	return event_unsupported(catalog->diag, event, NOTE_NO_PMU,
				 "there is no PMU %s; the cores' is %s", spec->pmu,
				 cores->instances[0].encoding.pmu);
}

/* Takes the longest of the choices from *name. Returns the index of the list that had it, or -1. */
static int take_cache_word(const char **name, const char *const *choices, size_t count)
{
	size_t longest = 0, length;
	int found = -1;

	for (size_t i = 0; i < count; i++) {
		for_each_word(word, length, choices[i]) {
			if (length > longest && word_in_list(*name, length, choices[i]) &&
			    (!(*name)[length] || (*name)[length] == '-')) {
				longest = length;
				found = (int)i;
			}
		}
	}
	*name += longest + (longest && (*name)[longest]);
	return found;
}

/* perf spells a cache event as CACHE[-OPERATION][-RESULT], with several words for each. */
static bool parse_cache_event(const char *name, uint64_t *config)
{
	static const char *const caches[] = {
		"L1-dcache l1-d l1d L1-data",
		"L1-icache l1-i l1i L1-instruction",
		"LLC",
		"dTLB d-tlb Data-TLB",
		"iTLB i-tlb Instruction-TLB",
		"branch bpu btb bpc",
		"node",
	};
	static const char *const operations[] = {
		"load loads read",
		"store stores write",
		"prefetch prefetches speculative-read speculative-load",
	};
	static const char *const results[] = { "refs reference ops access", "misses miss" };
	const int cache = take_cache_word(&name, caches, ARRAY_SIZE(caches));
	const int operation = take_cache_word(&name, operations, ARRAY_SIZE(operations));
	const int result = take_cache_word(&name, results, ARRAY_SIZE(results));

	/* Branch-miss would pass for branch-misses, which is another event. */
	if (cache < 0 || name[0] ||
	    (operation < 0 && (result < 0 || cache == PERF_COUNT_HW_CACHE_BPU)))
		return false;
	*config = (uint64_t)cache | (uint64_t)(operation < 0 ? 0 : operation) << 8 |
		  (uint64_t)(result > 0) << 16;
	return true;
}

static int add_cache_event(struct catalog *catalog, const struct event_spec *spec, uint64_t config,
			   struct event *event)
{
	char encoding[32];
	const struct table_row row = {
		.name = spec->name,
		.pmu = "hw_cache",
		.encoding = encoding,
		.traits = "",
		.aliases = "",
	};

	snprintf(encoding, sizeof(encoding), "%" PRIu64, config);
	return cpu_from_row(catalog, spec, &row, event);
}

static int cpu_from_name(struct catalog *catalog, const struct event_spec *spec,
			 struct event *event)
{
	char alias[NAME_MAX + 1];
	uint64_t config;
	int err = load_cores(catalog);

	if (err)
		return err;
	if (parse_cache_event(spec->name, &config))
		return add_cache_event(catalog, spec, config, event);
	if (catalog->offline_model)
		return -ENOENT;
	for (uint32_t i = 0; i < catalog->cores->count && !err; i++) {
		const struct pmu_instance *core = &catalog->cores->instances[i];

		if (pmu_find_alias(catalog->sysfs, core->encoding.pmu, spec->name, alias))
			err = add_terms(catalog, core, alias, event);
	}
	if (err)
		return err;
	return event->instance_count ? event_set_name(catalog->diag, event, alias) : -ENOENT;
}

static bool is_new_alias(const struct catalog *catalog, uint32_t core, const char *name)
{
	char spelling[NAME_MAX + 1];

	for (uint32_t i = 0; i < core; i++) {
		if (pmu_find_alias(catalog->sysfs, catalog->cores->instances[i].encoding.pmu, name,
				   spelling))
			return false;
	}
	return !table_find(catalog->table, name, NULL, 0);
}

static int cpu_list(struct catalog *catalog, const struct component *component,
		    const struct name_visitor *visitor)
{
	int err = load_cores(catalog);

	(void)component;
	for (uint32_t i = 0; !err && i < catalog->cores->count; i++) {
		struct directory aliases;

		pmu_aliases(catalog->sysfs, catalog->cores->instances[i].encoding.pmu, &aliases);
		for (uint32_t j = 0; j < aliases.count && !err; j++) {
			const char *name = aliases.entries[j]->d_name;

			if (is_new_alias(catalog, i, name))
				err = visitor->visit(name, "Named by the kernel's driver",
						     visitor->data);
		}
		directory_release(&aliases);
	}
	return err;
}

static int cpu_check(struct catalog *catalog, const struct component *component,
		     char detail[DETAIL_MAX])
{
	const struct core_pmus *cores;
	const int err = load_cores(catalog);

	(void)component;
	if (err)
		return err;
	cores = catalog->cores;
	snprintf(detail, DETAIL_MAX, "model %s", catalog->model->name);
	for (uint32_t i = 0; i < cores->count; i++)
		append_word(detail, DETAIL_MAX, i ? ", " : "; PMU ",
			    cores->instances[i].encoding.pmu);
	if (!cores->count)
		append_word(detail, DETAIL_MAX, "; ", "the kernel has no PMU for the cores");
	return cores->count > 0;
}

const struct component cpu_component = {
	.name = "cpu",
	.description = "The cores' PMUs: built-in tables, generic and raw events",
	.from_row = cpu_from_row,
	.from_terms = cpu_from_terms,
	.from_name = cpu_from_name,
	.list = cpu_list,
	.check = cpu_check,
};
