// SPDX-License-Identifier: MIT
/*
 * The cuda backend: an NVIDIA GPU's own counters, which the helper process samples and adds up. An
 * encoding has the helper's number of the device in its first word, and the metric as its path.
 */
#include <errno.h>
#include <stdlib.h>
#include <string.h>

#include "lib/backend/backend.h"
#include "lib/backend/cupti_helper.h"

/* About the helper's sampling interval. A read lacks the sample that is under way. */
#define SAMPLE_PERIOD_NS (4 * NSEC_PER_MSEC)

_Static_assert(CUPTI_NAME_MAX == COUNTER_PATH_MAX, "a metric's name is an encoding's path");

/* What the helper last said of a counter. */
struct cuda_total {
	uint64_t value;
	uint64_t losses;
	uint64_t losses_reported;
};

/* The helper answers for a set's counters in their order. */
struct cuda_cursor {
	struct backend_set *set;
	uint32_t next;
};

static void cuda_refuse(struct open_counter *counter, int error)
{
	switch (error) {
	case -EBUSY:
		counter->status = PMCTL_STATUS_BUSY;
		counter->notes |= NOTE(GPU_BUSY);
		break;
	case -E2BIG:
		counter->status = PMCTL_STATUS_NOT_COUNTED;
		counter->notes |= NOTE(GPU_PASSES);
		break;
	case -EPIPE:
		counter->status = PMCTL_STATUS_NOT_COUNTED;
		counter->notes |= NOTE(HELPER_DIED);
		break;
	default:
		open_counter_refuse(counter, error);
	}
	counter->backend = NULL;
}

static int cuda_open(struct backend_set *set, struct open_counter *counter)
{
	(void)set;
	counter->update_ns = SAMPLE_PERIOD_NS;
	counter->data = calloc(1, sizeof(struct cuda_total));
	return counter->data ? 0 : -ENOMEM;
}

static int take_row(const struct cupti_reply *row, void *data)
{
	struct cuda_cursor *cursor = data;
	struct open_counter *counter;
	struct cuda_total *total;

	if (cursor->next == cursor->set->count)
		return -EIO;
	counter = cursor->set->counters[cursor->next++];
	if (row->error)
		cuda_refuse(counter, row->error);
	total = counter->data;
	total->value = row->value;
	total->losses = row->losses;
	return 0;
}

static int cuda_ask(struct backend_set *set, enum cupti_verb verb)
{
	const struct cupti_request request = { .verb = verb };
	struct cuda_cursor cursor = { .set = set };

	return cupti_helper_ask(set->data, &request, take_row, &cursor);
}

static int cuda_open_set(struct backend_set *set)
{
	struct cupti_helper *helper = cupti_helper_get(set->host);
	int err = 0;

	if (!helper)
		return -ENOMEM;
	/* A GPU samples one set of metrics at a time. */
	if (helper->sampling) {
		err = -E2BIG;
		goto refuse;
	}
	helper->sampling = true;
	set->data = helper;
	for (uint32_t i = 0; i < set->count && !err; i++) {
		const struct encoding *encoding = &set->counters[i]->counter->attr.encoding;
		struct cupti_request request = {
			.verb = CUPTI_ADD,
			.device = (uint32_t)encoding->config[0],
		};

		memcpy(request.name, encoding->path, sizeof(request.name));
		err = cupti_helper_ask(helper, &request, NULL, NULL);
	}
	if (!err)
		err = cuda_ask(set, CUPTI_START);
refuse:
	for (uint32_t i = 0; i < set->count && err; i++)
		if (set->counters[i]->backend)
			cuda_refuse(set->counters[i], err);
	return 0;
}

/* If the helper is gone, the totals stay as they were. */
static int cuda_read_set(struct backend_set *set)
{
	cuda_ask(set, CUPTI_READ);
	return 0;
}

static int cuda_read(struct backend_set *set, struct open_counter *counter, struct sample *sample)
{
	const struct cupti_helper *helper = set->data;
	struct cuda_total *total = counter->data;

	sample->count.value = total->value;
	if (helper->died)
		sample->gap = NOTE(HELPER_DIED);
	else if (total->losses != total->losses_reported)
		sample->gap = NOTE(SAMPLES_LOST);
	total->losses_reported = total->losses;
	return 0;
}

static void cuda_close_set(struct backend_set *set)
{
	struct cupti_helper *helper = set->data;

	cuda_ask(set, CUPTI_STOP);
	helper->sampling = false;
}

/* The helper needs no polling, but what it has not reported dies with it. */
static uint64_t cuda_poll_period_ns(const struct counter *counter)
{
	(void)counter;
	return NSEC_PER_SEC;
}

extern const struct backend_ops cuda_backend;
const struct backend_ops cuda_backend = {
	.name = "cuda",
	.denied = NOTE(GPU_DENIED),
	.open = cuda_open,
	.open_set = cuda_open_set,
	.read_set = cuda_read_set,
	.read = cuda_read,
	.poll_period_ns = cuda_poll_period_ns,
	.close_set = cuda_close_set,
};
