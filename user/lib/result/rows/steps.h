/* SPDX-License-Identifier: MIT */
/* The sum of the steps of a batch job. */
#ifndef PMCTL_LIB_RESULT_STEPS_H
#define PMCTL_LIB_RESULT_STEPS_H

#include "lib/result/model/model.h"

/*
 * Gives results that stand side by side, in info.each, their info and rows. There are rows only
 * if they are steps of one batch job that measured the same groups.
 */
int result_sum_steps(struct pmctl_result *all);

#endif
