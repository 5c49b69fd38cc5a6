// SPDX-License-Identifier: MIT
/* The life of a collector. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "lib/session/regions/collector.h"

/* The shared memory is a sparse file, which counts against the limit on file sizes. */
static size_t choose_size(void)
{
	size_t size = shm_size_within_limits(SHM_SIZE);
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit))
		return size;
	while (size > limit.rlim_cur)
		size /= 2;
	return size;
}

static int make_shm(struct regions *regions)
{
	const size_t size = choose_size();
	void *mapping;

	if (size < SHM_MIN_SIZE / 4)
		return -EFBIG;
	regions->shm_fd = memfd_create("pmctl-regions", MFD_CLOEXEC);
	if (regions->shm_fd < 0 || ftruncate(regions->shm_fd, (off_t)size))
		return -errno;
	mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, regions->shm_fd, 0);
	if (mapping == MAP_FAILED)
		return -errno;
	madvise(mapping, size, MADV_DONTDUMP);
	regions->shm = mapping;
	regions->shm_size = size;
	shm_init(regions->shm, (uint32_t)size);
	return 0;
}

static int write_plans(struct regions *regions)
{
	const uint32_t count = regions->setup->group_count;
	struct marker_shm *shm = regions->shm;
	const char *share_key = layout_string(shm, regions->setup->origin.share_key);
	const struct shm_group *groups = shm_alloc_lines(shm, count * sizeof(*groups));
	int err = 0;

	regions->groups = calloc(count, sizeof(*regions->groups));
	if (!share_key || !groups || !regions->groups)
		return -ENOMEM;
	shm->share_key = shm_offset(shm, share_key);
	shm->groups = shm_offset(shm, groups);
	shm->group_count = count;
	shm->cpu_limit = regions->topology->cpu_limit;
	for (uint32_t i = 0; !err && i < count; i++) {
		err = layout_group(regions, i);
		if (!err)
			err = domains_open(regions, &regions->groups[i]);
	}
	return err;
}

/* From here on programs may write, so the collector goes by a copy of what it wrote. */
static int copy_plans(struct regions *regions)
{
	const uint32_t size = regions->shm->used;

	if (posix_memalign((void **)&regions->plan, SHM_LINE, size))
		return -ENOMEM;
	memcpy(regions->plan, regions->shm, size);
	for (uint32_t i = 0; i < regions->setup->group_count; i++)
		regions->groups[i].entry = shm_group(regions->plan, i);
	return 0;
}

static int start(struct regions *regions)
{
	int err = make_shm(regions);

	if (!regions->shm)
		return err;
	/* Without the table, shared values stay whole, and say so. */
	if (regions->setup->request.among_ranks &&
	    !rank_table_open(&regions->ranks, regions->setup->origin.share_key)) {
		regions->shm->among_ranks = true;
		regions->shm->rank_member = regions->ranks.member;
	}
	regions->shm->whole_process = regions->setup->target == PMCTL_TARGET_PROCESS_REGIONS;
	err = write_plans(regions);
	if (!err && regions->shm->whole_process)
		err = phases_open(regions);
	if (!err)
		err = copy_plans(regions);
	if (err)
		return err;
	regions_poll(regions);
	return 0;
}

static int fail_setup(struct host *host, int err)
{
	return diag_fail(&host->diag, err, "cannot set up marker regions: %s%s", strerror(-err),
			 err == -EFBIG ? "; raise 'ulimit -f'" : "");
}

int regions_start(const struct session_setup *setup, struct regions **regions)
{
	struct host *host = setup->host;
	int err;

	*regions = malloc(sizeof(**regions));
	if (!*regions)
		return diag_no_memory(&host->diag);
	**regions = (struct regions){
		.host = host,
		.setup = setup,
		.topology = setup->request.topology,
		.shm_fd = -1,
		.start_ticks = ticks_now(),
	};
	pthread_mutex_init(&(*regions)->lock, NULL);
	err = start(*regions);
	if (!err)
		return 0;
	regions_free(*regions);
	*regions = NULL;
	return fail_setup(host, err);
}

int regions_serve(struct regions *regions)
{
	const int err = server_start(regions);

	return err ? fail_setup(regions->host, err) : 0;
}

void regions_free(struct regions *regions)
{
	if (!regions)
		return;
	server_stop(regions->server);
	for (uint32_t i = 0; regions->groups && i < regions->setup->group_count; i++) {
		domains_close(&regions->groups[i]);
		free(regions->groups[i].counters);
		free(regions->groups[i].task_counters);
	}
	if (regions->shm)
		munmap(regions->shm, regions->shm_size);
	if (regions->shm_fd >= 0)
		close(regions->shm_fd);
	pthread_mutex_destroy(&regions->lock);
	phases_close(regions->phases);
	rank_table_close(&regions->ranks);
	free(regions->watched);
	free(regions->plan);
	free(regions->groups);
	free(regions);
}

const char *regions_variable(const struct regions *regions)
{
	return regions->variable;
}

uint64_t regions_poll(struct regions *regions)
{
	uint64_t due_ns = regions->ranks.base ? RANK_REPAIR_PERIOD_NS : POLL_PERIOD_NS / 2;

	rank_table_repair(&regions->ranks);
	for (uint32_t i = 0; i < regions->setup->group_count; i++) {
		const uint64_t period_ns = domains_poll(regions, i);

		if (period_ns < due_ns)
			due_ns = period_ns;
	}
	if (regions->phases) {
		uint64_t period_ns;

		pthread_mutex_lock(&regions->lock);
		period_ns = phases_update(regions);
		pthread_mutex_unlock(&regions->lock);
		if (period_ns < due_ns)
			due_ns = period_ns;
	}
	return due_ns;
}
