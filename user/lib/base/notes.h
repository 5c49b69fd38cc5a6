/* SPDX-License-Identifier: MIT */
/* The codes and texts of the notes. */
#ifndef PMCTL_LIB_BASE_NOTES_H
#define PMCTL_LIB_BASE_NOTES_H

#include "counter/note.h"

/* id is below NOTE_COUNT. Both are NULL for a bit that stands for no note. */
const char *note_code(enum note_id id);
const char *note_text(enum note_id id);

/* NOTE_COUNT if there is no such code. */
enum note_id note_from_code(const char *code);

#endif
