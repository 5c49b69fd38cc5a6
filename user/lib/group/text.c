// SPDX-License-Identifier: MIT
#include "lib/group/text.h"

#include <errno.h>
#include <fcntl.h>
#include <iconv.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>
#include <wchar.h>

#define REPLACEMENT 0xfffd
#define DOS_END_OF_FILE 0x1a

static int read_regular(struct diag *diag, const char *path, int fd, char *bytes, size_t *size)
{
	struct stat status;
	ssize_t length;

	if (fstat(fd, &status))
		return diag_fail(diag, -errno, "%s: %s", path, strerror(errno));
	if (S_ISDIR(status.st_mode))
		return diag_fail(diag, -EISDIR, "%s: is a directory; name a group file in it",
				 path);
	if (!S_ISREG(status.st_mode))
		return diag_fail(diag, -EINVAL,
				 "%s: is a pipe or a device; a group must be a regular file", path);
	*size = 0;
	do {
		length = read(fd, bytes + *size, GROUP_FILE_BYTES_MAX + 1 - *size);
		if (length < 0 && errno != EINTR)
			return diag_fail(diag, -errno, "%s: %s", path, strerror(errno));
		if (length > 0)
			*size += (size_t)length;
	} while (length && *size <= GROUP_FILE_BYTES_MAX);
	return 0;
}

