/* SPDX-License-Identifier: MIT */
/* PMUs in a made-up /sys, and events resolved against them. */
#ifndef PMCTL_TESTS_FAKE_PMUS_H
#define PMCTL_TESTS_FAKE_PMUS_H

/* clang-format off */
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>
#include <cmocka.h>
/* clang-format on */

#include "fake_tree.h"
#include "lib/event/pmu.h"
#include "lib/event/resolve.h"

#define CATALOG_TEST(test) \
	cmocka_unit_test_setup_teardown(test, fake_tree_setup, fake_tree_teardown)

/* files has the form "FILE=CONTENT FILE=CONTENT", as in "type=8 format/event=config:0-15". */
void fake_pmu(struct fake_tree *tree, const char *name, const char *files);

/* With the fields of Intel's cores. */
void fake_x86_core_pmu(struct fake_tree *tree, const char *name, uint32_t type);

/* With the fields and aliases of Ice Lake's memory controllers. */
void fake_imc(struct fake_tree *tree, uint32_t number, const char *cpumask);

/* 48 cores, with their PMU. */
void fake_fx700(struct fake_tree *tree);

/* Two packages of four cores, with their PMU. */
void fake_icelake(struct fake_tree *tree);

/* The event stays valid until the next call. label may be NULL. */
const struct event *resolved_with(struct fake_tree *tree, const char *name, const char *label);

static inline const struct event *resolved(struct fake_tree *tree, const char *name)
{
	return resolved_with(tree, name, NULL);
}

/* Resolving fails with this errno, and a message that holds this text. */
void assert_refused(struct fake_tree *tree, const char *name, int error, const char *text);

/* The event has no instance, for this cause alone, and a detail that holds this text. */
void assert_unsupported(const struct event *event, uint64_t cause, const char *text);

/* expected has a word "PMU:CONFIG@ID[CPUS]" for each instance, with CONFIG in hexadecimal. */
void assert_instances(const struct event *event, const char *expected);

#endif
