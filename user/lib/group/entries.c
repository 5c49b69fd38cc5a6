// SPDX-License-Identifier: MIT
/* The lines of EVENTSET and METRICS. */
#include "lib/event/catalog.h"
#include "lib/group/parser.h"

#include <errno.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "lib/group/metric_line.h"

#define NAME_HINT "; if that is part of the name, end the name with a [unit] or []"

static uint32_t column_of(const struct line *line, const char *at)
{
	return line->indent + 1 + character_count(line->text, (size_t)(at - line->text));
}

int parser_fail(const struct parser *parser, const struct line *line, const char *at,
		const char *format, ...)
{
	char message[512];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	return diag_fail(parser->catalog->diag, -EINVAL, "%s:%u:%u: %s", parser->group->origin,
			 line->number, column_of(line, at), message);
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

static int check_label(const struct parser *parser, const struct line *line, const char *label)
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

static int parse_event_condition(struct parser *parser, const struct line *line, char *rest,
				 struct group_event *event)
{
	const char *word = take_word(&rest);

	if (word_is(word, strlen(word), "unsupported:") && rest[0]) {
		event->condition = EVENT_IMPOSSIBLE;
		event->event.detail = strdup(rest);
		return event->event.detail ? 0 : diag_no_memory(parser->catalog->diag);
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

int parse_event_line(struct parser *parser, const struct line *line)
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
		return diag_no_memory(parser->catalog->diag);
	event->line = line->number;
	event->column = column_of(line, name);
	parser->label_names[parser->labels.count++] = event->label;
	return parse_event_condition(parser, line, rest, event);
}

/* Rows are told apart by their names, so a repeated one becomes "Name (2)". */
static int number_repeated_name(const struct group *group, struct group_metric *metric)
{
	const size_t length = strlen(metric->name);
	unsigned long last = 0;
	char *numbered;

	for (const struct group_metric *other = group->metrics; other < metric; other++) {
		const char *tail;
		unsigned long number = 0;

		if (strncmp(other->name, metric->name, length) != 0 ||
		    strcmp(other->unit, metric->unit) != 0)
			continue;
		tail = other->name + length;
		if (!tail[0])
			number = 1;
		else if (last && strncmp(tail, " (", 2) == 0)
			number = strtoul(tail + 2, NULL, 10);
		if (number > last && number <= GROUP_METRICS_MAX)
			last = number;
	}
	if (!last)
		return 0;
	if (asprintf(&numbered, "%s (%lu)", metric->name, last + 1) < 0)
		return -ENOMEM;
	free(metric->name);
	metric->name = numbered;
	return 0;
}

/* Leaves the complaint, if there is one, as the context's error. */
static int check_formula(const struct parser *parser, const struct line *line, const char *text)
{
	struct formula_error error;
	struct formula *formula;
	bool may_be_name;
	int err;

	if (text == line->text)
		return parser_fail(
			parser, line, text,
			"expected a name and then a formula, as in 'Rate [1/s] PMC0/time'");
	err = formula_compile(text, parser->labels.names, parser->labels.count, &formula, &error);
	formula_free(formula);
	if (err != -EINVAL)
		return err;
	may_be_name = error.column == 1 && strchr(text, ' ') && !strchr(line->text, ']');
	return diag_fail(parser->catalog->diag, err, "%s:%u:%u: %s%s", parser->group->origin,
			 line->number, column_of(line, text) + error.column - 1, error.message,
			 may_be_name ? NAME_HINT : "");
}

static int fill_metric(struct parser *parser, const struct line *line, const char *formula,
		       struct group_metric *metric)
{
	const bool named = formula > line->text;
	const int err = check_formula(parser, line, formula);

	if (err == -EINVAL)
		metric->error = strdup(parser->catalog->diag->message);
	metric->formula = strdup(named ? formula : "");
	metric->name = strndup(line->text,
			       named ? (size_t)(formula - line->text) : GROUP_NAME_BYTES_MAX);
	metric->unit = metric->name ? metric_name_take_unit(metric->name) : NULL;
	if ((err && !metric->error) || !metric->formula || !metric->unit ||
	    number_repeated_name(parser->group, metric))
		return diag_no_memory(parser->catalog->diag);
	return 0;
}

int parse_metric_line(struct parser *parser, const struct line *line)
{
	struct group *group = parser->group;
	struct group_metric *metrics;
	const char *formula;

	metric_line_drop_comment(line->text, &parser->labels);
	formula = metric_line_formula(line->text, &parser->labels);
	/* The line above would lack its last terms and still compile. */
	if (formula == line->text && strchr("+-*/^", formula[0]))
		return parser_fail(
			parser, line, formula,
			"a formula cannot go on in a new line; join it to the line above");
	if (formula - line->text > GROUP_NAME_BYTES_MAX)
		return parser_fail(parser, line, line->text,
				   "a name longer than %d bytes, which is the limit",
				   GROUP_NAME_BYTES_MAX);

	metrics = reallocarray(group->metrics, group->metric_count + 1, sizeof(*metrics));
	if (!metrics)
		return diag_no_memory(parser->catalog->diag);
	group->metrics = metrics;
	metrics[group->metric_count] = (struct group_metric){ 0 };
	return fill_metric(parser, line, formula, &metrics[group->metric_count++]);
}
