// SPDX-License-Identifier: MIT
#include "common/launcher.h"

#include <ctype.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "common/base.h"

/* Each list is tried in order, and ends at its first NULL. */
#define VARIABLES_MAX 7

struct launcher {
	const char *rank;
	const char *ranks[VARIABLES_MAX];
	const char *launch[VARIABLES_MAX]; /* tells launches within one batch job apart */
};

/*
 * Innermost first: mpirun may start its daemons with srun, and its ranks then inherit
 * Slurm's variables. Open MPI does so on remote hosts only, so the step is no key there.
 */
static const struct launcher launchers[] = {
	{ "OMPI_COMM_WORLD_RANK",
	  { "OMPI_COMM_WORLD_SIZE" },
	  { "PMIX_NAMESPACE", "OMPI_MCA_ess_base_jobid", "OMPI_MCA_orte_ess_jobid" } },
	/* MPICH and Intel MPI, and any other launcher while it serves their protocol, PMI. */
	{ "PMI_RANK",
	  { "PMI_SIZE" },
	  { "I_MPI_HYDRA_UUID", "FLUX_JOB_ID", "PALS_APID", "SLURM_STEP_ID", "SLURM_STEPID",
	    "PMI_JOBID" } },
	/* MVAPICH's mpirun_rsh. */
	{ "MV2_COMM_WORLD_RANK", { "MV2_COMM_WORLD_SIZE" }, { "MPIRUN_ID", "SLURM_STEP_ID" } },
	{ "FLUX_TASK_RANK", { "FLUX_JOB_SIZE" }, { "FLUX_JOB_ID" } },
	/* Cray's mpiexec and aprun. */
	{ "PALS_RANKID", { "PMI_SIZE" }, { "PALS_APID" } },
	/* Fujitsu's launcher is one of these. */
	{ "PMIX_RANK",
	  { "OMPI_MCA_orte_ess_num_procs", "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "PJM_MPI_PROC" },
	  { "SLURM_STEP_ID", "PMIX_NAMESPACE", "PLE_JOBID" } },
	{ "SLURM_PROCID",
	  { "SLURM_STEP_NUM_TASKS", "SLURM_NTASKS" },
	  { "SLURM_STEP_ID", "SLURM_STEPID" } },
};

static const char *const batch_job[] = {
	"SLURM_JOB_ID", "SLURM_JOBID", "PJM_SUBJOBID", "PJM_JOBID", "PBS_JOBID", "LSB_JOBID", NULL,
};

static const char *first_set(const char *const *variables)
{
	for (; *variables; variables++) {
		const char *value = getenv(*variables);

		if (value && *value)
			return value;
	}
	return NULL;
}

/* -1 for anything but a number from 0 to INT32_MAX. */
static int32_t to_number(const char *text)
{
	unsigned long long number;
	char *end;

	if (!text || !isdigit((unsigned char)*text))
		return -1;
	number = strtoull(text, &end, 10);
	return *end || number > INT32_MAX ? -1 : (int32_t)number;
}

/*
 * Hydra, MPICH's launcher, exports no job id. But its proxy, which made the socket in
 * PMI_FD, has the address of this launch's mpiexec among its arguments on every host.
 */
static char *hydra_launch(void)
{
	const int fd = to_number(getenv("PMI_FD"));
	socklen_t length = sizeof(struct ucred);
	char path[32], *argument = NULL;
	bool is_next = false, found = false;
	struct ucred proxy;
	FILE *arguments;
	size_t size = 0;

	if (fd < 0 || getsockopt(fd, SOL_SOCKET, SO_PEERCRED, &proxy, &length))
		return NULL;
	snprintf(path, sizeof(path), "/proc/%d/cmdline", proxy.pid);
	arguments = fopen(path, "re");
	if (!arguments)
		return NULL;
	while (!found && getdelim(&argument, &size, '\0', arguments) > 0) {
		found = is_next;
		is_next = !strcmp(argument, "--control-port");
	}
	fclose(arguments);
	if (found)
		return argument;
	free(argument);
	return NULL;
}

static const struct launcher *find_launcher(bool named)
{
	const struct launcher *slurm = &launchers[ARRAY_SIZE(launchers) - 1];

	for (const struct launcher *launcher = launchers; launcher <= slurm; launcher++) {
		if (to_number(getenv(launcher->rank)) < 0)
			continue;
		/* A batch script and salloc's shell have a rank too, but no ordinary step. */
		if (launcher != slurm || named || to_number(first_set(slurm->launch)) >= 0)
			return launcher;
	}
	return NULL;
}

void launch_detect(struct launch *launch, bool named)
{
	*launch = (struct launch){ .launcher = find_launcher(named), .rank = -1, .ranks = -1 };
	if (!launch->launcher)
		return;
	launch->rank = to_number(getenv(launch->launcher->rank));
	launch->ranks = to_number(first_set(launch->launcher->ranks));
	if (launch->ranks <= launch->rank)
		launch->ranks = -1;
}

bool batch_job_key(char *key, size_t size)
{
	const char *id = first_set(batch_job);
	/* The other systems give each element of a job array an id of its own. */
	const int32_t element = to_number(getenv("LSB_JOBINDEX"));
	/* A job that Slurm has requeued keeps its id. */
	const int32_t restarts = to_number(getenv("SLURM_RESTART_COUNT"));

	if (!id)
		return false;
	if (restarts > 0)
		snprintf(key, size, "%s-restart%d", id, restarts);
	else if (element > 0)
		snprintf(key, size, "%s_%d", id, element);
	else
		snprintf(key, size, "%s", id);
	return true;
}

void launch_key(const struct launch *launch, char *key, size_t size)
{
	char *hydra = hydra_launch();
	const char *name = hydra ? hydra : first_set(launch->launcher->launch);

	if (!batch_job_key(key, size))
		snprintf(key, size, "%s", name ? name : "unnamed");
	else if (name)
		snprintf(key + strlen(key), size - strlen(key), ".%s", name);
	free(hydra);
}

bool launcher_is_present(void)
{
	return find_launcher(false);
}

/* PMI gives each rank one connection, which MPI_Finalize ends. */
bool launcher_starts_once(void)
{
	return getenv("PMI_FD") || getenv("PMI_PORT");
}
