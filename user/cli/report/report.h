/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_CLI_REPORT_REPORT_H
#define PMCTL_CLI_REPORT_REPORT_H

#include "cli/cli.h"

/*
 * pmctl report, for one of several processes that are all given the same arguments. Only the
 * first of them prints and writes. Returns the exit status.
 */
int report_run(int argc, char **argv, const struct pmctl_peers *peers);

#endif
