// SPDX-License-Identifier: MIT
/* The fixed spellings of scopes, statuses and notes. */
#include "lib/base/names.h"

#include <string.h>

#include "counter/counter.h"

static const struct {
	const char *code;
	const char *text;
} notes[] = {
#define NOTE_ENTRY(name, code, text) { code, text },
	NOTES(NOTE_ENTRY)
#undef NOTE_ENTRY
};

const char *note_code(enum note_id cause)
{
	return notes[cause].code;
}

const char *note_text(enum note_id cause)
{
	return notes[cause].text;
}

enum note_id note_from_code(const char *code)
{
	enum note_id cause = 0;

	while (cause < NOTE_COUNT && strcmp(notes[cause].code, code) != 0)
		cause++;
	return cause;
}

const char *pmctl_note_text(const char *code)
{
	const enum note_id cause = note_from_code(code);

	return cause < NOTE_COUNT ? note_text(cause) : NULL;
}

const char *pmctl_scope_name(enum pmctl_scope scope)
{
	static const char *const names[] = {
		"thread", "cpu", "core", "cmg", "l3", "die", "package", "system", "device", "total",
	};

	return scope < ARRAY_SIZE(names) ? names[scope] : NULL;
}

const char *pmctl_status_name(enum pmctl_status status)
{
	static const char *const names[] = {
		"ok",	       "scaled", "estimated", "partial",     "undefined",
		"not-counted", "busy",	 "denied",    "unsupported",
	};

	return status < ARRAY_SIZE(names) ? names[status] : NULL;
}

const char *pmctl_version(void)
{
	return PMCTL_VERSION;
}
