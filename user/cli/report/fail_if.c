// SPDX-License-Identifier: MIT
#include "cli/report/fail_if.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/memory.h"

#define BLANKS " \t"
#define DIGITS "0123456789"
#define WHOLE_DIGITS_MAX 36

/* Values are printed with 15 digits, and a percentage of two of them has fewer. */
#define TOLERANCE 1e-12

struct fail_if_walk {
	const struct fail_if *conditions;
	size_t count;
	bool merge;
	bool knows_noise; /* both sides were repeated */
	bool *found; /* by condition */
	double baseline; /* of the total whose rows are passing */
	int status;
};

static bool parse_whole(const char *text, size_t length, __int128 *whole)
{
	const size_t sign = text[0] == '-' || text[0] == '+';

	if (length <= sign || length > WHOLE_DIGITS_MAX ||
	    strspn(text + sign, DIGITS) != length - sign)
		return false;
	*whole = 0;
	for (size_t i = sign; i < length; i++)
		*whole = *whole * 10 + (text[i] - '0');
	if (text[0] == '-')
		*whole = -*whole;
	return true;
}

static bool parse_limit(struct fail_if *condition, const char *text)
{
	const size_t length = strspn(text, DIGITS "+-.eE");
	const char *rest = text + length + strspn(text + length, BLANKS);
	char *end;

	condition->number = strtod(text, &end);
	condition->percent = *rest == '%';
	condition->of_change = condition->percent || text[0] == '+' || text[0] == '-';
	condition->is_whole = !condition->percent && parse_whole(text, length, &condition->whole);
	rest += condition->percent;
	return length && end == text + length && isfinite(condition->number) &&
	       !rest[strspn(rest, BLANKS)];
}

/* From the right, since a region's name may hold any character. */
int fail_if_parse(struct fail_if *condition, const char *text)
{
	size_t end = strlen(text), start;

	*condition = (struct fail_if){ .text = text, .subject_start = strspn(text, BLANKS) };
	while (end && !strchr("<>=", text[end - 1]))
		end--;
	start = end ? end - 1 : 0;
	if (start && text[start] == '=' && strchr("<>=!", text[start - 1]))
		start--;
	condition->less = text[start] == '<' || text[start] == '!';
	condition->greater = text[start] == '>' || text[start] == '!';
	condition->equal = end && text[end - 1] == '=' && text[start] != '!';
	while (start && strchr(BLANKS, text[start - 1]))
		start--;
	if (start <= condition->subject_start || strchr("<>=", text[start - 1]) ||
	    !parse_limit(condition, text + end + strspn(text + end, BLANKS)))
		return cli_fail("--fail-if '%s': write [REGION:]METRIC OP [+|-]NUMBER[%%], as in "
				"'Energy total>+5%%'; OP is <, <=, >, >=, == or !=",
				text);
	condition->subject_length = start - condition->subject_start;
	return 0;
}

static bool names_quantity(const char *text, size_t length, const struct pmctl_row *row)
{
	const size_t name = strlen(row->name), unit = strlen(row->unit);

	if (length < name || strncasecmp(text, row->name, name) != 0)
		return false;
	if (length == name)
		return true;
	return length == name + unit + strlen(" []") && !strncmp(text + name, " [", 2) &&
	       !strncmp(text + name + 2, row->unit, unit) && text[length - 1] == ']';
}

/* With no region, a condition is about every region. */
static bool applies(const struct fail_if *condition, const struct pmctl_row *row)
{
	const char *subject = condition->text + condition->subject_start;
	const size_t region = strlen(row->region);
	size_t skipped;

	if (names_quantity(subject, condition->subject_length, row))
		return true;
	if (region >= condition->subject_length || strncmp(subject, row->region, region) != 0 ||
	    subject[region] != ':')
		return false;
	skipped = region + 1 + strspn(subject + region + 1, BLANKS);
	return skipped < condition->subject_length &&
	       names_quantity(subject + skipped, condition->subject_length - skipped, row);
}

/* text is the number in full, which matters for counts that a double cannot hold. */
static bool holds(const struct fail_if *condition, const char *text, double tested)
{
	bool equal = fabs(tested - condition->number) <= TOLERANCE * fabs(condition->number);
	bool less = tested < condition->number;
	__int128 whole;

	if (condition->is_whole && parse_whole(text, strlen(text), &whole)) {
		equal = whole == condition->whole;
		less = whole < condition->whole;
	}
	if (equal)
		return condition->equal;
	return less ? condition->less : condition->greater;
}

static void conclude(struct fail_if_walk *walk, int status, const struct fail_if *condition,
		     const struct pmctl_row *row, char *finding)
{
	static const char *const verdicts[] = {
		[0] = "does not hold",
		[EXIT_CONDITION_HOLDS] = "holds",
		[EXIT_CANNOT_TELL] = "cannot be tested",
	};

	cli_warn("'%s' %s: %s%s%s %s", condition->text, verdicts[status], row->region,
		 row->region[0] ? ": " : "", row->name, finding);
	free(finding);
	if (status > walk->status)
		walk->status = status;
}

