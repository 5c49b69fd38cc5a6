// SPDX-License-Identifier: MIT
#include <stdarg.h>
#include <stdio.h>
#include <sys/socket.h>
#include <unistd.h>

#include "cuda/helper.h"

static struct cupti_reply last = { .last = true };

/* If pmctl has gone, the main loop finds that out. */
void reply_row(const struct cupti_reply *row)
{
	send(STDIN_FILENO, row, sizeof(*row), MSG_NOSIGNAL);
}

int reply_fail(int error, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	vsnprintf(last.text, sizeof(last.text), format, arguments);
	va_end(arguments);
	return error;
}

void reply_finish(int error)
{
	last.error = error;
	reply_row(&last);
	last.text[0] = '\0';
}
