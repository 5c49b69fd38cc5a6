// SPDX-License-Identifier: MIT
#include "lib/group/parse.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/base/suggest.h"
#include "lib/group/metric_line.h"
#include "lib/group/text.h"

/* Messages quote at most this much of the file. */
#define QUOTED "'%.64s'"
#define NAMES_MAX (GROUP_EVENTS_MAX + GROUP_METRICS_MAX)
#define NAME_HINT "; if that is part of the name, end the name with a [unit] or []"

enum group_keyword {
	SHORT,
	REQUIRE_NOHT,
	EVENTSET,
	METRICS,
	LONG,
	LUA,
	NO_KEYWORD
};

static const char *const keywords[NO_KEYWORD] = {
	"SHORT", "REQUIRE_NOHT", "EVENTSET", "METRICS", "LONG", "LUA",
};

struct group_line {
	char *text; /* without blanks around it */
	uint32_t number;
	uint32_t indent;
};

struct group_parser {
	struct diag *diag;
	struct group *group;

	/* What formulas may name: the events' labels, and then the metrics so far. */
	uint32_t name_count;
	const char *names[NAMES_MAX];
	struct labels labels; /* the first part of names */
	char *identifiers[NAMES_MAX]; /* the memory of a metric's name */
	char *expansions[NAMES_MAX]; /* its formula, in parentheses */

	enum group_keyword current;
	bool seen[NO_KEYWORD];
	/* Kept for last, since they may stand before the labels that they use. */
	struct group_line metrics[GROUP_METRICS_MAX];
	uint32_t metric_count;
	char *description; /* has room for the whole file */
	size_t description_length;
};

/* ---- The lines of EVENTSET and METRICS ---- */

static uint32_t column_of(const struct group_line *line, const char *at)
{
	return line->indent + 1 + character_count(line->text, (size_t)(at - line->text));
}

/* at points into the line's text. Returns -EINVAL. */
__attribute__((format(printf, 4, 5))) static int parser_fail(const struct group_parser *parser,
							     const struct group_line *line,
							     const char *at, const char *format,
							     ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return diag_fail(parser->diag, -EINVAL, "%s:%u:%u: %s", parser->group->origin, line->number,
			 column_of(line, at), message);
}

/* Ends the word at *rest and moves on to the next. Empty at a comment or the line's end. */
static const char *take_word(char **rest)
{
	char *word = *rest;
	char *end;

	if (word[0] == '#' || strncmp(word, "//", 2) == 0)
		word[0] = '\0';
	end = word + strcspn(word, " #");
	*rest = *end == ' ' ? end + strspn(end, " ") : end;
	*end = '\0';
	return word;
}

static int check_label(const struct group_parser *parser, const struct group_line *line,
		       const char *label)
{
	const struct labels none = { NULL, 0 };
	const struct token token = token_read(label, &none);
	const struct group *group = parser->group;

	if (!is_name_character(label[0]) || (!label[token.length] && token.kind == TOKEN_NUMBER) ||
	    strcmp(label, "time") == 0)
		return parser_fail(parser, line, label,
				   QUOTED " cannot name an event in formulas; use a word like PMC0",
				   label);
	for (uint32_t i = 0; i < group->event_count; i++) {
		if (strcmp(group->events[i].label, label) == 0)
			return parser_fail(parser, line, label,
					   "line %u already has the label " QUOTED
					   "; any other word will do",
					   group->events[i].line, label);
	}
	return 0;
}

static int parse_event_condition(struct group_parser *parser, const struct group_line *line,
				 char *rest, struct group_event *event)
{
	const char *word = take_word(&rest);

	if (word_is(word, strlen(word), "unsupported:") && rest[0]) {
		event->condition = EVENT_IMPOSSIBLE;
		event->event.detail = strdup(rest);
		return event->event.detail ? 0 : diag_no_memory(parser->diag);
	}
	if (word_is(word, strlen(word), "if-present")) {
		event->condition = EVENT_IF_PRESENT;
		word = take_word(&rest);
	}
	if (word[0])
		return parser_fail(
			parser, line, word,
			"unexpected " QUOTED
			"; an event's line is 'LABEL EVENT', and formulas go under METRICS",
			word);
	return 0;
}

