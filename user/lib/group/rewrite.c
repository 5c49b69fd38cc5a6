// SPDX-License-Identifier: MIT
#include "lib/group/rewrite.h"

#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "lib/event/resolve.h"
#include "lib/group/token.h"

#define LABEL_MAX (GROUP_NAME_BYTES_MAX + 16)

static struct labels labels_of(const struct group *group, const char *names[GROUP_EVENTS_MAX])
{
	for (uint32_t i = 0; i < group->event_count; i++)
		names[i] = group->events[i].label;
	return (struct labels){ names, group->event_count };
}

/* Takes over the new text, which is NULL for lack of memory. */
static int set_formula(struct group_metric *metric, char *formula)
{
	if (!formula)
		return -ENOMEM;
	free(metric->formula);
	metric->formula = formula;
	return 0;
}

static bool names_event(const struct group *group, const struct labels *labels, uint32_t index)
{
	for (uint32_t i = 0; i < group->metric_count; i++) {
		for (struct token token = token_read(group->metrics[i].formula, labels);
		     token.kind != TOKEN_END;
		     token = token_read(token.start + token.length, labels)) {
			if (token.kind == TOKEN_EVENT && token.index == index)
				return true;
		}
	}
	return false;
}

/*
 * Moves an event into the group, unless that has it already, and returns its entry there. The
 * label gets a number if it is taken. Returns NULL with a message.
 */
static struct group_event *adopt_event(struct diag *diag, struct group *group, const char *label,
				       struct event *event)
{
	struct group_event *entry;
	char unique[LABEL_MAX];

	for (uint32_t i = 0; i < group->event_count; i++) {
		entry = &group->events[i];
		if (!strcmp(entry->event.name, event->name) &&
		    events_count_alike(&entry->event, event))
			return entry;
	}
	if (group->event_count == GROUP_EVENTS_MAX) {
		diag_fail(diag, -E2BIG, "%s: more than %d events, which is the limit", group->name,
			  GROUP_EVENTS_MAX);
		return NULL;
	}
	snprintf(unique, sizeof(unique), "%s", label);
	for (uint32_t number = 2; group_find_label(group, unique) >= 0; number++)
		snprintf(unique, sizeof(unique), "%s_%u", label, number);
	entry = group_add_event(group, unique, "");
	if (!entry) {
		diag_no_memory(diag);
		return NULL;
	}
	event_release(&entry->event);
	entry->event = *event;
	*event = (struct event){};
	return entry;
}

static int adoption_error(const struct group *group)
{
	return group->event_count == GROUP_EVENTS_MAX ? -E2BIG : -ENOMEM;
}

/* ---- Derived events ---- */

struct expansion {
	struct catalog *catalog;
	struct group *group;
	int err;
};

/* Returns the label under which the group counts the event that a token names. */
static const char *add_input(const struct token *token, void *data)
{
	struct expansion *expansion = data;
	const struct group_event *entry;
	char name[EVENT_NAME_MAX];
	struct event event;

	if (token->kind != TOKEN_UNKNOWN_NAME || expansion->err)
		return NULL;
	snprintf(name, sizeof(name), "%.*s", (int)token->length, token->start);
	expansion->err = event_resolve(expansion->catalog, name, NULL, DEVICES_FOUND, &event);
	if (expansion->err)
		return NULL;
	entry = adopt_event(expansion->catalog->diag, expansion->group, name, &event);
	event_release(&event);
	if (entry)
		return entry->label;
	expansion->err = adoption_error(expansion->group);
	return NULL;
}

/* A derived event that no metric names becomes a metric itself, unless it is a mere placeholder. */
static int add_own_metrics(struct group *group)
{
	const char *names[GROUP_EVENTS_MAX];
	const struct labels labels = labels_of(group, names);
	int err = 0;

	for (uint32_t i = 0; !err && i < group->event_count; i++) {
		const struct event *event = &group->events[i].event;

		if (event->formula && strcmp(event->formula, "0") &&
		    !names_event(group, &labels, i))
			err = group_add_metric(group, event->name, event->unit, names[i], NULL);
	}
	return err;
}

static int replace_derived(struct group *group, uint32_t index, const char *formula)
{
	const char *names[GROUP_EVENTS_MAX], *replacements[GROUP_EVENTS_MAX] = { NULL };
	const struct labels labels = labels_of(group, names);
	char *enclosed;
	int err = 0;

	if (asprintf(&enclosed, "(%s)", formula) < 0)
		return -ENOMEM;
	replacements[index] = enclosed;
	for (uint32_t i = 0; !err && i < group->metric_count; i++) {
		struct group_metric *metric = &group->metrics[i];

		err = set_formula(metric,
				  formula_replace_labels(metric->formula, &labels, replacements));
	}
	free(enclosed);
	return err;
}

