// SPDX-License-Identifier: MIT
/* pmctl report: shows, merges and compares stored results. */
#include "cli/report/report.h"

#include <getopt.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/destination.h"
#include "cli/memory.h"
#include "cli/output.h"
#include "cli/report/fail_if.h"

#define GIGA 1e9
#define PEAK_MAX 1e24

/* Reports may share a terminal or a pipe, so whatever fits in here goes out in one write. */
#define BUFFER_SIZE ((size_t)1 << 20)

enum {
	OPTION_BASELINE = 256,
	OPTION_BRIEF,
	OPTION_EACH,
	OPTION_FAIL_IF,
	OPTION_FORMAT,
	OPTION_FULL,
	OPTION_FLOPS,
	OPTION_BANDWIDTH
};

struct path_list {
	size_t count;
	const char **items;
};

struct report_options {
	struct path_list files, baseline;
	size_t condition_count;
	struct fail_if *conditions;
	unsigned int load_flags;
	const struct pmctl_peers *peers; /* NULL unless several processes read together */
	const char *output;
	bool format_given;
	struct output_options style;
};

static void add_path(struct path_list *paths, const char *path)
{
	paths->items = must_extend(paths->items, paths->count, sizeof(*paths->items));
	paths->items[paths->count++] = path;
}

/* "3072", "3.072T" and "3072 GFLOP/s" are the same. */
static int parse_peak(const char *option, const char *text, const char *unit, double *peak)
{
	static const char prefixes[] = "kMGTP";
	char *end;
	const double number = strtod(text, &end);
	const char *suffix = end + strspn(end, " ");
	const char *prefix = *suffix ? strchr(prefixes, *suffix) : NULL;

	if (prefix)
		*peak = number * pow(1e3, (double)(prefix - prefixes + 1));
	else
		*peak = *suffix || number >= GIGA ? number : number * GIGA;
	suffix += !!prefix;
	if (end > text && *peak >= 1 && *peak <= PEAK_MAX &&
	    (!*suffix || !strcasecmp(suffix, unit)))
		return 0;
	return cli_fail("%s '%s': give a positive number of G%s, or one with a prefix, as in 1.5T",
			option, text, unit);
}

static int take_option(struct report_options *options, int option)
{
	switch (option) {
	case OPTION_BASELINE:
		add_path(&options->baseline, optarg);
		return 0;
	case OPTION_BRIEF:
		options->load_flags |= PMCTL_LOAD_BRIEF;
		return 0;
	case OPTION_EACH:
		options->load_flags |= PMCTL_LOAD_EACH;
		return 0;
	case OPTION_FAIL_IF:
		options->conditions = must_extend(options->conditions, options->condition_count,
						  sizeof(struct fail_if));
		return fail_if_parse(&options->conditions[options->condition_count++], optarg);
	case OPTION_FORMAT:
		options->format_given = true;
		return cli_parse_format(optarg, FORMAT_HTML, &options->style.format);
	case OPTION_FULL:
		options->style.full = true;
		return 0;
	case OPTION_FLOPS:
		return parse_peak("--peak-flops", optarg, "FLOP/s", &options->style.peaks.flops);
	case OPTION_BANDWIDTH:
		return parse_peak("--peak-bandwidth", optarg, "B/s",
				  &options->style.peaks.bandwidth);
	case 'O':
		options->format_given = true;
		options->style.format = FORMAT_CSV;
		return 0;
	default:
		options->output = optarg;
		return 0;
	}
}

static bool lies_beneath(const char *path, const char *directory)
{
	char *inner = realpath(path, NULL), *outer = realpath(directory, NULL);
	const bool beneath = inner && outer && !strncmp(inner, outer, strlen(outer)) &&
			     inner[strlen(outer)] == '/';

	free(inner);
	free(outer);
	return beneath;
}

/* Whether loading the paths reads the file that has this name and these attributes. */
static bool includes(const struct path_list *paths, const char *name, const struct stat *wanted)
{
	struct stat file;

	for (size_t i = 0; i < paths->count; i++) {
		if (stat(paths->items[i], &file))
			continue;
		if (file.st_dev == wanted->st_dev && file.st_ino == wanted->st_ino)
			return true;
		if (S_ISDIR(file.st_mode) && cli_format_of_file(name) == FORMAT_JSON &&
		    lies_beneath(name, paths->items[i]))
			return true;
	}
	return false;
}

