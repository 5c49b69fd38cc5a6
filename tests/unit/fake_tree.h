/* SPDX-License-Identifier: MIT */
/* Made-up /sys and /proc trees in a temporary directory. Any error fails the test. */
#ifndef PMCTL_TESTS_FAKE_TREE_H
#define PMCTL_TESTS_FAKE_TREE_H

#include <stdint.h>

#include "lib/api/context.h"

struct fake_tree {
	char root[256];
	struct pmctl *ctx; /* rooted there; it reads the tree on first need */
};

struct fake_tree *fake_tree_new(void);
void fake_tree_free(struct fake_tree *tree);

/* For cmocka_unit_test_setup_teardown(): *state is an empty tree. */
int fake_tree_setup(void **state);
int fake_tree_teardown(void **state);
#define TREE_TEST(test) cmocka_unit_test_setup_teardown(test, fake_tree_setup, fake_tree_teardown)

/* Replaces the context, so that changes to the tree are seen. Returns the new one. */
struct pmctl *fake_tree_reopen(struct fake_tree *tree);

/* Writes text and a newline to the path ("/sys/..."), and makes the directories above it. */
void fake_write(struct fake_tree *tree, const char *text, const char *path, ...)
	__attribute__((format(printf, 3, 4)));
void fake_write_number(struct fake_tree *tree, int64_t number, const char *path, ...)
	__attribute__((format(printf, 3, 4)));

/* Removes a file, or a directory with all that it holds. */
void fake_remove(struct fake_tree *tree, const char *path, ...)
	__attribute__((format(printf, 2, 3)));

enum fake_a64fx {
	FAKE_FX700, /* CPUs 0-47 on 4 nodes; each CMG a package, as RHEL 8 shows it */
	FAKE_FX700_CLUSTERS, /* the same chip as one package of 4 clusters */
	FAKE_FX700_FLAT, /* the same chip on Linux 6.12: core id = CPU, package id = node */
	FAKE_A64FX_24, /* 4 CMGs of 6 with sparse core ids */
	FAKE_FUGAKU, /* CPUs 0, 1 and 12-59 online of 60; 8 nodes, two without CPUs */
	FAKE_FX1000, /* CPUs 0-3 and 12-59, and no others present */
};

void fake_a64fx(struct fake_tree *tree, enum fake_a64fx shape);

/*
 * CPUs are numbered package by package, the first threads of all cores before the second.
 * A count of 0 means 1. Dies, nodes and L3 caches each split a package evenly.
 */
struct fake_x86 {
	const char *vendor; /* NULL: "GenuineIntel" */
	uint32_t family, model;
	uint32_t packages;
	uint32_t cores, dies, nodes, l3s; /* per package */
	uint32_t threads; /* per core */
};

void fake_x86(struct fake_tree *tree, const struct fake_x86 *shape);

/* Take a list such as "4-7". */
void fake_offline(struct fake_tree *tree, const char *cpus);
void fake_allow(struct fake_tree *tree, const char *cpus);

#endif
