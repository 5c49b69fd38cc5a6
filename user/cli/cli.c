// SPDX-License-Identifier: MIT
#include "cli/cli.h"

#include <getopt.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>

#include "cli/text.h"
#include "common/heap.h"

static const char *const format_names[] = { "table", "csv", "json", "prom", "html" };

__attribute__((format(printf, 1, 0))) static void print_message(const char *format,
								va_list arguments)
{
	char *message = heap_vprint(format, arguments);
	char *escaped = message ? text_escape(message) : NULL;

	/* One write, since many ranks may fail at once. */
	fprintf(stderr, "pmctl: %s\n", escaped ? escaped : "out of memory");
	free(escaped);
	free(message);
}

void cli_warn(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
}

int cli_fail(const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	print_message(format, arguments);
	va_end(arguments);
	return EXIT_PMCTL;
}

int cli_fail_library(const struct pmctl *ctx)
{
	return cli_fail("%s", pmctl_error(ctx));
}

const char *cli_refused_option(int option, char **argv)
{
	static char letter[3] = { '-' };
	const char *word = argv[optind - 1];

	/* Inside a cluster such as -zO, getopt has not passed the word yet. */
	if (option != '?' || optopt <= ' ' || optopt > '~' || !strncmp(word, "--", 2))
		return word;
	letter[1] = (char)optopt;
	return letter;
}

int cli_other_option(const struct command *command, int option, char **argv)
{
	if (option == 'h') {
		fputs(command->help, stdout);
		return 0;
	}
	return cli_fail("%s '%s'; see 'pmctl %s --help'",
			option == ':' ? "a value must follow" : "unknown option",
			cli_refused_option(option, argv), command->name);
}

bool cli_takes_nothing(const struct command *command, int argc, char **argv, int *status)
{
	static const struct option options[] = { { "help", no_argument, NULL, 'h' }, { 0 } };
	const int option = getopt_long(argc, argv, ":h", options, NULL);

	if (option >= 0)
		*status = cli_other_option(command, option, argv);
	else if (optind < argc)
		*status = cli_fail("%s takes no argument, but got '%s'", command->name,
				   argv[optind]);
	return option < 0 && optind >= argc;
}

int cli_parse_format(const char *text, enum format last, enum format *format)
{
	char choices[64] = "";

	for (*format = FORMAT_TABLE; *format <= last; (*format)++) {
		const size_t used = strlen(choices);

		if (!strcasecmp(text, format_names[*format]))
			return 0;
		if (*format < last)
			snprintf(choices + used, sizeof(choices) - used, "%s%s", used ? ", " : "",
				 format_names[*format]);
	}
	return cli_fail("unknown format '%s': choose %s or %s", text, choices, format_names[last]);
}

int cli_set_backend(struct pmctl *ctx, const char *text)
{
	static const char *const names[] = { "auto", "module", "perf" };

	for (enum pmctl_backend backend = 0; backend < ARRAY_SIZE(names); backend++)
		if (!strcasecmp(text, names[backend]))
			return pmctl_set_backend(ctx, backend) ? cli_fail_library(ctx) : 0;
	return cli_fail("unknown backend '%s': choose auto, module or perf", text);
}

/* Moves *end back over a dot and the suffix, if that is what stands before it. */
static bool strip_suffix(const char *path, const char **end, const char *suffix)
{
	const size_t length = strlen(suffix);

	if ((size_t)(*end - path) <= length || *(*end - length - 1) != '.' ||
	    strncasecmp(*end - length, suffix, length) != 0)
		return false;
	*end -= length + 1;
	return true;
}

static enum format strip_suffixes(const char *path, const char **end)
{
	*end = path + strlen(path);
	strip_suffix(path, end, "gz");
	for (enum format format = FORMAT_CSV; format < ARRAY_SIZE(format_names); format++)
		if (strip_suffix(path, end, format_names[format]))
			return format;
	return FORMAT_TABLE;
}

bool cli_is_compressed(const char *path)
{
	const char *end = path + strlen(path);

	return strip_suffix(path, &end, "gz");
}

enum format cli_format_of_file(const char *path)
{
	const char *end;

	return strip_suffixes(path, &end);
}

const char *cli_suffix_of_file(const char *path)
{
	const char *end;

	strip_suffixes(path, &end);
	return end;
}
