// SPDX-License-Identifier: MIT
#include "cli/stat/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "cli/memory.h"

#define DEFAULT_SLICE_NS (2 * NSEC_PER_SEC)
#define LONGEST_SECONDS (366 * 86400.0)
#define RUNS_MAX 1000000

enum {
	OPTION_FORMAT = 256,
	OPTION_STRICT,
	OPTION_BACKEND,
	OPTION_JOB,
	OPTION_SAVE_EVERY,
	OPTION_BRIEF,
	OPTION_CGROUP,
	OPTION_FULL,
	OPTION_MARKER,
	OPTION_PASSES,
};

static const struct option long_options[] = {
	{ "group", required_argument, NULL, 'g' },
	{ "events", required_argument, NULL, 'e' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "pin", required_argument, NULL, 'C' },
	{ "pid", required_argument, NULL, 'p' },
	{ "cgroup", required_argument, NULL, OPTION_CGROUP },
	{ "marker", optional_argument, NULL, OPTION_MARKER },
	{ "timeline", required_argument, NULL, 't' },
	{ "slice", required_argument, NULL, 'T' },
	{ "delay", required_argument, NULL, 'D' },
	{ "duration", required_argument, NULL, 'S' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "passes", no_argument, NULL, OPTION_PASSES },
	{ "output", required_argument, NULL, 'o' },
	{ "csv", no_argument, NULL, 'O' },
	{ "force", no_argument, NULL, 'f' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{ "backend", required_argument, NULL, OPTION_BACKEND },
	{ "brief", no_argument, NULL, OPTION_BRIEF },
	{ "full", no_argument, NULL, OPTION_FULL },
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "save-every", required_argument, NULL, OPTION_SAVE_EVERY },
	{ "help", no_argument, NULL, 'h' },
	/* From perf stat and likwid-perfctr. */
	{ "all-cpus", no_argument, NULL, 'a' },
	{ "interval-print", required_argument, NULL, 'I' },
	{ "field-separator", required_argument, NULL, 'x' },
	{ "json", no_argument, NULL, 'j' },
	{ "big-num", no_argument, NULL, 'B' },
	{ "no-big-num", no_argument, NULL, 'B' },
	{ "skip", required_argument, NULL, 's' },
	{ "stats", no_argument, NULL, OPTION_FULL },
	{ 0 },
};

/* Options of those two that have no plain equivalent. Each name has a blank on either side. */
static const struct {
	const char *names;
	const char *advice;
} foreign_options[] = {
	{ " -d --detailed --metrics ", "choose a group with -g; 'pmctl list groups' shows them" },
	{ " --topdown --td-level ", "use -g TMA or -g TMA_L2" },
	{ " -A --no-aggr --per-core --per-die --per-socket --per-node ",
	  "with -a or -c there is a row for each CPU, and a shared event always has one for each of its domains" },
	{ " --per-thread ", "-m and --marker=openmp give a row for each thread" },
	{ " --tid ", "-p PID counts all threads of a running process" },
	{ " --timeout --interval-count ", "-S TIME limits the measurement" },
	{ " --all-user --all-kernel ", "end an event's name in :u or :k" },
	{ " --log-fd --append ", "use -o FILE, or -o - for standard output" },
	{ " --metric-only --summary ", "--brief leaves only the totals" },
	{ " -H ", "'pmctl list groups NAME' describes a group" },
	{ " -E ", "'pmctl list events PATTERN' searches the events" },
	{ " -i --info --no-inherit ",
	  "descendants always count, and 'pmctl topology' describes the machine" },
	{ " -v --verbose --version ",
	  "'pmctl doctor' says what can be measured, and 'pmctl --version' gives the version" },
	{ " -G -W --gpus --gpugroup ", "use -g GPU for GPUs, and --cgroup PATH for a cgroup" },
};

