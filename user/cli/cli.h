/* SPDX-License-Identifier: MIT */
/* What all commands share. */
#ifndef PMCTL_CLI_CLI_H
#define PMCTL_CLI_CLI_H

#include <pmctl/pmctl.h>

#include "common/base.h"

/* Above any status that a measured program is likely to use, as in env(1). */
#define EXIT_PMCTL 125

enum format {
	FORMAT_TABLE,
	FORMAT_CSV,
	FORMAT_JSON,
	FORMAT_PROMETHEUS,
	FORMAT_HTML
};

struct command {
	const char *name;
	const char *summary;
	const char *help; /* usage and options */
	/* argv[0] is the command's name. Returns the exit status. */
	int (*run)(struct pmctl *ctx, int argc, char **argv);
};

extern const struct command stat_command, list_command, topology_command, report_command,
	who_command, doctor_command;

/* Prints "pmctl: MESSAGE" to standard error, control characters escaped. */
void cli_warn(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The same for a failure. Returns EXIT_PMCTL, which callers pass up as the exit status. */
int cli_fail(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* Fails with the message of the library call that has just failed. */
int cli_fail_library(const struct pmctl *ctx);

/*
 * For whatever getopt_long() returned that a command does not handle itself: prints the
 * help for 'h', else names the bad option. The option string must begin with ':', after
 * any '+'. Returns the exit status.
 */
int cli_other_option(const struct command *command, int option, char **argv);

/* The option that getopt_long() has just refused, as it was typed. Valid until the next call. */
const char *cli_refused_option(int option, char **argv);

/* For a command without options. If it is not to go on, returns false and sets the status. */
bool cli_takes_nothing(const struct command *command, int argc, char **argv, int *status);

/* These return 0, or EXIT_PMCTL after a message. last is the last format that is allowed. */
int cli_parse_format(const char *text, enum format last, enum format *format);
int cli_set_backend(struct pmctl *ctx, const char *text);

/* These go by suffix, in any letter case. The format is a table if the suffix says nothing. */
bool cli_is_compressed(const char *path);
enum format cli_format_of_file(const char *path);

/* Where the suffixes that those two know begin: the end of the path, if it has none. */
const char *cli_suffix_of_file(const char *path);

#endif
