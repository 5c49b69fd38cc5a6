/* SPDX-License-Identifier: MIT */
/* A group file as an editor saved it, turned into plain lines. */
#ifndef PMCTL_LIB_GROUP_TEXT_H
#define PMCTL_LIB_GROUP_TEXT_H

#include <stddef.h>

#include "lib/base/diag.h"

#define GROUP_FILE_BYTES_MAX 1048576

/* Reads a regular file and never blocks on anything else. The caller frees *bytes. */
int group_file_read(struct diag *diag, const char *path, char **bytes, size_t *size);

/*
 * Takes UTF-8, UTF-16 or Latin-1, and gives UTF-8 in which every line ends in '\n' and
 * every kind of blank is ' '. Refuses control characters. The caller frees *text.
 */
int group_text_decode(struct diag *diag, const char *origin, const char *bytes, size_t size,
		      char **text);

#endif
