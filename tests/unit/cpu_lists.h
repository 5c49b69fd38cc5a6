/* SPDX-License-Identifier: MIT */
/* CPU masks written as lists such as "0-3,8". Include it after cmocka.h. */
#ifndef PMCTL_TESTS_CPU_LISTS_H
#define PMCTL_TESTS_CPU_LISTS_H

#include "common/cpumask.h"

static inline struct cpumask mask_of(const char *list)
{
	struct cpumask mask;

	assert_int_equal(cpumask_parse(&mask, list), 0);
	return mask;
}

/* A macro, so that a failure names the caller's line. */
#define assert_mask(mask, list)                                                        \
	do {                                                                           \
		char text_[512];                                                       \
		assert_string_equal(cpumask_format(mask, text_, sizeof(text_)), list); \
	} while (0)

#endif
