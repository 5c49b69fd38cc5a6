// SPDX-License-Identifier: MIT
/* The keywords and sections of a group file. */
#include "lib/event/catalog.h"
#include "lib/group/parser.h"

#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/group/metric_line.h"
#include "lib/group/text.h"
#include "lib/base/suggest.h"

enum keyword {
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

struct sections {
	struct parser parser;
	enum keyword current;
	bool seen[NO_KEYWORD];
	/* Kept for last, since they may stand before the labels that they use. */
	struct line metrics[GROUP_METRICS_MAX];
	uint32_t metric_count;
	char *description; /* has room for the whole file */
	size_t description_length;
};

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
static bool reads_as_metric(const struct parser *parser, const char *text)
{
	char copy[GROUP_NAME_BYTES_MAX * 2];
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
static bool acts_as_keyword(const struct sections *sections, enum keyword keyword, const char *text)
{
	const bool in_capitals = strncmp(text, keywords[keyword], first_word_length(text)) == 0;
	const bool takes_text = keyword == SHORT || keyword == LONG;

	if (!takes_text && !is_alone(text))
		return sections->current != LONG && keyword == EVENTSET && in_capitals;
	switch (sections->current) {
	case LONG:
		return !sections->seen[keyword] &&
		       (in_capitals ||
			(!strchr(text, ':') && (!takes_text || !sections->seen[EVENTSET])));
	case METRICS:
		return is_alone(text) || ((in_capitals || !sections->seen[keyword]) &&
					  !reads_as_metric(&sections->parser, text));
	case EVENTSET:
		return in_capitals || is_alone(text) || strchr(after_keyword(text), ' ');
	default:
		return true;
	}
}

static enum keyword find_keyword(const struct sections *sections, const char *text)
{
	enum keyword keyword = SHORT;

	while (keyword < NO_KEYWORD && !word_is(text, first_word_length(text), keywords[keyword]))
		keyword++;
	if (keyword == NO_KEYWORD || !acts_as_keyword(sections, keyword, text))
		return NO_KEYWORD;
	return keyword;
}

static void add_description(struct sections *sections, uint32_t indent, const char *text)
{
	char *end = sections->description + sections->description_length;

	if (text[0] || sections->description_length)
		sections->description_length +=
			(size_t)sprintf(end, "%*s%s\n", text[0] ? (int)indent : 0, "", text);
}

static int start_section(struct sections *sections, enum keyword keyword, const struct line *line)
{
	struct group *group = sections->parser.group;
	const char *rest = after_keyword(line->text);

	if (keyword == EVENTSET && !is_alone(line->text))
		return parser_fail(&sections->parser, line, rest,
				   "each event needs a line of its own below EVENTSET");
	sections->seen[keyword] = true;
	if (keyword == SHORT) {
		char *summary = strdup(rest);

		if (!summary)
			return diag_no_memory(sections->parser.catalog->diag);
		free(group->summary);
		group->summary = summary;
	} else if (keyword == REQUIRE_NOHT) {
		group->needs_smt_off = true;
	} else {
		sections->current = keyword;
	}
	if (keyword == LONG && !is_comment(rest))
		add_description(sections, 0, rest);
	return 0;
}

/* Fails for a line that can only be a mistyped keyword, or stands outside every section. */
static int check_not_stray(const struct sections *sections, const struct line *line)
{
	const size_t length = first_word_length(line->text);
	struct suggestion suggestion;

	if (sections->current != NO_KEYWORD && strchr(line->text, ' '))
		return 0;
	suggestion_start(&suggestion, line->text, length);
	for (size_t i = 0; i < ARRAY_SIZE(keywords); i++)
		suggestion_offer(&suggestion, keywords[i]);
	if (sections->current == NO_KEYWORD)
		suggestion_offer(&suggestion, "EVENTS");
	if (strcmp(suggestion.best, "EVENTS") == 0)
		snprintf(suggestion.best, sizeof(suggestion.best), "%s", keywords[EVENTSET]);
	if (suggestion.best[0] && !word_is(line->text, length, suggestion.best))
		return parser_fail(&sections->parser, line, line->text,
				   "unknown keyword " QUOTED "; did you mean %s?", suggestion.typed,
				   suggestion.best);
	if (sections->current == NO_KEYWORD)
		return parser_fail(&sections->parser, line, line->text,
				   "expected SHORT, EVENTSET, METRICS or LONG before " QUOTED
				   "; a comment starts with #",
				   line->text);
	return 0;
}

static int parse_entry(struct sections *sections, const struct line *line)
{
	const int err = check_not_stray(sections, line);

	if (err)
		return err;
	if (sections->current == EVENTSET)
		return parse_event_line(&sections->parser, line);
	if (sections->metric_count == GROUP_METRICS_MAX)
		return parser_fail(&sections->parser, line, line->text,
				   "more than %d metrics, which is the limit", GROUP_METRICS_MAX);
	sections->metrics[sections->metric_count++] = *line;
	return 0;
}

static int parse_line(struct sections *sections, const struct line *line)
{
	enum keyword keyword;

	if (is_comment(line->text))
		return 0;
	if (strlen(line->text) > GROUP_LINE_BYTES_MAX)
		return parser_fail(&sections->parser, line, line->text,
				   "a line longer than %d bytes, which is the limit",
				   GROUP_LINE_BYTES_MAX);
	keyword = find_keyword(sections, line->text);
	if (keyword != NO_KEYWORD)
		return start_section(sections, keyword, line);
	if (sections->current == LONG)
		add_description(sections, line->indent, line->text);
	else if (line->text[0] && sections->current != LUA)
		return parse_entry(sections, line);
	return 0;
}

static int parse_lines(struct sections *sections, char *text)
{
	struct parser *parser = &sections->parser;
	struct line line = { .number = 0 };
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
		err = parse_line(sections, &line);
	}
	if (!err && !parser->group->event_count)
		return diag_fail(
			parser->catalog->diag, -EINVAL,
			"%s:1:1: no events; a group needs a line EVENTSET, then lines of 'LABEL EVENT'",
			parser->group->origin);
	for (uint32_t i = 0; !err && i < sections->metric_count; i++)
		err = parse_metric_line(parser, &sections->metrics[i]);
	return err;
}

int group_parse(struct catalog *catalog, struct group *group, const char *bytes, size_t size)
{
	struct sections sections = { .parser = { .catalog = catalog, .group = group },
				     .current = NO_KEYWORD };
	char *text;
	int err = group_text_decode(catalog, group->origin, bytes, size, &text);

	if (err)
		return err;
	sections.parser.labels.names = sections.parser.label_names;
	sections.description = malloc(strlen(text) + 1);
	if (!sections.description) {
		free(text);
		return diag_no_memory(catalog->diag);
	}
	err = parse_lines(&sections, text);
	while (sections.description_length &&
	       sections.description[sections.description_length - 1] == '\n')
		sections.description_length--;
	sections.description[sections.description_length] = '\0';
	free(group->description);
	group->description = sections.description;
	free(text);
	return err;
}
