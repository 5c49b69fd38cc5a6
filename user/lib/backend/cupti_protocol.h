/* SPDX-License-Identifier: MIT */
/*
 * What libpmctl and its helper program, pmctl-cupti, say to each other. The helper's standard input
 * is a SOCK_SEQPACKET socket. To each request it sends any number of rows, and then a last reply.
 * The two are installed together, so this may change freely.
 */
#ifndef PMCTL_LIB_BACKEND_CUPTI_PROTOCOL_H
#define PMCTL_LIB_BACKEND_CUPTI_PROTOCOL_H

#include <stdbool.h>
#include <stdint.h>

#define CUPTI_CHIP_MAX 16
#define CUPTI_NAME_MAX 192
#define CUPTI_TEXT_MAX 256

enum cupti_verb {
	CUPTI_DEVICES, /* a row for each GPU that CUDA shows the job: its UUID as name, and chip */
	CUPTI_LIST, /* a row for each metric of the chip: name, unit, text and additive */
	CUPTI_FIND, /* that row for one metric; -ENOENT if the chip lacks it */
	CUPTI_ADD, /* the metric of the device joins those that CUPTI_START samples */
	CUPTI_START, /* a row for each that was added: error */
	CUPTI_READ, /* a row for each that was added: value and losses */
	CUPTI_STOP, /* also forgets what was added */
};

struct cupti_request {
	enum cupti_verb verb;
	uint32_t device; /* the number of its row in CUPTI_DEVICES */
	char chip[CUPTI_CHIP_MAX];
	char name[CUPTI_NAME_MAX];
};

struct cupti_reply {
	bool last;
	/*
	 * 0 or a negative errno, which the last reply's text explains. A metric that cannot start
	 * has EACCES, EBUSY, EOPNOTSUPP, E2BIG (it needs another pass) or EIO.
	 */
	int32_t error;
	bool additive; /* its values for two spans of time add up to that for both */
	uint64_t value; /* the sum of all samples so far */
	uint64_t losses; /* how often samples were lost */
	char chip[CUPTI_CHIP_MAX];
	char unit[32];
	char name[CUPTI_NAME_MAX];
	char text[CUPTI_TEXT_MAX];
};

#endif
