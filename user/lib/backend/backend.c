// SPDX-License-Identifier: MIT
/* The table of backends. */
#include "lib/backend/backend.h"

/* clang-format off */
#define BACKENDS(X) \
	X(module_backend) \
	X(perf_backend) \
	X(attach_backend) \
	X(powercap_backend) \
	X(node_backend) \
	X(nvml_backend) \
	X(rocm_backend) \
	X(cuda_backend)
/* clang-format on */

#define DECLARE(ops) extern const struct backend_ops ops;
BACKENDS(DECLARE)

const struct backend_ops *backend_at(uint32_t index)
{
#define ADDRESS(ops) &(ops),
	static const struct backend_ops *const backends[] = { BACKENDS(ADDRESS) };

	return index < ARRAY_SIZE(backends) ? backends[index] : NULL;
}
