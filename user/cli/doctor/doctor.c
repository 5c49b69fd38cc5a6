// SPDX-License-Identifier: MIT
/* pmctl doctor: finds out what can be measured by measuring it, and checks the counts. */
#include "cli/doctor/doctor.h"

#include <sched.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/utsname.h>
#include <unistd.h>

#define PAGES 2000
/* Enough that the library's own work disappears in 1%. */
#define TURNS 10000000
#define INSTRUCTIONS_PER_TURN 3
#define WATTS_MIN 0.5
#define WATTS_MAX 1500.0

#if defined(__x86_64__) || defined(__aarch64__)
#define HAS_KNOWN_LOOP true
#else
#define HAS_KNOWN_LOOP false
#endif

/* Work whose count is known beforehand. */
struct known_answer {
	const char *subject;
	struct doctor_probe probe;
	double least, most;
	const char *unit;
	double scale; /* from the result's unit to that one */
};

static const struct {
	const char *subject;
	struct doctor_probe probe;
} subjects[] = {
	{ "Software events of a program (-e page-faults)", { .events = "page-faults" } },
	{ "Hardware events of a program (-e cycles)", { .events = "cycles" } },
	{ "All that runs on a CPU (-c CPU -e cpu-clock)",
	  { .events = "cpu-clock", .target = PMCTL_TARGET_CPUS } },
	{ "Energy (-g ENERGY)", { .group = "ENERGY", .metric = "Energy total" } },
	{ "Flops (-g FLOPS_DP)", { .group = "FLOPS_DP", .metric = "operations" } },
	{ "Memory traffic (-g MEM)", { .group = "MEM", .metric = "Memory data volume" } },
};

/* So short a probe says nothing of coverage, but a part that is missing stays missing. */
static const char *verdict_of(const struct probe_outcome *outcome)
{
	if (!probe_has_value(outcome) || outcome->status == PMCTL_STATUS_PARTIAL)
		return pmctl_status_name(outcome->status);
	return "ok";
}

/* Lets a counter that takes turns have one. */
static void work_briefly(void *data)
{
	(void)data;
	probe_spin(0.02);
}

static void diagnose_counters(struct doctor *doctor)
{
	for (size_t i = 0; i < ARRAY_SIZE(subjects); i++) {
		struct doctor_probe probe = subjects[i].probe;
		struct probe_outcome outcome;

		probe.work = work_briefly;
		probe_run(doctor, &probe, &outcome);
		doctor_say(verdict_of(&outcome), "%s", subjects[i].subject);
		probe_explain(doctor, &outcome);
	}
}

static void work_hard(void *data)
{
	(void)data;
	probe_spin(0.2);
}

static void touch_pages(void *pages)
{
	const size_t page_size = (size_t)sysconf(_SC_PAGESIZE);

	for (size_t i = 0; i < PAGES; i++)
		((char *)pages)[i * page_size] = 1;
}

/* Each turn is three instructions, of which one is a scalar double-precision addition. */
static void run_known_loop(void *data)
{
	uint64_t turns = TURNS;
	double sum = 0;

	(void)data;
#if defined(__x86_64__)
	__asm__ volatile("1: addsd %2, %1; dec %0; jnz 1b"
			 : "+r"(turns), "+&x"(sum)
			 : "x"(1.0)
			 : "cc");
#elif defined(__aarch64__)
	__asm__ volatile("1: fadd %d1, %d1, %d2; subs %0, %0, 1; b.ne 1b"
			 : "+r"(turns), "+&w"(sum)
			 : "w"(1.0)
			 : "cc");
#else
	(void)turns;
	(void)sum;
#endif
}

static void run_check(struct doctor *doctor, const struct known_answer *check)
{
	struct probe_outcome outcome;
	double value;

	probe_run(doctor, &check->probe, &outcome);
	value = outcome.value * check->scale;
	if (outcome.status > PMCTL_STATUS_ESTIMATED) {
		doctor_say("not run", "%s: %s.", check->subject, pmctl_status_name(outcome.status));
		return;
	}
	if (value >= check->least && value <= check->most) {
		doctor_say("passed", "%s: %.0f%s", check->subject, value, check->unit);
	} else if (outcome.status != PMCTL_STATUS_OK) {
		doctor_say("not run", "%s: the value, %.0f%s, is only %s.", check->subject, value,
			   check->unit, pmctl_status_name(outcome.status));
	} else {
		doctor_say("FAILED", "%s: %.0f%s, but it should be %.10g to %.10g.", check->subject,
			   value, check->unit, check->least, check->most);
		if (value == 0)
			doctor_say("",
				   "A counter that opens and stands still is usually emulated.");
	}
}

