/* SPDX-License-Identifier: MIT */
/* Allocation for the command. Without memory, pmctl says so and exits. */
#ifndef PMCTL_CLI_MEMORY_H
#define PMCTL_CLI_MEMORY_H

#include <stddef.h>
#include <stdio.h>

/* Returns memory, unless it is NULL. */
void *must(void *memory) __attribute__((returns_nonnull));

char *must_print(const char *format, ...) __attribute__((format(printf, 1, 2), returns_nonnull));

/* Returns the array, with a zeroed element after the count that it holds. */
void *must_extend(void *array, size_t count, size_t size) __attribute__((returns_nonnull));

/* A string that is written piece by piece. It must stay where it is while it is open. */
struct strbuf {
	FILE *stream;
	char *text;
	size_t size;
};

/* Returns the stream to write to. */
FILE *strbuf_open(struct strbuf *buffer) __attribute__((returns_nonnull));

/* Returns the string, which the caller frees. */
char *strbuf_close(struct strbuf *buffer) __attribute__((returns_nonnull));

#endif
