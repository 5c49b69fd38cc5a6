// SPDX-License-Identifier: MIT
#include "lib/event/request.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/catalog.h"

#define BLANKS " \t\r\n"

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

	if (strncasecmp(text, "r", 1) || strlen(text) > sizeof(hex) - 3)
		return false;
	snprintf(hex, sizeof(hex), "%s%s", strncasecmp(text, "r0x", 3) ? "0x" : "", text + 1);
	return parse_unsigned(hex, code);
}

static bool is_one_of(const char *word, size_t length, const char *names)
{
	size_t name_length;

	for_each_word(name, name_length, names) {
		if (name_length == length && !strncasecmp(word, name, length))
			return true;
	}
	return false;
}

static bool is_number(const char *text)
{
	return text[0] && !text[strspn(text, DIGITS)];
}

/* The number in a label such as MBOX2C0, UMC3C1 or MBOX0FIX; else -1. */
static int32_t label_box(const char *label)
{
	const size_t length = strncasecmp(label, "M2M", 3) ? strcspn(label, DIGITS) : 3;
	const char *number = label + length;
	const char *rest = number + strspn(number, DIGITS);

	if (!is_one_of(label, length, "UMC UPI HBM MDEV M2M") &&
	    (length < 3 || strncasecmp(number - 3, "BOX", 3)))
		return -1;
	if (rest == number || rest > number + 6)
		return -1;
	if (strcasecmp(rest, "FIX") && (strncasecmp(rest, "C", 1) || !is_number(rest + 1)))
		return -1;
	return (int32_t)strtol(number, NULL, 10);
}

static bool is_counter_label(const char *word)
{
	const size_t length = strcspn(word, DIGITS);

	return label_box(word) >= 0 || !strcasecmp(word, "UBOXFIX") ||
	       (is_one_of(word, length, "PMC FIXC PWR CPMC DFC") && is_number(word + length));
}

