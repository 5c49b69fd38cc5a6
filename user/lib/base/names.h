/* SPDX-License-Identifier: MIT */
#include "lib/base/notes.h"
