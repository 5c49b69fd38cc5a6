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

/* The ledger is a sparse file, which counts against the limit on file sizes. */
static size_t choose_size(void)
{
	size_t size = ledger_size_within_limits(LEDGER_SIZE);
	struct rlimit limit;

	if (getrlimit(RLIMIT_FSIZE, &limit))
		return size;
	while (size > limit.rlim_cur)
		size /= 2;
	return size;
}

static int make_ledger(struct regions *regions)
{
	const size_t size = choose_size();
	void *mapping;

	if (size < LEDGER_MIN_SIZE / 4)
		return -EFBIG;
	regions->ledger_fd = memfd_create("pmctl-regions", MFD_CLOEXEC);
	if (regions->ledger_fd < 0 || ftruncate(regions->ledger_fd, (off_t)size))
		return -errno;
	mapping = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, regions->ledger_fd, 0);
	if (mapping == MAP_FAILED)
		return -errno;
	madvise(mapping, size, MADV_DONTDUMP);
	regions->ledger = mapping;
	regions->ledger_size = size;
	ledger_init(regions->ledger, (uint32_t)size);
	return 0;
}

static int write_plans(struct regions *regions)
{
	const uint32_t count = regions->setup->group_count;
	struct ledger *ledger = regions->ledger;
	const char *share_key = layout_string(ledger, regions->setup->origin.share_key);
	const struct ledger_group *groups = ledger_alloc_lines(ledger, count * sizeof(*groups));
	int err = 0;

	regions->groups = calloc(count, sizeof(*regions->groups));
	if (!share_key || !groups || !regions->groups)
		return -ENOMEM;
	ledger->share_key = ledger_offset(ledger, share_key);
	ledger->groups = ledger_offset(ledger, groups);
	ledger->group_count = count;
	ledger->cpu_limit = regions->topology->cpu_limit;
	for (uint32_t i = 0; !err && i < count; i++) {
		err = layout_group(regions, i);
		if (!err)
			err = domains_open(regions, &regions->groups[i]);
	}
	return err;
}

static int start(struct regions *regions)
{
	int err = make_ledger(regions);

	if (!regions->ledger)
		return err;
	err = write_plans(regions);
	if (err)
		return err;
	regions_poll(regions);
	return server_start(regions);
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
		.ledger_fd = -1,
	};
	pthread_mutex_init(&(*regions)->reaping, NULL);
	err = start(*regions);
	if (!err)
		return 0;
	regions_free(*regions);
	*regions = NULL;
	return diag_fail(&host->diag, err, "cannot set up marker regions: %s%s", strerror(-err),
			 err == -EFBIG ? "; raise 'ulimit -f'" : "");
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
	if (regions->ledger)
		munmap(regions->ledger, regions->ledger_size);
	if (regions->ledger_fd >= 0)
		close(regions->ledger_fd);
	pthread_mutex_destroy(&regions->reaping);
	free(regions->groups);
	free(regions);
}

const char *regions_variable(const struct regions *regions)
{
	return regions->variable;
}

uint64_t regions_poll(struct regions *regions)
{
	uint64_t due_ns = POLL_PERIOD_NS / 2;

	for (uint32_t i = 0; i < regions->setup->group_count; i++) {
		const uint64_t period_ns = domains_poll(regions, &regions->groups[i]);

		if (period_ns < due_ns)
			due_ns = period_ns;
	}
	return due_ns;
}
