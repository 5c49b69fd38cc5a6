/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_EVENT_CUDA_H
#define PMCTL_LIB_EVENT_CUDA_H

#include "lib/event/catalog.h"

extern const struct component cuda_component;

#endif