static void check_page_faults(struct doctor *doctor)
{
	const size_t size = PAGES * (size_t)sysconf(_SC_PAGESIZE);
	void *pages = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	const struct known_answer check = {
		.subject = "Page faults on 2,000 new pages",
		.probe = { .events = "page-faults", .work = touch_pages, .data = pages },
		.least = PAGES,
		/* A sanitizer's shadow memory adds an eighth. */
		.most = PAGES * 1.2,
		.unit = "",
		.scale = 1,
	};

	if (pages == MAP_FAILED) {
		doctor_say("not run", "%s: out of memory.", check.subject);
		return;
	}
	madvise(pages, size, MADV_NOHUGEPAGE);
	run_check(doctor, &check);
	munmap(pages, size);
}

static void check_known_loop(struct doctor *doctor)
{
	static const struct known_answer checks[] = {
		{ .subject = "Instructions in a loop of 30 million",
		  .probe = { .events = "instructions", .work = run_known_loop },
		  .least = 0.99 * TURNS * INSTRUCTIONS_PER_TURN,
		  .most = 1.01 * TURNS * INSTRUCTIONS_PER_TURN,
		  .unit = "",
		  .scale = 1 },
		{ .subject = "Flops in a loop of 10 million",
		  .probe = { .group = "FLOPS_DP", .metric = "operations", .work = run_known_loop },
		  .least = 0.98 * TURNS,
		  .most = 1.02 * TURNS,
		  .unit = "",
		  .scale = 1e9 },
	};

	for (size_t i = 0; i < ARRAY_SIZE(checks); i++) {
		if (HAS_KNOWN_LOOP)
			run_check(doctor, &checks[i]);
		else
			doctor_say("not run", "%s: not written for this processor.",
				   checks[i].subject);
	}
}

/* There is no known answer for power, but a wrong unit shows. */
static void check_power(struct doctor *doctor)
{
	const struct known_answer check = {
		.subject = "Plausible power with one busy core",
		.probe = { .group = "ENERGY", .metric = "Power total", .work = work_hard },
		.least = WATTS_MIN,
		.most = WATTS_MAX,
		.unit = " W",
		.scale = 1,
	};

	run_check(doctor, &check);
}

static void check_known_answers(struct doctor *doctor)
{
	check_page_faults(doctor);
	check_known_loop(doctor);
	check_power(doctor);
}

static void print_machine(const struct pmctl_topology *topology)
{
	struct utsname system;
	uint32_t online = 0, allowed = 0;

	for (uint32_t i = 0; i < topology->cpu_count; i++) {
		online += topology->cpus[i]->online;
		allowed += topology->cpus[i]->allowed;
	}
	uname(&system);
	puts("Machine");
	doctor_say("processor", "%s", topology->processor);
	doctor_say("CPUs", "%u online, %u allowed", online, allowed);
	doctor_say("kernel", "%s %s", system.release, system.machine);
	doctor_say("pmctl", "%s, with the %s backend", pmctl_version(),
		   topology->sysfs ? "perf" : "module");
}

static int doctor_run(struct pmctl *ctx, int argc, char **argv)
{
	struct doctor doctor = { .ctx = ctx, .explained = " " };
	struct pmctl_topology *topology;
	int status;

	if (!cli_takes_nothing(&doctor_command, argc, argv, &status))
		return status;
	/* The probes run here, so a copy of another machine must not choose their CPUs. */
	unsetenv("HWLOC_FSROOT");
	if (pmctl_topology_read(ctx, &topology))
		return cli_fail_library(ctx);
	doctor.topology = topology;
	print_machine(topology);
	puts("\nSet-up");
	setup_diagnose(&doctor);
	puts("\nWhat you can measure");
	/* If that is refused, the probes still measure this CPU's domains. */
	probe_pin(&doctor, sched_getcpu());
	diagnose_counters(&doctor);
	puts("\nKnown-answer checks");
	check_known_answers(&doctor);
	idle_check_run(&doctor);
	pmctl_topology_free(topology);
	return 0;
}

const struct command doctor_command = {
	.name = "doctor",
	.summary = "Say what can be measured here, and how to get the rest",
	.help = "Usage: pmctl doctor\n"
		"Say what can be measured here and, for what cannot, the cause and the fix. Then\n"
		"check the counters against work whose answer is known, for about a second.\n"
		"The exit status is 0 whatever it finds.\n"
		"\n"
		"Options:\n"
		"  -h, --help            show this help\n",
	.run = doctor_run,
};
