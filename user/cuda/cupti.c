// SPDX-License-Identifier: MIT
#include "cuda/cupti.h"

#include <errno.h>

#include "common/base.h"
#include "cuda/helper.h"
#include "lib/base/library.h"

struct cupti_functions cupti;

int cupti_load(void)
{
#define SYMBOL(function, ...) { #function, &cupti.function },
	static const struct library_symbol symbols[] = { CUPTI_CALLS(SYMBOL) };
	static bool loaded;
	char problem[LIBRARY_PROBLEM_MAX];

	if (!loaded)
		loaded = library_load("libcupti.so.13", symbols, ARRAY_SIZE(symbols), problem);
	return loaded ? 0 : reply_fail(-ELIBACC, "%s", problem);
}
