// SPDX-License-Identifier: MIT
/* iconv() would load modules, which a static build cannot; and three encodings are few. */
#include "lib/event/catalog.h"
#include "lib/group/text.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#define REPLACEMENT 0xfffd
#define DOS_END_OF_FILE 0x1a

enum text_encoding {
	UTF8_OR_LATIN1,
	UTF16_LITTLE,
	UTF16_BIG
};

struct decoder {
	const uint8_t *next;
	const uint8_t *end;
	enum text_encoding encoding;
};

static int read_regular(struct catalog *catalog, const char *path, int fd, char *bytes,
			size_t *size)
{
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status))
		return diag_fail(catalog->diag, -errno, "%s: %s", path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return diag_fail(catalog->diag, -EISDIR,
				 "%s: is a directory; name a group file in it", path);
	if (!S_ISREG(status.st_mode))
		return diag_fail(catalog->diag, -EINVAL,
				 "%s: is a pipe or a device; a group must be a regular file", path);
	*size = 0;
	do {
		length = read(fd, bytes + *size, GROUP_FILE_BYTES_MAX + 1 - *size);
		if (length < 0 && errno != EINTR)
			return diag_fail(catalog->diag, -errno, "%s: %s", path, strerror(errno));
		if (length > 0)
			*size += (size_t)length;
	} while (length && *size <= GROUP_FILE_BYTES_MAX);
	return 0;
}

int group_file_read(struct catalog *catalog, const char *path, char **bytes, size_t *size)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int err;

	*bytes = NULL;
	if (fd < 0)
		return diag_fail(catalog->diag, -errno, "cannot open the group file %s: %s", path,
				 strerror(errno));
	*bytes = malloc(GROUP_FILE_BYTES_MAX + 1);
	err = *bytes ? read_regular(catalog, path, fd, *bytes, size) :
		       diag_no_memory(catalog->diag);
	close(fd);
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}

/* Without a byte order mark, the zero half of the first letter tells. */
static enum text_encoding guess_encoding(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return UTF8_OR_LATIN1;
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return UTF16_LITTLE;
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return UTF16_BIG;
	return UTF8_OR_LATIN1;
}

static bool is_surrogate(uint32_t character)
{
	return character >= 0xd800 && character < 0xe000;
}

static uint32_t next_utf16_unit(struct decoder *decoder)
{
	const uint8_t *unit = decoder->next;

	if (decoder->end - unit < 2) {
		decoder->next = decoder->end;
		return unit < decoder->end && unit[0] == '\n' ? '\n' : REPLACEMENT;
	}
	decoder->next += 2;
	return decoder->encoding == UTF16_BIG ? unit[0] * 256U + unit[1] : unit[1] * 256U + unit[0];
}

static uint32_t next_utf16(struct decoder *decoder)
{
	const uint32_t first = next_utf16_unit(decoder);
	struct decoder ahead = *decoder;
	uint32_t second;

	if (!is_surrogate(first))
		return first;
	second = next_utf16_unit(&ahead);
	if (first >= 0xdc00 || second < 0xdc00 || !is_surrogate(second))
		return REPLACEMENT;
	*decoder = ahead;
	return 0x10000 + ((first - 0xd800) << 10) + (second - 0xdc00);
}

/* A byte that starts no valid sequence stands for itself, as in Latin-1. */
static uint32_t next_utf8(struct decoder *decoder)
{
	static const uint32_t smallest[] = { 0, 0x80, 0x800, 0x10000 };
	const uint32_t first = *decoder->next++;
	const int more = (first >= 0xc0) + (first >= 0xe0) + (first >= 0xf0);
	uint32_t character = first & (0x3fU >> more);

	if (!more || first >= 0xf8 || decoder->end - decoder->next < more)
		return first;
	for (int i = 0; i < more; i++) {
		if ((decoder->next[i] & 0xc0) != 0x80)
			return first;
		character = character << 6 | (decoder->next[i] & 0x3fU);
	}
	if (character < smallest[more] || character > 0x10ffff || is_surrogate(character))
		return first;
	decoder->next += more;
	return character;
}

static char *put_utf8(char *out, uint32_t character)
{
	static const uint8_t lead[] = { 0, 0xc0, 0xe0, 0xf0 };
	int more = (character >= 0x80) + (character >= 0x800) + (character >= 0x10000);

	*out++ = (char)(lead[more] | character >> 6 * more);
	while (more--)
		*out++ = (char)(0x80 | (character >> 6 * more & 0x3f));
	return out;
}

static bool is_invisible(uint32_t character)
{
	return character == 0xfeff || character == 0xad || character == 0x2060 ||
	       character == 0x200b || character == 0x200e || character == 0x200f;
}

static uint32_t plain_form(uint32_t character)
{
	if (character == '\t' || character == '\v' || character == '\f' || character == 0xa0 ||
	    (character >= 0x2000 && character <= 0x200a) || character == 0x202f ||
	    character == 0x205f || character == 0x3000)
		return ' ';
	if (character == '\r' || character == 0x2028 || character == 0x2029)
		return '\n';
	if (character == 0x2212)
		return '-';
	/* Windows has punctuation here, and terminals have control codes. */
	return character >= 0x80 && character < 0xa0 ? REPLACEMENT : character;
}

static int decode(struct catalog *catalog, const char *origin, struct decoder *decoder, char *out)
{
	uint32_t line = 1, column = 1, previous = 0;

	while (decoder->next < decoder->end) {
		const uint32_t raw = decoder->encoding == UTF8_OR_LATIN1 ? next_utf8(decoder) :
									   next_utf16(decoder);
		const uint32_t character = plain_form(raw);
		const bool ends_crlf = previous == '\r' && raw == '\n';

		previous = raw;
		if (ends_crlf || is_invisible(raw) ||
		    (raw == DOS_END_OF_FILE && decoder->next == decoder->end))
			continue;
		if ((character < ' ' && character != '\n') || character == 0x7f)
			return diag_fail(
				catalog->diag, -EINVAL,
				"%s:%u:%u: control character 0x%02x; a group must be a plain text file",
				origin, line, column, character);
		out = put_utf8(out, character);
		line += character == '\n';
		column = character == '\n' ? 1 : column + 1;
	}
	out[0] = '\n';
	out[1] = '\0';
	return 0;
}

int group_text_decode(struct catalog *catalog, const char *origin, const char *bytes, size_t size,
		      char **text)
{
	struct decoder decoder = {
		.next = (const uint8_t *)bytes,
		.end = (const uint8_t *)bytes + size,
		.encoding = guess_encoding((const uint8_t *)bytes, size),
	};
	int err;

	*text = NULL;
	if (size > GROUP_FILE_BYTES_MAX)
		return diag_fail(catalog->diag, -EFBIG,
				 "%s: larger than %d bytes, the limit for a group", origin,
				 GROUP_FILE_BYTES_MAX);
	/* At worst, each byte becomes a replacement character. */
	*text = malloc(3 * size + 2);
	if (!*text)
		return diag_no_memory(catalog->diag);
	err = decode(catalog, origin, &decoder, *text);
	if (err) {
		free(*text);
		*text = NULL;
	}
	return err;
}
