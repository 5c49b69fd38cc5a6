/* SPDX-License-Identifier: MIT */
#include "cli/memory.h"
