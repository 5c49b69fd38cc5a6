// SPDX-License-Identifier: MIT
#include "cli/memory.h"

#include <string.h>

#include "cli/cli.h"
#include "common/heap.h"

void *must(void *memory)
{
	if (!memory)
		exit(cli_fail("out of memory"));
	return memory;
}

char *must_print(const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = heap_vprint(format, arguments);
	va_end(arguments);
	return must(text);
}

void *must_extend(void *array, size_t count, size_t size)
{
	array = must(array_grow(array, count, size));
	memset((char *)array + count * size, 0, size);
	return array;
}

FILE *strbuf_open(struct strbuf *buffer)
{
	buffer->stream = must(open_memstream(&buffer->text, &buffer->size));
	return buffer->stream;
}

char *strbuf_close(struct strbuf *buffer)
{
	const bool failed = ferror(buffer->stream);

	if (fclose(buffer->stream) || failed)
		must(NULL);
	buffer->stream = NULL;
	return must(buffer->text);
}
