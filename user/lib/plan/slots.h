/* SPDX-License-Identifier: MIT */
/* Slots are a PMU's hardware counters. This works out which events have room side by side. */
#ifndef PMCTL_LIB_PLAN_SLOTS_H
#define PMCTL_LIB_PLAN_SLOTS_H

#include "lib/group/group.h"

/* Whether the group needs more slots than there are on the PMU of this instance. */
bool slots_run_out(const struct group *group, const struct pmu_instance *instance);

/* Whether the hardware can count all of a group's events at once. */
bool slots_suffice(const struct group *group);

/* The turn of a group that competes with no other, and so can be counted all the time. */
#define EVERY_TURN UINT32_MAX

/*
 * Sorts at most 64 groups into as few turns as first fit finds, numbered from 0: the groups of one
 * turn can be counted together, with an event that several have counted once. Returns how many
 * turns there are.
 */
uint32_t slots_assign_turns(struct group *const *groups, uint32_t count, uint32_t *turns);

#endif