static int expand_event(struct catalog *catalog, struct group *group, uint32_t index)
{
	struct expansion expansion = { .catalog = catalog, .group = group };
	const struct labels none = { NULL, 0 };
	char *formula = formula_rewrite(group->events[index].event.formula, &none, add_input,
					&expansion);

	if (!expansion.err && (!formula || replace_derived(group, index, formula)))
		expansion.err = diag_no_memory(catalog->diag);
	free(formula);
	if (!expansion.err)
		group_remove_event(group, index);
	return expansion.err;
}

int group_expand_derived(struct catalog *catalog, struct group *group)
{
	struct event clock;
	int err = 0;

	if (add_own_metrics(group))
		return diag_no_memory(catalog->diag);
	for (uint32_t i = 0; !err && i < group->event_count;) {
		if (group->events[i].event.formula)
			err = expand_event(catalog, group, i);
		else
			i++;
	}
	if (err || group->event_count)
		return err;
	/* Results have rows only where something is counted. */
	err = event_resolve(catalog, "task-clock", NULL, DEVICES_FOUND, &clock);
	if (!err && !adopt_event(catalog->diag, group, "task-clock", &clock))
		err = -ENOMEM;
	event_release(&clock);
	return err;
}

/* ---- Events that the machine lacks ---- */

/* A mistyped event, or one whose component is switched off, must be heard of. */
static bool is_dispensable(const struct group_event *entry)
{
	return entry->condition == EVENT_IF_PRESENT && !entry->unknown &&
	       !entry->event.instance_count && !(entry->event.notes & NOTE(DISABLED));
}

/* The length of "optional(LABEL)" at a token, if that event is dispensable; else 0. */
static size_t absent_call_length(const struct group *group, const struct labels *labels,
				 struct token name)
{
	struct token token = name;

	if (name.kind != TOKEN_FUNCTION || !word_is(name.start, name.length, "optional"))
		return 0;
	token = token_read(token.start + token.length, labels);
	token = token_read(token.start + token.length, labels);
	if (!is_dispensable(&group->events[token.index]))
		return 0;
	token = token_read(token.start + token.length, labels);
	return (size_t)(token.start + token.length - name.start);
}

/*
 * Writes 0 for each optional() of a dispensable event. Fails if one is named in another way,
 * or if those zeros would be all that the formula has to go on.
 */
static bool do_without_absent(const struct group *group, const struct labels *labels, char *formula)
{
	struct token token = token_read(formula, labels);
	bool lost_event = false, kept_event = false;

	for (; token.kind != TOKEN_END; token = token_read(token.start + token.length, labels)) {
		const size_t length = absent_call_length(group, labels, token);
		char *call = formula + (token.start - formula);

		if (token.kind == TOKEN_EVENT) {
			if (is_dispensable(&group->events[token.index]))
				return false;
			kept_event = true;
		}
		if (length) {
			memmove(call + 1, call + length, strlen(call + length) + 1);
			call[0] = '0';
			token.length = 1;
			lost_event = true;
		}
	}
	return kept_event || !lost_event;
}

static void drop_dispensable(struct group *group)
{
	const char *names[GROUP_EVENTS_MAX];
	const struct labels labels = labels_of(group, names);
	uint32_t absent = 0;

	for (uint32_t i = 0; i < group->event_count; i++)
		absent += is_dispensable(&group->events[i]);
	/* With nothing left, nothing would say why. */
	if (!absent || absent == group->event_count)
		return;
	for (uint32_t i = group->metric_count; i-- > 0;) {
		struct group_metric *metric = &group->metrics[i];

		if (!metric->error && !do_without_absent(group, &labels, metric->formula))
			group_remove_metric(group, i);
	}
	for (uint32_t i = group->event_count; i-- > 0;) {
		if (is_dispensable(&group->events[i]))
			group_remove_event(group, i);
	}
}

/* A walk over a formula that finds the sums of plain labels, as in 64*(MBOX0C0+MBOX1C0). */
struct box_sum {
	const struct group *group;
	const struct labels *labels;
	char previous; /* the last character of the token before */
	char joint; /* '+' or, inside sum(), ',' */
	const struct event *present; /* the latest term of this sum that the machine has */
};

/* A box's event is named EVENT:LABEL. */
static bool differ_only_in_box(const struct event *a, const struct event *b)
{
	const size_t length = strcspn(a->name, ":");

	return !strncmp(a->name, b->name, length + 1);
}

