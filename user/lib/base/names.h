/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_LIB_BASE_NAMES_H
#define PMCTL_LIB_BASE_NAMES_H

#include "counter/note.h"

const char *note_code(enum note_id cause);
const char *note_text(enum note_id cause);

/* NOTE_COUNT if there is no such code. */
enum note_id note_from_code(const char *code);

#endif
