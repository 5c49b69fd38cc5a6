/* SPDX-License-Identifier: MIT */
/* --marker=openmp: has the loader put pmctl's OpenMP library into the program. */
#ifndef PMCTL_CLI_STAT_OPENMP_H
#define PMCTL_CLI_STAT_OPENMP_H

/*
 * Sets *variables to "NAME=value" strings for the program's environment. The vector ends with
 * NULL and is never to be freed. Warns if the program, a name as execvp() takes it, is static.
 * Returns 0, or EXIT_PMCTL after a message.
 */
int openmp_variables(const char *program, char ***variables);

#endif
