/* SPDX-License-Identifier: MIT */
/* The parts of `pmctl doctor`. They all print to standard output. */
#ifndef PMCTL_CLI_DOCTOR_DOCTOR_H
#define PMCTL_CLI_DOCTOR_DOCTOR_H

#include "cli/cli.h"

#define NOTES_MAX 256

struct doctor {
	struct pmctl *ctx;
	const struct pmctl_topology *topology;
	char cpu[16]; /* the one that it is pinned to, and that its probes measure */
	/* The note codes whose cause and fix have been printed, each with a space on either side. */
	char explained[4 * NOTES_MAX];
};

/* A short measurement of some work: what to count, and which total of the result matters. */
struct doctor_probe {
	const char *group; /* NULL to count the events */
	const char *events;
	enum pmctl_target target;
	const char *metric; /* how its name ends; NULL for the events */
	void (*work)(void *data);
	void *data;
};

struct probe_outcome {
	enum pmctl_status status;
	double value; /* NaN if there is none */
	double seconds;
	char notes[NOTES_MAX];
	char error[512]; /* why there was no session at all, else empty */
};

/* probe.c */

/* Prints one finding: a word such as "ok" in the margin, and the text wrapped beside it. */
void doctor_say(const char *verdict, const char *format, ...) __attribute__((format(printf, 2, 3)));

/* Moves the caller, and so all later probes, to a CPU. Returns 0, or -1 if it may not run there. */
int probe_pin(struct doctor *doctor, int32_t cpu);

/* Counts through a session of its own, as any user of the library would. */
void probe_run(struct doctor *doctor, const struct doctor_probe *probe,
	       struct probe_outcome *outcome);

static inline bool probe_has_value(const struct probe_outcome *outcome)
{
	return outcome->status < PMCTL_STATUS_UNDEFINED;
}

/* Prints the cause and the fix behind an outcome, unless they stand further up. */
void probe_explain(struct doctor *doctor, const struct probe_outcome *outcome);

/* Keeps the CPU busy, without touching memory, until the thread has run for so long. */
void probe_spin(double seconds);

/* setup.c: the module, and what the kernel offers and allows. */
void setup_diagnose(struct doctor *doctor);

/* idle_check.c: on a CPU with CMGs, whether their counters run on while a core sleeps. */
void idle_check_run(struct doctor *doctor);

static inline bool doctor_has_cmgs(const struct doctor *doctor)
{
	for (uint32_t i = 0; i < doctor->topology->cpu_count; i++)
		if (doctor->topology->cpus[i]->cmg >= 0)
			return true;
	return false;
}

#endif
