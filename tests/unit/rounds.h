/* SPDX-License-Identifier: MIT */
#ifndef TESTS_UNIT_ROUNDS_H
#define TESTS_UNIT_ROUNDS_H

#include <stdlib.h>

/* How often a test of random inputs repeats. An emulated machine is far slower, and does fewer. */
static inline int rounds(int usual)
{
	return getenv("TEST_EMULATED") ? usual / 50 + 1 : usual;
}

#endif
