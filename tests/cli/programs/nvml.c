// SPDX-License-Identifier: MIT
/*
 * Stands in for libnvidia-ml.so.1. Each line of the file "gpus" is a GPU: its millijoules,
 * or minus the error that reading it gives. Without the file the driver does not start.
 *
 * The same line of the file "models", if there is one, is a letter for the GPU's UUID and a word for
 * its model; the model "withheld" is outside the device cgroup. MIG-N is a slice of GPU N.
 *
 * Calls that start and stop the library are noted in the file "calls".
 */
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#define GPUS_MAX 8
#define NO_PERMISSION 4
#define DRIVER_NOT_LOADED 9

int nvmlInit_v2(void);
int nvmlShutdown(void);
int nvmlDeviceGetCount_v2(unsigned int *count);
int nvmlDeviceGetHandleByIndex_v2(unsigned int index, void **device);
int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules);
int nvmlDeviceGetUUID(void *device, char *uuid, unsigned int size);
int nvmlDeviceGetName(void *device, char *name, unsigned int size);
int nvmlDeviceGetHandleByUUID(const char *uuid, void **device);
int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void *slice, void **device);

static long long gpus[GPUS_MAX];
static char letters[GPUS_MAX + 1] = "abcdefgh", models[GPUS_MAX][16];
static unsigned int gpu_count;

static int read_gpus(void)
{
	FILE *file = fopen("gpus", "r");

	if (!file)
		return DRIVER_NOT_LOADED;
	gpu_count = 0;
	while (gpu_count < GPUS_MAX && fscanf(file, "%lld", &gpus[gpu_count]) == 1)
		gpu_count++;
	return fclose(file);
}

static void note(const char *call)
{
	FILE *file = fopen("calls", "a");

	if (file) {
		fprintf(file, "%s\n", call);
		fclose(file);
	}
}

int nvmlInit_v2(void)
{
	FILE *file = fopen("models", "r");

	for (int i = 0; file && i < GPUS_MAX; i++)
		if (fscanf(file, " %c %15s", &letters[i], models[i]) != 2)
			break;
	if (file)
		fclose(file);
	note("init");
	return read_gpus();
}

int nvmlShutdown(void)
{
	note("shutdown");
	return 0;
}

int nvmlDeviceGetCount_v2(unsigned int *count)
{
	*count = gpu_count;
	return 0;
}

int nvmlDeviceGetHandleByIndex_v2(unsigned int index, void **device)
{
	*device = &gpus[index];
	return strcmp(models[index], "withheld") ? 0 : NO_PERMISSION;
}

int nvmlDeviceGetUUID(void *device, char *uuid, unsigned int size)
{
	snprintf(uuid, size, "GPU-%c0000000-0000-0000-0000-000000000000",
		 letters[(long long *)device - gpus]);
	return 0;
}

int nvmlDeviceGetName(void *device, char *name, unsigned int size)
{
	snprintf(name, size, "%s", models[(long long *)device - gpus]);
	return 0;
}

int nvmlDeviceGetHandleByUUID(const char *uuid, void **device)
{
	*device = models[strtol(uuid + strlen("MIG-"), NULL, 10)];
	return 0;
}

int nvmlDeviceGetDeviceHandleFromMigDeviceHandle(void *slice, void **device)
{
	*device = &gpus[((char *)slice - models[0]) / sizeof(*models)];
	return 0;
}

int nvmlDeviceGetTotalEnergyConsumption(void *device, unsigned long long *millijoules)
{
	const long long *gpu = device;

	read_gpus();
	if (*gpu < 0)
		return (int)-*gpu;
	*millijoules = *gpu;
	return 0;
}
