/* SPDX-License-Identifier: MIT */
/* The parts of a line in METRICS, whose only blanks are spaces: name [unit] formula # comment */
#ifndef PMCTL_LIB_GROUP_METRIC_LINE_H
#define PMCTL_LIB_GROUP_METRIC_LINE_H

#include "lib/group/token.h"

/* Cuts off a comment at the end of the line. A '#' that belongs to the name stays. */
void metric_line_drop_comment(char *line, const struct labels *labels);

/*
 * Where the formula starts; the line's start if there is no name. Words that could be
 * meant either way go to the formula, so that they are refused rather than misread.
 */
const char *metric_line_formula(const char *line, const struct labels *labels);

/*
 * Whether the first word of the formula, which follows a name, may as well end that name.
 * "Top 10 -A/B" is Top = 10 - A/B here, and Top 10 = -A/B for LIKWID.
 */
bool metric_line_is_ambiguous(const char *line, const char *formula, const struct labels *labels);

/* Takes the last [unit] out of a name, in place, and squeezes blanks. The caller frees it. */
char *metric_name_take_unit(char *name);

#endif
