/* SPDX-License-Identifier: MIT */
/*
 * libpmctl: count joules, bytes and flops.
 *
 * Errors: a function that can fail returns a negative errno, and pmctl_error()
 * then explains it. An event that cannot be counted is not an error: its values
 * carry a status. The library never prints and never exits.
 *
 * Threads: there is no global state. One thread at a time may use a context and
 * whatever was made from it, all of which must be freed before the context. Only a
 * PMCTL_TARGET_REGIONS session runs a thread of its own.
 *
 * Structs that the library hands out are read-only and may gain trailing
 * members, so never allocate or copy one. Destructors accept NULL.
 */
#ifndef PMCTL_PMCTL_H
#define PMCTL_PMCTL_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <stdio.h>

#ifdef __cplusplus
extern "C" {
#endif

/* What one value covers. One instance of a scope, such as CMG 2, is a domain. */
enum pmctl_scope {
	PMCTL_SCOPE_THREAD,
	PMCTL_SCOPE_CPU,
	PMCTL_SCOPE_CORE,
	PMCTL_SCOPE_CMG,
	PMCTL_SCOPE_L3,
	PMCTL_SCOPE_DIE,
	PMCTL_SCOPE_PACKAGE,
	PMCTL_SCOPE_SYSTEM,
	PMCTL_SCOPE_DEVICE,
	PMCTL_SCOPE_TOTAL, /* all measured domains together */
};

/* How far to trust a value, best first. From UNDEFINED on there is no value. */
enum pmctl_status {
	PMCTL_STATUS_OK,
	PMCTL_STATUS_SCALED,
	PMCTL_STATUS_ESTIMATED,
	PMCTL_STATUS_PARTIAL,
	PMCTL_STATUS_UNDEFINED,
	PMCTL_STATUS_NOT_COUNTED,
	PMCTL_STATUS_BUSY,
	PMCTL_STATUS_DENIED,
	PMCTL_STATUS_UNSUPPORTED,
};

const char *pmctl_version(void);
const char *pmctl_scope_name(enum pmctl_scope scope);
const char *pmctl_status_name(enum pmctl_status status);

/* The cause behind one code of a row's note, with its fix; NULL if unknown. */
const char *pmctl_note_text(const char *code);

/* ---- Context ---- */

struct pmctl;

enum pmctl_backend {
	PMCTL_BACKEND_AUTO,
	PMCTL_BACKEND_MODULE,
	PMCTL_BACKEND_PERF,
};

/* Touches no hardware. Fails only for lack of memory, and then sets *ctx to NULL. */
int pmctl_open(struct pmctl **ctx);
void pmctl_close(struct pmctl *ctx);

/* The message of the last failure, valid until the next call on this context. */
const char *pmctl_error(const struct pmctl *ctx);

/* Call before anything else. Asking for a module that cannot be used fails. */
int pmctl_set_backend(struct pmctl *ctx, enum pmctl_backend backend);

/* ---- Topology ---- */

/* One present CPU. An id is -1 if it is unknown, as all are while the CPU is offline. */
struct pmctl_cpu {
	int32_t id; /* the OS number */
	bool online;
	bool allowed; /* in the caller's cpuset, whatever its affinity */
	bool assistant; /* an A64FX core that is kept for the OS */
	int32_t core, cmg, l3, die, package; /* the ids that results use */
	int32_t node;
	int32_t firmware_core, firmware_cluster, firmware_package; /* as the kernel shows them */
};

/* One online NUMA node, which need not have CPUs. */
struct pmctl_node {
	int32_t id;
	int64_t memory; /* bytes; -1 if unknown */
	const uint8_t *distances; /* to each of the topology's nodes in turn; NULL if unknown */
};

/* One kind of cache. A number is -1 if it is unknown. */
struct pmctl_cache {
	int32_t level;
	const char *type; /* "data", "instruction" or "unified" */
	int64_t size; /* bytes in one instance */
	int32_t line_size;
	int32_t ways;
	int32_t instances;
	bool built_in; /* from pmctl's own table, because the machine does not say */
};

/* The machine at one moment, the same for every caller but for `allowed`. Arrays ascend. */
struct pmctl_topology {
	const char *processor;
	const char *sysfs; /* the directory that it was read from; NULL if it is the module's */
	uint32_t generation; /* the module's, which changes when a CPU comes or goes; else 0 */
	uint32_t cpu_count, node_count, cache_count;
	const struct pmctl_cpu *const *cpus;
	const struct pmctl_node *const *nodes;
	const struct pmctl_cache *const *caches;
};

/* Without the module, HWLOC_FSROOT may name a copy of sysfs to read. Sessions never follow it. */
int pmctl_topology_read(struct pmctl *ctx, struct pmctl_topology **topology);
void pmctl_topology_free(struct pmctl_topology *topology);

/*
 * cpu has come online or gone offline; it is -1 in the first call, and after changes were
 * missed. topology is the machine now, and dies on return. A nonzero return ends the watch
 * and becomes its result.
 */
typedef int (*pmctl_topology_fn)(const struct pmctl_topology *topology, int32_t cpu, bool online,
				 void *data);

/* Calls visit at once, and again after each change. Needs the module, but no access to it. */
int pmctl_topology_watch(struct pmctl *ctx, pmctl_topology_fn visit, void *data);

/*
 * Expands a CPU expression ("0-3,8", "S1:0-5", "E:N:4:1:2") to OS CPU numbers in
 * thread order. Returns how many there are; the caller frees *cpus with free().
 */
int pmctl_parse_cpus(struct pmctl *ctx, const char *expression, int32_t **cpus);

/* ---- Module ---- */

/* One counter that a process holds through the module. */
struct pmctl_holding {
	int64_t uid; /* -1 if the caller's namespace cannot see it */
	int32_t pid; /* likewise */
	const char *command;
	const char *pmu;
	uint64_t config[3];
	const char *event; /* its name; empty if pmctl knows none */
	enum pmctl_scope scope;
	int32_t id; /* of the domain, as in results; -1 if the counter follows a thread */
	int32_t cpu; /* where it lives now, or -1 */
	enum pmctl_status status; /* ok, busy or not-counted */
};

/*
 * These need the module, but no access to it: without it they fail with -ENOENT. A nonzero
 * return of visit stops the walk and becomes its result. What it is given dies on return.
 */
typedef int (*pmctl_holding_fn)(const struct pmctl_holding *holding, void *data);
typedef int (*pmctl_pmu_fn)(const char *name, bool allowed, void *data);

/* The caller's own holdings; everyone's if it has CAP_PERFMON. */
int pmctl_list_holdings(struct pmctl *ctx, pmctl_holding_fn visit, void *data);

/* The kernel's PMUs, and whether each is on the module's allow-list. */
int pmctl_list_pmus(struct pmctl *ctx, pmctl_pmu_fn visit, void *data);

/* ---- Components and events ---- */

/*
 * Events come from components: cpu, uncore, energy, software, pfm, node, nvml, rocm and cuda. Each
 * is initialised on first need, and never once it is switched off. Names are separated by commas,
 * and calls add up. The first call adds to PMCTL_DISABLE_COMPONENTS; the second switches off all
 * that it does not name.
 */
int pmctl_disable_components(struct pmctl *ctx, const char *names);
int pmctl_select_components(struct pmctl *ctx, const char *names);

/* What the variable and pmctl_disable_components() have switched off; empty if nothing. */
const char *pmctl_disabled_components(struct pmctl *ctx);

/*
 * Lists and checks events and groups for another CPU model, such as "a64fx"; nothing can
 * be counted then. Call it before the context first meets an event or a group.
 */
int pmctl_set_cpu(struct pmctl *ctx, const char *model);

/* Likewise, lists the cuda component's events for a chip, such as "GH100", with no GPU. */
int pmctl_set_gpu(struct pmctl *ctx, const char *chip);

/* Strings are never NULL; absent ones are empty. */
struct pmctl_component_info {
	const char *name;
	const char *description;
	/* "available", "unavailable", "disabled" or, for another CPU, "unknown" */
	const char *state;
	const char *detail; /* what it found, or what is missing */
};

struct pmctl_event_info {
	const char *name;
	const char *aliases; /* other names, separated by spaces */
	const char *component;
	const char *description;
	const char *unit;
	enum pmctl_scope scope;
	enum pmctl_status status; /* of opening it now, as this user */
	const char *note; /* note codes, separated by spaces */
};

/* A nonzero return stops the walk and becomes its result. The argument dies on return. */
typedef int (*pmctl_component_fn)(const struct pmctl_component_info *component, void *data);
typedef int (*pmctl_event_fn)(const struct pmctl_event_info *event, void *data);

/*
 * A pattern is, in any letter case, a part of names or descriptions, or a shell wildcard; NULL
 * selects all.
 * The events of pfm are walked only if it is selected, or nothing else matches the pattern.
 */
int pmctl_list_components(struct pmctl *ctx, const char *pattern, pmctl_component_fn visit,
			  void *data);
int pmctl_list_events(struct pmctl *ctx, const char *pattern, pmctl_event_fn visit, void *data);

/* ---- Groups ---- */

struct pmctl_group_event {
	const char *label; /* its name in formulas */
	const char *name;
	const char *error; /* why the event is unknown on this CPU, else empty */
	enum pmctl_status status; /* of opening it now; "not-counted" if it was not tried */
};

struct pmctl_group_metric {
	const char *name;
	const char *unit;
	const char *formula; /* the very text that is evaluated */
	const char *error; /* "FILE:LINE:COLUMN: ..." if it cannot be, else empty */
};

/* Strings are never NULL; absent ones are empty. */
struct pmctl_group_info {
	const char *name;
	const char *origin; /* the file; a built-in group's starts with "built-in:" */
	const char *summary;
	const char *description; /* may have many lines */
	const char *error; /* why the group cannot be used at all, else empty */
	bool fits; /* its events can all be counted at once; if not, they are time-sliced */
	const struct pmctl_group_event *const *events; /* NULL-terminated */
	const struct pmctl_group_metric *const *metrics; /* NULL-terminated */
};

/* A nonzero return stops the walk and becomes its result. The group dies on return. */
typedef int (*pmctl_group_fn)(const struct pmctl_group_info *group, void *data);

/*
 * Walks this CPU's groups in the order of their names; NULL selects all. A pattern is, in
 * any letter case, a group's whole name, else a part of names or summaries, or a shell wildcard.
 * One that holds a slash or ends in ".txt" is a file. Fails with -ENOENT if nothing matches.
 */
int pmctl_list_groups(struct pmctl *ctx, const char *pattern, pmctl_group_fn visit, void *data);

/* ---- Results ---- */

struct pmctl_result;

enum pmctl_row_kind {
	PMCTL_ROW_EVENT,
	PMCTL_ROW_METRIC,
	PMCTL_ROW_INFO,
};

const char *pmctl_row_kind_name(enum pmctl_row_kind kind);

/* What a row says about its event or metric. Later releases may add more. */
enum pmctl_statistic {
	PMCTL_STAT_VALUE,
	PMCTL_STAT_VIEW, /* with whole domains in place of this rank's shares */
	PMCTL_STAT_RAW, /* before scaling */
	PMCTL_STAT_MIN, /* over ranks or runs, or a bound of an estimate */
	PMCTL_STAT_MEAN,
	PMCTL_STAT_MAX,
	PMCTL_STAT_STDDEV,
	PMCTL_STAT_BASELINE,
	PMCTL_STAT_CHANGE, /* the value minus the baseline's */
	PMCTL_STAT_MIN_RANK, /* the lowest rank that has the min */
	PMCTL_STAT_MAX_RANK,
	PMCTL_STAT_IMBALANCE, /* max / mean over the ranks */
	PMCTL_STAT_CHANGE_LOW, /* the 95% interval of the change, if both sides were repeated */
	PMCTL_STAT_CHANGE_HIGH,
};

/* How a value depends on the time that was measured. */
enum pmctl_quantity {
	PMCTL_QUANTITY_AMOUNT, /* grows with it: events, joules, bytes, calls */
	PMCTL_QUANTITY_RATE, /* an amount per second */
	PMCTL_QUANTITY_RATIO, /* anything else, such as a percentage or a clock */
	PMCTL_QUANTITY_RUNTIME, /* a metric that only repeats the "time" row */
};

/* One value: a line of the CSV output. Strings are never NULL; absent ones are empty. */
struct pmctl_row {
	const char *host;
	int32_t rank; /* -1 if none */
	double time_s; /* end of a timeline interval, else NaN */
	const char *region;
	const char *group;
	enum pmctl_row_kind kind;
	const char *name;
	enum pmctl_scope scope;
	int32_t id; /* of the domain; -1 for a total */
	const char *stat; /* empty for the value itself, else "view", "raw", "min", ... */
	double value; /* NaN if there is none, or it is not a number */
	const char *text; /* the value in full precision, the same in every locale */
	const char *unit;
	enum pmctl_status status;
	double coverage; /* the part of the time that was counted, 0 to 1; NaN if none */
	const char *note; /* note codes, separated by spaces */

	/* Since 1.1. */
	enum pmctl_statistic statistic; /* stat, as a number */
	enum pmctl_quantity quantity;
	const char *event; /* the EVENT of a "mode:EVENT" row */
	int32_t cpu; /* of a thread that stayed on one CPU; else -1 */
	bool part; /* another metric of the same unit reads all of this one's events, and more */
	double wall_time_s; /* time_s as seconds since 1970; NaN if either is unknown */
};

/* A nonzero return stops the walk and becomes its result. The row dies on return. */
typedef int (*pmctl_row_fn)(const struct pmctl_row *row, void *data);

int pmctl_result_rows(const struct pmctl_result *result, pmctl_row_fn visit, void *data);
void pmctl_result_free(struct pmctl_result *result);

/*
 * Adds one more run of the same measurement to *runs, which starts as NULL. Consumes run. Fails
 * with -EINVAL if its groups differ from those of the earlier runs.
 */
int pmctl_result_add_run(struct pmctl_result **runs, struct pmctl_result *run);

/* Adds a pass, a run of the same program with other groups, to *passes likewise. */
int pmctl_result_add_pass(struct pmctl_result **passes, struct pmctl_result *pass);

/* Records how the program of the latest run ended: by a signal or, if that is 0, by exiting. */
void pmctl_result_set_exit(struct pmctl_result *result, int exit_status, int signal);

/* While set, the result says that its measurement has not ended, and no value is "ok". */
void pmctl_result_set_unfinished(struct pmctl_result *result, bool unfinished);

/* What a result is about. Strings are never NULL; absent ones are empty. */
struct pmctl_result_info {
	const char *command; /* quoted as for a shell */
	const char *cpu_model;
	const char *job;
	const char *host; /* empty for a merge, like cpus */
	const char *cpus; /* the target's, as a list */
	int32_t rank; /* -1 if none */
	uint32_t merged_ranks; /* 0 unless it is a merge */
	uint32_t hosts;
	uint32_t runs; /* 0 unless the measurement was repeated */
	uint32_t groups;
	uint32_t cpu_count; /* on all hosts: the CPUs of pinned threads, else the targets' */
	uint32_t cmg_count; /* the A64FX core groups that hold them */
	double clock_hz; /* nominal; NaN if the OS does not say */
	double usual_clock_hz; /* of this A64FX part; else NaN */
	bool compared; /* it has a baseline */
	/* What loading found amiss, such as missing ranks. NULL-terminated; rows say it too. */
	const char *const *warnings;

	/* Since 1.1. */
	double start_s; /* seconds since 1970, of the earliest rank and run; NaN if unknown */
	/* Of the first rank and run that failed, else of the first. */
	int32_t exit_status; /* -1 if unknown, or after a signal */
	int32_t signal; /* else one that ended another rank or run; 0 if none */
	bool unfinished; /* some rank was saved before its end */
	const char *abnormal_end; /* those three as sentences; empty if all went well */
	const char *openmp; /* the OMP_* settings, quoted as for a shell */
	uint32_t core_count; /* the cores that hold the CPUs of cpu_count */
	double flops_per_cycle; /* a core's peak in double precision; NaN if unknown */
	double cmg_bandwidth; /* a CMG's peak in bytes per second; NaN if unknown */
	const char *source; /* the file or directory that it was loaded from, if just one */
	const struct pmctl_result_info *baseline; /* NULL unless it is compared */
	/*
	 * Results side by side, or NULL; NULL-terminated. The result's own rows are then their sum
	 * if they are the steps of one batch job, and else there are none.
	 */
	const struct pmctl_result *const *each;
};

const struct pmctl_result_info *pmctl_result_info(const struct pmctl_result *result);

/*
 * Reads stored results, plain or gzipped; "-" is standard input. Several files must be ranks of
 * one job, and are merged. A directory stands for all results beneath it: there a damaged file
 * counts as a missing rank, and several launches come side by side. A large result keeps part of
 * itself in a nameless file under TMPDIR.
 */
int pmctl_result_load(struct pmctl *ctx, const char *const paths[], size_t count,
		      struct pmctl_result **result);

/* One of several processes that read the same paths together, as under MPI. */
struct pmctl_peers {
	uint32_t index; /* of this process, from 0 */
	uint32_t count;
	/* These block, and return 0 or a negative errno. *bytes is freed with free(). */
	int (*send)(uint32_t to, const void *bytes, size_t size, void *data);
	int (*receive)(uint32_t from, void **bytes, size_t *size, void *data);
	void *data;
};

enum pmctl_load_flag {
	/* Only totals and their spread over ranks. Ranks are read host by host, and not kept. */
	PMCTL_LOAD_BRIEF = 1 << 0,
	/* Each path, and each launch in a directory, is a brief result of its own: see each. */
	PMCTL_LOAD_EACH = 1 << 1,
};

/*
 * The same, with flags. peers may be NULL. If not, every peer makes this call, which is then
 * brief; the first gets the result or the error, and the others get NULL.
 */
int pmctl_result_load_with(struct pmctl *ctx, const char *const paths[], size_t count,
			   unsigned int flags, const struct pmctl_peers *peers,
			   struct pmctl_result **result);

/* From now on its rows are totals only. A saved file still holds all readings. */
void pmctl_result_set_brief(struct pmctl_result *result);

/* A timeline is saved piece by piece: INTERVAL, then with CONTINUE too, and that for the total. */
enum pmctl_save_flag {
	PMCTL_SAVE_INTERVAL = 1 << 0, /* more will follow */
	PMCTL_SAVE_CONTINUE = 1 << 1, /* the stream already holds an interval */
	PMCTL_SAVE_NO_ROWS = 1 << 2, /* leaves out "rows", which loading works out afresh */
};

/* Writes JSON. The caller flushes the stream and checks it for errors. */
int pmctl_result_save(const struct pmctl_result *result, FILE *stream, unsigned int flags);

/* Puts "baseline" and "change" rows after each total. Consumes baseline. */
void pmctl_result_set_baseline(struct pmctl_result *result, struct pmctl_result *baseline);

/* ---- Sessions ---- */

/* One measurement: choose groups and a target, start it, and read it as often as you like. */
struct pmctl_session;

/* Shared events are always counted for each domain that the target's CPUs touch. */
enum pmctl_target {
	PMCTL_TARGET_THREAD, /* the thread that starts the session; the default */
	PMCTL_TARGET_PROGRAMS, /* the programs which that thread then forks and executes */
	PMCTL_TARGET_CPUS, /* whatever runs on the CPUs */
	PMCTL_TARGET_CONFINED, /* the same or, if that is not permitted, such programs on them */
	PMCTL_TARGET_REGIONS, /* marker regions of programs given the session's variable */
	/* Since 1.1. */
	PMCTL_TARGET_PROCESS_REGIONS, /* the same, but each counts all such programs' threads */
	PMCTL_TARGET_OPENMP_REGIONS, /* the same as REGIONS, in programs given the OpenMP tool */
};

int pmctl_session_new(struct pmctl *ctx, struct pmctl_session **session);
void pmctl_session_free(struct pmctl_session *session);

/* A group by name, path or "A+B". A session with none measures this machine's default group. */
int pmctl_session_add_group(struct pmctl_session *session, const char *name);

/* A group made of a comma-separated list of events. */
int pmctl_session_add_events(struct pmctl_session *session, const char *events);

/* cpus is a CPU expression, or NULL for the caller's affinity mask. */
int pmctl_session_set_target(struct pmctl_session *session, enum pmctl_target target,
			     const char *cpus);

/*
 * Measures what is running already: all threads of these processes and what they start from now on,
 * or all that runs in a cgroup. That replaces the target, whose CPUs are then by default those that
 * the work may use. Fails with -ESRCH if it has ended, and -EACCES if it is another user's.
 */
int pmctl_session_attach(struct pmctl_session *session, const int32_t *pids, size_t count);
int pmctl_session_attach_cgroup(struct pmctl_session *session, const char *path);

/*
 * Groups that do not fit the hardware together take turns. With this, pmctl_session_poll() changes
 * turns at that period, in step with the job's other ranks.
 */
int pmctl_session_set_slice(struct pmctl_session *session, uint64_t nanoseconds);

/*
 * Instead of turns: of the groups added so far, keeps only those of one pass, from 0, which fit
 * together. Returns how many passes all of them need.
 */
int pmctl_session_set_pass(struct pmctl_session *session, uint32_t pass);

/* Sessions of one user with one job key split what they share. Default: the launcher's job. */
int pmctl_session_set_job(struct pmctl_session *session, const char *job);

/* Records the measured command, a NULL-terminated vector, in the results. */
int pmctl_session_set_command(struct pmctl_session *session, char *const argv[]);

/*
 * Counting will begin at pmctl_session_reset(). Until then the session takes no share of what the
 * job's other ranks count.
 */
int pmctl_session_set_delayed(struct pmctl_session *session);

/* Opens the counters. From here on, the calls above fail with -EBUSY. */
int pmctl_session_start(struct pmctl_session *session);

/* Fails with -ENODATA, naming the event and the cause, if anything cannot be counted. */
int pmctl_session_check(struct pmctl_session *session);

/* "NAME=value", for the environment of a program whose regions are measured; else NULL. */
const char *pmctl_session_variable(const struct pmctl_session *session);

/*
 * Keeps counters that wrap from doing so unseen. Returns the milliseconds within
 * which it, or a read, must be called again; 0 once all that was attached has ended.
 */
int pmctl_session_poll(struct pmctl_session *session);

/* Gives the CPU-bound counters to the groups whose turn is next. */
int pmctl_session_next_group(struct pmctl_session *session);

/* Forgets what was counted so far, as if the session started now. A delayed one begins here. */
int pmctl_session_reset(struct pmctl_session *session);

/* What was counted since the start. Counting goes on. */
int pmctl_session_read(struct pmctl_session *session, struct pmctl_result **result);

/*
 * What was counted since the last interval, or the start. If total is not NULL, it
 * gets what pmctl_session_read() would give at that very instant.
 */
int pmctl_session_read_interval(struct pmctl_session *session, struct pmctl_result **interval,
				struct pmctl_result **total);

/*
 * Replaces %h (host), %r (rank), %j (job), %p (pid) and %% in a file name. The caller
 * frees *name with free().
 */
int pmctl_session_file_name(struct pmctl_session *session, const char *pattern, char **name);

#ifdef __cplusplus
}
#endif

#endif
