/* SPDX-License-Identifier: MIT */
/*
 * LIKWID's Marker API on top of pmctl's markers: link with this directory's -llikwid and run
 * under `pmctl stat -m`. The rest of LIKWID's library is not provided.
 */
#ifndef LIKWID_H
#define LIKWID_H

/* Programs written for LIKWID rely on getting these from here. */
#include <errno.h>
#include <stddef.h>
#include <stdint.h>
#include <string.h>

/* The release of LIKWID whose Marker API this follows. */
#define LIKWID_VERSION "5.5.0"
#define LIKWID_COMMIT "pmctl"

/* A program may bring marker macros of its own. */
#ifndef LIKWID_MARKER_INIT
#include "likwid-marker.h"
#endif

#ifdef __cplusplus
extern "C" {
#endif

/* None of these is required. After Close, markers do nothing until the next Init. */
void likwid_markerInit(void);
void likwid_markerThreadInit(void);
void likwid_markerClose(void);

void likwid_markerNextGroup(void);

/* These return 0, or -EFAULT if they fail or the program is not being measured. */
int likwid_markerRegisterRegion(const char *tag);
int likwid_markerStartRegion(const char *tag);
int likwid_markerStopRegion(const char *tag);
int likwid_markerResetRegion(const char *tag);

/*
 * The calling thread's totals. *nr_events is the room in events on entry, and how many were
 * written on return. With nothing to report, *nr_events, *time and *count become 0.
 */
void likwid_markerGetRegion(const char *tag, int *nr_events, double *events, double *time,
			    int *count);

/* Writes JSON for `pmctl report`. Fails as above, or with the file's negative errno. */
int likwid_markerWriteFile(const char *path);

int likwid_getProcessorId(void);

/* These return 1 on success and 0 on failure. */
int likwid_pinProcess(int cpu);
int likwid_pinThread(int cpu);

#ifdef __cplusplus
}
#endif

#endif
