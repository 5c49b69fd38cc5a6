/* SPDX-License-Identifier: MIT */
/* Memory that is freed all at once. A failure sticks, so that one check covers many calls. */
#ifndef PMCTL_LIB_RESULT_ARENA_H
#define PMCTL_LIB_RESULT_ARENA_H

#include <stdbool.h>
#include <stddef.h>

struct arena {
	struct arena_block *blocks;
	bool failed;
};

/* Takes memory over and returns it; on failure, releases it and returns NULL. */
void *arena_own(struct arena *arena, void *memory, void (*release)(void *));

/* Zeroed; NULL only on failure. */
void *arena_array(struct arena *arena, size_t count, size_t size);

/* These return an empty string on failure, and for NULL. */
const char *arena_copy(struct arena *arena, const char *text);
const char *arena_print(struct arena *arena, const char *format, ...)
	__attribute__((format(printf, 2, 3)));

void arena_absorb(struct arena *arena, struct arena *other);
void arena_release(struct arena *arena);

#endif
