// SPDX-License-Identifier: MIT
/*
 * PM sampling: at fixed intervals a GPU writes what its counters gained, for all that runs on it,
 * into a buffer. CUPTI decodes that into an image, and evaluates metrics from the image's samples.
 */
#include <errno.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "common/base.h"
#include "common/heap.h"
#include "cuda/cupti.h"
#include "cuda/helper.h"

/* In cycles of the GPU, since Turing and GA100 cannot trigger by time: 3 ms at 1.4 GHz. */
#define SAMPLE_INTERVAL (1 << 22)
#define DRAIN_PERIOD_MS 100

/* Both hold some seconds of samples, in case this process has to wait for a CPU. */
#define BUFFER_SIZE (32 << 20)
#define IMAGE_SAMPLES 1024

#define METRICS_MAX 128

struct sampled_gpu {
	const char *chip;
	uint8_t *availability; /* which counters this very GPU has */

	/* The metrics that fit in one pass. */
	uint32_t count;
	const char *names[METRICS_MAX];
	double totals[METRICS_MAX];
	void *host;
	uint8_t *config; /* CUPTI goes on using it */
	size_t config_size;

	void *sampler; /* NULL unless it is enabled */
	uint8_t *image;
	size_t image_size;
	uint64_t losses;
	bool overflowed; /* a GPU does not recover from that */
};

/* A metric that pmctl asked for. */
struct sampled_metric {
	uint32_t device;
	char name[CUPTI_NAME_MAX];
	uint32_t place; /* among its GPU's */
	int error;
};

static struct sampled_gpu *gpus;
static uint32_t gpu_count;
static struct sampled_metric *metrics;
static uint32_t metric_count;
static uint64_t drained_ns;

static int errno_of(int result)
{
	switch (result) {
	case CUPTI_OK:
		return 0;
	case CUPTI_NO_PRIVILEGE:
	case CUPTI_VIRTUAL_NO_PRIVILEGE:
		return -EACCES;
	case CUPTI_ALREADY_ENABLED:
	case CUPTI_BUSY:
		return -EBUSY;
	case CUPTI_NOT_SUPPORTED:
	case CUPTI_VIRTUAL_DEVICE:
	case CUPTI_CONFIDENTIAL_DEVICE:
	case CUPTI_MIG_DEVICE:
		return -EOPNOTSUPP;
	default:
		return -EIO;
	}
}

int sampling_add_device(const char *chip)
{
	struct sampled_gpu *grown = array_grow(gpus, gpu_count, sizeof(*gpus));

	if (!grown)
		return -ENOMEM;
	gpus = grown;
	gpus[gpu_count++] = (struct sampled_gpu){ .chip = chip };
	return 0;
}

int sampling_add_metric(uint32_t device, const char *name)
{
	struct sampled_metric *grown;

	if (device >= gpu_count)
		return -ENODEV;
	grown = array_grow(metrics, metric_count, sizeof(*metrics));
	if (!grown)
		return -ENOMEM;
	metrics = grown;
	metrics[metric_count] = (struct sampled_metric){ .device = device };
	memcpy(metrics[metric_count++].name, name, CUPTI_NAME_MAX);
	return 0;
}

static int gpu_read_availability(struct sampled_gpu *gpu)
{
	CUPTI_ARGS(cuptiPmSamplingGetCounterAvailability, args, .device = gpu - gpus);
	const int err = errno_of(cupti.cuptiPmSamplingGetCounterAvailability(&args));

	if (err)
		return err;
	args.availability = gpu->availability = malloc(args.size + 1);
	if (!gpu->availability)
		return -ENOMEM;
	return errno_of(cupti.cuptiPmSamplingGetCounterAvailability(&args));
}

static void gpu_forget_config(struct sampled_gpu *gpu)
{
	if (gpu->host)
		CUPTI_CALL(cuptiProfilerHostDeinitialize, .host = gpu->host);
	free(gpu->config);
	gpu->host = NULL;
	gpu->config = NULL;
}

