/* SPDX-License-Identifier: MIT */
#include "shm/shm.h"
