// SPDX-License-Identifier: MIT
/* Short measurements through the library, and the printing of what they find. */
#include <math.h>
#include <sched.h>
#include <stdarg.h>
#include <string.h>

#include "cli/doctor/doctor.h"
#include "cli/text.h"

#define MARGIN 15

struct probe_search {
	const struct doctor_probe *probe;
	struct probe_outcome *outcome;
	bool found;
};

void doctor_say(const char *verdict, const char *format, ...)
{
	char text[2048];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(text, sizeof(text), format, arguments);
	va_end(arguments);
	for (char *rest = text; rest; verdict = "") {
		const char *line = strsep(&rest, "\n");

		printf("  %-*s", MARGIN - 2, verdict);
		/* A command, which starts with a blank, is not wrapped, so that it can be copied. */
		text_print_wrapped(stdout, line, MARGIN, line[0] == ' ' ? SIZE_MAX : TEXT_COLUMNS,
				   WRAP_WORDS);
	}
	/* The checks take a moment, and one of them forks. */
	fflush(stdout);
}

static double thread_seconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return (double)now.tv_sec + (double)now.tv_nsec / 1e9;
}

void probe_spin(double seconds)
{
	const double end = thread_seconds() + seconds;

	while (thread_seconds() < end)
		for (int i = 0; i < 10000; i++)
			__asm__ volatile("");
}

int probe_pin(struct doctor *doctor, int32_t cpu)
{
	cpu_set_t one;

	snprintf(doctor->cpu, sizeof(doctor->cpu), "%d", cpu);
	CPU_ZERO(&one);
	CPU_SET(cpu, &one);
	return sched_setaffinity(0, sizeof(one), &one);
}

static bool ends_in(const char *text, const char *end)
{
	return strlen(text) >= strlen(end) && strcmp(text + strlen(text) - strlen(end), end) == 0;
}

static bool is_wanted(const struct doctor_probe *probe, const struct pmctl_row *row)
{
	if (!probe->metric)
		return row->kind == PMCTL_ROW_EVENT;
	return row->kind == PMCTL_ROW_METRIC && ends_in(row->name, probe->metric);
}

/* Of the rows that are wanted, the first one with a value stands. */
static int take_row(const struct pmctl_row *row, void *data)
{
	struct probe_search *search = data;
	struct probe_outcome *outcome = search->outcome;

	if (row->scope != PMCTL_SCOPE_TOTAL || row->stat[0])
		return 0;
	if (row->kind == PMCTL_ROW_INFO && strcmp(row->name, "time") == 0)
		outcome->seconds = row->value;
	if (!is_wanted(search->probe, row) ||
	    (search->found && (probe_has_value(outcome) || row->status >= outcome->status)))
		return 0;
	search->found = true;
	outcome->status = row->status;
	outcome->value = row->value;
	snprintf(outcome->notes, sizeof(outcome->notes), "%s", row->note);
	return 0;
}

static int probe_count(struct pmctl_session *session, const struct doctor_probe *probe,
		       const char *cpu, struct pmctl_result **result)
{
	int err;

	if (probe->group)
		err = pmctl_session_add_group(session, probe->group);
	else
		err = pmctl_session_add_events(session, probe->events);
	if (err)
		return err;
	err = pmctl_session_set_target(session, probe->target, cpu);
	if (err)
		return err;
	err = pmctl_session_start(session);
	if (err)
		return err;
	probe->work(probe->data);
	return pmctl_session_read(session, result);
}

void probe_run(struct doctor *doctor, const struct doctor_probe *probe,
	       struct probe_outcome *outcome)
{
	struct probe_search search = { .probe = probe, .outcome = outcome };
	struct pmctl_session *session = NULL;
	struct pmctl_result *result = NULL;
	int err = pmctl_session_new(doctor->ctx, &session);

	*outcome = (struct probe_outcome){
		.status = PMCTL_STATUS_UNSUPPORTED,
		.value = NAN,
		.seconds = NAN,
	};
	if (!err)
		err = probe_count(session, probe, doctor->cpu, &result);
	if (!err)
		err = pmctl_result_rows(result, take_row, &search);
	if (err)
		snprintf(outcome->error, sizeof(outcome->error), "%s", pmctl_error(doctor->ctx));
	else if (!search.found)
		snprintf(outcome->error, sizeof(outcome->error), "The group %s has no metric '%s'.",
			 probe->group, probe->metric);
	pmctl_result_free(result);
	pmctl_session_free(session);
}

/* These describe a value or the probe itself, and there is nothing to fix. */
static bool is_remark(const char *code)
{
	static const char *const remarks[] = { "neighbours", "no-tofu-pcie", "user-mode-only",
					       "time-sliced", "whole-domain" };

	for (size_t i = 0; i < ARRAY_SIZE(remarks); i++)
		if (strcmp(code, remarks[i]) == 0)
			return true;
	return false;
}

/* The standing texts of these send the reader here, or lack the exact command. */
static const char *cause_and_fix(const char *code)
{
	if (strcmp(code, "paranoid") == 0)
		return "kernel.perf_event_paranoid forbids it. Fix: get the pmctl module and join its group. Or, as root and for all users:\n"
		       "  sysctl kernel.perf_event_paranoid=2   # their own programs\n"
		       "  sysctl kernel.perf_event_paranoid=0   # everything\n"
		       "A container's seccomp filter refuses in the same way.";
	if (strcmp(code, "no-energy-counter") == 0)
		return "The kernel offers no energy counter, and virtual machines rarely do. Fix on Intel or AMD bare metal, as root:\n"
		       "  modprobe rapl || modprobe intel_rapl_msr";
	return pmctl_note_text(code);
}

void probe_explain(struct doctor *doctor, const struct probe_outcome *outcome)
{
	char notes[NOTES_MAX], word[NOTES_MAX + 2];
	char *rest;

	if (outcome->error[0])
		doctor_say("", "%s", outcome->error);
	memcpy(notes, outcome->notes, sizeof(notes));
	for (char *code = strtok_r(notes, " ", &rest); code; code = strtok_r(NULL, " ", &rest)) {
		const size_t used = strlen(doctor->explained);
		const char *text = cause_and_fix(code);

		if (is_remark(code))
			continue;
		snprintf(word, sizeof(word), " %s ", code);
		if (!text || strstr(doctor->explained, word)) {
			doctor_say("", "(%s)%s", code, text ? " See above." : "");
			continue;
		}
		doctor_say("", "(%s) %s", code, text);
		snprintf(doctor->explained + used, sizeof(doctor->explained) - used, "%s ", code);
	}
}
