/* SPDX-License-Identifier: MIT */
/*
 * Why a value is missing or needs care. The codes are stable: they stand in the
 * note column and in stored results. Add new ones at the end: a marker library that
 * was linked into a program earlier writes its own bit numbers into the ledger.
 */
#ifndef PMCTL_COUNTER_NOTE_H
#define PMCTL_COUNTER_NOTE_H

#include <stdint.h>

/* clang-format off */
#define NOTES(X) \
	X(NO_PMU, "no-pmu", \
	  "The kernel offers no hardware counters here. In a virtual machine, enable the " \
	  "virtual PMU or run on the host.") \
	X(NO_ENERGY, "no-energy-counter", \
	  "This machine offers no such energy counter. Intel and AMD need bare metal and the " \
	  "kernel's rapl driver (modprobe rapl); 'pmctl doctor' says more.") \
	X(NO_EVENT, "no-event", \
	  "This CPU or kernel cannot count the event; 'pmctl list events' shows what it can.") \
	X(NO_GPU, "no-gpu", \
	  "GPU energy needs an NVIDIA GPU, Volta or later, access to it, and its driver's " \
	  "libnvidia-ml.so.1.") \
	X(OTHER_CPU, "other-cpu", \
	  "The event is for a CPU that was chosen by name, so it was not tried here.") \
	X(DISABLED, "component-disabled", \
	  "A component is switched off: see PMCTL_DISABLE_COMPONENTS.") \
	X(PARANOID, "paranoid", \
	  "kernel.perf_event_paranoid forbids this. Ask the administrator to load the pmctl " \
	  "module and add you to the group pmctl, or to lower it (2 allows a program's own " \
	  "counters, 0 everything).") \
	X(NOT_IN_GROUP, "device-denied", \
	  "The pmctl module is loaded, but you may not open /dev/pmctl. The administrator can " \
	  "allow it with 'usermod -aG pmctl USER'; then log in again.") \
	X(POLICY, "module-policy", \
	  "The pmctl module refuses this PMU, CPU or configuration without CAP_PERFMON.") \
	X(ROOT_ONLY, "root-only", \
	  "Only root may read this powercap file. Load the pmctl module and the rapl driver, " \
	  "and join the group pmctl.") \
	X(OUTSIDE_CPUSET, "outside-cpuset", \
	  "No CPU of this domain is in the job's cpuset.") \
	X(NO_SLOT, "no-free-counter", \
	  "No hardware counter was free. 'pmctl who' shows who holds them; or measure fewer " \
	  "events at once.") \
	X(LIMIT, "resource-limit", \
	  "A limit on open files, memory or the module's quotas was reached; see 'ulimit -n' " \
	  "and 'pmctl who'.") \
	X(OFFLINE, "cpu-offline", \
	  "The CPU was offline.") \
	X(GAP, "gap", \
	  "For part of the time no counter was working: its CPU went offline, or another user " \
	  "took it ('pmctl who').") \
	X(WRAP, "missed-wrap", \
	  "The counter was not read for longer than it may take to wrap, so the value may be " \
	  "too small.") \
	X(READ_FAILED, "read-failed", \
	  "The counter could not be read.") \
	X(BACKWARDS, "went-backwards", \
	  "The counter went backwards; that span is left out.") \
	X(MULTIPLEXED, "time-sliced", \
	  "The event shared a hardware counter and is scaled up from the time it had one. " \
	  "Measure fewer events or groups at once for exact counts.") \
	X(NEVER_RAN, "never-active", \
	  "The event never had its turn. Run for longer, or shorten the slices with -T.") \
	X(THREAD_VIEW, "thread-view", \
	  "Without the module a CMG is seen only while one of the program's threads runs on " \
	  "it; time asleep is extrapolated. The pmctl module counts all of it.") \
	X(NOT_VISITED, "not-visited", \
	  "No thread of the program ran there, and without the module nothing else can be " \
	  "seen.") \
	X(MOVED, "thread-moved", \
	  "A thread moved to another domain inside the region. Pin the threads (-C, or " \
	  "OMP_PROC_BIND=true).") \
	X(WHOLE_DOMAIN, "whole-domain", \
	  "Without the module a shared value is the whole CMG or package: do not add it " \
	  "across ranks. 'pmctl report' merges them.") \
	X(NEIGHBOURS, "neighbours", \
	  "A shared counter covers its whole CMG or socket, neighbours included: some of its " \
	  "CPUs are outside this job.") \
	X(IDLE_LEFT_OUT, "idle-left-out", \
	  "Core energy covers only the time that the program's threads ran; counting idle " \
	  "cores needs the pmctl module.") \
	X(PROGRAM_ONLY, "program-only", \
	  "Each CPU shows only the program's own threads; counting all that runs there needs " \
	  "the pmctl module.") \
	X(USER_ONLY, "user-mode-only", \
	  "Only user mode was counted, because kernel.perf_event_paranoid allows no more.") \
	X(NO_TOFU, "no-tofu-pcie", \
	  "A64FX energy leaves out Tofu and PCIe, so it is less than the node's.") \
	X(SRUN, "under-srun", \
	  "srun starts the work outside pmctl's descendants. Use 'srun pmctl stat ...'.") \
	X(SET_ID, "set-id", \
	  "The program is set-id or unreadable, and the kernel lets no counter follow such a " \
	  "one. Count its CPUs with -C instead.") \
	X(SOME_THREADS, "some-threads", \
	  "Only some of the busy threads entered the region, and thread events cover only " \
	  "those. Put the markers inside the parallel region.") \
	X(OPEN_REGION, "open-region", \
	  "The region was still open when its thread or the program ended.") \
	X(SHORT_REGION, "short-region", \
	  "On average the region lasts less than ten times what its markers cost, so they " \
	  "weigh in its values. Put them around more work.") \
	X(MISSED_SPAN, "missed-span", \
	  "Some calls of the region were not counted: the program closed the markers' " \
	  "descriptors, or a counter or a quota was unavailable.") \
	X(PART_RESET, "reset-out-of-step", \
	  "A shared value is cleared when the last of its threads resets the region. Let every " \
	  "thread reset it, with a barrier before the next begin.") \
	X(SAMPLED, "sampled", \
	  "A GPU's energy is read every 10 ms, and not at the region's very begin and end.") \
	X(MISSING_PART, "missing-part", \
	  "A part of the sum could not be counted.") \
	X(MISSING_RANK, "missing-rank", \
	  "The files of some ranks were not given, so the totals leave them out.") \
	X(OVERLAP, "overlapping-views", \
	  "Several ranks counted one whole domain. This is the largest count; the truth lies " \
	  "between it and their sum (max). With the pmctl module it is exact.") \
	X(CUT_OFF, "cut-off", \
	  "The file ends before the run did; this is the sum of its intervals.") \
	X(SOME_RUNS, "some-runs", \
	  "Only some of the runs have this value, and the mean is over those.") \
	X(ONE_RUN, "one-run", \
	  "A spread needs at least two runs.") \
	X(ONE_SIDE, "nothing-to-compare", \
	  "Only one of the two compared results has this region, group or name.") \
	X(BAD_FORMULA, "bad-formula", \
	  "The metric's formula has an error; correct its group file.") \
	X(NO_CONSTANT, "unknown-constant", \
	  "The formula needs the nominal clock, the SVE length or another fact that this " \
	  "machine does not state. Put the number in your own copy of the group.") \
	X(DIVIDE, "undefined-formula", \
	  "The formula has no value for these counts, as in a division by zero.") \
	X(TAKING_TURNS, "ranks-take-turns", \
	  "The ranks were inside at different times. The job's time is the longest rank's, so " \
	  "its rates are too high; those of each CMG or package are right.")
/* clang-format on */

enum note_id {
#define NOTE_ENUM(name, code, text) NOTE_##name,
	NOTES(NOTE_ENUM)
#undef NOTE_ENUM
	NOTE_COUNT
};

/* One bit for each note. The markers' shared memory has room for the first 64 only. */
typedef unsigned __int128 note_set;

#define NOTE_SET_BITS 128
#define NOTE_BIT(id) ((note_set)1 << (id))

/* The set that holds one note, as in NOTE(GAP). */
#define NOTE(name) NOTE_BIT(NOTE_##name)

_Static_assert(NOTE_COUNT <= NOTE_SET_BITS, "a note_set has no room for another note");

/* The lowest bit of a set that is not empty. */
static inline uint32_t note_first(note_set notes)
{
	if ((uint64_t)notes)
		return (uint32_t)__builtin_ctzll((uint64_t)notes);
	return 64 + (uint32_t)__builtin_ctzll((uint64_t)(notes >> 64));
}

#endif