int group_file_read(struct diag *diag, const char *path, char **bytes, size_t *size)
{
	const int fd = open(path, O_RDONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
	int err;

	*bytes = NULL;
	if (fd < 0)
		return diag_fail(diag, -errno, "cannot open the group file %s: %s", path,
				 strerror(errno));
	*bytes = malloc(GROUP_FILE_BYTES_MAX + 1);
	err = *bytes ? read_regular(diag, path, fd, *bytes, size) : diag_no_memory(diag);
	close(fd);
	if (err) {
		free(*bytes);
		*bytes = NULL;
	}
	return err;
}

/*
 * Without a byte order mark, the zero half of the first letter tells UTF-16. That is read as
 * UCS-2, because libc has this built in, and a static build cannot load iconv's modules.
 */
static const char *charset_of(const uint8_t *bytes, size_t size)
{
	if (size < 2)
		return "UTF-8";
	if ((bytes[0] == 0xff && bytes[1] == 0xfe) || (bytes[0] && !bytes[1]))
		return "UCS-2LE";
	if ((bytes[0] == 0xfe && bytes[1] == 0xff) || (!bytes[0] && bytes[1]))
		return "UCS-2BE";
	return "UTF-8";
}

/*
 * What iconv() refuses: in UTF-8 a byte of Latin-1, and in UCS-2 a surrogate pair or half a
 * character. Returns its length in bytes.
 */
static size_t take_refused(const char *charset, const uint8_t *in, size_t left, wchar_t *character)
{
	const bool big = !strcmp(charset, "UCS-2BE");
	wchar_t first, second;

	*character = in[0];
	if (!strcmp(charset, "UTF-8") || (left == 1 && in[0] == '\n'))
		return 1;
	*character = REPLACEMENT;
	if (left < 4)
		return left < 2 ? 1 : 2;
	first = in[!big] << 8 | in[big];
	second = in[2 + !big] << 8 | in[2 + big];
	if (first >> 10 != 0xd800 >> 10 || second >> 10 != 0xdc00 >> 10)
		return 2;
	*character = 0x10000 + ((first & 0x3ff) << 10) + (second & 0x3ff);
	return 4;
}

/* wide has room for one character a byte. Returns their number, or a negative errno. */
static ssize_t widen(const char *bytes, size_t size, wchar_t *wide)
{
	const char *charset = charset_of((const uint8_t *)bytes, size);
	iconv_t converter = iconv_open("WCHAR_T", charset);
	char *in = (char *)bytes, *out = (char *)wide;
	size_t room = size * sizeof(*wide);

	if ((intptr_t)converter == -1)
		return -errno;
	while (iconv(converter, &in, &size, &out, &room) == (size_t)-1 && errno != E2BIG) {
		const size_t length = take_refused(charset, (uint8_t *)in, size, (wchar_t *)out);

		in += length;
		size -= length;
		out += sizeof(*wide);
		room -= sizeof(*wide);
	}
	iconv_close(converter);
	return (wchar_t *)out - wide;
}

static int narrow(wchar_t *wide, size_t count, char **text)
{
	iconv_t converter = iconv_open("UTF-8", "WCHAR_T");
	size_t size = count * sizeof(*wide), room = size;
	char *in = (char *)wide, *out;
	int err = -ENOMEM;

	if ((intptr_t)converter == -1)
		return -errno;
	*text = calloc(room + sizeof("\n"), 1);
	out = *text;
	if (out) {
		err = iconv(converter, &in, &size, &out, &room) == (size_t)-1 ? -errno : 0;
		*out = '\n';
	}
	iconv_close(converter);
	return err;
}

static bool is_invisible(wchar_t character)
{
	return character == 0xfeff || character == 0xad || character == 0x2060 ||
	       character == 0x200b || character == 0x200e || character == 0x200f;
}

static wchar_t plain_form(wchar_t character)
{
	if (character == '\t' || character == '\v' || character == '\f' || character == 0xa0 ||
	    (character >= 0x2000 && character <= 0x200a) || character == 0x202f ||
	    character == 0x205f || character == 0x3000)
		return ' ';
	if (character == '\r' || character == 0x2028 || character == 0x2029)
		return '\n';
	if (character == 0x2212)
		return '-';
	if (character > 0x10ffff)
		return REPLACEMENT;
	/* Windows has punctuation here, and terminals have control codes. */
	return character >= 0x80 && character < 0xa0 ? REPLACEMENT : character;
}

/* Makes blanks and line ends plain, in place. Returns the new count, or fails with -EINVAL. */
static ssize_t make_plain(struct diag *diag, const char *origin, wchar_t *wide, ssize_t count)
{
	uint32_t line = 1, column = 1;
	wchar_t previous = 0;
	ssize_t kept = 0;

	for (ssize_t i = 0; i < count; i++) {
		const wchar_t raw = wide[i], character = plain_form(raw);
		const bool ends_crlf = previous == '\r' && raw == '\n';

		previous = raw;
		if (ends_crlf || is_invisible(raw) || (raw == DOS_END_OF_FILE && i == count - 1))
			continue;
		if ((character < ' ' && character != '\n') || character == 0x7f)
			return diag_fail(
				diag, -EINVAL,
				"%s:%u:%u: control character 0x%02x; a group must be a plain text file",
				origin, line, column, (unsigned int)character);
		wide[kept++] = character;
		line += character == '\n';
		column = character == '\n' ? 1 : column + 1;
	}
	return kept;
}

int group_text_decode(struct diag *diag, const char *origin, const char *bytes, size_t size,
		      char **text)
{
	wchar_t *wide;
	ssize_t count;
	int err;

	*text = NULL;
	if (size > GROUP_FILE_BYTES_MAX)
		return diag_fail(diag, -EFBIG, "%s: larger than %d bytes, the limit for a group",
				 origin, GROUP_FILE_BYTES_MAX);
	wide = calloc(size + 1, sizeof(*wide));
	if (!wide)
		return diag_no_memory(diag);
	count = widen(bytes, size, wide);
	err = (int)count;
	if (count < 0)
		goto cannot_convert;
	count = make_plain(diag, origin, wide, count);
	err = (int)count;
	if (count < 0)
		goto out;
	err = narrow(wide, (size_t)count, text);
	if (!err)
		goto out;
	free(*text);
	*text = NULL;
cannot_convert:
	diag_fail(diag, err, "%s: cannot convert its text: %s", origin, strerror(-err));
out:
	free(wide);
	return err;
}