static int parse_event_line(struct group_parser *parser, const struct group_line *line)
{
	char *rest = line->text;
	const char *label = take_word(&rest);
	const char *name = take_word(&rest);
	struct group_event *event;
	int err;

	if (parser->group->event_count == GROUP_EVENTS_MAX)
		return parser_fail(parser, line, label, "more than %d events, which is the limit",
				   GROUP_EVENTS_MAX);
	if (!name[0])
		name = label;
	if (strlen(label) > GROUP_NAME_BYTES_MAX || strlen(name) > GROUP_NAME_BYTES_MAX)
		return parser_fail(parser, line, label,
				   "a name longer than %d bytes, which is the limit",
				   GROUP_NAME_BYTES_MAX);
	err = check_label(parser, line, label);
	if (err)
		return err;
	event = group_add_event(parser->group, label, name);
	if (!event)
		return diag_no_memory(parser->diag);
	event->line = line->number;
	event->column = column_of(line, name);
	parser->names[parser->name_count++] = event->label;
	parser->labels.count++;
	return parse_event_condition(parser, line, rest, event);
}

/* Formulas know an earlier metric by its name, with '_' for each run of other characters. */
static char *metric_identifier(const char *name)
{
	char *identifier = strdup(name), *out = identifier;

	if (!identifier)
		return NULL;
	for (const char *c = name; *c; c++) {
		if (is_name_character(*c))
			*out++ = *c;
		else if (out > identifier && is_name_character(c[1]))
			*out++ = '_';
	}
	*out = '\0';
	return identifier;
}

/* Lets later formulas name the metric, unless its name means something else already. */
static int offer_metric(struct group_parser *parser, const struct group_metric *metric)
{
	const struct labels known = { parser->names, parser->name_count };
	char *identifier = metric_identifier(metric->name), *expansion;
	bool ambiguous = false;

	if (!identifier)
		return -ENOMEM;
	/* Metrics that differ only in their units: none is meant for sure. */
	for (uint32_t i = parser->labels.count; i < parser->name_count; i++) {
		if (nocase_equal(parser->identifiers[i], identifier)) {
			parser->names[i] = "";
			ambiguous = true;
		}
	}
	if (ambiguous || token_read(identifier, &known).kind != TOKEN_UNKNOWN_NAME) {
		free(identifier);
		return 0;
	}
	if (asprintf(&expansion, "(%s)", metric->formula) < 0) {
		free(identifier);
		return -ENOMEM;
	}
	parser->names[parser->name_count] = identifier;
	parser->identifiers[parser->name_count] = identifier;
	parser->expansions[parser->name_count++] = expansion;
	return 0;
}

/* Fails with -EINVAL and a message for a formula that cannot be read, or not in one way. */
static int check_formula(const struct group_parser *parser, const struct group_line *line,
			 const char *text)
{
	const int first_word = (int)strcspn(text, " ");
	struct formula_error error;
	struct formula *formula;
	bool may_be_name;
	int err;

	if (text == line->text)
		return parser_fail(
			parser, line, text,
			"expected a name and then a formula, as in 'Rate [1/s] PMC0/time'");
	if (metric_line_is_ambiguous(line->text, text, &parser->labels))
		return parser_fail(
			parser, line, text,
			"'%.*s' may end the name or start the formula; put a [unit] or [] after the name",
			first_word < 64 ? first_word : 64, text);
	err = formula_compile(text, parser->names, parser->name_count, &formula, &error);
	formula_free(formula);
	if (err != -EINVAL)
		return err;
	may_be_name = error.column == 1 && text[first_word] && !strchr(line->text, ']');
	return diag_fail(parser->diag, err, "%s:%u:%u: %s%s", parser->group->origin, line->number,
			 column_of(line, text) + error.column - 1, error.message,
			 may_be_name ? NAME_HINT : "");
}

/* A bad formula is no failure: it becomes the metric's error. */
static int add_metric(struct group_parser *parser, const struct group_line *line, const char *name,
		      const char *unit, const char *formula)
{
	const struct labels known = { parser->names, parser->name_count };
	struct group *group = parser->group;
	char *expanded;
	int err = check_formula(parser, line, formula);

	if (err == -EINVAL)
		return group_add_metric(group, name, unit, formula > line->text ? formula : "",
					parser->diag->message);
	if (err)
		return err;
	expanded = formula_replace_labels(formula, &known, (const char *const *)parser->expansions);
	if (!expanded)
		return -ENOMEM;
	err = group_add_metric(group, name, unit, expanded, NULL);
	free(expanded);
	return err ? err : offer_metric(parser, &group->metrics[group->metric_count - 1]);
}

