// SPDX-License-Identifier: MIT
#include "lib/event/spec.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/base/words.h"

#define BLANKS " \t\r\n"
#define MODES "ukUK"
#define PERF_MODIFIERS "hIGHpPSDWebR"

/* perf's terms that concern sampling or its own output. */
#define HARMLESS_TERMS \
	"period freq time call-graph stack-size max-stack nr inherit overwrite no-overwrite branch_type percore metric-id"

/* An option with no terms is one that perf's PMUs have no single field for. */
static const struct {
	const char *name;
	const char *terms;
	bool has_value;
} known_options[] = {
	{ "EDGEDETECT", "edge", false },
	{ "INVERT", "inv", false },
	{ "ANYTHREAD", "any", false },
	{ "IN_TRANS", "in_tx", false },
	{ "IN_TRANS_ABORTED", "in_tx_cp", false },
	{ "OCC_EDGEDETECT", "occ_edge occ_edge_det", false },
	{ "OCC_INVERT", "occ_invert", false },
	{ "THRESHOLD", "cmask thresh", true },
	{ "CONFIG", "event", true },
	{ "UMASK", "umask", true },
	{ "STATE", "filter_state", true },
	{ "NID", "filter_nid", true },
	{ "OPCODE", "filter_opc", true },
	{ "OCCUPANCY", "occ_sel", true },
	{ "TID", "", true },
	{ "CID", "", true },
	{ "SLICE", "", true },
	{ "OCC_FILTER", "", true },
	{ "MATCH0", "", true },
	{ "MATCH1", "", true },
	{ "MATCH2", "", true },
	{ "MATCH3", "", true },
	{ "MASK0", "", true },
	{ "MASK1", "", true },
	{ "MASK2", "", true },
	{ "MASK3", "", true },
	{ "PERF_PID", "", true },
	{ "PERF_FLAGS", "", true },
};

bool parse_raw_code(const char *text, uint64_t *code)
{
	char hex[32];

	if (!nocase_starts(text, "r") || strlen(text) > sizeof(hex) - 3)
		return false;
	snprintf(hex, sizeof(hex), "%s%s", !nocase_starts(text, "r0x") ? "0x" : "", text + 1);
	return parse_unsigned(hex, code);
}

static bool is_number(const char *text)
{
	return text[0] && !text[strspn(text, DIGITS)];
}

/* The number in a label such as MBOX2C0, UMC3C1 or MBOX0FIX; else -1. */
static int32_t label_box(const char *label)
{
	const size_t length = !nocase_starts(label, "M2M") ? strcspn(label, DIGITS) : 3;
	const char *number = label + length;
	const char *rest = number + strspn(number, DIGITS);

	if (!word_in_list(label, length, "UMC UPI HBM MDEV M2M") &&
	    (length < 3 || !nocase_starts(number - 3, "BOX")))
		return -1;
	if (rest == number || rest > number + 6)
		return -1;
	if (!nocase_equal(rest, "FIX") && (!nocase_starts(rest, "C") || !is_number(rest + 1)))
		return -1;
	return (int32_t)strtol(number, NULL, 10);
}

static bool is_counter_label(const char *word)
{
	const size_t length = strcspn(word, DIGITS);

	return label_box(word) >= 0 || nocase_equal(word, "UBOXFIX") ||
	       (word_in_list(word, length, "PMC FIXC PWR CPMC DFC") && is_number(word + length));
}

static bool is_modes(const struct event_spec *spec, const char *word)
{
	const char *letters = spec->modifiers == MODIFIERS_PERF ? MODES PERF_MODIFIERS : MODES;

	return word[0] && !word[strspn(word, letters)];
}

