// SPDX-License-Identifier: MIT
#include "cli/ids.h"

#include <string.h>

#include "cli/memory.h"
#include "common/ranges.h"

size_t ids_rank(const struct ids *ids, int32_t id)
{
	size_t rank = ids->count;

	/* From the top, since ids mostly come in ascending order. */
	while (rank && ids->values[rank - 1] >= id)
		rank--;
	return rank;
}

void ids_add(struct ids *ids, int32_t id)
{
	const size_t rank = ids_rank(ids, id);

	if (id < 0 || ids->count == IDS_MAX || (rank < ids->count && ids->values[rank] == id))
		return;
	memmove(&ids->values[rank + 1], &ids->values[rank], (ids->count - rank) * sizeof(id));
	ids->values[rank] = id;
	ids->count++;
}

char *ids_format(const struct ids *ids)
{
	struct strbuf text;
	struct ranges ranges = { .stream = strbuf_open(&text) };

	for (size_t i = 0; i < ids->count; i++)
		ranges_add(&ranges, ids->values[i], ids->values[i]);
	if (!ranges_finish(&ranges))
		putc('-', text.stream);
	return strbuf_close(&text);
}
