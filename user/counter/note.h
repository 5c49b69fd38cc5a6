/* SPDX-License-Identifier: MIT */
/*
 * Notes say why a value is missing or needs care; lib/base/notes.c has their codes and texts. Never
 * renumber the first part: a marker library that was linked into a program earlier writes its own
 * bit numbers into the shared memory.
 */
#ifndef PMCTL_COUNTER_NOTE_H
#define PMCTL_COUNTER_NOTE_H

#include <stdint.h>

#define NOTE_SET_BITS 128
#define MARKER_NOTE_BITS 64

enum note_id {
	NOTE_NO_PMU,
	NOTE_NO_ENERGY,
	NOTE_NO_EVENT,
	NOTE_NO_GPU,
	NOTE_OTHER_CPU,
	NOTE_DISABLED,
	NOTE_PARANOID,
	NOTE_NOT_IN_GROUP,
	NOTE_POLICY,
	NOTE_ROOT_ONLY,
	NOTE_OUTSIDE_CPUSET,
	NOTE_NO_SLOT,
	NOTE_LIMIT,
	NOTE_OFFLINE,
	NOTE_GAP,
	NOTE_WRAP,
	NOTE_READ_FAILED,
	NOTE_BACKWARDS,
	NOTE_MULTIPLEXED,
	NOTE_NEVER_RAN,
	NOTE_THREAD_VIEW,
	NOTE_NOT_VISITED,
	NOTE_MOVED,
	NOTE_WHOLE_DOMAIN,
	NOTE_NEIGHBOURS,
	NOTE_IDLE_LEFT_OUT,
	NOTE_PROGRAM_ONLY,
	NOTE_USER_ONLY,
	NOTE_NO_TOFU,
	NOTE_SRUN,
	NOTE_SET_ID,
	NOTE_SOME_THREADS,
	NOTE_OPEN_REGION,
	NOTE_SHORT_REGION,
	NOTE_MISSED_SPAN,
	NOTE_PART_RESET,
	NOTE_SAMPLED,
	NOTE_MISSING_PART,
	NOTE_MISSING_RANK,
	NOTE_OVERLAP,
	NOTE_CUT_OFF,
	NOTE_SOME_RUNS,
	NOTE_ONE_RUN,
	NOTE_ONE_SIDE,
	NOTE_BAD_FORMULA,
	NOTE_NO_CONSTANT,
	NOTE_DIVIDE,
	NOTE_TAKING_TURNS,
	MARKER_NOTE_COUNT,

	/* Markers never write these, and files hold codes, so their numbers may change. */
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
	NOTE_UNSAMPLED,
	NOTE_ATTACH_DENIED,
	NOTE_NOT_A_COUNT,
	NOTE_SAMPLES_LOST,
	NOTE_NO_HBM,
	NOTE_APPROXIMATE,
	NOTE_TIME_UNKNOWN,
	NOTE_STEPS_OVERLAP,
	NOTE_NOISE,
	NOTE_COUNT
};

/* One bit for each note. */
typedef unsigned __int128 note_set;

#define NOTE_BIT(id) ((note_set)1 << (id))

/* The set that holds one note, as in NOTE(GAP). */
#define NOTE(name) NOTE_BIT(NOTE_##name)

_Static_assert(MARKER_NOTE_COUNT <= MARKER_NOTE_BITS, "the markers have no room for another note");
_Static_assert(NOTE_COUNT < NOTE_SET_BITS, "a note_set has no room for another note");

/* The lowest bit of a set that is not empty. */
static inline uint32_t note_first(note_set notes)
{
	if ((uint64_t)notes)
		return (uint32_t)__builtin_ctzll((uint64_t)notes);
	return 64 + (uint32_t)__builtin_ctzll((uint64_t)(notes >> 64));
}

#endif
