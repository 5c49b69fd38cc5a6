// SPDX-License-Identifier: MIT
/* A code is stable, since results hold it. A text names the cause, and a remedy if there is one. */
#include "lib/base/notes.h"

#include <pmctl/pmctl.h>
#include <string.h>

static const struct {
	const char *code;
	const char *text;
} notes[NOTE_COUNT] = {
	/* clang-format off */
	[NOTE_NO_PMU] = { "no-pmu",
		"The kernel offers no hardware counters here. In a virtual machine, enable the "
		"virtual PMU or run on the host." },
	[NOTE_NO_ENERGY] = { "no-energy-counter",
		"This machine offers no such energy counter; a virtual machine rarely has any. "
		"'pmctl doctor' says what is missing." },
	[NOTE_NO_EVENT] = { "no-event",
		"This CPU or kernel cannot count the event; 'pmctl list events' shows what it "
		"can." },
	[NOTE_NO_GPU] = { "no-gpu",
		"GPU energy needs a GPU that this job may use, and its library: "
		"libnvidia-ml.so.1 (Volta or later) or librocm_smi64.so." },
	[NOTE_OTHER_CPU] = { "other-cpu",
		"The event is for a CPU that was chosen by name, so it was not tried here." },
	[NOTE_DISABLED] = { "component-disabled",
		"A component is switched off: see PMCTL_DISABLE_COMPONENTS." },
	[NOTE_PARANOID] = { "paranoid",
		"kernel.perf_event_paranoid forbids this. Ask the administrator to load the "
		"pmctl module and add you to the group pmctl, or to lower it (2 allows a "
		"program's own counters, 0 everything)." },
	[NOTE_NOT_IN_GROUP] = { "device-denied",
		"The pmctl module is loaded, but you may not open /dev/pmctl. The administrator "
		"can allow it with 'usermod -aG pmctl USER'; then log in again." },
	[NOTE_POLICY] = { "module-policy",
		"The pmctl module refuses this PMU, CPU or configuration without CAP_PERFMON." },
	[NOTE_ROOT_ONLY] = { "root-only",
		"Only root may read this powercap file. Load the pmctl module and the rapl "
		"driver, and join the group pmctl." },
	[NOTE_OUTSIDE_CPUSET] = { "outside-cpuset",
		"No CPU of this domain is in the job's cpuset." },
	[NOTE_NO_SLOT] = { "no-free-counter",
		"No hardware counter was free. 'pmctl who' shows who holds them; or measure "
		"fewer events at once." },
	[NOTE_LIMIT] = { "resource-limit",
		"A limit on open files, memory or the module's quotas was reached; see 'ulimit "
		"-n' and 'pmctl who'." },
	[NOTE_OFFLINE] = { "cpu-offline",
		"The CPU was offline." },
	[NOTE_GAP] = { "gap",
		"For part of the time no counter was working: its CPU went offline, or another "
		"user took it ('pmctl who')." },
	[NOTE_WRAP] = { "missed-wrap",
		"The counter was not read for longer than it may take to wrap, so the value may "
		"be too small." },
	[NOTE_READ_FAILED] = { "read-failed",
		"The counter could not be read." },
	[NOTE_BACKWARDS] = { "went-backwards",
		"The counter went backwards; that span is left out." },
	[NOTE_MULTIPLEXED] = { "time-sliced",
		"The event shared a hardware counter and is scaled up from the time it had one. "
		"Measure fewer events or groups at once for exact counts." },
	[NOTE_NEVER_RAN] = { "never-active",
		"The event never had its turn. Run for longer, or shorten the slices with -T." },
	[NOTE_THREAD_VIEW] = { "thread-view",
		"Without the module a CMG is seen only while one of the program's threads runs "
		"on it; time asleep is extrapolated. The pmctl module counts all of it." },
	[NOTE_NOT_VISITED] = { "not-visited",
		"No thread of the program ran there, and without the module nothing else can be "
		"seen." },
	[NOTE_MOVED] = { "thread-moved",
		"A thread moved to another domain inside the region. Pin the threads (-C, or "
		"OMP_PROC_BIND=true)." },
	[NOTE_WHOLE_DOMAIN] = { "whole-domain",
		"Without the module a shared value is the whole CMG or package: do not add it "
		"across ranks. 'pmctl report' merges them." },
	[NOTE_NEIGHBOURS] = { "neighbours",
		"A shared counter covers its whole CMG or socket, neighbours included: some of "
		"its CPUs are outside this job." },
	[NOTE_IDLE_LEFT_OUT] = { "idle-left-out",
		"Core energy covers only the time that the program's threads ran; counting idle "
		"cores needs the pmctl module, and a whole run or --marker=process." },
	[NOTE_PROGRAM_ONLY] = { "program-only",
		"Each CPU shows only the program's own threads; counting all that runs there "
		"needs the pmctl module." },
	[NOTE_USER_ONLY] = { "user-mode-only",
		"Only user mode was counted, because kernel.perf_event_paranoid allows no more." },
	[NOTE_NO_TOFU] = { "no-tofu-pcie",
		"A64FX energy leaves out Tofu and PCIe, so it is less than the node's." },
	[NOTE_SRUN] = { "under-srun",
		"srun starts the work outside pmctl's descendants. Use 'srun pmctl stat ...'." },
	[NOTE_SET_ID] = { "set-id",
		"The program, or one that it started, is set-id or unreadable, and the kernel "
		"lets no counter follow such a one. Count its CPUs with -C instead." },
	[NOTE_SOME_THREADS] = { "some-threads",
		"Only some of the busy threads entered the region, and thread events cover only "
		"those. Put the markers inside the parallel region, or use --marker=process." },
	[NOTE_OPEN_REGION] = { "open-region",
		"The region was still open when its thread or the program ended." },
	[NOTE_SHORT_REGION] = { "short-region",
		"On average the region lasts less than ten times what its markers cost, so they "
		"weigh in its values. Put them around more work." },
	[NOTE_MISSED_SPAN] = { "missed-span",
		"Some calls of the region were not counted: the program closed the markers' "
		"descriptors or switched its counters off (prctl), or a counter or a quota was "
		"unavailable." },
	[NOTE_PART_RESET] = { "reset-out-of-step",
		"A shared value is cleared when the last of its threads resets the region. Let "
		"every thread reset it, with a barrier before the next begin." },
	[NOTE_SAMPLED] = { "sampled",
		"A GPU or node sensor is read every 10 ms, and not at the region's very begin and "
		"end." },
	[NOTE_MISSING_PART] = { "missing-part",
		"A part of the sum could not be counted." },
	[NOTE_MISSING_RANK] = { "missing-rank",
		"The files of some ranks were not given, so the totals leave them out." },
	[NOTE_OVERLAP] = { "overlapping-views",
		"Several ranks counted one whole domain. This is the largest count; the truth "
		"lies between it and their sum (max). With the pmctl module it is exact." },
	[NOTE_CUT_OFF] = { "cut-off",
		"The file ends before the run did; this is the sum of its intervals." },
	[NOTE_SOME_RUNS] = { "some-runs",
		"Only some of the runs have this value, and the mean is over those." },
	[NOTE_ONE_RUN] = { "one-run",
		"A spread needs at least two runs." },
	[NOTE_ONE_SIDE] = { "nothing-to-compare",
		"Only one of the two compared results has this region, group or name." },
	[NOTE_BAD_FORMULA] = { "bad-formula",
		"The metric's formula has an error; correct its group file." },
	[NOTE_NO_CONSTANT] = { "unknown-constant",
		"The formula needs the nominal clock, the SVE length or another fact that this "
		"machine does not state. Put the number in your own copy of the group." },
	[NOTE_DIVIDE] = { "undefined-formula",
		"The formula has no value for these counts, as in a division by zero." },
	[NOTE_TAKING_TURNS] = { "ranks-take-turns",
		"Ranks or hosts were inside at different times. The job's time is the least that "
		"their files prove, so its rates may be too high; those of each CMG or package are "
		"right." },
	[NOTE_UNPROVEN] = { "unproven",
		"pmctl did not check all that this value needs in order to be right. That is a "
		"fault in pmctl: please report it." },
	[NOTE_DEAD] = { "dead-counter",
		"The energy counter did not move in a second or more, so it does not work here. "
		"Virtual machines and some RAPL domains are like that; 'pmctl doctor' says more." },
	[NOTE_UNFINISHED] = { "unfinished",
		"The result was saved before the measurement had ended, and holds what was "
		"counted until then." },
	[NOTE_ELSEWHERE] = { "work-elsewhere",
		"The program also ran on CPUs that were not measured; a message says for how "
		"long. Give pmctl all the CPUs that it uses, with -C or in its own affinity "
		"mask." },
	[NOTE_UNWATCHED] = { "work-unseen",
		"Nothing could show whether the program stayed on the measured CPUs. That takes "
		"the pmctl module or kernel.perf_event_paranoid 2; or measure all CPUs, or count "
		"CPUs with -c." },
	[NOTE_THREADS_MISSED] = { "threads-missed",
		"The process started threads faster than counters could be attached to them, so "
		"some may be left out. Attach at a quieter moment, or start it under pmctl." },
	[NOTE_STILL_RUNNING] = { "still-running",
		"A process of the program was still running when the result was taken. Let the "
		"program wait for its children." },
	[NOTE_MARKER_REFUSED] = { "marker-refused",
		"Some marker calls were refused, so their work is left out; a message says why." },
	[NOTE_SPLIT_BY_TIME] = { "split-by-time",
		"Ranks that share a domain split its counts by the time that each was inside. The "
		"view is all that the domain counted. The pmctl module splits CPU, uncore and RAPL "
		"counters exactly, except with --marker=process." },
	[NOTE_SHORT_SPAN] = { "sensor-period",
		"The span is short beside the period at which the sensor updates, so the value "
		"may be far off, or 0. Measure for longer." },
	[NOTE_INTEGRATED] = { "integrated-power",
		"The sensor reports power, not energy. This is the sum of its samples over time, "
		"and misses what happens between them." },
	[NOTE_NO_SENSOR] = { "no-node-sensor",
		"This machine has no sensor of the node's energy that you may read: neither "
		"Cray's pm_counters nor a power meter in hwmon (modprobe acpi_power_meter or "
		"amd_hsmp)." },
	[NOTE_SOCKETS_ONLY] = { "sockets-only",
		"The sensors cover the sockets or modules, not the whole node: fans, disks, "
		"network and power supplies are left out." },
	[NOTE_GPU_ORDER] = { "gpu-order",
		"CUDA_VISIBLE_DEVICES holds indices, and the GPUs differ, so CUDA may number "
		"them otherwise. Set CUDA_DEVICE_ORDER=PCI_BUS_ID, or name them by UUID." },
	[NOTE_NO_CUPTI] = { "no-cupti",
		"GPU counters need an NVIDIA GPU, Turing or later, its driver, and "
		"libcupti.so.13 on the library path; 'pmctl list components cuda' says what is "
		"missing." },
	[NOTE_GPU_DENIED] = { "gpu-counters-denied",
		"NVIDIA's driver keeps the GPU's counters for administrators. Load it with "
		"NVreg_RestrictProfilingToAdminUsers=0, or run with CAP_PERFMON." },
	[NOTE_GPU_BUSY] = { "gpu-counters-busy",
		"Another profiler, such as DCGM, Nsight or another rank, holds the GPU's "
		"counters." },
	[NOTE_GPU_PASSES] = { "several-passes",
		"The GPU cannot count this metric in one pass with those before it. Measure it "
		"in a run of its own." },
	[NOTE_HELPER_DIED] = { "cupti-crashed",
		"The helper process that runs CUPTI crashed or hung; what it had not yet "
		"reported is lost." },
	[NOTE_ATTACH_DENIED] = { "attach-denied",
		"Running processes are counted through perf, also where the module is loaded. That "
		"takes kernel.perf_event_paranoid 2 or less for your own processes, and 0 or "
		"CAP_PERFMON for a cgroup." },
	[NOTE_UNSAMPLED] = { "not-sampled",
		"For part of the time nobody read the power sensor, as when pmctl is stopped or "
		"pmctl_session_poll() is not called; that part is left out." },
	[NOTE_NOT_A_COUNT] = { "not-a-count",
		"This GPU metric is a rate, ratio or extreme, and cannot be added up over time. "
		"Count a .sum or .avg metric, and divide in a group's formula." },
	[NOTE_SAMPLES_LOST] = { "samples-lost",
		"The GPU's buffer of samples overflowed, or CUPTI could not decode it; what was "
		"lost is left out." },
	[NOTE_NO_HBM] = { "no-hbm",
		"This counts DDR memory only. Traffic to this CPU's HBM is in the group HBM." },
	[NOTE_APPROXIMATE] = { "approximate",
		"The vendor describes these counts as approximate, and only for one NUMA node a "
		"package (NPS1)." },
	[NOTE_TIME_UNKNOWN] = { "time-unknown",
		"The ranks of a host shared no table, so nobody knows how long any of them was "
		"inside, and the time is a lower bound. Give them one job key and one /dev/shm." },
	[NOTE_STEPS_OVERLAP] = { "steps-overlap",
		"Some steps ran at the same time, so their sum counts that time twice, and any "
		"shared counter that both watched." },
	[NOTE_NOISE] = { "within-noise",
		"The change is within the noise of the repeated runs: its 95% interval holds 0." },
	/* clang-format on */
};

const char *note_code(enum note_id id)
{
	return notes[id].code;
}

const char *note_text(enum note_id id)
{
	return notes[id].text;
}

enum note_id note_from_code(const char *code)
{
	for (enum note_id id = 0; id < NOTE_COUNT; id++)
		if (notes[id].code && !strcmp(notes[id].code, code))
			return id;
	return NOTE_COUNT;
}

const char *pmctl_note_text(const char *code)
{
	const enum note_id id = note_from_code(code);

	return id < NOTE_COUNT ? note_text(id) : NULL;
}