/* Makes the configuration for its metrics. -E2BIG if they need more than one pass. */
static int gpu_configure(struct sampled_gpu *gpu)
{
	CUPTI_ARGS(cuptiProfilerHostInitialize, host, .type = CUPTI_FOR_SAMPLING, .chip = gpu->chip,
		   .availability = gpu->availability);
	CUPTI_ARGS(cuptiProfilerHostGetConfigImageSize, size);
	CUPTI_ARGS(cuptiProfilerHostGetNumOfPasses, passes);
	int err;

	/* A host cannot drop a metric again. */
	gpu_forget_config(gpu);
	err = errno_of(cupti.cuptiProfilerHostInitialize(&host));
	if (err)
		return err;
	size.host = gpu->host = host.host;
	err = CUPTI_CALL(cuptiProfilerHostConfigAddMetrics, .host = gpu->host, .names = gpu->names,
			 .count = gpu->count);
	if (err)
		return -EOPNOTSUPP;
	if (cupti.cuptiProfilerHostGetConfigImageSize(&size))
		return -EIO;
	passes.size = gpu->config_size = size.size;
	passes.config = gpu->config = malloc(size.size);
	if (!gpu->config)
		return -ENOMEM;
	err = CUPTI_CALL(cuptiProfilerHostGetConfigImage, .host = gpu->host, .size = size.size,
			 .config = gpu->config);
	if (err || cupti.cuptiProfilerHostGetNumOfPasses(&passes))
		return -EIO;
	return passes.passes > 1 ? -E2BIG : 0;
}

/* With one_by_one, each metric that does not fit beside those before it gets an error. */
static int gpu_choose_metrics(struct sampled_gpu *gpu, bool one_by_one)
{
	gpu->count = 0;
	for (struct sampled_metric *metric = metrics; metric < metrics + metric_count; metric++) {
		if (&gpus[metric->device] != gpu)
			continue;
		if (gpu->count == METRICS_MAX) {
			metric->error = -E2BIG;
			continue;
		}
		metric->place = gpu->count++;
		gpu->names[metric->place] = metric->name;
		metric->error = one_by_one ? gpu_configure(gpu) : 0;
		if (metric->error)
			gpu->count--;
	}
	return gpu->count ? gpu_configure(gpu) : -EOPNOTSUPP;
}

static int gpu_clear_image(const struct sampled_gpu *gpu)
{
	return CUPTI_CALL(cuptiPmSamplingCounterDataImageInitialize, .sampler = gpu->sampler,
			  .size = gpu->image_size, .image = gpu->image);
}

static int gpu_start(struct sampled_gpu *gpu)
{
	CUPTI_ARGS(cuptiPmSamplingEnable, enable, .device = gpu - gpus);
	CUPTI_ARGS(cuptiPmSamplingGetCounterDataSize, size, .names = gpu->names,
		   .samples = IMAGE_SAMPLES);
	int result, err = gpu_read_availability(gpu);

	if (!err && gpu_choose_metrics(gpu, false))
		err = gpu_choose_metrics(gpu, true);
	if (!err)
		err = errno_of(cupti.cuptiPmSamplingEnable(&enable));
	if (err)
		return err;
	size.sampler = gpu->sampler = enable.sampler;
	size.count = gpu->count;
	result = CUPTI_CALL(cuptiPmSamplingSetConfig, .sampler = gpu->sampler,
			    .size = gpu->config_size, .config = gpu->config,
			    .buffer_size = BUFFER_SIZE, .interval = SAMPLE_INTERVAL);
	if (!result)
		result = cupti.cuptiPmSamplingGetCounterDataSize(&size);
	if (result)
		return errno_of(result);
	gpu->image_size = size.size;
	gpu->image = malloc(size.size);
	if (!gpu->image)
		return -ENOMEM;
	result = gpu_clear_image(gpu);
	if (!result)
		result = CUPTI_CALL(cuptiPmSamplingStart, .sampler = gpu->sampler);
	return errno_of(result);
}

