// SPDX-License-Identifier: MIT
#include "lib/base/tsv.h"

#include <errno.h>
#include <stdio.h>
#include <string.h>

#include "lib/base/data.h"

/* The next line that is neither blank nor a comment. */
static char *next_line(struct tsv *tsv)
{
	char *line;

	do {
		line = strsep(&tsv->next, "\n");
		if (!line)
			return NULL;
		tsv->line++;
		*strchrnul(line, '\r') = '\0';
	} while (line[0] == '#' || !line[strspn(line, " \t")]);
	return line;
}

int tsv_open(struct diag *diag, const char *path, struct tsv *tsv)
{
	long length;

	*tsv = (struct tsv){};
	length = data_read(path, &tsv->text);
	/* Not -ENOENT, which would pass for an unknown event. */
	if (length < 0)
		return diag_fail(diag, -EIO, "cannot read pmctl's data file %s: %s", path,
				 strerror((int)-length));
	snprintf(tsv->path, sizeof(tsv->path), "%s", path);
	tsv->next = tsv->text;
	next_line(tsv);
	return 0;
}

int tsv_next(struct diag *diag, struct tsv *tsv, char **fields, uint32_t count)
{
	char *line = next_line(tsv);

	if (!line)
		return 0;
	for (uint32_t i = 0; i < count; i++) {
		if (!line) {
			diag_fail(diag, -EIO, "%s:%u: expected %u fields, separated by tabs",
				  tsv->path, tsv->line, count);
			return -EIO;
		}
		fields[i] = line;
		line = strchr(line, '\t');
		if (line)
			*line++ = '\0';
		if (fields[i][0] == '-' && !fields[i][1])
			fields[i][0] = '\0';
	}
	return 1;
}
