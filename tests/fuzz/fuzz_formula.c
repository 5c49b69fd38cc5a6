// SPDX-License-Identifier: MIT
/* Any text either compiles to a formula with a finite or no value, or fails at a place in it. */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "counter/counter.h"
#include "lib/group/formula.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
	static const char *const labels[] = { "PMC0", "PMC1:EDGEDETECT", "page-faults", "0INST" };
	static const double events[] = { 1e9, 0, NAN, 3 };
	static const double constants[CONSTANT_COUNT] = { 2, 4e-10, 4, 1, NAN };
	char *text = strndup((const char *)data, size);
	struct formula_error error;
	struct formula *formula;
	int err;

	if (!text)
		return 0;
	err = formula_compile(text, labels, ARRAY_SIZE(labels), &formula, &error);
	if (!err && isinf(formula_evaluate(formula, events, constants)))
		abort();
	if (err == -EINVAL && (!error.message[0] || !error.column || error.column > size + 1))
		abort();
	formula_free(formula);
	free(text);
	return 0;
}
