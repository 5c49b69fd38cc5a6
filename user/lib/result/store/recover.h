/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_RESULT_RECOVER_H
#define PMCTL_LIB_RESULT_RECOVER_H

#include "lib/result/model/model.h"

/* Gives a timeline that was cut off a total, from the intervals that it has. */
int run_recover(struct pmctl_result *result, struct run *run);

#endif
