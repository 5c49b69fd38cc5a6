/* SPDX-License-Identifier: MIT */
/* What can be told about the measured command before it runs. argv may be NULL. */
#ifndef PMCTL_LIB_SESSION_COMMAND_H
#define PMCTL_LIB_SESSION_COMMAND_H

#include <stdbool.h>

#include "counter/note.h"

/* The kernel then detaches its thread counters, and they read as a sound zero. */
bool command_is_set_id(char *const *argv);

/* The notes that every result of it deserves. */
note_set command_notes(char *const *argv);

#endif
