/* SPDX-License-Identifier: MIT */
/* This process's place in a parallel job, as its launcher's environment tells it. */
#ifndef PMCTL_COMMON_LAUNCHER_H
#define PMCTL_COMMON_LAUNCHER_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* One start of a set of ranks: an mpirun, or a step of a batch job. */
struct launch {
	const struct launcher *launcher; /* NULL if there is none */
	int32_t rank; /* -1 without a launcher */
	int32_t ranks; /* -1 if unknown */
};

/* If the user has named the job, Slurm's rank counts even outside a step. */
void launch_detect(struct launch *launch, bool named);

/* Two runs from the shell of `srun --pty` have a launcher, but are not two ranks. */
static inline bool launch_has_other_ranks(const struct launch *launch)
{
	return launch->launcher && launch->ranks != 1;
}

/* The job key, which is the same for all its ranks. The launch must have a launcher. */
void launch_key(const struct launch *launch, char *key, size_t size);

/* The batch job around any launches. Returns false outside one. */
bool batch_job_key(char *key, size_t size);

bool launcher_is_present(void);

/* Whether the launcher lets this rank call MPI_Init only once, even in separate processes. */
bool launcher_starts_once(void);

#endif