/* Needs all the labels. */
static int parse_metric_line(struct group_parser *parser, const struct group_line *line)
{
	const struct labels known = { parser->names, parser->name_count };
	const char *formula;
	char *name, *unit;
	int err;

	metric_line_drop_comment(line->text, &parser->labels);
	/* Without a unit between them, an earlier metric's name is a word of this one's. */
	formula = metric_line_formula(line->text,
				      strchr(line->text, ']') ? &known : &parser->labels);
	/* The line above would lack its last terms and still compile. */
	if (formula == line->text && strchr("+-*/^", formula[0]))
		return parser_fail(
			parser, line, formula,
			"a formula cannot go on in a new line; join it to the line above");
	name = strndup(line->text, formula > line->text ? (size_t)(formula - line->text) :
							  GROUP_NAME_BYTES_MAX);
	unit = name ? metric_name_take_unit(name) : NULL;
	if (!unit)
		err = -ENOMEM;
	else if (strlen(name) > GROUP_NAME_BYTES_MAX || strlen(unit) > GROUP_NAME_BYTES_MAX)
		err = parser_fail(parser, line, line->text,
				  "a name longer than %d bytes, which is the limit",
				  GROUP_NAME_BYTES_MAX);
	else
		err = add_metric(parser, line, name, unit, formula);
	free(name);
	free(unit);
	return err == -ENOMEM ? diag_no_memory(parser->diag) : err;
}

/* ---- Keywords and sections ---- */

static size_t first_word_length(const char *text)
{
	return strcspn(text, " :#");
}

/* What follows a keyword and its optional colon. */
static const char *after_keyword(const char *text)
{
	text += first_word_length(text);
	text += text[0] == ':';
	return text + strspn(text, " ");
}

static bool is_comment(const char *text)
{
	return text[0] == '#' || strncmp(text, "//", 2) == 0;
}

static bool is_alone(const char *text)
{
	text = after_keyword(text);
	return !text[0] || is_comment(text);
}

/* Tells the metric "Long loads PMC0" from the keyword in "long What this group is for". */
static bool reads_as_metric(const struct group_parser *parser, const char *text)
{
	char copy[GROUP_LINE_BYTES_MAX + 1];
	struct token token = { .start = NULL };
	bool has_variable = false;

	snprintf(copy, sizeof(copy), "%s", text);
	metric_line_drop_comment(copy, &parser->labels);
	token.start = metric_line_formula(copy, &parser->labels);
	do {
		token = token_read(token.start + token.length, &parser->labels);
		has_variable |= token.kind == TOKEN_EVENT ||
				(token.kind == TOKEN_CONSTANT && strchr(copy, ']'));
	} while (token.kind != TOKEN_END);
	return has_variable;
}

/* Labels, metric names and prose may start with a keyword too. */
static bool acts_as_keyword(const struct group_parser *parser, enum group_keyword keyword,
			    const char *text)
{
	const bool in_capitals = strncmp(text, keywords[keyword], first_word_length(text)) == 0;
	const bool takes_text = keyword == SHORT || keyword == LONG;

	if (!takes_text && !is_alone(text))
		return parser->current != LONG && keyword == EVENTSET && in_capitals;
	switch (parser->current) {
	case LONG:
		return !parser->seen[keyword] &&
		       (in_capitals ||
			(!strchr(text, ':') && (!takes_text || !parser->seen[EVENTSET])));
	case METRICS:
		return is_alone(text) ||
		       ((in_capitals || !parser->seen[keyword]) && !reads_as_metric(parser, text));
	case EVENTSET:
		return in_capitals || is_alone(text) || strchr(after_keyword(text), ' ');
	default:
		return true;
	}
}

static enum group_keyword find_keyword(const struct group_parser *parser, const char *text)
{
	enum group_keyword keyword = SHORT;

	while (keyword < NO_KEYWORD && !word_is(text, first_word_length(text), keywords[keyword]))
		keyword++;
	if (keyword == NO_KEYWORD || !acts_as_keyword(parser, keyword, text))
		return NO_KEYWORD;
	return keyword;
}

static void add_description(struct group_parser *parser, uint32_t indent, const char *text)
{
	char *end = parser->description + parser->description_length;

	if (text[0] || parser->description_length)
		parser->description_length += (size_t)sprintf(end, "%*s%s\n",
							      text[0] ? (int)indent : 0, "", text);
}

static int start_section(struct group_parser *parser, enum group_keyword keyword,
			 const struct group_line *line)
{
	struct group *group = parser->group;
	const char *rest = after_keyword(line->text);

	if (keyword == EVENTSET && !is_alone(line->text))
		return parser_fail(parser, line, rest,
				   "each event needs a line of its own below EVENTSET");
	parser->seen[keyword] = true;
	if (keyword == SHORT) {
		char *summary = strdup(rest);

		if (!summary)
			return diag_no_memory(parser->diag);
		free(group->summary);
		group->summary = summary;
	} else if (keyword == REQUIRE_NOHT) {
		group->needs_smt_off = true;
	} else {
		parser->current = keyword;
	}
	if (keyword == LONG && !is_comment(rest))
		add_description(parser, 0, rest);
	return 0;
}

