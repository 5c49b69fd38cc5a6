// SPDX-License-Identifier: MIT
/*
 * Does a CMG counter keep counting while the core that holds it sleeps? One core of the CMG
 * streams through memory all along. Another holds EA_L2, and first spins and then sleeps.
 */
#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

#include "cli/doctor/doctor.h"

#define SUBJECT "A CMG counter keeps counting while its core sleeps"
#define EVENT "EA_L2"
#define PHASE_SECONDS 0.3
/* Four times the L2 cache. */
#define STREAM_BYTES ((size_t)32 << 20)
/* A counter that stops would count for the busy part of the phase only. */
#define RATE_KEPT_MIN 0.7
#define IDLE_PART_MIN 0.5

struct idle_check {
	struct doctor *doctor;
	int32_t reader, streamer;
	bool counter_elsewhere;
	double idle_seconds;
};

/* The last two allowed compute cores of one CMG, since the first ones take the interrupts. */
static bool choose_cores(struct idle_check *check)
{
	const struct pmctl_topology *topology = check->doctor->topology;
	const struct pmctl_cpu *previous = NULL;
	bool found = false;

	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		const struct pmctl_cpu *cpu = topology->cpus[i];

		if (cpu->cmg < 0 || !cpu->allowed || cpu->assistant)
			continue;
		if (previous && previous->cmg == cpu->cmg) {
			check->streamer = previous->id;
			check->reader = cpu->id;
			found = true;
		}
		previous = cpu;
	}
	return found;
}

/* In the child: tells the parent once the pages are there, and streams until it is killed. */
__attribute__((noreturn)) static void stream(const struct idle_check *check, pid_t parent,
					     int ready)
{
	char *memory = mmap(NULL, STREAM_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS,
			    -1, 0);

	if (prctl(PR_SET_PDEATHSIG, SIGKILL) || getppid() != parent ||
	    probe_pin(check->doctor, check->streamer) || memory == MAP_FAILED)
		_exit(1);
	memset(memory, 1, STREAM_BYTES);
	if (write(ready, "", 1) != 1)
		_exit(1);
	for (unsigned char fill = 0;; fill++) {
		memset(memory, fill | 1, STREAM_BYTES);
		__asm__ volatile("" : : "r"(memory) : "memory");
	}
}

static void stop_streamer(pid_t child)
{
	kill(child, SIGKILL);
	waitpid(child, NULL, 0);
}

static pid_t start_streamer(const struct idle_check *check)
{
	const pid_t parent = getpid();
	int ready[2];
	pid_t child;
	char byte;

	if (pipe(ready))
		return -1;
	child = fork();
	if (child == 0)
		stream(check, parent, ready[1]);
	close(ready[1]);
	if (child > 0 && read(ready[0], &byte, 1) != 1) {
		stop_streamer(child);
		child = -1;
	}
	close(ready[0]);
	return child;
}

/* The fourth number on the CPU's line of /proc/stat. */
static double idle_seconds(int32_t cpu)
{
	FILE *file = fopen("/proc/stat", "re");
	unsigned long long ticks = 0;
	char line[256], name[16];

	if (!file)
		return 0;
	snprintf(name, sizeof(name), "cpu%d ", cpu);
	while (fgets(line, sizeof(line), file)) {
		char *next = line + strlen(name);

		for (int i = 0; i < 4 && strncmp(line, name, strlen(name)) == 0; i++)
			ticks = strtoull(next, &next, 10);
	}
	fclose(file);
	return (double)ticks / (double)sysconf(_SC_CLK_TCK);
}

/* The module shares one counter among all holders, and someone else may have placed it. */
static int note_place(const struct pmctl_holding *holding, void *data)
{
	struct idle_check *check = data;

	if (holding->pid == getpid() && holding->cpu != check->reader)
		check->counter_elsewhere = true;
	return 0;
}

static void stay_awake(void *data)
{
	struct idle_check *check = data;

	pmctl_list_holdings(check->doctor->ctx, note_place, check);
	probe_spin(PHASE_SECONDS);
}

static void fall_asleep(void *data)
{
	struct timespec rest = { .tv_nsec = (long)(PHASE_SECONDS * 1e9) };
	struct idle_check *check = data;
	const double idle_before = idle_seconds(check->reader);

	while (nanosleep(&rest, &rest) && errno == EINTR)
		continue;
	check->idle_seconds = idle_seconds(check->reader) - idle_before;
	pmctl_list_holdings(check->doctor->ctx, note_place, check);
}

/* Returns the count per second, or a negative number after saying why there is none. */
static double measure_rate(struct idle_check *check, void (*work)(void *data))
{
	const struct doctor_probe probe = {
		.events = EVENT,
		.target = PMCTL_TARGET_CPUS,
		.work = work,
		.data = check,
	};
	struct probe_outcome outcome;

	probe_run(check->doctor, &probe, &outcome);
	if (outcome.status == PMCTL_STATUS_OK)
		return outcome.value / outcome.seconds;
	doctor_say("not run", SUBJECT ": " EVENT " on CPU %d is %s.", check->reader,
		   pmctl_status_name(outcome.status));
	probe_explain(check->doctor, &outcome);
	return -1;
}

static void report_rates(const struct idle_check *check, double awake, double asleep)
{
	if (check->counter_elsewhere)
		doctor_say("not run",
			   SUBJECT ": another measurement holds " EVENT " on another core.");
	else if (awake == 0)
		doctor_say("not run", SUBJECT ": " EVENT " stands still even on a busy core.");
	else if (asleep < RATE_KEPT_MIN * awake)
		doctor_say(
			"FAILED",
			SUBJECT
			": " EVENT
			" on CPU %d fell to %.0f%% of its rate. A CMG's values will be too low when the core that reads them is idle. Keep all of a job's cores busy (OMP_WAIT_POLICY=active).",
			check->reader, 100 * asleep / awake);
	else if (check->idle_seconds < IDLE_PART_MIN * PHASE_SECONDS)
		doctor_say("not run", SUBJECT ": other work kept CPU %d awake.", check->reader);
	else
		doctor_say("passed", SUBJECT ": " EVENT " on CPU %d kept %.0f%% of its rate.",
			   check->reader, 100 * asleep / awake);
}

static void compare_phases(struct idle_check *check)
{
	const pid_t streamer = start_streamer(check);
	double awake, asleep;

	if (streamer < 0) {
		doctor_say("not run", SUBJECT ": cannot start a process on CPU %d.",
			   check->streamer);
		return;
	}
	awake = measure_rate(check, stay_awake);
	asleep = awake < 0 ? awake : measure_rate(check, fall_asleep);
	stop_streamer(streamer);
	if (asleep >= 0)
		report_rates(check, awake, asleep);
}

void idle_check_run(struct doctor *doctor)
{
	struct idle_check check = { .doctor = doctor };

	if (!doctor_has_cmgs(doctor))
		return;
	if (!choose_cores(&check))
		doctor_say("not run", SUBJECT ": it needs two allowed cores of one CMG.");
	else if (probe_pin(doctor, check.reader))
		doctor_say("not run", SUBJECT ": cannot run on CPU %d.", check.reader);
	else
		compare_phases(&check);
}
