/* SPDX-License-Identifier: MIT */
#ifndef PMCTL_MARKER_FORTRAN_STRING_H
#define PMCTL_MARKER_FORTRAN_STRING_H

#include <string.h>

#include "shm/shm.h"

/* A string that is cut to fit is still too long, both for a name and for a path. */
#define FORTRAN_STRING_SIZE (SHM_MAX_NAME + 2)

/* Drops the blanks that Fortran pads with, and adds the NUL. Returns buffer. */
static inline const char *fortran_string(char buffer[FORTRAN_STRING_SIZE], const char *bytes,
					 size_t length)
{
	while (length >= 8 && !memcmp(bytes + length - 8, "        ", 8))
		length -= 8;
	while (length && bytes[length - 1] == ' ')
		length--;
	if (length >= FORTRAN_STRING_SIZE)
		length = FORTRAN_STRING_SIZE - 1;
	if (length)
		memcpy(buffer, bytes, length);
	buffer[length] = '\0';
	return buffer;
}

#endif
