/* SPDX-License-Identifier: MIT */
/* Descriptors that stay open inside the measured program, out of its way. */
#ifndef PMCTL_MARKER_DESCRIPTOR_H
#define PMCTL_MARKER_DESCRIPTOR_H

#include <stdbool.h>
#include <stdint.h>

/*
 * These two enclose the call that opens a descriptor, so that threads borrow one low number at
 * a time. The second moves fd to a high number and returns that, or passes an errno on.
 */
void descriptor_expect(void);
int descriptor_keep(int fd);
/* In place of the second, for a descriptor that has done its work. Ignores a negative fd. */
void descriptor_drop(int fd);

/* Whether the number still stands for what was kept. The program may have closed and reused it. */
bool descriptor_is_ours(int fd);

/*
 * For how long that answer holds. The kernel hands out the lowest free number, so a program has to
 * take all those below ours first.
 */
uint64_t descriptors_safe_ns(void);

/* Ignores a negative fd. */
void descriptor_close(int fd);

/* Fork handlers. The child starts with none. */
void descriptors_before_fork(void);
void descriptors_in_parent(void);
void descriptors_in_child(void);

#endif