/* Most of perf's modifiers concern sampling or scheduling, and leave the count as it is. */
static void take_modes(struct event_spec *spec, const char *word)
{
	spec->user |= strpbrk(word, "uU") != NULL;
	spec->kernel |= strpbrk(word, "kK") != NULL;
	spec->has_perf_modifiers |= strpbrk(word, PERF_MODIFIERS) != NULL;
	if (strchr(word, 'I'))
		spec->refused_modifier = 'I';
	if (strchr(word, 'G') && !strchr(word, 'H'))
		spec->refused_modifier = 'G';
	if (strchr(word, 'h') && !strpbrk(word, MODES))
		spec->refused_modifier = 'h';
}

/* The index in known_options of NAME or NAME=VALUE, or -1. */
static int find_option(const char *word)
{
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++) {
		if (word_is(word, strcspn(word, "="), known_options[i].name))
			return (int)i;
	}
	return -1;
}

static void add_suffix(struct event_spec *spec, const char *word)
{
	const size_t length = strlen(spec->suffix);

	snprintf(spec->suffix + length, sizeof(spec->suffix) - length, ":%s", word);
}

static int unknown_option(struct diag *diag, const char *word)
{
	struct suggestion suggestion;

	suggestion_start(&suggestion, word, strcspn(word, "="));
	suggestion_offer(&suggestion, "KERNEL");
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++)
		suggestion_offer(&suggestion, known_options[i].name);
	if (suggestion.best[0])
		return diag_fail(diag, -EINVAL, "unknown counter option '%s'; did you mean '%s'?",
				 word, suggestion.best);
	return diag_fail(diag, -EINVAL,
			 "unknown modifier '%s'; u counts user mode, k the kernel and uk both",
			 word);
}

static int take_option(struct diag *diag, struct event_spec *spec, const char *word)
{
	const char *equals = strchr(word, '=');
	const int index = find_option(word);
	struct counter_option option = { .value = 1 };
	char text[64];

	if (index < 0)
		return unknown_option(diag, word);
	option.name = known_options[index].name;
	option.terms = known_options[index].terms;
	if (equals ? !parse_unsigned(equals + 1, &option.value) : known_options[index].has_value)
		return diag_fail(diag, -EINVAL, "'%s': the option needs a number, as in %s=0x1",
				 word, option.name);
	if (spec->option_count == OPTIONS_MAX)
		return diag_fail(diag, -EINVAL, "an event may have %d options at most",
				 OPTIONS_MAX);
	spec->options[spec->option_count++] = option;
	snprintf(text, sizeof(text), "%s%s", option.name, equals ? equals : "");
	add_suffix(spec, text);
	return 0;
}

static void take_label(struct event_spec *spec, const char *label)
{
	if (label_box(label) >= 0) {
		spec->box = label_box(label);
		spec->hbm_label = nocase_starts(label, "HBM");
		add_suffix(spec, label);
	}
}

/* Takes words that colons separate; words may be NULL. */
static int take_modifiers(struct diag *diag, struct event_spec *spec, char *words)
{
	int err = 0;

	while (words && !err) {
		const char *word = strsep(&words, ":");

		if (is_modes(spec, word)) {
			take_modes(spec, word);
		} else if (nocase_equal(word, "KERNEL")) {
			spec->user = true;
			spec->kernel = true;
		} else if (is_counter_label(word)) {
			take_label(spec, word);
		} else {
			err = take_option(diag, spec, word);
		}
	}
	return err;
}

/* libpfm4's names hold colons too, so only the known words at the end are modifiers. */
static char *split_modifiers(struct event_spec *spec)
{
	char *const name = spec->name;
	char *modifiers = NULL;

	for (char *colon; (colon = strrchr(name, ':')) && colon > name;) {
		const char *word = colon + 1;

		if (!is_modes(spec, word) && !nocase_equal(word, "KERNEL") &&
		    !is_counter_label(word) && find_option(word) < 0)
			break;
		if (modifiers)
			modifiers[-1] = ':';
		*colon = '\0';
		modifiers = colon + 1;
	}
	return modifiers;
}