static int refuse_option(int option, char **argv)
{
	const char *word = cli_refused_option(option, argv);
	char *name = must_print(" %.*s ", (int)strcspn(word, "="), word);
	const char *advice = NULL;

	for (size_t i = 0; option == '?' && i < ARRAY_SIZE(foreign_options); i++)
		if (strstr(foreign_options[i].names, name))
			advice = foreign_options[i].advice;
	free(name);
	if (advice)
		return cli_fail("there is no option '%s': %s", word, advice);
	if (option == ':' && optopt == 'e')
		return cli_fail("a value must follow '%s'; 'pmctl list events' shows them", word);
	return cli_other_option(&stat_command, option, argv);
}

static bool is_bare_number(const char *text)
{
	return *text && !text[strspn(text, "0123456789.")];
}

static int parse_time(const char *option, const char *text, uint64_t *ns)
{
	static const struct {
		const char *name;
		double seconds;
	} units[] = {
		{ "us", 1e-6 }, { "ms", 1e-3 }, { "s", 1 },    { "", 1 },
		{ "m", 60 },	{ "min", 60 },	{ "h", 3600 },
	};
	char *unit;
	const double number = strtod(text, &unit);

	for (size_t i = 0; unit != text && i < ARRAY_SIZE(units); i++) {
		const double seconds = number * units[i].seconds;

		if (strcmp(unit + strspn(unit, " "), units[i].name) != 0)
			continue;
		if (!(seconds >= 0.9999e-3 && seconds <= LONGEST_SECONDS))
			return cli_fail("%s %s: the time must lie between 1ms and a year", option,
					text);
		*ns = (uint64_t)(seconds * 1e9 + 0.5);
		return 0;
	}
	return cli_fail("%s '%s' is not a time: write a number and us, ms, s, min or h", option,
			text);
}

static int parse_time_or_zero(const char *option, const char *text, uint64_t *ns)
{
	*ns = 0;
	return strcmp(text, "0") != 0 && strcmp(text, "0s") != 0 ? parse_time(option, text, ns) : 0;
}

/* For the options that come from perf, where a number with no unit means milliseconds. */
static int parse_milliseconds(const char *option, const char *text, uint64_t *ns)
{
	char *time = must_print("%s%s", text, is_bare_number(text) ? "ms" : "");
	const int status = parse_time(option, time, ns);

	free(time);
	return status;
}

static int parse_delay(const char *text, uint64_t *ns)
{
	if (!is_bare_number(text) || !strcmp(text, "0"))
		return parse_time_or_zero("-D", text, ns);
	cli_warn("-D %s is taken as %sms, as in perf; a unit makes that clear", text, text);
	return parse_milliseconds("-D", text, ns);
}

/* Kernel threads and init hold the small ids everywhere, and nobody means those. */
static bool names_live_thread(const char *id)
{
	char *path = must_print("/proc/%s/cmdline", id);
	FILE *file = fopen(path, "re");
	const bool has_command = file && getc(file) != EOF;

	if (file)
		fclose(file);
	free(path);
	return has_command && strcmp(id, "1") != 0;
}

static int parse_interval(const char *text, uint64_t *ns)
{
	if (is_bare_number(text) && names_live_thread(text))
		cli_warn(
			"-t %s means a timeline with intervals of %s seconds; to count a running process, use -p",
			text, text);
	return parse_time("-t", text, ns);
}

static int set_marker(struct stat_options *options, const char *text)
{
	options->marker = true;
	if (!text)
		options->marker_target = PMCTL_TARGET_REGIONS;
	else if (!strcmp(text, "process"))
		options->marker_target = PMCTL_TARGET_PROCESS_REGIONS;
	else if (!strcmp(text, "openmp"))
		options->marker_target = PMCTL_TARGET_OPENMP_REGIONS;
	else
		return cli_fail("--marker=%s: choose process or openmp, or plain --marker", text);
	return 0;
}

static int set_format(struct stat_options *options, const char *name)
{
	options->has_format = true;
	return cli_parse_format(name, FORMAT_PROMETHEUS, &options->style.format);
}

static int parse_runs(const char *text, uint32_t *runs)
{
	char *end;
	const unsigned long number = strtoul(text, &end, 10);

	if (!isdigit((unsigned char)*text) || *end || !number || number > RUNS_MAX)
		return cli_fail("-r '%s': give a number of runs from 1 to %d", text, RUNS_MAX);
	*runs = (uint32_t)number;
	return 0;
}

