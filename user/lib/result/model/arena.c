// SPDX-License-Identifier: MIT
#include "lib/result/model/arena.h"

#include <string.h>

#include "common/heap.h"

struct arena_block {
	struct arena_block *next;
	void *memory;
	void (*release)(void *memory);
};

void *arena_own(struct arena *arena, void *memory, void (*release)(void *))
{
	struct arena_block *block = memory ? malloc(sizeof(*block)) : NULL;

	if (!block) {
		if (memory)
			release(memory);
		arena->failed = true;
		return NULL;
	}
	*block = (struct arena_block){ arena->blocks, memory, release };
	arena->blocks = block;
	return memory;
}

void *arena_array(struct arena *arena, size_t count, size_t size)
{
	return arena_own(arena, calloc(count ? count : 1, size), free);
}

const char *arena_copy(struct arena *arena, const char *text)
{
	const char *copy = text && text[0] ? arena_own(arena, strdup(text), free) : NULL;

	return copy ? copy : "";
}

const char *arena_print(struct arena *arena, const char *format, ...)
{
	va_list arguments;
	char *text;

	va_start(arguments, format);
	text = heap_vprint(format, arguments);
	va_end(arguments);
	text = arena_own(arena, text, free);
	return text ? text : "";
}

void arena_absorb(struct arena *arena, struct arena *other)
{
	while (other->blocks) {
		struct arena_block *block = other->blocks;

		other->blocks = block->next;
		block->next = arena->blocks;
		arena->blocks = block;
	}
}

void arena_release(struct arena *arena)
{
	while (arena->blocks) {
		struct arena_block *block = arena->blocks;

		arena->blocks = block->next;
		block->release(block->memory);
		free(block);
	}
}
