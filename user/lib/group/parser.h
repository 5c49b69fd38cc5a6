/* SPDX-License-Identifier: MIT */
/* What the parts of the group file parser share. */
#ifndef PMCTL_LIB_GROUP_PARSER_H
#define PMCTL_LIB_GROUP_PARSER_H

#include "lib/group/parse.h"
#include "lib/group/token.h"

/* Messages quote at most this much of the file. */
#define QUOTED "'%.64s'"

struct line {
	char *text; /* without blanks around it */
	uint32_t number;
	uint32_t indent;
};

struct parser {
	struct catalog *catalog;
	struct group *group;
	const char *label_names[GROUP_EVENTS_MAX];
	struct labels labels;
};

/* at points into the line's text. Returns -EINVAL. */
int parser_fail(const struct parser *parser, const struct line *line, const char *at,
		const char *format, ...) __attribute__((format(printf, 4, 5)));

int parse_event_line(struct parser *parser, const struct line *line);

/* Needs all the labels. A bad formula is no failure: it becomes the metric's error. */
int parse_metric_line(struct parser *parser, const struct line *line);

#endif
