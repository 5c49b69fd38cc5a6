// SPDX-License-Identifier: MIT
/* pmctl-cupti: runs NVIDIA's CUPTI for libpmctl, which starts it. See cupti_protocol.h. */
#include <errno.h>
#include <poll.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/socket.h>
#include <unistd.h>

#include "common/base.h"
#include "cuda/cupti.h"
#include "cuda/helper.h"
#include "lib/base/library.h"

#define CUDA_ERROR_NO_DEVICE 100
#define UUID_BYTES 16

/* As NVML and nvidia-smi write it. */
static void format_uuid(const uint8_t uuid[UUID_BYTES], char *text)
{
	text += sprintf(text, "GPU-");
	for (int i = 0; i < UUID_BYTES; i++)
		text += sprintf(text, i == 4 || i == 6 || i == 8 || i == 10 ? "-%02x" : "%02x",
				uuid[i]);
}

/*
 * CUDA itself applies CUDA_VISIBLE_DEVICES and the device cgroup. No context is made: that would
 * take GPU memory, and lock the program out of a GPU in exclusive mode.
 */
static int list_devices(void)
{
	static int known;
	int (*init)(unsigned int flags);
	int (*device_count)(int *count);
	int (*device_at)(int *device, int ordinal);
	int (*device_uuid)(uint8_t uuid[UUID_BYTES], int device);
	const struct library_symbol symbols[] = {
		{ "cuInit", &init },
		{ "cuDeviceGetCount", &device_count },
		{ "cuDeviceGet", &device_at },
		{ "cuDeviceGetUuid", &device_uuid },
	};
	char problem[LIBRARY_PROBLEM_MAX];
	int count = 0, result;

	if (!library_load("libcuda.so.1", symbols, ARRAY_SIZE(symbols), problem))
		return reply_fail(-ENODEV, "%s", problem);
	result = init(0);
	if (!result)
		result = device_count(&count);
	if (result && result != CUDA_ERROR_NO_DEVICE)
		return reply_fail(-ENODEV, "CUDA does not start (its error %d)", result);
	if (!count)
		return reply_fail(-ENODEV, "CUDA finds no GPU that this job may use");
	if (cupti_load())
		return -ELIBACC;
	result = known ? CUPTI_OK : CUPTI_CALL(cuptiProfilerInitialize);
	if (result)
		return reply_fail(result == CUPTI_NO_PRIVILEGE ? -EACCES : -ENODEV,
				  "CUPTI does not start (its error %d)", result);

	for (int i = 0; i < count; i++) {
		CUPTI_ARGS(cuptiDeviceGetChipName, name, .device = i);
		struct cupti_reply row = { 0 };
		uint8_t uuid[UUID_BYTES];
		int device;

		if (device_at(&device, i) || device_uuid(uuid, device) ||
		    cupti.cuptiDeviceGetChipName(&name))
			return reply_fail(-ENODEV, "CUPTI cannot identify GPU %d", i);
		if (i == known && sampling_add_device(name.chip))
			return reply_fail(-ENOMEM, "out of memory");
		known += i == known;
		format_uuid(uuid, row.name);
		snprintf(row.chip, sizeof(row.chip), "%s", name.chip);
		reply_row(&row);
	}
	return 0;
}

static int serve(const struct cupti_request *request)
{
	switch (request->verb) {
	case CUPTI_DEVICES:
		return list_devices();
	case CUPTI_LIST:
		return cupti_load() ? -ELIBACC : metrics_list(request->chip);
	case CUPTI_FIND:
		return cupti_load() ? -ELIBACC : metrics_find(request->chip, request->name);
	case CUPTI_ADD:
		return sampling_add_metric(request->device, request->name);
	case CUPTI_START:
		return sampling_start();
	case CUPTI_READ:
		return sampling_read();
	case CUPTI_STOP:
		return sampling_stop();
	}
	return -EINVAL;
}

int main(void)
{
	struct pollfd ready = { .fd = STDIN_FILENO, .events = POLLIN };
	struct cupti_request request;
	ssize_t length;

	for (;;) {
		if (poll(&ready, 1, sampling_drain()) <= 0)
			continue;
		length = recv(STDIN_FILENO, &request, sizeof(request), 0);
		if (length != sizeof(request))
			break;
		reply_finish(serve(&request));
	}
	sampling_stop();
	if (!length)
		return EXIT_SUCCESS;
	fputs("pmctl-cupti is a part of libpmctl, and is not to be run by hand\n", stderr);
	return EXIT_FAILURE;
}
