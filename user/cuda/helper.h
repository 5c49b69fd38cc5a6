/* SPDX-License-Identifier: MIT */
/* The helper's work for each request. All return 0 or a negative errno. */
#ifndef PMCTL_CUDA_HELPER_H
#define PMCTL_CUDA_HELPER_H

#include "lib/backend/cupti_protocol.h"

/* ---- reply.c ---- */

void reply_row(const struct cupti_reply *row);

/* Sets the text of the last reply, and returns error. */
int reply_fail(int error, const char *format, ...) __attribute__((format(printf, 2, 3)));
void reply_finish(int error);

/* ---- metrics.c: needs no GPU ---- */

int metrics_list(const char *chip);
int metrics_find(const char *chip, const char *name);

/* ---- sampling.c ---- */

/* Makes a GPU known, under the next number. The chip's name must stay. */
int sampling_add_device(const char *chip);

int sampling_add_metric(uint32_t device, const char *name);
int sampling_start(void);
int sampling_read(void);
int sampling_stop(void);

/* Moves samples out of the GPUs' buffers. Returns the milliseconds until it is due again, or -1. */
int sampling_drain(void);

#endif