static bool is_within_noise(const struct pmctl_row *row)
{
	char *notes = must_print(" %s ", row->note);
	const bool within = strstr(notes, " within-noise ");

	free(notes);
	return within;
}

/* A change within noise may as well be none, so the condition has to hold for none too. */
static void test_change(struct fail_if_walk *walk, const struct fail_if *condition,
			const struct pmctl_row *row)
{
	const double percent = row->value ? 100 * row->value / fabs(walk->baseline) : 0;
	char *change;

	if (!holds(condition, row->text, condition->percent ? percent : row->value))
		return;
	change = must_print("changed by %+g%s%s (%+.4g%%) from %g", row->value,
			    row->unit[0] ? " " : "", row->unit, percent, walk->baseline);
	if (is_within_noise(row) && !holds(condition, "0", 0))
		conclude(walk, 0, condition, row, must_print("%s, which is within noise", change));
	else
		conclude(walk, EXIT_CONDITION_HOLDS, condition, row,
			 must_print("%s%s", change,
				    walk->knows_noise ?
					    "" :
					    "; noise is unknown without -r on both sides"));
	free(change);
}

static void test(struct fail_if_walk *walk, const struct fail_if *condition,
		 const struct pmctl_row *row)
{
	if (row->status != PMCTL_STATUS_OK)
		conclude(walk, EXIT_CANNOT_TELL, condition, row,
			 must_print("is %s%s (%s)", pmctl_status_name(row->status),
				    condition->of_change ? ", here or in the baseline" : "",
				    row->note));
	else if (condition->of_change)
		test_change(walk, condition, row);
	else if (holds(condition, row->text, row->value))
		conclude(walk, EXIT_CONDITION_HOLDS, condition, row,
			 must_print("is %s%s%s", row->text, row->unit[0] ? " " : "", row->unit));
}

static int visit(const struct pmctl_row *row, void *data)
{
	struct fail_if_walk *walk = data;
	const bool words = isnan(row->value) && row->text[0];

	if (row->scope != PMCTL_SCOPE_TOTAL || !isnan(row->time_s) || words ||
	    (walk->merge && row->rank >= 0))
		return 0;
	if (row->statistic == PMCTL_STAT_BASELINE)
		walk->baseline = row->value;
	for (size_t i = 0; i < walk->count; i++) {
		const struct fail_if *condition = &walk->conditions[i];

		if (row->statistic !=
			    (condition->of_change ? PMCTL_STAT_CHANGE : PMCTL_STAT_VALUE) ||
		    !applies(condition, row))
			continue;
		walk->found[i] = true;
		test(walk, condition, row);
	}
	return 0;
}

/* A program that stopped early has cost less, which is no reason to let it pass. */
static bool ends_comparably(const struct pmctl_result_info *info)
{
	const struct pmctl_result_info *baseline = info->baseline;

	if (info->signal)
		cli_warn(
			"the conditions cannot be tested: the program was killed by signal %d (%s)",
			info->signal, strsignal(info->signal));
	else if (baseline && baseline->signal)
		cli_warn(
			"the conditions cannot be tested: the baseline's program was killed by signal %d (%s)",
			baseline->signal, strsignal(baseline->signal));
	else if (baseline && info->exit_status >= 0 && baseline->exit_status >= 0 &&
		 info->exit_status != baseline->exit_status)
		cli_warn(
			"the conditions cannot be tested: the program exited with %d, and the baseline's with %d",
			info->exit_status, baseline->exit_status);
	else
		return true;
	return false;
}

int fail_if_check(const struct fail_if *conditions, size_t count, const struct pmctl_result *result)
{
	const struct pmctl_result_info *info = pmctl_result_info(result);
	struct fail_if_walk walk = {
		.conditions = conditions,
		.count = count,
		.merge = info->merged_ranks,
		.knows_noise = info->runs > 1 && info->baseline && info->baseline->runs > 1,
		.found = must(calloc(count + 1, sizeof(bool))),
	};
	const int err = count ? pmctl_result_rows(result, visit, &walk) : 0;

	if (count && !ends_comparably(info))
		walk.status = EXIT_CANNOT_TELL;
	for (size_t i = 0; !err && i < count; i++) {
		if (walk.found[i])
			continue;
		cli_warn("'%s' cannot be tested: the result has no '%.*s'", conditions[i].text,
			 (int)conditions[i].subject_length,
			 conditions[i].text + conditions[i].subject_start);
		walk.status = EXIT_CANNOT_TELL;
	}
	free(walk.found);
	return err ? cli_fail("cannot test the conditions: %s", strerror(-err)) : walk.status;
}
