// SPDX-License-Identifier: MIT
#include "lib/session/job.h"

#include <ctype.h>
#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base.h"

/* Each list is tried in order, and ends at its first NULL. */
#define VARIABLES_MAX 5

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
	/* MPICH and Intel MPI. */
	{ "PMI_RANK", { "PMI_SIZE" }, { "SLURM_STEP_ID", "SLURM_STEPID", "PMI_JOBID" } },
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

static void make_unique(char *name, size_t size)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
		number = monotonic_ns() ^ (uint64_t)getpid() << 32;
	snprintf(name, size, "run-%016" PRIx64, number);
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

static void name_launch(struct job *job, const struct launcher *launcher)
{
	char *hydra = hydra_launch();
	const char *launch = hydra ? hydra : first_set(launcher->launch);
	const char *batch = first_set(batch_job);

	if (batch && launch)
		snprintf(job->name, sizeof(job->name), "%s.%s", batch, launch);
	else if (batch || launch)
		snprintf(job->name, sizeof(job->name), "%s", batch ? batch : launch);
	else
		snprintf(job->name, sizeof(job->name), "unnamed");
	free(hydra);
}

void job_detect(struct job *job, const char *name)
{
	const struct launcher *launcher = find_launcher(name != NULL);

	*job = (struct job){ .rank = -1, .ranks = -1 };
	gethostname(job->host, sizeof(job->host) - 1);
	make_unique(job->share_key, sizeof(job->share_key));
	if (launcher) {
		job->rank = to_number(getenv(launcher->rank));
		job->ranks = to_number(first_set(launcher->ranks));
		if (job->ranks <= job->rank)
			job->ranks = -1;
	}

	if (name || !launcher)
		snprintf(job->name, sizeof(job->name), "%s", name ? name : job->share_key);
	else
		name_launch(job, launcher);
	/* Two runs from the shell of `srun --pty` are not two ranks. */
	job->among_ranks = name || (launcher && job->ranks != 1);
	if (job->among_ranks)
		memcpy(job->share_key, job->name, sizeof(job->share_key));
}

static void put_file_name_part(FILE *stream, const char *text)
{
	for (; *text; text++)
		fputc(*text == '/' ? '_' : *text, stream);
}

static bool put_placeholder(FILE *stream, const struct job *job, char letter)
{
	const char *batch = job->among_ranks || job->rank >= 0 ? NULL : first_set(batch_job);

	switch (letter) {
	case 'h':
		put_file_name_part(stream, job->host);
		return true;
	case 'j':
		put_file_name_part(stream, batch ? batch : job->name);
		return true;
	case 'r':
		fprintf(stream, "%d", job->rank < 0 ? 0 : job->rank);
		return true;
	case 'p':
		fprintf(stream, "%d", getpid());
		return true;
	case '%':
		fputc('%', stream);
		return true;
	default:
		return false;
	}
}

int job_file_name(struct diag *diag, const struct job *job, const char *pattern, char **name)
{
	const char *next = pattern;
	FILE *stream;
	size_t size;
	int err = 0;

	*name = NULL;
	stream = open_memstream(name, &size);
	if (!stream)
		return diag_no_memory(diag);
	for (; !err && *next; next++) {
		if (*next != '%')
			fputc(*next, stream);
		else if (!put_placeholder(stream, job, *++next))
			err = diag_fail(diag, -EINVAL,
					"'%s': %%%.1s is none of %%h, %%r, %%j, %%p and %%%%",
					pattern, next);
	}
	if (fclose(stream) && !err)
		err = diag_no_memory(diag);
	if (err) {
		free(*name);
		*name = NULL;
	}
	return err;
}
