/* SPDX-License-Identifier: MIT */
/* The notes that only the library gives, and the codes and texts of all notes. */
#ifndef PMCTL_LIB_BASE_NOTES_H
#define PMCTL_LIB_BASE_NOTES_H

#include "counter/note.h"

/* Only their codes are stored, so these numbers may change. */
enum note_id {
	NOTE_UNPROVEN = MARKER_NOTE_BITS,
	NOTE_DEAD,
	NOTE_UNFINISHED,
	NOTE_ELSEWHERE,
	NOTE_UNWATCHED,
	NOTE_THREADS_MISSED,
	NOTE_STILL_RUNNING,
	NOTE_MARKER_REFUSED,
	NOTE_SPLIT_BY_TIME,
	NOTE_SHORT_SPAN,
	NOTE_INTEGRATED,
	NOTE_NO_SENSOR,
	NOTE_SOCKETS_ONLY,
	NOTE_GPU_ORDER,
	NOTE_NO_CUPTI,
	NOTE_GPU_DENIED,
	NOTE_GPU_BUSY,
	NOTE_GPU_PASSES,
	NOTE_HELPER_DIED,
	NOTE_TIME_UNKNOWN,
	NOTE_STEPS_OVERLAP,
	NOTE_NOISE,
	NOTE_COUNT
};

_Static_assert(NOTE_COUNT < NOTE_SET_BITS, "a note_set has no room for another note");

/* id is below NOTE_COUNT. Both are NULL for a bit that stands for no note. */
const char *note_code(uint32_t id);
const char *note_text(uint32_t id);

/* NOTE_COUNT if there is no such code. */
uint32_t note_from_code(const char *code);

#endif
