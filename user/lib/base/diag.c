// SPDX-License-Identifier: MIT
#include "lib/base/diag.h"

#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

int diag_fail(struct diag *diag, int error, const char *format, ...)
{
	char message[sizeof(diag->message)];
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(message, sizeof(message), format, arguments);
	va_end(arguments);
	memcpy(diag->message, message, strlen(message) + 1);
	return error;
}

int diag_no_memory(struct diag *diag)
{
	return diag_fail(diag, -ENOMEM, "out of memory");
}
