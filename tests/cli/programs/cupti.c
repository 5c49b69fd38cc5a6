// SPDX-License-Identifier: MIT
/*
 * Stands in for libcuda.so.1 and libcupti.so.13. Each word of the file "chips" is a GPU. A line
 * appended to the file "samples.N" is a sample of GPU N: a number, which every metric has (twice
 * that for a peak), or one of the words crash, overflow and nan. The file "refuse" holds the error
 * that enabling gives. Loading the library is noted in the file "loaded".
 *
 * With REAL_CUPTI defined as its path, NVIDIA's library answers all that needs no GPU.
 */
#include <dlfcn.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "cuda/cupti.h"

#define GPUS_MAX 4
#define BAD_PARAMETER 1
#define BAD_NAME 17

#define PROTOTYPE(function, ...) int function(struct function##_args *args);
CUPTI_CALLS(PROTOTYPE)
int cuInit(unsigned int flags);
int cuDeviceGetCount(int *count);
int cuDeviceGet(int *device, int ordinal);
int cuDeviceGetUuid(uint8_t *uuid, int device);

#define CALL(function) int function(struct function##_args *args)

struct image {
	size_t count;
	double samples[64];
};

static struct device {
	char chip[16];
	FILE *samples; /* while it is enabled */
	int started;
} devices[GPUS_MAX];
static int device_count;

static __attribute__((constructor)) void note_loading(void)
{
	FILE *file = fopen("loaded", "w");

	if (file)
		fclose(file);
}

int cuInit(unsigned int flags)
{
	FILE *file = fopen("chips", "r");

	if (!file)
		return 100;
	device_count = 0;
	while (device_count < GPUS_MAX && fscanf(file, "%15s", devices[device_count].chip) == 1)
		device_count++;
	return fclose(file) | (int)flags;
}

int cuDeviceGetCount(int *count)
{
	*count = device_count;
	return 0;
}

int cuDeviceGet(int *device, int ordinal)
{
	*device = ordinal;
	return 0;
}

int cuDeviceGetUuid(uint8_t *uuid, int device)
{
	memset(uuid, 0, 16);
	uuid[0] = 0xa0 + 0x10 * device;
	return 0;
}

CALL(cuptiProfilerInitialize)
{
	return args->head.size == sizeof(args->head) ? 0 : BAD_PARAMETER;
}

CALL(cuptiDeviceGetChipName)
{
	args->chip = devices[args->device].chip;
	return 0;
}

CALL(cuptiPmSamplingGetCounterAvailability)
{
	args->size = 0;
	return 0;
}

CALL(cuptiPmSamplingEnable)
{
	struct device *device = &devices[args->device];
	FILE *refusal = fopen("refuse", "r");
	char text[32];

	if (refusal) {
		const long error = fgets(text, sizeof(text), refusal) ? strtol(text, NULL, 10) : 0;

		fclose(refusal);
		return (int)error;
	}
	if (device->samples)
		return CUPTI_ALREADY_ENABLED;
	snprintf(text, sizeof(text), "samples.%zu", args->device);
	device->samples = fopen(text, "w+");
	args->sampler = device;
	return 0;
}

CALL(cuptiPmSamplingDisable)
{
	struct device *device = args->sampler;

	fclose(device->samples);
	device->samples = NULL;
	return 0;
}

CALL(cuptiPmSamplingSetConfig)
{
	return args->config && args->interval && args->buffer_size ? 0 : BAD_PARAMETER;
}

CALL(cuptiPmSamplingStart)
{
	((struct device *)args->sampler)->started = 1;
	return 0;
}

CALL(cuptiPmSamplingStop)
{
	((struct device *)args->sampler)->started = 0;
	return 0;
}

CALL(cuptiPmSamplingGetCounterDataSize)
{
	args->size = sizeof(struct image);
	return 0;
}

CALL(cuptiPmSamplingCounterDataImageInitialize)
{
	memset(args->image, 0, args->size);
	return 0;
}

CALL(cuptiPmSamplingDecodeData)
{
	const struct device *device = args->sampler;
	struct image *image = (struct image *)args->image;
	char line[64];

	clearerr(device->samples);
	while (device->started && image->count < 64 && fgets(line, sizeof(line), device->samples)) {
		if (!strcmp(line, "crash\n"))
			raise(SIGKILL);
		if (!strcmp(line, "overflow\n"))
			args->overflow = 1;
		else
			image->samples[image->count++] = strtod(line, NULL);
	}
	return 0;
}

