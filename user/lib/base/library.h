/* SPDX-License-Identifier: MIT */
/* Libraries that are loaded only when something needs them. */
#ifndef PMCTL_LIB_BASE_LIBRARY_H
#define PMCTL_LIB_BASE_LIBRARY_H

#include <stdbool.h>
#include <stddef.h>

#define LIBRARY_PROBLEM_MAX 256

struct library_symbol {
	const char *name;
	void *function; /* the address of a function pointer */
};

/*
 * Sets every pointer, or returns false and says why. The library stays loaded: it has
 * global state, which other contexts and the program itself may be using.
 */
bool library_load(const char *file, const struct library_symbol *symbols, size_t count,
		  char problem[LIBRARY_PROBLEM_MAX]);

#endif
