// SPDX-License-Identifier: MIT
#include "shm/atomic.h"

#include <sys/auxv.h>

bool atomic_has_lse;

#ifdef __aarch64__
static __attribute__((constructor)) void atomic_init(void)
{
	atomic_has_lse = getauxval(AT_HWCAP) & HWCAP_ATOMICS;
}
#endif