static int check_options(const struct report_options *options)
{
	struct stat output;

	if (!options->files.count)
		return cli_fail(
			"name a file or directory that 'pmctl stat -o' wrote; see 'pmctl report --help'");
	for (size_t i = 0; i < options->condition_count; i++)
		if (options->conditions[i].of_change && !options->baseline.count)
			return cli_fail("--fail-if '%s' tests a change, so it needs --baseline; "
					"without a sign or %% it would test the value",
					options->conditions[i].text);
	if (options->load_flags & PMCTL_LOAD_EACH && options->baseline.count)
		return cli_fail(
			"--each and --baseline do not go together: name the baseline as the first result");
	if (options->output && !stat(options->output, &output) && S_ISREG(output.st_mode) &&
	    (includes(&options->files, options->output, &output) ||
	     includes(&options->baseline, options->output, &output)))
		return cli_fail("%s is also an input; write to another file", options->output);
	return 0;
}

struct report_sink {
	struct destination destination;
	int error;
};

static ssize_t sink_write(void *cookie, const char *text, size_t size)
{
	struct report_sink *sink = cookie;

	if (!sink->error)
		sink->error = destination_write(&sink->destination, text, size);
	return sink->error ? 0 : (ssize_t)size;
}

/* A report of many ranks may not fit in memory, so it is written as it is made. */
static int sink_fill(struct report_sink *sink, struct output_options style,
		     const struct pmctl_result *result)
{
	FILE *stream = must(fopencookie(sink, "w", (cookie_io_functions_t){ .write = sink_write }));
	char *buffer = must(malloc(BUFFER_SIZE));
	struct output *output;
	int err;

	setvbuf(stream, buffer, _IOFBF, BUFFER_SIZE);
	style.terminal_fd = sink->destination.fd;
	output = output_open(stream, &style);
	err = output_finish(output, result);
	output_free(output);
	fclose(stream);
	free(buffer);
	return sink->error ? sink->error : err;
}

static int write_report(const struct report_options *options, const struct pmctl_result *result)
{
	struct report_sink sink = { 0 };
	int err = destination_open(&sink.destination, options->output, STDOUT_FILENO);

	destination_clean_up_on_signals(&sink.destination);
	if (!err)
		err = sink_fill(&sink, options->style, result);
	if (!err)
		err = destination_commit(&sink.destination, false);
	if (err)
		destination_fail(&sink.destination, err);
	destination_close(&sink.destination);
	return err ? EXIT_PMCTL : 0;
}

static void warn(const struct pmctl_result *result, const char *prefix)
{
	for (const char *const *warning = pmctl_result_info(result)->warnings; *warning; warning++)
		cli_warn("%s%s", prefix, *warning);
}

static int load(struct pmctl *ctx, const struct report_options *options,
		const struct path_list *paths, struct pmctl_result **result)
{
	if (pmctl_result_load_with(ctx, paths->items, paths->count, options->load_flags,
				   options->peers, result))
		return cli_fail_library(ctx);
	if (!*result || !pmctl_result_info(*result)->each)
		return 0;
	if (options->style.format == FORMAT_PROMETHEUS)
		return cli_fail("Prometheus text holds one result, not several side by side");
	if (options->baseline.count)
		return cli_fail("%s holds several launches; to compare, name the directory of one",
				paths->items[0]);
	return 0;
}

static int report(struct pmctl *ctx, const struct report_options *options)
{
	/* A table on the screen says these things itself. */
	const bool warns = options->output || options->style.format != FORMAT_TABLE;
	struct pmctl_result *result, *baseline = NULL;
	int status = load(ctx, options, &options->files, &result);

	/* Even after a failure, of which the peers know nothing: they wait for this load. */
	if (options->baseline.count && load(ctx, options, &options->baseline, &baseline))
		status = EXIT_PMCTL;
	if (status || !result) {
		pmctl_result_free(baseline);
		pmctl_result_free(result);
		return status;
	}
	if (warns)
		warn(result, "");
	if (warns && baseline)
		warn(baseline, "In the baseline: ");
	if (baseline)
		pmctl_result_set_baseline(result, baseline);
	status = write_report(options, result);
	if (!status)
		status = fail_if_check(options->conditions, options->condition_count, result);
	pmctl_result_free(result);
	return status;
}

