// SPDX-License-Identifier: MIT
#include "cli/stat/options.h"

#include <ctype.h>
#include <getopt.h>
#include <stdlib.h>
#include <string.h>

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
};

static const struct option long_options[] = {
	{ "group", required_argument, NULL, 'g' },
	{ "events", required_argument, NULL, 'e' },
	{ "cpus", required_argument, NULL, 'c' },
	{ "pin", required_argument, NULL, 'C' },
	{ "marker", no_argument, NULL, 'm' },
	{ "timeline", required_argument, NULL, 't' },
	{ "slice", required_argument, NULL, 'T' },
	{ "duration", required_argument, NULL, 'S' },
	{ "repeat", required_argument, NULL, 'r' },
	{ "output", required_argument, NULL, 'o' },
	{ "csv", no_argument, NULL, 'O' },
	{ "force", no_argument, NULL, 'f' },
	{ "format", required_argument, NULL, OPTION_FORMAT },
	{ "strict", no_argument, NULL, OPTION_STRICT },
	{ "backend", required_argument, NULL, OPTION_BACKEND },
	{ "job", required_argument, NULL, OPTION_JOB },
	{ "help", no_argument, NULL, 'h' },
	{ 0 },
};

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

static int set_cpus(struct stat_options *options, int option, const char *cpus)
{
	if (options->cpus)
		return cli_fail("give only one -c or -C; join CPU lists with ',' or '@'");
	options->cpus = cpus;
	options->confine = option == 'C';
	return 0;
}

/* Returns 0, EXIT_PMCTL, or -1 for an option that is not stat's own. */
static int take_option(struct pmctl *ctx, struct stat_options *options, int option)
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
	case 'm':
		options->marker = true;
		return 0;
	case 't':
		return parse_time("-t", optarg, &options->interval_ns);
	case 'T':
		return parse_time("-T", optarg, &options->slice_ns);
	case 'S':
		return parse_time("-S", optarg, &options->duration_ns);
	case 'r':
		return parse_runs(optarg, &options->runs);
	case 'o':
		options->output = optarg;
		return 0;
	case 'O':
	case OPTION_FORMAT:
		options->has_format = true;
		return cli_parse_format(option == 'O' ? "csv" : optarg, FORMAT_JSON,
					&options->style.format);
	case 'f':
		return 0;
	case OPTION_STRICT:
		options->strict = true;
		return 0;
	case OPTION_BACKEND:
		return cli_set_backend(ctx, optarg);
	case OPTION_JOB:
		options->job = optarg;
		return 0;
	case OPTION_SAVE_EVERY:
		return parse_time_or_zero("--save-every", optarg, &options->save_ns);
	default:
		return -1;
	}
}

static int check_combination(const struct stat_options *options)
{
	if (!options->program && options->marker)
		return cli_fail("-m needs a program to run");
	if (!options->program && !options->duration_ns)
		return cli_fail(
			"name a program to measure, or a duration with -S; see 'pmctl stat --help'");
	if (options->marker && options->interval_ns)
		return cli_fail("-m and -t do not go together: regions have no timeline");
	if (options->marker && options->slice_ns)
		return cli_fail(
			"-m and -T do not go together: with markers the program switches groups");
	if (options->runs && options->interval_ns)
		return cli_fail("-r and -t do not go together: a timeline shows one run");
	if (options->style.format == FORMAT_HTML)
		return cli_fail(
			"stat writes no HTML: use -o run.json, then 'pmctl report run.json -o run.html'");
	return 0;
}

bool stat_options_parse(struct pmctl *ctx, int argc, char **argv, struct stat_options *options,
			int *status)
{
	int option;

	*options = (struct stat_options){
		.groups = must(calloc((size_t)argc, sizeof(char *))),
		.save_ns = SAVE_EVER_RARER,
	};
	*status = 0;
	while (!*status && (option = getopt_long(argc, argv, "+:g:e:c:C:mt:T:S:r:o:Ofh",
						 long_options, NULL)) != -1) {
		*status = take_option(ctx, options, option);
		if (*status < 0) {
			*status = cli_other_option(&stat_command, option, argv);
			return false;
		}
	}
	if (*status)
		return false;
	if (optind < argc)
		options->program = &argv[optind];
	if (options->output && !options->has_format)
		options->style.format = cli_format_of_file(options->output);
	*status = check_combination(options);
	if (!options->slice_ns)
		options->slice_ns = DEFAULT_SLICE_NS;
	return !*status;
}

void stat_options_release(struct stat_options *options)
{
	free(options->events);
	free(options->groups);
}