static bool is_modes(const char *word)
{
	return word[0] && !word[strspn(word, "ukUK")];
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

static void add_suffix(struct request *request, const char *word)
{
	const size_t length = strlen(request->suffix);

	snprintf(request->suffix + length, sizeof(request->suffix) - length, ":%s", word);
}

static int unknown_option(struct catalog *catalog, const char *word)
{
	struct suggestion suggestion;

	suggestion_start(&suggestion, word, strcspn(word, "="));
	suggestion_offer(&suggestion, "KERNEL");
	for (size_t i = 0; i < ARRAY_SIZE(known_options); i++)
		suggestion_offer(&suggestion, known_options[i].name);
	if (suggestion.best[0])
		return diag_fail(catalog->diag, -EINVAL,
				 "unknown counter option '%s'; did you mean '%s'?", word,
				 suggestion.best);
	return diag_fail(catalog->diag, -EINVAL,
			 "unknown modifier '%s'; u counts user mode, k the kernel and uk both",
			 word);
}

static int take_option(struct catalog *catalog, struct request *request, const char *word)
{
	const char *equals = strchr(word, '=');
	const int index = find_option(word);
	struct counter_option option = { .value = 1 };
	char text[64];

	if (index < 0)
		return unknown_option(catalog, word);
	option.name = known_options[index].name;
	option.terms = known_options[index].terms;
	if (equals ? !parse_unsigned(equals + 1, &option.value) : known_options[index].has_value)
		return diag_fail(catalog->diag, -EINVAL,
				 "'%s': the option needs a number, as in %s=0x1", word,
				 option.name);
	if (request->option_count == OPTIONS_MAX)
		return diag_fail(catalog->diag, -EINVAL, "an event may have %d options at most",
				 OPTIONS_MAX);
	request->options[request->option_count++] = option;
	snprintf(text, sizeof(text), "%s%s", option.name, equals ? equals : "");
	add_suffix(request, text);
	return 0;
}

static void take_label(struct request *request, const char *label)
{
	if (label_box(label) >= 0) {
		request->box = label_box(label);
		add_suffix(request, label);
	}
}

/* Takes words that colons separate; words may be NULL. */
static int take_modifiers(struct catalog *catalog, struct request *request, char *words)
{
	int err = 0;

	while (words && !err) {
		const char *word = strsep(&words, ":");

		if (is_modes(word)) {
			request->user |= strpbrk(word, "uU") != NULL;
			request->kernel |= strpbrk(word, "kK") != NULL;
		} else if (!strcasecmp(word, "KERNEL")) {
			request->user = true;
			request->kernel = true;
		} else if (is_counter_label(word)) {
			take_label(request, word);
		} else {
			err = take_option(catalog, request, word);
		}
	}
	return err;
}

/* libpfm4's names hold colons too, so only the known words at the end are modifiers. */
static char *split_modifiers(char *name)
{
	char *modifiers = NULL;

	for (char *colon; (colon = strrchr(name, ':')) && colon > name;) {
		const char *word = colon + 1;

		if (!is_modes(word) && strcasecmp(word, "KERNEL") && !is_counter_label(word) &&
		    find_option(word) < 0)
			break;
		if (modifiers)
			modifiers[-1] = ':';
		*colon = '\0';
		modifiers = colon + 1;
	}
	return modifiers;
}

static void take_terms(struct request *request, char *terms)
{
	while (terms) {
		char *term = strsep(&terms, ",");
		size_t length;

		term += strspn(term, BLANKS);
		length = strlen(term);
		while (length && strchr(BLANKS, term[length - 1]))
			term[--length] = '\0';
		if (!strncasecmp(term, "name=", 5))
			snprintf(request->given_name, sizeof(request->given_name), "%s", term + 5);
		else if (length)
			append_word(request->terms, sizeof(request->terms), ",", term);
	}
}

static int parse_pmu_form(struct catalog *catalog, struct request *request)
{
	char *const name = request->name;
	const size_t pmu_length = strcspn(name, "/");
	char *last = strchr(name + pmu_length + 1, '/');
	char terms[EVENT_NAME_MAX];
	int err = 0;

	if (last) {
		snprintf(terms, sizeof(terms), "%.*s", (int)(last - name - pmu_length - 1),
			 name + pmu_length + 1);
		take_terms(request, terms);
	}
	if (!last || !pmu_length || pmu_length >= PMU_NAME_MAX || !request->terms[0])
		return diag_fail(catalog->diag, -EINVAL,
				 "'%s' is not of the form PMU/TERMS/, as in cpu/event=0x3c/", name);
	memcpy(request->pmu, name, pmu_length);
	if (last[1])
		err = take_modifiers(catalog, request, last + (last[1] == ':' ? 2 : 1));
	last[1] = '\0';
	return err;
}

static int parse_label(struct catalog *catalog, struct request *request, const char *label)
{
	char copy[EVENT_NAME_MAX], *words = copy;

	if (snprintf(copy, sizeof(copy), "%s", label) >= EVENT_NAME_MAX)
		return diag_fail(catalog->diag, -EINVAL, "a label may have %d bytes at most",
				 EVENT_NAME_MAX - 1);
	take_label(request, strsep(&words, ":"));
	return take_modifiers(catalog, request, words);
}

int request_parse(struct catalog *catalog, const char *name, const char *label,
		  struct request *request)
{
	int err;

	*request = (struct request){ .box = -1 };
	if (!name[0])
		return diag_fail(catalog->diag, -EINVAL, "an event's name is empty");
	if (snprintf(request->name, sizeof(request->name), "%s", name) >= EVENT_NAME_MAX)
		return diag_fail(catalog->diag, -EINVAL,
				 "an event's name may have %d bytes at most", EVENT_NAME_MAX - 1);
	if (strchr(name, '/'))
		err = parse_pmu_form(catalog, request);
	else
		err = take_modifiers(catalog, request, split_modifiers(request->name));
	if (!err && label)
		err = parse_label(catalog, request, label);
	if (request->user || request->kernel)
		add_suffix(request, !request->kernel ? "u" : request->user ? "uk" : "k");
	return err;
}
