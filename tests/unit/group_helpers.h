/* SPDX-License-Identifier: MIT */
/* What the tests of groups share. */
#ifndef PMCTL_TESTS_GROUP_HELPERS_H
#define PMCTL_TESTS_GROUP_HELPERS_H

#include "lib/group/formula.h"
#include "lib/group/parse.h"

/* The group of a file called g.txt, unresolved; or NULL, with the context's error set. */
struct group *parse_bytes(struct pmctl *ctx, const char *bytes, size_t size);

/* Fails the test if the formula does not compile. */
double evaluate_metric(const struct group *group, const struct group_metric *metric,
		       const double *events, const double constants[CONSTANT_COUNT]);

/* "LABEL=EVENT ...; NAME [UNIT] = FORMULA; ...", in a buffer that the next call reuses. */
const char *group_outline(const struct group *group);

void assert_holds(const char *text, const char *part);

/* For cmocka: *state is a context. */
int context_setup(void **state);
int context_teardown(void **state);

#endif
