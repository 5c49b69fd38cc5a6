/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_TOPOLOGY_TSC_H
#define PMCTL_LIB_TOPOLOGY_TSC_H

/*
 * The rate of x86's time stamp counter, which is the nominal clock, to the MHz; NaN on other
 * CPUs. The kernel does not publish it, so finding it out takes a millisecond.
 */
double tsc_hz(void);

#endif
