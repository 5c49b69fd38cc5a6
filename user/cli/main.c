// SPDX-License-Identifier: MIT
#include <errno.h>
#include <fcntl.h>
#include <string.h>
#include <unistd.h>

#include "cli/cli.h"

static const struct command *const commands[] = {
	&stat_command,	 &list_command, &topology_command,
	&report_command, &who_command,	&doctor_command,
};

static void print_usage(FILE *stream)
{
	fputs("Usage: pmctl COMMAND [OPTION]...\n"
	      "Count the joules, bytes and flops that a program, or one loop in it, costs.\n"
	      "\n"
	      "Commands:\n",
	      stream);
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		fprintf(stream, "  %-10s%s\n", commands[i]->name, commands[i]->summary);
	fputs("\n"
	      "Start with 'pmctl stat -g ENERGY ./app'. 'pmctl COMMAND --help' lists the\n"
	      "options, and 'pmctl --version' gives the version.\n",
	      stream);
}

static const struct command *find_command(const char *name)
{
	for (size_t i = 0; i < ARRAY_SIZE(commands); i++)
		if (!strcmp(commands[i]->name, name))
			return commands[i];
	return NULL;
}

static int run_command(const struct command *command, int argc, char **argv)
{
	struct pmctl *ctx;
	int status;

	if (pmctl_open(&ctx))
		return cli_fail_library(ctx);
	status = command->run(ctx, argc, argv);
	pmctl_close(ctx);
	return status;
}

static int dispatch(int argc, char **argv)
{
	const struct command *command;

	if (argc < 2) {
		print_usage(stderr);
		return EXIT_PMCTL;
	}
	if (!strcmp(argv[1], "--help") || !strcmp(argv[1], "-h") || !strcmp(argv[1], "help")) {
		command = argc > 2 ? find_command(argv[2]) : NULL;
		if (command)
			fputs(command->help, stdout);
		else
			print_usage(stdout);
		return 0;
	}
	if (!strcmp(argv[1], "--version") || !strcmp(argv[1], "-v")) {
		printf("pmctl %s\n", pmctl_version());
		return 0;
	}
	command = find_command(argv[1]);
	if (!command)
		return cli_fail("unknown command '%s'; 'pmctl --help' lists them", argv[1]);
	return run_command(command, argc - 1, argv + 1);
}

/*
 * A closed standard stream must not come to mean a counter or a result file. The
 * stand-in refuses writes, and is closed again for a measured program.
 */
static void reserve_standard_streams(void)
{
	int fd;

	do {
		fd = open("/dev/null", O_RDONLY | O_CLOEXEC);
	} while (fd >= 0 && fd <= STDERR_FILENO);
	if (fd >= 0)
		close(fd);
}

int main(int argc, char **argv)
{
	int status;

	reserve_standard_streams();
	status = dispatch(argc, argv);
	if ((fflush(stdout) || ferror(stdout)) && status != EXIT_PMCTL)
		return cli_fail("cannot write to standard output: %s", strerror(errno));
	return status;
}
