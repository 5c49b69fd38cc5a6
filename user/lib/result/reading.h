/* SPDX-License-Identifier: MIT */
/* The rules that turn counts into readings, for whole runs and regions alike. */
#ifndef PMCTL_LIB_RESULT_READING_H
#define PMCTL_LIB_RESULT_READING_H

#include "lib/result/result.h"

/* A reading that belongs where the counter does, with its status, and nothing counted yet. */
struct reading reading_for(const struct counter *counter);

/* Adds notes, and makes the status at least as bad as the given one. */
void reading_degrade(struct reading *reading, enum pmctl_status status, note_set notes);

/*
 * Sets the status from the reading's times. Lost time scales a counter that may rotate,
 * and is a gap in one that may not. A counter that never ran has no value.
 */
void reading_judge(struct reading *reading, bool may_rotate);

/* The same for one thread's view of a CMG, which should have lasted wall_ns. */
void reading_judge_view(struct reading *reading, uint64_t wall_ns);

/* Adds another box of the same domain, scaling each by its own times first. */
void reading_add_box(struct reading *sum, const struct reading *box);

#endif