static void add_events(struct stat_options *options, const char *list)
{
	char *earlier = options->events;

	options->events = earlier ? must_print("%s,%s", earlier, list) : must(strdup(list));
	free(earlier);
}

/* pgrep and pidof print theirs with line ends and blanks between them. */
static int add_pids(struct stat_options *options, const char *list)
{
	const char *next = list;

	do {
		char *end;
		const long pid = strtol(next, &end, 10);

		if (end == next || pid <= 0 || pid > INT32_MAX || !strchr(", \n", *end))
			return cli_fail("-p '%s': give process ids, separated by commas", list);
		options->pids = must_extend(options->pids, options->pid_count, sizeof(int32_t));
		options->pids[options->pid_count++] = (int32_t)pid;
		next = end + strspn(end, ", \n");
	} while (*next);
	return 0;
}

static int set_cpus(struct stat_options *options, int option, const char *cpus)
{
	if (options->cpus)
		return cli_fail("give only one -c or -C; join CPU lists with ',' or '@'");
	options->cpus = cpus;
	options->confine = option == 'C';
	return 0;
}

/* What perf stat and likwid-perfctr have, where it is harmless or has a plain equivalent. */
static int take_foreign_option(struct stat_options *options, int option)
{
	switch (option) {
	case 'a':
		options->all_cpus = true;
		return 0;
	case 'I':
		return parse_milliseconds("-I", optarg, &options->interval_ns);
	case 'j':
		return set_format(options, "json");
	case 'x':
		if (strcmp(optarg, ",") != 0)
			return cli_fail("-x '%s': the only separator is the comma; use -O for CSV",
					optarg);
		return set_format(options, "csv");
	case 'M':
		/* LIKWID's way to reach the registers, or perf's list of metrics. */
		if (!is_bare_number(optarg + (*optarg == '-')))
			return cli_fail(
				"-M %s: choose a group with -g; 'pmctl list groups' shows them",
				optarg);
		return 0;
	case 's':
		if (optarg[strspn(optarg, "0xX")])
			return cli_fail(
				"-s %s: no thread needs skipping, since -C places threads through OMP_PLACES; leave it out",
				optarg);
		return 0;
	case 'B':
	case 'f':
	case 'V':
		return 0;
	default:
		return -1;
	}
}

/* Returns 0, EXIT_PMCTL, or -1 for an option that is not stat's own. */
static int take_option(struct stat_options *options, int option)
{
	switch (option) {
	case 'g':
		options->groups[options->group_count++] = optarg;
		return 0;
	case 'e':
		add_events(options, optarg);
		return 0;
	case 'c':
	case 'C':
		return set_cpus(options, option, optarg);
	case 'p':
		return add_pids(options, optarg);
	case OPTION_CGROUP:
		if (options->cgroup)
			return cli_fail("give only one --cgroup");
		options->cgroup = optarg;
		return 0;
	case 'm':
		return set_marker(options, NULL);
	case OPTION_MARKER:
		return set_marker(options, optarg);
	case 't':
		return parse_interval(optarg, &options->interval_ns);
	case 'T':
		return parse_time("-T", optarg, &options->slice_ns);
	case 'D':
		return parse_delay(optarg, &options->delay_ns);
	case 'S':
		return parse_time("-S", optarg, &options->duration_ns);
	case 'r':
		return parse_runs(optarg, &options->runs);
	case OPTION_PASSES:
		options->passes = true;
		return 0;
	case 'o':
		options->output = optarg;
		return 0;
	case 'O':
		return set_format(options, "csv");
	case OPTION_FORMAT:
		return set_format(options, optarg);
	case OPTION_BRIEF:
		options->brief = true;
		return 0;
	case OPTION_FULL:
		options->style.full = true;
		return 0;
	case OPTION_STRICT:
		options->strict = true;
		return 0;
	case OPTION_BACKEND:
		options->backend = optarg;
		return 0;
	case OPTION_JOB:
		options->job = optarg;
		return 0;
	case OPTION_SAVE_EVERY:
		return parse_time_or_zero("--save-every", optarg, &options->save_ns);
	default:
		return take_foreign_option(options, option);
	}
}