/* Fails for a line that can only be a mistyped keyword, or stands outside every section. */
static int check_not_stray(const struct group_parser *parser, const struct group_line *line)
{
	const size_t length = first_word_length(line->text);
	struct suggestion suggestion;

	if (parser->current != NO_KEYWORD && strchr(line->text, ' '))
		return 0;
	suggestion_start(&suggestion, line->text, length);
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		suggestion_offer(&suggestion, keywords[i]);
	if (parser->current == NO_KEYWORD)
		suggestion_offer(&suggestion, "EVENTS");
	if (strcmp(suggestion.best, "EVENTS") == 0)
		snprintf(suggestion.best, sizeof(suggestion.best), "%s", keywords[EVENTSET]);
	if (suggestion.best[0] && !word_is(line->text, length, suggestion.best))
		return parser_fail(parser, line, line->text,
				   "unknown keyword " QUOTED "; did you mean %s?", suggestion.typed,
				   suggestion.best);
	if (parser->current == NO_KEYWORD)
		return parser_fail(parser, line, line->text,
				   "expected SHORT, EVENTSET, METRICS or LONG before " QUOTED
				   "; a comment starts with #",
				   line->text);
	return 0;
}

static int parse_entry(struct group_parser *parser, const struct group_line *line)
{
	const int err = check_not_stray(parser, line);

	if (err)
		return err;
	if (parser->current == EVENTSET)
		return parse_event_line(parser, line);
	if (parser->metric_count == GROUP_METRICS_MAX)
		return parser_fail(parser, line, line->text,
				   "more than %d metrics, which is the limit", GROUP_METRICS_MAX);
	parser->metrics[parser->metric_count++] = *line;
	return 0;
}

static int parse_line(struct group_parser *parser, const struct group_line *line)
{
	enum group_keyword keyword;

	if (is_comment(line->text))
		return 0;
	if (strlen(line->text) > GROUP_LINE_BYTES_MAX)
		return parser_fail(parser, line, line->text,
				   "a line longer than %d bytes, which is the limit",
				   GROUP_LINE_BYTES_MAX);
	keyword = find_keyword(parser, line->text);
	if (keyword != NO_KEYWORD)
		return start_section(parser, keyword, line);
	if (parser->current == LONG)
		add_description(parser, line->indent, line->text);
	else if (line->text[0] && parser->current != LUA)
		return parse_entry(parser, line);
	return 0;
}

static int parse_lines(struct group_parser *parser, char *text)
{
	struct group_line line = { .number = 0 };
	int err = 0;

	while (!err && text[0]) {
		char *end = strchrnul(text, '\n');

		line.number++;
		line.indent = (uint32_t)strspn(text, " ");
		line.text = text + line.indent;
		text = end + 1;
		while (end > line.text && end[-1] == ' ')
			end--;
		*end = '\0';
		err = parse_line(parser, &line);
	}
	if (!err && !parser->group->event_count)
		return diag_fail(
			parser->diag, -EINVAL,
			"%s:1:1: no events; a group needs a line EVENTSET, then lines of 'LABEL EVENT'",
			parser->group->origin);
	for (uint32_t i = 0; !err && i < parser->metric_count; i++)
		err = parse_metric_line(parser, &parser->metrics[i]);
	return err;
}

static void parser_free(struct group_parser *parser)
{
	for (uint32_t i = 0; parser && i < parser->name_count; i++) {
		free(parser->identifiers[i]);
		free(parser->expansions[i]);
	}
	free(parser);
}

int group_parse(struct diag *diag, struct group *group, const char *bytes, size_t size)
{
	struct group_parser *parser;
	char *text, *description;
	int err = group_text_decode(diag, group->origin, bytes, size, &text);

	if (err)
		return err;
	parser = calloc(1, sizeof(*parser));
	description = realloc(group->description, strlen(text) + 1);
	if (description)
		group->description = description;
	if (!parser || !description) {
		err = diag_no_memory(diag);
		goto out;
	}
	parser->diag = diag;
	parser->group = group;
	parser->labels.names = parser->names;
	parser->current = NO_KEYWORD;
	parser->description = description;
	err = parse_lines(parser, text);
	while (parser->description_length && description[parser->description_length - 1] == '\n')
		parser->description_length--;
	description[parser->description_length] = '\0';
out:
	parser_free(parser);
	free(text);
	return err;
}
