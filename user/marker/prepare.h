/* SPDX-License-Identifier: MIT */
/* The slow work around a span: a new name, another CPU or group, a sample of CPU times. */
#ifndef PMCTL_MARKER_PREPARE_H
#define PMCTL_MARKER_PREPARE_H

#include "marker/thread.h"

/* Fails if the name is not one that a region may have. */
int check_name(const char *name);

/* Finds or makes the thread's entry for a name. The empty one is for the library's own use. */
int prepare_region(struct marker_thread *thread, const char *name, struct thread_region **region);

/* Points a closed region to the totals for the thread's group and CPU. */
int prepare_totals(struct marker_thread *thread, struct thread_region *region);

/* Replaces those of the descriptors that a span needs which the program has closed. */
void prepare_descriptors(struct marker_thread *thread, struct thread_region *region);

/* Follows prepare_totals() when the span is really about to begin. */
void prepare_span(struct marker_thread *thread, struct thread_region *region);

/* Follows a span that was sampled, in which the epoch changed, or that makes a sample due. */
void review_span(struct marker_thread *thread, struct thread_region *region);

/* The group in which the thread last finished the region. */
uint32_t region_last_group(const struct marker_thread *thread, const struct thread_region *region);

#endif