/* A box past the last one adds nothing to a sum that has the same event of a box that exists. */
static const char *zero_absent_box(const struct token *token, void *data)
{
	struct box_sum *sum = data;
	const struct token next = token_read(token->start + token->length, sum->labels);
	const bool follows_joint = sum->previous == sum->joint;
	const bool is_term = token->kind == TOKEN_EVENT && strchr("+-,)", next.start[0]) &&
			     (follows_joint || !sum->previous || sum->previous == '(');
	const struct event *event;

	sum->previous = token->start[token->length ? token->length - 1 : 0];
	if (token->kind == TOKEN_FUNCTION)
		sum->joint = word_is(token->start, token->length, "sum") ? ',' : '+';
	if (sum->previous == ')')
		sum->joint = '+';
	if (!is_term) {
		if (sum->previous != sum->joint)
			sum->present = NULL;
		return NULL;
	}
	event = &sum->group->events[token->index].event;
	if (event->instance_count)
		sum->present = event;
	if (!event->past_last_box || !sum->present)
		return NULL;
	for (uint32_t i = 0; i < sum->group->event_count; i++) {
		const struct event *other = &sum->group->events[i].event;

		if (other->instance_count && differ_only_in_box(event, other))
			return "0";
	}
	return NULL;
}

static int drop_absent_boxes(struct group *group)
{
	const char *names[GROUP_EVENTS_MAX];
	const struct labels labels = labels_of(group, names);
	bool unneeded[GROUP_EVENTS_MAX] = { false }, any = false;

	for (uint32_t i = 0; i < labels.count; i++) {
		unneeded[i] = group->events[i].event.past_last_box &&
			      names_event(group, &labels, i);
		any |= unneeded[i];
	}
	for (uint32_t i = 0; any && i < group->metric_count; i++) {
		struct group_metric *metric = &group->metrics[i];
		struct box_sum sum = { .group = group, .labels = &labels, .joint = '+' };

		if (set_formula(metric,
				formula_rewrite(metric->formula, &labels, zero_absent_box, &sum)))
			return -ENOMEM;
	}
	for (uint32_t i = 0; i < labels.count; i++)
		unneeded[i] = unneeded[i] && !names_event(group, &labels, i);
	for (uint32_t i = labels.count; i-- > 0;) {
		if (unneeded[i])
			group_remove_event(group, i);
	}
	return 0;
}

int group_drop_absent(struct group *group)
{
	drop_dispensable(group);
	return drop_absent_boxes(group);
}

/* ---- A+B ---- */

static bool has_metric(const struct group *group, const struct group_metric *metric)
{
	for (uint32_t i = 0; i < group->metric_count; i++) {
		const struct group_metric *other = &group->metrics[i];

		if (!strcmp(other->name, metric->name) && !strcmp(other->unit, metric->unit) &&
		    !strcmp(other->formula, metric->formula))
			return true;
	}
	return false;
}

static int append_text(char **text, const char *separator, const char *more)
{
	char *joined;

	if (asprintf(&joined, "%s%s%s", *text, (*text)[0] && more[0] ? separator : "", more) < 0)
		return -ENOMEM;
	free(*text);
	*text = joined;
	return 0;
}

int group_absorb(struct diag *diag, struct group *group, struct group *part)
{
	const char *names[GROUP_EVENTS_MAX], *new_names[GROUP_EVENTS_MAX];
	const struct labels labels = labels_of(part, names);

	if (append_text(&group->name, "+", part->name) ||
	    append_text(&group->origin, "+", part->origin) ||
	    append_text(&group->summary, "; ", part->summary) ||
	    append_text(&group->description, "\n\n", part->description))
		return diag_no_memory(diag);
	for (uint32_t i = 0; i < part->event_count; i++) {
		struct group_event *old = &part->events[i];
		struct group_event *entry = adopt_event(diag, group, old->label, &old->event);

		if (!entry)
			return adoption_error(group);
		entry->condition = old->condition;
		entry->unknown = old->unknown;
		new_names[i] = entry->label;
	}
	for (uint32_t i = 0; i < part->metric_count; i++) {
		struct group_metric *metric = &part->metrics[i];

		if (set_formula(metric,
				formula_replace_labels(metric->formula, &labels, new_names)))
			return diag_no_memory(diag);
		if (has_metric(group, metric))
			continue;
		if (group->metric_count == GROUP_METRICS_MAX)
			return diag_fail(diag, -E2BIG,
					 "%s: more than %d metrics, which is the limit",
					 group->name, GROUP_METRICS_MAX);
		if (group_add_metric(group, metric->name, metric->unit, metric->formula,
				     metric->error))
			return diag_no_memory(diag);
	}
	return 0;
}
