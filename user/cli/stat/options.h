/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_CLI_STAT_OPTIONS_H
#define PMCTL_CLI_STAT_OPTIONS_H

#include "cli/output.h"

/* Unfinished results are saved often at first, and then more and more rarely. */
#define SAVE_EVER_RARER UINT64_MAX

struct stat_options {
	const char **groups;
	uint32_t group_count;
	char *events; /* all -e lists, joined; or NULL */
	const char *cpus;
	bool confine;
	bool all_cpus;
	int32_t *pids;
	uint32_t pid_count;
	const char *cgroup;
	bool marker;
	enum pmctl_target marker_target; /* with marker */
	bool strict;
	uint64_t interval_ns; /* 0: no timeline */
	uint64_t slice_ns;
	uint64_t delay_ns;
	uint64_t duration_ns; /* 0: until the program ends */
	uint32_t runs; /* 0 without -r */
	bool passes;
	const char *output;
	bool brief;
	bool to_directory;
	bool has_format;
	struct output_options style;
	uint64_t save_ns; /* between unfinished results: a time, 0 for none, or SAVE_EVER_RARER */
	const char *backend;
	const char *job;
	char **program; /* NULL if there is none */
};

/* Whether it counts what runs already. A program then only sets how long. */
static inline bool stat_options_attach(const struct stat_options *options)
{
	return options->pid_count || options->cgroup;
}

/* Returns whether to go on and measure; if not, *status is the exit status. */
bool stat_options_parse(int argc, char **argv, struct stat_options *options, int *status);
void stat_options_release(struct stat_options *options);

#endif