CALL(cuptiPmSamplingGetCounterDataInfo)
{
	args->completed = ((const struct image *)args->image)->count;
	return 0;
}

CALL(cuptiProfilerHostEvaluateToGpuValues)
{
	for (size_t i = 0; i < args->count; i++)
		args->values[i] = ((const struct image *)args->image)->samples[args->sample] *
				  (strstr(args->names[i], ".peak_") ? 2 : 1);
	return 0;
}

#ifdef REAL_CUPTI

#define REAL(function) \
	((int (*)(void *))dlsym(dlopen(REAL_CUPTI, RTLD_LAZY | RTLD_DEEPBIND), #function))
#define FORWARD(function)                    \
	CALL(function)                       \
	{                                    \
		return REAL(function)(args); \
	}

CALL(cuptiProfilerHostInitialize)
{
	args->availability = NULL;
	return REAL(cuptiProfilerHostInitialize)(args);
}

FORWARD(cuptiProfilerHostGetSupportedChips)
FORWARD(cuptiProfilerHostDeinitialize)
FORWARD(cuptiProfilerHostGetBaseMetrics)
FORWARD(cuptiProfilerHostGetSubMetrics)
FORWARD(cuptiProfilerHostGetMetricProperties)
FORWARD(cuptiProfilerHostConfigAddMetrics)
FORWARD(cuptiProfilerHostGetConfigImageSize)
FORWARD(cuptiProfilerHostGetConfigImage)
FORWARD(cuptiProfilerHostGetNumOfPasses)

#else

/* One chip with these counters. The last takes a pass of its own. */
static const char *const chips[] = { "GH100" };
static const char *const bases[] = { "dram__bytes_read",
				     "dram__bytes_write",
				     "pcie__read_bytes",
				     "pcie__write_bytes",
				     "sm__cycles_active",
				     "sm__pipe_tensor_cycles_active",
				     "sm__pipe_fp64_cycles_active",
				     "lts__t_bytes" };
static const char *const suffixes[] = { ".sum", ".sum.peak_sustained_elapsed", ".sum.per_second" };
static uint8_t passes;

CALL(cuptiProfilerHostGetSupportedChips)
{
	args->chips = chips;
	args->count = 1;
	return 0;
}

CALL(cuptiProfilerHostInitialize)
{
	if (!strcmp(args->chip, "CRASH"))
		raise(SIGKILL);
	args->host = (void *)chips;
	return strcmp(args->chip, chips[0]) ? CUPTI_BAD_CHIP : 0;
}

CALL(cuptiProfilerHostDeinitialize)
{
	return args->host == chips ? 0 : BAD_PARAMETER;
}

CALL(cuptiProfilerHostGetBaseMetrics)
{
	args->names = bases;
	args->count = args->type == CUPTI_COUNTER ? sizeof(bases) / sizeof(*bases) : 0;
	return 0;
}

CALL(cuptiProfilerHostGetSubMetrics)
{
	args->suffixes = suffixes;
	args->count = sizeof(suffixes) / sizeof(*suffixes);
	return 0;
}

CALL(cuptiProfilerHostGetMetricProperties)
{
	args->description = "Made up";
	args->unit = strstr(args->name, "bytes") ? "byte" : "cycle";
	for (size_t i = 0; i < sizeof(bases) / sizeof(*bases); i++)
		if (!strncmp(args->name, bases[i], strlen(bases[i])) &&
		    args->name[strlen(bases[i])] == '.')
			return 0;
	return BAD_NAME;
}

CALL(cuptiProfilerHostConfigAddMetrics)
{
	passes = 1;
	for (size_t i = 0; i < args->count; i++)
		passes += args->count > 1 && strstr(args->names[i], "lts__");
	return 0;
}

CALL(cuptiProfilerHostGetConfigImageSize)
{
	args->size = 1;
	return 0;
}

CALL(cuptiProfilerHostGetConfigImage)
{
	args->config[0] = passes;
	return 0;
}

CALL(cuptiProfilerHostGetNumOfPasses)
{
	args->passes = args->config[0];
	return 0;
}

#endif
