// SPDX-License-Identifier: MIT
#include "lib/session/job.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/random.h>
#include <unistd.h>

#include "common/base.h"
#include "common/launcher.h"

static void make_unique(char *name, size_t size)
{
	uint64_t number;

	if (getrandom(&number, sizeof(number), GRND_NONBLOCK) != sizeof(number))
		number = monotonic_ns() ^ (uint64_t)getpid() << 32;
	snprintf(name, size, "run-%016" PRIx64, number);
}

void job_detect(struct job *job, const char *name)
{
	struct launch launch;

	launch_detect(&launch, name != NULL);
	*job = (struct job){
		.rank = launch.rank,
		.ranks = launch.ranks,
		.among_ranks = name || launch_has_other_ranks(&launch),
	};
	gethostname(job->host, sizeof(job->host) - 1);
	make_unique(job->share_key, sizeof(job->share_key));
	if (name || !launch.launcher)
		snprintf(job->name, sizeof(job->name), "%s", name ? name : job->share_key);
	else
		launch_key(&launch, job->name, sizeof(job->name));
	if (name && launch.launcher)
		launch_key(&launch, job->launch, sizeof(job->launch));
	batch_job_key(job->batch, sizeof(job->batch));
	if (job->among_ranks)
		memcpy(job->share_key, job->name, sizeof(job->share_key));
}

/* It may be a whole name of a directory, so it must not lead elsewhere, or be hidden. */
static void put_file_name_part(FILE *stream, const char *text)
{
	for (const char *c = text; *c; c++)
		fputc(*c == '/' || (*c == '.' && c == text) ? '_' : *c, stream);
}

static bool put_placeholder(FILE *stream, const struct job *job, char letter)
{
	const bool is_rank = job->among_ranks || job->rank >= 0;

	switch (letter) {
	case 'h':
		put_file_name_part(stream, job->host);
		return true;
	case 'j':
		put_file_name_part(stream, !is_rank && job->batch[0] ? job->batch : job->name);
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
