/* SPDX-License-Identifier: MIT */
/* Work that was running before the session: some processes, or a cgroup. */
#ifndef PMCTL_LIB_BACKEND_ATTACHMENT_H
#define PMCTL_LIB_BACKEND_ATTACHMENT_H

#include "common/cpumask.h"
#include "lib/base/diag.h"

/* Start it zeroed. It holds directories open, since a pid or a path may come round again. */
struct attachment {
	uint32_t count;
	int *directories; /* each process's under /proc, or the one cgroup's */
	bool is_cgroup;
};

int attachment_add_process(struct attachment *attachment, struct diag *diag, int32_t pid);
int attachment_set_cgroup(struct attachment *attachment, struct diag *diag, const char *path);
void attachment_release(struct attachment *attachment);

/* The processes' threads, ascending. Returns how many, or -ENOMEM; the caller frees *tids. */
int attachment_threads(const struct attachment *attachment, int32_t **tids);

/* Narrows cpus to those on which the work may run now, unless that would leave none. */
void attachment_narrow_cpus(const struct attachment *attachment, struct cpumask *cpus);

bool attachment_has_ended(const struct attachment *attachment);

#endif