/* Cuts off the first term. A name in quotes may hold commas: name='a,b'. */
static char *next_term(char **terms)
{
	char *term = *terms + strspn(*terms, BLANKS), *end = term;
	bool quoted = false;

	for (; *end && (*end != ',' || quoted); end++)
		quoted ^= *end == '\'';
	*terms = *end ? end + 1 : NULL;
	while (end > term && strchr(BLANKS, end[-1]))
		end--;
	*end = '\0';
	return term;
}

static void take_name(struct event_spec *spec, const char *name)
{
	const int length = (int)strlen(name);

	if (length > 2 && name[0] == '\'' && name[length - 1] == '\'')
		snprintf(spec->given_name, sizeof(spec->given_name), "%.*s", length - 2, name + 1);
	else
		snprintf(spec->given_name, sizeof(spec->given_name), "%s", name);
}

static void take_terms(struct event_spec *spec, char *terms)
{
	while (terms) {
		const char *term = next_term(&terms);

		if (nocase_starts(term, "name="))
			take_name(spec, term + strlen("name="));
		else if (term[0] && !word_in_list(term, strcspn(term, "="), HARMLESS_TERMS))
			append_word(spec->terms, sizeof(spec->terms), ",", term);
	}
}

int event_spec_fail_form(struct diag *diag, const char *name)
{
	return diag_fail(diag, -EINVAL, "'%s' is not of the form PMU/TERMS/, as in cpu/event=0x3c/",
			 name);
}

static int parse_pmu_form(struct diag *diag, struct event_spec *spec)
{
	char *const name = spec->name;
	const size_t pmu_length = strcspn(name, "/");
	char *last = strchr(name + pmu_length + 1, '/');
	char terms[EVENT_NAME_MAX];
	int err = 0;

	if (last) {
		snprintf(terms, sizeof(terms), "%.*s", (int)(last - name - pmu_length - 1),
			 name + pmu_length + 1);
		take_terms(spec, terms);
	}
	if (!last || !pmu_length || pmu_length >= PMU_NAME_MAX)
		return event_spec_fail_form(diag, name);
	if (last[1])
		err = take_modifiers(diag, spec, last + (last[1] == ':' ? 2 : 1));
	last[1] = '\0';
	spec->had_empty_terms = !spec->terms[0];
	if (spec->had_empty_terms)
		name[pmu_length] = '\0';
	else
		memcpy(spec->pmu, name, pmu_length);
	return err;
}

static int parse_label(struct diag *diag, struct event_spec *spec, const char *label)
{
	char copy[EVENT_NAME_MAX], *words = copy;

	if (snprintf(copy, sizeof(copy), "%s", label) >= EVENT_NAME_MAX)
		return diag_fail(diag, -EINVAL, "a label may have %d bytes at most",
				 EVENT_NAME_MAX - 1);
	take_label(spec, strsep(&words, ":"));
	return take_modifiers(diag, spec, words);
}

int event_spec_parse(struct diag *diag, const char *name, const char *label,
		     enum modifier_set modifiers, struct event_spec *spec)
{
	int err;

	*spec = (struct event_spec){ .box = -1,
				     .code.type = ANY_CORE_TYPE,
				     .modifiers = modifiers };
	if (!name[0])
		return diag_fail(diag, -EINVAL, "an event's name is empty");
	if (snprintf(spec->name, sizeof(spec->name), "%s", name) >= EVENT_NAME_MAX)
		return diag_fail(diag, -EINVAL, "an event's name may have %d bytes at most",
				 EVENT_NAME_MAX - 1);
	if (strchr(name, '/'))
		err = parse_pmu_form(diag, spec);
	else
		err = take_modifiers(diag, spec, split_modifiers(spec));
	if (!err && label)
		err = parse_label(diag, spec, label);
	spec->raw = parse_raw_code(spec->name, &spec->code.config[0]);
	if (spec->user || spec->kernel)
		add_suffix(spec, !spec->kernel ? "u" : spec->user ? "uk" : "k");
	return err;
}
