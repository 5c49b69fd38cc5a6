/* SPDX-License-Identifier: MIT */
/* A metric's formula: compiled once, evaluated for each domain. */
#ifndef PMCTL_LIB_GROUP_FORMULA_H
#define PMCTL_LIB_GROUP_FORMULA_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#define FORMULA_BYTES_MAX 16384
#define FORMULA_NESTING_MAX 128

/* What a formula may name besides events. A NaN leaves its users without a value. */
enum formula_constant {
	CONSTANT_TIME, /* time: seconds */
	CONSTANT_INVERSE_CLOCK, /* inverseClock: 1 / Hz */
	CONSTANT_NUMA_DOMAINS, /* num_numadomains */
	CONSTANT_SOCKETS, /* num_sockets */
	CONSTANT_SVE_BITS, /* sve_bits: the measured program's vector length */
	CONSTANT_COUNT,
};

struct formula;

struct formula_error {
	uint32_t column; /* in the formula, from 1 */
	char message[160];
};

/* labels are the group's, in its order. Fails with -EINVAL, filling error, or -ENOMEM. */
int formula_compile(const char *text, const char *const *labels, uint32_t label_count,
		    struct formula **formula, struct formula_error *error);
void formula_free(struct formula *formula);

enum formula_use {
	FORMULA_UNUSED,
	/*
	 * Named only directly inside optional(...), which stands for 0 where the machine
	 * has no such event at all (unsupported): DRAM energy on a chip without that domain.
	 * An event that exists but was not counted still spoils the result, and so does a
	 * formula none of whose events exists.
	 */
	FORMULA_OPTIONAL,
	FORMULA_REQUIRED,
};

enum formula_use formula_event_use(const struct formula *formula, uint32_t event);
bool formula_uses_constant(const struct formula *formula, enum formula_constant constant);

/* An event with no value is NaN, and an optional one then 0. A NaN result means undefined. */
double formula_evaluate(const struct formula *formula, const double *events,
			const double constants[CONSTANT_COUNT]);

#endif