static int check_attachment(const struct stat_options *options)
{
	const char *name = options->cgroup ? "--cgroup" : "-p";

	if (options->pid_count && options->cgroup)
		return cli_fail("-p and --cgroup do not go together");
	if (options->marker)
		return cli_fail(
			"%s and -m do not go together: markers need a program that pmctl starts",
			name);
	if (options->confine)
		return cli_fail(
			"%s takes no -C: what runs already is left where it is; -c only chooses the domains",
			name);
	if (options->runs || options->passes)
		return cli_fail("%s takes no -r or --passes: what runs already cannot be run again",
				name);
	return 0;
}

static int check_combination(const struct stat_options *options)
{
	if (stat_options_attach(options) && check_attachment(options))
		return EXIT_PMCTL;
	if (options->marker && options->delay_ns)
		return cli_fail(
			"-m and -D do not go together: with markers the program says when to count");
	if (!options->program && options->marker)
		return cli_fail("-m needs a program to run");
	if (!options->program && !options->duration_ns && !options->interval_ns &&
	    !stat_options_attach(options))
		return cli_fail(
			"name a program to measure, a process with -p, a duration with -S, or an interval with -t; %s",
			options->all_cpus ? "'pmctl list groups' shows the groups" :
					    "see 'pmctl stat --help'");
	if (options->marker && options->interval_ns)
		return cli_fail("-m and -t do not go together: regions have no timeline");
	if (options->marker && options->slice_ns)
		return cli_fail(
			"-m and -T do not go together: with markers the program switches groups");
	if (options->runs && options->interval_ns)
		return cli_fail("-r and -t do not go together: a timeline shows one run");
	if (options->passes && options->interval_ns)
		return cli_fail("--passes and -t do not go together: a timeline shows one run");
	if (options->style.format == FORMAT_HTML)
		return cli_fail(
			"stat writes no HTML: use -o run.json, then 'pmctl report run.json -o run.html'");
	if (options->to_directory && options->style.format != FORMAT_JSON)
		return cli_fail(
			"a directory gets JSON only; 'pmctl report %s' makes the other formats",
			options->output);
	return 0;
}

static void infer_output(struct stat_options *options)
{
	const char *name = options->output;
	struct stat file;

	options->to_directory = (*name && name[strlen(name) - 1] == '/') ||
				(strcmp(name, "-") != 0 && !stat(name, &file) &&
				 S_ISDIR(file.st_mode));
	if (options->to_directory)
		options->style.save_flags = PMCTL_SAVE_NO_ROWS;
	if (!options->has_format)
		options->style.format = options->to_directory ? FORMAT_JSON :
								cli_format_of_file(name);
}

bool stat_options_parse(int argc, char **argv, struct stat_options *options, int *status)
{
	static const char letters[] = "+:g:e:c:C:p:mt:T:D:S:r:o:OhaI:jx:M:s:BfV:";
	int option;

	*options = (struct stat_options){
		.groups = must(calloc((size_t)argc, sizeof(char *))),
		.save_ns = SAVE_EVER_RARER,
	};
	*status = 0;
	while (!*status && (option = getopt_long(argc, argv, letters, long_options, NULL)) != -1) {
		*status = take_option(options, option);
		if (*status < 0) {
			*status = refuse_option(option, argv);
			return false;
		}
	}
	if (*status)
		return false;
	if (optind < argc)
		options->program = &argv[optind];
	/* perf needs -a beside a cgroup. */
	if (options->all_cpus && !options->cpus && !options->cgroup)
		options->cpus = "N";
	if (options->output)
		infer_output(options);
	*status = check_combination(options);
	if (!options->slice_ns)
		options->slice_ns = DEFAULT_SLICE_NS;
	return !*status;
}

void stat_options_release(struct stat_options *options)
{
	free(options->pids);
	free(options->events);
	free(options->groups);
}