static int parse_and_report(struct pmctl *ctx, struct report_options *options, int argc,
			    char **argv)
{
	static const struct option long_options[] = {
		{ "baseline", required_argument, NULL, OPTION_BASELINE },
		{ "brief", no_argument, NULL, OPTION_BRIEF },
		{ "each", no_argument, NULL, OPTION_EACH },
		{ "fail-if", required_argument, NULL, OPTION_FAIL_IF },
		{ "output", required_argument, NULL, 'o' },
		{ "csv", no_argument, NULL, 'O' },
		{ "format", required_argument, NULL, OPTION_FORMAT },
		{ "full", no_argument, NULL, OPTION_FULL },
		{ "peak-flops", required_argument, NULL, OPTION_FLOPS },
		{ "peak-bandwidth", required_argument, NULL, OPTION_BANDWIDTH },
		{ "help", no_argument, NULL, 'h' },
		{ 0 },
	};
	int option;

	/* The '-' keeps the files in place: permuting thousands of them takes quadratic time. */
	while ((option = getopt_long(argc, argv, "-:o:Oh", long_options, NULL)) != -1) {
		if (option == 'h' || option == '?' || option == ':')
			return cli_other_option(&report_command, option, argv);
		if (option == 1)
			add_path(&options->files, optarg);
		else if (take_option(options, option))
			return EXIT_PMCTL;
	}
	while (optind < argc)
		add_path(&options->files, argv[optind++]);
	if (options->output && !options->format_given)
		options->style.format = cli_format_of_file(options->output);
	return check_options(options) ? EXIT_PMCTL : report(ctx, options);
}

static int report_with(struct pmctl *ctx, int argc, char **argv, const struct pmctl_peers *peers)
{
	struct report_options options = { .peers = peers };
	const int status = parse_and_report(ctx, &options, argc, argv);

	free(options.files.items);
	free(options.baseline.items);
	free(options.conditions);
	return status;
}

static int report_alone(struct pmctl *ctx, int argc, char **argv)
{
	return report_with(ctx, argc, argv, NULL);
}

int report_run(int argc, char **argv, const struct pmctl_peers *peers)
{
	struct pmctl *ctx;
	int status;

	if (pmctl_open(&ctx))
		return cli_fail_library(ctx);
	status = report_with(ctx, argc, argv, peers);
	pmctl_close(ctx);
	return status;
}

const struct command report_command = {
	.name = "report",
	.summary = "Show, merge and compare stored results",
	.help = "Usage: pmctl report [OPTION]... FILE|DIR...\n"
		"Show results that 'pmctl stat' stored with -o FILE.json or -o DIR/. The ranks of\n"
		"one job are merged. The file - is standard input.\n"
		"\n"
		"Options:\n"
		"  -o, --output FILE        write to FILE, in the format that its suffix names\n"
		"      --format FORMAT      table, csv, json, prom, or html with pictures\n"
		"  -O, --csv                the same as --format csv\n"
		"      --brief              totals only, with their spread over the ranks\n"
		"      --each               show each FILE or launch on a line of its own\n"
		"      --full               show every table, also on a terminal\n"
		"      --baseline FILE      show the change since FILE; repeat it for more ranks\n"
		"      --fail-if CONDITION  test [REGION:]METRIC OP [+|-]NUMBER[%]; with a sign\n"
		"                           or % it tests the change, as in 'Energy total>+5%'\n"
		"      --peak-flops N       the roofline's upper ceiling, in GFLOP/s\n"
		"      --peak-bandwidth N   the roofline's sloping ceiling, in GB/s\n"
		"  -h, --help               show this help\n"
		"\n"
		"Exit status: 1 if a condition holds, 2 if a tested value is missing or not ok\n"
		"or the program was killed or ended unlike the baseline's, 125 for any other failure.\n",
	.run = report_alone,
};