static void gpu_stop(struct sampled_gpu *gpu)
{
	if (gpu->sampler) {
		CUPTI_CALL(cuptiPmSamplingStop, .sampler = gpu->sampler);
		CUPTI_CALL(cuptiPmSamplingDisable, .sampler = gpu->sampler);
	}
	gpu_forget_config(gpu);
	free(gpu->image);
	free(gpu->availability);
	*gpu = (struct sampled_gpu){ .chip = gpu->chip };
}

static bool gpu_add_sample(struct sampled_gpu *gpu, size_t sample)
{
	double values[METRICS_MAX];
	bool whole = true;
	int result;

	result = CUPTI_CALL(cuptiProfilerHostEvaluateToGpuValues, .host = gpu->host,
			    .image = gpu->image, .size = gpu->image_size, .sample = sample,
			    .names = gpu->names, .count = gpu->count, .values = values);
	if (result)
		return false;
	for (uint32_t i = 0; i < gpu->count; i++) {
		if (isfinite(values[i]) && values[i] >= 0)
			gpu->totals[i] += values[i];
		else
			whole = false;
	}
	return whole;
}

static void gpu_drain(struct sampled_gpu *gpu)
{
	CUPTI_ARGS(cuptiPmSamplingDecodeData, decode, .sampler = gpu->sampler, .image = gpu->image,
		   .size = gpu->image_size);
	CUPTI_ARGS(cuptiPmSamplingGetCounterDataInfo, info, .image = gpu->image,
		   .size = gpu->image_size);
	const int result = cupti.cuptiPmSamplingDecodeData(&decode);

	gpu->overflowed |= decode.overflow || result == CUPTI_OVERFLOW;
	if (result || gpu->overflowed || decode.stop_reason == CUPTI_IMAGE_FULL)
		gpu->losses++;
	if (cupti.cuptiPmSamplingGetCounterDataInfo(&info)) {
		gpu->losses++;
		info.completed = 0;
	}
	for (size_t i = 0; i < info.completed; i++)
		gpu->losses += !gpu_add_sample(gpu, i);
	/* Samples that stayed in the image would be added again, so nothing more can be. */
	if (info.completed && gpu_clear_image(gpu)) {
		gpu->overflowed = true;
		free(gpu->image);
		gpu->image = NULL;
	}
}

static bool drain_all(void)
{
	bool any = false;

	for (struct sampled_gpu *gpu = gpus; gpu < gpus + gpu_count; gpu++) {
		if (gpu->image)
			gpu_drain(gpu);
		else if (gpu->overflowed)
			gpu->losses++;
		any |= gpu->image != NULL;
	}
	drained_ns = monotonic_ns();
	return any;
}

int sampling_drain(void)
{
	const uint64_t waited_ms = (monotonic_ns() - drained_ns) / NSEC_PER_MSEC;

	if (waited_ms < DRAIN_PERIOD_MS)
		return DRAIN_PERIOD_MS - (int)waited_ms;
	return drain_all() ? DRAIN_PERIOD_MS : -1;
}

static void start_device(uint32_t device)
{
	const int err = gpu_start(&gpus[device]);

	if (!err)
		return;
	gpu_stop(&gpus[device]);
	for (uint32_t i = 0; i < metric_count; i++)
		if (metrics[i].device == device && !metrics[i].error)
			metrics[i].error = err;
}

int sampling_start(void)
{
	for (uint32_t i = 0; i < metric_count; i++) {
		if (!metrics[i].error && !gpus[metrics[i].device].sampler)
			start_device(metrics[i].device);
		reply_row(&(struct cupti_reply){ .error = metrics[i].error });
	}
	return 0;
}

int sampling_read(void)
{
	drain_all();
	for (uint32_t i = 0; i < metric_count; i++) {
		const struct sampled_gpu *gpu = &gpus[metrics[i].device];
		struct cupti_reply row = { 0 };

		if (!metrics[i].error) {
			row.value = (uint64_t)round(gpu->totals[metrics[i].place]);
			row.losses = gpu->losses;
		}
		reply_row(&row);
	}
	return 0;
}

int sampling_stop(void)
{
	for (uint32_t i = 0; i < gpu_count; i++)
		gpu_stop(&gpus[i]);
	free(metrics);
	metrics = NULL;
	metric_count = 0;
	return 0;
}
