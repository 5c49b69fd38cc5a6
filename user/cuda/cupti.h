/* SPDX-License-Identifier: MIT */
/*
 * The part of CUPTI 13 that the helper uses. The library is loaded at run time, so building pmctl
 * needs nothing of NVIDIA's; `make test-cupti` holds these layouts against the real headers.
 */
#ifndef PMCTL_CUDA_CUPTI_H
#define PMCTL_CUDA_CUPTI_H

#include <stddef.h>
#include <stdint.h>

enum cupti_result {
	CUPTI_OK = 0,
	CUPTI_ALREADY_ENABLED = 7,
	CUPTI_OVERFLOW = 8,
	CUPTI_BUSY = 26,
	CUPTI_NOT_SUPPORTED = 27,
	CUPTI_VIRTUAL_DEVICE = 33,
	CUPTI_NO_PRIVILEGE = 35,
	CUPTI_VIRTUAL_NO_PRIVILEGE = 40,
	CUPTI_CONFIDENTIAL_DEVICE = 41,
	CUPTI_MIG_DEVICE = 43,
	CUPTI_BAD_CHIP = 46,
};

enum cupti_metric_type {
	CUPTI_COUNTER,
	CUPTI_RATIO,
	CUPTI_THROUGHPUT,
	CUPTI_METRIC_TYPES
};

#define CUPTI_FOR_SAMPLING 1 /* a profiler's type */
#define CUPTI_IMAGE_FULL 1 /* why decoding stopped */

/* Every call takes one struct, which begins with this. */
struct cupti_head {
	size_t size;
	void *reserved;
};

/*
 * Each function with NVIDIA's name for its struct, the members, and the last of them. The size in
 * the head ends with that one, before any padding.
 */
/* clang-format off */
#define CUPTI_CALLS(X) \
	X(cuptiProfilerInitialize, CUpti_Profiler_Initialize_Params, head, /* no members */) \
	X(cuptiDeviceGetChipName, CUpti_Device_GetChipName_Params, chip, \
		size_t device; const char *chip;) \
	X(cuptiProfilerHostGetSupportedChips, CUpti_Profiler_Host_GetSupportedChips_Params, chips, \
		size_t count; const char *const *chips;) \
	X(cuptiProfilerHostInitialize, CUpti_Profiler_Host_Initialize_Params, host, \
		int type; const char *chip; const uint8_t *availability; void *host;) \
	X(cuptiProfilerHostDeinitialize, CUpti_Profiler_Host_Deinitialize_Params, host, \
		void *host;) \
	X(cuptiProfilerHostGetBaseMetrics, CUpti_Profiler_Host_GetBaseMetrics_Params, count, \
		void *host; int type; const char *const *names; size_t count;) \
	X(cuptiProfilerHostGetSubMetrics, CUpti_Profiler_Host_GetSubMetrics_Params, suffixes, \
		void *host; int type; const char *name; size_t count; const char *const *suffixes;) \
	X(cuptiProfilerHostGetMetricProperties, CUpti_Profiler_Host_GetMetricProperties_Params, \
		type, void *host; const char *name; const char *description; const char *hardware; \
		const char *unit; int type;) \
	X(cuptiProfilerHostConfigAddMetrics, CUpti_Profiler_Host_ConfigAddMetrics_Params, count, \
		void *host; const char **names; size_t count;) \
	X(cuptiProfilerHostGetConfigImageSize, CUpti_Profiler_Host_GetConfigImageSize_Params, \
		size, void *host; size_t size;) \
	X(cuptiProfilerHostGetConfigImage, CUpti_Profiler_Host_GetConfigImage_Params, config, \
		void *host; size_t size; uint8_t *config;) \
	X(cuptiProfilerHostGetNumOfPasses, CUpti_Profiler_Host_GetNumOfPasses_Params, passes, \
		size_t size; uint8_t *config; size_t passes;) \
	X(cuptiProfilerHostEvaluateToGpuValues, CUpti_Profiler_Host_EvaluateToGpuValues_Params, \
		values, void *host; const uint8_t *image; size_t size; size_t sample; \
		const char **names; size_t count; double *values;) \
	X(cuptiPmSamplingGetCounterAvailability, CUpti_PmSampling_GetCounterAvailability_Params, \
		availability, size_t device; size_t size; uint8_t *availability;) \
	X(cuptiPmSamplingEnable, CUpti_PmSampling_Enable_Params, sampler, \
		size_t device; void *sampler;) \
	X(cuptiPmSamplingDisable, CUpti_PmSampling_Disable_Params, sampler, void *sampler;) \
	X(cuptiPmSamplingStart, CUpti_PmSampling_Start_Params, sampler, void *sampler;) \
	X(cuptiPmSamplingStop, CUpti_PmSampling_Stop_Params, sampler, void *sampler;) \
	X(cuptiPmSamplingSetConfig, CUpti_PmSampling_SetConfig_Params, append_mode, \
		void *sampler; size_t size; const uint8_t *config; size_t buffer_size; \
		uint64_t interval; int trigger; int append_mode;) \
	X(cuptiPmSamplingGetCounterDataSize, CUpti_PmSampling_GetCounterDataSize_Params, size, \
		void *sampler; const char **names; size_t count; uint32_t samples; size_t size;) \
	X(cuptiPmSamplingCounterDataImageInitialize, \
		CUpti_PmSampling_CounterDataImage_Initialize_Params, image, \
		void *sampler; size_t size; uint8_t *image;) \
	X(cuptiPmSamplingDecodeData, CUpti_PmSampling_DecodeData_Params, overflow, \
		void *sampler; uint8_t *image; size_t size; int stop_reason; uint8_t overflow;) \
	X(cuptiPmSamplingGetCounterDataInfo, CUpti_PmSampling_GetCounterDataInfo_Params, \
		completed, const uint8_t *image; size_t size; size_t room; size_t populated; \
		size_t completed;)

#define CUPTI_DECLARE(function, nvidia_name, last, members) \
	struct function##_args { \
		struct cupti_head head; \
		members \
	}; \
	enum { function##_size = offsetof(struct function##_args, last) + \
				 sizeof(((struct function##_args *)0)->last) };
CUPTI_CALLS(CUPTI_DECLARE)

#define CUPTI_POINTER(function, nvidia_name, last, members) \
	int (*function)(struct function##_args *args);
struct cupti_functions {
	CUPTI_CALLS(CUPTI_POINTER)
};
/* clang-format on */

extern struct cupti_functions cupti;

/* Fills that in, once. Returns 0, or fails the request with -ELIBACC. */
int cupti_load(void);

/* Declares the arguments of a call. */
#define CUPTI_ARGS(function, variable, ...) \
	struct function##_args variable = { .head.size = function##_size, __VA_ARGS__ }

/* For a call whose only outcome is its result. */
#define CUPTI_CALL(function, ...) \
	cupti.function(&(struct function##_args){ .head.size = function##_size, __VA_ARGS__ })

#endif
